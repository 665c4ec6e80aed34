//! Checks the invariants of machine IR, so that a pass or a target that breaks one is caught at
//! once and not by the program that it miscompiles.

mod flow;
mod operands;
mod values;

use dagsmith_desc::Machine;

use crate::{BlockId, MachineFunction, MachineInst, Origin};

/// A broken invariant.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Fault {
    /// What is wrong, and in which block and instruction.
    pub message: String,
    /// The IR instruction that is concerned.
    pub origin: Origin,
}

impl Fault {
    fn in_block(block: BlockId, what: impl std::fmt::Display) -> Fault {
        Fault { message: format!("bb{}: {what}", block.0), origin: Origin::NONE }
    }

    fn at(block: BlockId, inst: &MachineInst, what: impl std::fmt::Display) -> Fault {
        Fault { message: format!("bb{}: {}: {what}", block.0, inst.desc.name), origin: inst.origin }
    }
}

/// Checks all that must hold at the function's stage.
///
/// # Errors
/// The first broken invariant.
pub fn verify(machine: &Machine, function: &MachineFunction) -> Result<(), Fault> {
    let live = flow::check_layout(function)?;
    operands::check_symbols(function).map_err(|message| Fault { message, origin: Origin::NONE })?;
    for &block in &function.layout {
        for inst in &function[block].insts {
            operands::check(machine, function, &live, inst)
                .map_err(|what| Fault::at(block, inst, what))?;
        }
        flow::check_block(function, block)?;
    }
    values::check(machine, function)
}
