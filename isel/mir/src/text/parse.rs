//! Reads machine IR from text. What it gives has not been verified.

use dagsmith_desc::{Inst, Machine, Modifier, Reg, RegClass, RegSet, Ty, generic};
use dagsmith_ir::{Body, GlobalId, Module, Result};
use rustc_hash::FxHashMap;

use super::lex::Line;
use crate::{
    AsmOperand, BlockId, Clobbers, Edge, InlineAsm, InstFlags, JumpTable, LandingPad,
    MachineFunction, Operand, Origin, PoolConstant, Properties, RegOperand, Register, Role, SlotId,
    SlotKind, Stage, StandIn, Symbol, SymbolOperand, VirtualReg,
};

/// Numbers of blocks and virtual registers may have gaps, but they size tables. A function's
/// numbers stay below this many for each byte of its text, and a few thousand more.
const NUMBERS_PER_BYTE: usize = 4;
/// No slot and no offset in a frame is larger.
const LARGEST: u64 = 1 << 48;

/// The text of one function.
#[derive(Clone, Copy, Debug)]
pub struct Listing<'a> {
    /// The function of the module that it belongs to.
    pub function: GlobalId,
    /// The line of its heading in the file.
    pub line: u32,
    text: &'a str,
}

/// Finds the functions in `text`, whose first line has the number `first_line`.
///
/// # Errors
/// For text outside a function, and for a function that `module` does not define.
pub fn split_functions<'a>(
    module: &Module,
    text: &'a str,
    first_line: u32,
) -> Result<Vec<Listing<'a>>> {
    let mut listings = Vec::new();
    let mut open: Option<(Listing, Line)> = None;
    let mut offset = 0;
    for (raw, number) in text.split_inclusive('\n').zip(first_line..) {
        let mut line = Line::new(number, raw);
        offset += raw.len();
        match &open {
            Some((listing, _)) if line.eat('}') => {
                line.expect_end()?;
                let length = listing.text.len() - (text.len() - offset) - raw.len();
                listings.push(Listing { text: &listing.text[..length], ..*listing });
                open = None;
            }
            None if !line.is_empty() => {
                line.need("`function`", |word| (word == "function").then_some(()))?;
                let function = global(module, &mut line)?;
                if module.global(function).function().is_none()
                    || module.global(function).is_declaration()
                {
                    return Err(line.error("the IR does not define this function"));
                }
                line.expect('{')?;
                line.expect_end()?;
                open = Some((Listing { function, line: number, text: &text[offset..] }, line));
            }
            _ => {}
        }
    }
    open.map_or(Ok(listings), |(_, heading)| Err(heading.error("the function does not end")))
}

/// Reads `listing`, whose IR is `body`, into the empty `function`.
///
/// # Errors
/// With the line and column of the first thing that is not machine IR for this machine.
pub fn parse_function(
    module: &Module,
    body: &Body,
    machine: &Machine,
    listing: Listing,
    function: &mut MachineFunction,
) -> Result<()> {
    let insts = machine.target().instructions().chain(generic::ALL.iter().copied());
    let mut parser = Parser {
        module,
        machine,
        function,
        insts: insts.filter(|inst| machine.has_inst(inst)).map(|inst| (inst.name, inst)).collect(),
        origins: body
            .blocks()
            .flat_map(|block| body.insts(block))
            .map(|inst| Origin(inst.index() as u32))
            .collect(),
        ir_blocks: body.blocks().count() as u32,
        limit: listing.text.len() * NUMBERS_PER_BYTE + 4096,
    };
    for (text, number) in listing.text.lines().zip(listing.line + 1..) {
        let mut line = Line::new(number, text);
        match (line.numbered("bb"), parser.function.layout.last().copied()) {
            (Some(block), _) => parser.label(&mut line, block)?,
            _ if line.is_empty() => {}
            (None, None) => parser.fact(&mut line)?,
            (None, Some(block)) => parser.inst(&mut line, block)?,
        }
        line.expect_end()?;
    }
    Ok(())
}

fn global(module: &Module, line: &mut Line) -> Result<GlobalId> {
    let start = line.clone();
    line.expect('@')?;
    module.find(line.name()?).ok_or_else(|| start.error("the IR has no such global"))
}

fn parenthesised<T>(
    line: &mut Line,
    mut item: impl FnMut(&mut Line) -> Result<T>,
) -> Result<Vec<T>> {
    let mut items = Vec::new();
    line.expect('(')?;
    while !line.eat(')') {
        if !items.is_empty() {
            line.expect(',')?;
        }
        items.push(item(line)?);
    }
    Ok(items)
}

fn block(line: &mut Line) -> Result<BlockId> {
    line.numbered("bb").map(BlockId).ok_or_else(|| line.error("expected a block"))
}

fn after<'a, 'b>(line: &'a mut Line<'b>, keyword: &str) -> Result<&'a mut Line<'b>> {
    line.need(&format!("`{keyword}`"), |word| (word == keyword).then_some(()))?;
    Ok(line)
}

fn alignment(line: &mut Line) -> Result<u32> {
    after(line, "align")?.need("a power of two", |word| {
        word.parse().ok().filter(|align: &u32| align.is_power_of_two())
    })
}

fn share(line: &mut Line) -> Result<f32> {
    line.need("a number that is not negative", |word| {
        word.parse().ok().filter(|value: &f32| (0.0..f32::MAX).contains(value))
    })
}

struct Parser<'a> {
    module: &'a Module,
    machine: &'a Machine,
    function: &'a mut MachineFunction,
    insts: FxHashMap<&'static str, &'static Inst>,
    origins: Vec<Origin>,
    ir_blocks: u32,
    limit: usize,
}

impl Parser<'_> {
    /// A line before the first block.
    fn fact(&mut self, line: &mut Line) -> Result<()> {
        let next =
            |line: &mut Line, prefix, count: usize| line.keyword(&format!("{prefix}{count}"));
        if line.keyword("stage") {
            let stages =
                [("ssa", Stage::Ssa), ("allocated", Stage::Allocated), ("lowered", Stage::Lowered)];
            self.function.stage =
                line.need("a stage", |word| Some(stages.iter().find(|stage| stage.0 == word)?.1))?;
        } else if line.keyword("property") {
            self.function.properties |=
                line.need("a property", |word| Properties::from_name(&word.to_uppercase()))?;
        } else if line.keyword("convention") {
            let abi = self.machine.abi();
            let named = |word| {
                let numbered = self.machine.numbered_conventions().map(|(_, it)| it);
                let all = [abi.c, abi.fast, abi.library].into_iter().chain(numbered);
                all.flat_map(|it| std::iter::once(it).chain(it.variadic)).find(|it| it.name == word)
            };
            self.function.convention = Some(line.need("a convention of the ABI", named)?);
        } else if line.keyword("reserved") {
            self.function.reserved = self.regs(line)?;
        } else if line.keyword("frame") {
            self.frame(line)?;
        } else if line.keyword("symbol") {
            let symbol = self.symbol(line)?;
            self.function.intern(symbol);
        } else if line.keyword("catches") {
            self.function.type_infos.push(if line.keyword("all") {
                None
            } else {
                Some(global(self.module, line)?)
            });
        } else if line.keyword("filter") {
            self.function.filters.push(parenthesised(line, |line| line.number())?);
        } else if next(line, "clobbers", self.function.clobbers.len()) {
            let whole = self.regs(line)?;
            let kept_bits = after(line, "above")?.number()?;
            self.function.clobbers.push(Clobbers { whole, kept_bits, partly: self.regs(line)? });
        } else if next(line, "slot", self.function.frame.slots.len()) {
            self.slot(line)?;
        } else if next(line, "constant", self.function.constants.len()) {
            self.function
                .constants
                .push(PoolConstant { align: alignment(line)?, bytes: line.name()?.into() });
        } else if next(line, "table", self.function.jump_tables.len()) {
            self.function.jump_tables.push(JumpTable {
                relative: line.keyword("relative"),
                targets: parenthesised(line, block)?,
            });
        } else if next(line, "asm", self.function.inline_asms.len()) {
            let template = line.name()?;
            let operands = parenthesised(line, |line| {
                let memory = line.keyword("memory");
                let index = line.number()?;
                let class =
                    line.eat(':').then(|| line.need("a register class", |word| self.class(word)));
                Ok(AsmOperand { memory, index, class: class.transpose()? })
            })?;
            let mut stand_ins = Vec::new();
            while !line.is_empty() {
                stand_ins
                    .push(StandIn { reg: self.reg(line)?, named: self.reg(after(line, "for")?)? });
            }
            self.function.inline_asms.push(InlineAsm { template, operands, stand_ins });
        } else {
            return Err(line.error("expected a block's label, a fact about the function, or the next entry of one of its tables"));
        }
        Ok(())
    }

    fn frame(&mut self, line: &mut Line) -> Result<()> {
        while !line.is_empty() {
            let start = line.clone();
            match line.need("a fact about the frame", Some)? {
                "outgoing" => self.function.frame.outgoing_bytes = line.number()?,
                "below" => self.function.frame.fixed_below = line.number()?,
                "size" => self.function.frame.size = line.number()?,
                "calls" => self.function.frame.has_calls = true,
                "dynamic" => self.function.frame.dynamic = true,
                "pointer" => self.function.frame.frame_pointer = true,
                "probes" => {
                    let interval = |word: &str| word.parse().ok().filter(|&bytes: &u32| bytes > 0);
                    self.function.frame.probe_interval = Some(line.need("a size", interval)?);
                }
                "scratch" => self.function.frame.scratch = Some(self.reg(line)?),
                "opens" => self.function.frame.opens_in = Some(block(line)?),
                "closes" => self.function.frame.closes_in.push(block(line)?),
                _ => return Err(start.error("expected a fact about the frame")),
            }
        }
        Ok(())
    }

    fn slot(&mut self, line: &mut Line) -> Result<()> {
        let size = after(line, "size")?
            .need("a size", |word| word.parse().ok().filter(|&size| size <= LARGEST))?;
        let align = alignment(line)?;
        let kind = if line.keyword("fixed") {
            SlotKind::Fixed(line.number::<i32>()?.into())
        } else {
            let kinds = [
                SlotKind::Local,
                SlotKind::Buffer,
                SlotKind::Canary,
                SlotKind::Spill,
                SlotKind::RedZone,
                SlotKind::Outgoing,
            ];
            line.need("a kind of slot", |word| {
                kinds.into_iter().find(|kind| format!("{kind:?}").to_lowercase() == word)
            })?
        };
        self.function.frame.new_slot(size, align, kind);
        Ok(())
    }

    fn label(&mut self, line: &mut Line, number: u32) -> Result<()> {
        for _ in self.function.blocks.len()..=self.bounded(line, number)? {
            self.function.new_block();
        }
        let id = BlockId(number);
        self.function.layout.push(id);
        line.expect(':')?;
        while !line.is_empty() {
            let start = line.clone();
            match line.need("a fact about the block", Some)? {
                "live_ins" => self.function[id].live_ins = self.regs(line)?,
                "address_taken" => self.function[id].address_taken = true,
                "through" => {
                    self.function[id].jump_table =
                        Some(line.numbered("table").ok_or_else(|| line.error("expected a table"))?)
                }
                "landing_pad" => {
                    let known = -(self.function.filters.len() as i32)
                        ..=self.function.type_infos.len() as i32;
                    let clause = |word: &str| {
                        word.parse().ok().filter(|clause| known.contains(clause) && *clause != 0)
                    };
                    let clauses = parenthesised(line, |line| {
                        line.need("the number of a type or filter", clause)
                    })?;
                    self.function[id].landing_pad =
                        Some(Box::new(LandingPad { clauses, cleanup: line.keyword("cleanup") }));
                }
                "ir" => {
                    let known =
                        |word: &str| word.parse().ok().filter(|&block| block < self.ir_blocks);
                    self.function[id].ir_block =
                        Some(line.need("the number of an IR block", known)?);
                }
                "frequency" => self.function[id].frequency = share(line)?,
                "depth" => self.function[id].loop_depth = line.number()?,
                "to" => {
                    let to = block(line)?;
                    let probability = parenthesised(line, share)?.first().copied().unwrap_or(1.0);
                    self.function[id].successors.push(Edge { to, probability });
                }
                _ => return Err(start.error("expected a fact about the block")),
            }
        }
        Ok(())
    }

    fn inst(&mut self, line: &mut Line, block: BlockId) -> Result<()> {
        let mut operands = Vec::new();
        if line.starts_with("%") || line.starts_with("$") || line.peek_word() == "early" {
            self.operands(line, Role::Def, &mut operands)?;
            line.expect('=')?;
        }
        let (desc, ty) = line.need("an instruction of this machine", |word| {
            let (name, ty) = word.split_once('.').unwrap_or((word, "none"));
            Some((*self.insts.get(name)?, Ty::from_name(ty)?))
        })?;
        if !line.is_empty() && !line.starts_with("!") && !line.starts_with("#") {
            self.operands(line, Role::Use, &mut operands)?;
        }
        let mut flags = InstFlags::empty();
        while line.eat('!') {
            flags |= line.need("a flag", |word| InstFlags::from_name(&word.to_uppercase()))?;
        }
        let known = |word: &str| self.origins.get(word.parse::<usize>().ok()?).copied();
        let origin = if line.eat('#') {
            line.need("the number of an IR instruction", known)?
        } else {
            Origin::NONE
        };
        let inst = self.function.push(block, desc, &operands, origin);
        inst.ty = ty;
        inst.flags = flags;
        Ok(())
    }

    fn operands(&mut self, line: &mut Line, role: Role, operands: &mut Vec<Operand>) -> Result<()> {
        loop {
            operands.push(self.operand(line, role)?);
            if !line.eat(',') {
                return Ok(());
            }
        }
    }

    fn operand(&mut self, line: &mut Line, usual_role: Role) -> Result<Operand> {
        let role = line.take(|word| {
            [("def", Role::Def), ("early", Role::EarlyDef)].into_iter().find(|role| role.0 == word)
        });
        if role.is_some() || line.starts_with("%") || line.starts_with("$") {
            let role = role.map_or(usual_role, |role| role.1);
            let reg = if line.eat('%') { self.vreg(line, role)? } else { self.reg(line)?.into() };
            let tied = line.keyword("tied").then(|| line.number()).transpose()?;
            return Ok(Operand::Reg(RegOperand { reg, role, tied }));
        }
        let plain = (line.take(|word| word.parse().ok()).map(Operand::Imm))
            .or_else(|| line.numbered("bb").map(|block| Operand::Block(BlockId(block))))
            .or_else(|| line.numbered("slot").map(|slot| Operand::Slot(SlotId(slot))))
            .or_else(|| line.numbered("clobbers").map(Operand::Clobbers));
        if let Some(operand) = plain {
            return Ok(operand);
        }
        let symbol = self.symbol(line)?;
        let offset = if line.eat('+') { line.number()? } else { 0 };
        let mut modifier = Modifier::NONE;
        if line.keyword("as") {
            let start = line.clone();
            let name = line.name()?;
            let named =
                self.machine.target().object.modifier_named(&String::from_utf8_lossy(&name));
            modifier = named.ok_or_else(|| start.error("expected a relocation operator"))?;
        }
        Ok(Operand::Symbol(SymbolOperand {
            symbol: self.function.intern(symbol),
            modifier,
            offset,
        }))
    }

    fn vreg(&mut self, line: &mut Line, role: Role) -> Result<Register> {
        let number = line.number()?;
        let index = self.bounded(line, number)?;
        if role != Role::Use {
            line.expect(':')?;
            let vreg =
                line.need("a register class and a type that it holds, as in `GPR.i32`", |word| {
                    let (class, ty) = word.split_once('.')?;
                    Some(VirtualReg {
                        class: self.class(class)?,
                        ty: Ty::from_name(ty).filter(|&ty| self.machine.is_legal(ty))?,
                    })
                })?;
            self.function.vregs.resize(self.function.vregs.len().max(index + 1), vreg);
            self.function.vregs[index] = vreg;
        }
        Ok(Register::from_virtual(index))
    }

    fn symbol(&self, line: &mut Line) -> Result<Symbol> {
        if let Some(symbol) = line
            .numbered("constant")
            .map(Symbol::Constant)
            .or_else(|| line.numbered("table").map(Symbol::JumpTable))
        {
            Ok(symbol)
        } else if line.eat('&') {
            Ok(Symbol::External(String::from_utf8_lossy(&line.name()?).into_owned().into()))
        } else if line.keyword("blockaddress") {
            line.expect('(')?;
            let function = global(self.module, line)?;
            line.expect(',')?;
            let block = line.number()?;
            line.expect(')')?;
            Ok(Symbol::BlockAddress { function, block })
        } else if line.starts_with("@") {
            global(self.module, line).map(Symbol::Global)
        } else {
            Err(line.error("expected an operand"))
        }
    }

    fn reg(&self, line: &mut Line) -> Result<Reg> {
        let start = line.clone();
        line.expect('$')?;
        let name = format!("${}", String::from_utf8_lossy(&line.name()?));
        // The `$` may be part of the name.
        (self.machine.reg_named(&name[1..]).or_else(|| self.machine.reg_named(&name)))
            .ok_or_else(|| start.error("the machine has no such register"))
    }

    fn regs(&self, line: &mut Line) -> Result<RegSet> {
        std::iter::from_fn(|| line.starts_with("$").then(|| self.reg(line))).collect()
    }

    fn class(&self, name: &str) -> Option<&'static RegClass> {
        self.machine.target().classes.iter().copied().find(|class| class.name == name)
    }

    fn bounded(&self, line: &Line, number: u32) -> Result<usize> {
        Some(number as usize)
            .filter(|&number| number < self.limit)
            .ok_or_else(|| line.error("the number is too large for a function of this size"))
    }
}
