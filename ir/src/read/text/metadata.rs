//! Metadata in the text form. A node's id is its offset in the text, and it is only decoded when
//! something asks for it.

use std::borrow::Cow;

use super::Parser;
use super::cursor::{Cursor, is_word_byte};
use crate::{Constant, FlagValue, IntRange, MetaId, ModuleFlag, Result, Type, alias_tag};

/// An element of `!{...}`.
pub(super) enum Element<'a> {
    Null,
    Node(MetaId),
    String(Cow<'a, [u8]>),
    Constant(Constant),
}

impl Element<'_> {
    fn bits(&self) -> Option<u64> {
        if let Element::Constant(constant) = self { constant.bits() } else { None }
    }

    fn unicode(&self) -> Option<String> {
        if let Element::String(text) = self {
            Some(String::from_utf8_lossy(text).into())
        } else {
            None
        }
    }
}

impl<'a> Cursor<'a> {
    /// Takes `!name`, whose escapes are left as they are.
    #[inline]
    pub(super) fn metadata_name(&mut self) -> &'a [u8] {
        let rest = self.rest().get(1..).unwrap_or_default();
        let length = rest.iter().position(|&byte| !is_word_byte(byte) && byte != b'\\');
        let name = &rest[..length.unwrap_or(rest.len())];
        self.advance(1 + name.len());
        name
    }

    /// Takes a node that is written out, such as `!{...}` or `distinct !DIFile(...)`.
    pub(super) fn skip_node(&mut self) -> Result<MetaId> {
        let _ = self.eat_word("distinct") || self.eat_word("metadata");
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node"));
        }
        let id = MetaId::from_index(self.pos);
        if let Some(length) = self.plain_location_length() {
            self.advance(length);
            return Ok(id);
        }
        self.metadata_name();
        self.skip_group().map(|()| id)
    }

    /// The length of a location that is on one line, with nothing in it that nests or hides a bracket.
    /// Those are most lines of a file with debug information, and too short for a search to pay.
    #[inline]
    fn plain_location_length(&self) -> Option<usize> {
        const OPENING: &str = "!DILocation(";
        const EACH: u64 = u64::MAX / 0xff;
        let has = |word: u64, byte: u8| {
            let others = word ^ (EACH * u64::from(byte));
            others.wrapping_sub(EACH) & !others & (EACH * 0x80)
        };
        let mut length = self.at(OPENING).then_some(OPENING.len())?;
        loop {
            let word = u64::from_le_bytes(*self.text.get(self.pos + length..)?.first_chunk()?);
            let brackets = has(word | EACH, b')');
            let stops =
                brackets | has(word, b'"') | has(word, b';') | has(word, b'/') | has(word, b'\n');
            if stops != 0 {
                length += stops.trailing_zeros() as usize / 8;
                return (self.peek_at(length) == b')').then_some(length + 1);
            }
            length += 8;
        }
    }
}

impl<'a> Parser<'a> {
    /// A parser that rests on a node.
    pub(super) fn at_node(&self, node: MetaId) -> Self {
        Parser::new(self.module, self.index, Cursor::new(self.text, node.index()))
    }

    /// Reads a node or its number.
    #[inline]
    pub(super) fn node(&mut self) -> Result<MetaId> {
        let start = self.pos;
        let number = if self.peek() == b'!' { self.eat_digits(1) } else { None };
        let Some(number) = number else { return self.skip_node() };
        let offset = u32::try_from(number).ok().and_then(|number| self.index.metadata.get(number));
        offset
            .map(|offset| MetaId(offset.get()))
            .ok_or_else(|| self.error_at(start, format_args!("`!{number}` is not defined")))
    }

    /// Reads `!kind !node`.
    #[inline]
    pub(super) fn attachment(&mut self) -> Result<(&'a [u8], MetaId)> {
        Ok((self.metadata_name(), self.node()?))
    }

    /// Reads the value of named metadata.
    pub(super) fn node_list(&mut self) -> Result<Vec<MetaId>> {
        let mut nodes = Vec::new();
        self.expect(b'!')?;
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.node().map(|node| nodes.push(node)))?;
        Ok(nodes)
    }

    pub(super) fn metadata_element(&mut self) -> Result<Element<'a>> {
        self.eat_word("metadata");
        if self.eat_word("null") {
            Ok(Element::Null)
        } else if self.rest().starts_with(b"!\"") {
            self.advance(1);
            self.string().map(Element::String)
        } else if self.peek() == b'!' || self.at_word("distinct") {
            self.node().map(Element::Node)
        } else {
            self.typed_constant().map(Element::Constant)
        }
    }

    /// Passes each element of `!{...}` to `visit`. Any other node has no elements.
    fn tuple(&mut self, mut visit: impl FnMut(Element<'a>)) -> Result<()> {
        if !(self.eat(b'!') && self.eat(b'{')) {
            return Ok(());
        }
        self.list(b'}', |parser| parser.metadata_element().map(&mut visit))
    }

    fn elements(&mut self) -> Result<Vec<Element<'a>>> {
        let mut elements = Vec::new();
        self.tuple(|element| elements.push(element)).map(|()| elements)
    }

    /// The elements of this node of `!tbaa`. One that is malformed has none.
    pub(super) fn alias_elements(&mut self) -> Vec<alias_tag::Element<'a>> {
        let converted = |element: Element<'a>| match (element.bits(), element) {
            (Some(number), _) => alias_tag::Element::Number(number),
            (_, Element::Node(node)) => alias_tag::Element::Node(node),
            (_, Element::String(text)) => alias_tag::Element::String(text),
            _ => alias_tag::Element::Other,
        };
        self.elements().unwrap_or_default().into_iter().map(converted).collect()
    }

    /// The string that opens this tuple.
    pub(super) fn metadata_string(&mut self) -> Result<Option<Vec<u8>>> {
        Ok(match self.elements()?.into_iter().next() {
            Some(Element::String(text)) => Some(text.into_owned()),
            _ => None,
        })
    }

    /// The strings of this tuple.
    pub(super) fn metadata_strings(&mut self) -> Result<Vec<Vec<u8>>> {
        let mut strings = Vec::new();
        self.tuple(|element| {
            if let Element::String(text) = element {
                strings.push(text.into_owned());
            }
        })?;
        Ok(strings)
    }

    /// The constants of this tuple.
    pub(super) fn metadata_constants(&mut self) -> Result<Vec<Constant>> {
        let mut constants = Vec::new();
        self.tuple(|element| {
            if let Element::Constant(constant) = element {
                constants.push(constant);
            }
        })?;
        Ok(constants)
    }

    pub(super) fn module_flag(&mut self) -> Result<Option<ModuleFlag>> {
        let start = self.pos;
        let malformed = |parser: &Self| {
            parser.error_at(start, "a module flag is a number, a string and a value")
        };
        let elements = self.elements()?;
        let [behavior, key, value] = &elements[..] else { return Err(malformed(self)) };
        let (behavior, key) = behavior.bits().zip(key.unicode()).ok_or_else(|| malformed(self))?;
        let value = match value {
            Element::Null => None,
            Element::String(_) => value.unicode().map(FlagValue::String),
            Element::Constant(constant) => constant.flag_value(),
            &Element::Node(node) => {
                let list = self.at_node(node).elements()?;
                list.iter().map(Element::unicode).collect::<Option<_>>().map(FlagValue::Strings)
            }
        };
        Ok(value.map(|value| ModuleFlag { behavior: behavior as u32, key, value }))
    }

    /// Appends the numbers of this `!prof` node to `weights`, if it holds branch weights.
    pub(super) fn branch_weights(&mut self, weights: &mut Vec<u32>) -> Result<()> {
        let mut applies = false;
        self.tuple(|element| match element {
            Element::String(kind) => applies |= *kind == *b"branch_weights",
            _ if applies => weights.extend(element.bits().map(|it| it.min(u32::MAX.into()) as u32)),
            _ => {}
        })
    }

    /// One range of the type `ty` that covers all those of this `!range` node.
    pub(super) fn range(&mut self, ty: Type) -> Result<Option<IntRange>> {
        let mut bounds = smallvec::SmallVec::<[Option<u64>; 4]>::new();
        self.tuple(|element| {
            let fits = matches!(&element, Element::Constant(bound) if bound.ty == ty);
            bounds.push(element.bits().filter(|_| fits));
        })?;
        Ok(IntRange::covering(ty, &bounds))
    }

    /// Skips to the next comma or `)` that is outside brackets.
    pub(super) fn skip_operand(&mut self) -> Result<()> {
        // A vector constant holds commas, and is the only thing in angle brackets that does.
        let mut angles = 0u32;
        loop {
            match self.peek() {
                b',' | b')' if angles == 0 => return Ok(()),
                b'(' | b'[' | b'{' => self.skip_group()?,
                b'"' => self.raw_string().map(drop)?,
                b')' | b'}' | b'/' | 0 => return Err(self.expected("`,` or `)`")),
                byte => {
                    angles =
                        (angles + u32::from(byte == b'<')).saturating_sub((byte == b'>').into());
                    let length = self.peek_word().len().max(1);
                    self.advance(length);
                }
            }
        }
    }
}
