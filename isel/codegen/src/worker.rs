//! Takes functions through their passes, with the buffers of one thread.

use std::cmp::Reverse;

use dagsmith_dag::Selector;
use dagsmith_desc::Machine;
use dagsmith_emit::{EmittedFunction, FunctionEmitter, frame};
use dagsmith_ir::passes::expand::Candidates;
use dagsmith_ir::passes::{Addressing, Capabilities, LoopReducer, anchor_globals};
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

/// From this many instructions in a batch, warming up the emitter pays.
const WORTH_WARMING_UP: usize = 500;

/// What the functions of one compilation share.
pub(crate) struct Shared<'a> {
    pub module: &'a Module,
    pub machines: &'a Machines,
    pub support: crate::support::Support,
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

/// What a thread keeps from one batch of functions to the next.
#[derive(Default)]
pub(crate) struct State {
    pub tools: Tools,
    pub units: Vec<Unit>,
}

/// The buffers of the passes.
#[derive(Default)]
pub(crate) struct Tools {
    pub tally: Tally,
    /// It compiles a callee only to see which registers that writes.
    pub is_trial: bool,
    reducer: LoopReducer,
    selector: Selector,
    allocator: Allocator,
    emitter: FunctionEmitter,
}

/// The buffers of one function.
#[derive(Default)]
pub(crate) struct Unit {
    pub body: Body,
    pub function: MachineFunction,
    pub analysis: Analysis,
}

/// How a function is compiled, and how far it has come.
pub(crate) struct Progress<'a> {
    task: Task<'a>,
    machine: &'a Machine,
    schedule: &'a Schedule,
    /// Whether the filter on functions lets this one through.
    shown: bool,
    /// Whether the observer has been told of it.
    begun: bool,
    /// The text after the last pass, for `-print-changed`.
    printed: String,
    /// Whether the analysis of control flow is known to be that of the function.
    is_analysed: bool,
    /// Which lowering passes have anything to look at.
    candidates: Candidates,
}

/// One function in one pass.
pub(crate) struct Job<'a, 'p> {
    pub shared: &'a Shared<'a>,
    pub machine: &'a Machine,
    pub unit: &'a mut Unit,
    tools: &'a mut Tools,
    progress: &'a mut Progress<'p>,
    observer: &'a mut dyn Observer,
    /// Whether the pass that is running will leave the analysis of control flow up to date.
    keeps_analysis: bool,
}

impl<'a> Progress<'a> {
    fn new(shared: &'a Shared, task: Task<'a>) -> Self {
        let (module, filter) = (shared.module, &shared.options.reports.filter_functions);
        let name = module.global(task.id).name();
        let unoptimised = module.attrs(module.function(task.id).attrs).has(FnFlags::OPTNONE);
        Progress {
            task,
            machine: shared.machines.of(module, task.id),
            schedule: if unoptimised { &shared.unoptimised } else { &shared.schedule },
            shown: filter.is_empty() || filter.iter().any(|wanted| wanted.as_bytes() == name),
            begun: false,
            printed: String::new(),
            is_analysed: false,
            candidates: Candidates::empty(),
        }
    }
}

impl State {
    pub fn new(options: &Options) -> State {
        let tools = Tools { tally: Tally::new(&options.reports), ..Tools::default() };
        State { tools, units: Vec::new() }
    }

    /// Runs the passes on some functions, and then `finish`. Gives the error of the first that fails.
    ///
    /// The code of all passes is larger than a processor's near caches, and a small function is
    /// through a pass before that has warmed up. So each pass takes all the functions in turn.
    pub fn compile<T>(
        &mut self,
        shared: &Shared,
        tasks: &[Task],
        observer: &mut dyn Observer,
        finish: fn(&mut Job) -> Result<T>,
    ) -> Result<Vec<T>> {
        let State { tools, units } = self;
        units.resize_with(units.len().max(tasks.len()), Unit::default);
        let mut going: Vec<_> = tasks.iter().map(|&task| Progress::new(shared, task)).collect();
        // Buffers go to the functions by size, so that only the first few grow large and each
        // batch touches much the same memory as the last.
        let mut by_size: Vec<_> = (0..tasks.len()).collect();
        by_size.sort_by_key(|&index| Reverse(shared.module.body_size(tasks[index].id)));
        let mut units: Vec<_> = by_size.into_iter().zip(units).collect();
        units.sort_unstable_by_key(|&(index, _)| index);
        let passes = going.iter().map(|it| it.schedule.passes.len()).max().unwrap_or(0);
        let mut failure = None;
        tools.tally.skip();
        let mut for_each = |step: &mut dyn FnMut(&mut Job) -> Result<()>| {
            for (progress, &mut (index, ref mut unit)) in going.iter_mut().zip(&mut units) {
                let (machine, keeps_analysis) = (progress.machine, false);
                let mut job =
                    Job { shared, machine, unit, tools, progress, observer, keeps_analysis };
                if let Err(error) = step(&mut job) {
                    failure = Some(job.give_up(error));
                    return going.truncate(index);
                }
            }
        };
        for_each(&mut |job| job.read());
        (0..passes).for_each(|position| for_each(&mut |job| job.run(position)));
        let size: usize = tasks.iter().map(|task| shared.module.body_size(task.id)).sum();
        let mut finished = Vec::with_capacity(tasks.len());
        for_each(&mut |job| {
            if finished.is_empty() && size >= WORTH_WARMING_UP {
                job.tools.emitter.warm_up();
            }
            finished.push(finish(job)?);
            job.end(None);
            Ok(())
        });
        failure.map_or(Ok(finished), Err)
    }
}

impl Job<'_, '_> {
    fn read(&mut self) -> Result<()> {
        let (module, Task { id, listing }) = (self.shared.module, self.progress.task);
        module.read_body(id, &mut self.unit.body)?;
        self.shared.support.check_body(module, &self.unit.body)?;
        self.progress.candidates = Candidates::find(module, &self.unit.body);
        self.tools.tally.lap("read bodies");
        self.unit.function.clear();
        let Some(listing) = listing else { return Ok(()) };
        parse_function(module, &self.unit.body, self.machine, listing, &mut self.unit.function)?;
        self.verify("the machine IR is not valid").map_err(|error| error.at_line(listing.line))
    }

    /// Runs the pass at `position` in the function's schedule, if there is one.
    fn run(&mut self, position: usize) -> Result<()> {
        let Some(pass) = self.progress.schedule.passes.get(position) else { return Ok(()) };
        if pass.input != Input::Ir && !std::mem::replace(&mut self.progress.begun, true) {
            self.watch(|observer, view, _| observer.begin_function(view));
        }
        if let Input::Machine(needed) = pass.input
            && needed != self.unit.function.stage
        {
            let [needed, found] =
                [needed, self.unit.function.stage].map(|stage| format!("{stage:?}").to_lowercase());
            bail!(
                "`{}` needs machine IR at the stage `{needed}`, and this is at `{found}`",
                pass.name
            );
        }
        let count = (pass.run)(self)?;
        self.progress.is_analysed = self.keeps_analysis;
        self.tools.tally.lap(pass.name);
        self.tools.tally.count(pass.name, pass.counts, count);
        self.after(pass, count)
    }

    /// Names the function in `error`, and tells the observer.
    fn give_up(&mut self, error: Error) -> Error {
        let global = self.shared.module.global(self.progress.task.id);
        let error = error.at_line(global.line).in_function(global.name());
        self.end(Some(&error));
        error
    }

    fn end(&mut self, error: Option<&Error>) {
        if self.progress.begun {
            self.watch(|observer, view, _| observer.end_function(view, error));
        }
    }

    /// Shows and checks what a pass has done.
    fn after(&mut self, pass: &Pass, count: u32) -> Result<()> {
        let reports = &self.shared.options.reports;
        if pass.input != Input::Ir {
            self.watch(|observer, view, function| observer.after_pass(view, pass.name, function));
        }
        if self.progress.shown
            && count > 0
            && pass.input != Input::Ir
            && reports.remarks.iter().any(|name| name == pass.name)
        {
            let name = self.shared.module.global(self.unit.body.function()).display_name();
            self.observer.report(&format!(
                "remark: {name}: {}: {}: {count}\n",
                pass.name,
                pass.counts.to_lowercase()
            ));
        }
        let always = reports.print_after_all || self.shared.plan.prints_after(pass);
        if self.progress.shown && (always || reports.print_changed) {
            let text = match pass.input {
                Input::Ir => self.shared.module.print_body(&self.unit.body),
                _ => self.view().print(&self.unit.function, Style::Readable).to_string(),
            };
            if always || text != self.progress.printed {
                self.observer.report(&format!("; *** After {} ***\n{text}\n", pass.name));
            }
            self.progress.printed = text;
            self.tools.tally.skip();
        }
        if self.shared.options.verify {
            match pass.input {
                Input::Ir if count == 0 => {}
                Input::Ir => self
                    .shared
                    .module
                    .verify_body(&self.unit.body)
                    .map_err(|error| error.with_note(format!("after `{}`", pass.name)))?,
                _ => self.verify(&format!("bad machine code after `{}`", pass.name))?,
            }
            self.tools.tally.lap("verify");
        }
        Ok(())
    }

    fn verify(&self, heading: &str) -> Result<()> {
        dagsmith_mir::verify(self.machine, &self.unit.function)
            .map_err(|fault| self.error_at(fault.origin, format!("{heading}: {}", fault.message)))
    }

    fn error_at(&self, origin: Origin, message: String) -> Error {
        Error::new(message).at_line(if origin == Origin::NONE {
            0
        } else {
            self.unit.body.line(Value::from_index(origin.0 as usize))
        })
    }

    fn view(&self) -> FunctionView<'_> {
        let body = &self.unit.body;
        FunctionView {
            module: self.shared.module,
            id: body.function(),
            body,
            machine: self.machine,
        }
    }

    fn is_watched(&self) -> bool {
        self.progress.shown && self.observer.watches()
    }

    fn watch(&mut self, tell: impl FnOnce(&mut dyn Observer, &FunctionView, &MachineFunction)) {
        if self.is_watched() {
            let body = &self.unit.body;
            let view = FunctionView {
                module: self.shared.module,
                id: body.function(),
                body,
                machine: self.machine,
            };
            tell(self.observer, &view, &self.unit.function);
        }
    }

    /// Runs a machine pass that cannot fail.
    pub fn plain(&mut self, pass: fn(&Machine, &mut MachineFunction) -> u32) -> Result<u32> {
        Ok(pass(self.machine, &mut self.unit.function))
    }

    /// The same for one that needs the analysis of control flow, and keeps it up to date.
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

    /// Runs a pass that lowers one `kind` of instruction, if the function has any.
    pub fn lower(
        &mut self,
        kind: Candidates,
        pass: fn(&Module, &mut Body, &dyn Capabilities) -> Result<u32>,
    ) -> Result<u32> {
        if !self.progress.candidates.contains(kind) {
            return Ok(0);
        }
        pass(self.shared.module, &mut self.unit.body, self.machine)
    }

    pub fn elide_copies(&mut self) -> Result<u32> {
        let (module, reports) = (self.shared.module, &self.shared.options.reports);
        let is_wanted = |kind| {
            let passes =
                if kind == RemarkKind::Passed { &reports.remarks } else { &reports.remarks_missed };
            self.progress.shown && passes.iter().any(|name| name == ELISION)
        };
        let mut remarks = Vec::new();
        let sink = [RemarkKind::Passed, RemarkKind::Missed]
            .into_iter()
            .any(is_wanted)
            .then_some(&mut remarks);
        let count = nrvo(module, &mut self.unit.body, self.progress.schedule.elision, sink)?;
        for remark in remarks.iter().filter(|remark| is_wanted(remark.kind)) {
            let place = match (&remark.source, remark.line) {
                (Some(source), _) => format!("{source}: "),
                (None, 0) => String::new(),
                (None, line) => format!("line {line}: "),
            };
            let name = module.global(self.unit.body.function()).display_name();
            self.observer
                .report(&format!("remark: {place}{name}: {ELISION}: {}\n", remark.message));
        }
        Ok(count)
    }

    pub fn reduce_loops(&mut self) -> Result<u32> {
        let addressing = Addressing { scaled_index: self.machine.rules().has_indexed_addresses() };
        Ok(self.tools.reducer.run(self.shared.module, &mut self.unit.body, addressing))
    }

    pub fn anchor_globals(&mut self) -> Result<u32> {
        Ok(match self.machine.target().hooks.anchor_reach {
            0 => 0,
            reach => anchor_globals(self.shared.module, &mut self.unit.body, reach.into()),
        })
    }

    pub fn select(&mut self) -> Result<u32> {
        let asked = self.shared.options;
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
        options.disabled = self.progress.schedule.skipped_in_selection;
        options.verify = asked.verify;
        options.shuffle = asked.shuffle_dags;
        options.timed = asked.reports.time_passes;
        let observer = if self.is_watched() { self.observer.dag() } else { None };
        let Unit { body, function, .. } = &mut *self.unit;
        let Tools { selector, tally, .. } = &mut *self.tools;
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
        frame::reserve_registers(self.machine, function).map_err(Error::new)?;
        Ok(function.blocks.iter().map(|block| block.insts.len() as u32).sum())
    }

    pub fn narrow_clobbers(&mut self) -> Result<u32> {
        let callees = self.shared.callees.as_ref().filter(|_| !self.tools.is_trial);
        Ok(callees
            .map_or(0, |it| it.narrow_clobbers(self.shared, self.machine, &mut self.unit.function)))
    }

    pub fn allocate(&mut self) -> Result<u32> {
        let mut options = dagsmith_regalloc::Options::default();
        options.verify = self.shared.options.verify;
        options.disabled = self.progress.schedule.skipped_in_allocation;
        let observer = if self.is_watched() { self.observer.allocator() } else { None };
        let allocated = self.tools.allocator.allocate(
            self.machine,
            &mut self.unit.function,
            &mut self.unit.analysis,
            options,
            observer,
        );
        let stats = allocated.map_err(|error| self.error_at(error.origin, error.message))?;
        stats.counters().for_each(|(what, count)| self.tools.tally.count("greedy", what, count));
        Ok(0)
    }

    /// The finished function's code.
    pub fn emit(&mut self) -> Result<EmittedFunction> {
        let Unit { body, function, .. } = &mut *self.unit;
        let Tools { emitter, tally, .. } = &mut *self.tools;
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
        let function = &self.unit.function;
        let listing = (!function.layout.is_empty())
            .then(|| self.view().print(function, Style::Complete).to_string());
        Ok(Stopped {
            body: std::mem::take(&mut self.unit.body),
            listing: listing.unwrap_or_default(),
        })
    }
}

/// A function's IR after the IR passes, and the text of its machine IR, if it has any.
pub(crate) struct Stopped {
    pub body: Body,
    pub listing: String,
}
