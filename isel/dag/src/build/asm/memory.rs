//! The operands of inline assembly that are in memory, or that pass through it.

use dagsmith_desc::assembly::StagedOperand;
use dagsmith_desc::{Machine, Modifier, Op};
use dagsmith_ir::{Type, TypeKind};
use dagsmith_mir::{Operand, SlotKind, SymbolOperand};

use super::constraints::{Direction, Item};
use super::{Outcome, Statement};
use crate::build::parts::Boundary;
use crate::build::values::Nodes;
use crate::build::{DagBuilder, frame};
use crate::graph::{Memory, Value};

/// A move between a staged operand and its register may take this many bytes, whatever its type.
const MIN_SLOT_BYTES: u64 = 8;

/// An operand that the target moves between a slot and a register of its own choice.
pub(super) struct Staged {
    pub operand: StagedOperand,
    ty: Type,
    slot: Value,
}

impl Staged {
    /// The parts of an output.
    pub fn load(&self, builder: &mut DagBuilder) -> Nodes {
        let nodes = builder.load_value(self.ty, self.slot, builder.natural(self.ty));
        builder.split_parts(&nodes, Boundary::InlineAsm)
    }
}

/// Adds an output, or the input `nodes`, if its constraint is one that the target stages.
pub(super) fn add_staged(
    builder: &mut DagBuilder,
    statement: &mut Statement,
    item: &Item,
    ty: Type,
    nodes: Option<&[Value]>,
) -> Outcome<bool> {
    let Some(staging) = builder.machine.target().hooks.lowering.staging else { return Ok(false) };
    let bytes = builder.module.types().store_size(ty);
    let bits = 8 * bytes;
    let tied = statement.staged.iter().find(|it| Some(it.operand.number) == item.tie);
    // Of alternatives such as `norfxy`, a general register is best for what fits in one.
    let is_general = item.codes.contains(&"r") && bytes <= u64::from(builder.word.bytes());
    let own =
        || item.codes.iter().copied().find(|code| !is_general && (staging.applies)(code, bits));
    let Some(code) = tied.map(|it| it.operand.code.as_str()).or_else(own).map(str::to_owned) else {
        return Ok(false);
    };
    if statement.taken.is_some() {
        return Err(format!("`asm goto` cannot have the constraint `{code}`"));
    }
    let memory = builder.natural(ty);
    let slot = builder.temporary(bytes.max(MIN_SLOT_BYTES), memory.align);
    if let Some(nodes) = nodes {
        builder.store_value(ty, nodes, slot, memory);
    }
    let number = statement.template.len();
    let operand = StagedOperand { number, code, bits, is_output: nodes.is_none(), tie: item.tie };
    statement.staged.push(Staged { operand, ty, slot });
    add_address(builder, statement, slot);
    Ok(true)
}

impl Statement {
    /// Has the target write the moves of the staged operands into the template.
    pub(super) fn add_staging_moves(&mut self, machine: &Machine, items: &[Item]) -> Outcome<()> {
        let staging = machine.target().hooks.lowering.staging;
        let Some(staging) = staging.filter(|_| !self.staged.is_empty()) else { return Ok(()) };
        let operands: Vec<_> = self.staged.iter().map(|it| it.operand.clone()).collect();
        let constraints: Vec<_> = items.iter().map(|item| item.text).collect();
        let text = str::from_utf8(&self.text).map_err(|_| "this inline assembly must be UTF-8")?;
        self.text = (staging.rewrite)(text, &operands, &constraints)?.into_bytes();
        Ok(())
    }
}

/// Adds the argument `nodes`, of the type `ty`, if it is best passed in memory. For an indirect
/// operand it is the address of a `pointee`.
pub(super) fn add_memory_operand(
    builder: &mut DagBuilder,
    statement: &mut Statement,
    item: &Item,
    (ty, nodes): (Type, &[Value]),
    pointee: Option<Type>,
) -> Outcome<bool> {
    // Only a constraint such as `"+r,m"` ties an input to memory, and both are then one variable.
    if let Some(&(_, address)) = statement.in_memory.iter().find(|it| Some(it.0) == item.tie) {
        if !item.is_indirect {
            builder.store_value(ty, nodes, address, Memory::aligned(1));
        } else if nodes[0] != address {
            return Err("an input of inline assembly is tied to an output in other memory".into());
        }
        add_address(builder, statement, address);
        return Ok(true);
    }
    let types = builder.module.types();
    let fits_register = |ty: Type| {
        !matches!(types.kind(ty), TypeKind::Struct(_) | TypeKind::Array { .. })
            && types.store_size(ty) <= builder.word.bytes().into()
    };
    let wants_register = match pointee.filter(|_| item.is_indirect) {
        Some(pointee) => item.is_tied && item.takes_register() && fits_register(pointee),
        None if item.is_indirect => false,
        None => item.tie.is_some() || item.takes_register() && !statement.is_crowded,
    };
    if wants_register || !item.takes_memory() {
        return Ok(false);
    }
    let address = if item.is_indirect {
        nodes[0]
    } else {
        let (slot, memory) = builder.temporary_for(ty);
        builder.store_value(ty, nodes, slot, memory);
        slot
    };
    if item.direction == Direction::Output {
        statement.in_memory.push((statement.template.len(), address));
    }
    add_address(builder, statement, address);
    Ok(true)
}

/// A larger offset may be out of the reach of a relocation or an instruction.
const MAX_OFFSET: i64 = 1 << 24;

/// A memory operand.
pub(super) fn add_address(builder: &mut DagBuilder, statement: &mut Statement, address: Value) {
    if builder.machine.target().hooks.lowering.has_direct_memory_operands
        && let Some(operands) = direct_address(builder, statement, address)
    {
        return statement.add(operands, true, None);
    }
    if builder.machine.target().hooks.lowering.has_direct_memory_operands {
        return add_base_and_offset(builder, statement, address);
    }
    let address = match builder.machine.address_shift() {
        0 => address,
        shift => builder.dag.with_number(Op::srl, address, shift.into()),
    };
    let reg = builder.new_registers(builder.pointer).first;
    statement.inputs.push((reg, address));
    statement.add([Operand::read(reg)], true, builder.machine.class_for(builder.pointer));
}

/// The members of one object share a register.
fn add_base_and_offset(builder: &mut DagBuilder, statement: &mut Statement, address: Value) {
    let sum = &builder.dag[address];
    let offset = (sum.op == Op::add).then(|| builder.dag.as_constant(sum.operand(1))).flatten();
    let (base, offset) = match offset.filter(|offset| (-MAX_OFFSET..MAX_OFFSET).contains(offset)) {
        Some(offset) => (sum.operand(0), offset),
        None => (address, 0),
    };
    let known = statement.bases.iter().find(|(_, value)| *value == base).map(|&(reg, _)| reg);
    let reg = known.unwrap_or_else(|| {
        let reg = builder.new_registers(builder.pointer).first;
        statement.inputs.push((reg, base));
        statement.bases.push((reg, base));
        reg
    });
    match offset {
        0 => statement.add([Operand::read(reg)], true, builder.machine.class_for(builder.pointer)),
        _ => statement.add([Operand::read(reg), offset.into()], true, None),
    }
}

/// The operands for an address that needs no register of its own.
fn direct_address(
    builder: &DagBuilder,
    statement: &Statement,
    address: Value,
) -> Option<Vec<Operand>> {
    /// Only for so many statements is the function searched for what moves the stack pointer.
    const MAX_SEARCHES: usize = 64;
    let dag = &*builder.dag;
    let (base, offset) = match &dag[address] {
        sum if sum.op == Op::add => (&dag[sum.operand(0)], dag.as_constant(sum.operand(1))?),
        plain => (plain, 0),
    };
    (0..MAX_OFFSET).contains(&offset).then_some(())?;
    if base.op == Op::global_address {
        let (symbol, own) = dag[base.operand(0)].symbol();
        let offset = own.checked_add(offset as i32)?;
        return Some(vec![Operand::Symbol(SymbolOperand {
            symbol,
            modifier: Modifier::NONE,
            offset,
        })]);
    }
    let slot = (base.op == Op::frame_index).then(|| base.slot())?;
    // The statement may overwrite the pointers of the frame, so it must be reached from the stack's.
    let is_argument =
        matches!(builder.cx.function.frame.slots[slot.index()].kind, SlotKind::Fixed(_));
    let is_lost = statement.names_frame
        && (is_argument
            || builder.cx.function.inline_asms.len() >= MAX_SEARCHES
            || frame::may_move_stack_pointer(builder));
    (!is_lost).then(|| vec![Operand::Slot(slot), offset.into()])
}
