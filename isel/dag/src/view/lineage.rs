//! Says of each node of a graph which IR it stands for, from the DAG's [trail](crate::graph::trail).

use dagsmith_mir::Origin;

use super::{Graph, View};
use crate::select::{MachineOperand, Placement};

pub(super) fn annotate(graph: &mut Graph, view: &View) {
    let dag = view.dag;
    let Some(trail) = &dag.tables.trail else { return };
    let mut values = vec![Vec::new(); dag.node_count()];
    for &(mut node, piece) in &trail.held {
        // A node that needs no instruction is drawn as its operand.
        while let Some(selection) = view.selection
            && selection[node.node()].placement == Placement::Placed
            && !node.is_token()
            && let MachineOperand::Value(same) = selection.result(node)
        {
            node = same;
        }
        values[node.node().index()].push(Origin::of(piece.value));
    }
    let folded = match view.selection {
        Some(selection) => selection.folded_work(dag, trail),
        None => trail.credits(dag).into_iter().map(|credits| credits[1..].to_vec()).collect(),
    };
    for node in graph.nodes.iter_mut().filter(|node| node.source.index() < values.len()) {
        node.values.clone_from(&values[node.source.index()]);
        node.values.sort_unstable();
        node.values.dedup();
        let others = folded[node.source.index()].iter();
        node.folded.extend(others.filter(|&it| *it != Origin::NONE && !node.values.contains(it)));
    }
}
