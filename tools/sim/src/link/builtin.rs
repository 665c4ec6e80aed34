//! The layout of a link that has no script of its own.

use std::ops::Range;

use dagsmith_desc::Machine;
use object::elf;

use super::addresses::{OutputSection, Placement};
use super::object::State;
use super::symbols::Linker;
use super::{Layout, Script, harvard, words};
use crate::{Result, bail};

fn is_small(machine: &Machine) -> bool {
    machine.pointer().bits() <= 16
}

fn text_address(machine: &Machine, layout: &Layout) -> u64 {
    let lowest = if is_small(machine) { 0x100 } else { 0x1_0000 };
    layout.text.unwrap_or(crate::page_zero::free_space(machine, lowest..u64::MAX).start)
}

/// Adds the output sections that `layout` stands for.
///
/// The variables' initial values go to the read-only part only if something will copy them. A program
/// whose own start-up code does not finds them loaded in place.
pub(super) fn add_sections(script: &mut Script, linker: &Linker, layout: &Layout) -> Result {
    let source = match &linker.machine.memories().code {
        Some(code) => harvard::script(linker, layout, code),
        None => shared_memory(linker, layout),
    };
    script.read("the built-in script", source.as_bytes(), &|_| Ok(Vec::new()))
}

fn shared_memory(linker: &Linker, layout: &Layout) -> String {
    let low = text_address(linker.machine, layout);
    let is_free = layout.text.or(layout.text_size).or(layout.data).is_none();
    let high = words::high_text(linker).filter(|_| is_free);
    let text = high.unwrap_or(low);
    let constants = high.map_or(String::new(), |_| format!(". = {low};"));
    let word = linker.machine.pointer().bytes();
    // A memory of a given size is a board's, which has no pages to keep apart.
    let page = if is_small(linker.machine) || layout.text_size.is_some() { 16 } else { 4096 };
    let data = layout.data.map_or(format!("ALIGN({page})"), |address| address.to_string());
    let is_copied = layout.data.is_some() && linker.is_undefined("__data_source");
    let load = if is_copied { "AT(__rom_end)" } else { "" };
    let spaces = harvard::separate_spaces(linker.machine);
    format!(
        "SECTIONS {{
            .text {text} : {{ *(.text .text.*) }}
            {constants}
            .rodata (READONLY) : {{
                *(.rodata .rodata.* .srodata .srodata.* .got)
                *(.preinit_array)
                *(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array)
                *(SORT_BY_INIT_PRIORITY(.fini_array.*) .fini_array)
            }}
            . = ALIGN({word});
            __rom_end = .;
            . = {data};
            .data . : {load} {{ *(.data .data.* .sdata .sdata.*) }}
            .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }}
            {spaces}
        }}"
    )
}

/// Turns each `.ctors` and `.dtors` into the array that the runtime walks, the other way round.
pub(super) fn convert_ctors(linker: &mut Linker) {
    let step = u64::from(linker.machine.pointer().bytes());
    let live: Vec<_> = linker.sections(State::Live).collect();
    for at in live {
        let section = linker.section_mut(at);
        let (array, kind, rest) = match section.name.split_at_checked(".ctors".len()) {
            Some((".ctors", rest)) => (".init_array", elf::SHT_INIT_ARRAY, rest),
            Some((".dtors", rest)) => (".fini_array", elf::SHT_FINI_ARRAY, rest),
            _ => continue,
        };
        section.name = match rest.strip_prefix('.').and_then(|rank| rank.parse::<u16>().ok()) {
            Some(rank) => format!("{array}.{:05}", u16::MAX - rank),
            None if rest.is_empty() => array.into(),
            None => continue,
        };
        section.kind = kind;
        section.bytes = section.bytes.rchunks(step as usize).flatten().copied().collect();
        for row in &mut section.relocations {
            row.offset = section.size.saturating_sub(row.offset.saturating_add(step));
        }
        section.relocations.reverse();
    }
}

/// A section for the free memory, so that any loader provides it.
pub(super) fn heap_and_stack(free: Range<u64>) -> OutputSection {
    OutputSection {
        name: ".heap_and_stack".into(),
        flags: elf::SHF_ALLOC | elf::SHF_WRITE,
        address: free.start,
        load_address: free.start,
        size: free.end - free.start,
        align: 16,
        ..Default::default()
    }
}

/// Refuses an image that outgrows the memory for its code.
pub(super) fn check_text_size(machine: &Machine, layout: &Layout, placement: &Placement) -> Result {
    let Some(size) = layout.text_size.filter(|_| machine.memories().code.is_none()) else {
        return Ok(());
    };
    let loaded = placement.sections.iter().filter(|section| section.is_loaded());
    let in_rom = loaded.filter(|it| it.is_copied() || it.flags & elf::SHF_WRITE == 0);
    let end = in_rom.map(|section| section.load_end()).max().unwrap_or(0);
    let needed = end.saturating_sub(text_address(machine, layout));
    if needed > size {
        let excess = needed - size;
        bail!(
            "the code's memory overflows by {excess} bytes: it has {size}, and {needed} are needed"
        );
    }
    Ok(())
}
