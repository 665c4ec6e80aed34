//! The `dagsmith` command once more. Cargo builds a binary for the tests of its own package only,
//! so this is how the tests here get one that is never stale.

fn main() -> std::process::ExitCode {
    dagsmith::main(dagsmith::TARGETS)
}
