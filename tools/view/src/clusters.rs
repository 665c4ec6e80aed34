//! Finds the nodes of a graph that make up one call.

use dagsmith_dag::{Graph, GraphNode, GraphOperand};
use dagsmith_desc::{Op, Ty};

/// Nodes that are drawn in one labelled box.
pub(crate) struct Cluster {
    pub label: String,
    /// Indices of nodes.
    pub nodes: Vec<usize>,
}

/// Each call sequence, and after it the copies of its results.
pub(crate) fn find(graph: &Graph) -> Vec<Cluster> {
    let mut clusters = Vec::new();
    let mut start = None;
    for (index, node) in graph.nodes.iter().enumerate() {
        match node.op {
            Op::callseq_start => start = Some(index),
            // The sequence of a call that may throw ends in another block.
            Op::call if !graph.nodes[index..].iter().any(|later| later.op == Op::callseq_end) => {
                clusters.extend(start.take().map(|start| sequence(graph, start, index)));
            }
            Op::callseq_end => {
                let call = start.take().map(|start| sequence(graph, start, index));
                let label = call.as_ref().map_or("the call", |call| &call.label);
                let results =
                    Cluster { label: format!("results of {label}"), nodes: results(graph, index) };
                clusters.extend(call);
                clusters.extend((!results.nodes.is_empty()).then_some(results));
            }
            _ => {}
        }
    }
    clusters
}

/// The chained nodes from `start` to `end`.
fn sequence(graph: &Graph, start: usize, end: usize) -> Cluster {
    let is_chained = |&index: &usize| graph.nodes[index].results.contains(&Ty::ch);
    let nodes: Vec<usize> = (start..=end).filter(is_chained).collect();
    let call = nodes.iter().map(|&index| &graph.nodes[index]).find(|node| node.op == Op::call);
    let label = match call.and_then(|call| callee(graph, call)) {
        Some(name) => format!("call {name}"),
        None => "indirect call".into(),
    };
    Cluster { label, nodes }
}

/// The symbol that a call names, itself or through the global offset table.
fn callee<'g>(graph: &'g Graph, call: &'g GraphNode) -> Option<&'g str> {
    let text = match call.operands.get(1)? {
        GraphOperand::Leaf(text) => text,
        GraphOperand::Result { node, .. } => match &graph.nodes[*node] {
            GraphNode { op: Op::got_address, operands, .. } => match operands.first()? {
                GraphOperand::Leaf(text) => text,
                GraphOperand::Result { .. } => return None,
            },
            _ => return None,
        },
    };
    text.split_once('<')?.1.strip_suffix('>')
}

/// The copies that are glued to the end of a call sequence.
fn results(graph: &Graph, end: usize) -> Vec<usize> {
    let is_glued = |node: &GraphNode| {
        node.operands.last().and_then(|operand| graph.type_of(operand)) == Some(Ty::glue)
    };
    let is_result = |&index: &usize| {
        graph.nodes[index].op == Op::copy_from_reg && is_glued(&graph.nodes[index])
    };
    (end + 1..graph.nodes.len()).take_while(is_result).collect()
}
