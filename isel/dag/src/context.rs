//! What every phase of selection works with.

use dagsmith_desc::{Machine, OptLevel};
use dagsmith_mir::{MachineFunction, Properties};

/// The only properties of a function that the phases after the builder may ask about.
pub(crate) const SIZE_MINDED: Properties = Properties::OPT_SIZE.union(Properties::MIN_SIZE);

/// The machine, and the function that is being written for it.
pub struct Context<'a> {
    /// The machine.
    pub machine: &'a Machine,
    /// Gets the instructions, and the slots, symbols and constants that phases add on the way.
    pub function: &'a mut MachineFunction,
    /// How hard to work.
    pub level: OptLevel,
}
