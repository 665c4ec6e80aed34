//! `dagsmith run --gdb` and `--debug`.

mod board;
mod gdb;
mod prompt;
mod protocol;
mod variables;

use std::process::{Child, Command};

use dagsmith_tests::workdir::Workdir;

const SUM: &str = include_str!("../../../../../docs/examples/sum.c");
const UNOPTIMISED: &str = "-cflag=-O0 -O0";

/// Counts in `a0` for ever, after it has printed a line.
const ENDLESS: &str = "li a1, 10\nsb a1, -16(zero)\nagain: addi a0, a0, 1\nj again";

fn assembly(body: &str) -> Workdir {
    crate::workdir().with("a.s", format!(".globl _start\n_start:\n{body}\n"))
}

/// Checks that `text` has each of `parts`, in their order.
#[track_caller]
fn assert_in_order(text: &str, parts: &[&str], case: &str) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("{case}: no `{part}` in its place in\n{text}");
        };
        rest = after;
    }
}

/// A process that does not outlive a test that fails.
struct Running(Child);

impl Running {
    fn press_ctrl_c(&self) {
        let kill = format!("kill -INT {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
