//! Keeps a debugger from showing one object's bytes as those of another that shares its storage.
//!
//! A variable is unknown wherever another member of its group may have written, until a copy that
//! has been elided would have given it those bytes.

use std::ops::Range;

use gimli::constants::DW_OP_plus_uconst;
use rustc_hash::FxHashMap;

use crate::debug::{DebugOperand, DebugRecord, Expression, Fragment, RecordKind};
use crate::{Body, Value};

/// Something that sharing does to the bytes of one object.
pub(super) struct Change {
    pub inst: Value,
    /// The object's address, and its size.
    pub object: Value,
    pub size: u64,
    pub bytes: Range<u64>,
    /// Whether `inst` is an elided copy to them. Otherwise it writes them for another object.
    pub is_own: bool,
}

/// Adds the records for `changes`, while the objects still have their own addresses.
pub(super) fn add_records(body: &mut Body, changes: &[Change]) {
    if changes.is_empty() {
        return;
    }
    let mut variables: FxHashMap<Value, Vec<DebugRecord>> = FxHashMap::default();
    for record in body.all_insts().flat_map(|inst| body.debug_records(inst)) {
        let address = match record.kind {
            RecordKind::Declare => body.record_operands(record).next(),
            _ => body.assignment(record).map(|assignment| assignment.address),
        };
        if let Some(DebugOperand::Value(object)) = address {
            let known = variables.entry(object).or_default();
            if !known.iter().any(|it| (it.variable, it.loc) == (record.variable, record.loc)) {
                known.push(*record);
            }
        }
    }
    for change in changes {
        for &record in variables.get(&change.object).into_iter().flatten() {
            add_record(body, change, record);
        }
    }
}

fn add_record(body: &mut Body, change: &Change, declared: DebugRecord) {
    let expression = body.assignment(&declared).map_or(declared.expression, |it| it.expression);
    // Otherwise the object is only a part of the variable, which is then given up whole.
    let is_whole = declared.fragment.is_none() && expression == Expression::default();
    let bits = |bytes: u64| u32::try_from(bytes.checked_mul(8)?).ok();
    let fragment_of = |bytes: Range<u64>| {
        let [start, end] = [bytes.start, bytes.end].map(bits);
        Some(Fragment { offset: start?, bits: end? - start? }).filter(|_| is_whole)
    };
    let fragment = fragment_of(change.bytes.clone()).filter(|_| change.bytes != (0..change.size));
    let add = |body: &mut Body, kind, fragment, expression, operand| {
        let record = body.make_record(
            kind,
            declared.variable,
            declared.loc,
            fragment,
            expression,
            &[operand],
        );
        body.add_debug_record(change.inst, record);
    };
    if !change.is_own {
        add(body, RecordKind::Value, fragment, Expression::default(), DebugOperand::Poison);
        // An empty fragment says where the variable ends, so that the rest of it can be shown.
        if let Some(end) = fragment.and(fragment_of(change.size..change.size)) {
            add(body, RecordKind::Value, Some(end), Expression::default(), DebugOperand::Poison);
        }
    } else if is_whole && (fragment.is_some() || change.bytes == (0..change.size)) {
        let expression = body.add_expression(&[DW_OP_plus_uconst.0.into(), change.bytes.start]);
        add(body, RecordKind::Declare, fragment, expression, DebugOperand::Value(change.object));
    }
}
