//! The greedy register allocator of dagsmith, and its checker.

mod observe;
mod options;

use dagsmith_desc::Machine;
use dagsmith_mir::{MachineFunction, Origin};

pub use observe::{Chart, ChartInterval, Observer, Place, Row};
pub use options::{Error, Options, Parts, Stats};

/// Allocates registers. A thread keeps one, so that its buffers are allocated once.
#[derive(Default)]
pub struct Allocator {}

impl Allocator {
    /// Takes `function` from SSA form to `Stage::Allocated`.
    pub fn allocate(
        &mut self,
        _machine: &Machine,
        _function: &mut MachineFunction,
        _options: Options,
        _observer: Option<&mut dyn Observer>,
    ) -> Result<Stats, Error> {
        Err(Error { origin: Origin::NONE, message: "register allocation is not available".into() })
    }
}
