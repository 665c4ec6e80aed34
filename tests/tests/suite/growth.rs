//! The compiler's work grows in step with its input, whatever the input's shape.
//!
//! Work is the number of instructions that the whole command executes, which valgrind counts
//! exactly. It bounds the memory that is written too.

use std::fs;
use std::process::Command;

use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::shapes::{SHAPES, Shape};
use dagsmith_tests::{Verdict, check_all, quick_or_full};

use crate::dagsmith_path;

/// How much more each unit of a large module may cost than each unit of one a tenth its size.
/// It leaves room for sorting, and for the longer code that a large frame or function needs.
const MAX_RATIO: f64 = 1.35;

/// The size whose work is taken for the cost of starting the command.
const TINY: usize = 8;

const CONFIGURATIONS: [&[&str]; 5] = [
    &["-mtriple=x86_64-linux-gnu"],
    &["-mtriple=riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c"],
    &["-mtriple=aarch64-linux-gnu"],
    &["-mtriple=riscv32-unknown-elf"],
    &["-mtriple=x86_64-linux-gnu", "-O0"],
];

/// The instructions that it takes to compile `shape` at size `n`.
fn work(shape: Shape, n: usize, flags: &[&str]) -> Result<f64> {
    let folder = scratch()?;
    fs::write(folder.path().join("shape.ll"), shape.module(n))?;
    Command::new("valgrind")
        .current_dir(&folder)
        .args(["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=counts"])
        .arg(std::path::absolute(dagsmith_path())?)
        .args(flags)
        .args(["-threads=1", "-filetype=obj", "shape.ll"])
        .run()?;
    let counts = fs::read_to_string(folder.path().join("counts"))?;
    let total = counts.lines().find_map(|line| line.strip_prefix("summary:")?.trim().parse().ok());
    total.ok_or_else(|| Failure("cachegrind wrote no summary".into()))
}

/// Each shape in one configuration, or in all of them in a full run.
fn cases() -> impl Iterator<Item = (Shape, &'static [&'static str])> {
    let count = quick_or_full(1, CONFIGURATIONS.len());
    SHAPES.iter().enumerate().flat_map(move |(first, &shape)| {
        CONFIGURATIONS.into_iter().cycle().skip(first).take(count).map(move |flags| (shape, flags))
    })
}

#[test]
#[ignore = "needs valgrind"]
fn work_grows_in_step_with_the_input() -> Result {
    let small = quick_or_full(200, 2_000);
    check_all(cases(), |&(shape, flags)| {
        let start_up = work(shape, TINY, flags)?;
        let per_unit =
            |n| Ok::<_, Failure>((work(shape, n, flags)? - start_up) / (n - TINY) as f64);
        let before = per_unit(small)?;
        let after = per_unit(10 * small)?;
        let report =
            format!("{before:.0} instructions a unit at {small}, {after:.0} at ten times that");
        if after > MAX_RATIO * before {
            return Err(Failure(report));
        }
        println!("{shape:?}: {report}");
        Ok(Verdict::Passed)
    })
}
