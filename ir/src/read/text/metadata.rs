//! Metadata in the text form. A node's id is its offset in the text, and it is only decoded when
//! something that affects code asks for it.

use std::borrow::Cow;

use super::cursor::{Cursor, is_word_byte};
use super::{Index, Parser};
use crate::debug::{MetaNode, RawLocation, language_number};
use crate::{
    CompileUnit, Constant, FlagValue, IntRange, LocalVariable, MetaId, Module, ModuleFlag, Result,
    SourceFile, Subprogram, Type,
};

/// Decodes the debug node `id`, if it is well formed and of a kind that code generation uses.
pub(in crate::read) fn debug_node(
    module: &Module,
    text: &[u8],
    index: &Index,
    id: MetaId,
) -> Option<MetaNode> {
    Parser::new(module, index, Cursor::new(text, id.index())).debug_node().ok()?
}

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

/// The fields of a debug node that code generation uses.
#[derive(Default)]
struct Fields<'a> {
    line: u32,
    column: u32,
    scope_line: u32,
    scope: Option<MetaId>,
    inlined_at: Option<MetaId>,
    file: Option<MetaId>,
    unit: Option<MetaId>,
    /// `name`, `filename` or `producer`.
    name: Cow<'a, [u8]>,
    /// `linkageName` or `directory`.
    detail: Cow<'a, [u8]>,
    language: u16,
    emits_debug_info: bool,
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
        self.metadata_name();
        self.skip_group().map(|()| id)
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

    fn debug_node(&mut self) -> Result<Option<MetaNode>> {
        let kind = self.metadata_name();
        let is_used =
            matches!(kind, b"DILocation" | b"DIFile" | b"DISubprogram" | b"DICompileUnit")
                || matches!(kind, b"DILocalVariable" | b"DILexicalBlock" | b"DILexicalBlockFile");
        if !is_used {
            return Ok(None);
        }
        let mut fields = Fields::default();
        self.expect(b'(')?;
        self.list(b')', |parser| parser.field(&mut fields))?;
        let Fields { line, column, scope_line, scope, inlined_at, file, unit, .. } = fields;
        let name = fields.name.into_owned();
        let detail = fields.detail.into_owned();
        Ok(Some(match kind {
            b"DILocation" => MetaNode::Location(RawLocation { line, column, scope, inlined_at }),
            b"DIFile" => MetaNode::File(Box::new(SourceFile { name, directory: detail })),
            b"DISubprogram" => {
                let entry = Subprogram { name, linkage_name: detail, file, line, scope_line, unit };
                MetaNode::Subprogram(Box::new(entry))
            }
            b"DICompileUnit" => {
                let Fields { language, emits_debug_info, .. } = fields;
                let unit = CompileUnit { file, producer: name, language, emits_debug_info };
                MetaNode::Unit(Box::new(unit))
            }
            b"DILocalVariable" => MetaNode::Variable(Box::new(LocalVariable { name, line })),
            _ => MetaNode::Scope { file, parent: scope },
        }))
    }

    fn field(&mut self, fields: &mut Fields<'a>) -> Result<()> {
        let key = self.word();
        self.expect(b':')?;
        match key {
            _ if self.eat_word("null") => {}
            b"line" => fields.line = self.uint32()?,
            b"column" => fields.column = self.uint32()?,
            b"scopeLine" => fields.scope_line = self.uint32()?,
            b"scope" => fields.scope = Some(self.node()?),
            b"inlinedAt" => fields.inlined_at = Some(self.node()?),
            b"file" => fields.file = Some(self.node()?),
            b"unit" => fields.unit = Some(self.node()?),
            b"name" | b"filename" | b"producer" => fields.name = self.string()?,
            b"linkageName" | b"directory" => fields.detail = self.string()?,
            b"language" | b"sourceLanguageName" => fields.language = language_number(self.word()),
            b"emissionKind" => fields.emits_debug_info = !matches!(self.word(), b"NoDebug" | b"0"),
            _ => self.skip_operand()?,
        }
        Ok(())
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
