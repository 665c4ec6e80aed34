//! LLVM IR for dagsmith: readers, printer, builder, verifier and passes.
//!
//! A [`Module`] holds what functions share: types, globals and attributes. It is `Sync`, and keeps
//! function bodies in their source form. Each worker thread reads one body at a time into a
//! [`Body`] that it reuses, with [`Module::read_body`].

mod alias_tag;
mod attrs;
mod body;
mod builder;
#[doc(hidden)]
pub mod cfg;
mod constant;
#[doc(hidden)]
pub mod debug;
mod declare;
mod error;
mod float;
mod global;
mod intern;
#[doc(hidden)]
pub mod interp;
mod intrinsic;
mod layout;
pub mod limits;
mod module;
mod op;
#[doc(hidden)]
pub mod optimize;
#[doc(hidden)]
pub mod passes;
mod print;
mod read;
pub mod support;
#[doc(hidden)]
pub mod threads;
mod types;
mod verify;

pub use attrs::{
    Access, AttrSet, AttrSetId, CallConv, FnFlags, IntRange, MemoryEffects, ParamAttrs, ParamFlags,
};
pub use body::{Block, Body, CallInfo, InlineAsm, TailKind, Value};
#[doc(hidden)]
pub use body::{Call, GepTerm, Name, ValueKind};
pub use builder::Builder;
pub use constant::{BlockAddress, ConstExpr, Constant, ConstantKind};
#[doc(hidden)]
pub use constant::{Relocatable, Symbol};
#[doc(hidden)]
pub use debug::{
    CompileUnit, DebugLoc, DebugOperand, DebugRecord, Fragment, LocalVariable, Location, MetaId,
    RawLocation, RecordKind, SourceFile, Subprogram,
};
pub use error::{Error, Place, Result};
#[doc(hidden)]
pub use float::FloatLayout;
pub use global::{
    Comdat, ComdatId, ComdatKind, Function, Global, GlobalId, GlobalKind, Linkage, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use intrinsic::Intrinsic;
pub use layout::{Align, DataLayout};
pub use module::{FlagValue, Module, ModuleFlag, Structor};
pub use op::{
    BinaryOp, CastOp, Clause, Flags, FloatPredicate, IntPredicate, MemAccess, Op, Ordering, RmwOp,
    SyncScope,
};
#[doc(hidden)]
pub use print::{ListedLine, Local};
pub use types::{FloatKind, FunctionType, StructType, Type, TypeKind, Types};

/// Declares a `u32` index type.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id with this index.
            #[inline]
            pub const fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            /// The index, for side tables.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index_type;

/// Declares an enum whose variants are keywords of the text form.
macro_rules! keyword_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$note])* $variant,)*
        }

        impl $name {
            /// Every variant.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The keyword in the text form.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            /// The variant with this keyword.
            #[inline]
            pub fn from_name(name: &[u8]) -> Option<Self> {
                $(if name == $text.as_bytes() { return Some(Self::$variant); })*
                None
            }
        }
    };
}
pub(crate) use keyword_enum;
