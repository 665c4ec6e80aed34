//! Moves of lanes that a vector or a mask directs, within registers and to and from memory.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::{mask_of, one, padded};

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    match (words.strip_prefix(&["avx512"])?, args) {
        (["permvar", ..], &[x, indices]) => one(looked_up(it, x, indices)),
        (["vpermi2var", ..], &[x, indices, y]) => {
            let both = it.concat(x, y);
            one(looked_up(it, both, indices))
        }
        (["mask", "compress", ..], &[x, rest, mask]) => one(it.compress(x, mask, rest)),
        (["mask", "expand", ..], &[x, rest, mask]) => one(expanded(it, x, rest, mask)),
        (["conflict", ..], &[x]) => one(conflicts(it, x)),
        (["pmultishift", ..], &[starts, x]) => one(bytes_at(it, x, starts)),
        (["vpshufbitqmb", _], &[x, starts]) => {
            let bytes = bytes_at(it, x, starts);
            one(it.convert(Op::trunc, bytes, Ty::i1))
        }
        (["mask", name, ..], &[rest, base, indices, mask, scale]) if name.starts_with("gather") => {
            one(gathered(it, [rest, base, indices, mask, scale])?)
        }
        // The older form, which Rust uses, has an integer for a mask.
        ([name, ..], &[rest, base, indices, mask, scale]) if name.starts_with("gather") => {
            let count = it.count(rest).min(it.count(indices));
            let mask = mask_of(it, mask, count);
            one(gathered(it, [rest, base, indices, mask, scale])?)
        }
        (["mask", name, ..], &[base, mask, indices, x, scale]) if name.starts_with("scatter") => {
            let count = it.count(mask);
            let addresses = addresses(it, base, indices, scale, count)?;
            let own = it.slice(x, 0, 1, count);
            it.masked_store(own, addresses, mask);
            Some(Ok(Vec::new()))
        }
        _ => None,
    }
}

/// For each index that lane of `table`, modulo their number.
fn looked_up(it: &mut dyn Builder, table: Node, indices: Node) -> Node {
    let count = it.count(indices);
    let indices = it.with_number(Op::and, indices, i64::from(it.count(table)) - 1);
    let lane = |place| {
        let index = it.lane(indices, place);
        it.lane_at(table, index)
    };
    let lanes: Vec<Node> = (0..count).map(lane).collect();
    it.vector(&lanes)
}

/// The first lanes of `x`, spread over the places where `mask` holds.
fn expanded(it: &mut dyn Builder, x: Node, rest: Node, mask: Node) -> Node {
    let count = it.count(x);
    let mut next = it.constant(Ty::i32, 0);
    let lane = |place| {
        let own = it.lane_at(x, next);
        let is_on = it.lane(mask, place);
        let step = it.convert(Op::zext, is_on, Ty::i32);
        next = it.op(Op::add, &[next, step]);
        own
    };
    let lanes: Vec<Node> = (0..count).map(lane).collect();
    let spread = it.vector(&lanes);
    it.op(Op::select, &[mask, spread, rest])
}

/// In each lane, a bit for each earlier lane that is equal to it.
fn conflicts(it: &mut dyn Builder, x: Node) -> Node {
    let (lane, count) = it.shape(x);
    let zeros = it.number(x, 0);
    (0..count.min(lane.bits()).min(63)).fold(zeros, |all, earlier| {
        let other = it.slice(x, earlier, 0, count);
        let is_equal = it.op(Op::seteq, &[x, other]);
        let bit = |place: u32| it.constant(lane, i64::from(place > earlier) << earlier);
        let bits: Vec<Node> = (0..count).map(bit).collect();
        let bits = it.vector(&bits);
        let found = it.op(Op::select, &[is_equal, bits, zeros]);
        it.op(Op::or, &[all, found])
    })
}

/// For each byte of `starts`, the eight bits from there on in the same 64 bits of `x`, which wrap around.
fn bytes_at(it: &mut dyn Builder, x: Node, starts: Node) -> Node {
    let [x, starts] = [x, starts].map(|vector| it.bitcast(vector, Ty::i64));
    let zeros = it.number(x, 0);
    let quads = (0..64).step_by(8).fold(zeros, |all, place| {
        let start = it.with_number(Op::srl, starts, place);
        let turned = it.op(Op::rotr, &[x, start]);
        let byte = it.with_number(Op::and, turned, 0xff);
        let placed = it.with_number(Op::shl, byte, place);
        it.op(Op::or, &[all, placed])
    });
    it.bitcast(quads, Ty::i8)
}

fn gathered(it: &mut dyn Builder, [rest, base, indices, mask, scale]: [Node; 5]) -> Option<Node> {
    let count = it.count(mask);
    let addresses = addresses(it, base, indices, scale, count)?;
    let own = it.slice(rest, 0, 1, count);
    let loaded = it.masked_load(addresses, mask, own);
    Some(padded(it, loaded, rest))
}

/// `base` plus `scale` times each of the first `count` signed `indices`.
fn addresses(
    it: &mut dyn Builder,
    base: Node,
    indices: Node,
    scale: Node,
    count: u32,
) -> Option<Node> {
    let scale = it.as_number(scale)?;
    let own = it.slice(indices, 0, 1, count);
    let wide = it.convert(Op::sext, own, Ty::i64);
    let offsets = it.with_number(Op::mul, wide, scale);
    let bases = it.splat(base, count);
    Some(it.op(Op::add, &[bases, offsets]))
}
