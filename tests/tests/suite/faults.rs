//! `faults/SUBJECT/`: small inputs that each state one behaviour, and check it with shell commands.
//!
//! A `.sh` file is one script. In any other file, each `RUN:` comment is one. A script runs in an
//! empty folder, with the functions of `faults/words.bash`, and must exit with 0.

use std::fs;
use std::path::Path;
use std::process::Command;

use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, fixture};

use crate::dagsmith_path;

const TIMEOUT_SECONDS: &str = "300";

fn scripts<'a>(case: &Path, text: &'a str) -> Vec<&'a str> {
    if case.extension().is_some_and(|extension| extension == "sh") {
        return vec![text];
    }
    let comments = text.lines().map(|line| line.trim_start_matches(['/', ';', '#', ' ']));
    comments.filter_map(|comment| comment.strip_prefix("RUN: ")).collect()
}

fn check(case: &Path) -> Result<Verdict> {
    let text = fs::read_to_string(case)?;
    let scripts = scripts(case, &text);
    if scripts.is_empty() {
        return Err(Failure("it has no RUN line".into()));
    }
    let command = std::path::absolute(dagsmith_path())?;
    for script in scripts {
        let folder = scratch()?;
        Command::new("timeout")
            .args([TIMEOUT_SECONDS, "bash", "-c", &format!(". \"$0\"\n{script}")])
            .arg(fixture("faults/words.bash"))
            .current_dir(&folder)
            .env("F", case)
            .env("LLC", &command)
            .env("CC", format!("{} cc", command.display()))
            .run()?;
    }
    Ok(Verdict::Passed)
}

#[test]
#[ignore = "needs clang, the LLVM tools, the cross gcc and qemu-user"]
fn each_case_holds() -> Result {
    let mut cases = Vec::new();
    for subject in fs::read_dir(fixture("faults"))? {
        let subject = subject?.path();
        if subject.is_dir() {
            for case in fs::read_dir(subject)? {
                cases.push(case?.path());
            }
        }
    }
    cases.sort();
    check_all(cases, |case| check(case))
}
