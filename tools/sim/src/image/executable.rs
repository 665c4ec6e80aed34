//! An image as an ELF executable: a section for each segment, the symbols, and the attributes.

use dagsmith_desc::Machine;
use dagsmith_desc::object::{AttributeValue, Attributes};
use object::elf;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, SectionIndex, Sym, Writer};

use super::{Image, Name, Segment};
use crate::{LinkError, Result};

const PAGE: u64 = 4096;

/// A section that has its place in the file.
struct Placed<'a> {
    index: SectionIndex,
    header: SectionHeader,
    bytes: &'a [u8],
}

pub(super) fn write(image: &Image, machine: &Machine) -> Result<Vec<u8>> {
    let format = machine.target().object;
    let mut out = Vec::new();
    let endian = crate::elf::endianness(machine.target().hooks.byte_order);
    let mut writer = Writer::new(endian, machine.pointer().bits() > 32, &mut out);
    let attributes =
        format.attributes.map(|section| (section, attribute_bytes(&writer, machine, section)));

    writer.reserve_file_header();
    writer.reserve_program_headers(image.segments.len() as u32);
    let mut sections: Vec<_> =
        image.segments.iter().map(|segment| place_segment(&mut writer, segment)).collect();
    if let Some((section, bytes)) = &attributes {
        sections.push(place(&mut writer, section.section, section.section_type, bytes));
    }
    let symbols = reserve_symbols(&mut writer, image, &sections);
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let e_machine = format.machine;
    let e_flags = (format.flags)(machine);
    let header = FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_EXEC,
        e_machine,
        e_entry: image.entry,
        e_flags,
    };
    writer.write_file_header(&header).map_err(|error| LinkError(error.to_string()))?;
    writer.write_align_program_headers();
    for (segment, section) in image.segments.iter().zip(&sections) {
        writer.write_program_header(&program_header(segment, section.header.sh_offset));
    }
    for section in &sections {
        writer.pad_until(section.header.sh_offset as usize);
        writer.write(section.bytes);
    }
    writer.write_null_symbol();
    for symbol in symbols.iter() {
        writer.write_symbol(symbol);
    }
    writer.write_strtab();
    writer.write_shstrtab();
    writer.write_null_section_header();
    for section in sections.iter() {
        writer.write_section_header(&section.header);
    }
    writer.write_symtab_section_header(
        1 + image.names.all.iter().filter(|name| !name.is_global).count() as u32,
    );
    writer.write_strtab_section_header();
    writer.write_shstrtab_section_header();
    Ok(out)
}

fn place<'a>(writer: &mut Writer, name: &'static str, sh_type: u32, bytes: &'a [u8]) -> Placed<'a> {
    let header = SectionHeader {
        name: Some(writer.add_section_name(name.as_bytes())),
        sh_type,
        sh_flags: 0,
        sh_addr: 0,
        sh_offset: writer.reserve(bytes.len(), 1) as u64,
        sh_size: bytes.len() as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: 1,
        sh_entsize: 0,
    };
    Placed { index: writer.reserve_section_index(), header, bytes }
}

/// A loader maps pages, so a segment has the same place within one in the file as in memory.
fn place_segment<'a>(writer: &mut Writer, segment: &'a Segment) -> Placed<'a> {
    writer.reserve((segment.address.wrapping_sub(writer.reserved_len() as u64) % PAGE) as usize, 1);
    let (name, access) =
        if segment.writable { (".data", elf::SHF_WRITE) } else { (".text", elf::SHF_EXECINSTR) };
    let mut placed = place(writer, name, elf::SHT_PROGBITS, &segment.bytes);
    placed.header.sh_flags = (elf::SHF_ALLOC | access).into();
    placed.header.sh_addr = segment.address;
    placed
}

fn program_header(segment: &Segment, p_offset: u64) -> ProgramHeader {
    ProgramHeader {
        p_type: elf::PT_LOAD,
        p_flags: elf::PF_R | if segment.writable { elf::PF_W } else { elf::PF_X },
        p_offset,
        p_vaddr: segment.address,
        p_paddr: segment.address,
        p_filesz: segment.bytes.len() as u64,
        p_memsz: segment.size,
        p_align: PAGE,
    }
}

fn reserve_symbols<'a>(writer: &mut Writer<'a>, image: &'a Image, sections: &[Placed]) -> Vec<Sym> {
    let mut names: Vec<&Name> = image.names.all.iter().collect();
    names.sort_by_key(|name| name.is_global);
    writer.reserve_null_symbol_index();
    let symbol = |name: &'a Name| {
        let home = image.segments.iter().rposition(|segment| segment.address <= name.address);
        let section = home.map(|index| sections[index].index);
        let text = writer.add_string(name.text.as_bytes());
        writer.reserve_symbol_index(section);
        let binding = if name.is_global { elf::STB_GLOBAL } else { elf::STB_LOCAL };
        let st_info = binding << 4 | name.kind;
        let st_value = name.address;
        let st_size = name.size;
        Sym {
            name: Some(text),
            section,
            st_info,
            st_other: 0,
            st_shndx: elf::SHN_ABS,
            st_value,
            st_size,
        }
    };
    let symbols = names.into_iter().map(symbol).collect();
    writer.reserve_symtab_section_index();
    writer.reserve_symtab();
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
