//! The named things of a module: functions, variables, aliases and ifuncs, and their comdats.

use crate::module::BodySource;
use crate::{
    Align, AttrSetId, CallConv, Constant, Intrinsic, MetaId, ParamAttrs, Type, index_type,
    keyword_enum,
};

index_type! {
    /// Names a [`Global`] of a module. Ids are dense and in source order.
    GlobalId
}

index_type! {
    /// Names a [`Comdat`] of a module.
    ComdatId
}

/// A function, variable, alias or ifunc.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Global {
    pub(crate) name: Box<[u8]>,
    /// The type of the variable's contents, or the function's type.
    pub value_type: Type,
    /// How the linker treats the name.
    pub linkage: Linkage,
    /// Which other shared objects see the name.
    pub visibility: Visibility,
    /// Whether it is marked `dso_local`; see [`Global::is_dso_local`].
    pub dso_local: bool,
    /// Whether its address matters.
    pub unnamed_addr: UnnamedAddr,
    /// The access model, if each thread has its own copy.
    pub thread_local: Option<TlsModel>,
    /// The section that it asks for.
    pub section: Option<Box<[u8]>>,
    /// The group that the linker keeps or drops it with.
    pub comdat: Option<ComdatId>,
    /// The alignment that it asks for.
    pub align: Option<Align>,
    /// The address space that it lives in.
    pub address_space: u32,
    /// Its line in the IR text, or 0.
    pub line: u32,
    /// The variables of the source that live in it.
    #[doc(hidden)]
    pub debug: Vec<crate::debug::GlobalVariable>,
    /// Whether the optimiser has found it unused, and left only a declaration.
    #[doc(hidden)]
    pub is_removed: bool,
    /// What it is.
    pub kind: GlobalKind,
}

/// What a global is.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// A function, defined or declared.
    Function(Box<Function>),
    /// A variable, defined or declared.
    Variable(Variable),
    /// Another name for this address.
    Alias(Constant),
    /// A function whose address the loader gets by calling this resolver.
    IFunc(Constant),
}

impl Global {
    /// A global with external linkage and no other property. An empty name asks for a fresh one.
    pub fn new(name: impl AsRef<[u8]>, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.as_ref().into(),
            value_type,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::No,
            thread_local: None,
            section: None,
            comdat: None,
            align: None,
            address_space: 0,
            line: 0,
            debug: Vec::new(),
            is_removed: false,
            kind,
        }
    }

    /// The name after `@`. A numbered global such as `@0` is called `__unnamed_1`. A leading byte 1
    /// means that the rest is the symbol's name exactly, with no prefix for private linkage.
    #[inline]
    pub fn name(&self) -> &[u8] {
        &self.name
    }

    /// The name, for messages.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }

    /// The function, if it is one.
    #[inline]
    pub fn function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    /// The function, if it is one, for editing.
    pub fn function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    /// The variable, if it is one.
    #[inline]
    pub fn variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Whether another object must define it. True of `available_externally` globals too.
    #[inline]
    pub fn is_declaration(&self) -> bool {
        self.linkage == Linkage::AvailableExternally || self.is_bare()
    }

    /// Whether it has no body, initialiser or target.
    #[inline]
    pub(crate) fn is_bare(&self) -> bool {
        match &self.kind {
            GlobalKind::Function(function) => !function.has_body(),
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether it ends up in the same shared object: by its mark, its linkage or its visibility.
    #[inline]
    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.is_implicitly_dso_local()
    }

    #[inline]
    pub(crate) fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local()
            || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// Whether it speaks to the compiler and has no symbol: an intrinsic, `llvm.used`,
    /// `llvm.global_ctors`, or anything in the section `llvm.metadata`.
    pub fn is_reserved(&self) -> bool {
        // Other variables of such a name are data, as the `llvm.embedded.module` of `-fembed-bitcode` is.
        let is_data = self.variable().is_some() && self.linkage != Linkage::Appending;
        (self.name.starts_with(b"llvm.") && !is_data)
            || self.section.as_deref() == Some(b"llvm.metadata")
    }
}

/// What only a function has. Its type is [`Global::value_type`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// The calling convention.
    pub conv: CallConv,
    /// The attributes of the function as a whole.
    pub attrs: AttrSetId,
    /// The attributes of the result.
    pub result: ParamAttrs,
    /// The attributes of each fixed parameter.
    pub params: Box<[ParamAttrs]>,
    /// The routine that handles exceptions.
    pub personality: Option<GlobalId>,
    /// Data to place just before the entry point.
    pub prefix: Option<Constant>,
    /// Data to place at the entry point.
    pub prologue: Option<Constant>,
    /// Its debug entry; see [`Module::subprogram`](crate::Module::subprogram).
    pub subprogram: Option<MetaId>,
    /// Which intrinsic it is, if its name starts with `llvm.`.
    pub intrinsic: Option<Intrinsic>,
    pub(crate) body: BodySource,
}

impl Function {
    pub(crate) fn new(params: Box<[ParamAttrs]>) -> Self {
        Self {
            conv: CallConv::C,
            attrs: AttrSetId::EMPTY,
            result: ParamAttrs::default(),
            params,
            personality: None,
            prefix: None,
            prologue: None,
            subprogram: None,
            intrinsic: None,
            body: BodySource::None,
        }
    }

    /// Whether [`Module::read_body`](crate::Module::read_body) has something to read.
    #[inline]
    pub fn has_body(&self) -> bool {
        !matches!(self.body, BodySource::None)
    }
}

/// What only a variable has.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Variable {
    /// The initial contents, unless it is only declared.
    pub initializer: Option<Constant>,
    /// Whether it is never written.
    pub constant: bool,
    /// Whether something may write it before the program starts.
    pub externally_initialized: bool,
    /// Its string attributes, such as the `"bss-section"` of `#pragma clang section`.
    pub attrs: Option<AttrSetId>,
    /// `!associated`: the linker keeps the variable only for as long as it keeps this global.
    pub associated: Option<GlobalId>,
    /// `!exclude`: its section is in the object, but not in what is linked from it.
    pub excluded: bool,
}

keyword_enum! {
    /// How the linker treats a name.
    Linkage {
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Whether other objects cannot see the name.
    #[inline]
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// Whether the symbol is weak, so that the linker may choose another definition or none.
    #[inline]
    pub fn is_weak(self) -> bool {
        use Linkage::*;
        matches!(self, LinkOnce | LinkOnceOdr | Weak | WeakOdr | ExternWeak)
    }
}

keyword_enum! {
    /// Which other shared objects see a name.
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected", }
}

/// Whether a global may share its address with an equal one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnnamedAddr {
    /// It may not.
    No,
    /// `local_unnamed_addr`: this module does not mind.
    Local,
    /// `unnamed_addr`: nobody minds.
    Global,
}

keyword_enum! {
    /// The most general way in which a thread-local variable must be reachable.
    TlsModel {
        GeneralDynamic = "generaldynamic",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

/// A group of sections that the linker keeps or drops together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comdat {
    /// The group's signature.
    pub name: Box<[u8]>,
    /// How the linker chooses among groups of that name.
    pub kind: ComdatKind,
}

keyword_enum! {
    /// How the linker chooses among comdats of one name.
    ComdatKind {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}
