//! How far a pc-relative operand leads.

use dagsmith_desc::ImmKind;

/// The most bytes from the start of an instruction to its literal. Zero rules a direction out.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub ahead: u64,
    pub behind: u64,
}

impl Reach {
    /// Further than any function is long.
    pub const ANY: Reach = Reach { ahead: 1 << 40, behind: 1 << 40 };

    /// The reach of `kind` to a literal that is aligned to `align` bytes, wherever the instruction is.
    pub fn of(kind: &ImmKind, align: u64) -> Reach {
        let rounding = u64::from(kind.pc_rounding.unsigned_abs()) - 1;
        let furthest = |sign: i64| {
            let steps = most_steps(|steps| kind.fits(sign * (steps * align) as i64));
            (steps * align).saturating_sub(rounding)
        };
        Reach { ahead: furthest(1), behind: furthest(-1) }
    }

    /// What both reach.
    pub fn and(self, other: Reach) -> Reach {
        Reach { ahead: self.ahead.min(other.ahead), behind: self.behind.min(other.behind) }
    }

    pub fn mirrored(self) -> Reach {
        Reach { ahead: self.behind, behind: self.ahead }
    }
}

/// The end of the run of numbers that `fits`, or zero. A search serves kinds with a codec too.
fn most_steps(fits: impl Fn(u64) -> bool) -> u64 {
    /// A distance that counts from a later address may be unable to name the first few.
    const SOME_STEPS: u64 = 8;
    let Some(mut good) = (1..=SOME_STEPS).rfind(|&steps| fits(steps)) else { return 0 };
    for bit in (0..32).rev() {
        if fits(good + (1 << bit)) {
            good += 1 << bit;
        }
    }
    good
}
