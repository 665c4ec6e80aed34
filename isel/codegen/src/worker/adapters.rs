//! Calls each pass with what it needs of a [`PassContext`]: the bodies of the pass table's rows.

use dagsmith_desc::Machine;
use dagsmith_emit::{EmittedFunction, frame};
use dagsmith_ir::debug::DebugOperand;
use dagsmith_ir::passes::expand::Candidates;
use dagsmith_ir::passes::{Addressing, Capabilities, anchor_globals, nrvo};
use dagsmith_ir::{Block, Body, Error, Module, Op, Result, bail};
use dagsmith_mir::passes::CallAttributes;
use dagsmith_mir::text::Style;
use dagsmith_mir::tracking::Detail;
use dagsmith_mir::{Analysis, MachineFunction, Properties};

use super::{FunctionBuffers, PassBuffers, PassContext, Stopped};
use crate::SizeLevel;
use crate::passes::ELISION;

impl PassContext<'_, '_> {
    /// Runs a pass that lowers one `kind` of instruction, if the function has any.
    pub fn lower(
        &mut self,
        kind: Candidates,
        pass: fn(&Module, &mut Body, &dyn Capabilities) -> Result<u32>,
    ) -> Result<u32> {
        if !self.progress.candidates.contains(kind) {
            return Ok(0);
        }
        pass(self.compilation.module, &mut self.unit.body, self.machine)
    }

    /// Runs a machine pass that cannot fail.
    pub fn plain(&mut self, pass: fn(&Machine, &mut MachineFunction) -> u32) -> Result<u32> {
        Ok(pass(self.machine, &mut self.unit.function))
    }

    /// Runs a machine pass that needs the analysis of control flow, and keeps it up to date.
    pub fn analysed(
        &mut self,
        pass: fn(&Machine, &mut MachineFunction, &mut Analysis) -> u32,
    ) -> Result<u32> {
        if !self.progress.is_analysed {
            self.unit.analysis.update(&self.unit.function);
        }
        self.keeps_analysis = true;
        Ok(pass(self.machine, &mut self.unit.function, &mut self.unit.analysis))
    }

    /// Runs a machine pass that must know the attributes of the IR's calls.
    pub fn with_attributes(
        &mut self,
        pass: fn(&Machine, &mut MachineFunction, CallAttributes) -> u32,
    ) -> Result<u32> {
        let attributes = CallAttributes::new(self.compilation.module, &self.unit.body);
        Ok(pass(self.machine, &mut self.unit.function, attributes))
    }

    pub fn lower_accumulator(&mut self) -> Result<u32> {
        let optimises = self.progress.schedule.level > dagsmith_desc::OptLevel::O0;
        Ok(dagsmith_mir::passes::lower_accumulator(
            self.machine,
            &mut self.unit.function,
            optimises,
        ))
    }

    pub fn keep_addresses(&mut self) -> u32 {
        if self.progress.schedule.level != dagsmith_desc::OptLevel::O0 {
            return 0;
        }
        dagsmith_ir::passes::keep_addresses(self.compilation.module, &mut self.unit.body)
    }

    pub fn elide_copies(&mut self) -> Result<u32> {
        let module = self.compilation.module;
        let reports = &self.compilation.options.reports;
        let is_wanted =
            [true, false].into_iter().any(|is_done| reports.remarks_on(ELISION, is_done));
        let mut remarks = Vec::new();
        let sink = (is_wanted && self.progress.shown).then_some(&mut remarks);
        let count = nrvo(module, &mut self.unit.body, self.progress.schedule.elision, sink)?;
        for remark in &remarks {
            let name = module.global(self.unit.body.function()).display_name();
            if let Some(line) = crate::optimizer::elision_remark(reports, &name, remark) {
                self.observer.report(&line);
            }
        }
        Ok(count)
    }

    pub fn reduce_loops(&mut self) -> Result<u32> {
        let addressing = Addressing { scaled_index: self.machine.rules().has_indexed_addresses() };
        Ok(self.buffers.reducer.run(self.compilation.module, &mut self.unit.body, addressing))
    }

    pub fn anchor_globals(&mut self) -> Result<u32> {
        Ok(match self.machine.target().hooks.anchor_reach {
            0 => 0,
            reach => anchor_globals(self.compilation.module, &mut self.unit.body, reach.into()),
        })
    }

    pub fn select(&mut self) -> Result<u32> {
        let asked = self.compilation.options;
        let mut options = dagsmith_dag::Options::default();
        options.level = self.progress.schedule.level;
        options.size = match asked.size {
            SizeLevel::Default => Properties::empty(),
            SizeLevel::Small => Properties::OPT_SIZE,
            SizeLevel::Smallest => Properties::OPT_SIZE | Properties::MIN_SIZE,
        };
        options.frame_pointer = asked.frame_pointer.unwrap_or_default();
        options.disable_tail_calls = asked.disable_tail_calls;
        options.tail_call_opt = asked.tail_call_opt;
        options.trap_unreachable = asked.trap_unreachable;
        options.disabled = self.progress.schedule.skipped_in_selection;
        options.verify = asked.verify;
        options.shuffle = asked.shuffle_dags;
        options.timed = asked.reports.time_passes;
        options.tracking = self.tracking();
        let observer = if self.is_watched() { self.observer.dag() } else { None };
        let FunctionBuffers { body, function, .. } = &mut *self.unit;
        let PassBuffers { selector, statistics, .. } = &mut *self.buffers;
        selector.select(
            dagsmith_dag::Input {
                module: self.compilation.module,
                body,
                machine: self.machine,
                options: &options,
            },
            function,
            observer,
        )?;
        if asked.reports.time_passes {
            for (phase, time) in selector.take_times().iter() {
                statistics.part(phase, time);
            }
        }
        frame::reserve_registers(self.machine, function).map_err(Error::new)?;
        Ok(function.blocks.iter().map(|block| block.insts.len() as u32).sum())
    }

    /// How much of what becomes of the function's values anybody will ask about.
    fn tracking(&self) -> Option<Detail> {
        if self.is_watched() {
            return Some(Detail::Lineage);
        }
        let body = &self.unit.body;
        let function = self.compilation.module.function(body.function());
        function.subprogram.filter(|_| !self.buffers.is_trial)?;
        let is_fixed = |operand| match operand {
            DebugOperand::Value(address) => {
                matches!(body.op(address), Some(Op::Alloca { .. }))
                    && body.block_of(address) == Some(Block::ENTRY)
                    && body.is_constant(body.operands(address)[0])
            }
            _ => true,
        };
        let mut records = body.all_insts().flat_map(|inst| body.debug_records(inst));
        let needs_values = records.any(|record| !body.record_operands(record).all(is_fixed));
        Some(if needs_values { Detail::Values } else { Detail::Frame })
    }

    pub fn narrow_clobbers(&mut self) -> Result<u32> {
        let callees = self.compilation.callees.as_ref().filter(|_| !self.buffers.is_trial);
        Ok(callees.map_or(0, |it| {
            it.narrow_clobbers(self.compilation, self.machine, &mut self.unit.function)
        }))
    }

    pub fn allocate(&mut self) -> Result<u32> {
        let mut options = dagsmith_regalloc::Options::default();
        options.verify = self.compilation.options.verify;
        options.disabled = self.progress.schedule.skipped_in_allocation;
        self.unit.function.name_data(self.machine);
        let observer = if self.is_watched() { self.observer.allocator() } else { None };
        let allocated = self.buffers.allocator.allocate(
            self.machine,
            &mut self.unit.function,
            &mut self.unit.analysis,
            options,
            observer,
        );
        let stats = allocated.map_err(|error| self.error_at(error.origin, error.message))?;
        for (what, count) in stats.counters() {
            self.buffers.statistics.count("greedy", what, count);
        }
        Ok(0)
    }

    /// The finished function's code.
    pub fn emit(&mut self) -> Result<EmittedFunction> {
        let FunctionBuffers { body, function, .. } = &mut *self.unit;
        let PassBuffers { emitter, statistics, .. } = &mut *self.buffers;
        if function.stage != dagsmith_mir::Stage::Lowered {
            bail!("the machine IR has not been through `prologepilog`, so it cannot be emitted");
        }
        let emitted = emitter.emit(
            &self.compilation.options.output,
            self.machine,
            self.compilation.module,
            body,
            function,
        )?;
        statistics.lap("emit");
        Ok(emitted)
    }

    /// The function as it stands, for a pipeline that stops early.
    pub fn stop(&mut self) -> Result<Stopped> {
        let function = &self.unit.function;
        let listing = (!function.layout.is_empty())
            .then(|| self.view().print(function, Style::Complete).to_string());
        Ok(Stopped {
            body: std::mem::take(&mut self.unit.body),
            listing: listing.unwrap_or_default(),
        })
    }
}
