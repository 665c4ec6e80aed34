//! What frame lowering does besides, on a machine of narrow words: its hooks may change the flags
//! in the middle of a carry chain, and a constant takes an instruction for each word of a pair.

use dagsmith_desc::{Effects, Generic, Kind, VarKind};
use dagsmith_mir::{MachineInst, Operand};

use super::layout::Layout;
use super::writer::Writer;
use super::{copied_pointer, has_slot, physical, prologue};

/// Lowers the instructions of a block with `lower`. With `closes`, a return gets an epilogue.
pub(super) fn lower_block(
    out: &mut Writer,
    layout: &Layout,
    insts: &[MachineInst],
    closes: bool,
    lower: fn(&mut Writer, &Layout, MachineInst),
) {
    // The flags that are live before each instruction, and at the end.
    let mut live = vec![0; insts.len() + 1];
    for (index, inst) in insts.iter().enumerate().rev() {
        let kept = live[index + 1] & !out.machine.flags_written(inst.desc);
        live[index] = kept | out.machine.flags_read(inst.desc);
    }
    for (index, &inst) in insts.iter().enumerate() {
        out.origin = inst.origin;
        out.live_flags = live[index];
        if inst.has(Effects::RETURN) && closes {
            prologue::write_epilogue(out, layout);
        }
        lower(out, layout, inst);
        out.live_flags = live[index + 1];
        if out.displacement != 0 && !reaches_frame_soon(out, &insts[index + 1..]) {
            copied_pointer::displace(out, 0);
        }
    }
}

/// Whether one of the next instructions names a slot, and none before it needs the base in its place.
fn reaches_frame_soon(out: &Writer, following: &[MachineInst]) -> bool {
    const WINDOW: usize = 16;
    let is_barrier = |inst: &MachineInst| {
        inst.is_terminator() || inst.has(Effects::CALL) || inst.is(Generic::InlineAsm)
    };
    let mut before_barrier = following.iter().take(WINDOW).take_while(|inst| !is_barrier(inst));
    before_barrier.any(|inst| has_slot(out.function, inst))
}

/// Writes a `PAIR_CONSTANT`.
pub(super) fn load_pair(out: &mut Writer, inst: &MachineInst) {
    let machine = out.machine;
    let operands: [Operand; 3] = std::array::from_fn(|index| out.function.operands[inst][index]);
    let load = machine.pairs().and_then(|pairs| pairs.load_immediate);
    let (load, _) = load.expect("only a machine that loads words gets this instruction");
    let [Kind::Reg(class), Kind::Imm(kind)] = [0, 1].map(|index| load.form.operands[index].kind)
    else {
        unreachable!("it loads a register with an immediate")
    };
    for (&reg, &word) in machine.reg(physical(operands[0])).parts.iter().zip(&operands[1..]) {
        match machine.target().hooks.zero_register {
            Some(zero) if !class.members.contains(reg) => out.copy(machine.word(), reg, zero),
            _ => {
                let number =
                    word.imm().and_then(|it| VarKind::Imm(kind).admits(machine.word(), it));
                out.write(|code| code.emit(load, &[reg.into(), number.map_or(word, Operand::Imm)]));
            }
        }
    }
}
