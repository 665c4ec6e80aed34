//! Checks the register that an option names for the address of a returned struct.

use crate::{Features, Machine, Reg, ReturnAddress};

/// The register that the machine's options name, or why it cannot serve.
pub(crate) fn resolve_struct_value(machine: &Machine) -> Result<Option<Reg>, String> {
    let Some(name) = &machine.options().struct_value_reg else { return Ok(None) };
    let refuse = |reason: &str| format!("`{name}` cannot be the struct-value register: {reason}");
    let target = machine.target();
    let Some(reg) = machine.reg_named(name) else {
        return Err(refuse(&format!("{} has no such register", target.name)));
    };
    let holds_addresses =
        machine.class_for(machine.address()).is_some_and(|class| class.members.contains(reg));
    let reason = if reg == target.frame.stack_pointer {
        "it is the stack pointer"
    } else if machine.reg(reg).constant.is_some() {
        "it always reads as a constant"
    } else if target.frame.return_address == ReturnAddress::Register(reg) {
        "a call overwrites it with the return address"
    } else if reg == target.frame.frame_pointer {
        "it is the frame pointer"
    } else if reg == target.frame.base_pointer {
        "it is the base pointer of frames that are both realigned and dynamic"
    } else if machine.reserved().contains(reg) {
        "the ABI reserves it"
    } else if !holds_addresses {
        "it cannot hold an address"
    } else if machine.has(Features::PIC) && machine.abi().c.stub_clobbers.contains(&reg) {
        "PLT stubs clobber it in position-independent code"
    } else {
        return Ok(Some(reg));
    };
    Err(refuse(reason))
}
