//! What is known of integers and pointers: from how they are computed, and from the branches that
//! lead to where they are used.

use super::incoming;
use super::interval::Interval;
use crate::BinaryOp::*;
use crate::constant::{sign_extend, truncate};
use crate::optimize::Context;
use crate::{
    Block, Body, CastOp, Flags, FnFlags, IntPredicate, IntRange, Linkage, Op, ParamAttrs,
    ParamFlags, Type, Value, ValueKind,
};

/// How many operations a question looks through.
const MAX_DEPTH: u32 = 4;
/// How many facts about one value it looks at, and how many edges of a phi.
const MAX_BREADTH: usize = 8;
/// Finding the case that leads to a block takes a look at each.
const MAX_CASES: usize = 256;
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
enum Claim {
    Within(Interval),
    /// The subject stands in this relation to another value.
    Compares(IntPredicate, Value),
}

struct Fact {
    subject: Value,
    claim: Claim,
    /// The fact about the same subject that was added before this one.
    earlier: u32,
}

/// A stack of the facts that hold at some point.
#[derive(Default)]
pub struct Facts {
    stack: Vec<Fact>,
    latest: Vec<u32>,
}

/// The width of an integer or a pointer that fits 64 bits.
pub fn width(cx: Context, ty: Type) -> Option<u32> {
    let of_pointer = || Some(cx.module.data_layout().pointer_bits_in(ty.address_space()?));
    ty.int_bits().or_else(of_pointer).filter(|&bits| bits <= 64)
}

/// The value of a small integer constant, or of a null pointer.
pub fn number(body: &Body, value: Value) -> Option<u64> {
    match body.kind(value) {
        ValueKind::Int(bits) => Some(bits),
        ValueKind::Zero if body.ty(value) == Type::PTR => Some(0),
        _ => None,
    }
}

impl Facts {
    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Forgets what was added since `mark`.
    pub fn rewind(&mut self, mark: usize) {
        for fact in self.stack.drain(mark..).rev() {
            self.latest[fact.subject.index()] = fact.earlier;
        }
    }

    fn add(&mut self, subject: Value, claim: Claim) {
        if self.latest.len() <= subject.index() {
            self.latest.resize(2 * subject.index() + 1, NONE);
        }
        let earlier = std::mem::replace(&mut self.latest[subject.index()], self.stack.len() as u32);
        self.stack.push(Fact { subject, claim, earlier });
    }

    fn about(&self, subject: Value) -> impl Iterator<Item = Claim> {
        let latest = self.latest.get(subject.index()).and_then(|&at| self.stack.get(at as usize));
        let facts = std::iter::successors(latest, |fact| self.stack.get(fact.earlier as usize));
        facts.take(MAX_BREADTH).map(|fact| fact.claim)
    }

    /// The number that `subject` has been found to be.
    #[inline]
    pub fn only_value(&self, subject: Value) -> Option<u64> {
        match self.stack.get(*self.latest.get(subject.index())? as usize)?.claim {
            Claim::Within(interval) => interval.only(),
            Claim::Compares(..) => None,
        }
    }

    /// Adds what holds when control has gone from `from` to `to`.
    pub fn assume_edge(&mut self, cx: Context, body: &Body, from: Block, to: Block) {
        let branch = body.terminator(from);
        match (body.op(branch), body.targets(branch)) {
            (Some(Op::CondBr), &[first, second]) if first != second => {
                let truth = Interval::single((to == first).into(), 1);
                self.assume(cx, body, body.operands(branch)[0], truth, MAX_DEPTH);
            }
            (Some(Op::Switch), targets) if targets[0] != to && targets.len() <= MAX_CASES => {
                let subject = body.operands(branch)[0];
                let Some(bits) = width(cx, body.ty(subject)) else { return };
                let cases = body.cases(branch).filter(|case| case.1 == to);
                let values = cases.filter_map(|case| body.as_uint(case.0));
                let [least, greatest] =
                    values.fold([u64::MAX, 0], |[low, high], it| [low.min(it), high.max(it)]);
                self.assume(cx, body, subject, Interval::between(least, greatest, bits), MAX_DEPTH);
            }
            _ => {}
        }
    }

    /// Adds that `subject` is in `interval`, and what follows for its operands.
    fn assume(&mut self, cx: Context, body: &Body, subject: Value, interval: Interval, depth: u32) {
        if body.is_constant(subject) || depth == 0 {
            return;
        }
        self.add(subject, Claim::Within(interval));
        let truth = interval.only().filter(|_| interval.bits == 1);
        let mut follows = |operand, interval| self.assume(cx, body, operand, interval, depth - 1);
        match (body.op(subject), body.operands(subject)) {
            (Some(Op::Binary(op @ (And | Or))), &[left, right])
                if truth == Some((op == And).into()) =>
            {
                follows(left, interval);
                follows(right, interval);
            }
            (Some(Op::Binary(Add)), &[left, right]) => {
                if let Some(added) = body.as_uint(right) {
                    follows(left, interval.shifted(added.wrapping_neg()));
                }
            }
            (Some(Op::Cast(op @ (CastOp::ZExt | CastOp::SExt))), &[narrow]) => {
                let Some(bits) = width(cx, body.ty(narrow)) else { return };
                let possible = extended(op, Interval::full(bits), interval.bits);
                follows(narrow, interval.intersection(possible).truncated(bits));
            }
            (Some(Op::ICmp(predicate)), &[left, right]) => {
                let Some((truth, bits)) = truth.zip(width(cx, body.ty(left))) else { return };
                let predicate = if truth == 1 { predicate } else { predicate.inverse() };
                if let Some(constant) = number(body, right) {
                    if let Some(interval) = Interval::satisfying(predicate, constant, bits) {
                        follows(left, interval);
                    }
                } else {
                    self.add(left, Claim::Compares(predicate, right));
                    self.add(right, Claim::Compares(predicate.swapped(), left));
                }
            }
            _ => {}
        }
    }
}

fn extended(op: CastOp, interval: Interval, bits: u32) -> Interval {
    if op == CastOp::ZExt { interval.zero_extended(bits) } else { interval.sign_extended(bits) }
}

/// The bits that are the same in every value that something can have.
#[derive(Clone, Copy, Default)]
pub struct KnownBits {
    pub zeros: u64,
    pub ones: u64,
}

impl KnownBits {
    fn common(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    fn at_most(greatest: u64) -> Self {
        Self { zeros: !u64::MAX.checked_shr(greatest.leading_zeros()).unwrap_or(0), ones: 0 }
    }

    fn map(self, change: impl Fn(u64) -> u64) -> Self {
        Self { zeros: change(self.zeros), ones: change(self.ones) }
    }
}

/// Answers questions about values at one point.
#[derive(Clone, Copy)]
pub struct Knowledge<'a> {
    pub cx: Context<'a>,
    pub body: &'a Body,
    pub facts: &'a Facts,
    /// If the point is in a block that is known to have been entered by this edge.
    pub edge: Option<(Block, Block)>,
}

impl Knowledge<'_> {
    fn translated(&self, value: Value) -> Value {
        match self.edge {
            Some((from, to))
                if self.body.is(value, Op::Phi) && self.body.block_of(value) == Some(to) =>
            {
                incoming(self.body, value, from)
            }
            _ => value,
        }
    }

    /// The known bits of an integer. Those above its width are zeros.
    pub fn bits(&self, value: Value) -> KnownBits {
        self.bits_within(value, MAX_DEPTH)
    }

    fn bits_within(&self, value: Value, depth: u32) -> KnownBits {
        let value = self.translated(value);
        let body = self.body;
        let Some(bits) = body.ty(value).int_bits().filter(|&bits| bits <= 64) else {
            return KnownBits::default();
        };
        let known = match body.kind(value) {
            ValueKind::Int(constant) => KnownBits { zeros: !constant, ones: constant },
            ValueKind::Inst(op) if depth > 0 => self.bits_of(value, op, bits, depth - 1),
            _ => KnownBits::default(),
        };
        let mask = truncate(u64::MAX, bits);
        KnownBits { zeros: known.zeros | !mask, ones: known.ones & mask }
    }

    fn bits_of(&self, inst: Value, op: Op, bits: u32, depth: u32) -> KnownBits {
        let body = self.body;
        let operands = body.operands(inst);
        let of = |index: usize| self.bits_within(operands[index], depth);
        let constant = operands.get(1).and_then(|&right| body.as_uint(right));
        let shift = constant.filter(|&amount| amount < bits.into());
        match (op, shift) {
            (Op::Binary(op @ (And | Or | Xor)), _) => {
                let [left, right] = [of(0), of(1)];
                let both = left.common(right);
                match op {
                    And => KnownBits { zeros: left.zeros | right.zeros, ones: both.ones },
                    Or => KnownBits { zeros: both.zeros, ones: left.ones | right.ones },
                    _ => KnownBits {
                        zeros: both.zeros | both.ones,
                        ones: left.zeros & right.ones | left.ones & right.zeros,
                    },
                }
            }
            (Op::Binary(Shl), Some(amount)) => {
                let left = of(0);
                KnownBits { zeros: !(!left.zeros << amount), ones: left.ones << amount }
            }
            (Op::Binary(LShr), Some(amount)) => {
                let left = of(0);
                KnownBits { zeros: !(!left.zeros >> amount), ones: left.ones >> amount }
            }
            (Op::Binary(AShr), Some(amount)) => {
                of(0).map(|known| (sign_extend(known, bits) >> amount) as u64)
            }
            (Op::Binary(LShr | UDiv), _) => KnownBits::at_most(!of(0).zeros),
            (Op::Binary(URem), _) => KnownBits::at_most(!of(1).zeros),
            (Op::Binary(op @ (Add | Mul)), _) => {
                let [left, right] = [!of(0).zeros, !of(1).zeros];
                let greatest =
                    if op == Add { left.checked_add(right) } else { left.checked_mul(right) };
                let [low, other] = [left, right].map(u64::trailing_zeros);
                let low = if op == Add { low.min(other) } else { low + other };
                let high = KnownBits::at_most(greatest.unwrap_or(u64::MAX)).zeros;
                KnownBits { zeros: high | !u64::MAX.checked_shl(low).unwrap_or(0), ones: 0 }
            }
            (Op::Cast(CastOp::ZExt | CastOp::Trunc), _) => of(0),
            (Op::Cast(CastOp::SExt), _) => {
                let narrow = body.ty(operands[0]).int_bits().unwrap_or(bits);
                of(0).map(|known| sign_extend(known, narrow) as u64)
            }
            (Op::Select, _) => of(1).common(of(2)),
            // A phi's operands belong to an earlier time than the edge that is assumed.
            (Op::Phi, _) if operands.len() <= MAX_BREADTH => {
                let earlier = Knowledge { edge: None, ..*self };
                let each = operands.iter().map(|&it| earlier.bits_within(it, depth.min(1)));
                each.reduce(KnownBits::common).unwrap_or_default()
            }
            (Op::Load(_), _) => match body.range(inst) {
                Some(IntRange { start, end }) if start < end => KnownBits::at_most(end - 1),
                _ => KnownBits::default(),
            },
            _ => KnownBits::default(),
        }
    }

    /// The values that an integer or a pointer of `bits` bits can have.
    pub fn interval(&self, value: Value, bits: u32) -> Interval {
        self.interval_within(value, bits, MAX_DEPTH)
    }

    fn interval_within(&self, value: Value, bits: u32, depth: u32) -> Interval {
        let value = self.translated(value);
        if let Some(constant) = number(self.body, value) {
            return Interval::single(constant, bits);
        }
        let mut interval = self.computed_interval(value, bits, depth);
        for claim in self.facts.about(value) {
            if let Claim::Within(claimed) = claim {
                interval = interval.intersection(claimed);
            }
        }
        interval
    }

    fn computed_interval(&self, value: Value, bits: u32, depth: u32) -> Interval {
        let body = self.body;
        if body.ty(value).is_pointer() {
            return Interval::between(self.is_never_null(value).into(), u64::MAX, bits);
        }
        let Some(depth) = depth.checked_sub(1) else { return Interval::full(bits) };
        let of =
            |operand| Some(self.interval_within(operand, width(self.cx, body.ty(operand))?, depth));
        let exact = match (body.op(value), body.operands(value)) {
            (Some(Op::Cast(op @ (CastOp::ZExt | CastOp::SExt))), &[narrow]) => {
                of(narrow).map(|interval| extended(op, interval, bits))
            }
            (Some(Op::Cast(CastOp::Trunc)), &[wide]) => of(wide).map(|it| it.truncated(bits)),
            (Some(Op::Binary(Add)), &[left, right]) => {
                body.as_uint(right).and_then(|added| Some(of(left)?.shifted(added)))
            }
            (Some(Op::ICmp(predicate)), &[left, right]) if self.edge.is_some() => self
                .decide_within(predicate, left, right, depth)
                .map(|holds| Interval::single(holds.into(), 1)),
            _ => None,
        };
        exact.unwrap_or_else(|| {
            let known = self.bits_within(value, depth + 1);
            Interval::between(known.ones, !known.zeros, bits)
        })
    }

    fn is_never_null(&self, mut pointer: Value) -> bool {
        let module = self.cx.module;
        let body = self.body;
        if body.ty(pointer) != Type::PTR || self.cx.attrs.has(FnFlags::NULL_POINTER_IS_VALID) {
            return false;
        }
        let promises = |attrs: ParamAttrs| {
            attrs.has(ParamFlags::NONNULL | ParamFlags::BYVAL) || attrs.dereferenceable > 0
        };
        for _ in 0..MAX_DEPTH {
            match body.kind(pointer) {
                ValueKind::Global { id, offset } => {
                    let global = module.global(id);
                    let is_inside = |size| u64::try_from(offset).is_ok_and(|offset| offset < size);
                    let size = || module.types().size_of(global.value_type);
                    let is_object =
                        global.variable().is_some() && module.types().is_sized(global.value_type);
                    return global.linkage != Linkage::ExternWeak
                        && (offset == 0 || is_object && is_inside(size()));
                }
                ValueKind::Arg(position) => {
                    return promises(module.function(body.function()).params[position as usize]);
                }
                ValueKind::Inst(Op::Alloca { .. }) => return true,
                ValueKind::Inst(Op::GetElementPtr { .. })
                    if body.flags(pointer).contains(Flags::INBOUNDS) =>
                {
                    pointer = body.operands(pointer)[0]
                }
                _ => return body.call(pointer).is_some_and(|it| promises(it.result_attrs(module))),
            }
        }
        false
    }

    /// The result of a comparison, if it is known.
    pub fn decide(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<bool> {
        self.decide_within(predicate, left, right, MAX_DEPTH)
    }

    fn decide_within(
        &self,
        predicate: IntPredicate,
        left: Value,
        right: Value,
        depth: u32,
    ) -> Option<bool> {
        let [left, right] = [left, right].map(|it| self.translated(it));
        let mut possible = if left == right { outcomes(IntPredicate::Eq) } else { u8::MAX };
        for claim in self.facts.about(left) {
            match claim {
                Claim::Compares(known, other) if other == right => possible &= outcomes(known),
                _ => {}
            }
        }
        if possible & outcomes(predicate) == 0 {
            return Some(false);
        } else if possible & outcomes(predicate.inverse()) == 0 {
            return Some(true);
        }
        let bits = width(self.cx, self.body.ty(left))?;
        let right = self.interval_within(right, bits, depth);
        if right.is_full() {
            return None;
        }
        self.interval_within(left, bits, depth).decide(predicate, right)
    }
}

/// Two numbers are equal, or ordered in one of four ways as signed and as unsigned. This has a bit
/// for each of the five under which `predicate` holds.
fn outcomes(predicate: IntPredicate) -> u8 {
    match predicate {
        IntPredicate::Eq => 0b00001,
        IntPredicate::Ult => 0b00110,
        IntPredicate::Ugt => 0b11000,
        IntPredicate::Slt => 0b01010,
        IntPredicate::Sgt => 0b10100,
        _ => 0b11111 ^ outcomes(predicate.inverse()),
    }
}
