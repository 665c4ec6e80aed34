//! Takes one function through its passes, with the buffers of one thread.

use dagsmith_dag::Selector;
use dagsmith_desc::Machine;
use dagsmith_emit::{EmittedFunction, FunctionEmitter, frame};
use dagsmith_ir::passes::{Addressing, LoopReducer, anchor_globals};
use dagsmith_ir::passes::{RemarkKind, nrvo};
use dagsmith_ir::{Body, Error, FnFlags, GlobalId, Module, Result, Value, bail};
use dagsmith_mir::text::{Listing, Style, parse_function};
use dagsmith_mir::{Analysis, MachineFunction, Origin, Properties};
use dagsmith_regalloc::Allocator;

use crate::callees::Callees;
use crate::machines::Machines;
use crate::passes::{ELISION, Input, Pass};
use crate::plan::{Plan, Schedule};
use crate::tally::Tally;
use crate::{FunctionView, Observer, Options, SizeLevel};

/// What the functions of one compilation share.
pub(crate) struct Shared<'a> {
    pub module: &'a Module,
    pub machines: &'a Machines,
    pub options: &'a Options,
    pub plan: &'a Plan,
    pub schedule: Schedule,
    /// For functions that are `optnone`.
    pub unoptimised: Schedule,
    /// Absent where functions may not become the code that these passes would make of their IR.
    pub callees: Option<Callees>,
}

/// A function to compile, and its machine IR if that was read.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub id: GlobalId,
    pub listing: Option<Listing<'a>>,
}

/// What a thread keeps from one function to the next.
#[derive(Default)]
pub(crate) struct State {
    pub body: Body,
    pub function: MachineFunction,
    pub analysis: Analysis,
    pub tally: Tally,
    /// It compiles a callee only to see which registers that writes.
    pub is_trial: bool,
    reducer: LoopReducer,
    selector: Selector,
    allocator: Allocator,
    emitter: FunctionEmitter,
}

/// One function on its way through the passes.
pub(crate) struct Job<'a> {
    pub shared: &'a Shared<'a>,
    pub machine: &'a Machine,
    pub state: &'a mut State,
    schedule: &'a Schedule,
    observer: &'a mut dyn Observer,
    /// Whether the filter on functions lets this one through.
    shown: bool,
    /// The text after the last pass, for `-print-changed`.
    printed: String,
    /// Whether the analysis of control flow is known to be that of the function.
    is_analysed: bool,
    /// Whether the pass that is running will leave it so.
    keeps_analysis: bool,
}

impl State {
    pub fn new(options: &Options) -> State {
        State { tally: Tally::new(&options.reports), ..State::default() }
    }

    /// Runs the passes on a function, and then `finish`.
    pub fn compile<T>(
        &mut self,
        shared: &Shared,
        task: Task,
        observer: &mut dyn Observer,
        finish: fn(&mut Job) -> Result<T>,
    ) -> Result<T> {
        let (module, filter) = (shared.module, &shared.options.reports.filter_functions);
        let global = module.global(task.id);
        let blame = |error: Error| error.at_line(global.line).in_function(global.name());
        self.tally.skip();
        module.read_body(task.id, &mut self.body).map_err(blame)?;
        self.tally.lap("read bodies");
        self.function.clear();
        let unoptimised =
            module.attrs(module.function(task.id).attrs).flags.contains(FnFlags::OPTNONE);
        let mut job = Job {
            shared,
            machine: shared.machines.of(module, task.id),
            state: self,
            schedule: if unoptimised { &shared.unoptimised } else { &shared.schedule },
            observer,
            shown: filter.is_empty() || filter.iter().any(|name| name.as_bytes() == global.name()),
            printed: String::new(),
            is_analysed: false,
            keeps_analysis: false,
        };
        let mut begun = false;
        let result = job.run(task, &mut begun).and_then(|()| finish(&mut job)).map_err(blame);
        if begun {
            job.watch(|observer, view, _| observer.end_function(view, result.as_ref().err()));
        }
        result
    }
}

impl Job<'_> {
    fn run(&mut self, task: Task, begun: &mut bool) -> Result<()> {
        if let Some(listing) = task.listing {
            parse_function(
                self.shared.module,
                &self.state.body,
                self.machine,
                listing,
                &mut self.state.function,
            )?;
            self.verify("the machine IR is not valid")
                .map_err(|error| error.at_line(listing.line))?;
        }
        for pass in &self.schedule.passes {
            if pass.input != Input::Ir && !std::mem::replace(begun, true) {
                self.watch(|observer, view, _| observer.begin_function(view));
            }
            if let Input::Machine(needed) = pass.input
                && needed != self.state.function.stage
            {
                let [needed, found] = [needed, self.state.function.stage]
                    .map(|stage| format!("{stage:?}").to_lowercase());
                bail!(
                    "`{}` needs machine IR at the stage `{needed}`, and this is at `{found}`",
                    pass.name
                );
            }
            let count = (pass.run)(self)?;
            self.is_analysed = std::mem::take(&mut self.keeps_analysis);
            self.state.tally.lap(pass.name);
            self.state.tally.count(pass.name, pass.counts, count);
            self.after(pass, count)?;
        }
        Ok(())
    }

    /// Shows and checks what a pass has done.
    fn after(&mut self, pass: &Pass, count: u32) -> Result<()> {
        let reports = &self.shared.options.reports;
        if pass.input != Input::Ir {
            self.watch(|observer, view, function| observer.after_pass(view, pass.name, function));
        }
        if self.shown
            && count > 0
            && pass.input != Input::Ir
            && reports.remarks.iter().any(|name| name == pass.name)
        {
            let name = self.shared.module.global(self.state.body.function()).display_name();
            self.observer.report(&format!(
                "remark: {name}: {}: {}: {count}\n",
                pass.name,
                pass.counts.to_lowercase()
            ));
        }
        let always = reports.print_after_all || self.shared.plan.prints_after(pass);
        if self.shown && (always || reports.print_changed) {
            let text = match pass.input {
                Input::Ir => self.shared.module.print_body(&self.state.body),
                _ => self.view().print(&self.state.function, Style::Readable).to_string(),
            };
            if always || text != self.printed {
                self.observer.report(&format!("; *** After {} ***\n{text}\n", pass.name));
            }
            self.printed = text;
            self.state.tally.skip();
        }
        if self.shared.options.verify {
            match pass.input {
                Input::Ir if count == 0 => {}
                Input::Ir => self
                    .shared
                    .module
                    .verify_body(&self.state.body)
                    .map_err(|error| error.with_note(format!("after `{}`", pass.name)))?,
                _ => self.verify(&format!("bad machine code after `{}`", pass.name))?,
            }
            self.state.tally.lap("verify");
        }
        Ok(())
    }

    fn verify(&self, heading: &str) -> Result<()> {
        dagsmith_mir::verify(self.machine, &self.state.function)
            .map_err(|fault| self.error_at(fault.origin, format!("{heading}: {}", fault.message)))
    }

    fn error_at(&self, origin: Origin, message: String) -> Error {
        Error::new(message).at_line(if origin == Origin::NONE {
            0
        } else {
            self.state.body.line(Value::from_index(origin.0 as usize))
        })
    }

    fn view(&self) -> FunctionView<'_> {
        let body = &self.state.body;
        FunctionView {
            module: self.shared.module,
            id: body.function(),
            body,
            machine: self.machine,
        }
    }

    fn is_watched(&self) -> bool {
        self.shown && self.observer.watches()
    }

    fn watch(&mut self, tell: impl FnOnce(&mut dyn Observer, &FunctionView, &MachineFunction)) {
        if self.is_watched() {
            let body = &self.state.body;
            let view = FunctionView {
                module: self.shared.module,
                id: body.function(),
                body,
                machine: self.machine,
            };
            tell(self.observer, &view, &self.state.function);
        }
    }

    /// Runs a machine pass that cannot fail.
    pub fn plain(&mut self, pass: fn(&Machine, &mut MachineFunction) -> u32) -> Result<u32> {
        Ok(pass(self.machine, &mut self.state.function))
    }

    /// The same for one that needs the analysis of control flow, and keeps it up to date.
    pub fn analysed(
        &mut self,
        pass: fn(&Machine, &mut MachineFunction, &mut Analysis) -> u32,
    ) -> Result<u32> {
        if !self.is_analysed {
            self.state.analysis.update(&self.state.function);
        }
        self.keeps_analysis = true;
        Ok(pass(self.machine, &mut self.state.function, &mut self.state.analysis))
    }

    pub fn elide_copies(&mut self) -> Result<u32> {
        let (module, reports) = (self.shared.module, &self.shared.options.reports);
        let is_wanted = |kind| {
            let passes =
                if kind == RemarkKind::Passed { &reports.remarks } else { &reports.remarks_missed };
            self.shown && passes.iter().any(|name| name == ELISION)
        };
        let mut remarks = Vec::new();
        let sink = [RemarkKind::Passed, RemarkKind::Missed]
            .into_iter()
            .any(is_wanted)
            .then_some(&mut remarks);
        let count = nrvo(module, &mut self.state.body, self.schedule.elision, sink)?;
        for remark in remarks.iter().filter(|remark| is_wanted(remark.kind)) {
            let place = match (&remark.source, remark.line) {
                (Some(source), _) => format!("{source}: "),
                (None, 0) => String::new(),
                (None, line) => format!("line {line}: "),
            };
            let name = module.global(self.state.body.function()).display_name();
            self.observer
                .report(&format!("remark: {place}{name}: {ELISION}: {}\n", remark.message));
        }
        Ok(count)
    }

    pub fn reduce_loops(&mut self) -> Result<u32> {
        let addressing = Addressing { scaled_index: self.machine.rules().has_indexed_addresses() };
        Ok(self.state.reducer.run(self.shared.module, &mut self.state.body, addressing))
    }

    pub fn anchor_globals(&mut self) -> Result<u32> {
        Ok(match self.machine.target().hooks.anchor_reach {
            0 => 0,
            reach => anchor_globals(self.shared.module, &mut self.state.body, reach.into()),
        })
    }

    pub fn select(&mut self) -> Result<u32> {
        let asked = self.shared.options;
        let mut options = dagsmith_dag::Options::default();
        options.level = self.schedule.level;
        options.size = match asked.size {
            SizeLevel::Default => Properties::empty(),
            SizeLevel::Small => Properties::OPT_SIZE,
            SizeLevel::Smallest => Properties::OPT_SIZE | Properties::MIN_SIZE,
        };
        options.frame_pointer = asked.frame_pointer.unwrap_or_default();
        options.disable_tail_calls = asked.disable_tail_calls;
        options.tail_call_opt = asked.tail_call_opt;
        options.disabled = self.schedule.skipped_in_selection;
        options.timed = asked.reports.time_passes;
        let observer = if self.is_watched() { self.observer.dag() } else { None };
        let State { body, function, selector, tally, .. } = &mut *self.state;
        selector.select(
            dagsmith_dag::Input {
                module: self.shared.module,
                body,
                machine: self.machine,
                options: &options,
            },
            function,
            observer,
        )?;
        if asked.reports.time_passes {
            selector.take_times().iter().for_each(|(phase, time)| tally.part(phase, time));
        }
        frame::reserve_registers(self.machine, function);
        Ok(function.blocks.iter().map(|block| block.insts.len() as u32).sum())
    }

    pub fn narrow_clobbers(&mut self) -> Result<u32> {
        let callees = self.shared.callees.as_ref().filter(|_| !self.state.is_trial);
        Ok(callees.map_or(0, |it| {
            it.narrow_clobbers(self.shared, self.machine, &mut self.state.function)
        }))
    }

    pub fn allocate(&mut self) -> Result<u32> {
        let mut options = dagsmith_regalloc::Options::default();
        options.verify = self.shared.options.verify;
        options.disabled = self.schedule.skipped_in_allocation;
        let observer = if self.is_watched() { self.observer.allocator() } else { None };
        let allocated = self.state.allocator.allocate(
            self.machine,
            &mut self.state.function,
            &mut self.state.analysis,
            options,
            observer,
        );
        let stats = allocated.map_err(|error| self.error_at(error.origin, error.message))?;
        stats.counters().for_each(|(what, count)| self.state.tally.count("greedy", what, count));
        Ok(0)
    }

    /// The finished function's code.
    pub fn emit(&mut self) -> Result<EmittedFunction> {
        let State { body, function, emitter, tally, .. } = &mut *self.state;
        if function.stage != dagsmith_mir::Stage::Lowered {
            bail!("the machine IR has not been through `prologepilog`, so it cannot be emitted");
        }
        let emitted = emitter.emit(
            &self.shared.options.output,
            self.machine,
            self.shared.module,
            body,
            function,
        )?;
        tally.lap("emit");
        Ok(emitted)
    }

    /// The function as it stands, for a pipeline that stops early.
    pub fn stop(&mut self) -> Result<Stopped> {
        let function = &self.state.function;
        let listing = (!function.layout.is_empty())
            .then(|| self.view().print(function, Style::Complete).to_string());
        Ok(Stopped {
            body: std::mem::take(&mut self.state.body),
            listing: listing.unwrap_or_default(),
        })
    }
}

/// A function's IR after the IR passes, and the text of its machine IR, if it has any.
pub(crate) struct Stopped {
    pub body: Body,
    pub listing: String,
}
