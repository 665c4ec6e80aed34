//! Intrinsics that a target defines by ordinary operations, and not by an instruction.
//!
//! A library often carries code for a CPU's later extensions behind a test at run time. That code must
//! compile and be right, so a definition here need not be fast. It is a function that builds the result
//! from the arguments:
//!
//! ```
//! use dagsmith_desc::Op;
//! use dagsmith_desc::portable::{Builder, Defined, Node};
//!
//! fn define(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
//!     let ("llvm.demo.and_not", &[x, y]) = (name, args) else { return None };
//!     let opposite = it.with_number(Op::xor, y, -1);
//!     Some(Ok(vec![it.op(Op::and, &[x, opposite])]))
//! }
//! ```

use crate::{Op, Ty};

/// A scalar or a vector of any length, as the IR has them.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Node(#[doc(hidden)] pub u32);

/// The scalars and vectors of an intrinsic's result, or why these arguments are refused. Each may
/// have any type of the right width.
pub type Defined = Result<Vec<Node>, String>;

/// See [`Lowering::define_intrinsic`](crate::lowering::Lowering::define_intrinsic).
pub type Definitions = fn(&str, &mut dyn Builder, &[Node]) -> Option<Defined>;

/// Makes the nodes of a definition.
pub trait Builder {
    /// The type of the lanes of `x`, and their number. A scalar has one.
    fn shape(&self, x: Node) -> (Ty, u32);
    /// The [shape](Builder::shape) of the intrinsic's first result.
    fn result_shape(&self) -> (Ty, u32);
    /// The integer that `x` is, or has in every lane that is defined.
    fn as_number(&self, x: Node) -> Option<i64>;
    /// A scalar integer.
    fn constant(&mut self, ty: Ty, value: i64) -> Node;
    /// `op` on each lane. A comparison gives lanes of `i1`, and `select` takes such.
    fn op(&mut self, op: Op, operands: &[Node]) -> Node;
    /// The conversion `op` of each lane to the type `lane`; `x` itself if it has such lanes.
    fn convert(&mut self, op: Op, x: Node, lane: Ty) -> Node;
    /// The bits of `x` as lanes of the type `lane`, or as one such scalar.
    fn bitcast(&mut self, x: Node, lane: Ty) -> Node;
    /// The vector of these scalars.
    fn vector(&mut self, lanes: &[Node]) -> Node;
    /// The lane of `x` that the scalar `index` names.
    fn lane_at(&mut self, x: Node, index: Node) -> Node;
    /// The lanes that `order` lists, which numbers those of `y` after those of `x`.
    fn shuffle(&mut self, x: Node, y: Node, order: &[u32]) -> Node;
    /// The lanes of `x` where `mask` holds, without gaps, and after them those of `rest`.
    fn compress(&mut self, x: Node, mask: Node, rest: Node) -> Node;
    /// The value of this shape that is at an address, which need not be aligned.
    fn load(&mut self, at: Node, shape: (Ty, u32)) -> Node;
    /// Writes `x` at an address, which need not be aligned.
    fn store(&mut self, x: Node, at: Node);
    /// What is at an address or at a vector of them where `mask` holds, and `rest` elsewhere.
    fn masked_load(&mut self, at: Node, mask: Node, rest: Node) -> Node;
    /// Writes the lanes of `x` where `mask` holds, at an address or at a vector of them.
    fn masked_store(&mut self, x: Node, at: Node, mask: Node);
    /// Whether a row or a pattern names this intrinsic, whatever features it needs.
    fn has_rule(&self, name: &str) -> bool;
    /// Another intrinsic, which touches no memory and gives one value of this shape.
    fn intrinsic(&mut self, name: &str, shape: (Ty, u32), args: &[Node]) -> Node;

    /// The number of lanes of `x`.
    fn count(&self, x: Node) -> u32 {
        self.shape(x).1
    }

    /// The width of a lane of `x`.
    fn lane_bits(&self, x: Node) -> u32 {
        self.shape(x).0.bits()
    }

    /// The scalar `x` in each of `count` lanes.
    fn splat(&mut self, x: Node, count: u32) -> Node {
        if count == 1 { x } else { self.vector(&vec![x; count as usize]) }
    }

    /// `value` in each lane of a vector with the shape of `like`.
    fn number(&mut self, like: Node, value: i64) -> Node {
        let (lane, count) = self.shape(like);
        let scalar = self.constant(lane.as_int(), value);
        let scalar = self.bitcast(scalar, lane);
        self.splat(scalar, count)
    }

    /// `op` of each lane of `x` and a number.
    fn with_number(&mut self, op: Op, x: Node, value: i64) -> Node {
        let y = self.number(x, value);
        self.op(op, &[x, y])
    }

    /// Lane number `index` of `x`.
    fn lane(&mut self, x: Node, index: u32) -> Node {
        let index = self.constant(Ty::i32, index.into());
        self.lane_at(x, index)
    }

    /// `count` lanes of `x`, from number `start` on, each `step` after the last.
    fn slice(&mut self, x: Node, start: u32, step: u32, count: u32) -> Node {
        let order: Vec<u32> = (0..count).map(|index| start + index * step).collect();
        self.shuffle(x, x, &order)
    }

    /// The lanes of `x`, and then those of `y`, which has as many.
    fn concat(&mut self, x: Node, y: Node) -> Node {
        let order: Vec<u32> = (0..2 * self.count(x)).collect();
        self.shuffle(x, y, &order)
    }
}
