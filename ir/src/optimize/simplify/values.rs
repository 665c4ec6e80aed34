//! The constructor of values, and the simplifications that need more than a pattern.

use std::hash::{Hash, Hasher};

use super::pattern::{self, Bindings, Term};
use super::{Simplifier, fold};
use crate::BinaryOp::*;
use crate::constant::truncate;
use crate::optimize::analysis::facts::{number, width};
use crate::optimize::analysis::interval::Interval;
use crate::optimize::edit::conversion_step;
use crate::optimize::library;
use crate::{
    BinaryOp, Body, CastOp, Flags, FloatPredicate, IntPredicate, Op, Type, Value, ValueKind,
};

/// How deeply the results of rules are simplified in turn.
pub(super) const MAX_DEPTH: u32 = 8;
const ABSENT: Value = Value(u32::MAX);

/// An operation on up to three values, which need not be an instruction yet.
#[derive(Clone, Copy)]
pub(in crate::optimize) struct Expr {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    values: [Value; 3],
    count: u8,
}

/// What equal expressions share.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key([Value; 3], Type, Op);

/// Few expressions differ only in their operation's details, so those are left out.
impl Hash for Key {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [first, second, third] = self.0;
        state.write_u64(u64::from(first.0) << 32 | u64::from(second.0 ^ third.0.rotate_left(16)));
        std::mem::discriminant(&self.2).hash(state);
    }
}

impl Expr {
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        let values = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(ABSENT));
        Self { op, ty, flags: Flags::empty(), values, count: operands.len() as u8 }
    }

    pub fn of(body: &Body, inst: Value) -> Self {
        let op = body.op(inst).expect("it is an instruction");
        Self::new(op, body.ty(inst), body.operands(inst)).with(body.flags(inst))
    }

    pub fn with(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub fn operands(&self) -> &[Value] {
        &self.values[..self.count.into()]
    }

    /// The same value, with its two operands exchanged.
    fn commuted(mut self) -> Option<Self> {
        match self.op {
            Op::ICmp(predicate) => self.op = Op::ICmp(predicate.swapped()),
            Op::Binary(Add | Mul | And | Or | Xor) => {}
            _ => return None,
        }
        self.values.swap(0, 1);
        Some(self)
    }

    pub(super) fn key(self) -> Key {
        let ordered = self.commuted().filter(|_| self.values[0] > self.values[1]).unwrap_or(self);
        Key(ordered.values, ordered.ty, ordered.op)
    }
}

impl Simplifier<'_> {
    /// The value of `expr`. An instruction is made only if nothing simpler, and nothing equal, will do.
    pub(super) fn make(&mut self, mut expr: Expr) -> Value {
        if let Some(simpler) = self.simplify(&mut expr).or_else(|| self.find(expr)) {
            return simpler;
        }
        let inst = self.editor.emit(self.body, expr.op, expr.ty, expr.operands());
        self.body.set_flags(inst, expr.flags);
        self.computed.insert(expr.key(), inst);
        for &operand in expr.operands() {
            self.add_uses(operand, 1);
        }
        inst
    }

    /// As [`Simplifier::make`], for what the current instruction computes. If an instruction is
    /// needed, that one becomes it and there is no result.
    pub(super) fn revise(&mut self, mut expr: Expr) -> Option<Value> {
        let simpler = self.simplify(&mut expr).or_else(|| self.find(expr));
        if simpler.is_none() {
            let inst = self.editor.origin;
            self.body.set_op(inst, expr.op);
            self.body.set_flags(inst, expr.flags);
            if self.body.operands(inst) != expr.operands() {
                self.body.set_operands(inst, expr.operands());
            }
            self.computed.insert(expr.key(), inst);
        }
        simpler
    }

    /// An instruction above that computes `expr`. It keeps only the flags that `expr` has too.
    pub(super) fn find(&mut self, expr: Expr) -> Option<Value> {
        let found = *self.computed.get(&expr.key())?;
        self.flow.dominates(self.body.block_of(found)?, self.editor.block).then_some(())?;
        self.body.set_flags(found, self.body.flags(found) & expr.flags);
        Some(found)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.make(Expr::new(Op::Binary(op), self.body.ty(left), &[left, right]))
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.body.const_int(self.body.ty(left), right);
        self.binary(op, left, right)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.make(Expr::new(Op::ICmp(predicate), Type::I1, &[left, right]))
    }

    /// The integer `value` as the type `ty`: cut, or made wider by `extension`.
    pub(super) fn resize(&mut self, extension: CastOp, value: Value, ty: Type) -> Value {
        let op =
            if self.body.ty(value).int_bits() > ty.int_bits() { CastOp::Trunc } else { extension };
        if self.body.ty(value) == ty {
            value
        } else {
            self.make(Expr::new(Op::Cast(op), ty, &[value]))
        }
    }

    /// The value of type `ty` with the low bits of `value`.
    pub(super) fn convert(&mut self, mut value: Value, ty: Type) -> Value {
        while self.body.ty(value) != ty {
            let (op, next) = conversion_step(self.cx.module, self.body.ty(value), ty);
            value = self.make(Expr::new(Op::Cast(op), next, &[value]));
        }
        value
    }

    /// Something simpler than `expr`. If there is nothing, `expr` is left in its canonical form.
    fn simplify(&mut self, expr: &mut Expr) -> Option<Value> {
        if let Some(constant) = fold::constant(self.body, expr) {
            return Some(constant);
        }
        if expr.ty.is_vector() {
            if let Some(constant) = self.fold_vector(expr) {
                return Some(constant);
            }
            for operand in &mut expr.values[..expr.count.into()] {
                *operand = self.shared_vector(*operand);
            }
        }
        if self.body.is_constant(expr.values[0]) && !self.is_constant(expr.values[1]) {
            *expr = expr.commuted().unwrap_or(*expr);
        }
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let simpler = self.by_operation(expr).or_else(|| self.by_rule(expr));
        let simpler = simpler.or_else(|| self.through_select(expr));
        self.depth -= 1;
        simpler
    }

    fn is_constant(&self, value: Value) -> bool {
        value == ABSENT || self.body.is_constant(value)
    }

    fn by_operation(&mut self, expr: &mut Expr) -> Option<Value> {
        let [first, second, third] = expr.values;
        match expr.op {
            Op::Binary(op @ (And | Or | LShr | AShr | SDiv | SRem)) => self.by_known_bits(op, expr),
            Op::Binary(FDiv) => {
                let reciprocal = fold::exact_reciprocal(self.body, second)?;
                let product = Expr::new(Op::Binary(FMul), expr.ty, &[first, reciprocal]);
                Some(self.make(product.with(expr.flags)))
            }
            Op::ICmp(predicate) if expr.ty == Type::I1 => self.comparison(predicate, expr),
            Op::FCmp(predicate) if expr.ty == Type::I1 => {
                self.float_comparison(predicate, first, second)
            }
            Op::Cast(op) => self.cast(op, expr),
            Op::Select if second == third => Some(second),
            Op::Select => Some(if self.body.as_uint(first)? == 1 { second } else { third }),
            Op::Freeze => {
                let is_defined = self.body.is(first, Op::Freeze)
                    || matches!(
                        self.body.kind(first),
                        ValueKind::Int(_) | ValueKind::Global { .. }
                    );
                is_defined.then_some(first)
            }
            Op::ExtractElement => self.lane(first, self.body.as_uint(second)?),
            _ => None,
        }
    }

    fn by_rule(&mut self, expr: &Expr) -> Option<Value> {
        let (rule, bindings) = pattern::find(self.body, expr, &|value| self.has_one_use(value))?;
        Some(self.build(&rule.result, &bindings, Some(expr.ty)))
    }

    /// The value of a rule's result, or of a part of it. `expected` is its type, if the context says.
    pub(super) fn build(
        &mut self,
        term: &Term,
        bindings: &Bindings,
        expected: Option<Type>,
    ) -> Value {
        let node = match *term {
            Term::Value(slot) => return bindings.value(slot),
            Term::Node(ref node) => node,
            _ => {
                let ty = expected.expect("a constant stands beside a value");
                return self.body.const_int(ty, bindings.number(term));
            }
        };
        let expected = node.type_of.map(|slot| self.body.ty(bindings.value(slot))).or(expected);
        if let Op::Cast(op) = node.op {
            let operand = self.build(&node.operands[0], bindings, None);
            return self.resize(op, operand, expected.expect("a cast has a type from its context"));
        }
        let is_comparison = matches!(node.op, Op::ICmp(_));
        let mut operands = [ABSENT; 3];
        let mut shared = expected.filter(|_| !is_comparison);
        for (index, operand) in node.operands.iter().enumerate() {
            let is_condition = node.op == Op::Select && index == 0;
            operands[index] =
                self.build(operand, bindings, if is_condition { Some(Type::I1) } else { shared });
            shared = if is_condition { shared } else { Some(self.body.ty(operands[index])) };
        }
        let ty = shared.filter(|_| !is_comparison).unwrap_or(Type::I1);
        self.make(Expr::new(node.op, ty, &operands[..node.operands.len()]).with(node.flags))
    }

    /// An operation with a constant, on a choice between two constants, is another such choice.
    fn through_select(&mut self, expr: &Expr) -> Option<Value> {
        let select = expr.values[0];
        let is_wanted = self.body.is(select, Op::Select)
            && (self.has_one_use(select) || matches!(expr.op, Op::ICmp(_)));
        is_wanted.then_some(())?;
        let [condition, if_true, if_false] = self.body.operand_array(select);
        let [if_true, if_false] = [if_true, if_false].map(|arm| {
            fold::constant(
                self.body,
                &Expr { values: [arm, expr.values[1], expr.values[2]], ..*expr },
            )
        });
        (self.body.ty(condition) == Type::I1).then_some(())?;
        Some(self.make(Expr::new(Op::Select, expr.ty, &[condition, if_true?, if_false?])))
    }

    fn by_known_bits(&mut self, op: BinaryOp, expr: &mut Expr) -> Option<Value> {
        let bits = expr.ty.int_bits().filter(|&bits| bits <= 64)?;
        let [left, right, _] = expr.values;
        let knowledge = self.knowledge();
        let is_non_negative = |value| knowledge.interval(value, bits).is_non_negative();
        let unsigned = match op {
            AShr if is_non_negative(left) => LShr,
            SDiv if is_non_negative(right) && is_non_negative(left) => UDiv,
            SRem if is_non_negative(right) && is_non_negative(left) => URem,
            And | Or | LShr => {
                let constant = self.body.as_uint(right)?;
                let known = knowledge.bits(left);
                let result = match op {
                    And if !known.zeros & !constant == 0 => return Some(left),
                    Or if constant & !known.ones == 0 => return Some(left),
                    And if constant & !(known.zeros | known.ones) == 0 => known.ones & constant,
                    LShr if (!known.zeros).checked_shr(constant.min(64) as u32) == Some(0) => 0,
                    _ => return None,
                };
                return Some(self.body.const_int(expr.ty, result as i64));
            }
            _ => return None,
        };
        Some(self.make(Expr { op: Op::Binary(unsigned), ..*expr }))
    }

    fn comparison(&mut self, predicate: IntPredicate, expr: &mut Expr) -> Option<Value> {
        let [left, right, _] = expr.values;
        let decided = self.knowledge().decide(predicate, left, right);
        if let Some(holds) = decided.or_else(|| self.compare_addresses(predicate, left, right)) {
            return Some(self.body.const_int(Type::I1, holds.into()));
        }
        let ty = self.body.ty(left);
        let holding = Interval::satisfying(predicate, self.body.as_uint(right)?, ty.int_bits()?)?;
        let (canonical, constant) = holding.as_comparison()?;
        if canonical != predicate {
            *expr = Expr::new(
                Op::ICmp(canonical),
                Type::I1,
                &[left, self.body.const_int(ty, constant as i64)],
            );
        }
        None
    }

    /// A comparison with a constant that leaves only one answer, as a NaN or an infinity may.
    fn float_comparison(
        &mut self,
        predicate: FloatPredicate,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        // A predicate has a bit for each outcome under which it holds.
        const GREATER: u8 = 2;
        const LESS: u8 = 4;
        const UNORDERED: u8 = 8;
        const ANY: u8 = 15;
        let constant = match (self.body.ty(right), self.body.kind(right)) {
            (Type::FLOAT, ValueKind::Float(bits)) => f32::from_bits(bits as u32).into(),
            (Type::DOUBLE, ValueKind::Float(bits)) => f64::from_bits(bits as u64),
            _ => return None,
        };
        let possible = match constant {
            _ if constant.is_nan() => UNORDERED,
            f64::INFINITY => ANY - GREATER,
            f64::NEG_INFINITY => ANY - LESS,
            ..=0.0 if library::is_never_negative(self.cx, self.body, left, library::MAX_DEPTH) => {
                ANY - LESS
            }
            _ => return None,
        };
        let holding = predicate as u8 & possible;
        (holding == 0 || holding == possible)
            .then(|| self.body.const_int(Type::I1, (holding != 0).into()))
    }

    fn cast(&mut self, op: CastOp, expr: &mut Expr) -> Option<Value> {
        use CastOp::*;
        let operand = expr.values[0];
        let from = self.body.ty(operand);
        if from == expr.ty {
            return Some(operand);
        }
        if op == ZExt
            && let Some(bits @ 2..=64) = from.int_bits()
            && self.knowledge().interval(operand, bits).is_non_negative()
        {
            expr.flags |= Flags::NNEG;
        }
        if op == PtrToInt
            && expr.ty.is_int()
            && let Some(address) = self.numeric_address(operand)
        {
            return Some(
                self.body.const_words(expr.ty, &[truncate(address, width(self.cx, from)?)]),
            );
        }
        let Op::Cast(inner) = self.body.op(operand)? else { return None };
        let source = self.body.operands(operand)[0];
        let is_same_size =
            width(self.cx, from).is_some() && width(self.cx, from) == width(self.cx, expr.ty);
        match (op, inner) {
            (Bitcast, Bitcast) => Some(self.make(Expr::new(expr.op, expr.ty, &[source]))),
            (FpTrunc, FpExt) => Some(source).filter(|&source| self.body.ty(source) == expr.ty),
            (PtrToInt, IntToPtr) | (IntToPtr, PtrToInt) if is_same_size => {
                Some(source).filter(|&source| self.body.ty(source) == expr.ty)
            }
            _ => None,
        }
    }

    /// The address, if it is null plus a constant, as in an old `offsetof`.
    fn numeric_address(&self, pointer: Value) -> Option<u64> {
        let (base, offset) = self.constant_offset(pointer).unwrap_or((pointer, 0));
        Some(number(self.body, base)?.wrapping_add(offset as u64))
    }

    /// A lane of a constant, or one that was just inserted.
    fn lane(&mut self, mut vector: Value, index: u64) -> Option<Value> {
        let ty = self.body.ty(vector);
        (index < self.cx.module.types().element_count(ty)).then_some(())?;
        for _ in 0..MAX_DEPTH {
            match self.body.kind(vector) {
                ValueKind::Aggregate(lanes) => return Some(lanes[index as usize]),
                ValueKind::Zero => {
                    return Some(self.body.const_zero(self.cx.module.types().scalar(ty)));
                }
                ValueKind::Inst(Op::InsertElement) => {
                    let [below, lane, at] = self.body.operand_array(vector);
                    if self.body.as_uint(at)? == index {
                        return Some(lane);
                    }
                    vector = below;
                }
                _ => break,
            }
        }
        None
    }

    /// A member of a constant, or one that was just inserted or extracted.
    pub(super) fn visit_member(&mut self, inst: Value) -> Option<Value> {
        let mut whole = self.body.operands(inst)[0];
        let ty = self.body.ty(inst);
        for _ in 0..4 * MAX_DEPTH {
            let path = self.body.indices(inst);
            match self.body.kind(whole) {
                ValueKind::Aggregate(members) if path.len() == 1 => {
                    return Some(members[path[0] as usize]);
                }
                ValueKind::Zero => return Some(self.body.const_zero(ty)),
                ValueKind::Undef | ValueKind::Poison => return Some(self.body.const_undef(ty)),
                ValueKind::Inst(Op::InsertValue) => {
                    let [below, member] = self.body.operand_array(whole);
                    let inserted = self.body.indices(whole);
                    if inserted == path {
                        return Some(member);
                    } else if inserted.starts_with(path) || path.starts_with(inserted) {
                        break;
                    }
                    whole = below;
                }
                _ => break,
            }
        }
        self.body.operands_mut(inst)[0] = whole;
        let &[index] = self.body.indices(inst) else { return None };
        let index = self.body.const_int(Type::I32, index.into());
        self.reuse(Expr::new(Op::ExtractValue, ty, &[whole, index]))
    }

    /// An instruction above that computes what the current one does, which `expr` stands for.
    pub(super) fn reuse(&mut self, expr: Expr) -> Option<Value> {
        let found = self.find(expr);
        if found.is_none() {
            self.computed.insert(expr.key(), self.editor.origin);
        }
        found
    }
}
