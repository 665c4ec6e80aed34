//! `getelementptr` as the arithmetic that it stands for.

use super::{Body, Value, ValueKind};
use crate::constant::sign_extend;
use crate::{Op, Types};

/// A variable part of an address: `index`, sign-extended or cut to a pointer's width, times `stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GepTerm {
    /// An integer, or a vector of them.
    pub index: Value,
    /// The size in bytes of what the index steps over; never zero.
    pub stride: u64,
}

#[doc(hidden)]
impl Body {
    /// Splits a `getelementptr` into its first operand, plus each term passed to `term`, plus the
    /// constant offset that is returned, sign-extended from a pointer's width.
    ///
    /// # Panics
    /// If `gep` is not a verified `getelementptr`.
    #[inline]
    pub fn gep_terms(&self, types: &Types, gep: Value, mut term: impl FnMut(GepTerm)) -> i64 {
        let Some(Op::GetElementPtr { source: mut ty }) = self.op(gep) else {
            panic!("the instruction is not a getelementptr")
        };
        let mut offset = 0u64;
        for (position, &index) in self.operands(gep)[1..].iter().enumerate() {
            if position > 0 {
                let outer = ty;
                let field = if outer.is_struct() { self.splat_int(index) } else { Some(0) };
                let field = field.expect("a field's index is constant") as u64;
                ty = types.element(outer, field).expect("the index selects an element");
                if outer.is_struct() {
                    offset = offset.wrapping_add(types.element_offset(outer, field));
                    continue;
                }
            }
            let stride = types.size_of(ty);
            match self.splat_int(index) {
                Some(count) => offset = offset.wrapping_add(stride.wrapping_mul(count as u64)),
                None if stride != 0 => term(GepTerm { index, stride }),
                None => {}
            }
        }
        let space = types.scalar(self.ty(gep)).address_space().unwrap_or(0);
        sign_extend(offset, types.data_layout().pointer_bits_in(space).min(64))
    }

    /// The offset that a `getelementptr` adds, if it is constant.
    #[inline]
    pub fn gep_offset(&self, types: &Types, gep: Value) -> Option<i64> {
        let mut constant = true;
        let offset = self.gep_terms(types, gep, |_| constant = false);
        constant.then_some(offset)
    }

    /// The value sign-extended, if it is an integer constant or a vector of one integer constant.
    #[inline]
    pub(crate) fn splat_int(&self, value: Value) -> Option<i64> {
        self.as_int(value).or_else(|| match self.kind(value) {
            ValueKind::Zero => Some(0),
            ValueKind::Aggregate([first, rest @ ..]) if rest.iter().all(|lane| lane == first) => {
                self.as_int(*first)
            }
            _ => None,
        })
    }
}
