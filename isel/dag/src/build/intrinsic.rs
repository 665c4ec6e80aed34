//! Calls to `llvm.*` functions: those about the program, its stack and its machine are built here.

use std::ops::ControlFlow;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Reg, Ty};
use dagsmith_ir::{self as ir, Intrinsic, Type, ValueKind};
use dagsmith_mir::Properties;

use super::protection::canary;
use super::target_intrinsic::access_system_register;
use super::values::Nodes;
use super::{DagBuilder, bulk, exception, frame, math, target_intrinsic, vector};
use crate::calls::Glued;
use crate::graph::{Memory, Node, Value};
use crate::legalize::libcalls;

pub(super) fn build_intrinsic(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    intrinsic: Intrinsic,
    rest: &[ir::Value],
) -> ControlFlow<()> {
    use Intrinsic::*;
    let args = call.args;
    match intrinsic {
        MemCpy | MemCpyInline | MemMove | MemSet | MemSetInline => {
            return bulk::build_bulk(builder, inst, call, intrinsic, rest);
        }
        Libcall => build_libcall(builder, inst, call),
        LifetimeStart | LifetimeEnd | InvariantEnd | Assume | DoNothing | SideEffect | FakeUse
        | PseudoProbe | VarAnnotation | VaEnd | Prefetch => {}
        MaskedLoad | MaskedStore | MaskedGather | MaskedScatter | MaskedExpandLoad
        | MaskedCompressStore => {
            vector::build_masked(builder, inst, call, intrinsic);
        }
        Expect
        | ExpectWithProbability
        | SsaCopy
        | LaunderInvariantGroup
        | StripInvariantGroup
        | ThreadLocalAddress
        | Annotation
        | PtrAnnotation => {
            let same = builder.nodes(args[0]);
            builder.define_nodes(inst, &same);
        }
        _ if intrinsic.is_pure() && !builder.buffers.info.is_used(inst) => {}
        _ => {
            let built = compute_intrinsic(builder, inst, call, intrinsic);
            if built.is_none() && !target_intrinsic::build(builder, inst, call) {
                refuse_intrinsic(builder, call, intrinsic);
            }
        }
    }
    ControlFlow::Continue(())
}

/// A call that an IR pass has made to the runtime library.
fn build_libcall(builder: &mut DagBuilder, inst: ir::Value, call: &ir::Call) {
    let callee = builder.module.global(call.direct.expect("it is declared")).display_name();
    let args: Nodes = call.args.iter().map(|&arg| builder.value(arg)).collect();
    let outgoing = builder.runtime(callee.into_owned(), &args, false, builder.body.ty(inst));
    if let Some(&result) = builder.make_call(outgoing).first() {
        builder.define(inst, result);
    }
}

/// Builds an intrinsic by its target-independent lowering, if it has one.
fn compute_intrinsic(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    intrinsic: Intrinsic,
) -> Option<()> {
    let args = call.args;
    let ty = builder.body.ty(inst);
    if ty == Type::VOID {
        return build_effect(builder, call, intrinsic);
    }
    let nodes = match ask(builder, inst, args, intrinsic) {
        Some(answer) => Nodes::from_elem(answer, 1),
        None if !intrinsic.is_pure() => return None,
        None => match vector::across_lanes(builder, inst, args, intrinsic) {
            Some(node) => Nodes::from_elem(node, 1),
            None => math::on_each_lane(builder, inst, args, intrinsic)?,
        },
    };
    builder.define_nodes(inst, &nodes);
    Some(())
}

/// The trap `op`, or a call of `abort` on a machine that lacks it.
pub(super) fn build_trap(builder: &mut DagBuilder, op: Op) {
    if builder.machine.rules().supports(op, Ty::none, Ty::none) {
        let chain = builder.effect_chain();
        builder.chain = builder.dag.add(Node::new(op, Ty::none), &[chain]).chain();
    } else {
        builder.call_runtime(libcalls::ABORT, &[], Type::VOID);
    }
}

/// An intrinsic without a result.
fn build_effect(builder: &mut DagBuilder, call: &ir::Call, intrinsic: Intrinsic) -> Option<()> {
    use Intrinsic::*;
    let args = call.args;
    match intrinsic {
        Trap | UbsanTrap | DebugTrap => {
            let op = if intrinsic == DebugTrap { Op::debug_trap } else { Op::trap };
            if let Some(name) = builder.module.attrs(call.info.attrs).string("trap-func-name") {
                let kind: Nodes = args.iter().map(|&arg| builder.value(arg)).collect();
                let handler = builder.runtime(name.to_owned(), &kind, false, Type::VOID);
                builder.make_call(handler);
            } else {
                build_trap(builder, op);
            }
        }
        VaStart | StackRestore => {
            let address = builder.value(args[0]);
            if intrinsic == VaStart {
                builder.calls().lower_va_start(address)
            } else {
                frame::release_stack(builder, address)
            }
        }
        VaCopy | ClearCache | StackProtector => {
            let [x, y] = [args[0], args[1]].map(|arg| builder.value(arg));
            match intrinsic {
                VaCopy => builder.calls().lower_va_copy(x, y),
                ClearCache => {
                    let name =
                        (builder.machine.target().hooks.lowering.clear_cache)(builder.machine);
                    let flags = builder.dag.zero(builder.pointer);
                    builder.call_runtime(name, &[x, y, flags], Type::VOID);
                }
                _ => builder.store(
                    x,
                    y,
                    Memory { volatile: true, ..Memory::aligned(builder.pointer.bytes()) },
                ),
            }
        }
        WriteRegister => {
            let value = builder.value(args[1]);
            let ty = builder.dag.ty(value);
            if access_system_register(builder, args[0], ty, Some(value)).is_some() {
                return Some(());
            }
            let reg = named_register(builder, args[0]);
            let value = builder.dag.resize(value, builder.cx.machine.integer_in(reg), Extend::Sign);
            let mut run = Glued::after(builder.effect_chain());
            run.write(builder.dag, reg, value);
            builder.chain = run.chain;
        }
        EhUnwindInit => builder.cx.function.properties |= Properties::SAVES_ALL,
        _ => return None,
    }
    Some(())
}

/// An intrinsic that asks something about the program or its state.
fn ask(
    builder: &mut DagBuilder,
    inst: ir::Value,
    args: &[ir::Value],
    intrinsic: Intrinsic,
) -> Option<Value> {
    use Intrinsic::*;
    let body = builder.body;
    let ty = builder.ty(Some(body.ty(inst)).filter(|ty| ty.is_scalar())?);
    let number = |index: usize| body.as_uint(args[index]).unwrap_or(0);
    Some(match intrinsic {
        InvariantStart | DynamicAreaOffset => builder.dag.constant(ty, 0),
        // Floating point in software rounds to nearest.
        GetRounding if !builder.machine.is_legal(Ty::f32) => builder.dag.constant(ty, 1),
        EhTypeIdFor => {
            let id = exception::type_id(builder, args[0]);
            builder.dag.constant(ty, id.into())
        }
        ThreadPointer => builder.dag.leaf(Op::thread_pointer, ty, 0),
        StackSave | StackAddress => frame::stack_pointer(builder),
        StackGuard => canary::stack_guard(builder),
        FrameAddress => frame::frame_address(builder, number(0)),
        AddressOfReturnAddress => frame::return_address_slot(builder, 0),
        ReturnAddress => frame::return_address(builder, number(0)),
        SpOnEntry | EhDwarfCfa => builder.argument_address(0, 0),
        LoadRelative => {
            let base = builder.value(args[0]);
            let offset = builder.value(args[1]);
            let offset = builder.dag.resize(offset, ty, Extend::Sign);
            let address = builder.dag.binary(Op::add, base, offset);
            let distance = builder.load(Ty::i32, address, Memory::aligned(4));
            let distance = builder.dag.resize(distance, ty, Extend::Sign);
            builder.dag.binary(Op::add, base, distance)
        }
        ReadRegister | ReadVolatileRegister => {
            if let Some(value) = access_system_register(builder, args[0], ty, None) {
                return Some(value);
            }
            let reg = named_register(builder, args[0]);
            let mut run = Glued::after(builder.effect_chain());
            let value = run.read(builder.dag, reg, builder.cx.machine.integer_in(reg));
            builder.chain = run.chain;
            builder.dag.resize(value, ty, Extend::Zero)
        }
        _ => return None,
    })
}

/// The register that a metadata argument names. The allocator must not use it.
fn named_register(builder: &mut DagBuilder, name: ir::Value) -> Reg {
    let name = if let ValueKind::Metadata(name) = builder.body.kind(name) {
        String::from_utf8_lossy(name)
    } else {
        "".into()
    };
    match builder.machine.reg_named(&name) {
        Some(reg) if let Err(why) = builder.machine.check_holds_values(reg) => builder.fail(why),
        Some(reg) if builder.machine.reserved().contains(reg) => return reg,
        Some(_) => builder
            .fail(format!("the register `{name}` cannot be a variable, since it is not reserved")),
        None => builder.fail(format!("{} has no register `{name}`", builder.machine.target().name)),
    }
    builder.machine.target().frame.stack_pointer
}

#[cold]
fn refuse_intrinsic(builder: &mut DagBuilder, call: &ir::Call, intrinsic: Intrinsic) {
    let name = call.direct.map(|id| builder.module.global(id).display_name()).unwrap_or_default();
    let family = name.split('.').nth(1).unwrap_or_default();
    let target = builder.machine.target().name;
    builder.fail(match family {
        "coro" => format!("`{name}` is a coroutine intrinsic: run `opt -O0` or any other pipeline that lowers coroutines first"),
        _ if family.starts_with("gc") || name.contains(".gc.") => format!("`{name}` is for garbage collection, which is not supported"),
        "vscale" | "vp" => format!("`{name}` is for scalable or predicated vectors, which are not supported"),
        _ if intrinsic == Intrinsic::Other => format!("`{name}` is not an intrinsic that dagsmith knows for {target}"),
        _ => format!("`{name}` is not supported for {target}"),
    });
}
