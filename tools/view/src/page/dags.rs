//! The DAG pane: a picture of each DAG at each stage that changed it, and a card for each node.

use dagsmith_dag::{Graph, GraphNode, GraphOperand, Grapher, Stage, View};
use dagsmith_desc::Op;
use dagsmith_ir::{Block, Body, Name};
use dagsmith_mir::{BlockId, Origin};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::card::Card;
use super::html::{Key, Records, counted, escape};
use super::ir::Ir;
use super::picture::{self, Ties};
use crate::{explain, put};

#[derive(Default)]
pub(super) struct Dags {
    pub all: Vec<Dag>,
    grapher: Grapher,
    /// The last picture of the last DAG.
    last: Option<Graph>,
    /// The DAGs that have a node of each IR value.
    pub of_value: FxHashMap<Origin, IndexSet<usize>>,
    /// The combine rules that have fired on the nodes of each IR instruction.
    pub combines: FxHashMap<Origin, IndexSet<&'static str>>,
    /// The selected nodes, by their block, origin and instruction, in order.
    pub selected: FxHashMap<(BlockId, Origin, String), Vec<Selected>>,
}

pub(super) struct Dag {
    pub block: BlockId,
    /// The index of the name of its IR block.
    pub ir_block: Option<usize>,
    /// The stages that have a picture. The others changed nothing.
    pictures: Vec<usize>,
    reached: usize,
}

/// A node that is an instruction.
pub(super) struct Selected {
    pub key: Key,
    /// The rules that chose it.
    pub rules: Vec<String>,
}

impl Dags {
    pub fn add(&mut self, view: &View, ir: &Ir, records: &mut Records) {
        let mut graph = self.grapher.graph(view);
        rename_registers(&mut graph);
        let ir_block = view.function[view.block].ir_block;
        let ir_block = ir_block.map(|index| Block::from_index(index as usize));
        if let Some(block) = ir_block {
            rename_targets(&mut graph, view.body, block, ir);
        }
        let stage = view.stage as usize;
        if view.stage == Stage::Built {
            let ir_block = ir_block.map(|block| ir.block(block));
            self.all.push(Dag { block: view.block, ir_block, pictures: Vec::new(), reached: 0 });
            self.last = None;
        }
        for fired in view.fired {
            self.combines.entry(fired.origin).or_default().insert(fired.rule);
        }
        let index = self.all.len() - 1;
        self.all[index].reached = stage;
        if self.last.as_ref().is_some_and(|last| last.to_string() == graph.to_string()) {
            return;
        }
        self.all[index].pictures.push(stage);
        let ties: Vec<Ties> = graph.nodes.iter().map(|node| ties(node, index, stage, ir)).collect();
        self.add_cards(view, &graph, &ties, ir, records);
        let svg = picture::draw(&graph, &ties, ir);
        records.add(format_args!("dag:{index}.{stage}"), &(svg + &self.changes(&graph, ir)));
        self.last = Some(graph);
    }

    /// What the last phase made and removed. A node that is gone leads to its value.
    fn changes(&self, graph: &Graph, ir: &Ir) -> String {
        let Some(last) = &self.last else {
            return format!("<p>{}</p>", counted(graph.nodes.len(), "node"));
        };
        let numbers: FxHashSet<u32> = graph.nodes.iter().map(|node| node.number).collect();
        let describe = |node: &GraphNode| {
            let text = format!("t{} {}", node.number, node.name);
            values_of(node, ir).first().map_or(escape(&text), |&it| Key::Value(it).link(&text))
        };
        let gone = last.nodes.iter().filter(|node| !numbers.contains(&node.number));
        let gone: Vec<String> = gone.map(describe).collect();
        let new = graph.nodes.iter().filter(|node| node.is_new).count();
        let colon = if gone.is_empty() { "" } else { ": " };
        format!("<p>{new} new, {} gone{colon}{}</p>", gone.len(), gone.join(", "))
    }

    fn add_cards(
        &mut self,
        view: &View,
        graph: &Graph,
        ties: &[Ties],
        ir: &Ir,
        records: &mut Records,
    ) {
        let dag = self.all.len() - 1;
        let choices = view.selection.map_or(&[][..], |selection| selection.choices());
        let choices = explain::choices_by_node(choices);
        let mut fired: FxHashMap<Origin, IndexSet<&str>> = FxHashMap::default();
        for each in view.fired {
            fired.entry(each.origin).or_default().insert(each.rule);
        }
        for (node, ties) in graph.nodes.iter().zip(ties) {
            for &value in &ties.values {
                self.of_value.entry(value).or_default().insert(dag);
            }
            let mut card = Card::new(ties.key, "Node", &graph.line(node).to_string());
            card.follows.extend(Key::values(&ties.values));
            card.dag = Some(dag);
            purpose(node.op).inspect(|purpose| card.say(purpose));
            let holds = ir.known(node.values.iter().copied());
            let others = ties.values.iter().filter(|value| !holds.contains(value));
            card.list("Holds", ir.quotes(&holds));
            card.list("Does the work of", ir.quotes(&others.copied().collect::<Vec<_>>()));
            let rules = fired.get(&node.origin).into_iter().flatten();
            card.mention("Combines:", rules.map(|rule| escape(rule)));
            let reasons = choices.get(&node.source).map(|choices| explain::reasons(choices));
            let reasons: Vec<String> = reasons.unwrap_or_default().lines().map(escape).collect();
            if node.is_instruction {
                let rules =
                    reasons.iter().filter(|line| line.starts_with("by ")).cloned().collect();
                let alike = self.selected.entry((view.block, node.origin, node.name.clone()));
                alike.or_default().push(Selected { key: ties.key, rules });
                if reasons.is_empty() {
                    card.say("The selector needs no pattern for this.");
                }
            }
            card.list("Selected", reasons);
            card.add_to(records);
        }
    }

    /// Adds the list of DAGs.
    pub fn finish(&self, ir: &Ir, records: &mut Records) {
        let mut options = String::new();
        let mut counts: FxHashMap<Option<usize>, usize> = FxHashMap::default();
        for Dag { block, ir_block, pictures, reached } in &self.all {
            let name = ir_block.map_or(format!("bb{}", block.0), |index| ir.block_name(index));
            let count = counts.entry(*ir_block).or_default();
            *count += 1;
            // A switch makes several DAGs of one block.
            let part = if *count > 1 { format!(" ({count})") } else { String::new() };
            let pictures: Vec<String> = pictures.iter().map(usize::to_string).collect();
            put!(
                options,
                "<option data-pictures=\"{}\" data-reached=\"{reached}\">{}{part}",
                pictures.join(" "),
                escape(&name)
            );
        }
        if !options.is_empty() {
            records.add("dag", &options);
        }
    }

    /// The first DAG of each IR block.
    pub fn by_ir_block(&self) -> FxHashMap<usize, usize> {
        let dags = self.all.iter().enumerate().rev();
        dags.filter_map(|(index, dag)| Some((dag.ir_block?, index))).collect()
    }

    /// The node of `origin` at which the last DAG stopped, if it was never selected. Of several, that
    /// is the last whose operator `message` names, or else the last.
    pub fn failing_node(&self, origin: Origin, message: &str, ir: &Ir) -> Option<Key> {
        let graph = self.last.as_ref().filter(|graph| graph.stage != Stage::Selected)?;
        let is_own = |node: &&GraphNode| node.origin == origin && !is_plumbing(node.op);
        let own = graph.nodes.iter().filter(is_own);
        let node = own.max_by_key(|node| message.contains(&format!("`{}", node.op.name())))?;
        Some(ties(node, self.all.len() - 1, graph.stage as usize, ir).key)
    }
}

fn ties(node: &GraphNode, dag: usize, stage: usize, ir: &Ir) -> Ties {
    Ties { key: Key::Node { dag, stage, number: node.number }, values: values_of(node, ir) }
}

/// The IR values that a node holds, and the instructions whose work it does.
fn values_of(node: &GraphNode, ir: &Ir) -> Vec<Origin> {
    // Such a node has the origin of whichever instruction needed it first.
    let is_borrowed = match node.op {
        Op::entry_token | Op::token_factor => true,
        op => is_plumbing(op) && op != Op::copy_to_reg && !node.values.is_empty(),
    };
    let origin = (!is_borrowed).then_some(&node.origin);
    ir.known(node.values.iter().chain(origin).chain(&node.folded).copied())
}

/// Whether an operator only carries values or order into and out of a DAG.
fn is_plumbing(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        entry_token | token_factor | copy_from_reg | copy_to_reg | assert_sext | assert_zext
    )
}

/// What an operator that IR does not have is for.
fn purpose(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::entry_token => "The start of the block. Every chain begins here.",
        Op::token_factor => "Joins chains: what follows comes after all of them.",
        Op::copy_from_reg => {
            "Reads a register: an argument, a call's result, a phi, or a value of another block."
        }
        Op::copy_to_reg => "Writes a register, for a call, a return, a phi or another block.",
        Op::assert_sext => "Says that its operand is sign-extended already. It has no code.",
        Op::assert_zext => "Says that its operand is zero-extended already. It has no code.",
        Op::callseq_start => "Starts a call, with room for this many bytes of stack arguments.",
        Op::callseq_end => "Ends a call, and gives back the room for its stack arguments.",
        _ => return None,
    })
}

/// Writes virtual registers as the machine IR pane does.
fn rename_registers(graph: &mut Graph) {
    for operand in graph.nodes.iter_mut().flat_map(|node| &mut node.operands) {
        if let GraphOperand::Leaf(text) = operand
            && text.starts_with("Register")
        {
            *text = text.replace(" %", " v");
        }
    }
}

/// Writes the successors of `block` as the IR pane does, which quotes names in its own way, and
/// tells apart the blocks to which a pass gave one name.
fn rename_targets(graph: &mut Graph, body: &Body, block: Block, ir: &Ir) {
    for operand in graph.nodes.iter_mut().flat_map(|node| &mut node.operands) {
        let GraphOperand::Leaf(text) = operand else { continue };
        let Some(name) = text.strip_prefix("BasicBlock<%").and_then(|it| it.strip_suffix('>'))
        else {
            continue;
        };
        let is_named = |target: &Block| match body.block_name(*target) {
            Name::Text(own) if name.starts_with('"') => {
                name == format!("{:?}", String::from_utf8_lossy(own))
            }
            Name::Text(own) => own == name.as_bytes(),
            _ => false,
        };
        if let Some(target) = body.successors(block).iter().copied().chain([block]).find(is_named) {
            *text = format!("BasicBlock<{}>", ir.block_names[ir.block(target)]);
        }
    }
}
