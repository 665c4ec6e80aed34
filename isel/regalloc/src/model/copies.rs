//! The copies between virtual registers. Each input of a phi is a copy on its edge.
//!
//! The coalescer removes those that it can. Each that remains is a *copy hint* for the registers on
//! its two sides: if they get the same physical register, it costs nothing.

use dagsmith_desc::Reg;

use super::{RematId, SlotIndex, VReg};
use crate::support::{IdVec, Maybe, id_types};

id_types! {
    /// An entry of [`Copies::all`].
    pub(crate) struct CopyId;

    pub(crate) struct CopyHintId;
}

/// What a copy reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum CopySource {
    VReg(VReg),
    /// A constant, which is computed where it is wanted.
    Remat(RematId),
    /// A physical register that is not allocated, such as one that always reads as zero.
    Reserved(Reg),
}

/// The kinds of copy, most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum CopyKind {
    /// An input of an isolated phi, on an edge that cannot be split. It always coalesces.
    IsolatedPhi,
    /// An input of any other phi, on an edge that cannot be split. If it does not coalesce, the
    /// phi is isolated.
    UnsplittablePhi,
    /// An input of a phi, on an edge that can hold code.
    Phi,
    /// A `COPY` instruction.
    Instruction,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct RegCopy {
    pub from: CopySource,
    pub to: VReg,
    /// Where `from` is read. For a phi, that is the last slot of the predecessor.
    pub from_slot: SlotIndex,
    /// Where `to` is written. For a phi, that is the first slot of its block.
    pub to_slot: SlotIndex,
    pub frequency: f32,
    pub kind: CopyKind,
    /// An earlier pass wants its sides kept apart. They are merged only through other copies.
    pub apart: bool,
}

impl RegCopy {
    #[inline]
    pub fn is_phi(&self) -> bool {
        self.kind != CopyKind::Instruction
    }
}

/// A copy that was not coalesced, as the register on one of its sides sees it.
#[derive(Clone, Copy)]
pub(crate) struct CopyHint {
    pub copy: CopyId,
    /// Whether the register is the one that the copy writes.
    pub incoming: bool,
    previous: Maybe<CopyHintId>,
}

/// A copy of a word to or from the half of a pair, as the register on one of its sides sees it.
#[derive(Clone, Copy)]
pub(crate) struct PartHint {
    /// Which half of that register takes part, if it is a pair.
    pub own_half: Option<u8>,
    pub other: VReg,
    pub other_half: Option<u8>,
}

#[derive(Default)]
pub(crate) struct Copies {
    /// After coalescing, these are the copies that remain, and they name leaders.
    pub all: IdVec<CopyId, RegCopy>,
    hints: IdVec<CopyHintId, CopyHint>,
}

impl Copies {
    pub fn clear(&mut self) {
        self.all.clear();
        self.hints.clear();
    }

    /// Adds a hint to the list that starts at `head`.
    pub fn add_hint(&mut self, head: &mut Maybe<CopyHintId>, copy: CopyId, incoming: bool) {
        let previous = head.replace(self.hints.next_id());
        self.hints.push(CopyHint { copy, incoming, previous });
    }

    /// The hints of the list that starts at `head`, newest first.
    #[inline]
    pub(super) fn hints(&self, head: Maybe<CopyHintId>) -> impl Iterator<Item = &CopyHint> {
        self.hints.chain(head, |hint| hint.previous)
    }

    /// The copy of `hint`, and the slot at which the hinted register takes part in it.
    #[inline]
    pub fn of_hint(&self, hint: &CopyHint) -> (&RegCopy, SlotIndex) {
        let copy = &self.all[hint.copy];
        (copy, if hint.incoming { copy.to_slot } else { copy.from_slot })
    }
}
