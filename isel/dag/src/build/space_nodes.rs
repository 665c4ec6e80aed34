//! `load_in` and `store_in`: accesses to an address space whose instructions the target declares.
//!
//! The legalizer knows nothing of such spaces, so each node is made in a size, and with types, that
//! a rule has. Every one is ordered with all other accesses, since spaces may overlap in any way.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Machine, Op, Term, Ty};

use super::DagBuilder;
use super::values::Nodes;
use crate::graph::{Memory, Node, Value};

/// The types of a rule that accesses a space.
#[derive(Clone, Copy)]
struct Access {
    in_memory: Ty,
    in_register: Ty,
    address: Ty,
}

/// The widest access to `space` by `op` that has at most `bytes` bytes.
fn widest(machine: &Machine, op: Op, space: u32, bytes: u32) -> Option<Access> {
    let at = op.address_operand()?;
    let accesses = machine.rules().table(op).shapes.iter().filter_map(|shape| {
        let tree = &shape.tree;
        let Term::Op(_, in_memory) = tree.term else { return None };
        let number = &tree.operands[at + 1];
        let is_there = matches!(number.term, Term::Lit(it) if it == number.ty.wrap(space.into()));
        let in_register = if op == Op::load_in { tree.ty } else { tree.operands[0].ty };
        let address = &tree.operands[at];
        let takes_any = matches!(address.term, Term::Var(_) | Term::Address(_));
        let access = Access { in_memory, in_register, address: address.ty };
        (is_there && takes_any && in_memory.is_int()).then_some(access)
    });
    accesses.filter(|it| it.in_memory.bytes() <= bytes).max_by_key(|it| it.in_memory.bytes())
}

impl DagBuilder<'_> {
    /// Reads a scalar from `space`, at an address that is a multiple of `align`. `None` if the
    /// target has no instruction for it.
    pub(super) fn load_in(
        &mut self,
        space: u32,
        ty: Ty,
        address: Value,
        align: u32,
    ) -> Option<Value> {
        let (access, offsets) = self.plan_pieces(Op::load_in, space, ty, align)?;
        let mut parts = Nodes::new();
        for offset in offsets {
            let at = self.dag.offset(address, offset);
            let value = self.access_piece(Op::load_in, space, access, None, at);
            parts.push(self.dag.resize(value, access.in_memory, Extend::Any));
        }
        Some(self.join(ty, &parts))
    }

    /// Writes a scalar to `space`, as [`load_in`](Self::load_in) reads one.
    pub(super) fn store_in(
        &mut self,
        space: u32,
        value: Value,
        address: Value,
        align: u32,
    ) -> Option<()> {
        let ty = self.dag.ty(value);
        let (access, offsets) = self.plan_pieces(Op::store_in, space, ty, align)?;
        let bits = self.dag.bitcast(value, ty.as_int());
        let bits = self.dag.resize(bits, Ty::int(8 * ty.bytes()), Extend::Zero);
        for (offset, index) in offsets.into_iter().zip(0..) {
            let at = self.dag.offset(address, offset);
            let part = match access.in_memory == self.dag.ty(bits) {
                true => bits,
                false => self.dag.extract_part(access.in_memory, bits, index),
            };
            let part = self.dag.resize(part, access.in_register, Extend::Any);
            self.access_piece(Op::store_in, space, access, Some(part), at);
        }
        Some(())
    }

    /// The access by which a `ty` is taken apart, and the offset of each piece, the lowest bits first.
    fn plan_pieces(&self, op: Op, space: u32, ty: Ty, align: u32) -> Option<(Access, Vec<i64>)> {
        let machine = self.machine;
        let bytes = ty.bytes();
        let is_strict = (machine.target().hooks.strict_align)(machine);
        let limit = 1 << (bytes | if is_strict { align } else { 0 }).trailing_zeros();
        let access = widest(machine, op, space, limit)?;
        let step = access.in_memory.bytes() as usize;
        let mut offsets: Vec<i64> = (0..bytes.into()).step_by(step).collect();
        if self.module.data_layout().is_big_endian() {
            offsets.reverse();
        }
        Some((access, offsets))
    }

    fn access_piece(
        &mut self,
        op: Op,
        space: u32,
        access: Access,
        value: Option<Value>,
        address: Value,
    ) -> Value {
        let mut operands: Nodes = value.into_iter().collect();
        operands.push(self.dag.resize(address, access.address, Extend::Zero));
        operands.push(self.dag.constant(self.word, self.word.wrap(space.into())));
        operands.push(self.effect_chain());
        let memory = Memory { volatile: true, ..Memory::aligned(access.in_memory.bytes()) };
        let ty = if op == Op::load_in { access.in_register } else { Ty::none };
        let node = Node::new(op, ty).with_suffix(access.in_memory).with_memory(memory);
        let node = self.dag.add(node, &operands);
        self.chain = node.chain();
        node.value()
    }
}
