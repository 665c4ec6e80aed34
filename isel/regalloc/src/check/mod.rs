//! Proves that an allocated function reads the values that it read in SSA form.
//!
//! The checker knows nothing of intervals or of the allocator's decisions. It notes what each
//! instruction means before allocation, and then runs the allocated code on symbols, along all paths
//! at once, keeping for each register and slot the values that it is sure to hold.
//!
//! ```text
//! before            after                   what is sure afterwards
//! %1 = LW ...       $r0 = LW ...            $r0: v1
//!                   SPILL $r0, slot         $r0: v1, slot: v1
//! CALL f            CALL f                  slot: v1
//! SW %1, ...        SW $r0, ...             a fault: $r0 may not hold v1
//! ```
//!
//! Where paths meet, only what is sure on all of them remains.

mod contents;
mod meaning;

use std::collections::BTreeSet;

use dagsmith_desc::{Effects, Generic, Machine, Reg, generic};
use dagsmith_mir::{
    Analysis, BlockId, MachineFunction, MachineInst, Operand, Origin, RegOperand, Role,
};

use contents::{Contents, Holder};
pub(crate) use meaning::Meaning;
use meaning::{FixedInst, InstKind};

use crate::options::Error;
use crate::pairs::symmetric_inputs;
use crate::prepare::commuting_inputs;

struct Checker<'a> {
    machine: &'a Machine,
    function: &'a MachineFunction,
    meaning: &'a Meaning,
}

impl Meaning {
    /// Checks `function` against what it meant before it was allocated.
    pub fn check(&self, machine: &Machine, function: &MachineFunction) -> Result<(), Error> {
        let checker = Checker { machine, function, meaning: self };
        let registers = (0..machine.target().registers.len()).map(|index| Reg(index as u8));
        let units = registers.map(|reg| machine.units(reg).len() as u8).max().unwrap_or(1);
        let mut analysis = Analysis::default();
        analysis.update(function);
        let order: Vec<BlockId> = analysis.order().collect();
        let position = |block: BlockId| analysis.cfg().position(block.0).unwrap_or(0) as usize;
        let mut entries: Vec<Option<Contents>> = vec![None; order.len()];
        entries[0] = Some(Contents::default());
        // What is sure only shrinks, so a fault that is found on the way is one at the end.
        let mut work = BTreeSet::from([0]);
        let mut next = 0;
        while let Some(&index) = work.range(next..).next().or(work.first()) {
            work.remove(&index);
            next = index + 1;
            let block = order[index];
            let mut contents = entries[index].clone().unwrap_or_default();
            checker.run(block, &mut contents)?;
            let is_new = self.block(block).is_none();
            let source = analysis.only_predecessor(block).filter(|_| is_new).unwrap_or(block);
            for edge in &function[block].successors {
                let mut contents = contents.clone();
                if let Some(target) = self.block(edge.to) {
                    contents.enter(
                        units,
                        target
                            .phis
                            .iter()
                            .filter_map(|phi| Some((phi.result, *phi.inputs.get(&source)?))),
                    );
                }
                let changed = match &mut entries[position(edge.to)] {
                    Some(entry) => entry.meet(&contents),
                    unseen => unseen.replace(contents).is_none(),
                };
                work.extend(changed.then(|| position(edge.to)));
            }
        }
        Ok(())
    }
}

impl Checker<'_> {
    fn run(&self, block: BlockId, contents: &mut Contents) -> Result<(), Error> {
        let before = self.meaning.block(block);
        for &(reg, value) in before.map_or(&[][..], |before| &before.live_ins) {
            contents.define(self.machine, reg, Some(value));
        }
        let mut fixed_insts = before.map_or(&[][..], |before| &before.fixed_insts).iter();
        for inst in &self.function[block].insts {
            let operands = &self.function.operands[inst];
            let kind = self.meaning.kind(self.machine, inst, operands);
            let done = match kind {
                InstKind::Fixed if before.is_none() && inst.has(Effects::JUMP) => Ok(()),
                InstKind::Fixed => match fixed_insts.next() {
                    Some(original) if original.desc == inst.desc => {
                        self.run_fixed(original, operands, contents)
                    }
                    _ => Err("it was not here before".into()),
                },
                _ => self.transfer(kind, inst, operands, contents),
            };
            done.map_err(|what| fault(block, inst.desc.name, inst.origin, &what))?;
        }
        fixed_insts.next().map_or(Ok(()), |original| {
            Err(fault(block, original.desc.name, original.origin, "it was lost"))
        })
    }

    /// Runs an instruction that the allocator is free to add or remove.
    fn transfer(
        &self,
        kind: InstKind,
        inst: &MachineInst,
        operands: &[Operand],
        contents: &mut Contents,
    ) -> Result<(), String> {
        let holder = |operand: &Operand| match operand {
            Operand::Slot(slot) => Ok(Holder::Slot(*slot)),
            _ => physical(operand).map(Holder::Reg),
        };
        if inst.is(Generic::Spill) {
            self.check_slot(inst, &operands[1])?;
            let source = physical(&operands[0])?;
            if self.machine.is_constant(source) {
                contents.define(
                    self.machine,
                    source,
                    self.meaning.constant(&generic::COPY, &operands[..1]),
                );
            }
            contents.copy(
                self.machine,
                holder(&operands[1])?,
                holder(&operands[0])?,
                inst.ty.bits(),
            );
            return Ok(());
        }
        let result = physical(&operands[0])?;
        if self.function.reserved.contains(result) && !inst.is(Generic::ImplicitDef) {
            return Err("it writes a reserved register".into());
        }
        match kind {
            InstKind::Copy => contents.copy(
                self.machine,
                Holder::Reg(result),
                holder(&operands[1])?,
                inst.ty.bits(),
            ),
            InstKind::Constant => contents.define(
                self.machine,
                result,
                self.meaning.constant(inst.desc, &operands[1..]),
            ),
            _ => contents.define(self.machine, result, None),
        }
        Ok(())
    }

    fn check_slot(&self, inst: &MachineInst, slot: &Operand) -> Result<(), String> {
        match slot {
            Operand::Slot(slot)
                if self.function.frame.slots[slot.index()].size >= inst.ty.bytes().into() =>
            {
                Ok(())
            }
            _ => Err("its slot is too small".into()),
        }
    }

    fn run_fixed(
        &self,
        original: &FixedInst,
        operands: &[Operand],
        contents: &mut Contents,
    ) -> Result<(), String> {
        let in_order = |index| index;
        if let Err(fault) = self.check_operands(original, operands, contents, in_order) {
            let inputs =
                commuting_inputs(original.desc).or_else(|| symmetric_inputs(original.desc));
            let [first, second] = inputs.ok_or_else(|| fault.clone())?;
            let swapped = |index| {
                if index == first {
                    second
                } else if index == second {
                    first
                } else {
                    index
                }
            };
            self.check_operands(original, operands, contents, swapped).map_err(|_| fault)?;
        }
        for &reg in original.desc.form.clobbers {
            contents.define(self.machine, reg, None);
        }
        for operand in operands {
            if let Operand::Clobbers(kind) = *operand {
                contents.clobber(self.machine, &self.function.clobbers[kind as usize]);
            }
        }
        for &(index, value) in &original.outputs {
            contents.define(self.machine, physical(&operands[index])?, Some(value));
        }
        Ok(())
    }

    /// `moved` says where each operand of the original stands now.
    fn check_operands(
        &self,
        original: &FixedInst,
        operands: &[Operand],
        contents: &Contents,
        moved: impl Fn(usize) -> usize,
    ) -> Result<(), String> {
        if operands.len() != original.operands.len() {
            return Err("it has another number of operands".into());
        }
        for (index, before) in original.operands.iter().enumerate() {
            let now = &operands[moved(index)];
            let agrees = match (before, now) {
                (Operand::Reg(before), _) if before.reg.is_virtual() => {
                    !self.function.reserved.contains(physical(now)?)
                }
                (Operand::Block(before), Operand::Block(now))
                    if self.meaning.block(*now).is_none() =>
                {
                    self.function[*now].successors[0].to == *before
                }
                _ => before == now,
            };
            if !agrees {
                return Err(format!(
                    "operand {index} is not what it was, or is a reserved register"
                ));
            }
        }
        for &(index, wanted) in &original.inputs {
            let reg = physical(&operands[moved(index)])?;
            let name = self.machine.reg(reg).name;
            if !contents.holds(self.machine, reg, wanted) {
                let what = original.operands[index].reg().and_then(|reg| reg.virtual_index());
                let what =
                    what.map_or("the value that was put there".into(), |index| format!("%{index}"));
                return Err(format!("operand {index} reads ${name}, which may not hold {what}"));
            }
            if self.is_written_early(original, operands, moved(index), reg) {
                return Err(format!(
                    "operand {index} reads ${name}, which it overwrites too early"
                ));
            }
        }
        Ok(())
    }

    fn is_written_early(
        &self,
        original: &FixedInst,
        operands: &[Operand],
        input: usize,
        reg: Reg,
    ) -> bool {
        let overlaps =
            |other: Reg| !(self.machine.units(other) & self.machine.units(reg)).is_empty();
        let was_chosen = original.operands[input].reg().is_some_and(|reg| reg.is_virtual());
        operands.iter().any(|operand| match *operand {
            Operand::Reg(RegOperand { reg, role: Role::EarlyDef, tied }) => {
                tied.map(usize::from) != Some(input) && reg.physical().is_some_and(overlaps)
            }
            Operand::Clobbers(kind)
                if was_chosen && !original.desc.effects.contains(Effects::CALL) =>
            {
                self.function.clobbers[kind as usize].whole.iter().any(overlaps)
            }
            _ => false,
        })
    }
}

fn physical(operand: &Operand) -> Result<Reg, String> {
    operand.reg().and_then(|reg| reg.physical()).ok_or_else(|| "an operand has no register".into())
}

fn fault(block: BlockId, name: &str, origin: Origin, what: &str) -> Error {
    Error {
        origin,
        message: format!("the register allocation is wrong: bb{}: {name}: {what}", block.0),
    }
}
