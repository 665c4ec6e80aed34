//! Optional parts of an instruction set, and the conditions that tables put on them.

bitflags::bitflags! {
    /// A set of features. A target numbers its own with [`Features::bit`]; the named ones follow
    /// from the options, so that a pattern can depend on those too.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct Features: u64 {
        /// The word has 64 bits.
        const WORD64 = 1 << 63;
        /// The code is position-independent.
        const PIC = 1 << 62;
        /// The code model is medium.
        const MEDIUM_CODE = 1 << 61;
        /// Symbols are reached by their distance from the code: one of the last two is on, or
        /// the CPU knows no other way.
        const RELATIVE = 1 << 60;
        /// The highest byte of a value comes first in memory.
        const BIG_ENDIAN = 1 << 59;
        const _ = !0;
    }
}

impl Features {
    /// A target's own feature number `n`, below 56.
    pub const fn bit(n: u32) -> Features {
        assert!(n < 56, "a target has at most 56 features");
        Features::from_bits_retain(1 << n)
    }
}

/// The features that a row of a table needs, and those that rule it out.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Requires {
    /// All of these are on.
    pub all: Features,
    /// None of these is on.
    pub none: Features,
}

impl Requires {
    /// No condition.
    pub const NOTHING: Requires = Requires { all: Features::empty(), none: Features::empty() };

    /// The condition, and `features` are on.
    pub const fn with(self, features: Features) -> Requires {
        Requires { all: self.all.union(features), ..self }
    }

    /// The condition, and `features` are off.
    pub const fn without(self, features: Features) -> Requires {
        Requires { none: self.none.union(features), ..self }
    }

    /// Whether `features` meet the condition.
    #[inline]
    pub const fn met_by(self, features: Features) -> bool {
        features.contains(self.all) && !features.intersects(self.none)
    }
}

/// A feature that `-mattr` turns on or off.
#[derive(Debug)]
pub struct Feature {
    /// Its name in `-mattr`.
    pub name: &'static str,
    /// Its bit.
    pub bit: Features,
    /// The features that come with it, and so do theirs.
    pub implies: Features,
    /// One line for `-mattr=help`.
    pub about: &'static str,
}

/// A processor that `-mcpu` names.
#[derive(Debug)]
pub struct Cpu {
    /// Its name in `-mcpu`.
    pub name: &'static str,
    /// Its default features.
    pub features: Features,
}

impl crate::Target {
    /// `feature` and all that it implies, directly or through others.
    pub(crate) fn implied_by(&self, feature: &Feature) -> Features {
        let mut all = feature.bit;
        loop {
            let present = self.features().filter(|it| all.contains(it.bit));
            let more = present.fold(all, |more, it| more | it.implies);
            if more == all {
                return all;
            }
            all = more;
        }
    }

    /// `features` less `feature`, and less all that imply it.
    pub(crate) fn without(&self, features: Features, feature: &Feature) -> Features {
        let present = self.features().filter(|it| features.contains(it.bit));
        let dependent = present.filter(|it| self.implied_by(it).contains(feature.bit));
        dependent.fold(features - feature.bit, |left, it| left - it.bit)
    }
}
