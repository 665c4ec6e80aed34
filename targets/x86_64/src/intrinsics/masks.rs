//! The operations on AVX-512's mask registers, which are vectors of `i1` in the IR.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::one;

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    let (["avx512", name @ ("kadd" | "ktestz" | "ktestc"), _], &[x, y]) = (words, args) else {
        return None;
    };
    let integer = Ty::int(it.count(x).min(64));
    let [mut x, y] = [x, y].map(|mask| it.bitcast(mask, integer));
    match *name {
        "kadd" => return one(it.op(Op::add, &[x, y])),
        "ktestc" => x = it.with_number(Op::xor, x, -1),
        _ => {}
    }
    let common = it.op(Op::and, &[x, y]);
    let is_empty = it.with_number(Op::seteq, common, 0);
    one(it.convert(Op::zext, is_empty, Ty::i32))
}
