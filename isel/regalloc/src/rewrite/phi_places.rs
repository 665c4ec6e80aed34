//! Says where the phis are, for a function whose values are [tracked](dagsmith_mir::tracking). The
//! rewrite drops them, and this is the one thing about a value that the allocated code does not show.

use dagsmith_mir::MachineFunction;
use dagsmith_mir::tracking::Place;

use crate::model::Locations;
use crate::spill::SpillSlots;

pub(super) fn record(function: &mut MachineFunction, locations: &Locations, slots: &SpillSlots) {
    let MachineFunction { tracker: Some(tracker), operands, blocks, .. } = function else { return };
    for block in locations.info.numbering.blocks.iter() {
        let code = &blocks[block.id.index()];
        for phi in &code.insts[..code.phi_count()] {
            let result = operands[phi][0].reg();
            let Some(vreg) = result.and_then(|reg| locations.info.vregs.leader_of(reg)) else {
                continue;
            };
            let register = locations.register_at(vreg, block.start()).map(Place::Register);
            if let Some(place) = register.or_else(|| slots.of(vreg).map(Place::Slot)) {
                tracker.place_phi(operands, block.id, phi, place);
            }
        }
    }
}
