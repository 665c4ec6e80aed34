//! Draws one DAG as SVG, with no outside tool.

use dagsmith_dag::{Graph, GraphNode, GraphOperand};
use dagsmith_desc::Ty;
use dagsmith_mir::Origin;
use indexmap::IndexMap;

use super::html::{Key, attribute, escape, item};
use super::ir::Ir;
use super::layout::{Item, Layout, Port};
use crate::clusters::{self, Cluster};
use crate::{abridged, put};

/// The width of a character of the page's monospace font.
const CHARACTER: f32 = 7.3;
const ROW: f32 = 17.0;
const HEIGHT: f32 = 3.0 * ROW;
const LAYER: f32 = HEIGHT + 32.0;
const MARGIN: f32 = 26.0;

/// What ties a node to the other panes.
pub(super) struct Ties {
    pub key: Key,
    /// The IR values that light it.
    pub values: Vec<Origin>,
}

/// A node's box: operands, name and results, in three rows of cells.
struct Shape {
    rows: [Vec<String>; 3],
    width: f32,
    /// For each operand that names a block, its key.
    targets: Vec<Option<Key>>,
}

impl Shape {
    fn of(graph: &Graph, node: &GraphNode, ir: &Ir) -> Shape {
        let operand = |operand: &GraphOperand| match operand {
            GraphOperand::Leaf(text) => abridged(&brief(text), 40),
            GraphOperand::Result { node, .. } => format!("t{}", graph.nodes[*node].number),
        };
        let mut results: Vec<String> = node.results.iter().map(Ty::to_string).collect();
        let held = ir.known(node.values.iter().copied());
        if let Some(first) = results.first_mut().filter(|_| !held.is_empty()) {
            put!(first, " {}", abridged(&ir.names(&held, 1), 20));
        }
        let target = |operand: &GraphOperand| {
            let GraphOperand::Leaf(text) = operand else { return None };
            let name = text.strip_prefix("BasicBlock<")?.strip_suffix('>')?;
            ir.block_names.get_index_of(name).map(Key::IrBlock)
        };
        let rows = [
            node.operands.iter().map(operand).collect(),
            vec![format!("t{}: {}", node.number, node.name)],
            results,
        ];
        let width = rows
            .iter()
            .map(|row| row.iter().map(|cell| text_width(cell)).sum())
            .fold(0.0, f32::max);
        Shape { rows, width, targets: node.operands.iter().map(target).collect() }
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

fn port(operand: &GraphOperand) -> Option<Port> {
    match *operand {
        GraphOperand::Result { node, result } => Some(Port { item: node, result }),
        GraphOperand::Leaf(_) => None,
    }
}

/// The picture, which is sized and placed by the script. `ties` has an entry for each node.
pub(super) fn draw(graph: &Graph, ties: &[Ties], ir: &Ir) -> String {
    let picture = Picture::of(graph, ties, ir);
    let mut svg = format!("<svg viewBox=\"{}\">", picture.view_box());
    picture.clusters(&mut svg);
    picture.wires(&mut svg);
    for index in 0..graph.nodes.len() {
        picture.node(&mut svg, index);
    }
    svg + "</svg>"
}

struct Picture<'a> {
    graph: &'a Graph,
    ties: &'a [Ties],
    shapes: Vec<Shape>,
    clusters: Vec<Cluster>,
    layout: Layout,
}

impl<'a> Picture<'a> {
    fn of(graph: &'a Graph, ties: &'a [Ties], ir: &Ir) -> Self {
        let shapes: Vec<Shape> =
            graph.nodes.iter().map(|node| Shape::of(graph, node, ir)).collect();
        let item = |(node, shape): (&GraphNode, &Shape)| Item {
            width: shape.width,
            operands: node.operands.iter().filter_map(port).collect(),
            cluster: None,
        };
        let mut items: Vec<Item> = graph.nodes.iter().zip(&shapes).map(item).collect();
        let mut clusters = clusters::find(graph);
        for (index, cluster) in clusters.iter_mut().enumerate() {
            cluster.label = abridged(&cluster.label, 40);
            for &node in cluster.nodes.iter() {
                items[node].cluster = Some(index);
            }
        }
        let labels = clusters.iter().map(|cluster| text_width(&cluster.label) + 8.0).collect();
        Picture { graph, ties, shapes, clusters, layout: Layout::of(&items, labels) }
    }

    fn top(&self, spot: usize) -> f32 {
        self.layout.spots[spot].layer as f32 * LAYER
    }

    fn view_box(&self) -> String {
        let spots = &self.layout.spots;
        let half = self.layout.clusters.iter().fold(0.0, |widest, width| width.max(widest)) / 2.0;
        let left = spots.iter().fold(-half, |left, spot| spot.left().min(left)) - MARGIN;
        let right = spots.iter().fold(half, |right, spot| spot.right().max(right)) + MARGIN;
        let bottom = (0..spots.len()).fold(0.0, |bottom, spot| self.top(spot).max(bottom)) + HEIGHT;
        format!("{left:.0} -{MARGIN} {:.0} {:.0}", right - left, bottom + 2.0 * MARGIN)
    }

    fn clusters(&self, svg: &mut String) {
        for (cluster, width) in self.clusters.iter().zip(&self.layout.clusters) {
            let tops = || cluster.nodes.iter().map(|&node| self.top(node));
            let left = -width / 2.0;
            let top = tops().fold(f32::MAX, f32::min) - 22.0;
            let height = tops().fold(0.0, f32::max) + HEIGHT + 8.0 - top;
            put!(
                svg,
                "<g class=\"cluster\"><rect x=\"{left:.0}\" y=\"{top:.0}\" width=\"{width:.0}\" height=\"{height:.0}\" rx=\"8\"/>\
                 <text x=\"{:.0}\" y=\"{:.0}\">{}</text></g>",
                left + 10.0,
                top + 14.0,
                escape(&cluster.label)
            );
        }
    }

    /// Where a wire leaves its last `bend`, or else its port.
    fn outlet(&self, port: Port, bend: Option<usize>) -> (f32, f32) {
        let spot = &self.layout.spots[bend.unwrap_or(port.item)];
        let x = if bend.is_some() {
            spot.middle
        } else {
            let (left, right) =
                self.shapes[port.item].cells(2).nth(port.result).unwrap_or_default();
            spot.left() + (left + right) / 2.0
        };
        (x, self.top(bend.unwrap_or(port.item)) + HEIGHT)
    }

    /// One path for each result, which branches to all of its users.
    fn wires(&self, svg: &mut String) {
        let curve = |(x1, y1): (f32, f32), (x2, y2): (f32, f32)| {
            format!("M{x1:.0} {y1}C{x1:.0} {0} {x2:.0} {0} {x2:.0} {y2}", (y1 + y2) / 2.0)
        };
        let mut paths: IndexMap<Port, String> = IndexMap::new();
        for (&port, bends) in &self.layout.wires {
            let path = paths.entry(port).or_default();
            let mut last = None;
            for &bend in bends {
                let inlet = (self.layout.spots[bend].middle, self.top(bend));
                put!(path, "{}v{HEIGHT}", curve(self.outlet(port, last.replace(bend)), inlet));
            }
        }
        for (user, node) in self.graph.nodes.iter().enumerate() {
            for (operand, (left, right)) in node.operands.iter().zip(self.shapes[user].cells(0)) {
                let Some(port) = port(operand) else { continue };
                let inlet = (self.layout.spots[user].left() + (left + right) / 2.0, self.top(user));
                paths[&port] += &curve(self.outlet(port, self.layout.last_bend(port, user)), inlet);
            }
        }
        for (port, path) in paths {
            let source = &self.graph.nodes[port.item];
            match source.results[port.result] {
                Ty::ch => put!(svg, "<path class=\"chain\" d=\"{path}\"/>"),
                Ty::glue => put!(svg, "<path class=\"glue\" d=\"{path}\"/>"),
                _ => {
                    let tags = attribute("v", Key::values(&source.values));
                    put!(svg, "<path class=\"wire\"{tags} d=\"{path}\"/>");
                }
            }
        }
    }

    fn node(&self, svg: &mut String, index: usize) {
        let node = &self.graph.nodes[index];
        let shape = &self.shapes[index];
        put!(
            svg,
            "<g class=\"node{}\"{} transform=\"translate({:.0} {})\">\
             <rect width=\"{:.0}\" height=\"{}\" rx=\"6\"/>",
            if node.is_new { " change" } else { "" },
            item(self.ties[index].key, Key::values(&self.ties[index].values)),
            self.layout.spots[index].left(),
            self.top(index),
            shape.width,
            HEIGHT,
        );
        let mut rules = format!("M0 {ROW}H{0:.0}M0 {1}H{0:.0}", shape.width, 2.0 * ROW);
        for (row, cells) in shape.rows.iter().enumerate() {
            let top = row as f32 * ROW;
            for (at, (cell, (left, right))) in cells.iter().zip(shape.cells(row)).enumerate() {
                let target = shape.targets.get(at).copied().flatten().filter(|_| row == 0);
                if left > 0.0 {
                    put!(rules, "M{left:.0} {top}v{ROW}");
                }
                put!(
                    svg,
                    "<text{} x=\"{:.0}\" y=\"{}\">{}</text>",
                    attribute("k", target),
                    (left + right) / 2.0,
                    top + 13.0,
                    escape(cell)
                );
            }
        }
        put!(svg, "<path d=\"{rules}\"/></g>");
    }
}
