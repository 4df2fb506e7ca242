//! The same program under the name by which kubectl finds plugins.

fn main() -> std::process::ExitCode {
    seaworthy::run()
}
