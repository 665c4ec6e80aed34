//! AVX-512's conversions between floats and integers, and to and from halves.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::floats::{CURRENT_MODE, float_number, in_current_mode, rounding};
use super::halves::in_halves;
use super::scalars::with_first;
use super::{merged, one};

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (lane, count) = it.result_shape();
    match (words.strip_prefix(&["avx512"])?, args) {
        (["mask", "vcvtph2ps", _], &[x, rest, mask, ..]) => {
            let halves = it.bitcast(x, Ty::f16);
            let singles = it.convert(Op::fpext, halves, Ty::f32);
            one(merged(it, singles, rest, mask))
        }
        (["mask", "vcvtps2ph", bits], &[x, how, rest, mask]) => {
            let halves = match *bits {
                "512" => in_halves(it, "vcvtps2ph.256", (lane, count), &[x, how]),
                _ => it.intrinsic(&format!("llvm.x86.vcvtps2ph.{bits}"), (lane, count), &[x, how]),
            };
            let own = it.slice(halves, 0, 1, it.count(x));
            one(merged(it, own, rest, mask))
        }
        (["mask", name @ ("cvtpd2ps" | "cvtqq2ps" | "cvtuqq2ps"), ..], &[x, rest, mask]) => {
            let op = match *name {
                "cvtpd2ps" => Op::fptrunc,
                "cvtqq2ps" => Op::sitofp,
                _ => Op::uitofp,
            };
            let singles = it.convert(op, x, lane);
            one(merged(it, singles, rest, mask))
        }
        (["mask", name, _], &[x, rest, mask, ref mode @ ..]) => {
            let conversion = ToInteger::named(it, name, mode)?;
            let own = it.slice(x, 0, 1, count.min(it.count(x)));
            let integers = conversion.apply(it, own, lane);
            one(merged(it, integers, rest, mask))
        }
        ([name], &[x, mode]) => {
            let conversion = ToInteger::named(it, name, &[mode])?;
            let first = it.lane(x, 0);
            one(conversion.apply(it, first, lane))
        }
        ([name], &[x, integer, _]) if name.starts_with("cvtsi") || name.starts_with("cvtusi") => {
            let op = if name.starts_with("cvtsi") { Op::sitofp } else { Op::uitofp };
            let float = it.convert(op, integer, lane);
            let result = with_first(it, x, float);
            Some(in_current_mode(it, args).map(|_| vec![result]))
        }
        _ => None,
    }
}

/// A conversion of floats to integers.
struct ToInteger {
    rounding: Op,
    is_signed: bool,
}

impl ToInteger {
    /// Reads a name such as `cvttps2udq` or `vcvtsd2si64`, whose last argument may be a rounding `mode`.
    fn named(it: &dyn Builder, name: &str, mode: &[Node]) -> Option<ToInteger> {
        let (from, to) = name.trim_start_matches('v').strip_prefix("cvt")?.split_once('2')?;
        let kind = to.trim_start_matches('u').trim_end_matches(|c: char| c.is_ascii_digit());
        let is_known = matches!(from.trim_start_matches('t'), "ps" | "pd" | "ss" | "sd")
            && matches!(kind, "dq" | "qq" | "si");
        let mode = mode.first().map_or(Some(CURRENT_MODE), |&mode| it.as_number(mode))?;
        let rounding = if from.starts_with('t') { Op::ftrunc } else { rounding(mode) };
        is_known.then_some(ToInteger { rounding, is_signed: !to.starts_with('u') })
    }

    /// A NaN, or a number out of range, gives the least signed integer or the greatest unsigned one.
    fn apply(&self, it: &mut dyn Builder, x: Node, lane: Ty) -> Node {
        let whole = it.op(self.rounding, &[x]);
        let span = f64::from(lane.bits()).exp2();
        let (op, least, indefinite) = match self.is_signed {
            true => (Op::fptosi, -span / 2.0, i64::MIN >> (64 - lane.bits().clamp(1, 64))),
            false => (Op::fptoui, 0.0, -1),
        };
        let [low, high] = [least, least + span].map(|bound| float_number(it, x, bound));
        let is_above = it.op(Op::fsetoge, &[whole, low]);
        let is_below = it.op(Op::fsetolt, &[whole, high]);
        let fits = it.op(Op::and, &[is_above, is_below]);
        let integers = it.convert(op, whole, lane);
        let indefinite = it.number(integers, indefinite);
        it.op(Op::select, &[fits, integers, indefinite])
    }
}
