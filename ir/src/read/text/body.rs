//! A function's body in the text form: its blocks, the operands of its instructions, and the
//! metadata on them.

use super::cursor::{Cursor, Ident, is_word_byte};
use super::locals::{Names, TextNames};
use super::{Index, Parser, Span};
use crate::body::Def;
use crate::read::finish::Pending;
use crate::read::{Buffers, Lists};
use crate::support::{self, Kind};
use crate::{
    Block, BlockAddress, Body, CastOp, DebugLoc, Flags, MetaId, Module, Op, Result, Type, Value,
};

pub(super) struct BodyParser<'a, 'b> {
    pub parser: Parser<'a>,
    pub body: &'b mut Body,
    pub names: &'b mut Names,
    pub text_names: TextNames<'a>,
    pub lists: &'b mut Lists,
    pub pending: &'b mut Pending,
}

/// Reads the definition at `span` into `body`, which has only its arguments.
pub(in crate::read) fn read_body(
    module: &Module,
    text: &[u8],
    index: &Index,
    span: &Span,
    body: &mut Body,
    buffers: &mut Buffers,
) -> Result<()> {
    let Buffers { names, lists, pending, .. } = buffers;
    names.reset((span.end - span.params) as usize);
    let parser = Parser::new(module, index, Cursor::new(text, span.params as usize));
    if let Some(node) = span.func_sanitize {
        body.func_sanitize = parser.at_node(node).metadata_constants()?;
    }
    let text_names = TextNames::default();
    let mut reader = BodyParser { parser, body, names, text_names, lists, pending };
    reader.arguments()?;
    if !reader.text_names.is_empty() {
        reader.text_names.reserve(span.estimated_instructions());
    }
    reader.parser.cursor = Cursor { text, pos: span.open as usize, line: span.line };
    reader.blocks()?;
    reader.resolve_names()?;
    reader.resolve_debug_operands()?;
    reader.taken_addresses()
}

impl<'a> BodyParser<'a, '_> {
    fn arguments(&mut self) -> Result<()> {
        self.expect(b'(')?;
        for argument in self.body.args() {
            if let Some(param) = self.param()? {
                self.define_value(param.pos, &param.name, argument)?;
            }
            self.eat(b',');
        }
        Ok(())
    }

    fn blocks(&mut self) -> Result<()> {
        self.expect(b'{')?;
        loop {
            let start = self.pos;
            let label = self.label()?;
            let block = self.define_block(start, label)?;
            while !self.statement(block)? {}
            while self.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            }
            if self.peek() == b'}' {
                return Ok(());
            }
        }
    }

    fn label(&mut self) -> Result<Option<Ident<'a>>> {
        if let Some(name) = self.printed_label() {
            return Ok(Some(name));
        }
        let start = self.cursor;
        if is_word_byte(self.peek()) || self.peek() == b'"' {
            let name = self.bare_ident()?;
            if self.eat(b':') {
                return Ok(Some(name));
            }
        }
        self.cursor = start;
        Ok(None)
    }

    /// Reads an instruction or a debug record, and says whether it ends the block.
    #[inline]
    fn statement(&mut self, block: Block) -> Result<bool> {
        let start = self.pos;
        let line = self.line;
        let name = match self.peek() {
            b'%' if let Some(name) = self.printed_result() => Some(name),
            b'%' => {
                let name = self.ident(b'%')?;
                self.expect(b'=')?;
                Some(name)
            }
            b'#' => return self.debug_record(block).map(|()| false),
            _ => None,
        };
        let printed = self.printed_instruction();
        let Some(mut inst) = (if printed.is_some() { printed } else { self.instruction()? }) else {
            return self.attachments(None).map(|()| false);
        };
        let node = &mut self.body.nodes[inst.index()];
        node.line = line;
        let ty = node.ty;
        let ends_block = matches!(&node.def, Def::Inst(op) if op.is_terminator());
        if matches!(node.def, Def::Inst(Op::Cast(CastOp::Bitcast)))
            && self.elide_cast(start, &name, inst)?
        {
            self.body.nodes.pop();
            return self.attachments(None).map(|()| false);
        }
        if ty != Type::VOID {
            inst = self.define_value(start, &name, inst)?;
        } else if name.is_some() {
            return Err(self.error_at(start, "an instruction with no result cannot have a name"));
        }
        self.attachments(Some(inst))?;
        self.pending.place(self.body, block, inst);
        Ok(ends_block)
    }

    /// Drops a cast between typed pointers, which does nothing, in favour of its operand.
    fn elide_cast(&mut self, pos: usize, name: &Option<Ident<'a>>, cast: Value) -> Result<bool> {
        match (name, self.body.cast_to_own_type(cast)) {
            (Some(name), Some(same)) => self.alias(pos, name, same),
            _ => Ok(false),
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.peek() == b'%' { self.local_value(ty) } else { self.constant_value(ty) }
    }

    fn constant_value(&mut self, ty: Type) -> Result<Value> {
        if ty.is_int() {
            let negative = self.peek() == b'-';
            if let Some(value) = self.eat_digits(negative.into()).map(|value| value as i64) {
                return Ok(self.body.const_int(ty, if negative { -value } else { value }));
            }
        } else if ty.is_pointer() && self.peek() == b'@' {
            let global = self.global()?;
            return Ok(self.body.intern(Def::Global(global, 0), ty));
        } else if ty.is_pointer() && self.eat_word("null") {
            return Ok(self.body.intern(Def::Zero, ty));
        }
        let constant = self.constant(ty)?;
        Ok(self.pending.lower(self.parser.module, self.body, &constant))
    }

    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Reads a comma and a typed value.
    #[inline]
    pub(super) fn next_value(&mut self) -> Result<Value> {
        self.expect(b',')?;
        self.typed_value()
    }

    /// Takes a comma, unless there is none or it leads to metadata.
    #[inline(always)]
    pub(super) fn more_operands(&mut self) -> bool {
        if self.peek() != b',' || self.at(", !") {
            return false;
        }
        let comma = self.cursor;
        self.advance(1);
        let is_operand = self.peek() != b'!';
        if !is_operand {
            self.cursor = comma;
        }
        is_operand
    }

    #[inline(always)]
    fn attachments(&mut self, inst: Option<Value>) -> Result<()> {
        while self.eat(b',') {
            if self.peek() != b'!' {
                return Err(self.expected("metadata"));
            }
            let start = self.pos;
            let (kind, node) = self.attachment()?;
            if let Some(inst) = inst.filter(|_| kind != b"tbaa" || self.module.keeps_alias_tags) {
                self.attach(inst, kind, node).map_err(|error| self.locate(start, error))?;
            }
        }
        Ok(())
    }

    fn attach(&mut self, inst: Value, kind: &[u8], node: MetaId) -> Result<()> {
        let flags = self.body.flags(inst);
        match kind {
            b"dbg" => self.body.set_debug_loc(inst, Some(DebugLoc::node(node))),
            b"DIAssignID" => _ = self.body.debug.assign_ids.insert(inst, node),
            b"tbaa" => {
                let parser = &self.parser;
                let decode =
                    || parser.module.alias_tag(node, |it| parser.at_node(it).alias_elements());
                self.body
                    .set_alias_tag(inst, *self.lists.alias_tags.entry(node).or_insert_with(decode));
            }
            b"prof" => {
                self.lists.numbers.clear();
                self.parser.at_node(node).branch_weights(&mut self.lists.numbers)?;
                self.body.set_branch_weights(inst, &self.lists.numbers);
            }
            b"range" => {
                if let Some(range) = self.at_node(node).range(self.body.ty(inst))? {
                    self.body.set_range(inst, range);
                }
            }
            _ => {
                support::check(Kind::Metadata, kind)?;
                self.body.set_flags(inst, flags | Flags::from_metadata(kind));
            }
        }
        Ok(())
    }

    /// Finds the blocks that a `blockaddress` anywhere in the module names.
    fn taken_addresses(&mut self) -> Result<()> {
        let function = self.body.function();
        let labels = self.parser.index.labels.get(&function).into_iter().flatten();
        for ((name, &mention), label) in labels.zip(0..) {
            let Some(block) = self.block_named(name) else {
                return Err(self.error_at(mention, format_args!("there is no block `%{name}`")));
            };
            self.body.address_taken.push((BlockAddress { function, label }, block));
        }
        Ok(())
    }
}

impl<'a> std::ops::Deref for BodyParser<'a, '_> {
    type Target = Parser<'a>;

    #[inline]
    fn deref(&self) -> &Parser<'a> {
        &self.parser
    }
}

impl std::ops::DerefMut for BodyParser<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.parser
    }
}
