//! Debug information. Metadata is only indexed when a module is read; these queries decode the
//! few nodes that they need, so a caller that asks often should cache by id.

use std::num::NonZeroU32;

use crate::limits::NESTING_DEPTH;
use crate::{Body, Module, Value, index_type};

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

/// A `DILocation`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct RawLocation {
    pub line: u32,
    pub column: u32,
    pub scope: Option<MetaId>,
    pub inlined_at: Option<MetaId>,
}

/// As much of a metadata node as code generation uses.
#[derive(Clone, Debug)]
pub(crate) enum MetaNode {
    Location(RawLocation),
    Scope { file: Option<MetaId>, parent: Option<MetaId> },
    File(Box<SourceFile>),
    Subprogram(Box<Subprogram>),
    Unit(Box<CompileUnit>),
    Variable(Box<LocalVariable>),
}

/// The number of a `DW_LANG` keyword, or of a language given as a number; 0 if it is unknown.
pub(crate) fn language_number(word: &[u8]) -> u16 {
    // In DWARF's order, from 1.
    const LANGUAGES: &str = "C89 C Ada83 C_plus_plus Cobol74 Cobol85 Fortran77 Fortran90 Pascal83 \
        Modula2 Java C99 Ada95 Fortran95 PLI ObjC ObjC_plus_plus UPC D Python OpenCL Go Modula3 \
        Haskell C_plus_plus_03 C_plus_plus_11 OCaml Rust C11 Swift Julia Dylan C_plus_plus_14 \
        Fortran03 Fortran08 RenderScript BLISS Kotlin Zig Crystal - C_plus_plus_17 C_plus_plus_20 C17";
    let word = str::from_utf8(word).unwrap_or_default();
    let name = word.trim_start_matches("DW_LANG_").trim_start_matches("DW_LNAME_");
    let position = LANGUAGES.split(' ').position(|known| known == name);
    position.map_or_else(|| word.parse().unwrap_or(0), |position| position as u16 + 1)
}

impl Module {
    pub(crate) fn meta_node(&self, id: MetaId) -> Option<MetaNode> {
        self.source.as_ref()?.meta_node(self, id)
    }

    pub(crate) fn raw_location(&self, body: &Body, loc: DebugLoc) -> Option<RawLocation> {
        match loc.0.get() {
            id @ ..LOCAL => match self.meta_node(MetaId(id - 1))? {
                MetaNode::Location(raw) => Some(raw),
                _ => None,
            },
            local => body.locations.get((local - LOCAL) as usize).copied(),
        }
    }

    /// Decodes a location of `body`.
    pub fn location(&self, body: &Body, loc: DebugLoc) -> Option<Location> {
        let raw = self.raw_location(body, loc)?;
        let mut file = None;
        let mut subprogram = None;
        let mut scope = raw.scope;
        // The bound ends the walk round a corrupt, circular chain of scopes.
        for _ in 0..NESTING_DEPTH {
            match scope.and_then(|id| self.meta_node(id)) {
                Some(MetaNode::Scope { file: own, parent }) => {
                    (file, scope) = (file.or(own), parent)
                }
                Some(MetaNode::Subprogram(entry)) => {
                    file = file.or(entry.file);
                    subprogram = scope;
                    break;
                }
                _ => break,
            }
        }
        let inlined_at = raw.inlined_at.map(DebugLoc::node);
        Some(Location { file, line: raw.line, column: raw.column, subprogram, inlined_at })
    }

    /// Decodes a file.
    pub fn source_file(&self, id: MetaId) -> Option<SourceFile> {
        let MetaNode::File(file) = self.meta_node(id)? else { return None };
        Some(*file)
    }

    /// Decodes a function's debug entry.
    pub fn subprogram(&self, id: MetaId) -> Option<Subprogram> {
        let MetaNode::Subprogram(entry) = self.meta_node(id)? else { return None };
        Some(*entry)
    }

    /// Decodes a compile unit.
    pub fn compile_unit(&self, id: MetaId) -> Option<CompileUnit> {
        let MetaNode::Unit(unit) = self.meta_node(id)? else { return None };
        Some(*unit)
    }

    /// The compile units. There are none without debug information.
    pub fn compile_units(&self) -> &[MetaId] {
        &self.compile_units
    }

    /// The source variable that lives in `alloca`.
    pub fn local_variable(&self, body: &Body, alloca: Value) -> Option<LocalVariable> {
        let id = *body.variables.get(&alloca)?;
        let MetaNode::Variable(variable) = self.meta_node(id)? else { return None };
        Some(*variable)
    }
}
