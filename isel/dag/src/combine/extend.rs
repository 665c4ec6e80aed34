//! Rules for the operators that change or assume a width, and for the other unary ones.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule, tree};
use crate::graph::known_bits::low_bits;
use crate::{Legality, Node, Value};

/// How many operators deep an extension is pushed.
const REACH: u32 = 3;

impl Combiner<'_, '_> {
    pub(super) fn combine_unary(&mut self, node: &Node, x: Value) -> Option<Value> {
        use Op::*;
        let (op, ty, source) = (node.op, node.ty, self.dag[x]);
        match (op, self.op(x)) {
            // No rule leans on a promise of an operand's operand, so a value without one is fixed.
            (freeze, inner)
                if self.legality > Legality::Anything
                    && inner != undef
                    && source.flags.is_empty() =>
            {
                Some(x)
            }
            (bitcast, bitcast) | (float_from_bits, float_bits) | (fneg, fneg) | (bswap, bswap)
                if self.dag.ty(source.operand(0)) == ty =>
            {
                self.require(Combines::ALGEBRA)?;
                rule!(self, "round-trip", { source.operand(0) })
            }
            (float_bits, float_from_bits) if self.dag.ty(source.operand(0)) == ty => {
                self.require(Combines::ALGEBRA)?;
                rule!(self, "round-trip", (sext_inreg[source.ty.as_int()] {source.operand(0)}))
            }
            _ if !self.is_scalar(x) || ty.bits() > 64 => None,
            (sext_inreg, _) => self.combine_sign_extension(ty, node.suffix, x),
            (trunc | zext | sext | anyext, _) => self.combine_resize(op, ty, x),
            (abs, _) if self.is_on(Combines::BITS) && self.is_non_negative(x) => {
                rule!(self, "idle-abs", x)
            }
            (si32tofp | ui32tofp | ctlz32 | cttz32 | ctpop32, _) => {
                self.on_fewer_bits(node, x, low_bits(32))
            }
            (float_from_bits, _) => self.on_fewer_bits(node, x, ty.mask()),
            _ => None,
        }
    }

    fn on_fewer_bits(&mut self, node: &Node, x: Value, bits: u64) -> Option<Value> {
        let needed = self.demand(x, bits);
        if needed != x {
            rule!(self, "demanded-bits", {
                self.make(Node::new(node.op, node.ty).with_suffix(node.suffix), &[needed])
            });
        }
        None
    }

    /// A move between two integer types.
    fn combine_resize(&mut self, op: Op, ty: Ty, x: Value) -> Option<Value> {
        use Op::*;
        self.require(Combines::EXTENSIONS)?;
        let (inner, from) = (self.op(x), self.dag.ty(x));
        if !matches!(inner, trunc | zext | sext | anyext) {
            return match op {
                trunc => self.on_fewer_bits(&Node::new(op, ty), x, ty.mask()),
                _ if self.legality == Legality::Anything => None,
                _ => self.widen_load(op, ty, x),
            };
        }
        let a = self.dag[x].operand(0);
        match (op, inner) {
            _ if !self.is_scalar(a) => None,
            (trunc | anyext, trunc) => rule!(self, "merge-resizes", (anyext[ty] a)),
            (trunc | anyext, _) | (zext | sext, zext) | (sext, sext) => {
                rule!(self, "merge-resizes", { self.convert(inner, ty, a) })
            }
            (zext, trunc)
                if self.dag.ty(a) == ty && self.known(a).fits_unsigned(ty, from.bits()) =>
            {
                rule!(self, "idle-extension", a)
            }
            (sext, trunc) if self.dag.ty(a) == ty && self.known(a).fits_signed(ty, from.bits()) => {
                rule!(self, "idle-extension", a)
            }
            _ => None,
        }
    }

    fn combine_sign_extension(&mut self, ty: Ty, from: Ty, x: Value) -> Option<Value> {
        self.require(Combines::EXTENSIONS)?;
        let known = self.known(x);
        if known.fits_signed(ty, from.bits()) {
            rule!(self, "idle-extension", x);
        } else if from == Ty::i1 && known.fits_unsigned(ty, 1) {
            rule!(self, "extend-truth", (neg x));
        } else if let Some(loaded) = self.extend_load(Op::sextload, ty, from, x) {
            return Some(loaded);
        } else if self.is_logic(x) && self.extends_freely(Op::sext, from, x, REACH) {
            rule!(self, "extend-operands", { self.extend_operands(Op::sext, from, x) });
        }
        let on_half = from == Ty::i32 && self.has_half_operators(ty);
        if let Some((a, amount @ 1..32)) = self.as_immediate(Op::shl, x).filter(|_| on_half) {
            rule!(self, "half-shift", (shl32 a amount));
        } else if let Some((a, amount)) = self.as_immediate(Op::srl, x)
            && amount == i64::from(ty.bits() - from.bits())
        {
            rule!(self, "extend-top", (sra a amount));
        } else if known.zeros >> (from.bits() - 1) & 1 != 0
            && !self.has_cheap_sign_extension(ty, from)
        {
            rule!(self, "extend-positive", (and x {from.mask()}));
        }
        self.on_fewer_bits(&Node::new(Op::sext_inreg, ty).with_suffix(from), x, from.mask())
    }

    /// `x & mask`, where the mask is a zero extension that `x` can do for nothing.
    pub(super) fn mask_as_extension(&mut self, ty: Ty, x: Value, mask: u64) -> Option<Value> {
        let from = [Ty::i8, Ty::i16, Ty::i32].into_iter().find(|from| from.mask() == mask)?;
        if let Some(loaded) = self.extend_load(Op::zextload, ty, from, x) {
            return Some(loaded);
        } else if self.is_on(Combines::EXTENSIONS)
            && self.is_logic(x)
            && self.extends_freely(Op::zext, from, x, REACH)
        {
            rule!(self, "extend-operands", { self.extend_operands(Op::zext, from, x) });
        }
        let (a, b) = self.as_binary(Op::and, x).filter(|_| self.has_one_use(x))?;
        for (load, other) in [(a, b), (b, a)] {
            if self.op(load) == Op::extload && self.extends_freely(Op::zext, from, load, 0) {
                self.require(Combines::EXTENSIONS)?;
                rule!(self, "extend-operands", (and (and load mask) other));
            }
        }
        None
    }

    /// Whether an extension of `x` is the same operator on extended operands.
    fn is_logic(&self, x: Value) -> bool {
        matches!(self.op(x), Op::and | Op::or | Op::xor | Op::select) && self.has_one_use(x)
    }

    /// Whether the operator of `x` has a form that also sign-extends from `from`.
    #[inline]
    pub(crate) fn extends_itself(&self, x: Value, from: Ty) -> bool {
        from == Ty::i32
            && matches!(self.op(x), Op::add | Op::sub | Op::mul | Op::shl)
            && self.has_half_operators(self.dag.ty(x))
    }

    /// Whether extending `x` from `from` by `how` takes no instruction.
    pub(crate) fn extends_freely(&mut self, how: Op, from: Ty, x: Value, reach: u32) -> bool {
        let (node, known) = (self.dag[x], self.known(x));
        let (ty, bits) = (self.dag.ty(x), from.bits());
        if if how == Op::sext { known.fits_signed(ty, bits) } else { known.fits_unsigned(ty, bits) }
        {
            return true;
        }
        match self.op(x) {
            Op::constant => {
                let extended = if how == Op::sext {
                    from.wrap(node.payload)
                } else {
                    node.payload & from.mask() as i64
                };
                self.immediate_cost(Op::and, ty, extended)
                    <= self.immediate_cost(Op::and, ty, node.payload)
            }
            Op::extload => node.suffix == from && self.is_on(Combines::LOADS),
            _ if reach > 0 && self.is_logic(x) => {
                let first = usize::from(node.op == Op::select);
                (first..first + 2)
                    .all(|index| self.extends_freely(how, from, node.operand(index), reach - 1))
            }
            _ => how == Op::sext && self.extends_itself(x, from) && self.has_one_use(x),
        }
    }

    fn extend_operands(&mut self, how: Op, from: Ty, x: Value) -> Value {
        let node = self.dag[x];
        let first = usize::from(node.op == Op::select);
        let [a, b] = [node.operand(first), node.operand(first + 1)].map(|operand| match how {
            Op::sext => tree!(self, (sext_inreg[from] operand)),
            _ => tree!(self, (and operand {from.mask()})),
        });
        if node.op == Op::select {
            self.select(node.operand(0), a, b)
        } else {
            self.binary(node.op, a, b)
        }
    }

    /// Whether one instruction sign-extends a `ty` from `from`.
    pub(crate) fn has_cheap_sign_extension(&self, ty: Ty, from: Ty) -> bool {
        from == Ty::i32 && self.has_half_operators(ty)
            || self.machine.rules().supports(Op::sext_inreg, ty, from)
    }
}
