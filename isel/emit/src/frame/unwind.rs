//! Keeps the unwind table true whatever the order of blocks.
//!
//! The table follows addresses, but the frame's state follows control flow. Where a block starts in
//! another state than the one before it ended in, as after an early return, the difference is stated.

use dagsmith_desc::{Address, Generic, Machine, Reg, RegSet, ReturnAddress, generic};
use dagsmith_mir::{BlockId, MachineFunction, Properties};

use super::physical;
use super::writer::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
struct State {
    cfa: Address,
    saved: RegSet,
    is_signed: bool,
}

/// Adds the unwind rows that the final layout calls for.
pub fn repair_unwind_state(machine: &Machine, function: &mut MachineFunction) {
    if !function.properties.contains(Properties::UNWIND_TABLE) || function.layout.len() < 2 {
        return;
    }
    let frame = machine.target().frame;
    let offset = if frame.return_address == ReturnAddress::Pushed {
        machine.address().bytes().into()
    } else {
        0
    };
    let mut current = State {
        cfa: Address { base: frame.stack_pointer, offset },
        saved: RegSet::EMPTY,
        is_signed: false,
    };

    let mut saved_at = [0; 128];
    let mut states: Vec<Option<[u32; 2]>> = vec![None; function.blocks.len()];
    // The states are few, so blocks name them by number.
    let mut distinct = vec![current];
    let mut work = vec![(function.layout[0], 0)];
    while let Some((block, before)) = work.pop() {
        if states[block.index()].is_none() {
            let mut after = before;
            if function[block].insts.iter().fold(false, |any, it| any | it.desc.generic.is_some()) {
                after = distinct.len() as u32;
                distinct.push(run(function, block, distinct[before as usize], &mut saved_at));
            }
            states[block.index()] = Some([before, after]);
            for edge in function[block].successors.iter() {
                work.push((edge.to, after));
            }
        }
    }

    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let Some(numbers) = states[block.index()] else { continue };
        let [before, after] = numbers.map(|number| distinct[number as usize]);
        if before != current {
            let body = std::mem::take(&mut function[block].insts);
            let mut out = Writer::new(machine, function, block);
            if before.cfa != current.cfa {
                out.note_cfa(before.cfa.base, before.cfa.offset);
            }
            if before.is_signed != current.is_signed {
                out.note(&generic::CFI_NEGATE_RA_STATE, &[]);
            }
            for reg in (before.saved - current.saved).iter() {
                out.note(&generic::CFI_SAVED, &[reg.into(), saved_at[reg.index()].into()]);
            }
            for reg in (current.saved - before.saved).iter() {
                out.note(&generic::CFI_RESTORED, &[reg.into()]);
            }
            function[block].insts.extend(body);
        }
        current = after;
    }
}

/// The state after `block`.
fn run(
    function: &MachineFunction,
    block: BlockId,
    mut state: State,
    saved_at: &mut [i64; 128],
) -> State {
    for inst in &function[block].insts {
        let operands = || -> (Reg, i64) {
            let operands = &function.operands[inst];
            (physical(operands[0]), operands.get(1).and_then(|offset| offset.imm()).unwrap_or(0))
        };
        match inst.desc.generic {
            Some(Generic::CfiCfa) => {
                let (base, offset) = operands();
                state.cfa = Address { base, offset };
            }
            Some(Generic::CfiSaved) => {
                let (reg, offset) = operands();
                state.saved.insert(reg);
                saved_at[reg.index()] = offset;
            }
            Some(Generic::CfiRestored) => state.saved.remove(operands().0),
            Some(Generic::CfiNegateRaState) => state.is_signed = !state.is_signed,
            _ => {}
        }
    }
    state
}
