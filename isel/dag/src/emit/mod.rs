//! Puts the selected instructions of a DAG in order, gives them registers, and writes machine IR.
//!
//! The order is the DAG's own, which is that of the source and of memory. A node that reads no
//! register, such as a constant, stands just before its first user. So does a step of a value from
//! another block, which as a loop's variable can then keep its register.

mod diamond;
mod registers;

use dagsmith_desc::{Machine, Op, OptLevel, Ty, generic};
use dagsmith_mir::{BlockId, MachineFunction, Operand, Origin, Register};
use smallvec::SmallVec;

use crate::graph::Exit;
use crate::select::{Input, Selection, State};
use crate::{Context, Dag, NodeId, Value};

/// Writes selections as machine IR. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub(crate) struct Scheduler {
    /// The registers of each node's two values, once they are computed.
    values: Vec<[Option<Register>; 2]>,
    /// The outputs of each step that has been written.
    outputs: Vec<Outputs>,
    /// The exports of steps that have not been written yet.
    late: Vec<NodeId>,
}

/// The outputs of one instruction, as far as rules can name them.
type Outputs = [Register; 4];

/// The machine IR of one DAG, while it is written.
struct Writer<'a> {
    dag: &'a Dag,
    selection: &'a Selection,
    machine: &'a Machine,
    function: &'a mut MachineFunction,
    values: &'a mut [[Option<Register>; 2]],
    outputs: &'a mut [Outputs],
    block: BlockId,
    origin: Origin,
    /// Where the branch of a `select` leads.
    select_target: BlockId,
}

impl Scheduler {
    /// Appends the instructions of `dag` to `block`, and gives the block in which they end.
    ///
    /// A `select` may start new blocks. They go at the end of the layout, and the last of them
    /// takes over the successors of `block`.
    pub(crate) fn schedule(
        &mut self,
        dag: &Dag,
        selection: &Selection,
        cx: &mut Context,
        block: BlockId,
    ) -> BlockId {
        self.values.clear();
        self.values.resize(dag.node_count(), [None; 2]);
        if self.outputs.len() < selection.steps.len() {
            self.outputs.resize(selection.steps.len(), [Register::from_code(0); 4]);
        }
        let delays = cx.level > OptLevel::O0;
        let mut writer = Writer {
            dag,
            selection,
            machine: cx.machine,
            function: cx.function,
            values: &mut self.values,
            outputs: &mut self.outputs,
            block,
            origin: Origin::NONE,
            select_target: block,
        };
        for &id in selection.placed.iter().rev() {
            writer.origin = dag[id].origin;
            match selection[id].state {
                State::Placed if delays && writer.is_step(id) => {}
                State::Placed => {
                    if !self.late.is_empty() && may_leave(dag[id].op) {
                        self.late.drain(..).for_each(|export| writer.export(export));
                    }
                    writer.define(id);
                }
                State::Export if delays && writer.can_wait(id) => self.late.push(id),
                State::Export => writer.export(id),
                State::Diamond => writer.branch_and_join(id),
                _ => {}
            }
        }
        self.late.drain(..).for_each(|export| writer.export(export));
        if let Some(exit) = dag.tables.exit {
            writer.write_exit(exit);
        }
        writer.block
    }
}

/// Whether control may leave the block at a node of `op`, or in the call that it starts.
#[inline]
fn may_leave(op: Op) -> bool {
    use Op::*;
    matches!(op, br | brcond | brind | callseq_start | call | tail_call | ret | inline_asm)
}

impl Writer<'_> {
    #[inline]
    fn write_exit(&mut self, Exit { target, origin }: Exit) {
        let operands = &mut self.function.operands;
        let inst = match target {
            Some(to) => {
                operands.exact_inst(self.machine.target().frame.jump, &[Operand::Block(to)], origin)
            }
            None => operands.exact_inst(&generic::UNREACHABLE, &[], origin),
        };
        self.function[self.block].insts.push(inst);
    }

    /// Whether a node adds a constant to a virtual register of another block, and goes to another.
    #[inline]
    fn is_step(&self, id: NodeId) -> bool {
        let (dag, plan) = (self.dag, &self.selection[id]);
        if plan.wish.is_none() || plan.steps().len() != 1 {
            return false;
        }
        let sum = if dag[id].op == Op::sext_inreg { &dag[dag[id].operand(0)] } else { &dag[id] };
        sum.op == Op::add
            && dag[sum.operand(1)].op == Op::constant
            && dag[sum.operand(0)].op == Op::copy_from_reg
            && dag[sum.operand(0)].register().is_virtual()
    }

    /// Whether a `copy_to_reg` hands a step that is not written yet to another block.
    #[inline]
    fn can_wait(&self, export: NodeId) -> bool {
        let (node, source) = (&self.dag[export], self.dag[export].operand(0).node());
        node.register().is_virtual()
            && self.values[source.index()][0].is_none()
            && self.is_step(source)
    }

    /// Writes the steps of a node, and notes where its values are.
    #[inline]
    fn define(&mut self, id: NodeId) {
        if !self.selection[id].steps().is_empty() {
            self.write_steps(id, self.selection[id].wish);
        }
        for value in [id.value(), id.second()] {
            let result = self.selection.result(value);
            if !matches!(result, Input::Nothing) {
                self.values[id.index()][value.result()] = self.operand(result).reg();
            }
        }
        if let Input::Value(_) = self.selection.result(id.value()) {
            self.widen(id.value());
        }
    }

    /// Writes the steps of a node. Its value goes to `destination` if the last step can put it there.
    #[inline]
    fn write_steps(&mut self, id: NodeId, destination: Option<Register>) {
        let (selection, steps) = (self.selection, self.selection[id].steps());
        if steps.len() > 1 {
            // Making a constant between two steps could change the flags that join them.
            for step in &selection.steps[steps.clone()] {
                selection.inputs_of(step).iter().for_each(|&input| self.prepare(input));
            }
        }
        let result = selection.result(id.value());
        for index in steps {
            let wanted = match result {
                Input::Output { step, index: output } if step as usize == index => {
                    destination.map(|reg| registers::Destination { reg, output })
                }
                _ => None,
            };
            self.write_step(index, wanted);
        }
    }

    fn prepare(&mut self, input: Input) {
        if let Input::Value(value) = input {
            self.register(value);
        }
    }

    /// The register that holds `value`. A floating node is written when it is first asked for.
    #[inline]
    fn register(&mut self, value: Value) -> Register {
        let (id, result) = (value.node(), value.result());
        self.values[id.index()][result].unwrap_or_else(|| self.define_floating(value))
    }

    #[inline(never)]
    fn define_floating(&mut self, value: Value) -> Register {
        let user = std::mem::replace(&mut self.origin, self.dag[value].origin);
        if self.selection[value.node()].state == State::Floating {
            self.origin = user;
        }
        self.define(value.node());
        self.origin = user;
        self.values[value.node().index()][value.result()]
            .expect("a pattern's result gives every value of its tree")
    }

    #[inline(always)]
    fn operand(&mut self, input: Input) -> Operand {
        match input {
            Input::Value(value) => Operand::read(self.register(value)),
            Input::Output { step, index } => {
                Operand::read(self.outputs[step as usize][usize::from(index)])
            }
            Input::Fixed(Operand::Block(crate::select::SELECT_TARGET)) => {
                Operand::Block(self.select_target)
            }
            Input::Fixed(operand) => operand,
            Input::Nothing => Operand::Imm(0),
        }
    }

    /// Writes a `copy_to_reg`.
    fn export(&mut self, id: NodeId) {
        let (reg, value) = (self.dag[id].register(), self.dag[id].operand(0));
        let source = if self.is_made_again(value, reg) {
            self.write_steps(value.node(), Some(reg));
            self.operand(self.selection.result(value)).reg()
        } else {
            Some(self.register(value))
        };
        if let Some(source) = source.filter(|&source| source != reg) {
            self.copy(self.dag.ty(value), reg, source);
        }
    }

    /// Whether `value` is as cheap to make in `reg` as to copy there.
    fn is_made_again(&self, value: Value, reg: Register) -> bool {
        let plan = &self.selection[value.node()];
        let reads_nothing = |index: usize| {
            let inputs = self.selection.inputs_of(&self.selection.steps[index]);
            inputs.iter().all(|input| matches!(input, Input::Fixed(_)))
        };
        matches!(self.dag[value].op, Op::constant | Op::frame_index | Op::undef)
            && plan.wish != Some(reg)
            && plan.steps().len() == 1
            && plan.steps().all(reads_nothing)
    }

    #[inline]
    fn copy(&mut self, ty: Ty, to: Register, from: Register) {
        let copy = self.function.operands.copy(ty, to, from, self.origin);
        self.function[self.block].insts.push(copy);
    }
}

/// The operands of one instruction.
type Operands = SmallVec<[Operand; 16]>;
