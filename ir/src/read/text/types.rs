//! Types in the text form. A typed pointer such as `i8*` is read as `ptr`.

use std::borrow::Cow;

use super::cursor::{Cursor, Ident};
use super::outline::{Entity, Kind};
use super::{Index, Parser};
use crate::types::checked;
use crate::{FloatKind, FunctionType, Module, Result, StructType, Type};

/// The key of a named type in the index.
pub(super) fn key<'n>(name: &'n Ident<'_>) -> Cow<'n, [u8]> {
    match name {
        Ident::Text(text) => Cow::Borrowed(text),
        Ident::Number(number) => format!("\0{number}").into_bytes().into(),
    }
}

/// Whether a type starts with this word.
pub(super) fn is_type_word(word: &[u8]) -> bool {
    match word {
        [b'i', b'0'..=b'9', ..] => true,
        b"ptr" | b"void" | b"label" | b"metadata" | b"token" => true,
        b"x86_mmx" | b"x86_amx" | b"target" => true,
        _ => FloatKind::from_name(word).is_some(),
    }
}

/// Reads the definitions of named types, each after those that it holds by value. A definition is
/// read at most twice: once to learn what it needs, and once more when that is known.
pub(super) fn define_named(
    module: &Module,
    index: &mut Index,
    text: &[u8],
    entities: &[Entity<'_>],
) -> Result<()> {
    let entities: Vec<_> = entities.iter().filter(|it| matches!(it.kind, Kind::Type(_))).collect();
    let mut waiting = vec![false; entities.len()];
    let mut stack: Vec<usize> = (0..entities.len()).rev().collect();
    while let Some(&current) = stack.last() {
        let (name, named) = index.types.get_index(current).expect("each definition has an entry");
        if named.ty.is_some() {
            stack.pop();
            continue;
        }
        let mut parser = Parser::new(module, index, Cursor::new(text, named.definition));
        let ty = parser.type_definition(name)?;
        entities[current].check_end(&parser)?;
        let missing = parser.missing;
        if missing.is_empty() {
            index.types[current].ty = Some(ty);
        } else if std::mem::replace(&mut waiting[current], true) {
            return Err(entities[current].start.error("the type contains itself"));
        }
        stack.extend(missing);
    }
    Ok(())
}

/// The first bytes of tokens that surely do not continue a type.
static STARTS_OPERAND: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] =
            matches!(byte, b'%' | b'@' | b'[' | b'-' | b'0'..=b'9' | b'b'..=b'z');
        byte += 1u8;
    }
    table
};

/// The one of the commonest types with whose name `text` starts, and the length of that. Which of
/// them comes next is hard to predict, so it is looked up with no branch.
#[inline(always)]
pub(super) fn common_type(text: [u8; 4]) -> Option<(Type, usize)> {
    const fn place(name: u32) -> usize {
        (name.wrapping_mul(MIX) >> 29) as usize
    }
    const MIX: u32 = 0x9e37_b78f;
    const TYPES: &[(u32, Type); 8] = &{
        let names = [b"i1\0\0", b"i8\0\0", b"i16\0", b"i32\0", b"i64\0", b"ptr\0"];
        let types = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::PTR];
        let mut table = [(u32::MAX, Type::VOID); 8];
        let mut index = 0;
        while index < names.len() {
            let name = u32::from_le_bytes(*names[index]);
            assert!(table[place(name)].0 == u32::MAX, "each has a place of its own");
            table[place(name)] = (name, types[index]);
            index += 1;
        }
        table
    };
    let length = 2 + usize::from(text[2] >= b'0');
    let name = u32::from_le_bytes(text) & ((1 << (8 * length)) - 1);
    let (known, ty) = TYPES[place(name)];
    (known == name).then_some((ty, length))
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn ty(&mut self) -> Result<Type> {
        if let Some(text) = self.rest().first_chunk::<5>()
            && let Some((ty, length)) = common_type([text[0], text[1], text[2], text[3]])
            && let is_operand =
                (text[length] == b' ') & STARTS_OPERAND[usize::from(text[length + 1])]
            && is_operand | (text[length] == b',')
        {
            self.pos += length + usize::from(is_operand);
            return Ok(ty);
        }
        self.other_type()
    }

    fn other_type(&mut self) -> Result<Type> {
        let start = self.pos;
        let ty = match self.peek() {
            b'i' if let Some(bits) = self.eat_digits(1) => {
                self.placed(start, checked::int(bits))?
            }
            b'p' if self.eat_word("ptr") => Type::PTR,
            _ => return self.nested(Self::any_type),
        };
        match self.peek() {
            b'*' | b'(' => self.type_suffixes(ty, self.missing.len()),
            b'a' if self.peek_at(1) == b'd' => self.type_suffixes(ty, self.missing.len()),
            _ => Ok(ty),
        }
    }

    fn any_type(&mut self) -> Result<Type> {
        let start = self.pos;
        let missing = self.missing.len();
        let ty = match self.peek() {
            b'%' => self.named_type()?,
            b'{' => self.struct_type(None)?,
            b'<' if self.at_packed() => self.struct_type(None)?,
            open @ (b'[' | b'<') => {
                self.advance(1);
                if self.at_word("vscale") {
                    return Err(self.locate(start, checked::scalable_vector()));
                }
                let count = self.uint()?;
                self.expect_word("x")?;
                let element = self.ty()?;
                self.expect(if open == b'[' { b']' } else { b'>' })?;
                let make = if open == b'[' { checked::array } else { checked::vector };
                self.placed(start, make(self.module.types(), element, count))?
            }
            _ => self.keyword_type()?,
        };
        self.type_suffixes(ty, missing)
    }

    fn keyword_type(&mut self) -> Result<Type> {
        if self.at_word("target") || self.at_word("x86_amx") {
            return Err(self.error("target extension types are not supported"));
        }
        let types = self.module.types();
        self.keyword("a type", |word| match word {
            b"void" => Some(Type::VOID),
            b"label" => Some(Type::LABEL),
            b"metadata" => Some(Type::METADATA),
            b"token" => Some(Type::TOKEN),
            b"x86_mmx" => Some(types.vector(Type::I64, 1)),
            _ => FloatKind::from_name(word).map(Type::float),
        })
    }

    /// Whether `<{` comes next.
    pub(super) fn at_packed(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(b'<') && ahead.peek() == b'{'
    }

    /// Reads any `*`, `addrspace(n)` and parameter lists after `ty`. The entries of `self.missing`
    /// from `missing` on belong to `ty`, and a pointer to it does not need them.
    fn type_suffixes(&mut self, mut ty: Type, missing: usize) -> Result<Type> {
        loop {
            if self.peek() == b'(' {
                ty = self.nested(|parser| parser.function_type(ty))?;
                continue;
            }
            let space = self.address_space()?;
            if self.eat(b'*') {
                self.pointee = Some(ty);
                self.missing.truncate(missing);
            } else if space.is_none() {
                return Ok(ty);
            } else if ty != Type::PTR {
                return Err(self.expected("`*`"));
            }
            ty = Type::pointer(space.unwrap_or(0));
        }
    }

    /// Reads `addrspace(n)`, if it comes next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.eat_word("addrspace") {
            return Ok(None);
        }
        self.expect(b'(')?;
        let start = self.pos;
        let number = self.uint()?;
        self.expect(b')')?;
        let space = self.placed(start, checked::address_space(number))?;
        self.module.types().note_address_space(space);
        Ok(Some(space))
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let start = self.pos;
        let mut params = Vec::new();
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            variadic = parser.ellipsis()?;
            if !variadic {
                params.push(parser.ty()?);
            }
            Ok(())
        })?;
        let description = FunctionType { result, params: params.into(), variadic };
        self.placed(start, checked::function(self.module.types(), description))
    }

    /// Reads the `...` that may end a list of parameters.
    #[inline]
    pub(super) fn ellipsis(&mut self) -> Result<bool> {
        let found = self.eat_word("...");
        if found && self.peek() != b')' { Err(self.expected("`)`")) } else { Ok(found) }
    }

    fn named_type(&mut self) -> Result<Type> {
        let start = self.pos;
        let name = self.ident(b'%')?;
        let Some((position, _, named)) = self.index.types.get_full(&*key(&name)) else {
            return Err(self.error_at(start, format_args!("the type `%{name}` is not defined")));
        };
        Ok(named.ty.unwrap_or_else(|| {
            self.missing.push(position);
            Type::I8
        }))
    }

    fn struct_type(&mut self, name: Option<Box<[u8]>>) -> Result<Type> {
        let start = self.pos;
        let packed = self.eat(b'<');
        let mut fields = Vec::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        if packed {
            self.expect(b'>')?;
        }
        let description = StructType { name, fields: fields.into(), packed, opaque: false };
        self.placed(start, checked::structure(self.module.types(), description))
    }

    fn type_definition(&mut self, key: &[u8]) -> Result<Type> {
        let name = Some(key.strip_prefix(b"\0").unwrap_or(key).into());
        self.expect_word("type")?;
        if self.eat_word("opaque") {
            let description = StructType { name, opaque: true, ..StructType::default() };
            Ok(self.module.types().structure(description))
        } else if self.peek() == b'{' || self.at_packed() {
            self.struct_type(name)
        } else {
            self.ty()
        }
    }
}
