//! The registers as gdb expects them.

use dagsmith_desc::gdb::{Architecture, Feature, Registers, Source, Type};

use crate::memories::{PORTS, SREG_PORT};

pub(crate) const ARCHITECTURE: Architecture = Architecture {
    name: "avr",
    features: &[Feature {
        name: "org.gnu.gdb.avr.cpu",
        registers: &[
            Registers::new("r0..r31", Type::Word),
            Registers::new("SREG", Type::Word).from(Source::Mapped((PORTS + SREG_PORT) as u64)),
            Registers::new("sp", Type::Int(16)),
            Registers::new("pc", Type::Int(32)).from(Source::ProgramCounter),
        ],
    }],
    ..Architecture::DEFAULT
};
