//! Pointers to functions and blocks, on a machine whose code is counted in units of several bytes.
//!
//! A symbol always stands for an address in bytes, and the phases before this one treat a pointer to
//! code as any other. Here each such symbol gets the operator that the target declares for code, and
//! its offset, which counts units as the pointer does, becomes bytes:
//!
//! ```text
//! IR                               an instruction            a datum
//! getelementptr i8, ptr @f, i16 1  ldi r24, pm_lo8(f+2)      .short pm(f+2)
//! ```
//!
//! A target that declares no such operators leaves the division to the linker.

use dagsmith_desc::{Effects, Machine, Modifier, Operand, SymbolId, SymbolOperand};
use dagsmith_ir::{Global, GlobalId, GlobalKind, Module, Result, bail};

use crate::streamer::{Expansion, ExpansionItem, Streamer};
use crate::symbol::Value;

/// Whether `symbol` is a function or a block, or another name for one.
pub(crate) fn is_code(module: &Module, symbol: dagsmith_ir::Symbol) -> bool {
    match symbol {
        dagsmith_ir::Symbol::Global(id) => is_function(module, id),
        dagsmith_ir::Symbol::Block(_) => true,
    }
}

pub(crate) fn is_function(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    matches!(global.kind, GlobalKind::Function(_)) || global.value_type.is_function()
}

/// The alignment of a function, in bytes. What it asks for must hold of a pointer to it, whose low
/// bit marks a virtual function in C++.
pub(crate) fn function_alignment(machine: &Machine, function: &Global) -> Result<u64> {
    let least = u64::from((machine.target().hooks.function_align)(machine));
    let asked = function.align.map_or(1, |align| align.bytes());
    let unit = machine.memories().code_memory().unit_bytes();
    if unit == 1 {
        Ok(least.max(asked))
    } else if unit.is_power_of_two() {
        Ok(least.max(asked.saturating_mul(unit)))
    } else if asked == 1 {
        Ok(1)
    } else {
        bail!("code cannot be aligned in a memory whose units take {unit} bytes")
    }
}

/// Writes a datum of `width` bytes that points to code, or is the difference of two that do.
pub(crate) fn write_pointer(out: &mut dyn Streamer, machine: &Machine, value: Value, width: u8) {
    let memories = machine.memories();
    let unit = memories.code_memory().unit_bytes() as i64;
    let value = Value { addend: value.addend.wrapping_mul(unit), ..value };
    match memories.code_operator(Modifier::NONE) {
        _ if unit == 1 => out.value(value, width),
        _ if value.minus.is_some() => out.quotient(value, unit, width),
        Some(Modifier::NONE) | None => out.value(value, width),
        Some(operator) => out.part(machine, value, operator, width),
    }
}

/// The operand that stands for a pointer to the code at `symbol`, if the target has an operator for it.
pub(crate) fn as_pointer(machine: &Machine, symbol: SymbolOperand) -> Option<SymbolOperand> {
    let memories = machine.memories();
    let unit = memories.code_memory().unit_bytes() as i32;
    let modifier = memories.code_operator(symbol.modifier)?;
    Some(SymbolOperand { modifier, offset: symbol.offset.wrapping_mul(unit), ..symbol })
}

/// Makes a pointer of each symbol in `items` that `is_code`, but for the targets of jumps and calls.
/// The error is an operator that cannot be applied to such a pointer.
pub(crate) fn convert(
    machine: &Machine,
    items: &mut Expansion,
    is_code: impl Fn(SymbolId) -> bool,
) -> Result<(), Modifier> {
    for item in items {
        let ExpansionItem::Inst(part) = item else { continue };
        if part.inst.effects.intersects(Effects::CALL | Effects::JUMP | Effects::BRANCH) {
            continue;
        }
        for operand in &mut part.operands {
            if let Operand::Symbol(symbol) = operand
                && is_code(symbol.symbol)
            {
                *symbol = as_pointer(machine, *symbol).ok_or(symbol.modifier)?;
            }
        }
    }
    Ok(())
}
