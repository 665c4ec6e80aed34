//! Scalar replacement of aggregates, and promotion of the scalars to SSA values.
//!
//! A local qualifies if every use of its address is a load, a store, a copy or a fill, at a constant
//! offset. It is cut into *pieces* wherever an access starts or ends, so each store writes whole
//! pieces, and poison in one field cannot reach another. Each piece becomes a variable:
//!
//! ```text
//! %pair = alloca { i32, i32 }
//! store i32 %x, ptr %pair                 piece 0..4 = %x
//! store i32 %y, ptr (%pair + 4)           piece 4..8 = %y
//! %both = load i64, ptr %pair             zext %x | zext %y << 32
//! ```
//!
//! [`slices`] finds the accesses, [`pieces`] makes the cuts, and [`rewrite`] replaces the accesses.

mod pieces;
mod rewrite;
mod slices;
mod variables;

use smallvec::SmallVec;

use super::Context;
use super::analysis::Flow;
use crate::{Body, Intrinsic, Type, Value};

/// Some bytes of a local, and the type as which they are accessed: `void` for a copy or a fill.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Slice {
    start: u64,
    end: u64,
    ty: Type,
}

struct Local {
    alloca: Value,
    size: u64,
    is_promoted: bool,
    /// First its accesses, and then its pieces, in order.
    slices: SmallVec<[Slice; 2]>,
    /// The number of the variable for its first piece.
    first_variable: usize,
}

/// A constant offset into a local.
#[derive(Clone, Copy)]
struct Pointer {
    local: u32,
    offset: i64,
}

struct Locals {
    all: Vec<Local>,
    /// By value.
    pointers: Vec<Option<Pointer>>,
}

impl Locals {
    /// Where `value` points, if that is into a local that is promoted.
    #[inline]
    fn pointer(&self, value: Value) -> Option<Pointer> {
        let pointer = (*self.pointers.get(value.index())?)?;
        self.all[pointer.local as usize].is_promoted.then_some(pointer)
    }
}

pub(super) fn run(cx: Context, body: &mut Body, flow: &Flow) -> u32 {
    // After `__builtin_longjmp`, unlike `longjmp`, every local has the value that it was last given.
    let is_jumped_to = |inst| cx.intrinsic(body, inst) == Some(Intrinsic::EhSjLjSetJmp);
    if cx.module.find(b"llvm.eh.sjlj.setjmp").is_some() && body.all_insts().any(is_jumped_to) {
        return 0;
    }
    let Some(mut locals) = slices::find(cx, body, flow) else { return 0 };
    let mut variables = 0;
    let mut count = 0;
    for local in locals.all.iter_mut().filter(|local| local.is_promoted) {
        local.is_promoted = pieces::cut(cx, body, local).is_some();
        if local.is_promoted {
            local.first_variable = variables;
            variables += local.slices.len();
            count += 1;
        }
    }
    if count > 0 {
        rewrite::apply(cx, body, flow, &locals);
    }
    count
}
