//! All that decides the code of a DAG, as a string of words.
//!
//! Selection tells registers, symbols, slots, blocks and origins apart, and never looks at their
//! numbers. So a key numbers them in the order in which they come up.

use dagsmith_desc::Op;
use dagsmith_mir::{
    BlockId, MachineFunction, Operand, Origin, Register, SlotId, SlotKind, SymbolId,
};

use crate::known::Analysis;
use crate::{Dag, Node, Value};

/// A larger DAG seldom comes again. Its values fit ten bits, and its origins eight.
const MOST_NODES: usize = 200;

/// The things of one kind that a DAG names, by their numbers in its key.
#[derive(Default)]
pub(super) struct Numbering(pub Vec<u32>);

impl Numbering {
    #[inline]
    pub fn find(&self, id: u32) -> Option<u32> {
        self.0.iter().position(|&known| known == id).map(|at| at as u32)
    }

    #[inline]
    fn number(&mut self, id: u32) -> u32 {
        self.find(id).unwrap_or_else(|| self.add(id))
    }

    #[inline]
    fn add(&mut self, id: u32) -> u32 {
        self.0.push(id);
        self.0.len() as u32 - 1
    }
}

/// The kinds of things that operands name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// Virtual registers, by index.
    Register,
    Symbol,
    Slot,
    Block,
}

/// What the numbers in one DAG's key stand for.
#[derive(Default)]
pub(in crate::pipeline) struct Names {
    kinds: [Numbering; 4],
    pub(super) origins: Numbering,
}

impl Names {
    #[inline]
    pub(super) fn of(&self, kind: Kind) -> &Numbering {
        &self.kinds[kind as usize]
    }

    #[inline]
    fn number(&mut self, kind: Kind, id: u32) -> u32 {
        self.kinds[kind as usize].number(id)
    }

    /// A physical register stays as it is.
    #[inline]
    fn register(&mut self, reg: Register) -> Register {
        let renamed = |index| self.number(Kind::Register, index as u32) as usize;
        reg.virtual_index().map(renamed).map_or(reg, Register::from_virtual)
    }
}

/// Gives what `operand` names another number.
#[inline(always)]
pub(super) fn renumber(operand: &mut Operand, number: impl FnOnce(Kind, u32) -> u32) {
    match operand {
        Operand::Reg(operand) => {
            if let Some(index) = operand.reg.virtual_index() {
                operand.reg = Register::from_virtual(number(Kind::Register, index as u32) as usize);
            }
        }
        Operand::Symbol(operand) => {
            operand.symbol = SymbolId(number(Kind::Symbol, operand.symbol.0))
        }
        Operand::Slot(slot) => *slot = SlotId(number(Kind::Slot, slot.0)),
        Operand::Block(block) => *block = BlockId(number(Kind::Block, block.0)),
        Operand::Imm(_) | Operand::Clobbers(_) => {}
    }
}

/// The key of one DAG. Each word says what follows it, so different DAGs have different keys.
#[derive(Default)]
pub(super) struct Key {
    pub words: Vec<u64>,
}

impl Key {
    /// Describes `dag` after the word `setting`, and returns whether it could.
    pub fn describe(
        &mut self,
        setting: u64,
        dag: &Dag,
        function: &MachineFunction,
        known: &Analysis,
        names: &mut Names,
    ) -> bool {
        let tables = &dag.tables;
        let more = dag.pool.len() + tables.site_operands.len();
        if dag.node_count().max(more) > MOST_NODES || !tables.words.is_empty() {
            return false;
        }
        names.kinds.iter_mut().for_each(|numbering| numbering.0.clear());
        names.origins.0.clear();
        let words = &mut self.words;
        words.clear();
        let counts = [dag.node_count(), dag.pool.len(), tables.sites.len()];
        let root = dag.root.unwrap_or(Dag::ENTRY);
        let sizes = counts.iter().fold(u64::from(root.0), |all, &count| all << 16 | count as u64);
        words.extend([setting, sizes]);
        let (mut origin, mut origin_number) = (Origin::NONE, names.origins.add(Origin::NONE.0));
        for node in &dag.nodes[1..] {
            if node.origin != origin {
                (origin, origin_number) = (node.origin, names.origins.number(node.origin.0));
            }
            let payload = match node.op {
                Op::copy_from_reg | Op::copy_to_reg => {
                    names.register(node.register()).code().into()
                }
                Op::symbol => {
                    let (symbol, offset) = node.symbol();
                    i64::from(offset) << 32 | i64::from(names.number(Kind::Symbol, symbol.0))
                }
                Op::frame_index => names.number(Kind::Slot, node.payload as u32).into(),
                Op::block => names.number(Kind::Block, node.payload as u32).into(),
                _ => node.payload,
            };
            write_node(words, node, origin_number, payload);
        }
        words.extend(dag.pool.iter().map(|value| u64::from(value.0)));
        for (operands, flags) in &tables.sites {
            words.push((operands.len() as u64) << 16 | u64::from(flags.bits()));
            for &(mut operand) in &tables.site_operands[operands.clone()] {
                renumber(&mut operand, |kind, id| names.number(kind, id));
                write_operand(words, operand);
            }
        }
        for &index in &names.of(Kind::Register).0 {
            let bits = known.register(Register::from_virtual(index as usize));
            let any = bits.zeros | bits.ones != 0;
            words.push(u64::from(bits.sign_bits) << 1 | u64::from(any));
            if any {
                words.extend([bits.zeros, bits.ones]);
            }
        }
        for &index in &names.of(Kind::Slot).0 {
            let slot = function.frame.slots[index as usize];
            let is_fixed = matches!(slot.kind, SlotKind::Fixed(_));
            words.extend([slot.size, u64::from(slot.align) << 1 | u64::from(is_fixed)]);
        }
        true
    }
}

/// Two words, and a third for a large payload.
#[inline(always)]
fn write_node(words: &mut Vec<u64>, node: &Node, origin: u32, payload: i64) {
    let small = [node.op as u8, node.flags.bits(), node.count as u8, origin as u8];
    let types = u64::from(node.ty.code()) << 16 | u64::from(node.suffix.code());
    let [a, b, c] = node.operands.map(|Value(value)| u64::from(value & 0x3ff));
    let is_large = i32::try_from(payload).is_err();
    words.extend([
        types << 32 | u64::from(u32::from_le_bytes(small)),
        (payload as u64) << 32 | u64::from(is_large) << 30 | c << 20 | b << 10 | a,
    ]);
    if is_large {
        words.push(payload as u64);
    }
}

fn write_operand(words: &mut Vec<u64>, operand: Operand) {
    let mut write =
        |tag: u64, small: u64, id: u32| words.push(u64::from(id) << 32 | small << 8 | tag);
    match operand {
        Operand::Reg(operand) => {
            let tied = operand.tied.map_or(0, |input| u64::from(input) + 1);
            write(0, tied << 8 | operand.role as u64, operand.reg.code());
        }
        Operand::Block(block) => write(1, 0, block.0),
        Operand::Slot(slot) => write(2, 0, slot.0),
        Operand::Clobbers(index) => write(3, 0, index),
        Operand::Symbol(operand) => {
            write(4, operand.modifier.0.into(), operand.symbol.0);
            words.push(operand.offset as u64);
        }
        Operand::Imm(value) => words.extend([5, value as u64]),
    }
}
