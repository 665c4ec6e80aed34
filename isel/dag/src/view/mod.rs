//! How a caller watches the DAG of each block on its way to machine IR.

mod graph;
mod labels;
mod lineage;
mod selected;

use dagsmith_desc::Machine;
use dagsmith_ir::{Body, Module};
use dagsmith_mir::{BlockId, MachineFunction};
pub use graph::{Graph, GraphNode, GraphOperand, Grapher};
pub use labels::block_name;

use crate::combine::Fired;
use crate::graph::Dag;
use crate::select::Selection;

/// Is shown each block's DAG after each phase.
pub trait Observer {
    /// A DAG has reached a stage.
    fn stage(&mut self, view: &View);

    /// Whether each [`Choice`](crate::select::Choice) should list its near misses, which takes time.
    fn wants_near_misses(&self) -> bool {
        false
    }
}

/// What a DAG has been through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[non_exhaustive]
pub enum Stage {
    /// It is as it was built from the IR.
    Built,
    /// Its vectors are combined. A DAG without vectors does not have this stage.
    VectorsCombined,
    /// Its only vectors are registers. The combiner has run, unless that is left to the type legalizer.
    Combined,
    /// Registers hold all of its types.
    TypesLegalized,
    /// Patterns cover all of its operations.
    Legalized,
    /// It is ready for selection. The nodes are those of [`Stage::Legalized`], since the legalizer
    /// has combined what it made.
    Recombined,
    /// Its instructions are chosen.
    Selected,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: &[Stage] = &[
        Stage::Built,
        Stage::VectorsCombined,
        Stage::Combined,
        Stage::TypesLegalized,
        Stage::Legalized,
        Stage::Recombined,
        Stage::Selected,
    ];

    /// Its name in flags and files. As in llc, that is the name of the phase that comes next.
    pub fn name(self) -> &'static str {
        [
            "dag-combine1",
            "legalize-vectors",
            "legalize-types",
            "legalize",
            "dag-combine2",
            "isel",
            "sched",
        ][self as usize]
    }

    /// What a DAG at this stage is called.
    pub fn title(self) -> &'static str {
        match self {
            Stage::Built => "Initial",
            Stage::VectorsCombined => "Optimized vector",
            Stage::Combined => "Optimized lowered",
            Stage::TypesLegalized => "Type-legalized",
            Stage::Legalized => "Legalized",
            Stage::Recombined => "Optimized legalized",
            Stage::Selected => "Selected",
        }
    }
}

/// One DAG at one stage.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct View<'a> {
    /// The stage.
    pub stage: Stage,
    /// The machine block that gets the DAG's first instructions.
    pub block: BlockId,
    /// The module.
    pub module: &'a Module,
    /// The IR of the function.
    pub body: &'a Body,
    /// The machine.
    pub machine: &'a Machine,
    /// The machine function, as far as it is written.
    pub function: &'a MachineFunction,
    /// The DAG.
    pub(crate) dag: &'a Dag,
    /// The combine rules that have fired since the last stage.
    pub fired: &'a [Fired],
    /// At [`Stage::Selected`], the instructions.
    pub selection: Option<&'a Selection>,
}
