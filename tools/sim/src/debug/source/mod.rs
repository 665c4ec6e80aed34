//! The program as its source has it: frames, variables and their values, read from DWARF.
//!
//! [`SourceInfo`] indexes the functions and the global variables once. Everything else is decoded when
//! it is asked for. A [`Frame`] is one function of the source at one moment, and a [`View`] of it
//! finds variables, evaluates expressions and shows values. The DWARF may be any compiler's, and may be
//! malformed, so every walk along references has a bound.
#![allow(non_upper_case_globals)]

mod expression;
mod frames;
mod locate;
mod show;
mod types;
mod value;

use std::ops::Range;

use dagsmith_desc::{ByteOrder, Machine};
pub(super) use frames::{Activation, Frame, View};
use gimli::constants::*;
use gimli::{AttributeValue, EndianSlice, RunTimeEndian, UnitOffset};
use rustc_hash::FxHashMap;

use super::{DebugError, Result};
use crate::Image;

pub(super) type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type Attribute<'a> = AttributeValue<Reader<'a>>;

/// How many references are followed, and how deeply values and expressions may nest.
const MAX_DEPTH: usize = 64;

impl From<gimli::Error> for DebugError {
    fn from(error: gimli::Error) -> Self {
        DebugError(format!("the debug information is not sound: {error}"))
    }
}

/// A debugging information entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Entry {
    unit: usize,
    offset: UnitOffset,
}

/// The debug information of an image.
pub(super) struct SourceInfo<'a> {
    dwarf: gimli::Dwarf<Reader<'a>>,
    units: Vec<gimli::Unit<Reader<'a>>>,
    /// Each range of a function's code, by its start.
    functions: Vec<(Range<u64>, Entry)>,
    /// The definitions of the variables outside functions.
    globals: Vec<Entry>,
    /// The namespaces and classes around an entry, such as `a::B::`, if there are any.
    prefixes: FxHashMap<Entry, std::rc::Rc<str>>,
}

/// The DWARF sections of `image`.
pub(super) fn load<'a>(
    machine: &Machine,
    image: &'a Image,
) -> gimli::Result<gimli::Dwarf<Reader<'a>>> {
    let endian = match machine.target().hooks.byte_order {
        ByteOrder::Little => RunTimeEndian::Little,
        ByteOrder::Big => RunTimeEndian::Big,
    };
    gimli::Dwarf::load(|id| Ok(Reader::new(image.section(id.name()).unwrap_or_default(), endian)))
}

impl<'a> SourceInfo<'a> {
    pub fn read(machine: &Machine, image: &'a Image) -> Result<Self> {
        let mut info = SourceInfo {
            dwarf: load(machine, image)?,
            units: Vec::new(),
            functions: Vec::new(),
            globals: Vec::new(),
            prefixes: FxHashMap::default(),
        };
        let mut headers = info.dwarf.units();
        while let Some(header) = headers.next()? {
            info.units.push(info.dwarf.unit(header)?);
        }
        for unit in 0..info.units.len() {
            info.index(unit)?;
        }
        // GNU ld leaves discarded functions at address 0.
        let has_code_at_zero = image.names.before(0).is_some();
        info.functions.retain(|(range, _)| range.start != 0 || has_code_at_zero);
        info.functions.sort_by_key(|(range, _)| range.start);
        Ok(info)
    }

    fn index(&mut self, unit: usize) -> Result {
        let mut functions = Vec::new();
        // For each entry that is open: the prefix of what it holds, and whether that is in a function.
        let mut open: Vec<(std::rc::Rc<str>, bool)> = Vec::new();
        let mut depth = 0;
        let mut cursor = self.units[unit].entries();
        while let Some((descent, found)) = cursor.next_dfs()? {
            depth += descent;
            open.truncate(depth.max(0) as usize);
            let entry = Entry { unit, offset: found.offset() };
            let (mut prefix, mut is_local) = open.last().cloned().unwrap_or_default();
            if !prefix.is_empty() {
                self.prefixes.insert(entry, prefix.clone());
            }
            match found.tag() {
                DW_TAG_subprogram => {
                    is_local = true;
                    functions.push(entry);
                }
                DW_TAG_variable if !is_local && found.attr(DW_AT_declaration)?.is_none() => {
                    self.globals.push(entry)
                }
                DW_TAG_namespace
                | DW_TAG_structure_type
                | DW_TAG_class_type
                | DW_TAG_union_type
                    if open.len() < MAX_DEPTH =>
                {
                    if let Some(name) = self.name(entry)? {
                        prefix = format!("{prefix}{name}::").into();
                    }
                }
                _ => {}
            }
            open.push((prefix, is_local));
        }
        for entry in functions {
            let ranges = self.ranges(entry)?;
            self.functions.extend(ranges.into_iter().map(|range| (range, entry)));
        }
        Ok(())
    }

    fn unit(&self, entry: Entry) -> gimli::UnitRef<'_, Reader<'a>> {
        self.units[entry.unit].unit_ref(&self.dwarf)
    }

    fn tag(&self, entry: Entry) -> Result<DwTag> {
        Ok(self.units[entry.unit].entry(entry.offset)?.tag())
    }

    /// An attribute that the entry itself has.
    fn own(&self, entry: Entry, name: DwAt) -> Result<Option<Attribute<'a>>> {
        Ok(self.units[entry.unit].entry(entry.offset)?.attr_value(name)?)
    }

    /// The entry that `entry` is a copy or the definition of.
    fn origin(&self, entry: Entry) -> Result<Option<Entry>> {
        let origin =
            self.own(entry, DW_AT_abstract_origin)?.or(self.own(entry, DW_AT_specification)?);
        Ok(origin.and_then(|origin| self.referred(entry, origin)))
    }

    /// An attribute of the entry or of its origins, with the entry that has it.
    fn find(&self, mut entry: Entry, name: DwAt) -> Result<Option<(Entry, Attribute<'a>)>> {
        for _ in 0..MAX_DEPTH {
            match (self.own(entry, name)?, self.origin(entry)?) {
                (Some(value), _) => return Ok(Some((entry, value))),
                (None, Some(origin)) => entry = origin,
                (None, None) => break,
            }
        }
        Ok(None)
    }

    /// The entry that an attribute of `holder` refers to.
    fn referred(&self, holder: Entry, value: Attribute<'a>) -> Option<Entry> {
        match value {
            AttributeValue::UnitRef(offset) => Some(Entry { offset, ..holder }),
            AttributeValue::DebugInfoRef(offset) => {
                self.units.iter().enumerate().find_map(|(unit, it)| {
                    Some(Entry { unit, offset: offset.to_unit_offset(&it.header)? })
                })
            }
            _ => None,
        }
    }

    fn reference(&self, entry: Entry, name: DwAt) -> Result<Option<Entry>> {
        Ok(self.find(entry, name)?.and_then(|(holder, value)| self.referred(holder, value)))
    }

    fn number(&self, entry: Entry, name: DwAt) -> Result<Option<u64>> {
        let raw = self.units[entry.unit].entry(entry.offset)?.attr_value_raw(name)?;
        Ok(raw.and_then(|it| it.udata_value().or(it.sdata_value().map(i64::cast_unsigned))))
    }

    fn name(&self, entry: Entry) -> Result<Option<String>> {
        let Some((holder, value)) = self.find(entry, DW_AT_name)? else { return Ok(None) };
        Ok(Some(self.unit(holder).attr_string(value)?.to_string_lossy().into_owned()))
    }

    /// The name, after its namespaces and classes.
    fn full_name(&self, entry: Entry) -> Result<String> {
        let holder = self.find(entry, DW_AT_name)?.map_or(entry, |(holder, _)| holder);
        let prefix = self.prefixes.get(&holder).map_or("", |prefix| prefix);
        Ok(format!("{prefix}{}", self.name(entry)?.unwrap_or_default()))
    }

    fn children(&self, entry: Entry) -> Result<Vec<(DwTag, Entry)>> {
        let mut tree = self.units[entry.unit].entries_tree(Some(entry.offset))?;
        let mut children = tree.root()?.children();
        let mut all = Vec::new();
        while let Some(child) = children.next()? {
            all.push((child.entry().tag(), Entry { offset: child.entry().offset(), ..entry }));
        }
        Ok(all)
    }

    /// The addresses of the code of a function or a scope.
    fn ranges(&self, entry: Entry) -> Result<Vec<Range<u64>>> {
        let unit = self.unit(entry);
        // The length of a discarded function may overflow its address.
        let mut ranges = match unit.die_ranges(&unit.entry(entry.offset)?) {
            Err(gimli::Error::AddressOverflow) => return Ok(Vec::new()),
            ranges => ranges?,
        };
        let mut all = Vec::new();
        while let Some(range) = ranges.next()? {
            all.extend((range.begin < range.end).then_some(range.begin..range.end));
        }
        Ok(all)
    }
}
