//! Exceptions: `invoke`, `landingpad` and `resume`.

use std::hash::Hash;

use dagsmith_desc::RegSet;
use dagsmith_desc::cc::Extend;
use dagsmith_ir::{self as ir, Clause, Intrinsic, Type, ValueKind};
use dagsmith_mir::{BlockId, InstFlags, LandingPad, SlotId, SlotKind};
use rustc_hash::FxHashMap;

use super::branch::RARE;
use super::values::{Scalars, Storage};
use super::{DagBuilder, machine_block};
use crate::calls::{callee_pops, read_live_in};
use crate::{Memory, Value};

/// What the landing pads of one function share.
#[derive(Default)]
pub(super) struct Exceptions {
    /// Where an `invoke` saves the stack pointer, if it must; found when the first one asks.
    saved_stack: Option<Option<SlotId>>,
    /// The position of each entry of the machine function's `type_infos` and `filters`.
    type_infos: FxHashMap<Option<ir::GlobalId>, usize>,
    filters: FxHashMap<Vec<u32>, usize>,
}

impl DagBuilder<'_> {
    pub(super) fn build_invoke(&mut self, inst: ir::Value) {
        let call = self.body.call(inst).expect("it is a call");
        let &[normal, pad] = self.body.targets(inst) else {
            unreachable!("an invoke has two targets")
        };
        self.feed_phis(|to| to == pad);
        match call.intrinsic(self.module) {
            _ if call.asm.is_some() => {
                return self.fail("inline assembly that unwinds is not supported");
            }
            Some(_) => return self.fail("an intrinsic cannot be invoked"),
            None => {}
        }
        if self.refuses_special_pointers(inst) {
            return;
        }
        if let Some((address, memory)) = self.saved_stack_pointer() {
            let stack = self.stack_pointer();
            self.store(stack, address, memory);
        }
        let mut outgoing = self.calls().outgoing(&call);
        outgoing.unwind = Some(machine_block(pad));
        outgoing.flags -= InstFlags::NO_UNWIND;
        let results = self.make_call(outgoing);
        if self.body.ty(inst) != Type::VOID && self.error.is_none() {
            self.define_scalars(inst, &results);
        }
        self.build_jump(normal);
    }

    /// Refuses an `invoke` or a `callbr` that would reach memory through a special pointer, and says
    /// whether it did.
    pub(super) fn refuses_special_pointers(&mut self, inst: ir::Value) -> bool {
        let call = self.body.call(inst).expect("it is a call");
        self.has_special_pointer(call.args) && self.build_call_in_space(&call)
    }

    /// Ends the block of a call that may leave to `pad`, and opens the one that gets its `results`.
    pub(super) fn continue_after_invoke(&mut self, pad: BlockId, results: RegSet) {
        let next = self.new_block();
        self.cx.function[next].live_ins = results;
        self.cx.function[self.block].add_successor(next, 1.0 - RARE);
        self.cx.function[self.block].add_successor(pad, RARE);
        self.close_with_jump(next);
        self.open(next);
    }

    pub(super) fn build_landing_pad(&mut self, inst: ir::Value, cleanup: bool) {
        let Some(registers) = self.own_convention().exception else {
            return self.fail(format!("{} has no exceptions", self.machine.target().name));
        };
        let leaves = self.leaves(self.body.ty(inst));
        if leaves.len() > registers.len() || leaves.iter().any(|leaf| !leaf.ty.is_int()) {
            return self.fail("a landing pad gives a pointer and an integer");
        }
        let clauses = self.body.clauses(inst).map(|clause| self.selector_for(clause)).collect();
        self.cx.function[self.block].landing_pad = Some(Box::new(LandingPad { clauses, cleanup }));
        let words =
            registers.map(|reg| read_live_in(&mut self.cx, self.dag, self.block, reg, self.word));
        let scalars: Scalars = leaves
            .iter()
            .zip(words)
            .map(|(leaf, word)| self.resize(word, leaf.ty, Extend::Zero))
            .collect();
        self.define_scalars(inst, &scalars);
        if let Some((address, memory)) = self.saved_stack_pointer() {
            let stack = self.load(self.pointer, address, memory);
            self.release_stack(stack);
        }
    }

    /// Where each `invoke` saves the stack pointer for its landing pad, in a function that moves it
    /// at run time. There a call makes room for its own arguments, and an exception skips the code
    /// that gives the room back.
    fn saved_stack_pointer(&mut self) -> Option<(Value, Memory)> {
        let size = self.pointer.bytes();
        if self.exceptions.saved_stack.is_none() {
            let is_needed = self.body.all_insts().any(|inst| self.may_move_stack(inst));
            let frame = &mut self.cx.function.frame;
            self.exceptions.saved_stack =
                Some(is_needed.then(|| frame.new_slot(size.into(), size, SlotKind::Local)));
        }
        let address = self.dag.frame_index(self.pointer, self.exceptions.saved_stack??);
        Some((address, Memory::aligned(size)))
    }

    fn may_move_stack(&self, inst: ir::Value) -> bool {
        match self.body.op(inst) {
            Some(ir::Op::Alloca { .. }) => {
                self.tables.plan.is_built_in_place(inst)
                    && !matches!(self.tables.homes[inst.index()].storage, Storage::Address(_))
            }
            Some(ir::Op::Call | ir::Op::Invoke) => {
                let call = self.body.call(inst).expect("it is a call");
                callee_pops(self.options, call.info.conv, false)
                    || call.intrinsic(self.module) == Some(Intrinsic::StackRestore)
            }
            _ => false,
        }
    }

    fn selector_for(&mut self, clause: Clause) -> i32 {
        let list = match clause {
            Clause::Catch(info) => return self.type_id(info) as i32,
            Clause::Filter(list) => list,
        };
        let filter: Vec<u32> = match self.body.kind(list) {
            ValueKind::Aggregate(infos) => infos.iter().map(|&info| self.type_id(info)).collect(),
            _ => (0..self.module.types().element_count(self.body.ty(list)))
                .map(|_| self.type_id(list))
                .collect(),
        };
        let positions = &mut self.exceptions.filters;
        -1 - position_or_push(&mut self.cx.function.filters, positions, filter) as i32
    }

    /// The selector of the type that `info` describes, from one.
    pub(super) fn type_id(&mut self, info: ir::Value) -> u32 {
        let global = self.body.as_global(info);
        if global.is_none() && self.body.kind(info) != ValueKind::Zero {
            self.fail("an exception's type is described by a global, or by null");
        }
        let positions = &mut self.exceptions.type_infos;
        position_or_push(&mut self.cx.function.type_infos, positions, global) as u32 + 1
    }

    pub(super) fn build_resume(&mut self, inst: ir::Value) {
        let Some(&exception) = self.scalars(self.body.operands(inst)[0]).first() else {
            return self.fail("`resume` needs the exception");
        };
        let mut outgoing = self.runtime("_Unwind_Resume", &[exception], false, Type::VOID);
        outgoing.flags = InstFlags::NO_RETURN;
        self.make_call(outgoing);
        self.end_unreachable();
    }
}

fn position_or_push<T: Clone + Eq + Hash>(
    list: &mut Vec<T>,
    positions: &mut FxHashMap<T, usize>,
    item: T,
) -> usize {
    *positions.entry(item).or_insert_with_key(|item| {
        list.push(item.clone());
        list.len() - 1
    })
}
