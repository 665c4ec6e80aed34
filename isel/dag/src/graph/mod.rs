//! The SelectionDAG of one block.
//!
//! # The problem
//!
//! A block's instructions stand in one order, but most of that order is an accident. Selection
//! wants to see only what must hold: which operation needs which value, and which accesses to
//! memory must not pass each other.
//!
//! # The idea
//!
//! A node is an operation, and an edge is a dependence of one of three kinds.
//!
//! - A *value* is data, with a type.
//! - A *chain* orders side effects. A store takes the chains of the loads before it, and later
//!   accesses take the store's. A `token_factor` joins several chains into one.
//! - *Glue* keeps two nodes next to each other, as a copy into an argument register and its call.
//!
//! ```text
//! %x = load i64, ptr %p        t2: i64,ch = load t0, t1
//! %y = lshr i64 %x, 32         t3: i64 = srl t2, Constant:i64<32>
//! store i64 0, ptr %q          t5: ch = store t2:1, Constant:i64<0>, t4
//! ```
//!
//! The store does not use `%x`, but it may overwrite it, so it takes the load's chain `t2:1`. The
//! shift is free to run before the store or after it.
//!
//! Nodes live in one array, the arena, and name each other by index. Equal nodes are shared as they
//! are made. There are no use lists: a phase writes a new arena from the old one ([`Rewrite`]).
//!
//! # Invariants
//!
//! [`verify`] checks these after each phase.
//!
//! - A node stands after its operands, so the arena is one valid order to run the nodes in. Any
//!   other order that the edges allow is as good, and [`shuffle`] tries them.
//! - Two accesses that may conflict are joined by a path.
//! - Only constants stand between glued nodes.
//! - A call sequence holds nothing that may itself become a call.
//! - The reads of the block's live-in registers come first.

mod construct;
pub(crate) mod known_bits;
pub(crate) mod legality;
mod node;
mod pairs;
mod parts;
mod rewrite;
pub(crate) mod shuffle;
pub(crate) mod trail;
mod usage;
pub(crate) mod vector;
pub(crate) mod verify;

use std::ops::{Index, Range};

use dagsmith_desc::{Op, OpTraits, RegSet, Ty};
use dagsmith_mir::{BlockId, InstFlags, Operand, Origin, Register, SlotId, SymbolId};

pub(crate) use self::legality::Legality;
use self::node::SiteId;
pub use self::node::{Memory, Node, NodeFlags, NodeId, Value};
pub(crate) use self::parts::Parts;
pub(crate) use self::rewrite::Rewrite;
pub(crate) use self::usage::{NodeUses, Usage};

/// The SelectionDAG of one block.
#[derive(Default, Debug)]
#[doc(alias = "SelectionDAG")]
pub struct Dag {
    pub(crate) nodes: Vec<Node>,
    pub(crate) pool: Vec<Value>,
    /// The last chain of the block. What it does not depend on is dead.
    pub root: Option<Value>,
    /// The origin that new nodes get.
    pub origin: Option<Origin>,
    /// Tables that payloads index, which last from phase to phase.
    pub(crate) tables: SideTables,
    /// Open addressing. An entry is a node's index plus `epoch`; smaller ones are empty.
    buckets: Vec<u32>,
    bucket_mask: usize,
    epoch: u32,
}

#[derive(Default, Debug)]
pub(crate) struct SideTables {
    pub words: Vec<u64>,
    pub sites: Vec<(Range<usize>, InstFlags)>,
    pub site_operands: Vec<Operand>,
    pub exit: Option<Exit>,
    /// Present from the first vector type until vectors are legalized.
    pub vectors: Option<Box<vector::VectorTables>>,
    /// Present while values are tracked.
    pub trail: Option<Box<trail::Trail>>,
}

/// How control leaves a block after the DAG's root, unless the root always leaves it.
///
/// It is a field and not a node, since no phase has anything to do to it: the target names its
/// jump. Graphs draw a jump as a `br` on the root.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exit {
    /// The block that it jumps to; `None` for `unreachable`.
    pub target: Option<BlockId>,
    pub origin: Origin,
}

const FIRST_BUCKETS: usize = 128;

impl Dag {
    /// The chain with which a block starts.
    pub const ENTRY: Value = Value(2);

    /// Empties the DAG for a new block, in constant time.
    pub fn clear(&mut self) {
        self.tables.words.clear();
        self.tables.sites.clear();
        self.tables.site_operands.clear();
        self.tables.exit = None;
        self.tables.vectors = None;
        self.tables.trail = None;
        self.clear_nodes();
    }

    #[inline(always)]
    pub(crate) fn clear_nodes(&mut self) {
        self.resize_buckets(FIRST_BUCKETS);
        self.nodes.clear();
        self.pool.clear();
        self.nodes.push(Node::new(Op::entry_token, Ty::none));
        self.root = None;
    }

    /// Moves the nodes to `other`, and keeps the hash table, which is in the cache. This DAG is
    /// cleared before it is used again.
    pub(crate) fn hand_over(&mut self, other: &mut Dag) {
        self.drop_index();
        other.drop_index();
        std::mem::swap(&mut self.nodes, &mut other.nodes);
        std::mem::swap(&mut self.pool, &mut other.pool);
        std::mem::swap(&mut self.tables, &mut other.tables);
        other.root = self.root;
        other.origin = self.origin;
    }

    /// Trades hash tables with `other`, so that the next sweep has the one that is in the cache.
    pub(crate) fn trade_tables(&mut self, other: &mut Dag) {
        self.drop_index();
        other.drop_index();
        std::mem::swap(&mut self.buckets, &mut other.buckets);
        std::mem::swap(&mut self.epoch, &mut other.epoch);
    }

    /// Leaves a hash table so small that it is filled anew if another node is shared.
    #[inline]
    fn drop_index(&mut self) {
        self.resize_buckets(1);
    }

    /// The number of nodes, dead ones included.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, operands first.
    #[inline]
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The operands of a node: values, then chains, then glue.
    #[inline]
    pub fn operands(&self, id: NodeId) -> &[Value] {
        let node = &self.nodes[id.index()];
        match node.count as usize {
            count @ 0..=3 => &node.operands[..count],
            count => &self.pool[node.operands[0].0 as usize..][..count],
        }
    }

    /// The type of a result.
    #[inline]
    pub fn ty(&self, value: Value) -> Ty {
        let node = &self[value];
        if value.result() == 0 {
            return node.ty;
        }
        std::hint::cold_path();
        [node.suffix, Ty::ch, Ty::glue][value.result() - 1]
    }

    /// The chains that a node takes.
    pub(crate) fn chains(&self, id: NodeId) -> impl Iterator<Item = Value> {
        self.operands(id).iter().copied().filter(|operand| operand.is_chain())
    }

    /// The node to which `id` is glued, which runs just before it.
    pub(crate) fn glued_to(&self, id: NodeId) -> Option<NodeId> {
        self.operands(id).last().filter(|operand| operand.is_glue()).map(|glue| glue.node())
    }

    /// Whether a node reads one of `live_ins`, the registers with which the block starts.
    pub(crate) fn reads_live_in(&self, id: NodeId, live_ins: RegSet) -> bool {
        let node = &self[id];
        node.op == Op::copy_from_reg
            && self.operands(id) == [Dag::ENTRY]
            && node.register().physical().is_some_and(|reg| live_ins.contains(reg))
    }

    /// Whether a node is needed even if its values are not.
    #[inline]
    pub(crate) fn has_effect(&self, id: NodeId) -> bool {
        let node = &self[id];
        if node.op.is(OpTraits::CHAINED) {
            node.op != Op::copy_from_reg && !node.is_plain_load()
        } else {
            node.op == Op::intrinsic && self.operands(id).iter().any(|operand| operand.is_token())
        }
    }

    /// The live nodes, operands first.
    pub(crate) fn live_nodes(&self) -> Vec<NodeId> {
        let mut uses = Vec::new();
        self.count_uses(&mut uses);
        self.ids().filter(|id| uses[id.index()].is_live()).collect()
    }

    /// For each node, whether the root reaches it through chains alone.
    ///
    /// Any other chain is *private*: it belongs to a library call without side effects, or to the
    /// accesses to a scratch slot, and stays only while something uses the value at its end.
    pub(crate) fn root_chain(&self) -> Vec<bool> {
        let mut reached = vec![false; self.node_count()];
        reached[self.root.unwrap_or(Dag::ENTRY).node().index()] = true;
        for id in self.ids().rev() {
            if reached[id.index()] {
                for chain in self.chains(id) {
                    reached[chain.node().index()] = true;
                }
            }
        }
        reached
    }

    /// The value of a `constant` node, sign-extended.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<i64> {
        let node = &self[value];
        (node.op == Op::constant).then_some(node.payload)
    }

    /// Adds `node` with `operands`, of which there are at most 65,535, or finds an equal node.
    #[inline(always)]
    pub fn add(&mut self, node: Node, operands: &[Value]) -> NodeId {
        let node = self.attach(node, operands);
        if is_shareable(&node) { self.share(&node) } else { self.push(node) }
    }

    /// Adds `node` with `operands` even if an equal node exists.
    #[inline(always)]
    pub(crate) fn add_unshared(&mut self, node: Node, operands: &[Value]) -> NodeId {
        let node = self.attach(node, operands);
        self.push(node)
    }

    #[inline(always)]
    fn attach(&mut self, mut node: Node, operands: &[Value]) -> Node {
        node.origin = self.origin.unwrap_or(Origin::NONE);
        node.count = operands.len() as u16;
        node.operands = if operands.len() <= 3 {
            let at = |index: usize| *operands.get(index).unwrap_or(&Value::NONE);
            [at(0), at(1), at(2)]
        } else {
            [self.pool_operands(operands), Value::NONE, Value::NONE]
        };
        node
    }

    #[inline(never)]
    fn pool_operands(&mut self, operands: &[Value]) -> Value {
        assert!(operands.len() <= u16::MAX.into(), "wide operand lists are built in chunks");
        let start = Value(self.pool.len() as u32);
        self.pool.extend_from_slice(operands);
        start
    }

    #[inline]
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() as u32 - 1)
    }

    fn share(&mut self, node: &Node) -> NodeId {
        self.find_or_push(*node)
    }

    #[inline(always)]
    fn find_or_push(&mut self, node: Node) -> NodeId {
        if self.nodes.len() * 2 > self.bucket_mask {
            self.grow_buckets();
        }
        let mut at = hash(&node) & self.bucket_mask;
        while let Some(index) = self.buckets[at].checked_sub(self.epoch) {
            let equal = &mut self.nodes[index as usize];
            if (equal.op, equal.ty, equal.suffix, equal.payload, equal.operands)
                == (node.op, node.ty, node.suffix, node.payload, node.operands)
            {
                equal.flags &= node.flags;
                return NodeId(index);
            }
            at = (at + 1) & self.bucket_mask;
        }
        self.buckets[at] = self.epoch + self.nodes.len() as u32;
        self.push(node)
    }

    /// Empties the hash table by moving the epoch past every entry.
    fn resize_buckets(&mut self, size: usize) {
        self.epoch += self.nodes.len() as u32 + 1;
        if self.epoch > u32::MAX / 2 {
            self.buckets.clear();
            self.epoch = 1;
        }
        if self.buckets.len() < size {
            self.buckets.resize(size, 0);
        }
        self.bucket_mask = size - 1;
    }

    #[inline(never)]
    #[cold]
    fn grow_buckets(&mut self) {
        self.resize_buckets((self.nodes.len() * 8).next_power_of_two());
        for (index, node) in self.nodes.iter().enumerate().filter(|(_, node)| is_shareable(node)) {
            let mut at = hash(node) & self.bucket_mask;
            while self.buckets[at] >= self.epoch {
                at = (at + 1) & self.bucket_mask;
            }
            self.buckets[at] = self.epoch + index as u32;
        }
    }

    /// The value of an operator without suffix or payload. A constant operand goes second where it may.
    #[inline]
    pub fn op(&mut self, op: Op, ty: Ty, operands: &[Value]) -> Value {
        if let &[x, y] = operands
            && self[x].op == Op::constant
            && let Some(swapped) = op.swapped()
        {
            return self.add(Node::new(swapped, ty), &[y, x]).value();
        }
        self.add(Node::new(op, ty), operands).value()
    }

    /// The integer `value`, cut or sign-extended to `ty`.
    #[inline(never)]
    pub fn constant(&mut self, ty: Ty, value: i64) -> Value {
        let origin = self.origin.unwrap_or(Origin::NONE);
        let node = Node { origin, payload: ty.wrap(value), ..Node::new(Op::constant, ty) };
        self.find_or_push(node).value()
    }

    /// A constant of more than 64 bits from its words, lowest first.
    pub fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> Value {
        let start = self.tables.words.len();
        self.tables.words.extend(
            words.iter().copied().chain(std::iter::repeat(0)).take(ty.bits().div_ceil(64) as usize),
        );
        self.leaf(Op::wide_constant, ty, start as i64)
    }

    /// The words of a `wide_constant` node, lowest first.
    pub fn words(&self, node: &Node) -> &[u64] {
        &self.tables.words[node.payload as usize..][..node.ty.bits().div_ceil(64) as usize]
    }

    /// A node without operands.
    #[inline]
    pub fn leaf(&mut self, op: Op, ty: Ty, payload: i64) -> Value {
        self.add(Node::new(op, ty).with_payload(payload), &[]).value()
    }

    /// A symbol as the operand of an address operator or a call.
    pub fn symbol(&mut self, symbol: SymbolId, offset: i32) -> Value {
        self.leaf(Op::symbol, Ty::none, i64::from(offset) << 32 | i64::from(symbol.0))
    }

    /// A block as the operand of a branch.
    pub fn block(&mut self, block: BlockId) -> Value {
        self.add_unshared(Node::new(Op::block, Ty::none).with_payload(block.0.into()), &[]).value()
    }

    /// The address of a stack slot.
    pub fn frame_index(&mut self, pointer: Ty, slot: SlotId) -> Value {
        self.leaf(Op::frame_index, pointer, slot.0.into())
    }

    /// The value of a virtual register that another block defines.
    pub fn virtual_reg(&mut self, ty: Ty, reg: Register) -> Value {
        self.add(Node::new(Op::copy_from_reg, ty).with_register(reg), &[Dag::ENTRY]).value()
    }

    /// A load of `ty`.
    pub fn load(&mut self, ty: Ty, address: Value, chain: Value, memory: Memory) -> NodeId {
        self.add(Node::new(Op::load, ty).with_suffix(ty).with_memory(memory), &[address, chain])
    }

    /// The chain after storing the low bits of `value` that `stored` names.
    pub fn store(
        &mut self,
        stored: Ty,
        value: Value,
        address: Value,
        chain: Value,
        memory: Memory,
    ) -> Value {
        let node = Node::new(Op::store, Ty::none).with_suffix(stored).with_memory(memory);
        self.add(node, &[value, address, chain]).chain()
    }

    /// A chain that follows all of `chains`.
    pub fn token_factor(&mut self, chains: &[Value]) -> Value {
        const MAX_OPERANDS: usize = 1024;
        match chains {
            [] => Dag::ENTRY,
            [only] => *only,
            _ if chains.len() <= MAX_OPERANDS => {
                self.add(Node::new(Op::token_factor, Ty::none), chains).chain()
            }
            _ => {
                let groups: Vec<_> =
                    chains.chunks(MAX_OPERANDS).map(|group| self.token_factor(group)).collect();
                self.token_factor(&groups)
            }
        }
    }

    /// Records that the machine instruction of a call, a return or inline assembly gets `operands`
    /// after its declared ones, and `flags`.
    pub fn new_site(&mut self, operands: &[Operand], flags: InstFlags) -> SiteId {
        let start = self.tables.site_operands.len();
        self.tables.site_operands.extend_from_slice(operands);
        self.tables.sites.push((start..start + operands.len(), flags));
        SiteId(self.tables.sites.len() as u32 - 1)
    }

    /// What [`Dag::new_site`] recorded for `node`.
    pub fn site(&self, node: &Node) -> (&[Operand], InstFlags) {
        let (range, flags) = self.site_range(node);
        (&self.tables.site_operands[range], flags)
    }

    /// Where the operands of [`Dag::site`] are in the side tables, and its flags.
    #[inline]
    pub(crate) fn site_range(&self, node: &Node) -> (Range<usize>, InstFlags) {
        self.tables.sites[node.site().0 as usize].clone()
    }
}

/// Whether two nodes that look alike are the same value.
#[inline(always)]
fn is_shareable(node: &Node) -> bool {
    if !node.op.is(OpTraits::CHAINED) {
        node.count <= 3 && !matches!(node.op, Op::machine | Op::intrinsic | Op::token_factor)
    } else if matches!(node.op, Op::load | Op::extload | Op::sextload | Op::zextload) {
        // The combiner finds the other loads that repeat.
        node.memory().invariant && !node.memory().volatile
    } else {
        node.op == Op::copy_from_reg
            && node.register().is_virtual()
            && node.count == 1
            && node.operands[0] == Dag::ENTRY
    }
}

/// Both halves of one wide product, so that every bit of the node reaches the low bits.
#[inline]
fn hash(node: &Node) -> usize {
    let [a, b, c] = node.operands;
    let head = node.op as u64 | u64::from(node.ty.code()) << 8 | u64::from(c.0) << 24;
    let first = (u64::from(a.0) | u64::from(b.0) << 32) ^ 0x9e37_79b9_7f4a_7c15;
    let second = head.rotate_left(12) ^ node.payload as u64 ^ 0xd1b5_4a32_d192_ed03;
    let product = u128::from(first) * u128::from(second);
    ((product >> 64) as u64 ^ product as u64) as usize
}

impl Index<NodeId> for Dag {
    type Output = Node;
    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<Value> for Dag {
    type Output = Node;
    #[inline]
    fn index(&self, value: Value) -> &Node {
        &self[value.node()]
    }
}
