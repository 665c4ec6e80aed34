//! What is known about each virtual register, and about the copies and phis that link them.
//!
//! Coalescing gathers values into *families*. A family's leader speaks for it.

use dagsmith_desc::{Reg, Ty};
use dagsmith_mir::{MachineInst, Register};

use crate::classes::ClassId;
use crate::line::{NONE, Point, Range, Span, read_point, write_point};

bitflags::bitflags! {
    /// What a row does with a value.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct Access: u8 {
        const READ = 1;
        const WRITE = 1 << 1;
        /// It writes while its inputs are still needed.
        const EARLY = 1 << 2;
        /// It needs a register. A copy does not: it can become a spill or a reload.
        const IN_REGISTER = 1 << 3;
        /// The row ends a block, and a phi reads the value on an edge out of it.
        const EDGE = 1 << 4;
    }
}

/// All that one row does with one value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub row: u32,
    pub access: Access,
    /// The physical register on the other side of a copy.
    pub hint: Option<Reg>,
}

impl Use {
    #[inline]
    pub fn has(self, access: Access) -> bool {
        self.access.intersects(access)
    }

    /// The points at which it needs the value's register.
    #[inline]
    pub fn range(self) -> Range {
        let (read, write) = (read_point(self.row), write_point(self.row));
        Range {
            start: if self.has(Access::READ | Access::EARLY) { read } else { write },
            end: if self.has(Access::WRITE) { write + 1 } else { write },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct ChainedUse {
    pub what: Use,
    pub previous: u32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub(crate) struct Traits: u8 {
        /// It is read outside the block that defines it.
        const GLOBAL = 1;
        /// It was made for a tie or an edge, and only the coalescer may merge it.
        const PINNED = 1 << 1;
        /// Its family has several definitions.
        const MERGED = 1 << 2;
        /// Its recipe costs no more than a copy.
        const CHEAP = 1 << 3;
        /// Its family does not spend its whole life in one register.
        const SPLIT = 1 << 4;
        /// It may be wanted in a register that its recipe cannot write.
        const STORED = 1 << 5;
    }
}

/// The physical register that a value is most often copied from or to.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Hint {
    pub reg: Option<Reg>,
    pub frequency: f32,
}

impl Hint {
    #[inline]
    pub fn add(&mut self, reg: Option<Reg>, frequency: f32) {
        if reg == self.reg {
            self.frequency += frequency;
        } else if reg.is_some() && (self.reg.is_none() || frequency > self.frequency) {
            *self = Hint { reg, frequency };
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Value {
    /// A value of the same family that is nearer its leader, or the value itself.
    pub leader: u32,
    /// The members of a family form a ring.
    pub next_member: u32,
    /// From its definition to its last use, if it is not `GLOBAL`.
    pub life: Range,
    /// The newest entry of its chain in [`Values::uses`].
    pub last_use: u32,
    pub reads: u32,
    /// The sum of the frequencies of its uses.
    pub cost: f32,
    pub hint: Hint,
    /// The first input of its definition, and the result of an instruction whose first input it is.
    /// An instruction whose result has the register of that input may have a short encoding.
    pub kin: [u32; 2],
    /// The entry of [`Values::recipes`] that computes it from nothing, or `NONE`.
    pub recipe: u32,
    /// The newest of its family's entries in [`Values::affinities`].
    pub last_affinity: u32,
    /// Its family's ranges in [`Values::ranges`], and where the room for more of them ends.
    pub ranges: Span,
    pub room_end: u32,
    pub ty: Ty,
    pub class: ClassId,
    pub traits: Traits,
}

impl Value {
    #[inline]
    pub fn new(index: u32, ty: Ty, class: ClassId) -> Value {
        Value {
            leader: index,
            next_member: index,
            life: Range::default(),
            last_use: NONE,
            reads: 0,
            cost: 0.0,
            hint: Hint::default(),
            kin: [NONE; 2],
            recipe: NONE,
            last_affinity: NONE,
            ranges: Span::default(),
            room_end: 0,
            ty,
            class,
            traits: Traits::empty(),
        }
    }

    #[inline]
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Whether its family is computed again in place of being spilled.
    #[inline]
    pub fn rematerialises(&self) -> bool {
        self.recipe != NONE && !self.is(Traits::MERGED | Traits::STORED)
    }
}

/// An instruction that computes a value from no register, and the registers that it can write.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub inst: MachineInst,
    pub class: ClassId,
}

/// What a phi or a copy reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Source {
    Value(u32),
    /// A constant, which is computed where it is wanted.
    Recipe(u32),
    Reserved(Reg),
}

/// One input of a phi, or a copy between virtual registers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub from: Source,
    pub to: u32,
    pub from_point: Point,
    pub to_point: Point,
    pub frequency: f32,
    pub kind: LinkKind,
    /// Its sides are merged only if other links have done so already.
    pub apart: bool,
}

/// The kinds of link, in the order in which they are coalesced.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(crate) enum LinkKind {
    /// A phi's input on an edge where no code can stand, whose sides are made to fit.
    IsolatedEdge,
    /// A phi's input on an edge where no code can stand.
    RigidEdge,
    Edge,
    Copy,
}

/// A link that was not coalesced, as one of its families sees it.
#[derive(Clone, Copy)]
pub(crate) struct Affinity {
    pub link: u32,
    /// Whether the family is the one that is written.
    pub incoming: bool,
    previous: u32,
}

#[derive(Default)]
pub(crate) struct Values {
    values: Vec<Value>,
    /// The values in the order of their definitions.
    pub defined: Vec<u32>,
    pub uses: Vec<ChainedUse>,
    pub recipes: Vec<Recipe>,
    pub links: Vec<Link>,
    /// The ranges of families and of the intervals that are split from them.
    pub ranges: Vec<Range>,
    affinities: Vec<Affinity>,
}

impl std::ops::Index<u32> for Values {
    type Output = Value;
    #[inline]
    fn index(&self, value: u32) -> &Value {
        &self.values[value as usize]
    }
}

impl std::ops::IndexMut<u32> for Values {
    #[inline]
    fn index_mut(&mut self, value: u32) -> &mut Value {
        &mut self.values[value as usize]
    }
}

impl Values {
    pub fn reset(&mut self, values: impl Iterator<Item = Value>) {
        self.values.clear();
        self.values.extend(values);
        self.defined.clear();
        self.uses.clear();
        self.recipes.clear();
        self.links.clear();
        self.ranges.clear();
        self.affinities.clear();
    }

    #[inline]
    pub fn count(&self) -> u32 {
        self.values.len() as u32
    }

    /// The leader of the family of `value`. Small families join large ones, so the way is short.
    #[inline]
    pub fn family(&self, mut value: u32) -> u32 {
        while self[value].leader != value {
            value = self[value].leader;
        }
        value
    }

    /// The family of `reg`, if it is virtual.
    #[inline]
    pub fn family_of(&self, reg: Register) -> Option<u32> {
        Some(self.family(reg.virtual_index()? as u32))
    }

    /// The recipe of a constant that `reg` is, or is another name for, whatever it was merged with.
    pub fn recipe_of(&self, reg: Register) -> u32 {
        let first = reg.virtual_index().map(|index| index as u32);
        let names = std::iter::successors(first, |&value| {
            Some(self[value].leader).filter(|&next| next != value)
        });
        names.map(|value| self[value].recipe).find(|&recipe| recipe != NONE).unwrap_or(NONE)
    }

    /// Makes the family of `member` part of that of `leader`. Both lead theirs.
    #[inline]
    pub fn join(&mut self, leader: u32, member: u32) {
        let Value { ty, next_member, .. } = self[member];
        self[member].next_member = std::mem::replace(&mut self[leader].next_member, next_member);
        self[member].leader = leader;
        if ty.bits() > self[leader].ty.bits() {
            self[leader].ty = ty;
        }
    }

    /// Whether one register or slot, moved as the wider of their types, can hold either value.
    #[inline]
    pub fn types_agree(&self, first: u32, second: u32) -> bool {
        let (first, second) = (self[first].ty, self[second].ty);
        first == second || first.is_int() && second.is_int()
    }

    pub fn members(&self, family: u32) -> impl Iterator<Item = u32> {
        let next =
            move |&member: &u32| Some(self[member].next_member).filter(|&next| next != family);
        std::iter::successors(Some(family), next)
    }

    /// The uses of one value: those on edges, and then the others from last to first.
    #[inline]
    pub fn uses_of(&self, value: u32) -> impl Iterator<Item = Use> {
        let first = self.uses.get(self[value].last_use as usize);
        std::iter::successors(first, |entry| self.uses.get(entry.previous as usize))
            .map(|entry| entry.what)
    }

    #[inline]
    pub fn ranges(&self, span: Span) -> &[Range] {
        &self.ranges[span.indices()]
    }

    pub fn add_affinity(&mut self, family: u32, link: u32, incoming: bool) {
        let newest = self.affinities.len() as u32;
        let previous = std::mem::replace(&mut self[family].last_affinity, newest);
        self.affinities.push(Affinity { link, incoming, previous });
    }

    /// The links of a family that were not coalesced.
    #[inline]
    pub fn affinities(&self, family: u32) -> impl Iterator<Item = Affinity> {
        let first = self.affinities.get(self[family].last_affinity as usize);
        std::iter::successors(first, |entry| self.affinities.get(entry.previous as usize)).copied()
    }

    /// The link of `affinity`, and the point at which its family takes part in it.
    #[inline]
    pub fn link_of(&self, affinity: Affinity) -> (&Link, Point) {
        let link = &self.links[affinity.link as usize];
        (link, if affinity.incoming { link.to_point } else { link.from_point })
    }
}
