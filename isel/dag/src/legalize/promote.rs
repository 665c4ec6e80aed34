//! Does an integer operation in a wider type.

use dagsmith_desc::{Op, Ty};

use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Combines, Node, NodeFlags};

/// The operator that does `op` on the low half of a 64-bit register.
fn on_low_half(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        shl => shl32,
        srl => srl32,
        sra => sra32,
        rotl => rotl32,
        rotr => rotr32,
        sdiv => sdiv32,
        udiv => udiv32,
        srem => srem32,
        urem => urem32,
        ctlz => ctlz32,
        cttz => cttz32,
        ctpop => ctpop32,
        _ => return None,
    })
}

impl Legalizer<'_, '_> {
    /// Computes `node` in the type `wide`, where that is better than expanding it in its own.
    pub(super) fn promote(&mut self, node: Node, operands: &[Typed], wide: Ty) -> Typed {
        let promoted = self
            .promote_to_half_operator(node, operands, wide)
            .or_else(|| self.promote_arithmetic(node, operands, wide))
            .or_else(|| self.promote_supported(node, operands, wide));
        match promoted {
            Some(result) => self.resize(Op::trunc, node.ty, result),
            None => self.expand(node, operands),
        }
    }

    /// Has an operator that can extend its result for nothing do so, lest one user get a second
    /// instruction that does.
    pub(super) fn extend_for_all_users(&mut self, x: Typed) -> Typed {
        let is_free = x.ty == Ty::i32
            && !self.is_legal(x.ty)
            && self.b.is_on(Combines::EXTENSIONS)
            && self.b.extends_itself(x.raw, x.ty)
            && !self.b.known(x.raw).fits_unsigned(self.word, 32);
        if is_free { Typed { ty: x.ty, ..self.resize(Op::sext, self.word, x) } } else { x }
    }

    fn promote_to_half_operator(
        &mut self,
        node: Node,
        operands: &[Typed],
        wide: Ty,
    ) -> Option<Typed> {
        let op =
            on_low_half(node.op).filter(|&op| node.ty == Ty::i32 && self.b.supports(op, wide))?;
        // The combiner knows more about the plain shifts, and turns them into these where it pays.
        if matches!(node.op, Op::shl | Op::srl | Op::sra) && self.as_constant(operands[1]).is_some()
        {
            return None;
        }
        Some(self.on_extended(Node::new(op, wide), Op::anyext, operands))
    }

    /// `node` on `operands` that are all extended by `how` to its type.
    fn on_extended(&mut self, node: Node, how: Op, operands: &[Typed]) -> Typed {
        let mut extended = [operands[0]; 3];
        for (to, &from) in extended.iter_mut().zip(operands) {
            *to = self.resize(how, node.ty, from);
        }
        self.lower(node, &extended[..operands.len()])
    }

    /// The operators that are always promoted.
    fn promote_arithmetic(&mut self, node: Node, operands: &[Typed], wide: Ty) -> Option<Typed> {
        use Op::*;
        let (op, bits, x) = (node.op, node.ty.bits(), operands[0]);
        let y = operands[operands.len() - 1];
        let same = Node::new(op, wide);
        Some(match op {
            add | sub if bits == 1 => self.on_extended(Node::new(xor, wide), anyext, operands),
            or if node.flags.contains(NodeFlags::DISJOINT) && self.is_small_offset(y) => {
                self.on_extended(Node::new(add, wide), anyext, operands)
            }
            and if bits < 32 && self.as_constant(y).is_some() => {
                tree!(self, (and (anyext[wide] x) (zext[wide] y)))
            }
            add | sub | mul | and | or | xor => self.on_extended(same, anyext, operands),
            sext_inreg => self.on_extended(same.with_suffix(node.suffix), anyext, operands),
            assert_sext | assert_zext => self.resize(anyext, wide, x),
            sdiv | srem | smin | smax | abs => self.on_extended(same, sext, operands),
            udiv | urem => self.on_extended(same, zext, operands),
            umin | umax | usubsat => {
                let how = self.cheaper_extension(operands);
                self.on_extended(same, how, operands)
            }
            shl | srl | sra => {
                let how = if op == shl {
                    anyext
                } else if op == srl {
                    zext
                } else {
                    sext
                };
                let amount = if self.is_extended(sext, y) { sext } else { zext };
                tree!(self, ({op} {self.resize(how, wide, x)} {self.resize(amount, wide, y)}))
            }
            uaddsat => {
                let most = self.low_mask(wide, bits);
                tree!(self, (umin (add (zext[wide] x) (zext[wide] y)) most))
            }
            saddsat | ssubsat => {
                let exact = Node::new(if op == saddsat { add } else { sub }, wide);
                let (exact, most) =
                    (self.on_extended(exact, sext, operands), self.low_mask(wide, bits - 1));
                tree!(self, (smax (smin exact most) (not most)))
            }
            mulhu | mulhs | mulhsu => self.promote_high_product(op, x, y, wide),
            _ => return None,
        })
    }

    fn is_small_offset(&self, y: Typed) -> bool {
        self.as_constant(y)
            .is_some_and(|value| value > 0 && self.b.immediate_cost(Op::add, y.ty, value) == 0)
    }

    fn promote_high_product(&mut self, op: Op, x: Typed, y: Typed, wide: Ty) -> Typed {
        let bits = x.ty.bits();
        let how = if op == Op::mulhu { Op::zext } else { Op::sext };
        let y = self.resize(if op == Op::mulhs { Op::sext } else { Op::zext }, wide, y);
        let shift_is_cheaper = self.b.supports(op, wide) && self.extension_cost(how, x) > 2;
        if 2 * bits <= wide.bits() && !shift_is_cheaper {
            let shift = if op == Op::mulhu { Op::srl } else { Op::sra };
            tree!(self, ({shift} (mul {self.resize(how, wide, x)} y) bits))
        } else {
            tree!(self, ({op} (shl (anyext[wide] x) {wide.bits() - bits}) y))
        }
    }

    /// The operators whose expansion is shorter in the narrow type, unless `wide` needs none.
    fn promote_supported(&mut self, node: Node, operands: &[Typed], wide: Ty) -> Option<Typed> {
        use Op::*;
        let (op, bits, x) = (node.op, node.ty.bits(), operands[0]);
        let unused = wide.bits() - bits;
        let counts = matches!(op, ctlz | cttz | ctpop | bswap | bitreverse);
        if !counts
            || !(self.is_wide(wide)
                || self.b.supports(op, wide)
                || !bits.is_power_of_two()
                || bits < 8)
        {
            return None;
        }
        let never_zero = node.flags.contains(NodeFlags::NNEG);
        let nonzero = Node::new(op, wide).with_flags(NodeFlags::NNEG);
        Some(match op {
            ctlz if never_zero => {
                let top = tree!(self, (shl (anyext[wide] x) unused));
                self.lower(nonzero, &[top])
            }
            ctlz => tree!(self, (sub (ctlz (zext[wide] x)) unused)),
            cttz if never_zero => self.on_extended(nonzero, anyext, operands),
            cttz => {
                let stopped = tree!(self, (or (anyext[wide] x) {self.single_bit(wide, bits)}));
                self.lower(nonzero, &[stopped])
            }
            ctpop => tree!(self, (ctpop (zext[wide] x))),
            _ => {
                tree!(self, (srl {self.on_extended(Node::new(op, wide), anyext, operands)} unused))
            }
        })
    }
}
