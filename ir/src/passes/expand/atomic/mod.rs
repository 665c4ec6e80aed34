//! Atomic operations that are no instruction of the machine.
//!
//! All operations on one object must agree on how they exclude each other, so the [`Mechanism`]
//! follows from the object's size and alignment alone, never from the operation. Each mechanism has
//! a compare-and-swap, and any operation that it lacks is a loop around that. A byte on a machine
//! that swaps only words is a [`Field`] of the word around it:
//!
//! ```text
//! atomicrmw nand ptr %p, i8 %x    =>          guess = load word
//!                                       loop: new   = guess, with nand(its field, x) in that field
//!                                             seen  = cmpxchg word, guess, new
//!                                             if seen != guess { guess = seen; goto loop }
//! ```

mod field;
mod library;

use self::field::Field;
use self::library::Library;
use super::Capabilities;
use crate::IntPredicate::{Eq, Ne, Uge};
use crate::passes::rewriter::{Rewriter, Turn, rewrite};
use crate::{
    BinaryOp, Body, InlineAsm, Intrinsic, MemAccess, Module, Op, Ordering, Result, RmwOp, Type,
    Value, bail,
};

/// What makes the operations on an object atomic.
#[derive(Clone, Copy)]
enum Mechanism {
    /// The machine's compare-and-swap of this many bits, which may be more than the object has.
    Instruction {
        bits: u32,
    },
    /// The target's assembly for a compare-and-swap of two words.
    DoubleWord {
        text: &'static str,
        constraints: &'static str,
    },
    Library(Library),
}

/// The memory of one atomic operation.
#[derive(Clone, Copy)]
struct Object {
    address: Value,
    bits: u32,
    access: MemAccess,
    /// The ordering of a compare-and-swap that fails.
    failure: Ordering,
    mechanism: Mechanism,
}

/// Expands the atomic operations that `machine` has no instruction for, and gives their number.
pub fn expand_atomics(module: &Module, body: &mut Body, machine: &dyn Capabilities) -> Result<u32> {
    let select = |body: &Body, inst| {
        let op = body.op(inst)?;
        let (address, ty, access) = match (op, body.operands(inst)) {
            (Op::Load(access), &[address]) => (address, body.ty(inst), access),
            (Op::Store(access), &[value, address])
            | (Op::AtomicRmw(_, access), &[address, value])
            | (Op::CmpXchg { access, .. }, &[address, value, _]) => {
                (address, body.ty(value), access)
            }
            _ => return None,
        };
        if access.ordering == Ordering::NotAtomic {
            return None;
        }
        let object = Object::new(machine, address, module.types().bit_size(ty) as u32, access);
        let is_native = object.is_plain_access_atomic(machine)
            && ty.is_scalar()
            && match op {
                Op::AtomicRmw(op, _) => machine.has_atomic_rmw(op, object.bits),
                Op::CmpXchg { .. } => machine.has_cmpxchg(object.bits),
                _ => true,
            };
        (!is_native).then_some((op, object))
    };
    rewrite(module, body, select, |out, (op, object)| {
        let is_instruction = matches!(object.mechanism, Mechanism::Instruction { .. });
        if !is_instruction && out.ty(object.address) != Type::PTR {
            bail!("an atomic operation of this size and alignment needs address space 0");
        }
        Ok(object.expand(out, machine, op))
    })
}

impl Object {
    fn new(machine: &dyn Capabilities, address: Value, bits: u32, access: MemAccess) -> Self {
        let is_aligned = access.align >= Rewriter::natural_align(bits);
        let covering =
            [8, 16, 32, 64].into_iter().find(|&it| it >= bits && machine.has_cmpxchg(it));
        let double_word = machine.double_word_cmpxchg().filter(|_| bits == 2 * machine.word_bits());
        let mechanism = match (covering, double_word) {
            _ if !is_aligned => Mechanism::Library(Library::Generic),
            (Some(bits), _) => Mechanism::Instruction { bits },
            (_, Some((text, constraints))) => Mechanism::DoubleWord { text, constraints },
            _ if bits <= machine.max_atomic_bits() => Mechanism::Library(Library::Sync),
            _ if bits <= machine.max_libcall_bits() => Mechanism::Library(Library::Sized),
            _ => Mechanism::Library(Library::Generic),
        };
        let ordering = access.ordering.max(Ordering::Monotonic);
        let failure = match ordering {
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcqRel => Ordering::Acquire,
            other => other,
        };
        Object { address, bits, access: MemAccess { ordering, ..access }, failure, mechanism }
    }

    fn ty(&self) -> Type {
        Type::int(self.bits)
    }

    fn is_plain_access_atomic(&self, machine: &dyn Capabilities) -> bool {
        self.access.align >= Rewriter::natural_align(self.bits)
            && self.bits <= machine.max_atomic_bits()
    }

    fn expand(mut self, out: &mut Rewriter, machine: &dyn Capabilities, op: Op) -> Option<Value> {
        let result = out.ty(out.origin);
        Some(match op {
            Op::Load(_) => {
                let bits = self.load(out, machine);
                out.with_bits(result, bits)
            }
            Op::Store(_) => {
                let [value] = out.operands();
                let bits = out.as_bits(value);
                self.store(out, machine, bits);
                return None;
            }
            Op::AtomicRmw(op, _) => {
                let [_, operand] = out.operands();
                let bits = self.update(out, machine, op, operand);
                out.with_bits(result, bits)
            }
            Op::CmpXchg { failure, .. } => {
                let [_, expected, new] = out.operands();
                let ty = out.ty(new);
                self.access.ordering = self.access.ordering.with_failure(failure);
                self.failure = failure;
                let expected = out.as_bits(expected);
                let new = out.as_bits(new);
                let old = self.compare_and_swap(out, machine, expected, new);
                let members = [out.with_bits(ty, old), out.icmp(Eq, old, expected)];
                out.aggregate(result, &members)
            }
            _ => unreachable!("`{}` is not atomic", op.name()),
        })
    }

    fn load(&self, out: &mut Rewriter, machine: &dyn Capabilities) -> Value {
        match self.mechanism {
            _ if self.is_plain_access_atomic(machine) => {
                out.load(self.ty(), self.address, self.access)
            }
            Mechanism::Library(library) => library.load(out, machine, self),
            _ => {
                let zero = out.constant(self.ty(), 0);
                self.compare_and_swap(out, machine, zero, zero)
            }
        }
    }

    fn store(&self, out: &mut Rewriter, machine: &dyn Capabilities, bits: Value) {
        match self.mechanism {
            _ if self.is_plain_access_atomic(machine) => out.store(bits, self.address, self.access),
            Mechanism::Library(library) => library.store(out, machine, self, bits),
            _ => _ = self.update(out, machine, RmwOp::Xchg, bits),
        }
    }

    /// The field that the object is, if the machine can only swap more than the object.
    fn as_field(&self, out: &mut Rewriter) -> Option<Field> {
        match self.mechanism {
            Mechanism::Instruction { bits } if bits > self.bits => {
                Some(Field::new(out, self, bits))
            }
            _ => None,
        }
    }

    /// Writes `new` if the object holds `expected`, and gives what it held. It never fails spuriously.
    fn compare_and_swap(
        &self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        expected: Value,
        new: Value,
    ) -> Value {
        if let Some(field) = self.as_field(out) {
            return field.compare_and_swap(out, machine, expected, new);
        }
        match self.mechanism {
            Mechanism::Instruction { .. } => {
                let op = Op::CmpXchg { access: self.access, failure: self.failure };
                let ty = out.types.tuple(&[self.ty(), Type::I1]);
                let pair = out.inst(op, ty, &[self.address, expected, new]);
                out.extract_value(pair, 0)
            }
            Mechanism::DoubleWord { text, constraints } => {
                let asm = InlineAsm {
                    text: text.into(),
                    constraints: constraints.into(),
                    side_effects: true,
                    ..InlineAsm::default()
                };
                self.swap_double_word(out, asm, expected, new)
            }
            Mechanism::Library(library) => {
                library.compare_and_swap(out, machine, self, expected, new)
            }
        }
    }

    fn swap_double_word(
        &self,
        out: &mut Rewriter,
        asm: InlineAsm,
        expected: Value,
        new: Value,
    ) -> Value {
        let half = self.bits / 2;
        let word = Type::int(half);
        let shifts = if out.module.data_layout().is_big_endian() { [half, 0] } else { [0, half] };
        let mut args = vec![self.address];
        for value in [expected, new] {
            for shift in shifts {
                let shifted = out.lshr(value, shift);
                args.push(out.zext(shifted, word));
            }
        }
        let callee = out.body.const_asm(asm);
        let pair = out.call_value(callee, out.types.tuple(&[word, word]), &args);
        let [first, second] = [0, 1].map(|index| {
            let part = out.extract_value(pair, index);
            let wide = out.zext(part, self.ty());
            out.shl(wide, shifts[index as usize])
        });
        out.or(first, second)
    }

    /// A first guess at what the object holds. It need not be atomic, since a swap checks it.
    fn guess(&self, out: &mut Rewriter) -> Value {
        let access = MemAccess { volatile: true, ..MemAccess::plain(self.access.align) };
        out.load(self.ty(), self.address, access)
    }

    /// Does `atomicrmw`, and gives the bits that the object held.
    fn update(
        &self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        op: RmwOp,
        operand: Value,
    ) -> Value {
        if let Mechanism::Library(library) = self.mechanism
            && let Some(old) = library.update(out, machine, self, op, operand)
        {
            return old;
        }
        let field = self.as_field(out);
        if let Some(old) = field.and_then(|field| field.update_bitwise(out, machine, op, operand)) {
            return old;
        }
        let whole = field.map_or(*self, |field| field.word);
        let first = whole.guess(out);
        let [seen] = out.do_while([first], |out, [guess]| {
            let old = field.map_or(guess, |field| field.extract(out, guess));
            let old = out.with_bits(out.ty(operand), old);
            let new = apply(out, op, old, operand);
            let new = out.as_bits(new);
            let new = field.map_or(new, |field| field.insert(out, guess, new));
            let seen = whole.compare_and_swap(out, machine, guess, new);
            Turn { next: [seen], repeats: out.icmp(Ne, seen, guess) }
        });
        field.map_or(seen, |field| field.extract(out, seen))
    }
}

/// What `atomicrmw` leaves in place of `old`.
fn apply(out: &mut Rewriter, op: RmwOp, old: Value, operand: Value) -> Value {
    let call = |out: &mut Rewriter, intrinsic| out.intrinsic(intrinsic, 1, &[old, operand]);
    match op {
        RmwOp::Xchg => operand,
        RmwOp::Add => out.add(old, operand),
        RmwOp::Sub => out.sub(old, operand),
        RmwOp::And => out.and(old, operand),
        RmwOp::Or => out.or(old, operand),
        RmwOp::Xor => out.xor(old, operand),
        RmwOp::FAdd => out.binary(BinaryOp::FAdd, old, operand),
        RmwOp::FSub => out.binary(BinaryOp::FSub, old, operand),
        RmwOp::Max => call(out, Intrinsic::SMax),
        RmwOp::Min => call(out, Intrinsic::SMin),
        RmwOp::UMax => call(out, Intrinsic::UMax),
        RmwOp::UMin => call(out, Intrinsic::UMin),
        RmwOp::FMax => call(out, Intrinsic::MaxNum),
        RmwOp::FMin => call(out, Intrinsic::MinNum),
        RmwOp::FMaximum => call(out, Intrinsic::Maximum),
        RmwOp::FMinimum => call(out, Intrinsic::Minimum),
        RmwOp::USubSat => call(out, Intrinsic::USubSat),
        RmwOp::Nand => {
            let both = out.and(old, operand);
            out.not(both)
        }
        RmwOp::UIncWrap => {
            let wraps = out.icmp(Uge, old, operand);
            let zero = out.constant(out.ty(old), 0);
            let next = out.add(old, 1);
            out.select(wraps, zero, next)
        }
        // Zero becomes the largest value, so one minimum covers both ways to wrap.
        RmwOp::UDecWrap => {
            let next = out.add(old, -1);
            out.integer_intrinsic(Intrinsic::UMin, next, operand)
        }
        RmwOp::USubCond => {
            let fits = out.icmp(Uge, old, operand);
            let difference = out.sub(old, operand);
            out.select(fits, difference, old)
        }
    }
}

impl Ordering {
    /// The weakest ordering of a `cmpxchg` that is this one when it succeeds, and `failure` when it fails.
    pub fn with_failure(self, failure: Ordering) -> Ordering {
        match (self, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            _ => self.max(failure),
        }
    }
}
