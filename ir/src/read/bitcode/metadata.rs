//! Blocks of metadata, kept as a flat table with only the fields that code generation uses.
//!
//! A function numbers its own nodes after those that all functions share. In the table they are
//! renumbered from a base, so that the nodes of many functions can stand side by side.

use super::Index;
use super::codes::meta as code;
use super::stream::{Extent, Record, Stream, corrupt, string_lengths};
use crate::body::List;
use crate::debug::{MetaNode, RawLocation};
use crate::{CompileUnit, LocalVariable, MetaId, Result, SourceFile, Subprogram};

#[derive(Clone, Copy)]
enum Entry {
    /// Bytes of the input.
    String(List),
    /// The number of a value.
    Value(u32),
    /// A record's code, and the fields that are kept, in the pool.
    Node(u32, List),
}

#[derive(Default)]
pub(super) struct Table {
    entries: Vec<Entry>,
    /// Plain numbers as they are, and references as an id plus one, or zero for none.
    pool: Vec<u32>,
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

#[derive(Clone, Copy)]
enum Field {
    Number(usize),
    /// A reference that may be absent.
    Optional(usize),
    Required(usize),
}

/// The fields to keep of each kind of debug node, by their positions in its record.
fn kept_fields(code: u32) -> &'static [Field] {
    use Field::*;
    match code {
        code::LOCATION => &[Number(1), Number(2), Required(3), Optional(4)],
        code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE | code::FILE => &[Optional(1), Optional(2)],
        code::SUBPROGRAM => {
            &[Optional(2), Optional(3), Optional(4), Number(5), Number(7), Optional(12)]
        }
        code::COMPILE_UNIT => &[Number(1), Optional(2), Optional(3), Number(8)],
        code::LOCAL_VARIABLE => &[Optional(2), Number(4)],
        _ => &[],
    }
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
        self.pool.clear();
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
        let at = |position: usize| record.numbers.get(position).copied().unwrap_or(0);
        let entry = if matches!(record.code, code::TUPLE | code::DISTINCT_TUPLE) {
            let elements =
                record.numbers.iter().map(|&number| reference(numbering.optional(number)));
            Entry::Node(code::TUPLE, List::append(&mut self.pool, elements))
        } else {
            let fields = kept_fields(record.code).iter().map(|&field| match field {
                Field::Number(position) => at(position) as u32,
                Field::Optional(position) => reference(numbering.optional(at(position))),
                Field::Required(position) => reference(Some(numbering.id(at(position)))),
            });
            Entry::Node(record.code, List::append(&mut self.pool, fields))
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

    fn fields(self, id: MetaId) -> Option<(u32, &'a [u32])> {
        let (Entry::Node(code, list), table) = self.entry(id)? else { return None };
        Some((code, &table.pool[list.range()]))
    }

    /// The elements of a tuple. Any other node has none.
    pub fn elements(self, id: MetaId) -> impl Iterator<Item = Option<MetaId>> + 'a {
        let tuple = self.fields(id).filter(|(code, _)| *code == code::TUPLE);
        tuple.map_or(&[][..], |(_, elements)| elements).iter().copied().map(referenced)
    }

    /// The string that a node is, or that it opens with.
    pub fn first_string(self, id: MetaId) -> Option<&'a [u8]> {
        self.string(id).or_else(|| self.string(self.elements(id).next()??))
    }
}

/// Decodes the debug node `id`, if it is of a kind that code generation uses.
pub(in crate::read) fn debug_node(bytes: &[u8], index: &Index, id: MetaId) -> Option<MetaNode> {
    let view = View { bytes, module: &index.metadata, own: None };
    let string = |reference| {
        referenced(reference).and_then(|id| view.string(id)).unwrap_or_default().to_vec()
    };
    Some(match view.fields(id)? {
        (code::LOCATION, &[line, column, scope, inlined_at]) => {
            let [scope, inlined_at] = [scope, inlined_at].map(referenced);
            MetaNode::Location(RawLocation { line, column, scope, inlined_at })
        }
        (code::FILE, &[name, directory]) => MetaNode::File(Box::new(SourceFile {
            name: string(name),
            directory: string(directory),
        })),
        (code::LEXICAL_BLOCK | code::LEXICAL_BLOCK_FILE, &[parent, file]) => {
            MetaNode::Scope { file: referenced(file), parent: referenced(parent) }
        }
        (code::SUBPROGRAM, &[name, linkage_name, file, line, scope_line, unit]) => {
            let [name, linkage_name] = [name, linkage_name].map(string);
            let [file, unit] = [file, unit].map(referenced);
            MetaNode::Subprogram(Box::new(Subprogram {
                name,
                linkage_name,
                file,
                line,
                scope_line,
                unit,
            }))
        }
        (code::COMPILE_UNIT, &[language, file, producer, emission]) => {
            MetaNode::Unit(Box::new(CompileUnit {
                file: referenced(file),
                producer: string(producer),
                language: language as u16,
                emits_debug_info: emission != 0,
            }))
        }
        (code::LOCAL_VARIABLE, &[name, line]) => {
            MetaNode::Variable(Box::new(LocalVariable { name: string(name), line }))
        }
        _ => return None,
    })
}
