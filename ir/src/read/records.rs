//! What the readers share of debug records: their arguments, and hanging them before instructions.

use smallvec::SmallVec;

use crate::debug::{
    Assignment, DebugOperand, DebugRecord, Expression, Fragment, RecordKind, split_fragment,
};
use crate::{Block, Body, DebugLoc, Intrinsic, MetaId, Result};

/// How a record is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RecordForm {
    Plain(RecordKind),
    /// `llvm.dbg.addr`, which is a `#dbg_value` of what its operand points to.
    Address,
}

/// An argument of a record, or of the intrinsic.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Argument {
    Operands,
    Variable,
    Expression,
    AssignId,
    Address,
    AddressExpression,
}

impl RecordForm {
    /// The form whose name has this after `dbg_` or `dbg.`.
    pub fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"value" | b"declare_value" => Self::Plain(RecordKind::Value),
            b"declare" => Self::Plain(RecordKind::Declare),
            b"assign" => Self::Plain(RecordKind::Assign),
            b"label" => Self::Plain(RecordKind::Label),
            b"addr" => Self::Address,
            _ => return None,
        })
    }

    pub fn of(intrinsic: Intrinsic) -> Option<Self> {
        Self::named(intrinsic.name().strip_prefix("dbg.")?.as_bytes())
    }

    /// Its arguments in the order of the text, without the location.
    pub fn arguments(self) -> &'static [Argument] {
        use Argument::*;
        match self {
            Self::Plain(RecordKind::Label) => &[Variable],
            Self::Plain(RecordKind::Assign) => {
                &[Operands, Variable, Expression, AssignId, Address, AddressExpression]
            }
            _ => &[Operands, Variable, Expression],
        }
    }
}

/// A record whose arguments are being read.
pub(super) struct Draft {
    form: RecordForm,
    /// The address of an assignment is the last.
    pub operands: SmallVec<[DebugOperand; 2]>,
    pub variable: Option<MetaId>,
    pub assign_id: Option<MetaId>,
    fragment: Option<Fragment>,
    expression: Expression,
    address_expression: Expression,
}

impl Draft {
    pub fn new(form: RecordForm) -> Self {
        Self {
            form,
            operands: SmallVec::new(),
            variable: None,
            assign_id: None,
            fragment: None,
            expression: Expression::default(),
            address_expression: Expression::default(),
        }
    }

    pub fn set_expression(
        &mut self,
        body: &mut Body,
        which: Argument,
        words: &[u64],
    ) -> Result<()> {
        let (words, fragment) = split_fragment(words)?;
        if which == Argument::AddressExpression {
            self.address_expression = body.add_expression(words);
            return Ok(());
        }
        self.fragment = fragment;
        self.expression = match self.form {
            RecordForm::Plain(_) => body.add_expression(words),
            RecordForm::Address => {
                body.add_expression(&[words, &[gimli::DW_OP_deref.0.into()]].concat())
            }
        };
        Ok(())
    }
}

/// The records of the body that is being read.
#[derive(Default)]
pub(super) struct PendingRecords {
    /// Each record, with its block and how many instructions precede it there.
    waiting: Vec<(Block, usize, DebugRecord)>,
    /// The operands that name later values: an index into the body's, and the reader's own mark.
    pub deferred: Vec<(usize, u32)>,
}

impl PendingRecords {
    pub fn clear(&mut self) {
        self.waiting.clear();
        self.deferred.clear();
    }

    /// Notes that the next operand of `draft` must be looked up at the end of the body.
    pub fn defer(&mut self, body: &Body, draft: &Draft, mark: u32) {
        self.deferred.push((body.debug.operands.len() + draft.operands.len(), mark));
    }

    /// Adds a record before the next instruction of `block`.
    pub fn add(&mut self, body: &mut Body, block: Block, draft: Draft, loc: DebugLoc) {
        self.add_at(body, block, body.insts(block).len(), draft, loc);
    }

    /// Adds a record before the instruction at `position` in `block`.
    pub fn add_at(
        &mut self,
        body: &mut Body,
        block: Block,
        position: usize,
        mut draft: Draft,
        loc: DebugLoc,
    ) {
        let kind = if let RecordForm::Plain(kind) = draft.form { kind } else { RecordKind::Value };
        let variable = draft.variable.expect("every form has a variable");
        let assignment = draft.assign_id.and_then(|id| {
            let address = draft.operands.pop()?;
            Some(Assignment { id, address, expression: draft.address_expression })
        });
        let Draft { fragment, expression, operands, .. } = draft;
        let mut record = body.make_record(kind, variable, loc, fragment, expression, &operands);
        if let Some(assignment) = assignment {
            body.set_assignment(&mut record, assignment);
        }
        self.waiting.push((block, position, record));
    }

    /// Keeps the records at `position` in `block` with their instruction, which comes after `count`
    /// others that compute its constants.
    pub fn skip(&mut self, block: Block, position: usize, count: usize) {
        let last = self.waiting.iter_mut().rev();
        for waiting in last.take_while(|it| it.0 == block && it.1 == position) {
            waiting.1 += count;
        }
    }

    /// Hangs each record before its instruction, or before the first after it that is no phi.
    pub fn finish(&mut self, body: &mut Body) {
        let mut phis = (Block::NONE, 0);
        for (block, position, record) in self.waiting.drain(..) {
            if phis.0 != block {
                phis = (block, body.phis(block).len());
            }
            if let Some(&inst) = body.insts(block).get(position.max(phis.1)) {
                body.add_debug_record(inst, record);
            }
        }
    }
}
