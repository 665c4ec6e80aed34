//! An image as an ELF executable: its program headers, sections and symbols, and the attributes.

use dagsmith_desc::Machine;
use dagsmith_desc::object::{AttributeValue, Attributes};
use object::elf;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};

use super::{Image, Name, RAM_SECTION};
use crate::elf::{Load, Section};
use crate::{LinkError, Result};

const PAGE: u64 = 4096;

/// A section that has its place in the file.
struct Placed<'a> {
    index: SectionIndex,
    header: SectionHeader,
    section: &'a Section,
}

pub(super) fn write(image: &Image, machine: &Machine) -> Result<Vec<u8>> {
    let format = machine.target().object;
    let endian = crate::elf::endianness(machine.target().hooks.byte_order);
    let is_64 = machine.pointer().bits() > 32;
    let records = records(image, machine, &Writer::new(endian, is_64, &mut Vec::new()));
    let mut out = Vec::new();
    let mut writer = Writer::new(endian, is_64, &mut out);

    let loads = &image.parts.loads;
    writer.reserve_file_header();
    writer.reserve_program_headers(loads.len() as u32);
    let headers: Vec<_> = loads.iter().map(|load| place_load(&mut writer, load)).collect();
    let sections = image.parts.sections.iter().chain(&records);
    let sections: Vec<_> = sections.map(|it| place_section(&mut writer, it, &headers)).collect();
    let symbols = reserve_symbols(&mut writer, image, &sections);
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine: format.machine,
        e_entry: image.entry,
        e_flags: (format.flags)(machine),
    };
    writer.write_file_header(&header).map_err(|error| LinkError(error.to_string()))?;
    writer.write_align_program_headers();
    for header in &headers {
        writer.write_program_header(header);
    }
    for (load, header) in loads.iter().zip(&headers) {
        writer.pad_until(header.p_offset as usize);
        writer.write(&load.bytes);
    }
    for placed in sections.iter().filter(|placed| !placed.section.is_allocated()) {
        writer.write(&placed.section.bytes);
    }
    writer.write_null_symbol();
    for symbol in &symbols {
        writer.write_symbol(symbol);
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for section in &sections {
        writer.write_section_header(&section.header);
    }
    let locals = symbols.iter().filter(|symbol| symbol.st_info >> 4 == elf::STB_LOCAL).count();
    writer.write_symtab_section_header(1 + locals as u32);
    writer.write_symtab_shndx_section_header();
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(out)
}

/// The sections that say what machine the image is for, and what memory it has.
fn records(image: &Image, machine: &Machine, writer: &Writer) -> Vec<Section> {
    let record = |name, kind, bytes: Vec<u8>| Section {
        size: bytes.len() as u64,
        bytes,
        ..Section::new(name, kind, 0)
    };
    let attributes = machine.target().object.attributes;
    let attributes = attributes
        .map(|it| record(it.section, it.section_type, attribute_bytes(writer, machine, it)));
    let bounds = image.parts.ram.iter().flat_map(|range| [range.start, range.end]);
    let ram = record(RAM_SECTION, elf::SHT_PROGBITS, bounds.flat_map(u64::to_le_bytes).collect());
    attributes.into_iter().chain((ram.size > 0).then_some(ram)).collect()
}

/// A loader maps pages, so a load has the same place within one in the file as in memory.
fn place_load(writer: &mut Writer, load: &Load) -> ProgramHeader {
    writer.reserve((load.address.wrapping_sub(writer.reserved_len() as u64) % PAGE) as usize, 1);
    let flag = |is_set, flag| if is_set { flag } else { 0 };
    ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | flag(load.writable, elf::PF_W) | flag(load.executable, elf::PF_X),
        p_offset: writer.reserve(load.bytes.len(), 1) as u64,
        p_vaddr: load.address,
        p_paddr: load.load_address,
        p_filesz: load.bytes.len() as u64,
        p_memsz: load.size,
        p_align: PAGE,
    }
}

fn place_section<'a>(
    writer: &mut Writer<'a>,
    section: &'a Section,
    loads: &[ProgramHeader],
) -> Placed<'a> {
    let sh_offset = if section.is_allocated() {
        let host = loads[..loads.partition_point(|load| load.p_vaddr <= section.address)].last();
        host.map_or(0, |load| load.p_offset + (section.address - load.p_vaddr).min(load.p_memsz))
    } else {
        writer.reserve(section.bytes.len(), 1) as u64
    };
    let header = SectionHeader {
        name: Some(writer.add_section_name(section.name.as_bytes())),
        sh_type: section.kind,
        sh_flags: section.flags.into(),
        sh_addr: section.address,
        sh_offset,
        sh_size: section.size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: if section.is_allocated() { section.align } else { 1 },
        sh_entsize: 0,
    };
    Placed { index: writer.reserve_section_index(), header, section }
}

fn reserve_symbols<'a>(writer: &mut Writer<'a>, image: &'a Image, sections: &[Placed]) -> Vec<Sym> {
    let mut homes: Vec<_> = sections.iter().filter(|it| it.section.is_allocated()).collect();
    homes.sort_by_key(|home| (home.section.address, !home.section.is_thread_local()));
    let home = |name: &Name| {
        let before = homes.partition_point(|home| home.section.address <= name.address);
        homes[..before].last().map(|home| home.index)
    };
    let mut names: Vec<_> = image.names.all.iter().map(|name| (name, home(name))).collect();
    names.extend(image.parts.markers.iter().map(|name| (name, None)));
    names.sort_by_key(|(name, _)| name.is_global);
    writer.reserve_null_symbol_index();
    let symbol = |(name, section): (&'a Name, _)| {
        let text = writer.add_string(name.text.as_bytes());
        writer.reserve_symbol_index(section);
        let binding = if name.is_global { elf::STB_GLOBAL } else { elf::STB_LOCAL };
        // The value is an address, and a thread-local symbol's would be read as an offset.
        let kind = if name.kind == elf::STT_TLS { elf::STT_OBJECT } else { name.kind };
        Sym {
            name: Some(text),
            section,
            st_info: binding << 4 | kind,
            st_other: 0,
            st_shndx: elf::SHN_ABS,
            st_value: name.address,
            st_size: name.size,
        }
    };
    let symbols = names.into_iter().map(symbol).collect();
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    symbols
}

fn attribute_bytes(writer: &Writer, machine: &Machine, section: Attributes) -> Vec<u8> {
    let mut out = writer.attributes_writer();
    out.start_subsection(section.vendor.as_bytes());
    out.start_subsubsection(elf::Tag_File);
    for attribute in (section.describe)(machine) {
        out.write_attribute_tag(attribute.tag.into());
        match attribute.value {
            AttributeValue::Number(number) => out.write_attribute_integer(number),
            AttributeValue::Text(text) => out.write_attribute_string(text.as_bytes()),
        }
    }
    out.end_subsubsection();
    out.end_subsection();
    out.data()
}
