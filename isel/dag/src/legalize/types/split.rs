//! Does an operation on an integer of several words, word by word. LLVM calls this *expanding* the
//! integer, in `ExpandIntegerResult`.

use dagsmith_desc::{Op, Ty};
use smallvec::smallvec;

use crate::combine::tree;
use crate::graph::{Dag, Memory, Node, NodeFlags};
use crate::legalize::operations::expand;
use crate::legalize::value::Words;
use crate::legalize::{Legalizer, Typed};

/// `node`, whose type is a whole number of words.
pub(in crate::legalize) fn split(
    legalizer: &mut Legalizer,
    node: Node,
    operands: &[Typed],
) -> Typed {
    use Op::*;
    let op = node.op;
    let ty = node.ty;
    if (legalizer.is_narrow || legalizer.word == Ty::i8)
        && let Some(result) = super::chains::split(legalizer, node, operands)
    {
        return result;
    }
    let mut x = legalizer.words(operands[0]);
    let y = legalizer.words(operands[operands.len() - 1]);
    let words = match op {
        and | or | xor => x.iter().zip(y).map(|(&x, y)| legalizer.binary(op, x, y)).collect(),
        add | sub => add_words(legalizer, op, &x, &y),
        mul => return multiply_words(legalizer, operands[0], operands[1]),
        shl | srl | sra => shift_words(legalizer, op, &x, y[0]),
        rotl | rotr if x.len() == 2 => {
            let funnel = Node::new(if op == rotl { fshl } else { fshr }, ty);
            return legalizer.lower(funnel, &[operands[0], operands[0], operands[1]]);
        }
        fshl | fshr if x.len() == 2 => {
            let low = legalizer.words(operands[1]);
            funnel_two_words(legalizer, op, [low[0], low[1], x[0], x[1]], y[0])
        }
        bswap | bitreverse => x.iter().rev().map(|&word| legalizer.unary(op, word)).collect(),
        ctpop => {
            let first = legalizer.unary(ctpop, x[0]);
            let count =
                x[1..].iter().fold(first, |sum, &word| tree!(legalizer, (add sum (ctpop word))));
            return legalizer.resize(zext, ty, count);
        }
        ctlz | cttz => {
            if op == cttz {
                x.reverse();
            }
            let count = count_zeros_of_words(legalizer, node, &x);
            return legalizer.resize(zext, ty, count);
        }
        assert_sext | assert_zext => x,
        sext_inreg => return tree!(legalizer, (sext[ty] (trunc[node.suffix] {operands[0]}))),
        sdiv | udiv | srem | urem => return divide_words(legalizer, op, operands[0], operands[1]),
        _ => return expand::expand(legalizer, node, operands),
    };
    legalizer.join(ty, &words)
}

/// The sum or difference of two words, and its carry or borrow in a word.
fn with_carry(legalizer: &mut Legalizer, op: Op, x: Typed, y: Typed) -> (Typed, Typed) {
    let (result, carry) =
        expand::overflow(legalizer, if op == Op::add { Op::uaddo } else { Op::usubo }, x, y);
    (result, legalizer.condition(carry))
}

fn add_words(legalizer: &mut Legalizer, op: Op, x: &[Typed], y: &[Typed]) -> Words {
    let mut carry = legalizer.constant(legalizer.word, 0);
    let mut words = Words::new();
    for (&x, &y) in x.iter().zip(y).take(x.len() - 1) {
        let (partial, first) = with_carry(legalizer, op, x, y);
        let (word, second) = with_carry(legalizer, op, partial, carry);
        carry = tree!(legalizer, (or first second));
        words.push(word);
    }
    words.push(tree!(legalizer, ({op} ({op} {x[x.len() - 1]} {y[y.len() - 1]}) carry)));
    words
}

/// Whether the words above the first are known to extend it by `how`.
fn is_one_word(legalizer: &mut Legalizer, how: Op, words: &[Typed]) -> bool {
    let fill = if how == Op::sext {
        legalizer.sign_of(words[0])
    } else {
        legalizer.constant(legalizer.word, 0)
    };
    words[1..].iter().all(|&word| word == fill)
}

/// The operator for the high word, and its operands, if the factors are single words of which
/// one at least is signed.
fn signed_word_product(
    legalizer: &mut Legalizer,
    x: &[Typed],
    y: &[Typed],
) -> Option<(Op, Typed, Typed)> {
    let mut extension =
        |words| [Op::zext, Op::sext].into_iter().find(|&how| is_one_word(legalizer, how, words));
    let product = match (extension(x)?, extension(y)?) {
        (Op::sext, Op::sext) => (Op::mulhs, x[0], y[0]),
        (Op::sext, _) => (Op::mulhsu, x[0], y[0]),
        (_, Op::sext) => (Op::mulhsu, y[0], x[0]),
        _ => return None,
    };
    legalizer.combiner.supports(product.0, legalizer.word).then_some(product)
}

fn multiply_words(legalizer: &mut Legalizer, left: Typed, right: Typed) -> Typed {
    let ty = left.ty;
    let word = legalizer.word;
    if !legalizer.combiner.supports(Op::mul, word)
        && ty.bits() <= legalizer.widest_library_integer()
    {
        return legalizer.integer_call(Op::mul, left, right);
    }
    let x = legalizer.words(left);
    let y = legalizer.words(right);
    if let Some((high, x, y)) = signed_word_product(legalizer, &x, &y) {
        let halves = [Op::mul, high].map(|op| legalizer.binary(op, x, y));
        let product = legalizer.join(Ty::int(2 * word.bits()), &halves);
        return legalizer.resize(Op::sext, ty, product);
    }
    let zero = legalizer.constant(word, 0);
    let mut sum: Words = smallvec![zero; x.len()];
    for (row, &y) in y.iter().enumerate().filter(|&(_, &y)| y != zero) {
        let mut carry = zero;
        for (column, &x) in (row..sum.len()).zip(&x) {
            let low = tree!(legalizer, (mul x y));
            if column + 1 == sum.len() {
                sum[column] = tree!(legalizer, (add (add carry {sum[column]}) low));
                break;
            }
            let (partial, first) = with_carry(legalizer, Op::add, low, carry);
            let (total, second) = with_carry(legalizer, Op::add, partial, sum[column]);
            sum[column] = total;
            carry = tree!(legalizer, (add (add (mulhu x y) first) second));
        }
    }
    legalizer.join(ty, &sum)
}

fn divide_words(legalizer: &mut Legalizer, op: Op, left: Typed, right: Typed) -> Typed {
    let x = legalizer.words(left);
    let y = legalizer.words(right);
    if is_one_word(legalizer, Op::zext, &x) && is_one_word(legalizer, Op::zext, &y) {
        let op = if matches!(op, Op::sdiv | Op::udiv) { Op::udiv } else { Op::urem };
        return tree!(legalizer, (zext[left.ty] ({op} {x[0]} {y[0]})));
    }
    legalizer.integer_call(op, left, right)
}

/// The wide `x` modulo a `divisor` of at most 16 bits, by long division in digits of that size.
pub(in crate::legalize) fn small_remainder(
    legalizer: &mut Legalizer,
    x: Typed,
    divisor: u32,
) -> Typed {
    let whole = legalizer.resize(Op::zext, legalizer.container(x.ty), x);
    let size = legalizer.word.bits().min(16);
    let mut rest = legalizer.constant(Ty::i32, 0);
    for word in legalizer.words(whole).into_iter().rev() {
        for index in (0..legalizer.word.bits() / size).rev() {
            let digit = tree!(legalizer, (and (zext[Ty::i32] (srl word {index * size})) 0xffff));
            rest = tree!(legalizer, (urem (or (shl rest size) digit) divisor));
        }
    }
    legalizer.resize(Op::zext, x.ty, rest)
}

/// Counts from the last of `words`.
fn count_zeros_of_words(legalizer: &mut Legalizer, node: Node, words: &[Typed]) -> Typed {
    let in_word = Node::new(node.op, legalizer.word);
    let mut count = legalizer.lower(in_word.with_flags(node.flags & NodeFlags::NNEG), &words[..1]);
    for &word in &words[1..] {
        let here = legalizer.lower(in_word.with_flags(NodeFlags::NNEG), &[word]);
        count = tree!(legalizer, (select (setne word 0) here (add count {legalizer.word.bits()})));
    }
    count
}

fn funnel(legalizer: &mut Legalizer, op: Op, high: Typed, low: Typed, amount: Typed) -> Typed {
    legalizer.lower(Node::new(op, legalizer.word), &[high, low, amount])
}

fn shift_words(legalizer: &mut Legalizer, op: Op, x: &[Typed], amount: Typed) -> Words {
    let bits = legalizer.word.bits();
    let count = x.len();
    let fill = if op == Op::sra {
        legalizer.sign_of(x[count - 1])
    } else {
        legalizer.constant(legalizer.word, 0)
    };
    let within = tree!(legalizer, (and amount {bits - 1}));
    if let Some(amount) = legalizer.as_constant(amount) {
        let skip = (amount as u64 / u64::from(bits)).min(count as u64) as usize;
        let kept = if op == Op::shl { &x[..count - skip] } else { &x[skip..] };
        let mut words = shift_within_words(legalizer, op, kept, within);
        words.insert_many(
            if op == Op::shl { 0 } else { words.len() },
            std::iter::repeat_n(fill, skip),
        );
        return words;
    } else if count > 2 {
        let moved = move_words(legalizer, op, x, fill, amount);
        return shift_within_words(legalizer, op, &moved, within);
    }
    let near = shift_within_words(legalizer, op, x, within);
    let is_near = tree!(legalizer, (setult amount bits));
    let far = if op == Op::shl { [fill, near[0]] } else { [near[1], fill] };
    near.iter().zip(far).map(|(&near, far)| legalizer.select(is_near, near, far)).collect()
}

/// Shifts by less than a word.
fn shift_within_words(legalizer: &mut Legalizer, op: Op, x: &[Typed], amount: Typed) -> Words {
    let word = |index: usize| match op {
        Op::shl if index > 0 => funnel(legalizer, Op::fshl, x[index], x[index - 1], amount),
        Op::srl | Op::sra if index + 1 < x.len() => {
            funnel(legalizer, Op::fshr, x[index + 1], x[index], amount)
        }
        _ => legalizer.binary(op, x[index], amount),
    };
    (0..x.len()).map(word).collect()
}

/// Shifts by the whole words in `amount`: stores `x` beside `fill`, and loads it from an offset.
fn move_words(legalizer: &mut Legalizer, op: Op, x: &[Typed], fill: Typed, amount: Typed) -> Words {
    let word = legalizer.word;
    let count = x.len();
    // Room for every value of the masked amount, so that a poison shift reads only its slot.
    let room = count.next_power_of_two();
    let mut padded = Words::from_slice(x);
    padded.insert_many(if op == Op::shl { 0 } else { count }, std::iter::repeat_n(fill, room - 1));
    let memory = Memory::aligned(word.bytes());
    let slot = legalizer.temporary(padded.len() as u32 * word.bytes(), memory.align);
    let stores: Vec<_> = (padded.iter().zip(0..))
        .map(|(&value, index)| {
            let address = tree!(legalizer, (add slot {index * word.bytes()}));
            legalizer.store(word, value, address, Dag::ENTRY, memory)
        })
        .collect();
    let chain = legalizer.combiner.dag.token_factor(&stores);
    let mask = (room as u32 - 1) * word.bytes();
    let mut offset = tree!(legalizer, (and (srl amount 3) mask));
    if op == Op::shl {
        offset = tree!(legalizer, (xor offset mask));
    }
    let start = tree!(legalizer, (add slot (zext[slot.ty] offset)));
    let load = |index: u32| {
        let address = tree!(legalizer, (add start {index * word.bytes()}));
        legalizer.load(Op::load, word, word, address, chain, memory).value
    };
    (0..count as u32).map(load).collect()
}

/// A funnel shift of two double words, whose four words are `all`.
fn funnel_two_words(legalizer: &mut Legalizer, op: Op, all: [Typed; 4], amount: Typed) -> Words {
    let far = tree!(legalizer, (setne (and amount {legalizer.word.bits()}) 0));
    let [a, b, c] = [0, 1, 2].map(|index| match op {
        Op::fshl => legalizer.select(far, all[index], all[index + 1]),
        _ => legalizer.select(far, all[index + 1], all[index]),
    });
    smallvec![funnel(legalizer, op, b, a, amount), funnel(legalizer, op, c, b, amount)]
}
