//! The command for the CPUs that `new-target` writes and those that lack operations, built
//! with the profile of the tests.

use dagsmith_tests::meagre;

fn main() -> std::process::ExitCode {
    dagsmith::main(&[&risc32::TARGET, &meagre::codes::CODES, &meagre::menu::MENU])
}
