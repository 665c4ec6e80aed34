//! The ways in which a program stops.

use dagsmith_desc::control::Exception;

use super::Simulator;

/// Why a program stopped before it was done.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[error("{cause}, at {place}")]
#[non_exhaustive]
pub struct Fault {
    /// What happened.
    pub cause: Cause,
    /// The address of the instruction.
    pub pc: u64,
    /// That address with its symbol, and the instruction.
    place: String,
}

/// What stops a program. An exception does only if the program has no handler for it.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// It has executed as many instructions as it may. With a higher limit, it goes on.
    #[error("the program is still running after {0} instructions")]
    Limit(u64),
    /// It waits for an interrupt that only more input can bring. With that, it goes on.
    #[error("the program waits for input")]
    AwaitsInput,
    /// It waits for an interrupt, and no device will ask for one that is not masked.
    #[error("the program waits for an interrupt that cannot come")]
    Asleep,
    /// It read an address at which there is no memory.
    #[error("a read of {0:#x}, where there is no memory")]
    BadRead(u64),
    /// It wrote to read-only memory, or where there is none.
    #[error("a write to {0:#x}, where there is no writable memory")]
    BadWrite(u64),
    /// It accessed an address that the CPU needs aligned.
    #[error("a misaligned access to {0:#x}")]
    Misaligned(u64),
    /// It jumped out of its memory, or to a misaligned address.
    #[error("a jump to {0:#x}, where there is no code")]
    BadJump(u64),
    /// It reached bytes that are no instruction of this machine; these are the first of them.
    #[error("the bytes {0:02x?} are no instruction of this CPU")]
    BadOpcode(Vec<u8>),
    /// It accessed a control register that the CPU lacks, or wrote a read-only one.
    #[error("an access to the control register {0:#x}, which this CPU does not allow")]
    BadControlRegister(u64),
    /// It reached an instruction whose semantics the target does not declare.
    #[error("the instruction has no semantics to simulate")]
    Opaque,
    /// It set bits of this control register whose effect the simulator lacks.
    #[error("that value of `{0}` is not simulated")]
    Unsimulated(&'static str),
    /// It reached a trap or a breakpoint.
    #[error("a trap")]
    Trap,
    /// It read the register of this name while a result was on its way there.
    #[error("a read of {0} before its late result has arrived")]
    EarlyRead(&'static str),
    /// It wrote the register of this name while an earlier instruction had yet to write or read it.
    #[error("a write to {0} before an earlier instruction is done with it")]
    EarlyWrite(&'static str),
    /// It reached a jump in the delay slot of another.
    #[error("a jump in a delay slot")]
    JumpInDelaySlot,
    /// It called the system.
    #[error("a system call that has no handler")]
    SystemCall,
    /// It allowed the interrupt of this name, which came.
    #[error("the interrupt `{0}` has no handler")]
    Interrupt(&'static str),
}

/// Why an instruction leaves its block. It has nothing to drop, since every micro-operation may give one.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Exit(u8),
    /// With the address at fault, or zero.
    Exception(Exception, u64),
    /// The micro-operation must be done again, carefully.
    Deferred,
    /// It reads registers that are mapped there, and must be done again with their value.
    Mapped {
        address: u64,
        bytes: u8,
    },
    /// It is the control instruction with this index.
    Control(u32),
    /// It has no semantics.
    Opaque,
}

impl Stop {
    /// The exception of an atomic update, which counts as a store even while it reads.
    pub fn for_update(self) -> Stop {
        use Exception::*;
        match self {
            Stop::Exception(MisalignedLoad, address) => Stop::Exception(MisalignedStore, address),
            Stop::Exception(LoadFault, address) => Stop::Exception(StoreFault, address),
            other => other,
        }
    }
}

/// Why the simulator returns.
pub(super) enum End {
    Exit(u8),
    Fault(Cause),
}

impl From<Cause> for End {
    fn from(cause: Cause) -> End {
        End::Fault(cause)
    }
}

impl Simulator<'_> {
    /// What stops the program if the next instruction raises `exception`, and nothing handles it.
    pub(super) fn cause(&self, exception: Exception, address: u64) -> Cause {
        use Exception::*;
        match exception {
            IllegalInstruction => {
                Cause::BadOpcode(self.memory.bytes_from(self.pc).iter().copied().take(4).collect())
            }
            SystemCall => Cause::SystemCall,
            MisalignedJump | FetchFault => Cause::BadJump(address),
            MisalignedLoad | MisalignedStore => Cause::Misaligned(address),
            LoadFault => Cause::BadRead(address),
            StoreFault => Cause::BadWrite(address),
            _ => Cause::Trap,
        }
    }

    /// The program's status, or the fault with its place.
    pub(super) fn outcome(&self, end: End) -> Result<u8, Fault> {
        let cause = match end {
            End::Exit(status) => return Ok(status),
            End::Fault(cause) => cause,
        };
        let has_completed = matches!(cause, Cause::BadJump(_) | Cause::AwaitsInput | Cause::Asleep);
        let pc = if has_completed { self.previous_pc } else { self.pc };
        Err(Fault { cause, pc, place: self.describe(pc) })
    }
}
