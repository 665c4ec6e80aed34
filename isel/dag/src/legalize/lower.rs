//! Writes one operation on values of any type as legal nodes.
//!
//! Every expansion is written in terms of this same entry, so it works at any width, and what it
//! needs is in turn promoted, split, expanded or called as the machine requires.

use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_mir::Origin;
use smallvec::SmallVec;

use super::{Legalizer, Typed, is_costly_constant, is_selectable};
use crate::combine::{Term, tree};
use crate::context::Unsupported;
use crate::graph::{Legality, Node, Value};
use crate::legalize::operations::{expand, float, math};
use crate::legalize::types::{promote, split};

/// Expansions that nest deeper than this need each other, and the machine can do none of them.
const MAX_DEPTH: u32 = 64;

impl Legalizer<'_, '_> {
    /// The value of `node`, which has no chain and one result, on `operands`.
    pub(super) fn lower(&mut self, node: Node, operands: &[Typed]) -> Typed {
        if self.error.is_some() {
            return self.undef(node.ty);
        } else if self.depth >= MAX_DEPTH {
            return self.cannot(&node, operands);
        }
        self.depth += 1;
        let result = self.dispatch(node, operands);
        self.depth -= 1;
        debug_assert_eq!(result.ty, node.ty, "{:?}", node.op);
        result
    }

    fn dispatch(&mut self, node: Node, operands: &[Typed]) -> Typed {
        let ty = node.ty;
        let x = operands[0];
        match node.op {
            Op::zext if node.flags.contains(crate::graph::NodeFlags::NNEG) => {
                let how = self.cheaper_extension(operands);
                self.resize(how, ty, x)
            }
            Op::trunc | Op::zext | Op::sext | Op::anyext if ty.is_int() => {
                self.resize(node.op, ty, x)
            }
            Op::bitcast => self.bitcast(ty, x),
            Op::fmath | Op::fmath2 => math::lower_math(self, node, operands),
            Op::build_parts => self.build_parts(ty, operands),
            Op::extract_part => self.extract_part(ty, x, node.part_index()),
            Op::extract_lane if !self.is_legal(ty) => self.lane_from_memory(node, operands),
            Op::select => self.lower_select(x, operands[1], operands[2]),
            Op::sext_inreg if node.suffix == ty => x,
            Op::freeze if !self.is_legal(ty) => {
                let mut words = self.words(x);
                for word in words.iter_mut() {
                    *word = tree!(self, (freeze {*word}));
                }
                self.join(ty, &words)
            }
            op if op.is(OpTraits::COMPARES) && !ty.is_vector() => {
                let boolean = self.compare(node, x, operands[1]);
                self.resize(Op::zext, ty, boolean)
            }
            _ if self.is_legal(ty) && self.is_legal(x.ty) => self.on_legal_types(node, operands),
            _ if ty.is_float() || x.ty.is_float() => float::lower_float(self, node, operands),
            _ if self.container(ty) == ty => split::split(self, node, operands),
            _ => promote::promote(self, node, operands, self.container(ty)),
        }
    }

    /// An operation whose operands and result have legal types.
    pub(super) fn on_legal_types(&mut self, node: Node, operands: &[Typed]) -> Typed {
        let mut raw: SmallVec<[Value; 4]> = match *operands {
            [x] => SmallVec::from_buf_and_len([x.raw; 4], 1),
            [x, y] => SmallVec::from_buf_and_len([x.raw, y.raw, y.raw, y.raw], 2),
            _ => operands.iter().map(|operand| operand.raw).collect(),
        };
        if self.error.is_some() {
            return self.undef(node.ty);
        } else if let Some(simpler) = self.combiner.simplify(&node, &raw) {
            return Typed { raw: simpler, ty: node.ty };
        } else if self.is_narrow
            && let Some(result) = self.lower_narrow(node, operands, &raw)
        {
            return result;
        } else if self.goal == Legality::Operations {
            if !is_selectable(self.machine, self.combiner.dag, &node, &raw) {
                return self.expand_unsupported(node, operands);
            }
            self.pool_constants(&node, &mut raw);
        }
        Typed { raw: self.combiner.dag.add(node, &raw).value(), ty: node.ty }
    }

    /// Makes loads of the operands that are constants which take too many instructions to build.
    pub(super) fn pool_constants(&mut self, user: &Node, operands: &mut [Value]) {
        for operand in operands {
            if !operand.is_token()
                && is_costly_constant(self.machine, user, &self.combiner.dag[*operand])
            {
                let constant = self.combiner.dag[*operand];
                *operand = self.pool_constant(constant.ty, constant.number() as u64 as u128).raw;
            }
        }
    }

    /// An operation on legal types that no pattern covers.
    fn expand_unsupported(&mut self, node: Node, operands: &[Typed]) -> Typed {
        let ty = node.ty;
        let x = operands[0];
        match node.op {
            Op::bitcast => self.through_memory(ty, x),
            Op::float_bits => tree!(self, (sext[ty] {self.through_memory(x.ty.as_int(), x)})),
            Op::float_from_bits => {
                let bits = tree!(self, (trunc[ty.as_int()] x));
                self.through_memory(ty, bits)
            }
            Op::extract_lane => self.lane_from_memory(node, operands),
            op if op.is(OpTraits::COMPARES) => {
                let boolean = self.expand_compare(node, x, operands[1]);
                self.resize(Op::zext, ty, boolean)
            }
            _ if ty.is_float() || x.ty.is_float() => float::lower_float(self, node, operands),
            Op::trunc | Op::zext | Op::sext | Op::anyext => self.expand_resize(node, x),
            op => match self.wider_with(op, ty) {
                Some(wider) => promote::promote(self, node, operands, wider),
                None => expand::expand(self, node, operands),
            },
        }
    }

    /// The narrowest legal integer above `ty` for which a pattern covers `op`.
    pub(super) fn wider_with(&self, op: Op, ty: Ty) -> Option<Ty> {
        let wider = |wider: &Ty| wider.bits() > ty.bits() && self.is_legal(*wider);
        [Ty::i16, Ty::i32, Ty::i64]
            .into_iter()
            .filter(wider)
            .find(|&wider| self.combiner.supports(op, wider))
    }

    /// A move between two legal integer types, from those that the machine has.
    fn expand_resize(&mut self, node: Node, x: Typed) -> Typed {
        let ty = node.ty;
        let rules = self.machine.rules();
        let other =
            [Op::anyext, Op::zext, Op::sext].into_iter().find(|&op| rules.supports(op, ty, x.ty));
        match other {
            Some(other) if node.op != Op::trunc => {
                let held = self.combiner.dag.add(Node::new(other, ty), &[x.raw]).value();
                let held = self.legal(held);
                match node.op {
                    Op::zext => tree!(self, (and held {x.ty.mask()})),
                    Op::sext => tree!(self, (sext_inreg[x.ty] held)),
                    _ => held,
                }
            }
            _ => self.cannot(&node, &[x]),
        }
    }

    fn lower_select(&mut self, condition: Typed, x: Typed, y: Typed) -> Typed {
        let is_outcome =
            self.goal == Legality::Operations && self.as_condition(condition.raw).is_some();
        let condition = if is_outcome { condition } else { self.condition(condition) };
        let mut words = self.registers(x);
        for (x, y) in words.iter_mut().zip(self.registers(y)) {
            let node = Node::new(Op::select, x.ty);
            let mut operands = [condition.raw, x.raw, y.raw];
            x.raw = self.combiner.simplify(&node, &operands).unwrap_or_else(|| {
                if self.goal == Legality::Operations {
                    self.take_boolean(&node, &mut operands);
                    self.pool_constants(&node, &mut operands);
                }
                self.combiner.dag.add(node, &operands).value()
            });
        }
        self.join_registers(x.ty, &words)
    }

    /// Records that the machine cannot do `node`, and gives a value to go on with.
    #[cold]
    pub(super) fn cannot(&mut self, node: &Node, operands: &[Typed]) -> Typed {
        let shown =
            operands.first().filter(|_| node.ty == Ty::none || node.op.is(OpTraits::COMPARES));
        let ty = shown.map_or(node.ty, |operand| operand.ty);
        let suffix =
            if node.suffix == Ty::none { String::new() } else { format!(".{}", node.suffix) };
        let name = node.op.name();
        self.fail(format!("no pattern covers `{name}{suffix}` on {ty}, and the machine lacks what its expansion needs"));
        if node.ty == Ty::none { self.undef(self.word) } else { self.undef(node.ty) }
    }

    /// Records that `node` cannot be done without what `needs` names, and gives a value to go on with.
    #[cold]
    pub(super) fn lacks(&mut self, node: &Node, needs: &str) -> Typed {
        let on = if node.ty == Ty::none { String::new() } else { format!(" on {}", node.ty) };
        self.fail(format!(
            "no pattern covers `{}`{on}, and its expansion needs {needs}",
            node.op.name()
        ));
        self.undef(if node.ty == Ty::none { self.word } else { node.ty })
    }

    /// Records the sweep's first error.
    #[cold]
    pub(super) fn fail(&mut self, message: String) {
        let origin = self.combiner.dag.origin.unwrap_or(Origin::NONE);
        self.error.get_or_insert(Unsupported { origin, message });
    }

    /// `op` of `x` and `y`; a comparison gives an `i1`.
    #[inline]
    pub(super) fn binary(&mut self, op: Op, x: Typed, y: impl Into<Term<Typed>>) -> Typed {
        let y = match y.into() {
            Term::Value(y) => y,
            Term::Number(number) => self.constant(x.ty, number),
        };
        debug_assert_eq!(x.ty, y.ty, "{op:?}");
        self.lower(Node::new(op, if op.is(OpTraits::COMPARES) { Ty::i1 } else { x.ty }), &[x, y])
    }

    pub(super) fn unary(&mut self, op: Op, x: Typed) -> Typed {
        self.lower(Node::new(op, x.ty), &[x])
    }

    /// `op` of `x` to the type `ty`, or for `sext_inreg` from it. An extension may also truncate.
    pub(super) fn convert(&mut self, op: Op, ty: Ty, x: Typed) -> Typed {
        match op {
            _ if x.ty == ty => x,
            Op::sext_inreg => self.lower(Node::new(op, x.ty).with_suffix(ty), &[x]),
            _ => self.lower(Node::new(op, ty), &[x]),
        }
    }

    /// `x` or `y`, of which either may be a number if the other is not.
    pub(super) fn select(
        &mut self,
        condition: Typed,
        x: impl Into<Term<Typed>>,
        y: impl Into<Term<Typed>>,
    ) -> Typed {
        let (x, y) = match (x.into(), y.into()) {
            (Term::Value(x), Term::Value(y)) => (x, y),
            (Term::Value(x), Term::Number(y)) => (x, self.constant(x.ty, y)),
            (Term::Number(x), Term::Value(y)) => (self.constant(y.ty, x), y),
            (Term::Number(x), Term::Number(y)) => {
                (self.constant(self.word, x), self.constant(self.word, y))
            }
        };
        self.lower(Node::new(Op::select, x.ty), &[condition, x, y])
    }

    pub(super) fn negate(&mut self, x: Typed) -> Typed {
        let zero = self.constant(x.ty, 0);
        self.binary(Op::sub, zero, x)
    }
}
