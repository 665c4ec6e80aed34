//! The language of the [`rules`](super::rules), and their matcher.
//!
//! | Written | Stands for |
//! |---|---|
//! | `x`, `y`, `z` | Any integer. A letter that stands twice is the same value |
//! | `a`, `b` | An integer constant |
//! | `c` | In a result, the constant that the rule's function computes |
//! | `0`, `-1` | That constant |
//! | `(add x y)`, `(ult x y)` | An instruction or a comparison. Operands that commute match either way |
//! | `add.nsw` | It must have that flag, or gets it. A result has no other flags |
//! | `add.once` | Nothing else uses it, so the rule frees it |
//! | `trunc.x` | In a result, it has the type of `x`. There, any cast may also narrow or do nothing |
//! | `{eq\|ne}` | One rule for each choice. All choices in a rule go in step |

use std::sync::LazyLock;

use super::rules::{Constants, RULES, Row};
use super::values::Expr;
use crate::{BinaryOp, Body, CastOp, Flags, IntPredicate, Op, Value};

#[derive(Debug)]
pub enum Term {
    /// `x`, `y` or `z`, by its slot.
    Value(usize),
    /// `a` or `b`, by its slot.
    Constant(usize),
    /// `c`.
    Computed,
    Literal(i64),
    Node(Node),
}

#[derive(Debug)]
pub struct Node {
    pub op: Op,
    pub flags: Flags,
    pub is_once: bool,
    pub type_of: Option<usize>,
    pub operands: Vec<Term>,
}

pub struct Rule {
    pub pattern: Node,
    pub result: Term,
    pub row: &'static Row,
    /// The kinds that must be among the root's operands.
    needs: u64,
}

/// What the letters of a rule stand for.
#[derive(Clone, Copy, Default)]
pub struct Bindings {
    slots: [Option<Value>; 5],
    numbers: [i64; 3],
}

const LETTERS: &str = "xyzab";
const FIRST_CONSTANT: usize = 3;
/// The kind of an integer constant.
const CONSTANT: usize = 63;

/// A small number for each operation that a rule can name.
fn kind(op: Op) -> Option<usize> {
    const CASTS: usize = BinaryOp::ALL.len();
    const COMPARISONS: usize = CASTS + CastOp::ALL.len();
    match op {
        Op::Binary(op) => Some(op as usize),
        Op::Cast(op) => Some(CASTS + op as usize),
        Op::ICmp(predicate) => Some(COMPARISONS + predicate as usize),
        Op::Select => Some(COMPARISONS + IntPredicate::ALL.len()),
        _ => None,
    }
}

/// The rules, by the kind of their root.
pub static BY_ROOT: LazyLock<Vec<Vec<Rule>>> = LazyLock::new(|| {
    let mut table: Vec<Vec<Rule>> = (0..CONSTANT).map(|_| Vec::new()).collect();
    for row in RULES {
        let choices = row.pattern.split(['{', '}']).nth(1).map_or(1, |it| it.split('|').count());
        for choice in 0..choices {
            let Term::Node(pattern) = parse(row.pattern, choice) else { panic!("{}", row.pattern) };
            let need = |operand: &Term| match operand {
                Term::Node(node) => kind(node.op),
                Term::Value(_) => None,
                _ => Some(CONSTANT),
            };
            let needs = pattern.operands.iter().filter_map(need).fold(0, |set, it| set | 1 << it);
            let root = kind(pattern.op).expect("a rule names only these operations");
            table[root].push(Rule { pattern, result: parse(row.result, choice), row, needs });
        }
    }
    table
});

fn parse(text: &str, choice: usize) -> Term {
    let parts = text.split(['{', '}']).zip([false, true].into_iter().cycle());
    let chosen = parts
        .map(|(part, is_choice)| if is_choice { part.split('|').nth(choice) } else { Some(part) });
    let chosen: String = chosen.collect::<Option<_>>().expect("all choices have one length");
    term(&mut chosen.replace(')', " )").split(' ')).expect("a rule is not empty")
}

/// The next term, unless its list ends.
fn term<'a>(words: &mut impl Iterator<Item = &'a str>) -> Option<Term> {
    let word = words.next().filter(|&word| word != ")")?;
    let Some(head) = word.strip_prefix('(') else {
        return Some(match LETTERS.find(word) {
            Some(slot @ ..FIRST_CONSTANT) => Term::Value(slot),
            Some(slot) => Term::Constant(slot),
            _ if word == "c" => Term::Computed,
            _ => Term::Literal(word.parse().expect("a leaf is a letter or a number")),
        });
    };
    let mut parts = head.split('.');
    let name = parts.next()?.as_bytes();
    let op = (BinaryOp::from_name(name).map(Op::Binary))
        .or(CastOp::from_name(name).map(Op::Cast))
        .or(IntPredicate::from_name(name).map(Op::ICmp))
        .or((name == b"select").then_some(Op::Select))
        .expect("a rule names only these operations");
    Some(Term::Node(Node {
        op,
        flags: parts.clone().filter_map(|part| Flags::from_keyword(part.as_bytes())).collect(),
        is_once: parts.clone().any(|part| part == "once"),
        type_of: parts.find_map(|part| LETTERS.find(part)),
        operands: std::iter::from_fn(|| term(words)).collect(),
    }))
}

impl Bindings {
    pub fn value(&self, slot: usize) -> Value {
        self.slots[slot].expect("a result names only what its pattern does")
    }

    /// The value of a term that is a constant.
    pub fn number(&self, term: &Term) -> i64 {
        match *term {
            Term::Constant(slot) => self.numbers[slot - FIRST_CONSTANT],
            Term::Computed => self.numbers[2],
            Term::Literal(number) => number,
            Term::Value(_) | Term::Node(_) => unreachable!("it is a constant"),
        }
    }
}

struct Matcher<'a, F> {
    body: &'a Body,
    has_one_use: &'a F,
    bindings: Bindings,
}

/// The first rule that applies to `expr`.
pub fn find(
    body: &Body,
    expr: &Expr,
    has_one_use: &impl Fn(Value) -> bool,
) -> Option<(&'static Rule, Bindings)> {
    let rules = &BY_ROOT[kind(expr.op)?];
    let kind_of =
        |&value: &Value| body.op(value).map_or(body.as_uint(value).map(|_| CONSTANT), kind);
    let present = expr.operands().iter().filter_map(kind_of).fold(0u64, |set, it| set | 1 << it);
    let mut candidates = rules.iter().filter(|rule| rule.needs & !present == 0);
    candidates.find_map(|rule| Some((rule, rule.bind(body, expr, has_one_use)?)))
}

impl Rule {
    pub fn bind(
        &self,
        body: &Body,
        expr: &Expr,
        has_one_use: &impl Fn(Value) -> bool,
    ) -> Option<Bindings> {
        let bits = expr.ty.int_bits().filter(|&bits| bits <= 64)?;
        let mut matcher = Matcher { body, has_one_use, bindings: Bindings::default() };
        matcher.node(&self.pattern, expr.flags, expr.operands()).then_some(())?;
        let Bindings { slots, .. } = matcher.bindings;
        let number = |slot: usize| slots[slot].and_then(|it| body.as_int(it)).unwrap_or(0);
        let width = |slot: usize| slots[slot].and_then(|it| body.ty(it).int_bits()).unwrap_or(0);
        let constants = Constants {
            a: number(FIRST_CONSTANT),
            b: number(FIRST_CONSTANT + 1),
            a_bits: width(FIRST_CONSTANT),
            x_bits: width(0),
            y_bits: width(1),
            bits,
        };
        let c = (self.row.compute)(constants)?;
        Some(Bindings { slots, numbers: [constants.a, constants.b, c] })
    }
}

impl<F: Fn(Value) -> bool> Matcher<'_, F> {
    fn node(&mut self, node: &Node, flags: Flags, operands: &[Value]) -> bool {
        use BinaryOp::{Add, And, Mul, Or, Xor};
        if !flags.contains(node.flags) {
            return false;
        }
        let before = self.bindings.slots;
        if node.operands.iter().zip(operands).all(|(term, &value)| self.term(term, value)) {
            return true;
        }
        self.bindings.slots = before;
        let commutes = matches!(
            node.op,
            Op::Binary(Add | Mul | And | Or | Xor) | Op::ICmp(IntPredicate::Eq | IntPredicate::Ne)
        );
        commutes
            && self.term(&node.operands[0], operands[1])
            && self.term(&node.operands[1], operands[0])
    }

    fn term(&mut self, term: &Term, value: Value) -> bool {
        let body = self.body;
        let Some(bits) = body.ty(value).int_bits().filter(|&bits| bits <= 64) else { return false };
        match *term {
            Term::Constant(_) if body.as_uint(value).is_none() => false,
            Term::Value(slot) | Term::Constant(slot) => {
                *self.bindings.slots[slot].get_or_insert(value) == value
            }
            Term::Literal(number) => {
                body.as_uint(value) == Some(crate::constant::truncate(number as u64, bits))
            }
            Term::Computed => false,
            Term::Node(ref node) => {
                body.op(value) == Some(node.op)
                    && (!node.is_once || (self.has_one_use)(value))
                    && self.node(node, body.flags(value), body.operands(value))
            }
        }
    }
}
