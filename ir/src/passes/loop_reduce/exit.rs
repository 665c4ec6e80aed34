//! The test that ends a loop. A counter that serves nothing else goes, if another variable of the
//! loop can take the test over.

use super::Rewrite;
use super::affine::{Counter, Scope, Term, take_place_at};
use crate::{BinaryOp, Body, CastOp, Flags, IntPredicate, Op, Type, Value};

/// The comparison that ends a loop when `counter + offset` equals `limit`.
#[derive(Clone, Copy)]
pub(super) struct ExitTest {
    pub compare: Value,
    pub side: usize,
    pub offset: i64,
    pub limit: Value,
    /// Whether the loop goes on if the comparison holds.
    stays: bool,
}

impl Rewrite<'_> {
    /// The test by which the latch leaves the loop, if it comes to one for equality.
    pub(super) fn exit_test(&self, body: &mut Body) -> Option<ExitTest> {
        let Scope { header, latch, .. } = *self.scope;
        let branch =
            Some(body.terminator(latch)).filter(|&last| body.op(last) == Some(Op::CondBr))?;
        let compare = body.operands(branch)[0];
        let targets = body.targets(branch);
        let Op::ICmp(predicate) = body.op(compare)? else { return None };
        let stays = targets[0] == header;
        if self.uses[compare.index()] != 1
            || body.block_of(compare) != Some(latch)
            || self.scope.loops.contains(self.scope.id, targets[usize::from(stays)].0)
        {
            return None;
        }
        let operands: [Value; 2] = body.operand_array(compare);
        let Counter { phi, next, step, .. } = self.counter;
        let side = operands.iter().position(|&operand| operand == phi || operand == next)?;
        let offset = if operands[side] == next { step } else { 0 };
        let limit = match if stays { predicate } else { inverse(predicate) } {
            IntPredicate::Ne => operands[1 - side],
            order if side == 0 => self.first_failure(body, order, offset, operands[1])?,
            _ => return None,
        };
        self.scope.is_invariant(body, limit).then_some(ExitTest {
            compare,
            side,
            offset,
            limit,
            stays,
        })
    }

    /// The first `counter + offset` that is not in `order` with `bound`, if all are constants and
    /// the counter gets there without wrapping.
    fn first_failure(
        &self,
        body: &mut Body,
        order: IntPredicate,
        offset: i64,
        bound: Value,
    ) -> Option<Value> {
        use IntPredicate::*;
        let ty = body.ty(bound);
        let step = i128::from(self.counter.step);
        let size = 1i128 << ty.int_bits().filter(|&bits| bits <= 64)?;
        let least = if matches!(order, Slt | Sle | Sgt | Sge) { -size / 2 } else { 0 };
        let read = |number: i64| (i128::from(number) - least).rem_euclid(size) + least;
        let first = read(body.as_int(self.counter.start)?.wrapping_add(offset));
        let bound = read(body.as_int(bound)?);
        let room = match (order, step > 0) {
            (Slt | Ult, true) => bound - first,
            (Sle | Ule, true) => bound - first + 1,
            (Sgt | Ugt, false) => first - bound,
            (Sge | Uge, false) => first - bound + 1,
            _ => return None,
        };
        let last = first + (room.max(0) + step.abs() - 1) / step.abs() * step;
        (least..least + size).contains(&last).then(|| body.const_int(ty, last as i64))
    }

    /// Has the loop end when `operands` are equal.
    pub(super) fn replace_test(&self, body: &mut Body, test: ExitTest, operands: [Value; 2]) {
        let predicate = if test.stays { IntPredicate::Ne } else { IntPredicate::Eq };
        body.remove(test.compare);
        body.set_op(test.compare, Op::ICmp(predicate));
        body.operands_mut(test.compare).copy_from_slice(&operands);
        body.set_flags(test.compare, Flags::empty());
        let position = body.insts(self.scope.latch).len() - 1;
        body.insert(self.scope.latch, position, test.compare);
        take_place_at(body, self.scope.latch, position);
    }

    /// A counter that goes down to zero, in place of one whose width does not suit a register.
    fn new_countdown(&mut self, body: &mut Body, test: ExitTest) -> Option<Counter> {
        let Scope { header, latch, before, index, .. } = *self.scope;
        let turns = self.constant_distance(body, test)? / self.counter.step.unsigned_abs();
        let start = body.const_int(index, (turns as i64).wrapping_add(1));
        let unwritten = Counter { phi: start, next: start, start, step: -1 };
        if [index, Type::I32].contains(&body.ty(test.limit))
            || !self.ends_with(body, unwritten, test)
        {
            return None;
        }
        let first_new = body.value_count();
        let phi = body.create(Op::Phi, index, &[start, start], &[before, latch]);
        body.copy_place(phi, self.counter.phi);
        body.insert(header, 0, phi);
        let next = self.scope.writer(body, latch, self.counter.next).offset_by(phi, -1);
        body.operands_mut(phi)[1] = next;
        self.count_new_uses(body, first_new, &[]);
        Some(Counter { phi, next, ..unwritten })
    }

    /// Has one of `others` take over the exit test, if the counter serves nothing else.
    pub(super) fn hand_over_test(
        &mut self,
        body: &mut Body,
        others: &[Counter],
        dead: &mut Vec<Value>,
    ) -> bool {
        let Counter { phi, next, .. } = self.counter;
        if body.ty(phi) == Type::PTR || self.uses[phi.index()] + self.uses[next.index()] != 3 {
            return false;
        }
        let Some(test) = self.exit_test(body) else { return false };
        let can_count = |other: &&Counter| {
            // The last value is worked out from the first, which must therefore be one number.
            other.phi != phi
                && !matches!(
                    body.kind(other.start),
                    crate::ValueKind::Undef | crate::ValueKind::Poison
                )
                && self.uses[other.phi.index()] > 0
                && self.ends_with(body, **other, test)
        };
        let heir = others.iter().find(can_count).copied();
        let Some(heir) = heir.or_else(|| self.new_countdown(body, test)) else { return false };
        let last = self.last_value(body, heir, test);
        // The heir may now be compared after a step that nothing looked at before.
        body.set_flags(heir.next, Flags::empty());
        self.replace_test(body, test, [heir.next, last]);
        self.uses[heir.next.index()] += 1;
        self.uses[phi.index()] = 0;
        self.uses[next.index()] = 0;
        dead.extend([phi, next]);
        self.counter.follow(body, heir);
        true
    }

    /// How far the counter is from its limit when it is first tested, if that is constant.
    fn constant_distance(&self, body: &Body, test: ExitTest) -> Option<u64> {
        let (start, limit) = body.as_int(self.counter.start).zip(body.as_int(test.limit))?;
        let distance = limit.wrapping_sub(start).wrapping_sub(test.offset);
        let unused = 64u32.checked_sub(body.ty(test.limit).int_bits()?)?;
        Some((distance.wrapping_mul(self.counter.step.signum()) as u64) << unused >> unused)
    }

    /// Whether `heir` has its last value in the counter's last iteration, and in no earlier one.
    fn ends_with(&self, body: &Body, heir: Counter, test: ExitTest) -> bool {
        let step = self.counter.step.unsigned_abs();
        let index = self.scope.index;
        let (Some(own), Some(bits)) = (body.ty(test.limit).int_bits(), index.int_bits()) else {
            return false;
        };
        if own > 64 || bits > 64 || ![Type::PTR, index].contains(&body.ty(heir.phi)) {
            return false;
        }
        let period = bits.saturating_sub(heir.step.trailing_zeros());
        match self.constant_distance(body, test) {
            Some(distance) => distance % step == 0 && u128::from(distance / step) >> period == 0,
            None if self.small_code || own > bits => false,
            None if step == 1 && own <= period => true,
            // To come round, it would have to access memory all the way.
            None => {
                step.is_power_of_two()
                    && heir.step % self.counter.step == 0
                    && self.is_always_accessed(body, heir)
                    && self.runs_to_its_end(body)
            }
        }
    }

    fn is_always_accessed(&self, body: &Body, heir: Counter) -> bool {
        let is_access = |&inst: &Value| {
            matches!(body.op(inst), Some(Op::Load(_) | Op::Store(_))) && {
                let address = body.operands(inst)[super::address_index(body, inst)];
                address == heir.phi || self.scope.step_of(body, heir.phi, address).is_some()
            }
        };
        let Scope { header, latch, .. } = *self.scope;
        [header, latch].iter().any(|&block| body.insts(block).iter().any(is_access))
    }

    /// Writes before the loop what `heir` is after its last step.
    fn last_value(&mut self, body: &mut Body, heir: Counter, test: ExitTest) -> Value {
        let Counter { start, step, .. } = self.counter;
        let index = self.scope.index;
        let ty = body.ty(start);
        let first_new = body.value_count();
        let constant = self.constant_distance(body, test);
        let mut outside = self.scope.writer(body, self.scope.before, test.compare);
        let (bytes, rest) = match constant {
            Some(distance) => {
                let turns = (distance / step.unsigned_abs()).wrapping_add(1) as i64;
                (None, turns.wrapping_mul(heir.step))
            }
            None => {
                let (from, to) = if step > 0 { (start, test.limit) } else { (test.limit, start) };
                let mut distance = outside.combine(BinaryOp::Sub, to, from);
                let factor = heir.step / step.abs();
                let mut ahead = test.offset.abs();
                if ty != index {
                    let taken = outside.constant(ty, -std::mem::take(&mut ahead));
                    distance = outside.combine(BinaryOp::Add, distance, taken);
                    distance = outside.put(Op::Cast(CastOp::ZExt), index, &[distance]);
                }
                let bytes = outside.scaled(Term { value: Some(distance), factor }, Term::ONE);
                (Some(bytes), heir.step - ahead * factor)
            }
        };
        if let (None, Some(first)) = (bytes, outside.body.as_int(heir.start)) {
            return outside.constant(index, first.wrapping_add(rest));
        }
        let last = bytes.map_or(heir.start, |bytes| outside.offset(heir.start, bytes));
        let last = outside.offset_by(last, rest);
        self.count_new_uses(body, first_new, &[last]);
        last
    }
}

fn inverse(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    match predicate {
        Eq => Ne,
        Ne => Eq,
        Ugt => Ule,
        Uge => Ult,
        Ult => Uge,
        Ule => Ugt,
        Sgt => Sle,
        Sge => Slt,
        Slt => Sge,
        Sle => Sgt,
    }
}
