//! Takes each block of a function through the phases of selection.

use std::time::Instant;

use dagsmith_desc::OptLevel;
use dagsmith_ir::{Error, FnFlags, Result, Value};
use dagsmith_mir::{BlockId, MachineFunction};

use crate::build::{DagBuilder, Tables};
use crate::observe::{Stage, View};
use crate::options::Phase;
use crate::schedule::Scheduler;
use crate::select::Matcher;
use crate::{Context, Dag, Input, Legality, Observer, Simplifier, Times, Unsupported};

/// Selects instructions. A thread keeps one and reuses its buffers.
#[derive(Default)]
pub struct Selector {
    dag: Dag,
    tables: Tables,
    phases: Phases,
}

/// The buffers of the phases that follow the builder.
#[derive(Default)]
struct Phases {
    simplifier: Simplifier,
    matcher: Matcher,
    scheduler: Scheduler,
    times: Times,
}

impl Selector {
    /// Writes the machine IR of `input` to `function`, which is cleared first.
    ///
    /// # Errors
    /// If the function needs something that the machine, or dagsmith, cannot do.
    pub fn select(
        &mut self,
        input: Input,
        function: &mut MachineFunction,
        observer: Option<&mut dyn Observer>,
    ) -> Result<()> {
        let id = input.body.function();
        let unoptimised = input.module.attrs(input.module.function(id).attrs).has(FnFlags::OPTNONE);
        let level = if unoptimised { OptLevel::O0 } else { input.options.level };
        function.clear();
        let simplifier = &mut self.phases.simplifier;
        simplifier.begin_function();
        simplifier.disabled = input.options.disabled.combines();
        simplifier.log = observer.is_some().then(Vec::new);
        self.phases.matcher.near_misses =
            observer.as_ref().is_some_and(|it| it.wants_near_misses());
        let pipeline = Pipeline {
            input,
            phases: &mut self.phases,
            observer: observer.map(|observer| observer as &mut dyn Observer),
            clock: input.options.timed.then(Instant::now),
        };
        let cx = Context { machine: input.machine, function, level };
        let global = input.module.global(id);
        DagBuilder::new(input, cx, &mut self.dag, &mut self.tables, pipeline)
            .build_function()
            .map_err(|error| error.at_line(global.line).in_function(global.name()))
    }

    /// The time that each phase has taken since the last call.
    pub fn take_times(&mut self) -> Times {
        std::mem::take(&mut self.phases.times)
    }
}

/// Where the builder hands in each DAG.
pub(crate) struct Pipeline<'a> {
    input: Input<'a>,
    phases: &'a mut Phases,
    observer: Option<&'a mut dyn Observer>,
    /// When the last phase ended, if phases are timed.
    clock: Option<Instant>,
}

impl Pipeline<'_> {
    /// Appends the instructions of `dag` to `block`, and gives the block in which they end.
    pub(crate) fn run(
        &mut self,
        dag: &mut Dag,
        cx: &mut Context,
        block: BlockId,
    ) -> Result<BlockId> {
        let body = self.input.body;
        self.run_phases(dag, cx, block).map_err(|Unsupported { origin, message }| {
            let inst = (origin.0 as usize) < body.value_count();
            Error::new(message).at_line(if inst {
                body.line(Value::from_index(origin.0 as usize))
            } else {
                0
            })
        })
    }

    fn run_phases(
        &mut self,
        dag: &mut Dag,
        cx: &mut Context,
        block: BlockId,
    ) -> Result<BlockId, Unsupported> {
        self.end(Phase::Build, Stage::Built, dag, cx, block);
        self.phases.simplifier.combine(dag, cx, Legality::Anything);
        self.end(Phase::Combine, Stage::Combined, dag, cx, block);
        self.phases.simplifier.legalize_types(dag, cx)?;
        self.charge(Phase::Legalize);
        self.phases.simplifier.combine(dag, cx, Legality::Types);
        self.end(Phase::Combine, Stage::TypesLegalized, dag, cx, block);
        self.phases.simplifier.legalize_operations(dag, cx)?;
        self.end(Phase::Legalize, Stage::Legalized, dag, cx, block);
        self.phases.simplifier.combine(dag, cx, Legality::Operations);
        self.end(Phase::Combine, Stage::Recombined, dag, cx, block);
        let Phases { simplifier, matcher, .. } = &mut *self.phases;
        simplifier.record_exports(dag, cx);
        matcher.select(dag, cx, simplifier.known(), self.observer.is_some())?;
        self.end(Phase::Select, Stage::Selected, dag, cx, block);
        let Phases { scheduler, matcher, .. } = &mut *self.phases;
        let last = scheduler.schedule(dag, matcher.selection(), cx, block);
        self.charge(Phase::Schedule);
        Ok(last)
    }

    /// What is known about the bits of virtual registers.
    pub(crate) fn known(&mut self) -> &mut crate::known::Analysis {
        self.phases.simplifier.known()
    }

    /// Whether someone wants to see every DAG, however plain.
    pub(crate) fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    #[inline]
    fn end(&mut self, phase: Phase, stage: Stage, dag: &Dag, cx: &Context, block: BlockId) {
        self.charge(phase);
        if self.observer.is_some() {
            self.show(stage, dag, cx, block);
        }
    }

    #[inline]
    fn charge(&mut self, phase: Phase) {
        if let Some(last) = &mut self.clock {
            let now = Instant::now();
            self.phases.times.0[phase as usize] += now - std::mem::replace(last, now);
        }
    }

    #[cold]
    fn show(&mut self, stage: Stage, dag: &Dag, cx: &Context, block: BlockId) {
        let Input { module, body, machine, .. } = self.input;
        let fired = self.phases.simplifier.log.replace(Vec::new()).unwrap_or_default();
        let selection = (stage == Stage::Selected).then(|| self.phases.matcher.selection());
        let function = &*cx.function;
        if let Some(observer) = &mut self.observer {
            observer.stage(&View {
                stage,
                block,
                module,
                body,
                machine,
                function,
                dag,
                fired: &fired,
                selection,
            });
        }
    }
}
