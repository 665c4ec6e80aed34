//! Joins an access with a neighbour that uses the same base, where the machine has one instruction
//! for both: a pair of loads or stores, or an access that also steps its base.
//!
//! The target says what two instructions fuse to. This pass finds those that can be brought together.

use dagsmith_desc::{Effects, Generic, Machine, McInst, RegSet};

use crate::{InstFlags, MachineFunction, MachineInst, Operand, OperandPool, Role};

/// How far apart two instructions may stand.
const WINDOW: usize = 12;

const MEMORY: Effects = Effects::LOADS.union(Effects::STORES);

/// An instruction, with the register units that it reads and writes.
#[derive(Clone, Copy)]
struct Candidate {
    inst: MachineInst,
    reads: RegSet,
    writes: RegSet,
    /// Those that it may use as a base, or step.
    bases: RegSet,
    is_fixed: bool,
}

struct Fuser<'a> {
    machine: &'a Machine,
    operands: &'a mut OperandPool,
    fuse: fn(&McInst, &McInst) -> Option<McInst>,
    /// The instructions that are still to be looked at, last first.
    rest: Vec<Candidate>,
}

/// Fuses what [`Hooks::fuse`](dagsmith_desc::Hooks::fuse) can, and gives the number of instructions saved.
#[doc(alias = "LoadStoreOptimizer")]
pub fn fuse_accesses(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let Some(fuse) = machine.target().hooks.fuse else { return 0 };
    let mut fuser = Fuser { machine, operands: &mut function.operands, fuse, rest: Vec::new() };
    let mut saved = 0;
    for block in &function.layout {
        let insts = &mut function.blocks[block.index()].insts;
        if insts.iter().any(|inst| inst.has(MEMORY)) {
            saved += fuser.run(insts);
        }
    }
    saved
}

impl Fuser<'_> {
    fn run(&mut self, insts: &mut Vec<MachineInst>) -> u32 {
        let before = insts.len();
        for inst in insts.drain(..).rev() {
            self.rest.push(self.candidate(inst));
        }
        while let Some(first) = self.rest.pop() {
            if !self.fuse_with_later(first) {
                insts.push(first.inst);
            }
        }
        (before - insts.len()) as u32
    }

    fn candidate(&self, inst: MachineInst) -> Candidate {
        let is_fixed = !(inst.desc.effects - MEMORY - Effects::FUSED).is_empty()
            || inst.flags.contains(InstFlags::VOLATILE)
            || self.machine.is_narrow()
                && self.machine.flags_written(inst.desc) != 0
                && !inst.flags.contains(InstFlags::DEAD_FLAGS);
        let none = RegSet::EMPTY;
        let writes = RegSet::of(inst.desc.form.clobbers);
        let mut candidate = Candidate { inst, reads: none, writes, bases: none, is_fixed };
        for operand in &self.operands[&inst] {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.physical()
            {
                let set = if operand.role == Role::Use {
                    &mut candidate.reads
                } else {
                    &mut candidate.writes
                };
                *set |= self.machine.units(reg);
            }
        }
        candidate.bases =
            if inst.has(MEMORY) { candidate.reads } else { candidate.reads & candidate.writes };
        candidate
    }

    /// Puts `first` and a later instruction back as one, in the place of either.
    fn fuse_with_later(&mut self, first: Candidate) -> bool {
        if first.is_fixed || first.bases.is_empty() {
            return false;
        }
        for at in (self.rest.len().saturating_sub(WINDOW)..self.rest.len()).rev() {
            let second = &self.rest[at];
            if second.is_fixed && !second.is_unwind_rule() {
                break;
            } else if (first.bases & second.bases).is_empty() || second.is_fixed {
                continue;
            }
            let second = *second;
            let Some(fused) = self.ask(&first, &second) else { continue };
            let passes_all = |candidate: &Candidate| {
                self.rest[at + 1..].iter().all(|other| self.passes(candidate, other))
            };
            let rises = passes_all(&second);
            if rises || passes_all(&first) {
                let mut inst = self.operands.inst(fused.inst, &fused.operands, first.inst.origin);
                inst.flags = first.inst.flags & second.inst.flags;
                self.operands.inherit(&inst, &first.inst);
                self.operands.inherit(&inst, &second.inst);
                self.rest[at] = self.candidate(inst);
                if rises {
                    self.rest[at..].rotate_left(1);
                }
                return true;
            }
        }
        false
    }

    fn ask(&self, first: &Candidate, second: &Candidate) -> Option<McInst> {
        let [one, other] = [first, second].map(|candidate| candidate.inst.desc.effects & MEMORY);
        if (one | other).is_empty() || one | other == MEMORY {
            return None;
        }
        let whole = |candidate: &Candidate| McInst {
            inst: candidate.inst.desc,
            operands: smallvec::SmallVec::from_slice(&self.operands[&candidate.inst]),
        };
        (self.fuse)(&whole(first), &whole(second)).filter(|fused| self.machine.has_inst(fused.inst))
    }

    /// Whether `candidate` may move to the other side of `other`.
    fn passes(&self, candidate: &Candidate, other: &Candidate) -> bool {
        if other.is_unwind_rule() {
            return candidate.writes.is_empty()
                && candidate.inst.flags.contains(InstFlags::PROLOGUE);
        }
        // Whatever lies below the stack pointer may be overwritten at any time.
        let stack_pointer = self.machine.target().frame.stack_pointer;
        let stores = |candidate: &Candidate| {
            candidate.inst.has(Effects::STORES) || candidate.writes.contains(stack_pointer)
        };
        let conflicts = |a: &Candidate, b: &Candidate| stores(a) && b.inst.has(MEMORY);
        (candidate.reads & other.writes | candidate.writes & (other.reads | other.writes))
            .is_empty()
            && (!conflicts(candidate, other) && !conflicts(other, candidate)
                || self.are_apart(candidate, other))
    }

    /// Whether two accesses are to different bytes near one base, which nothing between them changes.
    fn are_apart(&self, a: &Candidate, b: &Candidate) -> bool {
        let byte_range = |candidate: &Candidate| {
            let desc = candidate.inst.desc;
            let operands = &self.operands[&candidate.inst];
            let ty = desc.accessed()?;
            let (base, offset) = desc.address_operands()?;
            let start = operands[offset].imm()?;
            Some((operands[base].reg()?, start, start + i64::from(ty.bytes())))
        };
        byte_range(a).zip(byte_range(b)).is_some_and(|((base, start, end), (other, from, to))| {
            base == other && (end <= from || to <= start)
        })
    }
}

impl Candidate {
    fn is_unwind_rule(&self) -> bool {
        self.inst.is(Generic::CfiCfa)
    }
}
