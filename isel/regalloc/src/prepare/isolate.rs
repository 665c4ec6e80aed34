//! Isolates phis whose inputs arrive on edges that cannot hold a copy.
//!
//! No code can be inserted on an edge that an exception, `asm goto` or a computed goto takes. So a
//! phi must be coalesced with its inputs on such edges. If they interfere, the phi gets registers
//! of its own, which are live only around the edges and therefore always coalesce:
//!
//! ```text
//! a:    invoke f, unwind pad           a:    %4 = COPY %1
//!                                            invoke f, unwind pad
//! pad:  %2 = PHI %1, a, ...            pad:  %3 = PHI %4, a, ...
//!                                            %2 = COPY %3
//! ```

use dagsmith_desc::Machine;
use dagsmith_mir::{MachineFunction, MachineInst, Operand, Register, VirtualReg};

use crate::model::{BlockIndex, EdgeSite, Numbering, VReg};
use crate::support::Id;

pub(super) struct PhiIsolation<'a> {
    pub machine: &'a Machine,
    pub numbering: &'a Numbering,
    pub function: &'a mut MachineFunction,
    pub pinned: &'a mut Vec<VReg>,
}

impl PhiIsolation<'_> {
    /// Isolates the phis in the sorted list `chosen`, or all, unless they are isolated already.
    pub fn run(mut self, chosen: Option<&[VReg]>) {
        self.pinned.sort_unstable();
        let pinned_before = self.pinned.len();
        for (block, info) in self.numbering.blocks.entries() {
            let phis = self.function[info.id].phi_count();
            let mut sources = self.numbering.predecessors(block).iter();
            if phis == 0 || !sources.any(|&source| self.is_unsplittable(source, block)) {
                continue;
            }
            let mut copies = Vec::new();
            for index in 0..phis {
                let phi = self.function[info.id].insts[index];
                let Some(result) = self.function.operands[&phi][0].reg().and_then(VReg::of) else {
                    continue;
                };
                let is_among = |sorted: &[VReg]| sorted.binary_search(&result).is_ok();
                if chosen.is_none_or(is_among) && !is_among(&self.pinned[..pinned_before]) {
                    copies.push(self.isolate(block, &phi, result));
                }
            }
            self.function[info.id].insts.splice(phis..phis, copies);
        }
    }

    fn is_unsplittable(&self, from: BlockIndex, to: BlockIndex) -> bool {
        self.numbering.edge_site(self.function, from, to) == EdgeSite::Nowhere
    }

    /// Isolates one phi of `block`, and returns the copy that must follow the block's phis.
    fn isolate(&mut self, block: BlockIndex, phi: &MachineInst, result: VReg) -> MachineInst {
        let declared = self.function.vregs[result.index()];
        let own = self.new_pinned(declared);
        self.function.operands[phi][0] = Operand::write(own);
        let copy_out = self.function.operands.copy(declared.ty, result.register(), own, phi.origin);
        for input in (1..self.function.operands[phi].len()).step_by(2) {
            let operands = &self.function.operands[phi];
            if let Some(value) = operands[input].reg()
                && let Some(source) = operands[input + 1].block()
                && let Some(position) = self.numbering.position(source)
                && self.is_unsplittable(position, block)
            {
                let own = self.new_pinned(declared);
                self.function.operands[phi][input] = Operand::read(own);
                let copy_in = self.function.operands.copy(declared.ty, own, value, phi.origin);
                let code = &mut self.function[source];
                code.insts.insert(code.first_terminator(), copy_in);
            }
        }
        copy_out
    }

    /// A register of the same type as `like`. It has the widest class for that type, since it is
    /// written while a call's arguments occupy their registers.
    fn new_pinned(&mut self, like: VirtualReg) -> Register {
        let widest = self.machine.class_for(like.ty);
        let class = widest.filter(|widest| self.machine.class_covers(widest, like.class));
        self.pinned.push(VReg::new(self.function.vregs.len()));
        self.function.new_vreg(class.unwrap_or(like.class), like.ty)
    }
}
