//! Turns one machine function into its share of the output.

use dagsmith_desc::Machine;
use dagsmith_ir::{Body, Module, Result, bail};
use dagsmith_mir::MachineFunction;

use crate::Options;

/// Emits functions. A thread keeps one, so that its buffers are allocated once.
#[derive(Default)]
pub struct FunctionEmitter {}

/// A function's code and tables, ready for [`ModuleWriter::add`](crate::ModuleWriter::add).
pub struct EmittedFunction {}

impl FunctionEmitter {
    /// Emits `function`, whose frame is lowered and whose IR is `body`.
    pub fn emit(&mut self, _: &Options, _: &Machine, _: &Module, _: &Body, _: &MachineFunction) -> Result<EmittedFunction> {
        bail!("this build has no emitter")
    }
}
