//! Inline assembly and `asm goto`: gives each operand a register, a number or an address, as its
//! constraint asks.

mod constraints;
mod snippets;
mod stand_ins;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::Constraint;
use dagsmith_desc::{Op, Reg, RegClass, RegSet, Ty};
use dagsmith_ir::{self as ir, Block, Type, ValueKind};
use dagsmith_mir::{
    AsmOperand, BlockId, Clobbers, InlineAsm, InstFlags, Operand, RegOperand, Register, Role,
    SlotKind, StandIn, Symbol, SymbolOperand,
};

use self::constraints::{Direction, Item, parse};
pub(super) use self::snippets::SnippetInput;
use super::parts::Boundary;
use super::plan::Uses;
use super::values::{Scalars, Storage};
use super::{DagBuilder, machine_block};
use crate::calls::Glued;
use crate::{Memory, Node, Value};

/// The most operands of one statement, so that a tie can name any.
const MAX_OPERANDS: usize = 100;
/// The size of the memory that a target's own assembly gets for an operand without an argument.
const TEMPORARY_BYTES: u64 = 32;

/// Who wrote a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Program,
    Target { returns_twice: bool },
}

/// Registers of one class that hold one value, lowest part first.
#[derive(Clone)]
struct Group {
    registers: Vec<Register>,
    class: &'static RegClass,
    /// The type of each register, and of the value.
    held: Ty,
    ty: Ty,
}

/// A value that the assembly leaves in registers.
struct Output {
    group: Group,
    /// The index of its first operand, and its number in the template.
    index: usize,
    number: usize,
    /// Where it is stored, if it is not part of the result.
    address: Option<Value>,
}

/// One statement on its way to an `INLINE_ASM` instruction.
#[derive(Default)]
struct Statement {
    text: Vec<u8>,
    operands: Vec<Operand>,
    template: Vec<AsmOperand>,
    inputs: Vec<(Register, Value)>,
    outputs: Vec<Output>,
    clobbers: RegSet,
    stand_ins: Vec<StandIn>,
    /// For `asm goto`, whose outputs must be in physical registers: those that are spoken for.
    taken: Option<RegSet>,
}

impl Statement {
    /// Its first operand is left for its index in the function's table.
    fn new(text: Vec<u8>) -> Self {
        Statement { text, operands: vec![Operand::Imm(0)], ..Statement::default() }
    }

    fn add(
        &mut self,
        operands: impl IntoIterator<Item = Operand>,
        memory: bool,
        class: Option<&'static RegClass>,
    ) {
        self.template.push(AsmOperand { index: self.operands.len() as u32, memory, class });
        self.operands.extend(operands);
    }
}

type Outcome<T> = Result<T, String>;

impl DagBuilder<'_> {
    /// Keeps memory accesses on their side, as an empty statement does.
    pub(super) fn compiler_barrier(&mut self) {
        let statement = Statement::new(Vec::new());
        self.chain =
            self.emit_statement(statement.operands.clone(), &statement, InstFlags::empty()).chain;
    }

    pub(crate) fn build_asm(&mut self, inst: ir::Value, call: &ir::Call, asm: &ir::InlineAsm) {
        self.build_statement(inst, call, asm, Source::Program);
    }

    fn build_statement(
        &mut self,
        inst: ir::Value,
        call: &ir::Call,
        asm: &ir::InlineAsm,
        source: Source,
    ) {
        let types = self.part_types(self.body.ty(inst), Boundary::InlineAsm);
        if let Some(results) =
            self.run_asm(call, asm, &types, source).filter(|results| !results.is_empty())
        {
            let scalars = self.join_parts(self.body.ty(inst), &results, Boundary::InlineAsm);
            self.define_scalars(inst, &scalars);
        }
    }

    fn run_asm(
        &mut self,
        call: &ir::Call,
        asm: &ir::InlineAsm,
        results: &[Ty],
        source: Source,
    ) -> Option<Scalars> {
        let statement = self
            .plan_statement(call, asm, results, None, source)
            .map_err(|message| self.fail(message))
            .ok()?;
        let mut flags = InstFlags::empty();
        flags.set(InstFlags::RETURNS_TWICE, source == Source::Target { returns_twice: true });
        let mut run = self.emit_statement(statement.operands.clone(), &statement, flags);
        Some(self.take_outputs(&statement, &mut run))
    }

    /// Each target is reached through a block that takes the outputs and feeds its phis.
    pub(super) fn build_asm_goto(&mut self, inst: ir::Value) {
        let call = self.body.call(inst).expect("it is a call");
        let Some(asm) = call.asm else { return self.fail("`callbr` needs inline assembly") };
        let (ty, targets) = (self.body.ty(inst), self.body.targets(inst));
        let mut ways = Vec::<(Block, BlockId)>::new();
        let mut way_to = |to: &Block| {
            let known = ways.iter().find(|way| way.0 == *to).map(|way| way.1);
            known.unwrap_or_else(|| ways.push_mut((*to, self.new_block())).1)
        };
        let labels: Vec<BlockId> = targets.iter().map(&mut way_to).collect();
        let types = self.part_types(ty, Boundary::InlineAsm);
        let mut statement =
            match self.plan_statement(&call, asm, &types, Some(&labels[1..]), Source::Program) {
                Ok(statement) => statement,
                Err(message) => return self.fail(message),
            };
        let addresses = statement.outputs.iter().map(|output| output.address);
        let addresses: Vec<_> =
            addresses.map(|address| Some(self.export(address?, Extend::Any))).collect();
        // The result has a definition on each way, so it lives in memory.
        let memory = self.natural(if types.is_empty() { Type::I8 } else { ty });
        let slot = (!types.is_empty()).then(|| {
            self.cx.function.frame.new_slot(
                self.module.types().size_of(ty),
                memory.align,
                SlotKind::Local,
            )
        });
        let mut operands = statement.operands.clone();
        operands.extend(labels[1..].iter().map(|&label| Operand::Block(label)));
        self.last_chain();
        self.chain = self.emit_statement(operands, &statement, InstFlags::LEAVES).chain;
        for (index, &(_, way)) in ways.iter().enumerate() {
            let rare = 0.25 / ways.len() as f32;
            self.cx.function[self.block].add_successor(
                way,
                if index == 0 { 1.0 - rare * (ways.len() - 1) as f32 } else { rare },
            );
        }
        self.close_with_jump(labels[0]);
        for (to, way) in ways {
            self.open(way);
            let outputs = statement.outputs.iter().flat_map(|output| &output.group.registers);
            self.cx.function[way].live_ins = outputs.filter_map(|reg| reg.physical()).collect();
            for (output, address) in statement.outputs.iter_mut().zip(&addresses) {
                output.address = address.map(|held| self.import(held));
            }
            let results = self.take_outputs(&statement, &mut Glued::after(self.chain));
            if let Some(slot) = slot.filter(|_| self.tables.plan.has(inst, Uses::EXPORTED)) {
                let address = self.dag.frame_index(self.pointer, slot);
                let scalars = self.join_parts(ty, &results, Boundary::InlineAsm);
                self.store_value(ty, &scalars, address, memory);
                self.tables.homes[inst.index()].storage = Storage::Memory(slot);
            }
            self.feed_phis(|block| block == to);
            self.jump(machine_block(to));
        }
    }

    fn emit_statement(
        &mut self,
        mut operands: Vec<Operand>,
        statement: &Statement,
        flags: InstFlags,
    ) -> Glued {
        let function = &mut *self.cx.function;
        operands[0] = Operand::Imm(function.inline_asms.len() as i64);
        function.inline_asms.push(InlineAsm {
            template: statement.text.clone(),
            operands: statement.template.clone(),
            stand_ins: statement.stand_ins.clone(),
        });
        // A clobbered register may not hold an input either, so it is an early output.
        let named = statement.fixed_operands();
        let early = |reg: Reg| {
            Operand::Reg(RegOperand { reg: reg.into(), role: Role::EarlyDef, tied: None })
        };
        operands.extend((statement.clobbers - named).iter().map(early));
        if !(statement.clobbers & named).is_empty() {
            let outputs: RegSet = statement
                .operands
                .iter()
                .filter_map(|operand| operand.defined()?.physical())
                .collect();
            let whole = (statement.clobbers & named) - outputs;
            operands.push(function.clobber_operand(Clobbers {
                whole,
                partly: RegSet::EMPTY,
                kept_bits: u32::MAX,
            }));
        }
        let mut run = Glued::after(self.effect_chain());
        let (fixed, free): (Vec<_>, Vec<_>) =
            statement.inputs.iter().partition(|(reg, _)| !reg.is_virtual());
        free.into_iter()
            .chain(fixed)
            .for_each(|(reg, value): (Register, Value)| run.write(self.dag, reg, value));
        let node =
            Node::new(Op::inline_asm, Ty::none).with_payload(self.dag.new_site(&operands, flags));
        run.add(self.dag, node, &[]);
        run
    }

    /// Reads the outputs, stores those that go to memory, and gives the others.
    fn take_outputs(&mut self, statement: &Statement, run: &mut Glued) -> Scalars {
        let mut read = |group: &Group| {
            group.registers.iter().map(|&reg| run.read(self.dag, reg, group.held)).collect()
        };
        let parts: Vec<Scalars> =
            statement.outputs.iter().map(|output| read(&output.group)).collect();
        self.chain = run.chain;
        let mut results = Scalars::new();
        for (output, mut parts) in statement.outputs.iter().zip(parts) {
            let Group { held, ty, .. } = output.group;
            if held != ty {
                parts.iter_mut().for_each(|part| *part = self.bitcast(*part, held.as_int()));
            }
            let value = self.join(ty, &parts);
            match output.address {
                Some(address) => self.store(value, address, Memory::aligned(1)),
                None => results.push(value),
            }
        }
        results
    }

    fn plan_statement(
        &mut self,
        call: &ir::Call,
        asm: &ir::InlineAsm,
        results: &[Ty],
        labels: Option<&[BlockId]>,
        source: Source,
    ) -> Outcome<Statement> {
        // A statement that asks for an aligned stack may make a call.
        self.cx.function.frame.has_calls |= asm.align_stack;
        let text = match self.machine.target().hooks.lowering.from_intel_dialect {
            _ if !asm.intel_dialect => asm.text.to_vec(),
            Some(translate) => {
                translate(self.machine, &String::from_utf8_lossy(&asm.text))?.into_bytes()
            }
            None => return Err("inline assembly in Intel's dialect is not supported".into()),
        };
        let items = parse(self.machine, &asm.constraints)?;
        if items.iter().filter(|item| item.direction != Direction::Clobber).count() > MAX_OPERANDS {
            return Err(format!("inline assembly has at most {MAX_OPERANDS} operands"));
        }
        let named = |item: &Item| item.registers().collect::<RegSet>();
        let mut statement = Statement::new(text);
        statement.taken = labels
            .map(|_| items.iter().map(named).fold(self.machine.reserved(), |all, regs| all | regs));
        let (mut args, mut results) = (call.args.iter().copied().enumerate(), results.iter());
        let mut labels = labels.unwrap_or_default().iter();
        let mismatch = || "the constraints of inline assembly do not match its type".to_string();
        for item in &items {
            match item.direction {
                Direction::Clobber => statement.clobbers |= named(item) - self.machine.reserved(),
                Direction::Label => statement.add(
                    [Operand::Block(*labels.next().ok_or_else(mismatch)?)],
                    false,
                    None,
                ),
                Direction::Output if !item.is_indirect => self.add_output(
                    &mut statement,
                    item,
                    *results.next().ok_or_else(mismatch)?,
                    None,
                )?,
                _ if item.is_indirect && args.len() == 0 && source != Source::Program => {
                    let address = self.temporary(TEMPORARY_BYTES, self.word.bytes());
                    self.add_address(&mut statement, address);
                }
                _ => {
                    let (index, arg) = args.next().ok_or_else(mismatch)?;
                    let pointee =
                        call.arg_attrs(self.module, index).ty.filter(|_| item.is_indirect);
                    self.add_argument(&mut statement, item, arg, pointee)?;
                }
            }
        }
        statement.use_stand_ins(self.machine)?;
        if results.next().is_some() { Err(mismatch()) } else { Ok(statement) }
    }

    fn add_output(
        &mut self,
        statement: &mut Statement,
        item: &Item,
        ty: Ty,
        address: Option<Value>,
    ) -> Outcome<()> {
        let mut group = self.choose_registers(item, ty)?;
        if let Some(taken) = &mut statement.taken {
            let frame = self.machine.target().frame;
            for reg in group.registers.iter_mut().filter(|reg| reg.is_virtual()) {
                let is_free = |reg: &&Reg| {
                    !taken.contains(**reg)
                        && ![frame.frame_pointer, frame.base_pointer].contains(reg)
                };
                let free = *group
                    .class
                    .order
                    .iter()
                    .find(is_free)
                    .ok_or("`asm goto` has more outputs than there are registers")?;
                taken.insert(free);
                *reg = free.into();
            }
        }
        let role = if item.is_early { Role::EarlyDef } else { Role::Def };
        let (index, number) = (statement.operands.len(), statement.template.len());
        statement.add(
            group.registers.iter().map(|&reg| Operand::Reg(RegOperand { reg, role, tied: None })),
            false,
            Some(group.class),
        );
        statement.outputs.push(Output { group, index, number, address });
        Ok(())
    }

    /// An input, or an output through the address `arg` of a `pointee`.
    fn add_argument(
        &mut self,
        statement: &mut Statement,
        item: &Item,
        arg: ir::Value,
        pointee: Option<Type>,
    ) -> Outcome<()> {
        if let Some(constant) = self.as_immediate(item, arg).filter(|_| !item.is_indirect) {
            statement.add([constant], false, None);
            return Ok(());
        }
        let scalars = self.scalars(arg);
        let takes_register = item.tie.is_some()
            || item
                .choices
                .iter()
                .any(|choice| matches!(choice, Constraint::Class(_) | Constraint::Register(_)));
        if item.choices.iter().any(|choice| matches!(choice, Constraint::Memory))
            && (item.is_indirect || !takes_register)
        {
            let address = if item.is_indirect {
                scalars[0]
            } else {
                let (slot, memory) = self.temporary_for(self.body.ty(arg));
                self.store_value(self.body.ty(arg), &scalars, slot, memory);
                slot
            };
            self.add_address(statement, address);
            return Ok(());
        }
        let [mut value] = self.split_parts(&scalars, Boundary::InlineAsm)[..] else {
            return Err(format!("the constraint `{}` needs a scalar", item.text));
        };
        if item.is_indirect {
            let pointee =
                pointee.ok_or("an indirect operand of inline assembly needs `elementtype`")?;
            let ty = match self.part_types(pointee, Boundary::InlineAsm)[..] {
                [ty] if u64::from(ty.bytes()) == self.module.types().store_size(pointee) => ty,
                _ => self.refuse_type(pointee),
            };
            if item.direction == Direction::Output {
                return self.add_output(statement, item, ty, Some(value));
            }
            value = self.load(ty, value, Memory::aligned(1));
        }
        self.add_input(statement, item, value)
    }

    /// A memory operand.
    fn add_address(&mut self, statement: &mut Statement, address: Value) {
        let reg = self.new_registers(self.pointer).first;
        statement.inputs.push((reg, address));
        statement.add([Operand::read(reg)], true, self.machine.class_for(self.pointer));
    }

    /// An input in registers.
    fn add_input(&mut self, statement: &mut Statement, item: &Item, value: Value) -> Outcome<()> {
        let group = match item.tie {
            Some(number) => self.tie(statement, number)?,
            None => self.choose_registers(item, self.dag.ty(value))?,
        };
        let parts = self.spread(value, &group);
        statement.inputs.extend(group.registers.iter().copied().zip(parts));
        statement.add(
            group.registers.iter().map(|&reg| Operand::read(reg)),
            false,
            Some(group.class),
        );
        Ok(())
    }

    /// Registers for the next input, which must be those of the output `number`.
    fn tie(&mut self, statement: &mut Statement, number: usize) -> Outcome<Group> {
        let output = statement.outputs.iter().find(|output| output.number == number);
        let output = output.ok_or_else(|| {
            format!("operand {number} of inline assembly is not an output in a register")
        })?;
        let (mut group, next) = (output.group.clone(), statement.operands.len());
        for (part, reg) in group.registers.iter_mut().enumerate() {
            if let Operand::Reg(operand) = &mut statement.operands[output.index + part] {
                if !reg.is_virtual() {
                    // An output that shares a fixed register with its input is not written before that is read.
                    operand.role = Role::Def;
                } else {
                    *reg = self.cx.function.new_vreg(group.class, group.held);
                    operand.tied = Some(
                        u8::try_from(next + part)
                            .map_err(|_| "inline assembly has too many operands")?,
                    );
                }
            }
        }
        Ok(group)
    }

    /// What each register of `group` holds of `value`.
    fn spread(&mut self, value: Value, group: &Group) -> Scalars {
        let (ty, count) = (self.dag.ty(value), group.registers.len());
        if ty == group.held && count == 1 {
            return Scalars::from_elem(value, 1);
        }
        let bits = self.bitcast(value, ty.as_int());
        let extend = if ty == Ty::i32 { Extend::Sign } else { Extend::Zero };
        let wide = self.resize(bits, Ty::int(group.held.bits() * count as u32), extend);
        let register = |index| {
            let held = group.held.as_int();
            let bits = if count == 1 { wide } else { self.dag.extract_part(held, wide, index) };
            self.dag.bitcast(bits, group.held)
        };
        (0..count as u32).map(register).collect()
    }

    /// The operand for a constant that one of the constraint's choices takes as it is.
    fn as_immediate(&mut self, item: &Item, arg: ir::Value) -> Option<Operand> {
        let number = match self.body.kind(arg) {
            ValueKind::Zero => Some(0),
            _ if self.body.ty(arg) == Type::I1 => self.body.as_uint(arg).map(|truth| truth as i64),
            _ => self.body.as_int(arg),
        };
        let takes = |choice: &Constraint| match (choice, number) {
            (Constraint::Number(fits), Some(number)) => fits(number),
            (Constraint::Symbol, None) => true,
            _ => false,
        };
        item.choices.iter().any(takes).then_some(())?;
        let (symbol, offset) = match self.body.kind(arg) {
            ValueKind::Global { id, offset } => (Symbol::Global(id), i32::try_from(offset).ok()?),
            ValueKind::BlockAddress(address) => {
                (Symbol::BlockAddress { function: address.function, block: address.label }, 0)
            }
            _ => return number.map(Operand::Imm),
        };
        let symbol = self.cx.function.intern(symbol);
        Some(Operand::Symbol(SymbolOperand {
            symbol,
            modifier: dagsmith_desc::Modifier::NONE,
            offset,
        }))
    }

    /// Registers for a `ty`, by the constraint's choice that suits it best.
    fn choose_registers(&mut self, item: &Item, ty: Ty) -> Outcome<Group> {
        let machine = self.machine;
        let mut candidates = Vec::<(&'static RegClass, Option<Reg>)>::new();
        for choice in &item.choices {
            match *choice {
                Constraint::Class(class) => candidates.push((class, None)),
                Constraint::Register(reg) => {
                    let classes =
                        machine.target().classes.iter().filter(|class| class.members.contains(reg));
                    candidates.extend(classes.map(|&class| (class, Some(reg))));
                }
                _ => {}
            }
        }
        let usable =
            candidates.into_iter().filter(|(class, _)| class.requires.met_by(machine.features()));
        let typed = usable.flat_map(|(class, reg)| {
            class.types.iter().map(move |&held| (class, reg, machine.resolve(held)))
        });
        let count = |held: Ty| ty.bits().div_ceil(held.bits().max(1));
        let fitting = typed.filter(|&(_, reg, held)| {
            count(held) == 1 || held.is_int() && reg.is_none() && count(held) == 2
        });
        let Some((class, reg, held)) = fitting.min_by_key(|&(class, _, held)| {
            // A class has the names of its first type.
            (held != ty, count(held), held.bits(), machine.resolve(class.types[0]) != held)
        }) else {
            return Err(format!(
                "the constraint `{}` of inline assembly cannot take this {ty}",
                item.text
            ));
        };
        let fresh = |_| reg.map_or_else(|| self.cx.function.new_vreg(class, held), Register::from);
        let registers = (0..count(held)).map(fresh).collect();
        Ok(Group {
            registers,
            class: (machine.target().hooks.lowering.narrow_class)(class, ty),
            held,
            ty,
        })
    }
}
