//! Collects copies and phis.
//!
//! | The copy | Becomes |
//! |---|---|
//! | Between two registers that are each written once | Nothing: both name one value, and are merged at once |
//! | Of a constant that is cheap to compute | That computation, so that the constant need not stay in a register |
//! | From or to a physical register | A hint |
//! | Any other, and each input of a phi | A [`RegCopy`], for the coalescer |

use dagsmith_desc::{Generic, Reg, RegSet};
use dagsmith_mir::{InstFlags, MachineInst, Register};

use super::Collector;
use crate::model::{
    Access, BlockIndex, CopyAction, CopyKind, CopySource, EdgeSite, LiveSegment, RegCopy, RematId,
    VReg, VRegFlags,
};
use crate::options::Parts;

impl Collector<'_> {
    pub(super) fn visit_copy(&mut self, inst: &MachineInst) {
        let operands = &self.function.operands[inst];
        let Some(to) = operands[0].reg() else { return };
        let Some(from) = operands[1].reg() else { return };
        let allocatable =
            |reg: Register| reg.physical().filter(|&reg| !self.info.classes.reserved.contains(reg));
        let virtual_to = self.info.vregs.leader_of(to);
        let virtual_from = self.info.vregs.leader_of(from);
        if let Some((to, from)) = virtual_to.zip(virtual_from) {
            self.visit_virtual_copy(to, from, inst.flags.contains(InstFlags::APART));
        } else if let Some(to) = virtual_to
            && let Some(from) = allocatable(from)
        {
            self.read_physical(from);
            self.add_use(to, Access::WRITE | self.bank_crossing(to, from), Some(from));
        } else if let Some(from) = virtual_from
            && let Some(to) = allocatable(to)
        {
            if self.cheap_remat(from, RegSet::of(&[to])).is_some() {
                self.set_action(CopyAction::Rematerialise);
            } else {
                self.add_use(from, Access::READ | self.bank_crossing(from, to), Some(to));
            }
            self.write_physical(to, LiveSegment::at(self.inst.write_slot()));
        } else {
            self.visit_inst(inst);
        }
    }

    fn visit_virtual_copy(&mut self, to: VReg, from: VReg, apart: bool) {
        if !apart && self.merge_same_value(to, from) {
            return self.set_action(CopyAction::Drop);
        }
        let classes = &self.info.classes;
        let source = self.info.vregs[from].class;
        let target = self.info.vregs[to].class;
        let same_bank = classes.covers(source, target) || classes.covers(target, source);
        if self.cheap_remat(from, classes[target].allocatable).is_some() {
            self.set_action(CopyAction::Rematerialise);
        } else {
            let access = if same_bank { Access::READ } else { Access::READ | Access::IN_REGISTER };
            self.add_use(from, access, None);
            self.info.copies.all.push(RegCopy {
                from: CopySource::VReg(from),
                to,
                from_slot: self.inst.read_slot(),
                to_slot: self.inst.write_slot(),
                frequency: self.block.frequency,
                kind: CopyKind::Instruction,
                apart,
            });
        }
        self.add_use(to, Access::WRITE | Access::IN_REGISTER, None);
    }

    #[inline]
    fn set_action(&mut self, action: CopyAction) {
        self.info.numbering.insts[self.inst].action = action;
    }

    /// Makes `copy` another name for `original`, if their classes and types allow, and says whether
    /// it did. Neither is written again, so they cannot interfere.
    fn merge_same_value(&mut self, copy: VReg, original: VReg) -> bool {
        let vregs = &mut self.info.vregs;
        if (vregs[original].flags | vregs[copy].flags).contains(VRegFlags::PINNED)
            || self.disabled.contains(Parts::COALESCE)
            || !vregs.types_agree(copy, original)
        {
            return false;
        }
        let Some(class) = self.info.classes.common(&vregs[original], &vregs[copy]) else {
            return false;
        };
        vregs[original].class = class;
        vregs.join(original, copy);
        self.stats.coalesced += 1;
        true
    }

    /// The computation that can replace a copy of `vreg` to any of `targets`, at no more cost.
    /// Marks `vreg` if its computation cannot write them all.
    #[inline]
    fn cheap_remat(&mut self, vreg: VReg, targets: RegSet) -> Option<RematId> {
        let vregs = &mut self.info.vregs;
        let remat = vregs[vreg].remat.get()?;
        if !self.info.classes[vregs.remats[remat].class].allocatable.covers(targets) {
            vregs[vreg].flags |= VRegFlags::NEEDS_SLOT;
            return None;
        }
        vregs[vreg].is(VRegFlags::CHEAP).then_some(remat)
    }

    /// `IN_REGISTER` if a copy between `vreg` and `reg` crosses register banks. The other bank may
    /// be unable to load or store the value's type, so the copy cannot become a spill or a reload.
    #[inline]
    fn bank_crossing(&self, vreg: VReg, reg: Reg) -> Access {
        let vreg = &self.info.vregs[vreg];
        let same_bank = self.info.classes[vreg.class].allocatable.contains(reg)
            || self.machine.class_for(vreg.ty).is_some_and(|home| home.members.contains(reg));
        if same_bank { Access::empty() } else { Access::IN_REGISTER }
    }

    /// Defines a phi's result at the block's label. A phi of one input is a copy.
    pub(super) fn visit_phi_result(&mut self, phi: &MachineInst) {
        let operands = &self.function.operands[phi];
        let Some(result) = operands[0].reg().and_then(|reg| self.info.vregs.leader_of(reg)) else {
            return;
        };
        if let [_, input, _] = operands
            && let Some(input) = input.reg().and_then(|reg| self.info.vregs.leader_of(reg))
            && self.merge_same_value(result, input)
        {
            return;
        }
        self.info.vregs[result].extent = self.inst.slots();
        self.info.vregs.defined.push(result);
    }

    /// Records the inputs of a block's phis. All definitions must have been visited.
    pub(super) fn visit_phi_inputs(&mut self, block: BlockIndex) {
        let insts = self.function[self.info.numbering.blocks[block].id].insts.iter();
        for phi in insts.take_while(|inst| inst.is(Generic::Phi)) {
            let operands = &self.function.operands[phi];
            let Some(result) = operands[0].reg().and_then(VReg::of) else { continue };
            if !self.info.vregs.is_leader(result) {
                continue;
            }
            for input in operands[1..].chunks_exact(2) {
                if let Some(reg) = input[0].reg()
                    && let Some(source) = input[1].block()
                    && let Some(source) = self.info.numbering.position(source)
                {
                    self.visit_phi_input(result, reg, source, block);
                }
            }
        }
    }

    fn visit_phi_input(
        &mut self,
        to: VReg,
        input: Register,
        source: BlockIndex,
        target: BlockIndex,
    ) {
        let kind = match self.info.numbering.edge_site(self.function, source, target) {
            EdgeSite::Nowhere if self.info.vregs[to].is(VRegFlags::PINNED) => CopyKind::IsolatedPhi,
            EdgeSite::Nowhere => CopyKind::UnsplittablePhi,
            _ => CopyKind::Phi,
        };
        let from = match self.info.vregs.leader_of(input) {
            None => CopySource::Reserved(Reg(input.code() as u8)),
            Some(from) if self.is_undefined(from) => return,
            Some(from) => {
                let targets = self.info.classes[self.info.vregs[to].class].allocatable;
                match self.cheap_remat(from, targets) {
                    // Computed on the edge, a constant takes no register on the other paths.
                    Some(remat) if kind == CopyKind::Phi => CopySource::Remat(remat),
                    _ => {
                        self.info.vregs.add_phi_input(from, &self.info.numbering.blocks[source]);
                        CopySource::VReg(from)
                    }
                }
            }
        };
        let numbering = &self.info.numbering;
        self.info.copies.all.push(RegCopy {
            from,
            to,
            from_slot: numbering.blocks[source].last(),
            to_slot: numbering.blocks[target].start(),
            frequency: numbering.edge_frequency(self.function, source, target),
            kind,
            apart: false,
        });
    }

    fn is_undefined(&self, vreg: VReg) -> bool {
        let remat = self.info.vregs.remats.get(self.info.vregs[vreg].remat);
        remat.is_some_and(|remat| remat.inst.is(Generic::ImplicitDef))
    }
}
