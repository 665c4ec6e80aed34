//! Walks a function's blocks in their final order, and writes each instruction to a streamer.

use std::fmt::Write;

use dagsmith_desc::{BlockId, Code, Effects, Generic, Inst, McInst, Operand, SymbolId};
use dagsmith_ir::{Error, Result, bail};
use dagsmith_mir::{InstFlags, MachineInst, Properties, Symbol};
use smallvec::SmallVec;

use super::exceptions::CallSites;
use super::inline_asm::AsmWriter;
use super::lines::Lines;
use super::patches;
use super::pools::Pools;
use super::{FunctionContext, Listed};
use crate::code_pointers;
use crate::frame::red_zone;
use crate::globals::{data, linkage};
use crate::streamer::{CfiDirective, Expansion, Streamer};
use crate::symbol::{Name, SymbolAttribute, Value};
use crate::text::put;

/// How a branch or jump gets to its block.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum BranchForm {
    Direct,
    /// A branch goes round a jump, and a jump is a far jump.
    Long,
    /// A branch goes round a far jump.
    Far,
}

impl BranchForm {
    pub fn longer(self) -> BranchForm {
        if self == BranchForm::Direct { BranchForm::Long } else { BranchForm::Far }
    }
}

/// One pass over a function, which writes it and its tables to a streamer.
pub(super) struct AsmPrinter<'a, S> {
    pub context: FunctionContext<'a>,
    pub out: &'a mut S,
    /// The label of the first instruction.
    pub start: SymbolId,
    pub call_sites: CallSites,
    /// How many pieces of inline assembly have been written.
    pub asm_count: u32,
    /// In a function that reads literals, what is done where an island may stand.
    pub pools: Option<Pools<'a>>,
    /// The instructions that wait for the delay slots of the next jump.
    pub delayed: Vec<MachineInst>,
    branch_forms: &'a [BranchForm],
    branch_count: u32,
    /// The register from which the unwinder finds the caller's stack pointer.
    stack_base: u16,
    lines: Lines<'a>,
    /// Where the room for a tracer starts, if it has any.
    patch_room: Option<SymbolId>,
    entries: Vec<Listed>,
    /// A pointer to code counts units of several bytes.
    counts_code_in_units: bool,
    /// That is so, or the pipeline shows.
    needs_care: bool,
}

/// A block's instructions, less a jump to the next block.
struct BlockCode<'a> {
    insts: &'a [MachineInst],
    /// A last branch to the next block, inverted so that the jump after it can go.
    inverted: Option<InvertedBranch<'a>>,
}

struct InvertedBranch<'a> {
    branch: &'a MachineInst,
    inverse: &'static Inst,
    target: BlockId,
}

type Operands = SmallVec<[Operand; 4]>;

impl<'a> FunctionContext<'a> {
    /// The IR instruction that `origin` names. Machine IR that was read from a file may name none.
    pub fn value_of(&self, origin: dagsmith_mir::Origin) -> Option<dagsmith_ir::Value> {
        ((origin.0 as usize) < self.body.value_count())
            .then(|| dagsmith_ir::Value::from_index(origin.0 as usize))
    }

    /// The streamer's symbols are the function's own, and then a label for each block.
    pub fn block_label(&self, block: BlockId) -> SymbolId {
        SymbolId(self.function.symbols.len() as u32 + block.0)
    }

    #[inline(always)]
    pub fn name_of(&self, symbol: SymbolId) -> Name {
        let label = |kind, number| Name::Label { kind, number };
        match self.function.symbols.get(symbol.index()) {
            Some(&Symbol::Global(id)) => {
                linkage::local_alias(self.machine, self.module, id).unwrap_or(Name::Global(id))
            }
            Some(Symbol::External(name)) => Name::text(&**name),
            Some(&Symbol::Constant(index)) => label("CPI", index),
            Some(&Symbol::JumpTable(index)) => label("JTI", index),
            Some(&Symbol::BlockAddress { function, block }) => Name::block_address(function, block),
            None => label("BB", symbol.0 - self.function.symbols.len() as u32),
        }
    }

    /// Whether `symbol` is a function, or a block whose address is taken.
    pub fn is_code(&self, symbol: SymbolId) -> bool {
        match self.function.symbols.get(symbol.index()) {
            Some(&Symbol::Global(id)) => code_pointers::is_function(self.module, id),
            // The canary is the only variable that the compiler brings in.
            Some(Symbol::External(name)) => {
                name != self.machine.target().hooks.stack_guard
                    && self.module.string_flag("stack-protector-guard-symbol") != Some(name)
            }
            Some(Symbol::BlockAddress { .. }) => true,
            _ => false,
        }
    }

    /// The last block among the operands of `inst`.
    #[inline]
    pub fn target_of(&self, inst: &MachineInst) -> Option<BlockId> {
        self.function.operands[inst].iter().rev().find_map(Operand::block)
    }

    #[inline]
    fn block_code(&self, position: usize) -> BlockCode<'a> {
        let function = self.function;
        let insts = &function[function.layout[position]].insts[..];
        let next = function.layout.get(position + 1).copied();
        let whole = BlockCode { insts, inverted: None };
        let Some((jump, before)) = insts.split_last().filter(|(last, _)| last.has(Effects::JUMP))
        else {
            return whole;
        };
        let Some(target) = self.target_of(jump) else { return whole };
        if Some(target) == next {
            return BlockCode { insts: before, inverted: None };
        }
        let to_next = before
            .split_last()
            .filter(|(last, _)| last.has(Effects::BRANCH) && self.target_of(last) == next);
        let inverted = to_next.and_then(|(branch, insts)| {
            Some(BlockCode {
                insts,
                inverted: Some(InvertedBranch {
                    branch,
                    inverse: self.machine.inverse_branch(branch.desc)?,
                    target,
                }),
            })
        });
        inverted.unwrap_or(whole)
    }

    /// How many of the first instructions of the block at `position` in the layout are written.
    pub fn written_count(&self, position: usize) -> usize {
        let code = self.block_code(position);
        code.insts.len() + usize::from(code.inverted.is_some())
    }

    /// Which blocks something names. Assembly reads better without labels on the others.
    fn named_blocks(&self) -> Vec<bool> {
        let function = self.function;
        let mut named = vec![false; function.blocks.len()];
        for position in 0..function.layout.len() {
            let code = self.block_code(position);
            let leaving = code.insts.iter().filter(|inst| inst.is_terminator());
            let targets =
                leaving.flat_map(|inst| &function.operands[inst]).filter_map(Operand::block);
            for block in targets.chain(code.inverted.map(|inverted| inverted.target)) {
                named[block.index()] = true;
            }
        }
        for block in function.jump_tables.iter().flat_map(|table| &table.targets) {
            named[block.index()] = true;
        }
        named
    }
}

impl<'a, S: Streamer> AsmPrinter<'a, S> {
    pub fn new(
        context: FunctionContext<'a>,
        out: &'a mut S,
        branch_forms: &'a [BranchForm],
        pools: Option<Pools<'a>>,
    ) -> Self {
        let machine = context.machine;
        let function = context.function;
        for index in 0..function.symbols.len() + function.blocks.len() {
            out.symbol(context.name_of(SymbolId(index as u32)));
        }
        let counts_code_in_units = machine.memories().code_memory().unit_bytes() > 1;
        AsmPrinter {
            context,
            start: out.symbol(Name::Label { kind: "begin", number: 0 }),
            out,
            call_sites: CallSites::new(context),
            asm_count: 0,
            pools,
            delayed: Vec::new(),
            branch_forms,
            branch_count: 0,
            stack_base: machine.reg(machine.target().frame.stack_pointer).dwarf,
            lines: Lines::default(),
            patch_room: None,
            entries: Vec::new(),
            counts_code_in_units,
            needs_care: counts_code_in_units
                || machine.address_shift() != 0
                || machine.pipeline().is_some(),
        }
    }

    /// Writes the function and its tables. Gives what each entry shows, if it is listed.
    pub fn run(mut self, asm: &mut impl AsmWriter<S>) -> Result<Vec<Listed>> {
        let function = self.context.function;
        self.begin_entry(Listed::Directives);
        let has_pools = self.pools.is_some();
        if has_pools {
            self.begin_pools();
        }
        let has_islands_or_slots = has_pools || self.context.machine.pipeline().is_some();
        let symbol = self.head()?;
        let named = if self.out.is_text() { self.context.named_blocks() } else { Vec::new() };
        let mut addresses = self.block_addresses();
        for (position, &block) in function.layout.iter().enumerate() {
            self.begin_entry(Listed::Block(block));
            self.begin_block(block, &mut addresses);
            if !self.out.is_text() || named[block.index()] {
                self.out.place(self.context.block_label(block));
            }
            if self.context.debug.is_some() {
                self.lines.begin_block(&function[block].insts);
            }
            let code = self.context.block_code(position);
            if has_islands_or_slots {
                self.block_with_islands_and_slots(
                    &code,
                    position + 1 == function.layout.len(),
                    asm,
                )?;
                continue;
            }
            for inst in code.insts {
                self.instruction(inst, asm).map_err(|error| error.at_line(self.line_of(inst)))?;
            }
            if let Some(InvertedBranch { branch, inverse, target }) = code.inverted {
                self.begin_instruction(branch);
                self.branch(inverse, &function.operands[branch], target);
            }
        }
        self.begin_entry(Listed::Directives);
        self.foot(symbol, addresses)?;
        Ok(self.entries)
    }

    /// Writes a block with its delay slots filled, and passes each point in it and after it at
    /// which an island may stand.
    #[cold]
    fn block_with_islands_and_slots(
        &mut self,
        code: &BlockCode,
        is_last: bool,
        asm: &mut impl AsmWriter<S>,
    ) -> Result<()> {
        let mut last = None;
        for inst in code.insts {
            if let Some(before) = last.replace(inst) {
                self.point_between(before, inst);
            }
            self.instruction_with_slots(inst, asm)
                .map_err(|error| error.at_line(self.line_of(inst)))?;
            if let Some(debug) = self.context.debug.filter(|_| self.delayed.is_empty()) {
                self.lines.pass(debug, inst, self.out);
            }
        }
        if let Some(InvertedBranch { branch, inverse, target }) = code.inverted {
            if let Some(before) = last.replace(branch) {
                self.point_between(before, branch);
            }
            self.begin_instruction(branch);
            self.branch(inverse, &self.context.function.operands[branch], target);
        }
        // A jump that is not written has no slots.
        self.write_delayed();
        if is_last {
            self.end_pools()
        } else {
            self.point_after_block(last)
        }
        Ok(())
    }

    fn unwinds(&self) -> bool {
        self.context.function.properties.contains(Properties::UNWIND_TABLE)
    }

    /// Everything up to the first instruction. Gives the function's symbol.
    fn head(&mut self) -> Result<SymbolId> {
        let FunctionContext { machine, module, body, .. } = self.context;
        let id = body.function();
        let global = module.global(body.function());
        let symbol = self.out.symbol(Name::Global(id));
        linkage::describe(self.out, module, symbol, id)?;
        self.out.align(code_pointers::function_alignment(machine, global)?);
        self.out.symbol_attribute(symbol, SymbolAttribute::FUNCTION);
        let extras = module.function(id);
        if let Some(prefix) = &extras.prefix {
            data::write_constant(self.out, machine, module, prefix, None)?;
        }
        let before = self.patch_room(patches::BEFORE)?;
        // Under `-fsanitize=function`, a caller finds the function's type just below its address.
        for word in &body.func_sanitize {
            data::write_constant(self.out, machine, module, word, None)?;
        }
        linkage::place(self.out, machine, module, symbol, id);
        if self.call_sites.are_needed() || self.context.options.stack_size_section {
            self.out.place(self.start);
        }
        if let Some(debug) = self.context.debug {
            self.lines.begin(debug, self.out);
        }
        if self.unwinds() {
            self.out.unwind(CfiDirective::Start);
            self.name_handlers();
        }
        self.mark_entry();
        self.patch_room = before.or(self.patch_room(patches::AFTER)?);
        if let Some(prologue) = &extras.prologue {
            data::write_constant(self.out, machine, module, prologue, None)?;
        }
        Ok(symbol)
    }

    /// Everything after the last instruction.
    fn foot(&mut self, symbol: SymbolId, unplaced: Addresses) -> Result<()> {
        let id = self.context.body.function();
        // Nothing jumps to a block that is gone, but its address may still be stored.
        for label in unplaced.into_values().flatten() {
            self.place_named(Name::block_address(id, label));
        }
        if let Some(debug) = self.context.debug {
            self.lines.mark(debug, debug.end, self.out);
        }
        let end = self.out.symbol(Name::end_of(id, self.out.is_text()));
        self.out.place(end);
        self.out.size(symbol, Value::distance(symbol, end));
        if self.unwinds() {
            self.out.unwind(CfiDirective::End);
        }
        self.write_exception_table(end);
        self.write_tables();
        self.write_stack_size();
        if let Some(start) = self.patch_room {
            self.list_patch_room(start);
        }
        Ok(())
    }

    fn place_named(&mut self, name: Name) {
        let symbol = self.out.symbol(name);
        self.out.place(symbol);
    }

    fn block_addresses(&self) -> Addresses {
        let mut addresses = Addresses::new();
        for (address, block) in self.context.body.address_taken() {
            addresses.entry(block.index() as u32).or_default().push(address.label);
        }
        addresses
    }

    #[inline]
    fn begin_block(&mut self, id: BlockId, addresses: &mut Addresses) {
        let FunctionContext { body, function, .. } = self.context;
        let block = &function[id];
        let name = block.ir_block.map(|index| dagsmith_ir::Block::from_index(index as usize));
        // A block whose address is taken goes by its label: printed IR does not keep its name.
        if self.out.is_text()
            && block.ir_block.is_some_and(|index| !addresses.contains_key(&index))
            && let Some(name @ dagsmith_ir::Name::Text(_)) =
                name.map(|block| body.block_name(block))
        {
            self.out.comment(&|text| put!(text, "%{name}"));
        }
        if block.address_taken {
            for label in block
                .ir_block
                .and_then(|index| addresses.get_mut(&index))
                .map(std::mem::take)
                .into_iter()
                .flatten()
            {
                self.place_named(Name::block_address(body.function(), label));
            }
        }
    }

    #[inline]
    pub fn begin_entry(&mut self, shows: Listed) {
        if self.context.listed {
            self.out.bookmark();
            self.entries.push(shows);
        }
    }

    #[inline(always)]
    fn begin_instruction(&mut self, inst: &MachineInst) {
        self.begin_entry(Listed::Inst(*inst));
        if let Some(debug) = self.context.debug {
            self.lines.follow(debug, inst, self.out);
        }
    }

    pub fn line_of(&self, inst: &MachineInst) -> u32 {
        self.context.value_of(inst.origin).map_or(0, |value| self.context.body.line(value))
    }

    #[inline(always)]
    pub fn instruction(&mut self, inst: &MachineInst, asm: &mut impl AsmWriter<S>) -> Result<()> {
        let FunctionContext { machine, function, .. } = self.context;
        let operands = &function.operands[inst];
        if let Some(generic) = inst.desc.generic {
            return self.generic(generic, inst, asm);
        }
        self.begin_instruction(inst);
        if inst.has(Effects::CALL) {
            self.note_call(inst);
        }
        let declared = &operands[..inst.desc.form.operands.len().min(operands.len())];
        match declared.iter().find_map(Operand::block) {
            Some(target) => self.branch(inst.desc, declared, target),
            None if inst.flags.contains(InstFlags::MOVED_RED_ZONE) => {
                let write = |code: &mut Code| red_zone::expand(code, inst.desc, operands);
                crate::streamer::hook(self.out, machine, None, write);
            }
            None if self.needs_care => self.write_with_care(inst.desc, declared)?,
            None => {
                crate::streamer::interlocked_instruction(self.out, machine, inst.desc, declared)
            }
        }
        Ok(())
    }

    /// Writes an instruction that may need nops, or take the address of a function or a block.
    pub fn write_with_care(&mut self, inst: &'static Inst, operands: &[Operand]) -> Result<()> {
        let context = self.context;
        let machine = context.machine;
        let is_code = |operand: &Operand| matches!(operand, Operand::Symbol(it) if context.is_code(it.symbol));
        // What a pattern has added to the address of data counts as that does.
        let mut operands = Operands::from_slice(operands);
        for operand in operands.iter_mut().filter(|operand| !is_code(operand)) {
            if let Operand::Symbol(symbol) = operand {
                symbol.offset <<= machine.address_shift();
            }
        }
        if !self.counts_code_in_units || !operands.iter().any(is_code) {
            crate::streamer::instruction(self.out, machine, inst, &operands);
            return Ok(());
        }
        let mut items = Expansion::new();
        let whole = McInst { inst, operands };
        let earlier = self.out.literals().requests.len();
        crate::streamer::expand_fully(self.out, machine, whole, &mut items);
        for literal in &mut self.out.literals().requests[earlier..] {
            if literal.value.plus.is_some_and(|symbol| context.is_code(symbol)) {
                literal.value.addend *= machine.memories().code_memory().unit_bytes() as i64;
            }
        }
        if let Err(modifier) = code_pointers::convert(machine, &mut items, |it| context.is_code(it))
        {
            let name = machine.target().object.modifier(modifier).name;
            bail!("`code_operators` has no row for the operator `{name}` of `{}`", inst.name);
        }
        crate::streamer::replay(self.out, machine, &items);
        Ok(())
    }

    fn generic(
        &mut self,
        generic: Generic,
        inst: &MachineInst,
        asm: &mut impl AsmWriter<S>,
    ) -> Result<()> {
        match generic {
            Generic::CfiNegateRaState => self.note_unwind(CfiDirective::NegateRaState),
            Generic::CfiBKeyFrame => self.note_unwind(CfiDirective::BKeyFrame),
            Generic::CfiCfa | Generic::CfiSaved | Generic::CfiRestored => {
                self.unwind_rule(generic, &self.context.function.operands[inst])?;
            }
            Generic::Unreachable | Generic::Barrier | Generic::ImplicitDef => {}
            Generic::InlineAsm => {
                self.begin_instruction(inst);
                self.note_call(inst);
                self.inline_asm(inst, asm)?;
            }
            _ => bail!("`{}` cannot be emitted: the frame has not been lowered", inst.desc.name),
        }
        Ok(())
    }

    fn note_unwind(&mut self, directive: CfiDirective) {
        if self.unwinds() {
            self.begin_entry(Listed::Directives);
            self.out.unwind(directive);
        }
    }

    #[inline]
    pub fn unwind_rule(&mut self, generic: Generic, operands: &[Operand]) -> Result<()> {
        if !self.unwinds() {
            return Ok(());
        }
        self.begin_entry(Listed::Directives);
        let reg = operands.first().and_then(|operand| operand.reg()?.physical());
        let reg = self
            .context
            .machine
            .reg(reg.ok_or_else(|| Error::new("an unwind rule needs a register"))?)
            .dwarf;
        let offset = operands.get(1).and_then(Operand::imm).unwrap_or(0);
        let rule = match generic {
            Generic::CfiSaved => {
                let bias = self.context.machine.target().hooks.stack_bias;
                CfiDirective::Saved { reg, offset: offset + i64::from(bias) }
            }
            Generic::CfiRestored => CfiDirective::Restored(reg),
            _ if std::mem::replace(&mut self.stack_base, reg) == reg => {
                CfiDirective::CfaOffset(offset)
            }
            _ => CfiDirective::Cfa { reg, offset },
        };
        self.out.unwind(rule);
        Ok(())
    }

    /// A branch or jump, with `target` in place of the block among its operands.
    fn branch(&mut self, inst: &'static Inst, operands: &[Operand], target: BlockId) {
        let machine = self.context.machine;
        let label = self.context.block_label(target);
        let tag = self.branch_count;
        self.branch_count += 1;
        let form = self.branch_forms.get(tag as usize).copied().unwrap_or(BranchForm::Direct);
        if form == BranchForm::Direct {
            self.out.tag_branch(tag);
            return self.aim(inst, operands, label);
        }
        if inst.effects.contains(Effects::JUMP) {
            self.write_delayed();
            return self.far_jump(label);
        }
        let jump = machine.target().frame.jump;
        let after = self.out.new_label();
        if let Some(inverse) = machine.inverse_branch(inst) {
            self.aim(inverse, operands, after);
        } else {
            let taken = self.out.new_label();
            self.aim(inst, operands, taken);
            self.aim(jump, &[Operand::Block(target)], after);
            self.out.place(taken);
        }
        if form == BranchForm::Long {
            self.out.tag_branch(tag);
            self.aim(jump, &[Operand::Block(target)], label);
        } else {
            self.far_jump(label);
        }
        self.out.place(after);
    }

    #[inline]
    pub fn aim(&mut self, inst: &'static Inst, operands: &[Operand], label: SymbolId) {
        let mut aimed = Operands::new();
        for operand in operands {
            aimed.push(if operand.block().is_some() { label.into() } else { *operand });
        }
        let machine = self.context.machine;
        match self.needs_care {
            true => self.with_delayed(|printer| {
                crate::streamer::instruction(printer.out, machine, inst, &aimed)
            }),
            false => crate::streamer::interlocked_instruction(self.out, machine, inst, &aimed),
        }
    }

    fn far_jump(&mut self, label: SymbolId) {
        let FunctionContext { machine, function, .. } = self.context;
        match machine.target().frame.far_jump {
            Some(write) => {
                crate::streamer::hook(self.out, machine, function.frame.scratch, |code| {
                    write(code, label.into())
                })
            }
            None => self.out.fail(Error::new(format!(
                "it is too long for the jumps of {}",
                machine.target().name
            ))),
        }
    }
}

/// For each IR block whose address is taken, its labels.
type Addresses = std::collections::BTreeMap<u32, SmallVec<[u32; 1]>>;
