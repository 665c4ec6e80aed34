//! Removes the moves that earlier moves, in their block or on the one way to it, make needless.
//!
//! The parts of a family choose their registers apart from one another, so one often reloads what
//! another has left in a register. And an argument that was saved is often passed on as it came.

use dagsmith_desc::{Generic, Machine, Reg, RegSet};
use dagsmith_mir::{MachineFunction, MachineInst, Operand, SlotId};

use crate::Stats;
use crate::line::Span;

/// Only the latest facts are kept, which bounds the cost of an instruction.
const MOST_FACTS: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Twin {
    Reg(Reg),
    Slot(SlotId),
}

/// The low `bits` of a register are those of its twin.
#[derive(Clone, Copy)]
struct Fact {
    reg: Reg,
    twin: Twin,
    bits: u32,
    /// The units of its registers.
    units: RegSet,
}

struct Facts<'a> {
    machine: &'a Machine,
    facts: &'a mut Vec<Fact>,
}

/// What holds in the block at hand, and at the end of each earlier one.
#[derive(Default)]
pub(crate) struct Propagation {
    current: Vec<Fact>,
    earlier: Vec<Fact>,
    spans: Vec<Span>,
}

impl Propagation {
    pub fn reset(&mut self) {
        self.earlier.clear();
        self.spans.clear();
    }

    /// Starts the next block, with what holds after its only predecessor. True if that is anything.
    #[inline]
    pub fn enter(&mut self, source: Option<u32>) -> bool {
        let span = source.and_then(|source| self.spans.get(source as usize));
        self.current.clear();
        if let Some(span) = span.filter(|span| !span.is_empty()) {
            self.current.extend_from_slice(&self.earlier[span.indices()]);
        }
        !self.current.is_empty()
    }

    #[inline]
    pub fn leave(&mut self) {
        let first = self.earlier.len();
        self.current.iter().for_each(|&fact| self.earlier.push(fact));
        self.spans.push(Span::since(first, &self.earlier));
    }

    /// Goes through the instructions of the block at hand.
    pub fn propagate(
        &mut self,
        machine: &Machine,
        function: &mut MachineFunction,
        insts: &mut Vec<MachineInst>,
        stats: &mut Stats,
    ) {
        let mut facts = Facts { machine, facts: &mut self.current };
        insts.retain_mut(|inst| {
            let Some(fact) = fact_of(machine, function, inst) else {
                facts.step_over(function, inst);
                return true;
            };
            if facts.knows(fact) {
                *counter(stats, inst) -= 1;
                stats.propagated += 1;
                return false;
            }
            if inst.is(Generic::Spill) {
                facts.facts.retain(|known| known.twin != fact.twin);
            } else {
                if let Some(holder) = facts.holder(fact).filter(|_| inst.is(Generic::Reload)) {
                    *inst = function.operands.copy(
                        inst.ty,
                        fact.reg.into(),
                        holder.into(),
                        inst.origin,
                    );
                    (stats.reloads, stats.copies) = (stats.reloads - 1, stats.copies + 1);
                }
                facts.forget(fact.reg);
            }
            facts.learn(fact);
            true
        });
    }
}

fn counter<'a>(stats: &'a mut Stats, inst: &MachineInst) -> &'a mut u32 {
    match inst.desc.generic {
        Some(Generic::Spill) => &mut stats.spills,
        Some(Generic::Reload) => &mut stats.reloads,
        _ => &mut stats.copies,
    }
}

/// What holds after a copy, a spill or a reload.
#[inline]
fn fact_of(machine: &Machine, function: &MachineFunction, inst: &MachineInst) -> Option<Fact> {
    if !matches!(inst.desc.generic?, Generic::Copy | Generic::Spill | Generic::Reload) {
        return None;
    }
    let operands = &function.operands[inst];
    let allocated = |operand: &Operand| {
        operand.reg()?.physical().filter(|&reg| !function.reserved.contains(reg))
    };
    let twin = match operands[1] {
        Operand::Slot(slot) => Twin::Slot(slot),
        _ => Twin::Reg(allocated(&operands[1])?),
    };
    let reg = allocated(&operands[0])?;
    let units = machine.units(reg)
        | if let Twin::Reg(twin) = twin { machine.units(twin) } else { RegSet::EMPTY };
    Some(Fact { reg, twin, bits: inst.ty.bits(), units })
}

impl Facts<'_> {
    fn knows(&self, fact: Fact) -> bool {
        self.facts.iter().any(|known| {
            let mirrored = fact.twin == Twin::Reg(known.reg) && known.twin == Twin::Reg(fact.reg);
            known.bits == fact.bits
                && (mirrored || known.reg == fact.reg && known.twin == fact.twin)
        })
    }

    /// A register that holds what a reload reads, and that a plain copy can take it from.
    fn holder(&self, fact: Fact) -> Option<Reg> {
        let known =
            self.facts.iter().find(|known| known.twin == fact.twin && known.bits == fact.bits)?;
        let mut classes = self.machine.target().classes.iter();
        classes
            .any(|class| class.members.contains(known.reg) && class.members.contains(fact.reg))
            .then_some(known.reg)
    }

    fn learn(&mut self, fact: Fact) {
        if self.facts.len() == MOST_FACTS {
            self.facts.remove(0);
        }
        self.facts.push(fact);
    }

    fn forget(&mut self, written: Reg) {
        let units = self.machine.units(written);
        self.facts.retain(|known| (known.units & units).is_empty());
    }

    #[inline]
    fn step_over(&mut self, function: &MachineFunction, inst: &MachineInst) {
        if self.facts.is_empty() {
            return;
        }
        for operand in function.operands[inst].iter().rev() {
            match *operand {
                Operand::Clobbers(_) => return self.facts.clear(),
                Operand::Slot(slot) => self.facts.retain(|known| known.twin != Twin::Slot(slot)),
                _ => operand
                    .defined()
                    .and_then(|reg| reg.physical())
                    .into_iter()
                    .for_each(|reg| self.forget(reg)),
            }
        }
        inst.desc.form.clobbers.iter().for_each(|&reg| self.forget(reg));
    }
}
