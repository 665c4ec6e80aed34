//! Collects the uses of registers, in one pass over the instructions.
//!
//! It reads the function and the order of its blocks. It writes:
//!
//! - each virtual register's uses, cost and hint, and how to rematerialise it;
//! - the copies and phi inputs, for the coalescer;
//! - in the matrix, the calls and the slots at which instructions need physical registers.
//!
//! Before allocation a physical register is live only inside one block, so it is busy from its last
//! write, or from the top of the block, to each read.
//!
//! [`copies`] deals with copies and phis, many of which need no coalescer to go away.

mod copies;

use dagsmith_desc::{Effects, Generic, Machine, Reg};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, RegOperand, Register, Role, SlotId};

use crate::model::{
    Access, BlockIndex, BlockInfo, CopyAction, FunctionInfo, InstIndex, InstInfo, LiveSegment,
    MAX_REGISTERS, Matrix, Remat, SlotIndex, Use, VReg, VRegFlags,
};
use crate::options::{Parts, Stats};
use crate::support::Id;

pub(crate) struct Collector<'a> {
    // Reads.
    machine: &'a Machine,
    function: &'a MachineFunction,
    disabled: Parts,
    /// The register of the condition flags, unless a value can be allocated to it. Many
    /// instructions touch it, and nothing asks where it is busy.
    ignored_flags: Option<Register>,

    // Writes.
    info: &'a mut FunctionInfo,
    matrix: &'a mut Matrix,
    stats: &'a mut Stats,
    /// How far outside its stack slot an access may point, in bytes.
    overhang: u64,

    // The current position.
    block: BlockInfo,
    inst: InstIndex,
    calls: u32,
    /// For each register unit, the slot up to which the matrix shows its current value.
    marked_until: [SlotIndex; MAX_REGISTERS],
}

impl<'a> Collector<'a> {
    /// Empties the tables that the collector writes.
    pub fn new(
        machine: &'a Machine,
        function: &'a MachineFunction,
        disabled: Parts,
        info: &'a mut FunctionInfo,
        matrix: &'a mut Matrix,
        stats: &'a mut Stats,
    ) -> Self {
        info.classes.reset(machine, function);
        info.vregs.reset(function.vregs.iter().map(|vreg| (vreg.ty, info.classes.id(vreg.class))));
        info.copies.clear();
        info.part_hints.clear();
        matrix.reset(machine, function, info.numbering.all_slots().end);
        Collector {
            machine,
            function,
            disabled,
            ignored_flags: info.classes.unallocated_flags(machine).map(Register::from),
            info,
            matrix,
            stats,
            overhang: 0,
            block: BlockInfo::default(),
            inst: InstIndex::default(),
            calls: 0,
            marked_until: [SlotIndex::default(); MAX_REGISTERS],
        }
    }

    /// Fills the tables. Returns how far outside its stack slot an access may point, in bytes.
    ///
    /// With `floors`, coalescing may leave a value as few registers as those say, or else one.
    #[inline]
    pub fn run(mut self, pinned: &[VReg], floors: Option<&[u8]>) -> u64 {
        if let Some(floors) = floors {
            for index in 0..self.info.vregs.count() {
                self.info.vregs[VReg::new(index)].min_registers = *floors.get(index).unwrap_or(&1);
            }
        }
        for &vreg in pinned {
            self.info.vregs[vreg].flags |= VRegFlags::PINNED;
        }
        for block in self.info.numbering.blocks.ids() {
            self.visit_block(block);
        }
        self.next_inst(self.info.numbering.blocks.next_id());
        for block in self.info.numbering.blocks.ids() {
            self.visit_phi_inputs(block);
        }
        self.overhang
    }

    #[inline]
    fn next_inst(&mut self, block: BlockIndex) {
        let entry = InstInfo { block, calls_before: self.calls, action: CopyAction::Keep };
        self.inst = self.info.numbering.insts.push(entry);
    }

    fn visit_block(&mut self, block: BlockIndex) {
        self.block = self.info.numbering.blocks[block];
        let code = &self.function[self.block.id];
        self.next_inst(block);
        for reg in code.live_ins.iter() {
            self.write_physical(reg, self.block.label.slots());
        }
        for inst in &code.insts {
            if inst.is(Generic::Phi) {
                self.visit_phi_result(inst);
                continue;
            }
            if self.inst < self.block.terminators {
                self.next_inst(block);
            }
            if inst.is(Generic::Copy) { self.visit_copy(inst) } else { self.visit_inst(inst) }
        }
    }

    #[inline]
    fn visit_inst(&mut self, inst: &MachineInst) {
        let operands = &self.function.operands[inst];
        // Whether any operand but the first is a register that does not hold a constant.
        let mut has_variables = false;
        // Inputs first, so that a physical register which is read and written is live up to here.
        for (index, operand) in operands.iter().enumerate().rev() {
            match *operand {
                Operand::Reg(RegOperand { reg, .. }) if Some(reg) == self.ignored_flags => {
                    has_variables |= index > 0;
                }
                Operand::Reg(RegOperand { reg, role, .. }) => {
                    if let Some(vreg) = self.info.vregs.leader_of(reg) {
                        self.add_use(vreg, access_of(role) | Access::IN_REGISTER, None);
                        has_variables |= index > 0;
                    } else if role != Role::Use {
                        self.visit_physical_results(operands);
                        has_variables |= index > 0;
                    } else if let Some(reg) = reg.physical() {
                        self.read_physical(reg);
                        has_variables |= index > 0 && !self.machine.is_constant(reg);
                    }
                }
                Operand::Clobbers(clobbers) => self.visit_clobbers(inst, clobbers as usize),
                Operand::Slot(slot) => self.visit_stack_access(slot, &operands[index..]),
                _ => {}
            }
        }
        for &reg in inst.desc.form.clobbers {
            self.matrix.reserve(reg, self.inst.slots());
        }
        if !inst.is_pure() {
            return;
        }
        let vregs = &mut self.info.vregs;
        if let [Operand::Reg(result), Operand::Reg(input), ..] = *operands
            && result.role == Role::Def
            && let Some(result) = vregs.leader_of(result.reg)
            && let Some(input) = vregs.leader_of(input.reg)
        {
            vregs[result].computed_from = input.into();
            vregs[input].computed_into = result.into();
        }
        if !has_variables && inst.desc.form.clobbers.is_empty() {
            self.add_remat(inst);
        }
    }

    /// Marks all of an instruction's physical inputs, and then its physical outputs.
    fn visit_physical_results(&mut self, operands: &[Operand]) {
        for reg in operands.iter().filter_map(|operand| operand.used()?.physical()) {
            self.read_physical(reg);
        }
        for operand in operands {
            let Operand::Reg(operand) = operand else { continue };
            let Some(reg) = operand.reg.physical() else { continue };
            match operand.role {
                Role::Def => self.write_physical(reg, LiveSegment::at(self.inst.write_slot())),
                Role::EarlyDef => self.write_physical(reg, self.inst.slots()),
                Role::Use => {}
            }
        }
    }

    /// `index` is an entry of the function's table of clobbers.
    fn visit_clobbers(&mut self, inst: &MachineInst, index: usize) {
        if inst.has(Effects::CALL) {
            self.calls += 1;
            self.matrix.add_call(index, self.inst.write_slot());
        } else {
            // Inline assembly may overwrite them before it has read its inputs.
            let clobbers = &self.function.clobbers[index];
            for reg in (clobbers.whole | clobbers.partly).iter() {
                self.matrix.reserve(reg, self.inst.slots());
            }
        }
    }

    /// Any immediate among the `following` operands may be an offset from `slot`.
    #[inline]
    fn visit_stack_access(&mut self, slot: SlotId, following: &[Operand]) {
        let size = self.function.frame.slots[slot.index()].size;
        for offset in following.iter().filter_map(Operand::imm) {
            if offset as u64 > size {
                self.overhang = self.overhang.max(offset.unsigned_abs());
            }
        }
    }

    /// Records that `inst` computes its result from no register.
    #[doc(alias = "isTriviallyReMaterializable")]
    fn add_remat(&mut self, inst: &MachineInst) {
        let vregs = &mut self.info.vregs;
        let result = self.function.operands[inst].first().and_then(Operand::defined);
        let Some(vreg) = result.and_then(|reg| vregs.leader_of(reg)) else { return };
        if self.disabled.contains(Parts::REMAT) || vregs[vreg].is(VRegFlags::PINNED) {
            return;
        }
        let remat = Remat { inst: *inst, class: vregs[vreg].class };
        vregs[vreg].remat = vregs.remats.push(remat).into();
        if inst.desc.expand.is_none() && !inst.has(Effects::LOADS) {
            vregs[vreg].flags |= VRegFlags::CHEAP;
        }
    }

    #[inline(always)]
    fn add_use(&mut self, vreg: VReg, access: Access, hint: Option<Reg>) {
        self.info.vregs.add_use(vreg, Use { inst: self.inst, access, hint }, &self.block);
    }

    #[inline]
    fn read_physical(&mut self, reg: Reg) {
        if self.info.classes.reserved.contains(reg) {
            return;
        }
        let here = self.inst.read_slot();
        self.matrix.reserve_units(reg, |unit| {
            let marked_until = &mut self.marked_until[unit.index()];
            let start = here.min(self.block.start().max(*marked_until));
            *marked_until = here.max(*marked_until);
            LiveSegment { start, end: here.next() }
        });
    }

    #[inline]
    fn write_physical(&mut self, reg: Reg, slots: LiveSegment) {
        self.matrix.reserve_units(reg, |unit| {
            self.marked_until[unit.index()] = slots.start;
            slots
        });
    }
}

#[inline]
fn access_of(role: Role) -> Access {
    match role {
        Role::Use => Access::READ,
        Role::Def => Access::WRITE,
        Role::EarlyDef => Access::WRITE | Access::EARLY_CLOBBER,
    }
}
