//! What a caller tells selection, and what it learns about the time that was spent.

use std::time::Duration;

use dagsmith_desc::{FramePointer, Machine, OptLevel};
use dagsmith_ir::{Body, Module};
use dagsmith_mir::Properties;
use dagsmith_mir::tracking::Detail;

/// One function to select instructions for.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    /// Its module.
    pub module: &'a Module,
    /// Its verified IR.
    pub body: &'a Body,
    /// The machine.
    pub machine: &'a Machine,
    /// How to go about it.
    pub options: &'a Options,
}

/// How instructions are selected.
#[derive(Clone, Default, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard to work. A function that is marked `optnone` gets `O0`.
    pub level: OptLevel,
    /// `OPT_SIZE` and `MIN_SIZE`, for every function.
    pub size: Properties,
    /// Which functions keep a frame pointer, unless their own attribute says.
    pub frame_pointer: FramePointer,
    /// Only `musttail` calls become jumps.
    pub disable_tail_calls: bool,
    /// Calls in tail position between `fastcc` functions become jumps at every level.
    pub tail_call_opt: bool,
    /// `unreachable` is a trap.
    pub trap_unreachable: bool,
    /// The optimisations that are turned off.
    pub disabled: Optional,
    /// Whether [`Selector::take_times`](crate::Selector::take_times) has anything to give.
    pub timed: bool,
    /// Check each DAG after each phase. A build with debug assertions always does.
    pub verify: bool,
    /// A seed with which to put each DAG's nodes in a random order after each phase, as a test.
    pub shuffle: Option<u64>,
    /// How much is recorded about what becomes of each value, if anything.
    pub tracking: Option<Detail>,
}

macro_rules! optimisations {
    ($($flag:ident $bit:literal $name:literal $about:literal;)+) => {
        bitflags::bitflags! {
            /// Optimisations that are part of selection, and can be turned off by name.
            #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
            pub struct Optional: u32 {
                $(#[doc = $about] const $flag = 1 << $bit;)+
                /// Every group of combine rules.
                const COMBINES = 0xffff << Self::FIRST_COMBINE;
            }
        }

        const BUILDER_PARTS: &[OptionalPart] =
            &[$(OptionalPart { name: $name, about: $about, flag: Optional::$flag }),+];
    };
}

optimisations! {
    SINK_ADDRESSES 0 "sink-addresses"    "Adds a constant offset in the block that uses the address.";
    SINK_COMPARES  1 "sink-compares"     "Compares in the block that branches on the result.";
    EXTEND_EXPORTS 2 "extend-exports"    "Extends a narrow value once, for all blocks that need it so.";
    SPLIT_BRANCHES 3 "split-branches"    "Branches on each part of an `and` or `or` in turn.";
    JUMP_TABLES    4 "jump-tables"       "Looks up the dense cases of a switch in a table.";
    BIT_TESTS      5 "bit-tests"         "Tests the cases of a switch that share a target with a mask.";
    SIBLING_CALLS  6 "sibling-calls"     "Jumps to a function whose result is returned as it is.";
    INLINE_MEMORY  7 "inline-memory"     "Expands small `memcpy`, `memmove` and `memset`.";
    SHARE_SLOTS    8 "stack-coloring"    "Gives one slot to locals whose lifetimes do not overlap.";
    VECTORS        15 "vector-operations" "Computes in vector registers, and not lane by lane.";
    LIKELY_CASES   10 "likely-cases"     "Tests first for the case that a switch's weights favour.";
    GOTO_EDGES     11 "goto-edges"       "Makes the copies and constants of phis after a computed goto, and not before it.";
    SHARE_OUTPUTS  13 "share-outputs"    "Has one instruction give two values, such as a quotient and its remainder.";
    KNOWN_INPUTS   12 "known-inputs"     "Gives a phi the variable that a branch has found equal to its constant.";
}

macro_rules! groups {
    ($($flag:ident $bit:literal $name:literal $about:literal;)+) => {
        bitflags::bitflags! {
            /// Groups of combine rules. Constants are folded whichever are on.
            #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
            pub(crate) struct Combines: u16 { $(#[doc = $about] const $flag = 1 << $bit;)+ }
        }

        impl Combines {
            /// Each group, with its name.
            pub const PARTS: &[CombinePart] =
                &[$(CombinePart { name: $name, about: $about, group: Combines::$flag }),+];
        }
    };
}

groups! {
    ALGEBRA    0  "combine-algebra"    "Regroups sums, logic and shifts.";
    BITS       1  "combine-bits"       "Drops work on bits that are known or that nothing reads.";
    EXTENSIONS 2  "combine-extensions" "Drops extensions, or moves them to where they are free.";
    MULTIPLY   3  "combine-multiply"   "Multiplies by constants with shifts and sums.";
    DIVIDE     4  "combine-divide"     "Divides by constants with multiplications.";
    COMPARES   5  "combine-compares"   "Gives comparisons their cheapest form.";
    SELECTS    6  "combine-selects"    "Turns selects into arithmetic.";
    OVERFLOW   7  "combine-overflow"   "Uses the machine's own test for overflow.";
    LOADS      8  "combine-loads"      "Narrows loads, and folds extensions into them.";
    FORWARD    9  "combine-forward"    "Takes the value of a load from an earlier store or load.";
    STORES     10 "combine-stores"     "Merges neighbouring stores, and drops overwritten ones.";
    VECTORS    12 "combine-vectors"    "Follows lanes through insertions and shuffles.";
    BLOCKS     11 "combine-blocks"     "Carries known bits and extensions from block to block.";
}

/// A group of combine rules that can be turned off by name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CombinePart {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// Its flag.
    pub group: Combines,
}

/// One optimisation with its name.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OptionalPart {
    /// Its name.
    pub name: &'static str,
    /// What it does.
    pub about: &'static str,
    /// Its flag.
    pub flag: Optional,
}

impl Optional {
    const FIRST_COMBINE: u32 = 16;

    /// Each optimisation.
    pub fn parts() -> impl Iterator<Item = OptionalPart> {
        let combines = Combines::PARTS.iter().map(|part| OptionalPart {
            name: part.name,
            about: part.about,
            flag: Optional::from_bits_retain(u32::from(part.group.bits()) << Self::FIRST_COMBINE),
        });
        BUILDER_PARTS.iter().copied().chain(combines)
    }

    /// The optimisation called `name`.
    pub fn named(name: &str) -> Option<Optional> {
        Self::parts().find(|part| part.name == name).map(|part| part.flag)
    }

    pub(crate) fn combines(self) -> Combines {
        Combines::from_bits_truncate((self.bits() >> Self::FIRST_COMBINE) as u16)
    }
}

/// The time that each phase has taken.
#[derive(Clone, Copy, Default, Debug)]
pub struct Times(pub(crate) [Duration; Timer::NAMES.len()]);

impl Times {
    /// Each phase's name and time, in the order in which they run.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        Timer::NAMES.into_iter().zip(self.0)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Timer {
    Build,
    Combine,
    Legalize,
    Select,
    Emit,
}

impl Timer {
    const NAMES: [&str; 5] = ["build", "combine", "legalize", "select", "emit MIR"];
}
