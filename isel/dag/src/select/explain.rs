//! Says why a rule won, why the others did not, and why nothing covers a node.

use std::fmt::Write;
use std::sync::Arc;

use dagsmith_desc::lowering::intrinsic_id;
use dagsmith_desc::rules::{Check, MAX_SLOTS, Shape, Table};
use dagsmith_desc::{Build, Features, ImmKind, Machine, Op, OpTraits, Rule, RuleOrigin, Ty};
use rustc_hash::FxHashMap;

use super::matching::{Found, MatchSite, Refusal, Slots, UNIT, passes};
use super::{Selector, is_sum};
use crate::context::Unsupported;
use crate::graph::{Dag, NodeId, Value};

/// The most near misses that are kept for one node.
const MAX_MISSES: usize = 4;

/// One application of a rule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// The node whose instructions it gives, or gives a part of.
    pub node: NodeId,
    /// The rule.
    pub rule: RuleOrigin,
    /// The rule in the notation of `patterns!`.
    pub text: String,
    /// The rules that came closest, nearest first.
    pub misses: Vec<NearMiss>,
}

/// A rule that was not applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NearMiss {
    /// The rule.
    pub rule: RuleOrigin,
    /// The rule in the notation of `patterns!`.
    pub text: String,
    /// The check that it failed.
    pub reason: String,
}

/// The rules of each operator with those that the machine lacks, by target and features.
#[derive(Default, Debug)]
pub(super) struct WholeTables(FxHashMap<(&'static str, Features, Op), Arc<Table>>);

/// How a shape failed. An earlier one is a nearer miss.
#[derive(Clone, Copy)]
enum Failure {
    Unavailable,
    MoreExpensive(i32),
    Refused(Refusal),
    /// It failed a check, and this many were left.
    Check(Check, Value, usize),
}

impl Failure {
    fn distance(self) -> usize {
        match self {
            Failure::Unavailable => 0,
            Failure::Refused(_) => 1,
            Failure::Check(Check::Imm { .. } | Check::Covers { .. }, _, 0) => 2,
            Failure::MoreExpensive(_) => 3,
            Failure::Check(Check::Node { slot: 0, .. }, _, left) => 40 + left,
            Failure::Check(Check::Node { .. }, _, left) => 20 + left,
            Failure::Check(.., left) => 4 + left,
        }
    }
}

impl Selector<'_> {
    /// Records the rules of a match.
    #[cold]
    pub(super) fn record(&mut self, id: NodeId, found: &Found) {
        let misses = if self.near_misses { self.near_misses(id, Some(found)) } else { Vec::new() };
        self.push_choice(found.outer.binding.rule, misses);
        if let Some(address) = &found.address {
            self.push_choice(address.binding.rule, Vec::new());
        }
    }

    #[cold]
    pub(super) fn record_constant(&mut self, rule: &Rule) {
        self.push_choice(rule, Vec::new());
    }

    /// Records the rule that describes the target's jump, if the DAG ends with one.
    #[cold]
    pub(super) fn record_jump(&mut self) {
        let jump = self.machine.target().frame.jump;
        let gives_jump = |rule: &&Rule| matches!(rule.to[..], [Build::Inst(inst, ..)] if std::ptr::eq(inst, jump));
        if self.dag.tables.exit.is_some_and(|exit| exit.target.is_some())
            && let Some(rule) = self.rules.table(Op::br).rules.iter().find(gives_jump)
        {
            self.current = NodeId::EXIT;
            self.push_choice(rule, Vec::new());
        }
    }

    fn push_choice(&mut self, rule: &Rule, misses: Vec<NearMiss>) {
        let text = rule.text(self.machine.target());
        self.out.choices.push(Choice { node: self.current, rule: rule.origin, text, misses });
    }

    /// The error for a node that no rule covers.
    #[cold]
    pub(super) fn cannot_select(&mut self, id: NodeId) -> Unsupported {
        let node = self.dag[id];
        let target = self.machine.target();
        let typed = if node.ty == Ty::none { String::new() } else { format!(" -> {}", node.ty) };
        let what =
            self.intrinsic_name(id).map_or_else(|| sketch(self.dag, id.value(), 2), String::from);
        let mut message = format!("cannot select `{what}{typed}` on {}", target.name);
        let misses = self.near_misses(id, None);
        if misses.is_empty() {
            _ = write!(message, ": it has no pattern for `{}`", node.op.name());
        }
        for NearMiss { rule, text, reason } in misses {
            _ = write!(message, "\n{} ({}): {text}\n    {reason}", rule.name(), rule.source());
        }
        Unsupported { origin: node.origin, message }
    }

    fn intrinsic_name(&self, id: NodeId) -> Option<&'static str> {
        let first = self.dag.operands(id).first().filter(|_| self.dag[id].op == Op::intrinsic)?;
        let number = self.dag.as_constant(*first)?;
        let names = self.machine.target().extensions.iter().flat_map(|it| it.intrinsics);
        names.copied().find(|name| intrinsic_id(name) == number)
    }

    fn near_misses(&mut self, id: NodeId, winner: Option<&Found>) -> Vec<NearMiss> {
        let node = self.dag[id];
        let ops = [Some(node.op), (node.op == Op::or && is_sum(&node)).then_some(Op::add)];
        let tables: Vec<_> = ops.into_iter().flatten().map(|op| self.whole_table(op)).collect();
        let won = winner.map(|found| found.outer.binding.rule.origin);
        let mut failures = Vec::new();
        for table in &tables {
            for shape in &table.shapes {
                let rule = &table.rules[shape.rule];
                if won != Some(rule.origin) && rule.origin.suits(self.machine) {
                    failures.push((rule, self.try_shape(table, shape, id)));
                }
            }
        }
        failures.sort_by_key(|&(_, failure)| failure.distance());
        // Beside a winner, a rule for another tree is no near miss, nor is one that fails twice.
        failures.retain(|&(rule, failure)| match failure {
            Failure::Check(Check::Node { .. }, ..) => winner.is_none(),
            Failure::Check(..) | Failure::Refused(_) if winner.is_some() => {
                rule.origin.is_available(self.machine)
            }
            _ => true,
        });
        let mut misses: Vec<NearMiss> = Vec::new();
        for (rule, failure) in failures {
            if misses.len() < MAX_MISSES && !misses.iter().any(|miss| miss.rule == rule.origin) {
                let reason = self.reason(rule, failure, winner);
                let text = rule.text(self.machine.target());
                misses.push(NearMiss { rule: rule.origin, text, reason });
            }
        }
        misses
    }

    fn whole_table(&mut self, op: Op) -> Arc<Table> {
        let key = (self.machine.target().name, self.machine.features(), op);
        let entry = self.worklists.whole_tables.0.entry(key);
        entry.or_insert_with(|| Arc::new(self.rules.whole_table(op))).clone()
    }

    fn try_shape(&mut self, table: &Table, shape: &Shape, id: NodeId) -> Failure {
        let mut slots: Slots = [id.value(); MAX_SLOTS];
        for (index, &check) in shape.checks.iter().enumerate() {
            if !passes(self.dag, check, &mut slots) {
                let value = slots[usize::from(slot_of(check))];
                return Failure::Check(check, value, shape.checks.len() - index - 1);
            }
        }
        let mut found = None;
        match self.accept(table, shape, &slots, MatchSite::Root, &mut found) {
            Err(refusal) => Failure::Refused(refusal),
            Ok(()) if !table.rules[shape.rule].origin.is_available(self.machine) => {
                Failure::Unavailable
            }
            Ok(()) => Failure::MoreExpensive(found.map_or(0, |found| found.outer.score)),
        }
    }

    fn reason(&self, rule: &Rule, failure: Failure, winner: Option<&Found>) -> String {
        let target = self.machine.target();
        match failure {
            Failure::Unavailable => what_is_missing(self.machine, rule.origin),
            Failure::MoreExpensive(score) => match winner
                .map_or(0, |found| score - found.outer.score)
            {
                ..=0 => "it costs the same and is no more specific".into(),
                more if more > 32 * UNIT => "it leaves the comparison outside the branch".into(),
                UNIT => "it costs 1 instruction more".into(),
                more => format!("it costs {} instructions more", more as f32 / UNIT as f32),
            },
            Failure::Refused(Refusal::Guard(guard)) => {
                format!("`{}` does not hold", rule.show(target, guard))
            }
            Failure::Refused(Refusal::Misfit(value, build)) => {
                format!(
                    "`{}` is {value}, which does not fit its operand",
                    rule.show(target, &build)
                )
            }
            Failure::Refused(Refusal::Pinned(id)) => format!(
                "`{}` has other users, or must keep its place among the accesses to memory",
                sketch(self.dag, id.value(), 1)
            ),
            Failure::Refused(Refusal::Circular) => "it would compute the node from itself".into(),
            Failure::Refused(_) => "no form of its address mode matches".into(),
            Failure::Check(check, value, _) => failed_check(self.dag, check, value),
        }
    }
}

fn slot_of(check: Check) -> u8 {
    match check {
        Check::Node { slot, .. }
        | Check::Type { slot, .. }
        | Check::Lit { slot, .. }
        | Check::Covers { slot, .. }
        | Check::Imm { slot, .. }
        | Check::Constant { slot }
        | Check::Same { slot, .. } => slot,
        Check::Accept(_) | Check::Switch { .. } | Check::Leave => 0,
    }
}

fn failed_check(dag: &Dag, check: Check, value: Value) -> String {
    let node = &dag[value];
    let wanted = match check {
        Check::Node { op, ty, .. } if op == node.op && ty != node.ty => {
            return format!("it is for {ty}, not {}", node.ty);
        }
        Check::Imm { kind, .. } if node.op == Op::constant => {
            return format!("{} does not fit {}", node.number(), describe(kind));
        }
        Check::Node { op, suffix, .. } => format!("`{}`", suffixed(op, suffix)),
        Check::Type { ty: Ty::none, .. } => "a symbol".into(),
        Check::Type { ty, .. } => format!("a value of type {ty}"),
        Check::Lit { value, .. } => format!("the constant {value}"),
        Check::Covers { mask, .. } => format!("a mask with the bits {mask:#x}"),
        Check::Imm { .. } | Check::Constant { .. } => "a constant".into(),
        Check::Same { .. } => "the same value twice".into(),
        Check::Accept(_) | Check::Switch { .. } | Check::Leave => {
            unreachable!("only a trie has these")
        }
    };
    let found = match node.op {
        Op::constant => node.number().to_string(),
        Op::symbol => "a symbol".into(),
        Op::copy_from_reg | Op::machine | Op::assert_sext | Op::assert_zext => {
            format!("a register of type {}", node.ty)
        }
        _ => format!("`{}`", sketch(dag, value, 1)),
    };
    format!("it needs {wanted}, and finds {found}")
}

fn describe(kind: &ImmKind) -> String {
    let sign = if kind.signed { "signed" } else { "unsigned" };
    match kind.scale {
        0 => format!("{} {sign} bits", kind.bits),
        scale => format!("{} {sign} bits times {}", kind.bits, 1u64 << scale),
    }
}

/// The flags that would make a rule available.
fn what_is_missing(machine: &Machine, rule: RuleOrigin) -> String {
    let requires = rule.requires();
    let has = machine.features();
    let on = requires.all - has;
    let off = requires.none & has;
    let attributes = machine.target().features().filter_map(|feature| {
        let sign = if on.intersects(feature.bit) { '+' } else { '-' };
        (on | off).intersects(feature.bit).then(|| format!("{sign}{}", feature.name))
    });
    let attributes = attributes.collect::<Vec<_>>().join(",");
    let mut needs =
        Vec::from_iter((!attributes.is_empty()).then(|| format!("-mattr={attributes}")));
    for (bit, flag, [with, without]) in [
        (Features::PIC, "-relocation-model", ["pic", "static"]),
        (Features::MEDIUM_CODE, "-code-model", ["medium", "small"]),
        (Features::RELATIVE, "-relocation-model", ["pic", "static -code-model=small"]),
    ] {
        if (on | off).contains(bit) {
            needs.push(format!("{flag}={}", if on.contains(bit) { with } else { without }));
        }
    }
    if needs.is_empty() {
        rule.for_each_inst(&mut |inst| {
            if !machine.has_inst(inst) {
                needs.push(format!("`{}`, which -disable-insts turns off", inst.mnemonic));
            }
        });
    }
    format!("it needs {}", needs.join(" and "))
}

fn suffixed(op: Op, suffix: Ty) -> String {
    if suffix == Ty::none || op.is(OpTraits::PAIR) {
        op.name().into()
    } else {
        format!("{}.{suffix}", op.name())
    }
}

/// A value in the notation of patterns, down to `depth` operators; what lies below is its type.
fn sketch(dag: &Dag, value: Value, depth: u32) -> String {
    let node = &dag[value];
    match node.op {
        Op::constant => node.number().to_string(),
        Op::symbol | Op::block | Op::undef | Op::frame_index => node.op.name().into(),
        Op::copy_from_reg | Op::machine => node.ty.to_string(),
        _ if depth == 0 => dag.ty(value).to_string(),
        op => {
            let values = dag.operands(value.node()).iter().filter(|operand| !operand.is_token());
            let operands = values.map(|&operand| format!(" {}", sketch(dag, operand, depth - 1)));
            format!("({}{})", suffixed(op, node.suffix), operands.collect::<String>())
        }
    }
}
