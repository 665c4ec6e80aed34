//! AVX-512's arithmetic and comparisons of floats, in the current rounding mode.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::{merged, one};

/// The last argument of an intrinsic that rounds as any other operation does.
pub(super) const CURRENT_MODE: i64 = 4;

/// The comparisons, by the low four bits of their immediate.
#[rustfmt::skip]
const PREDICATES: [Option<Op>; 16] = {
    use Op::*;
    [Some(fsetoeq), Some(fsetolt), Some(fsetole), Some(fsetuno), Some(fsetune), Some(fsetuge), Some(fsetugt), Some(fsetord),
     Some(fsetueq), Some(fsetult), Some(fsetule), None,          Some(fsetone), Some(fsetoge), Some(fsetogt), None]
};

/// `args` without the last, if that asks for no rounding mode of its own.
pub(super) fn in_current_mode<'a>(
    it: &dyn Builder,
    args: &'a [Node],
) -> Result<&'a [Node], String> {
    match args.split_last() {
        Some((&mode, others)) if it.as_number(mode) == Some(CURRENT_MODE) => Ok(others),
        _ => Err("is supported only in the current rounding mode".into()),
    }
}

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let words = words.strip_prefix(&["avx512"])?;
    let (lane, _) = it.result_shape();
    // These round nothing, or say how.
    match (words, args) {
        (["mask", "cmp", "ps" | "pd", _], &[x, y, predicate, mask, ..]) => {
            let holds = compared(it, x, y, predicate)?;
            return one(it.op(Op::and, &[holds, mask]));
        }
        (["mask", "rndscale", "ps" | "pd", _], &[x, how, rest, mask, ..]) => {
            let whole = rounded(it, x, how)?;
            return one(merged(it, whole, rest, mask));
        }
        ([name @ ("rcp14" | "rsqrt14"), "ps" | "pd", _], &[x, rest, mask]) => {
            let estimate = reciprocal(it, name, x);
            return one(merged(it, estimate, rest, mask));
        }
        (["mask", "cvtps2pd", "512"], &[x, rest, mask, _]) => {
            let doubles = it.convert(Op::fpext, x, lane);
            return one(merged(it, doubles, rest, mask));
        }
        _ => {}
    }
    let result = match (words, args) {
        (["sqrt", "ps" | "pd", "512"], &[x, _]) => it.op(Op::fsqrt, &[x]),
        (["vfmadd", "ps" | "pd" | "f32" | "f64", ..], &[x, y, z, _]) => it.op(Op::fma, &[x, y, z]),
        ([name, "ps" | "pd", "512"], &[x, y, _]) => it.op(arithmetic(name)?, &[x, y]),
        (["sitofp", "round", ..], &[x, _]) => it.convert(Op::sitofp, x, lane),
        (["uitofp", "round", ..], &[x, _]) => it.convert(Op::uitofp, x, lane),
        (["mask", "cvtpd2ps", "512"], &[x, rest, mask, _]) => {
            let singles = it.convert(Op::fptrunc, x, lane);
            merged(it, singles, rest, mask)
        }
        _ => return None,
    };
    Some(in_current_mode(it, args).map(|_| vec![result]))
}

pub(super) fn arithmetic(name: &str) -> Option<Op> {
    let known = [("add", Op::fadd), ("sub", Op::fsub), ("mul", Op::fmul), ("div", Op::fdiv)];
    known.into_iter().find(|row| row.0 == name).map(|row| row.1)
}

pub(super) fn compared(it: &mut dyn Builder, x: Node, y: Node, predicate: Node) -> Option<Node> {
    let predicate = it.as_number(predicate)? & 15;
    let op = PREDICATES[predicate as usize];
    let holds = it.op(op.unwrap_or(Op::fsetoeq), &[x, y]);
    Some(if op.is_some() { holds } else { it.number(holds, -i64::from(predicate == 15)) })
}

/// How the low three bits of an immediate ask to round to an integer.
pub(super) fn rounding(how: i64) -> Op {
    match how & 7 {
        0 => Op::froundeven,
        1 => Op::ffloor,
        2 => Op::fceil,
        3 => Op::ftrunc,
        _ => Op::frint,
    }
}

/// `rndscale`. The upper four bits of `how` count the binary places that are kept.
pub(super) fn rounded(it: &mut dyn Builder, x: Node, how: Node) -> Option<Node> {
    let how = it.as_number(how)?;
    let places = how >> 4 & 15;
    if places == 0 {
        return Some(it.op(rounding(how), &[x]));
    }
    let unit = float_number(it, x, f64::from(1 << places));
    let units = it.op(Op::fmul, &[x, unit]);
    let whole = it.op(rounding(how), &[units]);
    let result = it.op(Op::fdiv, &[whole, unit]);
    // A float of this size has no fraction, and its product might overflow.
    let large = float_number(it, x, 53f64.exp2());
    let size = it.op(Op::fabs, &[x]);
    let is_whole = it.op(Op::fsetoge, &[size, large]);
    Some(it.op(Op::select, &[is_whole, x, result]))
}

/// `rcp14` or `rsqrt14`. They promise 14 bits, and this gives all.
pub(super) fn reciprocal(it: &mut dyn Builder, name: &str, x: Node) -> Node {
    let divisor = if name == "rsqrt14" { it.op(Op::fsqrt, &[x]) } else { x };
    let ones = float_number(it, x, 1.0);
    it.op(Op::fdiv, &[ones, divisor])
}

/// `value` in each lane of a vector of singles or doubles with the shape of `like`.
pub(super) fn float_number(it: &mut dyn Builder, like: Node, value: f64) -> Node {
    let is_single = it.shape(like).0 == Ty::f32;
    let bits = if is_single { (value as f32).to_bits().into() } else { value.to_bits() };
    it.number(like, bits as i64)
}
