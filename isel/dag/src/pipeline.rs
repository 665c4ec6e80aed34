//! Takes the blocks of a function through the phases of selection.
//!
//! Most blocks are a few instructions, and the code of all phases is several times the size of an
//! instruction cache. So DAGs wait in a batch, and each phase runs over the whole of it.

mod batch;
mod memo;
mod recall;

use std::time::Instant;

use dagsmith_desc::OptLevel;
use dagsmith_ir::{Error, FnFlags, Result, Value};
use dagsmith_mir::{BlockId, MachineFunction, MachineInst, Register};

pub(crate) use self::batch::Splits;
use self::batch::{Batch, Waiting};
use self::memo::Memo;
use crate::build::{DagBuilder, Tables};
use crate::known::Known;
use crate::observe::{Stage, View};
use crate::options::Phase;
use crate::schedule::Scheduler;
use crate::select::Matcher;
use crate::{Context, Dag, Input, Legality, Observer, Optional, Simplifier, Times, Unsupported};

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
    batch: Batch,
    memo: Memo,
    splits: Splits,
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
        self.phases.batch.clear();
        self.phases.splits.clear();
        let simplifier = &mut self.phases.simplifier;
        simplifier.begin_function();
        simplifier.disabled = input.options.disabled.combines();
        simplifier.log = observer.is_some().then(Vec::new);
        self.phases.matcher.near_misses =
            observer.as_ref().is_some_and(|it| it.wants_near_misses());
        self.phases.matcher.shares_outputs =
            level > OptLevel::O0 && !input.options.disabled.contains(Optional::SHARE_OUTPUTS);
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
    /// Takes `dag`, whose instructions will go to `block` and be followed by `last`, and leaves a
    /// spare one in its place.
    #[inline]
    pub(crate) fn submit(&mut self, dag: &mut Dag, block: BlockId, last: Option<MachineInst>) {
        self.phases.batch.add(dag, block, last);
    }

    /// Notes that the register `phi` has the bits that all of `inputs` share, and those of `promise`.
    #[inline]
    pub(crate) fn note_phi(
        &mut self,
        phi: Register,
        inputs: impl Iterator<Item = Register>,
        promise: Known,
    ) {
        self.phases.batch.note_phi(phi, inputs, promise);
    }

    /// Writes the instructions of the DAGs that were submitted.
    pub(crate) fn flush(&mut self, cx: &mut Context) -> Result<()> {
        self.charge(Phase::Build);
        let mut batch = std::mem::take(&mut self.phases.batch);
        let result = self.run(&mut batch, cx);
        batch.clear();
        self.phases.batch = batch;
        let body = self.input.body;
        result.map_err(|Unsupported { origin, message }| {
            let inst = (origin.0 as usize) < body.value_count();
            let line = if inst { body.line(Value::from_index(origin.0 as usize)) } else { 0 };
            Error::new(message).at_line(line)
        })
    }

    fn run(&mut self, batch: &mut Batch, cx: &mut Context) -> Result<(), Unsupported> {
        // An observer sees each DAG to its end before the next. The code is the same.
        let is_observed = self.is_observed();
        self.sight(batch);
        for index in 0..batch.waiting().len() {
            batch.settle_phis(index, self.phases.simplifier.known());
            let waiting = &mut batch.waiting()[index];
            if is_observed {
                self.simplify(waiting, cx)?;
                let end = self.select(waiting, cx)?;
                cx.function[end].insts.extend(waiting.last);
            } else {
                self.recall_or_simplify(waiting, cx)?;
            }
        }
        batch.settle_phis(usize::MAX, self.phases.simplifier.known());
        if !is_observed {
            batch
                .waiting()
                .iter_mut()
                .try_for_each(|waiting| self.replay_or_select(waiting, cx))?;
        }
        Ok(())
    }

    fn simplify(&mut self, waiting: &mut Waiting, cx: &mut Context) -> Result<(), Unsupported> {
        let (dag, block) = (&mut waiting.dag, waiting.block);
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
        self.phases.simplifier.record_exports(dag, cx);
        self.end(Phase::Combine, Stage::Recombined, dag, cx, block);
        self.phases.simplifier.known().swap_nodes(&mut waiting.known);
        std::mem::swap(&mut self.phases.simplifier.usages, &mut waiting.usages);
        Ok(())
    }

    /// Writes the instructions of a DAG, and gives the block in which they end.
    fn select(&mut self, waiting: &mut Waiting, cx: &mut Context) -> Result<BlockId, Unsupported> {
        let (dag, block) = (&mut waiting.dag, waiting.block);
        let Phases { simplifier, matcher, .. } = &mut *self.phases;
        simplifier.known().swap_nodes(&mut waiting.known);
        matcher.select(dag, cx, &waiting.usages, simplifier.known(), self.observer.is_some())?;
        self.end(Phase::Select, Stage::Selected, dag, cx, block);
        let Phases { scheduler, matcher, splits, .. } = &mut *self.phases;
        let laid_out = cx.function.layout.len();
        let end = scheduler.schedule(dag, matcher.selection(), cx, block);
        if end != block {
            splits.record(block, cx.function.layout.drain(laid_out..));
        }
        self.charge(Phase::Schedule);
        Ok(end)
    }

    /// The blocks that selection has added so far.
    #[inline]
    pub(crate) fn splits(&self) -> &Splits {
        &self.phases.splits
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
