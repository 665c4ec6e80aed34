//! Assembly text and ELF objects from dagsmith's machine IR: what LLVM calls the `AsmPrinter` and the
//! MC layer, with frame lowering before them.
//!
//! # The problem
//!
//! The two kinds of output must mean the same, although text leaves to an assembler what an object
//! must decide: the size of each branch, the value of each label, which fixups become relocations.
//! Inline assembly has to land in both. And functions are emitted on many threads, in any order,
//! while the file must not depend on that order.
//!
//! # The idea
//!
//! Everything is written once, as calls to a `Streamer`, whose methods are an assembly file's
//! directives. One streamer prints them, and the other encodes them.
//!
//! ```text
//! machine IR ── function/ ─┐                 ┌─ text/ ──────────────────────────────── assembly
//! variables ─── module/ ───┼─ streamer.rs ───┤
//! assembly ──── parser/ ───┘                 └─ binary/assembler/ ── binary/writer/ ── ELF
//! ```
//!
//! A [`FunctionEmitter`] turns one function into a finished piece of either kind, on that function's
//! thread. The [`ModuleWriter`] then joins the pieces in source order, and adds the variables and
//! tables. `globals/` has what both need to know of a global: its section, its symbol and its data.
//! `debug/` makes the DWARF of both.
//! [`assemble`] is the same path for a file of assembly.
//!
//! # Invariants
//!
//! - A function's piece depends on no other function's. Across functions, symbols are found by name.
//! - Assembling the text, with GNU as or llvm-mc, gives the program that the object holds.
//! - Nothing here names a target. Encodings, relocations and syntax come from its description.

pub mod frame;

mod binary;
mod code_pointers;
mod debug;
mod function;
mod globals;
mod literal;
mod locations;
mod module;
mod options;
mod output;
mod padding;
mod parser;
mod section;
mod streamer;
mod symbol;
mod text;

pub use function::{EmittedFunction, FunctionEmitter, Listed, ListingEntry, StackUsage};
pub use module::ModuleWriter;
pub use options::{FileType, Includes, Options};
pub use output::Output;
pub use parser::{AssemblyOptions, assemble, assemble_with};
