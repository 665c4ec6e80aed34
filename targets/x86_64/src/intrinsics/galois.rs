//! GFNI: bytes as the elements of AES's field, and as vectors of bits.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::one;

/// The field's polynomial, without its x<sup>8</sup>.
const POLYNOMIAL: i64 = 0x1b;

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    match (words, args) {
        (["vgf2p8mulb", _], &[x, y]) => one(product(it, x, y)),
        (["vgf2p8affineqb", _], &[x, matrix, offset]) => one(affine(it, x, matrix, offset)),
        (["vgf2p8affineinvqb", _], &[x, matrix, offset]) => {
            let inverse = inverse(it, x);
            one(affine(it, inverse, matrix, offset))
        }
        _ => None,
    }
}

/// Ones in the bytes of `x` whose bit number `bit` is set.
fn where_set(it: &mut dyn Builder, x: Node, bit: i64) -> Node {
    let raised = it.with_number(Op::shl, x, 7 - bit);
    it.with_number(Op::sra, raised, 7)
}

fn product(it: &mut dyn Builder, mut x: Node, y: Node) -> Node {
    let mut sum = it.number(x, 0);
    for bit in 0..8 {
        let is_taken = where_set(it, y, bit);
        let term = it.op(Op::and, &[x, is_taken]);
        sum = it.op(Op::xor, &[sum, term]);
        let overflows = where_set(it, x, 7);
        let reduction = it.with_number(Op::and, overflows, POLYNOMIAL);
        let doubled = it.op(Op::add, &[x, x]);
        x = it.op(Op::xor, &[doubled, reduction]);
    }
    sum
}

/// `x` to the power 254, which is the product of its powers 2, 4 and so on to 128.
fn inverse(it: &mut dyn Builder, x: Node) -> Node {
    let mut power = product(it, x, x);
    let mut all = power;
    for _ in 0..6 {
        power = product(it, power, power);
        all = product(it, all, power);
    }
    all
}

/// Each byte of `x` times the matrix in the same 64 bits, whose last byte gives bit 0, plus `offset`.
fn affine(it: &mut dyn Builder, x: Node, matrix: Node, offset: Node) -> Node {
    let [x, matrix] = [x, matrix].map(|vector| it.bitcast(vector, Ty::i8));
    let count = it.count(x);
    let mut result = it.splat(offset, count);
    for bit in 0..8 {
        let order: Vec<u32> = (0..count).map(|byte| byte / 8 * 8 + 7 - bit).collect();
        let row = it.shuffle(matrix, matrix, &order);
        let mut parity = it.op(Op::and, &[x, row]);
        for distance in [4, 2, 1] {
            let upper = it.with_number(Op::srl, parity, distance);
            parity = it.op(Op::xor, &[parity, upper]);
        }
        let lowest = it.with_number(Op::and, parity, 1);
        let placed = it.with_number(Op::shl, lowest, bit.into());
        result = it.op(Op::xor, &[result, placed]);
    }
    result
}
