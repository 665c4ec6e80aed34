//! Intrinsics that do to each half of their vectors what a narrower one does.

use dagsmith_desc::portable::{Builder, Defined, Node};

use super::floats::in_current_mode;
use super::one;

/// The names after `avx512.` and before `.512`, and where they differ, the name for 256 bits.
#[rustfmt::skip]
const NARROWER: &[(&str, &str)] = &[
    ("packssdw", ""), ("packsswb", ""), ("packusdw", ""), ("packuswb", ""),
    ("pavg.b", ""), ("pavg.w", ""), ("psad.bw", ""), ("pshuf.b", ""),
    ("pmul.hr.sw", ""), ("pmulh.w", ""), ("pmulhu.w", ""),
    ("pmaddubs.w", "avx2.pmadd.ub.sw"), ("pmaddw.d", "avx2.pmadd.wd"),
    ("vpermilvar.ps", "avx.vpermilvar.ps.256"), ("vpermilvar.pd", "avx.vpermilvar.pd.256"),
];

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (narrower, args) = match words {
        ["aesni", round, "512"] => (format!("aesni.{round}.256"), args),
        ["aesni", round, "256"] => (format!("aesni.{round}"), args),
        ["pclmulqdq", "512"] => ("pclmulqdq.256".into(), args),
        ["pclmulqdq", "256"] => ("pclmulqdq".into(), args),
        ["avx512", op @ ("min" | "max"), format @ ("ps" | "pd"), "512"] => {
            (format!("avx.{op}.{format}.256"), args.split_last()?.1)
        }
        ["avx512", "vfmaddsub", format, "512"] => match in_current_mode(it, args) {
            Ok(args) => (format!("fma.vfmaddsub.{format}.256"), args),
            Err(reason) => return Some(Err(reason)),
        },
        ["avx512", middle @ .., "512"] => {
            let &(name, other) = NARROWER.iter().find(|row| row.0 == middle.join("."))?;
            (if other.is_empty() { format!("avx2.{name}") } else { other.into() }, args)
        }
        _ => return None,
    };
    let shape = it.result_shape();
    one(in_halves(it, &narrower, shape, args))
}

/// The intrinsic `narrower` on the lower half of each vector in `args`, and then on the upper. The
/// whole result has this `shape`.
pub(super) fn in_halves(
    it: &mut dyn Builder,
    narrower: &str,
    (lane, count): (dagsmith_desc::Ty, u32),
    args: &[Node],
) -> Node {
    let [low, high] = [0, 1].map(|half| {
        let part = |&arg: &Node| match it.count(arg) / 2 {
            0 => arg,
            each => it.slice(arg, half * each, 1, each),
        };
        let args: Vec<Node> = args.iter().map(part).collect();
        it.intrinsic(&format!("llvm.x86.{narrower}"), (lane, count.div_ceil(2)), &args)
    });
    it.concat(low, high)
}
