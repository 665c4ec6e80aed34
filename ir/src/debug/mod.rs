//! Debug information: the module's metadata, and each body's locations and records.
//!
//! Metadata is most of a file that has it, so it is only indexed when a module is read.
//! [`Module::debug_node`] decodes one node, each time that it is asked, and finds only that node's
//! own faults. A caller that asks often caches by id, and one that follows references guards against
//! cycles. The queries in this file serve messages, and answer `None` for what is malformed.

mod expression;
pub(crate) mod keywords;
mod node;
pub(crate) mod records;
pub(crate) mod schema;

use std::num::NonZeroU32;

pub use expression::{Fragment, llvm, operations, split_fragment};
pub use node::{DebugNode, Field};
pub use records::{Assignment, DebugOperand, DebugRecord, Expression, Lockstep, RecordKind};
pub use schema::{Key, NodeFlags, NodeKind, SubprogramFlags};

use crate::{Body, Module, Result, Value, index_type};

index_type! {
    /// Names a metadata node of a module. It is the same in every run. Ids are far from dense.
    MetaId
}

/// An instruction's place in the program's source, not yet decoded; see [`Module::location`].
/// It has meaning only with the [`Body`] that it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DebugLoc(NonZeroU32);

/// Set in a [`DebugLoc`] that indexes the body's own table and not the module's metadata.
const LOCAL: u32 = 1 << 31;

impl DebugLoc {
    pub(crate) fn node(id: MetaId) -> Self {
        Self(NonZeroU32::MIN.saturating_add(id.0))
    }

    pub(crate) fn local(index: usize) -> Option<Self> {
        NonZeroU32::new(LOCAL | index as u32).map(Self)
    }

    /// The module's node, unless the location is the body's own.
    pub fn as_node(self) -> Option<MetaId> {
        (self.0.get() < LOCAL).then(|| MetaId(self.0.get() - 1))
    }
}

/// A place in the program's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The file; see [`Module::source_file`].
    pub file: Option<MetaId>,
    /// The line, from 1; 0 for code that belongs to no line.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
    /// The function whose text this is, before inlining; see [`Module::subprogram`].
    pub subprogram: Option<MetaId>,
    /// The call that was inlined to bring the code here.
    pub inlined_at: Option<DebugLoc>,
}

/// A source file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// The path, absolute or relative to `directory`.
    pub name: Vec<u8>,
    /// The directory in which the compiler ran.
    pub directory: Vec<u8>,
}

/// A function as the source has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Subprogram {
    /// The name in the source.
    pub name: Vec<u8>,
    /// The mangled name; empty if it is the same.
    pub linkage_name: Vec<u8>,
    /// The file; see [`Module::source_file`].
    pub file: Option<MetaId>,
    /// The line of the declaration.
    pub line: u32,
    /// The line on which the body opens.
    pub scope_line: u32,
    /// The compilation; see [`Module::compile_unit`].
    pub unit: Option<MetaId>,
}

/// One run of a front end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompileUnit {
    /// The main file; see [`Module::source_file`].
    pub file: Option<MetaId>,
    /// The front end's name and version.
    pub producer: Vec<u8>,
    /// The language, as a `DW_LANG` number; 0 if unknown.
    pub language: u16,
    /// Whether the unit asks for debug sections. If not, its locations only serve remarks.
    pub emits_debug_info: bool,
}

/// A local variable as the source has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LocalVariable {
    /// The name in the source.
    pub name: Vec<u8>,
    /// The line of the declaration.
    pub line: u32,
}

/// A variable of the source that lives in a global, from the global's `!dbg`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GlobalVariable {
    /// The `!DIGlobalVariable`.
    pub variable: MetaId,
    /// The words of the expression that leads from the global's address to it.
    pub expression: Vec<u64>,
}

/// A `!DILocation`, whose scope is not decoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RawLocation {
    /// The line, from 1; 0 for code that belongs to no line.
    pub line: u32,
    /// The column, from 1; 0 if unknown.
    pub column: u32,
    /// The lexical block or the function.
    pub scope: Option<MetaId>,
    /// The call that was inlined to bring the code here.
    pub inlined_at: Option<DebugLoc>,
}

impl Module {
    /// Decodes a location of `body`, but not its scope.
    #[inline]
    pub fn raw_location(&self, body: &Body, loc: DebugLoc) -> Option<RawLocation> {
        self.checked_location(body, loc).ok()
    }

    /// Decodes a location of `body`, but not its scope.
    ///
    /// # Errors
    /// If its node is malformed, or is no location.
    pub fn checked_location(&self, body: &Body, loc: DebugLoc) -> Result<RawLocation> {
        let Some(id) = loc.as_node() else {
            return Ok(body.locations[(loc.0.get() - LOCAL) as usize]);
        };
        if let Some(location) = self.source.as_ref().and_then(|source| source.plain_location(id)) {
            return Ok(location);
        }
        let node = self.debug_node_of(id, NodeKind::Location)?;
        Ok(RawLocation {
            line: node.number(Key::Line) as u32,
            column: node.number(Key::Column) as u32,
            scope: node.node(Key::Scope),
            inlined_at: node.node(Key::InlinedAt).map(DebugLoc::node),
        })
    }

    /// Decodes a location of `body`.
    pub fn location(&self, body: &Body, loc: DebugLoc) -> Option<Location> {
        let RawLocation { line, column, mut scope, inlined_at } = self.raw_location(body, loc)?;
        let mut location = Location { file: None, line, column, subprogram: None, inlined_at };
        // Brent's test for a cycle: the walk comes back to the scope of the last power of two.
        let mut landmark = None;
        for step in 1u32.. {
            let Some(node) = scope.and_then(|id| self.debug_node(id).ok()) else { break };
            if landmark == scope {
                return None;
            }
            if step.is_power_of_two() {
                landmark = scope;
            }
            location.file = location.file.or(node.node(Key::File));
            if node.kind == NodeKind::Subprogram {
                location.subprogram = scope;
                break;
            }
            scope = node.node(Key::Scope);
        }
        Some(location)
    }

    /// Decodes a file.
    pub fn source_file(&self, id: MetaId) -> Option<SourceFile> {
        let node = self.debug_node_of(id, NodeKind::File).ok()?;
        Some(SourceFile {
            name: node.string(Key::Filename).into(),
            directory: node.string(Key::Directory).into(),
        })
    }

    /// Decodes a function's debug entry.
    pub fn subprogram(&self, id: MetaId) -> Option<Subprogram> {
        let node = self.debug_node_of(id, NodeKind::Subprogram).ok()?;
        Some(Subprogram {
            name: node.string(Key::Name).into(),
            linkage_name: node.string(Key::LinkageName).into(),
            file: node.node(Key::File),
            line: node.number(Key::Line) as u32,
            scope_line: node.number(Key::ScopeLine) as u32,
            unit: node.node(Key::Unit),
        })
    }

    /// Decodes a compile unit.
    pub fn compile_unit(&self, id: MetaId) -> Option<CompileUnit> {
        let node = self.debug_node_of(id, NodeKind::CompileUnit).ok()?;
        Some(CompileUnit {
            file: node.node(Key::File),
            producer: node.string(Key::Producer).into(),
            language: node.number(Key::Language) as u16,
            emits_debug_info: node.is_set(Key::EmissionKind),
        })
    }

    /// The compile units. There are none without debug information.
    pub fn compile_units(&self) -> &[MetaId] {
        &self.compile_units
    }

    /// Decodes a `!DIGlobalVariableExpression`.
    ///
    /// # Errors
    /// If it is malformed.
    pub fn global_variable(&self, id: MetaId) -> Result<GlobalVariable> {
        GlobalVariable::decode(id, |id| self.debug_node(id), |id, why| self.debug_error(id, why))
    }

    /// The source variable that lives in each alloca that has one.
    pub fn declared_variables(&self, body: &Body) -> rustc_hash::FxHashMap<Value, MetaId> {
        let mut variables = rustc_hash::FxHashMap::default();
        for record in body.all_insts().flat_map(|inst| body.debug_records(inst)) {
            let address = match record.kind {
                RecordKind::Declare => body.record_operands(record).next(),
                _ => body.assignment(record).map(|assignment| assignment.address),
            };
            if let Some(DebugOperand::Value(address)) = address {
                variables.entry(address).or_insert(record.variable);
            }
        }
        variables
    }

    /// Decodes a local variable.
    pub fn local_variable(&self, id: MetaId) -> Option<LocalVariable> {
        let node = self.debug_node_of(id, NodeKind::LocalVariable).ok()?;
        let line = node.number(Key::Line) as u32;
        Some(LocalVariable { name: node.string(Key::Name).into(), line })
    }
}

impl GlobalVariable {
    /// Decodes a `!DIGlobalVariableExpression`. The readers do so before the module has its source.
    pub(crate) fn decode<'a>(
        id: MetaId,
        decode: impl Fn(MetaId) -> Result<DebugNode<'a>>,
        error: impl Fn(MetaId, &str) -> crate::Error,
    ) -> Result<Self> {
        let node = decode(id)?;
        let variable = match (node.kind, node.node(Key::Var)) {
            (NodeKind::GlobalVariableExpression, Some(variable)) => variable,
            _ => return Err(error(id, "expected `!DIGlobalVariableExpression` with a `var`")),
        };
        let Some(expression) = node.node(Key::Expr).map(&decode).transpose()? else {
            return Ok(Self { variable, expression: Vec::new() });
        };
        if expression.kind != NodeKind::Expression {
            return Err(error(expression.id, "expected `!DIExpression`"));
        }
        let words = expression.words();
        split_fragment(&words).map_err(|cause| error(expression.id, cause.message()))?;
        Ok(Self { variable, expression: words })
    }
}
