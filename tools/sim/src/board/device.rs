//! What the simulator asks of a device.

use std::collections::VecDeque;
use std::ops::Range;

use dagsmith_desc::ByteOrder;

/// Something on the bus that is not memory.
///
/// A device is called only when the CPU accesses it or looks for interrupts. It does not tick: it
/// works out its state from [`Environment::cycle`], and says ahead when it will interrupt.
pub trait Device: Send {
    /// The addresses that it answers at.
    fn addresses(&self) -> Vec<Range<u64>>;

    /// Reads 1 to 8 bytes, all within one of its ranges. `None` is a bus error.
    fn read(&mut self, address: u64, bytes: u8, environment: &mut Environment) -> Option<u64>;

    /// Writes 1 to 8 bytes, all within one of its ranges. `None` is a bus error.
    fn write(
        &mut self,
        address: u64,
        bytes: u8,
        value: u64,
        environment: &mut Environment,
    ) -> Option<()>;

    /// When it asks for its interrupt, unless an access comes first.
    fn request(&self, _: &Environment) -> Request {
        Request::Never
    }

    /// Its count, if it is the clock that the CPU can read as a control register.
    fn time(&self, _: &Environment) -> Option<u64> {
        None
    }
}

/// When a device asks for an interrupt. It goes on asking until an access makes it stop.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
#[non_exhaustive]
pub enum Request {
    /// From this cycle on, which may have passed.
    At(u64),
    /// When more input comes.
    OnInput,
    /// Not by itself.
    Never,
}

/// What devices see of the world.
#[derive(Debug)]
#[non_exhaustive]
pub struct Environment {
    /// The cycles since the reset.
    pub cycle: u64,
    /// The CPU's byte order.
    pub byte_order: ByteOrder,
    /// What has been printed and not yet collected.
    pub output: Vec<u8>,
    /// What has been typed and not yet read.
    pub input: VecDeque<u8>,
    /// Whether nothing will be added to `input`.
    pub input_ended: bool,
}
