//! Instruction selection: each block of IR becomes a SelectionDAG, which is simplified, made legal
//! for the machine, covered with the target's patterns and written out as machine IR.
//!
//! # One block, from end to end
//!
//! Take this function, for a 64-bit RISC machine whose registers hold only `i64`:
//!
//! ```text
//! define i32 @f(ptr %p) {
//!   %x = load i32, ptr %p
//!   %y = mul i32 %x, 8
//!   %r = call i32 @g(i32 signext %y)
//!   ret i32 %r
//! }
//! ```
//!
//! **`function`** looks at all blocks first. It decides which values leave their block, and so need
//! virtual registers, and gives each local its stack slot. Here there are none of either.
//!
//! **`build`** makes a node of each instruction, in the IR's own types. `graph` says what nodes and
//! their three kinds of edge are. The parameter, the call and the return go to **`calls`**, which
//! asks the calling convention where each value goes:
//!
//! ```text
//! t1: i64,ch  = CopyFromReg t0, $a0
//! t2: i32,ch  = load<i32> t0, t1
//! t3: i32     = mul t2, 8
//! t4: i64     = sext t3
//! t5: ch      = callseq_start t2:1           the call may write *p, so it waits for the load
//! t6: ch,glue = CopyToReg t5, $a0, t4
//! t7: ch,glue = call t6, @g, t6:1            glue: nothing may overwrite $a0 in between
//! …
//! ```
//!
//! **`combine`** replaces nodes by cheaper ones, so `mul t2, 8` becomes a shift. Its rules run
//! whenever a node is made, also by the legalizers, so it seldom needs a *sweep*, a pass over the
//! DAG, of its own. This block has an illegal type, so the shift first appears in type legalization.
//!
//! **`legalize`** leaves only what the machine has, in three steps. *Vectors* are split into
//! registers or scalarised; this block has none, and skips that. *Types* that no register holds are
//! promoted or split into words, so each `i32` becomes an `i64`. *Operations* that no pattern covers
//! are expanded, or become calls to a library.
//!
//! ```text
//! t2: i64,ch  = sextload<i32> t0, t1
//! t3: i64     = shl32 t2, 3                  a shift of the low half, which also sign-extends
//! ```
//!
//! **`select`** walks the DAG from its root and covers it with the target's rules, each of which
//! turns a tree of nodes into instructions: here `LW`, `SLLIW`, `CALL` and `RET`.
//!
//! **`emit`** gives those virtual registers and writes them to the machine function, in the order
//! of the DAG's arena.
//!
//! **`driver`** has the table of phases that runs all this, and **`view`** shows a DAG after each.
//! `dagsmith FILE -debug-only=isel` prints them.
//!
//! # Layers
//!
//! A module imports only from those before it: `options`, `context`, `graph`, `function`, `calls`,
//! `combine`, `legalize`, `build`, `select`, `emit`, `view`, `driver`.

mod build;
mod calls;
mod combine;
mod context;
mod driver;
mod emit;
mod function;
mod graph;
mod legalize;
mod options;
mod select;
mod view;

pub use combine::Fired;
pub use driver::Selector;
pub use graph::NodeId;
pub use options::{Input, Optional, OptionalPart, Options, Times};
pub use select::{Choice, NearMiss, Selection};
pub use view::{Graph, GraphNode, GraphOperand, Grapher, Observer, Stage, View, block_name};
