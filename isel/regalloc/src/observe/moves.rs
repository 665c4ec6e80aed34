//! Describes the moves that the rewriter has emitted, and finds whose value each of them moves.

use std::collections::BTreeMap;

use dagsmith_desc::{Generic, Reg};
use dagsmith_mir::{InstId, MachineFunction, MachineInst, Operand, SlotId};
use rustc_hash::FxHashMap;

use super::chart::chart_point;
use super::{ChartMove, MoveCause, Place};
use crate::model::{InstIndex, IntervalId, Locations, SlotIndex, VReg};
use crate::spill::SpillSlots;
use crate::support::Id;

/// An instruction that the rewriter made for a move. Copy propagation may yet change or remove it.
#[derive(Clone, Copy)]
pub(crate) struct EmittedMove {
    pub inst: MachineInst,
    /// The number of the instruction that follows, or of a block that is made for an edge.
    pub before: InstIndex,
    /// The slots at which its source is read and its destination written.
    pub between: [SlotIndex; 2],
    pub cause: MoveCause,
}

/// The moves that are in the rewritten `function`, in its order.
pub(super) fn describe(
    function: &MachineFunction,
    locations: Locations,
    slots: &SpillSlots,
    emitted: &[EmittedMove],
) -> Vec<ChartMove> {
    let by_id: FxHashMap<InstId, &EmittedMove> =
        emitted.iter().filter_map(|each| Some((each.inst.id()?, each))).collect();
    let owners = Owners::of(locations, slots);
    let end = locations.info.numbering.all_slots().end;
    let mut moves = Vec::new();
    for &block in &function.layout {
        for inst in &function[block].insts {
            let Some((&id, each)) = inst.id().and_then(|id| by_id.get_key_value(&id)) else {
                continue;
            };
            let Some([from, to]) = places(function, inst) else { continue };
            let [read, written] = each.between;
            let owner = match from {
                Place::Slot(_) => owners.at(from, read),
                _ => owners.at(to, written),
            };
            let start = each.before.read_slot();
            let point = chart_point(if start < end { start } else { read });
            let family = owner.map(VReg::as_u32);
            moves.push(ChartMove { inst: id, block, point, from, to, family, cause: each.cause });
        }
    }
    moves
}

/// What a move reads, and what it writes.
fn places(function: &MachineFunction, inst: &MachineInst) -> Option<[Place; 2]> {
    let place = |index: usize| match *function.operands[inst].get(index)? {
        Operand::Slot(slot) => Some(Place::Slot(slot)),
        other => other.reg()?.physical().map(Place::Register),
    };
    Some(match inst.desc.generic {
        Some(Generic::Spill) => [place(0)?, place(1)?],
        Some(Generic::Reload | Generic::Copy) => [place(1)?, place(0)?],
        _ => [Place::Rematerialised, place(0)?],
    })
}

/// Which coalesced register has a place, by the start of each segment, with its end.
#[derive(Default)]
struct Owners {
    registers: BTreeMap<(Reg, SlotIndex), (SlotIndex, VReg)>,
    slots: BTreeMap<(SlotId, SlotIndex), (SlotIndex, VReg)>,
}

impl Owners {
    fn of(locations: Locations, slots: &SpillSlots) -> Owners {
        let intervals = locations.intervals;
        let mut owners = Owners::default();
        for (id, interval) in intervals.entries() {
            let Some(reg) = interval.reg else { continue };
            for segment in intervals.segments(id) {
                owners.registers.insert((reg, segment.start), (segment.end, interval.vreg));
            }
        }
        for vreg in slots.spilled() {
            let hull = intervals.hull(IntervalId::whole(vreg));
            owners.slots.extend(slots.of(vreg).map(|slot| ((slot, hull.start), (hull.end, vreg))));
        }
        owners
    }

    fn at(&self, place: Place, at: SlotIndex) -> Option<VReg> {
        let first = SlotIndex::new(0);
        let &(end, vreg) = match place {
            Place::Register(reg) => self.registers.range((reg, first)..=(reg, at)).next_back()?.1,
            Place::Slot(slot) => self.slots.range((slot, first)..=(slot, at)).next_back()?.1,
            Place::Rematerialised => return None,
        };
        (at < end).then_some(vreg)
    }
}
