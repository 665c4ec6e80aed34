//! Rules for the words of register pairs.

use dagsmith_desc::{Op, Ty};

use super::{Combiner, Combines, rule};
use crate::graph::Value;

impl Combiner<'_, '_> {
    #[inline]
    pub(super) fn is_pair(&self, ty: Ty) -> bool {
        self.machine.pairs().is_some_and(|pairs| pairs.ty == ty)
    }

    fn is_in_reach(&self, offset: i64) -> bool {
        self.machine.rules().fits_offset(self.machine.word(), offset)
    }

    /// The low or high word of `pair`, which is a constant if all of its bits are known.
    pub(crate) fn word_of(&mut self, pair: Value, half: usize) -> Value {
        let word = self.machine.word();
        let known = self.known(pair);
        let [zeros, ones] = [known.zeros, known.ones].map(|it| it >> (half as u32 * word.bits()));
        if (zeros | ones) & word.mask() == word.mask() {
            self.constant(word, ones as i64)
        } else {
            self.dag.word_of(pair, half)
        }
    }
}

pub(super) fn combine_word_of(combiner: &mut Combiner, op: Op, pair: Value) -> Option<Value> {
    let half = usize::from(op == Op::high_word);
    let node = combiner.dag[pair];
    if half == 0
        && matches!(node.op, Op::add | Op::sub)
        && combiner.has_one_use(pair)
        && combiner.is_on(Combines::BITS)
    {
        let [x, y] = [0, 1].map(|index| combiner.word_of(node.operand(index), 0));
        rule!(combiner, "narrow-sum", ({node.op} x y));
    }
    Some(combiner.word_of(pair, half))
}

/// Whether the sum `base` is best left as the base of accesses at `offset`, as when the words of one
/// value lie beyond what an access reaches.
pub(super) fn keeps_base(combiner: &Combiner, base: Value, offset: i64) -> bool {
    combiner.as_offset(base).is_some_and(|(pointer, inner)| {
        !matches!(combiner.op(pointer), Op::frame_index | Op::global_address | Op::constant)
            && combiner.is_in_reach(offset)
            && !combiner.is_in_reach(inner.wrapping_add(offset))
            && inner.wrapping_add(offset) != 0
    })
}

/// An index plus a symbol plus an `offset` that no access reaches, with that in the symbol.
pub(super) fn add_to_symbol(combiner: &mut Combiner, sum: Value, offset: i64) -> Option<Value> {
    let (x, y) = combiner.as_binary(Op::add, sum).filter(|_| !combiner.is_in_reach(offset))?;
    let is_symbol = |&(_, symbol): &(Value, Value)| combiner.op(symbol) == Op::global_address;
    let (index, symbol) = [(x, y), (y, x)].into_iter().find(is_symbol)?;
    if combiner.op(index) == Op::constant {
        return None;
    }
    rule!(combiner, "offset-in-symbol", (add index (add symbol offset)))
}
