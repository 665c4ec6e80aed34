//! Arithmetic, logic, comparisons and shifts on vector registers: by the machine's own operator, or
//! else by others that it has.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::shuffle::Wanted;
use super::{VectorLegalizer, ints};
use crate::combine::to_unsigned;
use crate::graph::Value;
use crate::graph::known_bits::low_bits;

impl VectorLegalizer<'_, '_> {
    /// `op` on each lane of registers of one shape.
    pub(super) fn lanewise(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Option<Value> {
        let x = operands[0];
        let y = operands[operands.len().min(2) - 1];
        match op {
            Op::and | Op::or | Op::xor => self.bitwise(op, x, y),
            Op::add
                if let Some((sum, mask)) =
                    self.as_count(shape, x, y).or(self.as_count(shape, y, x)) =>
            {
                self.covered(Op::sub, shape, &[sum, mask])
            }
            _ if self.has_rule(op, shape) => self.covered(op, shape, operands),
            _ if op.is(OpTraits::COMPARES) => self.expand_comparison(op, shape, x, y),
            _ if shape.lane().is_float() => self.expand_float(op, shape, operands),
            _ => self.expand_integer(op, shape, x, y),
        }
    }

    /// `sum` and a comparison, if `one` is the lowest bit of that: adding it is subtracting the mask.
    fn as_count(&self, shape: Ty, sum: Value, one: Value) -> Option<(Value, Value)> {
        let node = &self.dag[one];
        let lowest = (u64::MAX / shape.lane().mask()) as i64;
        (node.op == Op::and && self.as_repeating(node.operand(1)) == Some(lowest)).then_some(())?;
        let mask = node.operand(0);
        let test = &self.dag[self.as_not(mask).unwrap_or(mask)];
        (test.op.is(OpTraits::COMPARES) && test.suffix.lanes() <= shape.lanes())
            .then_some((sum, mask))
    }

    pub(super) fn bitwise(&mut self, op: Op, x: Value, y: Value) -> Option<Value> {
        match (op, self.dag.as_constant(y), self.as_not(x)) {
            (Op::xor, Some(-1), Some(opposite)) => Some(opposite),
            _ => {
                let is_covered = self.machine.rules().supports(op, self.register, Ty::none);
                is_covered.then(|| self.dag.binary(op, x, y))
            }
        }
    }

    /// `op` of `x` and a constant in each lane of `width` bits.
    pub(super) fn with_bits(&mut self, op: Op, x: Value, width: u32, lane: u64) -> Option<Value> {
        let constant = self.repeated(width, lane);
        self.lanewise(op, ints(width), &[x, constant])
    }

    fn not(&mut self, x: Value) -> Option<Value> {
        match self.dag.as_constant(x) {
            Some(bits) => Some(self.repeated(64, !bits as u64)),
            None => self.with_bits(Op::xor, x, 64, u64::MAX),
        }
    }

    fn as_not(&self, x: Value) -> Option<Value> {
        let node = &self.dag[x];
        (node.op == Op::xor && self.dag.as_constant(node.operand(1)) == Some(-1))
            .then(|| node.operand(0))
    }

    /// The bits of `x` where `mask` has ones, and of `y` elsewhere.
    pub(super) fn blend(&mut self, mask: Value, x: Value, y: Value) -> Option<Value> {
        if let Some(opposite) = self.as_not(mask) {
            return self.blend(opposite, y, x);
        }
        let opposite = self.not(mask)?;
        match [x, y].map(|side| self.dag.as_constant(side)) {
            [_, Some(0)] => self.bitwise(Op::and, x, mask),
            [Some(0), _] => self.bitwise(Op::and, y, opposite),
            [Some(-1), _] => self.bitwise(Op::or, y, mask),
            [_, Some(-1)] => self.bitwise(Op::or, x, opposite),
            _ if self.machine.rules().supports(Op::blend, self.register, Ty::none) => {
                Some(self.dag.op(Op::blend, self.register, &[mask, x, y]))
            }
            _ => {
                let x = self.bitwise(Op::and, x, mask)?;
                let y = self.bitwise(Op::and, y, opposite)?;
                self.bitwise(Op::or, y, x)
            }
        }
    }

    fn expand_comparison(&mut self, op: Op, shape: Ty, x: Value, y: Value) -> Option<Value> {
        use Op::*;
        let inverse = op.inverse()?;
        match op {
            _ if self.has_rule(inverse, shape) || matches!(op, fsetueq | fsetuno) => {
                let opposite = self.lanewise(inverse, shape, &[x, y])?;
                self.not(opposite)
            }
            fsetone => {
                let below = self.covered(fsetolt, shape, &[x, y])?;
                let above = self.covered(fsetogt, shape, &[x, y])?;
                self.bitwise(or, below, above)
            }
            fsetord => {
                let [x, y] = [x, y].map(|it| self.covered(fsetoeq, shape, &[it, it]));
                self.bitwise(and, x?, y?)
            }
            setule | setuge if self.has_rule(usubsat, shape) => {
                let excess =
                    self.covered(usubsat, shape, &if op == setule { [x, y] } else { [y, x] })?;
                self.with_bits(seteq, excess, shape.lane().bits(), 0)
            }
            setult | setule | setugt | setuge => {
                let width = shape.lane().bits();
                let [x, y] = [x, y].map(|it| self.with_bits(xor, it, width, 1 << (width - 1)));
                let signed = [setlt, setle, setgt, setge].into_iter();
                let signed = { signed }.find(|&it| to_unsigned(it) == op)?;
                self.lanewise(signed, shape, &[x?, y?])
            }
            _ => None,
        }
    }

    fn expand_float(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Option<Value> {
        let width = shape.lane().bits();
        let x = operands[0];
        let sign = 1 << (width - 1);
        match (op, operands) {
            (Op::fneg, _) => self.with_bits(Op::xor, x, width, sign),
            (Op::fabs, _) => self.with_bits(Op::and, x, width, !sign),
            (Op::fcopysign, &[_, y]) => {
                let signs = self.repeated(width, sign);
                self.blend(signs, y, x)
            }
            (Op::fmuladd, &[_, y, z]) => self.covered(Op::fma, shape, operands).or_else(|| {
                let product = self.covered(Op::fmul, shape, &[x, y])?;
                self.covered(Op::fadd, shape, &[product, z])
            }),
            _ => None,
        }
    }

    fn expand_integer(&mut self, op: Op, shape: Ty, x: Value, y: Value) -> Option<Value> {
        use Op::*;
        let width = shape.lane().bits();
        match op {
            umin | umax if self.has_rule(usubsat, shape) => {
                let excess = self.covered(usubsat, shape, &[x, y])?;
                let (op, operands) =
                    if op == umin { (sub, [x, excess]) } else { (add, [excess, y]) };
                self.covered(op, shape, &operands)
            }
            smin | smax | umin | umax => {
                let order = if matches!(op, smin | smax) { setgt } else { setugt };
                let is_above = self.lanewise(order, shape, &[x, y])?;
                let [x, y] = if matches!(op, smax | umax) { [x, y] } else { [y, x] };
                self.blend(is_above, x, y)
            }
            abs => {
                let sign = self.sign_mask(shape, x)?;
                let flipped = self.bitwise(xor, x, sign)?;
                self.covered(sub, shape, &[flipped, sign])
            }
            uaddsat => {
                let room = self.not(y)?;
                let fitting = self.lanewise(umin, shape, &[x, room])?;
                self.covered(add, shape, &[fitting, y])
            }
            usubsat => {
                let greater = self.lanewise(umax, shape, &[x, y])?;
                self.covered(sub, shape, &[greater, y])
            }
            mul if width == 8 => self.multiply_bytes(x, y),
            bswap => {
                let size = width / 8;
                let mut wanted = Wanted::NOTHING;
                for byte in 0..Ty::v16i8.lanes() {
                    wanted.set(8, byte, 0, byte ^ (size - 1));
                }
                self.rearrange(wanted, x)
            }
            _ => None,
        }
    }

    /// The even and the odd bytes, each by a product of 16 bits.
    fn multiply_bytes(&mut self, x: Value, y: Value) -> Option<Value> {
        let even = self.covered(Op::mul, Ty::v8i16, &[x, y])?;
        let even = self.with_bits(Op::and, even, 16, 0x00ff)?;
        let x = self.shift(Op::srl_by, Ty::v8i16, x, 8)?;
        let y = self.with_bits(Op::and, y, 16, 0xff00)?;
        let odd = self.covered(Op::mul, Ty::v8i16, &[x, y])?;
        self.bitwise(Op::or, even, odd)
    }

    /// Ones in the lanes of `x` that are negative.
    pub(super) fn sign_mask(&mut self, shape: Ty, x: Value) -> Option<Value> {
        let width = shape.lane().bits();
        self.covered_with(Op::sra_by, shape, &[x], (width - 1).into())
            .or_else(|| self.with_bits(Op::setlt, x, width, 0))
    }

    /// `shl_by`, `srl_by` or `sra_by` by a constant that is below the width.
    pub(super) fn shift(&mut self, op: Op, shape: Ty, x: Value, amount: u32) -> Option<Value> {
        let width = shape.lane().bits();
        if amount == 0 {
            return Some(x);
        }
        self.covered_with(op, shape, &[x], amount.into()).or_else(|| match op {
            Op::sra_by => {
                let shifted = self.shift(Op::srl_by, shape, x, amount)?;
                let sign = 1 << (width - 1 - amount);
                let flipped = self.with_bits(Op::xor, shifted, width, sign)?;
                self.with_bits(Op::sub, flipped, width, sign)
            }
            _ if width < 64 => {
                let shifted = self.shift(op, ints(2 * width), x, amount)?;
                let ones = low_bits(width);
                let kept = if op == Op::shl_by { ones << amount } else { ones >> amount };
                self.with_bits(Op::and, shifted, width, kept)
            }
            _ => None,
        })
    }

    /// The high half of each pair of lanes, shifted left by a constant that is at most the width.
    pub(super) fn funnel(
        &mut self,
        shape: Ty,
        [high, low]: [Value; 2],
        amount: u32,
    ) -> Option<Value> {
        match shape.lane().bits() - amount {
            0 => Some(low),
            _ if amount == 0 => Some(high),
            rest => {
                let high = self.shift(Op::shl_by, shape, high, amount)?;
                let low = self.shift(Op::srl_by, shape, low, rest)?;
                self.bitwise(Op::or, high, low)
            }
        }
    }
}
