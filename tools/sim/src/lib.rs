//! The tools that follow from a target's description, for a CPU that has none of its own.
//!
//! [`link`] joins objects and the runtime into an [`Image`], which is written for a memory or run by
//! the [`Simulator`]. [`disassemble`] lists the code of an object or an image.

mod board;
mod debug;
mod disassemble;
mod elf;
mod image;
mod link;
mod page_zero;
mod runtime;
mod simulator;

pub use board::{Board, Device, Environment, Request};
pub use debug::{DebugError, Debugger, Ending, GdbServer, Prompt, Terminal};
pub use disassemble::disassemble;
pub use elf::{is_elf, is_linked, machine_of};
pub use image::{Image, ImageFormat, MemoryKind};
pub use link::{Include, Input, Layout, Script, first_member, is_archive, link, link_with_map};
pub use runtime::{headers, mark_float_output, runtime_symbols};
pub use simulator::{Cause, Fault, MemoryAccess, Profile, Retired, Simulator, Trap};

/// Why objects cannot be read or linked, or an image cannot be written.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{0}")]
pub struct LinkError(String);

type Result<T = ()> = std::result::Result<T, LinkError>;

impl From<object::Error> for LinkError {
    fn from(error: object::Error) -> LinkError {
        LinkError(format!("not a sound ELF file: {error}"))
    }
}

/// Returns a [`LinkError`] with a formatted message.
macro_rules! bail {
    ($($message:tt)+) => { return Err($crate::LinkError(format!($($message)+))) };
}
use bail;

/// A store to this address, which is cut to the width of a pointer, prints its low byte.
const CONSOLE_PORT: i64 = -16;
/// A store to this address ends the program, with its low byte as the status.
pub const EXIT_PORT: i64 = -8;

/// The image address at which the memory for data ends, and the two ports are.
fn ports(machine: &dagsmith_desc::Machine) -> u64 {
    machine.data_address(CONSOLE_PORT as u64)
}

/// The most bytes of memory that an image may ask for, and of a flat file.
const MAX_MEMORY: u64 = 1 << 30;
