//! Atomic operations: the machine's own where it has them, a compare-and-swap loop where it has
//! that, and otherwise the `__atomic` library.

use dagsmith_desc::cc::Extend;
use dagsmith_desc::{Op, Ty};
use dagsmith_ir::{self as ir, MemAccess, Ordering, RmwOp, SyncScope, Type};

use super::DagBuilder;
use super::memory::{bytes_of, memory_of};
use super::values::Held;
use crate::calls::is_big_endian;
use crate::{Memory, Node, Value};

/// The memory of one atomic operation.
#[derive(Clone, Copy)]
struct Cell {
    /// The integer type of its size.
    ty: Ty,
    access: MemAccess,
    /// The type of the machine's compare-and-swap that covers it; `None` if the library must do it.
    unit: Option<Ty>,
}

/// Where a narrow cell lies in the unit around it.
#[derive(Clone, Copy)]
struct Field {
    address: Held,
    shift: Held,
    mask: Held,
}

impl DagBuilder<'_> {
    fn cell(&self, ty: Ty, access: MemAccess) -> Cell {
        let ty = Ty::int(8 * ty.bytes());
        let covers =
            |&unit: &Ty| unit.bits() >= ty.bits() && self.has_atomic(Op::atomic_cmpxchg, unit);
        let unit = [Ty::i8, Ty::i16, Ty::i32, Ty::i64].into_iter().find(covers);
        Cell { ty, access, unit: unit.filter(|_| self.is_lock_free(ty, access)) }
    }

    fn is_lock_free(&self, ty: Ty, access: MemAccess) -> bool {
        ty.bytes().is_power_of_two()
            && ty.bytes() <= bytes_of(access.align)
            && ty.bits() <= (self.machine.target().hooks.max_atomic_bits)(self.machine)
    }

    fn has_atomic(&self, op: Op, ty: Ty) -> bool {
        let register = crate::Parts::of(self.machine, ty);
        register.count == 1 && self.machine.rules().supports(op, register.ty, ty)
    }

    /// One of the machine's atomic operators on a `ty` in memory. The address is the last operand.
    fn atomic(&mut self, op: Op, ty: Ty, operands: &[Value], ordering: Ordering) -> Value {
        let order = self.dag.constant(self.word, ordering.max(Ordering::Monotonic) as i64);
        let mut all = smallvec::SmallVec::<[Value; 5]>::from_slice(operands);
        all.extend([order, self.effect_chain()]);
        let memory = Memory { volatile: true, ..Memory::aligned(ty.bytes().max(1)) };
        let result = if matches!(op, Op::atomic_store | Op::fence) { Ty::none } else { ty };
        let node = self
            .dag
            .add(Node::new(op, result).with_suffix(ty).with_payload(memory.payload()), &all);
        self.chain = node.chain();
        node.value()
    }

    pub(super) fn build_fence(&mut self, ordering: Ordering, scope: SyncScope) {
        match scope {
            SyncScope::System => _ = self.atomic(Op::fence, Ty::none, &[], ordering),
            SyncScope::SingleThread => self.compiler_barrier(),
        }
    }

    pub(super) fn build_atomic_load(&mut self, inst: ir::Value, address: Value, access: MemAccess) {
        if !self.body.ty(inst).is_scalar() {
            return self.fail("an atomic access to a vector is not supported");
        }
        let ty = self.ty(self.body.ty(inst));
        let (cell, ordering) = (self.cell(ty, access), access.ordering);
        let bits = if !self.is_lock_free(cell.ty, access) {
            self.library_atomic("load", cell, address, None)
        } else if self.has_atomic(Op::atomic_load, cell.ty) {
            self.atomic(Op::atomic_load, cell.ty, &[address], ordering)
        } else {
            if ordering == Ordering::SeqCst {
                self.build_fence(ordering, access.scope);
            }
            let bits = self.load(cell.ty, address, Memory { volatile: true, ..memory_of(access) });
            if ordering.is_acquire() {
                self.build_fence(Ordering::Acquire, access.scope);
            }
            bits
        };
        let value = self.out_of_cell(bits, ty);
        self.define(inst, value);
    }

    pub(super) fn build_atomic_store(
        &mut self,
        value: ir::Value,
        address: Value,
        access: MemAccess,
    ) {
        if !self.body.ty(value).is_scalar() {
            return self.fail("an atomic access to a vector is not supported");
        }
        let value = self.value(value);
        let (cell, ordering) = (self.cell(self.dag.ty(value), access), access.ordering);
        let bits = self.for_cell(value, cell);
        if !self.is_lock_free(cell.ty, access) {
            self.library_atomic("store", cell, address, Some(bits));
        } else if self.has_atomic(Op::atomic_store, cell.ty) {
            self.atomic(Op::atomic_store, cell.ty, &[bits, address], ordering);
        } else {
            if ordering.is_release() {
                self.build_fence(Ordering::Release, access.scope);
            }
            self.store(bits, address, Memory { volatile: true, ..memory_of(access) });
            // Code that loads with an acquiring instruction and no fence before it relies on this.
            if ordering == Ordering::SeqCst {
                self.build_fence(ordering, access.scope);
            }
        }
    }

    fn for_cell(&mut self, value: Value, cell: Cell) -> Value {
        let bits = self.bitcast(value, self.dag.ty(value).as_int());
        self.resize(bits, cell.ty, Extend::Zero)
    }

    fn out_of_cell(&mut self, bits: Value, ty: Ty) -> Value {
        let bits = self.resize(bits, ty.as_int(), Extend::Any);
        self.bitcast(bits, ty)
    }

    pub(super) fn build_cmpxchg(
        &mut self,
        inst: ir::Value,
        mut access: MemAccess,
        failure: Ordering,
    ) {
        let [address, expected, new] =
            self.body.operand_array(inst).map(|operand| self.value(operand));
        access.ordering = match (access.ordering, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (success, _) => success.max(failure),
        };
        let ty = self.dag.ty(new);
        let cell = self.cell(ty, access);
        let [expected, new] = [expected, new].map(|value| self.for_cell(value, cell));
        let held = self.export(expected, Extend::Any);
        let old = match cell.unit {
            Some(unit) if unit != cell.ty => {
                self.narrow_cmpxchg(cell, unit, address, [expected, new])
            }
            _ => self.swap_if_equal(cell, address, [expected, new]),
        };
        let expected = self.import(held);
        let scalars = [self.out_of_cell(old, ty), self.compare(Op::seteq, old, expected)];
        self.define_scalars(inst, &scalars);
    }

    /// A compare-and-swap of a whole unit, or by the library. It gives what was in memory.
    fn swap_if_equal(&mut self, cell: Cell, address: Value, [expected, new]: [Value; 2]) -> Value {
        if let Some(unit) = cell.unit {
            return self.atomic(
                Op::atomic_cmpxchg,
                unit,
                &[expected, new, address],
                cell.access.ordering,
            );
        }
        let on_failure = match cell.access.ordering {
            Ordering::Release => Ordering::Monotonic,
            Ordering::AcqRel => Ordering::Acquire,
            other => other,
        };
        let (slot, memory) = self.spill(cell.ty, Some(expected));
        let [success, failure] =
            [cell.access.ordering, on_failure].map(|ordering| self.c_ordering(ordering));
        if self.has_sized_function(cell) {
            let name = format!("__atomic_compare_exchange_{}", cell.ty.bytes());
            let call =
                self.runtime(name, &[address, slot, new, success, failure], false, Type::VOID);
            self.make_call(call);
        } else {
            let (size, (new, _)) = (
                self.dag.constant(self.pointer, cell.ty.bytes().into()),
                self.spill(cell.ty, Some(new)),
            );
            self.call_runtime(
                "__atomic_compare_exchange",
                &[size, address, slot, new, success, failure],
                Type::VOID,
            );
        }
        self.load(cell.ty, slot, memory)
    }

    fn field(&mut self, cell: Cell, unit: Ty, address: Value) -> Field {
        let last = i64::from(unit.bytes()) - 1;
        let (aligned, byte) =
            (self.with_number(Op::and, address, !last), self.with_number(Op::and, address, last));
        let mut byte = self.resize(byte, unit, Extend::Zero);
        if is_big_endian(self.machine) {
            byte = self.with_number(Op::xor, byte, (unit.bytes() - cell.ty.bytes()).into());
        }
        let (shift, ones) =
            (self.with_number(Op::shl, byte, 3), self.dag.constant(unit, cell.ty.mask() as i64));
        let mask = self.binary(Op::shl, ones, shift);
        let [address, shift, mask] =
            [aligned, shift, mask].map(|value| self.export(value, Extend::Any));
        Field { address, shift, mask }
    }

    fn read_field(&mut self, field: Field, whole: Value, ty: Ty) -> Value {
        let shift = self.import(field.shift);
        let low = self.binary(Op::srl, whole, shift);
        self.resize(low, ty, Extend::Any)
    }

    /// `whole` with `value` in the field.
    fn write_field(&mut self, field: Field, whole: Value, value: Value) -> Value {
        let (shift, mask) = (self.import(field.shift), self.import(field.mask));
        let (wide, others) =
            (self.resize(value, field.mask.ty, Extend::Zero), self.with_number(Op::xor, mask, -1));
        let (placed, kept) =
            (self.binary(Op::shl, wide, shift), self.binary(Op::and, whole, others));
        self.binary(Op::or, kept, placed)
    }

    /// Tries again for as long as the swap fails only because the cell's neighbours have changed.
    fn narrow_cmpxchg(
        &mut self,
        cell: Cell,
        unit: Ty,
        address: Value,
        values: [Value; 2],
    ) -> Value {
        let (field, values) =
            (self.field(cell, unit, address), values.map(|value| self.export(value, Extend::Any)));
        let address = self.import(field.address);
        let first =
            self.load(unit, address, Memory { volatile: true, ..Memory::aligned(unit.bytes()) });
        let [seen] = self.build_loop([first], |this, [guess]| {
            let (address, [expected, new]) =
                (this.import(field.address), values.map(|held| this.import(held)));
            let wholes = [expected, new].map(|value| this.write_field(field, guess, value));
            let seen = this.swap_if_equal(cell, address, wholes);
            let own = this.read_field(field, seen, cell.ty);
            let (failed, matched) =
                (this.compare(Op::setne, seen, wholes[0]), this.compare(Op::seteq, own, expected));
            ([seen], this.binary(Op::and, failed, matched))
        });
        let seen = self.import(seen);
        self.read_field(field, seen, cell.ty)
    }

    pub(super) fn build_rmw(&mut self, inst: ir::Value, op: RmwOp, access: MemAccess) {
        if !self.body.ty(inst).is_scalar() {
            return self.fail("an atomic access to a vector is not supported");
        }
        let [address, value] = self.body.operand_array(inst).map(|operand| self.value(operand));
        let ty = self.dag.ty(value);
        let cell = self.cell(ty, access);
        let (operator, name) = native_rmw(op);
        let old = match (operator, name) {
            (Some(operator), _)
                if self.is_lock_free(cell.ty, access) && self.has_atomic(operator, cell.ty) =>
            {
                let mut bits = self.for_cell(value, cell);
                if op == RmwOp::Sub {
                    let zero = self.dag.constant(cell.ty, 0);
                    bits = self.binary(Op::sub, zero, bits);
                }
                self.atomic(operator, cell.ty, &[bits, address], access.ordering)
            }
            (_, Some(name)) if cell.unit.is_none() && self.has_sized_function(cell) => {
                let bits = self.for_cell(value, cell);
                self.library_atomic(name, cell, address, Some(bits))
            }
            _ => self.rmw_loop(op, cell, address, value),
        };
        let old = self.out_of_cell(old, ty);
        self.define(inst, old);
    }

    fn rmw_loop(&mut self, op: RmwOp, cell: Cell, address: Value, value: Value) -> Value {
        let unit = cell.unit.unwrap_or(cell.ty);
        let field = (unit != cell.ty).then(|| self.field(cell, unit, address));
        let address =
            field.map_or_else(|| self.export(address, Extend::Any), |field| field.address);
        let (operand, at) = (self.export(value, Extend::Any), self.import(address));
        let align = if field.is_some() { unit.bytes() } else { bytes_of(cell.access.align) };
        let first = self.load(unit, at, Memory { volatile: true, ..Memory::aligned(align) });
        let [seen] = self.build_loop([first], |this, [guess]| {
            let old = field.map_or(guess, |field| this.read_field(field, guess, cell.ty));
            let (old, operand) = (this.out_of_cell(old, operand.ty), this.import(operand));
            let new = this.updated(op, old, operand);
            let (new, address) = (this.for_cell(new, cell), this.import(address));
            let new = field.map_or(new, |field| this.write_field(field, guess, new));
            let seen = this.swap_if_equal(cell, address, [guess, new]);
            ([seen], this.compare(Op::setne, seen, guess))
        });
        let seen = self.import(seen);
        field.map_or(seen, |field| self.read_field(field, seen, cell.ty))
    }

    /// What `atomicrmw` leaves in place of `old`.
    fn updated(&mut self, op: RmwOp, old: Value, operand: Value) -> Value {
        let simple = match op {
            RmwOp::Xchg => return operand,
            RmwOp::Add => Op::add,
            RmwOp::Sub => Op::sub,
            RmwOp::And => Op::and,
            RmwOp::Or => Op::or,
            RmwOp::Xor => Op::xor,
            RmwOp::Max => Op::smax,
            RmwOp::Min => Op::smin,
            RmwOp::UMax => Op::umax,
            RmwOp::UMin => Op::umin,
            RmwOp::FAdd => Op::fadd,
            RmwOp::FSub => Op::fsub,
            RmwOp::FMax => Op::fmaxnum,
            RmwOp::FMin => Op::fminnum,
            RmwOp::FMaximum => Op::fmaximum,
            RmwOp::FMinimum => Op::fminimum,
            RmwOp::USubSat => Op::usubsat,
            RmwOp::Nand => {
                let both = self.binary(Op::and, old, operand);
                return self.with_number(Op::xor, both, -1);
            }
            RmwOp::UIncWrap => {
                let (wraps, next) =
                    (self.compare(Op::setuge, old, operand), self.with_number(Op::add, old, 1));
                let zero = self.zero(self.dag.ty(old));
                return self.select(wraps, zero, next);
            }
            // Zero becomes the largest value, so one minimum covers both ways to wrap.
            RmwOp::UDecWrap => {
                let next = self.with_number(Op::add, old, -1);
                return self.binary(Op::umin, next, operand);
            }
            RmwOp::USubCond => {
                let (fits, rest) =
                    (self.compare(Op::setuge, old, operand), self.binary(Op::sub, old, operand));
                return self.select(fits, rest, old);
            }
        };
        self.binary(simple, old, operand)
    }

    fn has_sized_function(&self, cell: Cell) -> bool {
        let bytes = cell.ty.bytes();
        bytes.is_power_of_two()
            && bytes <= bytes_of(cell.access.align)
            && bytes <= (2 * self.word.bytes()).max(8)
    }

    fn c_ordering(&mut self, ordering: Ordering) -> Value {
        let number = if ordering <= Ordering::Monotonic { 0 } else { ordering as i64 - 1 };
        self.dag.constant(self.c_int(), number)
    }

    /// A slot for a `ty`, which holds `value` if there is one.
    fn spill(&mut self, ty: Ty, value: Option<Value>) -> (Value, Memory) {
        let memory =
            Memory::aligned(ty.bytes().next_power_of_two().min(self.machine.abi().c.stack_align));
        let slot = self.temporary(ty.bytes().into(), memory.align);
        value.into_iter().for_each(|value| self.store(value, slot, memory));
        (slot, memory)
    }

    /// Calls `__atomic_NAME`. A cell without a function of its size is only loaded or stored.
    fn library_atomic(
        &mut self,
        name: &str,
        cell: Cell,
        address: Value,
        value: Option<Value>,
    ) -> Value {
        let order = self.c_ordering(cell.access.ordering);
        if self.has_sized_function(cell) {
            let args: Vec<Value> =
                [Some(address), value, Some(order)].into_iter().flatten().collect();
            let result = if name == "store" { Type::VOID } else { Type::int(cell.ty.bits()) };
            let call =
                self.runtime(format!("__atomic_{name}_{}", cell.ty.bytes()), &args, false, result);
            return self.make_call(call).first().copied().unwrap_or(Value::NONE);
        }
        let (size, (slot, memory)) =
            (self.dag.constant(self.pointer, cell.ty.bytes().into()), self.spill(cell.ty, value));
        self.call_runtime(format!("__atomic_{name}"), &[size, address, slot, order], Type::VOID);
        self.load(cell.ty, slot, memory)
    }
}

/// The operator and the library function that do `op`. A difference adds the negation.
fn native_rmw(op: RmwOp) -> (Option<Op>, Option<&'static str>) {
    match op {
        RmwOp::Xchg => (Some(Op::atomic_swap), Some("exchange")),
        RmwOp::Add => (Some(Op::atomic_add), Some("fetch_add")),
        RmwOp::Sub => (Some(Op::atomic_add), Some("fetch_sub")),
        RmwOp::And => (Some(Op::atomic_and), Some("fetch_and")),
        RmwOp::Or => (Some(Op::atomic_or), Some("fetch_or")),
        RmwOp::Xor => (Some(Op::atomic_xor), Some("fetch_xor")),
        RmwOp::Nand => (None, Some("fetch_nand")),
        RmwOp::Max => (Some(Op::atomic_smax), None),
        RmwOp::Min => (Some(Op::atomic_smin), None),
        RmwOp::UMax => (Some(Op::atomic_umax), None),
        RmwOp::UMin => (Some(Op::atomic_umin), None),
        _ => (None, None),
    }
}
