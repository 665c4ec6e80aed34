//! AVX-512's operations on the first float of a vector. The other lanes are the first argument's.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::floats::{arithmetic, compared, in_current_mode, reciprocal, rounded};
use super::one;

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (lane, _) = it.result_shape();
    let words = words.strip_prefix(&["avx512"])?;
    let words = words.strip_prefix(&["mask"]).unwrap_or(words);
    let &([name, "ss" | "sd", ..] | [name @ ("cvtss2sd" | "cvtsd2ss"), _]) = words else {
        return None;
    };
    let &[x, y, ref others @ ..] = args else { return None };
    let left = it.lane(x, 0);
    let right = it.lane(y, 0);
    let (result, rounds) = match (name, others) {
        ("vcomi", &[predicate, _]) => {
            let holds = compared(it, left, right, predicate)?;
            return one(it.convert(Op::zext, holds, lane));
        }
        ("cmp", &[predicate, mask, _]) => {
            let holds = compared(it, left, right, predicate)?;
            let holds = it.convert(Op::zext, holds, lane);
            return one(it.op(Op::and, &[holds, mask]));
        }
        ("max" | "min", _) => {
            let order = if name == "max" { Op::fsetogt } else { Op::fsetolt };
            let is_left = it.op(order, &[left, right]);
            (it.op(Op::select, &[is_left, left, right]), false)
        }
        ("rndscale", &[_, _, how, _]) => (rounded(it, right, how)?, false),
        ("rcp14" | "rsqrt14", _) => (reciprocal(it, name, right), false),
        ("cvtss2sd", _) => (it.convert(Op::fpext, right, lane), false),
        ("cvtsd2ss", _) => (it.convert(Op::fptrunc, right, lane), true),
        ("sqrt", _) => (it.op(Op::fsqrt, &[right]), true),
        _ => (it.op(arithmetic(name)?, &[left, right]), true),
    };
    if rounds && let Err(reason) = in_current_mode(it, args) {
        return Some(Err(reason));
    }
    let &[rest, mask, ..] = others else { return None };
    let is_on = it.convert(Op::trunc, mask, Ty::i1);
    let old = it.lane(rest, 0);
    let chosen = it.op(Op::select, &[is_on, result, old]);
    one(with_first(it, x, chosen))
}

/// `x` with the scalar `first` in its first lane.
pub(super) fn with_first(it: &mut dyn Builder, x: Node, first: Node) -> Node {
    let count = it.count(x);
    let everywhere = it.splat(first, count);
    let order: Vec<u32> = [count].into_iter().chain(1..count).collect();
    it.shuffle(x, everywhere, &order)
}
