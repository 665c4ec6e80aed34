//! Does an operation on an integer of several words, word by word.

use dagsmith_desc::{Op, Ty};
use smallvec::smallvec;

use super::value::Words;
use super::{Legalizer, Typed};
use crate::combine::tree;
use crate::{Dag, Memory, Node, NodeFlags};

impl Legalizer<'_, '_> {
    /// `node`, whose type is a whole number of words.
    pub(super) fn split(&mut self, node: Node, operands: &[Typed]) -> Typed {
        use Op::*;
        let (op, ty) = (node.op, node.ty);
        let (mut x, y) = (self.words(operands[0]), self.words(operands[operands.len() - 1]));
        let words = match op {
            and | or | xor => x.iter().zip(y).map(|(&x, y)| self.binary(op, x, y)).collect(),
            add | sub => self.add_words(op, &x, &y),
            mul => return self.multiply_words(operands[0], operands[1]),
            shl | srl | sra => self.shift_words(op, &x, y[0]),
            rotl | rotr if x.len() == 2 => {
                let funnel = Node::new(if op == rotl { fshl } else { fshr }, ty);
                return self.lower(funnel, &[operands[0], operands[0], operands[1]]);
            }
            fshl | fshr if x.len() == 2 => {
                let low = self.words(operands[1]);
                self.funnel_two_words(op, [low[0], low[1], x[0], x[1]], y[0])
            }
            bswap | bitreverse => x.iter().rev().map(|&word| self.unary(op, word)).collect(),
            ctpop => {
                let first = self.unary(ctpop, x[0]);
                let count =
                    x[1..].iter().fold(first, |sum, &word| tree!(self, (add sum (ctpop word))));
                return self.resize(zext, ty, count);
            }
            ctlz | cttz => {
                if op == cttz {
                    x.reverse();
                }
                let count = self.count_zeros_of_words(node, &x);
                return self.resize(zext, ty, count);
            }
            assert_sext | assert_zext => x,
            sext_inreg => return tree!(self, (sext[ty] (trunc[node.suffix] {operands[0]}))),
            sdiv | udiv | srem | urem => return self.divide_words(op, operands[0], operands[1]),
            _ => return self.expand(node, operands),
        };
        self.join(ty, &words)
    }

    /// The sum or difference of two words, and its carry or borrow in a word.
    fn with_carry(&mut self, op: Op, x: Typed, y: Typed) -> (Typed, Typed) {
        let (result, carry) =
            self.overflow(if op == Op::add { Op::uaddo } else { Op::usubo }, x, y);
        (result, self.condition(carry))
    }

    fn add_words(&mut self, op: Op, x: &[Typed], y: &[Typed]) -> Words {
        let mut carry = self.constant(self.word, 0);
        let mut words = Words::new();
        for (&x, &y) in x.iter().zip(y).take(x.len() - 1) {
            let (partial, first) = self.with_carry(op, x, y);
            let (word, second) = self.with_carry(op, partial, carry);
            carry = tree!(self, (or first second));
            words.push(word);
        }
        words.push(tree!(self, ({op} ({op} {x[x.len() - 1]} {y[y.len() - 1]}) carry)));
        words
    }

    /// Whether the words above the first are known to extend it by `how`.
    fn is_one_word(&mut self, how: Op, words: &[Typed]) -> bool {
        let fill =
            if how == Op::sext { self.sign_of(words[0]) } else { self.constant(self.word, 0) };
        words[1..].iter().all(|&word| word == fill)
    }

    /// The operator for the high word, and its operands, if the factors are single words of which
    /// one at least is signed.
    fn signed_word_product(&mut self, x: &[Typed], y: &[Typed]) -> Option<(Op, Typed, Typed)> {
        let mut extension =
            |words| [Op::zext, Op::sext].into_iter().find(|&how| self.is_one_word(how, words));
        let product = match (extension(x)?, extension(y)?) {
            (Op::sext, Op::sext) => (Op::mulhs, x[0], y[0]),
            (Op::sext, _) => (Op::mulhsu, x[0], y[0]),
            (_, Op::sext) => (Op::mulhsu, y[0], x[0]),
            _ => return None,
        };
        self.b.supports(product.0, self.word).then_some(product)
    }

    fn multiply_words(&mut self, left: Typed, right: Typed) -> Typed {
        let (ty, word) = (left.ty, self.word);
        if !self.b.supports(Op::mul, word) && ty.bits() <= self.widest_library_integer() {
            return self.integer_call(Op::mul, left, right);
        }
        let (x, y) = (self.words(left), self.words(right));
        if let Some((high, x, y)) = self.signed_word_product(&x, &y) {
            let halves = [Op::mul, high].map(|op| self.binary(op, x, y));
            let product = self.join(Ty::int(2 * word.bits()), &halves);
            return self.resize(Op::sext, ty, product);
        }
        let zero = self.constant(word, 0);
        let mut sum: Words = smallvec![zero; x.len()];
        for (row, &y) in y.iter().enumerate().filter(|&(_, &y)| y != zero) {
            let mut carry = zero;
            for (column, &x) in (row..sum.len()).zip(&x) {
                let low = tree!(self, (mul x y));
                if column + 1 == sum.len() {
                    sum[column] = tree!(self, (add (add carry {sum[column]}) low));
                    break;
                }
                let (partial, first) = self.with_carry(Op::add, low, carry);
                let (total, second) = self.with_carry(Op::add, partial, sum[column]);
                (sum[column], carry) = (total, tree!(self, (add (add (mulhu x y) first) second)));
            }
        }
        self.join(ty, &sum)
    }

    fn divide_words(&mut self, op: Op, left: Typed, right: Typed) -> Typed {
        let (x, y) = (self.words(left), self.words(right));
        if self.is_one_word(Op::zext, &x) && self.is_one_word(Op::zext, &y) {
            let op = if matches!(op, Op::sdiv | Op::udiv) { Op::udiv } else { Op::urem };
            return tree!(self, (zext[left.ty] ({op} {x[0]} {y[0]})));
        }
        self.integer_call(op, left, right)
    }

    /// The wide `x` modulo a `divisor` of at most 16 bits, by long division in digits of that size.
    pub(super) fn small_remainder(&mut self, x: Typed, divisor: u32) -> Typed {
        let whole = self.resize(Op::zext, self.container(x.ty), x);
        let (size, mut rest) = (self.word.bits().min(16), self.constant(Ty::i32, 0));
        for word in self.words(whole).into_iter().rev() {
            for index in (0..self.word.bits() / size).rev() {
                let digit = tree!(self, (and (zext[Ty::i32] (srl word {index * size})) 0xffff));
                rest = tree!(self, (urem (or (shl rest size) digit) divisor));
            }
        }
        self.resize(Op::zext, x.ty, rest)
    }

    /// Counts from the last of `words`.
    fn count_zeros_of_words(&mut self, node: Node, words: &[Typed]) -> Typed {
        let in_word = Node::new(node.op, self.word);
        let mut count = self.lower(in_word.with_flags(node.flags & NodeFlags::NNEG), &words[..1]);
        for &word in &words[1..] {
            let here = self.lower(in_word.with_flags(NodeFlags::NNEG), &[word]);
            count = tree!(self, (select (setne word 0) here (add count {self.word.bits()})));
        }
        count
    }

    fn funnel(&mut self, op: Op, high: Typed, low: Typed, amount: Typed) -> Typed {
        self.lower(Node::new(op, self.word), &[high, low, amount])
    }

    fn shift_words(&mut self, op: Op, x: &[Typed], amount: Typed) -> Words {
        let (bits, count) = (self.word.bits(), x.len());
        let fill =
            if op == Op::sra { self.sign_of(x[count - 1]) } else { self.constant(self.word, 0) };
        let within = tree!(self, (and amount {bits - 1}));
        if let Some(amount) = self.as_constant(amount) {
            let skip = (amount as u64 / u64::from(bits)).min(count as u64) as usize;
            let kept = if op == Op::shl { &x[..count - skip] } else { &x[skip..] };
            let mut words = self.shift_within_words(op, kept, within);
            words.insert_many(
                if op == Op::shl { 0 } else { words.len() },
                std::iter::repeat_n(fill, skip),
            );
            return words;
        } else if count > 2 {
            let moved = self.move_words(op, x, fill, amount);
            return self.shift_within_words(op, &moved, within);
        }
        let near = self.shift_within_words(op, x, within);
        let is_near = tree!(self, (setult amount bits));
        let far = if op == Op::shl { [fill, near[0]] } else { [near[1], fill] };
        near.iter().zip(far).map(|(&near, far)| self.select(is_near, near, far)).collect()
    }

    /// Shifts by less than a word.
    fn shift_within_words(&mut self, op: Op, x: &[Typed], amount: Typed) -> Words {
        let word = |index: usize| match op {
            Op::shl if index > 0 => self.funnel(Op::fshl, x[index], x[index - 1], amount),
            Op::srl | Op::sra if index + 1 < x.len() => {
                self.funnel(Op::fshr, x[index + 1], x[index], amount)
            }
            _ => self.binary(op, x[index], amount),
        };
        (0..x.len()).map(word).collect()
    }

    /// Shifts by the whole words in `amount`: stores `x` beside `fill`, and loads it from an offset.
    fn move_words(&mut self, op: Op, x: &[Typed], fill: Typed, amount: Typed) -> Words {
        let (word, count) = (self.word, x.len());
        // Room for every value of the masked amount, so that a poison shift reads only its slot.
        let room = count.next_power_of_two();
        let mut padded = Words::from_slice(x);
        padded.insert_many(
            if op == Op::shl { 0 } else { count },
            std::iter::repeat_n(fill, room - 1),
        );
        let memory = Memory::aligned(word.bytes());
        let slot = self.temporary(padded.len() as u32 * word.bytes(), memory.align);
        let stores: Vec<_> = (padded.iter().zip(0..))
            .map(|(&value, index)| {
                let address = tree!(self, (add slot {index * word.bytes()}));
                self.store(word, value, address, Dag::ENTRY, memory)
            })
            .collect();
        let chain = self.b.dag.token_factor(&stores);
        let mask = (room as u32 - 1) * word.bytes();
        let mut offset = tree!(self, (and (srl amount 3) mask));
        if op == Op::shl {
            offset = tree!(self, (xor offset mask));
        }
        let start = tree!(self, (add slot (zext[slot.ty] offset)));
        let load = |index: u32| {
            let address = tree!(self, (add start {index * word.bytes()}));
            self.load(Op::load, word, word, address, chain, memory).value
        };
        (0..count as u32).map(load).collect()
    }

    /// A funnel shift of two double words, whose four words are `all`.
    fn funnel_two_words(&mut self, op: Op, all: [Typed; 4], amount: Typed) -> Words {
        let far = tree!(self, (setne (and amount {self.word.bits()}) 0));
        let [a, b, c] = [0, 1, 2].map(|index| match op {
            Op::fshl => self.select(far, all[index], all[index + 1]),
            _ => self.select(far, all[index + 1], all[index]),
        });
        smallvec![self.funnel(op, b, a, amount), self.funnel(op, c, b, amount)]
    }
}
