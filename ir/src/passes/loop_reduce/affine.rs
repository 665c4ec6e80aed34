//! Addresses as linear functions of a loop's counter, and the instructions that compute them.
//!
//! All arithmetic wraps at the width of a pointer, so regrouping it changes no value.

use smallvec::SmallVec;

use crate::cfg::{Cfg, LoopId, Loops};
use crate::debug::Lockstep;
use crate::{BinaryOp, Block, Body, CastOp, Flags, Module, Op, Type, Value};

/// How many instructions of one address are looked through.
const MAX_STEPS: usize = 16;
/// Accesses share a pointer when they are closer than this, which most offsets reach.
const NEAR: u64 = 2000;
/// No access in a larger block is rewritten, since putting an instruction there takes a search.
const MAX_INSTRUCTIONS: usize = 512;

/// An integer or a pointer, as a phi that grows by a constant in each iteration.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub phi: Value,
    pub next: Value,
    pub start: Value,
    pub step: i64,
}

/// A constant, times a value that the loop does not change if there is one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Term {
    pub value: Option<Value>,
    pub factor: i64,
}

/// `base + counter * scale + terms + constant`.
pub(super) struct Affine {
    base: Value,
    pub scale: Term,
    /// How a counter that is narrower than a pointer is widened.
    pub extension: Option<CastOp>,
    /// Each is a product of two.
    terms: SmallVec<[[Term; 2]; 2]>,
    pub constant: i64,
}

/// A loop with one entry edge and one back edge.
pub(super) struct Scope<'a> {
    pub module: &'a Module,
    pub loops: &'a Loops,
    pub id: LoopId,
    pub before: Block,
    pub header: Block,
    pub latch: Block,
    /// The integer that is as wide as a pointer.
    pub index: Type,
}

impl Term {
    pub const ONE: Term = Term { value: None, factor: 1 };
}

impl Counter {
    /// Lets a debugger compute this counter from `leader`, should it be deleted.
    pub fn follow(self, body: &mut Body, leader: Counter) {
        let lockstep = Lockstep {
            start: self.start,
            step: self.step,
            leader: leader.phi,
            leader_start: leader.start,
            leader_step: leader.step,
        };
        body.set_lockstep(self.phi, lockstep);
    }

    /// A quick look that needs no analysis.
    pub fn may_be(body: &Body, phi: Value) -> bool {
        let steps = |&next: &Value| {
            matches!(body.op(next), Some(Op::Binary(BinaryOp::Add) | Op::GetElementPtr { .. }))
                && body.operands(next)[0] == phi
        };
        body.operands(phi).iter().take(4).any(steps)
    }
}

impl Affine {
    pub fn is_near(&self, other: &Affine) -> bool {
        (self.base, self.scale, self.extension, &self.terms)
            == (other.base, other.scale, other.extension, &other.terms)
            && self.constant.abs_diff(other.constant) < NEAR
    }
}

impl<'a> Scope<'a> {
    pub fn new(
        module: &'a Module,
        body: &Body,
        cfg: &Cfg,
        loops: &'a Loops,
        id: LoopId,
    ) -> Option<Self> {
        let header = loops.header(id);
        let (before, latch) = match *cfg.predecessors(header) {
            [before, latch] | [latch, before] if !loops.contains(id, before) => {
                (Block(before), Block(latch))
            }
            _ => return None,
        };
        let is_plain = |block| {
            matches!(body.op(body.terminator(block)), Some(Op::Br | Op::CondBr | Op::Switch))
        };
        let small = loops
            .own_nodes(id)
            .iter()
            .all(|&node| body.insts(Block(node)).len() <= MAX_INSTRUCTIONS);
        let index = module.types().pointer_int();
        (is_plain(before) && is_plain(latch) && small && loops.loop_of(latch.0) == Some(id))
            .then_some(Scope { module, loops, id, before, header: Block(header), latch, index })
    }

    pub fn counter(&self, body: &Body, phi: Value) -> Option<Counter> {
        let input = |block| body.incoming(phi).find(|edge| edge.1 == block).map(|edge| edge.0);
        let next = input(self.latch)?;
        Some(Counter {
            phi,
            next,
            start: input(self.before)?,
            step: self.step_of(body, phi, next)?,
        })
    }

    /// The constant by which `next` exceeds `phi`.
    pub fn step_of(&self, body: &Body, phi: Value, next: Value) -> Option<i64> {
        let step = match (body.op(next)?, body.operands(next)) {
            (Op::Binary(BinaryOp::Add), &[from, step]) if from == phi => body.as_int(step),
            (Op::GetElementPtr { .. }, &[from, ..])
                if from == phi && body.ty(next) == Type::PTR =>
            {
                body.gep_offset(self.module.types(), next)
            }
            _ => None,
        };
        step.filter(|step| (1..1 << 31).contains(&step.unsigned_abs()))
    }

    pub fn is_invariant(&self, body: &Body, value: Value) -> bool {
        body.block_of(value).is_none_or(|block| !self.loops.contains(self.id, block.0))
    }

    /// `pointer` as a function of `counter`, if it is a linear one and not constant.
    pub fn address(&self, body: &Body, counter: Counter, mut pointer: Value) -> Option<Affine> {
        let mut work = SmallVec::<[(Value, Term); 4]>::new();
        let mut constant = 0i64;
        let mut steps = 0..MAX_STEPS;
        while !self.is_invariant(body, pointer) {
            steps.next().filter(|_| {
                body.ty(pointer) == Type::PTR
                    && matches!(body.op(pointer), Some(Op::GetElementPtr { .. }))
            })?;
            let push = |term: crate::GepTerm| {
                work.push((term.index, Term { value: None, factor: term.stride as i64 }))
            };
            constant = constant.wrapping_add(body.gep_terms(self.module.types(), pointer, push));
            pointer = body.operands(pointer)[0];
        }
        let scale = Term { value: None, factor: 0 };
        let mut affine =
            Affine { base: pointer, scale, extension: None, terms: SmallVec::new(), constant };
        while let Some((value, weight)) = steps.next().and_then(|_| work.pop()) {
            self.add(body, counter, &mut affine, value, weight, &mut work)?;
        }
        affine.terms.sort_unstable();
        let moves = affine.scale.factor.trailing_zeros() < self.index.int_bits()?;
        (work.is_empty() && moves).then_some(affine)
    }

    /// Gives `affine` the base of `other`, if the two bases lie a small constant apart.
    pub fn rebase(&self, body: &Body, affine: &mut Affine, other: &Affine) {
        if affine.base == other.base || affine.scale != other.scale {
            return;
        }
        let [(own, start), (theirs, from)] =
            [affine.base, other.base].map(|it| self.dissect(body, it));
        let constant = affine.constant.wrapping_add(start.wrapping_sub(from));
        if own == theirs && constant.abs_diff(other.constant) < NEAR {
            affine.base = other.base;
            affine.constant = constant;
        }
    }

    /// A pointer as a sum of values times factors, and a constant.
    fn dissect(&self, body: &Body, mut pointer: Value) -> (SmallVec<[(Value, u64); 4]>, i64) {
        let mut terms = SmallVec::<[_; 4]>::new();
        let mut constant = 0i64;
        for _ in 0..4 {
            if !matches!(body.op(pointer), Some(Op::GetElementPtr { .. })) {
                break;
            }
            let offset = body.gep_terms(self.module.types(), pointer, |term| {
                let is_sum = body.op(term.index) == Some(Op::Binary(BinaryOp::Add));
                let sum = Some(term.index).filter(|&it| is_sum && body.ty(it) == self.index);
                let parts = sum.map(|sum| body.operand_array(sum));
                let parts = parts.and_then(|[x, y]| Some((x, body.as_int(y)?)));
                let (index, count) = parts.unwrap_or((term.index, 0));
                constant = constant.wrapping_add(count.wrapping_mul(term.stride as i64));
                terms.push((index, term.stride));
            });
            pointer = body.operands(pointer)[0];
            constant = constant.wrapping_add(offset);
        }
        terms.push((pointer, 1));
        terms.sort_unstable();
        (terms, constant)
    }

    /// Adds `value * weight` to `affine`, or its parts to `work`.
    fn add(
        &self,
        body: &Body,
        counter: Counter,
        affine: &mut Affine,
        value: Value,
        weight: Term,
        work: &mut SmallVec<[(Value, Term); 4]>,
    ) -> Option<()> {
        let times = |factor: i64| Term { factor: weight.factor.wrapping_mul(factor), ..weight };
        let mut count = |extension| {
            let first = affine.scale.factor == 0;
            (first || (affine.scale.value, affine.extension) == (weight.value, extension)).then(
                || {
                    affine.scale =
                        Term { factor: affine.scale.factor.wrapping_add(weight.factor), ..weight };
                    affine.extension = extension;
                },
            )
        };
        if body.ty(value) != self.index {
            return None;
        } else if value == counter.phi {
            return count(None);
        } else if self.is_invariant(body, value) {
            match (body.as_int(value), weight.value) {
                (Some(number), None) => {
                    affine.constant = affine.constant.wrapping_add(times(number).factor)
                }
                (Some(number), Some(_)) => affine.terms.push([times(number), Term::ONE]),
                (None, _) => affine.terms.push([weight, Term { value: Some(value), factor: 1 }]),
            }
            return Some(());
        }
        let promises = |flag| body.flags(counter.next).contains(flag);
        match (body.op(value)?, body.operands(value)) {
            // Were the counter to wrap, it would be poison, and any address would do.
            (Op::Cast(op), &[narrow]) if narrow == counter.phi => match op {
                CastOp::SExt if promises(Flags::NSW) => count(Some(CastOp::SExt))?,
                CastOp::ZExt if promises(Flags::NSW) && body.flags(value).contains(Flags::NNEG) => {
                    count(Some(CastOp::SExt))?
                }
                CastOp::ZExt if promises(Flags::NUW) && counter.step > 0 => {
                    count(Some(CastOp::ZExt))?
                }
                _ => return None,
            },
            (Op::Binary(op), &[a, b]) => match (op, body.as_int(b)) {
                (BinaryOp::Add, _) => work.extend([(a, weight), (b, weight)]),
                (BinaryOp::Or, _) if body.flags(value).contains(Flags::DISJOINT) => {
                    work.extend([(a, weight), (b, weight)])
                }
                (BinaryOp::Sub, _) => work.extend([(a, weight), (b, times(-1))]),
                (BinaryOp::Shl, Some(amount @ 0..63)) => work.push((a, times(1 << amount))),
                (BinaryOp::Mul, Some(factor)) => work.push((a, times(factor))),
                (BinaryOp::Mul, None) if weight.value.is_none() => {
                    let (fixed, other) = if self.is_invariant(body, a) { (a, b) } else { (b, a) };
                    work.push((
                        other,
                        Term {
                            value: Some(
                                Some(fixed).filter(|&fixed| self.is_invariant(body, fixed))?,
                            ),
                            ..weight
                        },
                    ));
                }
                _ => return None,
            },
            _ => return None,
        }
        Some(())
    }

    /// Writes at the end of `block`, with the place in the source of `origin`.
    pub fn writer<'b>(&self, body: &'b mut Body, block: Block, origin: Value) -> Writer<'b> {
        Writer { position: body.insts(block).len() - 1, body, block, origin, index: self.index }
    }

    pub fn writer_before<'b>(&self, body: &'b mut Body, inst: Value) -> Writer<'b> {
        let block = body.block_of(inst).expect("the instruction is in a block");
        let position =
            body.insts(block).iter().position(|&other| other == inst).expect("its block holds it");
        Writer { body, block, position, origin: inst, index: self.index }
    }
}

/// Gives the instruction that has come to `position` the source line of the next, and the records
/// that were before that. With its own line, it would show variables as they never are there.
pub(super) fn take_place_at(body: &mut Body, block: Block, position: usize) {
    let [inst, next] = [position, position + 1].map(|at| body.insts(block)[at]);
    body.set_debug_loc(inst, body.debug_loc(next));
    body.move_debug_records(next, inst);
}

/// Puts arithmetic on addresses at one place, folding what is constant.
pub(super) struct Writer<'a> {
    pub body: &'a mut Body,
    block: Block,
    position: usize,
    origin: Value,
    index: Type,
}

impl Writer<'_> {
    pub fn put(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst = self.body.create(op, ty, operands, &[]);
        self.body.copy_place(inst, self.origin);
        self.body.insert(self.block, self.position, inst);
        take_place_at(self.body, self.block, self.position);
        self.position += 1;
        inst
    }

    pub fn constant(&mut self, ty: Type, number: i64) -> Value {
        self.body.const_int(ty, number)
    }

    /// A sum or a difference.
    pub fn combine(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        match self.body.as_int(y) {
            Some(0) => x,
            _ => self.put(Op::Binary(op), self.body.ty(x), &[x, y]),
        }
    }

    /// The counter's first value, as wide as a pointer.
    pub fn counter_start(&mut self, counter: Counter, extension: Option<CastOp>) -> Value {
        extension.map_or(counter.start, |op| match self.body.as_int(counter.start) {
            Some(number) if number >= 0 => self.body.const_int(self.index, number),
            _ => self.put(Op::Cast(op), self.index, &[counter.start]),
        })
    }

    /// The product of two terms.
    pub fn scaled(&mut self, first: Term, second: Term) -> Value {
        let mut factor = first.factor.wrapping_mul(second.factor);
        let mut product = None;
        for value in first.value.into_iter().chain(second.value) {
            match self.body.as_int(value) {
                Some(number) => factor = factor.wrapping_mul(number),
                None => {
                    product = Some(product.map_or(value, |product| {
                        self.put(Op::Binary(BinaryOp::Mul), self.index, &[product, value])
                    }))
                }
            }
        }
        let constant = self.body.const_int(self.index, factor);
        match product {
            Some(product) if factor == 1 => product,
            Some(product) if factor != 0 => {
                self.put(Op::Binary(BinaryOp::Mul), self.index, &[product, constant])
            }
            _ => constant,
        }
    }

    pub fn offset(&mut self, pointer: Value, bytes: Value) -> Value {
        match self.body.as_int(bytes) {
            Some(0) => pointer,
            _ if self.body.ty(pointer) == self.index => self.combine(BinaryOp::Add, pointer, bytes),
            _ => self.put(Op::GetElementPtr { source: Type::I8 }, Type::PTR, &[pointer, bytes]),
        }
    }

    pub fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.body.const_int(self.index, bytes);
        self.offset(pointer, bytes)
    }

    /// `affine` when the counter is `count + more`.
    pub fn address(&mut self, affine: &Affine, count: Value, more: i64) -> Value {
        let products = affine.terms.iter().map(|&[first, second]| (first, second));
        let counted = [Term { value: Some(count), factor: 1 }, Term { value: None, factor: more }]
            .map(|count| (affine.scale, count));
        let mut pointer = affine.base;
        let mut constant = affine.constant;
        for (first, second) in products.chain(counted) {
            let bytes = self.scaled(first, second);
            match self.body.as_int(bytes) {
                Some(number) => constant = constant.wrapping_add(number),
                None => pointer = self.offset(pointer, bytes),
            }
        }
        self.offset_by(pointer, constant)
    }
}
