//! Collects one function as it is compiled, and turns it into records.

use std::path::Path;

use dagsmith_codegen::FunctionView;
use dagsmith_emit::ListingEntry;
use dagsmith_ir::Error;
use dagsmith_mir::{MachineFunction, Origin, Stage};
use dagsmith_regalloc::Chart;

use super::allocation::Allocation;
use super::dags::Dags;
use super::explanations::Explanations;
use super::html::{Key, Records};
use super::ir::Ir;
use super::machine::MachineIr;
use super::source_lines::SourceLines;
use super::spills::Spills;
use super::{assembly, chart};

pub(super) struct Function {
    pub name: String,
    pub target: &'static str,
    pub source: SourceLines,
    pub ir: Ir,
    pub dags: Dags,
    pub mir: MachineIr,
    pub allocation: Option<Allocation>,
    /// The allocator's chart, until its pass has ended.
    pub chart: Option<Chart>,
    assembly: Option<Vec<ListingEntry>>,
    pub records: Records,
}

impl Function {
    pub fn new(view: &FunctionView) -> Function {
        Function {
            name: view.module.global(view.id).display_name().into_owned(),
            target: view.machine.target().name,
            source: SourceLines::default(),
            ir: Ir::new(),
            dags: Dags::default(),
            mir: MachineIr::new(),
            allocation: None,
            chart: None,
            assembly: None,
            records: Records::default(),
        }
    }

    pub fn add_ir(&mut self, view: &FunctionView, pass: &str) {
        self.ir.add(view, pass, &mut self.records);
        self.source = SourceLines::of(view);
    }

    pub fn add_machine_ir(
        &mut self,
        view: &FunctionView,
        pass: &str,
        function: &MachineFunction,
        output: &dagsmith_emit::Options,
    ) {
        let before = self.mir.add(view, pass, function, &self.ir, &mut self.records);
        if let Some(chart) = self.chart.take() {
            self.allocation = Some(Allocation::new(view.machine, pass, chart, &before, &self.mir));
        }
        if function.stage == Stage::Lowered {
            self.assembly = assembly::list(view, function, output);
        }
    }

    /// What `error` blames: the node at which selection stopped, if any, and the IR instruction.
    pub fn blamed(&self, error: &Error) -> Vec<Key> {
        let by_line = || {
            let mut values = self.ir.values.iter().filter(|(_, info)| info.block.is_some());
            values.find(|(_, info)| Some(info.line) == error.line()).map(|(&value, _)| value)
        };
        let Some(value) = error.inst().map(Origin::of).or_else(by_line) else { return Vec::new() };
        let node = self.dags.failing_node(value, error.message(), &self.ir);
        node.into_iter().chain([Key::Value(value)]).collect()
    }

    /// All of its records. `read` gives the text of a source file.
    pub fn finish(mut self, read: &mut dyn FnMut(&Path) -> Option<String>) -> Records {
        let mut records = std::mem::take(&mut self.records);
        self.ir.passes.add_result(
            "final",
            "The IR that instructions are selected for",
            &mut records,
        );
        self.ir.passes.finish(&mut records);
        self.source.add_to(read, &self.ir, &mut records);
        self.dags.finish(&self.ir, &mut records);
        self.mir.passes.finish(&mut records);
        if let Some(entries) = &self.assembly {
            records.add("assembly", &assembly::render(entries, &mut self.mir, &self.ir));
        }
        let spills = self.allocation.as_ref().map(|allocation| {
            records.add("intervals", &chart::draw(allocation, &self.mir, &self.ir));
            Spills::new(allocation, &self.mir, &self.ir)
        });
        if let Some(spills) = &spills {
            spills.add_to(&mut records);
        }
        Explanations::new(&self).add_to(spills.as_ref(), &mut records);
        records
    }
}
