//! A DAG as people read it: live nodes with names, in LLVM's notation.
//!
//! Each phase writes a new arena, so positions mean nothing from stage to stage. A node keeps its
//! number instead for as long as a node of its name, types and origin stays.

use std::fmt::{self, Display, Formatter};

use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_mir::{BlockId, Operand, Origin};
use rustc_hash::FxHashMap;

use super::{Stage, View, labels, selected};
use crate::graph::{Dag, Exit, NodeId, Value};

/// One DAG at one stage. It prints as LLVM prints its DAGs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The stage.
    pub stage: Stage,
    /// The name of the IR block.
    pub block: String,
    /// The nodes, each after its operands.
    pub nodes: Vec<GraphNode>,
    /// The index of the node that gives the last chain.
    pub root: usize,
}

/// A node of a [`Graph`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GraphNode {
    /// The `5` of `t5`.
    pub number: u32,
    /// The operator or the instruction, with its details: `sextload<i8, align 1>`.
    pub name: String,
    /// The operator of the DAG node that it is, or that it was selected for.
    pub op: Op,
    /// That DAG node.
    pub source: NodeId,
    /// Whether it is an instruction.
    pub is_instruction: bool,
    /// Whether the last phase made it.
    pub is_new: bool,
    /// The types of its results: values, chain, glue.
    pub results: Vec<Ty>,
    /// Its operands: chains, values, glue.
    pub operands: Vec<GraphOperand>,
    /// The IR instruction that it came from.
    pub origin: Origin,
    /// The IR values that its results hold. A copy to a register has that register's, and the phis
    /// that take it.
    pub values: Vec<Origin>,
    /// The other IR instructions whose work it does.
    pub folded: Vec<Origin>,
}

/// An operand of a [`GraphNode`].
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum GraphOperand {
    /// A result of an earlier node.
    Result {
        /// The node's index in the graph.
        node: usize,
        /// The index among its results.
        result: usize,
    },
    /// A constant, a register, a symbol or a block, as text.
    Leaf(String),
}

/// Describes the stages of DAGs, one after another, with numbers that last.
#[derive(Default, Debug)]
pub struct Grapher {
    /// For each kind of node in the last stage, the numbers of its nodes, last first.
    numbers: FxHashMap<Identity, Vec<u32>>,
    /// The numbers of the last stage by DAG node.
    by_source: FxHashMap<NodeId, u32>,
    next_number: u32,
}

#[derive(PartialEq, Eq, Hash, Debug)]
struct Identity {
    name: String,
    ty: Option<Ty>,
    origin: Origin,
}

impl Grapher {
    /// The graph of `view`. Its numbers are those of the stage that was described before it.
    pub fn graph(&mut self, view: &View) -> Graph {
        if view.stage == Stage::Built {
            *self = Grapher::default();
        }
        let mut drawing = Drawing::new(view);
        match view.selection {
            Some(selection) => selected::draw(&mut drawing, selection),
            None => drawing.draw_all(),
        }
        let mut graph = drawing.finish();
        super::lineage::annotate(&mut graph, view);
        self.number(&mut graph);
        graph
    }

    fn number(&mut self, graph: &mut Graph) {
        let identity = |node: &GraphNode| Identity {
            name: node.name.clone(),
            ty: node.results.first().copied(),
            origin: node.origin,
        };
        let is_first = self.next_number == 0;
        if graph.stage == Stage::Selected {
            // The last instruction for a node takes its place.
            for node in graph.nodes.iter_mut().rev() {
                node.number = self.by_source.remove(&node.source).unwrap_or(u32::MAX);
                node.is_new = node.is_instruction;
            }
        } else {
            for node in &mut graph.nodes {
                let known = self.numbers.get_mut(&identity(node)).and_then(Vec::pop);
                node.number = known.unwrap_or(u32::MAX);
                node.is_new = known.is_none() && !is_first;
            }
        }
        for node in graph.nodes.iter_mut().filter(|node| node.number == u32::MAX) {
            node.number = self.next_number;
            self.next_number += 1;
        }
        self.numbers.clear();
        for node in graph.nodes.iter().rev() {
            self.numbers.entry(identity(node)).or_default().push(node.number);
        }
        self.by_source = graph.nodes.iter().map(|node| (node.source, node.number)).collect();
    }
}

/// A graph while it is made.
pub(super) struct Drawing<'a> {
    pub view: &'a View<'a>,
    pub nodes: Vec<GraphNode>,
    /// What each of the four results of each DAG node has become.
    pub drawn: Vec<[Option<GraphOperand>; 4]>,
    /// Whether the glue of each DAG node is used.
    glued: Vec<bool>,
    pub live: Vec<bool>,
}

impl<'a> Drawing<'a> {
    fn new(view: &'a View<'a>) -> Self {
        let dag = view.dag;
        let mut uses = Vec::new();
        dag.count_uses(&mut uses);
        let mut live: Vec<bool> = uses.iter().map(|uses| uses.is_live()).collect();
        let mut glued = vec![false; dag.node_count()];
        for id in dag.ids().filter(|id| live[id.index()]) {
            for operand in dag.operands(id) {
                glued[operand.node().index()] |= dag.ty(*operand) == Ty::glue;
            }
        }
        live[0] = true;
        let drawn = vec![Default::default(); dag.node_count()];
        Drawing { view, nodes: Vec::new(), drawn, glued, live }
    }

    fn draw_all(&mut self) {
        for id in self.view.dag.ids() {
            if self.live[id.index()] {
                self.draw(id);
            }
        }
    }

    /// Draws a DAG node as it is.
    pub fn draw(&mut self, id: NodeId) {
        let node = &self.view.dag[id];
        if let Some(text) = labels::leaf(self.view, node) {
            self.drawn[id.index()][0] = Some(GraphOperand::Leaf(text));
            return;
        }
        let values = self.view.dag.operands(id).iter().filter(|operand| !operand.is_token());
        let values = values.filter_map(|&operand| self.get(operand));
        let operands = labels::register_operand(self.view, node).into_iter().chain(values);
        let index =
            self.push(id, labels::name(self.view.dag, node), Vec::new(), operands.collect());
        for value in [id.value(), id.second()] {
            if value == id.value() && node.ty != Ty::none || node.op.is(OpTraits::PAIR) {
                self.add_result(index, value);
            }
        }
        self.add_tokens(index, id);
    }

    /// Adds a node that stands for the DAG node `source`, and gives its index.
    pub fn push(
        &mut self,
        source: NodeId,
        name: String,
        results: Vec<Ty>,
        operands: Vec<GraphOperand>,
    ) -> usize {
        let crate::graph::Node { op, origin, .. } = self.view.dag[source];
        let number = 0;
        let is_instruction = false;
        let is_new = false;
        let node = GraphNode {
            number,
            name,
            op,
            source,
            is_instruction,
            is_new,
            results,
            operands,
            origin,
            values: Vec::new(),
            folded: Vec::new(),
        };
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn add_result(&mut self, index: usize, value: Value) {
        let results = &mut self.nodes[index].results;
        self.drawn[value.node().index()][value.result()] =
            Some(GraphOperand::Result { node: index, result: results.len() });
        results.push(self.view.dag.ty(value));
    }

    /// Gives the node at `index` the chains and the glue of the DAG node `id`.
    pub fn add_tokens(&mut self, index: usize, id: NodeId) {
        let dag = self.view.dag;
        let tokens = |ty| {
            let of_type = dag.operands(id).iter().filter(move |&&operand| dag.ty(operand) == ty);
            of_type.filter_map(|&operand| self.get(operand)).collect::<Vec<_>>()
        };
        let chains = tokens(Ty::ch);
        let glue = tokens(Ty::glue);
        let gives_chain = !chains.is_empty() || id == Dag::ENTRY.node();
        let operands = &mut self.nodes[index].operands;
        operands.splice(..0, chains);
        operands.extend(glue);
        if gives_chain {
            self.add_result(index, id.chain());
        }
        if self.glued[id.index()] {
            self.add_result(index, id.glue());
        }
    }

    pub fn get(&self, value: Value) -> Option<GraphOperand> {
        self.drawn[value.node().index()][value.result()].clone()
    }

    /// Draws the jump that ends the block, after the chain `last`, and gives its index.
    fn draw_jump(&mut self, last: GraphOperand, target: BlockId, origin: Origin) -> usize {
        let is_instruction = self.view.selection.is_some();
        let jump = self.view.machine.target().frame.jump;
        let target = GraphOperand::Leaf(labels::operand(self.view, Operand::Block(target)));
        self.nodes.push(GraphNode {
            number: 0,
            name: if is_instruction { jump.name } else { Op::br.name() }.into(),
            op: Op::br,
            source: NodeId::EXIT,
            is_instruction,
            is_new: false,
            results: vec![Ty::ch],
            operands: vec![last, target],
            origin,
            values: Vec::new(),
            folded: Vec::new(),
        });
        self.nodes.len() - 1
    }

    fn finish(mut self) -> Graph {
        let dag = self.view.dag;
        let root = match (self.get(dag.root.unwrap_or(Dag::ENTRY)), dag.tables.exit) {
            (Some(last), Some(Exit { target: Some(target), origin })) => {
                self.draw_jump(last, target, origin)
            }
            (Some(GraphOperand::Result { node, .. }), _) => node,
            _ => 0,
        };
        let block = labels::block_name(self.view.body, self.view.function, self.view.block);
        Graph { stage: self.view.stage, block, nodes: self.nodes, root }
    }
}

impl Graph {
    /// One node as a line of text: `t5: i32 = add t2, t4`.
    pub fn line<'a>(&'a self, node: &'a GraphNode) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let types: Vec<_> = node.results.iter().map(Ty::to_string).collect();
            let space = if types.is_empty() { "" } else { " " };
            write!(f, "t{}:{space}{} = {}", node.number, types.join(","), node.name)?;
            for (index, operand) in node.operands.iter().enumerate() {
                f.write_str(if index == 0 { " " } else { ", " })?;
                match *operand {
                    GraphOperand::Leaf(ref text) => f.write_str(text)?,
                    GraphOperand::Result { node, result: 0 } => {
                        write!(f, "t{}", self.nodes[node].number)?;
                    }
                    GraphOperand::Result { node, result } => {
                        write!(f, "t{}:{result}", self.nodes[node].number)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// The type of an operand that is a result.
    pub fn type_of(&self, operand: &GraphOperand) -> Option<Ty> {
        match *operand {
            GraphOperand::Result { node, result } => Some(self.nodes[node].results[result]),
            GraphOperand::Leaf(_) => None,
        }
    }
}

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.nodes.iter().try_for_each(|node| writeln!(f, "  {}", self.line(node)))
    }
}
