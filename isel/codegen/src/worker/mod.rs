//! Takes functions through their passes, with the buffers of one thread.

mod adapters;

use std::cmp::Reverse;

use dagsmith_dag::Selector;
use dagsmith_desc::Machine;
use dagsmith_emit::FunctionEmitter;
use dagsmith_ir::passes::LoopReducer;
use dagsmith_ir::passes::expand::Candidates;
use dagsmith_ir::{Body, Error, FnFlags, GlobalId, Module, Result, Value, bail};
use dagsmith_mir::text::{Listing, Style, parse_function};
use dagsmith_mir::{Analysis, MachineFunction, Origin};
use dagsmith_regalloc::Allocator;

use crate::callees::Callees;
use crate::machines::Machines;
use crate::optimizer::Snapshot;
use crate::passes::{Pass, PassInput};
use crate::pipeline::{Pipeline, Schedule};
use crate::statistics::Statistics;
use crate::{FunctionView, Observer, Options};

/// What the functions of one compilation share.
pub(crate) struct Compilation<'a> {
    pub module: &'a Module,
    pub machines: &'a Machines,
    pub support: crate::support::Support,
    pub options: &'a Options,
    pub pipeline: &'a Pipeline,
    pub schedule: Schedule,
    /// For functions that are `optnone`.
    pub unoptimised: Schedule,
    /// What `ipra` knows of callees. It is absent if that pass is off, or the pipeline is not run whole.
    pub callees: Option<Callees>,
    pub histories: crate::optimizer::Histories,
}

/// A function to compile, and its machine IR if that was read.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    pub id: GlobalId,
    pub listing: Option<Listing<'a>>,
}

/// What a thread keeps from one batch of functions to the next.
#[derive(Default)]
#[doc(alias = "PassManager")]
pub(crate) struct Worker {
    pub buffers: PassBuffers,
    pub units: Vec<FunctionBuffers>,
}

/// The buffers of the passes.
#[derive(Default)]
pub(crate) struct PassBuffers {
    pub statistics: Statistics,
    /// A callee is being compiled only to see which registers it writes.
    pub is_trial: bool,
    reducer: LoopReducer,
    selector: Selector,
    allocator: Allocator,
    emitter: FunctionEmitter,
}

/// The buffers of one function.
#[derive(Default)]
pub(crate) struct FunctionBuffers {
    pub body: Body,
    pub function: MachineFunction,
    pub analysis: Analysis,
}

/// How a function is compiled, and how far it has come.
struct Progress<'a> {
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
    /// Under an observer, the number for the next value or block that a pass makes.
    next_number: u32,
}

/// One function in one pass: all that a row of the pass table can reach.
pub(crate) struct PassContext<'a, 'p> {
    pub compilation: &'a Compilation<'a>,
    pub machine: &'a Machine,
    pub unit: &'a mut FunctionBuffers,
    buffers: &'a mut PassBuffers,
    progress: &'a mut Progress<'p>,
    observer: &'a mut dyn Observer,
    /// Whether the pass that is running will leave the analysis of control flow up to date.
    keeps_analysis: bool,
}

impl<'a> Progress<'a> {
    fn new(compilation: &'a Compilation, task: Task<'a>) -> Self {
        let module = compilation.module;
        let name = module.global(task.id).name();
        let unoptimised = module.attrs(module.function(task.id).attrs).has(FnFlags::OPTNONE);
        Progress {
            task,
            machine: compilation.machines.of(module, task.id),
            schedule: if unoptimised { &compilation.unoptimised } else { &compilation.schedule },
            shown: compilation.options.reports.shows(name),
            begun: false,
            printed: String::new(),
            is_analysed: false,
            candidates: Candidates::empty(),
            next_number: 0,
        }
    }
}

impl Worker {
    pub fn new(options: &Options) -> Worker {
        let buffers =
            PassBuffers { statistics: Statistics::new(&options.reports), ..PassBuffers::default() };
        Worker { buffers, units: Vec::new() }
    }

    /// Runs the passes on some functions, and then `finish`. Gives the error of the first that fails.
    ///
    /// The code of all passes is larger than a processor's near caches, and a small function is
    /// through a pass before that has warmed up. So each pass takes all the functions in turn.
    pub fn compile<T>(
        &mut self,
        compilation: &Compilation,
        tasks: &[Task],
        observer: &mut dyn Observer,
        finish: fn(&mut PassContext) -> Result<T>,
    ) -> Result<Vec<T>> {
        let Worker { buffers, units } = self;
        units.resize_with(units.len().max(tasks.len()), FunctionBuffers::default);
        let mut running: Vec<_> =
            tasks.iter().map(|&task| Progress::new(compilation, task)).collect();
        // Buffers go to the functions by size, so that only the first few grow large and each
        // batch touches much the same memory as the last.
        let mut by_size: Vec<_> = (0..tasks.len()).collect();
        by_size.sort_by_key(|&index| Reverse(compilation.module.body_size(tasks[index].id)));
        let mut units: Vec<_> = by_size.into_iter().zip(units).collect();
        units.sort_unstable_by_key(|&(index, _)| index);
        let passes = running.iter().map(|it| it.schedule.passes.len()).max().unwrap_or(0);
        let mut failure = None;
        buffers.statistics.skip();
        let mut run_step = |step: &mut dyn FnMut(&mut PassContext) -> Result<()>| {
            for (progress, &mut (index, ref mut unit)) in running.iter_mut().zip(&mut units) {
                let machine = progress.machine;
                let mut cx = PassContext {
                    compilation,
                    machine,
                    unit,
                    buffers,
                    progress,
                    observer,
                    keeps_analysis: false,
                };
                if let Err(error) = step(&mut cx) {
                    failure = Some(cx.give_up(error));
                    return running.truncate(index);
                }
            }
        };
        run_step(&mut |cx| cx.read());
        for position in 0..passes {
            run_step(&mut |cx| cx.run(position));
        }
        let mut finished = Vec::with_capacity(tasks.len());
        run_step(&mut |cx| {
            finished.push(finish(cx)?);
            cx.end(None);
            Ok(())
        });
        failure.map_or(Ok(finished), Err)
    }
}

impl PassContext<'_, '_> {
    fn read(&mut self) -> Result<()> {
        let module = self.compilation.module;
        let Task { id, listing } = self.progress.task;
        module.read_body(id, &mut self.unit.body)?;
        self.show_history();
        self.compilation.support.check_body(module, &self.unit.body)?;
        self.progress.candidates = Candidates::find(module, &self.unit.body);
        self.buffers.statistics.lap("read bodies");
        self.unit.function.clear();
        let Some(listing) = listing else { return Ok(()) };
        parse_function(module, &self.unit.body, self.machine, listing, &mut self.unit.function)?;
        self.verify("the machine IR is not valid").map_err(|error| error.at_line(listing.line))
    }

    /// Runs the pass at `position` in the function's schedule, if there is one.
    fn run(&mut self, position: usize) -> Result<()> {
        let Some(pass) = self.progress.schedule.passes.get(position) else { return Ok(()) };
        if pass.input != PassInput::Ir && !std::mem::replace(&mut self.progress.begun, true) {
            self.watch(|observer, view, _| observer.begin_function(view));
        }
        if let PassInput::Machine(needed) = pass.input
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
        self.buffers.statistics.lap(pass.name);
        self.buffers.statistics.count(pass.name, pass.counts, count);
        self.after(pass, count)
    }

    /// Names the function in `error`, and tells the observer.
    fn give_up(&mut self, error: Error) -> Error {
        let global = self.compilation.module.global(self.progress.task.id);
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
        let reports = &self.compilation.options.reports;
        if pass.input != PassInput::Ir {
            self.watch(|observer, view, function| observer.after_pass(view, pass.name, function));
        } else if count > 0 {
            self.show_ir(Some(pass.name));
        }
        if self.progress.shown
            && count > 0
            && pass.input != PassInput::Ir
            && reports.remarks.iter().any(|name| name == pass.name)
        {
            let name = self.compilation.module.global(self.unit.body.function()).display_name();
            self.observer.report(&format!(
                "remark: {name}: {}: {}: {count}\n",
                pass.name,
                pass.counts.to_lowercase()
            ));
        }
        let always = reports.print_after_all || self.compilation.pipeline.prints_after(pass.name);
        if self.progress.shown && (always || reports.print_changed) {
            let text = match pass.input {
                PassInput::Ir => self.compilation.module.print_body(&self.unit.body),
                _ => self.view().print(&self.unit.function, Style::Readable).to_string(),
            };
            if always || text != self.progress.printed {
                self.observer.report(&format!("; *** After {} ***\n{text}\n", pass.name));
            }
            self.progress.printed = text;
            self.buffers.statistics.skip();
        }
        if self.compilation.options.verify {
            match pass.input {
                PassInput::Ir if count == 0 => {}
                PassInput::Ir => self
                    .compilation
                    .module
                    .verify_body(&self.unit.body)
                    .map_err(|error| error.with_note(format!("after `{}`", pass.name)))?,
                _ => self.verify(&format!("bad machine code after `{}`", pass.name))?,
            }
            self.buffers.statistics.lap("verify");
        }
        Ok(())
    }

    fn verify(&self, heading: &str) -> Result<()> {
        dagsmith_mir::verify(self.machine, &self.unit.function)
            .map_err(|fault| self.error_at(fault.origin, format!("{heading}: {}", fault.message)))
    }

    fn error_at(&self, origin: Origin, message: String) -> Error {
        let error = Error::new(message);
        if origin == Origin::NONE {
            return error;
        }
        error.at_inst(&self.unit.body, Value::from_index(origin.0 as usize))
    }

    /// Shows the IR as it was read, and after each change that the optimiser has made.
    fn show_history(&mut self) {
        let Some(history) = self.compilation.histories.get(&self.progress.task.id) else {
            return self.show_ir(None);
        };
        let Compilation { module, .. } = *self.compilation;
        for Snapshot { pass, body, identities } in history {
            let view = FunctionView {
                module,
                id: body.function(),
                body,
                machine: self.machine,
                identities,
            };
            self.observer.after_ir(&view, *pass);
        }
        self.show_ir(Some("optimize"));
    }

    /// Shows the IR as it was read, or as `pass` has left it, with a lasting name for every value.
    fn show_ir(&mut self, pass: Option<&str>) {
        if self.is_watched() {
            self.progress.next_number = self.unit.body.number_unnamed(self.progress.next_number);
            self.watch(|observer, view, _| observer.after_ir(view, pass));
        }
    }

    fn view(&self) -> FunctionView<'_> {
        let body = &self.unit.body;
        FunctionView {
            module: self.compilation.module,
            id: body.function(),
            body,
            machine: self.machine,
            identities: &[],
        }
    }

    fn is_watched(&self) -> bool {
        self.progress.shown && self.observer.watches()
    }

    fn watch(&mut self, tell: impl FnOnce(&mut dyn Observer, &FunctionView, &MachineFunction)) {
        if self.is_watched() {
            let body = &self.unit.body;
            let view = FunctionView {
                module: self.compilation.module,
                id: body.function(),
                body,
                machine: self.machine,
                identities: &[],
            };
            tell(self.observer, &view, &self.unit.function);
        }
    }
}

/// A function's IR after the IR passes, and the text of its machine IR, if it has any.
pub(crate) struct Stopped {
    pub body: Body,
    pub listing: String,
}
