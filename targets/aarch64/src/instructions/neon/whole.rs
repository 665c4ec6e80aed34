//! NEON on whole registers. A name ends in the arrangement of its result: `_16B`, `_8H`, `_4S` or `_2D`.

use dagsmith_desc::{ImmKind, Op, formats, instructions};

use crate::features::NEON;
use crate::immediates::steps;
use crate::registers::*;
use crate::tables::family;

// `kind` is the bits Q and U, followed by the group.
formats! {
    /// Three vectors.
    LANES:  32 { kind[31:24] size[23:22] same[21] rm[20:16]       code[15:10] rn[9:5] rd[4:0] }
    /// Two vectors.
    MISC:   32 { kind[31:24] size[23:22] group[21:17, 11:10]      code[16:12] rn[9:5] rd[4:0] }
    /// A shift by an immediate, which also tells the size.
    SHIFT:  32 { kind[31:24] zero[23] amount[22:16]               code[15:10] rn[9:5] rd[4:0] }
    /// A move of one lane, whose number also tells the size.
    COPY:   32 { kind[31:24] group[23:21, 15, 10] lane[20:16]     code[14:11] rn[9:5] rd[4:0] }
    /// `ext`.
    WINDOW: 32 { kind[31:24] group[23:21, 15, 10] rm[20:16]       byte[14:11] rn[9:5] rd[4:0] }
    /// A constant.
    FILL:   32 { kind[31:24] group[23:19, 11:10] mode[15, 12] place[14:13] imm[18:16, 9:5] rd[4:0] }
}

pub(super) const SIGNED: u64 = 0x4e;
pub(super) const UNSIGNED: u64 = 0x6e;
/// Taken from `kind`: only the lower half is read or written.
pub(super) const HALF: u64 = 0x40;

/// The number of a lane of `1 << SIZE` bytes, above a one that marks the size.
const fn lane<const SIZE: u32>() -> ImmKind {
    ImmKind::unsigned(5).coded(
        |lane| (0..16 >> SIZE).contains(&lane).then(|| (2 * lane as u64 + 1) << SIZE),
        |bits| (bits.trailing_zeros() == SIZE).then_some(bits as i64 >> (SIZE + 1)),
    )
}

/// The number of a lane of `1 << SIZE` bytes, encoded as the offset of its first byte.
const fn offset<const SIZE: u32>() -> ImmKind {
    ImmKind::unsigned(4).coded(
        |lane| (0..16 >> SIZE).contains(&lane).then(|| (lane as u64) << SIZE),
        |bits| (bits.trailing_zeros() >= SIZE).then_some(bits as i64 >> SIZE),
    )
}

pub(super) static BYTE: ImmKind = ImmKind::unsigned(8);
pub(super) static PLACE_4S: ImmKind = ImmKind::unsigned(2).scaled(3);
pub(super) static PLACE_8H: ImmKind = steps!(2, 2 from 0 by 8 at 0);
/// 64 bits in which each byte is all ones or zeros.
pub static BYTE_MASK: ImmKind = ImmKind::unsigned(8).coded(
    |mask| {
        mask.to_be_bytes().into_iter().try_fold(0, |bits, byte| {
            matches!(byte, 0 | 0xff).then_some(bits << 1 | u64::from(byte & 1))
        })
    },
    |bits| Some(i64::from_le_bytes(std::array::from_fn(|at| (bits >> at & 1) as u8 * 0xff))),
);

family! {
    for ARRANGEMENTS {
        /// The number of a lane of `.$t`.
        pub static [<LANE $T>]: ImmKind = lane::<$size>();
        static [<SOURCE $T>]: ImmKind = offset::<$size>();
        pub(crate) static [<LEFT $T>]: ImmKind = steps!(7, $lane_bits from 0 by 1 at $lane_bits);
        pub(crate) static [<RIGHT $T>]: ImmKind = steps!(7, $lane_bits from $lane_bits by -1 at $lane_bits);
    }
}

// What every size of integer has.
family! { instructions! {
    set INTEGER_LANES where [NEON];
    for ARRANGEMENTS { for WIDTHS[$lane_width] {
        form [<Lanes $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [size = $size] {
            [<ADD $T>]   "add"   [kind = SIGNED,   same = 1, code = 0x21] { rd = (add.$shape rn rm) }
            [<SUB $T>]   "sub"   [kind = UNSIGNED, same = 1, code = 0x21] { rd = (sub.$shape rn rm) }
            [<SQADD $T>] "sqadd" [kind = SIGNED,   same = 1, code = 0x03] { rd = (saddsat.$shape rn rm) }
            [<UQADD $T>] "uqadd" [kind = UNSIGNED, same = 1, code = 0x03] { rd = (uaddsat.$shape rn rm) }
            [<SQSUB $T>] "sqsub" [kind = SIGNED,   same = 1, code = 0x0b] { rd = (ssubsat.$shape rn rm) }
            [<UQSUB $T>] "uqsub" [kind = UNSIGNED, same = 1, code = 0x0b] { rd = (usubsat.$shape rn rm) }
            [<CMGT $T>]  "cmgt"  [kind = SIGNED,   same = 1, code = 0x0d] { rd = (setgt.$shape rn rm) }
            [<CMHI $T>]  "cmhi"  [kind = UNSIGNED, same = 1, code = 0x0d] { rd = (setugt.$shape rn rm) }
            [<CMGE $T>]  "cmge"  [kind = SIGNED,   same = 1, code = 0x0f] { rd = (setge.$shape rn rm) }
            [<CMHS $T>]  "cmhs"  [kind = UNSIGNED, same = 1, code = 0x0f] { rd = (setuge.$shape rn rm) }
            [<CMEQ $T>]  "cmeq"  [kind = UNSIGNED, same = 1, code = 0x23] { rd = (seteq.$shape rn rm) }
            [<SSHL $T>]  "sshl"  [kind = SIGNED,   same = 1, code = 0x11] { rd = (sshift.$shape rn rm) }
            [<USHL $T>]  "ushl"  [kind = UNSIGNED, same = 1, code = 0x11] { rd = (ushift.$shape rn rm) }
            [<UZP1 $T>]  "uzp1"  [kind = SIGNED,   same = 0, code = 0x06] { rd = (unzip_even.$shape rn rm) }
            [<UZP2 $T>]  "uzp2"  [kind = SIGNED,   same = 0, code = 0x16] { rd = (unzip_odd.$shape rn rm) }
            [<ZIP1 $T>]  "zip1"  [kind = SIGNED,   same = 0, code = 0x0e] { rd = (zip_low.$shape rn rm) }
            [<ZIP2 $T>]  "zip2"  [kind = SIGNED,   same = 0, code = 0x1e] { rd = (zip_high.$shape rn rm) }
            [<TRN1 $T>]  "trn1"  [kind = SIGNED,   same = 0, code = 0x0a] { rd = (transpose.$shape rn rm 0) }
            [<TRN2 $T>]  "trn2"  [kind = SIGNED,   same = 0, code = 0x1a] { rd = (transpose.$shape rn rm 1) }
            [<CMTST $T>] "cmtst" [kind = SIGNED,   same = 1, code = 0x23]
                { rd = (xor (seteq.$shape (and rn rm) 0) {-1}) }
        }
        form [<Misc $T>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [size = $size, group = 0x42, code = 0x0b] {
            [<ABS $T>]   "abs"   [kind = SIGNED]   { rd = (abs.$shape rn) }
            [<NEG $T>]   "neg"   [kind = UNSIGNED] { rd = (sub.$shape 0 rn) }
        }
        form [<Zero $T>]: MISC (rn: VECTOR) -> (rd: VECTOR) "$two, #0" [size = $size, group = 0x42, kind = SIGNED] {
            [<CMGTZ $T>] "cmgt"  [code = 0x08] { rd = (setgt.$shape rn 0) }
            [<CMEQZ $T>] "cmeq"  [code = 0x09] { rd = (seteq.$shape rn 0) }
            [<CMLTZ $T>] "cmlt"  [code = 0x0a] { rd = (setlt.$shape rn 0) }
        }
        form [<Left $T>]: SHIFT (rn: VECTOR, amount: [<LEFT $T>]) -> (rd: VECTOR) "$two, #{amount}" [zero = 0] {
            [<SHL $T>]   "shl"   [kind = SIGNED + 1,   code = 0x15] { rd = (shl_by.$shape rn amount) }
        }
        form [<Right $T>]: SHIFT (rn: VECTOR, amount: [<RIGHT $T>]) -> (rd: VECTOR) "$two, #{amount}" [zero = 0] {
            [<SSHR $T>]  "sshr"  [kind = SIGNED + 1,   code = 0x01] { rd = (sra_by.$shape rn amount) }
            [<USHR $T>]  "ushr"  [kind = UNSIGNED + 1, code = 0x01] { rd = (srl_by.$shape rn amount) }
        }
        form [<RightSum $T>]: SHIFT (rd: VECTOR, rn: VECTOR, amount: [<RIGHT $T>]) -> (out: VECTOR = rd)
                "$two, #{amount}" [zero = 0, code = 0x05] {
            [<SSRA $T>]  "ssra"  [kind = SIGNED + 1]   { out = (add.$shape rd (sra_by.$shape rn amount)) }
            [<USRA $T>]  "usra"  [kind = UNSIGNED + 1] { out = (add.$shape rd (srl_by.$shape rn amount)) }
        }

        let $LANE = [<LANE $T>];
        form [<Splat $T>]: COPY (rn: $GPR) -> (rd: VECTOR)
                "{rd}.$t, {rn}" [kind = SIGNED, group = 1, lane = 1 << $size] {
            [<DUP $T>]      "dup"  [code = 1] { rd = (splat.$shape rn) }
        }
        form [<SplatLane $T>]: COPY (rn: VECTOR, lane: $LANE) -> (rd: VECTOR)
                "{rd}.$t, {rn}.$element[{lane}]" [kind = SIGNED, group = 1] {
            [<DUP_LANE $T>] "dup"  [code = 0] { rd = (splat_lane.$shape rn lane) }
        }
        form [<Insert $T>]: COPY (rd: VECTOR, rn: $GPR, lane: $LANE) -> (out: VECTOR = rd)
                "{rd}.$element[{lane}], {rn}" [kind = SIGNED, group = 1] {
            [<INS $T>]      "ins"  [code = 3] { out = (insert_lane.$shape rd rn lane) }
        }
        form [<InsertLane $T>]: COPY (rd: VECTOR, rn: VECTOR, from: [<SOURCE $T>] in code, lane: $LANE)
                -> (out: VECTOR = rd) "{rd}.$element[{lane}], {rn}.$element[{from}]" [kind = UNSIGNED, group = 1] {
            [<INS_LANE $T>] "ins"  [] { out = (insert_lane.$shape rd (extract_lane.$shape rn from) lane) }
        }
        form [<Extract $T>]: COPY (rn: VECTOR, lane: $LANE) -> (rd: $GPR)
                "{rd}, {rn}.$element[{lane}]" [kind = (SIGNED - HALF) | $sf << 6, group = 1] {
            [<UMOV $T>]     "umov" [code = 7] { rd = (extract_lane.$shape rn lane) }
        }
    }}
}}

// What integers of up to 32 bits have besides.
family! { instructions! {
    set NARROW_LANES where [NEON];
    for ARRANGEMENTS[_16B _8H _4S] {
        form [<Narrow $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [size = $size, same = 1] {
            [<SMAX $T>] "smax" [kind = SIGNED,   code = 0x19] { rd = (smax.$shape rn rm) }
            [<UMAX $T>] "umax" [kind = UNSIGNED, code = 0x19] { rd = (umax.$shape rn rm) }
            [<SMIN $T>] "smin" [kind = SIGNED,   code = 0x1b] { rd = (smin.$shape rn rm) }
            [<UMIN $T>] "umin" [kind = UNSIGNED, code = 0x1b] { rd = (umin.$shape rn rm) }
            [<MUL $T>]  "mul"  [kind = SIGNED,   code = 0x27] { rd = (mul.$shape rn rm) }
        }
        form [<Accumulate $T>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
                $three [size = $size, same = 1] {
            [<MLA $T>]  "mla"  [kind = SIGNED,   code = 0x25] { out = (add.$shape rd (mul.$shape rn rm)) }
            [<MLS $T>]  "mls"  [kind = UNSIGNED, code = 0x25] { out = (sub.$shape rd (mul.$shape rn rm)) }
        }
        form [<Count $T>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [size = $size, group = 0x42] {
            [<CLZ $T>]  "clz"  [kind = UNSIGNED, code = 0x04] { rd = (ctlz.$shape rn) }
        }
    }
}}

// The operations across all lanes.
family! { instructions! {
    set ACROSS_LANES where [NEON];
    for ARRANGEMENTS[_16B _8H _4S] {
        form [<Across $T>]: MISC (rn: VECTOR) -> (rd: [<SCALAR_ $element:upper>])
                "{rd}, {rn}.$t" [size = $size, group = 0x62] {
            [<ADDV $T>]  "addv"  [kind = SIGNED,   code = 0x1b] { rd = (fold_lanes.$shape rn {Op::add as i64}) }
            [<SMAXV $T>] "smaxv" [kind = SIGNED,   code = 0x0a] { rd = (fold_lanes.$shape rn {Op::smax as i64}) }
            [<UMAXV $T>] "umaxv" [kind = UNSIGNED, code = 0x0a] { rd = (fold_lanes.$shape rn {Op::umax as i64}) }
            [<SMINV $T>] "sminv" [kind = SIGNED,   code = 0x1a] { rd = (fold_lanes.$shape rn {Op::smin as i64}) }
            [<UMINV $T>] "uminv" [kind = UNSIGNED, code = 0x1a] { rd = (fold_lanes.$shape rn {Op::umin as i64}) }
        }
    }
    form AcrossPair: MISC (rn: VECTOR) -> (rd: SCALAR_D) "{rd}, {rn}.2d" [size = 3, group = 0x62] {
        ADDP_D "addp" [kind = 0x5e, code = 0x1b] { rd = (fold_lanes.v2i64 rn {Op::add as i64}) }
    }
}}

// The upper bit of `size` chooses between two operations: it is set in `$size`, and clear in `$low`.
family! { instructions! {
    set FLOAT_LANES where [NEON];
    let $low = $size - 2;
    for ARRANGEMENTS[_4S _2D] {
        form [<Float $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [same = 1] {
            [<FADD $T>]   "fadd"   [kind = SIGNED,   size = $low,  code = 0x35] { rd = (fadd.$float_shape rn rm) }
            [<FSUB $T>]   "fsub"   [kind = SIGNED,   size = $size, code = 0x35] { rd = (fsub.$float_shape rn rm) }
            [<FMUL $T>]   "fmul"   [kind = UNSIGNED, size = $low,  code = 0x37] { rd = (fmul.$float_shape rn rm) }
            [<FDIV $T>]   "fdiv"   [kind = UNSIGNED, size = $low,  code = 0x3f] { rd = (fdiv.$float_shape rn rm) }
            [<FMAXNM $T>] "fmaxnm" [kind = SIGNED,   size = $low,  code = 0x31] { rd = (fmaxnum.$float_shape rn rm) }
            [<FMINNM $T>] "fminnm" [kind = SIGNED,   size = $size, code = 0x31] { rd = (fminnum.$float_shape rn rm) }
            [<FMAX $T>]   "fmax"   [kind = SIGNED,   size = $low,  code = 0x3d] { rd = (fmaximum.$float_shape rn rm) }
            [<FMIN $T>]   "fmin"   [kind = SIGNED,   size = $size, code = 0x3d] { rd = (fminimum.$float_shape rn rm) }
            [<FCMEQ $T>]  "fcmeq"  [kind = SIGNED,   size = $low,  code = 0x39] { rd = (fsetoeq.$float_shape rn rm) }
            [<FCMGE $T>]  "fcmge"  [kind = UNSIGNED, size = $low,  code = 0x39] { rd = (fsetoge.$float_shape rn rm) }
            [<FCMGT $T>]  "fcmgt"  [kind = UNSIGNED, size = $size, code = 0x39] { rd = (fsetogt.$float_shape rn rm) }
        }
        form [<FloatSum $T>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
                $three [kind = SIGNED, same = 1, code = 0x33] {
            [<FMLA $T>]   "fmla"   [size = $low]  { out = (fma.$float_shape rn rm rd) }
            [<FMLS $T>]   "fmls"   [size = $size] { out = (fma.$float_shape (fneg.$float_shape rn) rm rd) }
        }
        form [<FloatMisc $T>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [group = 0x42] {
            [<FABS $T>]   "fabs"   [kind = SIGNED,   size = $size, code = 0x0f] { rd = (fabs.$float_shape rn) }
            [<FNEG $T>]   "fneg"   [kind = UNSIGNED, size = $size, code = 0x0f] { rd = (fneg.$float_shape rn) }
            [<FSQRT $T>]  "fsqrt"  [kind = UNSIGNED, size = $size, code = 0x1f] { rd = (fsqrt.$float_shape rn) }
            [<FRINTN $T>] "frintn" [kind = SIGNED,   size = $low,  code = 0x18] { rd = (froundeven.$float_shape rn) }
            [<FRINTP $T>] "frintp" [kind = SIGNED,   size = $size, code = 0x18] { rd = (fceil.$float_shape rn) }
            [<FRINTA $T>] "frinta" [kind = UNSIGNED, size = $low,  code = 0x18] { rd = (fround.$float_shape rn) }
            [<FRINTM $T>] "frintm" [kind = SIGNED,   size = $low,  code = 0x19] { rd = (ffloor.$float_shape rn) }
            [<FRINTZ $T>] "frintz" [kind = SIGNED,   size = $size, code = 0x19] { rd = (ftrunc.$float_shape rn) }
            [<FRINTX $T>] "frintx" [kind = UNSIGNED, size = $low,  code = 0x19] { rd = (frint.$float_shape rn) }
            [<FRINTI $T>] "frinti" [kind = UNSIGNED, size = $size, code = 0x19] { rd = (fnearbyint.$float_shape rn) }
            [<SCVTF $T>]  "scvtf"  [kind = SIGNED,   size = $low,  code = 0x1d] { rd = (sitofp.$float_shape rn) }
            [<UCVTF $T>]  "ucvtf"  [kind = UNSIGNED, size = $low,  code = 0x1d] { rd = (uitofp.$float_shape rn) }
            [<FCVTZS $T>] "fcvtzs" [kind = SIGNED,   size = $size, code = 0x1b]
                { rd = (and (fptosi.$shape rn) (fsetord.$float_shape rn rn)) }
            [<FCVTZU $T>] "fcvtzu" [kind = UNSIGNED, size = $size, code = 0x1b]
                { rd = (and (fptoui.$shape rn) (fsetord.$float_shape rn rn)) }
        }
    }
}}

// The instructions on one vector that have only some arrangements, or a different one for their result.
family! { instructions! {
    set OTHER_LANES where [NEON];
    table ROWS {
        OP         op        to     from   kind             size  code  result;
        MVN_V      "mvn"     "16b"  "16b"  UNSIGNED         0     0x05  (xor rn {-1});
        CNT_16B    "cnt"     "16b"  "16b"  SIGNED           0     0x05  (ctpop.v16i8 rn);
        RBIT_16B   "rbit"    "16b"  "16b"  UNSIGNED         1     0x05  (bitreverse.v16i8 rn);
        REV16_16B  "rev16"   "16b"  "16b"  SIGNED           0     0x01  (bswap.v8i16 rn);
        REV32_16B  "rev32"   "16b"  "16b"  UNSIGNED         0     0x00  (bswap.v4i32 rn);
        REV64_16B  "rev64"   "16b"  "16b"  SIGNED           0     0x00  (bswap.v2i64 rn);
        REV32_8H   "rev32"   "8h"   "8h"   UNSIGNED         1     0x00  (permute.v8i16 rn 0o67452301);
        REV64_8H   "rev64"   "8h"   "8h"   SIGNED           1     0x00  (permute.v8i16 rn 0o45670123);
        REV64_4S   "rev64"   "4s"   "4s"   SIGNED           2     0x00  (permute.v4i32 rn 0b10_11_00_01);
        UADDLP_8H  "uaddlp"  "8h"   "16b"  UNSIGNED         0     0x02
            (add.v8i16 (srl_by.v8i16 rn 8) (and rn 0x00ff_00ff_00ff_00ff));
        UADDLP_4S  "uaddlp"  "4s"   "8h"   UNSIGNED         1     0x02
            (add.v4i32 (srl_by.v4i32 rn 16) (and rn 0x0000_ffff_0000_ffff));
        UADDLP_2D  "uaddlp"  "2d"   "4s"   UNSIGNED         2     0x02
            (add.v2i64 (srl_by.v2i64 rn 32) (and rn 0x0000_0000_ffff_ffff));
        FCVTN_2S   "fcvtn"   "2s"   "2d"   [SIGNED - HALF]  1     0x16  (fptrunc.v4f32 rn);
        FCVTL_2D   "fcvtl"   "2d"   "2s"   [SIGNED - HALF]  1     0x17  (fpext.v2f64 rn);
        FCVTL2_2D  "fcvtl2"  "2d"   "4s"   SIGNED           1     0x17  (fpext.v2f64 (zip_high.v2i64 rn rn));
    }
    for ROWS {
        form [<Single $OP>]: MISC (rn: VECTOR) -> (rd: VECTOR) "{rd}.$to, {rn}.$from" [group = 0x42] {
            $OP $op [kind = $kind, size = $size, code = $code] { rd = $result }
        }
    }
}}

instructions! {
    set VECTOR_BITS where [NEON];
    form Bitwise: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) "{rd}.16b, {rn}.16b, {rm}.16b" [same = 1, code = 7] {
        AND_V "and" [kind = SIGNED,   size = 0] { rd = (and rn rm) }
        BIC_V "bic" [kind = SIGNED,   size = 1] { rd = (and rn (xor rm {-1})) }
        ORN_V "orn" [kind = SIGNED,   size = 3] { rd = (or rn (xor rm {-1})) }
        EOR_V "eor" [kind = UNSIGNED, size = 0] { rd = (xor rn rm) }
    }
    form Blend: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
            "{rd}.16b, {rn}.16b, {rm}.16b" [kind = UNSIGNED, same = 1, code = 7] {
        BIF_V "bif" [size = 3] { out = (blend rm rd rn) }
        BIT_V "bit" [size = 2] { out = (blend rm rn rd) }
        BSL_V "bsl" [size = 1] { out = (blend rd rn rm) }
    }
    form Lookup: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
            "{rd}.16b, { {rn}.16b }, {rm}.16b" [kind = SIGNED, size = 0, same = 0] {
        TBL_16B "tbl" [code = 0] { rd = (lookup.v16i8 rn rm) }
    }
    form Window: WINDOW (rn: VECTOR, rm: VECTOR, byte: SOURCE_16B) -> (rd: VECTOR)
            "{rd}.16b, {rn}.16b, {rm}.16b, #{byte}" [kind = UNSIGNED] {
        EXT_16B "ext" [group = 0] { rd = (slide.v16i8 rn rm byte) }
    }
    form FillBytes: FILL (imm: BYTE) -> (rd: VECTOR) "{rd}.16b, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_16B "movi" [kind = SIGNED + 1] { rd = (splat.v16i8 imm) }
    }
    form FillMask: FILL (imm: BYTE_MASK) -> (rd: VECTOR) "{rd}.2d, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_2D  "movi" [kind = UNSIGNED + 1] { rd = (splat.v2i64 imm) }
    }
    form FillHalves: FILL (imm: BYTE, place: PLACE_8H) -> (rd: VECTOR)
            "{rd}.8h, #{imm}, lsl #{place}" [group = 1, mode = 2] {
        MOVI_8H  "movi" [kind = SIGNED + 1]   { rd = (splat.v8i16 (shl imm place)) }
        MVNI_8H  "mvni" [kind = UNSIGNED + 1] { rd = (splat.v8i16 (xor (shl imm place) {-1})) }
    }
    form FillSingles: FILL (imm: BYTE, place: PLACE_4S) -> (rd: VECTOR)
            "{rd}.4s, #{imm}, lsl #{place}" [group = 1, mode = 0] {
        MOVI_4S  "movi" [kind = SIGNED + 1]   { rd = (splat.v4i32 (shl imm place)) }
        MVNI_4S  "mvni" [kind = UNSIGNED + 1] { rd = (splat.v4i32 (xor (shl imm place) {-1})) }
    }
}
