//! The phases between building a DAG and selecting from it, and the buffers that they share.

use dagsmith_desc::Op;
use dagsmith_mir::Origin;

use crate::combine::Facts;
use crate::legalize::Usage;
use crate::{Combines, Context, Dag, Rewrite};

/// Combines and legalizes DAGs. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub struct Simplifier {
    /// While this is `Some`, each combine rule that fires is appended to it.
    pub log: Option<Vec<Fired>>,
    /// The groups of rules that are turned off.
    pub disabled: Combines,
    pub(crate) rewrite: Rewrite,
    pub(crate) facts: Facts,
    /// How the nodes are used, as of the last look at what the selector can cover.
    pub(crate) usages: Vec<Usage>,
    pub(crate) retyped: Vec<bool>,
    /// The last legalizer made nodes that another sweep may improve.
    pub(crate) expanded: bool,
    /// The first combine has found an illegal type, and left the DAG as it was.
    pub(crate) saw_illegal_type: bool,
}

/// What a DAG has been through, and so what a combine may put into it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Legality {
    /// It is as it was built.
    Anything,
    /// Registers hold all of its types.
    Types,
    /// Patterns also cover all of its operations.
    Operations,
}

/// One use of a combine rule.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Fired {
    /// The IR instruction whose node was rewritten.
    pub origin: Origin,
    /// The rule's name.
    pub rule: &'static str,
}

/// An operation that the machine cannot do in any way.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Unsupported {
    /// The IR instruction that needs it.
    pub origin: Origin,
    /// What is missing.
    pub message: String,
}

impl Simplifier {
    /// Forgets what is known about the registers of the last function.
    pub fn begin_function(&mut self) {
        self.facts.analysis.clear_registers();
    }

    /// What is known about the bits of values.
    pub(crate) fn known(&mut self) -> &mut crate::known::Analysis {
        &mut self.facts.analysis
    }

    /// Records for later blocks what is known about the virtual registers that `dag` writes. It
    /// comes after the last combine.
    pub fn record_exports(&mut self, dag: &Dag, cx: &Context) {
        if !self.groups(cx).contains(Combines::BLOCKS) {
            return;
        }
        let analysis = &mut self.facts.analysis;
        for node in dag.nodes.iter().filter(|node| node.op == Op::copy_to_reg) {
            if node.register().is_virtual() {
                let known = analysis.bits(dag, node.operand(0));
                analysis.set_register(node.register(), known);
            }
        }
    }
}
