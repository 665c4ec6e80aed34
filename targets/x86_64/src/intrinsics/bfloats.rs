//! AVX512-BF16 and the same conversion of AVX-NE-CONVERT. They take subnormal numbers for zeros.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::{one, padded};

const EXPONENT: i64 = 0x7f80_0000;

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    match (words, args) {
        (["avx512bf16", "cvtneps2bf16", _] | ["vcvtneps2bf16256"], &[x]) => one(narrowed(it, x)),
        (["vcvtneps2bf16128"], &[x]) => {
            let zeros = it.number(x, 0);
            let both = it.concat(x, zeros);
            one(narrowed(it, both))
        }
        (["avx512bf16", "cvtne2ps2bf16", _], &[high, low]) => {
            let both = it.concat(low, high);
            one(narrowed(it, both))
        }
        (["avx512bf16", "mask", "cvtneps2bf16", "128"], &[x, rest, mask]) => {
            let rest = it.bitcast(rest, Ty::i16);
            let own_rest = it.slice(rest, 0, 1, it.count(x));
            let narrow = narrowed(it, x);
            let chosen = it.op(Op::select, &[mask, narrow, own_rest]);
            one(padded(it, chosen, rest))
        }
        (["avx512bf16", "dpbf16ps", _], &[sum, x, y]) => {
            let mut sum = flushed(it, sum);
            for (op, number) in [(Op::and, -0x10000), (Op::shl, 16)] {
                let [x, y] = [x, y].map(|pairs| {
                    let pairs = it.bitcast(pairs, Ty::i32);
                    let single = it.with_number(op, pairs, number);
                    flushed(it, single)
                });
                let next = it.op(Op::fma, &[x, y, sum]);
                sum = flushed(it, next);
            }
            one(sum)
        }
        _ => None,
    }
}

/// The singles whose bits are `x`, with a zero of its sign for each subnormal one.
fn flushed(it: &mut dyn Builder, x: Node) -> Node {
    let bits = it.bitcast(x, Ty::i32);
    let exponent = it.with_number(Op::and, bits, EXPONENT);
    let is_tiny = it.with_number(Op::seteq, exponent, 0);
    let sign = it.with_number(Op::and, bits, i32::MIN.into());
    let chosen = it.op(Op::select, &[is_tiny, sign, bits]);
    it.bitcast(chosen, Ty::f32)
}

/// The upper halves of the singles `x`, rounded to the nearest, or to the even one.
fn narrowed(it: &mut dyn Builder, x: Node) -> Node {
    let x = flushed(it, x);
    let bits = it.bitcast(x, Ty::i32);
    let upper = it.with_number(Op::srl, bits, 16);
    let is_odd = it.with_number(Op::and, upper, 1);
    let half = it.with_number(Op::add, is_odd, 0x7fff);
    let sum = it.op(Op::add, &[bits, half]);
    let rounded = it.with_number(Op::srl, sum, 16);
    let quiet = it.with_number(Op::or, upper, 0x40);
    let is_nan = it.op(Op::fsetuno, &[x, x]);
    let chosen = it.op(Op::select, &[is_nan, quiet, rounded]);
    it.convert(Op::trunc, chosen, Ty::i16)
}
