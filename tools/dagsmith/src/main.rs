//! The `dagsmith` command, with the targets that come with it.

fn main() -> std::process::ExitCode {
    dagsmith::main(dagsmith::TARGETS)
}
