//! Float operations that the machine lacks, or whose type no register class holds.

use dagsmith_desc::{Op, Ty};

use crate::combine::tree;
use crate::graph::{Legality, Node, NodeFlags};
use crate::legalize::operations::encoding;
use crate::legalize::operations::encoding::layout;
use crate::legalize::{Legalizer, Typed};

/// The float of type `ty` that has `bits`.
pub(in crate::legalize) fn float_constant(legalizer: &mut Legalizer, ty: Ty, bits: u128) -> Typed {
    let int = ty.as_int();
    let rules = legalizer.machine.rules();
    if !legalizer.is_legal(ty) {
        return Typed { ty, ..legalizer.constant_from(int, |bit| (bits >> bit) as u64) };
    } else if ty.bits() > 64 {
        return legalizer.pool_constant(ty, bits);
    } else if legalizer.goal < Legality::Operations
        || legalizer.combiner.supports(Op::float_constant, ty)
    {
        return Typed { raw: legalizer.combiner.dag.leaf(Op::float_constant, ty, bits as i64), ty };
    }
    let register = legalizer.container(int);
    let value = int.wrap(bits as i64);
    let op = if register == int { Op::bitcast } else { Op::float_from_bits };
    if rules.supports(op, ty, register)
        && (bits == 0
            || rules.constant_cost(register, value)
                <= legalizer.machine.target().hooks.max_float_constant_cost)
    {
        let bits = legalizer.constant(register, value);
        legalizer.on_legal_types(Node::new(op, ty), &[bits])
    } else if bits == 0 && rules.supports(Op::sitofp, ty, legalizer.word) {
        tree!(legalizer, (sitofp[ty] {legalizer.constant(legalizer.word, 0)}))
    } else {
        legalizer.pool_constant(ty, bits)
    }
}

/// An operation on or to floats, other than a comparison, that has no pattern.
pub(in crate::legalize) fn lower_float(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
) -> Typed {
    use Op::*;
    let op = node.op;
    let ty = node.ty;
    let x = operands[0];
    match op {
        fpext | fptrunc => convert_float(legalizer, op, ty, x),
        fptosi | fptoui => float_to_integer(legalizer, op, ty, x),
        sitofp | uitofp => integer_to_float(legalizer, node, x),
        fptosi_sat | fptoui_sat => saturate_to_integer(legalizer, node, x),
        fneg | fabs | fcopysign => change_sign(legalizer, op, x, operands[operands.len() - 1]),
        fmuladd if legalizer.combiner.supports(fma, ty) => {
            legalizer.lower(Node::new(fma, ty), operands)
        }
        fmuladd => tree!(legalizer, (fadd (fmul x {operands[1]}) {operands[2]})),
        // No wider type holds its sum exactly, so the IR pass `expand-fp` rewrites it.
        fma if ty == Ty::bf16 => legalizer.cannot(&node, operands),
        _ if ty.bits() == 16 => {
            // Twice the precision and two bits more make the second rounding harmless.
            let wide = if op == fma { Ty::f64 } else { Ty::f32 };
            let wider: Vec<_> =
                operands.iter().map(|&x| tree!(legalizer, (fpext[wide] x))).collect();
            tree!(legalizer, (fptrunc[ty] {legalizer.lower(Node { ty: wide, ..node }, &wider)}))
        }
        fminnum if legalizer.combiner.supports(fminimumnum, ty) => {
            tree!(legalizer, (fminimumnum x {operands[1]}))
        }
        fmaxnum if legalizer.combiner.supports(fmaximumnum, ty) => {
            tree!(legalizer, (fmaximumnum x {operands[1]}))
        }
        // Programs expect these to need no library where floats are in hardware.
        fminnum | fmaxnum if ty.bits() <= 64 && legalizer.combiner.supports(fadd, ty) => {
            let exact = if op == fminnum { fminimumnum } else { fmaximumnum };
            float_extreme(legalizer, exact, x, operands[1])
        }
        fminimum | fmaximum | fminimumnum | fmaximumnum => {
            float_extreme(legalizer, op, x, operands[1])
        }
        _ => {
            legalizer.float_call(op, operands).unwrap_or_else(|| legalizer.cannot(&node, operands))
        }
    }
}

fn change_sign(legalizer: &mut Legalizer, op: Op, x: Typed, y: Typed) -> Typed {
    let ty = x.ty;
    let int = x.ty.as_int();
    let sign = legalizer.single_bit(int, int.bits() - 1);
    let bits = legalizer.bitcast(int, x);
    let bits = match op {
        Op::fneg => tree!(legalizer, (xor bits sign)),
        Op::fabs => tree!(legalizer, (and bits (not sign))),
        _ => tree!(legalizer, (or (and bits (not sign)) (and (bitcast[int] y) sign))),
    };
    legalizer.bitcast(ty, bits)
}

/// The minima and maxima that order the zeros.
fn float_extreme(legalizer: &mut Legalizer, op: Op, x: Typed, y: Typed) -> Typed {
    let ty = x.ty;
    let int = x.ty.as_int();
    let is_minimum = matches!(op, Op::fminimum | Op::fminimumnum);
    let (order, merge) = if is_minimum { (Op::fsetolt, Op::or) } else { (Op::fsetogt, Op::and) };
    // Equal operands differ at most in their sign bit.
    let tied = tree!(legalizer, (bitcast[ty] ({merge} (bitcast[int] x) (bitcast[int] y))));
    let ordered = tree!(legalizer, (select (fsetoeq x y) tied (select ({order} x y) x y)));
    let nan = float_constant(legalizer, ty, layout(ty).quiet_nan());
    match op {
        Op::fminimum | Op::fmaximum => tree!(legalizer, (select (fsetord x y) ordered nan)),
        _ => tree!(legalizer, (select (fsetord y y) ordered (select (fsetord x x) x nan))),
    }
}

fn convert_float(legalizer: &mut Legalizer, op: Op, to: Ty, x: Typed) -> Typed {
    match (x.ty, to) {
        (Ty::bf16, Ty::f32) => {
            tree!(legalizer, (bitcast[to] (shl (anyext[Ty::i32] (bitcast[Ty::i16] x)) 16)))
        }
        (Ty::f16, Ty::f32) => encoding::widen_half(legalizer, x),
        (Ty::f16 | Ty::bf16, _) if to.bits() > 16 => {
            tree!(legalizer, (fpext[to] (fpext[Ty::f32] x)))
        }
        (Ty::f16 | Ty::bf16, _) => tree!(legalizer, (fptrunc[to] (fpext[Ty::f32] x))),
        (_, Ty::f16 | Ty::bf16) => encoding::narrow_to_half(legalizer, to, x),
        _ => legalizer.conversion_call(op, to, x),
    }
}

/// The narrowest legal integer of at least `bits` bits for which `covers` holds.
fn register_where(legalizer: &Legalizer, bits: u32, covers: impl Fn(Ty) -> bool) -> Option<Ty> {
    [Ty::i8, Ty::i16, Ty::i32, Ty::i64]
        .into_iter()
        .find(|&ty| ty.bits() >= bits && legalizer.is_legal(ty) && covers(ty))
}

/// The integer type in which libgcc converts `bits` bits, if it does.
fn library_integer(legalizer: &Legalizer, bits: u32) -> Option<Ty> {
    (bits <= legalizer.widest_library_integer()).then(|| Ty::int(bits.next_power_of_two().max(32)))
}

fn float_to_integer(legalizer: &mut Legalizer, op: Op, to: Ty, x: Typed) -> Typed {
    let rules = legalizer.machine.rules();
    let bits = to.bits();
    let word = legalizer.word;
    let signed_bits = bits + u32::from(op == Op::fptoui);
    let on_half = if signed_bits <= 32 { Op::fptosi32 } else { Op::fptoui32 };
    let with = |op, bits| register_where(legalizer, bits, |ty| rules.supports(op, ty, x.ty));
    let result = if bits <= 32 && rules.supports(on_half, word, x.ty) {
        legalizer.on_legal_types(Node::new(on_half, word), &[x])
    } else if let Some(register) = with(Op::fptosi, signed_bits) {
        tree!(legalizer, (fptosi[register] x))
    } else if let Some(register) = with(op, bits) {
        legalizer.convert(op, register, x)
    } else if x.ty.bits() == 16 {
        let wider = tree!(legalizer, (fpext[Ty::f32] x));
        legalizer.convert(op, to, wider)
    } else if with(Op::fptosi, bits).is_some() {
        let limit = float_constant(legalizer, x.ty, layout(x.ty).power_of_two(bits as i32 - 1));
        let large = tree!(legalizer, (xor (fptosi[to] (fsub x limit)) {legalizer.single_bit(to, bits - 1)}));
        tree!(legalizer, (select (fsetolt x limit) (fptosi[to] x) large))
    } else if let Some(int) = library_integer(legalizer, bits) {
        legalizer.conversion_call(if int.bits() > bits { Op::fptosi } else { op }, int, x)
    } else {
        encoding::decode_to_integer(legalizer, to, x)
    };
    legalizer.resize(Op::trunc, to, result)
}

fn integer_to_float(legalizer: &mut Legalizer, node: Node, x: Typed) -> Typed {
    let to = node.ty;
    let rules = legalizer.machine.rules();
    let bits = x.ty.bits();
    let word = legalizer.word;
    let op = if node.flags.contains(NodeFlags::NNEG) { Op::sitofp } else { node.op };
    let (how, on_half) =
        if op == Op::sitofp { (Op::sext, Op::si32tofp) } else { (Op::zext, Op::ui32tofp) };
    let with = |op, bits| register_where(legalizer, bits, |ty| rules.supports(op, to, ty));
    if bits <= 32 && rules.supports(on_half, to, word) {
        let held = tree!(legalizer, (anyext[word] {legalizer.resize(how, Ty::i32, x)}));
        legalizer.on_legal_types(Node::new(on_half, to), &[held])
    } else if let Some(register) = with(Op::sitofp, bits + u32::from(op == Op::uitofp)) {
        tree!(legalizer, (sitofp[to] {legalizer.resize(how, register, x)}))
    } else if let Some(register) = with(op, bits) {
        tree!(legalizer, (uitofp[to] {legalizer.resize(how, register, x)}))
    } else if to == Ty::f16 || to == Ty::bf16 && bits <= 24 {
        // An integer that `f32` must round is far beyond the range of `f16`.
        tree!(legalizer, (fptrunc[to] {legalizer.convert(op, Ty::f32, x)}))
    } else if with(Op::sitofp, bits).is_some() && bits >= layout(to).precision() + 3 {
        let half = tree!(legalizer, (sitofp[to] (or (srl x 1) (and x 1))));
        tree!(legalizer, (select (setlt x 0) (fadd half half) (sitofp[to] x)))
    } else if with(Op::sitofp, bits).is_some() && bits <= layout(to).precision() {
        let range = float_constant(legalizer, to, layout(to).power_of_two(bits as i32));
        let zero = float_constant(legalizer, to, 0);
        tree!(legalizer, (fadd (sitofp[to] x) (select (setlt x 0) range zero)))
    } else if let Some(int) = library_integer(legalizer, bits).filter(|_| to != Ty::bf16) {
        let x = legalizer.resize(how, int, x);
        legalizer.conversion_call(op, to, x)
    } else {
        encoding::encode_integer(legalizer, to, x, op == Op::sitofp)
    }
}

fn saturate_to_integer(legalizer: &mut Legalizer, node: Node, x: Typed) -> Typed {
    let int = if node.suffix == Ty::none { node.ty } else { node.suffix };
    let x = if x.ty.bits() == 16 { tree!(legalizer, (fpext[Ty::f32] x)) } else { x };
    let signed = node.op == Op::fptosi_sat;
    let layout = layout(x.ty);
    let magnitude = int.bits() - u32::from(signed);
    let limit = layout.power_of_two(magnitude as i32);
    let above = float_constant(legalizer, x.ty, limit);
    let below =
        float_constant(legalizer, x.ty, if signed { limit | 1 << (x.ty.bits() - 1) } else { 0 });
    let most = legalizer.low_mask(int, magnitude);
    let exact = legalizer.convert(if signed { Op::fptosi } else { Op::fptoui }, int, x);
    let capped = tree!(legalizer, (select (fsetoge x above) most exact));
    let clamped = tree!(legalizer, (select (fsetogt x below) capped (not most)));
    match signed {
        true => tree!(legalizer, (sext[node.ty] (select (fsetord x x) clamped 0))),
        false => tree!(legalizer, (zext[node.ty] clamped)),
    }
}
