//! Phis: each predecessor puts its inputs in registers, and `PHI`s are written when all are known.

use std::ops::Range;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Generic, Ty, generic};
use dagsmith_ir::{self as ir, Block, IntPredicate, ValueKind};
use dagsmith_mir::{MachineInst, Operand, Origin, Register};
use smallvec::SmallVec;

use super::parts::Boundary;
use super::values::{Storage, ValueRegisters, nth_register};
use super::{DagBuilder, machine_block};
use crate::context::Splits;
use crate::function::phis::{END, PhiEdge, PhiInput};
use crate::graph::Parts;
use crate::graph::known_bits::KnownBits;
use crate::options::Optional;

/// A variable of a loop that the builder itself makes, out of a single machine block.
#[derive(Clone, Copy)]
struct LoopVariable {
    /// Where the loop reads it.
    inside: ValueRegisters,
    initial: ValueRegisters,
}

impl DagBuilder<'_> {
    /// Gives the phis of the current block their registers, and records what is known about them.
    pub(super) fn define_phis(&mut self, phis: &[ir::Value]) {
        if phis.is_empty() {
            return;
        }
        let cfg = &self.buffers.info.cfg;
        let here = self.source.index() as u32;
        let complete =
            cfg.predecessors(here).iter().all(|&from| cfg.position(from) < cfg.position(here));
        self.buffers.phis.rewind(self.source);
        for &phi in phis.iter().rev() {
            if !self.buffers.info.is_used(phi) {
                continue;
            }
            self.dag.origin = Some(Origin(phi.index() as u32));
            let first = self.next_register();
            let ty = self.body.ty(phi);
            let mut extend = Extend::Any;
            if ty.is_scalar() {
                let ty = self.ty(ty);
                extend = self.extension(phi, ty);
                self.new_registers(ty);
                self.note_phi(ValueRegisters::new(ty, first), extend, complete);
            } else {
                for ty in self.part_types(ty, Boundary::Block) {
                    self.new_registers(ty);
                }
            }
            self.buffers.value_map[phi.index()].storage = Storage::Registers(first, extend);
            self.buffers.phis.advance();
        }
    }

    /// Records a phi's extension and, if all its inputs are `complete`, what they have in common.
    fn note_phi(&mut self, phi: ValueRegisters, extend: Extend, complete: bool) {
        let parts = Parts::of(self.machine, phi.ty);
        if !phi.ty.is_int() || !self.is_on(Optional::EXTEND_EXPORTS) {
            return;
        }
        let spare = parts.ty.bits().saturating_sub(phi.ty.bits());
        let promise = match extend {
            Extend::Any => KnownBits::NOTHING,
            Extend::Sign => KnownBits { sign_bits: spare + 1, ..KnownBits::NOTHING },
            Extend::Zero => {
                KnownBits { zeros: parts.ty.mask() & !phi.ty.mask(), ones: 0, sign_bits: spare }
            }
        };
        let phis = &self.buffers.phis;
        let cursors = if complete { &phis.cursors[..] } else { &[] };
        for index in 0..parts.count {
            let input =
                |cursor: &PhiEdge| nth_register(phis.inputs[cursor.inputs as usize].first, index);
            self.queue.push_phi(nth_register(phi.first, index), cursors.iter().map(input), promise);
        }
    }

    /// Puts in registers what the current block gives the phis of the successors that `wanted` accepts.
    pub(super) fn feed_phis(&mut self, wanted: impl Fn(Block) -> bool) {
        let mut at = self.buffers.phis.lists[self.source.index()].inputs;
        let mut latest = None;
        while let Some(&PhiInput { phi, value, next, .. }) =
            self.buffers.phis.inputs.get(at as usize)
        {
            let to = self.body.block_of(phi).expect("a phi is in a block");
            if latest.replace(to) != Some(to) {
                self.buffers.phis.lists[to.index()].latest = at;
            }
            if wanted(to) {
                self.buffers.phis.inputs[at as usize].first = self.phi_input(phi, value);
            }
            at = next;
        }
    }

    /// A variable that the branch to the block of `phi` has just found to be the constant `value`,
    /// and that is likely to have the register of `phi`.
    fn known_equal(&self, phi: ir::Value, value: ir::Value) -> Option<ir::Value> {
        let body = self.body;
        let branch = body.terminator(self.source);
        let (Some(ir::Op::CondBr), &[yes, no]) = (body.op(branch), body.targets(branch)) else {
            return None;
        };
        let test = body.operands(branch)[0];
        let if_equal = match body.op(test)? {
            ir::Op::ICmp(IntPredicate::Eq) => yes,
            ir::Op::ICmp(IntPredicate::Ne) => no,
            _ => return None,
        };
        let [variable, constant] = body.operand_array(test);
        let is_related = || {
            body.op(variable) == Some(ir::Op::Phi)
                || body.operands(phi).iter().take(16).any(|&input| input == variable)
        };
        let holds = yes != no && body.block_of(phi) == Some(if_equal) && constant == value;
        let is_held =
            matches!(self.buffers.value_map[variable.index()].storage, Storage::Registers(..));
        (holds && is_held && is_related()).then_some(variable)
    }

    fn phi_input(&mut self, phi: ir::Value, mut value: ir::Value) -> Register {
        if self.body.is_constant(value) && self.is_on(Optional::KNOWN_INPUTS) {
            value = self.known_equal(phi, value).unwrap_or(value);
        }
        let ty = self.body.ty(phi);
        let storage = self.buffers.value_map[value.index()].storage;
        if !ty.is_scalar() {
            if let Storage::Registers(first, _) = storage {
                return first;
            }
            let nodes = self.nodes(value);
            return self.export_all(&nodes);
        }
        let ty = self.ty(ty);
        let extend = self.extension(phi, ty);
        let scalar = match storage {
            Storage::Registers(first, has) if extend == Extend::Any || extend == has => {
                return first;
            }
            // Even an undefined value must keep the promise about its upper bits.
            _ if extend != Extend::Any
                && matches!(self.body.kind(value), ValueKind::Undef | ValueKind::Poison) =>
            {
                self.dag.zero(ty)
            }
            _ => self.value(value),
        };
        self.export(scalar, extend).first
    }

    /// Notes where the machine blocks in `span` of the layout lead.
    pub(super) fn connect(&mut self, span: Range<usize>) {
        let function = &*self.cx.function;
        let buffers = &mut *self.buffers;
        for &from in &function.layout[span] {
            for edge in function[from]
                .successors
                .iter()
                .filter(|edge| edge.to.index() < self.body.block_count())
            {
                buffers.reached[edge.to.index()] = true;
                let lists = &mut buffers.phis.lists[edge.to.index()];
                if lists.latest != END {
                    let next = std::mem::replace(&mut lists.edges, buffers.phis.edges.len() as u32);
                    buffers.phis.edges.push(PhiEdge { from, inputs: lists.latest, next });
                }
            }
        }
    }

    pub(super) fn write_phis(&mut self, splits: &Splits) {
        for head in self.buffers.phis.loop_heads.drain(..) {
            let function = &mut *self.cx.function;
            let phis = function.blocks[head.index()].insts.iter();
            for phi in phis.take_while(|inst| inst.is(Generic::Phi)) {
                for operand in &mut function.operands[phi] {
                    if let Operand::Block(from) = operand {
                        *from = splits.end_of(*from);
                    }
                }
            }
        }
        for block in self.body.blocks() {
            if self.buffers.phis.lists[block.index()].edges == END {
                continue;
            }
            self.buffers.phis.rewind(block);
            for &phi in self.body.phis(block).iter().rev() {
                if let Storage::Registers(first, _) = self.buffers.value_map[phi.index()].storage {
                    self.write_phi(phi, first, splits);
                }
            }
            let written = &mut self.buffers.phis.written;
            self.cx.function[machine_block(block)].insts.splice(0..0, written.drain(..).rev());
        }
    }

    fn write_phi(&mut self, phi: ir::Value, first: Register, splits: &Splits) {
        let types = self.part_types(self.body.ty(phi), Boundary::Block);
        let count: u32 = types.iter().map(|&ty| self.part_count(ty)).sum();
        let phis = &mut self.buffers.phis;
        for index in (0..count).rev() {
            phis.operands.clear();
            phis.operands.push(Operand::write(nth_register(first, index)));
            for cursor in &phis.cursors {
                let input = nth_register(phis.inputs[cursor.inputs as usize].first, index);
                let from = splits.end_of(cursor.from);
                phis.operands.extend([Operand::read(input), Operand::Block(from)]);
            }
            let origin = Origin(phi.index() as u32);
            phis.written.push(self.cx.function.operands.exact_inst(
                &generic::PHI,
                &phis.operands,
                origin,
            ));
        }
        phis.advance();
    }

    /// Writes a loop whose variables start as `initial`, and goes on in a new block after it.
    /// `step` builds one turn from their values, and gives their next ones and whether to go round
    /// again. The result is where the next ones are after the last turn.
    pub(super) fn build_loop<const N: usize>(
        &mut self,
        initial: [crate::graph::Value; N],
        step: impl FnOnce(
            &mut Self,
            [crate::graph::Value; N],
        ) -> ([crate::graph::Value; N], crate::graph::Value),
    ) -> [ValueRegisters; N] {
        let variables = initial.map(|value| {
            let initial = self.export(value, Extend::Any);
            LoopVariable { inside: self.new_registers(initial.ty), initial }
        });
        let head = self.new_block();
        let exit = self.new_block();
        let before = self.block;
        self.jump(head);
        self.open(head);
        let current = variables.map(|variable| self.import(variable.inside));
        let (next, again) = step(self, current);
        let next = next.map(|value| self.export(value, Extend::Any));
        self.branch(again, [head, exit], 0.5);
        let latch = self.block;
        self.buffers.phis.loop_heads.push(head);
        let origin = self.dag.origin.unwrap_or(Origin::NONE);
        let mut phis = SmallVec::<[MachineInst; 8]>::new();
        for (variable, next) in variables.iter().zip(next) {
            for index in 0..self.part_count(next.ty) {
                let [inside, initial, next] = [variable.inside, variable.initial, next]
                    .map(|held| nth_register(held.first, index));
                let operands = [
                    Operand::write(inside),
                    Operand::read(initial),
                    Operand::Block(before),
                    Operand::read(next),
                    Operand::Block(latch),
                ];
                phis.push(self.cx.function.operands.inst(&generic::PHI, &operands, origin));
            }
        }
        self.cx.function[head].insts.splice(0..0, phis);
        self.open(exit);
        next
    }

    fn part_count(&self, ty: Ty) -> u32 {
        Parts::of(self.machine, ty).count
    }
}
