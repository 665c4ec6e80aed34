//! Debug nodes in bitcode, decoded from the records that the table of metadata keeps.

use super::Index;
use super::metadata::{Numbering, RawNode, View};
use super::stream::corrupt;
use crate::debug::keywords::language_of_name;
use crate::debug::schema::{FieldInfo, Form, Slot};
use crate::debug::{DebugNode, Field, Key, NodeKind};
use crate::{Error, MetaId, Result};

/// Decodes the node `id`.
pub(in crate::read) fn debug_node<'a>(
    bytes: &'a [u8],
    index: &'a Index,
    id: MetaId,
) -> Result<DebugNode<'a>> {
    Decoder { view: View { bytes, module: &index.metadata, own: None }, index }.node(id)
}

/// Says in `error` which node it is about. Bitcode's nodes are not at whole bytes.
pub(in crate::read) fn locate_node(id: MetaId, error: Error) -> Error {
    error.with_note(format!("it is metadata node {} of the bitcode", id.index()))
}

pub(super) struct Decoder<'a> {
    pub view: View<'a>,
    pub index: &'a Index,
}

impl<'a> Decoder<'a> {
    pub fn node(&self, id: MetaId) -> Result<DebugNode<'a>> {
        self.decode(id).map_err(|error| locate_node(id, error))
    }

    fn decode(&self, id: MetaId) -> Result<DebugNode<'a>> {
        if let Some(distinct) = self.view.tuple_is_distinct(id) {
            let mut node = DebugNode::new(id, NodeKind::Tuple, distinct);
            node.elements = self.view.elements(id).map(|it| self.any(it)).collect::<Result<_>>()?;
            return Ok(node);
        }
        let raw =
            self.view.raw_node(id).ok_or_else(|| corrupt("a metadata node is not defined"))?;
        let kind = NodeKind::from_code(raw.code);
        let distinct = raw.words.first().is_some_and(|first| first & 1 != 0);
        let mut node = DebugNode::new(id, kind, distinct);
        if kind == NodeKind::Expression {
            node.elements.extend(raw.words.iter().skip(1).map(|&word| Field::Number(word.into())));
        }
        for &info in kind.fields() {
            match self.field(raw, info)? {
                Field::Null => {}
                field => node.fields.push((info.key, field)),
            }
        }
        Ok(node)
    }

    /// A field. It is null if it may as well be left out.
    fn field(&self, raw: RawNode<'_>, info: FieldInfo) -> Result<Field<'a>> {
        /// Marks a language that is given by a `DW_LNAME` number.
        const VERSIONED_LANGUAGE: u64 = 1 << 63;
        let at = |position: u8| raw.words.get(usize::from(position)).copied().unwrap_or(0);
        let word = match info.slot {
            Slot::Word(position) => at(position),
            Slot::Bit(bit) => at(0) >> bit & 1,
            Slot::None => 0,
        };
        let numbering = raw.numbering;
        let number = match info.form {
            Form::Node => return Ok(numbering.optional(word).map_or(Field::Null, Field::Node)),
            Form::RequiredNode => return Ok(Field::Node(numbering.id(word))),
            Form::Any => return self.any(numbering.optional(word)),
            Form::String => return self.string(numbering.optional(word)),
            Form::Bound => return self.number_or_node(numbering, word, true),
            Form::Wide => return Ok(Field::Number(enumerator_value(raw.words))),
            Form::Optional if word != 0 => return Ok(Field::Number((word - 1).into())),
            Form::Bits(flag) if at(0) & u64::from(flag) != 0 => {
                match self.number_or_node(numbering, word, false)? {
                    Field::Number(number) => number,
                    other => return Ok(other),
                }
            }
            Form::Signed => (word as i32).into(),
            _ if info.key == Key::Language && word & VERSIONED_LANGUAGE != 0 => {
                language_of_name(word ^ VERSIONED_LANGUAGE).into()
            }
            _ => word.into(),
        };
        Ok(if number == 0 { Field::Null } else { Field::Number(number) })
    }

    fn string(&self, id: Option<MetaId>) -> Result<Field<'a>> {
        match id.map(|id| self.view.string(id)) {
            None | Some(Some([])) => Ok(Field::Null),
            Some(Some(text)) => Ok(Field::String(text.into())),
            Some(None) => Err(corrupt("a name in the debug information is not a string")),
        }
    }

    fn any(&self, id: Option<MetaId>) -> Result<Field<'a>> {
        let Some(id) = id else { return Ok(Field::Null) };
        if let Some(text) = self.view.string(id) {
            return Ok(Field::String(text.into()));
        }
        let Some(number) = self.view.value(id) else { return Ok(Field::Node(id)) };
        let constant = self.index.values.get(number as usize).and_then(|it| it.constant());
        let constant = constant.ok_or_else(|| corrupt("metadata names no constant"))?;
        Ok(Field::Constant(constant.clone()))
    }

    fn number_or_node(&self, numbering: Numbering, word: u64, signed: bool) -> Result<Field<'a>> {
        let constant = match self.any(numbering.optional(word))? {
            Field::Constant(constant) => constant,
            Field::String(_) => return Err(corrupt("a size or a bound is a string")),
            other => return Ok(other),
        };
        let number = constant.bits().zip(constant.ty.int_bits());
        let (bits, width) = number.ok_or_else(|| corrupt("a size or a bound is no integer"))?;
        let extended = crate::constant::sign_extend(bits, width);
        Ok(Field::Number(if signed { extended.into() } else { bits.into() }))
    }
}

/// The record has flags, the width, the name, and then words whose sign is in their lowest bit.
fn enumerator_value(record: &[u64]) -> i128 {
    const UNSIGNED: u64 = 2;
    let [flags, width, _, words @ ..] = record else { return 0 };
    let unrotate = |word: u64| match word {
        1 => 1 << 63,
        _ if word & 1 == 0 => word >> 1,
        _ => (word >> 1).wrapping_neg(),
    };
    let low_words = words.iter().take(2).rev();
    let bits = low_words.fold(0u128, |all, &word| all << 64 | u128::from(unrotate(word)));
    let unused = 128 - (*width).clamp(1, 128) as u32;
    if flags & UNSIGNED != 0 { bits as i128 } else { (bits << unused) as i128 >> unused }
}
