//! AVX-512's arithmetic, comparisons and conversions of floats, in the current rounding mode.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::halves::in_halves;
use super::{merged, one};

/// The last argument of an intrinsic that rounds as any other operation does.
const CURRENT_MODE: i64 = 4;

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
    if let (["mask", "cmp", "ps" | "pd", _], &[x, y, predicate, mask, ..]) = (words, args) {
        let predicate = it.as_number(predicate)? & 15;
        let holds = match PREDICATES[predicate as usize] {
            Some(op) => it.op(op, &[x, y]),
            None => it.number(mask, -i64::from(predicate == 15)),
        };
        return one(it.op(Op::and, &[holds, mask]));
    }
    let operands = in_current_mode(it, args);
    let (lane, _) = it.result_shape();
    let result = match (words, args) {
        ([name, "ps" | "pd", "512"], [values @ .., _]) => {
            let known =
                [("add", Op::fadd), ("sub", Op::fsub), ("mul", Op::fmul), ("div", Op::fdiv)];
            let mut known = known.into_iter().chain([("sqrt", Op::fsqrt), ("vfmadd", Op::fma)]);
            let (_, op) = known.find(|row| row.0 == *name && row.1.arity() == values.len())?;
            it.op(op, values)
        }
        (["sitofp", "round", ..], &[x, _]) => it.convert(Op::sitofp, x, lane),
        (["uitofp", "round", ..], &[x, _]) => it.convert(Op::uitofp, x, lane),
        (["mask", name, "512"], &[x, rest, mask, _]) => {
            let converted = converted(it, name, x)?;
            merged(it, converted, rest, mask)
        }
        (["mask", "rndscale", format, "512"], &[x, how, rest, mask, _]) => {
            if it.as_number(how)? >> 4 != 0 {
                return Some(Err("is supported only for rounding to integers".into()));
            }
            let shape = it.shape(x);
            let rounded = in_halves(it, &format!("avx.round.{format}.256"), shape, &[x, how]);
            merged(it, rounded, rest, mask)
        }
        _ => return None,
    };
    Some(operands.map(|_| vec![result]))
}

fn converted(it: &mut dyn Builder, name: &str, x: Node) -> Option<Node> {
    let narrower = match name {
        "cvtps2pd" => return Some(it.convert(Op::fpext, x, Ty::f64)),
        "cvtpd2ps" => return Some(it.convert(Op::fptrunc, x, Ty::f32)),
        "cvtps2dq" => "avx.cvt.ps2dq.256",
        "cvtpd2dq" => "avx.cvt.pd2dq.256",
        "cvttps2dq" => "avx.cvtt.ps2dq.256",
        "cvttpd2dq" => "avx.cvtt.pd2dq.256",
        _ => return None,
    };
    let shape = (Ty::i32, it.count(x));
    Some(in_halves(it, narrower, shape, &[x]))
}
