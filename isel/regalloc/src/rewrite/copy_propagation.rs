//! Copy propagation: removes the moves that earlier moves make needless.
//!
//! The parts of a split register choose their physical registers apart from one another, so one
//! often reloads what another has left in a register. And an argument that was saved is often passed
//! on as it came.
//!
//! ```text
//! SPILL $r1, slot
//! $r2 = RELOAD slot        becomes $r2 = COPY $r1
//! $r1 = RELOAD slot        is removed
//! ```
//!
//! Each move establishes an [`Equality`], which holds until either side is overwritten. A block with
//! one predecessor starts with the equalities that hold at the end of that one.

use dagsmith_desc::{Generic, Machine, Reg, RegSet, generic};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, SlotId};

use super::emitter::Emitter;
use crate::model::BlockIndex;
use crate::options::Stats;
use crate::support::{IdVec, Span};

/// Only the latest equalities are kept, which bounds the cost of an instruction.
const MAX_EQUALITIES: usize = 12;

/// The second operand of a copy, a spill or a reload.
#[derive(Clone, Copy, PartialEq)]
enum Other {
    Reg(Reg),
    Stack(SlotId),
}

/// The low `bits` of `reg` are those of `other`.
#[derive(Clone, Copy)]
struct Equality {
    reg: Reg,
    other: Other,
    bits: u32,
    /// The units of the registers on both sides.
    units: RegSet,
}

#[doc(alias = "MachineCopyPropagation")]
#[derive(Default)]
pub(super) struct CopyPropagation {
    /// What holds at the current instruction, oldest first.
    known: Vec<Equality>,
    /// What holds at the end of each block so far, as its part of `arena`.
    at_end: IdVec<BlockIndex, Span>,
    arena: Vec<Equality>,
}

impl CopyPropagation {
    /// Starts a function.
    pub fn reset(&mut self) {
        self.at_end.clear();
        self.arena.clear();
    }

    /// Cleans up the instructions in `out`. It must be called for each block, in order.
    #[inline]
    pub fn run_on_block(
        &mut self,
        predecessors: &[BlockIndex],
        has_moves: bool,
        out: &mut Emitter,
    ) {
        let inherited = match predecessors {
            &[only] => self.at_end.get(only).copied().unwrap_or_default(),
            _ => Span::default(),
        };
        let first = self.arena.len();
        if has_moves || !inherited.is_empty() {
            self.known.clear();
            self.known.extend_from_slice(&self.arena[inherited.indices()]);
            out.insts.retain_mut(|inst| self.visit(out.machine, out.function, out.stats, inst));
            self.arena.extend_from_slice(&self.known);
        }
        self.at_end.push(Span::since(first, &self.arena));
    }

    /// Steps over an instruction, and says whether it stays.
    #[inline]
    fn visit(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        stats: &mut Stats,
        inst: &mut MachineInst,
    ) -> bool {
        let Some(equality) = established_by(machine, function, inst) else {
            self.forget_overwritten(machine, function, inst);
            return true;
        };
        if self.holds(equality) {
            match inst.desc.generic {
                Some(Generic::Spill) => stats.spills -= 1,
                Some(Generic::Reload) => stats.reloads -= 1,
                _ => stats.copies -= 1,
            }
            stats.propagated += 1;
            return false;
        }
        if inst.is(Generic::Spill) {
            self.known.retain(|known| known.other != equality.other);
        } else {
            if inst.is(Generic::Reload)
                && let Some(holder) = self.register_with_same_value(machine, equality)
            {
                inst.desc = &generic::COPY;
                function.operands[&*inst][1] = Operand::read(holder);
                stats.reloads -= 1;
                stats.copies += 1;
            }
            self.forget(machine, equality.reg);
        }
        if self.known.len() == MAX_EQUALITIES {
            self.known.remove(0);
        }
        self.known.push(equality);
        true
    }

    fn holds(&self, wanted: Equality) -> bool {
        self.known.iter().any(|known| {
            let is_same = known.reg == wanted.reg && known.other == wanted.other;
            let is_mirrored =
                wanted.other == Other::Reg(known.reg) && known.other == Other::Reg(wanted.reg);
            known.bits == wanted.bits && (is_same || is_mirrored)
        })
    }

    /// A register that holds what a reload reads, and from which a plain copy can take it.
    fn register_with_same_value(&self, machine: &Machine, reload: Equality) -> Option<Reg> {
        let known =
            self.known.iter().find(|it| it.other == reload.other && it.bits == reload.bits)?;
        let mut classes = machine.target().classes.iter();
        let same_class =
            classes.any(|it| it.members.contains(known.reg) && it.members.contains(reload.reg));
        same_class.then_some(known.reg)
    }

    fn forget(&mut self, machine: &Machine, written: Reg) {
        let units = machine.units(written);
        self.known.retain(|known| (known.units & units).is_empty());
    }

    /// Forgets the equalities that an instruction other than a move may break.
    #[inline]
    fn forget_overwritten(
        &mut self,
        machine: &Machine,
        function: &MachineFunction,
        inst: &MachineInst,
    ) {
        if self.known.is_empty() {
            return;
        }
        for operand in function.operands[inst].iter().rev() {
            match *operand {
                Operand::Clobbers(_) => return self.known.clear(),
                Operand::Slot(slot) => self.known.retain(|known| known.other != Other::Stack(slot)),
                _ => {
                    if let Some(reg) = operand.defined().and_then(|reg| reg.physical()) {
                        self.forget(machine, reg);
                    }
                }
            }
        }
        for &reg in inst.desc.form.clobbers {
            self.forget(machine, reg);
        }
    }
}

/// What holds after `inst`, if it is a copy, a spill or a reload that names no reserved register.
#[inline]
fn established_by(
    machine: &Machine,
    function: &MachineFunction,
    inst: &MachineInst,
) -> Option<Equality> {
    if !matches!(inst.desc.generic?, Generic::Copy | Generic::Spill | Generic::Reload) {
        return None;
    }
    let operands = &function.operands[inst];
    let allocated = |operand: &Operand| {
        operand.reg()?.physical().filter(|&reg| !function.reserved.contains(reg))
    };
    let reg = allocated(&operands[0])?;
    let mut units = machine.units(reg);
    let other = if let Operand::Slot(slot) = operands[1] {
        Other::Stack(slot)
    } else {
        let other = allocated(&operands[1])?;
        units |= machine.units(other);
        Other::Reg(other)
    };
    Some(Equality { reg, other, bits: inst.ty.bits(), units })
}
