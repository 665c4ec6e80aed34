//! Reads the debug records of a function as events: what each does to which part of a variable.

use std::ops::Range;

use dagsmith_ir::debug::{DebugOperand, DebugRecord, Expression, Fragment, RecordKind};
use dagsmith_ir::{Block, Body, Intrinsic, MetaId, Module, Op, Value};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Positions;
use super::homes::{Accesses, Gap, Home};
use super::values::Locator;

/// A variable's memory is followed in at most this many pieces.
pub(super) const MAX_ATOMS: usize = 32;

/// What a part of a variable is at some point.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(super) enum Content {
    /// What a record says. With an `id`, it is waiting for that store.
    Record {
        kind: RecordKind,
        expression: Expression,
        operands: SmallVec<[DebugOperand; 1]>,
        id: Option<MetaId>,
    },
    /// It is in its home.
    Memory,
    /// Nothing is known, until the store with this id puts it in memory.
    AwaitsStore(MetaId),
    /// Nothing is known, until the source makes the assignment that memory has already.
    AwaitsRecord(MetaId),
}

/// A variable, or a fragment of one. Those of one variable are neighbours.
#[derive(Debug)]
pub(super) struct Part {
    pub variable: u32,
    pub fragment: Option<Fragment>,
    /// No other part cuts it, so it can be in memory by itself.
    pub is_atom: bool,
}

/// A variable of the source, or one inlined copy of it.
#[derive(Debug)]
pub(super) struct Variable {
    /// One of its records.
    pub record: DebugRecord,
    pub parts: Range<u32>,
    pub home: Option<Home>,
    /// The block of its first event, by place in reverse post-order.
    pub first_block: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    /// The part gets this entry of [`Variables::contents`], or nothing.
    Set(Option<u32>),
    ToMemory,
    /// The part is in memory if it waits for this record, and otherwise gets the content.
    Assign(MetaId, u32),
    /// The part is in memory if it waits for this store, and otherwise gets the content.
    Store(MetaId, u32),
    /// Something that is no assignment may write the home, which outdates what records have said.
    Touch,
}

/// What happens just before the instruction at `index` in `block`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    pub block: Block,
    pub index: u32,
    pub part: u32,
    pub action: Action,
}

/// The variables of a function.
#[derive(Default)]
pub(super) struct Variables {
    /// The `Declare` records that hold everywhere, and where they point.
    pub fixed: Vec<(DebugRecord, DebugOperand, i64)>,
    pub labels: Vec<(DebugRecord, Value)>,
    pub all: Vec<Variable>,
    pub parts: Vec<Part>,
    /// Each content, with the part that has it.
    pub contents: IndexSet<(u32, Content), FxBuildHasher>,
    /// In order of block and index.
    pub events: Vec<Event>,
    pub gaps: FxHashMap<Value, Vec<Gap>>,
}

/// The records of one variable, each with the instruction that it is before.
pub(super) type Records = SmallVec<[(Value, DebugRecord); 2]>;

pub(super) struct Reader<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub positions: &'a Positions,
    pub locator: &'a Locator<'a>,
}

impl Reader<'_> {
    pub fn read(&self) -> Variables {
        let mut variables = Variables::default();
        let mut grouped: IndexMap<_, Records, FxBuildHasher> = IndexMap::default();
        for inst in self.body.all_insts() {
            for &record in self.body.debug_records(inst) {
                if record.kind == RecordKind::Label {
                    variables.labels.push((record, inst));
                } else if let Some(place) = self.module.raw_location(self.body, record.loc) {
                    let key = (record.variable, place.inlined_at);
                    grouped.entry(key).or_default().push((inst, record));
                }
            }
        }
        let count = grouped.values().map(|records| records.len()).sum();
        variables.contents.reserve(count);
        variables.events.reserve(count);
        let homes: Vec<_> = grouped.values().map(|records| self.home(records)).collect();
        let accesses = self.accesses(&homes, &mut variables.gaps);
        for (records, home) in grouped.values().zip(homes) {
            if !self.add_fixed(&mut variables, records, home, &accesses) {
                self.add_changing(&mut variables, records, home, &accesses);
            }
        }
        variables.events.sort_by_key(|event| (event.block, event.index));
        variables
    }

    /// Adds a variable with its events.
    fn add_changing(
        &self,
        variables: &mut Variables,
        records: &Records,
        home: Option<Home>,
        accesses: &Accesses,
    ) {
        let body = self.body;
        let parts = add_parts(variables, records, home.is_some(), self.size(home));
        let part_of = |variables: &Variables, fragment: Option<Fragment>| {
            let own = &variables.parts[parts.start as usize..parts.end as usize];
            parts.start + own.partition_point(|part| part.fragment < fragment) as u32
        };
        let add =
            |variables: &mut Variables, inst: Value, after: u32, part: u32, action: Action| {
                let block = body.block_of(inst).expect("the instruction is in a block");
                let index = self.positions.index_of(inst) + after;
                variables.events.push(Event { block, index, part, action });
            };
        let is_shared = home.is_some_and(|home| self.locator.shares_slot(home.root));
        let extent =
            records.iter().find(|(_, it)| self.home_of(it).is_some()).map(|it| it.1.fragment);
        let whole = part_of(variables, extent.flatten());
        let mut stored = IndexMap::<_, _, FxBuildHasher>::default();
        let mut actions = SmallVec::<[_; 8]>::with_capacity(records.len());
        for &(before, record) in records {
            let part = part_of(variables, record.fragment);
            let is_at_home = home.is_some() && self.home_of(&record) == home;
            let id = body.assignment(&record).map(|it| it.id).filter(|_| is_at_home);
            let stores = id.and_then(|id| accesses.tagged.get(&id)).map_or(&[][..], |it| it);
            let is_alloca =
                stores.first().is_some_and(|&it| matches!(body.op(it), Some(Op::Alloca { .. })));
            let operands: SmallVec<_> = body.record_operands(&record).collect();
            let is_known = !operands.is_empty() && !operands.contains(&DebugOperand::Poison);
            let kind =
                if record.kind == RecordKind::Declare { record.kind } else { RecordKind::Value };
            let content = Content::Record { kind, expression: record.expression, operands, id };
            let action = match id {
                Some(_) if is_alloca && is_shared => continue,
                Some(_) if is_alloca => Action::ToMemory,
                Some(id) => {
                    stored.insert((id, part), stores);
                    let awaits = variables.intern(part, Content::AwaitsStore(id));
                    Action::Assign(
                        id,
                        if is_known { variables.intern(part, content) } else { awaits },
                    )
                }
                None if is_at_home => Action::ToMemory,
                None if record.kind == RecordKind::Assign && self.home_of(&record).is_some() => {
                    let content = self.in_other_home(before, &record, accesses);
                    Action::Set(content.map(|content| variables.intern(part, content)))
                }
                None => Action::Set(is_known.then(|| variables.intern(part, content))),
            };
            actions.push((before, part, action));
        }
        // What an instruction does comes before the records that follow it.
        let mut is_assignment = rustc_hash::FxHashSet::default();
        for (&(id, part), &stores) in &stored {
            let early = variables.intern(part, Content::AwaitsRecord(id));
            for &store in stores {
                is_assignment.insert(store);
                add(variables, store, 1, part, Action::Store(id, early));
            }
        }
        for &inst in home.iter().flat_map(|home| &accesses.of_root[&home.root]) {
            let action = match body.call(inst).and_then(|call| call.intrinsic(self.module)) {
                Some(Intrinsic::LifetimeStart) if is_shared => Action::ToMemory,
                Some(Intrinsic::LifetimeEnd) if is_shared => Action::Set(None),
                Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => continue,
                _ if is_assignment.contains(&inst) => continue,
                _ => Action::Touch,
            };
            // A callee may write it at once.
            let after = !matches!(action, Action::Touch) || body.call(inst).is_none();
            add(variables, inst, after.into(), whole, action);
        }
        for (before, part, action) in actions {
            add(variables, before, 0, part, action);
        }
        variables.all.push(Variable { record: records[0].1, parts, home, first_block: u32::MAX });
    }
}

impl Variables {
    pub fn intern(&mut self, part: u32, content: Content) -> u32 {
        self.contents.insert_full((part, content)).0 as u32
    }
}

/// Adds the fragments that `records` name, and with a home the atoms that those cut it into.
fn add_parts(
    variables: &mut Variables,
    records: &Records,
    has_home: bool,
    size: Option<u32>,
) -> Range<u32> {
    let mut fragments: SmallVec<[_; 4]> = records.iter().map(|(_, it)| it.fragment).collect();
    fragments.sort_unstable();
    fragments.dedup();
    let mut atoms = fragments.clone();
    if has_home && fragments.len() > 1 {
        let ends = fragments.iter().flatten().flat_map(|it| [it.offset, it.offset + it.bits]);
        // An empty fragment marks the end of a variable that is smaller than its alloca.
        let size = size.filter(|_| fragments.iter().flatten().all(|it| it.bits > 0));
        let bounds = [Some(0), size].into_iter().flatten().filter(|_| fragments[0].is_none());
        let mut cuts: Vec<u32> = ends.chain(bounds).collect();
        cuts.sort_unstable();
        cuts.dedup();
        if cuts.len() <= MAX_ATOMS && cuts.iter().all(|cut| cut % 8 == 0) {
            let atom = |pair: &[u32]| Some(Fragment { offset: pair[0], bits: pair[1] - pair[0] });
            atoms = cuts.windows(2).map(atom).collect();
            fragments.extend(atoms.iter().copied());
            fragments.sort_unstable();
            fragments.dedup();
        } else {
            atoms.clear();
        }
    }
    let first = variables.parts.len() as u32;
    let variable = variables.all.len() as u32;
    let part =
        |fragment| Part { variable, fragment, is_atom: atoms.binary_search(&fragment).is_ok() };
    variables.parts.extend(fragments.into_iter().map(part));
    first..variables.parts.len() as u32
}

/// A record that says that its operand is the address of `fragment` of the variable of `record`.
pub(super) fn in_memory(mut record: DebugRecord, fragment: Option<Fragment>) -> DebugRecord {
    record.kind = RecordKind::Declare;
    record.fragment = fragment;
    record.expression = Expression::default();
    record
}

#[inline]
pub(super) fn overlap(first: Option<Fragment>, second: Option<Fragment>) -> bool {
    first
        .zip(second)
        .is_none_or(|(a, b)| a.offset < b.offset + b.bits && b.offset < a.offset + a.bits)
}

#[inline]
pub(super) fn contains(outer: Option<Fragment>, inner: Option<Fragment>) -> bool {
    outer.is_none_or(|outer| {
        inner.is_some_and(|it| {
            outer.offset <= it.offset && it.offset + it.bits <= outer.offset + outer.bits
        })
    })
}
