//! The attributes of the IR call that an instruction came from, such as `nomerge`.
//!
//! A call, a trap, inline assembly and the library call for an intrinsic all come from IR calls, by
//! different paths through selection. So machine IR does not copy these attributes: a pass looks
//! them up by the instruction's [`Origin`](crate::Origin), and only when it is about to act.

use dagsmith_desc::Effects;
use dagsmith_ir::{Body, FnFlags, Module, Value};

use crate::MachineInst;

/// Answers for the instructions of one function.
#[derive(Clone, Copy)]
pub struct CallAttributes<'a> {
    module: &'a Module,
    body: &'a Body,
}

impl<'a> CallAttributes<'a> {
    /// For the function whose IR is `body`.
    pub fn new(module: &'a Module, body: &'a Body) -> Self {
        CallAttributes { module, body }
    }

    /// Whether `inst` must keep an address of its own, apart from instructions that equal it.
    pub(super) fn forbids_merging(self, inst: &MachineInst) -> bool {
        self.of(inst).intersects(FnFlags::NOMERGE | FnFlags::CONVERGENT)
    }

    /// Whether `inst` must stand in the code only once.
    pub(super) fn forbids_copying(self, inst: &MachineInst) -> bool {
        self.of(inst).intersects(FnFlags::NODUPLICATE | FnFlags::CONVERGENT)
    }

    fn of(self, inst: &MachineInst) -> FnFlags {
        let index = inst.origin.0 as usize;
        if !inst.has(Effects::CALL | Effects::OPAQUE | Effects::MAY_TRAP)
            || index >= self.body.value_count()
        {
            return FnFlags::empty();
        }
        let call = self.body.call(Value::from_index(index));
        call.map_or(FnFlags::empty(), |call| call.flags(self.module))
    }
}
