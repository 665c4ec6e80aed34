//! Gives the selected instructions of a DAG their registers, and writes them as machine IR.
//!
//! There is no scheduler here. The arena is in an order that the edges allow, close to that of the
//! source, which keeps few values alive at once; instructions are scheduled only after register
//! allocation. Two kinds of node move:
//!
//! - One that reads no register, such as a constant, stands just before its first user.
//! - An increment of a value from another block stands as late as it can. If that is a loop's
//!   counter, the old and the new value are then never alive together, and share a register.
//!
//! A `select` that the machine has no instruction for becomes a branch here ([`diamond`]).

mod diamond;
mod registers;
mod tracking;

use dagsmith_desc::{Machine, Op, OptLevel, Ty, generic};
use dagsmith_mir::{BlockId, MachineFunction, Operand, Origin, Register};
use smallvec::SmallVec;

use crate::context::Context;
use crate::graph::{Dag, Exit, NodeId, Value};
use crate::select::{MachineOperand, Placement, Selection};

/// Writes selections as machine IR. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub(crate) struct Emitter {
    /// The registers of each node's two values, once they are computed.
    values: Vec<[Option<Register>; 2]>,
    /// The outputs of each machine node that has been written.
    outputs: Vec<Outputs>,
    /// The exports of increments that have not been written yet.
    late: Vec<NodeId>,
}

/// The outputs of one instruction, as far as rules can name them.
type Outputs = [Register; 4];

/// The machine IR of one DAG, while it is written.
#[doc(alias = "ScheduleDAGSDNodes")]
struct InstrEmitter<'a> {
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

impl Emitter {
    /// Appends the instructions of `dag` to `block`, and gives the block in which they end.
    ///
    /// A `select` may start new blocks. They go at the end of the layout, and the last of them
    /// takes over the successors of `block`.
    pub(crate) fn emit(
        &mut self,
        dag: &Dag,
        selection: &Selection,
        cx: &mut Context,
        block: BlockId,
    ) -> BlockId {
        self.values.clear();
        self.values.resize(dag.node_count(), [None; 2]);
        if self.outputs.len() < selection.machine_nodes.len() {
            self.outputs.resize(selection.machine_nodes.len(), [Register::from_code(0); 4]);
        }
        let delays = cx.level > OptLevel::O0;
        let mut emitter = InstrEmitter {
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
            emitter.origin = dag[id].origin;
            match selection[id].placement {
                Placement::Placed if delays && emitter.is_increment(id) => {}
                Placement::Placed => {
                    if !self.late.is_empty() && may_leave(dag[id].op) {
                        for export in self.late.drain(..) {
                            emitter.export(export);
                        }
                    }
                    emitter.define(id);
                }
                Placement::Export if delays && emitter.can_wait(id) => self.late.push(id),
                Placement::Export => emitter.export(id),
                Placement::Diamond => emitter.branch_and_join(id),
                _ => {}
            }
        }
        for export in self.late.drain(..) {
            emitter.export(export);
        }
        if let Some(exit) = dag.tables.exit {
            emitter.write_exit(exit);
        }
        emitter.block
    }
}

/// Whether control may leave the block at a node of `op`, or in the call that it starts.
#[inline]
fn may_leave(op: Op) -> bool {
    use Op::*;
    matches!(op, br | brcond | brind | callseq_start | call | tail_call | ret | inline_asm)
}

impl InstrEmitter<'_> {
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
    #[inline(always)]
    fn is_increment(&self, id: NodeId) -> bool {
        let dag = self.dag;
        let selected = &self.selection[id];
        if selected.hint.is_none() || selected.machine_nodes().len() != 1 {
            return false;
        }
        let sum = if dag[id].op == Op::sext_inreg { &dag[dag[id].operand(0)] } else { &dag[id] };
        sum.op == Op::add
            && dag[sum.operand(1)].op == Op::constant
            && dag[sum.operand(0)].op == Op::copy_from_reg
            && dag[sum.operand(0)].register().is_virtual()
    }

    /// Whether a `copy_to_reg` hands an increment that is not written yet to another block.
    #[inline]
    fn can_wait(&self, export: NodeId) -> bool {
        let node = &self.dag[export];
        let source = self.dag[export].operand(0).node();
        node.register().is_virtual()
            && self.values[source.index()][0].is_none()
            && self.is_increment(source)
    }

    /// Writes the machine nodes of a node, and notes where its values are.
    #[inline(always)]
    fn define(&mut self, id: NodeId) {
        if !self.selection[id].machine_nodes().is_empty() {
            self.write_machine_nodes(id, self.selection[id].hint);
        }
        for value in [id.value(), id.second()] {
            let result = self.selection.result(value);
            if !matches!(result, MachineOperand::Nothing) {
                self.values[id.index()][value.result()] = self.operand(result).reg();
            }
        }
        if let MachineOperand::Value(_) = self.selection.result(id.value()) {
            self.widen(id.value());
        }
    }

    /// Writes the machine nodes of a node. Its value goes to `destination` if the last machine node can put it there.
    #[inline]
    fn write_machine_nodes(&mut self, id: NodeId, destination: Option<Register>) {
        let selection = self.selection;
        let machine_nodes = self.selection[id].machine_nodes();
        if machine_nodes.len() > 1 {
            // Making a constant between two machine nodes could change the flags that join them.
            for machine_node in &selection.machine_nodes[machine_nodes.clone()] {
                for &input in selection.inputs_of(machine_node).iter() {
                    self.prepare(input);
                }
            }
        }
        let result = selection.result(id.value());
        for index in machine_nodes {
            let wanted = match result {
                MachineOperand::Output { machine_node, index: output }
                    if machine_node as usize == index =>
                {
                    destination.map(|reg| registers::Destination { reg, output })
                }
                _ => None,
            };
            self.write_machine_node(index, wanted);
        }
    }

    fn prepare(&mut self, input: MachineOperand) {
        if let MachineOperand::Value(value) = input {
            self.register(value);
        }
    }

    /// The register that holds `value`. A deferred node is written when it is first asked for.
    #[inline]
    fn register(&mut self, value: Value) -> Register {
        let id = value.node();
        let result = value.result();
        self.values[id.index()][result].unwrap_or_else(|| self.define_deferred(value))
    }

    #[inline(never)]
    fn define_deferred(&mut self, value: Value) -> Register {
        let user = std::mem::replace(&mut self.origin, self.dag[value].origin);
        if self.selection[value.node()].placement == Placement::Deferred {
            self.origin = user;
        }
        self.define(value.node());
        self.origin = user;
        self.values[value.node().index()][value.result()]
            .expect("a pattern's result gives every value of its tree")
    }

    #[inline(always)]
    fn operand(&mut self, input: MachineOperand) -> Operand {
        match input {
            MachineOperand::Value(value) => Operand::read(self.register(value)),
            MachineOperand::Output { machine_node, index } => {
                Operand::read(self.outputs[machine_node as usize][usize::from(index)])
            }
            MachineOperand::Fixed(Operand::Block(crate::select::SELECT_TARGET)) => {
                Operand::Block(self.select_target)
            }
            MachineOperand::Fixed(operand) => operand,
            MachineOperand::Nothing => Operand::Imm(0),
        }
    }

    /// Writes a `copy_to_reg`.
    fn export(&mut self, id: NodeId) {
        let reg = self.dag[id].register();
        let value = self.dag[id].operand(0);
        let source = if self.is_made_again(value, reg) {
            self.write_machine_nodes(value.node(), Some(reg));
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
        let selected = &self.selection[value.node()];
        let reads_nothing = |index: usize| {
            let inputs = self.selection.inputs_of(&self.selection.machine_nodes[index]);
            inputs.iter().all(|input| matches!(input, MachineOperand::Fixed(_)))
        };
        matches!(self.dag[value].op, Op::constant | Op::frame_index | Op::undef)
            && selected.hint != Some(reg)
            && selected.machine_nodes().len() == 1
            && selected.machine_nodes().all(reads_nothing)
    }

    #[inline]
    fn copy(&mut self, ty: Ty, to: Register, from: Register) {
        let copy = self.function.operands.copy(ty, to, from, self.origin);
        self.function[self.block].insts.push(copy);
    }
}

/// The operands of one instruction.
type Operands = SmallVec<[Operand; 16]>;
