//! Arithmetic on integers.

use dagsmith_desc::portable::{Builder, Defined, Node};
use dagsmith_desc::{Op, Ty};

use super::{mask_of, merged, one};

pub(super) fn define(words: &[&str], it: &mut dyn Builder, args: &[Node]) -> Option<Defined> {
    match (words, args) {
        (["addcarry", _], &[carry, x, y]) => Some(Ok(with_carry(it, Op::add, carry, x, y))),
        (["subborrow", _], &[carry, x, y]) => Some(Ok(with_carry(it, Op::sub, carry, x, y))),
        (["avx512", "pternlog", ..], &[x, y, z, table]) => {
            let table = it.as_number(table)? as u8;
            one(by_table(it, &[x, y, z], table))
        }
        (["avx512", name, _, _], &[x, amount]) if let Some(op) = shift_of(name) => {
            one(shifted(it, op, x, amount, name.ends_with('v')))
        }
        (["avx512" | "avx2", name, _], &[sum, x, y]) if name.starts_with("vpdp") => {
            one(dot_product(it, &name["vpdp".len()..], sum, x, y)?)
        }
        (["avx512", "dbpsadbw", _], &[x, y, order]) => {
            let order = it.as_number(order)? as u32;
            one(double_block_differences(it, x, y, order))
        }
        (["avx512", half @ ("vpmadd52l" | "vpmadd52h"), ..], &[sum, x, y]) => {
            let [x, y] = [x, y].map(|factor| {
                let low = it.with_number(Op::and, factor, (1 << 52) - 1);
                it.convert(Op::zext, low, Ty::i128)
            });
            let product = it.op(Op::mul, &[x, y]);
            let part = match *half {
                "vpmadd52h" => it.with_number(Op::srl, product, 52),
                _ => it.with_number(Op::and, product, (1 << 52) - 1),
            };
            let part = it.convert(Op::trunc, part, Ty::i64);
            one(it.op(Op::add, &[sum, part]))
        }
        (["avx512", "mask", kind, sizes, _], &[x, rest, mask]) => {
            let narrow = narrowed(it, kind, sizes, x)?;
            one(merged(it, narrow, rest, mask))
        }
        (["avx512", "mask", kind, sizes, "mem", _], &[at, x, mask]) => {
            let narrow = narrowed(it, kind, sizes, x)?;
            let count = it.count(x);
            let mask = mask_of(it, mask, count);
            it.masked_store(narrow, at, mask);
            Some(Ok(Vec::new()))
        }
        _ => None,
    }
}

/// `dbsad`. Each word of the result sums the differences between four bytes of `x` and four of `y`, whose
/// 32-bit lanes are first permuted by `order`. The four of `y` start one byte later for each word of a 64-bit lane.
fn double_block_differences(it: &mut dyn Builder, x: Node, y: Node, order: u32) -> Node {
    let words = 0..it.count(x) / 2;
    let permuted = |byte: u32| byte / 16 * 16 + (order >> (byte % 16 / 4 * 2) & 3) * 4 + byte % 4;
    let mut sum = None;
    for step in 0..4 {
        let of_x: Vec<u32> = words.clone().map(|word| word / 2 * 4 + step).collect();
        let of_y: Vec<u32> =
            words.clone().map(|word| permuted(word / 4 * 8 + word % 4 + step)).collect();
        let terms = [(x, of_x), (y, of_y)].map(|(vector, bytes)| {
            let bytes = it.shuffle(vector, vector, &bytes);
            it.convert(Op::zext, bytes, Ty::i16)
        });
        let difference = it.op(Op::sub, &terms);
        let size = it.op(Op::abs, &[difference]);
        sum = Some(sum.map_or(size, |sum| it.op(Op::add, &[sum, size])));
    }
    sum.expect("there are four steps")
}

/// The carry out and the result of `x op y op carry`.
fn with_carry(it: &mut dyn Builder, op: Op, carry: Node, x: Node, y: Node) -> Vec<Node> {
    let ty = it.shape(x).0;
    let wide = Ty::int(2 * ty.bits().min(64));
    let carry = it.with_number(Op::setne, carry, 0);
    let [x, y, carry] = [x, y, carry].map(|term| it.convert(Op::zext, term, wide));
    let partial = it.op(op, &[x, y]);
    let whole = it.op(op, &[partial, carry]);
    let above = it.with_number(Op::srl, whole, ty.bits().into());
    let above = it.convert(Op::trunc, above, Ty::i8);
    vec![it.with_number(Op::and, above, 1), it.convert(Op::trunc, whole, ty)]
}

/// For each bit, the bit of `table` whose number the `inputs` spell, the first one highest.
fn by_table(it: &mut dyn Builder, inputs: &[Node], table: u8) -> Node {
    let [x, rest @ ..] = inputs else { unreachable!("a table of one input ends the recursion") };
    let half = 1 << rest.len();
    let all = (1 << half) - 1;
    let if_clear = table & all;
    let change = (table >> half ^ table) & all;
    let part = |it: &mut dyn Builder, table: u8| match table {
        0 => it.number(*x, 0),
        _ if table == all => it.number(*x, -1),
        _ => by_table(it, rest, table),
    };
    let base = part(it, if_clear);
    let change = part(it, change);
    let change = it.op(Op::and, &[*x, change]);
    it.op(Op::xor, &[change, base])
}

fn shift_of(name: &str) -> Option<Op> {
    match name.strip_suffix(['i', 'v']).unwrap_or(name) {
        "psll" => Some(Op::shl),
        "psrl" => Some(Op::srl),
        "psra" => Some(Op::sra),
        _ => None,
    }
}

/// `x` shifted by any amount: that of its own lane, a scalar, or the low 64 bits of a vector.
fn shifted(it: &mut dyn Builder, op: Op, x: Node, amount: Node, is_by_lane: bool) -> Node {
    let (lane, count) = it.shape(x);
    let width = i64::from(lane.bits());
    let amounts = if is_by_lane {
        amount
    } else {
        let scalar = if it.count(amount) == 1 {
            it.convert(Op::zext, amount, Ty::i64)
        } else {
            let quads = it.bitcast(amount, Ty::i64);
            it.lane(quads, 0)
        };
        let scalar = it.with_number(Op::umin, scalar, width);
        let scalar = it.convert(Op::trunc, scalar, lane);
        it.splat(scalar, count)
    };
    let within = it.with_number(Op::umin, amounts, width - 1);
    let result = it.op(op, &[x, within]);
    if op == Op::sra {
        return result;
    }
    let keeps_bits = it.with_number(Op::setult, amounts, width);
    let zeros = it.number(x, 0);
    it.op(Op::select, &[keeps_bits, result, zeros])
}

/// `sum` plus the products of the bytes or words in each of its lanes. `kind` is as in `busds`: their size,
/// the sign of each factor, `d`, and `s` if the sum saturates.
fn dot_product(it: &mut dyn Builder, kind: &str, sum: Node, x: Node, y: Node) -> Option<Node> {
    let &[size, x_sign, y_sign, b'd', ref saturates @ ..] = kind.as_bytes() else { return None };
    let lane = if size == b'b' { Ty::i8 } else { Ty::i16 };
    let extension = |sign: u8| if sign == b's' { Op::sext } else { Op::zext };
    let is_unsigned = [x_sign, y_sign] == *b"uu";
    // A saturating sum is made in lanes that hold it whole.
    let held = if saturates.is_empty() { Ty::i32 } else { Ty::i64 };
    let each = 32 / lane.bits();
    let mut total = it.convert(if is_unsigned { Op::zext } else { Op::sext }, sum, held);
    for first in 0..each {
        let factors = [(x, x_sign), (y, y_sign)].map(|(factor, sign)| {
            let lanes = it.bitcast(factor, lane);
            let some = it.slice(lanes, first, each, it.count(sum));
            it.convert(extension(sign), some, held)
        });
        let product = it.op(Op::mul, &factors);
        total = it.op(Op::add, &[total, product]);
    }
    Some(if saturates.is_empty() { total } else { saturated(it, total, Ty::i32, is_unsigned) })
}

/// The lanes of `x`, clamped to the narrower type `lane`.
fn saturated(it: &mut dyn Builder, x: Node, lane: Ty, is_unsigned: bool) -> Node {
    let most = lane.mask() as i64;
    let clamped = if is_unsigned {
        it.with_number(Op::umin, x, most)
    } else {
        let below = it.with_number(Op::smin, x, most / 2);
        it.with_number(Op::smax, below, !(most / 2))
    };
    it.convert(Op::trunc, clamped, lane)
}

/// `vpmov`, whose `sizes` are two letters such as `qd`.
fn narrowed(it: &mut dyn Builder, kind: &str, sizes: &str, x: Node) -> Option<Node> {
    let lane = match sizes.get(1..)? {
        "b" => Ty::i8,
        "w" => Ty::i16,
        "d" => Ty::i32,
        _ => return None,
    };
    match kind {
        "pmov" => Some(it.convert(Op::trunc, x, lane)),
        "pmovs" | "pmovus" => Some(saturated(it, x, lane, kind == "pmovus")),
        _ => None,
    }
}
