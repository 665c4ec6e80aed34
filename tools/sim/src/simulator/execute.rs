//! What each micro-operation does.

use std::ops::Range;

use dagsmith_desc::control::Exception;

use super::Stop;
use super::memory::{Access, Memory};
use super::micro_op::{Action, MicroOp, Wide};
use super::translate::Program;

/// What is left to do when a micro-operation stops.
pub(super) struct Unfinished {
    /// That micro-operation, and those after it.
    pub ops: Range<u32>,
    /// The address to go on at, so far.
    pub next: u64,
    pub stop: Stop,
}

impl Program {
    /// Does `ops`, and gives the address to go on at, which is `next` unless one jumps.
    #[inline]
    pub(super) fn execute<const CAREFUL: bool>(
        &mut self,
        ops: Range<u32>,
        mut next: u64,
        memory: &mut Memory,
    ) -> Result<u64, Unfinished> {
        let slots = &mut self.slots[..];
        let highs = &mut self.highs[..];
        let mut rest = self.ops[ops.start as usize..ops.end as usize].iter();
        while let Some(op) = rest.next() {
            match op.value::<CAREFUL>(slots, highs, memory, &mut next) {
                Ok(value) => slots[op.to as usize] = value,
                Err(stop) => {
                    let ops = ops.end - 1 - rest.len() as u32..ops.end;
                    return Err(Unfinished { ops, next, stop });
                }
            }
        }
        Ok(next)
    }
}

impl MicroOp {
    #[inline]
    fn value<const CAREFUL: bool>(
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
                (memory.load::<CAREFUL>(x.wrapping_add(y), access)? as i64) << unused >> unused
            }
            Action::Store(access) => {
                memory.store::<CAREFUL>(x.wrapping_add(y), access, value(2)).map(|()| 0)?
            }
            Action::LoadIn(access) => load_in::<CAREFUL>(memory, x, access)?,
            Action::StoreIn(access) => store_in::<CAREFUL>(memory, x, access, value(2))?,
            Action::Update(operation, access) => {
                let z = value(2);
                let old = memory.load::<CAREFUL>(z, access).map_err(Stop::for_update)?;
                let old = operation.suffix.wrap(old as i64);
                memory.store::<CAREFUL>(
                    z,
                    access,
                    operation.updated(old, [x, y, z]).unwrap_or(old),
                )?;
                old
            }
            Action::JumpIf(ref comparison) => {
                if comparison.of(x, y) != 0 {
                    *next = value(2) as u64 & memory.pc_mask;
                }
                0
            }
            Action::Trap(exception) => return Err(Stop::Exception(exception, 0)),
            Action::TrapIf if x != 0 => return Err(Stop::Exception(Exception::Trap, 0)),
            Action::TrapIf => 0,
            Action::Control => return Err(Stop::Control(x as u32)),
            Action::Wide(action) => {
                let uppers = self
                    .from
                    .map(|slot| *highs.get(slot as usize).unwrap_or(&slots[slot as usize]));
                let [low, high] =
                    execute_wide::<CAREFUL>(action, memory, [x, y, value(2)], uppers)?;
                highs[self.to as usize] = high;
                low
            }
        })
    }
}

#[inline(never)]
fn load_in<const CAREFUL: bool>(
    memory: &mut Memory,
    address: i64,
    access: Access,
) -> Result<i64, Stop> {
    memory.load_from::<CAREFUL>(address as u64, access).map(|value| value as i64)
}

#[inline(never)]
fn store_in<const CAREFUL: bool>(
    memory: &mut Memory,
    address: i64,
    access: Access,
    value: i64,
) -> Result<i64, Stop> {
    memory.store_to::<CAREFUL>(address as u64, access, value).map(|()| 0)
}

/// The lower and upper half of what `action` gives, from those of its operands.
#[inline(never)]
fn execute_wide<const CAREFUL: bool>(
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
            memory.load::<CAREFUL>(low_address, access)? as i64,
            memory.load::<CAREFUL>(high_address, access)? as i64,
        ],
        Wide::Store(access) => {
            memory.store::<CAREFUL>(low_address, access, lows[2])?;
            memory.store::<CAREFUL>(high_address, access, highs[2]).map(|()| [0; 2])?
        }
    })
}
