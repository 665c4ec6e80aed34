//! Encodes `.cfi_` directives as DWARF's call frame instructions.

use dagsmith_desc::{Machine, ReturnAddress};
use dagsmith_ir::{Result, bail};
use gimli::constants::*;

use crate::streamer::{CfiDirective, push_sleb, push_uleb};

/// The unit in which the table counts offsets on the stack.
pub(super) fn slot_size(machine: &Machine) -> i64 {
    -i64::from(machine.pointer().bytes().min(machine.word().bytes()).min(4))
}

/// The bytes that a call leaves on the stack.
pub(super) fn pushed_bytes(machine: &Machine) -> i64 {
    if machine.target().frame.return_address == ReturnAddress::Pushed {
        machine.pointer().bytes().into()
    } else {
        0
    }
}

/// Appends the instruction for a directive that states a rule.
pub(super) fn encode_rule(out: &mut Vec<u8>, rule: CfiDirective, slot_size: i64) -> Result<()> {
    let slots = |offset: i64| match offset.checked_rem(slot_size) {
        Some(0) => Ok(offset / slot_size),
        _ => bail!(
            "an unwind table counts in steps of {} bytes, so it cannot hold {offset}",
            -slot_size
        ),
    };
    let mut start = |opcode: DwCfa, numbers: &[u64]| {
        out.push(opcode.0);
        for &number in numbers {
            push_uleb(out, number);
        }
    };
    let mut signed = None;
    match rule {
        CfiDirective::Cfa { reg, offset: offset @ 0.. } => {
            start(DW_CFA_def_cfa, &[reg.into(), offset as u64])
        }
        CfiDirective::Cfa { reg, offset } => {
            start(DW_CFA_def_cfa_sf, &[reg.into()]);
            signed = Some(slots(offset)?);
        }
        CfiDirective::CfaOffset(offset @ 0..) => start(DW_CFA_def_cfa_offset, &[offset as u64]),
        CfiDirective::CfaOffset(offset) => {
            start(DW_CFA_def_cfa_offset_sf, &[]);
            signed = Some(slots(offset)?);
        }
        CfiDirective::CfaRegister(reg) => start(DW_CFA_def_cfa_register, &[reg.into()]),
        CfiDirective::Saved { reg: reg @ ..64, offset: offset @ ..=0 } => {
            start(DwCfa(DW_CFA_offset.0 | reg as u8), &[slots(offset)? as u64])
        }
        CfiDirective::Saved { reg, offset } => {
            start(DW_CFA_offset_extended_sf, &[reg.into()]);
            signed = Some(slots(offset)?);
        }
        CfiDirective::Restored(reg @ ..64) => start(DwCfa(DW_CFA_restore.0 | reg as u8), &[]),
        CfiDirective::Restored(reg) => start(DW_CFA_restore_extended, &[reg.into()]),
        CfiDirective::NegateRaState => start(DW_CFA_AARCH64_negate_ra_state, &[]),
        CfiDirective::Start
        | CfiDirective::End
        | CfiDirective::Personality(_)
        | CfiDirective::LanguageData(_)
        | CfiDirective::BKeyFrame => {}
    }
    if let Some(number) = signed {
        push_sleb(out, number);
    }
    Ok(())
}
