//! A branch or jump, and the forms that it takes as its target gets further away.

use dagsmith_desc::{
    ByteOrder, Code, EncodeError, ImmKind, Inst, InstWord, Kind, Machine, Modifier, Operand, Reg,
    Sink, SymbolId, SymbolOperand,
};
use dagsmith_ir::Error;
use smallvec::SmallVec;

use super::Assembler;
use super::cache::Key;
use super::fragment::FragmentKind;
use crate::binary::{Fixup, FixupKind, SectionData};
use crate::streamer::Streamer;
use crate::symbol::Value;

/// An instruction with a plain pc-relative operand.
#[derive(Clone)]
pub(super) struct Branch {
    pub target: Value,
    /// The form that it has now.
    pub form: Form,
    /// In the long form: the inverse branch that skips the jump.
    pub skip: Option<InstWord>,
    /// Even its longest form does not reach.
    pub too_far: bool,
    /// The form that it was written in.
    written: Form,
    /// It had a short form where it was written, so its inverse may take one.
    shortens: bool,
    /// The instruction before it may skip it, so it must stay one instruction.
    is_skipped: bool,
    /// Where its operands start in the assembler's pool.
    operands: u32,
    tag: Option<u32>,
}

/// An encoded instruction that waits for a distance.
#[derive(Clone, Copy)]
pub(super) struct Form {
    word: InstWord,
    inst: &'static Inst,
    /// The operand that holds the distance, and its kind.
    index: u8,
    kind: &'static ImmKind,
}

/// A tagged branch that does not reach its target as it was written.
#[derive(Clone, Copy)]
pub(crate) struct LongBranch {
    pub tag: u32,
    /// Even the longest form that layout can give it is out of range.
    pub too_far: bool,
}

impl Form {
    fn new(machine: &Machine, inst: &'static Inst, operands: &[Operand]) -> Option<Form> {
        let mut declared = inst.form.operands.iter();
        let index = declared
            .position(|operand| matches!(operand.kind, Kind::Imm(kind) if kind.pc_relative))?;
        Form::encode(machine, inst, operands, index).ok()
    }

    /// `inst`, with no bit set in its operand at `index`.
    fn encode(
        machine: &Machine,
        inst: &'static Inst,
        operands: &[Operand],
        index: usize,
    ) -> Result<Form, EncodeError> {
        let Kind::Imm(kind) = inst.form.operands[index].kind else {
            return Err(EncodeError { inst, operand: Some(index) });
        };
        Ok(Form { word: machine.encode(inst, operands)?, inst, index: index as u8, kind })
    }

    #[inline]
    fn len(&self) -> u8 {
        self.word.format.bytes
    }

    /// The operand with which it leads from the offset `at` to `target`.
    #[inline]
    fn distance(&self, at: u64, target: i64) -> i64 {
        target.wrapping_sub(self.kind.origin(at) as i64)
    }

    #[inline]
    fn with(&self, distance: i64) -> Option<InstWord> {
        self.inst.form.operands[usize::from(self.index)].insert(self.word, distance)
    }
}

impl Assembler {
    /// Adds a branch to `target`, its operand at `index`, in its shortest form.
    pub(super) fn branch(
        &mut self,
        machine: &Machine,
        inst: &'static Inst,
        operands: &[Operand],
        index: usize,
        target: SymbolOperand,
    ) {
        let first = self.branch_operands.len();
        for &operand in operands {
            self.branch_operands.push(operand);
        }
        let Kind::Imm(kind) = inst.form.operands[index].kind else {
            unreachable!("a distance is an immediate")
        };
        self.branch_operands[first + index] = Operand::Imm(kind.bias.into());
        if kind.pc_rounding != 1 {
            // Offsets in the section must round as addresses do.
            let buffer = self.buffer();
            buffer.align = buffer.align.max(kind.pc_rounding.unsigned_abs().into());
        }
        let key = Key::new(inst, operands);
        let [written, form] = match key.and_then(|key| self.branch_forms.get(&key)) {
            Some(&forms) => forms,
            None => {
                let written = match Form::encode(machine, inst, operands, index) {
                    Ok(form) => form,
                    Err(error) => return self.fail(Error::new(error.to_string())),
                };
                let short = machine.shorten(inst, &self.branch_operands[first..]);
                let short = short.and_then(|short| Form::new(machine, short.inst, &short.operands));
                let forms = [written, short.unwrap_or(written)];
                if let Some(key) = key {
                    self.branch_forms.insert(key, forms);
                }
                forms
            }
        };
        self.fragment(FragmentKind::Branch(self.branches.len() as u32), form.len().into());
        let tag = if self.is_literal(target.symbol) { None } else { self.tag.take() };
        self.branches.push(Branch {
            target: Value::offset(target.symbol, target.offset.into()),
            form,
            skip: None,
            too_far: false,
            written,
            shortens: form.inst != inst,
            is_skipped: self.follows_skip,
            operands: first as u32,
            tag,
        });
    }

    /// After layout: the tagged branches that did not reach.
    pub fn long_branches(&self) -> impl Iterator<Item = LongBranch> {
        let long = self.branches.iter().filter(|branch| branch.skip.is_some() || branch.too_far);
        long.filter_map(|branch| Some(LongBranch { tag: branch.tag?, too_far: branch.too_far }))
    }
}

impl Branch {
    pub fn size(&self) -> u64 {
        (self.skipped() + self.form.len()).into()
    }

    /// The size of its longest form.
    pub fn largest_size(&self, machine: &Machine, pool: &[Operand]) -> u64 {
        let mut longest = self.clone();
        while longest.grow(machine, pool) {}
        longest.size()
    }

    /// The kind of its distance, as it was written.
    pub fn kind(&self) -> &'static ImmKind {
        self.written.kind
    }

    pub fn reads_memory(&self) -> bool {
        self.written.inst.effects.contains(dagsmith_desc::Effects::LOADS)
    }

    pub fn is_tagged(&self) -> bool {
        self.tag.is_some()
    }

    fn skipped(&self) -> u8 {
        self.skip.map_or(0, |skip| skip.format.bytes)
    }

    /// Whether it covers `distance`, counted from its first byte at the offset `at`.
    #[inline]
    pub fn reaches(&self, at: u64, distance: i64) -> bool {
        let target = distance.wrapping_add_unsigned(at);
        self.form.kind.fits(self.form.distance(at + u64::from(self.skipped()), target))
    }

    /// Takes the next longer form, if there is one.
    pub fn grow(&mut self, machine: &Machine, pool: &[Operand]) -> bool {
        if self.skip.is_some() {
            return false;
        }
        if self.form.inst != self.written.inst {
            self.form = self.written;
            return true;
        }
        // Only a branch that reaches less far than a jump has anything to gain.
        if self.is_skipped || self.written.kind.fits(machine.target().frame.jump_reach) {
            return false;
        }
        let Some((skip, jump)) = self.long_form(machine, pool) else { return false };
        self.skip = Some(skip);
        self.form = jump;
        true
    }

    /// The inverse branch over a jump, and that jump.
    fn long_form(&self, machine: &Machine, pool: &[Operand]) -> Option<(InstWord, Form)> {
        let inverse = machine.inverse_branch(self.written.inst)?;
        let jump = plain_jump(machine)?;
        // What follows is the branch's delay slot, so only the compiler can put a jump there.
        if machine.delay_slots(inverse) > 0 || machine.delay_slots(jump.inst) > 0 {
            return None;
        }
        let operands = &pool[self.operands as usize..][..inverse.form.operands.len()];
        let short = machine.shorten(inverse, operands).filter(|_| self.shortens);
        let skip = match short {
            Some(short) => Form::new(machine, short.inst, &short.operands)?,
            None => Form::new(machine, inverse, operands)?,
        };
        Some((skip.with((skip.len() + jump.len()).into())?, jump))
    }

    /// Writes the branch. `distance` is given if it is known. With `open`, a fixup remains too.
    pub fn write(
        &self,
        section: &mut SectionData,
        order: ByteOrder,
        distance: Option<i64>,
        open: bool,
        line: u32,
    ) {
        let target = distance.map(|distance| distance.wrapping_add_unsigned(section.bytes.len()));
        if let Some(skip) = self.skip {
            skip.write(order, section.bytes.tail());
        }
        let Form { word, inst, index, .. } = self.form;
        if open {
            let kind =
                FixupKind::Operand { inst, index, modifier: Modifier::NONE, relaxable: false };
            section.fixups.push(Fixup { at: section.bytes.len(), value: self.target, kind, line });
        }
        let filled = target
            .and_then(|target| self.form.with(self.form.distance(section.bytes.len(), target)));
        filled.unwrap_or(word).write(order, section.bytes.tail());
    }

    pub fn mnemonic(&self) -> &'static str {
        self.written.inst.mnemonic
    }
}

/// The target's jump, if it is one real instruction.
fn plain_jump(machine: &Machine) -> Option<Form> {
    let jump = machine.target().frame.jump;
    let label = Operand::from(SymbolId(0));
    let Some(expand) = jump.expand else { return Form::new(machine, jump, &[label]) };
    let mut expansion = JumpForms { machine, forms: SmallVec::new() };
    expand(&mut Code::new(machine, &mut expansion), &[label]);
    if let [only] = expansion.forms[..] { only } else { None }
}

/// The forms that a jump expands to; `None` for anything else that it asks for.
struct JumpForms<'a> {
    machine: &'a Machine,
    forms: SmallVec<[Option<Form>; 1]>,
}

impl Sink for JumpForms<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        self.forms.push(Form::new(self.machine, inst, operands));
    }

    fn new_label(&mut self) -> SymbolId {
        self.forms.push(None);
        SymbolId(0)
    }

    fn place(&mut self, _: SymbolId) {}

    fn scratch(&mut self) -> Reg {
        self.forms.push(None);
        Reg(0)
    }
}
