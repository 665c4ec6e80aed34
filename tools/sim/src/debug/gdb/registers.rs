//! The registers that gdb is told of, in the order of their numbers, and their values.

use std::num::NonZeroUsize;

use dagsmith_desc::gdb::{Architecture, Source, Type};
use dagsmith_desc::{Machine, Reg};
use gdbstub::arch;

use crate::MemoryAccess;
use crate::debug::{Debugger, Result, refuse};

/// The lanes in which gdb shows a vector: its name for them, their type and their count.
const LANES: [(&str, &str, u32); 6] = [
    ("v4_float", "ieee_single", 4),
    ("v2_double", "ieee_double", 2),
    ("v16_int8", "int8", 16),
    ("v8_int16", "int16", 8),
    ("v4_int32", "int32", 4),
    ("v2_int64", "int64", 2),
];

pub(super) struct Layout {
    pub registers: Vec<Register>,
    /// The target description.
    pub xml: String,
}

pub(super) struct Register {
    pub bytes: usize,
    storage: Storage,
}

#[derive(Clone, Copy)]
enum Storage {
    Register(Reg),
    Control(u32),
    ProgramCounter,
    /// At this image address.
    Mapped(u64),
    Flags {
        reg: Reg,
        positions: &'static [u8],
        inverted: u32,
    },
    Unavailable,
}

impl Layout {
    pub fn new(machine: &Machine, architecture: &Architecture) -> Result<Layout> {
        let mut layout = Layout { registers: Vec::new(), xml: String::new() };
        let mut features = String::new();
        for feature in architecture.features {
            let rows = feature.registers.iter().filter(|it| it.requires.met_by(machine.features()));
            let has_vectors = rows.clone().any(|row| row.ty == Type::Vector);
            let mut body = if has_vectors { vector_type() } else { String::new() };
            for row in rows {
                for name in row.each() {
                    match storage(machine, row.source, &name)? {
                        Storage::Register(reg) if !machine.has_register(reg) => {}
                        storage => body += &layout.add(machine, &name, row.ty, storage)?,
                    }
                }
            }
            features += &feature_element(feature.name, &body);
        }
        if let Some(name) = architecture.control_feature {
            let mut body = String::new();
            for register in machine.control_registers() {
                let storage = Storage::Control(register.number);
                body += &layout.add(machine, register.name, Type::Word, storage)?;
            }
            features += &feature_element(name, &body);
        }
        // With no operating system, gdb steps by the protocol and looks for no shared libraries.
        layout.xml = format!(
            "<?xml version=\"1.0\"?>\n<target version=\"1.0\">\n\
             <architecture>{}</architecture>\n<osabi>none</osabi>\n{features}</target>\n",
            architecture.name
        );
        Ok(layout)
    }

    /// Gives a register the next number, and returns its element of the description.
    fn add(&mut self, machine: &Machine, name: &str, ty: Type, storage: Storage) -> Result<String> {
        let (ty, bits) = type_and_bits(machine, ty);
        if !(8..=128).contains(&bits) || bits % 8 != 0 {
            refuse!("gdb's register `{name}` is not of 1 to 16 bytes");
        }
        self.registers.push(Register { bytes: bits as usize / 8, storage });
        Ok(format!("<reg name=\"{name}\" bitsize=\"{bits}\" type=\"{ty}\"/>\n"))
    }
}

fn feature_element(name: &str, body: &str) -> String {
    match body {
        "" => String::new(),
        _ => format!("<feature name=\"{name}\">\n{body}</feature>\n"),
    }
}

fn storage(machine: &Machine, source: Source, name: &str) -> Result<Storage> {
    Ok(match source {
        Source::SameName => match machine.reg_named(name) {
            Some(reg) => Storage::Register(reg),
            None => refuse!("{} has no register `{name}` to show gdb", machine.target().name),
        },
        Source::ProgramCounter => Storage::ProgramCounter,
        Source::Mapped(address) => Storage::Mapped(machine.data_address(address)),
        Source::Flags { reg, positions, inverted } => Storage::Flags { reg, positions, inverted },
        _ => Storage::Unavailable,
    })
}

fn type_and_bits(machine: &Machine, ty: Type) -> (&'static str, u32) {
    let word = machine.word().bits();
    match ty {
        Type::Int(bits) => ("int", bits),
        Type::CodePointer => ("code_ptr", word),
        Type::DataPointer => ("data_ptr", word),
        Type::Single => ("ieee_single", 32),
        Type::Double => ("ieee_double", 64),
        Type::Extended => ("i387_ext", 80),
        Type::Vector => ("lanes", 128),
        _ => ("int", word),
    }
}

/// Declares the type `lanes`.
fn vector_type() -> String {
    let mut vectors = String::new();
    let mut fields = String::new();
    for (name, lane, count) in LANES {
        vectors += &format!("<vector id=\"{name}\" type=\"{lane}\" count=\"{count}\"/>\n");
        fields += &format!("<field name=\"{name}\" type=\"{name}\"/>\n");
    }
    format!("{vectors}<union id=\"lanes\">\n{fields}</union>\n")
}

impl Register {
    /// Its bytes, unless it is unavailable. `pc` is the program counter that gdb is to see.
    pub fn read(&self, debugger: &Debugger, pc: u64) -> Option<Vec<u8>> {
        let value = match self.storage {
            Storage::Register(reg) => debugger.simulator.register(reg),
            Storage::Control(number) => debugger.simulator.control_register(number)?.into(),
            Storage::ProgramCounter => pc.into(),
            Storage::Mapped(address) => {
                debugger.simulator.read_mapped(address, self.bytes as u8)?.into()
            }
            Storage::Flags { reg, positions, inverted } => {
                let flags = debugger.simulator.register(reg);
                let bits = positions.iter().enumerate().map(|(bit, at)| (flags >> bit & 1) << at);
                bits.sum::<u128>() ^ u128::from(inverted)
            }
            Storage::Unavailable => return None,
        };
        Some(debugger.to_bytes(value, self.bytes))
    }

    /// Gives it `bytes`, of which there are as many as it has, and says whether it takes any.
    pub fn write(&self, debugger: &mut Debugger, bytes: &[u8]) -> bool {
        let value = debugger.to_number(bytes);
        match self.storage {
            Storage::Register(reg) => debugger.simulator.set_register(reg, value),
            Storage::Control(number) => {
                debugger.simulator.set_control_register(number, value as u64)
            }
            Storage::ProgramCounter => debugger.simulator.set_pc(value as u64),
            Storage::Mapped(address) => {
                let bytes = self.bytes as u8;
                let access = MemoryAccess { address, bytes, value: value as u64, is_write: true };
                debugger.simulator.write_mapped(access)
            }
            Storage::Flags { reg, positions, inverted } => {
                let value = value ^ u128::from(inverted);
                let bits = positions.iter().enumerate().map(|(bit, at)| (value >> at & 1) << bit);
                debugger.simulator.set_register(reg, bits.sum());
            }
            Storage::Unavailable => return false,
        }
        true
    }
}

/// gdbstub wants an architecture as a type. This one fits any, and leaves the rest to [`Layout`].
pub(super) enum AnyArchitecture {}

impl arch::Arch for AnyArchitecture {
    type Usize = u64;
    type Registers = RegisterPacket;
    type BreakpointKind = usize;
    type RegId = RegisterNumber;
}

/// The bytes of all registers, with `None` for those that are unavailable.
#[derive(Clone, Default, PartialEq, Debug)]
pub(super) struct RegisterPacket {
    pub bytes: Vec<Option<u8>>,
    pub pc: u64,
}

impl arch::Registers for RegisterPacket {
    type ProgramCounter = u64;

    fn pc(&self) -> u64 {
        self.pc
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        self.bytes.iter().copied().for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> std::result::Result<(), ()> {
        self.bytes = bytes.iter().copied().map(Some).collect();
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct RegisterNumber(pub usize);

impl arch::RegId for RegisterNumber {
    fn from_raw_id(number: usize) -> Option<(Self, Option<NonZeroUsize>)> {
        Some((RegisterNumber(number), None))
    }
}
