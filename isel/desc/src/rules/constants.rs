//! Finds the shortest sequence of instructions that makes a constant.
//!
//! A pattern for a constant may have other constants in its result, so the rules are a grammar of
//! sequences. The search is depth-first, and never goes past the best cost that it has found.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::{Rule, Rules, Shape, Table};
use crate::{Op, Reg, RegClass, Ty};

/// The longest sequence that is searched for where a constant cannot be read from memory.
const LONGEST_SEQUENCE: u32 = 16;

/// The start of a sequence that makes a constant.
#[derive(Clone, Copy)]
struct Sequence {
    /// The index of the shape of its first rule.
    shape: u16,
    /// The number of its instructions.
    cost: u8,
}

/// The sequences of the constants that were asked for.
pub(super) struct Memo {
    /// The latest of up to 35 bits. An entry is one word, of the constant, its type and its
    /// sequence, so that threads can share the table without a lock.
    narrow: Box<[AtomicU64; Memo::SIZE]>,
    /// The others, which are few and take the longest searches.
    wide: Mutex<FxHashMap<(Ty, i64), Option<Sequence>>>,
}

impl Default for Memo {
    fn default() -> Self {
        Memo { narrow: Box::new([const { AtomicU64::new(0) }; Memo::SIZE]), wide: Mutex::default() }
    }
}

impl Memo {
    const SIZE: usize = 1024;

    #[inline]
    fn recall(
        &self,
        ty: Ty,
        value: i64,
        search: impl FnOnce() -> Option<Sequence>,
    ) -> Option<Sequence> {
        let (Some(ty @ 1..), -1 | 0) = (ty.index(), value >> 34) else {
            let wide = || self.wide.lock().unwrap_or_else(PoisonError::into_inner);
            let known = wide().get(&(ty, value)).copied();
            return known.unwrap_or_else(|| {
                let found = search();
                wide().insert((ty, value), found);
                found
            });
        };
        let key = (value as u64 & ((1 << 35) - 1)) << 5 | ty as u64;
        let entry =
            &self.narrow[(key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 54) as usize % Memo::SIZE];
        let word = entry.load(Relaxed);
        if word >> 24 == key {
            return Some(Sequence { shape: (word >> 8) as u16, cost: word as u8 });
        }
        let found = search()?;
        entry.store(key << 24 | u64::from(found.shape) << 8 | u64::from(found.cost), Relaxed);
        Some(found)
    }
}

impl<'a> Rules<'a> {
    /// The instructions that put the integer `value` into a register, or one more than the hook
    /// `max_constant_cost` if it is better read from memory.
    #[inline]
    pub fn constant_cost(self, ty: Ty, value: i64) -> u32 {
        let most = self.machine.target().hooks.max_constant_cost;
        self.cheap_sequence(ty, value).map_or(most + 1, |found| found.cost.into())
    }

    /// The first rule of the shortest sequence for an integer, or for the float with these bits.
    #[doc(hidden)]
    pub fn constant_rule(self, ty: Ty, value: i64) -> Option<(&'a Rule, &'a Shape)> {
        let found =
            self.cheap_sequence(ty, value).or_else(|| self.search(ty, value, LONGEST_SEQUENCE))?;
        let table = self.constant_table(ty);
        let shape = &table.shapes[usize::from(found.shape)];
        Some((&table.rules[shape.rule], shape))
    }

    #[inline]
    fn cheap_sequence(self, ty: Ty, value: i64) -> Option<Sequence> {
        let most = self.machine.target().hooks.max_constant_cost;
        self.cache.constants.recall(ty, value, || self.search(ty, value, most))
    }

    #[inline]
    fn constant_table(self, ty: Ty) -> &'a Table {
        self.table(if ty.is_float() { Op::float_constant } else { Op::constant })
    }

    /// A register of `class` that always reads as `value`.
    #[inline]
    pub fn constant_register(self, class: &RegClass, value: i64) -> Option<Reg> {
        let mut registers = self.machine.constant_registers().iter();
        registers
            .find(|&&(reg, own)| own == value && class.members.contains(reg))
            .map(|&(reg, _)| reg)
    }

    fn search(self, ty: Ty, value: i64, mut budget: u32) -> Option<Sequence> {
        let table = self.constant_table(ty);
        let mut best = None;
        for (shape, index) in table.shapes.iter().zip(0..).filter(|(shape, _)| shape.tree.ty == ty)
        {
            let rule = &table.rules[shape.rule];
            if rule.cost > budget {
                break;
            }
            let Some(constants) = rule.bind(&shape.tree, value) else { continue };
            let cost = rule.registers.iter().try_fold(rule.cost.max(1), |cost, operand| {
                let part = operand.value.number(&constants)?;
                let ty =
                    operand.class.map_or(ty.as_int(), |class| self.machine.resolve(class.types[0]));
                if operand.class.is_some_and(|class| self.constant_register(class, part).is_some())
                {
                    return Some(cost);
                }
                let left = budget.checked_sub(cost).filter(|&left| left > 0)?;
                Some(cost + u32::from(self.search(ty, ty.wrap(part), left)?.cost))
            });
            if let Some(cost) = cost.filter(|&cost| cost <= budget) {
                best = Some(Sequence { shape: index, cost: cost as u8 });
                budget = cost - 1;
            }
        }
        best
    }
}
