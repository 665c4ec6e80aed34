//! What selection has done to the values and the work that a DAG's [`Trail`] follows.

use dagsmith_desc::OpTraits;
use dagsmith_mir::Origin;
use smallvec::SmallVec;

use super::{MachineOperand, Selection, SelectorBuffers};
use crate::graph::trail::{MAX_GUESTS, Trail, does_work};
use crate::graph::{Dag, NodeId};

impl SelectorBuffers {
    /// How many low bits of a node's register are sure to be those of its value. A rule may leave
    /// the others wrong if no user reads them, and then so do the instructions of those users.
    #[inline]
    pub(crate) fn exact_bits(&self, dag: &Dag, id: NodeId) -> u32 {
        let demand = self.worklists.demands.known(id);
        demand.filter(|_| !dag[id].op.is(OpTraits::CHAINED)).unwrap_or(u32::MAX)
    }
}

impl Selection {
    /// For each node, the IR instructions beside its origin whose work its instructions do.
    pub(crate) fn folded_work(&self, dag: &Dag, trail: &Trail) -> Vec<Vec<Origin>> {
        let credits = trail.credits(dag);
        let of_node = |id: NodeId| {
            let mut origins: Vec<Origin> = Vec::new();
            for covered in self.covered_by(dag, id).into_iter().filter(|&it| does_work(dag, it)) {
                origins.extend(&credits[covered.index()]);
            }
            origins.retain(|&origin| origin != dag[id].origin && origin != Origin::NONE);
            origins.sort_unstable();
            origins.dedup();
            origins
        };
        dag.ids().map(of_node).collect()
    }

    /// The nodes between `root` and the inputs of its instructions.
    fn covered_by(&self, dag: &Dag, root: NodeId) -> SmallVec<[NodeId; 8]> {
        let machine_nodes = &self.machine_nodes[self[root].machine_nodes()];
        let inputs = || machine_nodes.iter().flat_map(|node| self.inputs_of(node));
        let mut covered: SmallVec<[NodeId; 8]> = smallvec::smallvec![root];
        let mut next = 0;
        while let Some(&id) = covered.get(next).filter(|_| !machine_nodes.is_empty()) {
            // The arms of a `select` that branches are inputs of its phi.
            let is_diamond = id == root && self[id].placement == super::Placement::Diamond;
            let operands = dag.operands(id).iter().take(if is_diamond { 1 } else { usize::MAX });
            for &operand in operands.filter(|operand| !operand.is_token()) {
                let is_input = inputs().any(|&input| input == MachineOperand::Value(operand));
                if !is_input && covered.len() < MAX_GUESTS && !covered.contains(&operand.node()) {
                    covered.push(operand.node());
                }
            }
            next += 1;
        }
        covered
    }
}
