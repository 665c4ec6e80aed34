//! Inserts the copies that tied operands and phis may need, for the coalescer to remove if it can.
//!
//! This is the only phase before the rewrite that edits instructions. It reads and writes the
//! function, and lists the virtual registers that it *pins*: those that must stay apart from the
//! source of their copy unless the coalescer finds that the two do not interfere.

mod isolate;
mod two_address;

use dagsmith_desc::{Machine, generic};
use dagsmith_mir::{Analysis, MachineFunction, Origin};

use crate::model::{Numbering, VReg};
use crate::options::Stats;
use isolate::PhiIsolation;
use two_address::TwoAddress;
pub(crate) use two_address::commuting_inputs;

#[derive(Default)]
pub(crate) struct Preparation {
    pinned: Vec<VReg>,
    two_address: TwoAddress,
}

impl Preparation {
    /// Starts a function. Empties the blocks that nothing reaches, which stay since their address
    /// may be taken.
    pub fn begin(&mut self, function: &mut MachineFunction, analysis: &mut Analysis) {
        self.pinned.clear();
        analysis.update(function);
        if analysis.order().len() == function.layout.len() {
            return;
        }
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            if !analysis.cfg().is_reachable(block.0) {
                function[block].insts.clear();
                function[block].successors.clear();
                function[block].jump_table = None;
                function.push(block, &generic::UNREACHABLE, &[], Origin::NONE);
            }
        }
    }

    /// The virtual registers that were made or redefined here.
    pub fn pinned(&self) -> &[VReg] {
        &self.pinned
    }

    pub fn pinned_mut(&mut self) -> &mut Vec<VReg> {
        &mut self.pinned
    }

    /// Gives each tied result the same virtual register as its input.
    pub fn lower_tied_operands(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        stats: &mut Stats,
    ) {
        self.two_address.run(machine, function, &mut self.pinned, stats);
    }

    /// Isolates the phis whose results are in the sorted list `chosen`. Without a list, it isolates
    /// all phis that have an input on an edge that cannot be split.
    pub fn isolate_phis(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        numbering: &Numbering,
        chosen: Option<&[VReg]>,
    ) {
        PhiIsolation { machine, numbering, function, pinned: &mut self.pinned }.run(chosen);
    }
}
