//! Every written pattern refines what it replaces: wherever the tree that it matches is not poison,
//! its instructions give the same value and do the same things.

mod agreement;
mod execution;
mod expansion;

pub(crate) use agreement::agree;

use dagsmith_desc::eval::{Operation, Reading};
use dagsmith_desc::pattern::Constants;
use dagsmith_desc::{Guard, Machine, Op, OpTraits, Rule, RuleOrigin, Term, Ty, Typed, VarKind};
use execution::{Execution, Unchecked, values_of};

use crate::rng::Rng;
use crate::subject::Subject;
use crate::{Progress, Section};

/// How many cases that pass a pattern's guards are compared, and how many are drawn to find them.
const CASES: usize = 400;
const MAX_DRAWS: usize = 200_000;
/// The flags that `usub_flags` defines.
const ZERO_AND_CARRY: u64 = 0b0110;

pub(crate) fn check(subject: &Subject, section: &mut Section, progress: &mut dyn Progress) {
    let machine = &subject.variants[subject.variants.len() - 1].machine;
    let mut rules = machine.rules().all();
    rules.retain(|rule| {
        !matches!(rule.origin, RuleOrigin::Semantics(..))
            && subject.can_meet(rule.origin.requires())
    });
    progress.begin(section.title, rules.len());
    let mut rng = Rng::new(subject.settings.seed);
    for rule in &rules {
        match (Trial { machine, rule }).run(&mut rng) {
            Ok(None) => section.checked += 1,
            Ok(Some(counterexample)) => {
                section.checked += 1;
                section.fail(
                    format!(
                        "{} ({}) does not refine what it replaces",
                        rule.origin.name(),
                        rule.origin.source()
                    ),
                    format!("{}\n{counterexample}", rule.text(subject.target)),
                    "correct its result, or add a guard that rules this case out",
                );
            }
            Err(Unchecked(reason)) => section.leave_unchecked(reason, rule.origin.name()),
        }
        progress.step();
    }
}

/// The values of a tree, and ones in those of their bits that matter.
struct Expected {
    values: Vec<i128>,
    mask: u128,
}

struct Trial<'a> {
    machine: &'a Machine,
    rule: &'a Rule,
}

impl Trial<'_> {
    /// A counterexample, if there is one.
    fn run(&self, rng: &mut Rng) -> Result<Option<String>, Unchecked> {
        if has_wide_vectors(&self.rule.tree) {
            return Err(Unchecked("as their vectors are wider than 128 bits"));
        }
        let mut compared = 0;
        let mut last_good = None;
        for _ in 0..MAX_DRAWS {
            let Some(vars) = self.draw(rng, last_good) else { continue };
            last_good = Some(vars);
            let mut wanted = Execution::new(self.machine, rng.next());
            let Some(expected) = self.expected(&mut wanted, &vars)? else { continue };
            let mut done = wanted.restarted();
            let got = done.results(self.rule, &vars)?;
            if let Some(difference) = self.difference(&expected, got.as_deref(), &wanted, &done) {
                return Ok(Some(format!("with {}: {difference}", self.show(&vars))));
            }
            compared += 1;
            if compared == CASES {
                break;
            }
        }
        if compared == 0 {
            Err(Unchecked("as no values were found that pass their guards"))
        } else {
            Ok(None)
        }
    }

    /// Values for the variables that pass the guards. Rare ones are found from earlier ones.
    fn draw(&self, rng: &mut Rng, earlier: Option<Constants>) -> Option<Constants> {
        let rule = self.rule;
        let earlier = earlier.filter(|_| rng.one_in(2));
        let mut vars = earlier.unwrap_or(rule.blank_constants);
        for (index, &(_, kind)) in rule.vars.iter().enumerate() {
            let Some(ty) = self.type_of(index).filter(|_| earlier.is_none() || rng.one_in(2))
            else {
                continue;
            };
            vars[index] = match kind {
                // A symbol or a block: an aligned address that every code model reaches.
                _ if ty == Ty::none => {
                    rng.next() as i64 & ((1 << (self.machine.pointer().bits().min(31) - 1)) - 4)
                }
                VarKind::Imm(own) => {
                    kind.admits(ty, ty.wrap(rng.immediate(own)?)).filter(|&value| {
                        !own.below_word || value < self.machine.word().bits().into()
                    })?
                }
                _ if index > 0 && rng.one_in(8) => {
                    ty.wrap(vars[rng.below(index)].wrapping_add(rng.below(3) as i64 - 1))
                }
                VarKind::Constant if ty.is_vector() => {
                    let width = rng.pick(&[8, 16, 32, 64]);
                    let ones = Ty::int(width).mask();
                    ((rng.number(width) as u64 & ones) * (u64::MAX / ones)) as i64
                }
                _ if ty.is_float() && rng.one_in(2) => float(ty, rng),
                _ => rng.number(ty.bits()),
            };
        }
        for guard in rule.guards {
            match *guard {
                Guard::SignBits(var, count) => {
                    let kept =
                        i64::from(self.type_of(var.into())?.bits()) + 1 - (count.eval)(&vars);
                    vars[usize::from(var)] =
                        Ty::int(kept.clamp(1, 64) as u32).wrap(vars[usize::from(var)]);
                }
                Guard::ZeroBits(var, mask) => {
                    vars[usize::from(var)] =
                        self.type_of(var.into())?.wrap(vars[usize::from(var)] & !(mask.eval)(&vars))
                }
                Guard::Holds(test) if !(test.eval)(&vars) => return None,
                _ => {}
            }
        }
        rule.misfit(&vars).is_none().then_some(vars)
    }

    fn type_of(&self, var: usize) -> Option<Ty> {
        execution::type_of(&self.rule.tree, var)
    }

    /// The values of the tree that is matched, unless it is poison.
    fn expected(
        &self,
        execution: &mut Execution,
        vars: &Constants,
    ) -> Result<Option<Expected>, Unchecked> {
        let tree = &self.rule.tree;
        let vars = &values_of(self.rule, vars);
        let Some(first) = execution.evaluate(tree, Reading::Dag, vars)? else { return Ok(None) };
        let mut values = Vec::from_iter((tree.ty != Ty::none).then_some(first));
        let mut mask = self.bits_that_matter();
        let needs_operands = |it: &Operation| it.op.is(OpTraits::PAIR) || it.suffix.is_shape();
        if let Some(operation) = Operation::of(tree).filter(needs_operands) {
            let mut operands = [0; 3];
            for (value, operand) in operands.iter_mut().zip(&tree.operands) {
                *value = execution.evaluate(operand, Reading::Dag, vars)?.unwrap_or(0);
            }
            if operation.suffix.is_shape() {
                mask &= !operation.undefined_lanes(operands.map(|it| it as u128));
            } else {
                values.extend(operation.overflows(operands.map(|it| it as i64)).map(i128::from));
            }
        }
        Ok(Some(Expected { values, mask }))
    }

    fn difference(
        &self,
        Expected { values: expected, mask }: &Expected,
        got: Option<&[i128]>,
        wanted: &Execution,
        done: &Execution,
    ) -> Option<String> {
        let Some(got) = got else {
            return Some("the result is poison, and the tree is not".into());
        };
        let tree = &self.rule.tree;
        let same = |right: i128, found: i128| {
            (right ^ found) as u128 & mask == 0 || (is_nan(tree, right) && is_nan(tree, found))
        };
        if let Some((right, found)) = expected.iter().zip(got).find(|pair| !same(*pair.0, *pair.1))
        {
            return Some(format!(
                "expected {}, got {}",
                number(*right, tree.ty),
                number(*found, tree.ty)
            ));
        }
        if got.len() < expected.len() {
            return Some("the result gives too few values".into());
        }
        (wanted.effects != done.effects).then(|| {
            format!(
                "expected it to {}, but it would {}",
                wanted.describe_effects(),
                done.describe_effects()
            )
        })
    }

    fn bits_that_matter(&self) -> u128 {
        let tree = &self.rule.tree;
        if let Term::Op(Op::usub_flags, _) = tree.term {
            return ZERO_AND_CARRY.into();
        }
        let defined = match tree.term {
            Term::Op(Op::extload, suffix) => suffix,
            Term::Op(Op::anyext, _) => tree.operands[0].ty,
            _ => tree.ty,
        };
        let used = self.rule.guards.iter().filter_map(|guard| {
            if let Guard::LowBitsUsed(bits) = guard { Some(Ty::int(*bits)) } else { None }
        });
        let low = used.fold(defined.mask(), |mask, ty| mask & ty.mask());
        if defined.is_vector() { u128::MAX } else { low.into() }
    }

    fn show(&self, vars: &Constants) -> String {
        let vars = values_of(self.rule, vars);
        let shown = self.rule.vars.iter().enumerate().filter_map(|(index, (name, _))| {
            Some(format!("{name} = {}", number(vars[index], self.type_of(index)?)))
        });
        Some(shown.collect::<Vec<_>>().join(", "))
            .filter(|list| !list.is_empty())
            .unwrap_or("no variables".into())
    }
}

fn has_wide_vectors(tree: &Typed) -> bool {
    tree.ty == Ty::v256 || tree.operands.iter().any(has_wide_vectors)
}

/// Whether `tree` computes a NaN, of which any will do. An operator that only moves bits must keep them.
fn is_nan(tree: &Typed, bits: i128) -> bool {
    use Op::*;
    let computes = !matches!(
        tree.term,
        Term::Lit(_)
            | Term::Var(_)
            | Term::Op(fneg | fabs | fcopysign | bitcast | float_from_bits | load | select, _)
    );
    computes
        && ((tree.ty == Ty::f32 && f32::from_bits(bits as u32).is_nan())
            || (tree.ty == Ty::f64 && f64::from_bits(bits as u64).is_nan()))
}

fn float(ty: Ty, rng: &mut Rng) -> i64 {
    let whole = rng.number(64) as f64;
    let value = rng.pick(&[
        0.0,
        -0.0,
        0.5,
        -1.5,
        2.5,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
        whole,
        whole / 3.0,
        whole / 1e9,
    ]);
    if ty == Ty::f32 { ty.wrap((value as f32).to_bits().into()) } else { value.to_bits() as i64 }
}

fn number(value: i128, ty: Ty) -> String {
    match value {
        _ if ty.is_vector() => format!("{value:#034x}"),
        -255..=255 if !ty.is_float() => value.to_string(),
        _ if ty == Ty::none => format!("{:#x}", value as i64),
        _ => format!("{:#x}", value as u64 & ty.mask()),
    }
}
