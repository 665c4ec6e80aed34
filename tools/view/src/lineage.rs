//! Finds what became of the IR instructions that have no machine instruction of their own.

use dagsmith_dag::{Graph, GraphOperand};
use dagsmith_desc::Ty;
use dagsmith_mir::Origin;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

/// The most instructions that one is traced into.
const MAX_HOSTS: usize = 8;

/// An IR instruction whose work is done by the code of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Fold {
    pub guest: Origin,
    pub host: Origin,
}

/// Compares the first and the last stage of one DAG: what is gone went into its nearest users.
pub(crate) fn folds(built: &Graph, selected: &Graph) -> IndexSet<Fold> {
    let surviving: FxHashSet<Origin> = selected.nodes.iter().map(|node| node.origin).collect();
    let mut hosts: Vec<Vec<Origin>> = vec![Vec::new(); built.nodes.len()];
    for (index, node) in built.nodes.iter().enumerate().rev() {
        if surviving.contains(&node.origin) {
            hosts[index] = vec![node.origin];
        }
        let (earlier, own) = hosts.split_at_mut(index);
        for operand in &node.operands {
            let &GraphOperand::Result { node: source, .. } = operand else { continue };
            if !matches!(built.type_of(operand), Some(Ty::ch | Ty::glue)) {
                let known = &mut earlier[source];
                known.extend(&own[0]);
                known.sort_unstable();
                known.dedup();
                known.truncate(MAX_HOSTS);
            }
        }
    }
    let guests = built.nodes.iter().map(|node| node.origin).zip(hosts);
    let folds =
        guests.flat_map(|(guest, hosts)| hosts.into_iter().map(move |host| Fold { guest, host }));
    folds
        .filter(|&Fold { guest, host }| {
            guest != host && guest != Origin::NONE && host != Origin::NONE
        })
        .collect()
}
