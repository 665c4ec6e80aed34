//! The command for the CPUs that `new-target` writes, built with the profile of the tests.

fn main() -> std::process::ExitCode {
    dagsmith::main(&[&risc32::TARGET])
}
