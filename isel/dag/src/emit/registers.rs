//! Writes one instruction with registers that its operands allow.

use dagsmith_desc::{Generic, Kind, OperandDecl, Place, RegClass, Ty};
use dagsmith_mir::{Operand, Register};

use super::{InstrEmitter, Operands};
use crate::graph::Value;
use crate::select::{MachineNode, MachineOperand};

/// A virtual register is narrowed to a class of at least this size, and copied to a smaller one.
const ROOMY_CLASS: usize = 8;

/// Nearly every instruction has no more operands than this.
const USUAL_OPERANDS: usize = 6;

/// The register in which one output of a machine node is wanted.
#[derive(Clone, Copy)]
pub(super) struct Destination {
    pub reg: Register,
    pub output: u8,
}

impl InstrEmitter<'_> {
    pub(super) fn write_machine_node(&mut self, index: usize, destination: Option<Destination>) {
        let selection = self.selection;
        let machine_node = &selection.machine_nodes[index];
        if machine_node.desc.generic.is_some() {
            return self.write_generic(index, machine_node, destination);
        }
        let form = machine_node.desc.form;
        let inputs = selection.inputs_of(machine_node);
        let (outputs, declared) = form.operands.split_at(form.outputs.into());
        let (mut few, mut many);
        let operands = match outputs.len() + inputs.len() {
            count @ ..=USUAL_OPERANDS => {
                few = [Operand::Imm(0); USUAL_OPERANDS];
                &mut few[..count]
            }
            count => {
                many = Operands::from_elem(Operand::Imm(0), count);
                &mut many[..]
            }
        };
        for (operand, &input) in operands[outputs.len()..].iter_mut().zip(inputs) {
            *operand = self.operand(input);
        }
        for (at, declared) in (outputs.len()..).zip(declared) {
            if let (Operand::Reg(operand), Kind::Reg(class)) = (&mut operands[at], declared.kind) {
                let is_tied = |output: &OperandDecl| matches!(output.place, Place::Tied(input) if usize::from(input) == at);
                let tied = || outputs.iter().any(is_tied);
                operand.reg = self.fit_input(operand.reg, declared, class, tied);
            }
        }
        let wanted =
            |at: usize| destination.filter(|to| usize::from(to.output) == at).map(|to| to.reg);
        for (at, declared) in outputs.iter().enumerate() {
            operands[at] = declared.written(self.fit_output(declared, machine_node.ty, wanted(at)));
        }
        let mut inst = self.function.operands.exact_inst(machine_node.desc, operands, self.origin);
        inst.flags = machine_node.flags;
        self.function[self.block].insts.push(inst);
        for ((at, declared), operand) in outputs.iter().enumerate().zip(&*operands).take(4) {
            let written = operand.reg().expect("outputs are registers");
            self.outputs[index][at] = self.keep_output(declared, machine_node, written);
        }
    }

    #[inline(never)]
    fn write_generic(
        &mut self,
        index: usize,
        machine_node: &MachineNode,
        destination: Option<Destination>,
    ) {
        let is_bracket =
            matches!(machine_node.desc.generic, Some(Generic::CallSeqStart | Generic::CallSeqEnd));
        // A call without stack arguments needs no room, and every pass would have to skip these.
        if is_bracket
            && self.selection.inputs_of(machine_node) == [MachineOperand::Fixed(Operand::Imm(0))]
        {
            return;
        }
        let mut operands = Operands::new();
        if machine_node.ty != Ty::none {
            let home = match machine_node.desc.generic {
                Some(Generic::PairConstant) => self.class_of_pair_constant(machine_node),
                _ => self.home(machine_node.ty),
            };
            let fits = |reg: &Register| match reg.physical() {
                Some(reg) => home.members.contains(reg),
                None => self.function.vreg(*reg).is_some_and(|vreg| {
                    vreg.ty == machine_node.ty && self.machine.class_covers(home, vreg.class)
                }),
            };
            // Only a virtual register is taken apart or filled a word at a time.
            let fits = |reg: &Register| {
                fits(reg)
                    && (reg.is_virtual()
                        || !matches!(
                            machine_node.desc.generic,
                            Some(Generic::Pair | Generic::Part)
                        ))
            };
            let reg = destination.map(|to| to.reg).filter(fits);
            self.outputs[index][0] =
                reg.unwrap_or_else(|| self.function.new_vreg(home, machine_node.ty));
            operands.push(Operand::write(self.outputs[index][0]));
        }
        for &input in self.selection.inputs_of(machine_node) {
            operands.push(self.operand(input));
        }
        let inst = self.function.push(self.block, machine_node.desc, &operands, self.origin);
        inst.flags = machine_node.flags;
        if inst.is(Generic::Copy) {
            inst.ty = machine_node.ty;
        }
    }

    /// The pairs into which a `PAIR_CONSTANT` can be loaded: any, if it only copies the zero register.
    #[cold]
    fn class_of_pair_constant(&self, constant: &MachineNode) -> &'static RegClass {
        let is_zero =
            self.selection.inputs_of(constant) == [MachineOperand::Fixed(Operand::Imm(0)); 2];
        let loaded = self.machine.pairs().and_then(|pairs| pairs.load_immediate);
        let loaded =
            loaded.filter(|_| !is_zero || self.machine.target().hooks.zero_register.is_none());
        loaded.map_or(self.home(constant.ty), |(_, class)| class)
    }

    /// The class for values of a legal type.
    #[inline]
    pub(super) fn home(&self, ty: Ty) -> &'static RegClass {
        self.machine.class_for(ty).expect("the legalizer leaves only types that a class holds")
    }

    /// The type of a value of `class` in a place that takes a `ty`.
    #[inline]
    fn type_in(&self, class: &RegClass, ty: Ty) -> Ty {
        if class.types.contains(&ty) { ty } else { self.machine.resolve(class.types[0]) }
    }

    /// `reg`, or a copy of it that the operand allows.
    #[inline]
    fn fit_input(
        &mut self,
        reg: Register,
        declared: &OperandDecl,
        class: &'static RegClass,
        needs_virtual: impl FnOnce() -> bool,
    ) -> Register {
        let fits = match (&declared.place, reg.physical()) {
            (&Place::Fixed(fixed), own) => own == Some(fixed),
            (_, Some(own)) => class.members.contains(own) && !needs_virtual(),
            (_, None) => self.narrow(reg, class),
        };
        if fits { reg } else { self.copy_to_fit(reg, declared, class) }
    }

    #[inline(never)]
    fn copy_to_fit(
        &mut self,
        reg: Register,
        declared: &OperandDecl,
        class: &'static RegClass,
    ) -> Register {
        let ty = self.type_in(class, self.function.vreg(reg).map_or(Ty::none, |vreg| vreg.ty));
        let copy = match declared.place {
            Place::Fixed(fixed) => fixed.into(),
            _ => self.function.new_vreg(class, ty),
        };
        self.copy(ty, copy, reg);
        copy
    }

    /// Keeps the virtual register `reg` inside `class`, unless that leaves it too few registers.
    #[inline]
    fn narrow(&mut self, reg: Register, class: &'static RegClass) -> bool {
        let Some(index) = reg.virtual_index() else { return false };
        let own = &mut self.function.vregs[index].class;
        if *own == class || self.machine.class_covers(class, own) {
            return true;
        }
        let narrows = self.machine.class_covers(own, class) && class.order.len() >= ROOMY_CLASS;
        if narrows {
            *own = class;
        }
        narrows
    }

    #[inline]
    fn fit_output(&mut self, declared: &OperandDecl, ty: Ty, wanted: Option<Register>) -> Register {
        let Kind::Reg(class) = declared.kind else { unreachable!("outputs are registers") };
        let ty = self.type_in(class, ty);
        let fits = match (declared.place, wanted) {
            (Place::Fixed(fixed), _) => return fixed.into(),
            (_, None) => false,
            (place, Some(reg)) => match reg.physical() {
                Some(reg) => class.members.contains(reg) && !matches!(place, Place::Tied(_)),
                None => {
                    self.function.vreg(reg).is_some_and(|vreg| vreg.ty == ty)
                        && self.narrow(reg, class)
                }
            },
        };
        wanted.filter(|_| fits).unwrap_or_else(|| self.function.new_vreg(class, ty))
    }

    /// Moves an output out of its fixed register, which is free again after the instruction.
    #[inline]
    fn keep_output(
        &mut self,
        declared: &OperandDecl,
        machine_node: &MachineNode,
        written: Register,
    ) -> Register {
        let (Place::Fixed(_), Kind::Reg(class)) = (declared.place, declared.kind) else {
            return written;
        };
        let ty = self.type_in(class, machine_node.ty);
        let leaves = dagsmith_desc::Effects::TERMINATES | dagsmith_desc::Effects::CALL;
        if ty == Ty::flags || machine_node.desc.effects.intersects(leaves) {
            return written;
        }
        let kept = self.function.new_vreg(self.machine.class_for(ty).unwrap_or(class), ty);
        self.copy(ty, kept, written);
        kept
    }

    /// Where a rule has made a value of a narrower one with no instruction, copies and spills of
    /// their register must keep all of it.
    pub(super) fn widen(&mut self, value: Value) {
        let ty = self.dag.ty(value);
        let reg = self.values[value.node().index()][0].and_then(Register::virtual_index);
        if let Some(vreg) = reg.map(|index| &mut self.function.vregs[index])
            && vreg.ty.bits() < ty.bits()
        {
            vreg.ty = ty;
        }
    }
}
