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
/// It leaves room for logarithms, and for the longer code that a large frame or function needs.
const MAX_RATIO: f64 = 1.5;

/// The shapes of a quick run. Each costs a few seconds, most of them to start valgrind.
const SAMPLE: [&str; 12] = [
    "huge_block",
    "wide_shuffle",
    "inserted_values",
    "huge_switch",
    "loop_nest",
    "interpreter",
    "across_blocks",
    "across_early_exits",
    "across_loops",
    "cleanups_with_phis",
    "rotating_phis",
    "nested_lifetimes",
];

/// Those that a quick run gives to the optimiser.
const OPTIMIZED: [&str; 4] = ["call_chain", "call_cycle", "doubling_calls", "many_locals"];

/// The last has the optimiser.
const CONFIGURATIONS: [&[&str]; 6] = [
    &["-mtriple=x86_64-linux-gnu"],
    &["-mtriple=riscv64-linux-gnu", "-mattr=+m,+a,+f,+d,+c"],
    &["-mtriple=aarch64-linux-gnu"],
    &["-mtriple=riscv32-unknown-elf"],
    &["-mtriple=x86_64-linux-gnu", "-O0"],
    &["-mtriple=x86_64-linux-gnu", "-optimize"],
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

/// The sample with the configurations taken in turn, or in a full run every shape in all of them.
/// A configuration is an index of [`CONFIGURATIONS`].
fn cases() -> Vec<(Shape, usize)> {
    let configurations = 0..CONFIGURATIONS.len();
    let last = configurations.end - 1;
    let sample = SAMPLE.map(named).into_iter().zip((0..last).cycle());
    let sample = sample.chain(OPTIMIZED.map(|name| (named(name), last)));
    let all = SHAPES.iter().flat_map(|&shape| configurations.clone().map(move |it| (shape, it)));
    quick_or_full(sample.collect(), all.collect())
}

fn named(name: &str) -> Shape {
    *SHAPES.iter().find(|shape| shape.name == name).expect("there is such a shape")
}

#[test]
#[ignore = "needs valgrind"]
fn work_grows_in_step_with_the_input() -> Result {
    let small = quick_or_full(200, 2_000);
    let start_up = CONFIGURATIONS.iter().map(|flags| work(named("diamonds"), 1, flags));
    let start_up = start_up.collect::<Result<Vec<f64>>>()?;
    check_all(cases(), |&(shape, configuration)| {
        let flags = CONFIGURATIONS[configuration];
        let per_unit =
            |n| work(shape, n, flags).map(|all| (all - start_up[configuration]) / n as f64);
        let before = per_unit(small)?;
        let after = per_unit(10 * small)?;
        let report = format!(
            "{flags:?}: {before:.0} instructions a unit at {small}, {after:.0} at ten times that"
        );
        if after > MAX_RATIO * before {
            return Err(Failure(report));
        }
        println!("{shape:?} {report}");
        Ok(Verdict::Passed)
    })
}
