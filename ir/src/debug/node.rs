//! A decoded debug node, which is the same whether it came from text or from bitcode.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Key, MetaId, NodeFlags, NodeKind, SubprogramFlags};
use crate::{Constant, Error, Module, Result};

/// The value of a field, or an element of a tuple.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Field<'a> {
    /// `null`, which only a tuple holds: a field that is null is left out.
    Null,
    /// A number, a keyword, a set of flags, or 1 for `true`.
    Number(i128),
    /// A string.
    String(Cow<'a, [u8]>),
    /// Another node.
    Node(MetaId),
    /// A constant of the IR.
    Constant(Constant),
}

/// A metadata node. Fields that are zero, empty or null are left out, unless zero means something.
#[derive(Clone, Debug)]
pub struct DebugNode<'a> {
    /// Its id.
    pub id: MetaId,
    /// What it describes.
    pub kind: NodeKind,
    /// Whether it differs from another node with the same fields.
    pub distinct: bool,
    pub(crate) fields: SmallVec<[(Key, Field<'a>); 8]>,
    /// The elements of a tuple, or the words of an expression.
    pub(crate) elements: Vec<Field<'a>>,
}

impl<'a> DebugNode<'a> {
    pub(crate) fn new(id: MetaId, kind: NodeKind, distinct: bool) -> Self {
        Self { id, kind, distinct, fields: SmallVec::new(), elements: Vec::new() }
    }

    /// A field, if the node has it.
    #[inline]
    pub fn get(&self, key: Key) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.0 == key).map(|field| &field.1)
    }

    /// The low 64 bits of a field that is a number, or 0.
    #[inline]
    pub fn number(&self, key: Key) -> u64 {
        if let Some(&Field::Number(number)) = self.get(key) { number as u64 } else { 0 }
    }

    /// Whether a field is `true`.
    pub fn is_set(&self, key: Key) -> bool {
        self.number(key) != 0
    }

    /// A field that is a string, or the empty one.
    #[inline]
    pub fn string(&self, key: Key) -> &[u8] {
        if let Some(Field::String(text)) = self.get(key) { text } else { &[] }
    }

    /// A field that is a node.
    #[inline]
    pub fn node(&self, key: Key) -> Option<MetaId> {
        if let Some(&Field::Node(id)) = self.get(key) { Some(id) } else { None }
    }

    /// Its `flags`.
    pub fn flags(&self) -> NodeFlags {
        NodeFlags::from_bits_retain(self.number(Key::Flags))
    }

    /// Its `spFlags`.
    pub fn subprogram_flags(&self) -> SubprogramFlags {
        SubprogramFlags::from_bits_retain(self.number(Key::SpFlags))
    }

    /// The elements of a tuple.
    pub fn elements(&self) -> &[Field<'a>] {
        &self.elements
    }

    /// The words of an expression.
    pub fn words(&self) -> Vec<u64> {
        let word = |field: &Field| if let &Field::Number(word) = field { word as u64 } else { 0 };
        self.elements.iter().map(word).collect()
    }
}

impl Module {
    /// Decodes a node.
    ///
    /// # Errors
    /// If it is malformed.
    pub fn debug_node(&self, id: MetaId) -> Result<DebugNode<'_>> {
        let source = self.source.as_ref().ok_or_else(|| Error::new("there is no metadata"))?;
        source.debug_node(self, id)
    }

    /// Decodes a node that must be of `kind`.
    ///
    /// # Errors
    /// If it is malformed, or of another kind.
    pub fn debug_node_of(&self, id: MetaId, kind: NodeKind) -> Result<DebugNode<'_>> {
        let node = self.debug_node(id)?;
        if node.kind != kind {
            return Err(self.unexpected_node(&node, &format!("`!{}`", kind.name())));
        }
        Ok(node)
    }

    /// The nodes of the tuple `list`, with `None` for `null`. No tuple is the same as an empty one.
    ///
    /// # Errors
    /// If it is malformed, is no tuple, or holds a string or a constant.
    pub fn debug_list(&self, list: Option<MetaId>) -> Result<Vec<Option<MetaId>>> {
        let Some(list) = list else { return Ok(Vec::new()) };
        let element = |field: &Field| match *field {
            Field::Null => Ok(None),
            Field::Node(id) => Ok(Some(id)),
            _ => Err(self.debug_error(list, "this list may hold only nodes")),
        };
        self.debug_node_of(list, NodeKind::Tuple)?.elements.iter().map(element).collect()
    }

    /// An error at the place of a node.
    #[cold]
    pub fn debug_error(&self, id: MetaId, message: &str) -> Error {
        let error = Error::new(format!("malformed debug information: {message}"));
        match &self.source {
            Some(source) => source.locate_node(id, error),
            None => error,
        }
    }

    /// The error for a node that stands where `wanted` should.
    #[cold]
    pub fn unexpected_node(&self, node: &DebugNode<'_>, wanted: &str) -> Error {
        self.debug_error(node.id, &format!("expected {wanted}, found `!{}`", node.kind.name()))
    }
}
