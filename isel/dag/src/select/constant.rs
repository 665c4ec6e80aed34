//! Builds an integer for which the target has no pattern, by doubling and adding.
//!
//! Each step is one operation on a smaller constant, which is then selected in the same way:
//!
//! ```text
//! 83 = 80 + 3      80 = 40 + 40      40 = 20 + 20      20 = 10 + 10      10 = 0 + 10
//! ```

use dagsmith_desc::{Op, Ty};

use super::expand::Selected;
use super::{MachineOperand, Selector};
use crate::graph::{Node, NodeId};

impl Selector<'_> {
    /// Appends the machine nodes of the last step for the constant `id`.
    #[cold]
    pub(super) fn build_constant(&mut self, id: NodeId) -> Selected<[MachineOperand; 2]> {
        let node = self.dag[id];
        let ty = node.ty;
        let step = (node.op == Op::constant).then(|| self.last_step(ty, node.number())).flatten();
        let Some((op, first, second)) = step else { return Err(self.cannot_select(id).into()) };
        let first = match first {
            Some(number) => self.constant(ty, number),
            None => self.add_node(Node::new(Op::undef, ty), &[]).value(),
        };
        let second = self.constant(ty, second);
        let step = self.add_node(Node::new(op, ty), &[first, second]);
        Ok([self.select_in_turn(step.value())?, MachineOperand::Nothing])
    }

    /// The operator and the operands that give `value`. The first is `None` if any will do.
    fn last_step(&self, ty: Ty, value: i64) -> Option<(Op, Option<i64>, i64)> {
        let takes = |op, number| self.rules.encodes_immediate(op, ty, number);
        if value == 0 {
            let register = self.rules.constant_register(self.machine.class_for(ty)?, 0);
            let from_register = register.filter(|_| self.rules.supports(Op::add, ty, Ty::none));
            let from_any = takes(Op::and, 0).then_some((Op::and, None, 0));
            return from_register.map(|_| (Op::add, Some(0), 0)).or(from_any);
        } else if let Some(op) = [Op::add, Op::or, Op::xor].into_iter().find(|&op| takes(op, value))
        {
            return Some((op, Some(0), value));
        }
        let adds = self.rules.supports(Op::add, ty, Ty::none);
        let zeros = i64::from(value.trailing_zeros());
        if zeros > 0 {
            return match takes(Op::shl, zeros) {
                true => Some((Op::shl, Some(value >> zeros), zeros)),
                false => adds.then_some((Op::add, Some(value >> 1), value >> 1)),
            };
        }
        // The widest remainder leaves the most zeros. It must leave a number that is no further from zero.
        let remainders = (1..ty.bits()).rev().flat_map(|bits| {
            let low = value & ((1 << bits) - 1);
            [low, low - (1 << bits)]
        });
        let mut remainders = remainders.filter(|&low| {
            let rest = value.wrapping_sub(low);
            rest == ty.wrap(rest)
                && (rest >> rest.trailing_zeros().min(63)).unsigned_abs() < value.unsigned_abs()
        });
        match remainders.find(|&low| takes(Op::add, low)) {
            Some(low) => Some((Op::add, Some(value - low), low)),
            None if value > 0 => takes(Op::xor, -1).then_some((Op::xor, Some(!value), -1)),
            None => (adds && value != -1).then_some((Op::add, Some(value + 1), -1)),
        }
    }
}
