//! Writes DAGs and control-flow graphs in Graphviz's language, in the look of LLVM's.

use dagsmith_codegen::{FunctionView, Style};
use dagsmith_dag::{Graph, GraphNode, GraphOperand};
use dagsmith_desc::Ty;
use dagsmith_mir::MachineFunction;
use petgraph::dot::{Config, Dot};
use petgraph::graph::{DiGraph, NodeIndex};

use crate::{abridged, clusters, put};

/// The most characters of a name. Graphviz refuses very long strings.
const LONGEST_NAME: usize = 120;
/// The most operands that get a port each, and the most instructions that a block shows.
const MAX_FIELDS: usize = 48;

/// A graph whose weights are the attributes of its nodes and edges.
type Drawing = DiGraph<String, String>;

/// A DAG of the function called `function`.
pub fn dag_to_dot(function: &str, graph: &Graph) -> String {
    let mut drawing = Drawing::new();
    for node in &graph.nodes {
        drawing.add_node(node_attributes(node));
    }
    for (index, node) in graph.nodes.iter().enumerate() {
        for (port, operand) in node.operands.iter().enumerate() {
            let &GraphOperand::Result { node: to, result } = operand else { continue };
            let style = edge_style(graph.nodes[to].results[result]);
            let port = port.min(MAX_FIELDS);
            let attributes = format!("tailport=\"s{port}:n\", headport=\"d{result}:s\"{style}");
            drawing.add_edge(NodeIndex::new(index), NodeIndex::new(to), attributes);
        }
    }
    let root = drawing.add_node("shape=plaintext, label=GraphRoot".into());
    let chain = graph.nodes[graph.root].results.iter().position(|&ty| ty == Ty::ch).unwrap_or(0);
    let attributes = format!("headport=d{chain}{}", edge_style(Ty::ch));
    drawing.add_edge(root, NodeIndex::new(graph.root), attributes);

    // Without `newrank`, an edge out of a cluster may lie flat, and between records dot then fails.
    let mut body = String::from("    rankdir=BT\n    newrank=true\n    node [shape=Mrecord]\n");
    body += &content(&drawing);
    for (index, cluster) in clusters::find(graph).iter().enumerate() {
        let nodes: Vec<_> = cluster.nodes.iter().map(usize::to_string).collect();
        put!(
            body,
            "    subgraph cluster_{index} {{\n        label=\"{}\"; labelloc=b; labeljust=l; \
             style=\"rounded,filled\"; color=\"#8a97a8\"; fillcolor=\"#eef3f9\"\n        {}\n    }}\n",
            plain(&cluster.label),
            nodes.join("; ")
        );
    }
    let stage = graph.stage.name();
    let block = plain(&graph.block);
    digraph(&format!("{stage} input for {}:{block}", plain(function)), &body)
}

fn node_attributes(node: &GraphNode) -> String {
    let operand = |(port, operand): (usize, &GraphOperand)| match operand {
        _ if port == MAX_FIELDS => format!("<s{port}>…"),
        GraphOperand::Leaf(text) => field(text),
        GraphOperand::Result { .. } => format!("<s{port}>{port}"),
    };
    let operands: Vec<_> =
        node.operands.iter().enumerate().take(MAX_FIELDS + 1).map(operand).collect();
    let results: Vec<_> =
        node.results.iter().enumerate().map(|(at, ty)| format!("<d{at}>{ty}")).collect();
    let ports =
        |ports: Vec<String>| (!ports.is_empty()).then(|| format!("{{{}}}", ports.join("|")));
    let rows = [
        ports(operands),
        Some(field(&node.name)),
        Some(format!("t{}", node.number)),
        ports(results),
    ];
    let rows: Vec<_> = rows.into_iter().flatten().collect();
    let fill = if node.is_new { "\"#ffe9a8\", penwidth=2" } else { "white" };
    format!("id=t{}, style=filled, fillcolor={fill}, label=\"{{{}}}\"", node.number, rows.join("|"))
}

fn edge_style(ty: Ty) -> &'static str {
    match ty {
        Ty::ch => ", color=blue, style=dashed",
        Ty::glue => ", color=red, style=bold",
        _ => "",
    }
}

/// The blocks of a machine function, with their instructions and the probability of each edge.
pub fn cfg_to_dot(view: &FunctionView, function: &MachineFunction) -> String {
    let printer = view.print(function, Style::Canonical);
    let mut drawing = Drawing::new();
    let mut nodes = vec![NodeIndex::end(); function.blocks.len()];
    for &id in &function.layout {
        let insts = &function[id].insts;
        let name = dagsmith_dag::block_name(view.body, function, id);
        let mut label = format!("{{bb{}: %{}|", id.0, field(&name));
        for inst in insts.iter().take(MAX_FIELDS) {
            put!(label, "{}\\l", field(&printer.inst(inst).to_string()));
        }
        if insts.len() > MAX_FIELDS {
            put!(label, "and {} more\\l", insts.len() - MAX_FIELDS);
        }
        nodes[id.index()] = drawing.add_node(format!("id=bb{}, label=\"{label}}}\"", id.0));
    }
    for &id in &function.layout {
        let successors = &function[id].successors;
        for edge in successors {
            let label = format!("label=\"{:.0}%\"", 100.0 * edge.probability);
            let attributes = if successors.len() > 1 { label } else { String::new() };
            drawing.add_edge(nodes[id.index()], nodes[edge.to.index()], attributes);
        }
    }
    let name = plain(&view.module.global(view.id).display_name());
    let body = String::from("    node [shape=record, fontname=monospace]\n") + &content(&drawing);
    digraph(&format!("CFG for {name}"), &body)
}

fn digraph(title: &str, body: &str) -> String {
    format!(
        "digraph {{\n    label=\"{title}\"\n    fontname=Helvetica\n    \
         node [fontname=Helvetica, fontsize=11]\n{body}}}\n"
    )
}

fn content(drawing: &Drawing) -> String {
    let config = [Config::GraphContentOnly, Config::NodeNoLabel, Config::EdgeNoLabel];
    let edge = |_, edge: petgraph::graph::EdgeReference<String>| format!("{} ", edge.weight());
    let node = |_, (_, attributes): (NodeIndex, &String)| format!("{attributes} ");
    Dot::with_attr_getters(drawing, &config, &edge, &node).to_string()
}

/// `text` inside a quoted label.
fn plain(text: &str) -> String {
    escaped(text, "\"\\")
}

/// `text` inside one field of a record.
fn field(text: &str) -> String {
    escaped(text, "\"\\{}|<>")
}

fn escaped(text: &str, special: &str) -> String {
    let mut out = String::new();
    for c in abridged(text, LONGEST_NAME).chars() {
        match c {
            // Graphviz reads HTML's entities in every label.
            '&' => out += "&amp;",
            _ if special.contains(c) => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    out
}
