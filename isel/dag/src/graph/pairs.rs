//! The nodes that join two words in a register pair, and take them out again.

use dagsmith_desc::{Op, Ty};

use super::{Dag, Value};

impl Dag {
    /// The low word of `pair` for a `half` of 0, and the high one for 1.
    pub(crate) fn word_of(&mut self, pair: Value, half: usize) -> Value {
        let word = Ty::int(self.ty(pair).bits() / 2);
        let node = self[pair];
        match node.op {
            Op::make_pair => node.operand(half),
            Op::constant => self.constant(word, node.number() >> (half as u32 * word.bits())),
            Op::undef => self.undef(word),
            _ => self.op([Op::low_word, Op::high_word][half], word, &[pair]),
        }
    }

    /// The pair of two words.
    pub(crate) fn make_pair(&mut self, low: Value, high: Value) -> Value {
        let ty = Ty::int(2 * self.ty(low).bits());
        self.existing_pair(low, high).unwrap_or_else(|| self.op(Op::make_pair, ty, &[low, high]))
    }

    /// The pair of two words, if it needs no `make_pair`.
    pub(crate) fn existing_pair(&mut self, low: Value, high: Value) -> Option<Value> {
        let word = self.ty(low);
        let ty = Ty::int(2 * word.bits());
        let [first, second] = [self[low], self[high]];
        match (first.op, second.op) {
            (Op::low_word, Op::high_word) => {
                Some(first.operand(0)).filter(|&whole| whole == second.operand(0))
            }
            (Op::constant, Op::constant) => {
                let low = first.number() & word.mask() as i64;
                Some(self.constant(ty, second.number() << word.bits() | low))
            }
            (Op::undef, Op::undef) => Some(self.undef(ty)),
            _ => None,
        }
    }
}
