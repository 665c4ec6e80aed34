//! Finds what each variable is at each IR instruction, by forward data flow over the IR's blocks.
//!
//! A variable keeps a value across a join if it has that value on every path, or if a phi there
//! joins just the values that it has. It is dropped once no code of its scope can follow, so the
//! state stays small however many functions have been inlined.

use std::ops::Range;

use dagsmith_ir::cfg::Cfg;
use dagsmith_ir::debug::{DebugOperand, RecordKind};
use dagsmith_ir::{Block, Body, MetaId, Value, ValueKind};

use super::variables::{Action, Content, Event, Variables, contains, overlap};

/// No more parts of variables are followed at once, which bounds the cost of a block.
const MAX_ENTRIES: usize = 512;
/// If the flow has not settled after this many rounds, nothing is known at the start of any block.
const MAX_ROUNDS: usize = 64;
/// No more phis of a block are tried for one variable.
const MAX_PHIS: usize = 32;

/// A part of a variable, and the number of its content.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Entry {
    pub part: u32,
    pub content: u32,
}

/// What is known at one place, sorted by part. No two of its parts overlap.
pub(super) type State = Vec<Entry>;

/// The solved flow.
pub(super) struct Assignments {
    pub variables: Variables,
    /// For each block, its events, and what holds at its top.
    events: Vec<Range<usize>>,
    tops: Vec<State>,
    /// For each part, the content that says that it is in memory.
    in_memory: Vec<u32>,
}

impl Assignments {
    /// `last_blocks` has, for each variable, the last block with code of its scope, by place in `cfg`.
    pub fn solve(
        body: &Body,
        cfg: &Cfg,
        mut variables: Variables,
        last_blocks: &[Option<u32>],
    ) -> Self {
        let Variables { events, parts, all, .. } = &mut variables;
        events.retain(|event| last_blocks[parts[event.part as usize].variable as usize].is_some());
        let mut ranges = vec![0..0; body.block_count()];
        let mut first = 0;
        for group in events.chunk_by(|a, b| a.block == b.block) {
            ranges[group[0].block.index()] = first..first + group.len();
            first += group.len();
            let position = cfg.position(group[0].block.index() as u32).unwrap_or(u32::MAX);
            for event in group {
                let variable = &mut all[parts[event.part as usize].variable as usize];
                variable.first_block = variable.first_block.min(position);
            }
        }
        let last_blocks = extend_round_loops(cfg, &variables, last_blocks);
        let in_memory = (0..variables.parts.len() as u32).map(|part| {
            let variable = variables.parts[part as usize].variable;
            let has_home = variables.all[variable as usize].home.is_some();
            if has_home { variables.intern(part, Content::Memory) } else { u32::MAX }
        });
        let in_memory = in_memory.collect();
        let tops = vec![State::new(); body.block_count()];
        let mut assignments = Assignments { variables, events: ranges, tops, in_memory };
        assignments.iterate(body, cfg, &last_blocks);
        assignments
    }

    /// What holds at the top of `block`.
    pub fn top(&self, block: Block) -> &State {
        &self.tops[block.index()]
    }

    /// The events of `block`.
    pub fn events(&self, block: Block) -> &[Event] {
        &self.variables.events[self.events[block.index()].clone()]
    }

    fn iterate(&mut self, body: &Body, cfg: &Cfg, last_blocks: &[u32]) {
        let mut ends: Vec<Option<State>> = vec![None; body.block_count()];
        let mut is_stale = vec![true; body.block_count()];
        let mut state = State::new();
        for _ in 0..MAX_ROUNDS {
            let mut is_settled = true;
            for (&node, position) in cfg.reverse_post_order().iter().zip(0..) {
                let block = Block::from_index(node as usize);
                if !std::mem::take(&mut is_stale[block.index()]) {
                    continue;
                }
                let mut sources =
                    cfg.predecessors(node).iter().filter_map(|&it| ends[it as usize].as_ref());
                state.clear();
                let is_needed = |entry: &&Entry| position <= last_blocks[entry.part as usize];
                state.extend(sources.next().into_iter().flatten().filter(is_needed));
                if cfg.predecessors(node).len() > 1 {
                    self.join(body, cfg, block, &ends, &mut state);
                }
                if ends[block.index()].is_some() {
                    // A later round may only lose what an earlier one knew, so the rounds end.
                    self.meet(&mut state, &self.tops[block.index()], |_| ());
                    if state == self.tops[block.index()] {
                        continue;
                    }
                }
                self.tops[block.index()].clone_from(&state);
                for event in self.events(block) {
                    self.apply(event, &mut state);
                }
                if ends[block.index()].as_ref() != Some(&state) {
                    ends[block.index()].get_or_insert_default().clone_from(&state);
                    for &next in cfg.successors(node) {
                        is_stale[next as usize] = true;
                        is_settled &= cfg.position(next) > Some(position);
                    }
                }
            }
            if is_settled {
                return;
            }
        }
        self.tops.fill(State::new());
    }

    /// Takes the other predecessors of `block` into `state`, which is that of the first.
    fn join(
        &mut self,
        body: &Body,
        cfg: &Cfg,
        block: Block,
        ends: &[Option<State>],
        state: &mut State,
    ) {
        let sources = cfg.predecessors(block.index() as u32);
        let mut disputed = Vec::new();
        for end in sources.iter().filter_map(|&it| ends[it as usize].as_ref()).skip(1) {
            self.meet(state, end, |entry| disputed.push(entry));
        }
        for entry in disputed {
            if let Err(at) = state.binary_search_by_key(&entry.part, |it| it.part)
                && let Some(content) = self.phi_for(body, block, ends, entry)
            {
                state.insert(
                    at,
                    Entry { content: self.variables.intern(entry.part, content), ..entry },
                );
            }
        }
    }

    /// Keeps what `other` has too. Parts to which that gives another content go to `disputed`.
    fn meet(&self, state: &mut State, other: &State, mut disputed: impl FnMut(Entry)) {
        let mut rest = &other[..];
        state.retain_mut(|entry| {
            while let [first, later @ ..] = rest
                && first.part < entry.part
            {
                rest = later;
            }
            let Some(theirs) = rest.first().filter(|it| it.part == entry.part) else {
                return false;
            };
            if theirs.content == entry.content {
                return true;
            }
            // The stores of several paths may have been sunk into one.
            let store = self.awaited(*entry).filter(|&id| self.awaited(*theirs) == Some(id));
            let contents = &self.variables.contents;
            match store
                .and_then(|id| contents.get_index_of(&(entry.part, Content::AwaitsStore(id))))
            {
                Some(content) => entry.content = content as u32,
                None => disputed(*entry),
            }
            store.is_some()
        });
    }

    /// The content that names a phi of `block` whose inputs are what the part of `entry` is on each edge.
    fn phi_for(
        &self,
        body: &Body,
        block: Block,
        ends: &[Option<State>],
        entry: Entry,
    ) -> Option<Content> {
        let &Content::Record { kind: kind @ RecordKind::Value, expression, .. } =
            self.content(entry)
        else {
            return None;
        };
        let record =
            |operand| Content::Record { kind, expression, operands: [operand].into(), id: None };
        let agrees = |(input, from): (Value, Block)| {
            let Some(end) = &ends[from.index()] else { return false };
            let found = end.binary_search_by_key(&entry.part, |it| it.part);
            found.is_ok_and(|at| *self.content(end[at]) == record(operand_of(body, input)))
        };
        let mut phis = body.phis(block).iter().take(MAX_PHIS);
        phis.find(|&&phi| body.incoming(phi).all(agrees))
            .map(|&phi| record(DebugOperand::Value(phi)))
    }

    #[inline]
    pub fn content(&self, entry: Entry) -> &Content {
        &self.variables.contents[entry.content as usize].1
    }

    /// The store that would put `entry` in memory.
    fn awaited(&self, entry: Entry) -> Option<MetaId> {
        match *self.content(entry) {
            Content::Record { id, .. } => id,
            Content::AwaitsStore(id) => Some(id),
            _ => None,
        }
    }

    pub fn apply(&self, &Event { part, action, .. }: &Event, state: &mut State) {
        let parts = &self.variables.parts;
        let fragment = parts[part as usize].fragment;
        let siblings = self.variables.all[parts[part as usize].variable as usize].parts.clone();
        let first = state.partition_point(|entry| entry.part < siblings.start);
        let own = || {
            state[first..]
                .iter()
                .take_while(|it| it.part <= part)
                .find(|it| it.part == part)
                .copied()
        };
        let content = match action {
            Action::Set(content) => content,
            Action::Assign(id, otherwise) => {
                let is_stored =
                    own().is_some_and(|it| *self.content(it) == Content::AwaitsRecord(id));
                Some(if is_stored { self.in_memory[part as usize] } else { otherwise })
            }
            Action::Store(id, otherwise) => {
                let is_awaited = own().is_some_and(|it| self.awaited(it) == Some(id));
                Some(if is_awaited { self.in_memory[part as usize] } else { otherwise })
            }
            Action::ToMemory => Some(self.in_memory[part as usize]),
            Action::Touch => {
                let is_outdated = |it: &Entry| {
                    matches!(self.content(*it), Content::Record { kind: RecordKind::Value, .. })
                };
                return state.retain(|it| !siblings.contains(&it.part) || !is_outdated(it));
            }
        };
        if let (1, Some(entry), Some(content)) = (siblings.len(), state.get_mut(first), content)
            && entry.part == part
        {
            entry.content = content;
            return;
        }
        let mut at = first;
        while let Some(entry) = state.get(at).filter(|entry| entry.part < siblings.end) {
            if overlap(parts[entry.part as usize].fragment, fragment) {
                state.remove(at);
            } else {
                at += 1;
            }
        }
        let mut insert = |part: u32, content: u32| {
            if state.len() < MAX_ENTRIES {
                let at = state.partition_point(|entry| entry.part < part);
                state.insert(at, Entry { part, content });
            }
        };
        let Some(content) = content else { return };
        // Memory is kept in atoms, so that an assignment to one field leaves the others.
        let mut is_cut = false;
        if content == self.in_memory[part as usize] && !parts[part as usize].is_atom {
            let is_within = |&it: &u32| {
                parts[it as usize].is_atom && contains(fragment, parts[it as usize].fragment)
            };
            for atom in siblings.take(1024).filter(is_within) {
                insert(atom, self.in_memory[atom as usize]);
                is_cut = true;
            }
        }
        if !is_cut {
            insert(part, content);
        }
    }
}

/// For each part, the last block in which it is needed. A variable that enters a loop is needed all
/// the way round, or it would seem to be lost on the edge back.
fn extend_round_loops(cfg: &Cfg, variables: &Variables, last_blocks: &[Option<u32>]) -> Vec<u32> {
    let loops = cfg.reverse_post_order().iter().zip(0..).filter_map(|(&node, header)| {
        let latch = cfg.predecessors(node).iter().filter_map(|&from| cfg.position(from)).max()?;
        (latch >= header).then_some((header, latch))
    });
    let loops: Vec<(u32, u32)> = loops.collect();
    let mut of_parts = Vec::with_capacity(variables.parts.len());
    for (variable, last) in variables.all.iter().zip(last_blocks) {
        let mut last = last.unwrap_or(0);
        let later = &loops[loops.partition_point(|it| it.0 <= variable.first_block)..];
        for (&(header, latch), seen) in later.iter().zip(0..) {
            if header > last {
                break;
            } else if seen == MAX_ROUNDS {
                last = u32::MAX;
                break;
            }
            last = last.max(latch);
        }
        of_parts.extend(variable.parts.clone().map(|_| last));
    }
    of_parts
}

/// `value` as the operand of a record.
pub(super) fn operand_of(body: &Body, value: Value) -> DebugOperand {
    let ty = body.ty(value);
    match body.kind(value) {
        ValueKind::Arg(_) | ValueKind::Inst(_) => DebugOperand::Value(value),
        ValueKind::Int(bits) => DebugOperand::Constant { ty, bits: bits.into() },
        ValueKind::Float(bits) => DebugOperand::Constant { ty, bits },
        ValueKind::Zero if ty.is_pointer() => DebugOperand::Constant { ty, bits: 0 },
        ValueKind::Global { id, offset } => DebugOperand::Global { id, offset },
        _ => DebugOperand::Poison,
    }
}
