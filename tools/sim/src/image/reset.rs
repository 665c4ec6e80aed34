//! The memory that an image has at reset, where no board says what there is.
//!
//! Bytes are at their load addresses and nowhere else, so variables that start-up code fails to copy
//! from ROM are as wrong in the simulator as on the hardware.

use std::ops::Range;

use dagsmith_desc::Machine;

use super::Segment;
use crate::elf::Load;
use crate::{MAX_MEMORY, Result, bail, ports};

/// Two parts of one kind with less than this between them are one memory.
const MAX_PADDING: u64 = 4096;

struct Part<'a> {
    range: Range<u64>,
    bytes: &'a [u8],
    writable: bool,
}

/// `ram` is writable wherever no load is, as far as the limit on memory allows.
pub(super) fn memory(
    machine: &Machine,
    loads: &[Load],
    ram: &[Range<u64>],
) -> Result<Vec<Segment>> {
    let mut parts = Vec::new();
    for load in loads {
        let range = |start: u64, size| start..start.saturating_add(size);
        let running = range(load.address, load.size);
        if load.load_address == load.address || load.bytes.is_empty() {
            parts.push(Part { range: running, bytes: &load.bytes, writable: load.writable });
        } else {
            let stored = range(load.load_address, load.bytes.len() as u64);
            parts.push(Part { range: stored, bytes: &load.bytes, writable: false });
            parts.push(Part { range: running, bytes: &[], writable: true });
        }
    }
    parts.sort_by_key(|part| part.range.start);
    let mut total = check(machine, &parts)?;
    for region in ram {
        let region = region.start..region.end.min(limit(machine, region.start));
        if !region.is_empty() && region.end - region.start <= MAX_MEMORY - total {
            total += region.end - region.start;
            fill_gaps(&mut parts, region);
        }
    }
    let is_near = |low: &Part, high: &Part| {
        low.writable == high.writable
            && !(low.range.end..high.range.start).contains(&ports(machine))
            && high.range.start - low.range.end < MAX_PADDING
    };
    Ok(parts.chunk_by(is_near).map(segment).collect())
}

/// The address at which the memory that holds `address` must end.
fn limit(machine: &Machine, address: u64) -> u64 {
    let memories = machine.memories();
    // A memory of words goes on past the pointers to bytes.
    let is_above = machine.address_shift() != 0 && address > machine.data_address(u64::MAX);
    if memories.origin_of(address) == memories.data.origin && !is_above {
        ports(machine)
    } else {
        u64::MAX
    }
}

/// Gives the size of all `parts`.
fn check(machine: &Machine, parts: &[Part]) -> Result<u64> {
    let mut end = 0;
    let mut total = 0;
    for Part { range, .. } in parts {
        if range.start < end {
            bail!("two parts of the image overlap at {:#x}", range.start);
        }
        end = range.end;
        let ports = limit(machine, range.start);
        if end > ports {
            bail!(
                "memory ends at {ports:#x}, and what starts at {:#x} overflows it by {} bytes",
                range.start,
                end - ports
            );
        }
        total += end - range.start;
    }
    if total > MAX_MEMORY {
        bail!("the image takes {total} bytes of memory; the limit is {MAX_MEMORY}");
    }
    Ok(total)
}

fn fill_gaps(parts: &mut Vec<Part>, region: Range<u64>) {
    let starts = [0].into_iter().chain(parts.iter().map(|part| part.range.end));
    let ends = parts.iter().map(|part| part.range.start).chain([u64::MAX]);
    let gaps = starts.zip(ends).map(|(start, end)| start.max(region.start)..end.min(region.end));
    let gaps: Vec<_> = gaps.filter(|gap| !gap.is_empty()).collect();
    parts.extend(gaps.into_iter().map(|range| Part { range, bytes: &[], writable: true }));
    parts.sort_by_key(|part| part.range.start);
}

fn segment(parts: &[Part]) -> Segment {
    let address = parts[0].range.start;
    let mut bytes = Vec::new();
    for part in parts.iter().filter(|part| !part.bytes.is_empty()) {
        bytes.resize((part.range.start - address) as usize, 0);
        bytes.extend(part.bytes);
    }
    let size = parts[parts.len() - 1].range.end - address;
    Segment { address, bytes, size, writable: parts[0].writable }
}
