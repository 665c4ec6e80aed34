//! What the functions of one input share, and access to their bodies.

use rustc_hash::FxHashMap;

use crate::alias_tag::Path;
use crate::intern::Interner;
use crate::{
    AttrSet, AttrSetId, Body, Comdat, ComdatId, Constant, ConstantKind, DataLayout, Function,
    Global, GlobalId, GlobalKind, Intrinsic, MetaId, ParamAttrs, Result, Type, Types, Variable,
    bail,
};

/// A translation unit. Threads share it by reference while each reads and compiles its own bodies.
#[non_exhaustive]
pub struct Module {
    /// `source_filename`; empty if there is none.
    pub source_filename: Vec<u8>,
    /// `target triple`; empty if there is none.
    pub triple: String,
    /// The `module asm` lines, each with its newline.
    pub asm: Vec<u8>,
    /// The module flags that have a number or a string as their value.
    pub flags: Vec<ModuleFlag>,
    /// The strings of `llvm.ident`.
    pub idents: Vec<Vec<u8>>,
    /// The strings of `llvm.commandline`, which `-frecord-command-line` makes.
    pub command_lines: Vec<Vec<u8>>,
    /// The libraries that `llvm.dependent-libraries` names.
    pub dependent_libraries: Vec<Vec<u8>>,
    /// The entries of `llvm.linker.options`, each a list of words.
    pub linker_options: Vec<Vec<Vec<u8>>>,
    pub(crate) types: Types,
    pub(crate) globals: Vec<Global>,
    pub(crate) names: FxHashMap<Box<[u8]>, GlobalId>,
    pub(crate) comdats: Vec<Comdat>,
    pub(crate) compile_units: Vec<MetaId>,
    pub(crate) source: Option<crate::read::Source>,
    pub(crate) declarations: crate::declare::Declarations,
    pub(crate) alias_paths: Interner<Path, Path>,
    pub(crate) keeps_alias_tags: bool,
    attr_sets: Interner<AttrSet, AttrSet>,
    unnamed: u32,
    has_built_body: bool,
}

/// Where a function's body is kept.
#[derive(Clone, Debug)]
pub(crate) enum BodySource {
    None,
    Built(Box<Body>),
    Text(crate::read::text::Span),
    Bitcode(crate::read::bitcode::Span),
}

/// An entry of `llvm.module.flags`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleFlag {
    /// How linking merges the flag, by LLVM's number.
    pub behavior: u32,
    /// The key, such as `PIC Level` or `target-abi`.
    pub key: String,
    /// The value.
    pub value: FlagValue,
}

/// The value of a module flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FlagValue {
    /// A number.
    Int(i64),
    /// A string.
    String(String),
    /// A list of strings.
    Strings(Vec<String>),
}

/// An entry of `llvm.global_ctors` or `llvm.global_dtors`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Structor {
    /// Constructors run by rising priority. The default is 65535.
    pub priority: u32,
    /// The function to call.
    pub function: GlobalId,
    /// The entry is dropped if the linker drops this global.
    pub key: Option<GlobalId>,
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl std::fmt::Debug for Module {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Module").field("globals", &self.globals).finish_non_exhaustive()
    }
}

impl Module {
    /// An empty module.
    pub fn new() -> Self {
        let module = Self {
            source_filename: Vec::new(),
            triple: String::new(),
            asm: Vec::new(),
            flags: Vec::new(),
            idents: Vec::new(),
            command_lines: Vec::new(),
            dependent_libraries: Vec::new(),
            linker_options: Vec::new(),
            types: Types::default(),
            globals: Vec::new(),
            names: FxHashMap::default(),
            comdats: Vec::new(),
            compile_units: Vec::new(),
            source: None,
            declarations: Interner::default(),
            alias_paths: Interner::default(),
            keeps_alias_tags: false,
            attr_sets: Interner::default(),
            unnamed: 0,
            has_built_body: false,
        };
        module.intern_attrs(AttrSet::default());
        module
    }

    /// The types, with their sizes and alignments.
    #[inline]
    pub fn types(&self) -> &Types {
        &self.types
    }

    /// The data layout. Its string is empty if the module has none.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        self.types.data_layout()
    }

    /// Replaces the data layout. Do it before reading bodies, whose offsets follow it.
    pub fn set_data_layout(&mut self, layout: DataLayout) {
        self.types.set_data_layout(layout);
    }

    /// The number of globals, which bounds their ids.
    #[inline]
    pub fn global_count(&self) -> usize {
        self.globals.len()
    }

    /// Every global, in source order.
    pub fn globals(&self) -> impl ExactSizeIterator<Item = (GlobalId, &Global)> + Clone {
        self.globals.iter().enumerate().map(|(index, global)| (GlobalId::from_index(index), global))
    }

    /// The functions to compile, in source order: those with a body that is not
    /// `available_externally`.
    pub fn definitions(&self) -> impl Iterator<Item = GlobalId> + Clone {
        let defined = |global: &Global| global.function().is_some() && !global.is_declaration();
        self.globals().filter(move |(_, global)| defined(global)).map(|(id, _)| id)
    }

    /// A global.
    #[inline]
    pub fn global(&self, id: GlobalId) -> &Global {
        self.globals.get(id.index()).unwrap_or_else(|| self.declared(id))
    }

    /// A global, for editing.
    pub fn global_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id.index()]
    }

    /// The global with this name.
    #[inline]
    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<GlobalId> {
        self.names.get(name.as_ref()).copied()
    }

    /// A function.
    ///
    /// # Panics
    /// If the global is not a function.
    #[inline]
    pub fn function(&self, id: GlobalId) -> &Function {
        self.global(id).function().expect("the global is a function")
    }

    /// A function, for editing.
    ///
    /// # Panics
    /// If the global is not a function.
    pub fn function_mut(&mut self, id: GlobalId) -> &mut Function {
        self.global_mut(id).function_mut().expect("the global is a function")
    }

    /// An attribute set.
    #[inline]
    pub fn attrs(&self, id: AttrSetId) -> &AttrSet {
        self.attr_sets.get(id.0)
    }

    /// Every attribute set so far, by rising id. Reading a body may add more.
    pub fn attr_sets(&self) -> impl ExactSizeIterator<Item = &AttrSet> {
        (0..self.attr_sets.len()).map(|id| self.attr_sets.get(id))
    }

    /// The id of an attribute set, which is added if it is new.
    pub fn intern_attrs(&self, attrs: AttrSet) -> AttrSetId {
        AttrSetId(self.attr_sets.intern(attrs, AttrSet::clone))
    }

    /// Every comdat, by id.
    pub fn comdats(&self) -> &[Comdat] {
        &self.comdats
    }

    /// A comdat.
    pub fn comdat(&self, id: ComdatId) -> &Comdat {
        &self.comdats[id.index()]
    }

    /// The least alignment of a variable that the module defines. If it states none, LLVM's
    /// optimiser counts on its type's preferred one, and on 16 bytes for a larger variable.
    pub fn alignment_of(&self, variable: &Global) -> u64 {
        const LARGE: u64 = 16;
        if let Some(stated) = variable.align {
            return stated.bytes();
        }
        let preferred = self.types.preferred_align_of(variable.value_type).bytes();
        if self.types.size_of(variable.value_type) > LARGE {
            preferred.max(LARGE)
        } else {
            preferred
        }
    }

    /// The value of a module flag.
    pub fn flag(&self, key: &str) -> Option<&FlagValue> {
        self.flags.iter().find(|flag| flag.key == key).map(|flag| &flag.value)
    }

    /// The value of a module flag that is a number.
    pub fn int_flag(&self, key: &str) -> Option<i64> {
        if let &FlagValue::Int(value) = self.flag(key)? { Some(value) } else { None }
    }

    /// The value of a module flag that is a string.
    pub fn string_flag(&self, key: &str) -> Option<&str> {
        if let FlagValue::String(value) = self.flag(key)? { Some(value) } else { None }
    }

    /// The globals in `llvm.used`, which the linker must keep.
    pub fn used(&self) -> impl Iterator<Item = GlobalId> {
        self.list("llvm.used").iter().filter_map(|entry| Some(self.global_offset(entry)?.0))
    }

    /// The entries of `llvm.global_ctors`, in source order.
    pub fn constructors(&self) -> impl Iterator<Item = Structor> {
        self.list("llvm.global_ctors").iter().filter_map(|entry| self.structor(entry))
    }

    /// The entries of `llvm.global_dtors`, in source order.
    pub fn destructors(&self) -> impl Iterator<Item = Structor> {
        self.list("llvm.global_dtors").iter().filter_map(|entry| self.structor(entry))
    }

    fn list(&self, name: &str) -> &[Constant] {
        let list = self.find(name).and_then(|id| self.global(id).variable()?.initializer.as_ref());
        match list {
            Some(Constant { kind: ConstantKind::Aggregate(entries), .. }) => entries,
            _ => &[],
        }
    }

    fn structor(&self, entry: &Constant) -> Option<Structor> {
        let ConstantKind::Aggregate(fields) = &entry.kind else { return None };
        let global = |index: usize| Some(self.global_offset(fields.get(index)?)?.0);
        let priority = self.relocatable(fields.first()?)?.as_number()? as u32;
        Some(Structor { priority, function: global(1)?, key: global(2) })
    }

    /// Adds a global. Its name must be new, or empty to ask for a fresh one.
    pub fn add_global(&mut self, mut global: Global) -> Result<GlobalId> {
        let id = GlobalId::from_index(self.globals.len());
        if global.name.is_empty() {
            global.name = self.fresh_name();
        }
        if self.names.contains_key(&global.name) {
            bail!("`@{}` is defined twice", global.display_name());
        }
        self.names.insert(global.name.clone(), id);
        self.push_named(global);
        Ok(id)
    }

    /// Adds a global whose name has been entered already.
    pub(crate) fn push_named(&mut self, mut global: Global) {
        if let GlobalKind::Function(function) = &mut global.kind {
            function.intrinsic = Intrinsic::from_name(&global.name);
        }
        self.globals.push(global);
    }

    /// Keeps the strings of one entry of the named metadata `name`.
    pub(crate) fn add_named_strings(&mut self, name: &[u8], strings: Vec<Vec<u8>>) {
        let list = match name {
            b"llvm.ident" => &mut self.idents,
            b"llvm.commandline" => &mut self.command_lines,
            b"llvm.dependent-libraries" => &mut self.dependent_libraries,
            _ => return self.linker_options.push(strings),
        };
        list.extend(strings.into_iter().next());
    }

    /// The routine that a function's `personality` constant names.
    pub(crate) fn personality(&self, constant: &Constant) -> Result<Option<GlobalId>> {
        match self.global_offset(constant) {
            Some((routine, 0)) => Ok(Some(routine)),
            _ if constant.is_zero() => Ok(None),
            _ => bail!("a personality must be the address of a function"),
        }
    }

    pub(crate) fn fresh_name(&mut self) -> Box<[u8]> {
        loop {
            self.unnamed += 1;
            let name = format!("__unnamed_{}", self.unnamed).into_bytes().into_boxed_slice();
            if !self.names.contains_key(&name) {
                return name;
            }
        }
    }

    /// Declares a function of the function type `ty`. [`Module::set_body`] makes it a definition.
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, ty: Type) -> Result<GlobalId> {
        if !ty.is_function() {
            bail!("a function needs a function type");
        }
        let params = vec![ParamAttrs::default(); self.types.function_type(ty).params.len()];
        let function = Box::new(Function::new(params.into()));
        self.add_global(Global::new(name, ty, GlobalKind::Function(function)))
    }

    /// Defines a writable variable.
    pub fn add_variable(&mut self, name: impl AsRef<[u8]>, value: Constant) -> Result<GlobalId> {
        let ty = value.ty;
        let variable = Variable { initializer: Some(value), ..Variable::default() };
        self.add_global(Global::new(name, ty, GlobalKind::Variable(variable)))
    }

    /// Adds a comdat.
    pub fn add_comdat(&mut self, comdat: Comdat) -> ComdatId {
        self.comdats.push(comdat);
        ComdatId::from_index(self.comdats.len() - 1)
    }

    /// Whether the module, or a body in it, was built and not read.
    #[inline]
    pub fn is_built(&self) -> bool {
        self.source.is_none() || self.has_built_body
    }

    /// Makes `body` the body of the function that it was made for or read from.
    pub fn set_body(&mut self, body: Body) {
        let function = body.function();
        self.has_built_body = true;
        self.function_mut(function).body = BodySource::Built(Box::new(body));
    }
}
