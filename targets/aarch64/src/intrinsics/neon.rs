//! NEON's computations. Most are a row whose intrinsic ends in `.*` and first takes an
//! [arrangement](crate::arrangements). The others are operators, or a few such rows.

use dagsmith_desc::portable::{Builder, Node};
use dagsmith_desc::{Op, Ty};

use crate::arrangements::arrangement;

/// The type of a lane, and their number.
type Shape = (Ty, u32);

/// The intrinsics that are one operator, which the combiner and the simulator know.
#[rustfmt::skip]
const OPERATORS: &[(&str, Op)] = &[
    ("abs", Op::abs), ("smax", Op::smax), ("smin", Op::smin), ("umax", Op::umax), ("umin", Op::umin),
    ("fmax", Op::fmaximum), ("fmin", Op::fminimum), ("fmaxnm", Op::fmaxnum), ("fminnm", Op::fminnum),
];

/// The intrinsics that are called otherwise than their rows.
#[rustfmt::skip]
const ROWS: &[(&str, &str)] = &[
    ("scalar.sqxtn", "sqxtn"), ("scalar.uqxtn", "uqxtn"), ("scalar.sqxtun", "sqxtun"),
    ("sqdmulls.scalar", "sqdmull"), ("vcvtfp2hf", "fcvtn"), ("vcvthf2fp", "fcvtl"),
];

/// The result of `llvm.aarch64.neon.` and `name`, without its types.
pub(super) fn define(name: &str, it: &mut dyn Builder, args: &[Node]) -> Option<Node> {
    let result = it.result_shape();
    let first = *args.first()?;
    if let Some(&(_, op)) = OPERATORS.iter().find(|row| row.0 == name) {
        return (args.len() == op.arity()).then(|| it.op(op, args));
    }
    match (name, args) {
        ("smull" | "umull", &[x, y]) => {
            let extend = if name == "smull" { Op::sext } else { Op::zext };
            let factors = [x, y].map(|factor| it.convert(extend, factor, result.0));
            Some(it.op(Op::mul, &factors))
        }
        ("pmull64", &[x, y]) => {
            let factors = [x, y].map(|factor| in_register(it, factor));
            Some(it.intrinsic("llvm.aarch64.neon.pmull64.*", result, &factors))
        }
        ("sqdmulh.lane" | "sqdmulh.laneq" | "sqrdmulh.lane" | "sqrdmulh.laneq", &[x, y, lane]) => {
            let lane =
                u32::try_from(it.as_number(lane)?).ok().filter(|&lane| lane < it.count(y))?;
            let factor = it.slice(y, lane, 0, result.1);
            on_row(it, name.split('.').next()?, result, &[x, factor], None)
        }
        ("sqshl" | "uqshl" | "sqshlu" | "srshl" | "urshl", &[x, amount]) => {
            shift(it, name, x, amount)
        }
        (_, [_]) if name.ends_with('v') => across(it, name, first),
        _ if name.starts_with("tb") => lookup(it, name, args),
        _ => {
            let name = ROWS.iter().find(|row| row.0 == name).map_or(name, |row| row.1);
            // These are overloaded on two types, and their rows take only equal sizes.
            let is_resizing = ["fcvtxn", "fcvtn", "fcvtl"].contains(&name);
            if !is_resizing && name.contains("cvt") && it.lane_bits(first) != result.0.bits() {
                return None;
            }
            let has_amount = name.contains("shr") || name.starts_with('v');
            let (&last, others) = args.split_last()?;
            if !has_amount {
                return on_row(it, name, result, args, None);
            }
            let amount = it.as_number(last)?;
            on_row(it, name, result, others, Some(amount))
        }
    }
}

/// `x` as a vector. A scalar goes in the first lane.
pub(super) fn in_register(it: &mut dyn Builder, x: Node) -> Node {
    let (lane, 1) = it.shape(x) else { return x };
    let scalar = it.bitcast(x, lane);
    it.vector(&[scalar])
}

/// The row called `name`, in the arrangement of its result, or of its first operand if that has
/// narrower lanes. `None` if there is no such row.
fn on_row(
    it: &mut dyn Builder,
    name: &str,
    result: Shape,
    operands: &[Node],
    amount: Option<i64>,
) -> Option<Node> {
    let source = it.shape(*operands.first()?);
    let shape = if source.0.bits() < result.0.bits() { source } else { result };
    in_arrangement(it, name, shape, result, operands, amount)
}

fn in_arrangement(
    it: &mut dyn Builder,
    name: &str,
    shape: Shape,
    (lane, count): Shape,
    operands: &[Node],
    amount: Option<i64>,
) -> Option<Node> {
    let row = format!("llvm.aarch64.neon.{name}.*");
    let arrangement = arrangement(shape).filter(|_| it.has_rule(&row))?;
    let mut args = vec![it.constant(Ty::i64, arrangement)];
    args.extend(operands.iter().map(|&operand| in_register(it, operand)));
    args.extend(amount.map(|amount| it.constant(Ty::i64, amount)));
    let vector = it.intrinsic(&row, (lane, count.max(2)), &args);
    Some(if count == 1 { it.lane(vector, 0) } else { vector })
}

/// A shift to the left by signed lanes, which has another instruction if they are one constant.
fn shift(it: &mut dyn Builder, name: &str, x: Node, amount: Node) -> Option<Node> {
    let result = it.result_shape();
    let bits = i64::from(result.0.bits());
    let rounds = name.ends_with("rshl");
    match it.as_number(amount) {
        Some(left) if rounds && (-bits..0).contains(&left) => {
            on_row(it, &name.replace("shl", "shr"), result, &[x], Some(-left))
        }
        Some(left) if !rounds && (0..bits).contains(&left) => {
            on_row(it, &format!("{name}.immediate"), result, &[x], Some(left))
        }
        _ => on_row(it, name, result, &[x, amount], None),
    }
}

/// An operation across all lanes. Two lanes have only the instructions for pairs, as do sums of floats.
fn across(it: &mut dyn Builder, name: &str, x: Node) -> Option<Node> {
    let shape @ (lane, count) = it.shape(x);
    let row = if matches!(name, "saddv" | "uaddv") { "addv" } else { name };
    let pairwise = format!("{}p", row.strip_suffix('v')?);
    let is_long = row.ends_with("lv");
    let held = if is_long { Ty::int(2 * lane.bits().min(32)) } else { lane };
    let folded = match count {
        2 if is_long => in_arrangement(it, &pairwise, shape, (held, 1), &[x], None)?,
        2 => in_arrangement(it, &pairwise, shape, (held, 1), &[x, x], None)?,
        4 if row == "faddv" => {
            let pairs = on_row(it, &pairwise, shape, &[x, x], None)?;
            in_arrangement(it, &pairwise, (lane, 2), (held, 1), &[pairs, pairs], None)?
        }
        _ => in_arrangement(it, row, shape, (held, 1), &[x], None)?,
    };
    let extend = if name.starts_with('s') { Op::sext } else { Op::zext };
    Some(it.convert(extend, folded, it.result_shape().0))
}

/// A lookup in a table of several registers, as one in each. An index that is out of range for one of
/// them leaves what the others find, so the registers need not be consecutive.
fn lookup(it: &mut dyn Builder, name: &str, args: &[Node]) -> Option<Node> {
    let result = it.result_shape();
    let mut tables = args;
    let mut indices = *tables.split_off_last()?;
    let mut found = match name {
        "tbl1" | "tbl2" | "tbl3" | "tbl4" => None,
        "tbx1" | "tbx2" | "tbx3" | "tbx4" => Some(*tables.split_off_first()?),
        _ => return None,
    };
    for (position, &table) in tables.iter().enumerate() {
        if position > 0 {
            indices = it.with_number(Op::sub, indices, 16);
        }
        found = Some(match found {
            Some(earlier) => on_row(it, "tbx1", result, &[earlier, table, indices], None)?,
            None => on_row(it, "tbl1", result, &[table, indices], None)?,
        });
    }
    found
}
