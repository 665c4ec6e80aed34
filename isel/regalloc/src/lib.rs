//! The greedy register allocator of dagsmith, and its checker.
//!
//! # The problem
//!
//! Instruction selection leaves a function in SSA form, with any number of virtual registers. Each
//! needs a physical register wherever an instruction touches it, and two values that are live at
//! once cannot share one. What does not fit goes to the stack, and the loads and stores that this
//! takes should run as seldom as possible.
//!
//! # The idea
//!
//! As in LLVM's greedy allocator, live intervals take turns, the hardest first. An interval takes a
//! free register, or evicts intervals of lower spill weight, or is split into smaller ones that
//! take their own turns. Unlike LLVM's, this allocator edits no instruction while it decides. Every
//! decision goes into side tables, and the function is rewritten once, at the end. So instruction
//! numbers never change, and no interval has to be repaired.
//!
//! # The phases
//!
//! [`Allocator::allocate`] runs them in this order. Each has a folder, and `model` has the tables
//! that they share.
//!
//! | Folder | Job | In LLVM |
//! |---|---|---|
//! | `pairs` | On a machine with register pairs, names words by the pairs that hold them | Sub-register indices |
//! | `prepare` | Turns tied operands into copies | `TwoAddressInstructionPass` |
//! | `collect` | Finds uses, hints, copies and busy physical registers | `MachineRegisterInfo`'s use lists |
//! | `liveness` | Computes a live interval for each virtual register | `LiveIntervals` |
//! | `coalesce` | Merges the two sides of copies and phis | `RegisterCoalescer` |
//! | `assign` | Gives each interval a register. **Eviction is in `assign/evict.rs`** | `RAGreedy` |
//! | `split` | Cuts up the intervals for which `assign` finds none | `SplitKit`, `SpillPlacement` |
//! | `recolour` | Moves intervals to hinted registers that have become free | `tryHintsRecoloring` |
//! | `spill` | Chooses stack slots, and where values are stored to them | `InlineSpiller`, `StackSlotColoring` |
//! | `resolve` | Lists the copies, spills and reloads, those for phis among them | `PHIElimination` |
//! | `rewrite` | Writes registers and moves into the function | `VirtRegRewriter`, `MachineCopyPropagation` |
//! | `check` | Proves, if asked, that each use sees the right value | |
//!
//! # An example
//!
//! Take a machine with two registers, which calls overwrite.
//!
//! ```text
//! before             intervals                           after
//! %1 = COPY $r0      %1 is live across the call.         SPILL $r0, slot
//! CALL f             %2 has the hint $r0.                CALL f
//! %2 = ADD %1, %1                                        $r0 = RELOAD slot
//! $r0 = COPY %2                                          $r0 = ADD $r0, $r0
//! ```
//!
//! `%2` takes its hint. No register survives the call, so `%1` has nothing to evict, and is split.
//! Its one part covers the read by `ADD`, and takes `$r0`. Everywhere else `%1` is in its stack
//! slot. So the first copy becomes a spill, the part starts with a reload, and the last copy, from
//! `$r0` to `$r0`, disappears.

mod allocator;
mod assign;
mod check;
mod coalesce;
mod collect;
mod liveness;
mod model;
mod observe;
mod options;
mod pairs;
mod prepare;
mod recolour;
mod resolve;
mod rewrite;
mod spill;
mod split;
mod support;
#[cfg(test)]
mod tests;

pub use allocator::Allocator;
pub use observe::{
    Action, Chart, ChartInterval, ChartMove, Decision, MoveCause, Observer, Place, Row,
};
pub use options::{Error, Options, Parts, Stats};
