//! What a caller chooses, and what it gets back.

use std::fmt;

use dagsmith_mir::Origin;

/// How to allocate.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Prove, with the independent checker, that each use sees the right value.
    pub verify: bool,
    /// The optional parts that are switched off.
    pub disabled: Parts,
}

bitflags::bitflags! {
    /// The parts of the allocator that correct code does not need.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct Parts: u16 {
        /// Merging the two sides of copies, phis and ties.
        const COALESCE = 1;
        /// Splitting around regions of several blocks.
        const REGION_SPLIT = 1 << 1;
        /// Splitting inside a block.
        const LOCAL_SPLIT = 1 << 2;
        /// Computing a value again in place of reloading it.
        const REMAT = 1 << 3;
        /// Storing a spilled value at the coldest place.
        const SPILL_PLACEMENT = 1 << 4;
        /// Moving intervals to the registers of those that they are copied from or to.
        const RECOLOUR = 1 << 5;
        /// Letting values whose lives do not overlap share a spill slot.
        const SLOT_SHARING = 1 << 6;
        /// Removing copies, spills and reloads of values that are in place already.
        const COPY_PROPAGATION = 1 << 7;
        /// Finding the blocks between a definition and its last use in which the value is dead.
        const LIVENESS_HOLES = 1 << 8;
    }
}

impl Parts {
    /// Each part with its name in `-disable-pass`, and what it does.
    #[rustfmt::skip]
    pub const NAMES: &[(&str, Parts, &str)] = &[
        ("liveness-holes", Parts::LIVENESS_HOLES, "Finds the blocks before a value's last use in which it is dead"),
        ("coalesce", Parts::COALESCE, "Merges the two sides of copies, phis and ties"),
        ("region-split", Parts::REGION_SPLIT, "Splits a value around regions of several blocks"),
        ("local-split", Parts::LOCAL_SPLIT, "Splits a value inside a block"),
        ("remat", Parts::REMAT, "Computes a value again in place of reloading it"),
        ("spill-placement", Parts::SPILL_PLACEMENT, "Stores a spilled value at the coldest place"),
        ("recolour", Parts::RECOLOUR, "Moves a value to the register that it is copied from or to"),
        ("spill-slot-sharing", Parts::SLOT_SHARING, "Gives one slot to spills whose lives do not overlap"),
        ("copy-propagation", Parts::COPY_PROPAGATION, "Drops copies, spills and reloads of what is in place already"),
    ];

    /// The part that `name` names.
    pub fn named(name: &str) -> Option<Parts> {
        Parts::NAMES.iter().find(|part| part.0 == name).map(|part| part.1)
    }
}

/// Why a function could not be allocated, or what the checker found.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Error {
    /// The IR instruction that is concerned.
    pub origin: Origin,
    /// The cause.
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

macro_rules! counters {
    ($($name:ident $about:literal;)+) => {
        /// What the allocator did to one function.
        #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
        #[non_exhaustive]
        pub struct Stats { $(#[doc = $about] pub $name: u32),+ }

        impl Stats {
            /// Each counter with its description, for `-stats`.
            pub fn counters(&self) -> impl Iterator<Item = (&'static str, u32)> + use<> {
                [$(($about, self.$name)),+].into_iter()
            }
        }
    };
}

counters! {
    widened        "Intervals whose holes were not searched for";
    coalesced      "Copies, phi inputs and ties coalesced";
    commuted       "Instructions commuted to save a copy";
    evictions      "Intervals evicted";
    region_splits  "Intervals split around regions";
    block_splits   "Intervals split around blocks";
    local_splits   "Intervals split inside a block";
    recoloured     "Intervals moved to a hinted register";
    copies         "Copies left";
    spills         "Spills inserted";
    reloads        "Reloads inserted";
    remats         "Values rematerialised";
    slots          "Spill slots";
    propagated     "Copies, spills and reloads found redundant";
}
