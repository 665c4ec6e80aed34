//! Strength reduction: an address that a loop computes from its counter becomes a pointer that the
//! loop steps. If the counter then only ends the loop, that pointer takes over the test too.
//!
//! It is done where it saves instructions: those that die must outnumber the new steps.

mod affine;
mod exit;
mod late;
mod products;
#[cfg(test)]
mod tests;

use affine::{Affine, Counter, Scope, Term};
use exit::ExitTest;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::cfg::{Cfg, Dominators, LoopId, Loops};
use crate::{BinaryOp, Block, Body, CastOp, Flags, FnFlags, Module, Op, Type, Value};

/// A loop gets at most this many new pointers, since each takes a register.
const MAX_POINTERS: usize = 6;
/// Only this many counters of a loop are looked at, which bounds the cost.
const MAX_COUNTERS: usize = 8;
/// What an instruction weighs that runs in every iteration, and one that runs in some.
const ALWAYS: u32 = 4;
const SOMETIMES: u32 = 2;

/// What a machine's accesses can add to an address at no cost.
#[derive(Clone, Copy, Debug)]
pub struct Addressing {
    /// An index in a register, scaled by the size of the access.
    pub scaled_index: bool,
}

/// Reduces the strength of loops. A thread keeps one, for its buffers.
#[derive(Default, Debug)]
pub struct LoopReducer {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// How many operands name each value.
    uses: Vec<u32>,
}

/// Accesses whose addresses differ by constants.
struct Stream {
    /// That of the first access.
    address: Affine,
    /// Each access, with the constant of its address.
    accesses: SmallVec<[(Value, i64); 4]>,
    /// One of them runs in each iteration and stays inside an object.
    bounded: bool,
}

impl LoopReducer {
    /// Rewrites the loops of `body`, and gives the number of variables that it has made, dropped
    /// or stepped later.
    pub fn run(&mut self, module: &Module, body: &mut Body, addressing: Addressing) -> u32 {
        if !body
            .blocks()
            .any(|block| body.phis(block).iter().any(|&phi| Counter::may_be(body, phi)))
        {
            return 0;
        }
        body.control_flow(&mut self.cfg, &mut self.dominators);
        self.loops.compute(&self.cfg, &self.dominators);
        self.uses.clear();
        let mut dead = Vec::new();
        let loops = self.loops.all().rev();
        let changes: u32 =
            loops.map(|id| self.reduce(module, body, id, addressing, &mut dead)).sum();
        if !dead.is_empty() {
            let mut is_dead = vec![false; body.value_count()];
            for inst in dead.iter() {
                is_dead[inst.index()] = true;
            }
            body.retain_insts(|inst| !is_dead[inst.index()]);
        }
        changes
            + late::delay_steps(body, (&self.cfg, &self.dominators, &self.loops), &mut self.uses)
    }

    fn reduce(
        &mut self,
        module: &Module,
        body: &mut Body,
        id: LoopId,
        addressing: Addressing,
        dead: &mut Vec<Value>,
    ) -> u32 {
        let Some(scope) = Scope::new(module, body, &self.cfg, &self.loops, id) else { return 0 };
        let counters = |body: &Body| -> SmallVec<[Counter; MAX_COUNTERS]> {
            let phis = body.phis(scope.header).iter();
            phis.filter_map(|&phi| scope.counter(body, phi)).take(MAX_COUNTERS).collect()
        };
        let first = counters(body);
        let Some(&counter) = first.first() else { return 0 };
        if self.uses.is_empty() {
            self.uses.resize(body.value_count(), 0);
            for operand in body.all_insts().flat_map(|inst| body.operands(inst)) {
                self.uses[operand.index()] += 1;
            }
        }
        let flags = module.attrs(module.function(body.function()).attrs).flags;
        let mut rewrite = Rewrite {
            scope: &scope,
            dominators: &self.dominators,
            uses: &mut self.uses,
            counter,
            addressing,
            small_code: flags.intersects(FnFlags::OPTSIZE | FnFlags::MINSIZE),
        };
        let mut changes = 0;
        for &counter in &first {
            if body.ty(counter.phi) != Type::PTR {
                rewrite.counter = counter;
                changes += rewrite.run(body, id, dead) + rewrite.step_products(body, dead);
            }
        }
        let all = counters(body);
        for &counter in &all {
            rewrite.counter = counter;
            changes += u32::from(rewrite.hand_over_test(body, &all, dead));
        }
        changes
    }
}

/// The work on one counter of one loop.
struct Rewrite<'a> {
    scope: &'a Scope<'a>,
    dominators: &'a Dominators,
    uses: &'a mut Vec<u32>,
    counter: Counter,
    addressing: Addressing,
    small_code: bool,
}

/// The instructions that nothing would use any more.
#[derive(Default, Clone)]
struct Deaths {
    lost_uses: FxHashMap<Value, u32>,
    dead: Vec<Value>,
    saving: u32,
}

impl Rewrite<'_> {
    fn run(&mut self, body: &mut Body, id: LoopId, dead: &mut Vec<Value>) -> u32 {
        let Some(streams) = self.streams(body, id).filter(|streams| !streams.is_empty()) else {
            return 0;
        };
        let mut deaths = Deaths::default();
        for &(access, _) in streams.iter().flat_map(|stream| &stream.accesses) {
            self.drop_use(body, body.operands(access)[address_index(body, access)], &mut deaths);
        }
        let test = self.exit_test(body).filter(|test| body.ty(test.limit) == self.scope.index);
        let test = test.and_then(|test| {
            Some((test, streams.iter().position(|stream| self.can_count(body, stream, test))?))
        });
        let test = test.filter(|(test, _)| self.retire_counter(body, *test, &mut deaths));
        if deaths.saving <= streams.len() as u32 * ALWAYS {
            return 0;
        }
        self.bury(deaths, dead);
        for (index, stream) in streams.iter().enumerate() {
            self.step_pointer(body, stream, test.filter(|test| test.1 == index).map(|test| test.0));
        }
        streams.len() as u32
    }

    fn bury(&mut self, deaths: Deaths, dead: &mut Vec<Value>) {
        for (value, lost) in deaths.lost_uses {
            self.uses[value.index()] -= lost;
        }
        for value in deaths.dead.iter() {
            self.uses[value.index()] = 0;
        }
        dead.extend(deaths.dead);
    }

    /// The loop's accesses that move with the counter, unless they need too many pointers.
    fn streams(&self, body: &Body, id: LoopId) -> Option<SmallVec<[Stream; 4]>> {
        let mut streams = SmallVec::<[Stream; 4]>::new();
        for block in self.scope.loops.own_nodes(id).iter().map(|&node| Block(node)) {
            for &inst in body
                .insts(block)
                .iter()
                .filter(|&&inst| matches!(body.op(inst), Some(Op::Load(_) | Op::Store(_))))
            {
                let pointer = body.operands(inst)[address_index(body, inst)];
                let Some(mut address) = self.scope.address(body, self.counter, pointer) else {
                    continue;
                };
                for stream in &streams {
                    self.scope.rebase(body, &mut address, &stream.address);
                }
                let bounded =
                    self.runs_always(block) && body.flags(pointer).contains(Flags::INBOUNDS);
                let access = (inst, address.constant);
                match streams.iter().position(|stream| stream.address.is_near(&address)) {
                    Some(index) => {
                        streams[index].accesses.push(access);
                        streams[index].bounded |= bounded;
                    }
                    None if streams.len() == MAX_POINTERS => return None,
                    None => streams.push(Stream {
                        address,
                        accesses: smallvec::smallvec![access],
                        bounded,
                    }),
                }
            }
        }
        Some(streams)
    }

    fn runs_always(&self, block: Block) -> bool {
        self.dominators.dominates(block.0, self.scope.latch.0)
    }

    /// Takes one use from `value`, and from its operands in turn if that was the last.
    fn drop_use(&self, body: &Body, value: Value, deaths: &mut Deaths) {
        let mut work: SmallVec<[Value; 8]> = smallvec::smallvec![value];
        while let Some(value) = work.pop() {
            let Some(block) =
                body.block_of(value).filter(|_| !self.scope.is_invariant(body, value))
            else {
                continue;
            };
            let lost = deaths.lost_uses.entry(value).or_default();
            *lost += 1;
            if *lost == self.uses[value.index()]
                && matches!(
                    body.op(value),
                    Some(Op::Binary(_) | Op::Cast(_) | Op::GetElementPtr { .. })
                )
            {
                deaths.saving += self.cost(body, value)
                    * if self.runs_always(block) { ALWAYS } else { SOMETIMES };
                deaths.dead.push(value);
                work.extend_from_slice(body.operands(value));
            }
        }
    }

    /// About how many machine instructions `inst` takes.
    fn cost(&self, body: &Body, inst: Value) -> u32 {
        match body.op(inst) {
            Some(Op::GetElementPtr { .. }) => {
                let mut cost = 0;
                let mut free = self.addressing.scaled_index;
                body.gep_terms(self.scope.module.types(), inst, |term| match term.stride {
                    _ if self.scope.is_invariant(body, term.index) => {}
                    1 | 2 | 4 | 8 if free => free = false,
                    stride => {
                        cost += 1 + u32::from(stride != 1) + u32::from(!stride.is_power_of_two())
                    }
                });
                cost
            }
            Some(Op::Binary(BinaryOp::Mul)) => 2,
            Some(Op::Cast(CastOp::SExt)) => 0,
            _ => 1,
        }
    }

    /// Whether the pointer of `stream` reaches its last value no sooner than the counter does.
    /// Scaling drops the counter's top bits, so those must be known not to matter.
    fn can_count(&self, body: &Body, stream: &Stream, test: ExitTest) -> bool {
        let Term { value: None, factor } = stream.address.scale else { return false };
        let bits = self.scope.index.int_bits().unwrap_or(0);
        let spare = bits.saturating_sub(factor.trailing_zeros() + 3).min(62);
        // Only short strides must leave their object on the way round the address space. A long one
        // may wrap, even to zero.
        let stride = i128::from(factor) * i128::from(self.counter.step);
        let is_bounded = stream.bounded && stride.unsigned_abs().ilog2() + 4 < bits;
        let is_small = |value| match (body.as_int(value), body.op(value)) {
            (Some(number), _) => number.unsigned_abs() >> spare == 0,
            (_, Some(Op::Cast(CastOp::ZExt))) => {
                body.ty(body.operands(value)[0]).int_bits() <= Some(spare)
            }
            _ => false,
        };
        let constant_bounds = || body.as_int(self.counter.start).zip(body.as_int(test.limit));
        let is_reached = || {
            constant_bounds().is_some_and(|(start, limit)| {
                (limit - start - test.offset) % self.counter.step == 0
                    && (limit - start - test.offset) / self.counter.step >= 0
            })
        };
        factor % 2 != 0
            || (is_small(self.counter.start)
                && is_small(test.limit)
                && (is_bounded || is_reached()))
            || (is_bounded && self.counter.step.abs() == 1 && self.runs_to_its_end(body))
    }

    /// Whether nothing but its latch ends the loop, so that it would run off its object first.
    fn runs_to_its_end(&self, body: &Body) -> bool {
        let Scope { loops, id, latch, module, .. } = *self.scope;
        let is_plain = |&inst: &Value| {
            body.call(inst).is_none_or(|call| call.intrinsic(module).is_some_and(|it| it.is_pure()))
        };
        let stays = |block| body.successors(block).iter().all(|to| loops.contains(id, to.0));
        let mut blocks = loops.own_nodes(id).iter().map(|&node| Block(node));
        loops.is_innermost(id)
            && blocks.all(|block| {
                (block == latch || stays(block)) && body.insts(block).iter().all(is_plain)
            })
    }

    /// Adds the counter to `deaths` if, without `test`, it would only feed itself.
    fn retire_counter(&self, body: &Body, test: ExitTest, deaths: &mut Deaths) -> bool {
        let Counter { phi, next, .. } = self.counter;
        let tested = body.operands(test.compare)[test.side];
        let left = |value: Value| {
            self.uses[value.index()]
                - deaths.lost_uses.get(&value).unwrap_or(&0)
                - u32::from(value == tested)
        };
        let retires = left(phi) == 1 && left(next) == 1;
        if retires {
            deaths.dead.extend([phi, next]);
            deaths.saving += ALWAYS;
        }
        retires
    }

    fn step_pointer(&mut self, body: &mut Body, stream: &Stream, test: Option<ExitTest>) {
        let Scope { header, latch, before, .. } = *self.scope;
        let address = &stream.address;
        let counter = self.counter;
        let origin = stream.accesses[0].0;
        let first_new = body.value_count();
        let mut outside = self.scope.writer(body, before, origin);
        let start = outside.counter_start(counter, address.extension);
        let first = outside.address(address, start, 0);
        let stride = outside.scaled(address.scale, Term { value: None, factor: counter.step });
        let last = test.map(|test| {
            outside.address(address, test.limit, counter.step.wrapping_sub(test.offset))
        });

        let pointer = body.create(Op::Phi, Type::PTR, &[first, first], &[before, latch]);
        body.copy_place(pointer, origin);
        body.insert(header, 0, pointer);
        let next = self.scope.writer(body, latch, counter.next).offset(pointer, stride);
        body.operands_mut(pointer)[1] = next;
        if let Some(step) = body.as_int(stride).filter(|&step| step != 0) {
            counter.follow(body, Counter { phi: pointer, next, start: first, step });
        }
        for &(access, constant) in &stream.accesses {
            let new = self
                .scope
                .writer_before(body, access)
                .offset_by(pointer, constant.wrapping_sub(address.constant));
            let index = address_index(body, access);
            body.operands_mut(access)[index] = new;
        }
        if let Some((test, last)) = test.zip(last) {
            self.replace_test(body, test, [next, last]);
        }
        self.count_new_uses(body, first_new, &[first, last.unwrap_or(first)]);
    }

    /// What is new is used, and so keeps its operands alive for the loops around this one.
    fn count_new_uses(&mut self, body: &Body, first_new: usize, results: &[Value]) {
        self.uses.resize(body.value_count(), u32::MAX / 4);
        let new = (first_new..body.value_count())
            .map(Value::from_index)
            .filter(|&value| body.op(value).is_some());
        let used = new.flat_map(|inst| body.operands(inst)).chain(results);
        for operand in used {
            self.uses[operand.index()] += 1;
        }
    }
}

fn address_index(body: &Body, access: Value) -> usize {
    usize::from(matches!(body.op(access), Some(Op::Store(_))))
}
