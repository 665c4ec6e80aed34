//! The registers as gdb expects them.

use dagsmith_desc::gdb::{Architecture, Feature, Registers, Source, Type};

use crate::registers::NZCV;

const FLAGS: Source = Source::Flags { reg: NZCV, positions: &[28, 29, 30, 31], inverted: 1 << 29 };

pub(crate) const ARCHITECTURE: Architecture = Architecture {
    name: "aarch64",
    features: &[
        Feature {
            name: "org.gnu.gdb.aarch64.core",
            registers: &[
                Registers::new("x0..x30", Type::Word),
                Registers::new("sp", Type::DataPointer),
                Registers::new("pc", Type::CodePointer).from(Source::ProgramCounter),
                Registers::new("cpsr", Type::Int(32)).from(FLAGS),
            ],
        },
        Feature {
            name: "org.gnu.gdb.aarch64.fpu",
            registers: &[
                Registers::new("v0..v31", Type::Vector),
                Registers::new("fpsr fpcr", Type::Int(32)).from(Source::Unavailable),
            ],
        },
    ],
    watchpoints_stop_before: true,
    ..Architecture::DEFAULT
};
