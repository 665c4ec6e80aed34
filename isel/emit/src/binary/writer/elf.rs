//! Lays out and writes the relocatable ELF file, once every fixup is resolved.

use dagsmith_desc::object::AttributeValue;
use dagsmith_desc::{ByteOrder, SymbolId};
use dagsmith_ir::{Error, Result, bail};
use indexmap::IndexMap;
use object::write::elf::{
    AttributesWriter, FileHeader, Rel, SectionHeader, SectionIndex, Sym, SymbolIndex, Writer,
};
use object::write::{StringId, WritableBuffer};
use object::{Endianness, elf};
use rustc_hash::FxBuildHasher;

use super::ObjectWriter;
use super::resolve::Relocation;
use crate::Output;
use crate::binary::{Definition, SectionData, Symbol};
use crate::section::{Group, Section};

/// The largest object file, in bytes.
const FILE_LIMIT: u64 = 1 << 36;
/// The alignment of a section in the file need not follow a larger one in memory.
const FILE_ALIGN: u64 = 64;
/// What labels with no name are called. Linkers drop the symbols that start like this.
const NAMELESS: &[u8] = b".L0 ";

/// Lets `object` write a file whose long runs of zeros are not stored.
struct Sparse(Output);

impl WritableBuffer for Sparse {
    fn len(&self) -> usize {
        self.0.len() as usize
    }

    fn reserve(&mut self, size: usize) -> Result<(), ()> {
        /// More than this is probably zeros.
        const LIKELY: usize = 1 << 26;
        self.0.tail().reserve(size.min(LIKELY));
        Ok(())
    }

    fn resize(&mut self, len: usize) {
        self.0.push_zeros(len as u64 - self.0.len());
    }

    fn write_bytes(&mut self, bytes: &[u8]) {
        self.0.tail().extend_from_slice(bytes);
    }
}

/// Where a section and its relocations go.
struct SectionLayout {
    index: SectionIndex,
    name: StringId,
    offset: usize,
    relocations: Option<(StringId, SectionIndex)>,
    relocations_offset: usize,
}

struct GroupLayout {
    signature: SymbolId,
    index: SectionIndex,
    members: Vec<SectionIndex>,
    offset: usize,
}

/// The symbol table, locals first.
struct SymbolTable {
    entries: Vec<Sym>,
    locals: u32,
    /// The index in the table of each symbol.
    indices: Vec<u32>,
}

impl SectionData {
    fn file_align(&self) -> usize {
        self.align.min(FILE_ALIGN) as usize
    }

    fn file_size(&self) -> u64 {
        if self.header.is_virtual() { 0 } else { self.bytes.len() }
    }
}

impl ObjectWriter<'_> {
    fn endianness(&self) -> Endianness {
        if self.machine.target().hooks.byte_order == ByteOrder::Big {
            Endianness::Big
        } else {
            Endianness::Little
        }
    }

    fn is_64(&self) -> bool {
        self.machine.pointer().bits() > 32
    }

    fn is_rela(&self) -> bool {
        !self.machine.target().object.addends_in_place
    }

    pub(super) fn write_elf(mut self, relocations: &[Vec<Relocation>]) -> Result<Output> {
        self.write_attributes();
        self.write_abi_sections();
        let mut groups = self.groups();
        self.check(relocations)?;
        let sections = &self.all.sections;
        let relocations = |index: usize| relocations.get(index).map_or(&[][..], Vec::as_slice);
        let is_rela = self.is_rela();
        let prefix: &[u8] = if is_rela { b".rela" } else { b".rel" };
        let rela_names: Vec<_> =
            sections.iter().map(|section| [prefix, &*section.header.key.name].concat()).collect();

        let mut file = Sparse(Output::default());
        let mut writer = Writer::new(self.endianness(), self.is_64(), &mut file);
        writer.reserve_file_header();
        let group_name = (!groups.is_empty()).then(|| writer.add_section_name(b".group"));
        for group in groups.values_mut() {
            group.index = writer.reserve_section_index();
        }
        let mut layouts = Vec::with_capacity(sections.len());
        for (number, section) in sections.iter().enumerate() {
            let index = writer.reserve_section_index();
            let name = writer.add_section_name(&section.header.key.name);
            let own = (!relocations(number).is_empty()).then(|| {
                (writer.add_section_name(&rela_names[number]), writer.reserve_section_index())
            });
            if let Some(group) = &section.header.key.group {
                groups[group]
                    .members
                    .extend([index].into_iter().chain(own.map(|(_, index)| index)));
            }
            let offset = writer.reserve(section.file_size() as usize, section.file_align());
            layouts.push(SectionLayout {
                index,
                name,
                offset,
                relocations: own,
                relocations_offset: 0,
            });
        }
        for group in groups.values_mut() {
            group.offset = writer.reserve_comdat(group.members.len());
        }
        let needed =
            (0..sections.len()).flat_map(relocations).filter_map(|relocation| relocation.symbol);
        let symbols = self.symbol_table(&mut writer, &layouts, needed, &groups);
        let symtab = reserve_tables(&mut writer);
        for (number, layout) in
            layouts.iter_mut().enumerate().filter(|(_, layout)| layout.relocations.is_some())
        {
            layout.relocations_offset =
                writer.reserve_relocations(relocations(number).len(), is_rela);
        }
        writer.reserve_section_headers();

        writer
            .write_file_header(&self.file_header())
            .map_err(|error| Error::new(error.to_string()))?;
        for section in sections {
            write_contents(&mut writer, section);
        }
        for (group, own) in &groups {
            write_group(&mut writer, group, own);
        }
        write_tables(&mut writer, &symbols);
        for number in 0..sections.len() {
            write_relocations(&mut writer, relocations(number), &symbols, is_rela);
        }
        writer.write_null_section_header();
        for (name, group) in group_name.into_iter().cycle().zip(groups.values()) {
            let signature = SymbolIndex(symbols.indices[group.signature.index()]);
            writer.write_comdat_section_header(
                name,
                symtab,
                signature,
                group.offset,
                group.members.len(),
            );
        }
        for (number, (section, layout)) in sections.iter().zip(&layouts).enumerate() {
            let link = self.linked_section(&section.header)?.map(|index| layouts[index].index);
            self.write_headers(
                &mut writer,
                section,
                layout,
                link,
                relocations(number).len(),
                symtab,
            );
        }
        writer.write_symtab_section_header(symbols.locals);
        writer.write_symtab_shndx_section_header();
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(file.0)
    }

    fn write_attributes(&mut self) {
        let Some(format) =
            self.machine.target().object.attributes.filter(|_| !self.attributes.is_empty())
        else {
            return;
        };
        let mut writer = AttributesWriter::new(self.endianness());
        writer.start_subsection(format.vendor.as_bytes());
        writer.start_subsubsection(elf::Tag_File);
        for attribute in &self.attributes {
            writer.write_attribute_tag(attribute.tag.into());
            match &attribute.value {
                &AttributeValue::Number(number) => writer.write_attribute_integer(number),
                AttributeValue::Text(text) => writer.write_attribute_string(text.as_bytes()),
            }
        }
        writer.end_subsubsection();
        writer.end_subsection();
        let section = self.section_index(&Section {
            kind: format.section_type,
            ..Section::standard(format.section)
        });
        self.tail(section).extend(writer.data());
    }

    /// The groups, each with the symbol that gives its signature.
    fn groups(&mut self) -> IndexMap<Group, GroupLayout, FxBuildHasher> {
        let mut groups = IndexMap::default();
        for section in 0..self.all.sections.len() {
            if let Some(group) = self.all.sections[section].header.key.group.clone() {
                let signature = self.named(&group.signature, 0);
                groups.entry(group).or_insert(GroupLayout {
                    signature,
                    index: SectionIndex(0),
                    members: Vec::new(),
                    offset: 0,
                });
            }
        }
        groups
    }

    /// Refuses what the file cannot hold.
    fn check(&self, relocations: &[Vec<Relocation>]) -> Result<()> {
        let memory_limit = if self.is_64() { u64::MAX } else { u32::MAX.into() };
        let file_limit = if self.is_64() { FILE_LIMIT } else { i32::MAX as u64 };
        let mut file_size = 0u64;
        for (index, section) in self.all.sections.iter().enumerate() {
            let name = section.header.display_name();
            file_size = file_size.saturating_add(section.file_size());
            if section.bytes.len().max(section.align) > memory_limit || file_size > file_limit {
                bail!(
                    "the section `{name}` is too large for an object of {}",
                    self.machine.target().name
                );
            }
            let is_zero =
                || section.bytes.runs().all(|(bytes, _)| bytes.iter().all(|&byte| byte == 0));
            if section.header.is_virtual()
                && !(is_zero() && relocations.get(index).is_none_or(Vec::is_empty))
            {
                bail!("the section `{name}` can hold only zeros");
            }
        }
        let section_names = self.all.sections.iter().map(|section| &*section.header.key.name);
        let mut names = section_names.chain(self.all.symbols.iter().filter_map(Symbol::name_bytes));
        if let Some(name) = names.find(|name| name.is_empty() || name.contains(&0)) {
            bail!("an object cannot hold the name `{}`", name.escape_ascii());
        }
        Ok(())
    }

    fn file_header(&self) -> FileHeader {
        let is_gnu = |symbol: &Symbol| {
            symbol.kind == elf::STT_GNU_IFUNC || symbol.binding == Some(elf::STB_GNU_UNIQUE)
        };
        let retains =
            self.all.sections.iter().any(|section| section.header.flags & elf::SHF_GNU_RETAIN != 0);
        let format = self.machine.target().object;
        FileHeader {
            os_abi: if retains || self.all.symbols.iter().any(is_gnu) {
                elf::ELFOSABI_GNU
            } else {
                elf::ELFOSABI_NONE
            },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: format.machine,
            e_entry: 0,
            e_flags: (format.flags)(self.machine),
        }
    }

    fn symbol_table<'w>(
        &'w self,
        writer: &mut Writer<'w>,
        layouts: &[SectionLayout],
        referenced: impl Iterator<Item = SymbolId>,
        groups: &IndexMap<Group, GroupLayout, FxBuildHasher>,
    ) -> SymbolTable {
        let symbols = &self.all.symbols;
        let mut needed = vec![false; symbols.len()];
        for symbol in referenced {
            needed[symbol.index()] = true;
        }
        let mut signs = rustc_hash::FxHashMap::default();
        signs.extend(groups.values().map(|group| (group.signature.index(), group.index)));

        let mut table = SymbolTable {
            entries: Vec::with_capacity(symbols.len() + 1),
            locals: 0,
            indices: vec![0; symbols.len()],
        };
        writer.reserve_null_symbol_index();
        let blank = Sym {
            name: None,
            section: None,
            st_info: 0,
            st_other: 0,
            st_shndx: 0,
            st_value: 0,
            st_size: 0,
        };
        if let Some(source) =
            self.source.split(|&byte| byte == 0).next().filter(|name| !name.is_empty())
        {
            writer.reserve_symbol_index(None);
            table.entries.push(Sym {
                name: Some(writer.add_string(source)),
                st_info: elf::STT_FILE,
                st_shndx: elf::SHN_ABS,
                ..blank
            });
        }
        let nameless = writer.add_string(NAMELESS);
        let mut globals = Vec::new();
        for (index, symbol) in symbols.iter().enumerate() {
            let group = signs.get(&index).copied();
            let shown = !symbol.is_private()
                && (symbol.is_defined()
                    || symbol.binding.is_some_and(|binding| binding != elf::STB_LOCAL));
            let entry = match group {
                // A signature that is no symbol otherwise lives in its group's own section.
                Some(_) if !needed[index] && !shown && !symbol.is_defined() => {
                    Some(Sym { section: group, ..blank })
                }
                _ if needed[index] || shown || group.is_some() => {
                    self.entry(symbol, layouts).or(group.map(|_| Sym { section: group, ..blank }))
                }
                _ => None,
            };
            let Some(mut entry) = entry else { continue };
            if symbol.kind != elf::STT_SECTION {
                entry.name =
                    Some(symbol.name_bytes().map_or(nameless, |name| writer.add_string(name)));
            }
            if entry.st_info >> 4 == elf::STB_LOCAL {
                table.indices[index] = writer.reserve_symbol_index(entry.section).0;
                table.entries.push(entry);
            } else {
                globals.push((index, entry));
            }
        }
        table.locals = writer.symbol_count();
        for (index, entry) in globals {
            table.indices[index] = writer.reserve_symbol_index(entry.section).0;
            table.entries.push(entry);
        }
        table
    }

    /// A symbol's entry, less its name. One that only stands for others has none.
    fn entry(&self, symbol: &Symbol, layouts: &[SectionLayout]) -> Option<Sym> {
        let st_size = symbol.size.as_ref().map_or(0, |size| size.addend as u64);
        let mut entry = Sym {
            name: None,
            section: None,
            st_info: 0,
            st_other: symbol.visibility,
            st_shndx: 0,
            st_value: 0,
            st_size,
        };
        let mut binding = symbol.binding.unwrap_or(elf::STB_LOCAL);
        let mut kind = symbol.kind;
        match symbol.definition {
            Definition::At(at) => {
                entry.section = Some(layouts[at.section as usize].index);
                entry.st_value = at.offset;
                if self.all.sections[at.section as usize].header.flags & elf::SHF_TLS != 0 {
                    kind = elf::STT_TLS;
                }
            }
            Definition::Equal(value) => {
                entry.st_shndx = elf::SHN_ABS;
                entry.st_value = value.as_number()? as u64;
            }
            Definition::Common { size, align } => {
                entry.st_shndx = elf::SHN_COMMON;
                entry.st_value = align;
                entry.st_size = size;
                binding = binding.max(elf::STB_GLOBAL);
                kind = elf::STT_OBJECT;
            }
            _ => binding = binding.max(elf::STB_GLOBAL),
        }
        Some(Sym { st_info: binding << 4 | kind, ..entry })
    }

    /// The index of the section that `section` stays or goes with, if there is one.
    fn linked_section(&self, section: &Section) -> Result<Option<usize>> {
        let Some(name) = &section.key.linked_to else { return Ok(None) };
        match self.by_name.get(name).map(|symbol| &self.all.symbols[symbol.index()].definition) {
            Some(Definition::At(at)) => Ok(Some(at.section as usize)),
            _ => bail!(
                "the section `{}` is linked to `{}`, which no section of this file defines",
                section.display_name(),
                name.escape_ascii()
            ),
        }
    }

    fn write_headers(
        &self,
        writer: &mut Writer,
        section: &SectionData,
        layout: &SectionLayout,
        link: Option<SectionIndex>,
        relocations: usize,
        symtab: SectionIndex,
    ) {
        let header = &section.header;
        let grouped = if header.key.group.is_some() { elf::SHF_GROUP } else { 0 };
        writer.write_section_header(&SectionHeader {
            name: Some(layout.name),
            sh_type: header.kind,
            sh_flags: (header.flags | grouped | link.map_or(0, |_| elf::SHF_LINK_ORDER)).into(),
            sh_addr: 0,
            sh_offset: layout.offset as u64,
            sh_size: section.bytes.len(),
            sh_link: link.map_or(0, |link| link.0),
            sh_info: 0,
            sh_addralign: section.align,
            sh_entsize: header.entry_size.into(),
        });
        let Some((name, _)) = layout.relocations else { return };
        let word = if self.is_64() { 8 } else { 4 };
        let entry_size = if self.is_rela() { 3 * word } else { 2 * word };
        writer.write_section_header(&SectionHeader {
            name: Some(name),
            sh_type: if self.is_rela() { elf::SHT_RELA } else { elf::SHT_REL },
            sh_flags: (elf::SHF_INFO_LINK | grouped).into(),
            sh_addr: 0,
            sh_offset: layout.relocations_offset as u64,
            sh_size: relocations as u64 * entry_size,
            sh_link: symtab.0,
            sh_info: layout.index.0,
            sh_addralign: word,
            sh_entsize: entry_size,
        });
    }
}

/// Reserves the tables of symbols and names, and gives the index of the first.
fn reserve_tables(writer: &mut Writer) -> SectionIndex {
    let symtab = writer.reserve_symtab_section_index();
    writer.reserve_symtab();
    if writer.symtab_shndx_needed() {
        writer.reserve_symtab_shndx_section_index();
    }
    writer.reserve_symtab_shndx();
    writer.reserve_strtab_section_index();
    writer.reserve_strtab();
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab();
    symtab
}

fn write_tables(writer: &mut Writer, symbols: &SymbolTable) {
    writer.write_null_symbol();
    for entry in &symbols.entries {
        writer.write_symbol(entry);
    }
    writer.write_symtab_shndx();
    writer.write_strtab();
    writer.write_shstrtab();
}

fn write_contents(writer: &mut Writer, section: &SectionData) {
    writer.write_align(section.file_align());
    for (bytes, zeros) in section.bytes.runs().filter(|_| !section.header.is_virtual()) {
        writer.write(bytes);
        writer.pad_until(writer.len() + zeros as usize);
    }
}

fn write_group(writer: &mut Writer, group: &Group, layout: &GroupLayout) {
    if group.comdat {
        writer.write_comdat_header();
    } else {
        writer.write_align(4);
        writer.write(&[0; 4]);
    }
    for &member in &layout.members {
        writer.write_comdat_entry(member);
    }
}

fn write_relocations(
    writer: &mut Writer,
    relocations: &[Relocation],
    symbols: &SymbolTable,
    is_rela: bool,
) {
    if !relocations.is_empty() {
        writer.write_align_relocation();
    }
    for relocation in relocations {
        let r_sym = relocation.symbol.map_or(0, |symbol| symbols.indices[symbol.index()]);
        writer.write_relocation(
            is_rela,
            &Rel {
                r_offset: relocation.offset,
                r_sym,
                r_type: relocation.number,
                r_addend: relocation.addend,
            },
        );
    }
}
