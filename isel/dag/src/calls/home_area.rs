//! A `byval` argument that starts in the home area: its first words travel in the registers whose
//! homes they are, and the callee stores them there to have the whole in one piece.

use dagsmith_desc::Reg;
use dagsmith_desc::cc::{Arg, CCState, Location, Passing, Spot};
use smallvec::SmallVec;

use super::nodes::read_live_in;
use super::{Builder, CallLowering};
use crate::graph::{Memory, Value};

/// The values of registers, each after the offset of its home.
pub(super) type Homed = SmallVec<[(u32, Value); 4]>;

/// The registers that carry the first words of `arg`, which is copied to `at`.
pub(super) fn carriers(state: &CCState, arg: &Arg, at: &Location) -> &'static [Reg] {
    let (Passing::Memory, Spot::Stack(offset)) = (at.passing, at.spot) else { return &[] };
    let word = state.machine().word().bytes();
    let rest = state.convention().home_area.get((offset / word) as usize..).unwrap_or_default();
    &rest[..rest.len().min(arg.size.div_ceil(word) as usize)]
}

impl<'a, B: Builder<'a>> CallLowering<'a, '_, B> {
    /// Reads the registers that carry words of the function's `byval` parameters.
    pub(super) fn read_carriers(&mut self, state: &CCState, parts: &[Arg]) -> Homed {
        let mut homed = Homed::new();
        if state.convention().home_area.is_empty() {
            return homed;
        }
        let word = self.machine.word();
        let (cx, dag) = self.builder.graph();
        let entry = cx.function.layout[0];
        for at in state.locations() {
            let Spot::Stack(offset) = at.spot else { continue };
            for (&reg, index) in carriers(state, &parts[at.arg as usize], at).iter().zip(0..) {
                homed
                    .push((offset + index * word.bytes(), read_live_in(cx, dag, entry, reg, word)));
            }
        }
        homed
    }

    pub(super) fn store_carriers(&mut self, homed: &Homed) {
        let word = self.machine.word().bytes();
        for &(offset, value) in homed {
            let address = self.argument_address(offset.into(), word);
            self.builder.store_node(value, address, Memory::aligned(word));
        }
    }
}
