//! The optimiser: what turns a front end's plain IR into code worth selecting.
//!
//! A few transformations give nearly all of `-O2`: promoting locals to SSA values, inlining, and
//! not computing or loading the same thing twice. So there are few passes, and each function is
//! walked few times. Most of the work is one walk, `simplify`, whose constructor folds each value
//! as it is made.
//!
//! A module goes through three stages. Within each, functions run on all cores and read only what
//! an earlier step has finished, so the output does not depend on the number of threads.
//!
//! | Stage | Order | What happens to a function |
//! |---|---|---|
//! | Early | Any | It is read, its locals are promoted, and it is simplified. That removes over half of it, and shows what it calls |
//! | Main | Callees first | Calls are inlined, redundant loads go, jumps are threaded, loops are rotated, unrolled and given wide counters. Its callers learn what it does to memory |
//! | Late | Any, if it is still used | What would hinder inlining: `is.constant` is answered, branches become selects and tables, calls are marked `tail` |
//!
//! A function that has one call leaves the main stage as soon as its own calls are inlined, since its
//! caller will do the rest. If it is still there at the end, the late stage makes up for that.
//!
//! `pipeline` has the passes of each stage, and `program` the steps between them.
//!
//! # What is assumed
//!
//! Each change *refines* the program, in the sense of LLVM's language reference: where the old code
//! gave poison or was undefined, the new may do anything, and elsewhere it does the same.
//!
//! - A flag such as `nsw` is used only by a rule that names it. Merged instructions keep the flags
//!   that both had. No analysis remembers what a flag implied.
//! - `undef` and `poison` are never propagated. An operation on one may take it for zero.
//! - No rule gives a value more uses than it had, since each use of `undef` may differ.
//! - Volatile and atomic accesses are neither moved nor removed, and nothing is known of shared
//!   memory across an atomic one.
//! - A definition that the linker may replace is not inlined. Nothing is inferred from one that it
//!   may replace by an equivalent, which another compiler may have optimised differently.
//!
//! # Debug records
//!
//! Records stay at their points. Where a block goes whose records held only on some paths, their
//! variables become unknown. No decision looks at a record, so `-g` changes no code.

mod analysis;
mod control;
mod dead;
mod edit;
mod inline;
mod library;
mod loops;
mod pipeline;
mod program;
mod simplify;
mod sroa;
mod tail_calls;

use std::time::Duration;

pub use pipeline::{Pass, Passes};
pub use program::optimize;

use crate::passes::{Remark, Scope};
use crate::{AttrSet, Body, GlobalId, Module, Value};

/// What the optimiser's choices depend on in a machine.
#[derive(Clone, Copy, Debug)]
pub struct Costs {
    /// The width of a general register.
    pub word_bits: u32,
    /// Whether an instruction chooses between two integers.
    pub has_select: bool,
    /// Whether instructions compute with floats.
    pub has_floats: bool,
    /// The width of the widest float whose square root is an instruction, or 0.
    pub square_root_bits: u32,
}

/// What to do to a module.
pub struct Settings<'a> {
    /// The passes that run.
    pub passes: Passes,
    /// Which copies `nrvo` removes before anything is inlined, if it runs.
    pub elision: Option<Scope>,
    /// The costs of the machine that a function is compiled for.
    pub costs: &'a (dyn Fn(&Module, GlobalId) -> Costs + Sync),
    /// The number of threads; 0 for one on each core.
    pub threads: usize,
    /// Whether each body is verified after each pass.
    pub verify: bool,
    /// Whether the time of each pass is taken.
    pub timed: bool,
    /// Which functions have their [`Event`]s kept.
    pub follows: &'a (dyn Fn(&Module, GlobalId) -> bool + Sync),
}

/// Something that happened to a function that is followed.
#[derive(Debug)]
pub enum Event {
    /// It was read.
    Read(Box<Body>),
    /// The pass of this name changed it.
    Changed(&'static str, Box<Body>),
    /// A stage has ended. Each value has this number from now on, if it is left.
    Compacted(Vec<Option<Value>>),
    /// A call was inlined, or was not.
    Inlining {
        /// Whether it was.
        is_done: bool,
        /// The call's line in the IR text, or 0.
        line: u32,
        /// The callee, and the reason.
        message: String,
    },
    /// `nrvo` has something to say.
    Elision(Remark),
}

/// What the optimiser did.
#[derive(Debug, Default)]
pub struct Report {
    /// By pass, what its [`Pass::counts`] says.
    pub counts: [u32; Pass::ALL.len()],
    /// By pass, its time on all threads.
    pub times: [Duration; Pass::ALL.len()],
    /// The copies that `nrvo` removed.
    pub elided: u32,
    /// The events of each function, in their order.
    pub events: Vec<(GlobalId, Event)>,
}

/// What a pass may read besides the body that it changes.
#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    program: &'a program::Program,
    costs: Costs,
    /// The attributes of the function.
    attrs: &'a AttrSet,
}

impl<'a> Context<'a> {
    fn new(
        module: &'a Module,
        program: &'a program::Program,
        settings: &Settings,
        function: GlobalId,
    ) -> Self {
        let attrs = module.attrs(module.function(function).attrs);
        Self { module, program, costs: (settings.costs)(module, function), attrs }
    }
}

impl Report {
    fn add(&mut self, other: &Report) {
        for index in 0..Pass::ALL.len() {
            self.counts[index] += other.counts[index];
            self.times[index] += other.times[index];
        }
        self.elided += other.elided;
    }
}
