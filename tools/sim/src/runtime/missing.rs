//! The functions for a CPU that lacks operations on which the rest of the runtime relies.

use dagsmith_desc::{Machine, Op, Ty};

use super::{MODES, substitute};

/// For each operator, its bit where those of both operands are set, and where one is.
const LOGIC: [(&str, u8, u8); 3] = [("and", 1, 0), ("or", 1, 1), ("xor", 0, 1)];

/// Their IR. A function replaces an earlier one of its name.
pub(super) fn sources(machine: &Machine) -> Vec<String> {
    let rules = machine.rules();
    let word = machine.word();
    let has =
        |op, number| rules.supports(op, word, Ty::none) || rules.fits_immediate(op, word, number);
    let shifts_right = has(Op::srl, 1) || has(Op::sra, 1);
    let has_logic = [Op::and, Op::or, Op::xor].iter().all(|&op| rules.supports(op, word, Ty::none));
    let mut sources = Vec::new();
    for (mode, bits) in MODES {
        let width = [
            ("$T", format!("i{bits}")),
            ("$mode", mode.into()),
            ("$bits", bits.to_string()),
            ("$top", (bits - 1).to_string()),
        ];
        if !shifts_right {
            sources.push(substitute(include_str!("no_right_shift.ll"), &width));
        }
        for (name, both, one) in LOGIC.into_iter().filter(|_| !has_logic && bits <= word.bits()) {
            let table =
                [("$name", name.into()), ("$both", both.to_string()), ("$one", one.to_string())];
            sources.push(substitute(&substitute(include_str!("logic.ll"), &table), &width));
        }
    }
    sources
}
