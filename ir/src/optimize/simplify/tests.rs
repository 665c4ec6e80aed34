//! Tries every rule on all values of all small widths, poison included. What an operation gives is
//! the interpreter's word, which shares no arithmetic with the optimiser.

use super::pattern::{BY_ROOT, Node, Rule, Term};
use super::values::{Expr, MAX_DEPTH};
use super::{Depth, Simplifier};
use crate::interp::arithmetic;
use crate::optimize::analysis::Flow;
use crate::optimize::program::Program;
use crate::optimize::{Context, Costs};
use crate::{AttrSet, Block, Body, CastOp, Module, Op, Type, Value, ValueKind};

/// What can come of an expression: a number, poison, or undefined behaviour.
type Outcome = Result<Option<u128>, ()>;

/// Evaluates `value`, with `leaves` for the values of `freeze` instructions.
fn evaluate(body: &Body, value: Value, leaves: &[(Value, Option<u128>)]) -> Outcome {
    let width = |value| body.ty(value).int_bits().unwrap();
    let operands = body.operands(value);
    let operand = |index: usize| evaluate(body, operands[index], leaves);
    match body.kind(value) {
        ValueKind::Int(bits) => Ok(Some(bits.into())),
        ValueKind::Inst(Op::Freeze) => Ok(leaves.iter().find(|leaf| leaf.0 == value).unwrap().1),
        ValueKind::Inst(Op::Binary(op)) => {
            arithmetic::binary(op, body.flags(value), operand(0)?, operand(1)?, width(value))
                .map_err(drop)
        }
        ValueKind::Inst(Op::ICmp(predicate)) => {
            let both = operand(0)?.zip(operand(1)?);
            Ok(both.map(|(x, y)| arithmetic::compare(predicate, x, y, width(operands[0])).into()))
        }
        ValueKind::Inst(Op::Cast(op)) => match operand(0)? {
            Some(x) => arithmetic::cast(op, body.flags(value), x, width(operands[0]), width(value))
                .map_err(drop),
            None => Ok(None),
        },
        ValueKind::Inst(Op::Select) => {
            let [condition, if_true, if_false] = [operand(0)?, operand(1)?, operand(2)?];
            Ok(condition.and_then(|it| if it == 1 { if_true } else { if_false }))
        }
        other => panic!("{other:?}"),
    }
}

/// Goes through every sequence of choices that a procedure can make.
#[derive(Default)]
struct Choices {
    /// Each choice so far, and how many there were to choose from.
    made: Vec<[u32; 2]>,
    next: usize,
}

impl Choices {
    fn pick(&mut self, count: u32) -> u32 {
        if self.next == self.made.len() {
            self.made.push([0, count]);
        }
        self.next += 1;
        self.made[self.next - 1][0]
    }

    fn advance(&mut self) -> bool {
        self.next = 0;
        while self.made.pop_if(|[chosen, count]| *chosen + 1 == *count).is_some() {}
        self.made.last_mut().map(|last| last[0] += 1).is_some()
    }
}

/// Makes an instance of a pattern.
struct Instance<'a> {
    body: &'a mut Body,
    choices: &'a mut Choices,
    max_width: u32,
    letters: [Option<Value>; 5],
}

impl Instance<'_> {
    fn width(&mut self) -> u32 {
        1 + self.choices.pick(self.max_width)
    }

    fn place(&mut self, op: Op, bits: u32, operands: &[Value]) -> Value {
        let inst = self.body.create(op, Type::int(bits), operands, &[]);
        self.body.append(Block::ENTRY, inst);
        inst
    }

    fn term(&mut self, term: &Term, bits: u32) -> Option<Value> {
        let ty = Type::int(bits);
        let value = match *term {
            Term::Value(slot) | Term::Constant(slot) if self.letters[slot].is_some() => {
                self.letters[slot]?
            }
            Term::Value(slot) => {
                let leaf = self.place(Op::Freeze, bits, &[]);
                *self.letters[slot].insert(leaf)
            }
            Term::Constant(slot) => *self.letters[slot]
                .insert(self.body.const_int(ty, self.choices.pick(1 << bits).into())),
            Term::Literal(number) => self.body.const_int(ty, number),
            Term::Node(ref node) => self.node(node, bits)?,
            Term::Computed => panic!("a pattern computes nothing"),
        };
        (self.body.ty(value) == ty).then_some(value)
    }

    fn node(&mut self, node: &Node, bits: u32) -> Option<Value> {
        let widths = match node.op {
            Op::ICmp(_) => [(bits == 1).then(|| self.width())?; 3],
            Op::Cast(CastOp::Trunc) => [Some(self.width()).filter(|&from| from > bits)?; 3],
            Op::Cast(_) => [Some(self.width()).filter(|&from| from < bits)?; 3],
            Op::Select => [1, bits, bits],
            _ => [bits; 3],
        };
        let operands = node.operands.iter().zip(widths).map(|(term, bits)| self.term(term, bits));
        let operands: Vec<Value> = operands.collect::<Option<_>>()?;
        let inst = self.place(node.op, bits, &operands);
        self.body.set_flags(inst, node.flags);
        Some(inst)
    }
}

/// Holds `new` against `old` for all values of the `leaves`.
fn assert_refines(body: &Body, leaves: &[Value], old: Value, new: Value, name: &str) {
    assert_eq!(body.ty(old), body.ty(new), "{name}");
    let mut choices = Choices::default();
    loop {
        let pick = |&leaf: &Value| {
            let count = 1 << body.ty(leaf).int_bits().unwrap();
            (leaf, Some(choices.pick(count + 1)).filter(|&it| it < count).map(u128::from))
        };
        let values: Vec<_> = leaves.iter().map(pick).collect();
        let holds = match (evaluate(body, old, &values), evaluate(body, new, &values)) {
            (Err(()), _) | (Ok(None), Ok(_)) => true,
            (before, after) => before == after,
        };
        assert!(holds, "{name} is wrong for {:?} at {values:?}", body.ty(old));
        if !choices.advance() {
            return;
        }
    }
}

/// Checks each instance of `rule`, alone and as the whole constructor treats it. Says whether it
/// applied to any.
fn check(cx: Context, body: &mut Body, rule: &Rule, max_width: u32) -> bool {
    let name = format!("{} => {}", rule.row.pattern, rule.row.result);
    let mut flow = Flow::default();
    let mut choices = Choices::default();
    let mut has_applied = false;
    loop {
        body.reset(cx.module, body.function());
        body.add_block();
        let mut instance = Instance { body, choices: &mut choices, max_width, letters: [None; 5] };
        let bits = instance.width();
        let root = instance.node(&rule.pattern, bits);
        let leaves: Vec<Value> = instance.letters[..3].iter().flatten().copied().collect();
        if let Some(root) = root {
            flow.recompute(body);
            let mut simplifier = Simplifier::new(cx, body, &mut flow, Depth::Values);
            let expr = Expr::of(simplifier.body, root);
            let whole = simplifier.make(expr);
            simplifier.depth = MAX_DEPTH;
            let bindings = rule.bind(simplifier.body, &expr, &|_| true);
            let alone = bindings.map(|it| simplifier.build(&rule.result, &it, Some(expr.ty)));
            has_applied |= alone.is_some();
            for new in alone.into_iter().chain([whole]) {
                assert_refines(body, &leaves, root, new, &name);
            }
        }
        if !choices.advance() {
            return has_applied;
        }
    }
}

#[test]
fn every_rule_refines_its_pattern() {
    let mut module = Module::new();
    let function = module.add_function("f", module.types().function(Type::VOID, &[])).unwrap();
    let program = Program::new(&module);
    let costs = Costs { word_bits: 64, has_select: true, has_floats: true, square_root_bits: 64 };
    let cx = Context { module: &module, program: &program, costs, attrs: &AttrSet::default() };
    let mut body = Body::new();
    body.reset(&module, function);
    let max_width = if std::env::var_os("DAGSMITH_FULL").is_some() { 4 } else { 3 };
    let mut is_wrong = |rule: &&Rule| {
        let applies = std::panic::AssertUnwindSafe(|| check(cx, &mut body, rule, max_width));
        !std::panic::catch_unwind(applies).unwrap_or(false)
    };
    let wrong: Vec<_> =
        BY_ROOT.iter().flatten().filter(&mut is_wrong).map(|rule| rule.row.pattern).collect();
    assert!(wrong.is_empty(), "these are wrong, or never apply: {wrong:#?}");
}
