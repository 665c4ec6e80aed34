//! Walks the code once, and keeps for each variable a range that is open.
//!
//! A range is looked at again only if its variable has been assigned, or if one of the data that it
//! was found in, or was looked for in, has gained or lost a place. Outside the extent of its
//! scope, a variable is not looked for at all.

use dagsmith_desc::Effects;
use dagsmith_ir::debug::DebugOperand;
use dagsmith_ir::{Block, Value};
use dagsmith_mir::tracking::{Contents, Flow, Phase};
use dagsmith_mir::{InstFlags, MachineInst, Operand, Symbol};
use smallvec::{SmallVec, smallvec};

use super::assignments::{Assignments, Entry, State, operand_of};
use super::ranges::{Extent, range_of};
use super::salvage::offset_by;
use super::values::{Locator, Query};
use super::variables::{Content, in_memory};
use super::{CallSite, Locations, Positions, ValueLocation, VariableRange};

/// The signature of what depends on the position itself, or on whether there is a frame.
const POSITION: u64 = 1 << 63;

/// The signature of a variable that waits for its scope to begin. No datum has it.
const SCOPE: u64 = 1 << 62;

type Operands = SmallVec<[ValueLocation; 1]>;

/// Adds to `out` the call sites, and the ranges of the variables, whose scopes have these `extents`.
pub(super) fn run(
    locator: &Locator,
    positions: &Positions,
    assignments: &Assignments,
    extents: &[Option<Extent>],
    flow: &Flow,
    out: Locations,
) -> Locations {
    let mut sweep = Sweep {
        locator,
        positions,
        assignments,
        extents,
        cursor: Cursor::default(),
        at: &[],
        open: Vec::new(),
        spare: Vec::new(),
        is_realigned: false,
        has_frame: false,
        out,
    };
    sweep.run(flow);
    sweep.out
}

/// What the variables are at one IR instruction.
#[derive(Default)]
struct Cursor {
    block: Option<Block>,
    /// How many events of the block are behind it.
    passed: usize,
    state: State,
    /// How many more events may be passed a second time, which bounds the cost of code that is out
    /// of order.
    budget: usize,
}

impl Cursor {
    /// Goes to just before `inst`. Returns whether the state may have changed.
    #[inline]
    fn seek(&mut self, assignments: &Assignments, block: Block, index: u32) -> bool {
        let events = assignments.events(block);
        let goes_back = || self.passed > 0 && events[self.passed - 1].index > index;
        let mut is_changed = self.block != Some(block) || goes_back();
        if is_changed {
            let Some(budget) =
                self.budget.checked_sub(events.partition_point(|it| it.index <= index))
            else {
                self.forget();
                return true;
            };
            self.budget = budget;
            self.block = Some(block);
            self.passed = 0;
            self.state.clone_from(assignments.top(block));
        }
        while let Some(event) = events.get(self.passed).filter(|event| event.index <= index) {
            assignments.apply(event, &mut self.state);
            self.passed += 1;
            is_changed = true;
        }
        is_changed
    }

    fn forget(&mut self) {
        self.block = None;
        self.state.clear();
    }
}

/// A moment of the code: a point, or the inside of the call before it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Moment {
    point: u32,
    in_call: bool,
}

/// A part of a variable whose content is known, and where that has been since `start`.
struct Open {
    entry: Entry,
    start: Moment,
    operands: Option<Operands>,
    watched: u64,
}

struct Sweep<'a> {
    locator: &'a Locator<'a>,
    positions: &'a Positions,
    assignments: &'a Assignments,
    extents: &'a [Option<Extent>],
    cursor: Cursor,
    /// The IR instructions that the program is at.
    at: &'a [Value],
    /// Sorted by part.
    open: Vec<Open>,
    spare: Vec<Open>,
    /// Whether slots are reached from a register, and whether that points at them now.
    is_realigned: bool,
    has_frame: bool,
    out: Locations,
}

impl<'a> Sweep<'a> {
    fn run(&mut self, flow: &Flow) {
        let function = self.locator.function();
        let slots = function.tracker.iter().flat_map(|tracker| &tracker.slots);
        let base = slots.filter_map(|slot| slot.base).next();
        self.is_realigned = base.is_some();
        self.cursor.budget = 64 * self.assignments.variables.events.len() + 65536;
        let mut begins_scope = vec![false; self.positions.point_count() as usize + 1];
        for extent in self.extents.iter().flatten() {
            begins_scope[extent.points.start as usize] = true;
        }
        self.out.ranges.reserve(2 * self.assignments.variables.events.len());
        let mut walk = flow.walk();
        let mut point = 0;
        for &block in &function.layout {
            walk.enter(block);
            let mut is_closed = false;
            for inst in &function[block].insts {
                let mut changed = walk.advance(point, Phase::Before);
                if begins_scope[point as usize] {
                    changed |= SCOPE;
                }
                if let Some(base) = base {
                    let is_prologue = inst.flags.contains(InstFlags::PROLOGUE);
                    let has_frame = !is_closed && !is_prologue;
                    if std::mem::replace(&mut self.has_frame, has_frame) != has_frame {
                        changed |= POSITION;
                    }
                    let mut outputs = function.operands[inst].iter().filter_map(Operand::defined);
                    is_closed |= !is_prologue && outputs.any(|reg| reg == base.into());
                }
                self.visit(point, changed, walk.contents());
                point += 1;
                if inst.has(Effects::CALL) {
                    let changed = walk.advance(point - 1, Phase::During);
                    if !inst.has(Effects::RETURN) {
                        self.refresh(Moment { point, in_call: true }, changed, walk.contents());
                    }
                    self.add_call_site(point - 1, inst, walk.contents());
                }
            }
        }
        for open in std::mem::take(&mut self.open) {
            self.close(open.entry, open.start, open.operands, Moment { point, in_call: false });
        }
    }

    #[inline]
    fn visit(&mut self, point: u32, mut changed: u64, contents: &Contents) {
        let now = Moment { point, in_call: false };
        let at = self.positions.at(point);
        if self.at != at {
            self.at = at;
            if !self.assignments.variables.gaps.is_empty() {
                changed |= POSITION;
            }
            if self.move_cursor() {
                self.follow_cursor(now, contents);
            }
        }
        self.refresh(now, changed, contents);
    }

    /// Returns whether the variables may have changed.
    #[inline]
    fn move_cursor(&mut self) -> bool {
        let seek = |cursor: &mut Cursor, inst: Value| {
            let block = self.locator.body.block_of(inst).expect("a position is in a block");
            cursor.seek(self.assignments, block, self.positions.index_of(inst))
        };
        if let &[inst] = self.at {
            return seek(&mut self.cursor, inst);
        }
        // Shared code shows what all of its paths agree on.
        let mut common: Option<State> = None;
        for &inst in self.at {
            seek(&mut self.cursor, inst);
            let own = &self.cursor.state;
            let has = |it: &Entry| {
                own.binary_search_by_key(&it.part, |it| it.part).is_ok_and(|at| own[at] == *it)
            };
            common.get_or_insert_with(|| own.clone()).retain(has);
        }
        self.cursor.forget();
        self.cursor.state.extend(common.into_iter().flatten());
        true
    }

    /// Makes the open ranges those of the cursor's state.
    fn follow_cursor(&mut self, now: Moment, contents: &Contents) {
        let state = std::mem::take(&mut self.cursor.state);
        let same =
            self.open.iter().zip(&state).take_while(|(open, entry)| open.entry == **entry).count();
        let mut old = std::mem::take(&mut self.spare);
        old.extend(self.open.drain(same..));
        let mut rest = old.drain(..).peekable();
        for &entry in &state[same..] {
            while let Some(gone) = rest.next_if(|open| open.entry.part < entry.part) {
                self.close(gone.entry, gone.start, gone.operands, now);
            }
            let mut before = rest.next_if(|open| open.entry.part == entry.part);
            if let Some(kept) = before.take_if(|open| open.entry == entry) {
                self.open.push(kept);
                continue;
            }
            let mut open = Open { entry, start: now, operands: None, watched: 0 };
            (open.operands, open.watched) = self.locate(entry, now, contents);
            match before {
                // A loop's counter has a new value in the same register.
                Some(before)
                    if before.operands == open.operands
                        && self.reads_alike(before.entry, entry) =>
                {
                    open.start = before.start;
                }
                Some(before) => self.close(before.entry, before.start, before.operands, now),
                None => {}
            }
            self.open.push(open);
        }
        for gone in rest {
            self.close(gone.entry, gone.start, gone.operands, now);
        }
        self.spare = old;
        self.cursor.state = state;
    }

    /// Whether two contents make the same of equal locations.
    fn reads_alike(&self, first: Entry, second: Entry) -> bool {
        let shape = |entry| match self.assignments.content(entry) {
            Content::Record { kind, expression, operands, .. } if operands.len() == 1 => {
                Some((*kind, *expression, self.locator.bits_of(operands[0])))
            }
            _ => None,
        };
        shape(first).is_some_and(|first| shape(second) == Some(first))
    }

    /// Looks again at the ranges that depend on the data that have `changed`.
    #[inline]
    fn refresh(&mut self, now: Moment, changed: u64, contents: &Contents) {
        if changed == 0 {
            return;
        }
        for index in 0..self.open.len() {
            if self.open[index].watched & changed == 0 {
                continue;
            }
            let entry = self.open[index].entry;
            let (operands, watched) = self.locate(entry, now, contents);
            let open = &mut self.open[index];
            open.watched = watched;
            if open.operands != operands {
                let start = std::mem::replace(&mut open.start, now);
                let before = std::mem::replace(&mut open.operands, operands);
                self.close(entry, start, before, now);
            }
        }
    }

    /// The locations of the operands of `entry`, and the signatures of the data that decide them.
    fn locate(&self, entry: Entry, now: Moment, contents: &Contents) -> (Option<Operands>, u64) {
        let variables = &self.assignments.variables;
        let part = &variables.parts[entry.part as usize];
        match &self.extents[part.variable as usize] {
            Some(scope) if now.point < scope.points.start + u32::from(now.in_call) => {
                return (None, SCOPE);
            }
            Some(scope) if now.point < scope.points.end + u32::from(now.in_call) => {}
            _ => return (None, 0),
        }
        let mut query = Query::new(contents, self.has_frame);
        let content = self.assignments.content(entry);
        let operands = match content {
            Content::Record { operands, .. } if operands.len() == 1 => {
                self.locator.locate(operands[0], &mut query).map(|it| Operands::from_buf([it]))
            }
            Content::Record { operands, .. } => {
                operands.iter().map(|&operand| self.locator.locate(operand, &mut query)).collect()
            }
            Content::Memory => {
                let home = variables.all[part.variable as usize].home.expect("it is in its home");
                let start = part.fragment.map_or(0, |fragment| fragment.offset / 8);
                let root = self.locator.locate(DebugOperand::Value(home.root), &mut query);
                let address =
                    root.and_then(|it| offset_by(it, home.offset.wrapping_add(start.into())));
                address.filter(|_| !self.is_in_gap(home.root)).map(|address| smallvec![address])
            }
            Content::AwaitsStore(_) | Content::AwaitsRecord(_) => None,
        };
        let is_in_memory = matches!(content, Content::Memory);
        (operands, query.watched | if is_in_memory || self.is_realigned { POSITION } else { 0 })
    }

    fn is_in_gap(&self, root: Value) -> bool {
        let Some(gaps) = self.assignments.variables.gaps.get(&root) else { return false };
        self.at.iter().any(|&inst| {
            let here = (self.locator.body.block_of(inst), self.positions.index_of(inst));
            let started = gaps.partition_point(|gap| (Some(gap.block), gap.indices.start) <= here);
            gaps[..started]
                .last()
                .is_some_and(|gap| Some(gap.block) == here.0 && here.1 < gap.indices.end)
        })
    }

    fn close(&mut self, entry: Entry, start: Moment, operands: Option<Operands>, end: Moment) {
        let Some(operands) = operands.filter(|_| start != end) else { return };
        let variables = &self.assignments.variables;
        let part = &variables.parts[entry.part as usize];
        let Some(Extent { points: scope, .. }) = &self.extents[part.variable as usize] else {
            return;
        };
        let starts_in_call = start.in_call && start.point > scope.start;
        let ends_in_call = end.in_call && end.point <= scope.end;
        let points = start.point.max(scope.start)..end.point.min(scope.end);
        if (points.start, !starts_in_call) >= (points.end, !ends_in_call) {
            return;
        }
        let mut record = in_memory(variables.all[part.variable as usize].record, part.fragment);
        let mut bits = smallvec![self.locator.machine.pointer().bits()];
        if let Content::Record { kind, expression, operands, .. } = self.assignments.content(entry)
        {
            record.kind = *kind;
            record.expression = *expression;
            bits = operands.iter().map(|&operand| self.locator.bits_of(operand)).collect();
        }
        let range = range_of(record, points);
        self.out.ranges.push(VariableRange {
            starts_in_call,
            ends_in_call,
            operands,
            bits,
            ..range
        });
    }

    /// `contents` is what is left while the callee runs.
    fn add_call_site(&mut self, point: u32, inst: &MachineInst, contents: &Contents) {
        let Locator { body, module, .. } = *self.locator;
        let function = self.locator.function();
        let named = function.operands[inst].iter().find_map(|operand| match operand {
            Operand::Symbol(it) => function.symbols.get(it.symbol.index()),
            _ => None,
        });
        let callee = if let Some(&Symbol::Global(id)) = named { Some(id) } else { None };
        let callee = callee.filter(|&id| module.global(id).variable().is_none());
        let is_tail = inst.has(Effects::RETURN);
        let call = inst.origin.value(body).filter(|&it| self.at == [it] && !is_tail);
        let mut arguments = Vec::new();
        if callee.is_some() && call.and_then(|it| body.call(it)?.direct) == callee {
            for argument in function.tracker.iter().flat_map(|it| it.arguments_of(inst.origin)) {
                let mut query = Query::new(contents, self.has_frame);
                let found = self.locator.locate(operand_of(body, argument.value), &mut query);
                let whole = found.filter(|it| !matches!(it, ValueLocation::Parts(_)));
                arguments.extend(whole.map(|location| (argument.reg, location)));
            }
        }
        if is_tail || !arguments.is_empty() {
            self.out.call_sites.push(CallSite { point, callee, is_tail, arguments });
        }
    }
}
