//! The variables that stand for pieces: their values within each block, their SSA form across
//! blocks, and the variables of the source that lived in them.

use rustc_hash::FxHashMap;

use super::Locals;
use crate::debug::{DebugOperand, DebugRecord, Expression, Fragment, RecordKind};
use crate::optimize::analysis::{Flow, first_after_phis};
use crate::optimize::edit::ssa::SsaBuilder;
use crate::optimize::edit::{Replacements, records};
use crate::{Block, Body, Op, Type, Value};

struct Variable {
    ty: Type,
    /// The last block that read or wrote it, and its value there.
    block: Block,
    value: Value,
    /// If that block wrote it, where in `events` that is.
    write: Option<usize>,
}

/// A variable's value at the end of a block that writes it, or what stands for its value at the start
/// of one that reads it first.
#[derive(Clone, Copy)]
struct Event {
    variable: u32,
    is_write: bool,
    block: Block,
    value: Value,
}

pub(super) struct Variables {
    all: Vec<Variable>,
    events: Vec<Event>,
    /// By variable, the records to repeat with each of its values.
    described: FxHashMap<usize, Vec<DebugRecord>>,
}

impl Variables {
    pub fn new(body: &mut Body, locals: &Locals) -> Self {
        let pieces = locals.all.iter().filter(|local| local.is_promoted).flat_map(|it| &it.slices);
        let variable = |ty| Variable { ty, block: Block::NONE, value: Value(0), write: None };
        let all = pieces.map(|piece| variable(piece.ty)).collect();
        Self { all, events: Vec::new(), described: take_declarations(body, locals) }
    }

    /// The value of `variable` in `block`. Until that is known, `stand_in` may stand for it.
    pub fn read(
        &mut self,
        body: &mut Body,
        block: Block,
        variable: usize,
        stand_in: Option<Value>,
    ) -> Value {
        let state = &mut self.all[variable];
        if state.block != block {
            let stand_in = stand_in.filter(|&it| body.ty(it) == state.ty);
            let value = stand_in.unwrap_or_else(|| body.create(Op::Phi, state.ty, &[], &[]));
            *state = Variable { block, value, write: None, ..*state };
            self.events.push(Event { variable: variable as u32, is_write: false, block, value });
        }
        state.value
    }

    pub fn write(&mut self, block: Block, variable: usize, value: Value) {
        let state = &mut self.all[variable];
        let write = state.write.filter(|_| state.block == block).unwrap_or_else(|| {
            self.events.push(Event { variable: variable as u32, is_write: true, block, value });
            self.events.len() - 1
        });
        self.events[write].value = value;
        *state = Variable { block, value, write: Some(write), ..*state };
    }

    fn records(&self, body: &mut Body, variable: usize, value: Value) -> Vec<DebugRecord> {
        let record = |model: &DebugRecord| {
            let DebugRecord { kind, variable, loc, fragment, expression, .. } = *model;
            body.make_record(
                kind,
                variable,
                loc,
                fragment,
                expression,
                &[DebugOperand::Value(value)],
            )
        };
        self.described.get(&variable).into_iter().flatten().map(record).collect()
    }

    /// Says that `variable` has `value` from `inst` on.
    pub fn describe(&self, body: &mut Body, inst: Value, variable: usize, value: Value) {
        if !self.described.is_empty() {
            for record in self.records(body, variable, value) {
                body.add_debug_record(inst, record);
            }
        }
    }

    /// Makes the phis, and says what replaces each stand-in.
    pub fn finish(mut self, body: &mut Body, flow: &Flow, replacements: &mut Replacements) {
        self.events.sort_by_key(|event| event.variable);
        let mut ssa = SsaBuilder::new(&flow.cfg);
        for events in self.events.chunk_by(|first, second| first.variable == second.variable) {
            let variable = events[0].variable as usize;
            let reads = || events.iter().filter(|event| !event.is_write);
            // A parameter that is never assigned again is the most common kind.
            if let [Event { is_write: true, block: Block::ENTRY, value, .. }, later @ ..] = events
                && later.iter().all(|event| !event.is_write)
            {
                for read in later {
                    replacements.set(read.value, *value);
                }
                continue;
            }
            ssa.begin(self.all[variable].ty);
            for event in events {
                if event.is_write {
                    ssa.assign(event.block, event.value)
                } else {
                    ssa.need(event.block)
                }
            }
            let first_phi = ssa.phis.len();
            ssa.solve(body);
            for read in reads() {
                replacements.set(read.value, ssa.on_entry(body, read.block));
            }
            for &(block, phi) in ssa.phis[first_phi..].iter().filter(|_| !self.described.is_empty())
            {
                let records = self.records(body, variable, phi);
                records::prepend(body, first_after_phis(body, block), &records);
            }
        }
        ssa.finish(body);
    }
}

/// Removes the `#dbg_declare`s of promoted locals, and gives the records that take their place.
fn take_declarations(body: &mut Body, locals: &Locals) -> FxHashMap<usize, Vec<DebugRecord>> {
    let mut described: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let mut taken = rustc_hash::FxHashSet::default();
    let insts = body.all_insts().take_while(|_| body.has_debug_records());
    for &record in insts.flat_map(|inst| body.debug_records(inst)) {
        let Some(DebugOperand::Value(address)) = body.record_operands(&record).next() else {
            continue;
        };
        let Some(pointer) = locals.pointer(address) else { continue };
        if record.kind != RecordKind::Declare {
            continue;
        }
        taken.insert(record);
        let local = &locals.all[pointer.local as usize];
        for (variable, piece) in (local.first_variable..).zip(&local.slices) {
            let is_whole = piece.end - piece.start == local.size;
            let part = Fragment {
                offset: 8 * piece.start as u32,
                bits: 8 * (piece.end - piece.start) as u32,
            };
            // The local is the variable, or else holds the variable's address.
            let replacement = match *body.expression(record.expression) {
                _ if pointer.offset != 0 || local.size > u64::from(u32::MAX / 8) => continue,
                [] if is_whole => DebugRecord { kind: RecordKind::Value, ..record },
                [] if record.fragment.is_none() => {
                    DebugRecord { kind: RecordKind::Value, fragment: Some(part), ..record }
                }
                [op] if is_whole && op == gimli::DW_OP_deref.0.into() => {
                    DebugRecord { expression: Expression::default(), ..record }
                }
                _ => continue,
            };
            described.entry(variable).or_default().push(replacement);
        }
    }
    if !taken.is_empty() {
        body.retain_debug_records(|record| !taken.contains(record));
    }
    described
}
