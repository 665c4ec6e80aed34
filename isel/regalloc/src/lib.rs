//! The greedy register allocator of dagsmith, and its checker.
//!
//! All is decided in side tables, and the function is rewritten once, at the end:
//!
//! 1. `scan` and `liveness` find where each value is used and live, on the `line` of all blocks.
//! 2. `coalesce` merges the values that phis and copies link into families.
//! 3. `greedy` gives each family's interval a register, by eviction if need be, or has it `split`.
//! 4. `recolour`, `slots`, `spill` and `moves` decide what joins the parts.
//! 5. `rewrite` writes it down, and `check` proves, if asked, that each use sees the right value.

mod bits;
mod chart;
mod check;
mod classes;
mod coalesce;
mod greedy;
mod interval;
mod line;
mod liveness;
mod matrix;
mod moves;
mod observe;
mod options;
mod parallel;
mod places;
mod prepare;
mod propagate;
mod recolour;
mod rewrite;
mod scan;
mod sets;
mod slots;
mod spill;
mod split;
#[cfg(test)]
mod tests;
mod values;

use dagsmith_desc::{Machine, Reg, RegSet};
use dagsmith_mir::{Analysis, MachineFunction, MachineInst};

pub use observe::{Chart, ChartInterval, Observer, Place, Row};
pub use options::{Error, Options, Parts, Stats};

/// Allocates registers. A thread keeps one, so that its buffers are allocated once.
#[derive(Default)]
pub struct Allocator {
    disabled: Parts,
    stats: Stats,
    preparation: prepare::Preparation,
    line: line::Line,
    classes: classes::Classes,
    values: values::Values,
    liveness: liveness::Liveness,
    coalescing: coalesce::Coalescing,
    matrix: matrix::Matrix,
    /// How far outside its slot an access may point, in bytes.
    overhang: u64,

    intervals: Vec<interval::Interval>,
    /// The uses of the intervals that were split, and of their parts.
    uses: Vec<values::Use>,
    scratch_uses: Vec<values::Use>,
    queue: greedy::Queue,
    /// The registers that some interval has had.
    used: RegSet,
    split_families: Vec<u32>,
    splitter: split::Splitter,
    bundles: split::Bundles,
    regions: split::Regions,

    places: places::Places,
    /// For the code of each register, the physical one that it has all its life, if there is one.
    settled: Vec<Option<Reg>>,
    wishes: Vec<recolour::Wish>,
    slots: slots::Slots,
    webs: spill::Webs,
    moves: moves::Moves,
    order: parallel::Order,
    propagation: propagate::Propagation,
    spare_insts: Vec<MachineInst>,
}

/// The function at hand, and whoever watches it.
struct Job<'a, 'o> {
    machine: &'a Machine,
    function: &'a MachineFunction,
    observer: &'a mut Option<&'o mut dyn Observer>,
}

impl Job<'_, '_> {
    fn note(&mut self, text: std::fmt::Arguments) {
        if let Some(observer) = self.observer {
            observer.decision(text);
        }
    }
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
        mut observer: Option<&mut dyn Observer>,
    ) -> Result<Stats, Error> {
        (self.disabled, self.stats) = (options.disabled, Stats::default());
        self.preparation.begin(function, analysis);
        let meaning = options.verify.then(|| check::Meaning::of(machine, function, analysis));
        self.preparation.lower_ties(machine, function, &mut self.stats);
        let (slots, stats) = (function.frame.slots.len(), self.stats);
        loop {
            self.analyse(machine, function, analysis);
            self.bundles.forget();
            self.regions.reset(&self.line);
            let mut job = Job { machine, function, observer: &mut observer };
            self.assign_all(&mut job)?;
            self.find_places();
            if !self.disabled.contains(Parts::RECOLOUR) {
                self.recolour(&mut job);
            }
            self.assign_slots(machine, function);
            if self.set_scratch_aside(machine, function) {
                break;
            }
            function.frame.slots.truncate(slots);
            self.stats = stats;
        }
        self.find_moves(function);
        if let Some(observer) = observer {
            observer.chart(self.chart(function));
        }
        self.rewrite(machine, function);
        meaning.map_or(Ok(()), |meaning| meaning.check(machine, function))?;
        Ok(self.stats)
    }

    /// Finds the families and their lives. Phis that cannot be coalesced on an edge where no code
    /// can stand are isolated, and the work is done again.
    fn analyse(&mut self, machine: &Machine, function: &mut MachineFunction, analysis: &Analysis) {
        let stats = self.stats;
        for attempt in 0.. {
            self.line.lay_out(function, analysis);
            self.scan(machine, function);
            self.liveness.compute(&self.line, &mut self.values);
            self.coalesce(function);
            if self.preparation.stuck.is_empty() {
                break;
            }
            assert!(attempt < 2, "isolated phis always coalesce");
            self.preparation.isolate_phis(machine, function, &self.line, attempt > 0);
            self.stats = stats;
        }
    }

    /// Reserves the frame's scratch register if it needs one. False if that undoes the allocation.
    fn set_scratch_aside(&mut self, machine: &Machine, function: &mut MachineFunction) -> bool {
        let Some(scratch) = self.wanted_scratch(machine, function) else { return true };
        function.frame.scratch = Some(scratch);
        function.reserved.insert(scratch);
        let whole = line::Range { start: 0, end: self.line.end() };
        let is_free = self.matrix.is_free(scratch, &[whole]);
        self.matrix.block(scratch, whole);
        is_free
    }
}
