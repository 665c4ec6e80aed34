//! The public interface through which the allocator is watched.

use std::fmt;
use std::ops::Range;

use dagsmith_desc::Reg;
use dagsmith_mir::{BlockId, InstId, MachineInst, Register, SlotId};

/// Told what the allocator does to a function.
pub trait Observer {
    /// One decision, as a line of `-debug-only=regalloc`.
    fn decision(&mut self, _text: fmt::Arguments) {}

    /// Where each value lives, once the function has been rewritten.
    fn chart(&mut self, _chart: Chart) {}
}

/// The live intervals of a function, on an axis that has four points for each row.
///
/// At a row's first point stand the copies, spills and reloads that come before it. Its inputs
/// are read at the second and third, and its outputs written at the fourth.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Chart {
    /// The starts of blocks and the instructions, as they were before allocation.
    pub rows: Vec<Row>,
    /// The intervals. Those that were split from one another are neighbours.
    pub intervals: Vec<ChartInterval>,
    /// By its index, where each virtual register was live before coalescing. A plain copy of
    /// another shares that one's ranges.
    pub live_ranges: Vec<Vec<Range<u32>>>,
    /// The instructions that move values, in the order of the code.
    pub moves: Vec<ChartMove>,
    /// The evictions and splits, in the order in which they were decided.
    pub decisions: Vec<Decision>,
}

/// The start of a block, an instruction of its body, or its terminators together.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The block.
    pub block: BlockId,
    /// The instruction, or the first terminator; `None` for the block's start.
    pub inst: Option<MachineInst>,
}

/// A live interval, or the points at which a split value is in memory.
#[doc(alias = "LiveInterval")]
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct ChartInterval {
    /// The number of its coalesced register, which all intervals that were split from one another
    /// share.
    pub family: u32,
    /// The virtual registers that were coalesced into it.
    pub vregs: Vec<Register>,
    /// Its live segments. In a slot, these lead from the stores to the reloads that they serve.
    pub ranges: Vec<Range<u32>>,
    /// The points at which an instruction reads or writes it in a register.
    pub uses: Vec<u32>,
    /// Its spill weight.
    pub weight: f32,
    /// Where it lives.
    pub place: Place,
}

/// Where an interval lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    /// In a register.
    Register(Reg),
    /// In a spill slot.
    Slot(SlotId),
    /// Nowhere: it is computed again where it is needed.
    Rematerialised,
}

/// A copy, spill, reload or rematerialisation in the allocated function.
#[derive(Clone, Copy, PartialEq, Debug)]
#[non_exhaustive]
pub struct ChartMove {
    /// The instruction.
    pub inst: InstId,
    /// Its block, which may have been made for an edge.
    pub block: BlockId,
    /// Where it stands. In a block that was made for an edge, that is the end of the edge's source.
    pub point: u32,
    /// What it reads.
    pub from: Place,
    /// What it writes.
    pub to: Place,
    /// The [family](ChartInterval::family) whose slot it accesses, or else whose register it
    /// writes. There is none for a value that is set aside for a moment, or for a fixed register.
    pub family: Option<u32>,
    /// What it is for.
    pub cause: MoveCause,
}

/// Why there is a move.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MoveCause {
    /// It joins two parts of a split register, or one of them and its slot.
    Split,
    /// An input of a phi is not where the result is, or the result has to be stored.
    Phi,
    /// It stands for a `COPY` whose sides are not in one place.
    Copy,
}

/// What happened to an interval for want of a register.
#[derive(Clone, Copy, PartialEq, Debug)]
#[non_exhaustive]
pub struct Decision {
    /// The interval's [family](ChartInterval::family).
    pub family: u32,
    /// The interval's spill weight.
    pub weight: f32,
    /// What was done.
    pub action: Action,
}

/// What a [`Decision`] did.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Action {
    /// A heavier interval took its register.
    Evicted {
        /// The register.
        reg: Reg,
        /// The other's family.
        by: u32,
        /// The other's spill weight.
        weight: f32,
    },
    /// It found no register, and was split as the next decision says.
    Unassigned {
        /// The name of its register class.
        class: &'static str,
        /// How many registers of that class are allocated.
        registers: usize,
        /// How many of those survive the calls in it.
        usable: usize,
        /// The row of the first call that it has to survive.
        call: Option<u32>,
    },
    /// It was cut to stay in a register across some blocks.
    SplitAroundRegions {
        /// The register that is free there, or `None` if they are its hottest loops.
        reg: Option<Reg>,
        /// How much less often spill code runs than if it were spilled around its uses.
        saving: f32,
    },
    /// It was cut to have a register only for runs of uses inside a block.
    SplitAroundUses {
        /// How many runs there are.
        runs: usize,
    },
}
