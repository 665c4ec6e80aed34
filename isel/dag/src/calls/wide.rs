//! Parameters and results that other compilers pass in registers of 512 bits.
//!
//! The lower half of such a vector is placed as a `v256` would be. Its upper half is in the register
//! that [`WideRegisters::upper`] names, from the function's first instruction to its last: the pass
//! `split-wide-registers` moves it there and back. Only the callee's side is done. A call that passes
//! such a vector to a function which is not local is refused.

use dagsmith_desc::cc::{Location, Spot, WideRegisters};
use dagsmith_desc::{Reg, Ty};
use dagsmith_ir::{CallConv, Type};
use dagsmith_mir::Properties;

use super::nodes::read_live_in;
use super::{Builder, CallLowering};
use crate::graph::Value;

const WIDE_BITS: u64 = 512;

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Checks a parameter or the result of the function itself, and says whether it travels in one wide
    /// register.
    #[inline]
    pub(super) fn own_is_wide(&mut self, ty: Type) -> bool {
        if ty.is_vector() && self.fills_wide_register(ty) {
            let properties = Properties::HAS_WIDE_SIGNATURE | Properties::PASSES_WIDE_VECTORS;
            self.function().properties |= properties;
            return true;
        }
        self.check_vector_width(ty, Some(self.body.function()));
        false
    }

    fn fills_wide_register(&mut self, ty: Type) -> bool {
        let module = self.module;
        let id = self.body.function();
        let types = module.types();
        if types.bit_size(ty) != WIDE_BITS
            || module.global(id).linkage.is_local()
            || self.machine.target().hooks.lowering.wide_registers.is_none()
            || self.machine.check_vector_width(module, id, ty).is_ok()
        {
            return false;
        }
        let lane = self.builder.scalar_ty(types.scalar(ty));
        let count = types.lanes(ty).expect("it is a vector");
        let function = self.ir_function();
        // Below this width, LLVM's choice of registers depends on how the function is tuned.
        let legal_width = module.attrs(function.attrs).string("min-legal-vector-width");
        self.machine.vector_parts(lane, count).parts(lane, count) == (Ty::v256, 2)
            && legal_width.is_none_or(|width| width.parse().is_ok_and(|it: u64| it >= WIDE_BITS))
            && function.conv == CallConv::C
            && !self.ir_signature().variadic
            && !self.builder.facts().has_musttail
    }

    /// The register with the upper half of the wide vector whose lower half is `at`.
    pub(super) fn upper_register(&mut self, at: &Location) -> Option<Reg> {
        let wide: &WideRegisters = self.machine.target().hooks.lowering.wide_registers?;
        let Spot::Reg(reg) = at.spot else {
            self.builder.refuse(format!(
                "a vector of {WIDE_BITS} bits cannot come from another module on the stack"
            ));
            return None;
        };
        wide.upper(reg)
    }

    /// Reads the upper half of the wide parameter whose lower half is the part numbered `part`.
    pub(super) fn read_upper_half(&mut self, part: usize, locations: &[Location]) -> Value {
        let at = locations.iter().find(|at| at.arg as usize == part).expect("each part is placed");
        let reg = self.upper_register(at);
        let (cx, dag) = self.builder.graph();
        let entry = cx.function.layout[0];
        match reg {
            Some(reg) => read_live_in(cx, dag, entry, reg, Ty::v256),
            None => dag.undef(Ty::v256),
        }
    }
}
