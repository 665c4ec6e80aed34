//! Keeps debug records true where an edit would not by itself. A variable may become unknown; it
//! must never keep a value that it no longer has.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::debug::{DebugOperand, DebugRecord, Expression, RecordKind};
use crate::optimize::analysis::first_after_phis;
use crate::{Block, Body, Op, Type, Value};

/// How many deleted instructions in a row are searched for a value.
const MAX_DEPTH: u32 = 6;

/// A record that makes the variable of `record` unknown.
fn unknown(body: &mut Body, record: &DebugRecord) -> DebugRecord {
    let DebugRecord { kind, variable, loc, fragment, .. } = *record;
    let kind = if kind == RecordKind::Declare { kind } else { RecordKind::Value };
    body.make_record(kind, variable, loc, fragment, Expression::default(), &[DebugOperand::Poison])
}

/// Makes unknown the variable of each record that `is_wrong`, given the block that it is in.
pub fn forget_where(body: &mut Body, is_wrong: impl Fn(&Body, Block, &DebugRecord) -> bool) {
    if !body.has_debug_records() {
        return;
    }
    for block in body.blocks() {
        for position in 0..body.insts(block).len() {
            let inst = body.insts(block)[position];
            for index in 0..body.debug_records(inst).len() {
                let record = body.debug_records(inst)[index];
                if record.kind != RecordKind::Label && is_wrong(body, block, &record) {
                    body.debug_records_mut(inst)[index] = unknown(body, &record);
                }
            }
        }
    }
}

/// Makes unknown the variables that live in `locals`, which no longer get all their stores on time.
pub fn forget_contents(body: &mut Body, locals: &FxHashSet<Value>) {
    let is_stale = |it| matches!(it, DebugOperand::Value(address) if locals.contains(&address));
    if !locals.is_empty() {
        forget_where(body, |body, _, record| {
            record.kind == RecordKind::Declare && body.record_operands(record).any(is_stale)
        });
    }
}

/// `#dbg_assign` ties a variable to the stores of an optimiser that has run before. This one does
/// not keep such ties.
pub fn forget_assignments(body: &mut Body) {
    forget_where(body, |_, _, record| record.kind == RecordKind::Assign);
    body.debug.assign_ids.clear();
}

/// Whether `record` has an operand that is, or is computed from, a value that `is_wanted`.
pub fn depends_on(body: &Body, record: &DebugRecord, is_wanted: &impl Fn(Value) -> bool) -> bool {
    fn search(body: &Body, value: Value, depth: u32, is_wanted: &impl Fn(Value) -> bool) -> bool {
        let is_computed = body.is_deleted(value) && !body.is(value, Op::Phi);
        let below = |&operand: &Value| depth == 0 || search(body, operand, depth - 1, is_wanted);
        is_wanted(value) || is_computed && body.operands(value).iter().any(below)
    }
    body.record_operands(record).any(|operand| {
        matches!(operand, DebugOperand::Value(value) if search(body, value, MAX_DEPTH, is_wanted))
    })
}

/// Puts `records` before those that `inst` has.
pub fn prepend(body: &mut Body, inst: Value, records: &[DebugRecord]) {
    if records.is_empty() {
        return;
    }
    let carrier = body.create(Op::Unreachable, Type::VOID, &[], &[]);
    for &record in records {
        body.add_debug_record(carrier, record);
    }
    body.move_debug_records(carrier, inst);
}

/// `skipped` is about to be left out of some paths to `join`. What it assigns is unknown there.
pub fn forget_skipped(body: &mut Body, skipped: Block, join: Block) {
    if !body.has_debug_records() {
        return;
    }
    let all = body.insts(skipped).iter().flat_map(|&inst| body.debug_records(inst));
    let mut records: SmallVec<[DebugRecord; 4]> = all.copied().collect();
    records.retain(|record| record.kind != RecordKind::Label);
    let first = first_after_phis(body, join);
    let is_same = |one: &DebugRecord, other: &DebugRecord| {
        (one.variable, one.loc, one.fragment) == (other.variable, other.loc, other.fragment)
    };
    records.retain(|record| !body.debug_records(first).iter().any(|own| is_same(own, record)));
    for record in records.iter_mut().filter(|record| record.kind == RecordKind::Value) {
        *record = unknown(body, record);
    }
    prepend(body, first, &records);
}

/// Gives `twin` the records of `inst`, with their operands passed through `renamed`.
pub fn copy(body: &mut Body, inst: Value, twin: Value, renamed: &impl Fn(Value) -> Value) {
    for index in 0..body.debug_records(inst).len() {
        let record = body.debug_records(inst)[index];
        let operand = |operand| match operand {
            DebugOperand::Value(value) => DebugOperand::Value(renamed(value)),
            constant => constant,
        };
        let operands: SmallVec<[_; 2]> = body.record_operands(&record).map(operand).collect();
        let DebugRecord { kind, variable, loc, fragment, expression, .. } = record;
        if kind != RecordKind::Label {
            let copy = body.make_record(kind, variable, loc, fragment, expression, &operands);
            body.add_debug_record(twin, copy);
        }
    }
}
