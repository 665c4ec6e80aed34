//! `dagsmith patterns`: a target's selection rules, and how often some inputs use each.

use std::ffi::OsString;
use std::path::PathBuf;

use dagsmith_codegen::Compiler;
use dagsmith_desc::{Features, Machine, Rule};
use dagsmith_view::Coverage;

use super::args::{self, Bound};
use super::console::{self, table};
use super::files::Input;
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, snapshot};

const USAGE: &str = "Lists a target's selection patterns. With files, it says how often each fired, and which never did.\n\
    A snapshot test is compiled with the flags in its header.\n\n\
    Usage: dagsmith patterns [-march=NAME] [FLAG...] [FILE|DIR...]\n";

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let groups = [&flags::TARGET, &flags::CODE];
    let paths = args::parse(words, USAGE, &mut [&mut Bound(&groups, &mut settings)])?;
    let machine = Compiler::new(targets, settings.options.clone())?.machine()?;
    let mut rules = machine.rules().all();
    rules.retain(|rule| rule.origin.suits(&machine));
    let row = |rule: &Rule| {
        let source = rule.origin.source().to_string();
        [rule.origin.name(), source, rule.text(machine.target()) + &condition(&machine, rule)]
    };
    let name = machine.target().name;
    if paths.is_empty() {
        return console::print(&table(
            &format!("The {} patterns of {name}", rules.len()),
            rules.iter().map(row),
        ));
    }

    let coverage = count(targets, &settings, &paths)?;
    rules.sort_by_key(|rule| std::cmp::Reverse(coverage.count(rule.origin)));
    let (fired, idle) =
        rules.split_at(rules.partition_point(|rule| coverage.count(rule.origin) > 0));
    let counted = fired.iter().map(|rule| {
        let [name, source, text] = row(rule);
        [format!("{:>7}", coverage.count(rule.origin)), name, source, text]
    });
    let mut text =
        table(&format!("{} of the {} patterns of {name} fired", fired.len(), rules.len()), counted);
    if !idle.is_empty() {
        text = text + "\n" + &table(&format!("{} never fired", idle.len()), idle.iter().map(row));
    }
    console::print(&text)
}

fn count(targets: Targets, settings: &Settings, paths: &[PathBuf]) -> Result<Coverage> {
    let mut coverage = Coverage::default();
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            let cases = snapshot::Case::all_in(path).map_err(Exit::error)?;
            files.extend(cases.into_iter().map(|case| case.path));
        } else {
            files.push(path.clone());
        }
    }
    for path in files {
        let input = Input::read(&path)?;
        for mut options in snapshot::options_of_runs(&input, settings)? {
            options.discard_output = true;
            let compiled = Compiler::new(targets, options)?.compile(input.clone(), &mut coverage);
            compiled.map_err(|error| Exit::in_input(&error, &input))?;
        }
    }
    Ok(coverage)
}

/// The features that a rule needs, as `patterns!` writes them.
fn condition(machine: &Machine, rule: &Rule) -> String {
    let modes = [
        (Features::PIC, "pic"),
        (Features::MEDIUM_CODE, "medium_code"),
        (Features::RELATIVE, "relative"),
    ];
    let features = machine.target().features().map(|feature| (feature.bit, feature.name));
    let requires = rule.origin.requires();
    let words = features.chain(modes).filter_map(|(bit, name)| {
        let sign = if requires.none.contains(bit) { "!" } else { "" };
        (requires.all | requires.none)
            .contains(bit)
            .then(|| format!("{sign}{}", name.to_uppercase()))
    });
    let words = words.collect::<Vec<_>>().join(", ");
    if words.is_empty() { words } else { format!(" where [{words}]") }
}
