//! avr-gcc's calling convention, and those of its library's divisions.

use dagsmith_desc::cc::Convention;
use dagsmith_desc::lowering::Routine;
use dagsmith_desc::{Machine, Op, Reg, Ty};

use crate::registers::*;

/// The registers from r2 on, in order.
const ALL: [Reg; 30] = [
    R2, R3, R4, R5, R6, R7, R8, R9, R10, R11, R12, R13, R14, R15, R16, R17, R18, R19, R20, R21,
    R22, R23, R24, R25, R26, R27, R28, R29, R30, R31,
];
const ARGUMENTS: &[Reg] = ALL.split_at(24).0.split_at(6).1;
const RESULTS: &[Reg] = ARGUMENTS.split_at(10).1;
const SAVED: &[Reg] = &all_but::<18>(&[R18, R19, R20, R21, R22, R23, R24, R25, R26, R27, R30, R31]);

const fn all_but<const N: usize>(lost: &[Reg]) -> [Reg; N] {
    let mut kept = [R2; N];
    let (mut from, mut to) = (0, 0);
    while to < N {
        kept[to] = ALL[from];
        to += !dagsmith_desc::RegSet::of(lost).contains(ALL[from]) as usize;
        from += 1;
    }
    kept
}

dagsmith_desc::calling_convention! {
    /// Arguments fill the registers from r25 down, each from an even one upwards. A struct
    /// is one argument, so a member may start at an odd one.
    C {
        arguments {
            any if BYVAL              => CopyToStack;
            i16 unless MEMBER | INREG => Downward(ARGUMENTS, |bytes| bytes.next_multiple_of(2));
            i8                        => Downward(ARGUMENTS, |bytes| bytes.next_multiple_of(2));
            i16 unless MEMBER | INREG => Stack;
            i8                        => Stack;
        }
        returns {
            i16 unless MEMBER => Downward(RESULTS, |bytes| bytes.next_power_of_two().max(2));
            i8                => Downward(RESULTS, |bytes| bytes.next_power_of_two().max(2));
        }
        variadic: Some(&VARIADIC),
        callee_saved: SAVED,
        stack_align: 1,
        extends_results: false,
    }
    /// A variadic function has all of its arguments on the stack.
    VARIADIC {
        arguments {
            any if BYVAL => CopyToStack;
            i8 | i16     => Stack;
        }
        returns {
            i16 unless MEMBER => Downward(RESULTS, |bytes| bytes.next_power_of_two().max(2));
            i8                => Downward(RESULTS, |bytes| bytes.next_power_of_two().max(2));
        }
        callee_saved: SAVED,
        stack_align: 1,
        extends_results: false,
    }
}

dagsmith_desc::family! {
    // One function gives a quotient and a remainder, and overwrites few registers.
    table DIVISIONS {
        name      ty   operands              quotient    remainder   kept  lost;
        BYTES     i8   [R24, R22]            [R24]       [R25]       26    [R22, R23, R24, R25];
        WORDS     i16  [W24, W22]            [W22]       [W24]       23    [R21, R22, R23, R24, R25, R26, R27];
        LONGS     i16  [W22, W24, W18, W20]  [W18, W20]  [W22, W24]  18    [R18, R19, R20, R21, R22, R23, R24, R25, R26, R27, R30, R31];
    }
    dagsmith_desc::calling_convention! { for DIVISIONS {
        [<QUOTIENT_ $name>] {
            arguments { $ty => Regs(&[$operands]); }
            returns { $ty => Regs(&[$quotient]); }
            callee_saved: &all_but::<$kept>(&[$lost]),
            stack_align: 1,
        }
        [<REMAINDER_ $name>] {
            arguments { $ty => Regs(&[$operands]); }
            returns { $ty => Regs(&[$remainder]); }
            callee_saved: &all_but::<$kept>(&[$lost]),
            stack_align: 1,
        }
    }}
}

/// libgcc has no plain division of up to 32 bits.
pub(crate) fn integer_routine(_: &Machine, op: Op, ty: Ty) -> Option<Routine> {
    let (names, conventions): (_, [&Convention; 2]) = match ty {
        _ if op == Op::mul => return None,
        Ty::i8 => (["__udivmodqi4", "__divmodqi4"], [&QUOTIENT_BYTES, &REMAINDER_BYTES]),
        Ty::i16 => (["__udivmodhi4", "__divmodhi4"], [&QUOTIENT_WORDS, &REMAINDER_WORDS]),
        Ty::i32 => (["__udivmodsi4", "__divmodsi4"], [&QUOTIENT_LONGS, &REMAINDER_LONGS]),
        _ => return None,
    };
    let name = names[usize::from(matches!(op, Op::sdiv | Op::srem))];
    Some(Routine { name, convention: conventions[usize::from(matches!(op, Op::srem | Op::urem))] })
}
