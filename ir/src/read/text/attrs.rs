//! Attributes in the text form. A word that stands where an attribute may, and that nothing else
//! claims, is an attribute from a later LLVM: it is skipped, with its arguments.

use super::Parser;
use super::constant::is_value_word;
use super::types::is_type_word;
use crate::attrs::implied_memory;
use crate::support::{self, Kind};
use crate::{
    Access, Align, AttrSet, AttrSetId, CallConv, ConstantKind, FnFlags, IntRange, MemoryEffects,
    ParamAttrs, ParamFlags, Result,
};

impl Parser<'_> {
    /// Reads a number of bytes that is an alignment.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let start = self.pos;
        Align::new(self.uint()?)
            .ok_or_else(|| self.error_at(start, "an alignment is a power of two, at most 2^32"))
    }

    /// Reads an attribute's alignment: `8`, `=8` or `(8)`.
    fn alignment_argument(&mut self) -> Result<Align> {
        if self.peek() == b'(' {
            return self.parenthesized(Self::alignment);
        }
        self.eat(b'=');
        self.alignment()
    }

    pub(super) fn parenthesized<T>(
        &mut self,
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(b'(')?;
        let value = rule(self)?;
        self.expect(b')').map(|()| value)
    }

    #[inline]
    pub(super) fn calling_convention(&mut self) -> Result<CallConv> {
        let word = self.peek_word();
        let is_named = word.ends_with(b"cc")
            || [&b"amdgpu_"[..], b"ptx_", b"spir_", b"aarch64_"]
                .iter()
                .any(|it| word.starts_with(it));
        let start = self.pos;
        let number = if self.eat_word("cc") {
            self.uint()?
        } else if word.starts_with(b"cc")
            && let Some(number) = self.eat_digits(2)
        {
            number
        } else if is_named {
            return self.eat_keyword(CallConv::from_name).ok_or_else(|| {
                let word = word.escape_ascii();
                self.error(format_args!("the calling convention `{word}` is not supported"))
            });
        } else {
            return Ok(CallConv::C);
        };
        u16::try_from(number).map(CallConv).map_err(|_| self.error_at(start, "no such convention"))
    }

    /// Reads the attributes before a result's type, or between a parameter's type and its value.
    #[inline]
    pub(super) fn param_attrs(&mut self) -> Result<ParamAttrs> {
        let mut attrs = ParamAttrs::default();
        loop {
            match self.peek() {
                b'n' if self.eat_word("noundef") => attrs.flags |= ParamFlags::NOUNDEF,
                b'i' if self.peek_at(1).is_ascii_digit() => return Ok(attrs),
                b'a'..=b'z' | b'"' if self.param_attr(&mut attrs)? => {}
                _ => return Ok(attrs),
            }
        }
    }

    /// Reads one attribute, if one comes next.
    fn param_attr(&mut self, attrs: &mut ParamAttrs) -> Result<bool> {
        if self.peek() == b'"' {
            return self.string_attr().map(|_| true);
        }
        let start = self.cursor;
        let word = self.peek_word();
        let flag = ParamFlags::from_keyword(word);
        if flag.is_none() && (is_type_word(word) || is_value_word(word) || word == b"addrspace") {
            return Ok(false);
        }
        self.advance(word.len());
        attrs.flags |= flag.unwrap_or_default();
        match word {
            b"sret" | b"byval" | b"elementtype" if self.peek() == b'(' => {
                attrs.ty = Some(self.parenthesized(Self::ty)?)
            }
            b"sret" | b"byval" | b"elementtype" => {
                attrs.ty = Some(self.pointee.ok_or_else(|| self.expected("a type in brackets"))?)
            }
            _ if flag.is_some() && self.peek() != b'(' => {}
            b"align" => attrs.align = Some(self.alignment_argument()?),
            b"alignstack" => attrs.stack_align = Some(self.alignment_argument()?),
            b"dereferenceable" => {
                attrs.dereferenceable =
                    self.parenthesized(|it| it.uint())?.min(u32::MAX.into()) as u32
            }
            b"range" => attrs.range = self.parenthesized(Self::range_attr)?,
            b"captures" if self.rest().starts_with(b"(none)") => {
                attrs.flags |= ParamFlags::NOCAPTURE;
                self.advance("(none)".len());
            }
            _ => {
                start.placed(start.pos, support::check(Kind::ParameterAttribute, word))?;
                start.check_skippable()?;
                if self.peek() == b'(' {
                    self.skip_group()?;
                }
            }
        }
        Ok(true)
    }

    fn range_attr(&mut self) -> Result<Option<IntRange>> {
        let start = self.typed_constant()?;
        self.expect(b',')?;
        match (start.kind, self.constant(start.ty)?.kind) {
            (ConstantKind::Bits(start), ConstantKind::Bits(end)) if start != end => {
                Ok(Some(IntRange { start, end }))
            }
            _ => Ok(None),
        }
    }

    /// Reads `"key"` or `"key"="value"`.
    pub(super) fn string_attr(&mut self) -> Result<(String, String)> {
        let key = self.unicode_string()?;
        Ok((key, if self.eat(b'=') { self.unicode_string()? } else { String::new() }))
    }

    /// Reads `attributes #n = { ... }`.
    pub(super) fn attribute_group(&mut self) -> Result<(u32, AttrSet)> {
        self.expect_word("attributes")?;
        self.expect(b'#')?;
        let number = self.uint32()?;
        self.expect(b'=')?;
        self.expect(b'{')?;
        let attrs = self.function_attrs(|_| true)?;
        self.expect(b'}')?;
        Ok((number, self.module.attrs(attrs).clone()))
    }

    /// Reads the attributes of a function or a call. `is_attr` judges a word that comes next.
    #[inline]
    pub(super) fn function_attrs(&mut self, is_attr: impl Fn(&Self) -> bool) -> Result<AttrSetId> {
        let mut only_group = AttrSetId::EMPTY;
        let mut merged: Option<AttrSet> = None;
        loop {
            match self.peek() {
                b'#' if let Some(number) = self.eat_digits(1) => {
                    // As in LLVM, a group that is not defined is empty.
                    let group =
                        u32::try_from(number).ok().and_then(|it| self.index.attr_groups.get(it));
                    match group {
                        Some(group) if only_group == AttrSetId::EMPTY => only_group = group,
                        Some(group) => {
                            merged.get_or_insert_default().merge(self.module.attrs(group))
                        }
                        None => {}
                    }
                }
                b'"' if !self.at_label() => {
                    let (key, value) = self.string_attr()?;
                    merged.get_or_insert_default().set_string(&key, &value);
                }
                b'a'..=b'z' if is_attr(self) => {
                    self.function_attr(merged.get_or_insert_default())?
                }
                _ => break,
            }
        }
        Ok(merged.map_or(only_group, |own| {
            let mut all = self.module.attrs(only_group).clone();
            all.merge(&own);
            self.module.intern_attrs(all)
        }))
    }

    /// Whether a name and a colon come next.
    pub(super) fn at_label(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.bare_ident().is_ok() && ahead.peek() == b':'
    }

    fn function_attr(&mut self, attrs: &mut AttrSet) -> Result<()> {
        self.check_skippable()?;
        let word = self.word();
        attrs.flags |= FnFlags::from_keyword(word).unwrap_or_default();
        attrs.memory = attrs.memory.intersect(implied_memory(word));
        match word {
            b"alignstack" => attrs.stack_align = Some(self.alignment_argument()?),
            b"allocsize" => {
                attrs.alloc_size = Some(self.parenthesized(|parser| {
                    let size = parser.uint32()?;
                    Ok((size, parser.eat(b',').then(|| parser.uint32()).transpose()?))
                })?)
            }
            b"memory" => attrs.memory = attrs.memory.intersect(self.memory_effects()?),
            b"uwtable" if self.peek() == b'(' => {
                let is_sync = self.parenthesized(|parser| Ok(parser.word() == b"sync"))?;
                attrs.flags.set(FnFlags::UWTABLE_SYNC, is_sync);
            }
            _ if self.eat(b'=') || self.peek() == b'(' => self.skip_argument()?,
            _ => {}
        }
        Ok(())
    }

    /// Reads the arguments of `memory`: a default, then the places that differ from it.
    fn memory_effects(&mut self) -> Result<MemoryEffects> {
        let mut effects = MemoryEffects::uniform(Access::empty());
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let place = if parser.at_label() { parser.word() } else { &[] };
            parser.eat(b':');
            let access = parser.keyword("a kind of access", |word| match word {
                b"none" => Some(Access::empty()),
                b"read" => Some(Access::READ),
                b"write" => Some(Access::WRITE),
                // `readwrite`, or a later LLVM's word, for which that is the safe meaning.
                _ => (!word.is_empty()).then_some(Access::all()),
            })?;
            match place {
                b"" => effects = MemoryEffects::uniform(access),
                b"argmem" => effects.arguments = access,
                b"inaccessiblemem" => effects.inaccessible = access,
                _ if place.starts_with(b"target_mem") => effects.inaccessible |= access,
                _ => effects.other |= access,
            }
            Ok(())
        })?;
        Ok(effects)
    }
}
