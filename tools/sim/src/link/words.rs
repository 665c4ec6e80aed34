//! What the layout owes a CPU that only accesses words, or whose addresses count them.

use dagsmith_desc::Machine;
use dagsmith_desc::memories::LOWEST_POINTER;
use object::elf;

use super::addresses::Placement;
use super::object::State;
use super::symbols::Linker;
use crate::{Result, bail};

/// Makes each section of data whole words, so that no symbol at its start or end lies within one.
pub(super) fn round_sections(linker: &mut Linker) {
    let word = u64::from(linker.machine.least_alignment());
    if word == 1 {
        return;
    }
    for at in linker.sections(State::Live).collect::<Vec<_>>() {
        let section = linker.section_mut(at);
        if section.is_allocated() && !section.is_executable() {
            section.align = section.align.max(word);
            section.size = section.size.checked_next_multiple_of(word).unwrap_or(u64::MAX);
            if section.kind != elf::SHT_NOBITS {
                section.bytes.resize(section.size as usize, 0);
            }
        }
    }
}

/// The image address just past what a pointer to data reaches.
fn end_of_pointers(machine: &Machine) -> u64 {
    machine.data_address(u64::MAX).saturating_add(1)
}

/// Where to put code that would leave little room for the data. Pointers to bytes reach only a part
/// of a memory of words, and code can have the rest.
pub(super) fn high_text(linker: &Linker) -> Option<u64> {
    let machine = linker.machine;
    let sections = linker.sections(State::Live).map(|at| linker.section(at));
    let code =
        sections.filter(|it| it.is_executable()).fold(0u64, |sum, it| sum.saturating_add(it.size));
    (machine.address_shift() != 0 && code > machine.pointer().mask() / 4)
        .then(|| end_of_pointers(machine))
}

/// Refuses a section that the CPU's addresses, or C's pointers, cannot name.
pub(super) fn check_reach(machine: &Machine, placement: &Placement) -> Result {
    let memories = machine.memories();
    if machine.address_shift() == 0 {
        return Ok(());
    }
    for section in placement.sections.iter().filter(|it| it.size > 0 && it.takes_memory()) {
        let name = &section.name;
        if section.flags & elf::SHF_EXECINSTR != 0 {
            let end = memories.code_address(machine.pointer().mask().saturating_add(1));
            if machine.pointer().bits() < 64 && section.end() > end {
                bail!("{name} overflows the CPU's memory by {} bytes", section.end() - end);
            }
        } else if memories.space_of_section(name).is_some() {
            continue;
        } else if section.end() > end_of_pointers(machine) {
            let end = end_of_pointers(machine);
            bail!("{name} ends at {:#x}, and pointers to bytes reach only {end:#x}", section.end());
        } else if section.address < machine.data_address(LOWEST_POINTER) {
            let lowest = machine.data_address(LOWEST_POINTER);
            bail!(
                "{name} starts at {:#x}; where addresses count words, data starts at {lowest:#x} or above",
                section.address
            );
        }
    }
    Ok(())
}
