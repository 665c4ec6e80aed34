//! What the selector hands to the scheduler: for each node, the instructions that compute it.
//!
//! They have no registers yet, and refer to their inputs by DAG value or by position.

use std::ops::{Index, IndexMut, Range};

use dagsmith_desc::{Inst, Op, Ty};
use dagsmith_mir::{InstFlags, Operand, Register};

use super::Choice;
use crate::graph::Usage;
use crate::graph::verify::FoldedLoad;
use crate::{Dag, NodeId, Value};

/// The instructions that were chosen for one DAG.
#[derive(Default, Debug)]
pub struct Selection {
    plans: Vec<Plan>,
    /// The nodes that have a place of their own, last first.
    pub(crate) placed: Vec<NodeId>,
    pub(crate) steps: Vec<Step>,
    pub(crate) inputs: Vec<Input>,
    /// The loads that have become a part of another node's instruction.
    pub(crate) folded_loads: Vec<FoldedLoad>,
    pub(super) choices: Vec<Choice>,
}

/// What becomes of one node.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub(crate) state: State,
    pub(super) live: bool,
    /// How often live nodes use its values.
    pub uses: u32,
    /// Whether one of those uses is not as the address of an access.
    pub(super) computed_with: bool,
    /// The virtual register to which its value is copied, and which it had best be given.
    pub wish: Option<Register>,
    first_step: u32,
    end_step: u32,
    /// Where its two results are among the inputs.
    results: u32,
}

/// How far a node has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    /// It is dead, folded into its users, or only passes a chain on.
    Unneeded,
    /// It will get instructions.
    Needed,
    /// Its steps stand at its place in the DAG.
    Placed,
    /// Its steps stand just before its first user.
    Floating,
    /// It is a `copy_to_reg`.
    Export,
    /// It is a `select`, and its steps branch on the condition.
    Diamond,
}

/// One instruction.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub desc: &'static Inst,
    /// The type of its value, where its description does not say.
    pub ty: Ty,
    pub flags: InstFlags,
    pub(super) inputs: Range<u32>,
}

/// An input of a step, or a result of a node.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum Input {
    Nothing,
    /// The register that holds a value of the DAG.
    Value(Value),
    /// An output of an earlier step of the same node, or one that a later node has to spare.
    Output {
        step: u32,
        index: u8,
    },
    /// An operand as it is.
    Fixed(Operand),
}

/// Whether nodes of `op` read no register, and so have no place of their own. A descriptor's
/// function overwrites registers, so it cannot be called among the arguments of another.
#[inline]
pub(crate) fn floats(op: Op) -> bool {
    matches!(op, Op::constant | Op::float_constant | Op::undef | Op::frame_index)
        || op.takes_symbol() && op != Op::tls_descriptor
}

impl Plan {
    const BLANK: Plan = Plan {
        state: State::Unneeded,
        live: false,
        uses: 0,
        computed_with: false,
        wish: None,
        first_step: 0,
        end_step: 0,
        results: 0,
    };

    /// The indices of its steps.
    #[inline]
    pub fn steps(&self) -> Range<usize> {
        self.first_step as usize..self.end_step as usize
    }
}

impl Selection {
    /// The rules that were applied, last node first. They are recorded only for an observer.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    /// Takes the uses of each node, and marks those that are needed for their effects.
    pub(super) fn begin(&mut self, dag: &Dag, usages: &[Usage]) {
        self.plans.clear();
        self.placed.clear();
        self.steps.clear();
        self.inputs.clear();
        self.folded_loads.clear();
        self.choices.clear();
        let plan = |usage: &Usage| Plan {
            state: if usage.has_effect() { State::Needed } else { State::Unneeded },
            live: usage.is_live(),
            uses: usage.count(),
            computed_with: usage.is_computed_with(),
            ..Plan::BLANK
        };
        self.plans.extend(usages[..dag.node_count()].iter().map(plan));
    }

    #[inline]
    pub(super) fn make_room(&mut self, dag: &Dag) {
        self.plans.resize(dag.node_count(), Plan::BLANK);
    }

    /// Appends a step that takes `inputs` and then `operands`, and gives its first output.
    #[inline(always)]
    pub(super) fn push_step(
        &mut self,
        desc: &'static Inst,
        ty: Ty,
        flags: InstFlags,
        inputs: &[Input],
        operands: &[Operand],
    ) -> Input {
        let range = self.reserve_inputs(inputs.len(), operands);
        self.inputs[range.start as usize..][..inputs.len()].copy_from_slice(inputs);
        self.steps.push(Step { desc, ty, flags, inputs: range });
        Input::Output { step: self.steps.len() as u32 - 1, index: 0 }
    }

    /// Makes room for the inputs of a step: `count` that are yet to be made, and then `operands`.
    #[inline(always)]
    pub(super) fn reserve_inputs(&mut self, count: usize, operands: &[Operand]) -> Range<u32> {
        let first = self.inputs.len();
        self.inputs.resize(first + count, Input::Nothing);
        for &operand in operands {
            self.inputs.push(Input::Fixed(operand));
        }
        first as u32..self.inputs.len() as u32
    }

    /// Gives a node the steps from `first_step` on.
    #[inline]
    pub(super) fn finish_node(
        &mut self,
        id: NodeId,
        state: State,
        first_step: u32,
        values: [Input; 2],
    ) {
        let (end_step, results) = (self.steps.len() as u32, self.inputs.len() as u32);
        self.inputs.extend_from_slice(&values);
        let plan = &mut self[id];
        (plan.state, plan.first_step, plan.end_step, plan.results) =
            (state, first_step, end_step, results);
    }

    #[inline]
    pub(super) fn wish_for(&mut self, value: Value, reg: Register) {
        if value.result() == 0 {
            self[value.node()].wish = Some(reg);
        }
    }

    #[inline]
    pub(crate) fn inputs_of(&self, step: &Step) -> &[Input] {
        &self.inputs[step.inputs.start as usize..step.inputs.end as usize]
    }

    /// Where a value of a node that has its steps comes from.
    #[inline]
    pub(crate) fn result(&self, value: Value) -> Input {
        self.inputs[self[value.node()].results as usize + value.result()]
    }
}

#[doc(hidden)]
impl Index<NodeId> for Selection {
    type Output = Plan;
    #[inline]
    fn index(&self, id: NodeId) -> &Plan {
        &self.plans[id.index()]
    }
}

#[doc(hidden)]
impl IndexMut<NodeId> for Selection {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut Plan {
        &mut self.plans[id.index()]
    }
}
