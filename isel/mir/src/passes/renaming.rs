//! Gives the registers that come first in a class to the values that are named most often.
//!
//! A target lists first those that its short encodings can name. The allocator hands them out by
//! other concerns, but registers that nothing tells apart can trade places afterwards.

use dagsmith_desc::{Kind, Machine, Place, Reg, RegClass, RegSet, ReturnAddress};
use smallvec::SmallVec;

use crate::{MachineFunction, Operand, Properties};

struct RegisterCounts {
    /// How often each register is an operand that an encoding names.
    mentions: [u32; 128],
    used: RegSet,
    /// The registers that must keep their names.
    pinned: RegSet,
    /// The members of the classes that operands ask for.
    classes: SmallVec<[RegSet; 8]>,
}

/// Renames the registers of an allocated function that asks for small code, and gives the number that changed.
pub fn rename_registers(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let target = machine.target();
    if !function.properties.contains(Properties::OPT_SIZE)
        || !function.inline_asms.is_empty()
        || machine.has_overlapping_registers()
    {
        return 0;
    }
    let counts = RegisterCounts::of(machine, function);
    let saved = RegSet::of(function.convention(machine).callee_saved);
    let spare = counts.classes.iter().fold(RegSet::EMPTY, |all, &class| all | class) - saved;
    let clobbers = function.clobbers.iter().flat_map(|it| [it.whole, it.partly]);
    let sets: SmallVec<[RegSet; 12]> = clobbers.chain([saved]).chain(counts.classes).collect();
    let mut names: [Reg; 128] = std::array::from_fn(|index| Reg(index as u8));
    let mut left = (counts.used | spare) - counts.pinned;
    let mut renamed = 0;
    while let Some(first) = left.iter().next() {
        let side = |alike: RegSet, &set: &RegSet| match set.contains(first) {
            true => alike & set,
            false => alike - set,
        };
        let alike = sets.iter().fold(left, side);
        left = left - alike;
        let holds = |class: &&&RegClass| class.members.covers(alike);
        let Some(class) = target.classes.iter().find(holds) else { continue };
        if (alike & counts.used).is_empty() {
            continue;
        }
        let best: SmallVec<[Reg; 32]> =
            class.order.iter().copied().filter(|&reg| alike.contains(reg)).collect();
        let mut busiest = best.clone();
        busiest.sort_by_key(|reg| !counts.mentions[reg.index()]);
        for (old, new) in busiest.into_iter().zip(best) {
            names[old.index()] = new;
            renamed += u32::from(old != new && counts.used.contains(old));
        }
    }
    if renamed > 0 {
        for operand in function.operands.all_mut() {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.physical()
            {
                operand.reg = names[reg.index()].into();
            }
        }
    }
    renamed
}

impl RegisterCounts {
    fn of(machine: &Machine, function: &MachineFunction) -> RegisterCounts {
        let mut pinned = function.reserved | machine.reserved();
        if let ReturnAddress::Register(link) = machine.target().frame.return_address {
            pinned.insert(link);
        }
        let mut mentions = [0; 128];
        let mut classes = SmallVec::<[RegSet; 8]>::new();
        let mut unnamed = RegSet::EMPTY;
        let mut last_class = None;
        for &block in &function.layout {
            pinned |= function[block].live_ins;
            for inst in &function[block].insts {
                let form = inst.desc.form;
                let operands = &function.operands[inst];
                let physical = |operand: &Operand| operand.reg()?.physical();
                if operands.len() > form.operands.len() {
                    let others: RegSet =
                        operands[form.operands.len()..].iter().filter_map(physical).collect();
                    unnamed |= others;
                    if inst.desc.generic.is_none() {
                        pinned |= others;
                    }
                }
                pinned |= RegSet::of(form.clobbers);
                for (operand, declared) in operands.iter().zip(form.operands) {
                    let Some(reg) = physical(operand) else { continue };
                    match (declared.kind, declared.place) {
                        (_, Place::Fixed(_)) | (Kind::Imm(_), _) => pinned.insert(reg),
                        (Kind::Reg(class), _) => {
                            mentions[reg.index()] += 1;
                            if last_class.replace(class) != Some(class)
                                && !classes.contains(&class.members)
                            {
                                classes.push(class.members);
                            }
                        }
                    }
                }
            }
        }
        let all = classes.iter().fold(RegSet::EMPTY, |all, &class| all | class);
        let named: RegSet = all.iter().filter(|reg| mentions[reg.index()] > 0).collect();
        RegisterCounts { mentions, used: named | unnamed, pinned, classes }
    }
}
