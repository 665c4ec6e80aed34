//! The code generator's front door: a [`Compiler`] takes LLVM IR to assembly or an object.
//!
//! # The problem
//!
//! A module is compiled on many threads, and must give the same bytes, and the same first error, as
//! on one. The same passes must also run singly, stop early, resume from text, and show their work.
//!
//! # The idea
//!
//! The passes are one table, which [`passes`] lists. Whatever the options ask for is a choice of its
//! rows, made once. A function depends only on the module, which no thread changes, so it is read,
//! compiled and emitted on one thread, and only the results are joined.
//!
//! | Step | File |
//! |---|---|
//! | Choose a machine for each function, and refuse what is not supported | `machines.rs`, `support.rs` |
//! | Choose the rows: for `-O1 -stop-before=greedy`, those from `-O1` that stand before `greedy` | `pipeline.rs` |
//! | Optimise the IR, if that is asked for | `optimizer.rs` |
//! | Cut the functions into batches, and spread those over threads | `compiler.rs` |
//! | Take each batch through the rows | `worker/` |
//! | Join the emitted functions in source order | `compiler.rs` |
//!
//! # Invariants
//!
//! - Everything that changes the module happens before the first function is compiled.
//! - An [`Observer`] hears about the work, and cannot change it.

mod callees;
mod compiler;
mod entry_marks;
mod machines;
mod mir_file;
mod observer;
mod optimizer;
mod options;
mod output;
mod passes;
mod pipeline;
mod statistics;
mod support;
mod warnings;
mod worker;

pub use compiler::Compiler;
#[doc(no_inline)]
pub use dagsmith_emit::StackUsage;
#[doc(no_inline)]
pub use dagsmith_ir::{Error, Result};
#[doc(no_inline)]
pub use dagsmith_mir::text::Style;
pub use observer::{FunctionView, Observer};
pub use options::{Boundary, Options, PassChoice, Reports, SizeLevel, TargetChoice};
pub use output::{Output, OutputKind};
pub use passes::{PassInfo, passes};
pub use warnings::Warning;
