//! Assembles a whole file into an object.

use dagsmith_desc::Machine;
use dagsmith_ir::{Error, Result};

use super::own_lines::{LineMarkers, OwnLines};
use super::{AsmParser, Cursor, Definitions, Source};
use crate::binary::{Assembler, ObjectWriter, RangeCheck};
use crate::section::{STACK_NOTE, Section};
use crate::streamer::Streamer;
use crate::text::source_text;
use crate::{Includes, Output};

/// What a compiler's driver may ask of the assembler.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct AssemblyOptions {
    /// Names that are set before the first line, each as `NAME=EXPRESSION`.
    pub definitions: Vec<String>,
    /// Tells the linker that the code needs no executable stack, unless the source says otherwise.
    pub no_executable_stack: bool,
    /// With the working folder and the file's path, debuggers get the line of each instruction.
    pub line_table: Option<[Vec<u8>; 2]>,
}

/// Assembles `source` into a relocatable ELF object. The source may change `machine`'s features.
///
/// # Errors
/// The first mistake in the source, with its line.
#[doc(alias = "llvm-mc")]
pub fn assemble(machine: &Machine, source: &[u8], includes: &Includes) -> Result<Output> {
    assemble_with(machine, source, includes, &AssemblyOptions::default())
}

/// [`assemble`], with options.
///
/// # Errors
/// The first mistake in the source, with its line, and the line that the preprocessor made it from.
pub fn assemble_with(
    machine: &Machine,
    source: &[u8],
    includes: &Includes,
    options: &AssemblyOptions,
) -> Result<Output> {
    let text = source_text(source);
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    assemble_text(machine, text, includes, options).map_err(|error| {
        let markers = LineMarkers::of(text);
        match error.line().and_then(|line| markers.origin(line)) {
            Some((path, line)) => {
                error.with_note(format!("this comes from {}:{line}", String::from_utf8_lossy(path)))
            }
            None => error,
        }
    })
}

fn assemble_text(
    machine: &Machine,
    text: &str,
    includes: &Includes,
    options: &AssemblyOptions,
) -> Result<Output> {
    let mut assembler = Assembler::default();
    assembler.start(machine);
    assembler.section(Section::standard(".text"));
    let mut parser = AsmParser::new(machine, includes, &mut assembler, Definitions::default());
    for definition in &options.definitions {
        let mistake = || Error::new(format!("expected NAME=VALUE, not `{definition}`"));
        let (name, value) = definition.split_once('=').ok_or_else(mistake)?;
        let mut cursor = Cursor::new(value);
        parser.assign(name, &mut cursor, true).and(cursor.finish()).map_err(|_| mistake())?;
    }
    parser.own_lines = options.line_table.clone().map(|paths| OwnLines::new(paths, text));
    parser.read(text, Source::File)?;
    parser.check_ending()?;
    parser.describe_own_lines();
    if options.no_executable_stack {
        parser.aside(Section::standard(STACK_NOTE), |_| {});
    }
    let whole = parser.machines.whole()?;
    let mut object = ObjectWriter::new(&whole, None);
    object.attributes = parser.all_attributes(object.attributes);
    let mut files = parser.files;

    assembler.lay_out(&whole, RangeCheck::Exact)?;
    let chunk = assembler.finish(&whole)?;
    object.line_tables.extend(files.line_table());
    object.source = files.source;
    object.append(chunk)?;
    object.finish()
}
