//! The intrinsics that have no instruction here, each made of other operations: those of AVX-512, GFNI
//! and VNNI, which libraries keep behind a test of the CPU, and sums with a carry.

mod bfloats;
mod conversions;
mod fields;
mod floats;
mod galois;
mod halves;
mod integers;
mod lanes;
mod masks;
mod scalars;

use dagsmith_desc::portable::{Builder, Defined, Node};

type Definition = fn(&[&str], &mut dyn Builder, &[Node]) -> Option<Defined>;

/// Each of these gets the name as its words between the dots, and knows some names.
const DEFINITIONS: [Definition; 10] = [
    halves::define,
    fields::define,
    bfloats::define,
    integers::define,
    lanes::define,
    masks::define,
    floats::define,
    scalars::define,
    conversions::define,
    galois::define,
];

pub(crate) fn define(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let words: Vec<&str> = name.strip_prefix("llvm.x86.")?.split('.').collect();
    DEFINITIONS.iter().find_map(|define| define(&words, it, args))
}

fn one(result: Node) -> Option<Defined> {
    Some(Ok(vec![result]))
}

/// The first `count` bits of the integer `mask`, as a vector.
fn mask_of(it: &mut dyn Builder, mask: Node, count: u32) -> Node {
    let bits = it.bitcast(mask, dagsmith_desc::Ty::i1);
    it.slice(bits, 0, 1, count)
}

/// The lanes of `x`, and after them zeros until it has as many as `like`.
fn padded(it: &mut dyn Builder, x: Node, like: Node) -> Node {
    let own = it.count(x);
    let zeros = it.number(x, 0);
    let order: Vec<u32> = (0..it.count(like)).map(|index| index.min(own)).collect();
    it.shuffle(x, zeros, &order)
}

/// `x` in the lanes where the integer `mask` has a one, and `rest` in the others that `x` has.
fn merged(it: &mut dyn Builder, x: Node, rest: Node, mask: Node) -> Node {
    let count = it.count(x);
    let mask = mask_of(it, mask, count);
    let own_rest = it.slice(rest, 0, 1, count);
    let chosen = it.op(dagsmith_desc::Op::select, &[mask, x, own_rest]);
    padded(it, chosen, rest)
}
