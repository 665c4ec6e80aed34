//! The operators on every pair of bytes, against Rust's own arithmetic.

use super::Operation;
use crate::Op::{self, *};
use crate::Ty;

fn on(op: Op, ty: Ty, from: Ty) -> Operation {
    Operation { op, ty, suffix: Ty::none, from }
}

#[test]
fn bytes_compute_as_in_rust() {
    type Model = fn(i8, i8) -> i8;
    let models: &[(Op, Model)] = &[
        (mulhs, |x, y| ((i16::from(x) * i16::from(y)) >> 8) as i8),
        (mulhu, |x, y| ((u16::from(x as u8) * u16::from(y as u8)) >> 8) as i8),
        (sdiv, |x, y| if y == 0 { -1 } else { x.wrapping_div(y) }),
        (urem, |x, y| (x as u8).checked_rem(y as u8).map_or(x, |rest| rest as i8)),
        (shl, |x, y| x.unbounded_shl((y as u8).into())),
        (sra, |x, y| x.unbounded_shr((y as u8).into())),
        (srl, |x, y| (x as u8).unbounded_shr((y as u8).into()) as i8),
        (rotl, |x, y| x.rotate_left(y as u32)),
        (rotr, |x, y| x.rotate_right(y as u32)),
        (saddsat, i8::saturating_add),
        (usubsat, |x, y| (x as u8).saturating_sub(y as u8) as i8),
        (ctlz, |x, _| x.leading_zeros() as i8),
        (cttz, |x, _| x.trailing_zeros() as i8),
        (bitreverse, |x, _| x.reverse_bits()),
        (setule, |x, y| (x as u8 <= y as u8).into()),
    ];
    for (x, y) in (i8::MIN..=i8::MAX).flat_map(|x| (i8::MIN..=i8::MAX).map(move |y| (x, y))) {
        let operands = [x.into(), y.into(), 0];
        for &(op, model) in models {
            assert_eq!(
                on(op, Ty::i8, Ty::i8).apply(operands),
                Some(model(x, y).into()),
                "{op:?} {x} {y}"
            );
        }
        assert_eq!(on(smulo, Ty::i8, Ty::i8).overflows(operands), Some(x.checked_mul(y).is_none()));
        assert_eq!(on(sdiv, Ty::i8, Ty::i8).is_poison(operands), x.checked_div(y).is_none());
        let flags = on(sub_flags, Ty::flags, Ty::i8).apply(operands).unwrap();
        assert_eq!((flags >> 3 != flags & 1, flags & 2 != 0), (x < y, (x as u8) < y as u8));
    }
}

#[test]
fn a_conversion_out_of_range_is_poison_and_clamps() {
    let convert = on(fptoui, Ty::i8, Ty::f64);
    for (x, poison, value) in [
        (-0.9, false, 0),
        (255.9, false, -1),
        (256.0, true, -1),
        (-1.0, true, 0),
        (f64::NAN, true, -1),
    ] {
        let operands = [f64::to_bits(x) as i64, 0, 0];
        assert_eq!(
            (convert.is_poison(operands), convert.apply(operands)),
            (poison, Some(value)),
            "{x}"
        );
    }
}

#[test]
fn vectors_compute_by_lane() {
    let vector = |lanes: [i32; 4]| lanes.iter().rfold(0, |all, &it| all << 32 | it as u32 as u128);
    let x = vector([1, -2, 3, 70_000]);
    let y = vector([5, -6, 1, -1]);
    let cases = [
        (add, [x, y, 0], [6, -8, 4, 69_999]),
        (setlt, [x, y, 0], [-1, 0, 0, 0]),
        (sra_by, [x, 1, 0], [0, -1, 1, 35_000]),
        (sshift, [x, y, 0], [32, -1, 6, 35_000]),
        (sext, [x, 0, 0], [1, 0, -2, -1]),
        (trunc, [x, 0, 0], [1, 3, 0, 0]),
        (insert_lane, [x, 9, 2], [1, -2, 9, 70_000]),
        (permute, [x, 0b00_01_10_11, 0], [70_000, 3, -2, 1]),
        (shuffle, [x, y, 0b00_01_10_11], [70_000, 3, -6, 5]),
        (zip_high, [x, y, 0], [3, 1, 70_000, -1]),
        (unzip_odd, [x, y, 0], [-2, 70_000, -6, -1]),
        (transpose, [x, y, 1], [-2, -6, 70_000, -1]),
        (fold_lanes, [x, add as u128, 0], [70_002, 0, 0, 0]),
        (slide, [x, y, 3], [70_000, 5, -6, 1]),
        (lookup, [x, y, 0], [0, 0, -2, 0]),
    ];
    for (op, operands, lanes) in cases {
        let operation = Operation { suffix: Ty::v4i32, ..on(op, Ty::v128, Ty::v128) };
        assert_eq!(operation.apply_to_vectors(operands), Some(vector(lanes)), "{op:?}");
    }
}
