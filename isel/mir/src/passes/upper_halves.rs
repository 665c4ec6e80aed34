//! Zeroes the upper halves of the `v256` registers before control leaves a function that has used them.
//!
//! On some CPUs, instructions for `v128` are slow while those halves are *dirty*. Other functions may
//! be of that kind, so each call and return that a dirty path reaches gets the target's
//! [instruction](dagsmith_desc::Hooks::clear_upper_halves). A function is left alone if an upper
//! half may be live at such a place: as an argument or a result, or because a convention preserves it.

use dagsmith_desc::cc::Convention;
use dagsmith_desc::{Effects, Kind, Machine, OperandDecl, Ty};

use crate::{MachineFunction, MachineInst, Properties};

/// Inserts the instruction after register allocation, and gives how often.
#[doc(alias = "X86VZeroUpper")]
pub fn clear_upper_halves(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let keeps_halves = Properties::PASSES_WIDE_VECTORS | Properties::KEEPS_EVERY_REGISTER;
    let Some(clear) = machine.target().hooks.clear_upper_halves else { return 0 };
    if !machine.is_legal(Ty::v256) || function.properties.intersects(keeps_halves) {
        return 0;
    }
    if preserves_halves(machine, function) {
        return 0;
    }
    let starts_dirty = dirty_entries(function);
    let mut inserted = 0;
    for id in function.layout.clone() {
        let mut is_dirty = starts_dirty[id.index()];
        for inst in std::mem::take(&mut function[id].insts) {
            if is_dirty && leaves(&inst) {
                let new = function.operands.inst(clear, &[], inst.origin);
                function[id].insts.push(new);
                inserted += 1;
            }
            is_dirty = is_dirty_after(is_dirty, &inst);
            function[id].insts.push(inst);
        }
    }
    inserted
}

/// Whether `function` owes its caller a whole `v256`, or counts on one across a call.
fn preserves_halves(machine: &Machine, function: &MachineFunction) -> bool {
    let Some(class) = machine.class_for(Ty::v256) else { return false };
    let keeps_wide = |convention: &Convention, bits: u32| {
        bits.min(convention.callee_saved_float_bits) >= Ty::v256.bits()
            && convention.callee_saved.iter().any(|&reg| class.members.contains(reg))
    };
    let mut callees = function.convention_clobbers.iter().map(|&(convention, _)| convention);
    keeps_wide(function.convention(machine), u32::MAX)
        || callees.any(|convention| keeps_wide(convention, convention.trusted_float_bits))
}

/// For each block, whether some path reaches it with dirty halves.
fn dirty_entries(function: &MachineFunction) -> Vec<bool> {
    let mut starts_dirty = vec![false; function.blocks.len()];
    let mut pending = function.layout.clone();
    while let Some(id) = pending.pop() {
        if function[id].insts.iter().fold(starts_dirty[id.index()], is_dirty_after) {
            for edge in &function[id].successors {
                if !std::mem::replace(&mut starts_dirty[edge.to.index()], true) {
                    pending.push(edge.to);
                }
            }
        }
    }
    starts_dirty
}

fn leaves(inst: &MachineInst) -> bool {
    inst.has(Effects::CALL | Effects::RETURN)
}

fn is_dirty_after(is_dirty: bool, inst: &MachineInst) -> bool {
    let is_wide =
        |it: &OperandDecl| matches!(it.kind, Kind::Reg(class) if class.types[0] == Ty::v256);
    is_dirty && !leaves(inst) || inst.ty == Ty::v256 || inst.desc.form.operands.iter().any(is_wide)
}
