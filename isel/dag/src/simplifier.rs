//! The phases between building a DAG and selecting from it, and the buffers that they share.

use dagsmith_mir::Origin;

use crate::{Context, Dag};

/// Combines and legalizes DAGs. A thread keeps one and reuses its buffers.
#[derive(Default, Debug)]
pub struct Simplifier {
    /// While this is `Some`, each combine rule that fires is appended to it.
    pub log: Option<Vec<Fired>>,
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
    /// Rewrites `dag` into a cheaper one that is as legal as it was.
    pub fn combine(&mut self, _dag: &mut Dag, _cx: &mut Context, _legality: Legality) {}

    /// Leaves only types that registers hold. Returns whether there was anything to do.
    pub fn legalize_types(
        &mut self,
        _dag: &mut Dag,
        _cx: &mut Context,
    ) -> Result<bool, Unsupported> {
        Ok(false)
    }

    /// Leaves only operations that patterns cover. Returns whether there was anything to do.
    pub fn legalize_operations(
        &mut self,
        _dag: &mut Dag,
        _cx: &mut Context,
    ) -> Result<bool, Unsupported> {
        Ok(false)
    }
}
