//! Inline assembly's constraints, the frame record, and the intrinsics that use system registers.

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
        ("x", Constraint::Class(&ASM_VECTOR_LOW)),
        ("y", Constraint::Class(&ASM_VECTOR_LOWEST)),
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
    // An operand is written as a whole register, also if the program has chosen that register.
    narrow_class: |class, _| match class.members {
        members if members == VECTOR.members => &ASM_VECTOR,
        members if members == GPR_X.members => &GPR_X,
        members if members == BASE_X.members => &BASE_X,
        _ => class,
    },
    condition_output: |condition, number| {
        let mut known = "eq ne hs cs lo cc mi pl vs vc hi ls ge lt gt le".split(' ');
        known.any(|it| it == condition).then(|| format!("cset ${{{number}:w}}, {condition}"))
    },
    intrinsic: crate::intrinsics::snippet,
    define_intrinsic: crate::intrinsics::define,
    system_register: crate::system_names::register_named,
    double_word_cmpxchg: |machine| {
        Some(if machine.has(crate::LSE) { SWAP_PAIR } else { DOUBLE_WORD_CMPXCHG })
    },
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

/// Each pair starts at an even register.
const SWAP_PAIR: Snippet = Snippet {
    text: "caspal x8, x9, x10, x11, [$2]",
    constraints: "={x8},={x9},r,0,1,{x10},{x11},~{memory}",
};

fn is_one_quarter(number: i64, bits: i64) -> bool {
    quarters(number, bits, background(number, bits)).count() <= 1
}
