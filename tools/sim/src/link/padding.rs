//! Trims the padding in relaxable code.
//!
//! An assembler that expects the linker to shorten code pads for the worst case. This linker
//! shortens nothing, but must still delete what the alignment does not need.

use dagsmith_desc::Machine;

use crate::elf::{File, Section, SymbolSection};
use crate::{Result, bail};

/// Bytes that were deleted.
struct Gap {
    /// The old offset of what follows them.
    end: u64,
    /// How many, with those of the gaps before.
    total: u64,
}

fn moved(gaps: &[Gap], offset: u64) -> u64 {
    offset - gaps[..gaps.partition_point(|gap| gap.end <= offset)].last().map_or(0, |gap| gap.total)
}

pub(super) fn trim(machine: &Machine, file: &mut File) -> Result {
    let Some(relaxation) = machine.target().object.relaxation else { return Ok(()) };
    let trimmed =
        file.sections.iter_mut().map(|section| trim_section(machine, section, relaxation.align));
    let gaps = trimmed.collect::<Result<Vec<_>>>()?;
    for symbol in &mut file.symbols {
        if let SymbolSection::Index(index) = symbol.section {
            let end = moved(&gaps[index], symbol.value.saturating_add(symbol.size));
            symbol.value = moved(&gaps[index], symbol.value);
            symbol.size = end.saturating_sub(symbol.value);
        }
    }
    for section in &mut file.sections {
        section
            .relocations
            .retain(|row| row.number != relaxation.align && row.number != relaxation.marker);
    }
    Ok(())
}

fn trim_section(machine: &Machine, section: &mut Section, align_number: u32) -> Result<Vec<Gap>> {
    let mut gaps = Vec::new();
    let mut kept = Vec::new();
    let mut done = 0;
    for row in section.relocations.iter().filter(|row| row.number == align_number) {
        let start = row.offset as usize;
        let end = row.offset.saturating_add(row.addend as u64) as usize;
        if start < done || end > section.bytes.len() {
            bail!("the padding at {}+{start:#x} lies outside the code", section.name);
        }
        kept.extend(&section.bytes[done..start]);
        let align = (end - start + 1).next_power_of_two();
        let aligned = kept.len().next_multiple_of(align).min(kept.len() + end - start);
        for nop in machine.target().object.nops {
            kept.extend(nop.repeat((aligned - kept.len()) / nop.len()));
        }
        section.align = section.align.max(align as u64);
        gaps.push(Gap { end: end as u64, total: (end - kept.len()) as u64 });
        done = end;
    }
    if !gaps.is_empty() {
        kept.extend(&section.bytes[done..]);
        section.size = kept.len() as u64;
        section.bytes = kept;
        for row in &mut section.relocations {
            row.offset = moved(&gaps, row.offset);
        }
    }
    Ok(gaps)
}
