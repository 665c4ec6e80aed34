//! Blocks of metadata, kept as a flat table whose debug nodes are decoded when they are asked for.
//!
//! A function numbers its own nodes after those that all functions share. In the table they are
//! renumbered from a base, so that the nodes of many functions can stand side by side.

use super::codes::meta as code;
use super::stream::{Extent, Record, Stream, corrupt, string_lengths};
use crate::body::List;
use crate::{MetaId, Result};

#[derive(Clone, Copy)]
enum Entry {
    /// Bytes of the input.
    String(List),
    /// The number of a value.
    Value(u32),
    /// Its run of `elements`.
    Tuple { elements: List, distinct: bool },
    /// A record's code, its run of `words`, and how those number other nodes.
    Node(u32, List, Numbering),
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// Each an id plus one, or zero for none.
    elements: Vec<u32>,
    words: Vec<u64>,
}

/// Turns the numbers that one function gives to nodes into ids.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    /// The numbers below this are the module's.
    pub shared: u32,
    /// The id of the function's first node.
    pub base: u32,
}

impl Numbering {
    pub const MODULE: Self = Self { shared: 0, base: 0 };

    #[inline]
    pub fn id(self, number: u64) -> MetaId {
        const LARGEST: u64 = 1 << 30;
        let number = number.min(LARGEST) as u32;
        MetaId(
            number
                .checked_sub(self.shared)
                .map_or(number, |own| own.saturating_add(self.base).min(LARGEST as u32)),
        )
    }

    /// Decodes a number plus one, where zero means none.
    #[inline]
    pub fn optional(self, number: u64) -> Option<MetaId> {
        number.checked_sub(1).map(|number| self.id(number))
    }
}

/// A debug node's record.
#[derive(Clone, Copy)]
pub(super) struct RawNode<'a> {
    pub code: u32,
    pub words: &'a [u64],
    pub numbering: Numbering,
}

/// Named metadata, such as `llvm.module.flags`.
pub(super) struct Named {
    pub name: Vec<u8>,
    pub nodes: Vec<MetaId>,
}

/// What a block of metadata says about the module, beside its nodes.
#[derive(Default)]
pub(super) struct Roots {
    pub named: Vec<Named>,
    pub attachments: Vec<GlobalAttachment>,
}

/// A node that is attached to a variable, or to a function that is only declared.
pub(super) struct GlobalAttachment {
    pub global: u64,
    pub kind: u64,
    pub node: MetaId,
}

impl Table {
    pub fn len(&self) -> u32 {
        self.entries.len() as u32
    }

    pub fn clear(&mut self) {
        self.entries.clear();
        self.elements.clear();
        self.words.clear();
    }

    /// Adds the nodes of a block, and returns what refers to them.
    pub fn read(
        &mut self,
        stream: Stream<'_>,
        extent: Extent,
        record: &mut Record,
        numbering: Numbering,
    ) -> Result<Roots> {
        let mut roots = Roots::default();
        let mut name = Vec::new();
        stream.records(extent, record, |record| {
            match record.code {
                code::KIND | code::INDEX_OFFSET | code::INDEX => {}
                code::GLOBAL_ATTACHMENT => {
                    let mut fields = record.fields();
                    let global = fields.next()?;
                    for &[kind, node] in fields.0.as_chunks().0 {
                        let node = numbering.id(node);
                        roots.attachments.push(GlobalAttachment { global, kind, node });
                    }
                }
                code::NAME => name = record.fields().bytes(),
                code::NAMED => {
                    let nodes = record.numbers.iter().map(|&number| numbering.id(number)).collect();
                    roots.named.push(Named { name: std::mem::take(&mut name), nodes });
                }
                code::STRINGS => self
                    .strings(stream.bytes, record)
                    .ok_or_else(|| corrupt("strings are malformed"))?,
                code::VALUE => {
                    self.entries.push(Entry::Value(record.fields().array::<2>()?[1] as u32))
                }
                _ => self.node(record, numbering),
            }
            Ok(())
        })?;
        Ok(roots)
    }

    /// The blob holds the lengths, and then the strings end to end.
    fn strings(&mut self, bytes: &[u8], record: &Record) -> Option<()> {
        let [count, lengths_size] = record.fields().array().ok()?;
        let lengths = bytes.get(record.blob.clone())?.get(..lengths_size as usize)?;
        let mut start = record.blob.start + lengths.len();
        for length in string_lengths(lengths).take(count as usize) {
            let end = start.checked_add(length as usize).filter(|&end| end <= record.blob.end)?;
            self.entries.push(Entry::String(List { start: start as u32, len: length as u32 }));
            start = end;
        }
        Some(())
    }

    fn node(&mut self, record: &Record, numbering: Numbering) {
        let reference = |id: Option<MetaId>| id.map_or(0, |id| id.0 + 1);
        let numbers = record.numbers.iter().copied();
        let entry = if matches!(record.code, code::TUPLE | code::DISTINCT_TUPLE) {
            let elements = numbers.map(|number| reference(numbering.optional(number)));
            let elements = List::append(&mut self.elements, elements);
            Entry::Tuple { elements, distinct: record.code == code::DISTINCT_TUPLE }
        } else {
            Entry::Node(record.code, List::append(&mut self.words, numbers), numbering)
        };
        self.entries.push(entry);
    }
}

/// The module's table, continued by a function's own.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub bytes: &'a [u8],
    pub module: &'a Table,
    pub own: Option<&'a Table>,
}

fn referenced(reference: u32) -> Option<MetaId> {
    reference.checked_sub(1).map(MetaId)
}

impl<'a> View<'a> {
    fn entry(self, id: MetaId) -> Option<(Entry, &'a Table)> {
        let (table, position) = match id.0.checked_sub(self.module.len()) {
            Some(own) => (self.own?, own),
            None => (self.module, id.0),
        };
        Some((*table.entries.get(position as usize)?, table))
    }

    pub fn string(self, id: MetaId) -> Option<&'a [u8]> {
        if let Entry::String(list) = self.entry(id)?.0 {
            self.bytes.get(list.range())
        } else {
            None
        }
    }

    /// The number of the value that a node wraps.
    pub fn value(self, id: MetaId) -> Option<u32> {
        if let Entry::Value(number) = self.entry(id)?.0 { Some(number) } else { None }
    }

    pub fn raw_node(self, id: MetaId) -> Option<RawNode<'a>> {
        let (Entry::Node(code, list, numbering), table) = self.entry(id)? else { return None };
        Some(RawNode { code, words: &table.words[list.range()], numbering })
    }

    /// Whether a node is distinct, if it is a tuple.
    pub fn tuple_is_distinct(self, id: MetaId) -> Option<bool> {
        if let Entry::Tuple { distinct, .. } = self.entry(id)?.0 { Some(distinct) } else { None }
    }

    /// The elements of a tuple. Any other node has none.
    pub fn elements(self, id: MetaId) -> impl Iterator<Item = Option<MetaId>> + 'a {
        let elements = match self.entry(id) {
            Some((Entry::Tuple { elements, .. }, table)) => &table.elements[elements.range()],
            _ => &[],
        };
        elements.iter().copied().map(referenced)
    }

    /// The string that a node is, or that it opens with.
    pub fn first_string(self, id: MetaId) -> Option<&'a [u8]> {
        self.string(id).or_else(|| self.string(self.elements(id).next()??))
    }
}
