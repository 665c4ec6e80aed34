//! Integer operators in terms of simpler ones, at any width.

use dagsmith_desc::{Op, Ty};

use super::{Legalizer, Typed};
use crate::Node;
use crate::combine::tree;

impl Legalizer<'_, '_> {
    /// Writes the integer operation `node` with other operators.
    pub(super) fn expand(&mut self, node: Node, operands: &[Typed]) -> Typed {
        use Op::*;
        let (op, ty, bits) = (node.op, node.ty, node.ty.bits());
        let (x, y) = (operands[0], operands[operands.len() - 1]);
        let has = |op| self.b.supports(op, ty);
        match op {
            add if has(sub) => tree!(self, (sub x (neg y))),
            sub if has(add) => tree!(self, (add (add x (not y)) 1)),
            and if has(or) && has(xor) => tree!(self, (xor (or x y) (xor x y))),
            and if has(or) => tree!(self, (sub (add x y) (or x y))),
            or if has(and) => tree!(self, (add (sub x (and x y)) y)),
            xor if has(and) => tree!(self, (sub (or x y) (and x y))),
            xor if has(or) => tree!(self, (add (sub (or x y) x) (sub (or x y) y))),
            shl | srl | sra => self.expand_shift(node, x, y),
            sext_inreg => self.expand_sign_extension(x, node.suffix.bits()),
            rotl | rotr => self.expand_funnel(if op == rotl { fshl } else { fshr }, x, x, y),
            fshl | fshr => self.expand_funnel(op, x, operands[1], y),
            mul | sdiv | udiv => self.integer_call(op, x, y),
            srem if has(sdiv) => tree!(self, (sub x (mul (sdiv x y) y))),
            urem if has(udiv) => tree!(self, (sub x (mul (udiv x y) y))),
            srem | urem => self.integer_call(op, x, y),
            mulhu => self.expand_high_product(x, y),
            mulhsu => tree!(self, (sub (mulhu x y) (and {self.sign_of(x)} y))),
            mulhs => tree!(self, (sub (mulhsu x y) (and {self.sign_of(y)} x))),
            smin => tree!(self, (select (setlt x y) x y)),
            smax => tree!(self, (select (setgt x y) x y)),
            umin => tree!(self, (select (setult x y) x y)),
            umax => tree!(self, (select (setugt x y) x y)),
            abs if has(smax) => tree!(self, (smax x (neg x))),
            abs => {
                let sign = self.sign_of(x);
                tree!(self, (sub (xor x sign) sign))
            }
            uaddsat | usubsat | saddsat | ssubsat | ushlsat | sshlsat => {
                self.expand_saturating(op, x, y)
            }
            ctpop | ctlz | cttz | bswap | bitreverse if (8..=64).contains(&bits) => {
                self.expand_bits(node, x)
            }
            _ => self
                .expand_half_operator(node, x, y)
                .unwrap_or_else(|| self.cannot(&node, operands)),
        }
    }

    /// A shift of the low half that the combiner made, on a machine that has only some of them.
    fn expand_half_operator(&mut self, node: Node, x: Typed, y: Typed) -> Option<Typed> {
        let (op, how) = match node.op {
            Op::shl32 => (Op::shl, Op::anyext),
            Op::srl32 => (Op::srl, Op::zext),
            Op::sra32 => (Op::sra, Op::sext),
            _ => return None,
        };
        let low = tree!(self, (trunc[Ty::i32] x));
        Some(tree!(self, (sext_inreg[Ty::i32] ({op} {self.resize(how, x.ty, low)} (and y 31)))))
    }

    fn expand_sign_extension(&mut self, x: Typed, from: u32) -> Typed {
        let unused = x.ty.bits() - from;
        if from == 1 {
            tree!(self, (neg (and x 1)))
        } else if self.shifts_by(Op::shl, x.ty, unused) && self.shifts_by(Op::sra, x.ty, unused) {
            tree!(self, (sra (shl x unused) unused))
        } else {
            let (mask, sign) = (self.low_mask(x.ty, from), self.single_bit(x.ty, from - 1));
            tree!(self, (sub (xor (and x mask) sign) sign))
        }
    }

    /// Whether one pattern shifts by the constant `amount`.
    fn shifts_by(&self, op: Op, ty: Ty, amount: u32) -> bool {
        self.b.supports(op, ty) || self.machine.rules().fits_immediate(op, ty, amount.into())
    }

    fn expand_shift(&mut self, node: Node, x: Typed, amount: Typed) -> Typed {
        let (op, ty, bits) = (node.op, x.ty, x.ty.bits());
        if op == Op::sra && (self.b.supports(Op::srl, ty) || !self.shifts_by(op, ty, 1)) {
            let sign = tree!(self, (neg (srl x {bits - 1})));
            return tree!(self, (xor (srl (xor x sign) amount) sign));
        }
        let Some(count) = self.as_constant(amount) else {
            let steps = (0..bits.ilog2()).map(|bit| 1u32 << bit);
            return steps.fold(
                x,
                |x, step| tree!(self, (select (setne (and amount step) 0) ({op} x step) x)),
            );
        };
        let count = count as u32 % bits;
        match (1..count).rev().find(|&step| self.shifts_by(op, ty, step)) {
            None if op == Op::shl => (0..count).fold(x, |x, _| tree!(self, (add x x))),
            None if op == Op::srl && self.shifts_by(Op::sra, ty, 1) => {
                tree!(self, (and (sra x count) {ty.mask() >> count}))
            }
            None => self.cannot(&node, &[x]),
            Some(_)
                if op != Op::shl
                    && count == bits - 1
                    && self.machine.rules().supports_branch(Op::setlt, ty) =>
            {
                let zero = self.constant(ty, 0);
                let negative =
                    self.b.dag.add(Node::new(Op::setlt, self.word), &[x.raw, zero.raw]).value();
                let set = self.b.constant(ty, if op == Op::srl { 1 } else { -1 });
                let sign =
                    self.b.dag.add(Node::new(Op::select, ty), &[negative, set, zero.raw]).value();
                self.legal(sign)
            }
            Some(step) => {
                let stepped = (0..count / step).fold(x, |x, _| self.binary(op, x, step));
                self.binary(op, stepped, count % step)
            }
        }
    }

    fn expand_funnel(&mut self, op: Op, high: Typed, low: Typed, amount: Typed) -> Typed {
        let (ty, bits) = (high.ty, high.ty.bits());
        if bits == 1 {
            return if op == Op::fshl { high } else { low };
        }
        let modular = bits.is_power_of_two();
        let count = if modular {
            tree!(self, (and amount {bits - 1}))
        } else if self.is_wide(ty) {
            self.small_remainder(amount, bits)
        } else {
            tree!(self, (urem amount bits))
        };
        let (toward, away, opposite) = if op == Op::fshl {
            (Op::shl, Op::srl, Op::rotr)
        } else {
            (Op::srl, Op::shl, Op::rotl)
        };
        let (main, other) = if op == Op::fshl { (high, low) } else { (low, high) };
        let on_half = if opposite == Op::rotr { Op::rotr32 } else { Op::rotl32 };
        let rotates = self.b.supports(opposite, ty)
            || ty == Ty::i32 && self.b.supports(on_half, self.container(ty));
        if high == low && rotates {
            return tree!(self, ({opposite} high (and (neg count) {bits - 1})));
        }
        let lowest = self.words(count)[0];
        let entering = match self.as_constant(if self.is_wide(ty) { lowest } else { count }) {
            Some(0) => return main,
            Some(count) => self.binary(away, other, i64::from(bits) - (count & ty.mask() as i64)),
            None if high == low && modular => {
                tree!(self, ({away} other (and (neg amount) {bits - 1})))
            }
            None if modular => tree!(self, ({away} ({away} other 1) (xor count {bits - 1}))),
            None => {
                tree!(self, ({away} ({away} other 1) (sub {self.constant(ty, (bits - 1).into())} count)))
            }
        };
        tree!(self, (or ({toward} main count) entering))
    }

    fn expand_high_product(&mut self, x: Typed, y: Typed) -> Typed {
        let (ty, bits) = (x.ty, x.ty.bits());
        if !self.b.supports(Op::mul, ty) {
            let double = Ty::int(2 * bits);
            return tree!(self, (trunc[ty] (srl (mul (zext[double] x) (zext[double] y)) bits)));
        }
        let (half, mask) = (bits / 2, ty.mask() >> (bits / 2));
        let [(x0, x1), (y0, y1)] =
            [x, y].map(|v| (tree!(self, (and v mask)), tree!(self, (srl v half))));
        let first = tree!(self, (add (mul x1 y0) (srl (mul x0 y0) half)));
        let second = tree!(self, (add (mul x0 y1) (and first mask)));
        tree!(self, (add (add (mul x1 y1) (srl first half)) (srl second half)))
    }

    fn expand_saturating(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        use Op::*;
        let (result, overflows) = match op {
            uaddsat => self.overflow(uaddo, x, y),
            usubsat => self.overflow(usubo, x, y),
            saddsat => self.overflow(saddo, x, y),
            ssubsat => self.overflow(ssubo, x, y),
            _ => {
                let result = tree!(self, (shl x y));
                (result, tree!(self, (setne ({if op == ushlsat { srl } else { sra }} result y) x)))
            }
        };
        match op {
            uaddsat | ushlsat => self.select(overflows, -1, result),
            usubsat => self.select(overflows, 0, result),
            _ => {
                let most = self.low_mask(x.ty, x.ty.bits() - 1);
                tree!(self, (select overflows (xor {self.sign_of(x)} most) result))
            }
        }
    }

    /// The result of an operator that reports overflow, and that report as an `i1`.
    pub(super) fn overflow(&mut self, op: Op, x: Typed, y: Typed) -> (Typed, Typed) {
        use Op::*;
        let (ty, bits) = (x.ty, x.ty.bits());
        if self.as_constant(x).is_some() && self.as_constant(y).is_none() && op.swapped().is_some()
        {
            return self.overflow(op, y, x);
        } else if self.b.supports(op, ty) && self.as_constant(y) != Some(0) {
            let pair = self.b.dag.add(Node::new(op, ty).with_suffix(self.word), &[x.raw, y.raw]);
            return (self.legal(pair.value()), Typed { raw: pair.second(), ty: Ty::i1 });
        }
        let plain = match op {
            uaddo | saddo => add,
            usubo | ssubo => sub,
            _ => mul,
        };
        let wide = self.container(ty);
        let exact_bits = if plain == mul { 2 * bits } else { bits + 1 };
        if exact_bits <= wide.bits() && !matches!(op, uaddo | usubo) {
            let how = if op == umulo { zext } else { sext };
            let exact =
                tree!(self, ({plain} {self.resize(how, wide, x)} {self.resize(how, wide, y)}));
            let result = self.resize(trunc, ty, exact);
            return (result, tree!(self, (setne {self.resize(how, wide, result)} exact)));
        }
        let result = self.binary(plain, x, y);
        let overflows = match (op, self.as_constant(y)) {
            (uaddo, Some(1)) => tree!(self, (seteq result 0)),
            (uaddo, Some(-1)) => tree!(self, (setne x 0)),
            (uaddo, _) => tree!(self, (setult result x)),
            (usubo, _) => tree!(self, (setult x y)),
            (saddo, _) => tree!(self, (xor (setlt result x) (setlt y 0))),
            (ssubo, _) => tree!(self, (xor (setlt result x) (setgt y 0))),
            (umulo, _) => tree!(self, (setne (mulhu x y) 0)),
            _ => tree!(self, (setne (mulhs x y) {self.sign_of(result)})),
        };
        (result, overflows)
    }
}
