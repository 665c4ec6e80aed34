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
struct Item {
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
    rest: Vec<Item>,
}

/// Fuses what [`Hooks::fuse`](dagsmith_desc::Hooks::fuse) can, and gives the number of instructions saved.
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
            self.rest.push(self.item(inst));
        }
        while let Some(first) = self.rest.pop() {
            if !self.fuse_with_later(first) {
                insts.push(first.inst);
            }
        }
        (before - insts.len()) as u32
    }

    fn item(&self, inst: MachineInst) -> Item {
        let is_fixed = !(inst.desc.effects - MEMORY - Effects::FUSED).is_empty()
            || inst.flags.contains(InstFlags::VOLATILE);
        let (none, writes) = (RegSet::EMPTY, RegSet::of(inst.desc.form.clobbers));
        let mut item = Item { inst, reads: none, writes, bases: none, is_fixed };
        for operand in &self.operands[&inst] {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.physical()
            {
                let set =
                    if operand.role == Role::Use { &mut item.reads } else { &mut item.writes };
                *set |= self.machine.units(reg);
            }
        }
        item.bases = if inst.has(MEMORY) { item.reads } else { item.reads & item.writes };
        item
    }

    /// Puts `first` and a later instruction back as one, in the place of either.
    fn fuse_with_later(&mut self, first: Item) -> bool {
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
            let passes_all =
                |item: &Item| self.rest[at + 1..].iter().all(|other| self.passes(item, other));
            let rises = passes_all(&second);
            if rises || passes_all(&first) {
                let mut inst = self.operands.inst(fused.inst, &fused.operands, first.inst.origin);
                inst.flags = first.inst.flags & second.inst.flags;
                self.rest[at] = self.item(inst);
                if rises {
                    self.rest[at..].rotate_left(1);
                }
                return true;
            }
        }
        false
    }

    fn ask(&self, first: &Item, second: &Item) -> Option<McInst> {
        let [one, other] = [first, second].map(|item| item.inst.desc.effects & MEMORY);
        if (one | other).is_empty() || one | other == MEMORY {
            return None;
        }
        let whole = |item: &Item| McInst {
            inst: item.inst.desc,
            operands: smallvec::SmallVec::from_slice(&self.operands[&item.inst]),
        };
        (self.fuse)(&whole(first), &whole(second)).filter(|fused| self.machine.has_inst(fused.inst))
    }

    /// Whether `item` may move to the other side of `other`.
    fn passes(&self, item: &Item, other: &Item) -> bool {
        if other.is_unwind_rule() {
            return item.writes.is_empty() && item.inst.flags.contains(InstFlags::PROLOGUE);
        }
        // Whatever lies below the stack pointer may be overwritten at any time.
        let stack_pointer = self.machine.target().frame.stack_pointer;
        let stores =
            |item: &Item| item.inst.has(Effects::STORES) || item.writes.contains(stack_pointer);
        let conflicts = |a: &Item, b: &Item| stores(a) && b.inst.has(MEMORY);
        (item.reads & other.writes | item.writes & (other.reads | other.writes)).is_empty()
            && (!conflicts(item, other) && !conflicts(other, item) || self.are_apart(item, other))
    }

    /// Whether two accesses are to different bytes near one base, which nothing between them changes.
    fn are_apart(&self, a: &Item, b: &Item) -> bool {
        let span = |item: &Item| {
            let (desc, operands) = (item.inst.desc, &self.operands[&item.inst]);
            let (ty, (base, offset)) = (desc.accessed()?, desc.address_operands()?);
            let start = operands[offset].imm()?;
            Some((operands[base].reg()?, start, start + i64::from(ty.bytes())))
        };
        span(a).zip(span(b)).is_some_and(|((base, start, end), (other, from, to))| {
            base == other && (end <= from || to <= start)
        })
    }
}

impl Item {
    fn is_unwind_rule(&self) -> bool {
        self.inst.is(Generic::CfiCfa)
    }
}
