//! Lends inline assembly the registers that the frame has reserved.
//!
//! A statement may name the frame pointer, the base pointer or the scratch register, as a clobber
//! or as an operand. But the spills and reloads around it need those registers. So until now such
//! an operand has been in a [stand-in](StandIn), and here, with no more spill code to come, the
//! statement becomes:
//!
//! ```text
//! push the pointers that it overwrites
//! copy each input from its stand-in
//! the statement
//! copy each output to its stand-in
//! pop the pointers
//! ```
//!
//! After `asm goto`, the last two steps start each block to which it may lead.

use dagsmith_desc::{Address, Code, Generic, Machine, Reg, RegSet};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, MachineInst, Operand, StandIn};

use super::layout::Layout;
use super::writer::Writer;
use super::written_by;

/// What one statement takes from the frame.
struct Loan {
    pushed: RegSet,
    /// The bytes that they take on the stack, which stays aligned.
    bytes: i64,
    inputs: Vec<StandIn>,
    outputs: Vec<StandIn>,
}

/// Writes the code around each statement that names a register of the frame. Gives the registers
/// that then carry an output along an edge.
pub(super) fn lend_registers(
    machine: &Machine,
    function: &mut MachineFunction,
    layout: &Layout,
) -> RegSet {
    if function.inline_asms.is_empty() {
        return RegSet::EMPTY;
    }
    let mut on_edges = Vec::new();
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        if !function[block].insts.iter().any(|inst| inst.is(Generic::InlineAsm)) {
            continue;
        }
        let insts = std::mem::take(&mut function[block].insts);
        let mut out = Writer::new(machine, function, block);
        for inst in insts {
            let Some(loan) = Loan::of(machine, out.function, layout, &inst) else {
                out.keep(inst);
                continue;
            };
            out.origin = inst.origin;
            loan.begin(&mut out);
            out.keep(inst);
            if inst.flags.contains(InstFlags::LEAVES) {
                on_edges.push((block, loan));
            } else {
                loan.end(&mut out);
            }
        }
    }
    for (block, loan) in &on_edges {
        loan.end_on_edges(machine, function, *block);
    }
    on_edges.iter().flat_map(|(_, loan)| &loan.outputs).map(|output| output.named).collect()
}

/// The pushes and pops of a machine whose stack pointer is no base for an access.
fn only_way_to_the_stack(machine: &Machine) -> Option<[impl Fn(&mut Code, Reg) + use<>; 2]> {
    let hooks = &machine.target().hooks;
    hooks.push_and_pop.filter(|_| !hooks.addresses_stack_pointer)
}

/// Gives each memory operand that is in a slot its register and offset, as they are in the statement.
pub(super) fn address_slots(
    machine: &Machine,
    function: &mut MachineFunction,
    layout: &Layout,
) -> Result<(), String> {
    if function.inline_asms.is_empty() {
        return Ok(());
    }
    let insts = function.layout.iter().flat_map(|&block| &function[block].insts);
    let statements: Vec<_> = insts.filter(|inst| inst.is(Generic::InlineAsm)).copied().collect();
    for inst in statements {
        let loan = Loan::of(machine, function, layout, &inst);
        let operands = &mut function.operands[&inst];
        for index in 0..operands.len() {
            let Operand::Slot(slot) = operands[index] else { continue };
            let Address { base, mut offset } = layout.address(slot);
            match &loan {
                Some(loan) if base == machine.target().frame.stack_pointer => offset += loan.bytes,
                Some(loan) if loan.pushed.contains(base) => {
                    let name = machine.reg(base).name;
                    return Err(format!("inline assembly names `{name}`, which its operand needs"));
                }
                _ => {}
            }
            operands[index] = Operand::read(base);
            operands[index + 1] = (offset + operands[index + 1].imm().unwrap_or(0)).into();
        }
    }
    Ok(())
}

impl Loan {
    fn of(
        machine: &Machine,
        function: &MachineFunction,
        layout: &Layout,
        inst: &MachineInst,
    ) -> Option<Loan> {
        let operands = &function.operands[inst];
        let index = operands.first().filter(|_| inst.is(Generic::InlineAsm))?.imm()?;
        let stand_ins = &function.inline_asms.get(index as usize)?.stand_ins;
        let with_role = |role: fn(&Operand) -> Option<dagsmith_mir::Register>| {
            let has_role = |it: &&StandIn| operands.iter().any(|x| role(x) == Some(it.reg.into()));
            stand_ins.iter().filter(has_role).copied().collect::<Vec<_>>()
        };
        // On its second return the stack is not what it was, so `longjmp` restores the pointers.
        let written = match inst.flags.contains(InstFlags::RETURNS_TWICE) {
            true => RegSet::EMPTY,
            false => machine.units_of(written_by(function, inst)),
        };
        let is_written = |&pointer: &Reg| !(machine.units(pointer) & written).is_empty();
        let pushed: RegSet = layout.pointers(machine).iter().filter(is_written).collect();
        (!pushed.is_empty() || !stand_ins.is_empty()).then(|| Loan {
            pushed,
            bytes: layout.align_stack(pushed.len() as i64 * i64::from(machine.address().bytes())),
            inputs: with_role(Operand::used),
            outputs: with_role(Operand::defined),
        })
    }

    fn places(&self, machine: &Machine) -> impl Iterator<Item = (Reg, Address)> + use<> {
        let base = machine.target().frame.stack_pointer;
        let offsets = (0..).step_by(machine.address().bytes() as usize);
        self.pushed.iter().zip(offsets.map(move |offset| Address { base, offset }))
    }

    fn begin(&self, out: &mut Writer) {
        let sp = out.machine.target().frame.stack_pointer;
        if let Some([push, _]) = only_way_to_the_stack(out.machine) {
            for word in out.machine.units_of(self.pushed).iter() {
                out.write(|code| push(code, word));
            }
        } else {
            out.add_immediate(sp, sp, -self.bytes);
            for (reg, address) in self.places(out.machine) {
                out.store(out.machine.address(), reg, address);
            }
        }
        for input in &self.inputs {
            out.copy(out.machine.integer_in(input.named), input.named, input.reg);
        }
    }

    fn end(&self, out: &mut Writer) {
        let sp = out.machine.target().frame.stack_pointer;
        for output in &self.outputs {
            out.copy(out.machine.integer_in(output.named), output.reg, output.named);
        }
        if let Some([_, pop]) = only_way_to_the_stack(out.machine) {
            let words: Vec<Reg> = out.machine.units_of(self.pushed).iter().collect();
            return words.into_iter().rev().for_each(|word| out.write(|code| pop(code, word)));
        }
        for (reg, address) in self.places(out.machine) {
            out.load(out.machine.address(), reg, address);
        }
        out.add_immediate(sp, sp, self.bytes);
    }

    /// Selection has given each edge out of `asm goto` a block of its own.
    fn end_on_edges(&self, machine: &Machine, function: &mut MachineFunction, block: BlockId) {
        for edge in function[block].successors.clone() {
            let body = std::mem::take(&mut function[edge.to].insts);
            self.end(&mut Writer::new(machine, function, edge.to));
            function[edge.to].insts.extend(body);
        }
    }
}
