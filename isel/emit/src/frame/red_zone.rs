//! Gives a `noredzone` function a slot for what its pseudo-instructions keep below the stack pointer.
//!
//! No frame uses the red zone. But the expansion of a pseudo-instruction may, to pass a value from
//! one kind of register to another, and in a kernel an interrupt would overwrite it there. So such an
//! instruction gets the slot's address as two more operands, which its expansion sees as
//! [`Code::red_zone`].

use dagsmith_desc::{Address, Code, Inst, Machine, Operand, Reg, Sink, SlotId, SymbolId};
use dagsmith_mir::{InstFlags, MachineFunction, MachineInst, Properties, SlotKind};

use super::layout::Layout;

/// How many bytes `inst` would keep in the red zone, if the function has none.
#[inline]
pub(super) fn bytes_in_frame(
    machine: &Machine,
    function: &MachineFunction,
    inst: &MachineInst,
) -> u32 {
    match machine.target().hooks.red_zone_use {
        Some(bytes) if function.properties.contains(Properties::NO_RED_ZONE) => bytes(inst.desc),
        _ => 0,
    }
}

/// Adds the slot, if some instruction needs it.
pub(super) fn add_slot(machine: &Machine, function: &mut MachineFunction) {
    if function.properties.contains(Properties::NO_RED_ZONE) {
        let insts = function.layout.iter().flat_map(|&block| &function[block].insts);
        let bytes = insts.map(|inst| bytes_in_frame(machine, function, inst)).max().unwrap_or(0);
        if bytes > 0 {
            let align = function.convention(machine).stack_align;
            function.frame.new_slot(bytes.next_multiple_of(align).into(), align, SlotKind::RedZone);
        }
    }
}

/// Gives the instructions that need the slot the address of its end.
pub(super) fn point_at_slot(
    machine: &Machine,
    function: &mut MachineFunction,
    layout: &Layout,
) -> Result<(), String> {
    let slots = &function.frame.slots;
    let Some(slot) = slots.iter().position(|slot| slot.kind == SlotKind::RedZone) else {
        return Ok(());
    };
    let start = layout.address(SlotId(slot as u32));
    if start.offset.abs() + slots[slot].size as i64 > machine.target().frame.reach {
        return Err("its frame is too large for a function without a red zone".into());
    }
    let end = [Operand::read(start.base), (start.offset + slots[slot].size as i64).into()];
    for block in function.layout.clone() {
        for index in 0..function[block].insts.len() {
            let mut inst = function[block].insts[index];
            if bytes_in_frame(machine, function, &inst) > 0 {
                function.operands.append(&mut inst, &end);
                inst.flags |= InstFlags::MOVED_RED_ZONE;
                function[block].insts[index] = inst;
            }
        }
    }
    Ok(())
}

/// Writes the expansion of `inst`, whose last two `operands` say where the slot ends.
pub(crate) fn expand(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    let declared = &operands[..inst.form.operands.len()];
    let top = match operands[declared.len()..] {
        [.., base @ Operand::Reg(_), Operand::Imm(offset)] => {
            Some(Address { base: super::physical(base), offset })
        }
        _ => None,
    };
    Expander { code, top }.emit(inst, declared);
}

/// Expands pseudo-instructions, and those that they are made of, with the red zone moved.
struct Expander<'a, 'c> {
    code: &'a mut Code<'c>,
    top: Option<Address>,
}

impl Sink for Expander<'_, '_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        match inst.expand {
            Some(expand) => expand(&mut Code::new(self.code.machine(), self), operands),
            None => self.code.emit(inst, operands),
        }
    }

    fn new_label(&mut self) -> SymbolId {
        self.code.new_label()
    }

    fn place(&mut self, label: SymbolId) {
        self.code.place(label);
    }

    fn external(&mut self, name: &'static str) -> SymbolId {
        self.code.external(name)
    }

    fn scratch(&mut self) -> Reg {
        self.code.scratch()
    }

    fn red_zone(&mut self) -> Option<Address> {
        self.top
    }
}
