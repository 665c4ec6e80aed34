//! `dagsmith FILE`: llc's job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use dagsmith_codegen::{Compiler, Options, Output, OutputKind};

use super::args::{self, Action::*, Bound, Group, flag};
use super::console::{self, Console};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, SUBCOMMANDS, Targets, targets, watch};

/// A question that is answered in place of compiling.
#[derive(Clone, Copy)]
enum Query {
    Version,
    Passes,
}

#[rustfmt::skip]
const QUERIES: Group<Option<Query>> = Group { title: "Information", flags: &[
    flag("version",     "Print the version and the targets", Switch(|q, on| *q = on.then_some(Query::Version))),
    flag("list-passes", "Print the passes, in order",        Switch(|q, on| *q = on.then_some(Query::Passes))),
]};

pub fn run(targets: Targets, words: Vec<OsString>) -> Result {
    let mut settings = Settings::default();
    let mut query = None;
    let mut wanted = watch::Wanted::default();
    let tables: &mut [&mut dyn args::Table] = &mut [
        &mut Bound(flags::ALL, &mut settings),
        &mut Bound(&[&watch::FLAGS], &mut wanted),
        &mut Bound(&[&QUERIES], &mut query),
    ];
    let operands = args::parse(words, &usage(), tables)?;
    match query {
        Some(Query::Version) => {
            return console::print(&format!("{VERSION}\n\n{}", targets::list(targets)));
        }
        Some(Query::Passes) => return console::print(&passes()),
        None if settings.lists_features => return list_features(targets, settings.options),
        None => {}
    }
    let path = args::single_input(operands)?;
    let compiler = Compiler::new(targets, settings.options)?;
    if let Some(output) = &settings.output {
        files::check_distinct(&path, output)?;
    }
    let output = watch::compile(&compiler, &Input::read(&path)?, wanted)?;
    if output.kind() == OutputKind::Nothing {
        return Ok(());
    }
    let destination = settings.output.unwrap_or_else(|| default_output(&path, output.kind()));
    files::write(&destination, |out| output.write_to(out))
}

pub const VERSION: &str = concat!("dagsmith ", env!("CARGO_PKG_VERSION"));

/// Compiles `input`, with warnings and reports going to standard error.
pub fn compile(compiler: &Compiler, input: &Input) -> Result<Output> {
    compiler.compile(input.clone(), &mut Console).map_err(|error| Exit::in_input(&error, input))
}

/// Compiles IR or machine IR that is to be linked with the runtime.
pub fn compile_for_runtime(compiler: &Compiler, input: &Input) -> Result<Output> {
    let Ok(mut module) = dagsmith_ir::Module::read(input.clone()) else {
        return compile(compiler, input);
    };
    dagsmith_sim::mark_float_output(&mut module);
    compiler.compile_module(module, &mut Console).map_err(|error| Exit::in_input(&error, input))
}

fn usage() -> String {
    let commands =
        SUBCOMMANDS.iter().map(|command| [command.name, command.about].map(String::from));
    format!(
        "Compiles LLVM IR, as text or bitcode, to assembly or an object. It takes llc's flags.\n\n\
         Usage: dagsmith [FLAG...] [FILE]\n       dagsmith COMMAND [--help] ...\n\n{}",
        console::table("Commands", commands)
    )
}

fn passes() -> String {
    let rows = dagsmith_codegen::passes().map(|pass| {
        [pass.name, if pass.optional { "optional" } else { "" }, pass.about].map(String::from)
    });
    console::table("Passes", rows)
}

fn list_features(targets: Targets, options: Options) -> Result {
    let target = Compiler::new(targets, options)?.target()?;
    console::print(&format!("{}\n{}", targets::cpus(target), targets::features(target)))
}

/// Beside the input, with `.ll`, `.bc` or `.mir` replaced.
fn default_output(input: &Path, kind: OutputKind) -> PathBuf {
    let extension = if kind == OutputKind::Object { "o" } else { "s" };
    if files::is_standard_stream(input) {
        input.to_owned()
    } else if input.extension().is_some_and(|old| old == "ll" || old == "bc" || old == "mir") {
        input.with_extension(extension)
    } else {
        input.with_added_extension(extension)
    }
}
