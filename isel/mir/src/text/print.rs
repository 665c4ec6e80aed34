//! Writes machine IR as text.

use std::cell::RefCell;
use std::fmt::{self, Display, Write};

use dagsmith_desc::{Machine, Modifier, RegSet, Ty};
use dagsmith_ir::{Body, GlobalId, Module};
use rustc_hash::FxHashMap;

use super::{Name, Quoted};
use crate::{
    AsmOperand, Block, BlockId, FrameInfo, InlineAsm, LandingPad, MachineFunction, MachineInst,
    Operand, Origin, Register, Role, SlotKind, Symbol,
};

/// How much is printed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Style {
    /// Everything, so that it reads back.
    Complete,
    /// The code and the frame's slots, with the function's own numbers.
    Readable,
    /// Like `Readable`, with virtual registers numbered as they appear, and nothing that is estimated.
    Canonical,
}

/// Prints one machine function, whole (it is `Display`) or in parts.
pub struct Printer<'a> {
    module: &'a Module,
    body: &'a Body,
    machine: &'a Machine,
    function: &'a MachineFunction,
    style: Style,
    /// For each IR value, its position among the instructions: the same when the IR is read again.
    ordinals: Vec<Option<u32>>,
    renumbered: RefCell<FxHashMap<usize, usize>>,
}

impl<'a> Printer<'a> {
    /// A printer for `function`, which was selected from `body`.
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        machine: &'a Machine,
        function: &'a MachineFunction,
        style: Style,
    ) -> Self {
        let mut ordinals = Vec::new();
        if style == Style::Complete {
            ordinals.resize(body.value_count(), None);
            for (inst, ordinal) in body.blocks().flat_map(|block| body.insts(block)).zip(0..) {
                ordinals[inst.index()] = Some(ordinal);
            }
        }
        Printer { module, body, machine, function, style, ordinals, renumbered: RefCell::default() }
    }

    /// The line that starts a block.
    pub fn label(&self, id: BlockId) -> impl Display {
        fmt::from_fn(move |f| {
            let Block {
                insts: _,
                successors,
                live_ins,
                ir_block,
                address_taken,
                jump_table,
                landing_pad,
                frequency,
                loop_depth,
            } = &self.function[id];
            write!(f, "bb{}:", id.0)?;
            if !live_ins.is_empty() {
                write!(f, " live_ins{}", self.regs(*live_ins))?;
            }
            if *address_taken {
                f.write_str(" address_taken")?;
            }
            jump_table.iter().try_for_each(|table| write!(f, " through table{table}"))?;
            if let Some(LandingPad { clauses, cleanup }) = landing_pad.as_deref() {
                write!(
                    f,
                    " landing_pad({}){}",
                    list(clauses),
                    if *cleanup { " cleanup" } else { "" }
                )?;
            }
            if self.style == Style::Complete {
                ir_block.iter().try_for_each(|block| write!(f, " ir {block}"))?;
                write!(f, " frequency {frequency} depth {loop_depth}")?;
                successors
                    .iter()
                    .try_for_each(|edge| write!(f, " to bb{}({})", edge.to.0, edge.probability))?;
            } else if self.style == Style::Readable {
                write!(f, " ; runs {frequency:.3} times")?;
            }
            Ok(())
        })
    }

    /// One instruction.
    pub fn inst(&self, inst: &MachineInst) -> impl Display {
        fmt::from_fn(move |f| {
            let operands = &self.function.operands[inst];
            let (outputs, inputs) = operands.split_at(
                operands.iter().take_while(|operand| operand.defined().is_some()).count(),
            );
            if !outputs.is_empty() {
                write!(f, "{} = ", list(outputs.iter().map(|operand| self.operand(operand, ""))))?;
            }
            f.write_str(inst.desc.name)?;
            if inst.ty != Ty::none {
                write!(f, ".{}", inst.ty)?;
            }
            if !inputs.is_empty() {
                write!(f, " {}", list(inputs.iter().map(|operand| self.operand(operand, "def "))))?;
            }
            inst.flags
                .iter_names()
                .try_for_each(|(name, _)| write!(f, " !{}", name.to_lowercase()))?;
            match inst.origin {
                Origin::NONE => Ok(()),
                Origin(value) => self
                    .ordinals
                    .get(value as usize)
                    .into_iter()
                    .flatten()
                    .try_for_each(|at| write!(f, " #{at}")),
            }
        })
    }

    fn operand(&self, operand: &Operand, def: &'static str) -> impl Display {
        fmt::from_fn(move |f| match *operand {
            Operand::Reg(operand) => {
                let role = match operand.role {
                    Role::Use => "",
                    Role::Def => def,
                    Role::EarlyDef => "early ",
                };
                write!(f, "{role}{}", self.register(operand.reg))?;
                if let Some(vreg) =
                    self.function.vreg(operand.reg).filter(|_| operand.role != Role::Use)
                {
                    write!(f, ":{}.{}", vreg.class.name, vreg.ty)?;
                }
                operand.tied.iter().try_for_each(|input| write!(f, " tied {input}"))
            }
            Operand::Imm(value) => write!(f, "{value}"),
            Operand::Block(block) => write!(f, "bb{}", block.0),
            Operand::Slot(slot) => write!(f, "slot{}", slot.0),
            Operand::Clobbers(index) => write!(f, "clobbers{index}"),
            Operand::Symbol(operand) => {
                write!(f, "{}", self.symbol(&self.function.symbols[operand.symbol.index()]))?;
                if operand.offset != 0 {
                    write!(f, " + {}", operand.offset)?;
                }
                if operand.modifier != Modifier::NONE {
                    write!(
                        f,
                        " as {}",
                        Name(
                            self.machine.target().object.modifier(operand.modifier).name.as_bytes()
                        )
                    )?;
                }
                Ok(())
            }
        })
    }

    fn register(&self, reg: Register) -> impl Display {
        fmt::from_fn(move |f| match (reg.physical(), reg.virtual_index().unwrap_or_default()) {
            (Some(reg), _) => {
                let name = self.machine.reg(reg).name;
                write!(f, "${}", Name(name.strip_prefix('$').unwrap_or(name).as_bytes()))
            }
            (None, index) if self.style == Style::Canonical => {
                let mut renumbered = self.renumbered.borrow_mut();
                let next = renumbered.len();
                write!(f, "%{}", renumbered.entry(index).or_insert(next))
            }
            (None, index) => write!(f, "%{index}"),
        })
    }

    fn regs(&self, regs: RegSet) -> impl Display {
        fmt::from_fn(move |f| {
            regs.iter().try_for_each(|reg| write!(f, " {}", self.register(reg.into())))
        })
    }

    fn global(&self, id: GlobalId) -> impl Display {
        fmt::from_fn(move |f| write!(f, "@{}", Name(self.module.global(id).name())))
    }

    fn symbol(&self, symbol: &Symbol) -> impl Display {
        fmt::from_fn(move |f| match symbol {
            Symbol::Global(id) => self.global(*id).fmt(f),
            Symbol::External(name) => write!(f, "&{}", Name(name.as_bytes())),
            Symbol::Constant(index) => write!(f, "constant{index}"),
            Symbol::JumpTable(index) => write!(f, "table{index}"),
            Symbol::BlockAddress { function, block } => {
                write!(f, "blockaddress({}, {block})", self.global(*function))
            }
        })
    }

    /// What a reader of the code needs to make sense of its operands.
    fn tables(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, slot) in self.function.frame.slots.iter().enumerate() {
            write!(f, "  slot{index} size {} align {} ", slot.size, slot.align)?;
            match slot.kind {
                SlotKind::Fixed(offset) => writeln!(f, "fixed {offset}")?,
                kind => writeln!(f, "{}", format!("{kind:?}").to_lowercase())?,
            }
        }
        for (index, constant) in self.function.constants.iter().enumerate() {
            writeln!(f, "  constant{index} align {} {}", constant.align, Quoted(&constant.bytes))?;
        }
        for (index, table) in self.function.jump_tables.iter().enumerate() {
            let targets = list(table.targets.iter().map(|block| format!("bb{}", block.0)));
            writeln!(
                f,
                "  table{index} {}({targets})",
                if table.relative { "relative " } else { "" }
            )?;
        }
        for (index, InlineAsm { template, operands, stand_ins }) in
            self.function.inline_asms.iter().enumerate()
        {
            let operands = list(operands.iter().map(|AsmOperand { index, memory, class }| {
                let class = class.map(|class| format!(":{}", class.name)).unwrap_or_default();
                format!("{}{index}{class}", if *memory { "memory " } else { "" })
            }));
            write!(f, "  asm{index} {} ({operands})", Quoted(template))?;
            for stand_in in stand_ins {
                let [reg, named] = [stand_in.reg, stand_in.named].map(Register::from);
                write!(f, " {} for {}", self.register(reg), self.register(named))?;
            }
            f.write_char('\n')?;
        }
        Ok(())
    }

    /// The rest of what later passes read.
    fn facts(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let function = self.function;
        writeln!(f, "  stage {}", format!("{:?}", function.stage).to_lowercase())?;
        function
            .properties
            .iter_names()
            .try_for_each(|(name, _)| writeln!(f, "  property {}", name.to_lowercase()))?;
        function
            .convention
            .iter()
            .try_for_each(|convention| writeln!(f, "  convention {}", convention.name))?;
        writeln!(f, "  reserved{}", self.regs(function.reserved))?;

        let FrameInfo {
            slots: _,
            has_calls,
            outgoing_bytes,
            dynamic,
            frame_pointer,
            fixed_below,
            probe_interval,
            scratch,
            opens_in,
            closes_in,
            size,
        } = &function.frame;
        write!(f, "  frame outgoing {outgoing_bytes} below {fixed_below}")?;
        let facts = [(has_calls, "calls"), (dynamic, "dynamic"), (frame_pointer, "pointer")];
        facts.iter().filter(|fact| *fact.0).try_for_each(|fact| write!(f, " {}", fact.1))?;
        probe_interval.iter().try_for_each(|bytes| write!(f, " probes {bytes}"))?;
        scratch.iter().try_for_each(|&reg| write!(f, " scratch {}", self.register(reg.into())))?;
        opens_in.iter().try_for_each(|block| write!(f, " opens bb{}", block.0))?;
        closes_in.iter().try_for_each(|block| write!(f, " closes bb{}", block.0))?;
        if *size != 0 {
            write!(f, " size {size}")?;
        }
        f.write_char('\n')?;

        for (index, set) in function.clobbers.iter().enumerate() {
            writeln!(
                f,
                "  clobbers{index}{} above {}{}",
                self.regs(set.whole),
                set.kept_bits,
                self.regs(set.partly)
            )?;
        }
        function
            .symbols
            .iter()
            .try_for_each(|symbol| writeln!(f, "  symbol {}", self.symbol(symbol)))?;
        for caught in &function.type_infos {
            writeln!(
                f,
                "  catches {}",
                caught.map_or("all".into(), |id| self.global(id).to_string())
            )?;
        }
        function.filters.iter().try_for_each(|filter| writeln!(f, "  filter ({})", list(filter)))
    }
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "function {} {{", self.global(self.body.function()))?;
        if self.style == Style::Complete {
            self.facts(f)?;
        }
        self.tables(f)?;
        for &block in &self.function.layout {
            writeln!(f, "{}", self.label(block))?;
            self.function[block]
                .insts
                .iter()
                .try_for_each(|inst| writeln!(f, "  {}", self.inst(inst)))?;
        }
        writeln!(f, "}}")
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
