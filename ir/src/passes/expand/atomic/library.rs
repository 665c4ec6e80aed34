//! Atomic operations as calls to the runtime library.

use super::Object;
use crate::passes::Capabilities;
use crate::passes::rewriter::Rewriter;
use crate::{Op, Ordering, RmwOp, Type, Value};

/// A family of functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Library {
    /// `__sync_fetch_and_add_4` and the like. They take no lock, so they mix with plain loads and stores.
    Sync,
    /// libatomic's `__atomic_fetch_add_4` and the like, for an aligned object.
    Sized,
    /// libatomic's `__atomic_load` and the like, which take a size, and values in memory.
    Generic,
}

impl Library {
    pub fn load(self, out: &mut Rewriter, machine: &dyn Capabilities, object: &Object) -> Value {
        let order = c_ordering(out, machine, object.access.ordering);
        if self == Library::Sized {
            return call_sized(out, "__atomic_load", object, object.ty(), &[order]);
        }
        let (result, access) = out.slot(object.ty(), 0);
        call_generic(out, "__atomic_load", object, Type::VOID, &[result, order]);
        out.load(object.ty(), result, access)
    }

    pub fn store(
        self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        object: &Object,
        bits: Value,
    ) {
        let order = c_ordering(out, machine, object.access.ordering);
        if self == Library::Sized {
            call_sized(out, "__atomic_store", object, Type::VOID, &[bits, order]);
        } else {
            let value = spill(out, bits, 0);
            call_generic(out, "__atomic_store", object, Type::VOID, &[value, order]);
        }
    }

    /// Gives what the object held.
    pub fn compare_and_swap(
        self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        object: &Object,
        expected: Value,
        new: Value,
    ) -> Value {
        const NAME: &str = "__atomic_compare_exchange";
        let ty = object.ty();
        if self == Library::Sync {
            return call_sized(out, "__sync_val_compare_and_swap", object, ty, &[expected, new]);
        }
        let success = c_ordering(out, machine, object.access.ordering);
        let failure = c_ordering(out, machine, object.failure);
        // The function overwrites the expected value with the one that it found.
        let (seen, access) = out.slot(ty, 0);
        out.store(expected, seen, access);
        if self == Library::Sized {
            call_sized(out, NAME, object, Type::I1, &[seen, new, success, failure]);
        } else {
            let new = spill(out, new, 1);
            call_generic(out, NAME, object, Type::I1, &[seen, new, success, failure]);
        }
        out.load(ty, seen, access)
    }

    /// Does `atomicrmw` with one call, if there is a function for `op`, and gives the old bits.
    pub fn update(
        self,
        out: &mut Rewriter,
        machine: &dyn Capabilities,
        object: &Object,
        op: RmwOp,
        operand: Value,
    ) -> Option<Value> {
        use RmwOp::{Add, And, Nand, Or, Sub, Xchg, Xor};
        let name = match (self, op) {
            (Library::Sync, Xchg) => "__sync_lock_test_and_set".into(),
            (Library::Sized, Xchg) => "__atomic_exchange".into(),
            (Library::Sync, Add | Sub | And | Or | Xor | Nand) => {
                format!("__sync_fetch_and_{}", op.name())
            }
            (Library::Sized, Add | Sub | And | Or | Xor | Nand) => {
                format!("__atomic_fetch_{}", op.name())
            }
            _ => return None,
        };
        let mut args = vec![out.as_bits(operand)];
        if self == Library::Sized {
            args.push(c_ordering(out, machine, object.access.ordering));
        } else if op == Xchg && object.access.ordering.is_release() {
            // Alone among the `__sync` functions, it only acquires.
            out.inst(Op::Fence(object.access.ordering, object.access.scope), Type::VOID, &[]);
        }
        Some(call_sized(out, &name, object, object.ty(), &args))
    }
}

/// Calls `STEM_SIZE(address, rest...)`.
fn call_sized(out: &mut Rewriter, stem: &str, object: &Object, ty: Type, rest: &[Value]) -> Value {
    out.libcall(format!("{stem}_{}", object.bits / 8), ty, &[&[object.address], rest].concat())
}

/// Calls `NAME(size, address, rest...)`.
fn call_generic(out: &mut Rewriter, name: &str, object: &Object, ty: Type, rest: &[Value]) {
    let size = out.constant(out.types.pointer_int(), object.bits / 8);
    out.libcall(name.into(), ty, &[&[size, object.address], rest].concat());
}

/// The address of the slot `number`, which now holds `value`.
fn spill(out: &mut Rewriter, value: Value, number: u8) -> Value {
    let (slot, access) = out.slot(out.ty(value), number);
    out.store(value, slot, access);
    slot
}

/// An ordering as C's `memory_order`.
fn c_ordering(out: &mut Rewriter, machine: &dyn Capabilities, ordering: Ordering) -> Value {
    let number = match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => 0,
        Ordering::Acquire => 2,
        Ordering::Release => 3,
        Ordering::AcqRel => 4,
        Ordering::SeqCst => 5,
    };
    out.constant(Type::int(machine.int_bits()), number)
}
