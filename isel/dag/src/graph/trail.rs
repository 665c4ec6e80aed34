//! Which IR values the nodes of a DAG hold, while values are [tracked](dagsmith_mir::tracking).
//!
//! The builder says so for the nodes that it has made. Each later phase has a table of what the old
//! nodes have become, and that carries the trail forward, so no rule or legalizer knows of it. The
//! table is exact in the bits of the old type: a rule that is right for only some users makes a new
//! node for those.

use dagsmith_desc::Op;
use dagsmith_ir as ir;
use dagsmith_mir::Origin;
use dagsmith_mir::tracking::{Detail, Source};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::{Dag, NodeFlags, NodeId, Rewrite, Value};

/// A node that is gone is traced into no more users than this.
const MAX_HOSTS: usize = 8;
/// A node stands for no more instructions than this, beside its origin.
pub(crate) const MAX_GUESTS: usize = 32;

/// Some bits of an IR value, as a [`Binding`](dagsmith_mir::tracking::Binding) has them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub value: ir::Value,
    pub offset: u32,
    pub bits: u32,
}

#[derive(Debug)]
pub(crate) struct Trail {
    pub detail: Detail,
    /// The results that hold a piece in their low bits.
    pub held: Vec<(Value, Piece)>,
    /// The pieces that have turned out to need no register.
    pub settled: Vec<(Source, Piece)>,
    /// The IR instructions whose work a node does beside that of its origin.
    pub guests: Vec<(NodeId, Origin)>,
    /// The values that the DAG only reads, from the registers of a phi or of another block.
    pub imports: FxHashSet<ir::Value>,
}

impl Trail {
    pub fn new(detail: Detail) -> Trail {
        let imports = FxHashSet::default();
        Trail { detail, held: Vec::new(), settled: Vec::new(), guests: Vec::new(), imports }
    }

    /// Records that `node` of `dag` holds `piece`.
    #[inline]
    pub fn hold(&mut self, dag: &Dag, node: Value, piece: Piece) {
        let source = match dag[node].op {
            Op::constant | Op::float_constant => Source::Constant(dag[node].number()),
            Op::frame_index => Source::Address(dag[node].slot()),
            Op::undef => return,
            _ => return self.held.push((node, piece)),
        };
        self.settled.push((source, piece));
    }

    /// Goes from the old nodes of `rewrite` to those of `dag`.
    #[cold]
    pub(super) fn forward(&mut self, rewrite: &Rewrite, dag: &Dag) {
        if self.detail == Detail::Lineage {
            self.forward_guests(rewrite, dag);
        }
        let before = self.held.len();
        for index in 0..before {
            let (old, piece) = self.held[index];
            let new = rewrite.get(old);
            if new == Value::NONE {
                continue;
            }
            // A pair gets a register only if something needs it whole.
            let is_joined = dag[new].op == Op::build_parts && dag[new].ty.is_int();
            if !is_joined {
                self.hold(dag, new, piece);
            }
            if !is_joined && (dag[new].op != Op::make_pair || rewrite.old[old].op == Op::make_pair)
            {
                continue;
            }
            let mut start = 0;
            for &part in dag.operands(new.node()) {
                let width = dag.ty(part).bits();
                let bits = piece.bits.saturating_sub(start).min(width);
                if bits > 0 || piece.bits == 0 {
                    self.hold(dag, part, Piece { offset: piece.offset + start, bits, ..piece });
                }
                start += width;
            }
        }
        self.held.drain(..before);
    }

    /// What each node of `dag` stands for: its origin, its guests and the values that it computes.
    pub fn credits(&self, dag: &Dag) -> Vec<SmallVec<[Origin; 2]>> {
        let mut credits: Vec<_> = dag.nodes.iter().map(|node| smallvec![node.origin]).collect();
        let (read, computed): (Vec<_>, Vec<_>) =
            self.held.iter().partition(|(_, piece)| self.imports.contains(&piece.value));
        // Cutting an import to size is no work of the instruction that happens to need it first.
        for &(node, _) in read.into_iter().filter(|it: &&(Value, _)| !it.0.is_token()) {
            credits[node.node().index()] = smallvec![Origin::NONE];
        }
        let held =
            computed.into_iter().map(|&(node, piece)| (node.node(), Origin::of(piece.value)));
        for (id, origin) in held.chain(self.guests.iter().copied()) {
            let own: &mut SmallVec<_> = &mut credits[id.index()];
            if own.len() <= MAX_GUESTS && !own.contains(&origin) {
                own.push(origin);
            }
        }
        credits
    }

    /// The work of an old node goes to what it has become, or if that is dead, to its users.
    fn forward_guests(&mut self, rewrite: &Rewrite, dag: &Dag) {
        let old = &rewrite.old;
        let credits = self.credits(old);
        self.guests.clear();
        let mut uses = Vec::new();
        dag.count_uses(&mut uses);
        let mut hosts: Vec<SmallVec<[NodeId; 2]>> = vec![SmallVec::new(); old.node_count()];
        for id in old.ids().rev().filter(|&id| rewrite.is_live(id)) {
            let results = [id.value(), id.second(), id.chain()].map(|result| rewrite.get(result));
            let gives_value = rewrite.uses(id) > 0;
            let stays = |new: &Value| {
                uses.get(new.node().index()).is_some_and(|uses| match gives_value {
                    true => !new.is_token() && uses.count() > 0,
                    false => uses.is_live(),
                }) && does_work(dag, new.node())
            };
            let own = match results.iter().find(|new| stays(new)) {
                Some(new) => smallvec![new.node()],
                None if old[id].op == Op::store => {
                    let address = rewrite.get(old[id].operand(1));
                    covering_store(dag, rewrite.get(id.chain()), address).into_iter().collect()
                }
                None => std::mem::take(&mut hosts[id.index()]),
            };
            for &host in own.iter().filter(|_| does_work(old, id)) {
                let guests = credits[id.index()].iter().filter(|&&it| it != dag[host].origin);
                self.guests.extend(guests.map(|&guest| (host, guest)));
            }
            for operand in old.operands(id).iter().filter(|operand| !operand.is_token()) {
                let known = &mut hosts[operand.node().index()];
                known.extend(own.iter().copied());
                known.sort_unstable();
                known.dedup();
                known.truncate(MAX_HOSTS);
            }
        }
    }
}

/// The first store after `chain` that writes `address`. It does the work of a store there that was
/// dropped, since it was merged into this one or is overwritten by it.
fn covering_store(dag: &Dag, chain: Value, address: Value) -> Option<NodeId> {
    if chain == Value::NONE || address == Value::NONE {
        return None;
    }
    let split = |address: Value| {
        let sum = &dag[address];
        let adds = sum.op == Op::add || sum.op == Op::or && sum.flags.contains(NodeFlags::DISJOINT);
        match adds.then(|| dag.as_constant(sum.operand(1))).flatten() {
            Some(offset) => (sum.operand(0), offset),
            None => (address, 0),
        }
    };
    let (base, offset) = split(address);
    let mut later = dag.ids().skip(chain.node().index()).filter(|&id| dag[id].op == Op::store);
    later.find(|&id| {
        let (own_base, start) = split(dag[id].operand(1));
        own_base == base && (0..dag[id].suffix.bytes().into()).contains(&offset.wrapping_sub(start))
    })
}

/// Whether a node is more than a name for something. The origin of a name is whoever needed it first.
pub(crate) fn does_work(dag: &Dag, id: NodeId) -> bool {
    match dag[id].op {
        Op::copy_from_reg => !dag[id].register().is_virtual(),
        Op::token_factor => false,
        _ => !dag.operands(id).is_empty(),
    }
}
