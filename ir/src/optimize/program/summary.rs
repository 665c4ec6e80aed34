//! What a function's callers may assume of it, beyond its attributes.

use super::Portable;
use crate::optimize::Context;
use crate::optimize::analysis::effects::{CONTINUES, synchronises};
use crate::optimize::analysis::usage::{Usage, Usages};
use crate::optimize::analysis::{Flow, count_uses};
use crate::optimize::edit::records;
use crate::optimize::library::Routine;
use crate::{Access, Body, FnFlags, MemoryEffects, Op, ParamFlags, TailKind, Value, ValueKind};

/// Some of the first 64 parameters.
#[derive(Clone, Copy, Default)]
pub(in crate::optimize) struct Parameters(u64);

impl Parameters {
    fn chosen(body: &Body, is_chosen: impl Fn(Value) -> bool) -> Self {
        Self(
            body.args()
                .take(64)
                .filter(|&arg| is_chosen(arg))
                .fold(0, |set, arg| set | 1 << arg.index()),
        )
    }

    pub fn has(self, index: usize) -> bool {
        index < 64 && self.0 >> index & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..(64 - self.0.leading_zeros()) as usize).filter(move |&index| self.has(index))
    }
}

pub(in crate::optimize) struct Summary {
    pub memory: MemoryEffects,
    /// Any of `nounwind`, `willreturn` and `noreturn`.
    pub flags: FnFlags,
    /// The pointers of which it keeps no copy.
    pub uncaptured: Parameters,
    /// Those through which it does not write.
    pub unwritten: Parameters,
    /// The parameters for which a caller may pass anything.
    pub unused: Parameters,
    /// The constant that it always returns.
    pub result: Option<Portable>,
    /// All that it writes is `errno`.
    pub sets_only_errno: bool,
}

impl Summary {
    pub fn of_library(routine: Routine) -> Self {
        let none = MemoryEffects::uniform(Access::empty());
        Summary {
            memory: match routine {
                Routine::Math => MemoryEffects { other: Access::WRITE, ..none },
                _ => MemoryEffects { arguments: Access::READ, ..none },
            },
            flags: CONTINUES,
            uncaptured: Parameters(if routine == Routine::Searches { !1 } else { u64::MAX }),
            unwritten: Parameters(u64::MAX),
            unused: Parameters::default(),
            result: None,
            sets_only_errno: routine == Routine::Math,
        }
    }

    pub fn infer(cx: Context, body: &mut Body, flow: &Flow) -> Option<Self> {
        let global = cx.module.global(body.function());
        cx.program.is_exact(global).then_some(())?;
        let usages = Usages::scan(cx, body, flow);
        let uses = count_uses(body);
        let params = &cx.module.function(body.function()).params;
        let is_passed_plainly = |arg: Value| {
            params[arg.index()].ty.is_none() && !params[arg.index()].has(ParamFlags::RETURNED)
        };
        let mut summary = Summary {
            memory: MemoryEffects::uniform(Access::empty()),
            flags: CONTINUES | FnFlags::NORETURN,
            uncaptured: Parameters::chosen(body, |arg| !usages.of(arg).contains(Usage::ESCAPES)),
            unwritten: Parameters::chosen(body, |arg| !usages.of(arg).contains(Usage::WRITTEN)),
            unused: Parameters::chosen(body, |arg| {
                global.linkage.is_local() && uses[arg.index()] == 0 && is_passed_plainly(arg)
            }),
            result: None,
            sets_only_errno: false,
        };
        if params.iter().any(|param| param.has(ParamFlags::BYVAL)) {
            summary.memory.arguments = Access::READ;
        }
        let mut results = Vec::new();
        for block in flow.order() {
            if flow.is_header(block) {
                summary.flags -= FnFlags::WILLRETURN;
            }
            for &inst in body.insts(block) {
                summary.visit(cx, body, &usages, inst);
            }
            if body.is(body.terminator(block), Op::Ret) {
                results.push(
                    body.operands(body.terminator(block))
                        .first()
                        .and_then(|&it| Portable::of(body, it)),
                );
            }
        }
        summary.flags.set(FnFlags::NORETURN, results.is_empty());
        results.dedup();
        summary.result = if let [only] = results[..] { only } else { None };
        let unused = summary.unused;
        records::forget_where(body, |body, _, record| {
            records::depends_on(
                body,
                record,
                &|value| matches!(body.kind(value), ValueKind::Arg(it) if unused.has(it as usize)),
            )
        });
        Some(summary)
    }

    fn add(&mut self, body: &Body, usages: &Usages, pointer: Value, access: Access) {
        match body.kind(usages.root(pointer)) {
            ValueKind::Inst(Op::Alloca { .. }) => {}
            ValueKind::Arg(_) => self.memory.arguments |= access,
            ValueKind::Global { .. } => self.memory.other |= access,
            _ => {
                self.memory.arguments |= access;
                self.memory.other |= access;
            }
        }
    }

    fn visit(&mut self, cx: Context, body: &Body, usages: &Usages, inst: Value) {
        let operands = body.operands(inst);
        match body.op(inst) {
            Some(Op::Load(access)) if access.is_plain() => {
                self.add(body, usages, operands[0], Access::READ)
            }
            Some(Op::Store(access)) if access.is_plain() => {
                self.add(body, usages, operands[1], Access::WRITE)
            }
            Some(Op::Resume) => self.flags -= FnFlags::NOUNWIND,
            Some(op)
                if synchronises(op) || matches!(op, Op::Load(_) | Op::Store(_) | Op::VaArg) =>
            {
                self.memory = MemoryEffects::default();
                self.flags -= FnFlags::WILLRETURN;
            }
            _ => {}
        }
        let Some(call) = body.call(inst) else { return };
        if let Some(transfer) = cx.transfer(body, inst) {
            self.add(body, usages, transfer.to, Access::WRITE);
            if !transfer.is_fill {
                self.add(body, usages, transfer.from, Access::READ);
            }
            return;
        }
        let effects = cx.effects(body, &call);
        // A landing pad that catches only some exceptions lets the others pass.
        self.flags &= effects.flags | FnFlags::NORETURN;
        // What it accesses through a pointer that it has loaded may be what an argument points to.
        self.memory.arguments |= effects.memory.other;
        self.memory.other |= effects.memory.other;
        self.memory.inaccessible |= effects.memory.inaccessible;
        for (index, &arg) in call.args.iter().enumerate() {
            if cx.module.types().scalar(body.ty(arg)).is_pointer() {
                self.add(body, usages, arg, cx.argument_access(body, &call, index));
            }
        }
        if call.info.tail == TailKind::MustTail {
            self.memory = MemoryEffects::default();
        }
    }
}
