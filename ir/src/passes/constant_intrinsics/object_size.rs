//! `llvm.objectsize`: how many bytes lie between a pointer and the end of its object.

use crate::IntPredicate::Ult;
use crate::passes::rewriter::Rewriter;
use crate::{
    BinaryOp, Body, CastOp, FnFlags, GepTerm, GlobalId, GlobalKind, Linkage, Module, Op,
    ParamFlags, Type, Value, ValueKind,
};

/// How many values one question may look at. It also ends the search round a loop of phis.
const MAX_STEPS: u32 = 64;

/// The bytes of an object before a pointer, and from it on. Outside the object, one is negative.
#[derive(Clone, Copy)]
struct Span {
    before: i128,
    after: i128,
}

/// One call of the intrinsic.
struct Question {
    /// Where the pointer may lead to several places, it asks for a lower bound and not an upper one.
    wants_min: bool,
    is_null_unknown: bool,
    steps: u32,
}

/// The answer to the call that `out` is expanding.
pub(super) fn lower(out: &mut Rewriter) -> Value {
    let args = out.body.call(out.origin).expect("it is a call").args;
    let flag = |index: usize| args.get(index).is_some_and(|&arg| out.body.as_uint(arg) == Some(1));
    let pointer = args[0];
    let allows_code = flag(3);
    let function = out.module.attrs(out.module.function(out.body.function()).attrs);
    let is_null_unknown = flag(2) || function.has(FnFlags::NULL_POINTER_IS_VALID);
    let mut question = Question { wants_min: flag(1), is_null_unknown, steps: MAX_STEPS };
    let ty = out.ty(out.origin);

    if allows_code && !question.is_exact(out.module, out.body, pointer) {
        question.steps = MAX_STEPS;
        if let Some([size, offset]) = question.compute(out, pointer) {
            let is_inside = out.icmp(Ult, offset, size);
            let rest = out.sub(size, offset);
            let rest = out.select(is_inside, rest, 0);
            return out.zext(rest, ty);
        }
    }
    question.steps = MAX_STEPS;
    let span = question.span(out.module, out.body, pointer);
    let rest = span.map(|span| if span.before < 0 { 0 } else { span.after.max(0) as u128 });
    let fits = |rest: &u128| rest.checked_shr(out.bits(out.origin)).is_none_or(|high| high == 0);
    match rest.filter(fits) {
        Some(rest) => out.constant(ty, rest),
        None => out.constant(ty, if question.wants_min { 0 } else { -1 }),
    }
}

impl Question {
    /// Whether the pointer has one constant span, whichever path the program took.
    fn is_exact(&self, module: &Module, body: &Body, pointer: Value) -> bool {
        let [min, max] = [true, false].map(|wants_min| {
            let span = Question { wants_min, ..*self }.span(module, body, pointer)?;
            Some((span.before, span.after))
        });
        min.is_some() && min == max
    }

    /// A bound on the span of `pointer`.
    fn span(&mut self, module: &Module, body: &Body, pointer: Value) -> Option<Span> {
        self.steps = self.steps.checked_sub(1)?;
        let types = module.types();
        let whole = |size: u64| Span { before: 0, after: size.into() };
        let operands = body.operands(pointer);
        match body.kind(pointer) {
            ValueKind::Zero if self.is_null_unknown || body.ty(pointer) != Type::PTR => None,
            ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => Some(whole(0)),
            ValueKind::Global { id, offset } => Some(self.global_span(module, id)?.moved(offset)),
            ValueKind::Arg(position) => {
                let attrs = module.function(body.function()).params[position as usize];
                let copied = attrs.ty.filter(|_| attrs.has(ParamFlags::BYVAL))?;
                Some(whole(types.size_of(copied)))
            }
            ValueKind::Inst(Op::Alloca { ty, .. }) => {
                Some(whole(types.size_of(ty).checked_mul(body.as_uint(operands[0])?)?))
            }
            ValueKind::Inst(Op::GetElementPtr { .. }) => {
                let offset = body.gep_offset(types, pointer)?;
                Some(self.span(module, body, operands[0])?.moved(offset))
            }
            ValueKind::Inst(Op::Cast(CastOp::Bitcast)) => self.span(module, body, operands[0]),
            ValueKind::Inst(Op::Select) => self.bound(module, body, &operands[1..]),
            ValueKind::Inst(Op::Phi) => self.bound(module, body, operands),
            ValueKind::Inst(Op::Call | Op::Invoke) => {
                let times = |size: u64, factor| size.checked_mul(body.as_uint(factor)?);
                size_factors(module, body, pointer)?.into_iter().try_fold(1, times).map(whole)
            }
            _ => None,
        }
    }

    /// A bound on the spans of all `pointers`.
    fn bound(&mut self, module: &Module, body: &Body, pointers: &[Value]) -> Option<Span> {
        let choose = if self.wants_min { i128::min } else { i128::max };
        let mut bound = self.span(module, body, *pointers.first()?)?;
        for &pointer in &pointers[1..] {
            let span = self.span(module, body, pointer)?;
            bound.before = choose(bound.before, span.before);
            bound.after = choose(bound.after, span.after);
        }
        Some(bound)
    }

    /// Another definition may take the place of a global, with no less than its declared size.
    fn global_span(&mut self, module: &Module, id: GlobalId) -> Option<Span> {
        use Linkage::{Common, ExternWeak, LinkOnce, Weak};
        self.steps = self.steps.checked_sub(1)?;
        let global = module.global(id);
        let is_final = !global.is_bare() && !matches!(global.linkage, Common | LinkOnce | Weak);
        match &global.kind {
            GlobalKind::Alias(target) if is_final => {
                let (target, offset) = module.global_offset(target)?;
                Some(self.global_span(module, target)?.moved(offset))
            }
            GlobalKind::Variable(_)
                if is_final || self.wants_min && global.linkage != ExternWeak =>
            {
                let ty = Some(global.value_type).filter(|&ty| module.types().is_sized(ty))?;
                Some(Span { before: 0, after: module.types().size_of(ty).into() })
            }
            _ => None,
        }
    }

    /// Writes code for the size of the object of `pointer`, and for the offset into it.
    fn compute(&mut self, out: &mut Rewriter, pointer: Value) -> Option<[Value; 2]> {
        self.steps = self.steps.checked_sub(1)?;
        let index = out.types.pointer_int();
        if self.is_exact(out.module, out.body, pointer) {
            let Span { before, after } = self.span(out.module, out.body, pointer)?;
            return Some([before + after, before].map(|bytes| out.constant(index, bytes as i64)));
        }
        let operands = out.body.operands(pointer).to_vec();
        match out.body.op(pointer)? {
            Op::Alloca { ty, .. } => {
                let count = out.zext(operands[0], index);
                let size = out.binary(BinaryOp::Mul, count, out.types.size_of(ty) as i64);
                Some([size, out.constant(index, 0)])
            }
            Op::GetElementPtr { .. } => {
                let [size, start] = self.compute(out, operands[0])?;
                let mut terms = Vec::new();
                let constant = out.body.gep_terms(out.types, pointer, |term| terms.push(term));
                let mut offset = out.add(start, constant);
                for GepTerm { index: count, stride } in terms {
                    let is_narrow = out.ty(count).int_bits() < index.int_bits();
                    let count =
                        if is_narrow { out.sext(count, index) } else { out.zext(count, index) };
                    let bytes = out.binary(BinaryOp::Mul, count, stride as i64);
                    offset = out.add(offset, bytes);
                }
                Some([size, offset])
            }
            Op::Select => {
                let first = self.compute(out, operands[1])?;
                let second = self.compute(out, operands[2])?;
                Some([0, 1].map(|part| out.select(operands[0], first[part], second[part])))
            }
            Op::Call | Op::Invoke => {
                let mut size = out.constant(index, 1);
                for factor in size_factors(out.module, out.body, pointer)? {
                    let factor = out.zext(factor, index);
                    size = out.binary(BinaryOp::Mul, size, factor);
                }
                Some([size, out.constant(index, 0)])
            }
            Op::Phi => {
                let origin = self.only_origin(out.body, pointer)?;
                let [size, start] = self.compute(out, origin)?;
                let [here, there] =
                    [pointer, origin].map(|it| out.cast(CastOp::PtrToInt, it, index));
                let distance = out.sub(here, there);
                Some([size, out.add(start, distance)])
            }
            _ => None,
        }
    }

    /// The one pointer from which `phi` is reached by steps, as in a loop through an array.
    fn only_origin(&mut self, body: &Body, phi: Value) -> Option<Value> {
        let mut seen = vec![phi];
        let mut origin = None;
        let mut next = 0;
        while let Some(&pointer) = seen.get(next) {
            self.steps = self.steps.checked_sub(1)?;
            next += 1;
            let sources = match body.op(pointer) {
                Some(Op::Phi) => body.operands(pointer),
                Some(Op::GetElementPtr { .. }) => &body.operands(pointer)[..1],
                _ if origin.replace(pointer).is_none() => continue,
                _ => return None,
            };
            (sources.len() <= MAX_STEPS as usize).then_some(())?;
            for &source in sources {
                if !seen.contains(&source) {
                    seen.push(source);
                }
            }
        }
        origin
    }
}

/// The arguments whose product is the size of what `call` allocates.
fn size_factors(module: &Module, body: &Body, call: Value) -> Option<Vec<Value>> {
    let call = body.call(call)?;
    let declared = || module.attrs(call.function(module)?.attrs).alloc_size;
    let (size, count) = module.attrs(call.info.attrs).alloc_size.or_else(declared)?;
    let argument = |position: u32| {
        call.args.get(position as usize).copied().filter(|&arg| body.ty(arg).is_int())
    };
    [size].into_iter().chain(count).map(argument).collect()
}

impl Span {
    fn moved(self, offset: i64) -> Span {
        Span { before: self.before + i128::from(offset), after: self.after - i128::from(offset) }
    }
}
