//! Rules that follow from an instruction for a near relative of an operator.
//!
//! No DAG has a node for `nand`, so its instruction alone makes neither `and` nor a complement legal.
//! Where a machine has no rule for one of those, it gets the patterns that its author would write:
//!
//! ```text
//! the row          NAND "nand" […] { rd = (xor (and rs rt) {-1}) }
//! its patterns     (xor x -1) => (NAND x x)        (and x y) => (xor (NAND x y) -1)
//! ```

use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::RuleOrigin;
use crate::pattern::Formula;
use crate::{Build, Expr, Inst, Kind, Machine, Op, Pattern, Requires, Ty, VarKind};

/// The operators that may get such rules.
pub(super) const OPERATORS: [Op; 5] = [Op::and, Op::or, Op::xor, Op::add, Op::sub];

/// What an instruction computes from the registers `x` and `y`.
#[derive(Clone, Copy)]
enum Relative {
    Nand,
    Nor,
    Xnor,
    /// `x & !y`, or with `true`, `!x & y`.
    AndNot(bool),
    /// `x | !y`, or with `true`, `!x | y`.
    OrNot(bool),
    Negate,
    /// `x - y`, or with `true`, `y - x`.
    Subtract(bool),
}

/// The rules with the root `op` that follow from the instructions of `machine`.
pub(super) fn origins(machine: &Machine, op: Op) -> Vec<RuleOrigin> {
    /// Patterns are static data, so those of an instruction are made once and never freed.
    static MADE: LazyLock<Mutex<FxHashMap<&'static Inst, &'static [Pattern]>>> =
        LazyLock::new(Mutex::default);
    let mut made = MADE.lock().unwrap_or_else(PoisonError::into_inner);
    let all = machine.target().instructions().filter_map(|inst| {
        let relative = classify(inst)?;
        Some(*made.entry(inst).or_insert_with(|| patterns(inst, relative).leak()))
    });
    let has_root = |pattern: &&Pattern| matches!(pattern.from, Expr::Node(root, ..) if root == op);
    all.flatten().filter(has_root).map(RuleOrigin::Pattern).collect()
}

/// Tells by its results on a few operands what the first statement of `inst` computes.
fn classify(inst: &Inst) -> Option<Relative> {
    const SAMPLES: [[i64; 2]; 3] = [[0b1100, 0b1010], [0x5d, -0x37], [-1, 0x70]];
    let first = inst.form.outputs;
    let inputs = &inst.form.operands[first.into()..];
    let is_integer = |kind| matches!(kind, Kind::Reg(class) if class.types[0] == Ty::word || class.types[0].is_int());
    let statement = inst.semantics.first().filter(|statement| statement.output == Some(0))?;
    if !inst.effects.is_empty()
        || !matches!(inputs.len(), 1 | 2)
        || !inputs.iter().all(|input| is_integer(input.kind))
    {
        return None;
    }
    let computes = |function: fn(i64, i64) -> i64| {
        SAMPLES
            .iter()
            .all(|&[x, y]| evaluate(&statement.value, first, [x, y]) == Some(function(x, y)))
    };
    Some(match () {
        _ if computes(|x, y| !(x & y)) => Relative::Nand,
        _ if computes(|x, y| !(x | y)) => Relative::Nor,
        _ if computes(|x, y| !(x ^ y)) => Relative::Xnor,
        _ if computes(|x, y| x & !y) => Relative::AndNot(false),
        _ if computes(|x, y| !x & y) => Relative::AndNot(true),
        _ if computes(|x, y| x | !y) => Relative::OrNot(false),
        _ if computes(|x, y| !x | y) => Relative::OrNot(true),
        _ if computes(|x, y| x - y) => Relative::Subtract(false),
        _ if computes(|x, y| y - x) => Relative::Subtract(true),
        _ if inputs.len() == 1 && computes(|x, _| -x) => Relative::Negate,
        _ => return None,
    })
}

/// The value of a tree of sums and logic, whose inputs are the variables from `first` on.
fn evaluate(expr: &Expr, first: u8, inputs: [i64; 2]) -> Option<i64> {
    match *expr {
        Expr::Var(var) => Some(inputs[usize::from(var - first)]),
        Expr::Lit(value) => Some(value),
        Expr::Node(op, Ty::none, [x, y]) => {
            let x = evaluate(x, first, inputs)?;
            let y = evaluate(y, first, inputs)?;
            match op {
                Op::and => Some(x & y),
                Op::or => Some(x | y),
                Op::xor => Some(x ^ y),
                Op::add => Some(x.wrapping_add(y)),
                Op::sub => Some(x.wrapping_sub(y)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn patterns(inst: &'static Inst, relative: Relative) -> Vec<Pattern> {
    const X: Build = Build::Var(0);
    const Y: Build = Build::Var(1);
    const ONES: Build = Build::Lit(-1);
    let kind = VarKind::of(inst.form.operands[usize::from(inst.form.outputs)].kind);
    let vars: &[_] = vec![("x", kind), ("y", kind)].leak();
    let node = |op, operands: [Build; 2]| Build::Node(op, Ty::none, operands.to_vec().leak());
    let apply = |inputs: &[Build]| Build::Inst(inst, None, inputs.to_vec().leak());
    let ordered = |swapped, x, y| if swapped { apply(&[y, x]) } else { apply(&[x, y]) };
    let not = |value| node(Op::xor, [value, ONES]);
    let pattern = |name, op, second, to: Build| Pattern {
        name,
        source: inst.source,
        vars: &vars[..if matches!(second, Expr::Var(_)) { 2 } else { 1 }],
        ty: Ty::none,
        from: Expr::Node(op, Ty::none, vec![Expr::Var(0), second].leak()),
        guards: &[],
        to: vec![to].leak(),
        requires: Requires::NOTHING,
    };
    let binary = |name, op, to| pattern(name, op, Expr::Var(1), to);
    let complement = |to| pattern("derived_not", Op::xor, Expr::Lit(-1), to);
    match relative {
        Relative::Nand => {
            vec![complement(apply(&[X, X])), binary("derived_and", Op::and, not(apply(&[X, Y])))]
        }
        Relative::Nor => {
            vec![complement(apply(&[X, X])), binary("derived_or", Op::or, not(apply(&[X, Y])))]
        }
        Relative::Xnor => vec![
            complement(apply(&[X, Build::Lit(0)])),
            binary("derived_xor", Op::xor, not(apply(&[X, Y]))),
        ],
        Relative::AndNot(swapped) => vec![
            complement(ordered(swapped, ONES, X)),
            binary("derived_and", Op::and, ordered(swapped, X, not(Y))),
        ],
        Relative::OrNot(swapped) => vec![
            complement(ordered(swapped, Build::Lit(0), X)),
            binary("derived_or", Op::or, ordered(swapped, X, not(Y))),
        ],
        Relative::Subtract(swapped) => {
            let negated =
                Build::Computed(Formula { text: "-y", eval: |all| all[1].wrapping_neg() });
            let by_number = binary("derived_add_number", Op::add, ordered(swapped, X, negated));
            vec![
                binary(
                    "derived_add",
                    Op::add,
                    ordered(swapped, X, ordered(swapped, Build::Lit(0), Y)),
                ),
                Pattern { vars: vec![("x", kind), ("y", VarKind::Constant)].leak(), ..by_number },
            ]
        }
        Relative::Negate => vec![binary("derived_sub", Op::sub, node(Op::add, [X, apply(&[Y])]))],
    }
}
