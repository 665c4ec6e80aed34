//! Says for each selected instruction how it came about.

use dagsmith_codegen::FunctionView;
use dagsmith_dag::{Choice, Graph, NodeId, Stage, View};
use dagsmith_desc::RuleOrigin;
use dagsmith_mir::Origin;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

use crate::{abridged, put, source};

/// Explains the selection of one function. It must be shown every stage of each DAG.
pub struct Explainer {
    name: String,
    quotes: FxHashMap<Origin, String>,
    /// The combine rules that have fired in the current DAG.
    combines: FxHashMap<Origin, IndexSet<&'static str>>,
}

impl Explainer {
    /// For the function that `view` shows.
    pub fn new(view: &FunctionView) -> Explainer {
        Explainer {
            name: abridged(&view.module.global(view.id).display_name(), usize::MAX),
            quotes: source::quotes(view.module, view.body),
            combines: FxHashMap::default(),
        }
    }

    /// Takes note of a stage. After the last, it gives the explanation of the block.
    pub fn stage(&mut self, view: &View, graph: &Graph) -> Option<String> {
        if view.stage == Stage::Built {
            self.combines.clear();
        }
        for fired in view.fired {
            self.combines.entry(fired.origin).or_default().insert(fired.rule);
        }
        let choices = choices_by_node(view.selection?.choices());
        let mut by_origin: IndexMap<Origin, IndexMap<NodeId, String>> = IndexMap::new();
        let mut guests: FxHashMap<Origin, IndexSet<Origin>> = FxHashMap::default();
        for node in graph.nodes.iter().filter(|node| node.is_instruction) {
            let others = node.folded.iter().filter(|&&guest| guest != node.origin);
            guests.entry(node.origin).or_default().extend(others);
            let lines = by_origin.entry(node.origin).or_default().entry(node.source).or_default();
            put!(lines, "    {}\n", graph.line(node));
        }
        let mut text = format!("@{}, block %{}:\n", self.name, abridged(&graph.block, usize::MAX));
        for (origin, nodes) in by_origin {
            text += &self.heading(origin, &guests[&origin]);
            for (node, lines) in nodes {
                text += &lines;
                let reasons =
                    choices.get(&node).map_or(BUILT_IN.into(), |choices| reasons(choices));
                text.extend(reasons.lines().map(|line| format!("      {line}\n")));
            }
        }
        Some(text + "\n")
    }

    /// The IR of `host` and of what was folded into it, and the combines that worked on those.
    fn heading(&self, host: Origin, guests: &IndexSet<Origin>) -> String {
        let quote = |origin| self.quotes.get(&origin).map(String::as_str);
        let mut text = format!("  {}\n", quote(host).unwrap_or("on entry to the block"));
        for line in guests.iter().filter_map(|&guest| quote(guest)) {
            put!(text, "    with {line}\n");
        }
        let fired = guests.iter().chain([&host]).filter_map(|origin| self.combines.get(origin));
        let rules: IndexSet<&str> = fired.flatten().copied().collect();
        if !rules.is_empty() {
            put!(text, "    combines: {}\n", Vec::from_iter(rules).join(", "));
        }
        text
    }
}

const BUILT_IN: &str = "the selector needs no pattern for this";

pub(crate) fn choices_by_node(choices: &[Choice]) -> FxHashMap<NodeId, Vec<&Choice>> {
    let mut by_node: FxHashMap<NodeId, Vec<&Choice>> = FxHashMap::default();
    for choice in choices.iter() {
        by_node.entry(choice.node).or_default().push(choice);
    }
    by_node
}

/// The rules that gave a node its instructions, and those that nearly did.
pub(crate) fn reasons(choices: &[&Choice]) -> String {
    let cite = |rule: RuleOrigin| format!("{} ({})", rule.name(), rule.source());
    let mut text = String::new();
    for choice in choices {
        put!(text, "by {}: {}\n", cite(choice.rule), choice.text);
        for miss in &choice.misses {
            put!(text, "not {}: {}\n", cite(miss.rule), miss.reason);
        }
    }
    text
}
