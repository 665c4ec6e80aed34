//! Reads an ELF file into plain tables, and finds the machine that it is for.

use dagsmith_desc::{ByteOrder, Machine, Target, TargetOptions, Ty};
use object::read::elf::{
    AttributesSection, FileHeader, ProgramHeader, Rela as _, SectionHeader, SectionTable, Sym,
};
use object::{Endianness, FileKind, elf};

use crate::{LinkError, Result, bail};

/// An object or an executable.
pub(crate) struct File {
    pub kind: u16,
    pub machine: u16,
    pub flags: u32,
    pub is_64: bool,
    pub order: ByteOrder,
    pub entry: u64,
    /// The sections, and below the symbols, each at the index that it has in the file.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    pub groups: Vec<Group>,
    pub loads: Vec<Load>,
}

/// Sections that are linked or dropped together.
pub(crate) struct Group {
    pub signature: String,
    /// Whether only the first group of this signature is linked.
    pub is_comdat: bool,
    pub sections: Vec<usize>,
}

/// A `PT_LOAD` program header, with its bytes.
#[derive(Clone, Debug)]
pub(crate) struct Load {
    /// Where it is while the program runs.
    pub address: u64,
    /// Where its bytes are before the program starts.
    pub load_address: u64,
    pub bytes: Vec<u8>,
    /// Zeros follow the bytes, up to this size.
    pub size: u64,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub name: String,
    pub kind: u32,
    pub flags: u32,
    pub address: u64,
    pub align: u64,
    /// Its size in memory. A section of zeros has no `bytes`.
    pub size: u64,
    pub bytes: Vec<u8>,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
    /// Its `sh_link`.
    pub link: usize,
}

impl Section {
    pub fn new(name: &str, kind: u32, flags: u32) -> Section {
        Section {
            name: name.into(),
            kind,
            flags,
            address: 0,
            align: 1,
            size: 0,
            bytes: Vec::new(),
            relocations: Vec::new(),
            link: 0,
        }
    }

    pub fn is_allocated(&self) -> bool {
        self.flags & elf::SHF_ALLOC != 0
    }

    pub fn is_writable(&self) -> bool {
        self.flags & elf::SHF_WRITE != 0
    }

    pub fn is_executable(&self) -> bool {
        self.flags & elf::SHF_EXECINSTR != 0
    }

    pub fn is_thread_local(&self) -> bool {
        self.flags & elf::SHF_TLS != 0
    }

    pub fn is_debug(&self) -> bool {
        !self.is_allocated() && self.name.starts_with(".debug")
    }

    pub fn is_unwind_table(&self) -> bool {
        self.name == ".eh_frame"
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Relocation {
    pub offset: u64,
    pub number: u32,
    pub symbol: usize,
    pub addend: i64,
    /// Whether the file keeps the addend in the bytes that are relocated.
    pub is_in_place: bool,
    /// Its place in the file's list.
    pub rank: usize,
}

pub(crate) struct Symbol {
    pub name: String,
    pub section: SymbolSection,
    pub value: u64,
    pub size: u64,
    pub binding: u8,
    pub kind: u8,
}

/// Where a symbol is defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SymbolSection {
    Undefined,
    Absolute,
    /// Zeros for the linker to place; the value is their alignment.
    Common,
    Index(usize),
}

impl Symbol {
    /// Whether it names a function or a variable, and not a section, a file or a compiler's label.
    pub fn is_named(&self) -> bool {
        !matches!(self.kind, elf::STT_SECTION | elf::STT_FILE)
            && !self.name.is_empty()
            && !self.name.starts_with(".L")
            && !self.name.starts_with('$')
    }
}

/// Whether `bytes` start as an ELF file does.
pub fn is_elf(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG)
}

/// Whether `bytes` are an ELF executable, as opposed to an object or anything else.
pub fn is_linked(bytes: &[u8]) -> bool {
    File::read(bytes).is_ok_and(|file| file.kind == elf::ET_EXEC)
}

/// The machine of an ELF file: the first of `targets` that it can be for, with the features and the
/// ABI that it records. What `options` name comes before those.
pub fn machine_of(
    targets: &[&'static Target],
    bytes: &[u8],
    mut options: TargetOptions,
) -> Result<Machine> {
    let file = File::read(bytes)?;
    let Some(&target) = targets.iter().find(|target| file.is_for(target)) else {
        let names: Vec<_> = targets.iter().map(|target| target.name).collect();
        bail!("it is for ELF machine {}, and not for {}", file.machine, names.join(" or "));
    };
    let plain = Machine::new(target, TargetOptions::default()).map_err(LinkError)?;
    if let (Some(attributes), Some(arch)) = (target.object.attributes, file.architecture(target)) {
        options.function_features = (attributes.features)(&plain, &arch).map_err(LinkError)?;
    }
    let with_abi = |abi: &dagsmith_desc::Abi| {
        let mut options = options.clone();
        options.abi.get_or_insert_with(|| abi.names[0].into());
        Machine::new(target, options)
            .ok()
            .filter(|machine| (target.object.flags)(machine) == file.flags)
    };
    // Without attributes, the flags may also tell the CPU. Other tools set more of them.
    let with_cpu = |cpu: &dagsmith_desc::Cpu| {
        let mut options = options.clone();
        options.cpu.get_or_insert_with(|| cpu.name.into());
        let machine = Machine::new(target, options).ok()?;
        let flags = (target.object.flags)(&machine);
        (target.object.attributes.is_none() && file.flags & flags == flags).then_some(machine)
    };
    match target.abis.iter().find_map(with_abi).or_else(|| target.cpus.iter().find_map(with_cpu)) {
        Some(machine) => Ok(machine),
        None => Machine::new(target, options).map_err(LinkError),
    }
}

/// The global symbols that an object defines, without the cost of reading all of it.
pub(crate) fn defined_globals(bytes: &[u8]) -> Result<Vec<String>> {
    fn symbols<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Result<Vec<Symbol>> {
        let header = H::parse(bytes)?;
        read_symbols(&header.sections(header.endian()?, bytes)?, header.endian()?, bytes)
    }
    let all = match FileKind::parse(bytes)? {
        FileKind::Elf32 => symbols::<elf::FileHeader32<Endianness>>(bytes)?,
        _ => symbols::<elf::FileHeader64<Endianness>>(bytes)?,
    };
    let is_export =
        |it: &Symbol| it.binding != elf::STB_LOCAL && it.section != SymbolSection::Undefined;
    Ok(all.into_iter().filter(is_export).map(|symbol| symbol.name).collect())
}

impl File {
    /// An object that holds `section` and nothing else.
    pub fn with_section(target: &Target, section: Section) -> File {
        File {
            kind: elf::ET_REL,
            machine: target.object.machine,
            flags: 0,
            is_64: false,
            order: target.hooks.byte_order,
            entry: 0,
            sections: vec![section],
            symbols: Vec::new(),
            groups: Vec::new(),
            loads: Vec::new(),
        }
    }

    pub fn read(bytes: &[u8]) -> Result<File> {
        match FileKind::parse(bytes) {
            Ok(FileKind::Elf32) => read::<elf::FileHeader32<Endianness>>(bytes),
            Ok(FileKind::Elf64) => read::<elf::FileHeader64<Endianness>>(bytes),
            _ => bail!("not an ELF file"),
        }
    }

    /// Reads a file, which must be for `target`.
    pub fn read_for(target: &Target, bytes: &[u8]) -> Result<File> {
        let file = File::read(bytes)?;
        if !file.is_for(target) {
            bail!("it was not made for {}", target.name);
        }
        Ok(file)
    }

    fn is_for(&self, target: &Target) -> bool {
        let hooks = &target.hooks;
        let pointer = if hooks.pointer == Ty::word { hooks.word } else { hooks.pointer };
        (self.machine, self.order, self.is_64)
            == (target.object.machine, hooks.byte_order, pointer.bits() > 32)
    }

    /// The name of the instruction set among its attributes. Odd tags have a text, even ones a number.
    fn architecture(&self, target: &Target) -> Option<String> {
        let attributes = target.object.attributes?;
        let section =
            self.sections.iter().find(|section| section.kind == attributes.section_type)?;
        let parsed = AttributesSection::<elf::FileHeader32<Endianness>>::new(
            endianness(self.order),
            &section.bytes,
        );
        let vendor = parsed.ok()?.subsections().ok()?.next().ok()??;
        let mut reader = vendor.subsubsections().next().ok()??.attributes();
        loop {
            match reader.read_tag().ok()?? {
                tag if tag == attributes.arch_tag.into() => {
                    return Some(text(reader.read_string().ok()?));
                }
                tag if tag % 2 == 1 => _ = reader.read_string().ok()?,
                _ => _ = reader.read_integer().ok()?,
            }
        }
    }
}

pub(crate) fn endianness(order: ByteOrder) -> Endianness {
    if order == ByteOrder::Big { Endianness::Big } else { Endianness::Little }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn read<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Result<File> {
    let header = H::parse(bytes)?;
    let endian = header.endian()?;
    let table = header.sections(endian, bytes)?;
    let symbols = read_symbols(&table, endian, bytes)?;
    let mut loads = Vec::new();
    for segment in
        header.program_headers(endian, bytes)?.iter().filter(|it| it.p_type(endian) == elf::PT_LOAD)
    {
        let Ok(contents) = segment.data(endian, bytes) else {
            bail!("a segment lies past the end of the file")
        };
        loads.push(Load {
            address: segment.p_vaddr(endian).into(),
            load_address: segment.p_paddr(endian).into(),
            size: segment.p_memsz(endian).into().max(contents.len() as u64),
            bytes: contents.to_vec(),
            writable: segment.p_flags(endian) & elf::PF_W != 0,
            executable: segment.p_flags(endian) & elf::PF_X != 0,
        });
    }
    Ok(File {
        kind: header.e_type(endian),
        machine: header.e_machine(endian),
        flags: header.e_flags(endian),
        is_64: header.is_type_64(),
        order: if header.is_big_endian() { ByteOrder::Big } else { ByteOrder::Little },
        entry: header.e_entry(endian).into(),
        sections: read_sections(&table, endian, bytes, symbols.len())?,
        groups: read_groups(&table, endian, bytes, &symbols)?,
        symbols,
        loads,
    })
}

fn read_groups<H: FileHeader>(
    table: &SectionTable<H>,
    endian: H::Endian,
    bytes: &[u8],
    symbols: &[Symbol],
) -> Result<Vec<Group>> {
    let mut groups = Vec::new();
    for header in table.iter() {
        let Some((flags, members)) = header.group(endian, bytes)? else { continue };
        let sections: Vec<_> = members.iter().map(|index| index.get(endian) as usize).collect();
        let signature = symbols.get(header.sh_info(endian) as usize);
        let Some(signature) = signature.filter(|_| sections.iter().all(|&it| it < table.len()))
        else {
            bail!("a group names a section or a symbol that is not there")
        };
        let is_comdat = flags & elf::GRP_COMDAT != 0;
        groups.push(Group { signature: signature.name.clone(), is_comdat, sections });
    }
    Ok(groups)
}

fn read_sections<H: FileHeader>(
    table: &SectionTable<H>,
    endian: H::Endian,
    bytes: &[u8],
    symbols: usize,
) -> Result<Vec<Section>> {
    let mut sections = Vec::new();
    for header in table.iter() {
        let contents = header.data(endian, bytes)?;
        let kind = header.sh_type(endian);
        sections.push(Section {
            name: text(table.section_name(endian, header)?),
            kind,
            flags: header.sh_flags(endian).into() as u32,
            address: header.sh_addr(endian).into(),
            align: header.sh_addralign(endian).into().max(1),
            size: if kind == elf::SHT_NOBITS {
                header.sh_size(endian).into()
            } else {
                contents.len() as u64
            },
            bytes: contents.to_vec(),
            relocations: Vec::new(),
            link: header.sh_link(endian) as usize,
        });
    }
    // Those that are loaded are for the dynamic linker, and name its own table of symbols.
    let is_loaded =
        |header: &H::SectionHeader| header.sh_flags(endian).into() as u32 & elf::SHF_ALLOC != 0;
    for header in table.iter().filter(|header| !is_loaded(header)) {
        let rows: Vec<H::Rela> = match (header.rela(endian, bytes)?, header.rel(endian, bytes)?) {
            (Some((rows, _)), _) => rows.to_vec(),
            (_, Some((rows, _))) => rows.iter().map(|&row| row.into()).collect(),
            _ => continue,
        };
        let index @ 1.. = header.sh_info(endian) else { continue };
        let Some(section) = sections.get_mut(index as usize) else {
            bail!("relocations name a section that is not there")
        };
        section.relocations.extend(rows.iter().enumerate().map(|(rank, row)| Relocation {
            offset: row.r_offset(endian).into(),
            number: row.r_type(endian, false),
            symbol: row.r_sym(endian, false) as usize,
            addend: row.r_addend(endian).into(),
            is_in_place: header.sh_type(endian) == elf::SHT_REL,
            rank,
        }));
        section.relocations.sort_by_key(|row| row.offset);
        if section.relocations.iter().any(|row| row.symbol >= symbols) {
            bail!("a relocation of {} names a symbol that is not there", section.name);
        }
    }
    Ok(sections)
}

fn read_symbols<H: FileHeader>(
    sections: &SectionTable<H>,
    endian: H::Endian,
    bytes: &[u8],
) -> Result<Vec<Symbol>> {
    let table = sections.symbols(endian, bytes, elf::SHT_SYMTAB)?;
    let mut symbols = Vec::new();
    for (index, symbol) in table.enumerate() {
        let mut name = table.symbol_name(endian, symbol)?;
        let section = match (table.symbol_section(endian, symbol, index)?, symbol.st_shndx(endian))
        {
            (Some(section), _) => {
                let header = sections.section(section)?;
                if symbol.st_type() == elf::STT_SECTION {
                    name = sections.section_name(endian, header)?;
                }
                SymbolSection::Index(section.0)
            }
            (_, elf::SHN_ABS) => SymbolSection::Absolute,
            (_, elf::SHN_COMMON) => SymbolSection::Common,
            _ => SymbolSection::Undefined,
        };
        let value = symbol.st_value(endian).into();
        let size = symbol.st_size(endian).into();
        symbols.push(Symbol {
            name: text(name),
            section,
            value,
            size,
            binding: symbol.st_bind(),
            kind: symbol.st_type(),
        });
    }
    Ok(symbols)
}
