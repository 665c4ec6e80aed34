//! What is particular to AVR, held against llvm-mc, GNU binutils, avr-gcc, avr-libc and simavr.

mod assembly;
mod programs;
mod semantics;

use std::process::Command;

use dagsmith_harness::Run;
use dagsmith_tests::workdir::Workdir;

const CHIPS: [&str; 2] = ["atmega328p", "atmega1284p"];

/// What an outside tool prints, given its command line.
#[track_caller]
fn outside(workdir: &Workdir, words: &str) -> String {
    let mut command: Command = workdir.tool("timeout");
    command.arg("60").args(words.split_whitespace()).text().unwrap()
}

/// The lines that the executable `file` sends through its first UART, until it sleeps for good.
#[track_caller]
fn simavr(workdir: &Workdir, chip: &str, file: &str) -> String {
    let mut command = workdir.tool("timeout");
    let output = command.args(["60", "simavr", "-m", chip, "-f", "16000000", file]).run().unwrap();
    // It colours each line, and shows the line's end as dots.
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    let lines = text.split("\x1b[32m").skip(1).filter_map(|line| line.split_once('\n'));
    lines.map(|(line, _)| format!("{}\n", line.trim_end_matches('.'))).collect()
}
