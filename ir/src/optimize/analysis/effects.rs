//! What an instruction may do besides giving its result.

use crate::BinaryOp::{SDiv, SRem, UDiv, URem};
use crate::optimize::Context;
use crate::optimize::program::Summary;
use crate::{
    Access, Body, Call, FnFlags, Intrinsic, MemoryEffects, Op, Ordering, ParamFlags, TailKind,
    Value,
};

/// What a call does, by its attributes and by what was inferred of its callee.
#[derive(Clone, Copy)]
pub struct CallEffects {
    pub memory: MemoryEffects,
    pub flags: FnFlags,
}

const NO_MEMORY: MemoryEffects = MemoryEffects::uniform(Access::empty());
/// The flags of a call after which the next instruction runs.
pub const CONTINUES: FnFlags = FnFlags::NOUNWIND.union(FnFlags::WILLRETURN);

/// A `memcpy`, a `memmove` or a `memset` that is not volatile.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Value,
    /// The address that is copied from, or the byte that is set.
    pub from: Value,
    pub is_fill: bool,
    pub size: Option<u64>,
}

impl<'a> Context<'a> {
    /// What was inferred of the function that `call` calls.
    pub fn summary_of(self, call: &Call) -> Option<&'a Summary> {
        call.function(self.module)?;
        self.program.summary(call.direct?)
    }

    pub fn effects(self, body: &Body, call: &Call) -> CallEffects {
        use Intrinsic::*;
        let mut flags = call.flags(self.module);
        let mut memory = call.memory(self.module);
        match call.intrinsic(self.module) {
            Some(pure) if pure.is_pure() => {
                return CallEffects { memory: NO_MEMORY, flags: CONTINUES | FnFlags::SPECULATABLE };
            }
            Some(Assume | DoNothing) => return CallEffects { memory: NO_MEMORY, flags: CONTINUES },
            Some(MemCpy | MemMove | MemSet | LifetimeStart | LifetimeEnd) => {
                let is_volatile = call.args.get(3).is_some_and(|&it| body.as_uint(it) != Some(0));
                if !is_volatile {
                    let memory = MemoryEffects { arguments: Access::all(), ..NO_MEMORY };
                    return CallEffects { memory, flags: CONTINUES };
                }
                flags = FnFlags::NOUNWIND;
                memory = MemoryEffects::default();
            }
            Some(Libcall) | None => {}
            Some(_) => flags |= FnFlags::NOUNWIND,
        }
        if let Some(asm) = call.asm {
            flags.set(FnFlags::NOUNWIND, !asm.unwinds);
            flags.set(FnFlags::WILLRETURN, !asm.side_effects);
            if asm.side_effects {
                memory.inaccessible = Access::all();
            }
        }
        if let Some(summary) = self.summary_of(call) {
            flags |= summary.flags;
            memory = memory.intersect(summary.memory);
        }
        CallEffects { memory, flags }
    }

    /// Whether the callee keeps no copy of the pointer that is its argument `index`.
    pub fn is_uncaptured(self, call: &Call, index: usize) -> bool {
        use Intrinsic::*;
        match call.intrinsic(self.module) {
            Some(MemCpy | MemMove | MemSet | LifetimeStart | LifetimeEnd | ObjectSize) => true,
            _ if call
                .arg_attrs(self.module, index)
                .has(ParamFlags::NOCAPTURE | ParamFlags::BYVAL) =>
            {
                true
            }
            _ => self.summary_of(call).is_some_and(|summary| summary.uncaptured.has(index)),
        }
    }

    #[inline]
    pub fn intrinsic(self, body: &Body, inst: Value) -> Option<Intrinsic> {
        body.call(inst)?.intrinsic(self.module)
    }

    pub fn is_lifetime_marker(self, body: &Body, inst: Value) -> bool {
        matches!(
            self.intrinsic(body, inst),
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)
        )
    }

    pub fn transfer(self, body: &Body, inst: Value) -> Option<Transfer> {
        let call = body.call(inst)?;
        let is_fill = match call.intrinsic(self.module)? {
            Intrinsic::MemCpy | Intrinsic::MemMove => false,
            Intrinsic::MemSet => true,
            _ => return None,
        };
        let &[to, from, size, volatile] = call.args else { return None };
        let transfer = Transfer { to, from, is_fill, size: body.as_uint(size) };
        (body.as_uint(volatile) == Some(0) && body.is(inst, Op::Call)).then_some(transfer)
    }

    /// Whether `inst` may be left out if its result is not used.
    #[inline]
    pub fn is_removable(self, body: &Body, inst: Value) -> bool {
        match body.op(inst) {
            Some(Op::Call) => self.is_removable_call(body, inst),
            op => op.is_some_and(|op| !op.has_side_effects()),
        }
    }

    fn is_removable_call(self, body: &Body, inst: Value) -> bool {
        body.call(inst).is_some_and(|call| {
            let effects = self.effects(body, &call);
            effects.flags.contains(CONTINUES)
                && !effects.memory.any().contains(Access::WRITE)
                && call.info.tail != TailKind::MustTail
        })
    }

    /// Whether the instruction after `inst` is sure to run if `inst` does.
    pub fn continues(self, body: &Body, inst: Value) -> bool {
        match body.op(inst) {
            Some(Op::Load(access) | Op::Store(access)) => !access.volatile,
            _ => body.call(inst).is_none_or(|it| self.effects(body, &it).flags.contains(CONTINUES)),
        }
    }

    /// Whether `inst` touches no memory, and may run where it would not have.
    pub fn is_speculatable(self, body: &Body, inst: Value) -> bool {
        let divisor = || body.as_int(body.operands(inst)[1]);
        match body.op(inst) {
            Some(Op::Binary(UDiv | URem)) => divisor().is_some_and(|it| it != 0),
            Some(Op::Binary(SDiv | SRem)) => divisor().is_some_and(|it| it != 0 && it != -1),
            Some(Op::Call) => self.intrinsic(body, inst).is_some_and(|it| {
                use Intrinsic::{SDivFix, SDivFixSat, UDivFix, UDivFixSat};
                it.is_pure() && !matches!(it, SDivFix | UDivFix | SDivFixSat | UDivFixSat)
            }),
            Some(Op::Phi | Op::Alloca { .. } | Op::Load(_)) | None => false,
            Some(op) => !op.has_side_effects(),
        }
    }

    /// Whether a copy of `inst` may stand in another block.
    pub fn is_duplicable(self, body: &Body, inst: Value) -> bool {
        const UNIQUE: FnFlags =
            FnFlags::NODUPLICATE.union(FnFlags::CONVERGENT).union(FnFlags::RETURNS_TWICE);
        match body.call(inst) {
            Some(call) => {
                !call.flags(self.module).intersects(UNIQUE)
                    && (call.asm.is_none() || awaits_constant(body, &call))
            }
            None => !matches!(body.op(inst), Some(Op::Alloca { .. } | Op::LandingPad { .. })),
        }
    }

    pub fn returns_twice(self, call: &Call) -> bool {
        call.flags(self.module).contains(FnFlags::RETURNS_TWICE)
            || call.intrinsic(self.module) == Some(Intrinsic::EhSjLjSetJmp)
    }
}

/// Whether `call` is assembly that needs an immediate and does not have one yet. Other assembly may
/// define a label, and is not copied.
fn awaits_constant(body: &Body, call: &Call) -> bool {
    let constraints = call.asm.iter().flat_map(|asm| asm.constraints.split(','));
    let has_argument = |code: &&str| !code.starts_with(['=', '~', '!']) || code.contains('*');
    let mut operands = constraints.filter(has_argument).zip(call.args);
    operands.any(|(code, &arg)| matches!(code, "i" | "n" | "I") && !body.is_constant(arg))
}

/// Whether another thread's writes may become visible at `op`, or this one's to another.
pub fn synchronises(op: Op) -> bool {
    match op {
        Op::Load(access) | Op::Store(access) => access.ordering > Ordering::Unordered,
        Op::Fence(..) | Op::CmpXchg { .. } | Op::AtomicRmw(..) => true,
        _ => false,
    }
}
