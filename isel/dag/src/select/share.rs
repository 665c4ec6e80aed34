//! Lets one instruction give the values of two nodes, such as a quotient and its remainder.

use dagsmith_desc::{Build, Expr, Inst, Op, OpTraits, Ty, VarKind};

use super::matching::Binding;
use super::{MachineOperand, Placement, Selector};
use crate::graph::{NodeId, Value};

/// How far before the node that is being selected the other may stand.
const WINDOW: u32 = 16;

impl Selector<'_> {
    /// Gives each output of `machine_node` but `taken` to an earlier node that computes the same.
    #[inline(never)]
    pub(super) fn share_outputs(
        &mut self,
        inst: &Inst,
        binding: &Binding,
        machine_node: u32,
        taken: u8,
    ) {
        let input = |index: u8| {
            let place = usize::from(index.checked_sub(inst.form.outputs)?);
            let Build::Inst(_, _, inputs) = binding.rule.to[0] else { return None };
            binding.register_value(inputs.get(place)?)
        };
        let class = |output: u8| VarKind::of(inst.form.operands[usize::from(output)].kind).class();
        for statement in inst.semantics {
            if let Some(index) = statement.output.filter(|&index| index != taken)
                && class(index) == class(taken)
                && let Expr::Node(op, Ty::none, &[Expr::Var(x), Expr::Var(y)]) = statement.value
                && let (Some(x), Some(y)) = (input(x), input(y))
                && let Some(id) = self.find_needed(op, [x, y])
                && self.dag[id].ty == self.dag[self.current].ty
                && !binding.values.contains(&id.value())
                && self.can_wait(id)
            {
                let end = self.out.machine_nodes.len() as u32;
                let output = MachineOperand::Output { machine_node, index };
                self.out.finish_node(
                    id,
                    Placement::Deferred,
                    end,
                    [output, MachineOperand::Nothing],
                );
            }
        }
    }

    /// A node shortly before the current one that is `op` of `operands`, and has no machine nodes yet.
    fn find_needed(&self, op: Op, [x, y]: [Value; 2]) -> Option<NodeId> {
        (self.current.0.saturating_sub(WINDOW)..self.current.0).map(NodeId).find(|&id| {
            let node = &self.dag[id];
            let operands = self.dag.operands(id);
            node.op == op
                && node.suffix == Ty::none
                && (operands == [x, y] || op.is(OpTraits::COMMUTES) && operands == [y, x])
                && self.out[id].placement == Placement::Needed
        })
    }

    /// Whether no instruction before the current node's can depend on the value of `first`.
    fn can_wait(&self, first: NodeId) -> bool {
        // A bit for each node from `first` on that depends on it.
        let mut dependent = 1u32;
        (first.0 + 1..self.current.0).map(NodeId).all(|id| {
            let is_dependent = |operand: &Value| {
                operand.node().0.checked_sub(first.0).is_some_and(|at| dependent >> at & 1 != 0)
            };
            let depends = self.dag.operands(id).iter().any(is_dependent);
            dependent |= u32::from(depends) << (id.0 - first.0);
            !depends || self.out[id].placement == Placement::Unneeded
        })
    }
}
