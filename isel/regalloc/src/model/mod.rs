//! The tables that the phases share. They hold facts and decisions, and make none.
//!
//! | Table | Holds | Written by |
//! |---|---|---|
//! | [`Numbering`] | The order of blocks, and a number for each instruction | itself, `collect`, `coalesce` |
//! | [`Classes`] | The allocatable registers of each class, in order | `collect` |
//! | [`VRegs`] | Each virtual register's uses, cost and hint, and what it was coalesced with | `collect`, `coalesce` |
//! | [`Copies`] | The copies and phi inputs between virtual registers | `collect`, `coalesce` |
//! | [`LiveIntervals`] | Where each register is live, and the physical register that it has | `liveness`, `coalesce`, `split`, `assign`, `recolour` |
//! | [`Matrix`] | Where each physical register is busy | `collect`, `assign`, `recolour` |
//! | [`EdgeBundles`] | The block entries and exits that edges join | itself, on demand |
//! | [`SplitSegments`] | Which interval holds a split register at each slot | itself, after `assign` |
//!
//! The first four are final once the coalescer has run. They make up the [`FunctionInfo`].

mod bundles;
mod classes;
mod copies;
mod intervals;
mod locations;
mod matrix;
mod numbering;
mod slot_index;
mod uses;
mod vregs;

pub(crate) use bundles::{Bundle, EdgeBundles, Side};
pub(crate) use classes::{ClassId, Classes};
pub(crate) use copies::{Copies, CopyHint, CopyId, CopyKind, CopySource, PartHint, RegCopy};
pub(crate) use intervals::{IntervalId, LiveInterval, LiveIntervals, Stage};
pub(crate) use locations::{AssignedSegment, Location, Locations, SplitSegments};
pub(crate) use matrix::{Matrix, MatrixRow};
pub(crate) use numbering::{
    BlockIndex, BlockInfo, CopyAction, EdgeSite, InstInfo, LoopIndex, Numbering,
};
pub(crate) use slot_index::{InstIndex, LiveSegment, SlotIndex};
pub(crate) use uses::{Access, Use};
pub(crate) use vregs::{Hint, Remat, RematId, VReg, VRegFlags, VRegInfo, VRegs};

/// The most physical registers that a target can have: the capacity of a `RegSet`.
pub(crate) const MAX_REGISTERS: usize = 8 * size_of::<dagsmith_desc::RegSet>();

/// What is known about a function before any register is assigned.
#[derive(Default)]
pub(crate) struct FunctionInfo {
    pub numbering: Numbering,
    pub classes: Classes,
    pub vregs: VRegs,
    pub copies: Copies,
    /// By leader. Only a machine with register pairs has any.
    pub part_hints: rustc_hash::FxHashMap<VReg, Vec<PartHint>>,
}

impl FunctionInfo {
    /// The copies of a coalesced register that were not coalesced away.
    #[inline]
    pub fn copy_hints(&self, leader: VReg) -> impl Iterator<Item = &CopyHint> {
        self.copies.hints(self.vregs[leader].last_copy_hint)
    }

    /// The physical registers that a coalesced register can have, best first.
    #[inline]
    pub fn allocation_order(&self, leader: VReg) -> &[dagsmith_desc::Reg] {
        self.classes.order(self.vregs[leader].class)
    }
}
