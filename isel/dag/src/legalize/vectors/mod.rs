//! Vector legalization: rewrites vectors of any type into registers and scalars.
//!
//! # The problem
//!
//! IR has vectors of any number of lanes of any type. A machine has registers of one width, or
//! none, and an instruction for only some operations on some lanes.
//!
//! # The idea
//!
//! Each vector value takes one of two forms.
//!
//! - In **registers** ([`split`]). A vector that is wider than a register is *split* into several,
//!   and one that is narrower is *widened*: it takes the low lanes, and the others are undefined.
//! - In **lanes** ([`scalarize`]), a scalar for each. That is the form of all vectors that no
//!   register holds, and of the result of any operation that no instruction does.
//!
//! [`VectorLegalizer::visit`] chooses the form node by node. An operation is tried in registers
//! first ([`lanewise`]), where [`operators`], [`convert`] and [`shuffle`] make what the machine lacks
//! out of what it has. They give `None` if they cannot, and the node is *scalarised*. A user that
//! needs the other form converts the value. Loads and stores are cut up in [`memory`].
//!
//! A lane that was taken out of a register remembers its [`Source`]. So moving lanes costs nothing
//! until they are needed in a register again, and [`assemble`] then finds the shuffles that bring
//! them there from wherever they are.
//!
//! ```text
//! before               after
//! v8i32 = add a, b     v128 = add<v4i32> a.low, b.low           split into two registers
//!                      v128 = add<v4i32> a.high, b.high
//! v2i32 = add a, b     v128 = add<v4i32> a, b                   widened: lanes 2 and 3 are undefined
//! v2i32 = sdiv a, b    x: i32 = extract_lane<v4i32> a, 0        scalarised
//!                      y: i32 = extract_lane<v4i32> b, 0
//!                      i32 = sdiv x, y                          and the same for lane 1
//! ```
//!
//! # Invariants
//!
//! - Afterwards the only vector types are `v128` and `v256` (see [`halves`]), and an operator's suffix is the *shape* in which it
//!   sees the bits. A bitcast between vectors is no node at all.
//! - A pattern covers each operator that has a shape, so the later phases leave those alone. The
//!   exception is `extract_lane`, which can go through memory.
//! - A vector of `i1` in registers is a *mask*: each lane is all ones or zeros, at any width.
//! - The scalars that are made may have any type, which is why this phase comes first.

mod assemble;
mod convert;
mod halves;
mod intrinsic;
mod lanewise;
mod memory;
mod operators;
mod products;
mod scalarize;
mod shuffle;
mod split;

use dagsmith_desc::{Machine, Op, OpTraits, Ty};
use dagsmith_mir::Origin;
use smallvec::SmallVec;

use self::split::{Packed, Source};
use crate::context::{Context, Unsupported};
use crate::graph::vector::VectorType;
use crate::graph::{Dag, Node, NodeId, Rewrite, Value};

/// Some scalars, or some registers.
type Values = SmallVec<[Value; 4]>;

/// What a vector of the old DAG has become. It has at least one form.
#[derive(Default)]
struct Vector {
    /// The registers in which it was computed.
    registers: Option<Packed>,
    lanes: Option<Values>,
    /// The registers that were last made of `lanes`.
    assembled: Option<Packed>,
    /// How many users of its node are yet to be legalized.
    users_left: u32,
}

/// The state of one sweep.
struct VectorLegalizer<'a, 'cx> {
    dag: &'a mut Dag,
    rewrite: &'a mut Rewrite,
    cx: &'a mut Context<'cx>,
    machine: &'cx Machine,
    word: Ty,
    /// The type of the registers that are being worked on; see [`halves`].
    register: Ty,
    /// Whether operations may use vector instructions.
    computes_in_registers: bool,
    /// For each node of the old DAG, its two values.
    vectors: Vec<[Vector; 2]>,
    /// For the nodes of the new DAG that are lanes of a register: which.
    sources: Vec<Option<Source>>,
    /// The vector that was last stored for its lanes to be indexed.
    indexed: Option<memory::Indexed>,
    error: Option<Unsupported>,
}

/// Rewrites each vector of `dag` into registers or scalars. Unless it `computes_in_registers`,
/// vector registers only carry the arguments and results of calls.
#[doc(alias = "LegalizeVectorTypes", alias = "LegalizeVectorOps")]
pub(crate) fn legalize_vectors(
    dag: &mut Dag,
    cx: &mut Context,
    computes_in_registers: bool,
) -> Result<(), Unsupported> {
    let mut rewrite = Rewrite::default();
    rewrite.begin(dag);
    let machine = cx.machine;
    let mut legalizer = VectorLegalizer {
        vectors: rewrite.old.ids().map(|_| Default::default()).collect(),
        dag,
        rewrite: &mut rewrite,
        cx,
        machine,
        word: machine.word(),
        register: Ty::v128,
        indexed: None,
        computes_in_registers,
        sources: Vec::new(),
        error: None,
    };
    for id in legalizer.rewrite.old.ids() {
        if legalizer.rewrite.enter(id, legalizer.dag) {
            legalizer.visit(id);
            if let Some(error) = legalizer.error {
                return Err(error);
            }
        }
    }
    rewrite.finish(dag);
    dag.tables.vectors = None;
    Ok(())
}

impl VectorLegalizer<'_, '_> {
    /// Writes what stands for the old node `id`.
    fn visit(&mut self, id: NodeId) {
        let node = self.rewrite.old[id];
        let operands = Values::from_slice(self.rewrite.old.operands(id));
        if !node.ty.has_lanes() && operands.iter().all(|&it| self.vector_type(it).is_none()) {
            let new = self.dag.add(node, &self.rewrite.operands(id));
            return self.rewrite.replace_node(id, new);
        }
        for vector in &mut self.vectors[id.index()] {
            vector.users_left = self.rewrite.uses(id);
        }
        if node.op == Op::intrinsic {
            self.intrinsic(id, &node, &operands);
        } else if node.op.is(OpTraits::CHAINED) {
            let chain = self.access_memory(id, &node, &operands);
            self.rewrite.replace(id.chain(), chain);
        } else if !self.move_lanes(id, &node, &operands) && !self.in_registers(id, &node, &operands)
        {
            self.scalarize(id, &node, &operands);
        }
        if products::is_transparent(node.op) {
            return;
        }
        for operand in operands.into_iter().filter(|operand| !operand.is_token()) {
            self.release(operand);
        }
    }

    /// Notes that a user of `old` is done, and frees the forms after the last.
    fn release(&mut self, old: Value) {
        for vector in &mut self.vectors[old.node().index()] {
            vector.users_left = vector.users_left.saturating_sub(1);
            if vector.users_left == 0 {
                *vector = Vector::default();
            }
        }
    }

    /// The type of a value of the old DAG, if it is a vector.
    fn vector_type(&self, old: Value) -> Option<VectorType> {
        self.dag.vector_type(self.rewrite.old.ty(old))
    }

    /// The type of an old value that is known to be a vector.
    fn type_of(&self, old: Value) -> VectorType {
        self.vector_type(old).expect("the operator takes a vector")
    }

    fn forms(&mut self, old: Value) -> &mut Vector {
        &mut self.vectors[old.node().index()][old.result()]
    }

    /// Records that the old vector has become `packed`.
    fn set_registers(&mut self, old: Value, packed: Packed) {
        self.forms(old).registers = Some(packed);
    }

    /// Records that the old value has become `lanes`. A scalar is its own one lane.
    fn set_lanes(&mut self, old: Value, lanes: Values) {
        match self.vector_type(old) {
            Some(_) => self.forms(old).lanes = Some(lanes),
            None => self.rewrite.replace(old, lanes[0]),
        }
    }

    /// The address of a new stack slot.
    fn temporary(&mut self, size: u64, align: u32) -> Value {
        let slot = self.cx.function.frame.new_slot(size, align, dagsmith_mir::SlotKind::Local);
        self.dag.frame_index(self.machine.pointer(), slot)
    }

    /// Records the sweep's first error, and gives `count` values of type `ty` to go on with.
    #[cold]
    fn fail(&mut self, message: String, ty: Ty, count: usize) -> Values {
        let origin = self.dag.origin.unwrap_or(Origin::NONE);
        self.error.get_or_insert(Unsupported { origin, message });
        Values::from_elem(self.dag.undef(ty), count)
    }

    /// `op` in a shape.
    fn on_lanes(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Value {
        let ty = op.types_on_lanes(self.machine, shape, self.register).0;
        self.dag.add(Node::new(op, ty).with_suffix(shape), operands).value()
    }

    fn has_rule(&self, op: Op, shape: Ty) -> bool {
        self.has_rule_with(op, shape, None)
    }

    fn has_rule_with(&self, op: Op, shape: Ty, number: Option<i64>) -> bool {
        self.machine.rules().supports_lanes_of(self.register, op, shape, number)
    }

    /// `op` in a shape, if a rule covers it as it stands. A constant goes second where it may.
    fn covered(&mut self, op: Op, shape: Ty, operands: &[Value]) -> Option<Value> {
        self.has_rule(op, shape).then(|| match (operands, op.swapped()) {
            (&[x, y], Some(swapped)) if self.dag[x].op == Op::constant => {
                self.on_lanes(swapped, shape, &[y, x])
            }
            _ => self.on_lanes(op, shape, operands),
        })
    }

    /// `op` in a shape, with `number` as its last operand, if a rule covers that.
    fn covered_with(&mut self, op: Op, shape: Ty, others: &[Value], number: i64) -> Option<Value> {
        let fits = self.word.wrap(number) == number;
        (fits && self.has_rule_with(op, shape, Some(number))).then(|| {
            let mut operands = Values::from_slice(others);
            operands.push(self.dag.constant(self.word, number));
            self.on_lanes(op, shape, &operands)
        })
    }
}

/// The shape of integers of `width` bits.
fn ints(width: u32) -> Ty {
    Ty::int(width).shape().expect("a lane has 8, 16, 32 or 64 bits")
}

/// The shape that moves lanes of type `lane`, each in `width` bits.
fn shape_for(lane: Ty, width: u32) -> Ty {
    lane.shape().unwrap_or(ints(width))
}
