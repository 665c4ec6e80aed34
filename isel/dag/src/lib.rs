//! Instruction selection: each IR block becomes a SelectionDAG, which is combined, legalized,
//! matched against the target's patterns and scheduled into machine IR.

mod build;
mod calls;
mod combine;
mod context;
mod driver;
mod emit;
mod graph;
mod legalize;
mod options;
mod select;
mod view;

use calls::{LibraryArg, library_call};
pub use combine::{CombinePart, Combines, Fired};
use context::{Context, Unsupported};
pub use driver::Selector;
use graph::known_bits as known;
pub use graph::{Dag, Memory, Node, NodeFlags, NodeId, Value};
use graph::{Legality, Parts, Rewrite};
pub use options::{Input, Optional, OptionalPart, Options, Times};
pub use select::{Choice, NearMiss, Selection};
pub use view::{Graph, GraphNode, GraphOperand, Grapher, Observer, Stage, View, block_name};
