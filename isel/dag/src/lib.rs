//! Instruction selection: each IR block becomes a SelectionDAG, which is combined, legalized,
//! matched against the target's patterns and scheduled into machine IR.

mod build;
mod calls;
mod combine;
mod context;
mod graph;
mod known;
mod legalize;
mod node;
mod observe;
mod options;
mod parts;
mod pipeline;
mod rewrite;
mod schedule;
mod select;
mod simplifier;

pub use calls::{LibraryArg, LibraryResult, library_call};
pub use combine::{CombinePart, Combines};
pub use context::Context;
pub use graph::Dag;
pub use node::{Memory, Node, NodeFlags, NodeId, Value};
pub use observe::{Graph, GraphNode, GraphOperand, Grapher, Observer, Stage, View, block_name};
pub use options::{Input, Optional, OptionalPart, Options, Times};
pub use parts::Parts;
pub use pipeline::Selector;
pub use rewrite::Rewrite;
pub use select::{Choice, NearMiss, Selection};
pub use simplifier::{Fired, Legality, Simplifier, Unsupported};
