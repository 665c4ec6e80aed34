//! Debug nodes in the text form, such as `!DIFile(filename: "a.c", directory: "/src")`.

use super::cursor::Cursor;
use super::metadata::Element;
use super::{Index, Parser};
use crate::debug::keywords::number_of;
use crate::debug::schema::{FieldInfo, Form, Vocabulary};
use crate::debug::{DebugNode, Field, GlobalVariable, Key, NodeKind, RawLocation, SubprogramFlags};
use crate::{DebugLoc, Error, MetaId, Module, Result};

/// Decodes the node `id`.
pub(in crate::read) fn debug_node<'a>(
    module: &'a Module,
    text: &'a [u8],
    index: &'a Index,
    id: MetaId,
) -> Result<DebugNode<'a>> {
    Parser::new(module, index, Cursor::new(text, id.index())).debug_node()
}

/// Gives `error` the place of the node `id`.
pub(in crate::read) fn locate_node(text: &[u8], id: MetaId, error: Error) -> Error {
    Cursor::new(text, 0).locate(id.index(), error)
}

/// Decodes a location that is written as LLVM prints it. Most nodes of a file are such.
pub(in crate::read) fn plain_location(
    text: &[u8],
    index: &Index,
    id: MetaId,
) -> Option<RawLocation> {
    let mut cursor = Cursor::new(text, id.index());
    let mut field = |key: &str| {
        let number = cursor.at(key).then(|| cursor.eat_digits(key.len()))??;
        u32::try_from(number).ok()
    };
    let node = |number| index.metadata.get(number).map(|offset| MetaId(offset.get()));
    let line = field("!DILocation(line: ")?;
    let column = field(", column: ").unwrap_or(0);
    let scope = Some(node(field(", scope: !")?)?);
    let inlined_at = match field(", inlinedAt: !") {
        Some(number) => Some(DebugLoc::node(node(number)?)),
        None => None,
    };
    field(", atomGroup: ");
    field(", atomRank: ");
    cursor.at(")").then_some(RawLocation { line, column, scope, inlined_at })
}

impl<'a> Parser<'a> {
    /// Decodes the `!dbg` of a global.
    pub(super) fn global_variable(&self, id: MetaId) -> Result<GlobalVariable> {
        let decode = |id| self.at_node(id).debug_node();
        GlobalVariable::decode(id, decode, |id, why| self.error_at(id.index(), why))
    }

    fn debug_node(&mut self) -> Result<DebugNode<'a>> {
        let id = MetaId::from_index(self.pos);
        let distinct = self.text[..self.pos].trim_ascii_end().ends_with(b"distinct");
        let name = self.metadata_name();
        let kind = if name.is_empty() { NodeKind::Tuple } else { NodeKind::from_name(name) };
        let mut node = DebugNode::new(id, kind, distinct);
        match kind {
            NodeKind::Other => {}
            NodeKind::Tuple => {
                self.expect(b'{')?;
                self.list(b'}', |parser| parser.any_field().map(|it| node.elements.push(it)))?;
            }
            NodeKind::Expression => {
                self.expression_words(|word| node.elements.push(Field::Number(word.into())))?
            }
            _ => self.debug_fields(&mut node)?,
        }
        Ok(node)
    }

    /// Reads the brackets of `!DIExpression(...)`.
    pub(super) fn expression_words(&mut self, mut take: impl FnMut(u64)) -> Result<()> {
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let word = match parser.peek() {
                b'D' => parser.keyword("an operation such as `DW_OP_deref`", number_of)?,
                _ => parser.uint()?,
            };
            take(word);
            Ok(())
        })
    }

    fn debug_fields(&mut self, node: &mut DebugNode<'a>) -> Result<()> {
        let known = node.kind.fields();
        let mut next = 0;
        let mut is_definition = true;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let start = parser.pos;
            let key = match parser.word() {
                b"sourceLanguageName" => b"language",
                key => key,
            };
            parser.expect(b':')?;
            // Fields nearly always come in the table's order.
            let mut order = (next..known.len()).chain(0..next);
            let Some(found) = order.find(|&at| known[at].key.name().as_bytes() == key) else {
                return parser.skip_operand();
            };
            next = found + 1;
            let info = known[found];
            let field = parser.debug_field(info)?;
            if info.key == Key::IsDefinition {
                is_definition = field != Field::Null;
            } else if node.get(info.key).is_some() {
                return Err(parser.error_at(start, format!("`{}` is given twice", info.key.name())));
            } else if field != Field::Null || info.key == Key::SpFlags {
                node.fields.push((info.key, field));
            }
            Ok(())
        })?;
        supply_defaults(node, is_definition);
        Ok(())
    }

    /// Reads the value of a field. It is null if the field may as well be left out.
    fn debug_field(&mut self, info: FieldInfo) -> Result<Field<'a>> {
        let is_node = matches!(self.peek(), b'!' | b'd' | b'n');
        let number = match info.form {
            Form::Node | Form::RequiredNode => return self.node_field(),
            Form::Bound | Form::Bits(_) if is_node => return self.node_field(),
            Form::Any => return self.any_field(),
            Form::String => {
                let text = self.string()?;
                return Ok(if text.is_empty() { Field::Null } else { Field::String(text) });
            }
            Form::Bound | Form::Wide => return self.integer().map(Field::Number),
            Form::Optional => return Ok(Field::Number(self.uint32()?.into())),
            Form::Signed => self.integer()?,
            Form::Number if matches!(info.key, Key::Line | Key::Column) => self.uint32()?.into(),
            Form::Number | Form::Bits(_) => self.uint()?.into(),
            Form::Bool if self.eat_word("true") => 1,
            Form::Bool if self.eat_word("false") => 0,
            Form::Bool => return Err(self.expected("`true` or `false`")),
            Form::Named(vocabulary) => self.named_number(vocabulary)?.into(),
        };
        Ok(if number == 0 { Field::Null } else { Field::Number(number) })
    }

    fn node_field(&mut self) -> Result<Field<'a>> {
        if self.eat_word("null") { Ok(Field::Null) } else { self.node().map(Field::Node) }
    }

    fn any_field(&mut self) -> Result<Field<'a>> {
        Ok(match self.metadata_element()? {
            Element::Null => Field::Null,
            Element::Node(id) => Field::Node(id),
            Element::String(text) => Field::String(text),
            Element::Constant(constant) => Field::Constant(constant),
        })
    }

    /// Reads an integer of up to 128 bits, with either sign.
    fn integer(&mut self) -> Result<i128> {
        self.keyword("a number of at most 128 bits", |word| {
            let word = str::from_utf8(word).ok()?;
            word.parse().or_else(|_| word.parse().map(u128::cast_signed)).ok()
        })
    }

    /// Reads keywords or numbers, joined by `|`.
    fn named_number(&mut self, vocabulary: Vocabulary) -> Result<u64> {
        if vocabulary == Vocabulary::Language && self.at("DW_L") {
            // New languages come with each release, and a debugger can do without.
            let word = self.word();
            let name = word.strip_prefix(b"DW_LNAME_").map(|name| [b"DW_LANG_", name].concat());
            return Ok(number_of(name.as_deref().unwrap_or(word)).unwrap_or(0));
        }
        let mut all = 0;
        loop {
            all |= match self.eat_digits(0) {
                Some(number) => number,
                None => self.keyword("a number or a keyword of debug information", number_of)?,
            };
            if !self.eat(b'|') {
                return Ok(all);
            }
        }
    }
}

/// Adds what text may leave out and bitcode always has.
fn supply_defaults(node: &mut DebugNode<'_>, is_definition: bool) {
    let (key, number) = match node.kind {
        NodeKind::BasicType => (Key::Tag, gimli::DW_TAG_base_type.0.into()),
        NodeKind::TemplateValueParameter => {
            (Key::Tag, gimli::DW_TAG_template_value_parameter.0.into())
        }
        NodeKind::GlobalVariable => (Key::IsDefinition, is_definition.into()),
        // Before LLVM 8, these flags were fields.
        NodeKind::Subprogram => {
            let mut flags = SubprogramFlags::empty();
            flags.set(SubprogramFlags::LOCAL, node.is_set(Key::IsLocal));
            flags.set(SubprogramFlags::DEFINITION, is_definition);
            flags.set(SubprogramFlags::OPTIMIZED, node.is_set(Key::IsOptimized));
            (Key::SpFlags, flags.bits())
        }
        _ => return,
    };
    if node.get(key).is_none() && number != 0 {
        node.fields.push((key, Field::Number(number.into())));
    }
    if node.kind == NodeKind::Subprogram {
        node.fields.retain(|(key, field)| {
            *field != Field::Null && !matches!(key, Key::IsLocal | Key::IsOptimized)
        });
    }
}
