//! Makes nodes in their simplest form. The combiner and both legalizers write through it.

use dagsmith_desc::{Machine, Op, OpTraits, Ty};
use dagsmith_mir::{Origin, Properties, Slot};
use rustc_hash::FxHashMap;

use super::memory::KnownContent;
use crate::combine::Fired;
use crate::context::Context;
use crate::graph::known_bits::{KnownBits, KnownBitsAnalysis};
use crate::graph::legality::is_selectable;
use crate::graph::{Dag, Legality, Node, NodeFlags, NodeId, Rewrite, Value};
use crate::options::Combines;

/// Writes a tree of operators through anything that has the methods `unary`, `binary`, `convert`,
/// `select` and `negate`. The second operand of a binary operator may be a number.
macro_rules! tree {
    ($b:ident, (not $x:tt)) => { $crate::combine::tree!($b, (xor $x {-1})) };
    ($b:ident, (neg $x:tt)) => {{ let x = $crate::combine::tree!($b, $x); $b.negate(x) }};
    ($b:ident, (select $c:tt $x:tt $y:tt)) => {{
        let (c, x, y) = ($crate::combine::tree!($b, $c), $crate::combine::tree!($b, $x), $crate::combine::tree!($b, $y));
        $b.select(c, x, y)
    }};
    ($b:ident, ($op:ident [$ty:expr] $x:tt)) => {{ let x = $crate::combine::tree!($b, $x); $b.convert(Op::$op, $ty, x) }};
    ($b:ident, ($op:ident $x:tt)) => {{ let x = $crate::combine::tree!($b, $x); $b.unary(Op::$op, x) }};
    ($b:ident, ($op:ident $x:tt $y:tt)) => { $crate::combine::tree!($b, ({Op::$op} $x $y)) };
    ($b:ident, ({$op:expr} $x:tt $y:tt)) => {{
        let (x, y) = ($crate::combine::tree!($b, $x), $crate::combine::tree!($b, $y));
        $b.binary($op, x, y)
    }};
    ($b:ident, {$x:expr}) => { $x };
    ($b:ident, $x:tt) => { $x };
}
pub(crate) use tree;

/// Leaves a function of rules with the value or [`tree!`] that the named rule gives.
macro_rules! rule {
    ($b:ident, $name:literal, $result:tt) => {{
        let result = $crate::combine::tree!($b, $result);
        return $b.fire($name, result);
    }};
}
pub(crate) use rule;

/// The second operand of a binary operator.
pub(crate) enum Term<V> {
    Value(V),
    /// A constant of the first operand's type.
    Number(i64),
}

impl From<Value> for Term<Value> {
    fn from(value: Value) -> Self {
        Term::Value(value)
    }
}

macro_rules! number_terms {
    ($($number:ty),+) => {$(
        impl<V> From<$number> for Term<V> {
            fn from(number: $number) -> Self {
                Term::Number(number as i64)
            }
        }
    )+};
}
number_terms!(i32, u32, i64, u64);

/// What a builder knows about the nodes that it has written.
#[derive(Default, Debug)]
pub(crate) struct CombineState {
    pub(crate) analysis: KnownBitsAnalysis,
    /// How many users each node will have, as far as the old DAG tells. Only profit may depend on it.
    uses: Vec<u32>,
    /// What the latest accesses left in memory, oldest first.
    pub(super) contents: Vec<KnownContent>,
    /// For each load that was narrowed, the load that now reads in its place, until a side effect
    /// has been chained after that one too.
    pub(super) narrowed: FxHashMap<NodeId, NodeId>,
}

/// Rules call each other no deeper than this, so that none can loop.
const MAX_DEPTH: u32 = 12;

/// Makes nodes in their simplest form.
pub(crate) struct Combiner<'a, 'cx> {
    pub(crate) dag: &'a mut Dag,
    pub(crate) cx: &'a mut Context<'cx>,
    pub(crate) machine: &'cx Machine,
    /// What the new nodes must keep to.
    pub(super) legality: Legality,
    /// The last node that may have written memory. A load after it can be made again now.
    pub(super) last_write: NodeId,
    /// The latest nodes are inside a call sequence.
    pub(crate) in_call: bool,
    /// Vectors have not been legalized yet, and the DAG has some.
    pub(super) has_vectors: bool,
    pub(super) state: &'a mut CombineState,
    groups: Combines,
    log: Option<&'a mut Vec<Fired>>,
    /// The rule that is being tried has made a node that no pattern covers.
    rejected: bool,
    depth: u32,
}

impl<'a, 'cx> Combiner<'a, 'cx> {
    /// A builder for the empty `dag`.
    pub(crate) fn new(
        dag: &'a mut Dag,
        cx: &'a mut Context<'cx>,
        state: &'a mut CombineState,
        log: Option<&'a mut Vec<Fired>>,
        groups: Combines,
        legality: Legality,
    ) -> Self {
        state.analysis.clear();
        state.uses.clear();
        state.contents.clear();
        state.narrowed.clear();
        let machine = cx.machine;
        let last_write = Dag::ENTRY.node();
        Combiner {
            has_vectors: dag.has_vectors(),
            dag,
            cx,
            machine,
            legality,
            last_write,
            in_call: false,
            state,
            groups,
            log,
            rejected: false,
            depth: 0,
        }
    }

    /// Whether any of `groups` is on.
    #[inline]
    pub(crate) fn is_on(&self, groups: Combines) -> bool {
        self.groups.intersects(groups)
    }

    /// For leaving a function of rules whose group is off.
    #[inline]
    pub(super) fn require(&self, group: Combines) -> Option<()> {
        self.is_on(group).then_some(())
    }

    /// Whether `value` is an integer that the rules can reckon with.
    #[inline(always)]
    pub(super) fn is_scalar(&self, value: Value) -> bool {
        let ty = self.dag.ty(value);
        ty.is_int() && ty.bits() <= 64
    }

    /// Runs `rules`, and keeps their result only if it is as legal as it must be.
    #[inline]
    pub(super) fn attempt(
        &mut self,
        rules: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        if self.depth >= MAX_DEPTH {
            return None;
        }
        let logged = self.log.as_ref().map_or(0, |log| log.len());
        let outer = std::mem::replace(&mut self.rejected, false);
        self.depth += 1;
        let result = rules(self);
        self.depth -= 1;
        if std::mem::replace(&mut self.rejected, outer) {
            if let Some(log) = &mut self.log {
                log.truncate(logged);
            }
            return None;
        }
        result
    }

    /// A cheaper value that equals `node` on `operands`, if a rule gives one.
    #[inline]
    pub(crate) fn simplify(&mut self, node: &Node, operands: &[Value]) -> Option<Value> {
        self.attempt(|b| b.apply_rules(node, operands))
    }

    /// The simplest value that equals `node` on `operands`.
    pub(super) fn make(&mut self, node: Node, operands: &[Value]) -> Value {
        self.simplify(&node, operands).unwrap_or_else(|| self.plain(node, operands).value())
    }

    /// Adds `node` as it is.
    pub(super) fn plain(&mut self, node: Node, operands: &[Value]) -> NodeId {
        if self.legality == Legality::Operations {
            self.rejected |= !is_selectable(self.machine, self.dag, &node, operands);
        }
        self.dag.add(node, operands)
    }

    /// Reports that the rule `name` gave `result`.
    #[inline]
    pub(super) fn fire(&mut self, name: &'static str, result: Value) -> Option<Value> {
        if let Some(log) = &mut self.log {
            log.push(Fired { origin: self.dag.origin.unwrap_or(Origin::NONE), rule: name });
        }
        Some(result)
    }

    #[inline]
    pub(super) fn binary(&mut self, op: Op, x: Value, y: impl Into<Term<Value>>) -> Value {
        let ty = self.dag.ty(x);
        let y = match y.into() {
            Term::Value(y) => y,
            Term::Number(number) => self.constant(ty, number),
        };
        let result = match (op.is(OpTraits::COMPARES), self.legality) {
            (false, _) => ty,
            (true, Legality::Anything) => self.dag.with_lane(ty, Ty::i1),
            (true, _) => self.machine.word(),
        };
        self.make(Node::new(op, result), &[x, y])
    }

    /// `op` of `x` to the type `ty`, or for `sext_inreg` from it.
    pub(super) fn convert(&mut self, op: Op, ty: Ty, x: Value) -> Value {
        match self.dag.ty(x) {
            from if from == ty => x,
            from if op == Op::sext_inreg => self.make(Node::new(op, from).with_suffix(ty), &[x]),
            from if ty.bits() < from.bits() && matches!(op, Op::zext | Op::sext | Op::anyext) => {
                self.make(Node::new(Op::trunc, ty), &[x])
            }
            _ => self.make(Node::new(op, ty), &[x]),
        }
    }

    pub(super) fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.make(Node::new(Op::select, self.dag.ty(x)), &[condition, x, y])
    }

    pub(super) fn negate(&mut self, x: Value) -> Value {
        let zero = self.constant(self.dag.ty(x), 0);
        self.binary(Op::sub, zero, x)
    }

    #[inline]
    pub(crate) fn constant(&mut self, ty: Ty, value: i64) -> Value {
        self.dag.number(ty, value)
    }

    /// The operator that gives `value`. A second result has none of its own.
    #[inline(always)]
    pub(crate) fn op(&self, value: Value) -> Op {
        if value.result() == 0 { self.dag[value].op } else { Op::machine }
    }

    /// The operands of `value`, if the binary operator `op` gives it.
    #[inline]
    pub(crate) fn as_binary(&self, op: Op, value: Value) -> Option<(Value, Value)> {
        let node = &self.dag[value];
        (node.op == op).then(|| (node.operand(0), node.operand(1)))
    }

    /// The operands of `value`, if the binary operator `op` gives it and the second is a constant.
    #[inline]
    pub(crate) fn as_immediate(&self, op: Op, value: Value) -> Option<(Value, i64)> {
        let (x, y) = self.as_binary(op, value)?;
        Some((x, self.dag.as_constant(y)?))
    }

    /// The operand of `value`, if the unary operator `op` gives it.
    #[inline]
    pub(crate) fn as_unary(&self, op: Op, value: Value) -> Option<Value> {
        (self.dag[value].op == op).then(|| self.dag[value].operand(0))
    }

    /// `x`, if `value` is `0 - x`.
    pub(super) fn as_negation(&self, value: Value) -> Option<Value> {
        let (zero, x) = self.as_binary(Op::sub, value)?;
        (self.dag.as_constant(zero) == Some(0)).then_some(x)
    }

    #[inline]
    pub(crate) fn known(&mut self, value: Value) -> KnownBits {
        self.state.analysis.bits(self.dag, value)
    }

    /// Whether `value` is known to be 0 or 1.
    pub(crate) fn is_boolean(&mut self, value: Value) -> bool {
        let ty = self.dag.ty(value);
        ty.is_int() && self.known(value).fits_unsigned(ty, 1)
    }

    /// Whether the sign bit of `value` is known to be clear.
    pub(crate) fn is_non_negative(&mut self, value: Value) -> bool {
        let bits = self.dag.ty(value).bits();
        bits <= 64 && self.known(value).zeros >> (bits - 1) & 1 != 0
    }

    /// Decides how the `extload` that gives `value` extends, which none of its users relied on.
    pub(super) fn finalize_extension(&mut self, value: Value, op: Op) {
        self.dag.nodes[value.node().index()].op = op;
        self.state.analysis.refresh(value.node());
    }

    /// Whether `value` is expected to die with the user that is being made.
    #[inline]
    pub(crate) fn has_one_use(&self, value: Value) -> bool {
        self.state.uses.get(value.node().index()).is_none_or(|&uses| uses <= 1)
    }

    /// Gives the users of the old node `id` to what it has become on `operands`.
    #[inline(always)]
    pub(crate) fn inherit_uses(&mut self, rewrite: &Rewrite, id: NodeId, operands: &[Value]) {
        let uses @ 1.. = rewrite.uses(id) else { return };
        let value = rewrite.get(id.value());
        let uses = uses.saturating_sub(operands.contains(&value).into());
        self.add_uses(value.node(), uses);
    }

    #[inline]
    pub(crate) fn add_uses(&mut self, id: NodeId, uses: u32) {
        if self.state.uses.len() <= id.index() {
            self.state.uses.resize(id.index() + 32, 0);
        }
        self.state.uses[id.index()] += uses;
    }

    /// Whether a pattern covers `op` on registers of type `ty`.
    #[inline]
    pub(crate) fn supports(&self, op: Op, ty: Ty) -> bool {
        self.machine.rules().supports(op, ty, Ty::none)
    }

    /// Whether shifting a `ty` by `amount` takes one instruction for each of its registers.
    pub(super) fn shifts_cheaply(&self, op: Op, ty: Ty, amount: u32) -> bool {
        let register = self.register_for(ty);
        self.supports(op, register)
            || self.machine.rules().fits_immediate(op, register, (amount % register.bits()).into())
    }

    /// Whether `ty` is a register whose low half has arithmetic of its own that sign-extends.
    #[inline]
    pub(crate) fn has_half_operators(&self, ty: Ty) -> bool {
        ty == Ty::i64 && self.machine.target().hooks.sign_extends_32_bits
    }

    /// The type in which an integer of type `ty`, or each piece of it, is computed.
    pub(super) fn register_for(&self, ty: Ty) -> Ty {
        match self.machine.pairs() {
            Some(_) => self.machine.word(),
            None => crate::graph::Parts::of(self.machine, ty).ty,
        }
    }

    /// The instructions that the constant second operand `value` adds to `op`.
    pub(crate) fn immediate_cost(&self, op: Op, ty: Ty, value: i64) -> u32 {
        let rules = self.machine.rules();
        let register = self.register_for(ty);
        let value = register.wrap(ty.wrap(value));
        if rules.fits_immediate(op, register, value) {
            0
        } else {
            self.constant_cost(register, value)
        }
    }

    /// The instructions that put `value` into a register.
    pub(crate) fn constant_cost(&self, ty: Ty, value: i64) -> u32 {
        let register = self.register_for(ty);
        if value == 0 {
            0
        } else {
            self.machine.rules().constant_cost(register, register.wrap(ty.wrap(value)))
        }
    }

    /// The slot of a `frame_index` node.
    #[inline]
    pub(crate) fn slot(&self, node: &Node) -> Slot {
        self.cx.function.frame.slots[node.slot().index()]
    }

    /// Whether the function asks for any of `properties`.
    pub(crate) fn wants(&self, properties: Properties) -> bool {
        self.cx.function.properties.intersects(properties)
    }

    /// `x` and `c`, if `value` is their sum.
    #[inline]
    pub(crate) fn as_offset(&self, value: Value) -> Option<(Value, i64)> {
        let disjoint = self.dag[value].flags.contains(NodeFlags::DISJOINT);
        self.as_immediate(if disjoint { Op::or } else { Op::add }, value)
    }

    /// Whether the operator of `x` has a form that also sign-extends from `from`.
    #[inline]
    pub(crate) fn extends_itself(&self, x: Value, from: Ty) -> bool {
        from == Ty::i32
            && matches!(self.op(x), Op::add | Op::sub | Op::mul | Op::shl)
            && self.has_half_operators(self.dag.ty(x))
    }

    /// Whether one instruction sign-extends a `ty` from `from`.
    pub(crate) fn has_cheap_sign_extension(&self, ty: Ty, from: Ty) -> bool {
        from == Ty::i32 && self.has_half_operators(ty)
            || self.machine.rules().supports(Op::sext_inreg, ty, from)
    }
}
