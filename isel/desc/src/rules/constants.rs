//! Finds the shortest way to make a constant.
//!
//! A pattern for a constant may have other constants in its result, so the rules are a grammar of
//! sequences. The search is depth-first, and never goes past the best cost that it has found.

use super::{Rule, Rules};
use crate::pattern::Constants;
use crate::{Op, Reg, RegClass, Ty};

/// The longest sequence that is searched for where a constant cannot be read from memory.
const LONGEST_SEQUENCE: u32 = 16;

/// The rule that makes a constant most cheaply.
#[derive(Clone, Copy, Debug)]
pub struct ConstantRule<'a> {
    pub rule: &'a Rule,
    pub constants: Constants,
    /// The instructions of the whole sequence.
    pub cost: u32,
}

impl<'a> Rules<'a> {
    /// The instructions that put the integer `value` into a register, or one more than the hook
    /// `max_constant_cost` if it is better read from memory.
    pub fn constant_cost(self, ty: Ty, value: i64) -> u32 {
        let most = self.machine.target().hooks.max_constant_cost;
        self.search(ty, value, most).map_or(most + 1, |found| found.cost)
    }

    /// The first rule of the shortest sequence for an integer, or for the float with these bits.
    #[doc(hidden)]
    pub fn constant_rule(self, ty: Ty, value: i64) -> Option<ConstantRule<'a>> {
        let most = self.machine.target().hooks.max_constant_cost;
        self.search(ty, value, most).or_else(|| self.search(ty, value, LONGEST_SEQUENCE))
    }

    /// A register of `class` that always reads as `value`.
    #[inline]
    pub fn constant_register(self, class: &RegClass, value: i64) -> Option<Reg> {
        let candidates = class.members & self.machine.reserved();
        candidates.iter().find(|&reg| self.machine.reg(reg).constant == Some(value))
    }

    fn search(self, ty: Ty, value: i64, mut budget: u32) -> Option<ConstantRule<'a>> {
        let table = self.table(if ty.is_float() { Op::float_constant } else { Op::constant });
        let mut best = None;
        for shape in table.shapes.iter().filter(|shape| shape.tree.ty == ty) {
            let rule = &table.rules[shape.rule];
            if rule.cost > budget {
                break;
            }
            let Some(constants) = self.bind(rule, &shape.tree, value) else { continue };
            let cost = rule.registers.iter().try_fold(rule.cost.max(1), |cost, operand| {
                let part = operand.value.number(&constants)?;
                let ty =
                    operand.class.map_or(ty.as_int(), |class| self.machine.resolve(class.types[0]));
                if operand.class.is_some_and(|class| self.constant_register(class, part).is_some())
                {
                    return Some(cost);
                }
                let left = budget.checked_sub(cost).filter(|&left| left > 0)?;
                Some(cost + self.search(ty, ty.wrap(part), left)?.cost)
            });
            if let Some(cost) = cost.filter(|&cost| cost <= budget) {
                best = Some(ConstantRule { rule, constants, cost });
                budget = cost - 1;
            }
        }
        best
    }
}
