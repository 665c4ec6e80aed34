//! Takes a function's blocks through the phases of selection.

use dagsmith_ir::{Result, bail};
use dagsmith_mir::MachineFunction;

use crate::{Input, Observer, Times};

/// Selects instructions. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub struct Selector {
    times: Times,
}

impl Selector {
    /// Writes the machine IR of `input` to `function`, which is cleared first.
    pub fn select(&mut self, _input: Input, _function: &mut MachineFunction, _observer: Option<&mut dyn Observer>) -> Result<()> {
        bail!("this build has no DAG builder")
    }

    /// The time that each phase has taken since the last call.
    pub fn take_times(&mut self) -> Times {
        std::mem::take(&mut self.times)
    }
}
