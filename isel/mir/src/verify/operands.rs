//! Each instruction has the operands that its description asks for.

use dagsmith_desc::{Generic, Kind, Machine, OperandDecl, Place};

use crate::{MachineFunction, MachineInst, Operand, Role, Stage, Symbol};

/// Each constant and jump table that is named exists.
pub(super) fn check_symbols(function: &MachineFunction) -> Result<(), String> {
    function.symbols.iter().try_for_each(|symbol| match *symbol {
        Symbol::Constant(index) if index as usize >= function.constants.len() => {
            Err(format!("constant {index} does not exist"))
        }
        Symbol::JumpTable(index) if index as usize >= function.jump_tables.len() => {
            Err(format!("jump table {index} does not exist"))
        }
        _ => Ok(()),
    })
}

pub(super) fn check(
    machine: &Machine,
    function: &MachineFunction,
    live: &[bool],
    inst: &MachineInst,
) -> Result<(), String> {
    let operands = &function.operands[inst];
    for (index, operand) in operands.iter().enumerate() {
        check_reference(function, live, operands, operand)
            .map_err(|what| format!("operand {index} {what}"))?;
        if inst.is_terminator() && operand.defined().is_some_and(|reg| reg.is_virtual()) {
            return Err("a terminator writes a virtual register".into());
        }
    }
    if let Some(generic) = inst.desc.generic {
        return check_generic(function, generic, inst);
    }
    if !machine.has_inst(inst.desc) {
        return Err("the machine lacks this instruction".into());
    }
    let form = inst.desc.form;
    if operands.len() < form.operands.len() {
        return Err(format!(
            "it has {} operands and needs {}",
            operands.len(),
            form.operands.len()
        ));
    }
    for (index, operand) in operands.iter().enumerate() {
        let fits = match (operand, form.operands.get(index)) {
            (Operand::Slot(_), _) if inst.is(Generic::InlineAsm) => {
                operands.get(index + 1).is_some_and(|offset| offset.imm().is_some())
            }
            (Operand::Slot(_), _) => inst
                .desc
                .address_operands()
                .is_some_and(|(base, offset)| base == index && operands[offset].imm().is_some()),
            (_, Some(declared)) => {
                // An offset from a slot is brought in range when the frame is laid out.
                let from_slot = |(base, offset): (usize, usize)| {
                    offset == index && matches!(operands[base], Operand::Slot(_))
                };
                is_allowed(machine, function, operand, declared)
                    || inst.desc.address_operands().is_some_and(from_slot)
            }
            (_, None) => true,
        };
        if !fits {
            return Err(format!("operand {index} is not one that the instruction takes"));
        }
    }
    Ok(())
}

/// What an operand refers to exists, and may exist at this stage.
fn check_reference(
    function: &MachineFunction,
    live: &[bool],
    all: &[Operand],
    operand: &Operand,
) -> Result<(), &'static str> {
    let exists = match *operand {
        Operand::Reg(reg) => {
            if reg.reg.is_virtual() && function.stage > Stage::Ssa {
                return Err("is a virtual register after allocation");
            }
            match reg.tied.map(|input| all.get(input as usize).and_then(Operand::used)) {
                Some(None) => return Err("is tied to something other than an input register"),
                Some(Some(input)) if function.stage > Stage::Ssa && input != reg.reg => {
                    return Err("is not in the register that it is tied to");
                }
                _ => reg.reg.virtual_index().is_none_or(|index| index < function.vregs.len()),
            }
        }
        Operand::Imm(_) => true,
        Operand::Block(block) => live.get(block.index()) == Some(&true),
        Operand::Slot(_) if function.stage == Stage::Lowered => {
            return Err("is a slot after frame lowering");
        }
        Operand::Slot(slot) => slot.index() < function.frame.slots.len(),
        Operand::Clobbers(index) => (index as usize) < function.clobbers.len(),
        Operand::Symbol(symbol) => symbol.symbol.index() < function.symbols.len(),
    };
    if exists { Ok(()) } else { Err("refers to something that does not exist") }
}

fn is_allowed(
    machine: &Machine,
    function: &MachineFunction,
    operand: &Operand,
    declared: &OperandDecl,
) -> bool {
    match (operand, declared.kind) {
        (Operand::Reg(operand), Kind::Reg(class)) => match (operand.reg.physical(), declared.place)
        {
            (reg, Place::Fixed(fixed)) => reg == Some(fixed),
            (Some(reg), _) => class.members.contains(reg),
            (None, _) => function
                .vreg(operand.reg)
                .is_some_and(|vreg| machine.class_covers(class, vreg.class)),
        },
        (Operand::Imm(value), Kind::Imm(kind)) => kind.fits(*value),
        (Operand::Symbol(_) | Operand::Block(_), Kind::Imm(_)) => true,
        _ => false,
    }
}

fn check_generic(
    function: &MachineFunction,
    generic: Generic,
    inst: &MachineInst,
) -> Result<(), String> {
    use Operand::{Block, Imm, Reg, Slot};
    let operands = &function.operands[inst];
    let reads = |operand: &Operand| operand.used().is_some();
    let writes = |operand: &Operand| matches!(operand, Reg(reg) if reg.role == Role::Def);
    let typed = inst.ty.bits() > 0 || function.stage == Stage::Ssa;
    let (well_formed, until) = match (generic, operands) {
        (Generic::Copy, [dst, src]) => (writes(dst) && reads(src) && typed, Stage::Allocated),
        (Generic::Phi, [dst, inputs @ ..]) => {
            let paired =
                inputs.chunks(2).all(|input| matches!(input, [value, Block(_)] if reads(value)));
            (writes(dst) && dst.reg().is_some_and(|reg| reg.is_virtual()) && paired, Stage::Ssa)
        }
        (Generic::ImplicitDef, [dst]) => (writes(dst), Stage::Allocated),
        (Generic::Pair, [dst, low, high]) => (writes(dst) && reads(low) && reads(high), Stage::Ssa),
        (Generic::Part, [dst, pair, Imm(0 | 1)]) => (writes(dst) && reads(pair), Stage::Ssa),
        (
            Generic::PairConstant,
            [dst, Imm(_) | Operand::Symbol(_), Imm(_) | Operand::Symbol(_)],
        ) => (writes(dst), Stage::Allocated),
        (Generic::SlotAddress, [dst, Slot(_), Imm(_)]) => (writes(dst), Stage::Allocated),
        (Generic::Spill, [src, Slot(_)]) => (reads(src) && typed, Stage::Allocated),
        (Generic::Reload, [dst, Slot(_)]) => (writes(dst) && typed, Stage::Allocated),
        (Generic::CallSeqStart | Generic::CallSeqEnd, [Imm(bytes), ..]) => {
            (u32::try_from(*bytes).is_ok(), Stage::Allocated)
        }
        (Generic::InlineAsm, [Imm(index), ..]) => {
            let asm =
                usize::try_from(*index).ok().and_then(|index| function.inline_asms.get(index));
            let has_all = |asm: &crate::InlineAsm| {
                asm.operands.iter().all(|operand| (operand.index as usize) < operands.len())
            };
            (asm.is_some_and(has_all), Stage::Lowered)
        }
        (Generic::Unreachable | Generic::Barrier, _) => (true, Stage::Lowered),
        (Generic::CfiCfa | Generic::CfiSaved, [Reg(_), Imm(_)])
        | (Generic::CfiNegateRaState | Generic::CfiBKeyFrame, [])
        | (Generic::CfiRestored, [Reg(_)]) => (function.stage == Stage::Lowered, Stage::Lowered),
        _ => (false, Stage::Lowered),
    };
    match (well_formed, function.stage <= until) {
        (false, _) => Err("its operands are not the ones that it takes".into()),
        (_, false) => Err("it is left over from an earlier stage".into()),
        _ => Ok(()),
    }
}
