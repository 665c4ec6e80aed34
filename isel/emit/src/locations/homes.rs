//! Variables that live in memory, and when that does not hold their value.
//!
//! Most variables that live in memory are there all the time, and need no events. One with a *home*
//! in memory has events if that may ever hold something else:
//!
//! - The optimiser has deleted or moved one of its stores. The store and the `#dbg_assign` that it
//!   belongs to have one id, and memory is right only once both have been passed.
//! - Selection has dropped or merged one of its stores, or one is in a delay slot, which leaves a
//!   [`Gap`].
//! - Its slot is shared, so it is there only between the markers of its lifetime.

use std::ops::Range;

use dagsmith_ir::debug::{DebugOperand, DebugRecord, RecordKind};
use dagsmith_ir::{Block, MetaId, Op, Value};
use dagsmith_mir::Origin;
use gimli::constants::DW_OP_plus_uconst;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::variables::{
    Content, MAX_ATOMS, Reader, Records, Variables, contains, in_memory, overlap,
};

/// An address, as an offset from a value that is no constant offset from another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Home {
    pub root: Value,
    pub offset: i64,
}

/// The instructions of a block before which the memory at some root lacks a store.
#[derive(Clone, Debug)]
pub(super) struct Gap {
    pub block: Block,
    pub indices: Range<u32>,
}

/// What instructions do to memory, as far as variables care.
#[derive(Default)]
pub(super) struct Accesses {
    /// The instructions that have each id.
    pub tagged: FxHashMap<MetaId, SmallVec<[Value; 1]>>,
    /// For each root of a home, the instructions that store to it or are given its address.
    pub of_root: FxHashMap<Value, Vec<Value>>,
}

impl Reader<'_> {
    /// The value and the constant that `address` is the sum of.
    fn split_address(&self, mut address: Value) -> Home {
        let mut offset = 0i64;
        for _ in 0..8 {
            let is_step = matches!(self.body.op(address), Some(Op::GetElementPtr { .. }))
                && self.body.ty(address).is_pointer();
            let step = is_step.then(|| self.body.gep_offset(self.module.types(), address));
            let Some(step) = step.flatten() else { break };
            offset = offset.wrapping_add(step);
            address = self.body.operands(address)[0];
        }
        Home { root: address, offset }
    }

    /// The object that `address` points into, through offsets of any kind.
    fn root_of(&self, mut address: Value) -> Value {
        for _ in 0..8 {
            if !matches!(self.body.op(address), Some(Op::GetElementPtr { .. })) {
                break;
            }
            address = self.body.operands(address)[0];
        }
        address
    }

    /// Where `record` says that the first byte of its variable is.
    pub fn home_of(&self, record: &DebugRecord) -> Option<Home> {
        let (address, expression) = match record.kind {
            RecordKind::Declare => (self.body.record_operands(record).next()?, record.expression),
            _ => self.body.assignment(record).map(|it| (it.address, it.expression))?,
        };
        let DebugOperand::Value(address) = address else { return None };
        let extra = match *self.body.expression(expression) {
            [] => 0,
            [op, offset] if op == DW_OP_plus_uconst.0.into() => offset as i64,
            _ => return None,
        };
        let start = record.fragment.map_or(0, |fragment| fragment.offset);
        let Home { root, offset } = self.split_address(address);
        let offset = offset.wrapping_add(extra).wrapping_sub((start / 8).into());
        (start.is_multiple_of(8) && !self.body.is_deleted(root)).then_some(Home { root, offset })
    }

    /// The first home that a record names. A variable that is cut up has others, for other fragments.
    pub fn home(&self, records: &Records) -> Option<Home> {
        records.iter().find_map(|(_, record)| self.home_of(record))
    }

    pub fn accesses(
        &self,
        homes: &[Option<Home>],
        gaps: &mut FxHashMap<Value, Vec<Gap>>,
    ) -> Accesses {
        let body = self.body;
        let mut accesses = Accesses::default();
        accesses.of_root.extend(homes.iter().flatten().map(|home| (home.root, Vec::new())));
        let tracker = self.locator.function().tracker.iter();
        let lost: FxHashSet<_> = tracker.flat_map(|tracker| &tracker.lost_stores).collect();
        // The roots that lack a store since the last call.
        let mut lacking = SmallVec::<[Value; 4]>::new();
        for block in body.blocks().filter(|_| !homes.iter().all(Option::is_none)) {
            lacking.clear();
            for (&inst, index) in body.insts(block).iter().zip(0..) {
                let addresses = match body.op(inst) {
                    Some(Op::Store(_)) => &body.operands(inst)[1..],
                    Some(Op::Call | Op::Invoke | Op::CallBr) => body.operands(inst),
                    Some(Op::AtomicRmw(..) | Op::CmpXchg { .. }) => &body.operands(inst)[..1],
                    Some(Op::Alloca { .. }) => &[],
                    _ => continue,
                };
                if let Some(id) = body.assign_id(inst) {
                    accesses.tagged.entry(id).or_default().push(inst);
                }
                // An intrinsic that becomes stores has its destination first.
                let is_call = body.call(inst).is_some_and(|it| it.intrinsic(self.module).is_none());
                let is_lost = lost.contains(&Origin::of(inst));
                let stores = !is_call && (is_lost || self.positions.acts(inst));
                for (position, &address) in addresses.iter().enumerate() {
                    let root = self.root_of(address);
                    let Some(list) = accesses.of_root.get_mut(&root) else { continue };
                    list.push(inst);
                    if !stores || position > 0 {
                        continue;
                    }
                    if lacking.contains(&root) {
                        let gap = gaps.get_mut(&root).and_then(|gaps| gaps.last_mut());
                        gap.expect("a root that lacks a store has a gap").indices.end = index + 1;
                    } else if is_lost {
                        let indices = index + 1..index + 1;
                        gaps.entry(root).or_default().push(Gap { block, indices });
                        lacking.push(root);
                    }
                    let indices = self.positions.overtaken_by(inst);
                    if !indices.is_empty() {
                        gaps.entry(root).or_default().push(Gap { block, indices });
                        lacking.retain(|other| *other != root);
                    }
                }
                if is_call {
                    lacking.clear();
                }
            }
        }
        gaps.retain(|_, gaps| gaps.iter().any(|gap| !gap.indices.is_empty()));
        accesses
    }

    /// Adds a variable that is at one address all the time, if it is.
    pub fn add_fixed(
        &self,
        variables: &mut Variables,
        records: &Records,
        home: Option<Home>,
        accesses: &Accesses,
    ) -> bool {
        let is_steady =
            |root: Value| self.locator.has_own_slot(root) && !variables.gaps.contains_key(&root);
        let fixed_address = |record: &DebugRecord| match self.body.record_operands(record).next()? {
            DebugOperand::Value(value) => {
                let Home { root, offset } = self.split_address(value);
                is_steady(root).then_some((DebugOperand::Value(root), offset))
            }
            DebugOperand::Poison => None,
            constant => Some((constant, 0)),
        };
        let is_declared = |(_, it): &(Value, DebugRecord)| {
            it.kind == RecordKind::Declare && fixed_address(it).is_some()
        };
        if records.len() <= MAX_ATOMS && records.iter().all(is_declared) {
            let mut fixed = SmallVec::<[(DebugRecord, DebugOperand, i64); 2]>::new();
            for (_, record) in records {
                let Some((address, offset)) = fixed_address(record) else { continue };
                match fixed.iter().find(|it| overlap(it.0.fragment, record.fragment)) {
                    None => fixed.push((*record, address, offset)),
                    Some(same)
                        if (same.0.fragment, same.1, same.2)
                            == (record.fragment, address, offset) => {}
                    // Copies of a loop's body, each with its own place for the variable.
                    Some(_) => return false,
                }
            }
            variables.fixed.extend(fixed);
            return true;
        }
        let Some(home) = home.filter(|home| is_steady(home.root)) else { return false };
        let (_, first) = records[0];
        let start = first.fragment.map_or(0, |fragment| fragment.offset / 8);
        let is_within = |record: &DebugRecord| contains(first.fragment, record.fragment);
        let is_faithful = |(before, record): &(Value, DebugRecord)| {
            self.home_of(record) == Some(home)
                && is_within(record)
                && self.follows_its_stores(*before, record, accesses)
        };
        if !records.iter().all(is_faithful) {
            return false;
        }
        let offset = home.offset.wrapping_add(start.into());
        variables.fixed.push((
            in_memory(first, first.fragment),
            DebugOperand::Value(home.root),
            offset,
        ));
        true
    }

    /// Whether the assignment `record` is where its store is, and each store with its id has such a
    /// record.
    fn follows_its_stores(&self, before: Value, record: &DebugRecord, accesses: &Accesses) -> bool {
        let body = self.body;
        let id_of = |record: &DebugRecord| body.assignment(record).map(|it| it.id);
        let Some(stores) = id_of(record).and_then(|id| accesses.tagged.get(&id)) else {
            return false;
        };
        let is_followed = |&store: &Value| {
            let next = self.next(store).map_or(&[][..], |next| body.debug_records(next));
            next.iter().any(|it| it.variable == record.variable && id_of(it) == id_of(record))
        };
        matches!(body.op(stores[0]), Some(Op::Alloca { .. }))
            || stores.len() <= MAX_ATOMS
                && stores.iter().any(|&store| self.next(store) == Some(before))
                && stores.iter().all(is_followed)
    }

    /// The bits of a variable whose home is all of an alloca.
    pub fn size(&self, home: Option<Home>) -> Option<u32> {
        let root = home.filter(|home| home.offset == 0)?.root;
        let Op::Alloca { ty, .. } = self.body.op(root)? else { return None };
        let count = self.body.as_uint(self.body.operands(root)[0])?;
        self.module.types().size_of(ty).checked_mul(count)?.checked_mul(8)?.try_into().ok()
    }

    fn next(&self, inst: Value) -> Option<Value> {
        let insts = self.body.insts(self.body.block_of(inst)?);
        insts.get(self.positions.index_of(inst) as usize + 1).copied()
    }

    /// What an assignment gives a fragment that has memory of its own, apart from the variable's home.
    pub fn in_other_home(
        &self,
        before: Value,
        record: &DebugRecord,
        accesses: &Accesses,
    ) -> Option<Content> {
        let assignment = self.body.assignment(record)?;
        let is_there = self.locator.has_own_slot(self.home_of(record)?.root)
            && self.follows_its_stores(before, record, accesses);
        is_there.then(|| Content::Record {
            kind: RecordKind::Declare,
            expression: assignment.expression,
            operands: [assignment.address].into(),
            id: None,
        })
    }
}
