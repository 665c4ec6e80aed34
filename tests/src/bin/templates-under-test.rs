//! The command for the CPUs that `new-target` writes and those that the tests describe, built
//! with the profile of the tests.

use dagsmith_tests::{accumulators, meagre, pipelined};

fn main() -> std::process::ExitCode {
    dagsmith::main(&[
        &risc32::TARGET,
        &meagre::codes::CODES,
        &meagre::menu::MENU,
        &pipelined::LATE,
        &pipelined::DEEP,
        &pipelined::TINY,
        &pipelined::RISC,
        &word16::TARGET,
        &cpu8::TARGET,
        &accumulators::paged::PAGED,
        &accumulators::paired::PAIRED,
    ])
}
