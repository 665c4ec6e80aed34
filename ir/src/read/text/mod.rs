//! The reader of LLVM's text form.
//!
//! A first pass ([`outline`]) finds where each top-level entity starts, jumping over brackets, so
//! that the second ([`globals`]) meets no forward reference. Bodies and metadata nodes are read
//! later from their offsets, if anybody asks. There is no token stream: each rule looks at bytes.

mod attrs;
mod body;
mod call;
mod constant;
mod cursor;
mod debug_nodes;
mod debug_records;
mod fast_lines;
mod globals;
mod instruction;
mod locals;
mod metadata;
mod module;
mod number;
mod outline;
mod types;
mod unknown;

use std::num::NonZeroU32;

pub(super) use body::read_body;
use cursor::{Cursor, Ident};
pub(super) use debug_nodes::{debug_node, locate_node, plain_location};
use indexmap::IndexMap;
pub(super) use locals::Names;
pub(super) use module::read_module;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::number_map::NumberMap;
use crate::{AttrSetId, ComdatId, GlobalId, Module, Result, Type};

/// Where a definition is in the text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    /// The `(` of the parameters, which the body may refer to by name.
    params: u32,
    /// The `{` of the body.
    open: u32,
    /// The line of `open`.
    line: u32,
    end: u32,
    /// The node of the function's `!func_sanitize`.
    func_sanitize: Option<crate::MetaId>,
}

impl Span {
    pub(super) fn estimated_instructions(&self) -> usize {
        const BYTES_PER_INSTRUCTION: u32 = 56;
        (self.end - self.open).div_ceil(BYTES_PER_INSTRUCTION) as usize
    }
}

/// A type that has a name.
#[derive(Clone, Copy)]
struct NamedType {
    /// The offset of its definition, after the `=`.
    definition: usize,
    /// `None` until the definition is read.
    ty: Option<Type>,
}

/// What the names of the text stand for, apart from those that the module itself knows.
#[derive(Default)]
pub(super) struct Index {
    numbered_globals: NumberMap<GlobalId>,
    /// A numbered type's key is its digits after a zero byte, which no name holds.
    types: IndexMap<Box<[u8]>, NamedType, FxBuildHasher>,
    comdats: FxHashMap<Box<[u8]>, ComdatId>,
    attr_groups: NumberMap<AttrSetId>,
    /// The offset of each numbered metadata node.
    metadata: NumberMap<NonZeroU32>,
    /// For each function, the labels that a `blockaddress` names, with the offset of the first.
    labels: FxHashMap<GlobalId, IndexMap<Ident<'static>, usize, FxBuildHasher>>,
}

/// Reads what may stand both inside and outside a function: types, constants, attributes, metadata.
struct Parser<'a> {
    cursor: Cursor<'a>,
    module: &'a Module,
    index: &'a Index,
    /// How many types and constants are open.
    depth: u32,
    /// What the last typed pointer pointed to. Old syntax leaves that type out elsewhere.
    pointee: Option<Type>,
    /// The named types that the type just read holds by value, but that are not yet defined.
    missing: Vec<usize>,
}

impl<'a> Parser<'a> {
    fn new(module: &'a Module, index: &'a Index, cursor: Cursor<'a>) -> Self {
        Self { cursor, module, index, depth: 0, pointee: None, missing: Vec::new() }
    }

    /// Runs a rule that may recurse.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth > crate::limits::NESTING_DEPTH {
            return Err(self.locate(self.pos, crate::types::checked::too_deep()));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    /// Reads items separated by commas, up to and including `close`.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut more = !self.eat(close);
        while more {
            item(self)?;
            more = self.continues(close)?;
        }
        Ok(())
    }

    /// Reads `@name`.
    #[inline]
    fn global(&mut self) -> Result<GlobalId> {
        let start = self.pos;
        let name = self.ident(b'@')?;
        let id = match &name {
            Ident::Text(text) => self.module.find(text),
            &Ident::Number(number) => self.index.numbered_globals.get(number),
        };
        id.ok_or_else(|| self.error_at(start, format_args!("`@{name}` is not defined")))
    }
}

impl<'a> std::ops::Deref for Parser<'a> {
    type Target = Cursor<'a>;

    #[inline]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl std::ops::DerefMut for Parser<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
