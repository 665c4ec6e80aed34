//! Draws one DAG as SVG, with no outside tool.

use dagsmith_dag::{Choice, Fired, Graph, GraphNode, GraphOperand};
use dagsmith_desc::Ty;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::layout::{Item, Spot, place};
use super::{escape, link};
use crate::{abridged, clusters, explain, put};

/// The width of a character of the page's monospace font.
const CHARACTER: f32 = 7.3;
const ROW: f32 = 17.0;
const LAYER: f32 = 3.0 * ROW + 40.0;
const MARGIN: f32 = 26.0;

/// A node's box: operands, name and results, in three rows of cells.
struct Shape {
    rows: [Vec<String>; 3],
    width: f32,
}

impl Shape {
    fn of(node: &GraphNode) -> Shape {
        let operand = |(index, operand): (usize, &GraphOperand)| match operand {
            GraphOperand::Leaf(text) => abridged(&brief(text), 40),
            GraphOperand::Result { .. } => index.to_string(),
        };
        let rows = [
            node.operands.iter().enumerate().map(operand).collect(),
            vec![format!("t{}: {}", node.number, node.name)],
            node.results.iter().map(Ty::to_string).collect::<Vec<_>>(),
        ];
        let width = rows
            .iter()
            .map(|row| row.iter().map(|cell| text_width(cell)).sum())
            .fold(0.0, f32::max);
        Shape { rows, width }
    }

    /// The left and right edge of each cell of a row.
    fn cells(&self, row: usize) -> impl Iterator<Item = (f32, f32)> {
        let cells = &self.rows[row];
        let spare = (self.width - cells.iter().map(|cell| text_width(cell)).sum::<f32>())
            / cells.len() as f32;
        cells.iter().scan(0.0, move |left, cell| {
            let right = *left + text_width(cell) + spare;
            Some((std::mem::replace(left, right), right))
        })
    }
}

fn text_width(text: &str) -> f32 {
    text.chars().count() as f32 * CHARACTER + 12.0
}

/// A leaf without the words that its form makes plain.
fn brief(text: &str) -> String {
    if text.starts_with("Register") {
        return text.rsplit(' ').next().unwrap_or(text).into();
    }
    let wordy = ["Constant", "TargetConstant", "GlobalAddress", "ExternalSymbol", "BasicBlock"];
    match text.split_once('<') {
        Some((kind, rest)) if wordy.contains(&kind.split(':').next().unwrap_or(kind)) => {
            rest.strip_suffix('>').unwrap_or(rest).into()
        }
        _ => text.into(),
    }
}

pub(super) fn draw(graph: &Graph, choices: &[Choice], fired: &[Fired]) -> String {
    let shapes: Vec<Shape> = graph.nodes.iter().map(Shape::of).collect();
    let source = |operand: &GraphOperand| match operand {
        GraphOperand::Result { node, .. } => Some(*node),
        GraphOperand::Leaf(_) => None,
    };
    let item = |(node, shape): (&GraphNode, &Shape)| Item {
        width: shape.width,
        operands: node.operands.iter().filter_map(source).collect(),
    };
    let spots = place(&graph.nodes.iter().zip(&shapes).map(item).collect::<Vec<_>>());
    let picture = Picture { graph, shapes, spots };
    let [_, _, width, height] = picture.bounds(0..graph.nodes.len());
    let (width, height) = (width + 2.0 * MARGIN, height + 2.0 * MARGIN);
    let mut svg = format!("<svg viewBox=\"-{MARGIN} -{MARGIN} {width:.0} {height:.0}\">");
    picture.clusters(&mut svg);
    picture.edges(&mut svg);

    let choices = explain::choices_by_node(choices);
    let mut combines: FxHashMap<_, IndexSet<&str>> = FxHashMap::default();
    fired.iter().for_each(|fired| _ = combines.entry(fired.origin).or_default().insert(fired.rule));
    for (index, node) in graph.nodes.iter().enumerate() {
        let mut why = format!("{}\n", graph.line(node));
        if let Some(rules) = combines.get(&node.origin) {
            put!(why, "combines: {}\n", Vec::from_iter(rules.iter().copied()).join(", "));
        }
        why.extend(choices.get(&node.source).map(|choices| explain::reasons(choices)));
        picture.node(&mut svg, index, why.trim_end());
    }
    svg + "</svg>"
}

struct Picture<'a> {
    graph: &'a Graph,
    shapes: Vec<Shape>,
    spots: Vec<Spot>,
}

impl Picture<'_> {
    fn top(&self, node: usize) -> f32 {
        self.spots[node].layer as f32 * LAYER
    }

    /// The left, top, right and bottom of some nodes.
    fn bounds(&self, nodes: impl Iterator<Item = usize>) -> [f32; 4] {
        nodes.fold([f32::MAX, f32::MAX, 0.0, 0.0], |[left, top, right, bottom], node| {
            let (x, y) = (self.spots[node].left, self.top(node));
            [
                left.min(x),
                top.min(y),
                right.max(x + self.shapes[node].width),
                bottom.max(y + 3.0 * ROW),
            ]
        })
    }

    fn clusters(&self, svg: &mut String) {
        for cluster in clusters::find(self.graph) {
            let [left, top, right, bottom] = self.bounds(cluster.nodes.iter().copied());
            let (x, y, width, height) =
                (left - 10.0, top - 22.0, right - left + 20.0, bottom - top + 30.0);
            put!(
                svg,
                "<g class=\"cluster\"><rect x=\"{x:.0}\" y=\"{y:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"8\"/>\
                 <text x=\"{left:.0}\" y=\"{:.0}\">{}</text></g>",
                top - 8.0,
                escape(&abridged(&cluster.label, 40))
            );
        }
    }

    fn edges(&self, svg: &mut String) {
        let middle =
            |node: usize, (left, right): (f32, f32)| self.spots[node].left + (left + right) / 2.0;
        for (user, node) in self.graph.nodes.iter().enumerate() {
            for (operand, cell) in node.operands.iter().zip(self.shapes[user].cells(0)) {
                let &GraphOperand::Result { node: source, result } = operand else { continue };
                let port = self.shapes[source].cells(2).nth(result).unwrap_or_default();
                let (x1, y1) = (middle(source, port), self.top(source) + 3.0 * ROW);
                let (x2, y2) = (middle(user, cell), self.top(user));
                let class = match self.graph.type_of(operand) {
                    Some(Ty::ch) => " class=\"chain\"",
                    Some(Ty::glue) => " class=\"glue\"",
                    _ => "",
                };
                let bend = (y1 + y2) / 2.0;
                put!(
                    svg,
                    "<path{class} d=\"M{x1:.0} {y1}C{x1:.0} {bend} {x2:.0} {bend} {x2:.0} {y2}\"/>"
                );
            }
        }
    }

    fn node(&self, svg: &mut String, index: usize, why: &str) {
        let (node, shape) = (&self.graph.nodes[index], &self.shapes[index]);
        put!(
            svg,
            "<g class=\"node{}\" data-t=\"{}\"{} transform=\"translate({:.0} {})\"><title>{}</title>\
             <rect width=\"{:.0}\" height=\"{}\" rx=\"6\"/>",
            if node.is_new { " new" } else { "" },
            node.number,
            link(node.origin),
            self.spots[index].left,
            self.top(index),
            escape(why),
            shape.width,
            3.0 * ROW,
        );
        let mut rules = format!("M0 {ROW}H{0:.0}M0 {1}H{0:.0}", shape.width, 2.0 * ROW);
        for (row, cells) in shape.rows.iter().enumerate() {
            let top = row as f32 * ROW;
            for (cell, (left, right)) in cells.iter().zip(shape.cells(row)) {
                if left > 0.0 {
                    put!(rules, "M{left:.0} {top}v{ROW}");
                }
                put!(
                    svg,
                    "<text x=\"{:.0}\" y=\"{}\">{}</text>",
                    (left + right) / 2.0,
                    top + 13.0,
                    escape(cell)
                );
            }
        }
        put!(svg, "<path d=\"{rules}\"/></g>");
    }
}
