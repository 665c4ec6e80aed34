//! The registers as gdb expects them.

use dagsmith_desc::gdb::{Architecture, Feature, Registers, Source, Type};

use crate::registers::EFLAGS;

/// The fifth is parity.
const FLAGS: Source = Source::Flags { reg: EFLAGS, positions: &[11, 0, 6, 7, 2], inverted: 0 };

pub(crate) const ARCHITECTURE: Architecture = Architecture {
    name: "i386:x86-64",
    features: &[
        Feature {
            name: "org.gnu.gdb.i386.core",
            registers: &[
                Registers::new("rax rbx rcx rdx rsi rdi", Type::Word),
                Registers::new("rbp rsp", Type::DataPointer),
                Registers::new("r8..r15", Type::Word),
                Registers::new("rip", Type::CodePointer).from(Source::ProgramCounter),
                Registers::new("eflags", Type::Int(32)).from(FLAGS),
                Registers::new("cs ss ds es fs gs", Type::Int(32)).from(Source::Unavailable),
                Registers::new("st0..st7", Type::Extended).from(Source::Unavailable),
                Registers::new("fctrl fstat ftag fiseg fioff foseg fooff fop", Type::Int(32))
                    .from(Source::Unavailable),
            ],
        },
        Feature {
            name: "org.gnu.gdb.i386.sse",
            registers: &[
                Registers::new("xmm0..xmm15", Type::Vector),
                Registers::new("mxcsr", Type::Int(32)).from(Source::Unavailable),
            ],
        },
    ],
    ..Architecture::DEFAULT
};
