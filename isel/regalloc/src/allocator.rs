//! Runs the phases in order, and owns the tables and buffers that they use.

use dagsmith_desc::Machine;
use dagsmith_mir::{Analysis, MachineFunction};

use crate::assign::{AssignBuffers, Greedy};
use crate::check::Meaning;
use crate::coalesce::{CoalesceBuffers, Coalescer};
use crate::collect::Collector;
use crate::liveness::Liveness;
use crate::model::{EdgeBundles, FunctionInfo, LiveIntervals, Locations, Matrix, SplitSegments};
use crate::observe::{Log, Observer};
use crate::options::{Error, Options, Parts, Stats};
use crate::pairs::Pairing;
use crate::prepare::Preparation;
use crate::recolour::{Recolouring, WeightedHint};
use crate::resolve::{Moves, Resolver};
use crate::rewrite::{RewriteBuffers, Rewriter};
use crate::spill::{self, SpillSlots, StorePlacement};

/// Allocates registers. A thread keeps one, so that its buffers are allocated once.
#[doc(alias("RAGreedy", "RegAllocGreedy"))]
#[derive(Default)]
pub struct Allocator {
    tables: Tables,
    buffers: Buffers,
    disabled: Parts,
    stats: Stats,
}

/// What one phase hands to the next.
#[derive(Default)]
struct Tables {
    info: FunctionInfo,
    intervals: LiveIntervals,
    matrix: Matrix,
    bundles: EdgeBundles,
    split_segments: SplitSegments,
    slots: SpillSlots,
    moves: Moves,
}

/// What each phase keeps to itself.
#[derive(Default)]
struct Buffers {
    prepare: Preparation,
    pairing: Pairing,
    liveness: Liveness,
    coalesce: CoalesceBuffers,
    assign: AssignBuffers,
    recolour: Vec<WeightedHint>,
    stores: StorePlacement,
    rewrite: RewriteBuffers,
}

impl Allocator {
    /// Takes `function` from SSA form to `Stage::Allocated`. It brings `analysis` up to date first,
    /// and may then add blocks on edges.
    ///
    /// # Errors
    /// If an instruction needs more registers than there are, or the checker finds a fault.
    pub fn allocate(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        analysis: &mut Analysis,
        options: Options,
        observer: Option<&mut dyn Observer>,
    ) -> Result<Stats, Error> {
        self.disabled = options.disabled;
        self.stats = Stats::default();
        let mut log = Log::new(machine, observer);
        self.buffers.prepare.begin(function, analysis);
        let meaning = options.verify.then(|| Meaning::of(machine, function, analysis));
        if machine.pairs().is_some() {
            self.buffers.pairing.prepare(machine, function, self.buffers.prepare.pinned_mut());
        }
        self.buffers.prepare.lower_tied_operands(machine, function, &mut self.stats);

        let slots_before = function.frame.slots.len();
        let stats_before = self.stats;
        while !self.try_allocation(machine, function, analysis, &mut log)? {
            function.frame.slots.truncate(slots_before);
            self.stats = stats_before;
        }
        if machine.pairs().is_some() {
            self.buffers.pairing.finish(machine, function);
        }
        if let Some(meaning) = meaning {
            meaning.check(machine, function)?;
        }
        Ok(self.stats)
    }

    /// Assigns registers and rewrites the function. Returns false, with the instructions as they
    /// were, if it has learned something with which it must start again: only the spills show
    /// whether the frame needs a register of its own, and which values a small class does not suit.
    fn try_allocation(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        analysis: &Analysis,
        log: &mut Log,
    ) -> Result<bool, Error> {
        let overhang = self.build_intervals(machine, function, analysis, log);
        let assigned = self.assign_registers(function, log);
        let Tables { info, intervals, .. } = &self.tables;
        if machine.pairs().is_some()
            && self.buffers.pairing.widen(function, info, intervals, assigned.is_err())
        {
            return Ok(false);
        }
        assigned?;
        self.assign_spill_slots(machine, function);
        if function.reserve_frame_base(machine) {
            self.buffers.pairing.restart();
            return Ok(false);
        }
        let Tables { info, matrix, .. } = &mut self.tables;
        if !spill::reserve_scratch(machine, function, info, matrix, overhang) {
            return Ok(false);
        }
        // A cycle of copies may yet need the first slot.
        let lacks_base =
            !machine.target().hooks.addresses_stack_pointer && !function.has_base_pointer(machine);
        let before = lacks_base.then(|| Box::new(function.clone()));
        self.resolve_and_rewrite(machine, function, log);
        if let Some(before) = before
            && function.reserve_frame_base(machine)
        {
            *function = *before;
            function.reserve_base_pointer(machine);
            return Ok(false);
        }
        Ok(true)
    }

    /// Finds the coalesced registers and their intervals. Returns how far outside its stack slot an
    /// access may point, in bytes.
    ///
    /// If a phi needs a copy on an edge that cannot hold one, it is isolated, and the work is done
    /// again. If that leaves others in need of one, all phis on such edges are isolated.
    fn build_intervals(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        analysis: &Analysis,
        log: &mut Log,
    ) -> u64 {
        let Allocator { tables, buffers, disabled, stats } = self;
        let Tables { info, intervals, matrix, .. } = tables;
        let disabled = *disabled;
        let stats_before = *stats;
        for isolate_all in [false, true, true] {
            info.numbering.compute(function, analysis);
            let pinned = buffers.prepare.pinned();
            let collector = Collector::new(machine, function, disabled, info, matrix, stats);
            let floors = machine.pairs().map(|_| buffers.pairing.floors());
            let overhang = collector.run(pinned, floors);
            buffers.liveness.compute(info, disabled, intervals, stats);
            log.begin(info, intervals);
            let coalescer = Coalescer { function, disabled, info, intervals, stats };
            let stuck = coalescer.run(&mut buffers.coalesce);
            if stuck.is_empty() {
                buffers.pairing.add_hints(machine, info);
                return overhang;
            }
            let chosen = (!isolate_all).then_some(stuck);
            buffers.prepare.isolate_phis(machine, function, &info.numbering, chosen);
            *stats = stats_before;
        }
        unreachable!("isolated phis always coalesce")
    }

    /// Leaves each interval with a register, or split into parts that have one.
    fn assign_registers(&mut self, function: &MachineFunction, log: &mut Log) -> Result<(), Error> {
        let Allocator { tables, buffers, disabled, stats } = self;
        let Tables { info, intervals, matrix, bundles, split_segments, .. } = tables;
        let disabled = *disabled;
        bundles.invalidate();
        let own = &mut buffers.assign;
        Greedy { function, info, disabled, intervals, matrix, bundles, stats, log, own }.run()?;
        split_segments.compute(info, intervals);
        if !disabled.contains(Parts::RECOLOUR) {
            Recolouring { function, info, split_segments, intervals, matrix, stats, log }
                .run(&mut buffers.recolour);
        }
        Ok(())
    }

    fn assign_spill_slots(&mut self, machine: &Machine, function: &mut MachineFunction) {
        let Tables { info, intervals, split_segments, slots, .. } = &mut self.tables;
        let locations = Locations { info, intervals, split_segments };
        slots.assign(machine, function, locations, self.disabled, &mut self.stats);
    }

    /// Finds the moves that the assignment needs, and writes both into the function.
    fn resolve_and_rewrite(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        log: &mut Log,
    ) {
        let Allocator { tables, buffers, disabled, stats } = self;
        let Tables { info, intervals, matrix, bundles, split_segments, slots, moves } = tables;
        let disabled = *disabled;
        let locations = Locations { info, intervals, split_segments };
        let stores = buffers.stores.run(locations, slots, bundles, disabled);
        Resolver { function, locations, slots, matrix, moves }.run(stores);
        let emitted = log.before_rewrite(function, info);
        Rewriter { machine, locations, slots, matrix, moves, disabled }.run(
            function,
            stats,
            &mut buffers.rewrite,
            emitted,
        );
        log.finish(function, locations, slots);
    }
}
