//! Sums, shifts and comparisons of several words, on a machine that has carry chains.
//!
//! A whole chain is one node, so nothing that changes the flags can come between its links:
//!
//! ```text
//! t9: i32 = add t1, t2         t9  = carry_chain<add> a0, a1, a2, a3, b0, b1, b2, b3
//!                              t10 = chain_word<0> t9 … t13 = chain_word<3> t9
//! ```
//!
//! A shift by a constant moves whole words, and then goes a bit at a time in the nearer direction.

use dagsmith_desc::chains::ChainKind;
use dagsmith_desc::{Op, Ty};
use smallvec::SmallVec;

use crate::combine::{to_unsigned, tree};
use crate::graph::{Node, Value};
use crate::legalize::operations::expand;
use crate::legalize::value::Words;
use crate::legalize::{Legalizer, Typed};

/// About the most instructions that a shift of one word by a constant takes.
const WORD_SHIFT_COST: usize = 4;

/// `node`, whose type is a whole number of words, unless the way of any machine is as good.
pub(super) fn split(legalizer: &mut Legalizer, node: Node, operands: &[Typed]) -> Option<Typed> {
    use Op::*;
    let ty = node.ty;
    let x = operands[0];
    let y = operands[operands.len() - 1];
    let is_byte = legalizer.word == Ty::i8;
    match node.op {
        add | sub => sum(legalizer, node.op, x, y),
        mul if is_byte => multiply(legalizer, x, y),
        ctpop | ctlz | cttz if is_byte && ty.bits() > 128 => {
            Some(count_bits(legalizer, node.op, x))
        }
        shl | srl | sra if is_byte || shifts_by_chains(legalizer) => {
            Some(match number(legalizer, y) {
                Some(amount) => shift(legalizer, node.op, x, amount.min(ty.bits().into()) as u32)?,
                None => shift_by_variable(legalizer, node.op, x, y),
            })
        }
        rotl | rotr | fshl | fshr if shifts_by_chains(legalizer) => {
            let Some(amount) = number(legalizer, y) else {
                return Some(expand::expand(legalizer, node, operands));
            };
            funnel(legalizer, node.op, x, operands[operands.len() - 2], amount)
        }
        _ => None,
    }
}

/// An operation on single words that no pattern covers, if chains do it best.
pub(super) fn lower_word(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
) -> Option<Typed> {
    use Op::*;
    let kind = match node.op {
        add => ChainKind::Add,
        sub => ChainKind::Sub,
        setlt | setle | setgt | setge => return compare_with_bias(legalizer, node.op, operands),
        _ => return shift_word(legalizer, node, operands),
    };
    computes(legalizer, kind).then(|| chain(legalizer, kind, &operands[..1], &operands[1..])[0])
}

/// A signed comparison, on a machine that has only unsigned ones.
fn compare_with_bias(legalizer: &mut Legalizer, op: Op, operands: &[Typed]) -> Option<Typed> {
    let word = legalizer.word;
    let &[x, y] = operands else { return None };
    let rules = legalizer.machine.rules();
    let is_covered = |op| rules.supports_branch(op, word) || rules.supports(op, word, Ty::none);
    let chains = legalizer.machine.chains().filter(|_| x.ty == word)?;
    if [Op::setlt, Op::setle, Op::setgt, Op::setge].into_iter().any(is_covered)
        || !chains.compares(to_unsigned(op), 1)
    {
        return None;
    }
    let bias = legalizer.single_bit(word, word.bits() - 1);
    Some(tree!(legalizer, (zext[word] ({to_unsigned(op)} (xor x bias) (xor y bias)))))
}

/// Whether a pattern shifts `x` by one bit.
fn steps_by_pattern(legalizer: &Legalizer, op: Op, x: Typed) -> bool {
    let rules = legalizer.machine.rules();
    rules.supports(op, x.ty, Ty::none)
        || rules.fits_immediate(op, x.ty, 1)
        || op == Op::shl && rules.supports(Op::add, x.ty, Ty::none)
}

fn shift_word(legalizer: &mut Legalizer, node: Node, operands: &[Typed]) -> Option<Typed> {
    use Op::*;
    let op = node.op;
    if !matches!(op, shl | srl | sra | rotl | rotr | fshl | fshr) || !shifts_by_chains(legalizer) {
        return None;
    }
    let x = operands[0];
    let y = operands[operands.len() - 1];
    let top = u64::from(x.ty.bits() - 1);
    match (op, number(legalizer, y)) {
        (sra, Some(amount)) if amount == top && computes(legalizer, ChainKind::Sign) => {
            Some(chain(legalizer, ChainKind::Sign, &[x], &[])[0])
        }
        (shl | srl, Some(amount)) if amount == top => shift(legalizer, op, x, amount as u32),
        (sra, Some(amount)) if amount == top => {
            let zero = legalizer.constant(x.ty, 0);
            Some(tree!(legalizer, (sub zero (srl x y))))
        }
        (shl | srl | sra, Some(amount)) if !steps_by_pattern(legalizer, op, x) => {
            let kind = match op {
                shl => ChainKind::ShiftLeft,
                srl => ChainKind::ShiftRight,
                _ => ChainKind::ShiftRightSigned,
            };
            Some((0..amount.min(top)).fold(x, |x, _| chain(legalizer, kind, &[x], &[])[0]))
        }
        (shl | srl | sra, None) if x.ty == Ty::i8 => Some(shift_by_variable(legalizer, op, x, y)),
        (rotl | rotr | fshl | fshr, Some(amount)) => {
            funnel(legalizer, op, x, operands[operands.len() - 2], amount)
        }
        _ => None,
    }
}

fn computes(legalizer: &Legalizer, kind: ChainKind) -> bool {
    legalizer.machine.chains().is_some_and(|chains| chains.computes(kind))
}

/// Whether the machine shifts through the carry both ways, and no word by a variable.
fn shifts_by_chains(legalizer: &Legalizer) -> bool {
    legalizer.machine.shifts_bit_by_bit()
}

/// The words of a chain on `x` and `y`, of which a shift has only the first.
fn chain(legalizer: &mut Legalizer, kind: ChainKind, x: &[Typed], y: &[Typed]) -> Words {
    let word = legalizer.word;
    let operands: SmallVec<[Value; 8]> = x.iter().chain(y).map(|word| word.raw).collect();
    let dag = &mut *legalizer.combiner.dag;
    let whole = dag.add(Node::new(Op::carry_chain, word).with_chain_kind(kind), &operands).value();
    let part = |index| Node::new(Op::chain_word, word).with_part_index(index);
    let words = (0..x.len() as u32).map(|index| dag.add(part(index), &[whole]).value());
    words.map(|raw| Typed { raw, ty: word }).collect()
}

/// The value of `x` as an unsigned number, if it is a constant below two to the 64.
fn number(legalizer: &mut Legalizer, x: Typed) -> Option<u64> {
    let word = legalizer.word;
    legalizer.words(x).iter().rev().try_fold(0u64, |high, &low| {
        let low = legalizer.as_constant(low)? as u64 & word.mask();
        Some(high.checked_mul(1 << word.bits())? | low)
    })
}

fn is_zero(legalizer: &Legalizer, word: Typed) -> bool {
    legalizer.as_constant(word) == Some(0)
}

fn sum(legalizer: &mut Legalizer, op: Op, left: Typed, right: Typed) -> Option<Typed> {
    let kind = if op == Op::add { ChainKind::Add } else { ChainKind::Sub };
    computes(legalizer, kind).then_some(())?;
    if let (Some(x), Some(y), ..=64) =
        (number(legalizer, left), number(legalizer, right), left.ty.bits())
    {
        let result = if op == Op::add { x.wrapping_add(y) } else { x.wrapping_sub(y) };
        return Some(legalizer.constant(left.ty, result as i64));
    }
    let x = legalizer.words(left);
    let y = legalizer.words(right);
    // Nothing carries out of a word to which zero is added.
    let is_idle = |&(&x, &y): &(&Typed, &Typed)| {
        is_zero(legalizer, y) || op == Op::add && is_zero(legalizer, x)
    };
    let idle = x.iter().zip(&y).take(x.len() - 1).take_while(is_idle).count();
    let alone = if idle + 1 == x.len() { x.len() } else { idle };
    let mut words: Words = (0..alone).map(|at| legalizer.binary(op, x[at], y[at])).collect();
    if alone < x.len() {
        words.extend(chain(legalizer, kind, &x[alone..], &y[alone..]));
    }
    Some(legalizer.join(left.ty, &words))
}

/// A product of more than two bytes takes too many instructions to write in line.
fn multiply(legalizer: &mut Legalizer, x: Typed, y: Typed) -> Option<Typed> {
    let ty = x.ty;
    let mut significant = |factor| {
        let words = legalizer.words(factor);
        words.iter().rposition(|&word| !is_zero(legalizer, word)).map_or(0, |last| last + 1)
    };
    if ty.bits() <= 16 {
        return None;
    } else if significant(x) + significant(y) <= 2 {
        return Some(tree!(legalizer, (zext[ty] (mul (trunc[Ty::i16] x) (trunc[Ty::i16] y)))));
    } else if ty.bits() <= legalizer.widest_library_integer() {
        return Some(legalizer.integer_call(Op::mul, x, y));
    }
    let limb = |legalizer: &mut Legalizer, factor: Typed, at: u32| tree!(legalizer, (zext[Ty::i64] (trunc[Ty::i32] (srl factor at))));
    let mut product = legalizer.constant(ty, 0);
    for first in (0..ty.bits()).step_by(32) {
        for second in (0..ty.bits() - first).step_by(32) {
            let [x, y] = [limb(legalizer, x, first), limb(legalizer, y, second)];
            product = tree!(legalizer, (add product (shl (zext[ty] (mul x y)) {first + second})));
        }
    }
    Some(product)
}

/// A count that may not fit a byte, from those of two halves.
fn count_bits(legalizer: &mut Legalizer, op: Op, x: Typed) -> Typed {
    let words = legalizer.words(x);
    let (low, high) = words.split_at(words.len() / 2);
    let mut halves = [low, high].map(|half| legalizer.join(Ty::int(8 * half.len() as u32), half));
    if op == Op::ctlz {
        halves.reverse();
    }
    let [first, second] = halves.map(|half| {
        let count = legalizer.unary(op, half);
        legalizer.resize(Op::zext, Ty::i32, count)
    });
    let both = tree!(legalizer, (add first second));
    let count = match op {
        Op::ctpop => both,
        _ => tree!(legalizer, (select (seteq {halves[0]} 0) both first)),
    };
    legalizer.resize(Op::zext, x.ty, count)
}

/// Shifts by each power of two that is in `amount`.
fn shift_by_variable(legalizer: &mut Legalizer, op: Op, mut x: Typed, amount: Typed) -> Typed {
    let bits = legalizer.word.bits();
    let amount = legalizer.words(amount);
    for bit in 0..x.ty.bits().next_power_of_two().ilog2() {
        let is_set =
            tree!(legalizer, (setne (and {amount[(bit / bits) as usize]} {1 << (bit % bits)}) 0));
        x = tree!(legalizer, (select is_set ({op} x {1 << bit}) x));
    }
    x
}

fn shift(legalizer: &mut Legalizer, op: Op, x: Typed, amount: u32) -> Option<Typed> {
    let mut words = legalizer.words(x);
    let count = words.len();
    let fill = match op {
        Op::sra => legalizer.sign_of(words[count - 1]),
        _ => legalizer.constant(legalizer.word, 0),
    };
    if op == Op::sra && amount == x.ty.bits() - 1 {
        return Some(legalizer.join(x.ty, &Words::from_elem(fill, count)));
    }
    words.insert_many(if op == Op::shl { 0 } else { count }, std::iter::repeat_n(fill, count));
    let offset = if op == Op::shl { x.ty.bits() - amount } else { amount };
    window(legalizer, x.ty, &words, offset, (op == Op::sra).then_some(fill))
}

fn funnel(
    legalizer: &mut Legalizer,
    op: Op,
    high: Typed,
    low: Typed,
    amount: u64,
) -> Option<Typed> {
    let ty = high.ty;
    let amount = (amount % u64::from(ty.bits())) as u32;
    let mut words = legalizer.words(low);
    words.extend(legalizer.words(high));
    let offset = if matches!(op, Op::fshl | Op::rotl) { ty.bits() - amount } else { amount };
    window(legalizer, ty, &words, offset, None)
}

/// The `ty` that lies `offset` bits up in `words`. Those of them that are `sign` repeat the sign.
fn window(
    legalizer: &mut Legalizer,
    ty: Ty,
    words: &[Typed],
    offset: u32,
    sign: Option<Typed>,
) -> Option<Typed> {
    let word_bits = legalizer.word.bits();
    let count = (ty.bits() / word_bits) as usize;
    let words = &words[(offset / word_bits) as usize..];
    let down = offset % word_bits;
    if down == 0 {
        return Some(legalizer.join(ty, &words[..count]));
    }
    let mut words = Words::from_slice(&words[..=count]);
    let is_constant = |&word: &Typed| legalizer.as_constant(word).is_some();
    if !shifts_by_chains(legalizer) || words.iter().all(is_constant) {
        let up = word_bits - down;
        let join = |two: &[Typed]| tree!(legalizer, (or (srl {two[0]} down) (shl {two[1]} up)));
        let words: Words = words.windows(2).map(join).collect();
        return Some(legalizer.join(ty, &words));
    }
    // Only the words from `low` to `high` move, and the one into which they do.
    let low = words.iter().take_while(|&&word| is_zero(legalizer, word)).count();
    let is_fill = |&&word: &&Typed| sign.map_or(is_zero(legalizer, word), |sign| word == sign);
    let high = (words.len() - words.iter().rev().take_while(is_fill).count()).max(low + 1);
    let right = low.saturating_sub(1)..high;
    let left = low..words.len().min(high + 1);
    let cost = |moved: usize, steps: u32| match moved {
        1 => (steps as usize).min(WORD_SHIFT_COST),
        _ => moved * steps as usize,
    };
    let goes_right = cost(right.len(), down) <= cost(left.len(), word_bits - down);
    let (moved, kind, op, steps) = match (goes_right, sign) {
        (false, _) => (left, ChainKind::ShiftLeft, Op::shl, word_bits - down),
        (true, None) => (right, ChainKind::ShiftRight, Op::srl, down),
        (true, Some(_)) => (right, ChainKind::ShiftRightSigned, Op::sra, down),
    };
    match &mut words[moved] {
        [_] if count == 1 => return None,
        [only] => *only = legalizer.binary(op, *only, steps),
        several => {
            for _ in 0..steps {
                several.copy_from_slice(&chain(legalizer, kind, several, &[]));
            }
        }
    }
    Some(legalizer.join(ty, &words[usize::from(!goes_right)..][..count]))
}

impl Legalizer<'_, '_> {
    /// The comparison `op` of two integers of several words, as an `i1`.
    pub(in crate::legalize) fn compare_by_chain(
        &mut self,
        mut op: Op,
        x: Typed,
        y: Typed,
    ) -> Option<Typed> {
        use Op::*;
        let chains = self.machine.chains()?;
        let mut pairs: SmallVec<[(Typed, Typed); 4]> =
            self.words(x).into_iter().zip(self.words(y)).collect();
        while let [.., below, (x, y)] = pairs[..] {
            if x == y {
                op = to_unsigned(op);
            } else if !self.is_sign_of(x, below.0) || !self.is_sign_of(y, below.1) {
                break;
            }
            pairs.pop();
        }
        let cannot_decide = |&(x, y): &(Typed, Typed)| match to_unsigned(op) {
            setult | setuge if is_zero(self, y) => true,
            setule | setugt if self.as_constant(y) == Some(-1) => true,
            _ => x == y,
        };
        let idle = pairs[..pairs.len() - 1].iter().take_while(|pair| cannot_decide(pair)).count();
        let (mut x, mut y): (Words, Words) = pairs[idle..].iter().copied().unzip();
        let top = x.len() - 1;
        if top == 0 {
            return Some(self.binary(op, x[0], y[0]));
        } else if !chains.compares(op, x.len()) {
            op = Some(to_unsigned(op)).filter(|&op| chains.compares(op, x.len()))?;
            let bias = self.single_bit(self.word, self.word.bits() - 1);
            x[top] = self.binary(xor, x[top], bias);
            y[top] = self.binary(xor, y[top], bias);
        }
        let operands: SmallVec<[Value; 8]> = x.iter().chain(&y).map(|word| word.raw).collect();
        let node = Node::new(chain_holds, self.word).with_comparison(op);
        Some(Typed { raw: self.combiner.dag.add(node, &operands).value(), ty: Ty::i1 })
    }

    /// Whether the word `above` is known to repeat the sign of `word`.
    fn is_sign_of(&self, above: Typed, word: Typed) -> bool {
        match (self.as_constant(above), self.as_constant(word)) {
            (Some(above), Some(word)) => above == word >> 63,
            _ => {
                let top = i64::from(self.word.bits() - 1);
                self.combiner.as_immediate(Op::sra, above.raw) == Some((word.raw, top))
            }
        }
    }
}
