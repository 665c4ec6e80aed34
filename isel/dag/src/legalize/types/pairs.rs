//! Values in register pairs, on a machine whose pointers are two words wide.
//!
//! The pair's type is legal, so addresses, phis and arguments keep it. But few instructions compute
//! on it, so it is also *wide*: any other operator takes the words out, and puts the result's back.
//!
//! ```text
//! t3: i16 = or t1, 0x80        t4: i8  = or (low_word t1), 0x80
//!                              t3: i16 = make_pair t4, (high_word t1)
//! ```
//!
//! The next operator finds `t4` in the `make_pair`, so only pairs that leave the block or are
//! addresses are ever made. Sums stay whole until selection, where an address may absorb them.

use dagsmith_desc::{Op, OpTraits, Ty};

use super::{chains, split};
use crate::graph::legality::is_selectable;
use crate::graph::{Legality, Node, NodeFlags, Parts, Value};
use crate::legalize::value::Words;
use crate::legalize::{Legalizer, Typed};

impl Legalizer<'_, '_> {
    /// Whether `node` gives or takes a pair, and must be done word by word.
    pub(in crate::legalize) fn splits_pair(&self, node: &Node, operands: &[Value]) -> bool {
        let dag = &*self.combiner.dag;
        let Some(&first) = operands.first() else { return false };
        let is_branch = || self.machine.rules().supports_branch(node.op, self.pair);
        (node.ty == self.pair || dag.ty(first) == self.pair)
            && self.pair != Ty::none
            && !is_selectable(self.machine, dag, node, operands)
            && !(node.op.is(OpTraits::COMPARES) && is_branch())
    }

    /// An operation on legal types, if a machine of narrow words has its own way to do it.
    pub(in crate::legalize) fn lower_narrow(
        &mut self,
        node: Node,
        operands: &[Typed],
        raw: &[Value],
    ) -> Option<Typed> {
        if self.splits_pair(&node, raw) {
            let is_offset = node.flags.contains(NodeFlags::DISJOINT)
                && node.op == Op::or
                && self.combiner.op(raw[0]) == Op::frame_index;
            return Some(match is_offset {
                true => self.binary(Op::add, operands[0], operands[1]),
                false => split::split(self, node, operands),
            });
        }
        let is_missing = || !is_selectable(self.machine, self.combiner.dag, &node, raw);
        (self.goal == Legality::Operations && node.ty == self.word && is_missing())
            .then(|| chains::lower_word(self, node, operands))?
    }

    /// The words of a legal pair.
    pub(in crate::legalize) fn halves(&mut self, pair: Value) -> Words {
        (0..2).map(|half| Typed { raw: self.combiner.word_of(pair, half), ty: self.word }).collect()
    }

    /// The registers of `x`, as [`Parts`] has them.
    pub(in crate::legalize) fn registers(&mut self, x: Typed) -> Words {
        if self.is_legal(x.ty) {
            return Words::from_elem(x, 1);
        }
        let words = self.words(x);
        if Parts::of(self.machine, x.ty).ty != self.pair {
            return words;
        }
        words.chunks(2).map(|two| self.join(self.pair, two)).collect()
    }

    /// The value of type `ty` that has these [`Legalizer::registers`].
    pub(in crate::legalize) fn join_registers(&mut self, ty: Ty, registers: &[Typed]) -> Typed {
        if registers.len() < 2 || registers[0].ty != self.pair {
            return self.join(ty, registers);
        }
        let words: Words = registers.iter().flat_map(|pair| self.halves(pair.raw)).collect();
        self.join(ty, &words)
    }
}
