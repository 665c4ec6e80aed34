//! The module as a whole: what is known of each global, and the steps between the stages.
//!
//! Threads share a [`Program`] while they work on functions. It changes only between those steps, so
//! what a function sees of another does not depend on which thread was faster.

pub(super) mod arguments;
mod order;
mod references;
mod summary;
mod unused;

use std::sync::{Mutex, PoisonError};

use self::references::References;
pub(super) use self::summary::Summary;
use super::analysis::usage::Usage;
use super::control::PendingTable;
use super::edit::Replacements;
use super::inline::Profile;
use super::library::{self, Routine};
use super::pipeline::{self, Outcome, Stage, Worker};
use super::{Context, Pass, Report, Settings};
use crate::body::Def;
use crate::{
    Body, Global, GlobalId, GlobalKind, Linkage, Module, Result, Type, UnnamedAddr, Value,
    Variable, threads,
};

/// A constant that can go from one body to another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Portable(Def, Type);

impl Portable {
    pub fn of(body: &Body, value: Value) -> Option<Self> {
        let def = body.node(value).def;
        matches!(def, Def::Bits(_) | Def::Global(..) | Def::Zero)
            .then_some(Self(def, body.ty(value)))
    }

    pub fn value(self, body: &mut Body) -> Value {
        body.intern(self.0, self.1)
    }
}

#[derive(Default)]
struct GlobalState {
    body: Option<Body>,
    /// What its body mentions.
    references: References,
    /// What the module does with its address, besides calling it.
    usage: Usage,
    calls: u32,
    is_recursive: bool,
    is_deferred: bool,
    /// For each parameter, the constant that every call passes.
    arguments: Vec<Option<Portable>>,
    /// These two are there once it has been through the main stage.
    profile: Option<Profile>,
    summary: Option<Summary>,
}

pub(super) struct Program {
    globals: Vec<GlobalState>,
    /// Whether `usage` and `calls` have been gathered.
    is_surveyed: bool,
    /// Whether the dynamic linker may replace a definition by one that does something else.
    is_interposable: bool,
    is_hosted: bool,
    has_memory_routines: bool,
}

impl Program {
    pub fn new(module: &Module) -> Self {
        let is_hosted = library::is_hosted(module);
        let state = |(_, global)| {
            let routine = Routine::of(module, global).filter(|_| is_hosted);
            GlobalState { summary: routine.map(Summary::of_library), ..GlobalState::default() }
        };
        let is_defined =
            |name: &[u8]| module.find(name).is_some_and(|id| !module.global(id).is_declaration());
        Program {
            globals: module.globals().map(state).collect(),
            is_hosted,
            has_memory_routines: is_defined(b"memset") || is_defined(b"memcpy"),
            is_surveyed: false,
            is_interposable: module.int_flag("SemanticInterposition").is_some_and(|it| it != 0),
        }
    }

    pub fn body(&self, function: GlobalId) -> &Body {
        self.globals[function.index()].body.as_ref().expect("the function has been read")
    }

    pub fn finished(&self, function: GlobalId) -> Option<(&Body, &Profile)> {
        let state = self.globals.get(function.index())?;
        state.body.as_ref().zip(state.profile.as_ref())
    }

    pub fn summary(&self, function: GlobalId) -> Option<&Summary> {
        self.globals.get(function.index())?.summary.as_ref()
    }

    fn usage(&self, id: GlobalId) -> Usage {
        let state = self.globals.get(id.index()).filter(|_| self.is_surveyed);
        state.map_or(Usage::all(), |state| state.usage)
    }

    /// Whether the address of a global may be anywhere but in the instructions that name it.
    pub fn is_exposed(&self, id: GlobalId) -> bool {
        self.usage(id).intersects(Usage::ESCAPES | Usage::PASSED)
    }

    /// Whether a variable always has its initial value.
    pub fn is_constant(&self, module: &Module, id: GlobalId) -> bool {
        let is_unwritten = !self.usage(id).intersects(Usage::ESCAPES | Usage::WRITTEN);
        module.global(id).variable().is_some_and(|variable| variable.constant || is_unwritten)
    }

    /// Whether a loop may become a call of `memset` or `memcpy`. It must not be a part of theirs.
    pub fn may_call_memory_routines(&self) -> bool {
        self.is_hosted && !self.has_memory_routines
    }

    /// Whether there is a C library to count on.
    pub fn is_hosted(&self) -> bool {
        self.is_hosted
    }

    pub fn has_one_call(&self, function: GlobalId) -> bool {
        !self.is_exposed(function) && self.globals[function.index()].calls == 1
    }

    /// Whether the main stage has left it unfinished, for its caller to take in.
    pub fn is_deferred(&self, function: GlobalId) -> bool {
        self.globals[function.index()].is_deferred
    }

    pub fn is_recursive(&self, function: GlobalId) -> bool {
        self.globals[function.index()].is_recursive
    }

    /// Whether another definition, which may do something else, can take the place of this one.
    pub fn is_replaceable(&self, global: &Global) -> bool {
        use Linkage::*;
        matches!(global.linkage, Weak | LinkOnce | Common | ExternWeak)
            || self.is_interposable && !global.is_dso_local()
    }

    /// Whether this very definition is the one that runs.
    fn is_exact(&self, global: &Global) -> bool {
        !self.is_replaceable(global)
            && (global.linkage.is_local() || global.linkage == Linkage::External)
    }
}

/// Optimises every function of `module`, and removes the definitions that are no longer used.
///
/// # Errors
/// The first thing in a body that is not valid.
pub fn optimize(module: &mut Module, settings: &Settings) -> Result<Report> {
    module.keeps_alias_tags = true;
    let program = Program::new(module);
    let defined = module.globals().filter(|(_, it)| it.function().is_some_and(|it| it.has_body()));
    let mut functions: Vec<GlobalId> = defined.map(|(id, _)| id).collect();
    let mut driver = Driver { module, settings, program, report: Report::default() };

    driver.run(&functions, pipeline::early, false)?;
    driver.remove_unused(&mut functions);
    references::survey(driver.module, &mut driver.program, &functions);
    let levels = order::levels(driver.module, &mut driver.program, &functions);
    arguments::find(driver.module, &mut driver.program, levels.iter().rev().flatten().copied());
    for level in &levels {
        driver.run(level, pipeline::main, true)?;
    }
    driver.remove_unused(&mut functions);
    driver.run(&functions, pipeline::late, false)?;
    driver.remove_unused(&mut functions);

    let Driver { mut program, report, .. } = driver;
    for function in functions {
        let mut body =
            program.globals[function.index()].body.take().expect("the function has been read");
        unused::forget_in_records(module, &mut body);
        module.set_body(body);
    }
    Ok(report)
}

struct Driver<'a> {
    module: &'a mut Module,
    settings: &'a Settings<'a>,
    program: Program,
    report: Report,
}

impl Driver<'_> {
    /// Takes `functions` through `stage`. With `publishes`, their callers may then inline them.
    fn run(&mut self, functions: &[GlobalId], stage: Stage, publishes: bool) -> Result<()> {
        let Driver { settings, .. } = *self;
        let module = &*self.module;
        // No function looks at another of the same step, so each thread can have its bodies.
        let bodies = functions.iter().map(|id| self.program.globals[id.index()].body.take());
        let bodies: Vec<Option<Body>> = bodies.collect();
        let size = |(&id, body): (&GlobalId, &Option<Body>)| {
            body.as_ref().map_or_else(|| module.body_size(id), Body::value_count)
        };
        let sizes: Vec<usize> = functions.iter().zip(&bodies).map(size).collect();
        let bodies = Mutex::new(bodies);
        let program = &self.program;
        let work = |worker: &mut Worker, job: usize| {
            let function = functions[job];
            let body = bodies.lock().unwrap_or_else(PoisonError::into_inner)[job].take();
            let cx = Context::new(module, program, settings, function);
            let outcome = worker.run(cx, settings, stage, function, body)?;
            let references = outcome.has_changed.then(|| References::of(cx, &outcome.body, worker));
            let profile = publishes.then(|| Profile::of(cx, &outcome.body, outcome.nesting));
            Ok((profile, references, outcome))
        };
        let mut results = Vec::with_capacity(functions.len());
        let take = |result| {
            results.push(result);
            Ok(())
        };
        for worker in threads::run_in_order(&sizes, settings.threads, Worker::default, work, take)?
        {
            self.report.add(&worker.report);
        }
        for (&function, (profile, references, outcome)) in functions.iter().zip(results) {
            if let Some(references) = references {
                self.program.globals[function.index()].references = references;
            }
            self.program.globals[function.index()].profile = profile;
            self.accept(function, outcome)?;
        }
        Ok(())
    }

    fn accept(&mut self, function: GlobalId, outcome: Outcome) -> Result<()> {
        let Outcome { mut body, events, personality, summary, tables, is_deferred, .. } = outcome;
        self.report.events.extend(events.into_iter().map(|event| (function, event)));
        self.module.function_mut(function).personality = personality;
        let mut addresses = Replacements::default();
        for table in tables {
            let stand_in = body.intern(table.stand_in(&body), Type::PTR);
            addresses.set(stand_in, self.add_table(&mut body, table)?);
        }
        addresses.apply(&mut body);
        let state = &mut self.program.globals[function.index()];
        for index in summary.iter().flat_map(|summary| summary.unused.iter()) {
            self.module.function_mut(function).params[index].forget_promises();
        }
        state.summary = summary.or(state.summary.take());
        state.is_deferred = is_deferred;
        state.body = Some(body);
        Ok(())
    }

    /// Defines `table`, and gives its address.
    fn add_table(&mut self, body: &mut Body, table: PendingTable) -> Result<Value> {
        let function = self.module.global(body.function());
        let name = |number: u32| {
            [b"switch.table.", function.name(), format!(".{number}").as_bytes()].concat()
        };
        let mut names = (u32::MAX - table.label..).map(name);
        let name = names.find(|name| self.module.find(name).is_none()).unwrap_or_default();
        let ty = table.contents.ty;
        let variable =
            Variable { initializer: Some(table.contents), constant: true, ..Variable::default() };
        let mut global = Global::new(name, ty, GlobalKind::Variable(variable));
        global.linkage = Linkage::Private;
        global.unnamed_addr = UnnamedAddr::Global;
        global.align = Some(self.module.types().align_of(ty));
        global.comdat = function.comdat;
        let id = self.module.add_global(global)?;
        self.program.globals.push(GlobalState::default());
        self.program.globals[body.function().index()].references.add(id);
        Ok(body.const_global(id, 0))
    }

    fn remove_unused(&mut self, functions: &mut Vec<GlobalId>) {
        if self.settings.passes.has(Pass::Globals) {
            self.report.counts[Pass::Globals as usize] +=
                unused::remove(self.module, &mut self.program);
            functions.retain(|function| self.program.globals[function.index()].body.is_some());
        }
    }
}
