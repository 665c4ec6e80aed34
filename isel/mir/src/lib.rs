//! Machine IR: a function as target instructions, from selection to emission.
//!
//! Between instruction selection and the assembler, a dozen passes must read and change code for
//! any target. They can because an instruction is only a pointer to its description, which says what
//! it reads, writes and does, and a range of operands in its function's pool. A few generic
//! pseudo-instructions, such as `COPY`, `PHI` and `SPILL`, stand for what is not decided yet.
//!
//! A [`MachineFunction`] goes through three [stages](Stage), each of which decides more:
//!
//! ```text
//! ssa                       allocated                 lowered
//! virtual registers, PHI    physical registers        prologue and epilogues
//! slots                     slots, SPILL, RELOAD      offsets from a register
//!
//! %1 = LD slot0, 0          $a0 = LD slot0, 0         $a0 = LD $sp, 8
//! ```
//!
//! [`verify`] checks a stage's invariants, and [`text`] prints and reads any stage.
//! [`tracking`] says which IR value a register or a slot holds.
//!
//! What holds at every stage:
//!
//! - A block ends in explicit terminators and never falls through. The emitter drops a jump to the
//!   next block. Terminators are: any branches, or one call or inline assembly that may leave the
//!   block; then a jump, an indirect jump, a return, a tail call or `UNREACHABLE`.
//! - A terminator writes no virtual register, so code for an edge can always stand before the
//!   terminators or at the top of the successor.
//! - An instruction has its declared operands, outputs first, and then its implicit ones: the
//!   registers that a call or return reads and writes, a call's [`Operand::Clobbers`], and the
//!   blocks to which a call or inline assembly may leave. Its form's clobbers are not repeated.
//! - Until allocation, a physical register that is not reserved is live only inside one block,
//!   between a `COPY` and the instruction that needs it there, or from the block's `live_ins`.
//! - A block of the layout that nothing reaches holds only `UNREACHABLE`, until allocation.
//! - Condition flags are a physical register, set just before the instruction that reads them.

mod analysis;
mod edges;
mod frame;
mod function;
mod inst;
pub mod passes;
mod symbol;
pub mod text;
pub mod tracking;
mod verify;

pub use analysis::Analysis;
#[doc(no_inline)]
pub use dagsmith_desc::{
    BlockId, Operand, RegOperand, Register, Role, SlotId, SymbolId, SymbolOperand,
};
#[doc(no_inline)]
pub use dagsmith_ir::GlobalId;
pub use frame::{FrameInfo, Slot, SlotKind};
pub use function::{
    Block, Clobbers, Edge, MachineFunction, OperandPool, Probability, Properties, Stage, VirtualReg,
};
pub use inst::{InstFlags, InstId, MachineInst, Origin};
pub use symbol::{AsmOperand, InlineAsm, JumpTable, LandingPad, PoolConstant, StandIn, Symbol};
pub use verify::{Fault, verify};
