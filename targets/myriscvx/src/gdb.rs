//! The registers as gdb expects them.

use dagsmith_desc::Requires;
use dagsmith_desc::gdb::{Architecture, Feature, Registers, Source, Type};

use crate::{D, F};

pub(crate) const RV32: Architecture = Architecture {
    name: "riscv:rv32",
    features: &[
        Feature {
            name: "org.gnu.gdb.riscv.cpu",
            registers: &[
                Registers::new("x0..x31", Type::Word),
                Registers::new("pc", Type::CodePointer).from(Source::ProgramCounter),
            ],
        },
        Feature {
            name: "org.gnu.gdb.riscv.fpu",
            registers: &[
                Registers::new("f0..f31", Type::Single).only(Requires::NOTHING.with(F).without(D)),
                Registers::new("f0..f31", Type::Double).only(Requires::NOTHING.with(D)),
            ],
        },
    ],
    control_feature: Some("org.gnu.gdb.riscv.csr"),
    watchpoints_stop_before: true,
};

pub(crate) const RV64: Architecture = Architecture { name: "riscv:rv64", ..RV32 };
