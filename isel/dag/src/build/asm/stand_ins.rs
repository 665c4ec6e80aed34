//! Keeps the operands of inline assembly out of the registers that a frame may reserve.
//!
//! Whether the function has a frame pointer, a base pointer or a scratch register is known only
//! later, and spill code may need them right up to the statement. So an operand that names one is
//! allocated to another register, its stand-in, and frame lowering copies between the two.

use dagsmith_desc::{Machine, Reg, RegSet, ReturnAddress};
use dagsmith_mir::{Operand, Register, Role, StandIn};

use super::{Outcome, Statement};

impl Statement {
    /// Moves each operand that is in a register of the frame to a stand-in.
    pub(super) fn use_stand_ins(&mut self, machine: &Machine) -> Outcome<()> {
        let frame = machine.target().frame;
        let of_frame = RegSet::of(&[frame.frame_pointer, frame.base_pointer])
            | RegSet::of(machine.scratch_registers());
        let of_frame = machine.units_of(of_frame);
        let is_of_frame = |&reg: &Reg| !(machine.units(reg) & of_frame).is_empty();
        for named in self.fixed_operands().iter().filter(is_of_frame) {
            let reg = self.free_register(machine, named, of_frame).ok_or_else(|| {
                let name = machine.reg(named).name;
                format!("inline assembly names `{name}`, and leaves the frame no register to spare")
            })?;
            self.replace(named, reg);
            self.clobbers |= RegSet::of(&[named, reg]) - machine.reserved();
            self.stand_ins.push(StandIn { named, reg });
        }
        Ok(())
    }

    /// The physical registers of its inputs and outputs.
    pub(super) fn fixed_operands(&self) -> RegSet {
        self.operands.iter().filter_map(|operand| operand.reg()?.physical()).collect()
    }

    /// A register as wide as `named` that no operand has. One that is clobbered anyway costs nothing.
    fn free_register(&self, machine: &Machine, named: Reg, of_frame: RegSet) -> Option<Reg> {
        let mut taken = of_frame | machine.reserved() | self.fixed_operands();
        if let ReturnAddress::Register(link) = machine.target().frame.return_address {
            taken.insert(link);
        }
        let taken = machine.units_of(taken);
        let general = machine.class_for(machine.integer_in(named))?.order.iter().copied();
        let mut free = general.filter(|&reg| (machine.units(reg) & taken).is_empty());
        free.clone().find(|&reg| self.clobbers.contains(reg)).or_else(|| free.next())
    }

    fn replace(&mut self, named: Reg, stand_in: Reg) {
        let named = Register::from(named);
        let is_input = self.operands.iter().any(|operand| operand.used() == Some(named));
        for operand in &mut self.operands {
            if let Operand::Reg(operand) = operand
                && operand.reg == named
            {
                operand.reg = stand_in.into();
                // No other operand may share the stand-in, since it is printed as the named register.
                if operand.role != Role::Use {
                    operand.role = if is_input { Role::Def } else { Role::EarlyDef };
                }
            }
        }
        let inputs = self.inputs.iter_mut().map(|(reg, _)| reg);
        let outputs = self.outputs.iter_mut().flat_map(|output| &mut output.group.registers);
        for reg in inputs.chain(outputs).filter(|reg| **reg == named) {
            *reg = stand_in.into();
        }
    }
}
