//! Notes which datum each instruction defines, at the last moment at which registers say so.
//!
//! The allocator drops the copies whose two sides get one register, so no copy may define a datum.
//! Its result is another name for its source. If that is a physical register, the datum is defined
//! by what wrote the register: a call, say, or the start of the block.

use dagsmith_desc::{Generic, Machine, Reg, RegSet};

use super::{Detail, Place, Tracker};
use crate::{BlockId, MachineFunction, MachineInst, Operand, Register};

/// The latest write of a physical register in the block at hand.
struct Write {
    reg: Reg,
    /// The operand's index in the pool.
    operand: usize,
    /// The first register that it was copied to.
    name: Option<Register>,
}

impl MachineFunction {
    /// Notes the data of a function in SSA form, if it is tracked. Allocation must be next.
    #[inline]
    pub fn name_data(&mut self, machine: &Machine) {
        if let Some(mut tracker) = self.tracker.take_if(|it| it.detail > Detail::Frame) {
            let mut namer = Namer {
                machine,
                sources: copy_sources(self),
                function: self,
                tracker: &mut tracker,
                writes: Vec::new(),
            };
            for position in 0..namer.function.layout.len() {
                namer.visit_block(namer.function.layout[position]);
            }
            tracker.data = resolve(namer.sources);
            for (_, input) in &mut tracker.phi_inputs {
                *input = input.virtual_index().map_or(*input, |index| tracker.data[index]);
            }
            tracker.phi_inputs.sort_unstable();
            tracker.call_arguments.sort_by_key(|argument| argument.call);
            tracker.copy_origins.sort_unstable();
            self.tracker = Some(tracker);
        }
    }
}

struct Namer<'a> {
    machine: &'a Machine,
    function: &'a mut MachineFunction,
    tracker: &'a mut Tracker,
    /// For each virtual register, what it is a copy of, or else itself.
    sources: Vec<Register>,
    writes: Vec<Write>,
}

impl Namer<'_> {
    fn visit_block(&mut self, block: BlockId) {
        self.writes.clear();
        let mut overwritten = RegSet::EMPTY;
        for index in 0..self.function[block].insts.len() {
            let inst = self.function[block].insts[index];
            if inst.is(Generic::Copy) {
                self.tracker.copy_origins.push(inst.origin);
            }
            match copied(self.function, &inst) {
                Some((to, from)) if to.is_virtual() => {
                    if let Some(from) = from.physical() {
                        self.read_physical(block, to, from, overwritten);
                    }
                }
                _ => overwritten |= self.visit_outputs(&inst),
            }
        }
    }

    /// Gives the units of the physical registers that `inst` overwrites.
    fn visit_outputs(&mut self, inst: &MachineInst) -> RegSet {
        let machine = self.machine;
        let mut overwritten = super::flow::overwritten_units(machine, self.function, inst);
        for operand in &self.function.operands[inst] {
            if let &Operand::Clobbers(index) = operand {
                overwritten |= machine.units_of(self.function.clobbers[index as usize].whole);
            }
        }
        if !overwritten.is_empty() {
            self.writes.retain(|write| (machine.units(write.reg) & overwritten).is_empty());
        }
        for (index, operand) in inst.operand_range().enumerate() {
            let Some(reg) = self.function.operands[inst][index].defined() else { continue };
            match reg.physical() {
                Some(reg) => self.writes.push(Write { reg, operand, name: None }),
                None => self.function.operands.define_datum(operand, reg),
            }
        }
        if let [result, inputs @ ..] = &self.function.operands[inst]
            && let Some(result) = result.defined().filter(|_| inst.is(Generic::Phi))
        {
            let inputs = inputs.iter().filter_map(Operand::used);
            self.tracker.phi_inputs.extend(inputs.map(|input| (result, input)));
        }
        overwritten
    }

    fn read_physical(&mut self, block: BlockId, to: Register, from: Reg, overwritten: RegSet) {
        let source = &mut self.sources[to.virtual_index().unwrap_or_default()];
        if let Some(write) = self.writes.iter_mut().find(|write| write.reg == from) {
            *source = *write.name.get_or_insert(to);
            self.function.operands.define_datum(write.operand, *source);
        } else if self.function[block].live_ins.contains(from)
            && (self.machine.units(from) & overwritten).is_empty()
        {
            if block == self.function.layout[0] {
                *source = from.into();
            } else {
                let operands = &mut self.function.operands;
                self.tracker.start_at(operands, block, to, Place::Register(from));
            }
        }
    }
}

/// The result and the input of a copy, or of a phi that has one input.
fn copied(function: &MachineFunction, inst: &MachineInst) -> Option<(Register, Register)> {
    match (inst.desc.generic?, &function.operands[inst]) {
        (Generic::Copy, [to, from]) | (Generic::Phi, [to, from, _]) => to.reg().zip(from.reg()),
        _ => None,
    }
}

/// For each virtual register, the virtual one that it is a copy of, or else itself.
pub(super) fn copy_sources(function: &MachineFunction) -> Vec<Register> {
    let mut sources: Vec<_> = (0..function.vregs.len()).map(Register::from_virtual).collect();
    for inst in function.layout.iter().flat_map(|&block| &function[block].insts) {
        if let Some((to, from)) = copied(function, inst).filter(|(_, from)| from.is_virtual())
            && let Some(index) = to.virtual_index()
        {
            sources[index] = from;
        }
    }
    sources
}

/// Follows each chain of copies to its start. In SSA form no chain is a circle.
pub(super) fn resolve(mut sources: Vec<Register>) -> Vec<Register> {
    let mut chain = Vec::new();
    for index in 0..sources.len() {
        let mut root = Register::from_virtual(index);
        while let Some(at) = root.virtual_index().filter(|&at| sources[at] != root) {
            chain.push(at);
            // A circle would end here, one step early.
            root = std::mem::replace(&mut sources[at], root);
        }
        for at in chain.drain(..) {
            sources[at] = root;
        }
    }
    sources
}
