//! Which physical registers may be read after the start of each block, once the frame is lowered.

use dagsmith_desc::{Effects, Generic, Machine, RegSet, ReturnAddress};

use crate::{BlockId, MachineFunction, MachineInst, Operand, Properties, Role};

const EVERY_REGISTER: RegSet = RegSet(u128::MAX);

/// For each block, the register units that are live on entry. Reserved ones always are.
pub(super) fn live_in(machine: &Machine, function: &MachineFunction) -> Vec<RegSet> {
    let count = function.blocks.len();
    let always = machine.units_of(function.reserved | machine.reserved());
    let owed = owed_to_caller(machine, function);
    let mut live_in = vec![always; count];
    let mut written = vec![RegSet::EMPTY; count];
    let mut predecessors = vec![Vec::<BlockId>::new(); count];
    for &block in &function.layout {
        let mut read = RegSet::EMPTY;
        for inst in function[block].insts.iter().rev() {
            let (reads, writes) = accesses(machine, function, inst);
            let owed = if inst.has(Effects::RETURN) { owed } else { RegSet::EMPTY };
            read = (read - writes) | reads | owed;
            // What a terminator writes may not be written on every way out.
            if !inst.is_terminator() {
                written[block.index()] |= writes;
            }
        }
        live_in[block.index()] |= read;
        for edge in &function[block].successors {
            predecessors[edge.to.index()].push(block);
        }
    }
    let mut work = function.layout.clone();
    while let Some(block) = work.pop() {
        for &before in &predecessors[block.index()] {
            let through = live_in[block.index()] - written[before.index()];
            if !live_in[before.index()].covers(through) {
                live_in[before.index()] |= through;
                work.push(before);
            }
        }
    }
    live_in
}

/// What a return reads besides its result.
fn owed_to_caller(machine: &Machine, function: &MachineFunction) -> RegSet {
    if function.properties.intersects(Properties::KEEPS_EVERY_REGISTER) {
        return EVERY_REGISTER;
    }
    let mut owed = RegSet::of(function.convention(machine).callee_saved);
    if let ReturnAddress::Register(link) = machine.target().frame.return_address {
        owed.insert(link);
    }
    machine.units_of(owed)
}

/// The units that `inst` may read, and those in which it leaves nothing of what they held.
fn accesses(machine: &Machine, function: &MachineFunction, inst: &MachineInst) -> (RegSet, RegSet) {
    match inst.desc.generic {
        Some(Generic::InlineAsm) => return (EVERY_REGISTER, RegSet::EMPTY),
        Some(_) => return (RegSet::EMPTY, RegSet::EMPTY),
        None => {}
    }
    let operands = &function.operands[inst];
    let timing = machine.timing(inst.desc, operands);
    let mut reads = timing.reads;
    let mut writes = timing.outputs;
    for operand in operands.iter().skip(inst.desc.form.operands.len()) {
        match *operand {
            Operand::Reg(operand) if let Some(reg) = operand.reg.physical() => {
                *(if operand.role == Role::Use { &mut reads } else { &mut writes }) |=
                    machine.units(reg);
            }
            Operand::Clobbers(index) => {
                let lost = function.clobbers[index as usize].whole;
                // Of a register that is made of others, a part may survive.
                writes |= lost.iter().filter(|&reg| machine.reg(reg).parts.is_empty()).collect();
            }
            _ => {}
        }
    }
    (reads, writes)
}
