//! The intrinsics that no row names as LLVM spells them.
//!
//! NEON's are overloaded, and end in their types: `llvm.aarch64.neon.sqadd.v4i16`. [`neon`] turns those
//! types into the operand of a row that serves them all. [`structures`] has the loads and stores.

mod neon;
mod structures;

use dagsmith_desc::lowering::Snippet;
use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Machine, Op, Ty};

/// The words of a name up to the types at its end, and those types.
fn split_types(name: &str) -> (&str, &str) {
    let is_type = |word: &str| {
        let scalar = word.trim_start_matches('v').trim_start_matches(|c: char| c.is_ascii_digit());
        ["i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64", "p0"].contains(&scalar)
    };
    let mut stem = name;
    while let Some((before, _)) = stem.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        stem = before;
    }
    (stem, name[stem.len()..].trim_start_matches('.'))
}

pub(crate) fn define(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (stem, _) = split_types(name.strip_prefix("llvm.aarch64.")?);
    let result = match stem.split_once('.')? {
        ("neon", name) if name.starts_with("ld") || name.starts_with("st") => {
            return structures::define(name, it, args);
        }
        ("neon" | "sisd", name) => {
            let shapes = args.iter().map(|&arg| it.shape(arg)).chain([it.result_shape()]);
            if shapes.into_iter().any(|(lane, _)| matches!(lane, Ty::f16 | Ty::bf16)) {
                return Some(Err("computes on floats of 16 bits, which is not supported".into()));
            }
            neon::define(name, it, args)?
        }
        ("crypto", name) => cryptography(name, it, args)?,
        _ => return None,
    };
    Some(Ok(vec![result]))
}

fn cryptography(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Node> {
    let row = format!("llvm.aarch64.crypto.{name}.*");
    Some(match (name, args) {
        ("eor3s" | "eor3u", &[x, y, z]) => {
            let first = it.op(Op::xor, &[x, y]);
            it.op(Op::xor, &[first, z])
        }
        ("bcaxs" | "bcaxu", &[x, y, z]) => {
            let opposite = it.with_number(Op::xor, z, -1);
            let cleared = it.op(Op::and, &[y, opposite]);
            it.op(Op::xor, &[x, cleared])
        }
        // The word stays in a vector register from one round to the next.
        ("sha1c" | "sha1m" | "sha1p", &[state, word, schedule]) => {
            let word = neon::in_register(it, word);
            it.intrinsic(&row, (Ty::i32, 4), &[state, word, schedule])
        }
        ("sha1h", &[word]) => {
            let word = neon::in_register(it, word);
            let rotated = it.intrinsic(&row, (Ty::i32, 4), &[word]);
            it.lane(rotated, 0)
        }
        _ => return None,
    })
}

/// The assembly for an intrinsic that needs fixed or system registers.
pub(crate) fn snippet(_: &Machine, name: &str) -> Option<Snippet> {
    // C's number for a rounding mode is one more than the machine's, modulo four.
    let (text, constraints) = match name {
        "llvm.readcyclecounter" | "llvm.readsteadycounter" => ("mrs $0, cntvct_el0", "=r"),
        "llvm.get.rounding" | "llvm.flt.rounds" => {
            ("mrs x16, fpcr\nadd w16, w16, #1024, lsl #12\nubfx ${0:w}, w16, #22, #2", "=r")
        }
        "llvm.set.rounding" => {
            ("mrs x16, fpcr\nsub w17, ${0:w}, #1\nbfi x16, x17, #22, #2\nmsr fpcr, x16", "r,~{x17}")
        }
        "llvm.aarch64.get.fpcr" => ("mrs $0, fpcr", "=r"),
        "llvm.aarch64.set.fpcr" => ("msr fpcr, $0", "r"),
        "llvm.aarch64.get.fpsr" => ("mrs $0, fpsr", "=r"),
        "llvm.aarch64.set.fpsr" => ("msr fpsr, $0", "r"),
        "llvm.aarch64.clrex" => ("clrex", "~{memory}"),
        "llvm.aarch64.isb" => ("isb #$0", "i,~{memory}"),
        "llvm.aarch64.dmb" => ("dmb #$0", "i,~{memory}"),
        "llvm.aarch64.dsb" => ("dsb #$0", "i,~{memory}"),
        "llvm.aarch64.hint" => ("hint #$0", "i,~{memory}"),
        "llvm.aarch64.break" => ("brk #$0", "i,~{memory}"),
        // The arguments say whether it is for a store, the cache, whether it streams, and whether it is data.
        "llvm.aarch64.prefetch" => {
            ("prfm #($1 * 16 + (1 - $4) * 8 + $2 * 2 + $3), [$0]", "r,i,i,i,i")
        }
        _ => {
            let (stem, types) = split_types(name.strip_prefix("llvm.aarch64.neon.")?);
            return structures::snippet(stem, types.split('.').next()?);
        }
    };
    Some(Snippet { text, constraints })
}
