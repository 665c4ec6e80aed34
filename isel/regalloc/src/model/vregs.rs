//! What is known about each virtual register.
//!
//! Coalescing merges virtual registers into sets that share one live interval and one spill slot.
//! Such a set is a *coalesced register*. One member, its *leader*, names it and holds its class,
//! type, cost and hints. A register that was merged with no other leads itself. The instructions
//! keep their own virtual registers until the final rewrite.

use std::ops::{Index, IndexMut};

use dagsmith_desc::{Reg, Ty};
use dagsmith_mir::{MachineInst, Register};

use super::copies::CopyHintId;
use super::{Access, BlockInfo, ClassId, LiveSegment, Use};
use crate::support::{Id, IdVec, Maybe, id_types};

/// A smaller class would constrain a long interval for the sake of one instruction.
const ROOMY_CLASS: u8 = 6;

id_types! {
    /// A virtual register, numbered as in the function.
    #[doc(alias = "VirtReg")]
    pub(crate) struct VReg;

    /// An entry of [`VRegs::remats`].
    pub(crate) struct RematId;

    struct UseId;
}

impl VReg {
    /// `None` for a physical register.
    #[inline]
    pub fn of(reg: Register) -> Option<VReg> {
        reg.virtual_index().map(VReg::new)
    }

    #[inline]
    pub fn register(self) -> Register {
        Register::from_virtual(self.index())
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct VRegFlags: u8 {
        /// It is read outside the block that defines it.
        const GLOBAL = 1;
        /// It was made for a tied operand or an isolated phi. Only the coalescer may merge it.
        const PINNED = 1 << 1;
        /// It leads registers with several definitions.
        const MERGED = 1 << 2;
        /// Rematerialising it costs no more than a copy.
        const CHEAP = 1 << 3;
        /// It may be wanted in a register that its defining instruction cannot write, so it is
        /// spilled like any other value.
        const NEEDS_SLOT = 1 << 4;
    }
}

/// The physical register that a value is most often copied from or to.
#[doc(alias = "RegAllocationHint")]
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Hint {
    pub reg: Option<Reg>,
    pub frequency: f32,
}

impl Hint {
    /// Counts a copy from or to `reg`.
    #[inline]
    pub fn add(&mut self, reg: Option<Reg>, frequency: f32) {
        if reg == self.reg {
            self.frequency += frequency;
        } else if reg.is_some() && (self.reg.is_none() || frequency > self.frequency) {
            *self = Hint { reg, frequency };
        }
    }
}

/// An instruction that computes a value from no register, and so can be repeated anywhere.
#[doc(alias = "Rematerialization")]
#[derive(Clone, Copy)]
pub(crate) struct Remat {
    pub inst: MachineInst,
    /// The registers that it can write.
    pub class: ClassId,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct VRegInfo {
    /// A member of the same coalesced register that is nearer the leader, or the leader itself.
    parent: VReg,
    /// The members of a coalesced register form a ring.
    next_member: VReg,
    last_use: Maybe<UseId>,
    /// From its definition to the end of its last use. Unless it is `GLOBAL`, that is where it is
    /// live.
    pub extent: LiveSegment,
    /// How many operands read it.
    pub reads: u32,
    /// The sum of the frequencies of its uses.
    pub cost: f32,
    pub hint: Hint,
    /// The first input of its definition. An instruction whose result has the register of its
    /// first input may have a short encoding.
    pub computed_from: Maybe<VReg>,
    /// The result of an instruction whose first input it is.
    pub computed_into: Maybe<VReg>,
    pub remat: Maybe<RematId>,
    /// The head of its list of copy hints.
    pub last_copy_hint: Maybe<CopyHintId>,
    pub ty: Ty,
    pub class: ClassId,
    /// The fewest registers to which coalescing may narrow its class.
    pub min_registers: u8,
    pub flags: VRegFlags,
}

impl VRegInfo {
    /// Whether it has any of `flags`.
    #[inline]
    pub fn is(&self, flags: VRegFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Whether it is rematerialised in place of being spilled.
    #[inline]
    pub fn rematerialises(&self) -> bool {
        self.remat.is_some() && !self.is(VRegFlags::MERGED | VRegFlags::NEEDS_SLOT)
    }
}

/// An entry of a virtual register's list of uses.
#[derive(Clone, Copy)]
struct UseLink {
    operand: Use,
    previous: Maybe<UseId>,
}

/// The table of a function's virtual registers.
#[doc(alias = "MachineRegisterInfo")]
#[derive(Default)]
pub(crate) struct VRegs {
    infos: IdVec<VReg, VRegInfo>,
    uses: IdVec<UseId, UseLink>,
    /// The registers in the order of their definitions.
    pub defined: Vec<VReg>,
    pub remats: IdVec<RematId, Remat>,
}

impl Index<VReg> for VRegs {
    type Output = VRegInfo;

    #[inline(always)]
    fn index(&self, vreg: VReg) -> &VRegInfo {
        &self.infos[vreg]
    }
}

impl IndexMut<VReg> for VRegs {
    #[inline(always)]
    fn index_mut(&mut self, vreg: VReg) -> &mut VRegInfo {
        &mut self.infos[vreg]
    }
}

impl VRegs {
    /// Starts a function whose virtual registers have these types and classes.
    pub fn reset(&mut self, declared: impl Iterator<Item = (Ty, ClassId)>) {
        self.infos.refill_from(declared.enumerate().map(|(index, (ty, class))| VRegInfo {
            parent: VReg::new(index),
            next_member: VReg::new(index),
            last_use: Maybe::NONE,
            extent: LiveSegment::default(),
            reads: 0,
            cost: 0.0,
            hint: Hint::default(),
            computed_from: Maybe::NONE,
            computed_into: Maybe::NONE,
            remat: Maybe::NONE,
            last_copy_hint: Maybe::NONE,
            ty,
            class,
            min_registers: ROOMY_CLASS,
            flags: VRegFlags::empty(),
        }));
        self.uses.clear();
        self.defined.clear();
        self.remats.clear();
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.infos.len()
    }

    #[inline]
    pub fn is_leader(&self, vreg: VReg) -> bool {
        self[vreg].parent == vreg
    }

    /// The leader of the coalesced register that holds `vreg`. Small sets join large ones, so the
    /// path to it is short.
    #[inline]
    pub fn leader(&self, mut vreg: VReg) -> VReg {
        while !self.is_leader(vreg) {
            vreg = self[vreg].parent;
        }
        vreg
    }

    /// The leader of `reg`, if it is virtual.
    #[inline]
    pub fn leader_of(&self, reg: Register) -> Option<VReg> {
        Some(self.leader(VReg::of(reg)?))
    }

    /// How to compute the constant that `vreg` is, or is a copy of, whatever it was merged with.
    pub fn remat_of(&self, mut vreg: VReg) -> Option<RematId> {
        while !self[vreg].remat.is_some() && !self.is_leader(vreg) {
            vreg = self[vreg].parent;
        }
        self[vreg].remat.get()
    }

    /// Merges the coalesced register that `joining` leads into the one that `leader` leads.
    #[inline]
    pub fn join(&mut self, leader: VReg, joining: VReg) {
        let VRegInfo { ty, next_member, min_registers, .. } = self[joining];
        self[leader].min_registers = min_registers.max(self[leader].min_registers);
        self[joining].next_member = std::mem::replace(&mut self[leader].next_member, next_member);
        self[joining].parent = leader;
        if ty.bits() > self[leader].ty.bits() {
            self[leader].ty = ty;
        }
    }

    /// Whether one register or slot, moved as the wider of their types, can hold either value.
    #[inline]
    pub fn types_agree(&self, first: VReg, second: VReg) -> bool {
        let first = self[first].ty;
        let second = self[second].ty;
        first == second || first.is_int() && second.is_int()
    }

    /// The virtual registers of a coalesced register.
    pub fn members(&self, leader: VReg) -> impl Iterator<Item = VReg> {
        let next = move |&member: &VReg| Some(self[member].next_member).filter(|&it| it != leader);
        std::iter::successors(Some(leader), next)
    }

    /// The uses of one virtual register: phi inputs, and then the others from last to first.
    #[inline]
    pub fn uses(&self, vreg: VReg) -> impl Iterator<Item = Use> {
        self.uses.chain(self[vreg].last_use, |link| link.previous).map(|link| link.operand)
    }

    /// Records an operand of an instruction in `block`. Instructions must come in order.
    #[inline(always)]
    pub fn add_use(&mut self, vreg: VReg, operand: Use, block: &BlockInfo) {
        let slots = operand.slots();
        let info = &mut self.infos[vreg];
        let before = info.extent;
        info.extent.end = before.end.max(slots.end);
        info.reads += u32::from(operand.has(Access::READ));
        if before.end > operand.inst.read_slot()
            && let Some(same_inst) = info.last_use.get()
        {
            self.uses[same_inst].operand.access |= operand.access;
            return;
        }
        info.cost += block.frequency;
        if operand.hint.is_some() {
            info.hint.add(operand.hint, block.frequency);
        }
        if before.end.index() == 0 {
            info.extent.start = slots.start;
            self.defined.push(vreg);
        } else if before.start < block.start() {
            info.flags |= VRegFlags::GLOBAL;
        }
        let previous = info.last_use.replace(self.uses.next_id());
        self.uses.push(UseLink { operand, previous });
    }

    /// Records that a phi reads `vreg` on an edge out of `source`. These come after all operands.
    pub fn add_phi_input(&mut self, vreg: VReg, source: &BlockInfo) {
        let info = &mut self.infos[vreg];
        info.reads += 1;
        info.extent.end = info.extent.end.max(source.end());
        if info.extent.start < source.start() {
            info.flags |= VRegFlags::GLOBAL;
        }
        let operand = Use { inst: source.terminators, access: Access::PHI_INPUT, hint: None };
        let previous = info.last_use.replace(self.uses.next_id());
        self.uses.push(UseLink { operand, previous });
    }
}
