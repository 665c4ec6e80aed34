//! The arrangements of a SIMD register, as the immediate `t` that most of NEON's rows take.
//!
//! An arrangement's value has four bits: a scalar's mark, the bit `Q` of a whole register, and two for the
//! size of a lane. An instruction allows some set of them, and encodes those bits that its row leaves open.

#![allow(clippy::identity_op, reason = "a mask of the tables may have every bit")]

use dagsmith_desc::{Arrangements, ImmKind, Ty};

use crate::tables::family;

const WHOLE: i64 = 4;
const SCALAR: i64 = 12;

// `wide` has lanes of twice the size, and `pairs` half as many such; for a scalar, it is two of them.
// `lane` and `long` are scalars of the size and of twice the size. `all` counts the bytes of one to four
// registers, and `each` those of a lane of each.
#[rustfmt::skip]
static TABLE: Arrangements = Arrangements {
    columns: &[
              "same", "wide", "pairs", "bytes", "table", "element", "lane", "long", "bits",
              "all1", "all2", "all3", "all4", "each1", "each2", "each3", "each4",
    ],
    rows: &[
        (0,  "v*.8b   v*.8h   v*.4h   v*.8b   v*.16b  v*.b  b*  h*  8    8  16 24 32   1 2  3  4"),
        (1,  "v*.4h   v*.4s   v*.2s   v*.8b   v*.16b  v*.h  h*  s*  16   8  16 24 32   2 4  6  8"),
        (2,  "v*.2s   v*.2d   v*.1d   v*.8b   v*.16b  v*.s  s*  d*  32   8  16 24 32   4 8  12 16"),
        (3,  "v*.1d   v*.1q   -       v*.8b   v*.16b  v*.d  d*  -   64   8  16 24 32   8 16 24 32"),
        (4,  "v*.16b  v*.8h   v*.8h   v*.16b  v*.16b  v*.b  b*  h*  8    16 32 48 64   1 2  3  4"),
        (5,  "v*.8h   v*.4s   v*.4s   v*.16b  v*.16b  v*.h  h*  s*  16   16 32 48 64   2 4  6  8"),
        (6,  "v*.4s   v*.2d   v*.2d   v*.16b  v*.16b  v*.s  s*  d*  32   16 32 48 64   4 8  12 16"),
        (7,  "v*.2d   v*.1q   -       v*.16b  v*.16b  v*.d  d*  -   64   16 32 48 64   8 16 24 32"),
        (12, "b*      h*"),
        (13, "h*      s*"),
        (14, "s*      d*      v*.2s"),
        (15, "d*      -       v*.2d"),
    ],
    registers: 32,
};

/// The arrangement of `count` lanes of the type `lane`. One lane is a scalar.
pub(crate) fn arrangement((lane, count): (Ty, u32)) -> Option<i64> {
    let size = [8, 16, 32, 64].iter().position(|&bits| bits == lane.bits())? as i64;
    match (count, count.checked_mul(lane.bits())?) {
        (1, _) => Some(SCALAR + size),
        (_, 64) => Some(size),
        (_, 128) => Some(WHOLE + size),
        _ => None,
    }
}

/// The arrangements that have a bit in `SET`, in a field that holds the bits `KEPT` of their values.
const fn among<const SET: u16, const KEPT: u8>() -> ImmKind {
    ImmKind::unsigned(KEPT.count_ones() as u8)
        .coded(|value| encode(SET, KEPT, value), |bits| decode(SET, KEPT, bits))
        .arranging(&TABLE)
}

fn encode(set: u16, kept: u8, value: i64) -> Option<u64> {
    ((0..16).contains(&value) && set >> value & 1 != 0).then_some(())?;
    let places = (0..4).rev().filter(|place| kept >> place & 1 != 0);
    Some(places.fold(0, |bits, place| bits << 1 | (value as u64) >> place & 1))
}

fn decode(set: u16, kept: u8, bits: u64) -> Option<i64> {
    (0..16).find(|&value| encode(set, kept, value) == Some(bits))
}

family! {
    // An instruction that widens or narrows has one row for the lower half and the scalars, and one for the upper.
    table PARTS {
        PART   part;
        []     0xffff;
        _LOW   0xf00f;
        _HIGH  0x00f0;
    }
    table SETS {
        SET           set     kept    what;
        ANY           0xf0f7  0b1111  "Every vector but `1d`, and every scalar";
        USUAL         0x80f7  0b1111  "Every vector but `1d`, and the scalar `d`";
        VECTORS       0x00f7  0b1111  "Every vector but `1d`";
        SMALL         0x0077  0b1111  "Vectors with lanes of up to 32 bits";
        SMALL_ANY     0x7077  0b1111  "Vectors and scalars with lanes of up to 32 bits";
        MIDDLE_ANY    0x6066  0b1111  "Vectors and scalars with lanes of 16 or 32 bits";
        OCTETS        0x0011  0b1111  "Vectors of bytes";
        DOUBLES       0x0088  0b1111  "Vectors with lanes of 64 bits";
        RESIZED       0x0066  0b1110  "The narrow side of a conversion between floats";
        RESIZED_ODD   0x4044  0b1110  "The narrow side of a conversion that rounds to odd";
        SHORT         0x0033  0b1111  "Vectors with lanes of up to 16 bits";
        WORDS         0x0044  0b1111  "Vectors with lanes of 32 bits";
        SEVERAL       0x0073  0b1111  "Vectors of at least four lanes";
        FLOATS        0x00c4  0b1101  "Vectors of floats";
        FLOATS_ANY    0xc0c4  0b1101  "Vectors of floats, and scalar floats";
        ONE_FLOAT     0xc000  0b1101  "Scalar floats";
        FOUR_FLOATS   0x0040  0b1101  "The vector `4s`";
        ANY_LIST      0x00ff  0b0111  "Every vector, in a load or a store";
        INTERLEAVED   0x00f7  0b0111  "Every vector but `1d`, in a load or a store";
    }
    for SETS {
        #[doc = concat!($what, ".")]
        pub static $SET: ImmKind = among::<$set, $kept>();
    }
    for SETS[SMALL SMALL_ANY MIDDLE_ANY OCTETS DOUBLES RESIZED RESIZED_ODD] { for PARTS[_LOW _HIGH] {
        #[doc = concat!($what, ", in one half.")]
        pub static [<$SET $PART>]: ImmKind = among::<{ $set & $part }, $kept>();
    }}
    for ARRANGEMENTS {
        let $of_size = (0x1111 << $size);
        for SETS[ANY USUAL VECTORS] { for PARTS {
            #[doc = concat!($what, ", where the row has the size of `.$element`.")]
            pub static [<$SET $PART $T>]: ImmKind = among::<{ $set & $part & $of_size }, 0b1100>();
        }}
        /// A vector with lanes of `.$element`, by the bit `Q` alone.
        pub static [<EITHER $T>]: ImmKind = among::<{ 0x00ff & $of_size }, 0b0100>();
        /// A lane of `.$element`, by the upper bit of its size.
        pub static [<ELEMENT $T>]: ImmKind = among::<{ 0x00f0 & $of_size }, 0b0010>();
    }
}
