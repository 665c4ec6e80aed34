//! Tidies allocated code on a machine with register pairs, where the allocator has seen pairs as
//! wholes and so cannot know what their words hold.
//!
//! | Step | Finds |
//! |---|---|
//! | [`values`] | Copies and constants that are in place already, and reads that can skip a copy |
//! | [`remove_dead`] | What nothing reads any more |
//! | [`join_copies`] | Two copies of words that are one copy of a pair |
//! | [`zero_tests`] | Comparisons with zero of what has just set the flags |

mod values;
mod zero_tests;

use dagsmith_desc::{Generic, Machine, Reg, RegSet};

use crate::{MachineFunction, MachineInst, Operand, OperandPool};

/// How far apart two instructions may stand that are to become one.
const WINDOW: usize = 8;

/// The register units that an instruction reads, and those that it writes.
#[derive(Clone, Copy)]
struct Access {
    reads: RegSet,
    writes: RegSet,
}

fn access(machine: &Machine, function: &MachineFunction, inst: &MachineInst) -> Access {
    let mut reads = RegSet::EMPTY;
    let mut writes = RegSet::of(inst.desc.form.clobbers);
    for operand in &function.operands[inst] {
        reads |= operand.used().and_then(|reg| reg.physical()).into_iter().collect();
        writes |= operand.defined().and_then(|reg| reg.physical()).into_iter().collect();
        if let Operand::Clobbers(index) = *operand {
            writes |= function.clobbers[index as usize].lost_units(machine);
        }
    }
    Access { reads: machine.units_of(reads), writes: machine.units_of(writes) }
}

fn physical(operands: &OperandPool, inst: &MachineInst, index: usize) -> Option<Reg> {
    operands[inst].get(index)?.reg()?.physical()
}

/// Gives the number of instructions that it removed.
pub fn tidy_words(machine: &Machine, function: &mut MachineFunction) -> u32 {
    if machine.pairs().is_none() {
        return 0;
    }
    let count = |function: &MachineFunction| -> usize {
        function.layout.iter().map(|&block| function[block].insts.len()).sum()
    };
    let before = count(function);
    values::reuse_values(machine, function);
    remove_dead(machine, function);
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let mut insts = std::mem::take(&mut function[block].insts);
        join_copies(machine, function, &mut insts);
        zero_tests::remove_test(machine, function, &mut insts);
        function[block].insts = insts;
    }
    (before - count(function)) as u32
}

/// For each block, the units that are live at its end.
fn live_outs(machine: &Machine, function: &MachineFunction) -> Vec<RegSet> {
    let mut summaries =
        vec![Access { reads: RegSet::EMPTY, writes: RegSet::EMPTY }; function.blocks.len()];
    let mut predecessors = vec![Vec::new(); function.blocks.len()];
    for &block in &function.layout {
        let summary = &mut summaries[block.index()];
        for inst in function[block].insts.iter().rev() {
            let Access { reads, writes } = access(machine, function, inst);
            // A branch before a terminator may leave without it.
            let writes = if inst.is_terminator() { RegSet::EMPTY } else { writes };
            *summary =
                Access { reads: (summary.reads - writes) | reads, writes: summary.writes | writes };
        }
        for edge in &function[block].successors {
            predecessors[edge.to.index()].push(block);
        }
    }
    let mut live = vec![RegSet::EMPTY; function.blocks.len()];
    let mut work = function.layout.clone();
    while let Some(block) = work.pop() {
        let Access { reads, writes } = summaries[block.index()];
        let on_entry = (live[block.index()] - writes) | reads;
        for &before in &predecessors[block.index()] {
            if !live[before.index()].covers(on_entry) {
                live[before.index()] |= on_entry;
                work.push(before);
            }
        }
    }
    live
}

fn remove_dead(machine: &Machine, function: &mut MachineFunction) {
    let always = machine.units_of(function.reserved | machine.reserved());
    let live_outs = live_outs(machine, function);
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let mut live = live_outs[block.index()];
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.reverse();
        insts.retain_mut(|inst| {
            if inst.is(Generic::PairConstant) {
                values::load_only(machine, function, inst, live);
            }
            let Access { reads, writes } = access(machine, function, inst);
            if inst.is_removable() && !writes.is_empty() && (writes & (live | always)).is_empty() {
                return false;
            }
            live = if inst.is_terminator() { live } else { live - writes } | reads;
            true
        });
        insts.reverse();
        function[block].insts = insts;
    }
}

fn join_copies(machine: &Machine, function: &mut MachineFunction, insts: &mut Vec<MachineInst>) {
    let Some(pairs) = machine.pairs() else { return };
    // The pairs between which a copy moves a word, and which half of them that is.
    let halves = |function: &MachineFunction, inst: &MachineInst| {
        (inst.is(Generic::Copy) && inst.ty == machine.word()).then_some(())?;
        let [to, from] =
            [physical(&function.operands, inst, 0)?, physical(&function.operands, inst, 1)?];
        (0..2).find_map(|half| {
            Some((machine.pair_with(to, half)?, machine.pair_with(from, half)?, half))
        })
    };
    let mut first = 0;
    while first < insts.len() {
        let partner = halves(function, &insts[first]).and_then(|(to, from, half)| {
            let is_partner =
                |at: &usize| halves(function, &insts[*at]) == Some((to, from, 1 - half));
            Some((to, from, (first + 1..insts.len()).take(WINDOW).find(is_partner)?))
        });
        if let Some((to, from, second)) = partner {
            let passes = |moved: usize| {
                let own = access(machine, function, &insts[moved]);
                insts[first + 1..second].iter().all(|inst| {
                    let other = access(machine, function, inst);
                    (own.reads & other.writes | own.writes & (other.reads | other.writes))
                        .is_empty()
                })
            };
            if let Some([kept, moved]) =
                [[first, second], [second, first]].into_iter().find(|it| passes(it[1]))
            {
                insts[kept] =
                    function.operands.copy(pairs.ty, to.into(), from.into(), insts[kept].origin);
                insts.remove(moved);
                continue;
            }
        }
        first += 1;
    }
}
