//! The text for nodes and their leaves. Names that LLVM has for the same thing are LLVM's.

use dagsmith_desc::{Modifier, Op, OpTraits, Ty};
use dagsmith_ir::{Block, Body, Name};
use dagsmith_mir::{BlockId, MachineFunction, Operand, Register, Symbol, SymbolId};

use super::{GraphOperand, View};
use crate::graph::vector::ANY_LANE;
use crate::graph::{Dag, Node};

/// The name of the IR block from which a machine block came, without its `%`.
pub fn block_name(body: &Body, function: &MachineFunction, block: BlockId) -> String {
    let Some(index) = function[block].ir_block else { return format!("bb{}", block.0) };
    match body.block_name(Block::from_index(index as usize)) {
        Name::Text(text) => String::from_utf8_lossy(text).into_owned(),
        Name::Number(number) => number.to_string(),
        Name::None if index == 0 => "entry".into(),
        Name::None => format!("bb{}", block.0),
    }
}

/// The text of a node that is shown inside its users.
pub(super) fn leaf(view: &View, node: &Node) -> Option<String> {
    let ty = node.ty;
    let number = node.number();
    Some(match node.op {
        Op::constant => format!("Constant:{ty}<{number}>"),
        Op::float_constant => match ty {
            Ty::f32 => format!("ConstantFP:{ty}<{:?}>", f32::from_bits(number as u32)),
            Ty::f64 => format!("ConstantFP:{ty}<{:?}>", f64::from_bits(number as u64)),
            _ => format!("ConstantFP:{ty}<{number:#x}>"),
        },
        Op::wide_constant => {
            let words = view.dag.words(node).iter().rev().map(|word| format!("{word:016x}"));
            format!("Constant:{ty}<0x{}>", words.collect::<String>())
        }
        Op::undef => format!("undef:{}", view.dag.type_name(ty)),
        Op::frame_index => format!("FrameIndex:{ty}<{}>", node.slot().0),
        Op::block => operand(view, Operand::Block(node.block())),
        Op::symbol => symbol(view, node.symbol().0, node.symbol().1),
        _ => return None,
    })
}

/// The operator of a node, with its details.
pub(super) fn name(dag: &Dag, node: &Node) -> String {
    let mut details = Vec::new();
    if node.suffix != Ty::none && !node.op.is(OpTraits::PAIR) {
        details.push(dag.type_name(node.suffix));
    } else if node.ty.extended_index().is_some() {
        details.push(dag.type_name(node.ty));
    }
    if node.op == Op::vector_shuffle {
        let lane = |&lane: &u32| if lane == ANY_LANE { "u".into() } else { lane.to_string() };
        details.push(dag.shuffle_mask(node).iter().map(lane).collect::<Vec<_>>().join(","));
    } else if matches!(node.op, Op::reduce | Op::reduce_in_order) {
        details.push(node.reduction().name().into());
    } else if matches!(node.op, Op::fmath | Op::fmath2) {
        details.push(node.function().name().into());
    } else if node.op.address_operand().is_some() {
        let memory = node.memory();
        details.push(format!("align {}", memory.align));
        details.extend(memory.volatile.then(|| "volatile".into()));
        details.extend(memory.invariant.then(|| "invariant".into()));
    } else if matches!(node.op, Op::callseq_start | Op::callseq_end) {
        details.push(node.stack_bytes().to_string());
    } else if node.op == Op::extract_part {
        details.push(node.part_index().to_string());
    }
    let mut text = String::from(match node.op {
        Op::entry_token => "EntryToken",
        Op::token_factor => "TokenFactor",
        Op::copy_from_reg => "CopyFromReg",
        Op::copy_to_reg => "CopyToReg",
        Op::assert_sext => "AssertSext",
        Op::assert_zext => "AssertZext",
        op => op.name(),
    });
    if !details.is_empty() {
        text += &format!("<{}>", details.join(", "));
    }
    for (flag, _) in node.flags.iter_names() {
        text += &format!(" {}", flag.to_lowercase());
    }
    text
}

/// The register that a copy reads or writes.
pub(super) fn register_operand(view: &View, node: &Node) -> Option<GraphOperand> {
    let ty = match node.op {
        Op::copy_from_reg => node.ty,
        Op::copy_to_reg => view.dag.ty(node.operand(0)),
        _ => return None,
    };
    Some(GraphOperand::Leaf(format!("Register:{ty} {}", register(view, node.register()))))
}

/// An operand of an instruction.
pub(super) fn operand(view: &View, operand: Operand) -> String {
    match operand {
        Operand::Reg(operand) => format!("Register {}", register(view, operand.reg)),
        Operand::Imm(value) => format!("TargetConstant<{value}>"),
        Operand::Block(crate::select::SELECT_TARGET) => "BasicBlock".into(),
        Operand::Block(block) => {
            format!("BasicBlock<%{}>", quoted(&block_name(view.body, view.function, block)))
        }
        Operand::Slot(slot) => format!("TargetFrameIndex<{}>", slot.0),
        Operand::Clobbers(_) => "RegisterMask".into(),
        Operand::Symbol(operand) => {
            let text = symbol(view, operand.symbol, operand.offset);
            match operand.modifier {
                Modifier::NONE => text,
                other => format!("%{}({text})", view.machine.target().object.modifier(other).name),
            }
        }
    }
}

fn register(view: &View, reg: Register) -> String {
    match reg.physical() {
        Some(reg) => format!("${}", view.machine.reg(reg).name),
        None => format!("%{}", reg.virtual_index().unwrap_or_default()),
    }
}

fn symbol(view: &View, symbol: SymbolId, offset: i32) -> String {
    let global = |id| quoted(&view.module.global(id).display_name());
    let (kind, name) = match &view.function.symbols[symbol.index()] {
        Symbol::Global(id) => ("GlobalAddress", format!("@{}", global(*id))),
        Symbol::External(name) => ("ExternalSymbol", quoted(name)),
        Symbol::Constant(index) => ("ConstantPool", index.to_string()),
        Symbol::JumpTable(index) => ("JumpTable", index.to_string()),
        Symbol::BlockAddress { function, block } => {
            ("BlockAddress", format!("@{}, {block}", global(*function)))
        }
    };
    if offset == 0 { format!("{kind}<{name}>") } else { format!("{kind}<{name}{offset:+}>") }
}

/// A name, in quotes unless it is one word.
fn quoted(name: &str) -> String {
    let is_word = name.chars().all(|c| c.is_alphanumeric() || "$._-".contains(c));
    if is_word { name.into() } else { format!("{name:?}") }
}
