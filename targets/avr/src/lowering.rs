//! The constraints of inline assembly, as avr-libc's headers use them.

use dagsmith_desc::Ty;
use dagsmith_desc::lowering::Constraint::{Class, Number, Register};
use dagsmith_desc::lowering::Lowering;

use crate::registers::*;

#[rustfmt::skip]
pub(crate) const LOWERING: Lowering = Lowering {
    constraints: &[
        ("a", Class(&MIDDLE)), ("d", Class(&UPPER)), ("d", Class(&UPPER_PAIR)), ("w", Class(&WIDE)),
        ("e", Class(&POINTER)), ("b", Class(&BASE)), ("l", Class(&LOWER)),
        ("t", Register(R0)), ("x", Register(X)), ("y", Register(Y)), ("z", Register(Z)),
        ("I", Number(|n| (0..64).contains(&n))),     ("J", Number(|n| (-63..=0).contains(&n))),
        ("K", Number(|n| n == 2)),                   ("L", Number(|n| n == 0)),
        ("M", Number(|n| (-128..256).contains(&n))), ("N", Number(|n| n == -1)),
        ("O", Number(|n| matches!(n, 8 | 16 | 24))), ("P", Number(|n| n == 1)),
        ("R", Number(|n| (-6..=5).contains(&n))),
    ],
    integer_routine: crate::abi::integer_routine,
    float_comparison: Some(Ty::i8),
    double: |_| Ty::f32,
    long_double: |_| Ty::f32,
    ..Lowering::DEFAULT
};
