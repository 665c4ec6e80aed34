//! CPUs whose pipelines show more than that of MIPS32. Each is a target of the tree with other timings.

use dagsmith::mips32::{self, MIPS32, MIPS32EL};
use dagsmith::myriscvx::{self, MYRISCVX32};
use dagsmith::tiny16::TINY16;
use dagsmith::tiny16::instructions::SHORT;
use dagsmith_desc::pipeline::{Delay, Pipeline};
use dagsmith_desc::{Extension, Hooks, Target, instructions};

use mips32::instructions::{BEQ, BNE, DIV, DIVU, MFHI, MFLO, MUL, MULT, MULTU};

/// Like MIPS I, whose loads are late and whose `mfhi` reads late, but with late products too.
pub static LATE: Target = Target {
    name: "late",
    hooks: Hooks {
        pipeline: Some(&Pipeline {
            late_results: &[
                Delay::loads(1),
                Delay::of(&[&MUL, &MULT, &MULTU], 3),
                Delay::of(&[&DIV, &DIVU], 8),
            ],
            late_reads: &[Delay::of(&[&MFHI, &MFLO], 2)],
            ..mips32::PIPELINE
        }),
        ..MIPS32.hooks
    },
    ..MIPS32
};

/// Jumps with unequal numbers of slots, and an assembler that takes its source as it is written.
pub static DEEP: Target = Target {
    name: "deep",
    hooks: Hooks {
        pipeline: Some(&Pipeline {
            delay_slots: &[Delay::of(&[&BEQ], 0), Delay::of(&[&BNE], 2), Delay::jumps(3)],
            late_results: &[Delay::loads(2)],
            ..Pipeline::new(mips32::PIPELINE.nop)
        }),
        ..MIPS32EL.hooks
    },
    ..MIPS32EL
};

instructions! {
    set IDLE;
    form Idle: SHORT () "" [group = 0, rs = 0, rd = 0] {
        WAIT "wait" [op = 8] { nothing }
    }
}

/// Two slots, on a CPU with flags, instructions of two lengths and a pushed return address.
pub static TINY: Target = Target {
    name: "tiny",
    extensions: &[TINY16.extensions[0], &Extension { instructions: &[IDLE], ..Extension::EMPTY }],
    hooks: Hooks {
        pipeline: Some(&Pipeline {
            delay_slots: &[Delay::jumps(2)],
            late_results: &[Delay::loads(1)],
            ..Pipeline::new(|code| code.emit(&WAIT, &[]))
        }),
        ..TINY16.hooks
    },
    ..TINY16
};

/// One slot, on a CPU with interrupts and with calls that are two instructions.
pub static RISC: Target = Target {
    name: "risc",
    hooks: Hooks {
        pipeline: Some(&Pipeline {
            delay_slots: &[Delay::jumps(1)],
            late_results: &[Delay::loads(1)],
            ..Pipeline::new(|code| {
                let zero = myriscvx::registers::ZERO.into();
                code.emit(&myriscvx::instructions::ADDI, &[zero, zero, 0.into()]);
            })
        }),
        ..MYRISCVX32.hooks
    },
    ..MYRISCVX32
};
