//! Inline assembly's constraints, the frame record, and the intrinsics that use system registers.

use dagsmith_desc::Machine;
use dagsmith_desc::lowering::{
    AddressSpace, Constraint, FrameRecord, Lowering, Snippet, SpaceAccess,
};

use crate::immediates::{MASK_W, MASK_X, is_addend};
use crate::instructions::{background, quarters};
use crate::registers::*;

pub(crate) const LOWERING: Lowering = Lowering {
    constraints: &[
        ("r", Constraint::Class(&ASM_GENERAL)),
        ("w", Constraint::Class(&ASM_VECTOR)),
        ("I", Constraint::Number(is_addend)),
        ("J", Constraint::Number(|number| is_addend(number.wrapping_neg()))),
        ("K", Constraint::Number(|number| MASK_W.fits(number))),
        ("L", Constraint::Number(|number| MASK_X.fits(number))),
        ("M", Constraint::Number(|number| MASK_W.fits(number) || is_one_quarter(number, 32))),
        ("N", Constraint::Number(|number| MASK_X.fits(number) || is_one_quarter(number, 64))),
        ("Z", Constraint::Number(|number| number == 0)),
        ("Q", Constraint::Memory),
        ("S", Constraint::Symbol),
    ],
    condition_output: |condition, number| {
        let mut known = "eq ne hs cs lo cc mi pl vs vc hi ls ge lt gt le".split(' ');
        known.any(|it| it == condition).then(|| format!("cset ${{{number}:w}}, {condition}"))
    },
    intrinsic,
    double_word_cmpxchg: |_| Some(DOUBLE_WORD_CMPXCHG),
    vector_parts: crate::abi::vector_parts,
    convention: crate::abi::numbered_convention,
    // The two that are left out have pointers of 32 bits.
    address_spaces: &[
        AddressSpace { numbers: 1..=269, access: SpaceAccess::Flat },
        AddressSpace { numbers: 272..=u32::MAX, access: SpaceAccess::Flat },
    ],
    frame_record: |_| FrameRecord { return_address: 8, frame_pointer: 0 },
    ..Lowering::DEFAULT
};

/// A pair is read atomically only if a store to it then succeeds, so a failed comparison writes the
/// old words back.
const DOUBLE_WORD_CMPXCHG: Snippet = Snippet {
    text: "1: ldaxp $0, $1, [$2]
           cmp $0, $3
           b.ne 2f
           cmp $1, $4
           b.ne 2f
           stlxp w16, $5, $6, [$2]
           b 3f
           2: stlxp w16, $0, $1, [$2]
           3: cbnz w16, 1b",
    constraints: "=&r,=&r,r,r,r,r,r,~{cc},~{memory}",
};

fn is_one_quarter(number: i64, bits: i64) -> bool {
    quarters(number, bits, background(number, bits)).count() <= 1
}

fn intrinsic(_: &Machine, name: &str) -> Option<Snippet> {
    // C's number for a rounding mode is one more than the machine's, modulo four.
    let (text, constraints) = match name {
        "llvm.readcyclecounter" | "llvm.readsteadycounter" => ("mrs $0, cntvct_el0", "=r"),
        "llvm.get.rounding" | "llvm.flt.rounds" => {
            ("mrs x16, fpcr\nadd w16, w16, #1024, lsl #12\nubfx ${0:w}, w16, #22, #2", "=r")
        }
        "llvm.set.rounding" => {
            ("mrs x16, fpcr\nsub w17, ${0:w}, #1\nbfi x16, x17, #22, #2\nmsr fpcr, x16", "r,~{x17}")
        }
        "llvm.aarch64.get.fpcr" => ("mrs $0, fpcr", "=r"),
        "llvm.aarch64.set.fpcr" => ("msr fpcr, $0", "r"),
        "llvm.aarch64.get.fpsr" => ("mrs $0, fpsr", "=r"),
        "llvm.aarch64.set.fpsr" => ("msr fpsr, $0", "r"),
        "llvm.aarch64.clrex" => ("clrex", "~{memory}"),
        "llvm.aarch64.isb" => ("isb #$0", "i,~{memory}"),
        "llvm.aarch64.dmb" => ("dmb #$0", "i,~{memory}"),
        "llvm.aarch64.dsb" => ("dsb #$0", "i,~{memory}"),
        _ => return None,
    };
    Some(Snippet { text, constraints })
}
