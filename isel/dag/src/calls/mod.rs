//! Call lowering: calls, parameters, returns, tail calls and variable arguments.
//!
//! # The problem
//!
//! IR passes values of any type to a function. A machine passes a few registers and some bytes of
//! stack, and the two sides of a call may come from different compilers, so every bit must go where
//! the ABI says. LLVM has each target write that out four times, as `LowerCall`, `LowerCallResult`,
//! `LowerFormalArguments` and `LowerReturn`.
//!
//! # The idea
//!
//! All four are written once, here, and a target supplies only tables. Each takes three steps:
//!
//! 1. [`signature`] flattens each IR value into *parts*: an aggregate into its members, and a vector
//!    as the target's [`VectorParts`](dagsmith_desc::cc::VectorParts) say. A part is described by an
//!    [`Arg`].
//! 2. [`CCState`](dagsmith_desc::cc::CCState) runs the parts through the convention's table, which
//!    gives each one or more *locations*: registers, or offsets among the stack arguments.
//! 3. [`convert`] widens, cuts or bitcasts a part to the types of its locations, and [`sequence`]
//!    writes the nodes.
//!
//! | LLVM | Here |
//! |---|---|
//! | `LowerCall` | [`CallLowering::lower_call`] in [`call`], with [`tail`] for calls that become jumps |
//! | `LowerCallResult` | [`sequence::lower_call_result`] |
//! | `LowerFormalArguments`, `LowerReturn` | [`params`] |
//! | `LowerVASTART`, `LowerVAARG` | [`varargs`] |
//! | `makeLibCall` | [`library_call`], which the legalizer uses and which starts at step 2 |
//!
//! [`CallLowering`] reaches the DAG builder only through the trait [`Builder`].
//!
//! # Invariants
//!
//! - Both sides of a call run the same steps 1 and 2, which depend on types and attributes alone.
//! - One chain runs from `callseq_start` through the stores of stack arguments to `callseq_end`.
//!   Glue joins the copies to argument registers, the call, `callseq_end` and the copies from result
//!   registers, so nothing can overwrite a physical register between them.
//! - Conversions stand before or after that run, since legalization may turn one into a call. The
//!   only sequence inside another is the `memcpy` of a large `byval` argument, which takes no stack
//!   but its home area. Nothing that the outer call passes lies there.
//! - `callseq_end` gives back what `callseq_start` took, less what the callee has popped.
//!
//! # An example
//!
//! Take `%r = call i32 @f(i8 signext %c, i64 %n)` on a 32-bit machine that has two argument
//! registers. The parts are an `i8` and an `i64`. No row of the table takes either type, so the
//! first is widened to a word and the second is cut in two: the locations are `r0` for `%c`, and
//! `r1` and the stack for `%n`. The nodes are:
//!
//! ```text
//! c32    = sext %c                                     conversions come first
//! lo, hi = extract_part %n, 0; extract_part %n, 1
//! t0     = callseq_start 4
//! t1     = store hi, (copy_from_reg sp), t0
//! t2     = copy_to_reg r0, c32, t1                     from here on, glued
//! t3     = copy_to_reg r1, lo, t2
//! t4     = call @f, t3                                 reads r0 and r1, writes r0
//! t5     = callseq_end 4, t4
//! %r     = copy_from_reg r0, t5
//! ```

mod builder;
mod call;
mod convert;
mod home_area;
mod library;
mod nodes;
mod params;
mod sequence;
mod signature;
mod tail;
mod tracking;
mod varargs;
mod wide;

use dagsmith_desc::cc::Arg;
use smallvec::SmallVec;

pub(crate) use self::builder::{Builder, CallLowering, FunctionFacts, Values};
pub(crate) use self::call::OutgoingCall;
pub use self::library::{LibraryArg, library_call};
pub(crate) use self::library::{library_arg, library_call_to, routine_call};
pub(crate) use self::nodes::{argument_address, read_live_in, read_stack_pointer, temporary};
pub(crate) use self::params::Incoming;
pub(crate) use self::sequence::{CopyByVal, Glued, copies_from_slot};
pub(crate) use self::signature::callee_pops;
use crate::graph::Value;

/// The nodes of one part: one of the part's own type, or else its legal [`Parts`](crate::graph::Parts).
type Pieces = SmallVec<[Value; 2]>;

/// Whether nodes may still have illegal types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Types {
    Any,
    Legal,
}

/// The message for an argument that a table cannot place.
fn no_place(convention: &str, arg: Arg) -> String {
    format!("the calling convention {convention} has no place for an argument of type {}", arg.ty)
}
