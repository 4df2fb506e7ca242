/// A review is mostly small allocations, and the system's allocator also keeps what a relist has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    seaworthy::run()
}
