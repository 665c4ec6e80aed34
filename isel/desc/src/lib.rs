//! What a target declares, and what follows from a declaration.
//!
//! A [`Target`] is static data: registers, instructions with their encodings and semantics,
//! selection patterns and calling conventions. A [`Machine`] is a target with one choice of CPU,
//! features and ABI, and holds the tables that are derived from that data.

mod capabilities;
pub mod cc;
mod code;
pub mod codec;
pub mod conditions;
#[doc(hidden)]
pub mod declare;
pub mod eval;
mod expr;
mod features;
mod frame;
mod hooks;
mod immediate;
mod inst;
mod isa;
pub mod lowering;
mod machine;
mod math;
pub mod object;
mod op;
mod operand;
mod options;
#[doc(hidden)]
pub mod pattern;
mod protection;
mod pseudo;
mod reg;
mod reserved;
#[doc(hidden)]
pub mod rules;
mod target;
mod ty;
mod typed;

#[doc(hidden)]
pub use code::Sink;
pub use code::{Code, McInst};
pub use dagsmith_ir::{Ordering, support};
pub use eval::Reading;
pub use expr::{Expr, Stmt};
pub use features::{Cpu, Feature, Features, Requires};
pub use frame::{Address, Frame, PAGE_BYTES, ReturnAddress};
pub use hooks::{ByteOrder, Hooks};
pub use immediate::{ImmCodec, ImmKind};
pub use inst::{
    Alias, Effects, Field, FixedBits, Form, Format, Inst, Kind, Meaning, OperandDecl, Place,
};
pub use isa::{EncodeError, Encoding, ParseError, Style};
pub use machine::Machine;
pub use math::MathFunction;
pub use op::{Op, OpTraits};
pub use operand::{
    BlockId, Modifier, Operand, RegOperand, Register, Role, SlotId, SymbolId, SymbolOperand,
};
pub use options::{CodeModel, FramePointer, OptLevel, PicCalls, RelocationModel, TargetOptions};
#[doc(hidden)]
pub use paste::paste;
pub use pattern::{AddressMode, Build, Formula, Guard, Pattern, SourceLine, VarKind};
pub use protection::{BranchTargets, ReturnSigning, SigningKey, StackProbes};
pub use pseudo::{Generic, generic};
pub use reg::{Reg, RegClass, RegInfo, RegSet};
pub use rules::{Rule, RuleOrigin, Rules};
pub use target::{Abi, Erratum, Extension, FrontEnd, Target};
pub use ty::Ty;
pub use typed::{Term, Typed};
