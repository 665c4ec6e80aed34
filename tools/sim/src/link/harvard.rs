//! The layout of a link that has no script of its own, where code has a memory to itself.
//!
//! ```text
//! the code's memory   the entry point | its constants | initial values | the other code
//! the data's memory   variables and ordinary constants | zeros | heap and stack
//! ```
//!
//! Whatever a program reads from its code's memory comes early, where the narrowest pointer reaches.
//! If it cannot read that memory at all, the initial values are loaded in place.

use std::fmt::Write;
use std::ops::Range;

use dagsmith_desc::Machine;
use dagsmith_desc::memories::{LOWEST_POINTER, Memory, Space};
use dagsmith_ir::DataLayout;
use object::elf;

use super::Layout;
use super::addresses::Placement;
use super::symbols::Linker;
use crate::elf::Section;
use crate::{Result, bail};

/// The image addresses that `memory` has, if its pointers count units of `unit_bytes`.
fn extent(machine: &Machine, memory: &Memory, unit_bytes: u64) -> Range<u64> {
    let all = machine.pointer().mask().saturating_add(1).saturating_mul(unit_bytes);
    // Nothing lies where a null pointer points.
    let lowest = if machine.address_shift() == 0 { 16 } else { LOWEST_POINTER };
    let first = if memory.origin == machine.memories().data.origin { lowest } else { 0 };
    let own = memory.extent.map_or(first..all, |extent| extent(machine));
    memory.origin + own.start..memory.origin.saturating_add(own.end)
}

/// The image addresses that the pointers of `space` reach.
pub(super) fn reach(machine: &Machine, space: &Space) -> Range<u64> {
    let layout = DataLayout::parse(machine.target().data_layout).unwrap_or_default();
    let bits = layout.pointer_bits_in(space.number).min(machine.pointer().bits());
    space.origin..space.origin.saturating_add(1 << bits.min(63))
}

/// The output section of `space`, after its address.
fn space_section(space: &Space, address: &str) -> String {
    let name = space.section;
    format!("{name} {address} : {{ *({name} {name}.*) }}")
}

/// The output sections of the spaces that are memories by themselves.
pub(super) fn separate_spaces(machine: &Machine) -> String {
    let memories = machine.memories();
    let own = memories.spaces.iter().filter(|space| !memories.is_view_of_code(space));
    own.map(|space| space_section(space, &space.origin.to_string()) + "\n").collect()
}

/// The text of the script.
pub(super) fn script(linker: &Linker, layout: &Layout, code: &Memory) -> String {
    let machine = linker.machine;
    let memories = machine.memories();
    let mut rom = extent(machine, code, code.unit_bytes());
    rom.start = layout.text.unwrap_or(rom.start);
    rom.end = layout.text_size.map_or(rom.end, |size| rom.start.saturating_add(size));
    let mut ram = extent(machine, &memories.data, 1);
    ram.start = layout.data.unwrap_or(ram.start);
    ram.end = ram.end.max(layout.stack_top.unwrap_or(0));

    let mut near = String::new();
    let mut far = String::new();
    for space in memories.spaces.iter().filter(|space| memories.is_view_of_code(space)) {
        let is_used = |at| {
            memories
                .space_of_section(&linker.section(at).name)
                .is_some_and(|it| it.number == space.number)
        };
        if space.origin == code.origin {
            _ = writeln!(near, "{} > code", space_section(space, ""));
        } else if linker.sections(super::object::State::Live).any(is_used) {
            let address = format!("MAX(., {})", space.origin);
            _ = writeln!(far, "{} > code", space_section(space, &address));
        }
    }
    let is_copied = memories.view_of_code().is_some() && linker.is_undefined("__data_source");
    let load = if is_copied { "AT> code" } else { "" };
    let region = |range: &Range<u64>| {
        format!("ORIGIN = {}, LENGTH = {}", range.start, range.end.saturating_sub(range.start))
    };
    format!(
        "MEMORY {{ code (rx) : {}  data (rw) : {} }}
        SECTIONS {{
            .start : {{ KEEP(*(.vectors)) }} > code
            {near}
            .data : {{
                *(.data .data.* .sdata .sdata.* .rodata .rodata.* .srodata .srodata.* .got)
                *(.preinit_array)
                *(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)
                *(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)
            }} > data {load}
            .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }} > data
            .text : {{ *(.text .text.*) }} > code
            {far}
            {}
        }}",
        region(&rom),
        region(&ram),
        separate_spaces(machine),
    )
}

/// Whether `section` has bytes that ordinary loads read, and so belongs among the variables.
pub(super) fn is_data(section: &Section) -> bool {
    section.is_allocated() && !section.is_executable() && section.kind != elf::SHT_NOBITS
}

/// Refuses an image with something in an address space that its pointers do not reach.
pub(super) fn check_reach(machine: &Machine, placement: &Placement) -> Result {
    let memories = machine.memories();
    for section in placement.sections.iter().filter(|section| section.size > 0) {
        let (space, end) = match memories.space_of_section(&section.name) {
            Some(space) => (space, section.end()),
            None if section.is_copied() => match memories.view_of_code() {
                Some(space) => (space, section.load_end()),
                None => continue,
            },
            None => continue,
        };
        let excess = end.saturating_sub(reach(machine, space).end);
        if excess > 0 {
            let number = space.number;
            bail!("{} ends {excess} bytes past the reach of address space {number}", section.name);
        }
    }
    Ok(())
}
