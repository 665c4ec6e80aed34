//! A list scheduler for cores that issue in order: it puts other work between a load and the first
//! use of its value.
//!
//! It runs after allocation, so it adds no instruction and no register. It looks only a few
//! instructions ahead, and only at the regions of a block that would stall.

use dagsmith_desc::{Effects, Machine, RegSet};
use smallvec::SmallVec;

use crate::{InstFlags, MachineFunction, MachineInst, Operand, OperandPool, Role};

/// How many instructions are candidates for the next cycle.
const WINDOW: usize = 6;

/// What decides an instruction's place. Registers are sets of units.
#[derive(Clone, Copy)]
struct SchedUnit {
    inst: MachineInst,
    reads: RegSet,
    writes: RegSet,
}

/// Reorders instructions to hide the latency of loads, and gives the number that moved ahead.
#[doc(alias = "PostRAScheduler")]
pub fn schedule_loads(machine: &Machine, function: &mut MachineFunction) -> u32 {
    // The registers of a stack no longer show which instructions depend on each other.
    if function.properties.contains(crate::Properties::USES_REGISTER_STACK) {
        return 0;
    }
    let latency = (machine.target().hooks.load_latency)(machine) as usize;
    let is_load = |inst: &MachineInst| inst.has(Effects::LOADS);
    match machine.pipeline().map_or(0, |_| usize::from(machine.longest_delay())) {
        0 if latency < 2 => 0,
        0 => schedule_regions(machine, function, latency, is_load),
        // Here a result that nothing hides costs a nop.
        delay => schedule_regions(machine, function, latency.max(delay + 1), |inst| {
            is_load(inst) || machine.result_delay(inst.desc) > 0
        }),
    }
}

/// `is_slow` picks the instructions whose results take `latency` cycles.
#[inline]
fn schedule_regions(
    machine: &Machine,
    function: &mut MachineFunction,
    latency: usize,
    is_slow: impl Fn(&MachineInst) -> bool + Copy,
) -> u32 {
    let stack_pointer = machine.target().frame.stack_pointer;
    let mut moved = 0;
    let mut units = Vec::new();
    for block in &function.layout {
        let operands = &function.operands;
        // An access must stay on its side of whatever opens or closes the frame.
        let moves_stack = |inst: &MachineInst| {
            let mut outputs = operands[inst].iter().take(inst.desc.form.outputs.into());
            outputs.any(|output| output.reg() == Some(stack_pointer.into()))
                || inst.desc.form.clobbers.contains(&stack_pointer)
        };
        let is_fixed = |inst: &MachineInst| {
            !(inst.desc.effects - Effects::LOADS - Effects::STORES).is_empty()
                || inst.flags.intersects(InstFlags::VOLATILE | InstFlags::PROLOGUE)
                || moves_stack(inst)
        };
        for region in function.blocks[block.index()].insts.split_inclusive_mut(is_fixed) {
            if region.len() > 2
                && region
                    .windows(2)
                    .any(|pair| is_slow(&pair[0]) && feeds(operands, &pair[0], &pair[1]))
            {
                let movable = region.len() - usize::from(is_fixed(&region[region.len() - 1]));
                moved += schedule(
                    machine,
                    operands,
                    &mut region[..movable],
                    latency,
                    is_slow,
                    &mut units,
                );
            }
        }
    }
    moved
}

#[inline]
fn feeds(operands: &OperandPool, first: &MachineInst, second: &MachineInst) -> bool {
    operands[first]
        .first()
        .and_then(Operand::defined)
        .is_some_and(|loaded| operands[second].iter().any(|operand| operand.used() == Some(loaded)))
}

fn schedule(
    machine: &Machine,
    operands: &OperandPool,
    insts: &mut [MachineInst],
    latency: usize,
    is_slow: impl Fn(&MachineInst) -> bool,
    units: &mut Vec<SchedUnit>,
) -> u32 {
    units.clear();
    units.extend(insts.iter().map(|inst| SchedUnit::new(machine, operands, inst)));
    // What the loads of the last cycles have yet to deliver, as a ring.
    let mut in_flight: SmallVec<[RegSet; 4]> = smallvec::smallvec![RegSet::EMPTY; latency - 1];
    let in_flight = &mut in_flight[..];
    let mut oldest = 0;
    let mut moved = 0;
    for (position, inst) in insts.iter_mut().enumerate() {
        let end = units.len().min(position + WINDOW);
        let window = &mut units[position..end];
        let choice = choose(window, in_flight.iter().fold(RegSet::EMPTY, |all, &regs| all | regs));
        for at in (0..choice).rev() {
            window.swap(at, at + 1);
        }
        *inst = window[0].inst;
        in_flight[oldest] = if is_slow(inst) { window[0].writes } else { RegSet::EMPTY };
        oldest = if oldest + 1 == in_flight.len() { 0 } else { oldest + 1 };
        moved += u32::from(choice > 0);
    }
    moved
}

/// The first load that can issue now, or else the first of any instruction, or else the first.
fn choose(window: &[SchedUnit], awaited: RegSet) -> usize {
    let mut reads = RegSet::EMPTY;
    let mut writes = RegSet::EMPTY;
    let mut effects = Effects::empty();
    let mut first_ready = None;
    for (index, unit) in window.iter().enumerate() {
        let passes_memory = !(unit.inst.has(Effects::STORES) && !effects.is_empty()
            || unit.inst.has(Effects::LOADS) && effects.contains(Effects::STORES));
        if passes_memory
            && (unit.reads & (writes | awaited) | unit.writes & (reads | writes)).is_empty()
        {
            if unit.inst.has(Effects::LOADS) {
                return index;
            }
            first_ready.get_or_insert(index);
        }
        reads |= unit.reads;
        writes |= unit.writes;
        effects |= unit.inst.desc.effects;
    }
    first_ready.unwrap_or(0)
}

impl SchedUnit {
    #[inline]
    fn new(machine: &Machine, operands: &OperandPool, inst: &MachineInst) -> SchedUnit {
        let clobbered = inst
            .desc
            .form
            .clobbers
            .iter()
            .fold(RegSet::EMPTY, |all, &reg| all | machine.units(reg));
        let mut unit = SchedUnit { inst: *inst, reads: RegSet::EMPTY, writes: clobbered };
        for operand in &operands[inst] {
            if let Operand::Reg(operand) = operand
                && let Some(reg) = operand.reg.physical()
            {
                *(if operand.role == Role::Use { &mut unit.reads } else { &mut unit.writes }) |=
                    machine.units(reg);
            }
        }
        unit
    }
}
