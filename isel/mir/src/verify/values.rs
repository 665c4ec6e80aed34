//! Before allocation, every register that is read has been written.

use dagsmith_desc::{Generic, Machine, RegSet};

use super::Fault;
use crate::{Analysis, BlockId, MachineFunction, MachineInst, Operand, Stage};

#[derive(Clone, Copy)]
struct Definition {
    block: BlockId,
    position: usize,
}

pub(super) fn check(machine: &Machine, function: &MachineFunction) -> Result<(), Fault> {
    if function.stage != Stage::Ssa {
        return Ok(());
    }
    let mut analysis = Analysis::default();
    analysis.update(function);
    let definitions = definitions(function)?;
    let reaches = |operand: &Operand, at: Definition| match operand
        .used()
        .and_then(|reg| reg.virtual_index())
    {
        None => Ok(()),
        Some(index) => match definitions[index] {
            Some(def) if def.block == at.block && def.position < at.position => Ok(()),
            Some(def) if def.block != at.block && analysis.dominates(def.block, at.block) => Ok(()),
            _ => Err(format!("no definition of %{index} dominates it")),
        },
    };
    for block in analysis.order() {
        let mut predecessors: Vec<BlockId> = analysis.predecessors(block).collect();
        predecessors.sort_unstable();
        for (position, inst) in function[block].insts.iter().enumerate() {
            let operands = &function.operands[inst];
            let checked = if inst.is(Generic::Phi) {
                let inputs = || {
                    operands[1..].chunks(2).filter_map(|input| Some((&input[0], input[1].block()?)))
                };
                let mut sources: Vec<BlockId> = inputs().map(|(_, from)| from).collect();
                sources.sort_unstable();
                if sources != predecessors {
                    return Err(Fault::at(
                        block,
                        inst,
                        "its inputs are not one for each predecessor",
                    ));
                }
                inputs().try_for_each(|(value, block)| {
                    reaches(value, Definition { block, position: usize::MAX })
                })
            } else {
                operands
                    .iter()
                    .try_for_each(|operand| reaches(operand, Definition { block, position }))
            };
            checked.map_err(|what| Fault::at(block, inst, what))?;
        }
        check_physical(machine, function, block)?;
    }
    Ok(())
}

fn definitions(function: &MachineFunction) -> Result<Vec<Option<Definition>>, Fault> {
    let mut definitions = vec![None; function.vregs.len()];
    for &block in &function.layout {
        for (position, inst) in function[block].insts.iter().enumerate() {
            for index in function.operands[inst]
                .iter()
                .filter_map(|operand| operand.defined()?.virtual_index())
            {
                if definitions[index].replace(Definition { block, position }).is_some() {
                    return Err(Fault::at(block, inst, format!("%{index} is defined twice")));
                }
            }
        }
    }
    Ok(definitions)
}

/// A physical register is read only while it holds what the block put there or was given.
fn check_physical(
    machine: &Machine,
    function: &MachineFunction,
    block: BlockId,
) -> Result<(), Fault> {
    let units = |regs: RegSet| regs.iter().fold(RegSet::EMPTY, |all, reg| all | machine.units(reg));
    let always = units(function.reserved | machine.reserved());
    let mut holding = units(function[block].live_ins);
    for inst in &function[block].insts {
        let operands = &function.operands[inst];
        let unset = |reg: &dagsmith_desc::Reg| !(holding | always).covers(machine.units(*reg));
        if let Some(reg) =
            operands.iter().filter_map(|operand| operand.used()?.physical()).find(unset)
        {
            return Err(Fault::at(
                block,
                inst,
                format!("it reads ${}, which holds no value", machine.reg(reg).name),
            ));
        }
        let written = operands.iter().filter_map(|operand| operand.defined()?.physical()).collect();
        holding = (holding - units(lost_by(function, inst))) | units(written);
    }
    Ok(())
}

fn lost_by(function: &MachineFunction, inst: &MachineInst) -> RegSet {
    function.operands[inst].iter().fold(RegSet::of(inst.desc.form.clobbers), |lost, operand| {
        match operand {
            Operand::Clobbers(index) => lost | function.clobbers[*index as usize].whole,
            _ => lost,
        }
    })
}
