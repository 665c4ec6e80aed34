//! The memory that an accumulator machine needs besides its program's: page zero and the hardware stack.

use std::ops::Range;

use dagsmith_desc::Machine;

use crate::{Result, bail};

/// What compiled code overwrites, each with its name. Other machines have none.
pub(crate) fn reserved(machine: &Machine) -> Vec<(&'static str, Range<u64>)> {
    let Some(accumulator) = machine.target().hooks.accumulator else { return Vec::new() };
    let wide = |range: &Range<u16>| u64::from(range.start)..u64::from(range.end);
    vec![
        ("the compiler's cells in page zero", wide(&accumulator.cells)),
        ("the hardware stack", wide(&accumulator.stack)),
    ]
}

/// The addresses that are free when no script says otherwise: the larger side of what is reserved.
pub(crate) fn free_space(machine: &Machine, mut all: Range<u64>) -> Range<u64> {
    for (_, range) in reserved(machine) {
        if range.start < 0x8000 {
            all.start = all.start.max(range.end);
        } else {
            all.end = all.end.min(range.start);
        }
    }
    all
}

/// Refuses to put `what` at `addresses` if compiled code would overwrite it.
pub(crate) fn check_free(machine: &Machine, what: &str, addresses: &Range<u64>) -> Result {
    let overlaps =
        |range: &Range<u64>| range.start.max(addresses.start) < range.end.min(addresses.end);
    if let Some((name, range)) = reserved(machine).into_iter().find(|it| overlaps(&it.1)) {
        bail!(
            "{what}, at {:#x}..{:#x}, overlaps {name}, at {:#x}..{:#x}",
            addresses.start,
            addresses.end,
            range.start,
            range.end
        );
    }
    Ok(())
}

/// The parts of page zero and of the hardware stack that lie in none of `present`.
pub(crate) fn missing_memory(machine: &Machine, present: &[Range<u64>]) -> Vec<Range<u64>> {
    let Some((_, stack)) = reserved(machine).pop() else { return Vec::new() };
    let mut missing: Vec<Range<u64>> = Vec::new();
    for address in (0..0x100).chain(stack.start.max(0x100)..stack.end) {
        match missing.last_mut() {
            _ if present.iter().any(|range| range.contains(&address)) => {}
            Some(last) if last.end == address => last.end += 1,
            _ => missing.push(address..address + 1),
        }
    }
    missing
}
