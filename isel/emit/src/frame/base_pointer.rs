//! The base pointer of a function whose callees do not all preserve it.
//!
//! Only a frame that is both realigned and dynamic has one then. The prologue made it by rounding
//! down an address at a constant distance from the frame pointer, so it can be made again.

use dagsmith_desc::{Effects, Machine};
use dagsmith_mir::{InstFlags, MachineFunction};

use super::layout::Layout;
use super::writer::Writer;
use super::written_by;

/// Whether some call of `function` overwrites the register.
pub(super) fn is_lost_in_calls(machine: &Machine, function: &MachineFunction) -> bool {
    let base = machine.target().frame.base_pointer;
    function.clobbers.iter().any(|clobbers| clobbers.whole.contains(base))
}

/// Sets the base pointer again wherever such a call comes back.
#[cold]
pub(super) fn recompute_after_calls(
    machine: &Machine,
    function: &mut MachineFunction,
    layout: &Layout,
) {
    let base = machine.target().frame.base_pointer;
    let mut starts_without = vec![false; function.blocks.len()];
    for block in function.layout.clone() {
        let insts = std::mem::take(&mut function[block].insts);
        let mut out = Writer::new(machine, function, block);
        for inst in insts {
            out.origin = inst.origin;
            out.keep(inst);
            if !inst.has(Effects::CALL) || !written_by(out.function, &inst).contains(base) {
                continue;
            }
            if inst.flags.contains(InstFlags::LEAVES) {
                for edge in &out.function[block].successors {
                    starts_without[edge.to.index()] = true;
                }
            } else {
                recompute(&mut out, layout);
            }
        }
    }
    for block in function.layout.clone().into_iter().filter(|it| starts_without[it.index()]) {
        let insts = std::mem::take(&mut function[block].insts);
        recompute(&mut Writer::new(machine, function, block), layout);
        function[block].insts.extend(insts);
    }
}

fn recompute(out: &mut Writer, layout: &Layout) {
    let frame = out.machine.target().frame;
    let depth = layout.frame_pointer_depth.expect("a dynamic frame has a frame pointer");
    out.add_immediate(frame.base_pointer, frame.frame_pointer, depth - layout.depth);
    if let Some(align) = layout.realign {
        let align = align >> out.machine.address_shift();
        out.write(|code| (frame.align_down)(code, frame.base_pointer, align));
    }
}
