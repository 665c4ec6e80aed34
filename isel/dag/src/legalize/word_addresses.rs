//! Turns C's byte pointers into the addresses of a CPU whose memory counts words.
//!
//! # The problem
//!
//! A pointer must count bytes wherever a program can see it, since IR treats it as an integer at
//! will. The CPU wants it shifted right, and one that is made for teaching may take dozens of
//! instructions for that.
//!
//! # The idea
//!
//! Until operations are legal, nothing knows of word addresses. Then each access, which by now is of
//! whole words, gets the word address of its pointer. The stack pointer, stack slots and symbols
//! *are* word addresses in the machine, and become pointers by a shift left. So most shifts cancel:
//!
//! | The pointer, with two bytes to a word | The address |
//! |---|---|
//! | A constant, or one added to a slot, a symbol or the stack pointer | The same, with half the constant |
//! | `p + 6` | `(p >> 1) + 3`: the fields of a struct share one shift |
//! | `array + (i << 1)` | `(array + i) & 0x7fff`; the mask drops what the pointer's sum would have |
//! | Any other `p` | `p >> 1` |
//!
//! # Invariants
//!
//! - A node that has been converted says so, since legalizing the shifts may make new ones.
//! - Pointers to code are word addresses throughout.
//! - No object lies below [`LOWEST_POINTER`], so a small offset never wraps round to one.

use dagsmith_desc::memories::LOWEST_POINTER;
use dagsmith_desc::{Op, OpTraits, Ty};
use dagsmith_ir::{GlobalKind, Module};
use dagsmith_mir::{SlotKind, Symbol};

use crate::context::Context;
use crate::graph::{Dag, Node, NodeFlags, NodeId, Rewrite, Value};

/// How deep a pointer's sum is searched.
const MAX_DEPTH: u32 = 6;

/// Converts the nodes of `dag` that count bytes, and says whether there were any.
pub(crate) fn convert_addresses(dag: &mut Dag, cx: &Context, module: &Module) -> bool {
    let needs_work = |id: &NodeId| {
        let node = &dag[*id];
        (is_source(cx, node) || address_position(cx, node).is_some()) && !node.counts_words()
    };
    if !dag.live_nodes().iter().any(needs_work) {
        return false;
    }
    let mut rewrite = Rewrite::default();
    rewrite.begin(dag);
    let ty = cx.machine.address();
    let shift = cx.machine.address_shift();
    let sources = vec![Value::NONE; rewrite.old.node_count()];
    let mut converter = Converter {
        rewrite: &mut rewrite,
        dag,
        cx,
        module,
        ty,
        shift,
        sources,
        waiting: Vec::new(),
    };
    for id in converter.rewrite.old.ids() {
        if converter.rewrite.enter(id, converter.dag) {
            converter.visit(id);
        }
    }
    rewrite.finish(dag);
    true
}

/// Whether the machine has the value of `node` as a word address.
fn is_source(cx: &Context, node: &Node) -> bool {
    matches!(node.op, Op::frame_index | Op::global_address)
        || node.op == Op::copy_from_reg && is_stack_pointer(cx, node)
}

/// Which operand of `node` the machine takes as a word address.
fn address_position(cx: &Context, node: &Node) -> Option<usize> {
    match node.op {
        Op::copy_to_reg => is_stack_pointer(cx, node).then_some(0),
        Op::load_in | Op::store_in => None,
        op => op.address_operand(),
    }
}

fn is_stack_pointer(cx: &Context, copy: &Node) -> bool {
    copy.register() == cx.machine.target().frame.stack_pointer.into()
}

struct Converter<'a> {
    rewrite: &'a mut Rewrite,
    dag: &'a mut Dag,
    cx: &'a Context<'a>,
    module: &'a Module,
    ty: Ty,
    shift: u32,
    /// For each old node that is a source of pointers to data, its word address.
    sources: Vec<Value>,
    /// The sources whose pointers have not been made yet.
    waiting: Vec<NodeId>,
}

impl Converter<'_> {
    fn visit(&mut self, id: NodeId) {
        let old = &self.rewrite.old;
        let mut node = old[id];
        // A shift must neither come before the read of an argument, nor part two glued nodes.
        let computes = node.count > 0
            && !matches!(node.op, Op::copy_from_reg | Op::callseq_end | Op::global_address)
            && !(node.is_plain_load() && node.memory().invariant);
        if computes && old.glued_to(id).is_none() {
            for source in std::mem::take(&mut self.waiting) {
                self.pointer(source.value());
            }
        }
        let is_new = |is_wanted: bool| is_wanted && !node.counts_words();
        let position = address_position(self.cx, &node).filter(|_| is_new(true));
        let is_source = is_new(is_source(self.cx, &node));
        let mut operands = self.rewrite.old.operands(id).to_vec();
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand = if position == Some(index) {
                self.address(*operand)
            } else {
                self.pointer(*operand)
            };
        }
        if is_source || position.is_some() {
            node = node.counting_words();
        }
        let new = self.dag.add(node, &operands);
        self.rewrite.replace_node(id, new);
        if is_source && !self.is_code(id) {
            self.sources[id.index()] = new.value();
            self.rewrite.replace(id.value(), Value::NONE);
            self.waiting.push(id);
        }
    }

    fn is_code(&self, source: NodeId) -> bool {
        let old = &self.rewrite.old;
        if old[source].op != Op::global_address {
            return false;
        }
        let (symbol, _) = old[old[source].operand(0)].symbol();
        match self.cx.function.symbols[symbol.index()] {
            Symbol::Global(id) => {
                let global = self.module.global(id);
                matches!(global.kind, GlobalKind::Function(_)) || global.value_type.is_function()
            }
            Symbol::BlockAddress { .. } => true,
            _ => false,
        }
    }

    /// What the old `value` has become, with the same bits.
    fn pointer(&mut self, value: Value) -> Value {
        if self.rewrite.get(value) == Value::NONE {
            let start = self.sources[value.node().index()];
            let start = self.dag.with_number(Op::shl, start, self.shift.into());
            let pointer = self.dag.offset(start, self.byte_in_word(value));
            self.rewrite.replace(value, pointer);
        }
        self.rewrite.get(value)
    }

    /// How far into its word the pointer of an old source lies. Only a narrow argument's can.
    fn byte_in_word(&self, source: Value) -> i64 {
        let node = &self.rewrite.old[source];
        match (node.op == Op::frame_index)
            .then(|| self.cx.function.frame.slots[node.slot().index()].kind)
        {
            Some(SlotKind::Fixed(offset)) => offset.rem_euclid(1 << self.shift),
            _ => 0,
        }
    }

    fn source(&self, value: Value) -> Option<Value> {
        Some(self.sources[value.node().index()])
            .filter(|&it| it != Value::NONE && !value.is_token())
    }

    /// The variable part of an old sum, and its constant.
    fn split(&self, mut value: Value) -> (Value, i64) {
        let old = &self.rewrite.old;
        let mut offset = 0i64;
        for _ in 0..MAX_DEPTH {
            let node = &old[value];
            let Some(step) = is_sum(node).then(|| old.as_constant(node.operand(1))).flatten()
            else {
                break;
            };
            value = node.operand(0);
            offset = self.ty.wrap(offset.wrapping_add(step));
        }
        (value, offset)
    }

    /// The address of the word that the old `pointer` points into.
    fn address(&mut self, pointer: Value) -> Value {
        let unit = 1i64 << self.shift;
        let (base, offset) = self.split(pointer);
        if let Some(start) = self.rewrite.old.as_constant(base) {
            let bytes = start.wrapping_add(offset) as u64 & self.ty.mask();
            return self.dag.constant(self.ty, (bytes >> self.shift) as i64);
        }
        // A variable may be so large that an offset into it looks negative.
        let is_signed = offset >= 0 || self.rewrite.old[base].op != Op::global_address;
        if let Some(start) = self.source(base).filter(|_| is_signed) {
            return self.dag.offset(start, (offset + self.byte_in_word(base)) >> self.shift);
        }
        if (1..=LOWEST_POINTER as i64).contains(&offset) && offset % unit == 0 {
            let start = self.whole_address(base);
            return self.dag.offset(start, offset >> self.shift);
        }
        self.whole_address(pointer)
    }

    fn whole_address(&mut self, mut pointer: Value) -> Value {
        let old = &self.rewrite.old;
        // The shift does what this mask is for.
        if old[pointer].op == Op::and
            && old.as_constant(old[pointer].operand(1)) == Some(-1 << self.shift)
        {
            pointer = old[pointer].operand(0);
        }
        if let Some(address) = self.quotient(pointer, self.shift, MAX_DEPTH) {
            return self.dag.with_number(Op::and, address, (self.ty.mask() >> self.shift) as i64);
        }
        let pointer = self.pointer(pointer);
        self.dag.with_number(Op::srl, pointer, self.shift.into())
    }

    /// A value that gives the old `value` when it is shifted left by `shift`, if one can be had
    /// with no shift to the right.
    fn quotient(&mut self, value: Value, shift: u32, depth: u32) -> Option<Value> {
        if shift == 0 {
            return Some(self.pointer(value));
        } else if let Some(start) = self.source(value) {
            let rest = self.shift - shift;
            let is_whole = self.byte_in_word(value) == 0;
            return is_whole.then(|| self.shifted_left(start, rest));
        }
        let depth = depth.checked_sub(1)?;
        let old = &self.rewrite.old;
        let node = old[value];
        let divided = |number: i64| (number.trailing_zeros() >= shift).then_some(number >> shift);
        if let Some(number) = old.as_constant(value) {
            return Some(self.dag.constant(self.ty, divided(number)?));
        } else if node.count != 2 || node.op.is(OpTraits::CHAINED) || value.result() != 0 {
            return None;
        }
        let [x, y] = [node.operand(0), node.operand(1)];
        match (node.op, old.as_constant(y)) {
            (Op::add, _) if x == y => self.quotient(x, shift - 1, depth),
            (Op::shl, Some(amount)) => {
                match u32::try_from(amount).ok().filter(|&it| it < self.ty.bits())? {
                    amount if amount < shift => self.quotient(x, shift - amount, depth),
                    amount => {
                        let x = self.pointer(x);
                        Some(self.shifted_left(x, amount - shift))
                    }
                }
            }
            (Op::mul, Some(factor)) => {
                let factor = divided(factor)?;
                let x = self.pointer(x);
                Some(self.dag.with_number(Op::mul, x, factor))
            }
            (op, _) if op == Op::sub || is_sum(&node) => {
                let x = self.quotient(x, shift, depth)?;
                let y = self.quotient(y, shift, depth)?;
                Some(self.dag.binary(if op == Op::sub { op } else { Op::add }, x, y))
            }
            _ => None,
        }
    }

    fn shifted_left(&mut self, x: Value, amount: u32) -> Value {
        if amount == 0 { x } else { self.dag.with_number(Op::shl, x, amount.into()) }
    }
}

fn is_sum(node: &Node) -> bool {
    node.op == Op::add || node.op == Op::or && node.flags.contains(NodeFlags::DISJOINT)
}
