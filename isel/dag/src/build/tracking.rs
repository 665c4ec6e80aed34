//! Starts the [trail](crate::graph::trail) of each DAG, and binds the values that outlast theirs.
//!
//! The builder's own table says which node each value has, so all this is read from it afterwards,
//! and building an instruction costs the same whether values are tracked or not.

use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, Block};
use dagsmith_mir::tracking::{Detail, Source};
use dagsmith_mir::{Origin, Register};
use rustc_hash::{FxHashMap, FxHashSet};

use super::DagBuilder;
use super::parts::Boundary;
use super::types::leaf_count;
use super::values::{Storage, nth_register};
use crate::function::info::ValueUses;
use crate::graph::trail::{Piece, Trail};
use crate::graph::{Parts, Value};

/// The first instruction that may have a node in the DAG at hand.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor {
    block: usize,
    index: usize,
}

impl DagBuilder<'_> {
    /// Gives the DAG, which is complete, its trail.
    #[cold]
    pub(super) fn start_trail(&mut self, detail: Detail) {
        let body = self.body;
        let mut trail = Box::new(Trail::new(detail));
        let insts = body.insts(self.source);
        let first = if self.cursor.block == self.source.index() { self.cursor.index } else { 0 };
        let is_current = |&inst: &ir::Value| self.dag.origin == Some(Origin::of(inst));
        let last = insts[first..].iter().position(is_current).map(|at| first + at);
        self.cursor = Cursor { block: self.source.index(), index: last.unwrap_or(first) };
        let insts = &insts[first..last.map_or(first, |last| last + 1)];
        let args = body.args().filter(|_| self.source == Block::ENTRY && first == 0);
        let defined: Vec<_> = args.chain(insts.iter().copied()).collect();
        for &value in &defined {
            if let Some(node) = self.node_here(value).filter(|_| body.ty(value).is_scalar()) {
                trail.hold(
                    self.dag,
                    node,
                    Piece { value, offset: 0, bits: self.dag.ty(node).bits() },
                );
            }
        }
        if detail == Detail::Lineage {
            self.hold_other_values(&mut trail, &defined);
            self.hold_exports(&mut trail, &defined);
        }
        self.dag.tables.trail = Some(trail);
    }

    /// Adds the leaves of aggregates, and the values of other blocks that this DAG uses or makes again.
    fn hold_other_values(&self, trail: &mut Trail, defined: &[ir::Value]) {
        let body = self.body;
        let operands = |value| body.operands(value).iter().copied();
        let is_phi = |value| body.op(value) == Some(ir::Op::Phi);
        let mut work: Vec<_> = self.phi_inputs().map(|input| input.value).collect();
        work.extend(defined.iter().filter(|&&it| !is_phi(it)).flat_map(|&it| operands(it)));
        work.extend(defined.iter().filter(|&&value| !body.ty(value).is_scalar()));
        let is_defined: FxHashSet<_> = defined.iter().copied().collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = work.pop() {
            if body.is_constant(value) || !seen.insert(value) {
                continue;
            }
            if self.buffers.info.has(value, ValueUses::SUNK | ValueUses::SPLIT) {
                work.extend(operands(value));
            } else if is_phi(value) || !is_defined.contains(&value) {
                trail.imports.insert(value);
            }
            let Some(node) = self.node_here(value) else { continue };
            let ty = body.ty(value);
            let nodes = match ty.is_scalar() {
                true => std::slice::from_ref(&node),
                false => {
                    &self.buffers.nodes[node.0 as usize..][..leaf_count(self.module.types(), ty)]
                }
            };
            for &node in nodes {
                let piece = Piece { value, offset: 0, bits: 0 };
                trail.held.push((node, piece));
                // What was read from a register of another type has been cut to size.
                let is_read =
                    |it: &&Value| !it.is_token() && self.dag[**it].op == Op::copy_from_reg;
                if self.dag[node].origin != Origin::of(value)
                    && !self.buffers.info.has(value, ValueUses::SUNK)
                    && matches!(self.dag[node].op, Op::trunc | Op::build_parts)
                {
                    let reads = self.dag.operands(node.node()).iter().filter(is_read);
                    trail.held.extend(reads.map(|&read| (read, piece)));
                }
            }
        }
    }

    /// Has each copy to a virtual register name its value, and the phis that take it.
    fn hold_exports(&self, trail: &mut Trail, defined: &[ir::Value]) {
        let is_copy = |&id: &crate::NodeId| self.dag[id].op == Op::copy_to_reg;
        let copies: FxHashMap<Register, Value> = self
            .dag
            .ids()
            .filter(is_copy)
            .map(|id| (self.dag[id].register(), id.chain()))
            .collect();
        let exported = defined.iter().filter_map(|&value| {
            let storage = self.buffers.value_map[value.index()].storage;
            if let Storage::Registers(first, _) = storage { Some((value, first)) } else { None }
        });
        let fed = self.phi_inputs().map(|input| (input.phi, input.first));
        for (value, first) in exported.chain(fed).filter(|(_, first)| first.is_virtual()) {
            let Some(&copy) = copies.get(&first) else { continue };
            let part = self.dag[self.dag[copy].operand(0)];
            let count = match part.op {
                Op::extract_part if self.body.ty(value).is_scalar() => {
                    Parts::of(self.machine, self.dag.ty(part.operand(0))).count
                }
                _ => 1,
            };
            let all = (0..count).filter_map(|index| copies.get(&nth_register(first, index)));
            trail.held.extend(all.map(|&copy| (copy, Piece { value, offset: 0, bits: 0 })));
        }
    }

    /// What the current IR block gives the phis of its successors.
    fn phi_inputs(&self) -> impl Iterator<Item = &crate::function::phis::PhiInput> {
        let phis = &self.buffers.phis;
        let first = phis.inputs.get(phis.lists[self.source.index()].inputs as usize);
        std::iter::successors(first, |input| phis.inputs.get(input.next as usize))
    }

    /// Binds the values that have virtual registers or a slot of their own, once all are built.
    #[cold]
    pub(super) fn bind_stored_values(&mut self) {
        let has_registers =
            self.cx.function.tracker.as_ref().is_some_and(|it| it.detail > Detail::Frame);
        for value in (0..self.body.value_count()).map(ir::Value::from_index) {
            match self.buffers.value_map[value.index()].storage {
                Storage::Registers(first, _) if has_registers => self.bind_registers(value, first),
                Storage::Address(slot) => {
                    self.cx.function.bind(value, 0, self.pointer.bits(), Source::Address(slot));
                }
                _ => {}
            }
        }
    }

    fn bind_registers(&mut self, value: ir::Value, first: Register) {
        let ty = self.body.ty(value);
        let types = self.part_types(ty, Boundary::Block);
        let fills_register = || ty.is_vector() && self.module.types().bit_size(ty) == 128;
        let is_exact = ty.is_scalar() || types[..] == [Ty::v128] && fills_register();
        let mut register = first;
        for whole in types {
            let parts = Parts::of(self.machine, whole);
            for offset in (0..parts.count).map(|index| index * parts.ty.bits()) {
                let bits = whole.bits().saturating_sub(offset).min(parts.ty.bits());
                let source = self.cx.function.register_source(register);
                self.cx.function.bind(value, offset, if is_exact { bits } else { 0 }, source);
                register = nth_register(register, 1);
            }
        }
    }
}
