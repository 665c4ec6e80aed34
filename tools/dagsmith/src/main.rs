//! The `dagsmith` command, with the targets that come with it.

#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dagsmith::main(dagsmith::TARGETS)
}
