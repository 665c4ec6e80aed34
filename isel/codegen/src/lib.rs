//! The code generator's front door: a [`Compiler`] takes LLVM IR to assembly or an object.
//!
//! It chooses the machine, runs the table of [`passes`] over each function on as many threads as
//! it is given, and joins the results in source order. An [`Observer`] hears about the work.

mod callees;
mod compiler;
mod entry_marks;
mod machines;
mod mir_file;
mod observer;
mod options;
mod output;
mod passes;
mod plan;
mod support;
mod tally;
mod threads;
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
