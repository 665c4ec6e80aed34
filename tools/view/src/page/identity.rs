//! Recognises a machine instruction after a pass, so that it keeps its key.
//!
//! Most keep their [id](MachineInst::id). One that a pass has written anew, as when a `SPILL` becomes a store,
//! is paired with its ancestor, or else with one that has gone from the same block and stood for the
//! same values.

use std::collections::VecDeque;
use std::hash::Hash;

use dagsmith_desc::{Effects, Generic};
use dagsmith_mir::{BlockId, InstFlags, InstId, MachineInst, Origin};
use rustc_hash::FxHashMap;

/// An instruction after one pass.
pub(super) struct Sighting {
    pub block: BlockId,
    pub inst: MachineInst,
    /// The oldest instruction that it was made from.
    pub ancestor: Option<InstId>,
    pub text: String,
    /// The IR values that it writes.
    pub writes: Vec<Origin>,
    /// Its number through all passes.
    pub number: Option<usize>,
}

impl Sighting {
    /// What tells the heart of an expansion, such as a store, from the code that prepares for it.
    fn effects(&self) -> u16 {
        (self.inst.desc.effects & (Effects::LOADS | Effects::STORES | Effects::TERMINATES)).bits()
    }
}

/// Gives the instructions of `new` the numbers that they had in `old`.
pub(super) fn recognise(old: &[Sighting], new: &mut [Sighting]) {
    let mut pairing = Pairing { unpaired: old.iter().collect(), new };
    // A pass may copy an instruction to another block, id and all.
    pairing.by(|it| Some((it.inst.id()?, it.block)));
    pairing.by(|it| it.inst.id());
    pairing.by(|it| Some((it.ancestor.or(it.inst.id())?, it.block, it.effects())));
    pairing.by(|it| Some((it.block, it.text.clone(), it.inst.origin)));
    pairing.by(|it| {
        let is_comparable = !it.inst.flags.contains(InstFlags::PROLOGUE)
            && !it.inst.has(Effects::OPAQUE)
            && !it.inst.is(Generic::Phi);
        is_comparable.then(|| (it.block, it.inst.origin, it.writes.clone(), it.effects()))
    });
}

struct Pairing<'a> {
    unpaired: Vec<&'a Sighting>,
    new: &'a mut [Sighting],
}

impl Pairing<'_> {
    /// Pairs off, in order, the instructions that agree in `likeness`.
    fn by<T: Eq + Hash>(&mut self, likeness: impl Fn(&Sighting) -> Option<T>) {
        let mut candidates: FxHashMap<T, VecDeque<usize>> = FxHashMap::default();
        for (index, old) in self.unpaired.iter().enumerate() {
            if let Some(likeness) = likeness(old) {
                candidates.entry(likeness).or_default().push_back(index);
            }
        }
        let mut unpaired: Vec<_> = self.unpaired.iter().copied().map(Some).collect();
        for new in self.new.iter_mut().filter(|new| new.number.is_none()) {
            let partner = likeness(new).and_then(|it| candidates.get_mut(&it)?.pop_front());
            new.number = partner.and_then(|index| unpaired[index].take()?.number);
        }
        self.unpaired = unpaired.into_iter().flatten().collect();
    }
}
