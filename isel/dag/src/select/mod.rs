//! Covers a legal DAG with the target's rules.
//!
//! Nodes are visited from last to first, so a node is reached after all of its users. It gets
//! instructions only if one of them asked for its value in a register, and did not fold it away.

mod demand;
mod expand;
mod explain;
mod matching;
mod selection;
mod share;

use dagsmith_desc::{Inst, Machine, Op, Rules, Ty, generic};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, Operand, SlotId};

pub use explain::{Choice, NearMiss};
pub use selection::Selection;
pub(crate) use selection::{Input, State, Step, floats};

use self::expand::Selected;
use crate::context::SIZE_MINDED;
use crate::graph::Usage;
use crate::graph::known_bits::Analysis;
use crate::{Context, Dag, Node, NodeId, Unsupported, Value};

/// Stands for the target of the branch that a `select` becomes, until that block is made.
pub(crate) const SELECT_TARGET: BlockId = BlockId(u32::MAX);

/// Selects instructions for DAGs. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub(crate) struct Matcher {
    /// Whether each rule that is applied is recorded, for an observer.
    pub(crate) records_choices: bool,
    /// Whether the choices that are recorded list their near misses.
    pub(crate) near_misses: bool,
    /// Whether one instruction may give the values of two nodes.
    pub(crate) shares_outputs: bool,
    selection: Selection,
    buffers: Buffers,
}

#[derive(Default, Debug)]
struct Buffers {
    /// The floating nodes that are needed and have no instructions yet.
    pending: Vec<NodeId>,
    demands: demand::Demands,
    whole_tables: explain::WholeTables,
}

/// The selection of one DAG, while it is made.
struct Cover<'a> {
    dag: &'a mut Dag,
    machine: &'a Machine,
    rules: Rules<'a>,
    function: &'a MachineFunction,
    known: &'a mut Analysis,
    out: &'a mut Selection,
    buffers: &'a mut Buffers,
    /// The node whose instructions are being chosen. What it folds is computed at its place.
    current: NodeId,
    /// How many results of rules are being selected in turn.
    depth: u32,
    explain: bool,
    near_misses: bool,
    shares_outputs: bool,
}

impl Matcher {
    /// Chooses instructions for `dag`, which gets the nodes that rules ask for on the way.
    pub(crate) fn select(
        &mut self,
        dag: &mut Dag,
        cx: &Context,
        usages: &[Usage],
        known: &mut Analysis,
    ) -> Result<(), Unsupported> {
        self.selection.begin(dag, usages);
        self.buffers.pending.clear();
        self.buffers.demands.clear();
        let ids = dag.ids();
        let mut cover = Cover {
            dag,
            machine: cx.machine,
            rules: cx.machine.rules(),
            function: cx.function,
            known,
            out: &mut self.selection,
            buffers: &mut self.buffers,
            current: Dag::ENTRY.node(),
            depth: 0,
            explain: self.records_choices,
            near_misses: self.near_misses,
            shares_outputs: self.shares_outputs,
        };
        let has_stack = !cx.machine.target().hooks.lowering.result_stack.is_empty();
        for id in ids.rev() {
            if cover.out[id].state == State::Needed || has_stack && cover.must_pop(id) {
                cover.out.placed.push(id);
                cover.select_node(id).map_err(|error| *error)?;
            }
        }
        while let Some(id) = cover.buffers.pending.pop() {
            cover.select_node(id).map_err(|error| *error)?;
        }
        if cover.explain {
            cover.record_jump();
        }
        Ok(())
    }

    /// What the last call of [`Matcher::select`] chose.
    pub(crate) fn selection(&self) -> &Selection {
        &self.selection
    }
}

impl Cover<'_> {
    #[inline(always)]
    fn select_node(&mut self, id: NodeId) -> Selected<()> {
        let node = self.dag[id];
        self.current = id;
        self.dag.origin = Some(node.origin);
        let first_step = self.out.steps.len() as u32;
        let mut state = if floats(node.op) { State::Floating } else { State::Placed };
        let results = match node.op {
            Op::copy_to_reg if let Some(stacked) = self.stacked(&node) => {
                let value = self.need(node.operand(0));
                self.out.push_step(stacked.push, Ty::none, InstFlags::empty(), &[value], &[]);
                [Input::Nothing; 2]
            }
            Op::copy_to_reg => {
                self.export(&node);
                self.out[id].state = State::Export;
                return Ok(());
            }
            Op::copy_from_reg if node.register().is_virtual() => {
                [Input::Fixed(Operand::read(node.register())), Input::Nothing]
            }
            Op::select if !self.has_rule(id) => {
                self.branch_for_select(&node)?;
                state = State::Diamond;
                [Input::Nothing; 2]
            }
            _ => self.instructions_for(id)?,
        };
        if let (Input::Value(same), Some(wish)) = (results[0], self.out[id].wish) {
            self.out.wish_for(same, wish);
        }
        self.out.finish_node(id, state, first_step, results);
        Ok(())
    }

    /// Appends the steps for a node, and gives its values.
    fn instructions_for(&mut self, id: NodeId) -> Selected<[Input; 2]> {
        let node = self.dag[id];
        let value = match node.op {
            Op::copy_from_reg => self.read_register(&node),
            Op::freeze if self.dag[node.operand(0)].op == Op::undef && node.ty.is_int() => {
                let zero = self.constant(node.ty, 0);
                self.need(zero)
            }
            Op::assert_sext | Op::assert_zext | Op::freeze => self.need(node.operand(0)),
            Op::undef => self.generic(&generic::IMPLICIT_DEF, node.ty, &[]),
            Op::callseq_start => {
                self.generic(&generic::CALLSEQ_START, Ty::none, &[node.payload.into()])
            }
            Op::callseq_end => {
                self.generic(&generic::CALLSEQ_END, Ty::none, &[node.payload.into()])
            }
            Op::inline_asm => {
                let (operands, flags) = self.dag.site(&node);
                // With no template to name, it only keeps accesses on their side.
                let desc =
                    if operands.is_empty() { &generic::BARRIER } else { &generic::INLINE_ASM };
                self.out.push_step(desc, Ty::none, flags, &[], operands)
            }
            Op::constant | Op::float_constant => return self.materialize(id),
            _ => match self.slot_address(id.value()) {
                Some(SlotAddress { slot, offset, .. }) => {
                    let operands = [Operand::Slot(slot), offset.into()];
                    self.generic(&generic::SLOT_ADDRESS, node.ty, &operands)
                }
                None => return self.apply_best_rule(id),
            },
        };
        Ok([value, Input::Nothing])
    }

    fn generic(&mut self, desc: &'static Inst, ty: Ty, operands: &[Operand]) -> Input {
        self.out.push_step(desc, ty, InstFlags::empty(), &[], operands)
    }

    /// The entry of the stack of results that a copy to or from a register names.
    #[inline]
    fn stacked(&self, copy: &Node) -> Option<&'static dagsmith_desc::lowering::StackedResult> {
        let stack = self.machine.target().hooks.lowering.result_stack;
        stack.iter().find(|entry| copy.register() == entry.reg.into())
    }

    #[inline]
    fn must_pop(&self, id: NodeId) -> bool {
        self.dag[id].op == Op::copy_from_reg
            && self.out[id].live
            && self.stacked(&self.dag[id]).is_some()
    }

    fn read_register(&mut self, node: &Node) -> Input {
        if let Some(stacked) = self.stacked(node) {
            return self.generic(stacked.pop, node.ty, &[]);
        }
        let reg = node.register();
        // The stack pointer stands still from the start of a call sequence to its call.
        let steady = || {
            reg == self.machine.target().frame.stack_pointer.into()
                && self.dag[node.operand(0)].op == Op::callseq_start
        };
        if reg.is_virtual() || steady() {
            Input::Fixed(Operand::read(reg))
        } else {
            self.generic(&generic::COPY, node.ty, &[Operand::read(reg)])
        }
    }

    /// Asks for the value that a `copy_to_reg` writes, if possible in that very register.
    fn export(&mut self, node: &Node) {
        let value = node.operand(0);
        self.need(value);
        if node.register().is_virtual() {
            self.out.wish_for(value, node.register());
        }
    }

    /// Appends the branch of a `select` that no rule covers.
    fn branch_for_select(&mut self, node: &Node) -> Selected<()> {
        self.need(node.operand(1));
        self.need(node.operand(2));
        let target = self.dag.block(SELECT_TARGET);
        let branch = self.add_node(Node::new(Op::brcond, Ty::none), &[node.operand(0), target]);
        self.apply_best_rule(branch).map(drop)
    }

    /// Asks for `value` in a register.
    #[inline]
    fn need(&mut self, value: Value) -> Input {
        let (id, node) = (value.node(), &self.dag[value]);
        let plan = &mut self.out[id];
        match plan.state {
            State::Unneeded if node.op == Op::machine => {
                return self.out.inputs[node.payload as usize];
            }
            State::Unneeded if floats(node.op) => {
                plan.state = State::Floating;
                self.buffers.pending.push(id);
            }
            State::Unneeded => plan.state = State::Needed,
            _ => {}
        }
        Input::Value(value)
    }

    /// A constant that a rule has computed.
    fn constant(&mut self, ty: Ty, value: i64) -> Value {
        let constant = self.dag.constant(ty, value);
        self.out.make_room(self.dag);
        constant
    }

    /// A node of a rule's result. It is its user's alone, and is selected as a part of it.
    fn add_node(&mut self, node: Node, operands: &[Value]) -> NodeId {
        let id = self.dag.add_unshared(node, operands);
        self.out.make_room(self.dag);
        self.out[id].uses = 1;
        id
    }

    /// What `value` is, if it is the address of a place inside a stack slot.
    #[inline]
    fn slot_address(&self, value: Value) -> Option<SlotAddress> {
        let node = &self.dag[value];
        let (base, offset) = match node.op {
            Op::frame_index => (value, 0),
            _ if is_sum(node) && self.dag[node.operand(0)].op == Op::frame_index => {
                (node.operand(0), self.dag.as_constant(node.operand(1))?)
            }
            _ => return None,
        };
        let slot = SlotId(self.dag[base].payload as u32);
        let size = self.function.frame.slots[slot.index()].size;
        (offset as u64 <= size).then_some(SlotAddress { base, slot, offset })
    }

    fn wants_small_code(&self) -> bool {
        self.function.properties.intersects(SIZE_MINDED)
    }
}

/// A place inside a stack slot. Frame lowering reaches it whatever the offset.
#[derive(Clone, Copy)]
struct SlotAddress {
    /// The slot's `frame_index` node.
    base: Value,
    slot: SlotId,
    offset: i64,
}

/// Whether `node` adds its operands.
#[inline]
fn is_sum(node: &Node) -> bool {
    node.op == Op::add || node.op == Op::or && node.flags.contains(crate::NodeFlags::DISJOINT)
}
