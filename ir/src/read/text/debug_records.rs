//! Debug records in the text form, and the calls of `llvm.dbg` intrinsics that came before them.

use super::body::BodyParser;
use super::cursor::Ident;
use super::locals::Local;
use crate::debug::{DebugOperand, NodeKind};
use crate::read::records::{Argument, Draft, RecordForm};
use crate::{Block, DebugLoc, Result};

impl BodyParser<'_, '_> {
    /// Reads `#dbg_value(...)` or another debug record.
    pub(super) fn debug_record(&mut self, block: Block) -> Result<()> {
        if !self.at("#dbg_") {
            return Err(self.expected("an instruction"));
        }
        match RecordForm::named(&self.metadata_name()["dbg_".len()..]) {
            Some(form) => self.record_arguments(block, form, None),
            None => self.skip_group(),
        }
    }

    /// Reads the attachments of a call of an intrinsic, and then its arguments, at their offset.
    pub(super) fn debug_intrinsic(&mut self, form: RecordForm, arguments: usize) -> Result<()> {
        let mut loc = None;
        while self.eat(b',') {
            if let (b"dbg", node) = self.attachment()? {
                loc = Some(DebugLoc::node(node));
            }
        }
        if loc.is_some() {
            let end = self.cursor;
            self.pos = arguments;
            self.record_arguments(Block(self.body.block_count() as u32 - 1), form, loc)?;
            self.parser.cursor = end;
        }
        Ok(())
    }

    /// A record has its location as its last argument, and an intrinsic as `loc`.
    fn record_arguments(
        &mut self,
        block: Block,
        form: RecordForm,
        loc: Option<DebugLoc>,
    ) -> Result<()> {
        let mut draft = Draft::new(form);
        for (position, &argument) in form.arguments().iter().enumerate() {
            self.expect(if position == 0 { b'(' } else { b',' })?;
            self.eat_word("metadata");
            match argument {
                Argument::Operands => self.debug_operands(&mut draft)?,
                Argument::Address => {
                    let address = self.debug_operand(&draft)?;
                    draft.operands.push(address);
                }
                Argument::Variable => draft.variable = Some(self.node()?),
                Argument::AssignId => draft.assign_id = Some(self.node()?),
                Argument::Expression | Argument::AddressExpression => {
                    let start = self.pos;
                    let words = self.debug_expression()?;
                    let set = draft.set_expression(self.body, argument, &words);
                    self.placed(start, set)?;
                }
            }
        }
        let loc = match loc {
            Some(loc) => loc,
            None => self.expect(b',').and_then(|()| self.node()).map(DebugLoc::node)?,
        };
        self.expect(b')')?;
        self.pending.records.add(self.body, block, draft, loc);
        Ok(())
    }

    fn debug_expression(&mut self) -> Result<smallvec::SmallVec<[u64; 8]>> {
        const KEYWORD: &str = "!DIExpression";
        let mut words = smallvec::SmallVec::new();
        if self.at(KEYWORD) {
            self.advance(KEYWORD.len());
            self.expression_words(|word| words.push(word))?;
        } else {
            let node = self.node()?;
            words.extend(self.module.debug_node_of(node, NodeKind::Expression)?.words());
        }
        Ok(words)
    }

    fn debug_operands(&mut self, draft: &mut Draft) -> Result<()> {
        const KEYWORD: &str = "!DIArgList";
        let is_list = self.at(KEYWORD);
        let mut more = true;
        if is_list {
            self.advance(KEYWORD.len());
            self.expect(b'(')?;
            more = !self.eat(b')');
        }
        while more {
            let operand = self.debug_operand(draft)?;
            draft.operands.push(operand);
            more = is_list && self.continues(b')')?;
        }
        Ok(())
    }

    /// Reads the next operand of `draft`. A value that is defined later is looked up at the end,
    /// since a promise would give it another id than it has without debug information.
    fn debug_operand(&mut self, draft: &Draft) -> Result<DebugOperand> {
        if self.peek() == b'!' {
            return self.node().map(|_| DebugOperand::Poison);
        }
        let ty = self.ty()?;
        if self.peek() != b'%' {
            let constant = self.constant(ty)?;
            return Ok(DebugOperand::of_constant(self.module, &constant));
        }
        let start = self.pos;
        let name = self.ident(b'%')?;
        Ok(self.named_operand(&name).unwrap_or_else(|| {
            self.pending.records.defer(self.body, draft, start as u32);
            DebugOperand::Poison
        }))
    }

    fn named_operand(&self, name: &Ident<'_>) -> Option<DebugOperand> {
        match self.lookup(name)? {
            Local::Value(value) | Local::Promised(value) => Some(DebugOperand::Value(value)),
            Local::Label(_) => None,
        }
    }

    /// Looks up the operands that were not defined when their records were read.
    pub(super) fn resolve_debug_operands(&mut self) -> Result<()> {
        for (operand, mention) in std::mem::take(&mut self.pending.records.deferred) {
            self.pos = mention as usize;
            let name = self.ident(b'%')?;
            let missing = || self.error_at(mention as usize, format!("`%{name}` is not defined"));
            self.body.debug.operands[operand] = self.named_operand(&name).ok_or_else(missing)?;
        }
        Ok(())
    }
}
