//! The whole dagsmith command line, for this CPU.

fn main() -> std::process::ExitCode {
    dagsmith::main(&[&new_target::TARGET])
}
