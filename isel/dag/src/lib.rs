//! Instruction selection: each IR block becomes a SelectionDAG, which is combined, legalized,
//! matched against the target's patterns and scheduled into machine IR.

mod context;
mod graph;
mod node;
mod rewrite;
mod simplifier;

pub use context::Context;
pub use graph::Dag;
pub use node::{Memory, Node, NodeFlags, NodeId, Value};
pub use rewrite::Rewrite;
pub use simplifier::{Fired, Legality, Simplifier, Unsupported};
