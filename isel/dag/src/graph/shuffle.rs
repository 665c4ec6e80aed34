//! Puts the nodes of a DAG in a random order that its edges allow.
//!
//! This is a test of the edges: if they say all that must hold, the program still runs right.

use std::ops::Range;

use dagsmith_desc::{Op, RegSet};

use super::{Dag, NodeId, Rewrite};

/// Rewrites `dag`, of a block that starts with values in `live_ins`, in a random order.
pub(crate) fn shuffle(dag: &mut Dag, live_ins: RegSet, rng: &mut fastrand::Rng) {
    let live: Vec<NodeId> = dag.live_nodes().into_iter().filter(|id| id.index() > 0).collect();
    let (opening, units) = units(dag, &live, live_ins);
    let mut unit_of = vec![None; dag.node_count()];
    for (unit, positions) in units.iter().enumerate() {
        for id in &live[positions.clone()] {
            unit_of[id.index()] = Some(unit);
        }
    }
    let mut users = vec![Vec::new(); units.len()];
    let mut waits_for = vec![0; units.len()];
    for (unit, positions) in units.iter().enumerate() {
        let operands = live[positions.clone()].iter().flat_map(|&id| dag.operands(id));
        for source in operands.filter_map(|operand| unit_of[operand.node().index()]) {
            if source != unit {
                users[source].push(unit);
                waits_for[unit] += 1;
            }
        }
    }

    let mut order = live[..opening].to_vec();
    let mut ready: Vec<usize> = (0..units.len()).filter(|&unit| waits_for[unit] == 0).collect();
    while !ready.is_empty() {
        let unit = ready.swap_remove(rng.usize(..ready.len()));
        order.extend(&live[units[unit].clone()]);
        for &user in &users[unit] {
            waits_for[user] -= 1;
            ready.extend((waits_for[user] == 0).then_some(user));
        }
    }

    let mut rewrite = Rewrite::default();
    rewrite.begin(dag);
    for id in order {
        dag.origin = Some(rewrite.old[id].origin);
        let new = dag.add_unshared(rewrite.old[id], &rewrite.operands(id));
        rewrite.replace_node(id, new);
    }
    rewrite.finish(dag);
}

/// How many of the `live` nodes must stay at the start, and the runs of the others that stay whole:
/// glued nodes and call sequences.
fn units(dag: &Dag, live: &[NodeId], live_ins: RegSet) -> (usize, Vec<Range<usize>>) {
    let mut units: Vec<Range<usize>> = Vec::new();
    let mut opening = 0;
    let mut depth = 0u32;
    for (position, &id) in live.iter().enumerate() {
        let mut start = position;
        if depth > 0 {
            start = position - 1;
        } else if let Some(producer) = dag.glued_to(id) {
            start = live.partition_point(|&other| other < producer);
        }
        while let Some(joined) = units.pop_if(|unit| unit.end > start) {
            start = start.min(joined.start);
        }
        units.push(start..position + 1);

        let closes_earlier_call = dag[id].op == Op::callseq_end && depth == 0;
        if start < opening || closes_earlier_call || dag.reads_live_in(id, live_ins) {
            opening = position + 1;
            units.clear();
        }
        match dag[id].op {
            Op::callseq_start => depth += 1,
            Op::callseq_end => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    (opening, units)
}
