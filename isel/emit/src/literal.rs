//! Literals: the constants and addresses that an instruction reads from a pool in the code.
//!
//! The expansion of a pseudo-instruction asks for one, and gets the label that it will have. Who
//! writes the pool depends on where the instruction came from. A compiled function has its pools
//! [planned](crate::function). In assembly a pool stands at `.ltorg`, or at the end of the section.

use dagsmith_desc::{Modifier, Operand, SymbolId, Ty};
use dagsmith_ir::Error;

use crate::streamer::Streamer;
use crate::symbol::Value;

/// One request for a literal.
#[derive(Clone, Copy)]
pub(crate) struct Literal {
    pub label: SymbolId,
    pub value: Value,
    /// A power of two up to 8.
    pub bytes: u8,
}

/// What a streamer has been asked for.
#[derive(Default)]
pub(crate) struct Literals {
    pub requests: Vec<Literal>,
    /// The label for each request, where a plan has chosen them.
    pub planned_labels: Vec<SymbolId>,
}

/// The label of a literal of type `ty` that holds `operand`.
pub(crate) fn request(out: &mut dyn Streamer, ty: Ty, operand: Operand) -> SymbolId {
    let value = match operand {
        _ if !matches!(ty.bits(), 8 | 16 | 32 | 64) => None,
        Operand::Imm(number) => Some(Value::number(number & ty.mask() as i64)),
        Operand::Symbol(symbol) if symbol.modifier == Modifier::NONE => {
            Some(Value::offset(symbol.symbol, symbol.offset.into()))
        }
        _ => None,
    };
    let Some(value) = value else {
        out.fail(Error::new(
            "a literal pool holds numbers and plain symbols of 1, 2, 4 or 8 bytes",
        ));
        return out.new_label();
    };
    let Literals { requests, planned_labels } = out.literals();
    let label = planned_labels.get(requests.len()).copied().unwrap_or_else(|| out.new_label());
    out.literals().requests.push(Literal { label, value, bytes: ty.bytes() as u8 });
    label
}
