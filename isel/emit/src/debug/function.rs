//! One function's share of the debug information, worked out before its code is written: the rows of
//! its line table, the code of each scope, and where each variable is.

use std::collections::hash_map::Entry;
use std::ops::Range;

use dagsmith_desc::Machine;
use dagsmith_ir::debug::{Key, NodeKind};
use dagsmith_ir::{Body, DebugLoc, GlobalId, MetaId, Module, RecordKind, Result};
use dagsmith_mir::{InstFlags, MachineFunction};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Detail;
use super::frame_base::base_distances;
use super::location::{Describer, LocationList};
use super::operation::Encoded;
use super::scopes::{NodeCache, Place, ROOT, Scopes};
use crate::binary::Location;
use crate::locations::{Positions, Source, VariableRange, variable_locations};
use crate::streamer::SourceLine;

/// How deeply inlined calls and blocks with variables may nest. Code that lies deeper counts as that
/// of the scope at this depth, and its variables are left out.
const MAX_DEPTH: u32 = 1024;

/// A function's debug information. Position 0 is its first byte, and `end` is just past its last.
pub(crate) struct FunctionDebug {
    pub id: GlobalId,
    pub(super) subprogram: MetaId,
    pub(super) unit: MetaId,
    pub end: u32,
    /// For each position, the first from there on that has bytes, so that equal addresses have equal
    /// positions.
    pub next_written: Vec<u32>,
    /// The rows of the line table, by rising position. Each names its file by its metadata id.
    pub rows: Vec<(u32, SourceLine)>,
    /// Whether the rows are marked, for a table that is written by hand, and not given to the streamer.
    pub marks_rows: bool,
    /// The positions whose addresses are needed, rising.
    pub marks: Vec<u32>,
    /// After layout: the offset of each position among `marks`, in the function's chunk.
    pub offsets: Vec<u64>,
    /// After joining an object: where that chunk starts.
    pub start: Option<Location>,
    /// Whether `offsets` are as far apart as they will be in the program.
    pub has_fixed_size: bool,
    /// The function's own scope, and then those that get an entry, each after its parent.
    pub(super) scopes: Vec<CodeScope>,
    /// By scope; in each, the parameters come first and in order.
    pub(super) locals: Vec<Local>,
    /// Every tail call, and the other calls of which an argument is known.
    pub(super) calls: Vec<Call>,
    /// What its slots are counted from. If it is empty, that is plainly the canonical frame address.
    pub(super) frame_base: LocationList,
    /// The types and the imports that it declares.
    pub(super) declarations: Vec<MetaId>,
}

/// A call, from which a debugger learns what the callee's registers held on entry.
pub(super) struct Call {
    /// The position after it.
    pub returns_to: u32,
    pub callee: Option<GlobalId>,
    pub is_tail: bool,
    /// For each argument that is known, its register and its value.
    pub arguments: Vec<[Encoded; 2]>,
}

/// A scope that has code.
pub(super) struct CodeScope {
    pub node: MetaId,
    /// An index into [`FunctionDebug::scopes`].
    pub parent: u32,
    /// Where it is called, if it is an inlined call.
    pub call: Option<Place>,
    pub ranges: Vec<Range<u32>>,
}

/// A variable or a label in one scope.
pub(super) struct Local {
    pub node: MetaId,
    /// An index into [`FunctionDebug::scopes`].
    pub scope: u32,
    pub home: Home,
}

/// Where a [`Local`] is.
pub(super) enum Home {
    Variable(LocationList),
    Label(Option<u32>),
}

/// What [`FunctionDebug::plan`] works from.
pub(crate) struct Code<'a> {
    pub machine: &'a Machine,
    pub module: &'a Module,
    pub body: &'a Body,
    pub function: &'a MachineFunction,
    /// Whether the output is assembly.
    pub is_text: bool,
}

/// A function's variables and labels.
#[derive(Default)]
struct Locals {
    /// Each by its scope and its node, with the indices of its ranges.
    all: IndexMap<(u32, MetaId), SmallVec<[u32; 4]>, FxBuildHasher>,
    /// The index of the one that records with this node and this location speak of.
    of_records: FxHashMap<(MetaId, DebugLoc), usize>,
    ranges: Vec<VariableRange>,
}

impl FunctionDebug {
    /// The debug information of a function whose `!dbg` is `subprogram`, if its unit asks for any.
    /// `is_written` says of each position whether its instruction has any bytes.
    pub fn plan(
        code: &Code,
        subprogram: MetaId,
        is_written: &[bool],
        cache: &mut NodeCache,
    ) -> Result<Option<Box<Self>>> {
        let &Code { machine, module, body, function, is_text } = code;
        let node = module.debug_node_of(subprogram, NodeKind::Subprogram)?;
        let (Some(unit), Some(file)) = (node.node(Key::Unit), node.node(Key::File)) else {
            return Ok(None);
        };
        let detail = cache.detail(module, unit)?;
        if detail == Detail::None {
            return Ok(None);
        }
        let line = [Key::ScopeLine, Key::Line].map(|key| node.number(key) as u32);
        let line = if line[0] == 0 { line[1] } else { line[0] };
        let mut debug = Box::new(FunctionDebug {
            id: body.function(),
            subprogram,
            unit,
            end: is_written.len() as u32,
            next_written: next_written(is_written),
            rows: vec![(0, SourceLine::new(file.index() as u32, line, 0))],
            // An assembler makes only one table.
            marks_rows: is_text && module.compile_units().len() > 1,
            marks: Vec::new(),
            offsets: Vec::new(),
            start: None,
            has_fixed_size: false,
            scopes: Vec::new(),
            locals: Vec::new(),
            calls: Vec::new(),
            frame_base: Vec::new(),
            declarations: Vec::new(),
        });
        let mut scopes = Scopes::new(module, body, &node, cache);
        let positions = Positions::new(body, function, &mut scopes);
        scopes.error.take().map_or(Ok(()), Err)?;
        let runs = debug.follow_lines(code, &positions, &mut scopes, is_written)?;
        let mut locals = Locals::default();
        let mut describer = Describer::new(machine, module);
        if detail == Detail::Full {
            locals.add_retained(&mut scopes)?;
            locals.add_recorded(body, &mut scopes)?;
            debug.declarations.clone_from(&scopes.retained(subprogram)?.others);
            let found =
                variable_locations(machine, module, body, function, &positions, &mut scopes);
            scopes.error.take().map_or(Ok(()), Err)?;
            let next_written = &debug.next_written;
            let delayed = delayed_positions(machine, function);
            locals.ranges = found.ranges;
            for (range, index) in locals.ranges.iter_mut().zip(0..) {
                let follows_slot = delayed.binary_search(&range.start.wrapping_sub(1)).is_ok();
                range.start = next_written[range.start.min(debug.end) as usize];
                // What an instruction in a delay slot brings about holds only after the jump.
                if follows_slot && range.start < debug.end && range.record.kind != RecordKind::Label
                {
                    range.start = next_written[range.start as usize + 1];
                    range.starts_in_call = true;
                }
                range.end = next_written[range.end.min(debug.end) as usize];
                let local = locals.of_records[&(range.record.variable, range.record.loc)];
                locals.all[local].push(index);
            }
            for site in found.call_sites {
                let arguments = site.arguments.iter();
                let arguments =
                    arguments.filter_map(|(reg, value)| describer.argument(*reg, value));
                debug.calls.push(Call {
                    returns_to: next_written[site.point as usize + 1],
                    callee: site.callee,
                    is_tail: site.is_tail,
                    arguments: arguments.collect(),
                });
            }
        }
        let mut distances = base_distances(machine, function);
        for (position, _) in &mut distances {
            *position = debug.next_written[*position as usize];
        }
        debug.frame_base = describer.frame_base(&distances, debug.end);
        let numbers = debug.keep_scopes(&scopes, &locals, &runs);
        debug.describe_locals(body, &mut describer, &mut scopes, locals, &numbers)?;
        debug.choose_marks();
        Ok(Some(debug))
    }

    /// Makes the rows, and gives the positions at which the scope changes, each with the new one.
    /// Code that belongs to no line stays with the line before it, unless it was merged from several.
    fn follow_lines(
        &mut self,
        code: &Code,
        positions: &Positions,
        scopes: &mut Scopes,
        is_written: &[bool],
    ) -> Result<Vec<(u32, u32)>> {
        let insts = code.function.layout.iter().flat_map(|&block| &code.function[block].insts);
        let mut runs = vec![(0, ROOT)];
        let mut current_scope = ROOT;
        let mut current_loc = None;
        // It is `None` in the prologue.
        let mut current_row: Option<SourceLine> = None;
        for (inst, position) in insts.zip(0..) {
            if !is_written[position as usize] || inst.flags.contains(InstFlags::PROLOGUE) {
                continue;
            }
            let (row, scope) = match (positions.source(position), current_row) {
                (Source::Inst(value), _) => {
                    let loc = code.body.debug_loc(value);
                    let Some(loc) = loc.filter(|_| loc != current_loc) else { continue };
                    current_loc = Some(loc);
                    let place = scopes.place(loc)?;
                    let Some(file) = place.file.filter(|_| place.line != 0) else { continue };
                    (SourceLine::new(file.index() as u32, place.line, place.column), place.scope)
                }
                (Source::Merged(value), Some(row)) => {
                    current_loc = None;
                    let place =
                        code.body.debug_loc(value).map(|loc| scopes.place(loc)).transpose()?;
                    (SourceLine::new(row.file, 0, 0), place.map_or(current_scope, |it| it.scope))
                }
                _ => continue,
            };
            let before = current_row.replace(row);
            if before != Some(row) || scope != current_scope {
                self.rows.push((position, SourceLine { ends_prologue: before.is_none(), ..row }));
            }
            if std::mem::replace(&mut current_scope, scope) != scope {
                runs.push((position, scope));
            }
        }
        Ok(runs)
    }

    /// Fills `self.scopes` with the inlined calls and the blocks that declare something, as far as they
    /// have code. Gives the index there of each scope of the tree that is kept.
    fn keep_scopes(
        &mut self,
        tree: &Scopes,
        locals: &Locals,
        runs: &[(u32, u32)],
    ) -> Vec<Option<u32>> {
        let all = &tree.all;
        let mut has_code = vec![false; all.len()];
        for &(_, scope) in runs {
            has_code[scope as usize] = true;
        }
        for (index, scope) in all.iter().enumerate().rev() {
            has_code[scope.parent as usize] |= has_code[index];
        }
        let mut declares = vec![false; all.len()];
        for &(scope, _) in locals.all.keys() {
            declares[scope as usize] = true;
        }
        let mut numbers = vec![None; all.len()];
        // For each scope of the tree, the nearest that is kept.
        let mut nearest = vec![0; all.len()];
        let mut depths = Vec::new();
        for (index, scope) in all.iter().enumerate() {
            let parent = nearest[scope.parent as usize];
            let depth = depths.get(parent as usize).map_or(0, |depth| depth + 1);
            nearest[index] = parent;
            let is_wanted = has_code[index] && (declares[index] || scope.call.is_some());
            if index == 0 || (is_wanted && depth <= MAX_DEPTH) {
                nearest[index] = self.scopes.len() as u32;
                numbers[index] = Some(nearest[index]);
                depths.push(depth);
                let ranges = Vec::new();
                self.scopes.push(CodeScope { node: scope.node, parent, call: scope.call, ranges });
            }
        }
        self.scopes[0].ranges.push(0..self.end);
        let mut current = ROOT;
        let changes = runs.iter().map(|&(position, scope)| (position, nearest[scope as usize]));
        for (position, next) in changes.chain([(self.end, ROOT)]) {
            self.change_scope(current, next, position);
            current = next;
        }
        numbers
    }

    /// Closes the scopes from `left` up to its common ancestor with `entered`, and opens those below.
    fn change_scope(&mut self, mut left: u32, mut entered: u32, position: u32) {
        // A scope comes after its ancestors, so the later of the two is no ancestor of the other.
        while left != entered {
            let scope = &mut self.scopes[left.max(entered) as usize];
            if left > entered {
                scope.ranges.last_mut().expect("the scope is open").end = position;
                left = scope.parent;
            } else {
                scope.ranges.push(position..position);
                entered = scope.parent;
            }
        }
    }

    fn describe_locals(
        &mut self,
        body: &Body,
        describer: &mut Describer,
        scopes: &mut Scopes,
        locals: Locals,
        numbers: &[Option<u32>],
    ) -> Result<()> {
        let mut ordered = Vec::with_capacity(locals.all.len());
        let range = |&index: &u32| &locals.ranges[index as usize];
        for ((scope, node), mut own) in locals.all {
            let Some(scope) = numbers[scope as usize] else { continue };
            let declared = scopes.declared(node)?;
            let home = if declared.is_label {
                Home::Label(own.iter().map(|it| range(it).start).min())
            } else {
                own.retain(|it| range(it).record.kind != RecordKind::Label);
                Home::Variable(describer.local(body, declared.ty, own.iter().map(range))?)
            };
            ordered.push((declared.parameter.wrapping_sub(1), Local { node, scope, home }));
        }
        ordered.sort_by_key(|(parameter, local)| (local.scope, *parameter));
        self.locals = ordered.into_iter().map(|(_, local)| local).collect();
        Ok(())
    }

    fn choose_marks(&mut self) {
        let mut is_marked = vec![false; self.end as usize + 1];
        let mut mark = |position: u32| is_marked[position as usize] = true;
        for range in self.scopes.iter().flat_map(|scope| &scope.ranges) {
            mark(range.start);
            mark(range.end);
        }
        for local in &self.locals {
            match &local.home {
                Home::Label(position) => position.iter().copied().for_each(&mut mark),
                Home::Variable(list) => {
                    for entry in list {
                        mark(entry.start.position());
                        mark(entry.end.position());
                    }
                }
            }
        }
        for entry in &self.frame_base {
            mark(entry.start.position());
        }
        for call in &self.calls {
            mark(call.returns_to);
        }
        for &(position, _) in self.rows.iter().filter(|_| self.marks_rows) {
            mark(position);
        }
        self.marks = (0..=self.end).filter(|&position| is_marked[position as usize]).collect();
    }

    /// Takes the offsets of the marks, in their order.
    pub fn set_offsets(&mut self, offsets: impl Iterator<Item = u64>) {
        self.offsets = vec![0; self.end as usize + 1];
        for (&position, offset) in self.marks.iter().zip(offsets) {
            self.offsets[position as usize] = offset;
        }
    }
}

/// The positions of the instructions that are written after the jump which they precede.
fn delayed_positions(machine: &Machine, function: &MachineFunction) -> Vec<u32> {
    let layout = if machine.pipeline().is_some() { &function.layout[..] } else { &[] };
    let insts = layout.iter().flat_map(|&block| &function[block].insts).zip(0..);
    insts.filter(|(inst, _)| inst.flags.contains(InstFlags::DELAYED)).map(|it| it.1).collect()
}

/// Position 0 stays as it is, since something may stand before the first instruction.
fn next_written(is_written: &[bool]) -> Vec<u32> {
    let mut next = vec![is_written.len() as u32; is_written.len() + 1];
    for position in (1..is_written.len()).rev() {
        next[position] = if is_written[position] { position as u32 } else { next[position + 1] };
    }
    next[0] = 0;
    next
}

impl Locals {
    /// Adds what each function and inlined call declares, whether or not anything is left of it. A
    /// debugger that did not know of a variable would show an outer one of that name in its place.
    fn add_retained(&mut self, scopes: &mut Scopes) -> Result<()> {
        self.all.reserve(2 * scopes.all.len());
        for index in 0..scopes.all.len() {
            let scope = scopes.all[index];
            if index != 0 && scope.call.is_none() {
                continue;
            }
            for &(id, declared_in) in &scopes.retained(scope.node)?.locals {
                self.all.entry((scopes.resolve(declared_in, scope.inlined_at)?.0, id)).or_default();
            }
        }
        Ok(())
    }

    /// Adds what the records name, in their order. Unoptimised functions retain no list.
    fn add_recorded(&mut self, body: &Body, scopes: &mut Scopes) -> Result<()> {
        self.of_records.reserve(self.all.len());
        for record in body.all_insts().flat_map(|inst| body.debug_records(inst)) {
            if let Entry::Vacant(new) = self.of_records.entry((record.variable, record.loc)) {
                let local = self.all.entry((scopes.scope_of_record(record)?, record.variable));
                new.insert(local.index());
                local.or_default();
            }
        }
        Ok(())
    }
}
