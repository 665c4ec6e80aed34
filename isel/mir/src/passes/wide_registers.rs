//! Moves the upper halves of a function's wide vector parameters into registers of their own, and that
//! of its result back. See [`WideRegisters`](dagsmith_desc::cc::WideRegisters).
//!
//! Any write to a narrower register may zero the rest of its wide one. So the moves are the function's
//! very first instructions and its last, and this pass follows all that reorder.

use dagsmith_desc::{Effects, Machine, generic};

use crate::{InlineAsm, MachineFunction, MachineInst, Operand, Origin, Properties};

/// Inserts the moves, and gives how many.
pub fn split_wide_registers(machine: &Machine, function: &mut MachineFunction) -> u32 {
    let wide = machine.target().hooks.lowering.wide_registers;
    let Some(wide) = wide.filter(|_| function.properties.contains(Properties::HAS_WIDE_SIGNATURE))
    else {
        return 0;
    };
    let before = function.inline_asms.len();
    for &(lower, upper) in wide.halves {
        let entry = function.layout[0];
        if function[entry].live_ins.contains(upper) {
            let split = assembly(function, (wide.split)(lower, upper), Origin::NONE);
            function[entry].insts.insert(0, split);
        }
        for block in function.layout.clone() {
            let Some(&last) = function[block].insts.last() else { continue };
            let mut read = function.operands[&last].iter().filter_map(Operand::used);
            if last.has(Effects::RETURN) && read.any(|reg| reg.physical() == Some(upper)) {
                let join = assembly(function, (wide.join)(lower, upper), last.origin);
                let at = function[block].insts.len() - 1;
                function[block].insts.insert(at, join);
            }
        }
    }
    (function.inline_asms.len() - before) as u32
}

fn assembly(function: &mut MachineFunction, text: String, origin: Origin) -> MachineInst {
    let index = Operand::Imm(function.inline_asms.len() as i64);
    let asm =
        InlineAsm { template: text.into_bytes(), operands: Vec::new(), stand_ins: Vec::new() };
    function.inline_asms.push(asm);
    function.operands.exact_inst(&generic::INLINE_ASM, &[index], origin)
}
