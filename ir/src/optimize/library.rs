//! What is known of the C library by the names of its functions.
//!
//! Nothing is, in a module that was compiled with `-ffreestanding` or any `-fno-builtin`.

use super::Context;
use super::edit::{edges, intrinsic_call};
use crate::{
    BinaryOp, Block, Body, Call, CastOp, FloatPredicate, FnFlags, Global, Intrinsic, Linkage,
    Module, Op, TailKind, Type, Value, ValueKind,
};

/// How many operations are looked through for a float's sign.
pub(super) const MAX_DEPTH: u32 = 5;

/// What a function of the library does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Routine {
    /// It computes with floats, and may set `errno`.
    Math,
    /// It reads through its arguments, and gives a number.
    Measures,
    /// It reads through its arguments, and gives a pointer into the first.
    Searches,
}

/// Each also has a form for `float`, with an `f` at its end.
const MATH: &str = "acos asin atan atan2 cbrt cos cosh exp exp2 expm1 fmod hypot ldexp log log10 log1p log2 \
    pow sin sinh sqrt tan tanh";
const MEASURES: &str = "bcmp memcmp strcmp strcspn strlen strncmp strnlen strspn";
const SEARCHES: &str = "memchr strchr strpbrk strrchr strstr";

/// Whether the functions of `module` may count on the library.
pub(super) fn is_hosted(module: &Module) -> bool {
    let mut keys = module.attr_sets().flat_map(|attrs| attrs.strings()).map(|(key, _)| key);
    !keys.any(|key| key.starts_with("no-builtin"))
}

impl Routine {
    /// What `global` is, if it declares a function of the library with a fitting type.
    pub fn of(module: &Module, global: &Global) -> Option<Self> {
        let function = global.function().filter(|_| global.is_bare())?;
        let is_plain = global.linkage == Linkage::External
            && !module.attrs(function.attrs).has(FnFlags::NOBUILTIN);
        let signature = module.types().function_type(global.value_type);
        let first = *signature.params.first().filter(|_| is_plain)?;
        let (routine, names, name) = match (first, signature.result) {
            (Type::DOUBLE, Type::DOUBLE) => (Routine::Math, MATH, global.name()),
            (Type::FLOAT, Type::FLOAT) => (Routine::Math, MATH, global.name().strip_suffix(b"f")?),
            (Type::PTR, Type::PTR) => (Routine::Searches, SEARCHES, global.name()),
            (Type::PTR, result) if result.is_int() => (Routine::Measures, MEASURES, global.name()),
            _ => return None,
        };
        names.split_ascii_whitespace().any(|it| it.as_bytes() == name).then_some(routine)
    }
}

impl<'a> Context<'a> {
    /// The name of the mathematical function that `call` calls, without the `f` of `float`.
    pub(super) fn math_function(self, call: &Call) -> Option<&'a [u8]> {
        let is_plain = self.summary_of(call)?.sets_only_errno
            && !call.flags(self.module).intersects(FnFlags::NOBUILTIN | FnFlags::STRICTFP)
            && call.info.tail != TailKind::MustTail;
        let name = self.module.global(call.direct?).name();
        is_plain.then(|| name.strip_suffix(b"f").unwrap_or(name))
    }
}

/// The name of `intrinsic`, if it rounds to a whole number.
pub(super) fn rounding_name(intrinsic: Intrinsic) -> Option<&'static str> {
    Some(match intrinsic {
        Intrinsic::Floor => "floor",
        Intrinsic::Ceil => "ceil",
        Intrinsic::Trunc => "trunc",
        Intrinsic::Round => "round",
        Intrinsic::Rint => "rint",
        Intrinsic::NearbyInt => "nearbyint",
        _ => return None,
    })
}

/// The argument of `inst`, if that calls the library for a square root that the machine can take.
pub(super) fn radicand(cx: Context, body: &Body, inst: Value) -> Option<Value> {
    let call = body.call(inst).filter(|_| body.is(inst, Op::Call))?;
    let &[argument] = call.args else { return None };
    let is_root = cx.math_function(&call)? == b"sqrt"
        && cx.module.types().bit_size(body.ty(inst)) <= cx.costs.square_root_bits.into();
    is_root.then_some(argument)
}

/// Makes a call of `llvm.sqrt`. It is in no block yet.
pub(super) fn square_root(module: &Module, body: &mut Body, argument: Value) -> Value {
    let ty = body.ty(argument);
    let name = format!("llvm.sqrt.f{}", module.types().bit_size(ty));
    intrinsic_call(module, body, name, ty, &[argument])
}

/// Whether a float is never less than zero, as a sum of squares is. It may be a NaN.
pub(super) fn is_never_negative(cx: Context, body: &Body, value: Value, depth: u32) -> bool {
    let holds = |operand| depth > 0 && is_never_negative(cx, body, operand, depth - 1);
    let product = |left, right| left == right || holds(left) && holds(right);
    match (body.kind(value), cx.intrinsic(body, value), body.operands(value)) {
        (ValueKind::Float(bits), ..) => {
            bits >> (cx.module.types().bit_size(body.ty(value)) - 1) == 0
        }
        (ValueKind::Inst(Op::Binary(BinaryOp::FMul)), _, &[left, right]) => product(left, right),
        (ValueKind::Inst(Op::Binary(BinaryOp::FAdd)), _, &[left, right]) => {
            holds(left) && holds(right)
        }
        (ValueKind::Inst(Op::Cast(CastOp::FpExt | CastOp::FpTrunc)), _, &[operand]) => {
            holds(operand)
        }
        (ValueKind::Inst(Op::Cast(CastOp::UiToFp)), ..)
        | (_, Some(Intrinsic::FAbs | Intrinsic::Sqrt), _) => true,
        (_, Some(Intrinsic::FMulAdd | Intrinsic::Fma), &[left, right, addend, _]) => {
            product(left, right) && holds(addend)
        }
        _ => false,
    }
}

/// Computes each square root by the machine's instruction, and calls the library only for a
/// negative number, which must set `errno`.
pub(super) fn inline_square_roots(cx: Context, body: &mut Body) -> u32 {
    let is_declared = cx.module.find(b"sqrt").or(cx.module.find(b"sqrtf")).is_some();
    let has_root = is_declared && body.all_insts().any(|inst| radicand(cx, body, inst).is_some());
    if !has_root || cx.attrs.has(FnFlags::OPTSIZE | FnFlags::MINSIZE) {
        return 0;
    }
    let old_blocks = body.blocks();
    let mut last_parts: Vec<Block> = body.blocks().collect();
    let mut count = 0;
    for block in body.blocks() {
        for inst in std::mem::take(&mut body.blocks[block.index()].insts) {
            let part = &mut last_parts[block.index()];
            if radicand(cx, body, inst).is_some() {
                *part = branch_round(cx.module, body, *part, inst);
                count += 1;
            }
            body.append(*part, inst);
        }
    }
    edges::rename_sources(body, old_blocks, |from| last_parts[from.index()]);
    count
}

/// Ends `block` with the two ways to a root. `call` becomes their phi, for the block that this gives.
fn branch_round(module: &Module, body: &mut Body, block: Block, call: Value) -> Block {
    let ty = body.ty(call);
    let argument = body.operands(call)[0];
    let [slow, after] = [(); 2].map(|()| body.add_block());
    let root = square_root(module, body, argument);
    let zero = body.const_zero(ty);
    let is_negative = body.create(Op::FCmp(FloatPredicate::Olt), Type::I1, &[argument, zero], &[]);
    let branch = body.create(Op::CondBr, Type::VOID, &[is_negative], &[slow, after]);
    body.set_branch_weights(branch, &[1, 2000]);
    for inst in [root, is_negative, branch] {
        body.copy_place(inst, call);
        body.append(block, inst);
    }
    body.move_debug_records(call, root);
    let copy = body.duplicate(call);
    body.append(slow, copy);
    edges::append_jump(body, slow, after);
    edges::make_phi(body, call, &[root, copy], &[block, slow]);
    after
}
