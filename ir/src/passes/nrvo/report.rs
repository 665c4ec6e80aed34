//! Puts the pass's decisions into words: remarks, and the error for an assertion that fails.

use std::fmt;

use rustc_hash::FxHashSet;

use super::Scope;
use super::merge::{Plan, Verdict};
use super::survey::{Survey, base_address, constant_string};
use crate::{Align, Body, Error, Module, Name, Op, Result, Value, ValueKind};

/// What became of one copy.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remark {
    /// Whether the copy went or stayed.
    pub kind: RemarkKind,
    /// Which copy it is and, if it stayed, why.
    pub message: String,
    /// The copy's line in the IR text, or 0.
    pub line: u32,
    /// The copy's place in the program's source, if the IR has it.
    pub source: Option<SourcePlace>,
}

/// Whether a [`Remark`] is good news.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RemarkKind {
    /// The copy went.
    Passed,
    /// The copy stayed.
    Missed,
}

/// A place in the program's source. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePlace {
    /// The file, as the front end named it.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
}

impl fmt::Display for SourcePlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

/// Why a copy stays. Objects are named by their addresses, and `at` is an instruction.
#[derive(Clone, Copy)]
pub(super) enum Obstacle {
    Volatile,
    /// The two ends are different parts of one object, or of one group.
    Elsewhere,
    DoesNotFit {
        guest: Value,
        host: Value,
    },
    Alignment {
        guest: Value,
        needs: Align,
        has: Align,
    },
    Unwinds(Value),
    ReturnsTwice,
    Compared {
        object: Value,
        other: Value,
        at: Value,
    },
    UsedTogether {
        objects: [Value; 2],
        escaped: Option<Value>,
        at: Value,
    },
    Overwrites {
        written: Value,
        live: Value,
        is_indirect: bool,
        at: Value,
    },
    UnclearLifetime(Value),
    TooComplex,
}

pub(super) struct Reporter<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub survey: &'a Survey,
    pub plan: &'a Plan,
    /// The source variable of each alloca, once a remark has needed one.
    pub variables: std::cell::OnceCell<rustc_hash::FxHashMap<Value, crate::MetaId>>,
}

impl Reporter<'_> {
    pub fn remarks(&self, scope: Scope) -> Vec<Remark> {
        let verdicts = &self.plan.verdicts;
        let mut remarks: Vec<Remark> = verdicts
            .iter()
            .map(|&Verdict { copy, to, from, obstacle }| {
                self.remark(copy, [to, from], obstacle.map(|obstacle| self.explain(obstacle)))
            })
            .collect();
        let judged: FxHashSet<Value> = verdicts.iter().map(|verdict| verdict.copy).collect();
        for &copy in self.survey.copies.iter().filter(|_| scope == Scope::All) {
            if !judged.contains(&copy) && self.body.block_of(copy).is_some() {
                let ends = self.body.operand_array(copy).map(|end| base_address(self.body, end));
                remarks.push(self.remark(copy, ends, Some(self.why_not_judged(copy, ends))));
            }
        }
        remarks.sort_by_key(|remark| remark.line);
        remarks
    }

    fn remark(&self, copy: Value, [to, from]: [Value; 2], reason: Option<String>) -> Remark {
        let what = format!("the copy from {} to {}", self.name(from), self.name(to));
        let (kind, message) = match reason {
            None => (RemarkKind::Passed, format!("elided {what}")),
            Some(reason) => (RemarkKind::Missed, format!("kept {what}: {reason}")),
        };
        Remark { kind, message, line: self.body.line(copy), source: self.source(copy) }
    }

    fn why_not_judged(&self, copy: Value, [to, from]: [Value; 2]) -> String {
        let is_object = |end| {
            Some(end) == self.survey.slot || matches!(self.body.op(end), Some(Op::Alloca { .. }))
        };
        match self.plan.general_obstacle {
            _ if !is_object(from) => "the source is not a local".into(),
            _ if !is_object(to) => "the destination is not a local, so others may see it".into(),
            _ if !self.body.is_constant(self.body.operands(copy)[2]) => "its size varies".into(),
            Some(obstacle) => self.explain(obstacle),
            None => "one end is not at a fixed place in the frame".into(),
        }
    }

    /// Fails unless every local that is marked "returned" lives in the return slot.
    pub fn check_assertions(&self) -> Result<()> {
        let slot = self.survey.slot;
        let moves = self.plan.moves.iter().filter(|step| Some(step.host) == slot);
        let in_slot: FxHashSet<Value> = moves.map(|step| step.alloca).chain(slot).collect();
        for &assertion in &self.survey.assertions {
            let named = base_address(self.body, self.body.operands(assertion)[0]);
            let local = self.plan.annotated.get(&assertion).copied().unwrap_or(named);
            if self.body.block_of(assertion).is_some() && !in_slot.contains(&local) {
                return Err(self.failed_assertion(assertion, local));
            }
        }
        Ok(())
    }

    fn failed_assertion(&self, assertion: Value, local: Value) -> Error {
        let mut carriers = FxHashSet::from_iter([local]);
        let mut obstacle = self.plan.general_obstacle;
        for verdict in &self.plan.verdicts {
            if carriers.contains(&verdict.from) {
                carriers.insert(verdict.to);
                obstacle = verdict.obstacle.or(obstacle);
            }
        }
        let reason = match obstacle {
            _ if self.survey.slot.is_none() => {
                "the function has none, as it returns in registers or returns nothing".into()
            }
            Some(obstacle) => self.explain(obstacle),
            None => self.why_never_returned(local),
        };
        let name = self.name(local);
        let message =
            format!("{name} is marked \"returned\" but cannot live in the return slot: {reason}");
        let error = Error::new(message)
            .at_inst(self.body, assertion)
            .in_function(self.module.global(self.body.function()).name());
        match self.declaration(assertion) {
            Some(place) => error.with_note(format!("it is declared at {place}")),
            None => error,
        }
    }

    fn why_never_returned(&self, local: Value) -> String {
        match self.body.op(local) {
            Some(Op::Alloca { .. }) => "it is never copied there".into(),
            _ => "it is not a local of this function".into(),
        }
    }

    /// An annotation carries its file and line even where there is no debug information.
    fn declaration(&self, annotation: Value) -> Option<SourcePlace> {
        let &[_, _, file, line, ..] = self.body.call(annotation)?.args else { return None };
        let file = String::from_utf8_lossy(constant_string(self.module, self.body, file)?).into();
        Some(SourcePlace { file, line: self.body.as_uint(line)?.try_into().ok()?, column: 0 })
    }

    fn explain(&self, obstacle: Obstacle) -> String {
        let name = |value| self.name(value);
        let place = |inst| self.place(inst);
        match obstacle {
            Obstacle::Volatile => "the copy is volatile".into(),
            Obstacle::Elsewhere => "they are different parts of the same storage".into(),
            Obstacle::DoesNotFit { guest, host } => {
                format!("{} does not fit in {}", name(guest), name(host))
            }
            Obstacle::Alignment { guest, needs, has } => {
                let guest = name(guest);
                let needs = needs.bytes();
                let has = has.bytes();
                format!("{guest} needs an alignment of {needs} and would have only {has}")
            }
            Obstacle::Unwinds(at) => format!(
                "an exception may leave{}, and the return slot is not dead_on_unwind",
                place(at)
            ),
            Obstacle::ReturnsTwice => "the function calls setjmp".into(),
            Obstacle::Compared { object, other, at } => {
                let object = name(object);
                let other = name(other);
                let at = place(at);
                format!("the address of {object} may be compared with that of {other}{at}")
            }
            Obstacle::UsedTogether { objects, escaped, at } => {
                let [first, second] = objects.map(name);
                let at = place(at);
                let how = escaped.map(|it| format!(", as the address of {} has escaped", name(it)));
                format!("{first} and {second} may be used at once{at}{}", how.unwrap_or_default())
            }
            Obstacle::Overwrites { written, live, is_indirect, at } => {
                let how = if is_indirect {
                    "may be written through its escaped address"
                } else {
                    "is written"
                };
                format!("{} {how}{} while {} is live", name(written), place(at), name(live))
            }
            Obstacle::UnclearLifetime(at) => {
                format!("the lifetime marker{} is not on one whole local", place(at))
            }
            Obstacle::TooComplex => "the function has used up its budget for this pass".into(),
        }
    }

    fn name(&self, address: Value) -> String {
        if Some(address) == self.survey.slot {
            return "the return slot".into();
        }
        let variables = self.variables.get_or_init(|| self.module.declared_variables(self.body));
        if let Some(variable) =
            variables.get(&address).and_then(|&id| self.module.local_variable(id))
        {
            return format!("`{}`", String::from_utf8_lossy(&variable.name));
        }
        match (self.body.kind(address), self.body.name(address)) {
            (ValueKind::Global { id, .. }, _) => {
                format!("`@{}`", self.module.global(id).display_name())
            }
            (_, Name::None) => "an unnamed object".into(),
            (_, name) => format!("`%{name}`"),
        }
    }

    /// Where an instruction is, to follow a verb; empty if that is not known.
    fn place(&self, inst: Value) -> String {
        match (self.source(inst), self.body.line(inst)) {
            (Some(source), _) => format!(" at {source}"),
            (None, 0) => String::new(),
            (None, line) => format!(" on line {line} of the IR"),
        }
    }

    fn source(&self, inst: Value) -> Option<SourcePlace> {
        let location = self.module.location(self.body, self.body.debug_loc(inst)?)?;
        let file = String::from_utf8_lossy(&self.module.source_file(location.file?)?.name).into();
        let place = SourcePlace { file, line: location.line, column: location.column };
        (place.line != 0).then_some(place)
    }
}
