//! A linked program: what is in memory when it starts, and the names of its addresses.

mod executable;
mod flat;
mod memories;
mod read_flat;
mod reset;

use std::ops::Range;

use dagsmith_desc::Machine;

pub use self::memories::MemoryKind;
use crate::elf::{File, Load, Section, SymbolSection};
use crate::{Result, bail};

/// A linked program.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) entry: u64,
    /// The memory at reset of a CPU that has just what the program uses, in the order of addresses.
    pub(crate) segments: Vec<Segment>,
    pub(crate) names: Names,
    parts: Parts,
}

/// What an executable holds besides the names of its functions and variables.
#[derive(Clone, Debug)]
pub(crate) struct Parts {
    pub loads: Vec<Load>,
    /// Those that are allocated have their bytes in `loads`.
    pub sections: Vec<Section>,
    /// The writable regions of its script, where a stack or a heap may be.
    pub ram: Vec<Range<u64>>,
    /// The symbols that only stand for a number, such as the end of a section.
    pub markers: Vec<Name>,
}

/// The section that holds [`Parts::ram`]: starts and ends, as little-endian numbers of 64 bits.
const RAM_SECTION: &str = ".dagsmith.ram";

/// A range of memory.
#[derive(Clone, Debug)]
pub(crate) struct Segment {
    pub address: u64,
    pub bytes: Vec<u8>,
    /// Zeros follow the bytes, up to this size.
    pub size: u64,
    pub writable: bool,
}

/// How an image is written.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum ImageFormat {
    /// An ELF executable.
    Elf,
    /// The bytes from the lowest address to the highest that has any.
    Binary,
    /// Intel HEX.
    IntelHex,
    /// For Verilog's `$readmemh`: a line for each word, and addresses that count words.
    Verilog {
        /// The bytes of a word, from 1 to 16.
        word_bytes: u8,
    },
}

impl Image {
    /// Reads an ELF executable for `machine`.
    pub fn read(machine: &Machine, bytes: &[u8]) -> Result<Image> {
        let file = File::read_for(machine.target(), bytes)?;
        if file.kind != object::elf::ET_EXEC {
            bail!("not a statically linked executable");
        }
        let named = |is_wanted: fn(SymbolSection) -> bool| {
            let symbols = file.symbols.iter().filter(|it| it.is_named() && is_wanted(it.section));
            symbols.map(|symbol| Name::of(symbol, symbol.value)).collect()
        };
        let names = Names::new(named(|section| matches!(section, SymbolSection::Index(_))));
        let markers = named(|section| section == SymbolSection::Absolute);
        let mut sections = file.sections;
        let ram = sections.iter().filter(|section| section.name == RAM_SECTION);
        let bounds = ram.flat_map(|section| section.bytes.as_chunks().0.as_chunks().0);
        let ram = bounds.map(|&[start, end]| u64::from_le_bytes(start)..u64::from_le_bytes(end));
        let mut ram: Vec<_> = ram.collect();
        // Another linker's executable does not say where its stack is.
        let data = machine.memories().data;
        if let Some(own) = data.extent.filter(|_| ram.is_empty()).map(|extent| extent(machine)) {
            ram.push(data.origin + own.start..data.origin + own.end);
        }
        sections.retain(|section| section.is_allocated() || section.is_debug());
        for section in sections.iter_mut().filter(|section| section.is_allocated()) {
            section.bytes = Vec::new();
        }
        Image::new(machine, file.entry, names, Parts { loads: file.loads, sections, ram, markers })
    }

    pub(crate) fn new(
        machine: &Machine,
        entry: u64,
        names: Names,
        mut parts: Parts,
    ) -> Result<Image> {
        parts.loads.retain(|load| load.size > 0);
        parts.loads.sort_by_key(|load| load.address);
        let segments = reset::memory(machine, &parts.loads, &parts.ram)?;
        Ok(Image { entry, segments, names, parts })
    }

    /// What a loader or a ROM must hold before the program starts: each run of bytes after its load
    /// address, in the order of those.
    pub fn loaded(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let loads = self.parts.loads.iter().filter(|load| !load.bytes.is_empty());
        let mut runs: Vec<_> = loads.map(|load| (load.load_address, &load.bytes[..])).collect();
        runs.sort_by_key(|&(address, _)| address);
        runs.into_iter()
    }

    /// The contents of a section that is not loaded, such as `.debug_line`.
    pub fn section(&self, name: &str) -> Option<&[u8]> {
        let mut sections = self.parts.sections.iter().filter(|section| !section.is_allocated());
        sections.find(|section| section.name == name).map(|section| &section.bytes[..])
    }

    /// The value of the symbol `name`. A global one comes before any that is local.
    pub fn symbol(&self, name: &str) -> Option<u64> {
        let all = self.names.all.iter().chain(&self.parts.markers);
        all.filter(|it| it.text == name).min_by_key(|it| !it.is_global).map(|it| it.address)
    }

    /// The contents of its file.
    pub fn write(&self, machine: &Machine, format: ImageFormat) -> Result<Vec<u8>> {
        match format {
            ImageFormat::Elf => executable::write(self, machine),
            ImageFormat::Binary => flat::binary(&Vec::from_iter(self.loaded())),
            ImageFormat::IntelHex => flat::intel_hex(&Vec::from_iter(self.loaded()), self.entry),
            ImageFormat::Verilog { .. } => self.write_verilog(machine, format),
        }
    }
}

/// A function or a variable at its address.
#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub text: String,
    pub address: u64,
    pub size: u64,
    /// Its ELF type.
    pub kind: u8,
    pub is_global: bool,
}

impl Name {
    pub fn of(symbol: &crate::elf::Symbol, address: u64) -> Name {
        let is_global = symbol.binding != object::elf::STB_LOCAL;
        let is_common = symbol.kind == object::elf::STT_COMMON;
        let kind = if is_common { object::elf::STT_OBJECT } else { symbol.kind };
        Name { text: symbol.name.clone(), address, size: symbol.size, kind, is_global }
    }
}

/// Names in the order of their addresses.
#[derive(Clone, Debug)]
pub(crate) struct Names {
    pub all: Vec<Name>,
}

impl Names {
    pub fn new(mut all: Vec<Name>) -> Names {
        all.sort_by_key(|name| (name.address, name.size, name.is_global));
        Names { all }
    }

    /// The last name at or before `address`.
    pub fn before(&self, address: u64) -> Option<&Name> {
        self.all[..self.all.partition_point(|name| name.address <= address)].last()
    }

    /// Such as `0x1004 <main+0x4>`.
    pub fn describe(&self, address: u64) -> String {
        let covers = |name: &&Name| name.size == 0 || address - name.address < name.size;
        match self.before(address).filter(covers) {
            Some(name) if name.address == address => format!("{address:#x} <{}>", name.text),
            Some(name) => format!("{address:#x} <{}+{:#x}>", name.text, address - name.address),
            None => format!("{address:#x}"),
        }
    }
}
