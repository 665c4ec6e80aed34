//! The names of one function's values and blocks, which may be used before they are defined.
//!
//! A value that is used early gets its id at once, and its instruction later moves into that
//! node. A block's id is its place in the text, so targets hold slots until the body ends.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::body::BodyParser;
use super::cursor::Ident;
use crate::read::number_map::NumberMap;
use crate::{Block, Error, Result, Type, Value};

#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(Value),
    /// A value that has been used but not defined.
    Promised(Value),
    /// An index into [`Names::slots`].
    Label(u32),
}

/// A block that has been named.
#[derive(Clone, Copy)]
struct Slot {
    /// [`Block::NONE`] until it is defined.
    block: Block,
    /// The offset of the first mention.
    mention: u32,
}

/// The part of the tables whose buffers outlive a body.
#[derive(Default)]
pub(in crate::read) struct Names {
    numbered: NumberMap<Local>,
    slots: Vec<Slot>,
    /// Each value that was used early, with the offset of that use.
    promises: Vec<(Value, u32)>,
    /// The number that the next unnamed value or block gets.
    next_number: u32,
}

pub(super) type TextNames<'a> = FxHashMap<Cow<'a, [u8]>, Local>;

impl Names {
    /// Prepares for a function of `bytes` bytes.
    pub fn reset(&mut self, bytes: usize) {
        self.numbered.reset(bytes);
        self.slots.clear();
        self.promises.clear();
        self.next_number = 0;
    }
}

impl<'a> BodyParser<'a, '_> {
    #[inline(always)]
    pub(super) fn lookup(&self, name: &Ident<'_>) -> Option<Local> {
        match name {
            &Ident::Number(number) => self.names.numbered.get(number),
            Ident::Text(text) => self.text_names.get(&**text).copied(),
        }
    }

    /// Sets what a name means, and returns what it meant.
    #[inline(always)]
    fn bind(&mut self, name: &Ident<'a>, local: Local) -> Option<Local> {
        match name {
            &Ident::Number(number) => self.names.numbered.insert(number, local),
            Ident::Text(text) => self.text_names.insert(text.clone(), local),
        }
    }

    /// Reads `%name`, a value of type `ty`.
    #[inline(always)]
    pub(super) fn local_value(&mut self, ty: Type) -> Result<Value> {
        let start = self.pos;
        let name = self.ident(b'%')?;
        match self.lookup(&name) {
            Some(Local::Value(value) | Local::Promised(value)) if self.body.ty(value) == ty => {
                Ok(value)
            }
            Some(other) => Err(self.wrong_type(start, &name, other, ty)),
            None => Ok(self.promise(start, &name, ty)),
        }
    }

    pub(super) fn promise(&mut self, pos: usize, name: &Ident<'a>, ty: Type) -> Value {
        let value = self.body.promise(ty);
        self.bind(name, Local::Promised(value));
        self.names.promises.push((value, pos as u32));
        value
    }

    #[cold]
    fn wrong_type(&self, pos: usize, name: &Ident<'_>, local: Local, wanted: Type) -> Error {
        let (verb, found) = match local {
            Local::Value(value) => ("has", self.body.ty(value)),
            Local::Promised(value) => ("was used with", self.body.ty(value)),
            Local::Label(_) => ("has", Type::LABEL),
        };
        let found = self.module.type_name(found);
        let wanted = self.module.type_name(wanted);
        self.error_at(pos, format_args!("`%{name}` {verb} type `{found}`, not `{wanted}`"))
    }

    /// Reads `%name`, a block, and returns its slot in place of its id.
    #[inline]
    pub(super) fn block_slot(&mut self) -> Result<Block> {
        let start = self.pos;
        let name = self.ident(b'%')?;
        self.slot(start, &name).map(Block)
    }

    #[inline(always)]
    pub(super) fn slot(&mut self, pos: usize, name: &Ident<'a>) -> Result<u32> {
        match self.lookup(name) {
            Some(Local::Label(slot)) => Ok(slot),
            Some(other) => Err(self.wrong_type(pos, name, other, Type::LABEL)),
            None => {
                let slot = self.names.slots.len() as u32;
                self.names.slots.push(Slot { block: Block::NONE, mention: pos as u32 });
                self.bind(name, Local::Label(slot));
                Ok(slot)
            }
        }
    }

    /// The name of something that is being defined: the one written, or the next number.
    #[inline(always)]
    fn claim(&mut self, pos: usize, written: Option<Ident<'a>>) -> Result<Ident<'a>> {
        let name = written.unwrap_or(Ident::Number(self.names.next_number));
        if let Ident::Number(number) = name {
            self.claim_number(pos, number)?;
        }
        Ok(name)
    }

    #[inline(always)]
    fn claim_number(&mut self, pos: usize, number: u32) -> Result<()> {
        match std::mem::replace(&mut self.names.next_number, number.saturating_add(1)) {
            next if number < next => Err(self.out_of_order(pos, number, next)),
            _ => Ok(()),
        }
    }

    #[cold]
    fn out_of_order(&self, pos: usize, number: u32, next: u32) -> Error {
        self.error_at(pos, format!("`%{number}` is out of order: the next number is {next}"))
            .with_note("unnamed arguments, blocks and results take numbers too")
    }

    #[cold]
    fn defined_twice(&self, pos: usize, name: &Ident<'_>) -> Error {
        self.error_at(pos, format_args!("`%{name}` is defined twice"))
    }

    pub(super) fn define_block(&mut self, pos: usize, written: Option<Ident<'a>>) -> Result<Block> {
        let name = self.claim(pos, written)?;
        let slot = self.slot(pos, &name)? as usize;
        if self.names.slots[slot].block != Block::NONE {
            return Err(self.defined_twice(pos, &name));
        }
        let block = self.body.add_block();
        self.names.slots[slot].block = block;
        self.body.set_block_name(block, name.as_name());
        Ok(block)
    }

    /// Names the newest value, or an argument. Returns the id that it has from now on.
    #[inline(always)]
    pub(super) fn define_value(
        &mut self,
        pos: usize,
        written: &Option<Ident<'a>>,
        value: Value,
    ) -> Result<Value> {
        match *written {
            Some(ref name @ Ident::Text(_)) => self.name_value(pos, name, value),
            Some(Ident::Number(number)) => {
                self.claim_number(pos, number)?;
                self.name_value(pos, &Ident::Number(number), value)
            }
            None => self.claim(pos, None).and_then(|name| self.name_value(pos, &name, value)),
        }
    }

    #[inline(always)]
    fn name_value(&mut self, pos: usize, name: &Ident<'a>, mut value: Value) -> Result<Value> {
        if let Some(earlier) = self.bind(name, Local::Value(value)) {
            let ty = self.body.ty(value);
            match earlier {
                Local::Promised(promised) if self.body.ty(promised) == ty => {
                    self.body.keep_promise(promised);
                    self.bind(name, Local::Value(promised));
                    value = promised;
                }
                Local::Promised(_) => return Err(self.wrong_type(pos, name, earlier, ty)),
                _ => return Err(self.defined_twice(pos, name)),
            }
        }
        self.body.set_name(value, name.as_name());
        Ok(value)
    }

    /// Makes `name` another name for `value`, unless it has been used already.
    pub(super) fn alias(&mut self, pos: usize, name: &Ident<'a>, value: Value) -> Result<bool> {
        if self.lookup(name).is_some() {
            return Ok(false);
        }
        self.claim(pos, Some(name.clone()))?;
        self.bind(name, Local::Value(value));
        Ok(true)
    }

    /// The block that has this name.
    pub(super) fn block_named(&self, name: &Ident<'_>) -> Option<Block> {
        let Local::Label(slot) = self.lookup(name)? else { return None };
        Some(self.names.slots[slot as usize].block)
    }

    /// Checks that every name was defined, and turns slots into blocks.
    pub(super) fn resolve_names(&mut self) -> Result<()> {
        let Names { slots, promises, .. } = &*self.names;
        let values = promises.iter().filter(|it| self.body.is_constant(it.0)).map(|it| it.1);
        let blocks = slots.iter().filter(|it| it.block == Block::NONE).map(|it| it.mention);
        if let Some(mention) = values.chain(blocks).min() {
            self.pos = mention as usize;
            let name = self.ident(b'%')?;
            return Err(self.error_at(mention as usize, format_args!("`%{name}` is not defined")));
        }
        for target in self.body.targets.iter_mut() {
            *target = slots[target.index()].block;
        }
        Ok(())
    }
}
