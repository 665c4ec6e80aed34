//! `dagsmith view`: one HTML page that shows each step for a function.

use std::ffi::OsString;
use std::path::Path;

use dagsmith_codegen::{Compiler, Options, SizeLevel};
use dagsmith_ir::{Error, Module};
use dagsmith_view::Explorer;

use super::args::{
    self, Action,
    Action::{Switch, Value},
    Bound, Group, extend, flag,
};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, cc, console, program};

const USAGE: &str = "Writes one offline page with a function's IR, DAGs, machine IR, live intervals and assembly.\n\n\
    Usage: dagsmith view FILE [-function=NAME] [-o PAGE] [FLAG...]\n\n\
    The file is IR, C or C++.\n";

/// A module with more than this many functions, or instructions in several, is not shown whole.
const MAX_FUNCTIONS: usize = 12;
const MAX_INSTRUCTIONS: usize = 2000;
/// A source file that is longer is not read.
const MAX_SOURCE_BYTES: u64 = 64 << 20;

#[rustfmt::skip]
const FLAGS: Group<Settings> = Group { title: "Page", flags: &[
    flag("o", "Where to write it. By default, beside the input",
        Action::Path("FILE", |s, path| s.output = Some(path))),
    flag("function", "The functions to show. A small module is shown whole",
        Value("NAME,...", |s, v| extend(&mut s.options.reports.filter_functions, v))),
    flag("filter-print-funcs", "",
        Value("NAME,...", |s, v| extend(&mut s.options.reports.filter_functions, v))),
]};

#[rustfmt::skip]
const SOURCE: Group<Vec<OsString>> = Group { title: "Source lines", flags: &[
    flag("g",  "Show the lines of C or C++ beside the IR, which is the default", Switch(|flags, on| flags.push(if on { "-g" } else { "-g0" }.into()))),
    flag("g0", "Compile C or C++ without debug information",                     Switch(|flags, on| flags.push(if on { "-g0" } else { "-g" }.into()))),
]};

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let mut clang_flags = Vec::new();
    let groups = [&FLAGS, &flags::TARGET, &flags::CODE, &flags::PASSES];
    let path = args::single_input(args::parse(
        words,
        USAGE,
        &mut [
            &mut Bound(&groups, &mut settings),
            &mut Bound(&[&program::FRONT_END, &SOURCE], &mut clang_flags),
        ],
    )?)?;
    let beside =
        if files::is_standard_stream(&path) { path.clone() } else { path.with_extension("html") };
    let destination = settings.output.unwrap_or(beside);
    files::check_distinct(&path, &destination)?;
    let options = settings.options;
    let chosen = options.reports.filter_functions.clone();
    let mut explorer;
    let (title, input, failure) = if cc::is_source(&path) {
        clang_flags.splice(..0, [level_flag(&options).into(), "-g".into()]);
        let cc::Translation { ir, module, options } =
            cc::translate_alone(targets, &path, &clang_flags, &options)?;
        check_choice(&module, &chosen)?;
        explorer = Explorer::new(options.output.clone());
        let failure = Compiler::new(targets, options)?.compile_module(module, &mut explorer).err();
        (path.display().to_string(), ir, failure)
    } else {
        if let Some(flag) = clang_flags.iter().find(|&flag| flag != "-g") {
            console::warn(&format!("{} is for C and C++, and has no effect on IR", flag.display()));
        }
        explorer = Explorer::new(options.output.clone());
        let compiler = Compiler::new(targets, options)?;
        let input = Input::read(&path)?;
        // A module that cannot be read fails again below, and gets a page that says why.
        if let Ok(module) = Module::read(input.clone()) {
            check_choice(&module, &chosen)?;
        }
        let failure = compiler.compile(input.clone(), &mut explorer).err();
        (input.name.clone(), input, failure)
    };
    for warning in explorer.warnings().iter() {
        console::warn(warning);
    }
    let page = explorer.page(&title, failure.as_ref(), read_source);
    files::write(&destination, |out| out.write_all(page.as_bytes()))?;
    let Some(error) = failure else { return Ok(()) };
    let note = format!("{} shows the steps up to this error", destination.display());
    Err(Exit::in_input(&error.with_note(note), &input))
}

/// The flag that has clang optimise as hard as the back end does.
fn level_flag(options: &Options) -> String {
    match options.size {
        SizeLevel::Small => "-Os".into(),
        SizeLevel::Smallest => "-Oz".into(),
        _ => format!("-{:?}", options.level),
    }
}

/// The text of a file that debug information names. That may be anything, so no pipe or device is read.
fn read_source(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES)?;
    let bytes = std::fs::read(path).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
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
