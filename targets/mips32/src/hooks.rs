//! Where MIPS departs from the default hooks, and what it tells a C compiler and gdb.

use dagsmith_desc::gdb::{Architecture, Feature, Registers, Source, Type};
use dagsmith_desc::lowering::{Constraint, Lowering};
use dagsmith_desc::{Features, Hooks, Machine};

use crate::instructions::{DIV, DIVU, SIMM16, UIMM16};
use crate::registers::*;
use crate::{PIPELINE, R2, SOFT_FLOAT};

pub(crate) const HOOKS: Hooks = Hooks {
    pipeline: Some(&PIPELINE),
    // Under `-mno-abicalls`, clang would drop a later `-fPIC` in silence.
    clang_defaults: &["-msoft-float", "-fno-pic", "-static", "-U__mips_abicalls"],
    cpu_macros: |_, macros| macros.extend(["__mips__=1", "__mips_soft_float=1"].map(String::from)),
    validate,
    max_atomic_bits: |_| 32,
    is_unpredictable: |inst, inputs| [&DIV, &DIVU].contains(&inst) && inputs[1] == 0,
    anchor_reach: i16::MAX as u32,
    gdb: Some(&GDB),
    lowering: Lowering {
        constraints: &[
            ("d", Constraint::Class(&GPR)),
            ("y", Constraint::Class(&GPR)),
            ("c", Constraint::Register(T9)),
            ("l", Constraint::Register(LO)),
            ("I", Constraint::Number(|number| SIMM16.fits(number))),
            ("J", Constraint::Number(|number| number == 0)),
            ("K", Constraint::Number(|number| UIMM16.fits(number))),
            ("L", Constraint::Number(|number| number & 0xffff == 0)),
            ("N", Constraint::Number(|number| (-0xffff..0).contains(&number))),
            ("O", Constraint::Number(|number| (-0x4000..0x4000).contains(&number))),
            ("P", Constraint::Number(|number| (1..=0xffff).contains(&number))),
            ("R", Constraint::Memory),
            ("ZC", Constraint::Memory),
        ],
        ..Lowering::DEFAULT
    },
    ..Hooks::DEFAULT
};

fn validate(machine: &Machine) -> Result<(), String> {
    // A front end that lists features and leaves this one out means floats in an FPU.
    let options = machine.options();
    let mut listed = options.function_features.iter().chain(&options.features);
    let wants_fpu =
        !options.function_features.is_empty() && !listed.any(|word| word == "+soft-float");
    if wants_fpu || !machine.has(SOFT_FLOAT) {
        Err("hard float is not supported on MIPS; give clang -msoft-float".into())
    } else if machine.has(Features::PIC) {
        Err("position-independent code is not supported on MIPS; give clang -fno-pic".into())
    } else {
        Ok(())
    }
}

pub(crate) fn front_end_flags(machine: &Machine, flags: &mut Vec<String>) {
    flags.push(if machine.has(R2) { "-march=mips32r2" } else { "-march=mips32" }.into());
}

static GDB: Architecture = Architecture {
    name: "mips:isa32r2",
    features: &[
        Feature {
            name: "org.gnu.gdb.mips.cpu",
            registers: &[
                Registers::new("r0..r31 lo hi", Type::Word),
                Registers::new("pc", Type::CodePointer).from(Source::ProgramCounter),
            ],
        },
        Feature {
            name: "org.gnu.gdb.mips.cp0",
            registers: &[
                Registers::new("status badvaddr cause", Type::Word).from(Source::Unavailable)
            ],
        },
        Feature {
            name: "org.gnu.gdb.mips.fpu",
            registers: &[
                Registers::new("f0..f31", Type::Single).from(Source::Unavailable),
                Registers::new("fcsr fir", Type::Word).from(Source::Unavailable),
            ],
        },
    ],
    control_feature: None,
    watchpoints_stop_before: true,
};
