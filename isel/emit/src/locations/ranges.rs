//! Puts the analyses together, and lists the variables that need none.

use std::ops::Range;

use dagsmith_desc::{Effects, Machine};
use dagsmith_ir::cfg::Cfg;
use dagsmith_ir::debug::{DebugOperand, DebugRecord};
use dagsmith_ir::{Block, Body, Module, Value};
use dagsmith_mir::tracking::{Contents, Flow};
use dagsmith_mir::{MachineFunction, Register};
use smallvec::{SmallVec, smallvec};

use super::assignments::Assignments;
use super::salvage::offset_by;
use super::values::{Locator, Query};
use super::variables::{Content, Reader, Variables};
use super::{Locations, Positions, ScopeTree, Source, VariableRange, sweep};

/// Where the variables of `function`, which is finished, are.
pub(crate) fn variable_locations(
    machine: &Machine,
    module: &Module,
    body: &Body,
    function: &MachineFunction,
    positions: &Positions,
    scopes: &mut impl ScopeTree,
) -> Locations {
    let mut out = Locations::default();
    let Some(tracker) = &function.tracker else { return out };
    if !body.has_debug_records() && tracker.call_arguments.is_empty() && !has_tail_calls(function) {
        return out;
    }
    let locator = Locator::new(machine, module, body, function);
    let variables = Reader { module, body, positions, locator: &locator }.read();
    add_fixed(&locator, &variables, &mut out);
    add_labels(body, positions, &variables, &mut out);
    if variables.all.is_empty() && tracker.call_arguments.is_empty() && !has_tail_calls(function) {
        return out;
    }
    let mut cfg = Cfg::default();
    cfg.compute(body.block_count(), 0, |block| {
        body.successors(Block::from_index(block as usize)).iter().map(|to| to.index() as u32)
    });
    let extents = extents(body, &cfg, positions, &variables, scopes);
    let last_blocks: Vec<_> =
        extents.iter().map(|it| it.as_ref().map(|it| it.last_block)).collect();
    let assignments = Assignments::solve(body, &cfg, variables, &last_blocks);
    let wanted = wanted_data(&locator, &assignments.variables);
    let flow = Flow::new(machine, function, |datum| wanted[datum.code() as usize]);
    sweep::run(&locator, positions, &assignments, &extents, &flow, out)
}

fn has_tail_calls(function: &MachineFunction) -> bool {
    let mut ends = function.layout.iter().filter_map(|&block| function[block].insts.last());
    ends.any(|last| last.has(Effects::CALL) && last.has(Effects::RETURN))
}

pub(super) fn range_of(record: DebugRecord, points: Range<u32>) -> VariableRange {
    VariableRange {
        record,
        start: points.start,
        end: points.end,
        starts_in_call: false,
        ends_in_call: false,
        operands: SmallVec::new(),
        bits: SmallVec::new(),
    }
}

fn add_fixed(locator: &Locator, variables: &Variables, out: &mut Locations) {
    let nothing = Contents::default();
    for &(record, address, offset) in &variables.fixed {
        let found = locator.locate(address, &mut Query::new(&nothing, true));
        out.ranges.extend(found.and_then(|it| offset_by(it, offset)).map(|address_found| {
            VariableRange {
                operands: smallvec![address_found],
                bits: smallvec![locator.bits_of(address)],
                ..range_of(record, 0..u32::MAX)
            }
        }));
    }
}

/// A label is at the first code of its block that is not before it.
fn add_labels(body: &Body, positions: &Positions, variables: &Variables, out: &mut Locations) {
    let mut waiting = rustc_hash::FxHashMap::<_, Vec<_>>::default();
    for &(record, before) in &variables.labels {
        waiting
            .entry(body.block_of(before))
            .or_default()
            .push((record, positions.index_of(before)));
    }
    for point in (0..positions.point_count()).filter(|_| !variables.labels.is_empty()) {
        if let &[inst] = positions.at(point)
            && let Some(labels) = waiting.get_mut(&body.block_of(inst))
        {
            let passed = labels.partition_point(|label| label.1 <= positions.index_of(inst));
            out.ranges.extend(labels.drain(..passed).map(|label| range_of(label.0, point..point)));
        }
    }
}

/// What covers all the code of a scope.
#[derive(Clone)]
pub(super) struct Extent {
    pub points: Range<u32>,
    /// By place in reverse post-order.
    last_block: u32,
}

/// The extent of each variable's scope, if that has code.
fn extents(
    body: &Body,
    cfg: &Cfg,
    positions: &Positions,
    variables: &Variables,
    scopes: &mut impl ScopeTree,
) -> Vec<Option<Extent>> {
    let mut of_scopes: Vec<Option<Extent>> = Vec::new();
    let cover = |of_scopes: &mut Vec<Option<Extent>>, scope: u32, more: &Extent| {
        of_scopes.resize(of_scopes.len().max(scope as usize + 1), None);
        let Some(own) = &mut of_scopes[scope as usize] else {
            of_scopes[scope as usize] = Some(more.clone());
            return true;
        };
        let is_new = more.points.start < own.points.start
            || more.points.end > own.points.end
            || more.last_block > own.last_block;
        own.points = own.points.start.min(more.points.start)..own.points.end.max(more.points.end);
        own.last_block = own.last_block.max(more.last_block);
        is_new
    };
    let mut latest = None;
    let mut scope = None;
    for point in (0..positions.point_count()).filter(|_| !variables.all.is_empty()) {
        if let Source::Inst(inst) | Source::Merged(inst) = positions.source(point)
            && let Some(loc) = body.debug_loc(inst).filter(|&loc| latest != Some(loc))
        {
            latest = Some(loc);
            scope = scopes.scope_of(loc).or(scope);
        }
        let place = |&inst: &Value| cfg.position(body.block_of(inst)?.index() as u32);
        let last_block = positions.at(point).iter().filter_map(place).max().unwrap_or(0);
        if let Some(scope) = scope {
            cover(&mut of_scopes, scope, &Extent { points: point..point + 1, last_block });
        }
    }
    for inner in (0..of_scopes.len() as u32).rev() {
        let Some(extent) = of_scopes[inner as usize].clone() else { continue };
        let mut outer = scopes.parent(inner);
        while let Some(scope) = outer.filter(|&scope| cover(&mut of_scopes, scope, &extent)) {
            outer = scopes.parent(scope);
        }
    }
    let of_variable = |record: &DebugRecord| match scopes.scope_of_variable(record)? {
        // The function's own scope has the prologue too.
        scope if scopes.parent(scope).is_none() => {
            Some(Extent { points: 0..positions.point_count(), last_block: u32::MAX })
        }
        scope => of_scopes.get(scope as usize)?.clone(),
    };
    variables.all.iter().map(|variable| &variable.record).map(of_variable).collect()
}

/// By their codes, the data that any variable or argument may be found in.
fn wanted_data(locator: &Locator, variables: &Variables) -> Vec<bool> {
    let function = locator.function();
    let mut wanted = vec![false; Register::from_virtual(function.vregs.len()).code() as usize];
    let mut depths = vec![0; locator.body.value_count()];
    let Some(tracker) = &function.tracker else { return wanted };
    let mut want = |value| locator.want(value, &mut wanted, &mut depths);
    for (_, content) in &variables.contents {
        let Content::Record { operands, .. } = content else { continue };
        for operand in operands {
            if let &DebugOperand::Value(value) = operand {
                want(value);
            }
        }
    }
    variables.all.iter().filter_map(|variable| variable.home).for_each(|home| want(home.root));
    tracker.call_arguments.iter().for_each(|argument| want(argument.value));
    // A phi is in a slot if its inputs were stored there.
    let mut work: Vec<u32> =
        (0..wanted.len() as u32).filter(|&code| wanted[code as usize]).collect();
    let has_spills = function.frame.slots.iter().any(|it| it.kind == dagsmith_mir::SlotKind::Spill);
    while let Some(code) = work.pop().filter(|_| has_spills) {
        for input in tracker.inputs_of(Register::from_code(code)) {
            if !std::mem::replace(&mut wanted[input.code() as usize], true) {
                work.push(input.code());
            }
        }
    }
    wanted
}
