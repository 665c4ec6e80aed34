//! Where the fields of a float lie in its bits.

use crate::FloatKind;

/// The layout of a binary float: from the top, a sign, a biased exponent and a significand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatLayout {
    /// The width of the exponent field.
    pub exponent_bits: u32,
    /// The bits below the binary point.
    pub fraction_bits: u32,
    /// Whether the bit before the point is stored.
    pub has_integer_bit: bool,
}

impl FloatKind {
    /// Its layout; `None` for `ppc_fp128`, which is a sum of two floats.
    pub const fn layout(self) -> Option<FloatLayout> {
        let (exponent_bits, fraction_bits) = match self {
            Self::Half => (5, 10),
            Self::BFloat => (8, 7),
            Self::Float => (8, 23),
            Self::Double => (11, 52),
            Self::Fp80 => (15, 63),
            Self::Fp128 => (15, 112),
            Self::DoubleDouble => return None,
        };
        let has_integer_bit = matches!(self, Self::Fp80);
        Some(FloatLayout { exponent_bits, fraction_bits, has_integer_bit })
    }
}

impl FloatLayout {
    /// The number of significant bits.
    pub const fn precision(self) -> u32 {
        self.fraction_bits + 1
    }

    /// The exponent field of 1.0, which is also the exponent of the largest finite value.
    pub const fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The exponent field of infinities and NaNs.
    pub const fn top_exponent(self) -> u32 {
        (1 << self.exponent_bits) - 1
    }

    /// The position of the exponent field.
    pub const fn exponent_shift(self) -> u32 {
        self.fraction_bits + self.has_integer_bit as u32
    }

    /// The mask of the sign.
    pub const fn sign_bit(self) -> u128 {
        1 << (self.exponent_shift() + self.exponent_bits)
    }

    /// The mask of the bit before the point; zero if that is implicit.
    pub(crate) const fn integer_bit(self) -> u128 {
        (self.has_integer_bit as u128) << self.fraction_bits
    }

    /// The bits of two to the power `exponent`, which must not be subnormal; infinity if it is too large.
    pub fn power_of_two(self, exponent: i32) -> u128 {
        let field = self.bias().saturating_add_signed(exponent).min(self.top_exponent());
        u128::from(field) << self.exponent_shift() | self.integer_bit()
    }

    /// The bits of the least normal value.
    pub(crate) fn min_normal(self) -> u128 {
        self.power_of_two(1 - self.bias() as i32)
    }

    /// The bits of the largest finite value.
    pub(crate) fn max_finite(self) -> u128 {
        self.infinity() - self.integer_bit() - 1
    }

    /// The bits of positive infinity.
    pub fn infinity(self) -> u128 {
        self.power_of_two(i32::MAX)
    }

    /// The bits of the quiet NaN that has no payload.
    pub fn quiet_nan(self) -> u128 {
        self.infinity() | 1 << (self.fraction_bits - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bits_of_a_double_are_the_hosts() {
        let layout = FloatKind::Double.layout().unwrap();
        let expected = [
            (layout.power_of_two(-3), 0.125),
            (layout.power_of_two(1024), f64::INFINITY),
            (layout.min_normal(), f64::MIN_POSITIVE),
            (layout.max_finite(), f64::MAX),
            (layout.sign_bit(), -0.0),
        ];
        for (bits, value) in expected {
            assert_eq!(bits, value.to_bits().into());
        }
    }

    #[test]
    fn extended_precision_stores_its_integer_bit() {
        let layout = FloatKind::Fp80.layout().unwrap();
        assert_eq!(layout.power_of_two(0), 0x3fff_8000_0000_0000_0000);
        assert_eq!(layout.max_finite(), 0x7ffe_ffff_ffff_ffff_ffff);
    }
}
