//! The commands for a debugger that the programs in `debug/` hold, with what each must print.

use dagsmith_harness::{Failure, Result};

use crate::Verdict;

/// The commands of one program, each with a part of its output.
pub struct DebugScript(Vec<(String, String)>);

/// A command whose output parts that of the others, in gdb and at the prompt alike.
const SEPARATOR: &str = "print 424242";

impl DebugScript {
    /// Reads the `//:` lines of `source`, and its `//0:` lines too unless it `is_optimised`.
    pub fn of(source: &str, is_optimised: bool) -> Self {
        let mut stops: Vec<(u32, Vec<(String, String)>)> = Vec::new();
        for line in source.lines().map(str::trim) {
            let unoptimised = line.strip_prefix("//0: ").filter(|_| !is_optimised);
            if let Some(number) = line.strip_prefix("stop(").and_then(|it| it.strip_suffix(");")) {
                let arrive = ["continue", "up"].map(|command| (command.into(), String::new()));
                stops.push((number.parse().expect("a stop has a number"), arrive.into()));
            } else if let Some(check) = line.strip_prefix("//: ").or(unoptimised) {
                let (command, output) = check.split_once(" => ").expect("a check has an output");
                let stop = stops.last_mut().expect("a check follows a stop");
                stop.1.push((command.into(), output.into()));
            }
        }
        stops.sort_by_key(|stop| stop.0);
        assert!(stops.iter().any(|stop| stop.1.len() > 2), "the program checks nothing");
        DebugScript(stops.into_iter().flat_map(|stop| stop.1).collect())
    }

    /// Leaves out the commands that `is_unknown` picks.
    pub fn without(mut self, is_unknown: impl Fn(&str) -> bool) -> Self {
        self.0.retain(|(command, _)| !is_unknown(command));
        self
    }

    /// All that the debugger is given, with the program stopped at its start.
    pub fn commands(&self) -> Vec<&str> {
        let checks = self.0.iter().flat_map(|(command, _)| [SEPARATOR, command]);
        ["break stop"].into_iter().chain(checks).collect()
    }

    /// Checks what the debugger has printed. A number must not be just the start of another.
    pub fn check(&self, printed: &str) -> Result<Verdict> {
        let mut outputs = printed.split("= 424242").skip(1);
        let mut faults = String::new();
        for (command, expected) in &self.0 {
            let output = outputs.next().unwrap_or_default();
            let ends_in_digit = expected.ends_with(|c: char| c.is_ascii_digit());
            let is_whole = |(at, _)| {
                let after: &str = &output[at + expected.len()..];
                !(ends_in_digit && after.starts_with(|c: char| c.is_ascii_digit()))
            };
            if !output.match_indices(expected).any(is_whole) {
                faults += &format!("`{command}` must print `{expected}`, and printed{output}\n");
            }
        }
        if faults.is_empty() { Ok(Verdict::Passed) } else { Err(Failure(faults)) }
    }
}
