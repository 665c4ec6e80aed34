//! Inline assembly and `asm goto`: gives each operand a register, a number or an address, as its
//! constraint asks.

mod constraints;
mod memory;
mod registers;
pub(super) mod snippets;
mod stand_ins;

use dagsmith_desc::cc::Extend;
use dagsmith_desc::lowering::Constraint;
use dagsmith_desc::{Machine, Op, Reg, RegClass, RegSet, Ty};
use dagsmith_ir::{self as ir, Block, Type, TypeKind, ValueKind};
use dagsmith_mir::{
    AsmOperand, BlockId, Clobbers, InlineAsm, InstFlags, Operand, RegOperand, Register, Role,
    SlotKind, StandIn, Symbol, SymbolOperand,
};

use self::constraints::{Direction, Item, parse};
use self::memory::{Staged, add_address, add_memory_operand, add_staged};
use self::registers::{Group, choose_registers, spread};
pub(super) use self::snippets::SnippetInput;
use super::parts::Boundary;
use super::values::{Nodes, Storage};
use super::{DagBuilder, machine_block};
use crate::calls::Glued;
use crate::function::info::ValueUses;
use crate::graph::{Memory, Node, Value};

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

/// A value that the assembly leaves in registers.
struct Output {
    group: Group,
    /// The index of its first operand, and its number in the template.
    index: usize,
    number: usize,
    /// Where it is stored, if it is not part of the result.
    address: Option<Value>,
}

/// One statement on its edge to an `INLINE_ASM` instruction.
#[derive(Default)]
struct Statement {
    text: Vec<u8>,
    operands: Vec<Operand>,
    template: Vec<AsmOperand>,
    inputs: Vec<(Register, Value)>,
    /// Those of the inputs that are the bases of memory operands.
    bases: Vec<(Register, Value)>,
    outputs: Vec<Output>,
    /// The operands that pass through slots.
    staged: Vec<Staged>,
    /// The outputs in memory, by their numbers in the template, each with its address.
    in_memory: Vec<(usize, Value)>,
    /// It names the frame pointer or the base pointer.
    names_frame: bool,
    /// It may lack registers, so an input that can be in memory is.
    is_crowded: bool,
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

/// The type of a statement's result, and the types of its parts.
type Results<'a> = (Type, &'a [Ty]);

type Outcome<T> = Result<T, String>;

/// Keeps memory accesses on their side, as an empty statement does.
pub(super) fn compiler_barrier(builder: &mut DagBuilder) {
    let statement = Statement::new(Vec::new());
    builder.chain =
        emit_statement(builder, statement.operands.clone(), &statement, InstFlags::empty()).chain;
}

pub(crate) fn build_asm(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    asm: &ir::InlineAsm,
) {
    build_statement(builder, inst, call, asm, Source::Program);
}

fn build_statement(
    builder: &mut DagBuilder,
    inst: ir::Value,
    call: &ir::Call,
    asm: &ir::InlineAsm,
    source: Source,
) {
    let types = builder.part_types(builder.body.ty(inst), Boundary::InlineAsm);
    if let Some(results) = run_asm(builder, call, asm, (builder.body.ty(inst), &types), source)
        .filter(|results| !results.is_empty())
    {
        let nodes = builder.join_parts(builder.body.ty(inst), &results, Boundary::InlineAsm);
        builder.define_nodes(inst, &nodes);
    }
}

fn run_asm(
    builder: &mut DagBuilder,
    call: &ir::Call,
    asm: &ir::InlineAsm,
    results: Results,
    source: Source,
) -> Option<Nodes> {
    let statement = plan_statement(builder, call, asm, results, None, source)
        .map_err(|message| builder.fail(message))
        .ok()?;
    let mut flags = InstFlags::empty();
    flags.set(InstFlags::RETURNS_TWICE, source == Source::Target { returns_twice: true });
    let mut run = emit_statement(builder, statement.operands.clone(), &statement, flags);
    Some(take_outputs(builder, &statement, &mut run))
}

/// Each target is reached through a block that takes the outputs and feeds its phis.
pub(super) fn build_asm_goto(builder: &mut DagBuilder, inst: ir::Value) {
    let call = builder.body.call(inst).expect("it is a call");
    let Some(asm) = call.asm else { return builder.fail("`callbr` needs inline assembly") };
    let ty = builder.body.ty(inst);
    let targets = builder.body.targets(inst);
    let mut edges = Vec::<(Block, BlockId)>::new();
    let mut way_to = |to: &Block| {
        let known = edges.iter().find(|edge| edge.0 == *to).map(|edge| edge.1);
        known.unwrap_or_else(|| edges.push_mut((*to, builder.new_block())).1)
    };
    let labels: Vec<BlockId> = targets.iter().map(&mut way_to).collect();
    let types = builder.part_types(ty, Boundary::InlineAsm);
    let mut statement = match plan_statement(
        builder,
        &call,
        asm,
        (ty, &types),
        Some(&labels[1..]),
        Source::Program,
    ) {
        Ok(statement) => statement,
        Err(message) => return builder.fail(message),
    };
    let addresses = statement.outputs.iter().map(|output| output.address);
    let addresses: Vec<_> =
        addresses.map(|address| Some(builder.export(address?, Extend::Any))).collect();
    // The result has a definition on each outgoing edge, so it lives in memory.
    let memory = builder.natural(if types.is_empty() { Type::I8 } else { ty });
    let slot = (!types.is_empty()).then(|| {
        builder.cx.function.frame.new_slot(
            builder.module.types().size_of(ty),
            memory.align,
            SlotKind::Local,
        )
    });
    let mut operands = statement.operands.clone();
    operands.extend(labels[1..].iter().map(|&label| Operand::Block(label)));
    builder.last_chain();
    builder.chain = emit_statement(builder, operands, &statement, InstFlags::LEAVES).chain;
    for (index, &(_, edge)) in edges.iter().enumerate() {
        let rare = 0.25 / edges.len() as f32;
        builder.cx.function[builder.block].add_successor(
            edge,
            if index == 0 { 1.0 - rare * (edges.len() - 1) as f32 } else { rare },
        );
    }
    builder.close_with_jump(labels[0]);
    for (to, edge) in edges {
        builder.open(edge);
        let outputs = statement.outputs.iter().flat_map(|output| &output.group.registers);
        builder.cx.function[edge].live_ins = outputs.filter_map(|reg| reg.physical()).collect();
        for (output, address) in statement.outputs.iter_mut().zip(&addresses) {
            output.address = address.map(|held| builder.import(held));
        }
        let results = take_outputs(builder, &statement, &mut Glued::after(builder.chain));
        if let Some(slot) = slot.filter(|_| builder.buffers.info.has(inst, ValueUses::EXPORTED)) {
            let address = builder.dag.frame_index(builder.pointer, slot);
            let nodes = builder.join_parts(ty, &results, Boundary::InlineAsm);
            builder.store_value(ty, &nodes, address, memory);
            builder.buffers.value_map[inst.index()].storage = Storage::Memory(slot);
        }
        builder.feed_phis(|block| block == to);
        builder.jump(machine_block(to));
    }
}

fn emit_statement(
    builder: &mut DagBuilder,
    mut operands: Vec<Operand>,
    statement: &Statement,
    flags: InstFlags,
) -> Glued {
    let function = &mut *builder.cx.function;
    operands[0] = Operand::Imm(function.inline_asms.len() as i64);
    function.inline_asms.push(InlineAsm {
        template: statement.text.clone(),
        operands: statement.template.clone(),
        stand_ins: statement.stand_ins.clone(),
    });
    // A clobbered register may not hold an input either, so it is an early output.
    let named = statement.fixed_operands();
    let early =
        |reg: Reg| Operand::Reg(RegOperand { reg: reg.into(), role: Role::EarlyDef, tied: None });
    operands.extend((statement.clobbers - named).iter().map(early));
    if !(statement.clobbers & named).is_empty() {
        let outputs: RegSet =
            statement.operands.iter().filter_map(|operand| operand.defined()?.physical()).collect();
        let whole = (statement.clobbers & named) - outputs;
        operands.push(function.clobber_operand(Clobbers {
            whole,
            partly: RegSet::EMPTY,
            kept_bits: u32::MAX,
        }));
    }
    let mut run = Glued::after(builder.effect_chain());
    let (fixed, free): (Vec<&(Register, Value)>, Vec<_>) =
        statement.inputs.iter().partition(|(reg, _)| !reg.is_virtual());
    for &(reg, value) in free.into_iter().chain(fixed) {
        run.write(builder.dag, reg, value);
    }
    let node =
        Node::new(Op::inline_asm, Ty::none).with_site(builder.dag.new_site(&operands, flags));
    run.add(builder.dag, node, &[]);
    run
}

/// Reads the outputs, stores those that go to memory, and gives the others.
fn take_outputs(builder: &mut DagBuilder, statement: &Statement, run: &mut Glued) -> Nodes {
    let mut read = |group: &Group| {
        group.registers.iter().map(|&reg| run.read(builder.dag, reg, group.held)).collect()
    };
    let parts: Vec<Nodes> = statement.outputs.iter().map(|output| read(&output.group)).collect();
    builder.chain = run.chain;
    let mut results = Nodes::new();
    let mut staged = statement.staged.iter().filter(|it| it.operand.is_output).peekable();
    for (output, mut parts) in statement.outputs.iter().zip(parts) {
        while let Some(earlier) = staged.next_if(|it| it.operand.number < output.number) {
            results.extend(earlier.load(builder));
        }
        let Group { held, ty, .. } = output.group;
        if held != ty {
            for part in parts.iter_mut() {
                *part = builder.dag.bitcast(*part, held.as_int());
            }
        }
        let value = builder.join(ty, &parts);
        match output.address {
            Some(address) => builder.store(value, address, Memory::aligned(1)),
            None => results.push(value),
        }
    }
    for later in staged {
        results.extend(later.load(builder));
    }
    results
}

fn plan_statement(
    builder: &mut DagBuilder,
    call: &ir::Call,
    asm: &ir::InlineAsm,
    (result, results): Results,
    labels: Option<&[BlockId]>,
    source: Source,
) -> Outcome<Statement> {
    // A statement that asks for an aligned stack may make a call.
    builder.cx.function.frame.has_calls |= asm.align_stack;
    let text = match builder.machine.target().hooks.lowering.from_intel_dialect {
        _ if !asm.intel_dialect => asm.text.to_vec(),
        Some(translate) => {
            translate(builder.machine, &String::from_utf8_lossy(&asm.text))?.into_bytes()
        }
        None => return Err("inline assembly in Intel's dialect is not supported".into()),
    };
    let items = parse(builder.machine, &asm.constraints)?;
    if items.iter().filter(|item| item.direction != Direction::Clobber).count() > MAX_OPERANDS {
        return Err(format!("inline assembly has at most {MAX_OPERANDS} operands"));
    }
    let named = |item: &Item| item.registers().collect::<RegSet>();
    let mut statement = Statement::new(text);
    statement.taken = labels
        .map(|_| items.iter().map(named).fold(builder.machine.reserved(), |all, regs| all | regs));
    let frame = builder.machine.target().frame;
    let pointers = RegSet::of(&[frame.frame_pointer, frame.base_pointer]);
    statement.names_frame = items.iter().any(|item| !(named(item) & pointers).is_empty());
    statement.is_crowded = is_crowded(builder.machine, &items, pointers);
    let types = builder.module.types();
    let is_struct = matches!(types.kind(result), TypeKind::Struct(_));
    let mut result_types = (0..)
        .map_while(|index| if is_struct { types.element(result, index) } else { Some(result) });
    let mut args = call.args.iter().copied().enumerate();
    let mut results = results.iter();
    let mut labels = labels.unwrap_or_default().iter();
    let mismatch = || "the constraints of inline assembly do not match its type".to_string();
    for item in &items {
        match item.direction {
            Direction::Clobber => statement.clobbers |= named(item) - builder.machine.reserved(),
            Direction::Label => {
                statement.add([Operand::Block(*labels.next().ok_or_else(mismatch)?)], false, None)
            }
            Direction::Output if !item.is_indirect => {
                let ty = result_types.next().ok_or_else(mismatch)?;
                let part = *results.next().ok_or_else(mismatch)?;
                if add_staged(builder, &mut statement, item, ty, None)? {
                    for _ in 1..builder.part_types(ty, Boundary::InlineAsm).len() {
                        results.next();
                    }
                } else {
                    add_output(builder, &mut statement, item, part, None)?;
                }
            }
            _ if item.is_indirect && args.len() == 0 && source != Source::Program => {
                let address = builder.temporary(TEMPORARY_BYTES, builder.word.bytes());
                add_address(builder, &mut statement, address);
            }
            _ => {
                let (index, arg) = args.next().ok_or_else(mismatch)?;
                let pointee = call.arg_attrs(builder.module, index).ty.filter(|_| item.is_indirect);
                add_argument(builder, &mut statement, item, arg, pointee)?;
            }
        }
    }
    statement.add_staging_moves(builder.machine, &items)?;
    statement.use_stand_ins(builder.machine)?;
    if results.next().is_some() { Err(mismatch()) } else { Ok(statement) }
}

/// Whether the operands may outnumber the general registers, where a slot needs none.
fn is_crowded(machine: &Machine, items: &[Item], pointers: RegSet) -> bool {
    let Some(general) = machine.class_for(machine.word()) else { return false };
    let named: RegSet = items.iter().flat_map(Item::registers).collect();
    let free = general.members - named - pointers - machine.reserved();
    let may_need_one = |item: &&Item| {
        item.choices.iter().any(|choice| matches!(choice, Constraint::Class(_)))
            || item.is_indirect && item.takes_memory()
    };
    machine.target().hooks.lowering.has_direct_memory_operands
        && items.iter().filter(may_need_one).count() > free.iter().count()
}

fn add_output(
    builder: &mut DagBuilder,
    statement: &mut Statement,
    item: &Item,
    ty: Ty,
    address: Option<Value>,
) -> Outcome<()> {
    let mut group = choose_registers(builder, item, ty)?;
    if let Some(condition) = item.condition {
        add_condition(builder, statement, condition, &group)?;
    }
    if let Some(taken) = &mut statement.taken {
        let frame = builder.machine.target().frame;
        for reg in group.registers.iter_mut().filter(|reg| reg.is_virtual()) {
            let is_free = |reg: &&Reg| {
                !taken.contains(**reg) && ![frame.frame_pointer, frame.base_pointer].contains(reg)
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
    let index = statement.operands.len();
    let number = statement.template.len();
    statement.add(
        group.registers.iter().map(|&reg| Operand::Reg(RegOperand { reg, role, tied: None })),
        false,
        Some(group.class),
    );
    statement.outputs.push(Output { group, index, number, address });
    Ok(())
}

/// Ends the template with the lines that put the truth of `condition` in the next operand.
fn add_condition(
    builder: &DagBuilder,
    statement: &mut Statement,
    condition: &str,
    group: &Group,
) -> Outcome<()> {
    let target = builder.machine.target();
    if statement.taken.is_some() {
        return Err("`asm goto` cannot have the flags as an output".into());
    }
    if group.registers.len() > 1 || !group.ty.is_int() {
        return Err(format!("the constraint `=@cc{condition}` cannot take this {}", group.ty));
    }
    let lines = (target.hooks.lowering.condition_output)(condition, statement.template.len());
    let lines = lines.ok_or_else(|| {
        format!("{} has no constraint `=@cc{condition}` for inline assembly", target.name)
    })?;
    statement.text.extend(b"\n\t".iter().chain(lines.as_bytes()));
    Ok(())
}

/// An input, or an output through the address `arg` of a `pointee`.
fn add_argument(
    builder: &mut DagBuilder,
    statement: &mut Statement,
    item: &Item,
    arg: ir::Value,
    pointee: Option<Type>,
) -> Outcome<()> {
    if let Some(constant) = as_immediate(builder, item, arg).filter(|_| !item.is_indirect) {
        statement.add([constant], false, None);
        return Ok(());
    }
    let nodes = builder.nodes(arg);
    let ty = builder.body.ty(arg);
    if !item.is_indirect && add_staged(builder, statement, item, ty, Some(&nodes))?
        || add_memory_operand(builder, statement, item, (ty, &nodes), pointee)?
    {
        return Ok(());
    }
    let [mut value] = builder.split_parts(&nodes, Boundary::InlineAsm)[..] else {
        return Err(format!("the constraint `{}` needs a scalar", item.text));
    };
    if item.is_indirect {
        let pointee =
            pointee.ok_or("an indirect operand of inline assembly needs `elementtype`")?;
        let ty = match builder.part_types(pointee, Boundary::InlineAsm)[..] {
            [ty] if u64::from(ty.bytes()) == builder.module.types().store_size(pointee) => ty,
            _ => builder.refuse_type(pointee),
        };
        if item.direction == Direction::Output {
            return add_output(builder, statement, item, ty, Some(value));
        }
        value = builder.load(ty, value, Memory::aligned(1));
    }
    add_input(builder, statement, item, value)
}

/// An input in registers.
fn add_input(
    builder: &mut DagBuilder,
    statement: &mut Statement,
    item: &Item,
    value: Value,
) -> Outcome<()> {
    let group = match item.tie {
        Some(number) => tie(builder, statement, number)?,
        None => choose_registers(builder, item, builder.dag.ty(value))?,
    };
    let parts = spread(builder, value, &group);
    statement.inputs.extend(group.registers.iter().copied().zip(parts));
    statement.add(group.registers.iter().map(|&reg| Operand::read(reg)), false, Some(group.class));
    Ok(())
}

/// Registers for the next input, which must be those of the output `number`.
fn tie(builder: &mut DagBuilder, statement: &mut Statement, number: usize) -> Outcome<Group> {
    let output = statement.outputs.iter().find(|output| output.number == number);
    let output = output.ok_or_else(|| {
        format!("operand {number} of inline assembly is not an output in a register")
    })?;
    let mut group = output.group.clone();
    let next = statement.operands.len();
    for (part, reg) in group.registers.iter_mut().enumerate() {
        if let Operand::Reg(operand) = &mut statement.operands[output.index + part] {
            if !reg.is_virtual() {
                // An output that shares a fixed register with its input is not written before that is read.
                operand.role = Role::Def;
            } else {
                *reg = builder.cx.function.new_vreg(group.class, group.held);
                operand.tied = Some(
                    u8::try_from(next + part)
                        .map_err(|_| "inline assembly has too many operands")?,
                );
            }
        }
    }
    Ok(group)
}

/// The operand for a constant that one of the constraint's choices takes as it is.
fn as_immediate(builder: &mut DagBuilder, item: &Item, arg: ir::Value) -> Option<Operand> {
    let number = match builder.body.kind(arg) {
        ValueKind::Zero => Some(0),
        _ if builder.body.ty(arg) == Type::I1 => {
            builder.body.as_uint(arg).map(|boolean| boolean as i64)
        }
        _ => builder.body.as_int(arg),
    };
    // The IR does not say whether a number has a sign, and `Z` takes a large unsigned one.
    let fits = |number: i64| {
        item.choices.iter().any(|choice| matches!(choice, Constraint::Number(fits) if fits(number)))
    };
    let is_stuck = !item.takes_register() && !item.takes_memory() && !number.is_some_and(fits);
    let unsigned = builder.body.as_uint(arg).filter(|_| is_stuck).map(|number| number as i64);
    let number = unsigned.or(number);
    let takes = |choice: &Constraint| match (choice, number) {
        (Constraint::Number(fits), Some(number)) => fits(number),
        (Constraint::Symbol, None) => true,
        _ => false,
    };
    item.choices.iter().any(takes).then_some(())?;
    let (symbol, offset) = match builder.body.kind(arg) {
        ValueKind::Global { id, offset } => (Symbol::Global(id), i32::try_from(offset).ok()?),
        ValueKind::BlockAddress(address) => {
            (Symbol::BlockAddress { function: address.function, block: address.label }, 0)
        }
        _ => return number.map(Operand::Imm),
    };
    let symbol = builder.cx.function.intern(symbol);
    Some(Operand::Symbol(SymbolOperand { symbol, modifier: dagsmith_desc::Modifier::NONE, offset }))
}
