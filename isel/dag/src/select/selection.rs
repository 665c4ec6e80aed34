//! What the selector hands to the emitter: for each node, the instructions that compute it.
//!
//! They have no registers yet, and refer to their inputs by DAG value or by position.

use std::ops::{Index, IndexMut, Range};

use dagsmith_desc::{Inst, Op, Ty};
use dagsmith_mir::{InstFlags, Operand, Register};

use super::Choice;
use crate::graph::verify::FoldedLoad;
use crate::graph::{Dag, NodeId, Usage, Value};

/// The instructions that were chosen for one DAG.
#[derive(Default, Debug)]
pub struct Selection {
    nodes: Vec<NodeSelection>,
    /// The nodes that have a place of their own, last first.
    pub(crate) placed: Vec<NodeId>,
    pub(crate) machine_nodes: Vec<MachineNode>,
    pub(crate) inputs: Vec<MachineOperand>,
    /// The loads that have become a part of another node's instruction.
    pub(crate) folded_loads: Vec<FoldedLoad>,
    pub(super) choices: Vec<Choice>,
}

/// What becomes of one node.
#[derive(Clone, Copy, Debug)]
pub struct NodeSelection {
    pub(crate) placement: Placement,
    pub(super) live: bool,
    /// How often live nodes use its values.
    pub uses: u32,
    /// Whether one of those uses is not as the address of an access.
    pub(super) computed_with: bool,
    /// The virtual register to which its value is copied, and which it had best be given.
    pub hint: Option<Register>,
    first_node: u32,
    end_node: u32,
    /// Where its two results are among the inputs.
    results: u32,
}

/// How far a node has come.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Placement {
    /// It is dead, folded into its users, or only passes a chain on.
    Unneeded,
    /// It will get instructions.
    Needed,
    /// Its machine nodes stand at its place in the DAG.
    Placed,
    /// Its machine nodes stand just before its first user.
    Deferred,
    /// It is a `copy_to_reg`.
    Export,
    /// It is a `select`, and its machine nodes branch on the condition.
    Diamond,
}

/// One instruction.
#[derive(Clone, Debug)]
#[doc(alias = "MachineSDNode")]
pub(crate) struct MachineNode {
    pub desc: &'static Inst,
    /// The type of its value, where its description does not say.
    pub ty: Ty,
    pub flags: InstFlags,
    pub(super) inputs: Range<u32>,
}

/// An input of a machine node, or a result of a node.
#[derive(Clone, Copy, PartialEq, Debug)]
pub(crate) enum MachineOperand {
    Nothing,
    /// The register that holds a value of the DAG.
    Value(Value),
    /// An output of an earlier machine node of the same node, or one that a later node has to spare.
    Output {
        machine_node: u32,
        index: u8,
    },
    /// An operand as it is.
    Fixed(Operand),
}

/// Whether nodes of `op` read no register, and so have no place of their own. A descriptor's
/// function overwrites registers, so it cannot be called among the arguments of another.
#[inline]
pub(crate) fn is_deferred(op: Op) -> bool {
    matches!(op, Op::constant | Op::float_constant | Op::undef | Op::frame_index)
        || op.takes_symbol() && op != Op::tls_descriptor
}

impl NodeSelection {
    const BLANK: NodeSelection = NodeSelection {
        placement: Placement::Unneeded,
        live: false,
        uses: 0,
        computed_with: false,
        hint: None,
        first_node: 0,
        end_node: 0,
        results: 0,
    };

    /// The indices of its machine nodes.
    #[inline]
    pub fn machine_nodes(&self) -> Range<usize> {
        self.first_node as usize..self.end_node as usize
    }
}

impl Selection {
    /// The rules that were applied, last node first. They are recorded only for an observer.
    pub fn choices(&self) -> &[Choice] {
        &self.choices
    }

    /// Takes the uses of each node, and marks those that are needed for their effects.
    pub(super) fn begin(&mut self, dag: &Dag, usages: &[Usage]) {
        self.nodes.clear();
        self.placed.clear();
        self.machine_nodes.clear();
        self.inputs.clear();
        self.folded_loads.clear();
        self.choices.clear();
        let selected = |usage: &Usage| NodeSelection {
            placement: if usage.has_effect() { Placement::Needed } else { Placement::Unneeded },
            live: usage.is_live(),
            uses: usage.count(),
            computed_with: usage.is_computed_with(),
            ..NodeSelection::BLANK
        };
        self.nodes.extend(usages[..dag.node_count()].iter().map(selected));
    }

    #[inline]
    pub(super) fn make_room(&mut self, dag: &Dag) {
        self.nodes.resize(dag.node_count(), NodeSelection::BLANK);
    }

    /// Appends a machine node that takes `inputs` and then `operands`, and gives its first output.
    #[inline(always)]
    pub(super) fn push_machine_node(
        &mut self,
        desc: &'static Inst,
        ty: Ty,
        flags: InstFlags,
        inputs: &[MachineOperand],
        operands: &[Operand],
    ) -> MachineOperand {
        let range = self.reserve_inputs(inputs.len(), operands);
        self.inputs[range.start as usize..][..inputs.len()].copy_from_slice(inputs);
        self.machine_nodes.push(MachineNode { desc, ty, flags, inputs: range });
        MachineOperand::Output { machine_node: self.machine_nodes.len() as u32 - 1, index: 0 }
    }

    /// Makes room for the inputs of a machine node: `count` that are yet to be made, and then `operands`.
    #[inline(always)]
    pub(super) fn reserve_inputs(&mut self, count: usize, operands: &[Operand]) -> Range<u32> {
        let first = self.inputs.len();
        self.inputs.resize(first + count, MachineOperand::Nothing);
        for &operand in operands {
            self.inputs.push(MachineOperand::Fixed(operand));
        }
        first as u32..self.inputs.len() as u32
    }

    /// Gives a node the machine nodes from `first_node` on.
    #[inline]
    pub(super) fn finish_node(
        &mut self,
        id: NodeId,
        placement: Placement,
        first_node: u32,
        values: [MachineOperand; 2],
    ) {
        let end_node = self.machine_nodes.len() as u32;
        let results = self.inputs.len() as u32;
        self.inputs.extend_from_slice(&values);
        let selected = &mut self[id];
        selected.placement = placement;
        selected.first_node = first_node;
        selected.end_node = end_node;
        selected.results = results;
    }

    /// Gives a node that has no machine nodes the output of an earlier node's as its value.
    pub(super) fn set_result(&mut self, id: NodeId, value: MachineOperand) {
        let results = self[id].results as usize;
        self.inputs[results] = value;
    }

    #[inline]
    pub(super) fn set_hint(&mut self, value: Value, reg: Register) {
        if value.result() == 0 {
            self[value.node()].hint = Some(reg);
        }
    }

    #[inline]
    pub(crate) fn inputs_of(&self, machine_node: &MachineNode) -> &[MachineOperand] {
        &self.inputs[machine_node.inputs.start as usize..machine_node.inputs.end as usize]
    }

    /// Where a value of a node that has its machine nodes comes from.
    #[inline]
    pub(crate) fn result(&self, value: Value) -> MachineOperand {
        self.inputs[self[value.node()].results as usize + value.result()]
    }
}

#[doc(hidden)]
impl Index<NodeId> for Selection {
    type Output = NodeSelection;
    #[inline]
    fn index(&self, id: NodeId) -> &NodeSelection {
        &self.nodes[id.index()]
    }
}

#[doc(hidden)]
impl IndexMut<NodeId> for Selection {
    #[inline]
    fn index_mut(&mut self, id: NodeId) -> &mut NodeSelection {
        &mut self.nodes[id.index()]
    }
}
