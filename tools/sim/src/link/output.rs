//! Fills the output sections with their bytes, and makes an image of them.

use std::ops::Range;

use dagsmith_desc::Encoding;
use object::elf;

use super::addresses::{OutputSection, Piece, Placement};
use super::relocate::{Got, Relocator};
use super::symbols::{Global, Linker};
use crate::elf::{Load, Section};
use crate::image::{Name, Names, Parts};
use crate::{Image, MAX_MEMORY, Result, bail};

/// `free_memory` is RAM besides the script's regions.
pub(super) fn image(
    linker: &Linker,
    placement: &Placement,
    got: &Got,
    free_memory: Option<Range<u64>>,
) -> Result<Image> {
    let present = placement.sections.iter().filter(|section| section.size > 0);
    let total = present.clone().fold(0u64, |total, section| total.saturating_add(section.size));
    if total > MAX_MEMORY {
        bail!("the image takes {total} bytes of memory; the limit is {MAX_MEMORY}");
    }
    let thread_block = present.clone().find(|it| it.flags & elf::SHF_TLS != 0).map(|it| it.address);
    let relocator = Relocator::new(linker, got, thread_block);
    let mut sections = Vec::new();
    let mut loads = Vec::new();
    for output in present {
        let kind = if output.has_bytes { elf::SHT_PROGBITS } else { elf::SHT_NOBITS };
        let mut section = Section::new(&output.name, kind, output.flags);
        section.address = output.address;
        section.size = output.size;
        section.align = 1 << (output.align | output.address).trailing_zeros();
        let bytes =
            if output.has_bytes { contents(linker, &relocator, output)? } else { Vec::new() };
        if output.takes_memory() {
            loads.push((load(placement, output, bytes), output.align));
        } else {
            section.bytes = bytes;
        }
        sections.push(section);
    }
    let holds_variables = |index| {
        let mut own = placement.sections.iter().filter(|it| it.region == Some(index));
        own.clone().all(|it| it.size == 0)
            || own.any(|it| it.flags & elf::SHF_WRITE != 0 && !it.has_bytes || it.is_copied())
    };
    let regions = placement.regions.iter().enumerate();
    let ram = regions.filter(|&(index, it)| it.writable.unwrap_or_else(|| holds_variables(index)));
    let ram = ram.map(|(_, region)| region.origin..region.end()).chain(free_memory);
    let spaces = linker.machine.memories().spaces.iter().filter(|space| space.is_writable);
    let ram = ram.chain(spaces.map(|space| super::harvard::reach(linker.machine, space)));
    let (names, markers) = names(linker);
    let parts = Parts { loads: join(loads), sections, ram: ram.collect(), markers };
    Image::new(linker.machine, linker.global_address(&linker.entry).unwrap_or(0), names, parts)
}

fn contents(linker: &Linker, relocator: &Relocator, output: &OutputSection) -> Result<Vec<u8>> {
    let mut bytes = vec![0; output.size as usize];
    for (offset, piece) in &output.pieces {
        let place = &mut bytes[*offset as usize..];
        match *piece {
            Piece::Input(at) => {
                let input = &linker.section(at).bytes;
                let place = &mut place[..input.len()];
                place.copy_from_slice(input);
                relocator.relocate(at, place)?;
            }
            Piece::Datum { bytes, value } => {
                let order = linker.machine.target().hooks.byte_order;
                Encoding { bits: value, len: bytes }.overwrite(order, place);
            }
            Piece::Gap { size, ref fill } => {
                for (byte, filler) in place[..size as usize].iter_mut().zip(fill.iter().cycle()) {
                    *byte = *filler;
                }
            }
        }
    }
    Ok(bytes)
}

/// A section in a read-only region is read-only, even with a table of constructors in it.
fn load(placement: &Placement, output: &OutputSection, bytes: Vec<u8>) -> Load {
    let is_in_rom = output.region.is_some_and(|it| placement.regions[it].writable == Some(false));
    Load {
        address: output.address,
        load_address: if output.has_bytes { output.load_address } else { output.address },
        bytes,
        size: output.size,
        writable: output.flags & elf::SHF_WRITE != 0 && !is_in_rom,
        executable: output.flags & elf::SHF_EXECINSTR != 0,
    }
}

/// Joins the loads that only padding separates. Each comes with its alignment.
fn join(mut loads: Vec<(Load, u64)>) -> Vec<Load> {
    const MAX_PADDING: u64 = 4096;
    loads.sort_by_key(|(load, _)| load.address);
    let mut joined: Vec<Load> = Vec::new();
    for (load, align) in loads {
        let continues = |last: &&mut Load| {
            let offset = load.address - last.address;
            last.writable == load.writable
                && offset.checked_sub(last.size).is_some_and(|gap| gap < align.min(MAX_PADDING))
                && last.load_address.wrapping_add(offset) == load.load_address
                && (load.bytes.is_empty() || last.bytes.len() as u64 == last.size)
        };
        let Some(last) = joined.last_mut().filter(continues) else {
            joined.push(load);
            continue;
        };
        let offset = load.address - last.address;
        if !load.bytes.is_empty() {
            last.bytes.resize(offset as usize, 0);
            last.bytes.extend(load.bytes);
        }
        last.size = offset + load.size;
        last.executable |= load.executable;
    }
    joined
}

/// The functions and variables, and then the symbols that only stand for a number.
fn names(linker: &Linker) -> (Names, Vec<Name>) {
    let mut placed = Vec::new();
    let mut markers = Vec::new();
    for at in linker.named_symbols() {
        let name = Name::of(linker.symbol(at), linker.own_address(at));
        match linker.home(at) {
            Some(home) if linker.section(home).is_debug() => {}
            Some(_) => placed.push(name),
            None => markers.extend(name.is_global.then_some(name)),
        }
    }
    for (text, global) in &linker.globals {
        if let Global::Address(address) = *global {
            let kind = elf::STT_NOTYPE;
            markers.push(Name { text: text.clone(), address, size: 0, kind, is_global: true });
        }
    }
    (Names::new(placed), markers)
}
