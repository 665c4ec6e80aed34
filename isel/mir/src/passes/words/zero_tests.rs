//! Removes a comparison with zero before a branch, where the flags speak of that value already.
//!
//! ```text
//! SBIW $w24, 1                 SBIW $w24, 1
//! CP   $r24, $r1               BRNE loop
//! CPC  $r25, $r1
//! BRNE loop
//! ```

use dagsmith_desc::chains::{ChainKind, Chains, Link, LinkInput};
use dagsmith_desc::conditions::{EQ, GE, LT, NE, NEGATIVE, NOT_NEGATIVE};
use dagsmith_desc::{Effects, Generic, Machine, Reg, RegSet};

use super::{WINDOW, access, physical};
use crate::{InstFlags, MachineFunction, MachineInst, Operand};

pub(super) fn remove_test(
    machine: &Machine,
    function: &MachineFunction,
    insts: &mut Vec<MachineInst>,
) {
    let _ = machine.chains().and_then(|chains| try_to_remove(machine, chains, function, insts));
}

fn difference<'a>(chains: &'a Chains, inst: &MachineInst) -> Option<&'a Link> {
    let mut links = [false, true].into_iter().flat_map(|carry| chains.links(ChainKind::Sub, carry));
    links.find(|link| link.inst == inst.desc)
}

/// The register that the link `inst` compares with zero.
fn tested(
    machine: &Machine,
    function: &MachineFunction,
    link: &Link,
    inst: &MachineInst,
) -> Option<Reg> {
    let operand = |wanted| {
        let position = link.inputs.iter().position(|&input| input == wanted)?;
        Some(function.operands[inst][usize::from(inst.desc.form.outputs) + position])
    };
    let second = operand(LinkInput::Second)?;
    let zero = machine.target().hooks.zero_register.map(Operand::read);
    let is_test = link.value.is_none() && (second == Operand::Imm(0) || Some(second) == zero);
    operand(LinkInput::First)?.reg()?.physical().filter(|_| is_test)
}

fn try_to_remove(
    machine: &Machine,
    chains: &Chains,
    function: &MachineFunction,
    insts: &mut Vec<MachineInst>,
) -> Option<()> {
    let branch = insts.iter().position(|inst| inst.has(Effects::BRANCH))?;
    let condition = chains.condition_of(insts[branch].desc)?;
    let mut words = RegSet::EMPTY;
    let is_move = |inst: &MachineInst| inst.is(Generic::Copy) || inst.is(Generic::PairConstant);
    let end = insts[..branch].iter().rposition(|inst| !is_move(inst))? + 1;
    let mut start = end;
    loop {
        start = start.checked_sub(1)?;
        let link = difference(chains, &insts[start])?;
        words.insert(tested(machine, function, link, &insts[start])?);
        if !link.takes_carry {
            break;
        }
    }
    // After a comparison with zero nothing has overflowed, so the sign decides.
    let replacement = match condition {
        EQ | NE => insts[branch].desc,
        LT if words.len() == 1 => chains.branch_on(NEGATIVE)?,
        GE if words.len() == 1 => chains.branch_on(NOT_NEGATIVE)?,
        _ => return None,
    };
    let matters = |inst: &MachineInst| {
        machine.flags_written(inst.desc) != 0
            || inst.is(Generic::InlineAsm)
            || inst.desc.generic.is_some() && !is_move(inst)
            || !(access(machine, function, inst).writes & words).is_empty()
    };
    let last = (start.saturating_sub(WINDOW)..start).rfind(|&at| matters(&insts[at]))?;
    let result =
        |at: usize| physical(&function.operands, &insts[at], 0).map(|reg| machine.units(reg));
    let mut described = RegSet::EMPTY;
    let mut at = last;
    while let Some(link) = difference(chains, &insts[at]).filter(|link| link.takes_carry) {
        let is_sticky = link.tracks_zero && link.value == Some(0) && matches!(condition, EQ | NE);
        described |= result(at).filter(|&units| is_sticky && (units & described).is_empty())?;
        at = at.checked_sub(1)?;
    }
    described |= result(at).filter(|&units| (units & described).is_empty())?;
    (chains.describes_result(insts[at].desc) && described == words).then_some(())?;
    insts[last].flags -= InstFlags::DEAD_FLAGS;
    insts[branch].desc = replacement;
    insts.drain(start..end);
    Some(())
}
