//! The explorer: one offline HTML page that shows a function at every step.
//!
//! All that the page knows is worked out here, and its script only shows it. A function is a list
//! of [records](html::Records), each a named piece of HTML: the contents of a pane, or the
//! [card](card) of something that can be selected. Three attributes tie the panes together.
//!
//! | Attribute | Holds |
//! |---|---|
//! | `data-k` | The [key](html::Key) that a click on the element selects |
//! | `data-v` | Other keys that light it: above all, the IR values that it computes, holds or moves |
//! | `data-u` | The IR values that it reads, which light it faintly |
//!
//! Selecting a key shows its card, and lights all that has that key or one that the card follows.
//! Which values a node, an instruction or a register stands for is not inferred here: the compiler
//! tracks that through its passes, and the allocator reports its own moves and reasons.

mod allocation;
mod assembly;
mod card;
mod chart;
mod dags;
mod diff;
mod explanations;
mod function;
mod html;
mod identity;
mod ir;
mod layout;
mod listing;
mod machine;
mod picture;
mod source_lines;
mod spills;

use std::path::Path;

use dagsmith_codegen::FunctionView;
use dagsmith_dag::{Stage, View};
use dagsmith_ir::Error;
use dagsmith_mir::MachineFunction;
use dagsmith_regalloc::Chart;

use self::function::Function;
use self::html::{attribute, escape};
use crate::put;

/// The modules of the script, each after those that it imports.
const SCRIPT: &[&str] = &[
    include_str!("script/dom.js"),
    include_str!("script/records.js"),
    include_str!("script/address.js"),
    include_str!("script/frames.js"),
    include_str!("script/cursor.js"),
    include_str!("script/pane.js"),
    include_str!("script/passes.js"),
    include_str!("script/viewport.js"),
    include_str!("script/dag.js"),
    include_str!("script/explorer.js"),
    include_str!("script/commands.js"),
    include_str!("script/main.js"),
];

/// An observer that makes a page of the functions that it is shown.
#[derive(Default)]
pub struct Explorer {
    /// How assembly is written.
    output: dagsmith_emit::Options,
    /// The last is the one that is being compiled.
    functions: Vec<Function>,
    warnings: Vec<String>,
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

    /// The page, as far as the compilation came before `failure`. `read_source` gives the text of a
    /// file that the debug information names, if it can.
    pub fn page(
        self,
        title: &str,
        failure: Option<&Error>,
        mut read_source: impl FnMut(&Path) -> Option<String>,
    ) -> String {
        let mut page = format!(
            "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
             <meta name=\"viewport\" content=\"width=device-width\">\n<title>{}</title>\n\
             <style>\n{}{}</style>\n{}<template id=\"stages\">",
            escape(title),
            include_str!("page.css"),
            include_str!("drawings.css"),
            include_str!("page.html"),
        );
        for stage in Stage::ALL {
            put!(
                page,
                "<option value=\"{0}\" title=\"The input of {0}\">{1}",
                stage.name(),
                stage.title()
            );
        }
        page += "</template>\n";
        if let Some(error) = failure {
            let message = escape(&error.to_string());
            put!(page, "<pre id=\"failure\" role=\"alert\">error: {message}</pre>\n");
        }
        for function in self.functions {
            let name = escape(&function.name);
            put!(page, "<script type=\"text/plain\" class=\"function\" data-name=\"{name}\"");
            if let Some(error) = failure.filter(|error| error.function() == Some(&function.name)) {
                put!(page, " data-failed{}", attribute("blamed", function.blamed(error)));
            }
            put!(page, ">\n{}</script>\n", function.finish(&mut read_source).text);
        }
        // A page that is opened from a file cannot import, so the modules become one.
        page += "<script type=\"module\">\n";
        let lines = SCRIPT.iter().flat_map(|module| module.lines());
        for line in lines.filter(|line| !line.starts_with("import ")) {
            put!(page, "{line}\n");
        }
        page + "</script>\n</html>\n"
    }
}

impl dagsmith_codegen::Observer for Explorer {
    fn warning(&mut self, message: &str) {
        self.warnings.push(message.into());
    }

    fn watches(&self) -> bool {
        true
    }

    fn after_ir(&mut self, view: &FunctionView, pass: Option<&str>) {
        if pass.is_none() {
            self.functions.push(Function::new(view));
        }
        if let Some(function) = self.functions.last_mut() {
            function.add_ir(view, pass.unwrap_or("input"));
        }
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        Some(self)
    }

    fn allocator(&mut self) -> Option<&mut dyn dagsmith_regalloc::Observer> {
        Some(self)
    }

    fn after_pass(&mut self, view: &FunctionView, pass: &str, code: &MachineFunction) {
        if let Some(function) = self.functions.last_mut() {
            function.add_machine_ir(view, pass, code, &self.output);
        }
    }
}

impl dagsmith_dag::Observer for Explorer {
    fn stage(&mut self, view: &View) {
        if let Some(function) = self.functions.last_mut() {
            function.dags.add(view, &function.ir, &mut function.records);
        }
    }

    fn wants_near_misses(&self) -> bool {
        true
    }
}

impl dagsmith_regalloc::Observer for Explorer {
    fn chart(&mut self, chart: Chart) {
        if let Some(function) = self.functions.last_mut() {
            function.chart = Some(chart);
        }
    }
}
