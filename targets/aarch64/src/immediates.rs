//! The kinds of immediate, and the ones whose bits take some work: masks, shifts and conditions.

use dagsmith_desc::conditions::*;
use dagsmith_desc::{ImmKind, ImmNotation, Requires};

/// A kind whose values are `$first`, `$first + $step` and so on, with the `$count` codes from `$code`.
macro_rules! steps {
    ($bits:literal, $count:literal from $first:literal by $step:literal at $code:literal) => {
        ImmKind::unsigned($bits).coded(
            |value| (0..$count).find(|n| value == $first + $step * n).map(|n| (n + $code) as u64),
            |bits| {
                ($code..$code + $count)
                    .contains(&bits)
                    .then(|| $first + (bits as i64 - $code).wrapping_mul($step))
            },
        )
    };
}
pub(crate) use steps;

/// The immediate of `add` and `sub`.
pub static UIMM12: ImmKind = ImmKind::unsigned(12);
/// The immediate of `movz`, `movn` and `movk`.
pub static UIMM16: ImmKind = ImmKind::unsigned(16);
/// The flags that a conditional comparison falls back on.
pub static FALLBACK: ImmKind = steps!(5, 16 from 0 by 1 at 0);
/// The immediate of a conditional comparison, and a bit of a low half.
pub static UIMM5: ImmKind = ImmKind::unsigned(5);
/// What assembly lets `add`, `sub` and `cmp` take: twelve bits, shifted or not, of either sign.
pub(crate) static ADDEND: ImmKind = ImmKind::signed(25).coded(
    |value| is_addend(value.wrapping_abs()).then_some(value as u64 & 0x1ff_ffff),
    |bits| Some((bits << 39) as i64 >> 39).filter(|value| is_addend(value.abs())),
);

pub(crate) fn is_addend(number: i64) -> bool {
    number & !0xfff == 0 || number & !0xff_f000 == 0
}

/// Any number, for a pseudo-instruction.
pub static ANY: ImmKind = ImmKind::signed(64);
/// A symbol at any distance, for a pseudo-instruction.
pub static ADDRESS: ImmKind = ImmKind::symbol();

/// The amount of a 32-bit shift.
pub static AMOUNT_W: ImmKind = ImmKind::unsigned(6)
    .coded(|n| (0..32).contains(&n).then_some(n as u64), |bits| (bits < 32).then_some(bits as i64));
/// The amount of a 64-bit shift.
pub static AMOUNT_X: ImmKind = ImmKind::unsigned(6);
/// The shift of an extended operand.
pub static SCALE: ImmKind = steps!(3, 5 from 0 by 1 at 0);
/// Where a 16-bit immediate goes in a low half.
pub static QUARTER_W: ImmKind = steps!(2, 2 from 0 by 16 at 0);
/// Where a 16-bit immediate goes in a whole register.
pub static QUARTER_X: ImmKind = ImmKind::unsigned(2).scaled(4);
/// A bit of an upper half.
pub static UPPER_BIT: ImmKind = steps!(5, 32 from 32 by 1 at 0);

/// The immediate of 32-bit logic: a rotated run of ones, repeated.
pub static MASK_W: ImmKind = ImmKind::unsigned(13).coded(
    |value| {
        let low = i32::try_from(value).map(i32::cast_unsigned).or(u32::try_from(value)).ok()?;
        mask_bits(u64::from(low) * 0x1_0000_0001)
    },
    |bits| mask_of(bits).filter(|_| bits >> 12 == 0).map(|mask| (mask as u32).into()),
);
/// The immediate of 64-bit logic: a rotated run of ones, repeated.
pub static MASK_X: ImmKind = ImmKind::unsigned(13)
    .coded(|value| mask_bits(value as u64), |bits| mask_of(bits).map(u64::cast_signed));

/// The fields `N`, `immr` and `imms` of a mask.
fn mask_bits(mask: u64) -> Option<u64> {
    if mask == 0 || mask == u64::MAX {
        return None;
    }
    // Turn the start of a run to bit zero. An element is that run and the zeros at the top.
    let start = (mask & !mask.rotate_left(1)).trailing_zeros();
    let turned = mask.rotate_right(start);
    let ones = turned.trailing_ones();
    let size = ones + turned.leading_zeros();
    (size.is_power_of_two() && mask.rotate_right(size) == mask).then(|| {
        let rotation = start.wrapping_neg() % size;
        u64::from((size / 64) << 12 | rotation << 6 | !(2 * size - 1) & 63 | (ones - 1))
    })
}

fn mask_of(bits: u64) -> Option<u64> {
    let size = 1 << (bits >> 12 << 6 | !bits & 63).checked_ilog2()?;
    let ones = bits % size + 1;
    let rotation = (bits >> 6 & 63) as u32;
    let run = u64::MAX >> (64 - ones);
    let mask =
        (0..64).step_by(size as usize).fold(0, |mask, at| mask | run << at).rotate_right(rotation);
    (mask_bits(mask) == Some(bits)).then_some(mask)
}

/// The amount of a 32-bit `lsl`, as the fields of the `ubfm` that it is.
pub static LEFT_W: ImmKind = ImmKind::unsigned(13).coded(left_bits::<32>, left_of::<32>);
/// The amount of a 64-bit `lsl`, as the fields of the `ubfm` that it is.
pub static LEFT_X: ImmKind = ImmKind::unsigned(13).coded(left_bits::<64>, left_of::<64>);

fn left_bits<const WIDTH: i64>(amount: i64) -> Option<u64> {
    (1..WIDTH)
        .contains(&amount)
        .then(|| ((WIDTH / 64) << 12 | (WIDTH - amount) << 6 | (WIDTH - 1 - amount)) as u64)
}

fn left_of<const WIDTH: i64>(bits: u64) -> Option<i64> {
    Some(WIDTH - 1 - (bits & 63) as i64).filter(|&amount| left_bits::<WIDTH>(amount) == Some(bits))
}

/// The truth table of each condition code.
const CODES: [i64; 14] =
    [EQ, NE, UGE, ULT, NEGATIVE, NOT_NEGATIVE, OVERFLOW, ORDERED, UGT, ULE, GE, LT, GT, LE];

/// The names of the conditions, with `flip` in each code's lowest bit.
#[rustfmt::skip]
const fn condition_names(flip: u64) -> [(u64, &'static str); 16] {
    [
        (flip, "eq"),      (1 ^ flip, "ne"),  (2 ^ flip, "hs"),  (3 ^ flip, "lo"),
        (4 ^ flip, "mi"),  (5 ^ flip, "pl"),  (6 ^ flip, "vs"),  (7 ^ flip, "vc"),
        (8 ^ flip, "hi"),  (9 ^ flip, "ls"),  (10 ^ flip, "ge"), (11 ^ flip, "lt"),
        (12 ^ flip, "gt"), (13 ^ flip, "le"), (2 ^ flip, "cs"),  (3 ^ flip, "cc"),
    ]
}

macro_rules! condition {
    ($flip:literal) => {{
        const NAMES: &[(u64, &str)] = &condition_names($flip);
        // The names of a group are also read in capitals.
        ImmKind::unsigned(4)
            .coded(
                |table| Some(CODES.iter().position(|&code| code == table)? as u64 ^ $flip),
                |bits| CODES.get(bits as usize ^ $flip).copied(),
            )
            .named(NAMES)
            .named_in_groups(&[(Requires::NOTHING, &[NAMES])])
    }};
}

/// One of the [conditions](dagsmith_desc::conditions).
pub static CONDITION: ImmKind = condition!(0);
/// One of the [conditions](dagsmith_desc::conditions), encoded as its opposite.
pub static OPPOSITE: ImmKind = condition!(1);

/// The bits of a float that has a sign, an exponent of three bits and a fraction of four.
pub static FLOAT_BYTE: ImmKind = ImmKind::unsigned(8).written(&ImmNotation {
    read: |text| {
        let number: f64 = text.parse().ok()?;
        (0..256).find(|&bits| float_of(bits) == number)
    },
    write: |bits| format!("{:?}", float_of(bits)),
    about: "from 16 to 31 sixteenths, of either sign, times a power of two from 1/8 to 16",
});

fn float_of(bits: i64) -> f64 {
    let magnitude = ((16 + (bits & 15)) << ((bits >> 4 & 7) ^ 4)) as f64 / 128.0;
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}

/// The offset of an access that does not scale it.
pub static SIMM9: ImmKind = ImmKind::signed(9);
/// The distance of `b` and `bl`.
pub static FAR: ImmKind = ImmKind::signed(26).scaled(2).pc_relative();
/// The distance of a conditional branch.
pub static NEAR: ImmKind = ImmKind::signed(19).scaled(2).pc_relative();
/// The distance of `tbz` and `tbnz`.
pub static NEAREST: ImmKind = ImmKind::signed(14).scaled(2).pc_relative();
/// The distance of `adr`.
pub static BYTES: ImmKind = ImmKind::signed(21).pc_relative();
/// The distance of `adrp`.
pub static PAGES: ImmKind = ImmKind::signed(21).scaled(12).paged();

#[cfg(test)]
mod tests {
    use super::*;

    /// Elements of 2 to 64 bits have `size * (size - 1)` runs each.
    #[test]
    fn every_mask_has_one_encoding() {
        let count = |kind: &ImmKind| {
            let masks = (0..1 << 13).filter_map(|bits| Some((bits, kind.decode(bits)?)));
            masks.inspect(|&(bits, mask)| assert_eq!(kind.encode(mask), Some(bits))).count()
        };
        assert_eq!((count(&MASK_W), count(&MASK_X)), (1302, 5334));
        assert_eq!([0, -1, 5, 0x1234, 0x0101_0101].map(|value| MASK_X.fits(value)), [false; 5]);
    }
}
