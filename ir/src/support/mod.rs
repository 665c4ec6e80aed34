//! The support table: what dagsmith does about each thing that LLVM 14 to 22 lets a module ask for.
//!
//! IR is full of names that a back end could skip without noticing, and some of them change what
//! the code must do: `"split-stack"`, `+retpoline`, `!kcfi_type`. So each name has a [`Row`] that
//! puts it in one [`Class`], with the reason. A name in no row is one that no such LLVM defines, and
//! is skipped, so that a later LLVM's output compiles.
//!
//! The rows that hold for every target are here. A target adds its own in its description, and
//! those win: a protection is refused in general, and implemented by the targets that say so.
//!
//! The readers refuse what a [`Module`](crate::Module) cannot hold, such as operand bundles. The code
//! generator checks the rest on the module itself, so one that was built is checked too.
//! `docs/support.md` is printed from the rows.
//!
//! ```
//! use dagsmith_ir::support::{Class, Kind, Row, Table};
//!
//! static OWN: &[Row] = &[Row::refused(Kind::Feature, "+lockstep", "Both cores must run each store")];
//! let table = Table::new(OWN);
//! assert!(table.check(Kind::Feature, "+lockstep", "").is_err());
//! assert!(table.check(Kind::StringAttribute, "zero-call-used-regs", "all").is_err());
//! assert!(table.check(Kind::StringAttribute, "zero-call-used-regs", "skip").is_ok());
//! assert_eq!(table.find(Kind::Metadata, "tbaa", "").unwrap().class, Class::Harmless);
//! ```

mod attributes;
mod metadata;
mod platform;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{Error, Result};

/// The kinds of name that the table classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A keyword on a function or a call, such as `naked`.
    FunctionAttribute,
    /// A keyword on a parameter, an argument or a result, such as `byval`.
    ParameterAttribute,
    /// An attribute in quotes, such as `"frame-pointer"`.
    StringAttribute,
    /// A keyword in the definition of a global, such as `partition`.
    GlobalProperty,
    /// A calling convention, by its keyword.
    Convention,
    /// The tag of an operand bundle.
    Bundle,
    /// The kind of an attachment, such as `range` for `!range`.
    Metadata,
    /// Named metadata, such as `llvm.ident`.
    NamedMetadata,
    /// The key of a module flag.
    ModuleFlag,
    /// A vendor, system, environment or object format in a triple, without its version.
    TriplePart,
    /// The letters that open an item of a data layout.
    LayoutItem,
    /// An address space, or a range such as `1 to 255`.
    AddressSpace,
    /// What inline assembly says that it changes: the `memory` of `~{memory}`.
    Clobber,
    /// A target feature with its sign. `-name` is harmless unless a row has it.
    Feature,
}

impl Kind {
    /// What an error calls a name of this kind.
    pub const fn noun(self) -> &'static str {
        match self {
            Kind::FunctionAttribute | Kind::ParameterAttribute | Kind::StringAttribute => {
                "attribute"
            }
            Kind::GlobalProperty => "property",
            Kind::Convention => "calling convention",
            Kind::Bundle => "operand bundle",
            Kind::Metadata | Kind::NamedMetadata => "metadata",
            Kind::ModuleFlag => "module flag",
            Kind::TriplePart => "triple's part",
            Kind::LayoutItem => "data layout's item",
            Kind::AddressSpace => "address space",
            Kind::Clobber => "clobber",
            Kind::Feature => "feature",
        }
    }
}

/// What dagsmith does about a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// The code does what it asks.
    Implemented,
    /// The code is right without heeding it.
    Harmless,
    /// It is an error.
    Refused,
}

/// Where a row's refusal applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// Wherever the name stands; for an attribute or a feature, on a definition.
    Usual,
    /// The attribute changes how a function is called, so it counts on a call and its callee too.
    Calls,
    /// The feature is refused only in a function that has this string attribute.
    With(&'static str),
}

/// Names of one kind that are in one class for one reason.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row {
    /// The kind of the names.
    pub kind: Kind,
    /// Their class.
    pub class: Class,
    /// Where it applies.
    pub scope: Scope,
    /// What the names do here, why they need nothing, or what is missing. It is one or two sentences
    /// without the final full stop, for the docs and for the note of an error.
    pub reason: &'static str,
    names: &'static str,
}

impl Row {
    /// A row of names that are implemented. Commas separate `names`; `name=value` is for one value
    /// only, and wins over a row for the bare name.
    pub const fn implemented(kind: Kind, names: &'static str, effect: &'static str) -> Self {
        Self { kind, class: Class::Implemented, scope: Scope::Usual, reason: effect, names }
    }

    /// A row of names that the code is right without heeding.
    pub const fn harmless(kind: Kind, names: &'static str, reason: &'static str) -> Self {
        Self { class: Class::Harmless, ..Self::implemented(kind, names, reason) }
    }

    /// A row of names that are errors.
    pub const fn refused(kind: Kind, names: &'static str, reason: &'static str) -> Self {
        Self { class: Class::Refused, ..Self::implemented(kind, names, reason) }
    }

    /// The row, applying in `scope`.
    #[must_use]
    pub const fn within(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// Each name.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(',').map(str::trim_ascii)
    }

    /// The error for `name`, which this row refuses.
    #[cold]
    pub fn refusal(&self, name: &str) -> Error {
        let condition = match self.scope {
            Scope::With(attribute) => format!(" with the attribute `{attribute}`"),
            Scope::Usual | Scope::Calls => String::new(),
        };
        Error::new(format!("the {} `{name}` is not supported{condition}", self.kind.noun()))
            .with_note(self.reason)
    }
}

/// The rows that hold for every target.
pub fn general_rows() -> impl Iterator<Item = &'static Row> {
    [attributes::ROWS, metadata::ROWS, platform::ROWS].into_iter().flatten()
}

/// A kind, a name, and the value that a row is for, if only for one.
type Key<'a> = (Kind, &'a str, Option<&'a str>);

static GENERAL: LazyLock<Table> = LazyLock::new(|| Table::new(general_rows()));

/// A target's own rows in front of the general ones, indexed by name.
#[derive(Debug, Default)]
pub struct Table {
    rows: FxHashMap<Key<'static>, &'static Row>,
    conditional: Vec<&'static Row>,
}

impl Table {
    /// The table of a target that adds `rows`. Of two with one name the later wins, so that an
    /// extension can implement what its base refuses.
    pub fn new(rows: impl IntoIterator<Item = &'static Row>) -> Self {
        let mut table = Self::default();
        for row in rows {
            if let Scope::With(_) = row.scope {
                table.conditional.push(row);
                continue;
            }
            for name in row.names() {
                let key = match name.split_once('=') {
                    Some((name, value)) => (row.kind, name, Some(value)),
                    None => (row.kind, name, None),
                };
                table.rows.insert(key, row);
            }
        }
        table
    }

    /// The row of `name` when it has `value`, which is empty for a name that takes none.
    pub fn find(&self, kind: Kind, name: &str, value: &str) -> Option<&'static Row> {
        let in_table = |table: &Table| {
            let rows: &FxHashMap<Key<'_>, _> = &table.rows;
            let exact = (!value.is_empty()).then(|| rows.get(&(kind, name, Some(value))));
            exact.flatten().or_else(|| rows.get(&(kind, name, None))).copied()
        };
        in_table(self).or_else(|| in_table(&GENERAL))
    }

    /// The row that refuses `name`, if one does. An attribute that is `false`, and a flag or an
    /// address space that is 0, ask for nothing.
    pub fn refusing(&self, kind: Kind, name: &str, value: &str) -> Option<&'static Row> {
        let row = self.find(kind, name, value)?;
        let nothing = if kind == Kind::StringAttribute { "false" } else { "0" };
        (row.class == Class::Refused && value != nothing).then_some(row)
    }

    /// Fails if `name` is refused when it has `value`.
    pub fn check(&self, kind: Kind, name: &str, value: &str) -> Result<()> {
        self.refusing(kind, name, value).map_or(Ok(()), |row| Err(row.refusal(name)))
    }

    /// The rows that apply only [with an attribute](Scope::With), which [`Table::find`] leaves out.
    pub fn conditional_rows(&self) -> &[&'static Row] {
        &self.conditional
    }
}

/// Fails if every target refuses `name`. The readers ask this about what they are about to skip.
pub(crate) fn check(kind: Kind, name: &[u8]) -> Result<()> {
    str::from_utf8(name).map_or(Ok(()), |name| GENERAL.check(kind, name, ""))
}

/// Fails unless a call does the same without its bundle. LLVM too compiles no tag that it does not
/// know, so here an unknown name is refused.
pub(crate) fn check_bundle(tag: &str) -> Result<()> {
    match GENERAL.find(Kind::Bundle, tag, "") {
        Some(_) => GENERAL.check(Kind::Bundle, tag, ""),
        None => crate::bail!("the operand bundle `{tag}` is not supported"),
    }
}

/// Fails if a function may not have an attachment of this kind.
pub(crate) fn check_function_attachment(kind: &[u8]) -> Result<()> {
    match kind {
        b"associated" | b"exclude" => {
            crate::bail!("the metadata `{}` is not supported on a function", kind.escape_ascii())
        }
        _ => check(Kind::Metadata, kind),
    }
}

/// Fails if a variable asks for a code model of its own that reaches further than the module's.
pub(crate) fn check_code_model(model: &str) -> Result<()> {
    GENERAL.check(Kind::GlobalProperty, "code_model", model)
}
