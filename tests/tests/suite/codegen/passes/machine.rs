//! Each machine pass acts where it should, and holds back where it must.
//!
//! `passes/PASS/TARGET.mir` has functions that go through that pass alone. Comments in each say what
//! must come out:
//!
//! | Comment | The function afterwards |
//! |---|---|
//! | `; unchanged` | is the same as before |
//! | `; then: TEXT` | has the text, after that of the `then` before |
//! | `; once: TEXT`, `; never: TEXT` | has the text once, or not at all |

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use dagsmith_harness::{Failure, Result};
use dagsmith_tests::hazards::{Dialect, program};
use dagsmith_tests::{Verdict, check_all, fixture, fixtures, quick_or_full};

use crate::workdir;

/// The passes from `block-freq` on, but for their parts.
fn machine_passes() -> Vec<String> {
    let said = workdir().run("-stop-after=none").fails(&[]).err;
    let (_, names) = said.split_once("the passes are ").unwrap();
    names.trim().split(", ").skip_while(|&name| name != "block-freq").map(String::from).collect()
}

fn functions(file: &str) -> Vec<&str> {
    file.split("\nfunction @").skip(1).collect()
}

/// The first comment of `source` that does not hold, if there is one.
fn unmet<'a>(source: &'a str, before: &str, after: &str) -> Option<&'a str> {
    let comments: Vec<_> =
        source.lines().filter_map(|line| line.trim().strip_prefix("; ")).collect();
    if comments.is_empty() {
        return Some("no comment says what must come out");
    }
    let mut rest = after;
    comments.into_iter().find(|comment| match comment.split_once(": ") {
        Some(("then", text)) => rest.split_once(text).map(|(_, later)| rest = later).is_none(),
        Some(("once", text)) => after.matches(text).count() != 1,
        Some(("never", text)) => after.contains(text),
        _ => *comment != "unchanged" || before != after,
    })
}

fn check_file(pass: &str, path: &Path) -> Result<Verdict> {
    let source = std::fs::read_to_string(path)?;
    let workdir = workdir().with("a.mir", &source);
    let before =
        workdir.run(&format!("a.mir -start-before={pass} -stop-before={pass} -o -")).quiet();
    let after = workdir.run(&format!("a.mir -run-pass={pass} -verify-machineinstrs -o -")).quiet();
    let [source, before, after] = [&source, &before, &after].map(|file| functions(file));
    assert!(source.len() == before.len() && source.len() == after.len());
    let mut failures = String::new();
    for ((source, before), after) in source.into_iter().zip(before).zip(after) {
        if let Some(comment) = unmet(source, before, after) {
            failures += &format!("\n`{comment}` fails for @{after}");
        }
    }
    if failures.is_empty() { Ok(Verdict::Passed) } else { Err(Failure(failures)) }
}

#[test]
fn each_pass_does_what_its_cases_say() -> Result {
    /// The allocator has its own tests, and `ipra` needs the IR of a whole module.
    /// The last two are tested with accumulator machines, and with calls that pass wide vectors.
    const TESTED_ELSEWHERE: [&str; 4] =
        ["greedy", "ipra", "lower-accumulator", "split-wide-registers"];
    let mut cases = Vec::new();
    for pass in machine_passes().into_iter().filter(|pass| !TESTED_ELSEWHERE.contains(&&**pass)) {
        let folder = format!("passes/{pass}");
        assert!(fixture(&folder).is_dir(), "`{pass}` has no cases");
        cases.extend(fixtures(&folder, &["mir"])?.into_iter().map(|path| (pass.clone(), path)));
    }
    check_all(cases, |(pass, path)| check_file(pass, path))
}

const RISCV: Dialect = Dialect { store: "sw $1, 0($0)", set_flags: "", has_long_jump: false };
const X86_64: Dialect =
    Dialect { store: "movl $1, ($0)", set_flags: "cmpq $$1, $0", has_long_jump: true };
const AARCH64: Dialect =
    Dialect { store: "str ${1:w}, [$0]", set_flags: "cmp $0, #1", has_long_jump: false };

const MACHINES: [(&str, Dialect); 5] = [
    ("-march=myriscvx32 -mattr=+m,+a", RISCV),
    ("-march=myriscvx64 -mattr=+m,+a,+c", RISCV),
    ("-march=x86-64", X86_64),
    ("-march=aarch64", AARCH64),
    ("-march=mips32", RISCV),
];

#[test]
fn no_pass_changes_what_a_program_prints() -> Result {
    const FUNCTIONS: u32 = 12;
    let acted = Mutex::new(BTreeSet::new());
    let cases =
        quick_or_full(0..8, 0..400).flat_map(|seed| MACHINES.map(|machine| (seed, machine)));
    check_all(cases, |&(seed, (machine, dialect))| {
        let workdir = workdir().with("a.ll", program(seed, FUNCTIONS, dialect));
        let run = |level: &str| {
            let flags = format!("{machine} {level} -verify-machineinstrs -stats -filetype=obj");
            let statistics = workdir.run(&format!("{flags} a.ll -o a.o")).says(&[]).err;
            acted.lock().unwrap().extend(statistics.split_whitespace().map(String::from));
            // Wrong code may loop for ever.
            workdir.run(&format!("run {machine} --max-steps=2000000 a.o"))
        };
        let expected = run("-O0").quiet();
        assert_eq!(expected.lines().count(), FUNCTIONS as usize);
        for level in ["-O1", "-O3"] {
            let found = run(level);
            if found.out != expected {
                let agreeing = found.out.lines().zip(expected.lines()).take_while(|(a, b)| a == b);
                return Err(Failure(format!(
                    "@f{} differs at {level} {}",
                    agreeing.count(),
                    found.err
                )));
            }
        }
        Ok(Verdict::Passed)
    })?;
    // `-stats` names only the passes that changed something.
    let acted = acted.into_inner().unwrap();
    let required = [
        "block-freq",
        "greedy",
        "prologepilog",
        "lower-accumulator",
        "stackify",
        "branch-targets",
        "cfi-fixup",
    ];
    let mut idle = machine_passes();
    // None of these machines has register pairs.
    idle.retain(|pass| pass != "tidy-words");
    idle.retain(|pass| !required.contains(&&**pass) && !acted.contains(pass));
    // The programs have no vectors.
    idle.retain(|pass| pass != "clear-upper-halves" && pass != "split-wide-registers");
    assert!(idle.is_empty(), "the programs give {idle:?} nothing to do");
    Ok(())
}
