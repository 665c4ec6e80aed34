//! The assembly among a program's files, with or without the preprocessor.

use std::ffi::OsString;
use std::path::Path;

use dagsmith_codegen::Options;
use dagsmith_desc::Machine;
use dagsmith_ir::Error;

use crate::cli::assemble::includes;
use crate::cli::files::Input;
use crate::cli::{Exit, Result, cc};

pub fn is_assembly(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "s" || it == "S" || it == "sx")
}

/// The object for the file at `path`. `flags` are clang's, and its `-I` serve `.include` too.
pub fn assemble(machine: &Machine, path: &Path, flags: &[OsString]) -> Result<Vec<u8>> {
    let folders = flags.iter().filter_map(|flag| Some(flag.to_str()?.strip_prefix("-I")?.into()));
    let includes = includes(folders.collect());
    if path.extension().is_some_and(|it| it == "s") {
        let source = Input::read(path)?;
        let output = dagsmith_emit::assemble(machine, source.as_ref(), &includes);
        return Ok(output.map_err(|error| Exit::in_input(&error, &source))?.to_vec());
    }
    let text = cc::preprocess_alone(&[machine.target()], path, flags, &options_for(machine))?;
    let lines = || text.split_inclusive(|&byte| byte == b'\n');
    let blank_markers =
        lines().flat_map(|line| if line_marker(line).is_some() { b"\n" } else { line });
    let source: Vec<u8> = blank_markers.copied().collect();
    let output = dagsmith_emit::assemble(machine, &source, &includes);
    Ok(output.map_err(|error| in_original(&error, lines()))?.to_vec())
}

/// The options under which clang defines the macros of `machine`.
fn options_for(machine: &Machine) -> Options {
    let mut options = Options::default();
    let features = machine.target().features().filter(|feature| machine.has(feature.bit));
    options.target.march = Some(machine.target().name.into());
    options.target.cpu.clone_from(&machine.options().cpu);
    options.target.features = features.map(|feature| format!("+{}", feature.name)).collect();
    options.target.abi = Some(machine.abi().names[0].into());
    options.target.relocation_model = Some(machine.options().relocation_model);
    options
}

/// The number and the file of the line after one such as `# 12 "board.h" 1`.
fn line_marker(line: &[u8]) -> Option<(usize, &str)> {
    let (number, rest) = str::from_utf8(line).ok()?.strip_prefix("# ")?.split_once(" \"")?;
    Some((number.parse().ok()?, rest.rsplit_once('"')?.0))
}

/// Shows an error in preprocessed `lines` at the line of the file that it came from.
fn in_original<'a>(error: &Error, lines: impl Iterator<Item = &'a [u8]>) -> Exit {
    let before: Vec<_> = lines.take(error.line().unwrap_or(1) as usize - 1).collect();
    let mut markers = before.iter().rev().enumerate();
    let place = markers.find_map(|(distance, line)| {
        let (number, file) = line_marker(line)?;
        Some((number + distance, Input::read(file.as_ref()).ok()?))
    });
    match place {
        Some((line, file)) => {
            Exit::in_input(&Error::new(error.message()).at_line(line as u32), &file)
        }
        None => error.clone().into(),
    }
}
