//! Rewriting what older versions of LLVM wrote into today's form, so that nothing past the readers
//! knows of versions.

use crate::body::Def;
use crate::{
    Align, Body, CastOp, FunctionType, GlobalId, Intrinsic, Module, Op, Type, Value, ValueKind,
};

/// A parameter that an intrinsic no longer has.
struct Removed {
    position: usize,
    /// If it gave an alignment, the pointers that now carry it, by their new positions.
    aligns: &'static [usize],
}

fn removed_param(intrinsic: Intrinsic, param_count: usize) -> Option<Removed> {
    use Intrinsic::*;
    let (position, aligns): (usize, &[usize]) = match (intrinsic, param_count) {
        (LifetimeStart | LifetimeEnd, 2) => (0, &[]),
        (MemCpy | MemMove, 5) => (3, &[0, 1]),
        (MemSet, 5) => (3, &[0]),
        (MaskedLoad | MaskedGather, 4) => (1, &[0]),
        (MaskedStore | MaskedScatter, 4) => (2, &[1]),
        _ => return None,
    };
    Some(Removed { position, aligns })
}

/// Whether a call of `intrinsic` must be given to [`calls`].
#[inline]
pub(super) fn is_old_call(intrinsic: Intrinsic, arg_count: usize) -> bool {
    removed_param(intrinsic, arg_count).is_some() || takes_c_ints(intrinsic)
}

/// Whether clang passes C's `int` for its `i32` constants, even where that has 16 bits.
fn takes_c_ints(intrinsic: Intrinsic) -> bool {
    matches!(intrinsic, Intrinsic::Prefetch | Intrinsic::ReturnAddress | Intrinsic::FrameAddress)
}

/// Gives each integer constant among the arguments of `call` the type of its parameter.
fn retype_constants(module: &Module, body: &mut Body, call: Value) {
    let signature = module.types().function_type(body.call_info_mut(call).ty);
    let arg_count = body.operands(call).len() - 1;
    for (at, &ty) in signature.params.iter().take(arg_count).enumerate() {
        if let Some(number) = body.as_int(body.operands(call)[at]).filter(|_| ty == Type::I32) {
            body.operands_mut(call)[at] = body.const_int(ty, number);
        }
    }
}

/// The function type `ty` with only the parameters whose position `keep` accepts.
fn narrowed(module: &Module, ty: Type, keep: impl Fn(usize) -> bool) -> Type {
    let old = module.types().function_type(ty);
    let params = retained(&old.params, keep).into();
    module.types().signature(FunctionType { params, ..*old })
}

fn retained<T: Copy>(items: &[T], keep: impl Fn(usize) -> bool) -> Vec<T> {
    items.iter().enumerate().filter(|item| keep(item.0)).map(|item| *item.1).collect()
}

/// Gives the declarations of intrinsics today's parameters.
pub(super) fn declarations(module: &mut Module) {
    for id in (0..module.global_count()).map(GlobalId::from_index) {
        let Some(function) = module.global(id).function() else { continue };
        let removed = function.intrinsic.and_then(|it| removed_param(it, function.params.len()));
        let Some(Removed { position, .. }) = removed else { continue };
        let params = retained(&function.params, |at| at != position);
        let ty = narrowed(module, module.global(id).value_type, |at| at != position);
        module.function_mut(id).params = params.into();
        module.global_mut(id).value_type = ty;
    }
}

/// Upgrades old calls of intrinsics, and any `callbr`.
pub(super) fn calls(module: &Module, body: &mut Body, calls: &[Value]) {
    let mut markers = Vec::new();
    let mut is_marking_unclear = false;
    for &inst in calls {
        let Some(call) = body.call(inst) else { continue };
        let Some(intrinsic) = call.intrinsic(module) else {
            remove_label_arguments(module, body, inst);
            continue;
        };
        let Some(removed) = removed_param(intrinsic, call.args.len()) else {
            if takes_c_ints(intrinsic) {
                retype_constants(module, body, inst);
            }
            continue;
        };
        let align = body.as_uint(call.args[removed.position]).and_then(Align::new);
        retain_arguments(module, body, inst, |at| at != removed.position);
        for &at in removed.aligns.iter() {
            body.arg_attrs_mut(inst)[at].align = align;
        }
        if matches!(intrinsic, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) {
            match alloca_behind(body, body.operands(inst)[0]) {
                Some(alloca) => body.operands_mut(inst)[0] = alloca,
                None => is_marking_unclear = true,
            }
            markers.extend((body.op(inst) == Some(Op::Call)).then_some(inst));
        }
    }
    // A marker on a phi or a select may start the life of any alloca, so the others mean nothing.
    if is_marking_unclear {
        markers.sort_unstable();
        body.retain_insts(|inst| markers.binary_search(&inst).is_err());
    }
}

fn retain_arguments(module: &Module, body: &mut Body, call: Value, keep: impl Fn(usize) -> bool) {
    let operands = retained(body.operands(call), &keep);
    body.set_operands(call, &operands);
    let attrs = retained(body.arg_attrs_mut(call), &keep);
    body.arg_attrs_mut(call)[..attrs.len()].copy_from_slice(&attrs);
    let index = body.node(call).extra as usize;
    let data = &mut body.calls[index];
    data.arg_attrs.len = attrs.len() as u32;
    data.info.ty = narrowed(module, data.info.ty, keep);
}

/// The alloca whose first byte `pointer` names. A lifetime marker once took any such pointer.
fn alloca_behind(body: &Body, mut pointer: Value) -> Option<Value> {
    const LONGEST_CHAIN: usize = 16;
    for _ in 0..LONGEST_CHAIN {
        let is_zero = |&index: &Value| body.as_uint(index) == Some(0);
        pointer = match (body.op(pointer)?, body.operands(pointer)) {
            (Op::Alloca { .. }, _) => return Some(pointer),
            (Op::Cast(CastOp::Bitcast), &[from]) => from,
            (Op::GetElementPtr { .. }, [base, rest @ ..]) if rest.iter().all(is_zero) => *base,
            _ => return None,
        };
    }
    None
}

/// LLVM 14 passes the labels of `asm goto` as arguments too; now they have the constraint `!i`.
fn remove_label_arguments(module: &Module, body: &mut Body, inst: Value) {
    let Some(call) = body.call(inst) else { return };
    let Some(asm) = call.asm.filter(|asm| !asm.constraints.contains('!')) else { return };
    let is_label = |&&arg: &&Value| matches!(body.kind(arg), ValueKind::BlockAddress(_));
    let labels = body.targets(inst).len().saturating_sub(1);
    let Some(last) = call.args.iter().rposition(|arg| is_label(&arg)) else { return };
    let Some(first) = (last + 1).checked_sub(labels) else { return };
    let mut argument = 0;
    let constraints = asm.constraints.split(',').map(|constraint| {
        let is_result = constraint.starts_with('=') && !constraint.contains('*');
        if is_result || constraint.starts_with('~') {
            return constraint;
        }
        argument += 1;
        if (first..=last).contains(&(argument - 1)) { "!i" } else { constraint }
    });
    let constraints = constraints.collect::<Vec<_>>().join(",");
    if let Def::InlineAsm(index) = body.node(call.callee).def {
        body.asms[index as usize].constraints = constraints;
    }
    retain_arguments(module, body, inst, |at| !(first..=last).contains(&at));
}
