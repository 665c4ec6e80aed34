//! Placing what a reader makes, and the work that must wait until a body's last block is known.

use rustc_hash::FxHashMap;

use super::lower::Lowering;
use super::records::PendingRecords;
use super::upgrade;
use crate::body::{Def, Node};
use crate::{Block, Body, Constant, Module, Type, Value};

/// Instructions that compute a phi's constant operand, and so belong in a predecessor.
struct EdgeCode {
    /// Unknown until the phi is placed.
    phi: Option<Value>,
    edge: usize,
    insts: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Pending {
    /// What the constant expressions of the instruction being read have turned into.
    fresh: Vec<Value>,
    edge_code: Vec<EdgeCode>,
    /// The calls whose form may be an older LLVM's.
    old_calls: Vec<Value>,
    /// Whether the instruction being read is such a call.
    is_old_call: bool,
    pub records: PendingRecords,
}

impl Pending {
    pub fn clear(&mut self) {
        self.fresh.clear();
        self.edge_code.clear();
        self.old_calls.clear();
        self.is_old_call = false;
        self.records.clear();
    }

    /// Says that the instruction being read is a call that may need upgrading.
    pub fn note_old_call(&mut self) {
        self.is_old_call = true;
    }

    /// The value of a constant operand of the instruction being read.
    pub fn lower(&mut self, module: &Module, body: &mut Body, constant: &Constant) -> Value {
        Lowering::new(module, body, &mut self.fresh).value(constant)
    }

    /// Says that the last operand read was that of a phi's `edge`.
    #[inline]
    pub fn end_edge(&mut self, edge: usize) {
        if !self.fresh.is_empty() {
            self.edge_code.push(EdgeCode {
                phi: None,
                edge,
                insts: std::mem::take(&mut self.fresh),
            });
        }
    }

    /// Appends `inst` to `block`, after the instructions that its constants need.
    #[inline(always)]
    pub fn place(&mut self, body: &mut Body, block: Block, inst: Value) {
        if !(self.fresh.is_empty() && self.edge_code.is_empty()) {
            self.place_constants(body, block, inst);
        }
        if std::mem::take(&mut self.is_old_call) {
            self.old_calls.push(inst);
        }
        body.append(block, inst);
    }

    #[cold]
    fn place_constants(&mut self, body: &mut Body, block: Block, user: Value) {
        self.records.skip(block, body.insts(block).len(), self.fresh.len());
        for inst in self.fresh.drain(..) {
            body.copy_place(inst, user);
            body.append(block, inst);
        }
        let unclaimed = self.edge_code.iter_mut().rev().take_while(|code| code.phi.is_none());
        for code in unclaimed {
            code.phi = Some(user);
        }
    }

    /// Completes a body whose blocks and values are all defined.
    pub fn finish(&mut self, module: &Module, body: &mut Body) {
        self.records.finish(body);
        // Two edges from one block must carry one value.
        let mut computed = FxHashMap::default();
        for EdgeCode { phi, edge, insts } in self.edge_code.drain(..) {
            let Some(phi) = phi else { continue };
            let value = body.operands(phi)[edge];
            let from = body.targets(phi)[edge];
            let first = *computed.entry((phi, from)).or_insert(value);
            body.operands_mut(phi)[edge] = first;
            for inst in insts.into_iter().filter(|_| first == value) {
                body.set_line(inst, body.line(phi));
                body.insert(from, body.insts(from).len().saturating_sub(1), inst);
            }
        }
        upgrade::calls(module, body, &self.old_calls);
    }
}

/// Values that are used before they are defined.
impl Body {
    /// Gives an id to an instruction that has not been read yet. Until then it is a constant.
    pub(super) fn promise(&mut self, ty: Type) -> Value {
        self.push_node(Node::new(Def::Poison, ty))
    }

    /// Moves the newest value into the node that was promised to it.
    pub(super) fn keep_promise(&mut self, promised: Value) {
        self.nodes.swap_remove(promised.index());
    }

    /// The operand of a `bitcast`, if it can stand for the cast, as between typed pointers.
    pub(super) fn cast_to_own_type(&self, cast: Value) -> Option<Value> {
        let [from] = self.operand_array(cast);
        let is_defined = self.block_of(from).is_some() || from.index() < self.args().len();
        (is_defined && self.ty(from) == self.ty(cast)).then_some(from)
    }
}
