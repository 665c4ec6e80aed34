//! `dagsmith view`: one HTML page that shows each step for a function.

use std::ffi::OsString;

use dagsmith_codegen::Compiler;
use dagsmith_ir::{Error, Module};
use dagsmith_view::Explorer;

use super::args::{self, Action::*, Bound, Group, extend, flag};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, console};

const USAGE: &str = "Writes one offline page with a function's IR, DAGs, machine IR, live intervals and assembly.\n\n\
    Usage: dagsmith view FILE [-function=NAME] [-o PAGE] [FLAG...]\n";

/// A module with more than this many functions, or instructions in several, is not shown whole.
const MAX_FUNCTIONS: usize = 12;
const MAX_INSTRUCTIONS: usize = 2000;

#[rustfmt::skip]
const FLAGS: Group<Settings> = Group { title: "Page", flags: &[
    flag("o", "Where to write it. By default, beside the input",
        Path("FILE", |s, path| s.output = Some(path))),
    flag("function", "The functions to show. A small module is shown whole",
        Value("NAME,...", |s, v| extend(&mut s.options.reports.filter_functions, v))),
    flag("filter-print-funcs", "",
        Value("NAME,...", |s, v| extend(&mut s.options.reports.filter_functions, v))),
]};

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let groups = [&FLAGS, &flags::TARGET, &flags::CODE, &flags::PASSES];
    let path =
        args::single_input(args::parse(words, USAGE, &mut [&mut Bound(&groups, &mut settings)])?)?;
    let beside =
        if files::is_standard_stream(&path) { path.clone() } else { path.with_extension("html") };
    let destination = settings.output.unwrap_or(beside);
    files::check_distinct(&path, &destination)?;
    let mut explorer = Explorer::new(settings.options.output.clone());
    let chosen = settings.options.reports.filter_functions.clone();
    let compiler = Compiler::new(targets, settings.options)?;
    let input = Input::read(&path)?;
    // A module that cannot be read fails again below, and gets a page that says why.
    if let Ok(module) = Module::read(input.clone()) {
        check_choice(&module, &chosen)?;
    }
    let failure = compiler.compile(input.clone(), &mut explorer).err();
    for warning in explorer.warnings().iter() {
        console::warn(warning);
    }
    let page = explorer.page(&input.name, failure.as_ref());
    files::write(&destination, |out| out.write_all(page.as_bytes()))?;
    let Some(error) = failure else { return Ok(()) };
    let note = format!("{} shows the steps up to this error", destination.display());
    Err(Exit::in_input(&error.with_note(note), &input))
}

/// Refuses a name that is not a function's, and a large module with no name.
fn check_choice(module: &Module, chosen: &[String]) -> Result {
    let names: Vec<_> = module.definitions().map(|id| module.global(id).display_name()).collect();
    let size = || {
        let mut body = dagsmith_ir::Body::new();
        let size = |id| module.read_body(id, &mut body).map_or(0, |()| body.all_insts().count());
        module.definitions().map(size).sum::<usize>()
    };
    let is_large = || names.len() > MAX_FUNCTIONS || names.len() > 1 && size() > MAX_INSTRUCTIONS;
    let message = match chosen.iter().find(|&wanted| !names.iter().any(|name| name == wanted)) {
        Some(unknown) => format!("the module defines no function `{unknown}`"),
        None if names.is_empty() => return Err(Exit::error("the module defines no function")),
        None if chosen.is_empty() && is_large() => {
            format!("the module has {} functions; choose one with -function=NAME", names.len())
        }
        None => return Ok(()),
    };
    Err(Error::new(message).with_note(format!("its functions are\n{}", names.join("\n"))).into())
}
