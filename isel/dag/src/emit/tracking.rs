//! Ends the [trail](crate::graph::trail) of a DAG: its nodes have become registers and instructions.

use dagsmith_mir::tracking::{Detail, Note};
use dagsmith_mir::{BlockId, MachineFunction, Origin};
use rustc_hash::FxHashMap;

use super::Emitter;
use crate::graph::Dag;
use crate::graph::trail::{Piece, Trail};
use crate::select::SelectorBuffers;

impl Emitter {
    /// Binds the values of `dag`, which has just been written to `blocks`.
    #[cold]
    pub(crate) fn end_trail(
        &self,
        trail: &Trail,
        dag: &Dag,
        selector: &SelectorBuffers,
        function: &mut MachineFunction,
        blocks: &[BlockId],
    ) {
        for &(source, Piece { value, offset, bits }) in &trail.settled {
            function.bind(value, offset, bits, source);
        }
        for &(node, Piece { value, offset, bits }) in
            trail.held.iter().filter(|it| !it.0.is_token())
        {
            let register = self.values[node.node().index()][node.result()];
            if let Some(register) = register.filter(|register| register.is_virtual()) {
                let is_exact = bits <= selector.exact_bits(dag, node.node());
                let source = function.register_source(register);
                function.bind(value, offset, if is_exact { bits } else { 0 }, source);
            }
        }
        if trail.detail == Detail::Lineage {
            note_folds(trail, dag, selector, function, blocks);
        }
    }
}

/// A node's instructions are found again by their origin and their kind, which spares the emitter
/// from keeping a list.
fn note_folds(
    trail: &Trail,
    dag: &Dag,
    selector: &SelectorBuffers,
    function: &mut MachineFunction,
    blocks: &[BlockId],
) {
    let selection = selector.selection();
    let mut folds: FxHashMap<_, Vec<Origin>> = FxHashMap::default();
    for (id, folded) in dag.ids().zip(selection.folded_work(dag, trail)) {
        // Nothing would tell apart the nodes of different arguments.
        if dag[id].origin == Origin::NONE {
            continue;
        }
        for machine_node in &selection.machine_nodes[selection[id].machine_nodes()] {
            let known = folds.entry((dag[id].origin, machine_node.desc)).or_default();
            known.extend(folded.iter().filter(|&it| !known.contains(it)).collect::<Vec<_>>());
            known.truncate(crate::graph::trail::MAX_GUESTS);
        }
    }
    for block in blocks {
        for inst in &function.blocks[block.index()].insts {
            for &guest in folds.get(&(inst.origin, inst.desc)).into_iter().flatten() {
                function.operands.note(inst, Note::Folds(guest));
            }
        }
    }
}
