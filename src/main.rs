fn main() -> std::process::ExitCode {
    seaworthy::run()
}
