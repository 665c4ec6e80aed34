//! Drops a counter that only ends its loop, where another variable of the loop can do that.

use super::affine::{Counter, Scope, Term};
use super::{ExitTest, Rewrite};
use crate::{BinaryOp, Body, CastOp, Flags, Op, Type, Value};

impl Rewrite<'_> {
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
        let Some(&heir) = others.iter().find(can_count) else { return false };
        let last = self.last_value(body, heir, test);
        // The heir may now be compared after a step that nothing looked at before.
        body.set_flags(heir.next, Flags::empty());
        self.replace_test(body, test, [heir.next, last]);
        self.uses[heir.next.index()] += 1;
        (self.uses[phi.index()], self.uses[next.index()]) = (0, 0);
        dead.extend([phi, next]);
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
        let (step, index) = (self.counter.step.unsigned_abs(), self.scope.index);
        let (Some(own), Some(bits)) = (body.ty(test.limit).int_bits(), index.int_bits()) else {
            return false;
        };
        if own > bits || bits > 64 || ![Type::PTR, index].contains(&body.ty(heir.phi)) {
            return false;
        }
        let period = bits.saturating_sub(heir.step.trailing_zeros());
        match self.constant_distance(body, test) {
            Some(distance) => distance % step == 0 && u128::from(distance / step) >> period == 0,
            None if self.small_code => false,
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
        let (Counter { start, step, .. }, index) = (self.counter, self.scope.index);
        let (ty, first_new) = (body.ty(start), body.value_count());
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
                let one = Term { value: None, factor: 1 };
                let bytes = outside.scaled(Term { value: Some(distance), factor }, one);
                (Some(bytes), heir.step - ahead * factor)
            }
        };
        let last = bytes.map_or(heir.start, |bytes| outside.offset(heir.start, bytes));
        let last = outside.offset_by(last, rest);
        self.count_new_uses(body, first_new, &[last]);
        last
    }
}
