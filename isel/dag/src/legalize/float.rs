//! Float operations that the machine lacks, or whose type no register class holds.

use dagsmith_desc::{Op, Ty};

use super::encoding::layout;
use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Legality, Node, NodeFlags};

impl Legalizer<'_, '_> {
    /// The float of type `ty` that has `bits`.
    pub(super) fn float_constant(&mut self, ty: Ty, bits: u128) -> Typed {
        let (int, rules) = (ty.as_int(), self.machine.rules());
        if !self.is_legal(ty) {
            return Typed { ty, ..self.constant_from(int, |bit| (bits >> bit) as u64) };
        } else if ty.bits() > 64 {
            return self.pool_constant(ty, bits);
        } else if self.goal < Legality::Operations || self.b.supports(Op::float_constant, ty) {
            return Typed { raw: self.b.dag.leaf(Op::float_constant, ty, bits as i64), ty };
        }
        let (register, value) = (self.container(int), int.wrap(bits as i64));
        let op = if register == int { Op::bitcast } else { Op::float_from_bits };
        if rules.supports(op, ty, register)
            && (bits == 0
                || rules.constant_cost(register, value)
                    <= self.machine.target().hooks.max_float_constant_cost)
        {
            let bits = self.constant(register, value);
            self.on_legal_types(Node::new(op, ty), &[bits])
        } else if bits == 0 && rules.supports(Op::sitofp, ty, self.word) {
            tree!(self, (sitofp[ty] {self.constant(self.word, 0)}))
        } else {
            self.pool_constant(ty, bits)
        }
    }

    /// An operation on or to floats, other than a comparison, that has no pattern.
    pub(super) fn lower_float(&mut self, node: Node, operands: &[Typed]) -> Typed {
        use Op::*;
        let (op, ty, x) = (node.op, node.ty, operands[0]);
        match op {
            fpext | fptrunc => self.convert_float(op, ty, x),
            fptosi | fptoui => self.float_to_integer(op, ty, x),
            sitofp | uitofp => self.integer_to_float(node, x),
            fptosi_sat | fptoui_sat => self.saturate_to_integer(node, x),
            fneg | fabs | fcopysign => self.change_sign(op, x, operands[operands.len() - 1]),
            fmuladd if self.b.supports(fma, ty) => self.lower(Node::new(fma, ty), operands),
            fmuladd => tree!(self, (fadd (fmul x {operands[1]}) {operands[2]})),
            // No wider type holds its sum exactly, so the IR pass `expand-fp` rewrites it.
            fma if ty == Ty::bf16 => self.cannot(&node, operands),
            _ if ty.bits() == 16 => {
                // Twice the precision and two bits more make the second rounding harmless.
                let wide = if op == fma { Ty::f64 } else { Ty::f32 };
                let wider: Vec<_> =
                    operands.iter().map(|&x| tree!(self, (fpext[wide] x))).collect();
                tree!(self, (fptrunc[ty] {self.lower(Node { ty: wide, ..node }, &wider)}))
            }
            fminnum if self.b.supports(fminimumnum, ty) => {
                tree!(self, (fminimumnum x {operands[1]}))
            }
            fmaxnum if self.b.supports(fmaximumnum, ty) => {
                tree!(self, (fmaximumnum x {operands[1]}))
            }
            // Programs expect these to need no library where floats are in hardware.
            fminnum | fmaxnum if ty.bits() <= 64 && self.b.supports(fadd, ty) => {
                let exact = if op == fminnum { fminimumnum } else { fmaximumnum };
                self.float_extreme(exact, x, operands[1])
            }
            fminimum | fmaximum | fminimumnum | fmaximumnum => {
                self.float_extreme(op, x, operands[1])
            }
            _ => self.float_call(op, operands).unwrap_or_else(|| self.cannot(&node, operands)),
        }
    }

    fn change_sign(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        let (ty, int) = (x.ty, x.ty.as_int());
        let (sign, bits) = (self.single_bit(int, int.bits() - 1), self.bitcast(int, x));
        let bits = match op {
            Op::fneg => tree!(self, (xor bits sign)),
            Op::fabs => tree!(self, (and bits (not sign))),
            _ => tree!(self, (or (and bits (not sign)) (and (bitcast[int] y) sign))),
        };
        self.bitcast(ty, bits)
    }

    /// The minima and maxima that order the zeros.
    fn float_extreme(&mut self, op: Op, x: Typed, y: Typed) -> Typed {
        let (ty, int) = (x.ty, x.ty.as_int());
        let is_minimum = matches!(op, Op::fminimum | Op::fminimumnum);
        let (order, merge) =
            if is_minimum { (Op::fsetolt, Op::or) } else { (Op::fsetogt, Op::and) };
        // Equal operands differ at most in their sign bit.
        let tied = tree!(self, (bitcast[ty] ({merge} (bitcast[int] x) (bitcast[int] y))));
        let ordered = tree!(self, (select (fsetoeq x y) tied (select ({order} x y) x y)));
        let nan = self.float_constant(ty, layout(ty).quiet_nan());
        match op {
            Op::fminimum | Op::fmaximum => tree!(self, (select (fsetord x y) ordered nan)),
            _ => tree!(self, (select (fsetord y y) ordered (select (fsetord x x) x nan))),
        }
    }

    fn convert_float(&mut self, op: Op, to: Ty, x: Typed) -> Typed {
        match (x.ty, to) {
            (Ty::bf16, Ty::f32) => {
                tree!(self, (bitcast[to] (shl (anyext[Ty::i32] (bitcast[Ty::i16] x)) 16)))
            }
            (Ty::f16, Ty::f32) => self.widen_half(x),
            (Ty::f16 | Ty::bf16, _) if to.bits() > 16 => {
                tree!(self, (fpext[to] (fpext[Ty::f32] x)))
            }
            (Ty::f16 | Ty::bf16, _) => tree!(self, (fptrunc[to] (fpext[Ty::f32] x))),
            (_, Ty::f16 | Ty::bf16) => self.narrow_to_half(to, x),
            _ => self.conversion_call(op, to, x),
        }
    }

    /// The narrowest legal integer of at least `bits` bits for which `covers` holds.
    fn register_where(&self, bits: u32, covers: impl Fn(Ty) -> bool) -> Option<Ty> {
        [Ty::i8, Ty::i16, Ty::i32, Ty::i64]
            .into_iter()
            .find(|&ty| ty.bits() >= bits && self.is_legal(ty) && covers(ty))
    }

    /// The integer type in which libgcc converts `bits` bits, if it does.
    fn library_integer(&self, bits: u32) -> Option<Ty> {
        (bits <= self.widest_library_integer()).then(|| Ty::int(bits.next_power_of_two().max(32)))
    }

    fn float_to_integer(&mut self, op: Op, to: Ty, x: Typed) -> Typed {
        let (rules, bits, word) = (self.machine.rules(), to.bits(), self.word);
        let signed_bits = bits + u32::from(op == Op::fptoui);
        let on_half = if signed_bits <= 32 { Op::fptosi32 } else { Op::fptoui32 };
        let with = |op, bits| self.register_where(bits, |ty| rules.supports(op, ty, x.ty));
        let result = if bits <= 32 && rules.supports(on_half, word, x.ty) {
            self.on_legal_types(Node::new(on_half, word), &[x])
        } else if let Some(register) = with(Op::fptosi, signed_bits) {
            tree!(self, (fptosi[register] x))
        } else if let Some(register) = with(op, bits) {
            self.convert(op, register, x)
        } else if x.ty.bits() == 16 {
            let wider = tree!(self, (fpext[Ty::f32] x));
            self.convert(op, to, wider)
        } else if with(Op::fptosi, bits).is_some() {
            let limit = self.float_constant(x.ty, layout(x.ty).power_of_two(bits as i32 - 1));
            let large =
                tree!(self, (xor (fptosi[to] (fsub x limit)) {self.single_bit(to, bits - 1)}));
            tree!(self, (select (fsetolt x limit) (fptosi[to] x) large))
        } else if let Some(int) = self.library_integer(bits) {
            self.conversion_call(if int.bits() > bits { Op::fptosi } else { op }, int, x)
        } else {
            self.decode_to_integer(to, x)
        };
        self.resize(Op::trunc, to, result)
    }

    fn integer_to_float(&mut self, node: Node, x: Typed) -> Typed {
        let (to, rules, bits, word) = (node.ty, self.machine.rules(), x.ty.bits(), self.word);
        let op = if node.flags.contains(NodeFlags::NNEG) { Op::sitofp } else { node.op };
        let (how, on_half) =
            if op == Op::sitofp { (Op::sext, Op::si32tofp) } else { (Op::zext, Op::ui32tofp) };
        let with = |op, bits| self.register_where(bits, |ty| rules.supports(op, to, ty));
        if bits <= 32 && rules.supports(on_half, to, word) {
            let held = tree!(self, (anyext[word] {self.resize(how, Ty::i32, x)}));
            self.on_legal_types(Node::new(on_half, to), &[held])
        } else if let Some(register) = with(Op::sitofp, bits + u32::from(op == Op::uitofp)) {
            tree!(self, (sitofp[to] {self.resize(how, register, x)}))
        } else if let Some(register) = with(op, bits) {
            tree!(self, (uitofp[to] {self.resize(how, register, x)}))
        } else if to == Ty::f16 || to == Ty::bf16 && bits <= 24 {
            // An integer that `f32` must round is far beyond the range of `f16`.
            tree!(self, (fptrunc[to] {self.convert(op, Ty::f32, x)}))
        } else if with(Op::sitofp, bits).is_some() && bits >= layout(to).precision() + 3 {
            let half = tree!(self, (sitofp[to] (or (srl x 1) (and x 1))));
            tree!(self, (select (setlt x 0) (fadd half half) (sitofp[to] x)))
        } else if with(Op::sitofp, bits).is_some() && bits <= layout(to).precision() {
            let range = self.float_constant(to, layout(to).power_of_two(bits as i32));
            let zero = self.float_constant(to, 0);
            tree!(self, (fadd (sitofp[to] x) (select (setlt x 0) range zero)))
        } else if let Some(int) = self.library_integer(bits).filter(|_| to != Ty::bf16) {
            let x = self.resize(how, int, x);
            self.conversion_call(op, to, x)
        } else {
            self.encode_integer(to, x, op == Op::sitofp)
        }
    }

    fn saturate_to_integer(&mut self, node: Node, x: Typed) -> Typed {
        let int = if node.suffix == Ty::none { node.ty } else { node.suffix };
        let x = if x.ty.bits() == 16 { tree!(self, (fpext[Ty::f32] x)) } else { x };
        let signed = node.op == Op::fptosi_sat;
        let (layout, magnitude) = (layout(x.ty), int.bits() - u32::from(signed));
        let limit = layout.power_of_two(magnitude as i32);
        let above = self.float_constant(x.ty, limit);
        let below =
            self.float_constant(x.ty, if signed { limit | 1 << (x.ty.bits() - 1) } else { 0 });
        let most = self.low_mask(int, magnitude);
        let exact = self.convert(if signed { Op::fptosi } else { Op::fptoui }, int, x);
        let capped = tree!(self, (select (fsetoge x above) most exact));
        let clamped = tree!(self, (select (fsetogt x below) capped (not most)));
        match signed {
            true => tree!(self, (sext[node.ty] (select (fsetord x x) clamped 0))),
            false => tree!(self, (zext[node.ty] clamped)),
        }
    }
}
