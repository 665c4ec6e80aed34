//! Counting and reversing the bits of an integer of 8, 16, 32 or 64 bits, without instructions for it.

use dagsmith_desc::{Op, Ty};

use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Node, NodeFlags};

/// Ones in every other group of `size` bits, starting with the lowest.
fn alternating(size: u32) -> u64 {
    u64::MAX / ((1 << size) + 1)
}

/// A de Bruijn sequence: shifted left by each amount below `bits`, it has different top bits.
fn de_bruijn(bits: u32) -> u64 {
    if bits == 32 { 0x077c_b531 } else { 0x0218_a392_cd3d_5dbf }
}

impl Legalizer<'_, '_> {
    /// `ctpop`, `ctlz`, `cttz`, `bswap` or `bitreverse`.
    pub(super) fn expand_bits(&mut self, node: Node, x: Typed) -> Typed {
        let (ty, bits) = (x.ty, x.ty.bits());
        let register = self.container(ty);
        match node.op {
            Op::ctpop => self.count_ones(x),
            Op::ctlz => {
                let smeared =
                    (0..bits.ilog2()).fold(x, |x, step| tree!(self, (or x (srl x {1 << step}))));
                tree!(self, (ctpop (not smeared)))
            }
            Op::cttz if self.b.supports(Op::ctlz, ty) && !self.b.supports(Op::ctpop, ty) => {
                tree!(self, (sub {self.constant(ty, bits.into())} (ctlz (and (not x) (add x {-1})))))
            }
            Op::cttz
                if bits >= 32
                    && self.b.supports(Op::mul, register)
                    && !self.b.supports(Op::ctpop, register) =>
            {
                let count = self.look_up_lowest_one(x);
                match node.flags.contains(NodeFlags::NNEG) {
                    true => count,
                    false => tree!(self, (select (seteq x 0) bits count)),
                }
            }
            Op::cttz => tree!(self, (ctpop (and (not x) (add x {-1})))),
            Op::bswap => self.swap_bytes(x),
            _ => {
                let bytes = if bits == 8 { x } else { tree!(self, (bswap x)) };
                [4, 2, 1].into_iter().fold(bytes, |x, size| self.swap_groups(x, size))
            }
        }
    }

    fn swap_groups(&mut self, x: Typed, size: u32) -> Typed {
        let mask = alternating(size);
        tree!(self, (or (and (srl x size) mask) (shl (and x mask) size)))
    }

    fn swap_bytes(&mut self, x: Typed) -> Typed {
        let bits = x.ty.bits();
        match bits {
            8 => x,
            16 => tree!(self, (rotl x 8)),
            32 => {
                tree!(self, (or (or (srl x 24) (and (srl x 8) 0xff00)) (or (shl (and x 0xff00) 8) (shl x 24))))
            }
            _ => {
                let halves = [8, 16].into_iter().fold(x, |x, size| self.swap_groups(x, size));
                tree!(self, (rotl halves 32))
            }
        }
    }

    fn count_ones(&mut self, x: Typed) -> Typed {
        let bits = x.ty.bits();
        let pairs = tree!(self, (sub x (and (srl x 1) {alternating(1)})));
        let nibbles =
            tree!(self, (add (and pairs {alternating(2)}) (and (srl pairs 2) {alternating(2)})));
        let bytes = tree!(self, (and (add nibbles (srl nibbles 4)) {alternating(4)}));
        let total = if bits >= 32 && self.b.supports(Op::mul, self.container(x.ty)) {
            tree!(self, (mul bytes {u64::MAX / 0xff}))
        } else {
            (3..bits.ilog2()).fold(bytes, |sum, step| tree!(self, (add sum (shl sum {1 << step}))))
        };
        tree!(self, (srl total {bits - 8}))
    }

    /// The position of the lowest one of `x`, from a table.
    fn look_up_lowest_one(&mut self, x: Typed) -> Typed {
        let (ty, bits) = (x.ty, x.ty.bits());
        let (sequence, shift) = (de_bruijn(bits), bits - bits.ilog2());
        let mut table = vec![0; bits as usize];
        for position in 0..bits {
            table[((sequence << position & ty.mask()) >> shift) as usize] = position as u8;
        }
        let index = tree!(self, (srl (mul (and x (neg x)) sequence) shift));
        let start = self.pool_address(&table, 1);
        let address = tree!(self, (add start (zext[start.ty] index)));
        tree!(self, (zext[ty] {self.load_constant(Ty::i8, address, 1)}))
    }
}
