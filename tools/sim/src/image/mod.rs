//! A linked program: what is in memory when it starts, and the names of its addresses.

mod executable;
mod flat;

use dagsmith_desc::Machine;

use crate::elf::{File, SymbolSection};
use crate::{MAX_MEMORY, Result, bail};

/// A linked program.
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) entry: u64,
    /// In the order of their addresses.
    pub(crate) segments: Vec<Segment>,
    pub(crate) names: Names,
}

/// A range of memory. What cannot be written can be executed.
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
        /// The bytes of a word, from 1 to 8.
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
        let placed = file.symbols.iter().filter(|symbol| {
            symbol.is_named() && matches!(symbol.section, SymbolSection::Index(_))
        });
        let names = Names::new(placed.map(|symbol| Name::of(symbol, symbol.value)).collect());
        Image::new(machine, file.entry, file.segments, names)
    }

    pub(crate) fn new(
        machine: &Machine,
        entry: u64,
        mut segments: Vec<Segment>,
        names: Names,
    ) -> Result<Image> {
        segments.retain(|segment| segment.size > 0);
        segments.sort_by_key(|segment| segment.address);
        let ports = crate::CONSOLE_PORT as u64 & machine.pointer().mask();
        let mut end = 0;
        let mut total = 0;
        for Segment { address, size, .. } in &segments {
            if *address < end {
                bail!("the code and the data overlap at {address:#x}");
            }
            end = address.saturating_add(*size);
            if end > ports {
                bail!(
                    "{size} bytes at {address:#x} do not fit in memory, which ends at {ports:#x}"
                );
            }
            total += size;
        }
        if total > MAX_MEMORY {
            bail!("the image takes {total} bytes of memory; the limit is {MAX_MEMORY}");
        }
        Ok(Image { entry, segments, names })
    }

    /// The contents of its file.
    pub fn write(&self, machine: &Machine, format: ImageFormat) -> Result<Vec<u8>> {
        match format {
            ImageFormat::Elf => executable::write(self, machine),
            ImageFormat::Binary => flat::binary(self),
            ImageFormat::IntelHex => flat::intel_hex(self),
            ImageFormat::Verilog { word_bytes } => {
                flat::verilog(self, machine.target().hooks.byte_order, word_bytes)
            }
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
        Name { text: symbol.name.clone(), address, size: symbol.size, kind: symbol.kind, is_global }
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
