//! The parts of the runtime that a target writes in assembly. They take the place of any others.

use dagsmith_desc::Machine;

use crate::{Input, LinkError, Result};

/// The names that `source` gives to the linker.
fn defined_by(source: &'static str) -> impl Iterator<Item = &'static str> {
    let lists = source.lines().filter_map(|line| line.trim().strip_prefix(".globl "));
    lists.flat_map(|list| list.split(',').map(str::trim))
}

/// Each paragraph of the target's assembly, which is one object.
fn members(machine: &Machine) -> impl Iterator<Item = &'static str> {
    let source = machine.target().hooks.runtime;
    source.split(if source.contains('\r') { "\r\n\r\n" } else { "\n\n" })
}

/// The names that the target's assembly defines.
pub(super) fn symbols(machine: &Machine) -> impl Iterator<Item = &'static str> {
    members(machine).flat_map(defined_by)
}

/// The object that defines `symbol`, and all the names that it does.
pub(super) fn supply(
    machine: &Machine,
    symbol: &str,
) -> Result<Option<(Input, impl Iterator<Item = &'static str> + use<>)>> {
    let Some(source) = members(machine).find(|it| defined_by(it).any(|name| name == symbol)) else {
        return Ok(None);
    };
    let name = format!("the runtime's {symbol}");
    let object = dagsmith_emit::assemble(machine, source.as_bytes(), &Default::default());
    let object = object.map_err(|error| LinkError(format!("{name} does not assemble: {error}")))?;
    Ok(Some((Input { name, bytes: object.to_vec() }, defined_by(source))))
}
