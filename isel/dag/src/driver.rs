//! Takes the blocks of a function through the phases of selection.
//!
//! The builder fills a queue with DAGs. Each of those then goes down the table [`PHASES`], which
//! ends with its machine instructions. A phase that has nothing to do is skipped, and most blocks
//! need only one sweep between the builder and the selector.
//!
//! There is one path. Timers, the verifier and an observer look at the DAG between two phases, and
//! change nothing about which phases run or what they do.

use std::time::Instant;

use dagsmith_desc::OptLevel;
use dagsmith_ir::{self as ir, Error, FnFlags, Result};
use dagsmith_mir::{BlockId, MachineFunction};

use crate::build::{BuilderBuffers, DagBuilder, Queue};
use crate::combine::{Sweep, needs_original_types};
use crate::context::{Context, Splits, Unsupported};
use crate::emit::Emitter;
use crate::graph::legality::has_illegal_types;
use crate::graph::shuffle::shuffle;
use crate::graph::verify::{Subject, verify};
use crate::graph::{Dag, Legality};
use crate::legalize::Legalization;
use crate::legalize::vectors::legalize_vectors;
use crate::legalize::word_addresses::convert_addresses;
use crate::options::{Combines, Input, Optional, Timer, Times};
use crate::select::SelectorBuffers;
use crate::view::{Observer, Stage, View};

/// A row of [`PHASES`].
struct Phase {
    name: &'static str,
    timer: Timer,
    /// Whether the DAG needs it.
    is_needed: fn(&Job) -> bool,
    run: fn(&mut Job) -> Result<(), Unsupported>,
    /// What holds afterwards, whether it has run or not.
    legality: Legality,
    /// The stage at which an observer is shown the DAG afterwards.
    stage: Option<Stage>,
}

/// What happens to a DAG once it is built.
#[rustfmt::skip]
const PHASES: &[Phase] = &[
    Phase { name: "the combine of vectors", timer: Timer::Combine,
        is_needed: |job| job.dag.has_vectors() && job.optimises(),
        run: |job| job.combine(Legality::Anything),
        legality: Legality::Anything, stage: Some(Stage::VectorsCombined) },
    Phase { name: "vector legalization", timer: Timer::Legalize,
        is_needed: |job| job.dag.has_vectors(),
        run: |job| job.legalize_vectors(),
        legality: Legality::Anything, stage: None },
    // The type legalizer applies the rules too, so the combiner leaves it most DAGs.
    Phase { name: "the first combine", timer: Timer::Combine,
        is_needed: |job| job.optimises() && (!job.has_illegal_types || needs_original_types(job.dag) || job.cx.machine.is_narrow()),
        run: |job| job.combine(if job.has_illegal_types { Legality::Anything } else { Legality::Types }),
        legality: Legality::Anything, stage: Some(Stage::Combined) },
    Phase { name: "type legalization", timer: Timer::Legalize,
        is_needed: |job| job.has_illegal_types,
        run: |job| job.legalize_types(),
        legality: Legality::Types, stage: None },
    // The words of a wide value had no use counts while they were made, so rules held back.
    Phase { name: "the second combine", timer: Timer::Combine,
        is_needed: |job| job.optimises() && job.has_split,
        run: |job| job.combine(Legality::Types),
        legality: Legality::Types, stage: Some(Stage::TypesLegalized) },
    Phase { name: "operation legalization", timer: Timer::Legalize,
        is_needed: |_| true,
        run: |job| job.legalize_operations(),
        legality: Legality::Operations, stage: Some(Stage::Legalized) },
    Phase { name: "recording known bits", timer: Timer::Combine,
        is_needed: |job| job.buffers.sweep.groups.contains(Combines::BLOCKS),
        run: |job| job.record_exports(),
        legality: Legality::Operations, stage: Some(Stage::Recombined) },
    Phase { name: "selection", timer: Timer::Select,
        is_needed: |_| true,
        run: |job| job.select(),
        legality: Legality::Operations, stage: Some(Stage::Selected) },
];

/// Selects instructions. A thread keeps one and reuses its buffers.
#[derive(Default)]
#[doc(alias = "SelectionDAGISel")]
pub struct Selector {
    /// The DAG that is being built.
    dag: Dag,
    builder_buffers: BuilderBuffers,
    queue: Queue,
    buffers: Buffers,
    times: Times,
}

/// The buffers of the phases that follow the builder.
#[derive(Default)]
struct Buffers {
    sweep: Sweep,
    legalization: Legalization,
    selector: SelectorBuffers,
    emitter: Emitter,
    splits: Splits,
    computes_in_vector_registers: bool,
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
        if let Some(detail) = input.options.tracking {
            function.start_tracking(detail);
        }
        self.queue.clear();
        self.buffers.begin_function(input, level, observer.as_deref());
        let mut watch = Watch::new(input, &mut self.times, observer.map(|it| it as _));

        let cx = Context { machine: input.machine, function, level };
        let builder =
            DagBuilder::new(input, cx, &mut self.dag, &mut self.builder_buffers, &mut self.queue);
        let global = input.module.global(id);
        select_function(builder, &mut self.buffers, &mut watch)
            .map_err(|error| error.at_line(global.line).in_function(global.name()))
    }

    /// The time that each phase has taken since the last call.
    pub fn take_times(&mut self) -> Times {
        std::mem::take(&mut self.times)
    }
}

impl Buffers {
    fn begin_function(&mut self, input: Input, level: OptLevel, observer: Option<&dyn Observer>) {
        let optimises = level > OptLevel::O0;
        let disabled = input.options.disabled;
        self.splits.clear();
        self.computes_in_vector_registers = !disabled.contains(Optional::VECTORS);
        self.sweep.state.analysis.clear_registers();
        self.sweep.groups = if optimises { !disabled.combines() } else { Combines::empty() };
        self.sweep.log = observer.map(|_| Vec::new());
        self.selector.records_choices = observer.is_some();
        self.selector.near_misses = observer.is_some_and(|it| it.wants_near_misses());
        self.selector.shares_outputs = optimises && !disabled.contains(Optional::SHARE_OUTPUTS);
    }
}

fn select_function(
    mut builder: DagBuilder,
    buffers: &mut Buffers,
    watch: &mut Watch,
) -> Result<()> {
    builder.begin();
    while builder.fill_queue() {
        watch.charge(Timer::Build);
        let (queue, cx) = builder.built();
        while let Some((dag, block)) = queue.pop(&mut buffers.sweep.state.analysis) {
            buffers.sweep.state.analysis.clear();
            let has_illegal_types = has_illegal_types(cx.machine, dag);
            let module = watch.input.module;
            let mut job =
                Job { dag, block, module, cx, buffers, has_illegal_types, has_split: false };
            job.run(watch).map_err(|unsupported| watch.locate(unsupported))?;
        }
    }
    let finished = builder.finish(&buffers.splits);
    watch.charge(Timer::Build);
    finished
}

/// One DAG on its way through the phases.
struct Job<'a, 'cx> {
    dag: &'a mut Dag,
    block: BlockId,
    module: &'a ir::Module,
    cx: &'a mut Context<'cx>,
    buffers: &'a mut Buffers,
    /// Before type legalization, whether some node has a type that no register holds.
    has_illegal_types: bool,
    /// Whether the type legalizer has made several words of some value.
    has_split: bool,
}

impl Job<'_, '_> {
    fn run(&mut self, watch: &mut Watch) -> Result<(), Unsupported> {
        if watch.is_on {
            watch.after(self, "building", Legality::Anything, Some(Stage::Built))?;
        }
        for phase in PHASES {
            if (phase.is_needed)(self) {
                (phase.run)(self)?;
            }
            if watch.is_on {
                watch.charge(phase.timer);
                watch.after(self, phase.name, phase.legality, phase.stage)?;
            }
        }
        self.emit();
        watch.charge(Timer::Emit);
        Ok(())
    }

    fn optimises(&self) -> bool {
        self.cx.level > OptLevel::O0
    }

    fn combine(&mut self, legality: Legality) -> Result<(), Unsupported> {
        self.buffers.sweep.combine(self.dag, self.cx, legality);
        Ok(())
    }

    fn legalize_vectors(&mut self) -> Result<(), Unsupported> {
        legalize_vectors(self.dag, self.cx, self.buffers.computes_in_vector_registers)?;
        self.has_illegal_types = has_illegal_types(self.cx.machine, self.dag);
        Ok(())
    }

    fn legalize_types(&mut self) -> Result<(), Unsupported> {
        let Buffers { sweep, legalization, .. } = self.buffers;
        self.has_split = legalization.legalize_types(sweep, self.dag, self.cx)?;
        Ok(())
    }

    fn legalize_operations(&mut self) -> Result<(), Unsupported> {
        let Buffers { sweep, legalization, .. } = self.buffers;
        legalization.legalize_operations(sweep, self.dag, self.cx)?;
        if self.cx.machine.address_shift() != 0 {
            // The shifts may need legalizing, and an expansion may pass arguments on the stack.
            while convert_addresses(self.dag, self.cx, self.module) {
                sweep.state.analysis.clear();
                legalization.legalize_operations(sweep, self.dag, self.cx)?;
            }
        }
        Ok(())
    }

    fn record_exports(&mut self) -> Result<(), Unsupported> {
        self.buffers.sweep.state.analysis.record_exports(self.dag);
        Ok(())
    }

    fn select(&mut self) -> Result<(), Unsupported> {
        let Buffers { sweep, legalization, selector, .. } = self.buffers;
        selector.select(self.dag, self.cx, &legalization.usages, &mut sweep.state.analysis)
    }

    fn emit(&mut self) {
        let Buffers { emitter, selector, splits, .. } = self.buffers;
        let laid_out = self.cx.function.layout.len();
        let end = emitter.emit(self.dag, selector.selection(), self.cx, self.block);
        if let Some(trail) = &self.dag.tables.trail {
            let added = self.cx.function.layout[laid_out..].iter().copied();
            let blocks: Vec<_> = added.chain([self.block]).collect();
            emitter.end_trail(trail, self.dag, selector, self.cx.function, &blocks);
        }
        if end != self.block {
            splits.record(self.block, self.cx.function.layout.drain(laid_out..));
        }
    }
}

/// Whatever looks at DAGs between two phases.
struct Watch<'a> {
    input: Input<'a>,
    /// Whether anything does.
    is_on: bool,
    verifies: bool,
    shuffler: Option<fastrand::Rng>,
    observer: Option<&'a mut dyn Observer>,
    /// When the last phase ended, if phases are timed.
    clock: Option<Instant>,
    times: &'a mut Times,
}

impl<'a> Watch<'a> {
    fn new(input: Input<'a>, times: &'a mut Times, observer: Option<&'a mut dyn Observer>) -> Self {
        let options = input.options;
        let verifies = options.verify || cfg!(debug_assertions);
        let function = input.body.function().index() as u64;
        Watch {
            input,
            is_on: verifies || options.timed || options.shuffle.is_some() || observer.is_some(),
            verifies,
            shuffler: options.shuffle.map(|seed| fastrand::Rng::with_seed(seed ^ function << 32)),
            observer,
            clock: options.timed.then(Instant::now),
            times,
        }
    }

    #[inline]
    fn charge(&mut self, timer: Timer) {
        if let Some(last) = &mut self.clock {
            let now = Instant::now();
            self.times.0[timer as usize] += now - std::mem::replace(last, now);
        }
    }

    #[cold]
    fn after(
        &mut self,
        job: &mut Job,
        phase: &str,
        legality: Legality,
        stage: Option<Stage>,
    ) -> Result<(), Unsupported> {
        let is_selected = stage == Some(Stage::Selected);
        if let Some(stage) =
            stage.filter(|&it| it != Stage::VectorsCombined || job.dag.has_vectors())
        {
            self.show(job, stage);
        }
        if self.verifies {
            let selection = job.buffers.selector.selection();
            let subject = Subject {
                machine: job.cx.machine,
                function: job.cx.function,
                block: job.block,
                dag: job.dag,
                legality,
                folded_loads: if is_selected { &selection.folded_loads } else { &[] },
            };
            verify(&subject).map_err(|fault| Unsupported {
                origin: job.dag[fault.node].origin,
                message: format!(
                    "bad DAG after {phase}: `{}` {}",
                    job.dag[fault.node].op.name(),
                    fault.message
                ),
            })?;
        }
        if let Some(rng) = self.shuffler.as_mut().filter(|_| !is_selected) {
            shuffle(job.dag, job.cx.function[job.block].live_ins, rng);
            let Buffers { sweep, legalization, .. } = job.buffers;
            sweep.state.analysis.clear();
            if legality == Legality::Operations {
                legalization.check_coverage(sweep, job.dag, job.cx);
            }
        }
        Ok(())
    }

    fn show(&mut self, job: &mut Job, stage: Stage) {
        let Some(observer) = &mut self.observer else { return };
        let Input { module, body, machine, .. } = self.input;
        let fired = job.buffers.sweep.log.replace(Vec::new()).unwrap_or_default();
        observer.stage(&View {
            stage,
            block: job.block,
            module,
            body,
            machine,
            function: job.cx.function,
            dag: job.dag,
            fired: &fired,
            selection: (stage == Stage::Selected).then(|| job.buffers.selector.selection()),
        });
    }

    /// The error for `unsupported`, at the line of its IR instruction.
    fn locate(&self, Unsupported { origin, message }: Unsupported) -> Error {
        let body = self.input.body;
        let index = origin.0 as usize;
        let error = Error::new(message);
        if index < body.value_count() {
            return error.at_inst(body, ir::Value::from_index(index));
        }
        error
    }
}
