//! The selector: covers a legal DAG with the target's rules.
//!
//! # The problem
//!
//! One instruction may do the work of several nodes, as a load does that of the sum in its address.
//! Several rules may match at a node, and they leave different nodes still to be computed.
//!
//! # The idea
//!
//! Nodes are visited from last to first, so each is reached after all of its users. It gets
//! instructions only if one of those has asked for its value in a register. [`matching`] finds the
//! cheapest rule, counting what the nodes that it folds away would have cost, and [`expand`] makes
//! that rule's *machine nodes*: instructions that have no registers yet.
//!
//! ```text
//! t2 = add t1, 8             nothing asks for t2, so it gets no instruction
//! t3 = load t2               LD t1, 8          asks for t1
//! t4 = shl t3, 3             SLLI t3, 3        asks for t3; this node is visited first
//! ```
//!
//! The DAG itself is not rewritten. The result is a table beside it, the [`Selection`].
//!
//! # Invariants
//!
//! - A load is folded into its user only if that is its one user, and no side effect stands between.
//! - Condition flags are never a value in a register: each user computes them just before it.
//! - A node that reads no register, such as a constant, is *deferred* to its first user.

mod chains;
mod constant;
mod demand;
mod expand;
mod explain;
mod matching;
mod pairs;
mod selection;
mod share;
mod tracking;

use dagsmith_desc::{Inst, Machine, Op, Rules, Ty, generic};
use dagsmith_mir::{BlockId, InstFlags, MachineFunction, Operand, SlotId};
pub use explain::{Choice, NearMiss};
pub use selection::Selection;
pub(crate) use selection::{MachineNode, MachineOperand, Placement, is_deferred};

use self::expand::Selected;
use crate::context::{Context, SIZE_MINDED, Unsupported};
use crate::graph::known_bits::KnownBitsAnalysis;
use crate::graph::{Dag, Node, NodeId, Usage, Value};

/// Stands for the target of the branch that a `select` becomes, until that block is made.
pub(crate) const SELECT_TARGET: BlockId = BlockId(u32::MAX);

/// Selects instructions for DAGs. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub(crate) struct SelectorBuffers {
    /// Whether each rule that is applied is recorded, for an observer.
    pub(crate) records_choices: bool,
    /// Whether the choices that are recorded list their near misses.
    pub(crate) near_misses: bool,
    /// Whether one instruction may give the values of two nodes.
    pub(crate) shares_outputs: bool,
    selection: Selection,
    worklists: Worklists,
}

#[derive(Default, Debug)]
struct Worklists {
    /// The deferred nodes that are needed and have no instructions yet.
    pending: Vec<NodeId>,
    /// The needed words of the carry chains that have no instructions yet.
    chain_words: Vec<NodeId>,
    demands: demand::Demands,
    whole_tables: explain::WholeTables,
}

/// The selection of one DAG, while it is made.
#[doc(alias = "SelectCodeCommon")]
struct Selector<'a> {
    dag: &'a mut Dag,
    machine: &'a Machine,
    rules: Rules<'a>,
    function: &'a MachineFunction,
    known: &'a mut KnownBitsAnalysis,
    out: &'a mut Selection,
    worklists: &'a mut Worklists,
    /// The node whose instructions are being chosen. What it folds is computed at its place.
    current: NodeId,
    /// How many results of rules are being selected in turn.
    depth: u32,
    /// Whether the machine has pairs or carry chains.
    is_narrow: bool,
    explain: bool,
    near_misses: bool,
    shares_outputs: bool,
}

impl SelectorBuffers {
    /// Chooses instructions for `dag`, which gets the nodes that rules ask for on the way.
    pub(crate) fn select(
        &mut self,
        dag: &mut Dag,
        cx: &Context,
        usages: &[Usage],
        known: &mut KnownBitsAnalysis,
    ) -> Result<(), Unsupported> {
        self.selection.begin(dag, usages);
        self.worklists.pending.clear();
        self.worklists.chain_words.clear();
        self.worklists.demands.clear();
        let ids = dag.ids();
        let mut selector = Selector {
            dag,
            machine: cx.machine,
            rules: cx.machine.rules(),
            function: cx.function,
            known,
            out: &mut self.selection,
            worklists: &mut self.worklists,
            current: Dag::ENTRY.node(),
            depth: 0,
            is_narrow: cx.machine.is_narrow(),
            explain: self.records_choices,
            near_misses: self.near_misses,
            shares_outputs: self.shares_outputs,
        };
        let has_stack = !cx.machine.target().hooks.lowering.result_stack.is_empty();
        for id in ids.rev() {
            if selector.out[id].placement == Placement::Needed || has_stack && selector.must_pop(id)
            {
                selector.out.placed.push(id);
                selector.select_node(id).map_err(|error| *error)?;
            }
        }
        while let Some(id) = selector.worklists.pending.pop() {
            selector.select_node(id).map_err(|error| *error)?;
        }
        if selector.explain {
            selector.record_jump();
        }
        Ok(())
    }

    /// What the last call of [`SelectorBuffers::select`] chose.
    pub(crate) fn selection(&self) -> &Selection {
        &self.selection
    }
}

impl Selector<'_> {
    #[inline(always)]
    fn select_node(&mut self, id: NodeId) -> Selected<()> {
        let node = self.dag[id];
        self.current = id;
        self.dag.origin = Some(node.origin);
        let first_node = self.out.machine_nodes.len() as u32;
        let mut placement =
            if is_deferred(node.op) { Placement::Deferred } else { Placement::Placed };
        let results = match node.op {
            Op::copy_to_reg if let Some(stacked) = self.stacked(&node) => {
                let value = self.need(node.operand(0));
                self.out.push_machine_node(
                    stacked.push,
                    Ty::none,
                    InstFlags::empty(),
                    &[value],
                    &[],
                );
                [MachineOperand::Nothing; 2]
            }
            Op::copy_to_reg => {
                self.export(&node);
                self.out[id].placement = Placement::Export;
                return Ok(());
            }
            Op::copy_from_reg if node.register().is_virtual() => {
                [MachineOperand::Fixed(Operand::read(node.register())), MachineOperand::Nothing]
            }
            Op::chain_holds => return self.select_outcome(id),
            Op::select if !self.has_rule(id) => {
                self.branch_for_select(&node)?;
                placement = Placement::Diamond;
                [MachineOperand::Nothing; 2]
            }
            _ => self.instructions_for(id)?,
        };
        if let (MachineOperand::Value(same), Some(hint)) = (results[0], self.out[id].hint) {
            self.out.set_hint(same, hint);
        }
        self.out.finish_node(id, placement, first_node, results);
        Ok(())
    }

    /// Appends the machine nodes for a node, and gives its values.
    #[inline(always)]
    fn instructions_for(&mut self, id: NodeId) -> Selected<[MachineOperand; 2]> {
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
                self.generic(&generic::CALLSEQ_START, Ty::none, &[node.stack_bytes().into()])
            }
            Op::callseq_end => {
                self.generic(&generic::CALLSEQ_END, Ty::none, &[node.stack_bytes().into()])
            }
            Op::inline_asm => {
                let (operands, flags) = self.dag.site(&node);
                // With no template to name, it only keeps accesses on their side.
                let desc =
                    if operands.is_empty() { &generic::BARRIER } else { &generic::INLINE_ASM };
                self.out.push_machine_node(desc, Ty::none, flags, &[], operands)
            }
            Op::constant if self.is_narrow => return self.select_narrow(id),
            Op::constant | Op::float_constant => return self.materialize(id),
            _ => match self.slot_address(id.value()) {
                Some(SlotAddress { slot, offset, .. }) => {
                    let operands = [Operand::Slot(slot), offset.into()];
                    self.generic(&generic::SLOT_ADDRESS, node.ty, &operands)
                }
                None if self.is_narrow => return self.select_narrow(id),
                None => return self.apply_best_rule(id),
            },
        };
        Ok([value, MachineOperand::Nothing])
    }

    fn generic(&mut self, desc: &'static Inst, ty: Ty, operands: &[Operand]) -> MachineOperand {
        self.out.push_machine_node(desc, ty, InstFlags::empty(), &[], operands)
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

    fn read_register(&mut self, node: &Node) -> MachineOperand {
        if let Some(stacked) = self.stacked(node) {
            return self.generic(stacked.pop, node.ty, &[]);
        }
        let reg = node.register();
        // The stack pointer stands still from the start of a call sequence to its call.
        let steady = || {
            reg == self.machine.target().frame.stack_pointer.into()
                && self.dag[node.operand(0)].op == Op::callseq_start
                && self.machine.target().hooks.addresses_stack_pointer
        };
        if reg.is_virtual() || steady() {
            MachineOperand::Fixed(Operand::read(reg))
        } else {
            self.generic(&generic::COPY, node.ty, &[Operand::read(reg)])
        }
    }

    /// Asks for the value that a `copy_to_reg` writes, if possible in that very register.
    #[inline(always)]
    fn export(&mut self, node: &Node) {
        let value = node.operand(0);
        self.need(value);
        if node.register().is_virtual() {
            self.out.set_hint(value, node.register());
        }
    }

    /// Appends the branch of a `select` that no rule covers.
    fn branch_for_select(&mut self, node: &Node) -> Selected<()> {
        self.need(node.operand(1));
        self.need(node.operand(2));
        let target = self.dag.block(SELECT_TARGET);
        let branch = self.add_node(Node::new(Op::brcond, Ty::none), &[node.operand(0), target]);
        if self.is_narrow { self.select_narrow(branch) } else { self.apply_best_rule(branch) }
            .map(drop)
    }

    /// Asks for `value` in a register.
    #[inline]
    fn need(&mut self, value: Value) -> MachineOperand {
        let id = value.node();
        let node = &self.dag[value];
        let selected = &mut self.out[id];
        match selected.placement {
            Placement::Unneeded if node.op == Op::machine => {
                return self.out.inputs[node.operand_index()];
            }
            Placement::Unneeded if is_deferred(node.op) => {
                selected.placement = Placement::Deferred;
                self.worklists.pending.push(id);
            }
            Placement::Unneeded => selected.placement = Placement::Needed,
            _ => {}
        }
        MachineOperand::Value(value)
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
    #[inline(always)]
    fn slot_address(&self, value: Value) -> Option<SlotAddress> {
        let node = &self.dag[value];
        let (base, offset) = match node.op {
            Op::frame_index => (value, 0),
            _ if is_sum(node) && self.dag[node.operand(0)].op == Op::frame_index => {
                (node.operand(0), self.dag.as_constant(node.operand(1))?)
            }
            _ => return None,
        };
        let slot = self.dag[base].slot();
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
    node.op == Op::add
        || node.op == Op::or && node.flags.contains(crate::graph::NodeFlags::DISJOINT)
}
