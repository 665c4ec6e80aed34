//! Makes the instructions for copies, spills, reloads and rematerialisations, and counts them.

use dagsmith_desc::{Generic, Machine, Reg, Ty, generic};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, Origin};

use crate::model::{FunctionInfo, InstIndex, Location, SlotIndex};
use crate::observe::{EmittedMove, MoveCause};
use crate::options::Stats;

pub(super) struct Emitter<'a> {
    pub machine: &'a Machine,
    pub info: &'a FunctionInfo,
    pub function: &'a mut MachineFunction,
    pub stats: &'a mut Stats,
    /// The new instructions of the block that is being rewritten.
    pub insts: Vec<MachineInst>,
    /// The IR instruction to which new instructions are attributed.
    pub origin: Origin,
    /// Under an observer, the moves so far.
    pub emitted: Option<&'a mut Vec<EmittedMove>>,
}

impl Emitter<'_> {
    /// Notes for the observer that the instructions from `first` on make one move.
    #[cold]
    pub fn note_move(
        &mut self,
        first: usize,
        before: InstIndex,
        between: [SlotIndex; 2],
        cause: MoveCause,
    ) {
        if let Some(emitted) = &mut self.emitted {
            let note = |&inst| EmittedMove { inst, before, between, cause };
            emitted.extend(self.insts[first..].iter().map(note));
        }
    }

    /// Brings a value of type `ty` into a register.
    #[doc(alias("copyPhysReg", "loadRegFromStackSlot", "reMaterialize"))]
    pub fn load(&mut self, to: Reg, from: Location, ty: Ty) {
        let pool = &mut self.function.operands;
        let inst = match from {
            Location::Reg(from) if from == to => return,
            Location::Reg(from) => {
                self.stats.copies += 1;
                pool.copy(ty, to.into(), from.into(), self.origin)
            }
            Location::Stack(slot, stored) => {
                self.stats.reloads += 1;
                let operands = [Operand::write(to), Operand::Slot(slot)];
                let mut inst = pool.inst(&generic::RELOAD, &operands, self.origin);
                inst.ty = stored;
                inst
            }
            Location::Remat(remat) => {
                self.stats.remats += 1;
                let mut inst = pool.duplicate(&self.info.vregs.remats[remat].inst);
                if let Operand::Reg(result) = &mut pool[&inst][0] {
                    result.reg = to.into();
                }
                if inst.is(Generic::Copy) {
                    inst.ty = ty;
                }
                inst.origin = self.origin;
                inst
            }
        };
        self.insts.push(inst);
    }

    /// Stores a register, unless its value is one that is rematerialised.
    #[doc(alias = "storeRegToStackSlot")]
    pub fn store(&mut self, to: Location, from: Reg) {
        if let Location::Stack(slot, ty) = to {
            self.stats.spills += 1;
            let operands = [Operand::read(from), Operand::Slot(slot)];
            let mut inst = self.function.operands.inst(&generic::SPILL, &operands, self.origin);
            inst.ty = ty;
            self.insts.push(inst);
        }
    }
}
