//! One offline HTML page that shows a function at every step.
//!
//! Whatever came from an IR instruction carries that instruction's index as `data-o`, and a click
//! lights up all that share it, with the instructions that it was folded into or made from.

mod chart;
mod layout;
mod listings;
mod picture;

use dagsmith_codegen::FunctionView;
use dagsmith_dag::{Graph, Grapher, Stage, View};
use dagsmith_ir::Error;
use dagsmith_mir::{MachineFunction, Origin};
use dagsmith_regalloc::Chart;
use html_escape::encode_quoted_attribute as escape;

use crate::lineage::{self, Fold};
use crate::source::Source;
use crate::{abridged, put};

/// An observer that makes a page of the functions that it is shown.
#[derive(Default)]
pub struct Explorer {
    /// How assembly is written.
    output: dagsmith_emit::Options,
    finished: Vec<Function>,
    current: Function,
    grapher: Grapher,
    /// The first stage of the current DAG.
    built: Option<Graph>,
    chart: Option<Chart>,
    warnings: Vec<String>,
}

/// The HTML of one function, by column.
#[derive(Default)]
struct Function {
    name: String,
    ir: String,
    dags: Vec<Dag>,
    folds: Vec<Fold>,
    passes: Vec<Pass>,
    intervals: Option<String>,
    assembly: Option<String>,
}

/// The pictures of one block's DAG.
struct Dag {
    block: String,
    /// The IR instructions that it was built from.
    origins: Vec<Origin>,
    /// For each stage that it reached, the picture, unless the stage changed nothing.
    pictures: Vec<Option<String>>,
    /// The last stage as text.
    text: String,
}

/// Machine IR after a pass that changed it.
struct Pass {
    name: String,
    listing: listings::Listing,
}

impl Explorer {
    /// An explorer that shows assembly as `output` asks.
    pub fn new(output: dagsmith_emit::Options) -> Explorer {
        Explorer { output, ..Explorer::default() }
    }

    /// What the compiler has warned of.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The page, as far as the compilation came before `failure`.
    pub fn page(&self, title: &str, failure: Option<&Error>) -> String {
        let title = escape(title);
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n\
             <style>\n{}</style>\n<header><h1>{title}</h1>",
            include_str!("page.css")
        );
        if self.finished.len() > 1 {
            page += "<select id=\"functions\" aria-label=\"Function\">";
            for function in self.finished.iter() {
                put!(page, "<option>@{}", function.name);
            }
            page += "</select>";
        } else if let [only] = &self.finished[..] {
            put!(page, "<h1>@{}</h1>", only.name);
        }
        page += "<p>Click a value to follow it; shift-click adds another. Click a title to fold its column.</header>\n";
        if let Some(error) = failure {
            put!(
                page,
                "<pre id=\"failure\" role=\"alert\">error: {}</pre>\n",
                escape(&error.to_string())
            );
        }
        for (index, function) in self.finished.iter().enumerate() {
            let pair = |fold: &Fold| format!("{}:{}", fold.guest.0, fold.host.0);
            let folds = Vec::from_iter(function.folds.iter().map(pair)).join(" ");
            put!(
                page,
                "<main data-folds=\"{folds}\"{}>\n",
                if index == 0 { "" } else { " hidden" }
            );
            function.columns(&mut page);
            page += "</main>\n";
        }
        page + "<script>\n" + include_str!("page.js") + "</script>\n</html>\n"
    }
}

impl Function {
    fn columns(&self, page: &mut String) {
        let mut column = |kind: &str, title: &str, open: bool, content: &str| {
            let folded = if open { "" } else { " folded" };
            put!(
                page,
                "<section class=\"{kind}{folded}\"><h2><button>{title}</button></h2>\
                 <div class=\"content\">{content}</div></section>\n"
            );
        };
        column("ir", "IR", true, &self.ir);
        if !self.dags.is_empty() {
            column("dag", "SelectionDAG", true, &self.dag_column());
        }
        for (index, pass) in self.passes.iter().enumerate() {
            column("mir", &format!("after {}", pass.name), index == 0, &pass.listing.html);
            if let Some(chart) =
                self.intervals.as_ref().filter(|_| pass.listing.precedes_allocation)
                && self.passes.get(index + 1).is_none_or(|next| !next.listing.precedes_allocation)
            {
                column("intervals", "live intervals", true, chart);
            }
        }
        for assembly in self.assembly.iter() {
            column("assembly", "assembly", true, assembly);
        }
    }

    fn dag_column(&self) -> String {
        let mut html = String::from("<nav><select aria-label=\"Block\">");
        for dag in &self.dags {
            let origins: Vec<_> = dag.origins.iter().map(|origin| origin.0.to_string()).collect();
            put!(html, "<option data-origins=\"{}\">%{}", origins.join(" "), escape(&dag.block));
        }
        html += "</select>";
        for stage in Stage::ALL {
            put!(
                html,
                "<button title=\"the input of {}\">{}</button>",
                stage.name(),
                stage.title()
            );
        }
        html += "</nav><div class=\"canvas\"></div><pre class=\"why\"></pre>";
        // A template is not laid out until it is shown, which keeps a large function quick.
        for (index, dag) in self.dags.iter().enumerate() {
            for (stage, picture) in dag.pictures.iter().enumerate() {
                let picture = picture.as_deref().unwrap_or_default();
                put!(
                    html,
                    "\n<template data-dag=\"{index}\" data-stage=\"{stage}\">{picture}</template>"
                );
            }
        }
        html
    }
}

impl dagsmith_codegen::Observer for Explorer {
    fn warning(&mut self, message: &str) {
        self.warnings.push(message.into());
    }

    fn watches(&self) -> bool {
        true
    }

    fn begin_function(&mut self, view: &FunctionView) {
        let name = abridged(&view.module.global(view.id).display_name(), 200);
        let ir = listings::ir(view.body, &Source::of(view.module, view.body));
        self.current = Function { name: escape(&name).into_owned(), ir, ..Function::default() };
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        Some(self)
    }

    fn allocator(&mut self) -> Option<&mut dyn dagsmith_regalloc::Observer> {
        Some(self)
    }

    fn after_pass(&mut self, view: &FunctionView, pass: &str, function: &MachineFunction) {
        let last = self.current.passes.last().map(|pass| &pass.listing);
        if let Some(listing) = listings::machine_ir(view, function, last) {
            self.current.passes.push(Pass { name: pass.into(), listing });
        }
        if let Some(chart) = self.chart.take() {
            self.current.intervals = Some(chart::draw(view.machine, &chart));
        }
        if function.stage == dagsmith_mir::Stage::Lowered {
            self.current.assembly = listings::assembly(view, function, &self.output);
        }
    }

    fn end_function(&mut self, _: &FunctionView, _: Option<&Error>) {
        self.finished.push(std::mem::take(&mut self.current));
    }
}

impl dagsmith_dag::Observer for Explorer {
    fn stage(&mut self, view: &View) {
        let graph = self.grapher.graph(view);
        if view.stage == Stage::Built {
            let mut origins: Vec<_> = graph.nodes.iter().map(|node| node.origin).collect();
            origins.sort_unstable();
            origins.dedup();
            let block = abridged(&graph.block, 60);
            self.current.dags.push(Dag {
                block,
                origins,
                pictures: Vec::new(),
                text: String::new(),
            });
        }
        let Some(dag) = self.current.dags.last_mut() else { return };
        let text = graph.to_string();
        // A DAG without vectors skips a stage, which then shows what the one before it does.
        dag.pictures.resize(view.stage as usize, None);
        let choices = view.selection.map_or(&[][..], |selection| selection.choices());
        dag.pictures.push((text != dag.text).then(|| picture::draw(&graph, choices, view.fired)));
        dag.text = text;
        match (view.stage, &self.built) {
            (Stage::Built, _) => self.built = Some(graph),
            (Stage::Selected, Some(built)) => {
                self.current.folds.extend(lineage::folds(built, &graph))
            }
            _ => {}
        }
    }

    fn wants_near_misses(&self) -> bool {
        true
    }
}

impl dagsmith_regalloc::Observer for Explorer {
    fn chart(&mut self, chart: Chart) {
        self.chart = Some(chart);
    }
}

/// The attribute that ties an element to an IR instruction.
fn link(origin: Origin) -> String {
    if origin == Origin::NONE { String::new() } else { format!(" data-o=\"{}\"", origin.0) }
}
