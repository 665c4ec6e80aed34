//! Counting and reversing the bits of an integer of 8, 16, 32 or 64 bits, without instructions for it.

use dagsmith_desc::{Op, Ty};

use crate::combine::tree;
use crate::graph::{Node, NodeFlags};
use crate::legalize::{Legalizer, Typed};

/// Ones in every other group of `size` bits, starting with the lowest.
fn alternating(size: u32) -> u64 {
    u64::MAX / ((1 << size) + 1)
}

/// A de Bruijn sequence: shifted left by each amount below `bits`, it has different top bits.
fn de_bruijn(bits: u32) -> u64 {
    if bits == 32 { 0x077c_b531 } else { 0x0218_a392_cd3d_5dbf }
}

/// `ctpop`, `ctlz`, `cttz`, `bswap` or `bitreverse`.
pub(in crate::legalize) fn expand_bits(legalizer: &mut Legalizer, node: Node, x: Typed) -> Typed {
    let ty = x.ty;
    let bits = x.ty.bits();
    let register = legalizer.container(ty);
    match node.op {
        Op::ctpop => count_ones(legalizer, x),
        Op::ctlz => {
            let smeared =
                (0..bits.ilog2()).fold(x, |x, step| tree!(legalizer, (or x (srl x {1 << step}))));
            tree!(legalizer, (ctpop (not smeared)))
        }
        Op::cttz
            if legalizer.combiner.supports(Op::ctlz, ty)
                && !legalizer.combiner.supports(Op::ctpop, ty) =>
        {
            tree!(legalizer, (sub {legalizer.constant(ty, bits.into())} (ctlz (and (not x) (add x {-1})))))
        }
        Op::cttz
            if bits >= 32
                && legalizer.combiner.supports(Op::mul, register)
                && !legalizer.combiner.supports(Op::ctpop, register) =>
        {
            let count = look_up_lowest_one(legalizer, x);
            match node.flags.contains(NodeFlags::NNEG) {
                true => count,
                false => tree!(legalizer, (select (seteq x 0) bits count)),
            }
        }
        Op::cttz => tree!(legalizer, (ctpop (and (not x) (add x {-1})))),
        Op::bswap => swap_bytes(legalizer, x),
        _ => {
            let bytes = if bits == 8 { x } else { tree!(legalizer, (bswap x)) };
            [4, 2, 1].into_iter().fold(bytes, |x, size| swap_groups(legalizer, x, size))
        }
    }
}

fn swap_groups(legalizer: &mut Legalizer, x: Typed, size: u32) -> Typed {
    let mask = alternating(size);
    tree!(legalizer, (or (and (srl x size) mask) (shl (and x mask) size)))
}

fn swap_bytes(legalizer: &mut Legalizer, x: Typed) -> Typed {
    let bits = x.ty.bits();
    match bits {
        8 => x,
        16 => tree!(legalizer, (rotl x 8)),
        32 => {
            tree!(legalizer, (or (or (srl x 24) (and (srl x 8) 0xff00)) (or (shl (and x 0xff00) 8) (shl x 24))))
        }
        _ => {
            let halves = [8, 16].into_iter().fold(x, |x, size| swap_groups(legalizer, x, size));
            tree!(legalizer, (rotl halves 32))
        }
    }
}

fn count_ones(legalizer: &mut Legalizer, x: Typed) -> Typed {
    let bits = x.ty.bits();
    let pairs = tree!(legalizer, (sub x (and (srl x 1) {alternating(1)})));
    let nibbles =
        tree!(legalizer, (add (and pairs {alternating(2)}) (and (srl pairs 2) {alternating(2)})));
    let bytes = tree!(legalizer, (and (add nibbles (srl nibbles 4)) {alternating(4)}));
    let total = if bits >= 32 && legalizer.combiner.supports(Op::mul, legalizer.container(x.ty)) {
        tree!(legalizer, (mul bytes {u64::MAX / 0xff}))
    } else {
        (3..bits.ilog2()).fold(bytes, |sum, step| tree!(legalizer, (add sum (shl sum {1 << step}))))
    };
    tree!(legalizer, (srl total {bits - 8}))
}

/// The position of the lowest one of `x`, from a table.
fn look_up_lowest_one(legalizer: &mut Legalizer, x: Typed) -> Typed {
    let ty = x.ty;
    let bits = x.ty.bits();
    let sequence = de_bruijn(bits);
    let shift = bits - bits.ilog2();
    let mut table = vec![0; bits as usize];
    for position in 0..bits {
        table[((sequence << position & ty.mask()) >> shift) as usize] = position as u8;
    }
    let index = tree!(legalizer, (srl (mul (and x (neg x)) sequence) shift));
    let start = legalizer.pool_address(&table, 1);
    let address = tree!(legalizer, (add start (zext[start.ty] index)));
    tree!(legalizer, (zext[ty] {legalizer.load_constant(Ty::i8, address, 1)}))
}
