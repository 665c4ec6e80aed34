//! The table, seen from outside. Each flag of clang is tried on a probe file. If it changes llc's
//! object, it must change dagsmith's, or be refused, or have changed only what the table calls
//! harmless. Whatever name it puts in the IR must have a row.

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use dagsmith::Target;
use dagsmith::ir::support::{Class, Kind};
use dagsmith::ir::{FlagValue, Module};
use dagsmith_harness::{Failure, Result, Run, scratch};
use dagsmith_tests::{Verdict, check_with_floor, fixture, quick_or_full};

use super::{LINUX_TARGETS, compile};

/// Each flag without a value that clang's help lists for code generation.
fn plain_flags() -> Result<Vec<String>> {
    let help = Command::new("clang-22").arg("--help-hidden").text()?;
    let words = help.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let is_plain = |word: &&str| {
        ["-f", "-m", "-g", "-pg"].iter().any(|start| word.starts_with(start))
            && !word.contains(['=', '<'])
    };
    Ok(words.filter(is_plain).map(String::from).collect())
}

/// The probe's IR with `flags`, or nothing if clang does not take them.
fn probe_ir(triple: &str, flags: &str) -> Result<Option<Vec<u8>>> {
    let folder = scratch()?;
    let mut clang = Command::new("clang-22");
    clang.args(["-target", triple, "-O2", "-w", "-S", "-emit-llvm", "-o", "probe.ll"]);
    clang.args(flags.split_whitespace()).arg(fixture("support/probe.c")).current_dir(&folder);
    Ok(clang.run().ok().and_then(|_| fs::read(folder.path().join("probe.ll")).ok()))
}

/// llc's object, or nothing if it fails.
fn llc_object(ir: &[u8]) -> Result<Option<Vec<u8>>> {
    let folder = scratch()?;
    fs::write(folder.path().join("probe.ll"), ir)?;
    let mut llc = Command::new("llc-22");
    llc.args(["-relocation-model=pic", "-filetype=obj", "probe.ll", "-o", "-"])
        .current_dir(&folder);
    Ok(llc.run().ok().map(|output| output.stdout))
}

fn read(ir: &[u8]) -> Result<Module> {
    Module::read(ir.to_vec()).map_err(|error| Failure(error.to_string()))
}

/// Each attribute, feature and module flag that `ir` has, with its value.
fn requests(ir: &[u8]) -> Result<HashSet<(Kind, String, String)>> {
    let module = read(ir)?;
    let mut found = HashSet::new();
    let mut add = |kind, name: &str, value: &str| found.insert((kind, name.into(), value.into()));
    for attrs in module.attr_sets() {
        for keyword in attrs.flags.keywords() {
            add(Kind::FunctionAttribute, keyword.trim_end_matches("(sync)"), keyword);
        }
        for (key, value) in attrs.strings() {
            match key {
                "target-features" => {
                    for word in value.split(',') {
                        _ = add(Kind::Feature, word, "");
                    }
                }
                _ if key.starts_with("no-builtin-") => {}
                _ => _ = add(Kind::StringAttribute, key, value),
            }
        }
    }
    for flag in &module.flags {
        let value = match &flag.value {
            FlagValue::Int(number) => number.to_string(),
            other => format!("{other:?}"),
        };
        add(Kind::ModuleFlag, &flag.key, &value);
    }
    Ok(found)
}

/// What the probe gives with no flag.
struct Baseline {
    target: &'static Target,
    triple: &'static str,
    ir: Vec<u8>,
    llc: Option<Vec<u8>>,
    ours: Vec<u8>,
}

impl Baseline {
    fn new(target: &'static Target, triple: &'static str) -> Result<Self> {
        let ir = probe_ir(triple, "")?.ok_or_else(|| Failure("clang rejects the probe".into()))?;
        let ours = compile(target, &ir[..]).map_err(|error| Failure(error.to_string()))?;
        Ok(Baseline { target, triple, llc: llc_object(&ir)?, ir, ours })
    }

    /// The class of a request. A feature that is declared, or turned off, leaves the code a choice,
    /// and a register that is reserved may be one that the probe never gets.
    fn class(&self, (kind, name, value): &(Kind, String, String)) -> Result<Class> {
        let is_declared = || self.target.features().any(|feature| feature.name == &name[1..]);
        if *kind == Kind::Feature
            && (name.starts_with('-') || name.starts_with("+reserve-") || is_declared())
        {
            return Ok(Class::Harmless);
        }
        let row = self.target.support().find(*kind, name, value);
        let row = row.ok_or_else(|| Failure(format!("the {} `{name}` has no row", kind.noun())))?;
        Ok(if matches!(&value[..], "false" | "0") { Class::Harmless } else { row.class })
    }

    fn check(&self, flags: &str) -> Result<Verdict> {
        let Some(ir) = probe_ir(self.triple, flags)?.filter(|ir| *ir != self.ir) else {
            return Ok(Verdict::Skipped);
        };
        let ours = match compile(self.target, &ir[..]) {
            Ok(object) => object,
            Err(_) => return Ok(Verdict::Passed),
        };
        let before = requests(&self.ir)?;
        let after = requests(&ir)?;
        let changes: Vec<_> = after.symmetric_difference(&before).collect();
        let classes =
            changes.iter().map(|change| self.class(change)).collect::<Result<Vec<_>>>()?;
        let is_explained = match classes.is_empty() {
            // Only instructions or symbols differ, and the reader has kept the difference.
            true => read(&ir)?.print() != read(&self.ir)?.print(),
            false => classes.iter().all(|&class| class == Class::Harmless),
        };
        if ours != self.ours || is_explained || llc_object(&ir)? == self.llc {
            return Ok(Verdict::Passed);
        }
        Err(Failure(format!(
            "on {} only llc's object changes; the IR differs in {changes:?}",
            self.triple
        )))
    }
}

#[test]
#[ignore = "needs clang-22 and llc-22"]
fn a_flag_that_changes_llcs_code_is_done_refused_or_explained() -> Result {
    let listed = fs::read_to_string(fixture("support/flags.txt"))?;
    let listed = listed.lines().filter(|line| line.starts_with('-')).map(String::from);
    let plain = plain_flags()?;
    assert!(plain.len() > 500, "clang's help lists only {} flags", plain.len());
    let flags: Vec<String> =
        listed.chain(plain.into_iter().step_by(quick_or_full(40, 1))).collect();
    let baselines = LINUX_TARGETS.iter().map(|&(target, triple)| Baseline::new(target, triple));
    let baselines = baselines.collect::<Result<Vec<_>>>()?;
    let cases =
        flags.iter().flat_map(|flags| (0..baselines.len()).map(move |index| (flags, index)));
    // Most flags are for other targets or languages, or leave the IR as it is.
    check_with_floor(quick_or_full(50, 15), cases, |&(flags, index)| baselines[index].check(flags))
}
