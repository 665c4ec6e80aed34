//! A compiler from the runtime's C to IR text.
//!
//! A link may not need clang, and the widths of `int`, `long` and pointers and the form of `va_list`
//! differ between targets, so the runtime can be neither compiled by clang nor stored as IR. It is
//! written in the part of C that this module translates:
//!
//! - Integers (with `_BitInt`), floats, pointers, arrays and structs, the last two never as values.
//! - Every operator but the comma; on floats, only `+ - * /` and casts. No `switch` or `goto`.
//! - No preprocessor: lines that start with `#` are skipped. A *unit* is a file read with a set of
//!   `$NAME` substitutions, and sees the declarations of its parent unit. A definition that is not
//!   `static` is seen from every unit, with no prototype.
//! - A `static inline` function or `static const` scalar is expanded at each use. Constants are
//!   folded, and code under a false one is not translated.
//!
//! [`Program::add`] reads declarations alone. A body is parsed when [`Program::translate`] needs it.
//! The sources are the crate's own, so a mistake in one is a panic, and a test translates them all.

mod declarations;
mod expressions;
mod function;
mod lexer;
mod operators;
mod parser;
mod statements;
mod syntax;
mod types;

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::function::Function;
pub use self::lexer::{Substitutions, substitute};
use self::parser::Parser;
use self::syntax::{Expr, Name};
pub use self::types::DataModel;
use self::types::Type;

/// The index of a unit.
#[derive(Clone, Copy)]
pub struct UnitId(usize);

/// How a file is read.
#[derive(Default)]
pub struct Instance {
    /// The unit whose declarations and substitutions it inherits.
    pub parent: Option<UnitId>,
    pub substitutions: Substitutions,
    /// Tells its `static` symbols from those of other instances of the file.
    pub tag: String,
    /// Whether the code generator calls its functions, which then follow the library convention.
    pub is_libcall: bool,
}

struct Unit {
    instance: Instance,
    tokens: Vec<Name>,
    names: FxHashMap<Name, Entity>,
}

/// What a name at file scope stands for.
#[derive(Clone)]
enum Entity {
    Type(Type),
    Enumerator(i128),
    Object(Rc<Object>),
}

/// A function or a variable.
struct Object {
    symbol: String,
    ty: Type,
    unit: UnitId,
    is_inline: bool,
    definition: Definition,
}

enum Definition {
    External,
    Variable(Option<Expr>),
    /// The body starts at this token.
    Function {
        parameters: Vec<Name>,
        body: usize,
    },
}

/// The declarations of all units.
pub struct Program {
    model: DataModel,
    units: Vec<Unit>,
    structs: FxHashMap<Name, Vec<(Name, Type)>>,
    /// Each definition, by its symbol.
    symbols: FxHashMap<String, Rc<Object>>,
}

/// The IR of some definitions.
#[derive(Default)]
pub struct Translation {
    /// Follows the name of each function that belongs to a libcall unit.
    libcall_suffix: &'static str,
    definitions: BTreeMap<String, String>,
    declarations: BTreeMap<String, String>,
}

impl Program {
    pub fn new(model: DataModel) -> Program {
        Program {
            model,
            units: Vec::new(),
            structs: FxHashMap::default(),
            symbols: FxHashMap::default(),
        }
    }

    /// Reads the declarations of `source`.
    pub fn add(&mut self, source: &'static str, mut instance: Instance) -> UnitId {
        if let Some(UnitId(parent)) = instance.parent {
            let inherited = &self.units[parent].instance;
            instance.substitutions.extend(inherited.substitutions.iter().cloned());
            instance.tag.insert_str(0, &inherited.tag);
        }
        let tokens = lexer::tokens(source, &instance.substitutions);
        let unit = UnitId(self.units.len());
        self.units.push(Unit { instance, tokens, names: FxHashMap::default() });
        self.declare_all(unit);
        unit
    }

    /// Every symbol that is defined.
    pub fn symbols(&self) -> impl Iterator<Item = &str> {
        self.symbols.keys().map(String::as_str)
    }

    /// Whether `symbol` is a function of a libcall unit; nothing if it is not defined.
    pub fn is_libcall(&self, symbol: &str) -> Option<bool> {
        self.symbols.get(symbol).map(|object| self.follows_library_convention(object))
    }

    /// The IR that declares `symbol`, if it is defined.
    pub fn declaration(&self, symbol: &str) -> Option<String> {
        self.symbols.get(symbol).map(|object| self.declare(symbol, &object.ty))
    }

    /// Adds the definition of `symbol` to `out`.
    pub fn translate(&self, symbol: &str, out: &mut Translation) {
        let object = &self.symbols[symbol];
        let name = self.name_in(out, object);
        let text = Function::new(self, object.unit, out).define(&name, object);
        out.definitions.insert(name, text);
    }

    fn follows_library_convention(&self, object: &Object) -> bool {
        matches!(object.ty, Type::Function(_)) && self.units[object.unit.0].instance.is_libcall
    }

    fn name_in(&self, translation: &Translation, object: &Object) -> String {
        match self.follows_library_convention(object) {
            true => format!("{}{}", object.symbol, translation.libcall_suffix),
            false => object.symbol.clone(),
        }
    }

    fn declare(&self, name: &str, ty: &Type) -> String {
        match ty {
            Type::Function(signature) => {
                let parameters = self.parameter_list(signature, |_| String::new());
                format!("declare dso_local {} @{name}({parameters})\n", self.ir(&signature.result))
            }
            _ => format!("@{name} = external dso_local global {}\n", self.ir(ty)),
        }
    }

    fn lookup(&self, unit: UnitId, name: &str) -> Option<Entity> {
        let mut scopes = std::iter::successors(Some(&self.units[unit.0]), |unit| {
            unit.instance.parent.map(|parent| &self.units[parent.0])
        });
        let declared = scopes.find_map(|unit| unit.names.get(name)).cloned();
        declared.or_else(|| self.symbols.get(name).cloned().map(Entity::Object))
    }

    fn parser(&self, unit: UnitId, position: usize) -> Parser<'_> {
        Parser::new(self, unit, position)
    }
}

impl Translation {
    /// An empty one, in which `libcall_suffix` follows the names of the functions of libcall units.
    pub fn new(libcall_suffix: &'static str) -> Translation {
        Translation { libcall_suffix, ..Translation::default() }
    }

    /// The text of the module, or nothing if it defines nothing.
    pub fn finish(self) -> Option<String> {
        let declared = self.declarations.iter();
        let declared = declared.filter(|(name, _)| !self.definitions.contains_key(*name));
        let text = self.definitions.iter().chain(declared).map(|(_, text)| text.as_str());
        (!self.definitions.is_empty()).then(|| text.collect())
    }
}
