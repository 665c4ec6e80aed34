//! The verifier: the rules of LLVM IR that code generation relies on. Everything that is read
//! passes through it, so later stages may index operands and trust types without looking.

mod calls;
mod flow;
mod globals;
mod instructions;
mod intrinsics;
mod plain;
mod typing;

use crate::cfg::{Cfg, Dominators};
use crate::{Block, Body, Error, Module, Result, Type, Types, Value};

/// What verifying a body reuses from the last one.
#[derive(Default)]
pub(crate) struct Buffers {
    cfg: Cfg,
    dominators: Dominators,
    /// Whether those are the dominators of that graph.
    has_flow: bool,
    /// For each value, whether the walk has passed its definition.
    defined: Vec<bool>,
    edges: Vec<(Block, Value)>,
    cases: Vec<Value>,
}

struct Verifier<'a> {
    module: &'a Module,
    types: &'a Types,
    body: &'a Body,
    buffers: &'a mut Buffers,
}

/// Checks a body.
pub(crate) fn body(module: &Module, body: &Body, buffers: &mut Buffers) -> Result<()> {
    let result = Verifier { module, types: module.types(), body, buffers }.run();
    result.map_err(|error| error.at_line(module.global(body.function()).line))
}

impl Body {
    /// Finds the graph of the blocks and their dominators. Those that the verifier has left are
    /// taken, if they still hold.
    pub(crate) fn control_flow(&mut self, cfg: &mut Cfg, dominators: &mut Dominators) {
        if let Some(left) = self.scratch.verifier().filter(|left| left.has_flow) {
            std::mem::swap(&mut left.cfg, cfg);
            std::mem::swap(&mut left.dominators, dominators);
            left.has_flow = false;
            if cfg.describes(self) {
                return;
            }
        }
        cfg.compute_body(self);
        dominators.compute(cfg);
    }
}

impl Module {
    /// Checks a body that was built or edited.
    pub fn verify_body(&self, body: &Body) -> Result<()> {
        let name = self.global(body.function()).name();
        self::body(self, body, &mut Buffers::default()).map_err(|error| error.in_function(name))
    }

    /// Checks the whole module, reading every body.
    pub fn verify(&self) -> Result<()> {
        self.verify_globals()?;
        let mut body = Body::new();
        let mut defined =
            self.globals().filter(|(_, it)| it.function().is_some_and(|it| it.has_body()));
        defined.try_for_each(|(function, _)| self.read_body(function, &mut body))
    }

    /// The error that `what` has the type `found` where `wanted` is needed.
    #[cold]
    fn mismatch(&self, what: impl std::fmt::Display, found: Type, wanted: Type) -> Error {
        let found = self.type_name(found);
        let wanted = self.type_name(wanted);
        Error::new(format!("{what} has type `{found}`, not `{wanted}`"))
    }

    #[inline]
    fn check_type(&self, what: &str, found: Type, wanted: Type) -> Result<()> {
        if found == wanted { Ok(()) } else { Err(self.mismatch(what, found, wanted)) }
    }
}

/// Returns an error, formatted like `format!`, unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {{
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($($message)*);
        }
    }};
}
use ensure;
