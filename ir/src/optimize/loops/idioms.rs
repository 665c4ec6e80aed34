//! Replaces a loop that only fills or copies an array by `memset` or `memcpy`, and removes one that
//! only counts.
//!
//! What is left of the loop runs once, as its last turn. That gives every value that later code
//! uses, and the rest is dead.

use smallvec::SmallVec;

use super::{Counter, ExitTest, Loop};
use crate::BinaryOp::{Add, LShr, Mul, Sub};
use crate::alias_tag::AliasTag;
use crate::optimize::Context;
use crate::optimize::analysis::Flow;
use crate::optimize::analysis::alias::{Aliases, Base, Overlap, UNBOUNDED, split_address};
use crate::optimize::edit::{BYTE_OFFSET, edges, insert_at_end, transfer_call};
use crate::{Align, BinaryOp, Body, CastOp, IntPredicate, MemAccess, Op, Type, Value, ValueKind};

/// Accesses that go through an array, an element in each turn. The first is at
/// `base + index * stride + offset`.
#[derive(Clone, Copy)]
struct Stream {
    base: Value,
    index: Option<(Value, Op)>,
    offset: i64,
    align: Align,
}

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    Number(u8),
    Array(Stream),
}

#[derive(Clone, Copy)]
struct Write {
    store: Value,
    size: u64,
    to: Stream,
    from: Source,
}

struct Idiom<'a> {
    it: Loop<'a>,
    test: ExitTest,
    counters: SmallVec<[Counter; 4]>,
    write: Option<Write>,
}

pub(in crate::optimize) fn replace_idioms(cx: Context, body: &mut Body, flow: &mut Flow) -> u32 {
    flow.find_loops();
    let mut aliases = None;
    let mut are_apart = |to: Stream, from: Stream| {
        let aliases = aliases.get_or_insert_with(|| Aliases::new(cx, body, flow));
        let [to, from] =
            [to, from].map(|it| aliases.place(body, it.base, UNBOUNDED, AliasTag::NONE));
        aliases.overlap(&to, &from) == Overlap::No
    };
    let idioms = Loop::all(body, flow).into_iter().filter_map(|it| Idiom::of(cx, body, it));
    let idioms: Vec<Idiom> = idioms
        .filter(|idiom| match idiom.write {
            Some(Write { to, from: Source::Array(from), .. }) => are_apart(to, from),
            _ => true,
        })
        .collect();
    for idiom in &idioms {
        idiom.replace(cx, body);
    }
    let count = idioms.len() as u32;
    drop(idioms);
    if count > 0 {
        flow.update(body);
    }
    count
}

impl<'a> Idiom<'a> {
    fn of(cx: Context, body: &Body, it: Loop<'a>) -> Option<Self> {
        (it.header == it.latch).then_some(())?;
        let test = it.exit_test(body)?;
        let phis = body.phis(it.header);
        let counters = phis.iter().map(|&phi| it.counter(body, phi)).collect::<Option<_>>()?;
        let insts = body.insts(it.header);
        let others = insts[phis.len()..insts.len() - 1].iter().copied();
        let mut effects = others.filter(|&inst| !cx.is_speculatable(body, inst));
        let write = match [effects.next(), effects.next(), effects.next()] {
            [None, ..] => None,
            [Some(store), None, _] => Some(Write::of(cx, body, it, store, None)?),
            [load, Some(store), None] => Some(Write::of(cx, body, it, store, load)?),
            _ => return None,
        };
        let index_bits = cx.module.types().pointer_int().int_bits();
        let ExitTest { counter: Counter { next, step, .. }, tested, predicate, .. } = test;
        // A pointer that stepped over its limit would write past its object.
        let reaches_limit = match body.ty(tested) {
            Type::PTR => write.is_some() && step > 0 && step.unsigned_abs().is_power_of_two(),
            _ => step.unsigned_abs() == 1,
        };
        let fits = |counter: &Counter| body.ty(counter.phi).int_bits() <= index_bits;
        let idiom = Idiom { it, test, counters, write };
        let is_counted = predicate == IntPredicate::Ne && tested == next && reaches_limit;
        (is_counted && idiom.counters.iter().all(fits)).then_some(idiom)
    }

    fn replace(&self, cx: Context, body: &mut Body) {
        let it = self.it;
        let index = cx.module.types().pointer_int();
        let repeats = self.repeats(body, index);
        if let Some(Write { store, size, to, from }) = self.write {
            let turns = self.with_constant(body, Add, repeats, 1);
            let bytes = self.with_constant(body, Mul, turns, size as i64);
            let (stem, source, align) = match from {
                Source::Byte(byte) => ("memset", byte, None),
                Source::Number(byte) => ("memset", body.const_int(Type::I8, byte.into()), None),
                Source::Array(from) => ("memcpy", self.first(body, from, index), Some(from.align)),
            };
            let first = self.first(body, to, index);
            let call = transfer_call(cx.module, body, stem, [first, source, bytes]);
            body.arg_attrs_mut(call)[0].align = Some(to.align);
            body.arg_attrs_mut(call)[1].align = align;
            body.set_line(call, body.line(store));
            body.set_debug_loc(call, body.debug_loc(body.terminator(it.preheader)));
            insert_at_end(body, it.preheader, call);
            body.remove(store);
        }
        for &Counter { phi, start, step, .. } in &self.counters {
            let ty = body.ty(phi);
            let mut distance = self.with_constant(body, Mul, repeats, step);
            if ty.is_int() && ty != index {
                distance = it.emit_before(body, Op::Cast(CastOp::Trunc), ty, &[distance]);
            }
            let add = if ty.is_int() { Op::Binary(Add) } else { BYTE_OFFSET };
            let last = it.emit_before(body, add, ty, &[start, distance]);
            let edge = usize::from(body.targets(phi)[0] != it.preheader);
            body.operands_mut(phi)[edge] = last;
        }
        edges::fold_branch(body, it.latch, body.terminator(it.latch), it.exit);
    }

    fn with_constant(&self, body: &mut Body, op: BinaryOp, left: Value, right: i64) -> Value {
        let ty = body.ty(left);
        let right = body.const_int(ty, right);
        self.it.emit_before(body, Op::Binary(op), ty, &[left, right])
    }

    /// How often the latch goes back, as a number of the type `index`.
    fn repeats(&self, body: &mut Body, index: Type) -> Value {
        let ExitTest { counter: Counter { start, step, .. }, limit, .. } = self.test;
        let ends = if step > 0 { [limit, start] } else { [start, limit] };
        let ends = ends.map(|end| match body.ty(end) {
            Type::PTR => self.it.emit_before(body, Op::Cast(CastOp::PtrToInt), index, &[end]),
            _ => end,
        });
        let ty = body.ty(ends[0]);
        let distance = self.it.emit_before(body, Op::Binary(Sub), ty, &ends);
        let turns = self.with_constant(body, LShr, distance, step.trailing_zeros().into());
        let repeats = self.with_constant(body, Add, turns, -1);
        match ty == index {
            true => repeats,
            false => self.it.emit_before(body, Op::Cast(CastOp::ZExt), index, &[repeats]),
        }
    }

    fn first(&self, body: &mut Body, stream: Stream, index: Type) -> Value {
        let mut address = stream.base;
        if let Some((start, step)) = stream.index {
            address = self.it.emit_before(body, step, Type::PTR, &[address, start]);
        }
        let offset = body.const_int(index, stream.offset);
        self.it.emit_before(body, BYTE_OFFSET, Type::PTR, &[address, offset])
    }
}

impl Write {
    fn of(cx: Context, body: &Body, it: Loop, store: Value, load: Option<Value>) -> Option<Self> {
        let Op::Store(access) = body.op(store)? else { return None };
        let [value, address] = body.operand_array(store);
        let types = cx.module.types();
        let ty = body.ty(value);
        let size = types.store_size(ty);
        let is_whole = !ty.is_aggregate() && types.bit_size(ty) == 8 * size;
        let may_call = cx.program.may_call_memory_routines();
        (is_whole && may_call).then_some(())?;
        let from = match (load, body.op(value)) {
            (Some(load), Some(Op::Load(access))) if load == value => {
                Source::Array(Stream::of(cx, body, it, body.operands(load)[0], access, size)?)
            }
            (Some(_), _) => return None,
            _ if ty == Type::I8 && it.is_invariant(body, value) => Source::Byte(value),
            _ => Source::Number(repeated_byte(body, value, size)?),
        };
        Some(Write { store, size, to: Stream::of(cx, body, it, address, access, size)?, from })
    }
}

impl Stream {
    fn of(
        cx: Context,
        body: &Body,
        it: Loop,
        address: Value,
        access: MemAccess,
        size: u64,
    ) -> Option<Self> {
        let (Base::Value(moving), offset) = split_address(cx, body, address) else { return None };
        (access.is_plain() && body.ty(address) == Type::PTR).then_some(())?;
        let types = cx.module.types();
        let (base, index, step) = match (body.op(moving)?, body.operands(moving)) {
            (op @ Op::GetElementPtr { source }, &[base, phi]) if it.is_invariant(body, base) => {
                let counter =
                    it.counter(body, phi).filter(|_| body.ty(phi) == types.pointer_int())?;
                let step = counter.step.checked_mul(types.size_of(source).try_into().ok()?)?;
                (base, Some((counter.start, op)), step)
            }
            _ => it.counter(body, moving).map(|counter| (counter.start, None, counter.step))?,
        };
        (u64::try_from(step) == Ok(size)).then_some(Stream {
            base,
            index,
            offset,
            align: access.align,
        })
    }
}

/// The byte that each of the `size` bytes of a constant is.
fn repeated_byte(body: &Body, value: Value, size: u64) -> Option<u8> {
    let bits = match body.kind(value) {
        ValueKind::Zero if body.ty(value).address_space().is_none_or(|space| space == 0) => 0,
        ValueKind::Int(bits) => bits.into(),
        ValueKind::Float(bits) => bits,
        _ => return None,
    };
    let bytes = bits.to_le_bytes();
    bytes.iter().take(size as usize).all(|&byte| byte == bytes[0]).then_some(bytes[0])
}
