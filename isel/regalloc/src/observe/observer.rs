//! The public interface through which the allocator is watched.

use std::fmt;
use std::ops::Range;

use dagsmith_desc::Reg;
use dagsmith_mir::{BlockId, Origin, Register, SlotId};

/// Told what the allocator does to a function.
pub trait Observer {
    /// One decision, as a line of `-debug-only=regalloc`.
    fn decision(&mut self, _text: fmt::Arguments) {}

    /// Where each value lives, once all is decided.
    fn chart(&mut self, _chart: Chart) {}
}

/// The live intervals of a function, on an axis that has four points for each row.
///
/// At a row's first point stand the copies, spills and reloads that come before it. Its inputs
/// are read at the second and third, and its outputs written at the fourth.
#[derive(Clone, PartialEq, Default, Debug)]
#[non_exhaustive]
pub struct Chart {
    /// The starts of blocks and the instructions, as they were before allocation.
    pub rows: Vec<Row>,
    /// The intervals. Those that were split from one another are neighbours.
    pub intervals: Vec<ChartInterval>,
}

/// The start of a block, an instruction of its body, or its terminators together.
#[derive(Clone, PartialEq, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The block.
    pub block: BlockId,
    /// The instruction's index in the block before allocation; `None` for the block's start.
    pub index: Option<u32>,
    /// The instruction's name; empty for the block's start.
    pub name: &'static str,
    /// The IR instruction that it came from.
    pub origin: Origin,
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
    /// Its live segments.
    pub ranges: Vec<Range<u32>>,
    /// The points at which it is read or written.
    pub uses: Vec<u32>,
    /// Its spill weight.
    pub weight: f32,
    /// Where it lives.
    pub place: Place,
}

/// Where an interval lives.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Place {
    /// In a register.
    Register(Reg),
    /// In a spill slot.
    Slot(SlotId),
    /// Nowhere: it is computed again where it is needed.
    Rematerialised,
}
