//! The tables of attributes: groups, each for one position, and lists of groups.

use rustc_hash::FxHashMap;

use super::Index;
use super::stream::{Extent, Fields, Record, Stream, corrupt, signed};
use crate::attrs::implied_memory;
use crate::constant::truncate;
use crate::support::{self, Kind};
use crate::{
    Access, Align, AttrSet, AttrSetId, FnFlags, IntRange, MemoryEffects, Module, ParamAttrs,
    ParamFlags, Result,
};

/// The attributes of a function or a call.
#[derive(Clone)]
pub(super) struct AttrList {
    pub function: AttrSetId,
    pub result: ParamAttrs,
    /// The parameters that have attributes, by position.
    params: Vec<(usize, ParamAttrs)>,
}

impl AttrList {
    /// Gives each of `params`, which have none, its attributes.
    #[inline]
    pub fn apply(&self, params: &mut [ParamAttrs]) {
        for (position, attrs) in &self.params {
            if let Some(param) = params.get_mut(*position) {
                *param = *attrs;
            }
        }
    }
}

impl Index {
    /// The list with this number. List 0 is empty.
    #[inline]
    pub(super) fn attr_list(&self, number: u64) -> Result<&AttrList> {
        self.attr_lists.get(number as usize).ok_or_else(|| corrupt("attributes are not defined"))
    }
}

/// The keyword of each attribute that affects code, by its number.
fn keyword(number: u64) -> &'static [u8] {
    #[rustfmt::skip]
    const KEYWORDS: &[(u64, &str)] = &[
        (1, "align"), (2, "alwaysinline"), (3, "byval"), (4, "inlinehint"), (5, "inreg"),
        (6, "minsize"), (7, "naked"), (8, "nest"),
        (9, "noalias"), (10, "nobuiltin"), (11, "nocapture"), (12, "noduplicate"),
        (13, "noimplicitfloat"), (14, "noinline"), (15, "nonlazybind"), (16, "noredzone"),
        (17, "noreturn"), (18, "nounwind"), (19, "optsize"), (20, "readnone"), (21, "readonly"),
        (22, "returned"), (23, "returns_twice"), (24, "signext"), (25, "alignstack"), (26, "ssp"),
        (27, "sspreq"), (28, "sspstrong"), (29, "sret"), (33, "uwtable"), (34, "zeroext"),
        (36, "cold"), (37, "optnone"), (38, "inalloca"), (39, "nonnull"), (41, "dereferenceable"),
        (43, "convergent"), (44, "safestack"), (45, "argmemonly"), (46, "swiftself"),
        (47, "swifterror"), (48, "norecurse"), (49, "inaccessiblememonly"),
        (50, "inaccessiblemem_or_argmemonly"), (51, "allocsize"), (52, "writeonly"), (53, "speculatable"),
        (54, "strictfp"), (56, "nocf_check"), (58, "shadowcallstack"),
        (59, "speculative_load_hardening"), (60, "immarg"), (61, "willreturn"), (62, "nofree"),
        (63, "nosync"), (64, "sanitize_memtag"), (65, "preallocated"), (66, "nomerge"),
        (67, "null_pointer_is_valid"),
        (68, "noundef"), (71, "nocallback"), (72, "hot"), (75, "swiftasync"), (77, "elementtype"),
        (83, "presplitcoroutine"), (84, "fn_ret_thunk_extern"), (86, "memory"), (89, "writable"),
        (91, "dead_on_unwind"), (92, "range"), (102, "captures"), (103, "dead_on_return"),
    ];
    KEYWORDS.binary_search_by_key(&number, |row| row.0).map_or(&[], |at| KEYWORDS[at].1.as_bytes())
}

/// One attribute: its keyword, which is empty if it is unknown, and what goes with it.
enum Attribute {
    Keyword(&'static [u8], u64),
    Typed(&'static [u8], u64),
    Range(&'static [u8], Option<IntRange>),
    String(String, String),
}

fn attribute(fields: &mut Fields<'_>) -> Result<Attribute> {
    let string = |fields: &mut Fields<'_>| {
        let length = fields.0.iter().take_while(|&&byte| byte != 0).count();
        let text = fields.take(length as u64)?.unicode();
        fields.next().map(|_| text)
    };
    Ok(match fields.next()? {
        0 | 5 => Attribute::Keyword(keyword(fields.next()?), 0),
        1 => Attribute::Keyword(keyword(fields.next()?), fields.next()?),
        3 => Attribute::String(string(fields)?, String::new()),
        4 => Attribute::String(string(fields)?, string(fields)?),
        6 => Attribute::Typed(keyword(fields.next()?), fields.next()?),
        7 => {
            let [key, bits] = fields.array()?;
            Attribute::Range(keyword(key), range(fields, bits)?)
        }
        8 => {
            let [_, count, bits] = fields.array()?;
            (0..count).try_for_each(|_| range(fields, bits).map(drop))?;
            Attribute::Keyword(&[], 0)
        }
        _ => return Err(corrupt("a kind of attribute is unknown")),
    })
}

/// Takes the bounds of a range of integers of `bits` bits. Wide ranges are not kept.
pub(super) fn range(fields: &mut Fields<'_>, bits: u64) -> Result<Option<IntRange>> {
    if bits > 64 {
        let lengths = fields.next()?;
        return fields.take((lengths >> 32) + (lengths & 0xffff_ffff)).map(|_| None);
    }
    let [start, end] =
        fields.array()?.map(|bound| truncate(signed(bound) as u64, bits.max(1) as u32));
    Ok((start != end).then_some(IntRange { start, end }))
}

fn alignment(bytes: u64) -> Result<Option<Align>> {
    Align::new(bytes).map(Some).ok_or_else(|| corrupt("an alignment is not a power of two"))
}

/// Two bits for each kind of memory: arguments, inaccessible, then `errno` and the rest in either
/// order, then what only some targets have.
fn memory_effects(bits: u64) -> MemoryEffects {
    let access = |place: u32| Access::from_bits_truncate((bits >> (2 * place)) as u8);
    let inaccessible = access(1) | access(4) | access(5);
    MemoryEffects { arguments: access(0), inaccessible, other: access(2) | access(3) }
}

fn function_group(mut fields: Fields<'_>) -> Result<AttrSet> {
    let mut attrs = AttrSet::default();
    while !fields.is_empty() {
        match attribute(&mut fields)? {
            Attribute::Keyword(b"alignstack", bytes) => attrs.stack_align = alignment(bytes)?,
            Attribute::Keyword(b"allocsize", both) => {
                let count = Some(both as u32).filter(|&count| count != u32::MAX);
                attrs.alloc_size = Some(((both >> 32) as u32, count));
            }
            Attribute::Keyword(b"memory", bits) => attrs.memory = memory_effects(bits),
            Attribute::Keyword(b"uwtable", 1) => {
                attrs.flags |= FnFlags::UWTABLE | FnFlags::UWTABLE_SYNC
            }
            Attribute::Keyword(word, _) => {
                attrs.flags |= FnFlags::from_keyword(word).unwrap_or_default();
                attrs.memory = attrs.memory.intersect(implied_memory(word));
            }
            Attribute::String(key, value) => attrs.set_string(&key, &value),
            Attribute::Typed(..) | Attribute::Range(..) => {}
        }
    }
    Ok(attrs)
}

fn param_group(mut fields: Fields<'_>, index: &Index) -> Result<ParamAttrs> {
    let mut attrs = ParamAttrs::default();
    while !fields.is_empty() {
        let attribute = attribute(&mut fields)?;
        if let Attribute::Keyword(word, _) | Attribute::Typed(word, _) = attribute {
            match ParamFlags::from_keyword(word) {
                Some(flag) => attrs.flags |= flag,
                None => support::check(Kind::ParameterAttribute, word)?,
            }
        }
        match attribute {
            Attribute::Keyword(b"align", bytes) => attrs.align = alignment(bytes)?,
            Attribute::Keyword(b"alignstack", bytes) => attrs.stack_align = alignment(bytes)?,
            Attribute::Keyword(b"captures", 0) => attrs.flags |= ParamFlags::NOCAPTURE,
            Attribute::Keyword(b"dereferenceable", bytes) => {
                attrs.dereferenceable = bytes.min(u32::MAX.into()) as u32
            }
            Attribute::Typed([_, ..], ty) => attrs.ty = Some(index.ty(ty)?),
            Attribute::Range(b"range", range) => attrs.range = range,
            _ => {}
        }
    }
    Ok(attrs)
}

enum Group {
    Function(AttrSetId),
    Result(ParamAttrs),
    Param(usize, ParamAttrs),
}

/// Reads the blocks of groups and of lists, either of which a module may lack.
pub(super) fn read(
    stream: Stream<'_>,
    [group_block, list_block]: [Option<Extent>; 2],
    module: &Module,
    index: &Index,
) -> Result<Vec<AttrList>> {
    let mut groups = FxHashMap::default();
    let mut record = Record::default();
    if let Some(extent) = group_block {
        stream.records(extent, &mut record, |record| {
            let mut fields = record.fields();
            let [number, position] = fields.array()?;
            let group = match position as u32 {
                u32::MAX => Group::Function(module.intern_attrs(function_group(fields)?)),
                0 => Group::Result(param_group(fields, index)?),
                position => Group::Param(position as usize - 1, param_group(fields, index)?),
            };
            groups.insert(number, group);
            Ok(())
        })?;
    }
    let empty =
        AttrList { function: AttrSetId::EMPTY, result: ParamAttrs::default(), params: Vec::new() };
    let mut lists = vec![empty.clone()];
    if let Some(extent) = list_block {
        stream.records(extent, &mut record, |record| {
            let mut list = empty.clone();
            for number in &record.numbers {
                match *groups.get(number).ok_or_else(|| corrupt("attributes are not defined"))? {
                    Group::Function(attrs) => list.function = attrs,
                    Group::Result(attrs) => list.result = attrs,
                    Group::Param(position, attrs) => list.params.push((position, attrs)),
                }
            }
            lists.push(list);
            Ok(())
        })?;
    }
    Ok(lists)
}
