//! Debug records in bitcode, and the calls of `llvm.dbg` intrinsics that came before them.
//!
//! A record is written after the instruction that it precedes. An intrinsic is an instruction, and
//! its location comes in the record after it.

use super::body::BodyReader;
use super::codes::{inst as code, meta};
use super::stream::{Fields, corrupt};
use crate::debug::{DebugOperand, NodeKind, RecordKind};
use crate::read::records::{Argument, Draft, RecordForm};
use crate::{DebugLoc, Result, Value};

/// The arguments of a record, as numbers of nodes in the order of the text.
pub(super) type Arguments = [u64; 6];

impl BodyReader<'_> {
    /// Reads a record that precedes `last`, or the next instruction if the last one was dropped.
    pub(super) fn debug_record(
        &mut self,
        code: u32,
        mut fields: Fields<'_>,
        last: Option<Value>,
    ) -> Result<()> {
        let loc = DebugLoc::node(self.numbering.id(fields.next()?));
        let mut arguments = Arguments::default();
        let kind = if code == code::DEBUG_LABEL {
            arguments[0] = fields.next()?;
            RecordKind::Label
        } else {
            let [variable, expression, operands] = fields.array()?;
            arguments[..3].copy_from_slice(&[operands, variable, expression]);
            match code {
                code::DEBUG_DECLARE => RecordKind::Declare,
                code::DEBUG_ASSIGN => {
                    let [id, expression, address] = fields.array()?;
                    arguments[3..].copy_from_slice(&[id, address, expression]);
                    RecordKind::Assign
                }
                _ => RecordKind::Value,
            }
        };
        let is_direct = code == code::DEBUG_PLAIN_VALUE;
        let draft = self.draft(RecordForm::Plain(kind), arguments, is_direct)?;
        match last.and_then(|inst| self.body.block_of(inst)) {
            Some(block) => {
                let position = self.body.insts(block).len() - 1;
                self.pending.records.add_at(self.body, block, position, draft, loc);
            }
            None => {
                let block = self.current_block()?;
                self.pending.records.add(self.body, block, draft, loc);
            }
        }
        Ok(())
    }

    /// Makes the record of an intrinsic, now that its location is known.
    pub(super) fn debug_intrinsic(
        &mut self,
        form: RecordForm,
        arguments: Arguments,
        loc: DebugLoc,
    ) -> Result<()> {
        let draft = self.draft(form, arguments, false)?;
        let block = self.current_block()?;
        self.pending.records.add(self.body, block, draft, loc);
        Ok(())
    }

    /// With `is_direct`, the operand is no node but a value, written as its distance back.
    fn draft(&mut self, form: RecordForm, arguments: Arguments, is_direct: bool) -> Result<Draft> {
        let mut draft = Draft::new(form);
        let view = self.shared_view();
        for (&argument, number) in form.arguments().iter().zip(arguments) {
            let id = self.numbering.id(number);
            match argument {
                Argument::Operands if is_direct => {
                    self.push_operand(&mut draft, Some(self.next.wrapping_sub(number as u32)))
                }
                Argument::Operands
                    if let Some(list) =
                        view.raw_node(id).filter(|it| it.code == meta::ARG_LIST) =>
                {
                    for &element in list.words {
                        self.push_operand(&mut draft, view.value(list.numbering.id(element)));
                    }
                }
                Argument::Operands | Argument::Address => {
                    self.push_operand(&mut draft, view.value(id))
                }
                Argument::Variable => draft.variable = Some(id),
                Argument::AssignId => draft.assign_id = Some(id),
                Argument::Expression | Argument::AddressExpression => {
                    let node = view.raw_node(id);
                    let node =
                        node.filter(|it| NodeKind::from_code(it.code) == NodeKind::Expression);
                    let words = node.and_then(|node| node.words.get(1..));
                    let words = words.ok_or_else(|| corrupt("a debug record has no expression"))?;
                    draft.set_expression(self.body, argument, words)?;
                }
            }
        }
        Ok(draft)
    }

    fn push_operand(&mut self, draft: &mut Draft, number: Option<u32>) {
        let operand = number.and_then(|number| {
            let known = self.debug_operand(number);
            if known.is_none() {
                self.pending.records.defer(self.body, draft, number);
            }
            known
        });
        draft.operands.push(operand.unwrap_or(DebugOperand::Poison));
    }

    fn debug_operand(&self, number: u32) -> Option<DebugOperand> {
        match self.constant(number) {
            Some(constant) => Some(DebugOperand::of_constant(self.module, constant)),
            None => self.defined(number).map(DebugOperand::Value),
        }
    }

    /// Looks up the operands that were not defined when their records were read.
    pub(super) fn resolve_debug_operands(&mut self) -> Result<()> {
        for (operand, number) in std::mem::take(&mut self.pending.records.deferred) {
            let missing = || corrupt("a debug record names no value");
            self.body.debug.operands[operand] = self.debug_operand(number).ok_or_else(missing)?;
        }
        Ok(())
    }
}
