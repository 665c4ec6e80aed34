//! What a target declares, and what follows from a declaration.
//!
//! A [`Target`] is static data: registers, instructions with their encodings and semantics,
//! selection patterns and calling conventions. A [`Machine`] is a target with one choice of CPU,
//! features and ABI, and holds the tables that are derived from that data.
//!
//! | Folder | Holds |
//! |---|---|
//! | `model` | What all the rest is made of: types, operators, registers, operands and instructions |
//! | `declare`, `pattern` | The macros that turn a description's rows into static data |
//! | `cc`, `hooks` | Calling conventions; frames, protections and other properties of a target |
//! | `accumulator` | CPUs with one register for arithmetic, as machines with many |
//! | `control` | Control registers, traps and interrupts |
//! | `memories` | Where code and data lie, and what a pointer to each counts |
//! | `pipeline` | Delay slots and late results |
//! | `machine` | A target with its options resolved |
//! | `isa`, `rules`, `chains`, `eval` | What follows: bits and text, selection rules, carry chains, and the values of operators |
//!
//! A `Machine` caches the derived tables and is passed to the hooks, so nearly every module names it.

pub mod accumulator;
pub mod assembly;
pub mod cc;
#[doc(hidden)]
pub mod chains;
pub mod codec;
pub mod conditions;
pub mod control;
#[doc(hidden)]
pub mod declare;
#[doc(hidden)]
pub mod eval;
pub mod gdb;
mod hooks;
#[doc(alias("MCCodeEmitter", "MCInstPrinter", "MCDisassembler"))]
mod isa;
pub mod lowering;
mod machine;
pub mod memories;
mod model;
pub mod object;
#[doc(hidden)]
pub mod pattern;
pub mod pipeline;
pub mod portable;
#[doc(hidden)]
pub mod rules;
mod target;

pub use dagsmith_ir::{Ordering, support};
pub use eval::Reading;
#[doc(hidden)]
pub use hooks::code::Sink;
pub use hooks::code::{Code, McInst};
pub use hooks::frame::{Address, Frame, HandlerFrame, PAGE_BYTES, ReturnAddress};
pub use hooks::protection::{BranchTargets, ReturnSigning, SigningKey, StackProbes};
pub use hooks::register_stack::{RegisterStack, StackOperation};
pub use hooks::{ByteOrder, Hooks};
pub use isa::{EncodeError, Encoding, ParseError, Style};
pub use machine::Machine;
#[doc(hidden)]
pub use machine::pairs::Pairs;
pub use machine::reserved::ReducedRegisters;
pub use model::expr::{Expr, Stmt};
pub use model::features::{Cpu, Feature, Features, Requires};
pub use model::format::{Field, FixedBits, Format, InstWord};
pub use model::immediate::{Arrangements, ImmCodec, ImmKind, ImmNotation, NameGroup};
pub use model::inst::{Alias, Effects, Form, Inst, Kind, Meaning, OperandDecl, Place};
pub use model::math::MathFunction;
pub use model::op::{Op, OpTraits};
pub use model::operand::{
    BlockId, Modifier, Operand, RegOperand, Register, Role, SlotId, SymbolId, SymbolOperand,
};
pub use model::options::{
    CodeModel, FramePointer, OptLevel, PicCalls, RelocationModel, TargetOptions,
};
#[doc(hidden)]
pub use model::pseudo::{Generic, generic};
pub use model::reg::{Reg, RegClass, RegInfo, RegSet};
pub use model::ty::Ty;
#[doc(hidden)]
pub use paste::paste;
pub use pattern::{AddressMode, Build, Formula, Guard, Pattern, SourceLine, VarKind};
#[doc(hidden)]
pub use rules::typed::{Term, Typed};
#[doc(hidden)]
pub use rules::{Rule, RuleOrigin, Rules};
pub use target::{Abi, Erratum, Extension, FrontEnd, Target};
