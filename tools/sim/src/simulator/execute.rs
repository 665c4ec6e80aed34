//! What each micro-operation does.

use std::ops::Range;

use super::memory::Memory;
use super::micro_op::{Action, MicroOp, Wide};
use super::translate::Program;
use super::{Cause, Stop};

impl Program {
    /// Does `ops`, and gives the address to go on at, which is `next` unless one jumps. With a
    /// stop comes the index of the one that caused it.
    #[inline]
    pub(super) fn execute<const LOG: bool>(
        &mut self,
        ops: Range<u32>,
        mut next: u64,
        memory: &mut Memory,
    ) -> Result<u64, (u32, Stop)> {
        let slots = &mut self.slots[..];
        let highs = &mut self.highs[..];
        let mut rest = self.ops[ops.start as usize..ops.end as usize].iter();
        while let Some(op) = rest.next() {
            match op.value::<LOG>(slots, highs, memory, &mut next) {
                Ok(value) => slots[op.to as usize] = value,
                Err(stop) => return Err((ops.end - 1 - rest.len() as u32, stop)),
            }
        }
        Ok(next)
    }
}

impl MicroOp {
    #[inline]
    fn value<const LOG: bool>(
        &self,
        slots: &[i64],
        highs: &mut [i64],
        memory: &mut Memory,
        next: &mut u64,
    ) -> Result<i64, Stop> {
        let value = |index: usize| slots[self.from[index] as usize];
        let x = value(0);
        let y = value(1);
        Ok(match self.action {
            Action::Add { unused } => x.wrapping_add(y) << unused >> unused,
            Action::Sub { unused } => x.wrapping_sub(y) << unused >> unused,
            Action::And { unused } => (x & y) << unused >> unused,
            Action::Or { unused } => (x | y) << unused >> unused,
            Action::Xor { unused } => (x ^ y) << unused >> unused,
            Action::SignedField { left, right } => x << left >> right,
            Action::UnsignedField { left, right } => ((x << left) as u64 >> right) as i64,
            Action::Compare(ref comparison) => comparison.of(x, y),
            Action::Apply(operation) => operation.apply([x, y, value(2)]).unwrap_or_default(),
            Action::Load { access, unused } => {
                (memory.load::<LOG>(x.wrapping_add(y), access)? as i64) << unused >> unused
            }
            Action::Store(access) => {
                memory.store::<LOG>(x.wrapping_add(y), access, value(2)).map(|()| 0)?
            }
            Action::Update(operation, access) => {
                let z = value(2);
                let old = operation.suffix.wrap(memory.load::<LOG>(z, access)? as i64);
                memory.store::<LOG>(z, access, operation.updated(old, [x, y, z]).unwrap_or(old))?;
                old
            }
            Action::JumpIf(ref comparison) => {
                if comparison.of(x, y) != 0 {
                    *next = value(2) as u64 & memory.address_mask;
                }
                0
            }
            Action::Trap => return Err(Cause::Trap.into()),
            Action::Wide(action) => {
                let uppers = self
                    .from
                    .map(|slot| *highs.get(slot as usize).unwrap_or(&slots[slot as usize]));
                let [low, high] = execute_wide::<LOG>(action, memory, [x, y, value(2)], uppers)?;
                highs[self.to as usize] = high;
                low
            }
        })
    }
}

/// The lower and upper half of what `action` gives, from those of its operands.
#[inline(never)]
fn execute_wide<const LOG: bool>(
    action: Wide,
    memory: &mut Memory,
    lows: [i64; 3],
    highs: [i64; 3],
) -> Result<[i64; 2], Stop> {
    let [low_address, high_address] = memory.halves(lows[0].wrapping_add(lows[1]));
    Ok(match action {
        Wide::Copy => [lows[0], highs[0]],
        Wide::Apply(operation) => {
            let whole =
                |at: usize| u128::from(highs[at] as u64) << 64 | u128::from(lows[at] as u64);
            let value = operation.apply_to_vectors(std::array::from_fn(whole)).unwrap_or_default();
            [operation.ty.wrap(value as i64), (value >> 64) as i64]
        }
        Wide::Load(access) => [
            memory.load::<LOG>(low_address, access)? as i64,
            memory.load::<LOG>(high_address, access)? as i64,
        ],
        Wide::Store(access) => {
            memory.store::<LOG>(low_address, access, lows[2])?;
            memory.store::<LOG>(high_address, access, highs[2]).map(|()| [0; 2])?
        }
    })
}
