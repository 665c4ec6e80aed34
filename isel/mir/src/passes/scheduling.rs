//! A list scheduler for cores that issue in order: it puts other work between a load and the first
//! use of its value.
//!
//! It runs after allocation, so it adds no instruction and no register. It looks only a few
//! instructions ahead, and only at the stretches of a block that would stall.

use dagsmith_desc::{Effects, Machine, RegSet};
use smallvec::SmallVec;

use crate::{InstFlags, MachineFunction, MachineInst, Operand, OperandPool, Role};

/// How many instructions are candidates for the next cycle.
const WINDOW: usize = 6;

/// What decides an instruction's place. Registers are sets of units.
#[derive(Clone, Copy)]
struct Item {
    inst: MachineInst,
    reads: RegSet,
    writes: RegSet,
}

/// Reorders instructions to hide the latency of loads, and gives the number that moved ahead.
pub fn schedule_loads(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let latency = (machine.target().hooks.load_latency)(machine) as usize;
    if latency < 2 {
        return 0;
    }
    let stack_pointer = Operand::write(machine.target().frame.stack_pointer);
    let (mut moved, mut items) = (0, Vec::new());
    for block in &function.layout {
        let operands = &function.operands;
        // An access must stay on its side of whatever opens or closes the frame.
        let is_fixed = |inst: &MachineInst| {
            !(inst.desc.effects - Effects::LOADS - Effects::STORES).is_empty()
                || inst.flags.intersects(InstFlags::VOLATILE | InstFlags::PROLOGUE)
                || operands[inst]
                    .iter()
                    .take(inst.desc.form.outputs.into())
                    .any(|output| output.reg() == stack_pointer.reg())
                || inst.desc.form.clobbers.contains(&machine.target().frame.stack_pointer)
        };
        for stretch in function.blocks[block.index()].insts.split_inclusive_mut(is_fixed) {
            if stretch.len() > 2
                && stretch.windows(2).any(|pair| stalls(operands, &pair[0], &pair[1]))
            {
                let movable = stretch.len() - usize::from(is_fixed(&stretch[stretch.len() - 1]));
                moved += schedule(machine, operands, &mut stretch[..movable], latency, &mut items);
            }
        }
    }
    moved
}

#[inline]
fn stalls(operands: &OperandPool, first: &MachineInst, second: &MachineInst) -> bool {
    first.has(Effects::LOADS)
        && operands[first].first().and_then(Operand::defined).is_some_and(|loaded| {
            operands[second].iter().any(|operand| operand.used() == Some(loaded))
        })
}

fn schedule(
    machine: &Machine,
    operands: &OperandPool,
    insts: &mut [MachineInst],
    latency: usize,
    items: &mut Vec<Item>,
) -> u32 {
    items.clear();
    items.extend(insts.iter().map(|inst| Item::new(machine, operands, inst)));
    // What the loads of the last cycles have yet to deliver, as a ring.
    let mut in_flight: SmallVec<[RegSet; 4]> = smallvec::smallvec![RegSet::EMPTY; latency - 1];
    let (in_flight, mut oldest, mut moved) = (&mut in_flight[..], 0, 0);
    for (position, inst) in insts.iter_mut().enumerate() {
        let end = items.len().min(position + WINDOW);
        let window = &mut items[position..end];
        let choice = choose(window, in_flight.iter().fold(RegSet::EMPTY, |all, &regs| all | regs));
        (0..choice).rev().for_each(|at| window.swap(at, at + 1));
        *inst = window[0].inst;
        in_flight[oldest] = if inst.has(Effects::LOADS) { window[0].writes } else { RegSet::EMPTY };
        oldest = if oldest + 1 == in_flight.len() { 0 } else { oldest + 1 };
        moved += u32::from(choice > 0);
    }
    moved
}

/// The first load that can issue now, or else the first of any instruction, or else the first.
fn choose(window: &[Item], awaited: RegSet) -> usize {
    let (mut reads, mut writes, mut effects) = (RegSet::EMPTY, RegSet::EMPTY, Effects::empty());
    let mut first_ready = None;
    for (index, item) in window.iter().enumerate() {
        let passes_memory = !(item.inst.has(Effects::STORES) && !effects.is_empty()
            || item.inst.has(Effects::LOADS) && effects.contains(Effects::STORES));
        if passes_memory
            && (item.reads & (writes | awaited) | item.writes & (reads | writes)).is_empty()
        {
            if item.inst.has(Effects::LOADS) {
                return index;
            }
            first_ready.get_or_insert(index);
        }
        (reads, writes, effects) =
            (reads | item.reads, writes | item.writes, effects | item.inst.desc.effects);
    }
    first_ready.unwrap_or(0)
}

impl Item {
    #[inline]
    fn new(machine: &Machine, operands: &OperandPool, inst: &MachineInst) -> Item {
        let clobbered = inst
            .desc
            .form
            .clobbers
            .iter()
            .fold(RegSet::EMPTY, |all, &reg| all | machine.units(reg));
        let mut item = Item { inst: *inst, reads: RegSet::EMPTY, writes: clobbered };
        for operand in &operands[inst] {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.physical()
            {
                *(if operand.role == Role::Use { &mut item.reads } else { &mut item.writes }) |=
                    machine.units(reg);
            }
        }
        item
    }
}
