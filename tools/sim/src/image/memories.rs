//! The share of an image that one of several memories holds.

use dagsmith_desc::Machine;
use dagsmith_desc::memories::Memory;

use super::{Image, ImageFormat, flat};
use crate::{Result, bail};

/// One of a machine's two main memories.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum MemoryKind {
    /// The one from which instructions are fetched.
    Code,
    /// The one that loads and stores reach.
    Data,
}

impl MemoryKind {
    pub(super) fn of(self, machine: &Machine) -> &'static Memory {
        match self {
            MemoryKind::Code => machine.memories().code_memory(),
            MemoryKind::Data => &machine.memories().data,
        }
    }

    /// The usual bytes on a line for `$readmemh`: the memory's unit, or if that is a byte, a word.
    pub fn word_bytes(self, machine: &Machine) -> u8 {
        match self.of(machine) {
            Memory { unit_bits: 8, .. } => machine.word().bytes() as u8,
            memory => memory.unit_bytes() as u8,
        }
    }
}

impl Image {
    /// A flat file of what one memory holds at the start, with addresses from that memory's zero.
    pub fn write_memory(
        &self,
        machine: &Machine,
        memory: MemoryKind,
        format: ImageFormat,
    ) -> Result<Vec<u8>> {
        let memory = memory.of(machine);
        let own =
            self.loaded().filter(|&(at, _)| machine.memories().origin_of(at) == memory.origin);
        let runs: Vec<_> = own.map(|(address, bytes)| (address - memory.origin, bytes)).collect();
        match format {
            ImageFormat::Elf => bail!("an ELF file holds all memories, and not one"),
            ImageFormat::Binary => flat::binary(&runs),
            ImageFormat::IntelHex => flat::intel_hex(&runs, self.entry.wrapping_sub(memory.origin)),
            ImageFormat::Verilog { word_bytes } => {
                flat::verilog(&runs, machine, memory, word_bytes)
            }
        }
    }

    /// The file for `$readmemh`, which fills one memory.
    pub(super) fn write_verilog(&self, machine: &Machine, format: ImageFormat) -> Result<Vec<u8>> {
        let memories = machine.memories();
        let code = memories.code_memory();
        if let Some((address, _)) =
            self.loaded().find(|&(at, _)| memories.origin_of(at) != code.origin)
        {
            bail!(
                "a file for $readmemh fills one memory, and the image also has bytes at {address:#x}, outside {}; \
                 write one with -memory=code and one with -memory=data",
                code.name
            );
        }
        self.write_memory(machine, MemoryKind::Code, format)
    }
}
