//! Does an integer operation in a wider type.

use dagsmith_desc::{Op, Ty};

use crate::combine::tree;
use crate::graph::{Node, NodeFlags};
use crate::legalize::operations::expand;
use crate::legalize::{Legalizer, Typed};
use crate::options::Combines;

/// The operator that does `op` on the low half of a 64-bit register.
fn on_low_half(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        shl => shl32,
        srl => srl32,
        sra => sra32,
        rotl => rotl32,
        rotr => rotr32,
        sdiv => sdiv32,
        udiv => udiv32,
        srem => srem32,
        urem => urem32,
        ctlz => ctlz32,
        cttz => cttz32,
        ctpop => ctpop32,
        _ => return None,
    })
}

/// Computes `node` in the type `wide`, where that is better than expanding it in its own.
pub(in crate::legalize) fn promote(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
    wide: Ty,
) -> Typed {
    let promoted = promote_to_half_operator(legalizer, node, operands, wide)
        .or_else(|| promote_arithmetic(legalizer, node, operands, wide))
        .or_else(|| promote_supported(legalizer, node, operands, wide));
    match promoted {
        Some(result) => legalizer.resize(Op::trunc, node.ty, result),
        None => expand::expand(legalizer, node, operands),
    }
}

/// Uses the extending form of an operator where that is free, so that a user which needs the
/// extension does not get a second instruction.
pub(in crate::legalize) fn extend_for_all_users(legalizer: &mut Legalizer, x: Typed) -> Typed {
    let is_free = x.ty == Ty::i32
        && !legalizer.is_legal(x.ty)
        && legalizer.combiner.is_on(Combines::EXTENSIONS)
        && legalizer.combiner.extends_itself(x.raw, x.ty)
        && !legalizer.combiner.known(x.raw).fits_unsigned(legalizer.word, 32);
    if is_free { Typed { ty: x.ty, ..legalizer.resize(Op::sext, legalizer.word, x) } } else { x }
}

fn promote_to_half_operator(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
    wide: Ty,
) -> Option<Typed> {
    let op = on_low_half(node.op)
        .filter(|&op| node.ty == Ty::i32 && legalizer.combiner.supports(op, wide))?;
    // The combiner knows more about the plain shifts, and turns them into these where it pays.
    if matches!(node.op, Op::shl | Op::srl | Op::sra)
        && legalizer.as_constant(operands[1]).is_some()
    {
        return None;
    }
    Some(on_extended(legalizer, Node::new(op, wide), Op::anyext, operands))
}

/// `node` on `operands` that are all extended by `how` to its type.
fn on_extended(legalizer: &mut Legalizer, node: Node, how: Op, operands: &[Typed]) -> Typed {
    let mut extended = [operands[0]; 3];
    for (to, &from) in extended.iter_mut().zip(operands) {
        *to = legalizer.resize(how, node.ty, from);
    }
    legalizer.lower(node, &extended[..operands.len()])
}

/// The operators that are always promoted.
fn promote_arithmetic(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
    wide: Ty,
) -> Option<Typed> {
    use Op::*;
    let op = node.op;
    let bits = node.ty.bits();
    let x = operands[0];
    let y = operands[operands.len() - 1];
    let same = Node::new(op, wide);
    Some(match op {
        add | sub if bits == 1 => on_extended(legalizer, Node::new(xor, wide), anyext, operands),
        or if node.flags.contains(NodeFlags::DISJOINT) && is_small_offset(legalizer, y) => {
            on_extended(legalizer, Node::new(add, wide), anyext, operands)
        }
        and if bits < 32 && legalizer.as_constant(y).is_some() => {
            tree!(legalizer, (and (anyext[wide] x) (zext[wide] y)))
        }
        add | sub | mul | and | or | xor => on_extended(legalizer, same, anyext, operands),
        sext_inreg => on_extended(legalizer, same.with_suffix(node.suffix), anyext, operands),
        assert_sext | assert_zext => legalizer.resize(anyext, wide, x),
        sdiv | srem | smin | smax | abs => on_extended(legalizer, same, sext, operands),
        udiv | urem => on_extended(legalizer, same, zext, operands),
        umin | umax | usubsat => {
            let how = legalizer.cheaper_extension(operands);
            on_extended(legalizer, same, how, operands)
        }
        shl | srl | sra => {
            let how = if op == shl {
                anyext
            } else if op == srl {
                zext
            } else {
                sext
            };
            let amount = if legalizer.is_extended(sext, y) { sext } else { zext };
            tree!(legalizer, ({op} {legalizer.resize(how, wide, x)} {legalizer.resize(amount, wide, y)}))
        }
        uaddsat => {
            let most = legalizer.low_mask(wide, bits);
            tree!(legalizer, (umin (add (zext[wide] x) (zext[wide] y)) most))
        }
        saddsat | ssubsat => {
            let exact = Node::new(if op == saddsat { add } else { sub }, wide);
            let exact = on_extended(legalizer, exact, sext, operands);
            let most = legalizer.low_mask(wide, bits - 1);
            tree!(legalizer, (smax (smin exact most) (not most)))
        }
        mulhu | mulhs | mulhsu => promote_high_product(legalizer, op, x, y, wide),
        _ => return None,
    })
}

fn is_small_offset(legalizer: &Legalizer, y: Typed) -> bool {
    legalizer.as_constant(y).is_some_and(|value| {
        value > 0 && legalizer.combiner.immediate_cost(Op::add, y.ty, value) == 0
    })
}

fn promote_high_product(legalizer: &mut Legalizer, op: Op, x: Typed, y: Typed, wide: Ty) -> Typed {
    let bits = x.ty.bits();
    let how = if op == Op::mulhu { Op::zext } else { Op::sext };
    let y = legalizer.resize(if op == Op::mulhs { Op::sext } else { Op::zext }, wide, y);
    let shift_is_cheaper =
        legalizer.combiner.supports(op, wide) && legalizer.extension_cost(how, x) > 2;
    if 2 * bits <= wide.bits() && !shift_is_cheaper {
        let shift = if op == Op::mulhu { Op::srl } else { Op::sra };
        tree!(legalizer, ({shift} (mul {legalizer.resize(how, wide, x)} y) bits))
    } else {
        tree!(legalizer, ({op} (shl (anyext[wide] x) {wide.bits() - bits}) y))
    }
}

/// The operators whose expansion is shorter in the narrow type, unless `wide` needs none.
fn promote_supported(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
    wide: Ty,
) -> Option<Typed> {
    use Op::*;
    let op = node.op;
    let bits = node.ty.bits();
    let x = operands[0];
    let unused = wide.bits() - bits;
    let counts = matches!(op, ctlz | cttz | ctpop | bswap | bitreverse);
    if !counts
        || !(legalizer.is_wide(wide)
            || legalizer.combiner.supports(op, wide)
            || !bits.is_power_of_two()
            || bits < 8)
    {
        return None;
    }
    let never_zero = node.flags.contains(NodeFlags::NNEG);
    let nonzero = Node::new(op, wide).with_flags(NodeFlags::NNEG);
    Some(match op {
        ctlz if never_zero => {
            let top = tree!(legalizer, (shl (anyext[wide] x) unused));
            legalizer.lower(nonzero, &[top])
        }
        ctlz => tree!(legalizer, (sub (ctlz (zext[wide] x)) unused)),
        cttz if never_zero => on_extended(legalizer, nonzero, anyext, operands),
        cttz => {
            let stopped =
                tree!(legalizer, (or (anyext[wide] x) {legalizer.single_bit(wide, bits)}));
            legalizer.lower(nonzero, &[stopped])
        }
        ctpop => tree!(legalizer, (ctpop (zext[wide] x))),
        _ => {
            tree!(legalizer, (srl {on_extended(legalizer, Node::new(op, wide), anyext, operands)} unused))
        }
    })
}
