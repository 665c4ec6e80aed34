//! Checks that any two accesses that may conflict are joined by a path.
//!
//! Each node gets a mask of the latest accesses that it depends on, by value or by chain. That keeps
//! the check linear, at the price of comparing an access with only [`WINDOW`] earlier ones.

use dagsmith_desc::{Op, OpTraits};
use dagsmith_mir::SlotKind;

use super::{Fault, FoldedLoad, Subject, require};
use crate::graph::{Dag, NodeFlags, NodeId, Value};

/// How many earlier accesses each one is compared with.
const WINDOW: usize = u128::BITS as usize;

/// A node that reads or writes memory.
#[derive(Clone, Copy)]
struct Access {
    node: NodeId,
    /// It writes, or must keep its order as if it did.
    writes: bool,
    /// It is on a [private chain](Dag::root_chain).
    is_private: bool,
    /// `None` for one that may touch any memory, such as a call.
    bytes: Option<Bytes>,
}

#[derive(Clone, Copy)]
struct Bytes {
    /// `None` for a constant address.
    base: Option<Value>,
    offset: i64,
    size: i64,
}

/// The accesses that a node depends on. Bit 0 of `mask` stands for access number `count - 1`.
#[derive(Clone, Copy, Default)]
struct Ancestors {
    mask: u128,
    count: usize,
}

impl Ancestors {
    /// The mask, once there are `count` accesses.
    fn as_of(self, count: usize) -> u128 {
        self.mask.unbounded_shl((count - self.count) as u32)
    }
}

pub(super) fn check_order(subject: &Subject, live: &[NodeId]) -> Result<(), Fault> {
    let dag = subject.dag;
    let root_chain = dag.root_chain();
    let mut is_private = vec![false; dag.node_count()];
    let mut ancestors = vec![Ancestors::default(); dag.node_count()];
    let mut accesses: Vec<Access> = Vec::new();
    for &id in live {
        let count = accesses.len();
        let inherited = dag.operands(id).iter().map(|it| ancestors[it.node().index()].as_of(count));
        let mask = inherited.fold(0, |all, mask| all | mask);
        ancestors[id.index()] = Ancestors { mask, count };
        // A load that has merely dropped out of the root's chain still reads shared memory.
        is_private[id.index()] = !root_chain[id.index()]
            && (dag.has_effect(id) || dag.chains(id).any(|it| is_private[it.node().index()]));

        let Some(access) = Access::of(subject, id, is_private[id.index()]) else { continue };
        if let Some(bytes) = access.bytes.filter(|_| access.is_private && access.writes) {
            require(is_on_stack(subject, bytes), id, "writes shared memory off the root's chain")?;
        }
        for (age, earlier) in accesses.iter().rev().take(WINDOW).enumerate() {
            if mask >> age & 1 == 0 && may_conflict(subject, earlier, &access) {
                let other = dag[earlier.node].op.name();
                let message = format!("is not ordered after a `{other}` that it may conflict with");
                return Err(Fault { node: id, message });
            }
        }
        accesses.push(access);
        ancestors[id.index()] = Ancestors { mask: mask << 1 | 1, count: count + 1 };
    }
    subject.folded_loads.iter().try_for_each(|&folded| check_folded(subject, &accesses, folded))
}

/// A folded load passes no access that it may conflict with.
fn check_folded(subject: &Subject, accesses: &[Access], folded: FoldedLoad) -> Result<(), Fault> {
    let Ok(position) = accesses.binary_search_by_key(&folded.load, |it| it.node) else {
        return Ok(());
    };
    let mut passed = accesses[position + 1..].iter().take_while(|it| it.node < folded.user);
    let conflicts = passed.any(|other| may_conflict(subject, &accesses[position], other));
    require(!conflicts, folded.load, "is folded into a user past a write")
}

impl Access {
    fn of(subject: &Subject, id: NodeId, is_private: bool) -> Option<Access> {
        let dag = subject.dag;
        let node = &dag[id];
        let touches_any =
            matches!(node.op, Op::call | Op::tail_call | Op::inline_asm | Op::intrinsic)
                || node.op.is(OpTraits::READS) && node.op.is(OpTraits::WRITES);
        if touches_any && dag.has_effect(id) {
            return Some(Access { node: id, writes: true, is_private, bytes: None });
        }
        node.op.is(OpTraits::READS | OpTraits::WRITES).then_some(())?;
        let shift = if node.counts_words() { subject.machine.address_shift() } else { 0 };
        let bytes = node.op.address_operand().map(|position| {
            let (base, offset) = split_address(dag, dag.operands(id)[position]);
            Bytes { base, offset, size: (dag.bits(node.suffix).div_ceil(8) >> shift) as i64 }
        });
        let access = Access { node: id, writes: dag.has_effect(id), is_private, bytes };
        (!node.memory().invariant).then_some(access)
    }
}

/// The variable part of an address, and the constant part.
fn split_address(dag: &Dag, mut address: Value) -> (Option<Value>, i64) {
    /// Longer runs of sums come from the program, and not from the pieces of one access.
    const MAX_SUMS: usize = 8;
    let mut offset = 0i64;
    for _ in 0..MAX_SUMS {
        let node = &dag[address];
        let is_sum =
            node.op == Op::add || node.op == Op::or && node.flags.contains(NodeFlags::DISJOINT);
        if let Some(constant) = dag.as_constant(address) {
            return (None, offset.wrapping_add(constant));
        }
        let Some(step) = is_sum.then(|| dag.as_constant(node.operand(1))).flatten() else { break };
        address = node.operand(0);
        offset = offset.wrapping_add(step);
    }
    (Some(address), offset)
}

/// The number of the slot that `base` points into, if it is that slot's address plus an index.
fn slot_of(dag: &Dag, base: Value, depth: u32) -> Option<usize> {
    let node = &dag[base];
    match node.op {
        Op::frame_index => Some(node.slot().index()),
        Op::add | Op::sub | Op::or | Op::and | Op::shl | Op::srl | Op::trunc | Op::anyext
            if depth < 6 =>
        {
            dag.operands(base.node()).iter().find_map(|&term| slot_of(dag, term, depth + 1))
        }
        _ => None,
    }
}

/// Whether `bytes` lie in a slot, or among the arguments of a call.
fn is_on_stack(subject: &Subject, bytes: Bytes) -> bool {
    let dag = subject.dag;
    let stack_pointer = subject.machine.target().frame.stack_pointer;
    bytes.base.is_some_and(|base| {
        slot_of(dag, base, 0).is_some()
            || dag[base].op == Op::copy_from_reg && dag[base].register() == stack_pointer.into()
    })
}

fn may_conflict(subject: &Subject, a: &Access, b: &Access) -> bool {
    let dag = subject.dag;
    if !(a.writes || b.writes) || a.is_private != b.is_private {
        return false;
    }
    let (Some(x), Some(y)) = (a.bytes, b.bytes) else { return !a.is_private };
    let distance = subject.machine.pointer().wrap(y.offset.wrapping_sub(x.offset));
    let overlap = -y.size < distance && distance < x.size;
    let [first, second] = [a, b].map(|access| &dag[access.node]);
    // One access may be cut into pieces, whose addresses the combiner may rewrite apart.
    // Pieces that rewrite their words wait for one another, and so differ in their chains.
    let are_pieces =
        || dag.chains(a.node).eq(dag.chains(b.node)) || !subject.machine.accesses_bytes(Op::store);
    if first.origin == second.origin && are_pieces() {
        return x.base == y.base && overlap && first.op.is(OpTraits::WRITES);
    } else if first.memory().volatile && second.memory().volatile {
        return true;
    } else if x.base == y.base {
        return overlap;
    }
    let is_own =
        |&slot: &usize| !matches!(subject.function.frame.slots[slot].kind, SlotKind::Fixed(_));
    match [x, y].map(|bytes| slot_of(dag, bytes.base?, 0).filter(is_own)) {
        [Some(one), Some(other)] => one == other,
        _ => !a.is_private,
    }
}
