//! How the nodes of a legal DAG are used. The operation legalizer works that out, for the selector.

use super::Value;

/// How the live nodes use a node: a count of the uses of its values, over a few flags.
#[derive(Clone, Copy, Default, Debug)]
pub(crate) struct Usage(pub(crate) u32);

impl Usage {
    pub(crate) const LIVE: u32 = 1;
    /// Some use is not as the address of an access.
    pub(crate) const COMPUTED_WITH: u32 = 2;
    /// Some use is not as a condition that a branch takes whole.
    pub(crate) const AS_VALUE: u32 = 4;
    /// It is needed even if its values are not.
    pub(crate) const EFFECT: u32 = 8;
    pub(crate) const ONE_USE: u32 = 16;
    pub(crate) const PLAIN: u32 = Usage::LIVE | Usage::COMPUTED_WITH | Usage::AS_VALUE;

    #[inline]
    pub(crate) fn add(&mut self, operand: Value, flags: u32) {
        self.0 = match operand.is_token() {
            true => self.0 | Usage::LIVE | Usage::COMPUTED_WITH,
            false => (self.0 + Usage::ONE_USE) | flags,
        };
    }

    #[inline]
    pub(crate) fn is_live(self) -> bool {
        self.0 != 0
    }

    #[inline]
    pub(crate) fn count(self) -> u32 {
        self.0 / Usage::ONE_USE
    }

    #[inline]
    pub(crate) fn has_effect(self) -> bool {
        self.0 & Usage::EFFECT != 0
    }

    #[inline]
    pub(crate) fn is_computed_with(self) -> bool {
        self.0 & Usage::COMPUTED_WITH != 0
    }

    /// Whether it is a comparison that only branches use, and they have a pattern for it.
    #[inline]
    pub(crate) fn is_condition(self) -> bool {
        self.count() != 0 && self.0 & Usage::AS_VALUE == 0
    }
}
