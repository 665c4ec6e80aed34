//! NEON on whole registers. A name ends in the arrangement of its result: `_16B`, `_8H`, `_4S` or `_2D`.

use dagsmith_desc::{ImmKind, formats, instructions, paste};

use crate::NEON;
use crate::immediates::steps;
use crate::registers::*;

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

const SIGNED: u64 = 0x4e;
const UNSIGNED: u64 = 0x6e;
/// Taken from `kind`: only the lower half is read or written.
const HALF: u64 = 0x40;

/// The number of a lane of `1 << SIZE` bytes, above a one that marks the size.
const fn lane<const SIZE: u32>() -> ImmKind {
    ImmKind::unsigned(5).coded(
        |lane| (0..16 >> SIZE).contains(&lane).then(|| (2 * lane as u64 + 1) << SIZE),
        |bits| (bits.trailing_zeros() == SIZE).then_some(bits as i64 >> (SIZE + 1)),
    )
}

/// The same as the offset of its first byte.
const fn offset<const SIZE: u32>() -> ImmKind {
    ImmKind::unsigned(4).coded(
        |lane| (0..16 >> SIZE).contains(&lane).then(|| (lane as u64) << SIZE),
        |bits| (bits.trailing_zeros() >= SIZE).then_some(bits as i64 >> SIZE),
    )
}

static BYTE: ImmKind = ImmKind::unsigned(8);
static PLACE_4S: ImmKind = ImmKind::unsigned(2).scaled(3);
static PLACE_8H: ImmKind = steps!(2, 2 from 0 by 8 at 0);
/// 64 bits in which each byte is all ones or zeros.
pub static BYTE_MASK: ImmKind = ImmKind::unsigned(8).coded(
    |mask| {
        mask.to_be_bytes().into_iter().try_fold(0, |bits, byte| {
            matches!(byte, 0 | 0xff).then_some(bits << 1 | u64::from(byte & 1))
        })
    },
    |bits| Some(i64::from_le_bytes(std::array::from_fn(|at| (bits >> at & 1) as u8 * 0xff))),
);

/// What every size of integer has. The syntaxes are those of three and two vectors, of a comparison
/// with zero, of a shift, and of the moves of one lane.
macro_rules! integers {
    ($($a:ident $v:ident $size:tt $bits:tt $R:ident $wide:tt
       [$three:tt $two:tt $zero:tt $shift:tt] [$dup:tt $dup_lane:tt $ins:tt $ins_lane:tt $umov:tt];)+) => { paste! {
        $(/// The number of a lane.
        pub static [<LANE $a>]: ImmKind = lane::<$size>();
        static [<SOURCE $a>]: ImmKind = offset::<$size>();
        static [<LEFT $a>]: ImmKind = steps!(7, $bits from 0 by 1 at $bits);
        static [<RIGHT $a>]: ImmKind = steps!(7, $bits from $bits by -1 at $bits);)+
        instructions! {
            set INTEGER_LANES where [NEON];
            $(form [<Lanes $a>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [size = $size] {
                [<ADD $a>]   "add"   [kind = SIGNED,   same = 1, code = 0x21] { rd = (add.$v rn rm) }
                [<SUB $a>]   "sub"   [kind = UNSIGNED, same = 1, code = 0x21] { rd = (sub.$v rn rm) }
                [<SQADD $a>] "sqadd" [kind = SIGNED,   same = 1, code = 0x03] { rd = (saddsat.$v rn rm) }
                [<UQADD $a>] "uqadd" [kind = UNSIGNED, same = 1, code = 0x03] { rd = (uaddsat.$v rn rm) }
                [<SQSUB $a>] "sqsub" [kind = SIGNED,   same = 1, code = 0x0b] { rd = (ssubsat.$v rn rm) }
                [<UQSUB $a>] "uqsub" [kind = UNSIGNED, same = 1, code = 0x0b] { rd = (usubsat.$v rn rm) }
                [<CMGT $a>]  "cmgt"  [kind = SIGNED,   same = 1, code = 0x0d] { rd = (setgt.$v rn rm) }
                [<CMHI $a>]  "cmhi"  [kind = UNSIGNED, same = 1, code = 0x0d] { rd = (setugt.$v rn rm) }
                [<CMGE $a>]  "cmge"  [kind = SIGNED,   same = 1, code = 0x0f] { rd = (setge.$v rn rm) }
                [<CMHS $a>]  "cmhs"  [kind = UNSIGNED, same = 1, code = 0x0f] { rd = (setuge.$v rn rm) }
                [<CMEQ $a>]  "cmeq"  [kind = UNSIGNED, same = 1, code = 0x23] { rd = (seteq.$v rn rm) }
                [<SSHL $a>]  "sshl"  [kind = SIGNED,   same = 1, code = 0x11] { rd = (sshift.$v rn rm) }
                [<USHL $a>]  "ushl"  [kind = UNSIGNED, same = 1, code = 0x11] { rd = (ushift.$v rn rm) }
                [<UZP1 $a>]  "uzp1"  [kind = SIGNED,   same = 0, code = 0x06] { rd = (unzip_even.$v rn rm) }
                [<UZP2 $a>]  "uzp2"  [kind = SIGNED,   same = 0, code = 0x16] { rd = (unzip_odd.$v rn rm) }
                [<ZIP1 $a>]  "zip1"  [kind = SIGNED,   same = 0, code = 0x0e] { rd = (zip_low.$v rn rm) }
                [<ZIP2 $a>]  "zip2"  [kind = SIGNED,   same = 0, code = 0x1e] { rd = (zip_high.$v rn rm) }
            }
            form [<Misc $a>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [size = $size, group = 0x42, code = 0x0b] {
                [<ABS $a>]   "abs"   [kind = SIGNED]   { rd = (abs.$v rn) }
                [<NEG $a>]   "neg"   [kind = UNSIGNED] { rd = (sub.$v 0 rn) }
            }
            form [<Zero $a>]: MISC (rn: VECTOR) -> (rd: VECTOR) $zero [size = $size, group = 0x42, kind = SIGNED] {
                [<CMGTZ $a>] "cmgt"  [code = 0x08] { rd = (setgt.$v rn 0) }
                [<CMEQZ $a>] "cmeq"  [code = 0x09] { rd = (seteq.$v rn 0) }
                [<CMLTZ $a>] "cmlt"  [code = 0x0a] { rd = (setlt.$v rn 0) }
            }
            form [<Left $a>]: SHIFT (rn: VECTOR, amount: [<LEFT $a>]) -> (rd: VECTOR) $shift [zero = 0, code = 0x15] {
                [<SHL $a>]   "shl"   [kind = SIGNED + 1]   { rd = (shl_by.$v rn amount) }
            }
            form [<Right $a>]: SHIFT (rn: VECTOR, amount: [<RIGHT $a>]) -> (rd: VECTOR) $shift [zero = 0, code = 0x01] {
                [<SSHR $a>]  "sshr"  [kind = SIGNED + 1]   { rd = (sra_by.$v rn amount) }
                [<USHR $a>]  "ushr"  [kind = UNSIGNED + 1] { rd = (srl_by.$v rn amount) }
            }
            form [<Splat $a>]: COPY (rn: $R) -> (rd: VECTOR) $dup [kind = SIGNED, group = 1, lane = 1 << $size] {
                [<DUP $a>]      "dup"  [code = 1] { rd = (splat.$v rn) }
            }
            form [<SplatLane $a>]: COPY (rn: VECTOR, lane: [<LANE $a>]) -> (rd: VECTOR) $dup_lane [kind = SIGNED, group = 1] {
                [<DUP_LANE $a>] "dup"  [code = 0] { rd = (splat_lane.$v rn lane) }
            }
            form [<Insert $a>]: COPY (rd: VECTOR, rn: $R, lane: [<LANE $a>]) -> (out: VECTOR = rd) $ins [kind = SIGNED, group = 1] {
                [<INS $a>]      "ins"  [code = 3] { out = (insert_lane.$v rd rn lane) }
            }
            form [<InsertLane $a>]: COPY (rd: VECTOR, rn: VECTOR, from: [<SOURCE $a>] in code, lane: [<LANE $a>]) -> (out: VECTOR = rd)
                    $ins_lane [kind = UNSIGNED, group = 1] {
                [<INS_LANE $a>] "ins"  [] { out = (insert_lane.$v rd (extract_lane.$v rn from) lane) }
            }
            form [<Extract $a>]: COPY (rn: VECTOR, lane: [<LANE $a>]) -> (rd: $R) $umov [kind = SIGNED - HALF + $wide * HALF, group = 1] {
                [<UMOV $a>]     "umov" [code = 7] { rd = (extract_lane.$v rn lane) }
            })+
        }
    }};
}

integers! {
    _16B v16i8 0 8 GPR_W 0
        ["{rd}.16b, {rn}.16b, {rm}.16b" "{rd}.16b, {rn}.16b" "{rd}.16b, {rn}.16b, #0" "{rd}.16b, {rn}.16b, #{amount}"]
        ["{rd}.16b, {rn}" "{rd}.16b, {rn}.b[{lane}]" "{rd}.b[{lane}], {rn}" "{rd}.b[{lane}], {rn}.b[{from}]" "{rd}, {rn}.b[{lane}]"];
    _8H v8i16 1 16 GPR_W 0
        ["{rd}.8h, {rn}.8h, {rm}.8h" "{rd}.8h, {rn}.8h" "{rd}.8h, {rn}.8h, #0" "{rd}.8h, {rn}.8h, #{amount}"]
        ["{rd}.8h, {rn}" "{rd}.8h, {rn}.h[{lane}]" "{rd}.h[{lane}], {rn}" "{rd}.h[{lane}], {rn}.h[{from}]" "{rd}, {rn}.h[{lane}]"];
    _4S v4i32 2 32 GPR_W 0
        ["{rd}.4s, {rn}.4s, {rm}.4s" "{rd}.4s, {rn}.4s" "{rd}.4s, {rn}.4s, #0" "{rd}.4s, {rn}.4s, #{amount}"]
        ["{rd}.4s, {rn}" "{rd}.4s, {rn}.s[{lane}]" "{rd}.s[{lane}], {rn}" "{rd}.s[{lane}], {rn}.s[{from}]" "{rd}, {rn}.s[{lane}]"];
    _2D v2i64 3 64 GPR_X 1
        ["{rd}.2d, {rn}.2d, {rm}.2d" "{rd}.2d, {rn}.2d" "{rd}.2d, {rn}.2d, #0" "{rd}.2d, {rn}.2d, #{amount}"]
        ["{rd}.2d, {rn}" "{rd}.2d, {rn}.d[{lane}]" "{rd}.d[{lane}], {rn}" "{rd}.d[{lane}], {rn}.d[{from}]" "{rd}, {rn}.d[{lane}]"];
}

/// What integers of up to 32 bits have besides.
macro_rules! narrow_integers {
    ($($a:ident $v:ident $size:tt $three:tt $two:tt;)+) => { paste! { instructions! {
        set NARROW_LANES where [NEON];
        $(form [<Narrow $a>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [size = $size, same = 1] {
            [<SMAX $a>] "smax" [kind = SIGNED,   code = 0x19] { rd = (smax.$v rn rm) }
            [<UMAX $a>] "umax" [kind = UNSIGNED, code = 0x19] { rd = (umax.$v rn rm) }
            [<SMIN $a>] "smin" [kind = SIGNED,   code = 0x1b] { rd = (smin.$v rn rm) }
            [<UMIN $a>] "umin" [kind = UNSIGNED, code = 0x1b] { rd = (umin.$v rn rm) }
            [<MUL $a>]  "mul"  [kind = SIGNED,   code = 0x27] { rd = (mul.$v rn rm) }
        }
        form [<Accumulate $a>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd) $three [size = $size, same = 1] {
            [<MLA $a>]  "mla"  [kind = SIGNED,   code = 0x25] { out = (add.$v rd (mul.$v rn rm)) }
            [<MLS $a>]  "mls"  [kind = UNSIGNED, code = 0x25] { out = (sub.$v rd (mul.$v rn rm)) }
        }
        form [<Count $a>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [size = $size, group = 0x42] {
            [<CLZ $a>]  "clz"  [kind = UNSIGNED, code = 0x04] { rd = (ctlz.$v rn) }
        })+
    }}};
}

narrow_integers! {
    _16B v16i8 0 "{rd}.16b, {rn}.16b, {rm}.16b" "{rd}.16b, {rn}.16b";
    _8H  v8i16 1 "{rd}.8h, {rn}.8h, {rm}.8h"    "{rd}.8h, {rn}.8h";
    _4S  v4i32 2 "{rd}.4s, {rn}.4s, {rm}.4s"    "{rd}.4s, {rn}.4s";
}

/// The instructions that widen one half of their operands. `n` and `m` are those halves of `rn` and `rm`.
macro_rules! widening {
    ($set:ident $two:tt $kind:tt $n:tt $m:tt
     [$sxtl:tt $uxtl:tt $saddw:tt $uaddw:tt $smull:tt $umull:tt $smlal:tt $umlal:tt]
     $($a:ident $v:ident $size:tt $extend:tt $wide:tt $long:tt;)+) => { paste! { instructions! {
        set $set where [NEON];
        $(form [<Extend $two $a>]: SHIFT (rn: VECTOR) -> (rd: VECTOR) $extend [zero = 0, amount = 8 << $size, code = 0x29] {
            [<SXTL $two $a>]  $sxtl  [kind = SIGNED + 1 - $kind]   { rd = (sext.$v $n) }
            [<UXTL $two $a>]  $uxtl  [kind = UNSIGNED + 1 - $kind] { rd = (zext.$v $n) }
        }
        form [<Wide $two $a>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $wide [size = $size, same = 1, code = 0x04] {
            [<SADDW $two $a>] $saddw [kind = SIGNED - $kind]   { rd = (add.$v rn (sext.$v $m)) }
            [<UADDW $two $a>] $uaddw [kind = UNSIGNED - $kind] { rd = (add.$v rn (zext.$v $m)) }
        }
        form [<Long $two $a>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $long [size = $size, same = 1, code = 0x30] {
            [<SMULL $two $a>] $smull [kind = SIGNED - $kind]   { rd = (mul.$v (sext.$v $n) (sext.$v $m)) }
            [<UMULL $two $a>] $umull [kind = UNSIGNED - $kind] { rd = (mul.$v (zext.$v $n) (zext.$v $m)) }
        }
        form [<LongSum $two $a>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd) $long [size = $size, same = 1, code = 0x20] {
            [<SMLAL $two $a>] $smlal [kind = SIGNED - $kind]   { out = (add.$v rd (mul.$v (sext.$v $n) (sext.$v $m))) }
            [<UMLAL $two $a>] $umlal [kind = UNSIGNED - $kind] { out = (add.$v rd (mul.$v (zext.$v $n) (zext.$v $m))) }
        })+
    }}};
}

widening! {
    LOWER_LANES "" HALF rn rm
    ["sxtl" "uxtl" "saddw" "uaddw" "smull" "umull" "smlal" "umlal"]
    _8H v8i16 0 "{rd}.8h, {rn}.8b" "{rd}.8h, {rn}.8h, {rm}.8b" "{rd}.8h, {rn}.8b, {rm}.8b";
    _4S v4i32 1 "{rd}.4s, {rn}.4h" "{rd}.4s, {rn}.4s, {rm}.4h" "{rd}.4s, {rn}.4h, {rm}.4h";
    _2D v2i64 2 "{rd}.2d, {rn}.2s" "{rd}.2d, {rn}.2d, {rm}.2s" "{rd}.2d, {rn}.2s, {rm}.2s";
}

widening! {
    UPPER_LANES 2 0 (zip_high.v2i64 rn rn) (zip_high.v2i64 rm rm)
    ["sxtl2" "uxtl2" "saddw2" "uaddw2" "smull2" "umull2" "smlal2" "umlal2"]
    _8H v8i16 0 "{rd}.8h, {rn}.16b" "{rd}.8h, {rn}.8h, {rm}.16b" "{rd}.8h, {rn}.16b, {rm}.16b";
    _4S v4i32 1 "{rd}.4s, {rn}.8h"  "{rd}.4s, {rn}.4s, {rm}.8h"  "{rd}.4s, {rn}.8h, {rm}.8h";
    _2D v2i64 2 "{rd}.2d, {rn}.4s"  "{rd}.2d, {rn}.2d, {rm}.4s"  "{rd}.2d, {rn}.4s, {rm}.4s";
}

/// The upper bit of `size` chooses between two operations, and the lower one is set for doubles.
macro_rules! floats {
    ($($a:ident $v:ident $ints:ident $d:tt $three:tt $two:tt;)+) => { paste! { instructions! {
        set FLOAT_LANES where [NEON];
        $(form [<Float $a>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [same = 1] {
            [<FADD $a>]   "fadd"   [kind = SIGNED,   size = $d,     code = 0x35] { rd = (fadd.$v rn rm) }
            [<FSUB $a>]   "fsub"   [kind = SIGNED,   size = $d + 2, code = 0x35] { rd = (fsub.$v rn rm) }
            [<FMUL $a>]   "fmul"   [kind = UNSIGNED, size = $d,     code = 0x37] { rd = (fmul.$v rn rm) }
            [<FDIV $a>]   "fdiv"   [kind = UNSIGNED, size = $d,     code = 0x3f] { rd = (fdiv.$v rn rm) }
            [<FMAXNM $a>] "fmaxnm" [kind = SIGNED,   size = $d,     code = 0x31] { rd = (fmaxnum.$v rn rm) }
            [<FMINNM $a>] "fminnm" [kind = SIGNED,   size = $d + 2, code = 0x31] { rd = (fminnum.$v rn rm) }
            [<FMAX $a>]   "fmax"   [kind = SIGNED,   size = $d,     code = 0x3d] { rd = (fmaximum.$v rn rm) }
            [<FMIN $a>]   "fmin"   [kind = SIGNED,   size = $d + 2, code = 0x3d] { rd = (fminimum.$v rn rm) }
            [<FCMEQ $a>]  "fcmeq"  [kind = SIGNED,   size = $d,     code = 0x39] { rd = (fsetoeq.$v rn rm) }
            [<FCMGE $a>]  "fcmge"  [kind = UNSIGNED, size = $d,     code = 0x39] { rd = (fsetoge.$v rn rm) }
            [<FCMGT $a>]  "fcmgt"  [kind = UNSIGNED, size = $d + 2, code = 0x39] { rd = (fsetogt.$v rn rm) }
        }
        form [<FloatSum $a>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd) $three [kind = SIGNED, same = 1, code = 0x33] {
            [<FMLA $a>]   "fmla"   [size = $d]     { out = (fma.$v rn rm rd) }
            [<FMLS $a>]   "fmls"   [size = $d + 2] { out = (fma.$v (fneg.$v rn) rm rd) }
        }
        form [<FloatMisc $a>]: MISC (rn: VECTOR) -> (rd: VECTOR) $two [group = 0x42] {
            [<FABS $a>]   "fabs"   [kind = SIGNED,   size = $d + 2, code = 0x0f] { rd = (fabs.$v rn) }
            [<FNEG $a>]   "fneg"   [kind = UNSIGNED, size = $d + 2, code = 0x0f] { rd = (fneg.$v rn) }
            [<FSQRT $a>]  "fsqrt"  [kind = UNSIGNED, size = $d + 2, code = 0x1f] { rd = (fsqrt.$v rn) }
            [<FRINTN $a>] "frintn" [kind = SIGNED,   size = $d,     code = 0x18] { rd = (froundeven.$v rn) }
            [<FRINTP $a>] "frintp" [kind = SIGNED,   size = $d + 2, code = 0x18] { rd = (fceil.$v rn) }
            [<FRINTA $a>] "frinta" [kind = UNSIGNED, size = $d,     code = 0x18] { rd = (fround.$v rn) }
            [<FRINTM $a>] "frintm" [kind = SIGNED,   size = $d,     code = 0x19] { rd = (ffloor.$v rn) }
            [<FRINTZ $a>] "frintz" [kind = SIGNED,   size = $d + 2, code = 0x19] { rd = (ftrunc.$v rn) }
            [<FRINTX $a>] "frintx" [kind = UNSIGNED, size = $d,     code = 0x19] { rd = (frint.$v rn) }
            [<FRINTI $a>] "frinti" [kind = UNSIGNED, size = $d + 2, code = 0x19] { rd = (fnearbyint.$v rn) }
            [<SCVTF $a>]  "scvtf"  [kind = SIGNED,   size = $d,     code = 0x1d] { rd = (sitofp.$v rn) }
            [<UCVTF $a>]  "ucvtf"  [kind = UNSIGNED, size = $d,     code = 0x1d] { rd = (uitofp.$v rn) }
            [<FCVTZS $a>] "fcvtzs" [kind = SIGNED,   size = $d + 2, code = 0x1b] { rd = (and (fptosi.$ints rn) (fsetord.$v rn rn)) }
            [<FCVTZU $a>] "fcvtzu" [kind = UNSIGNED, size = $d + 2, code = 0x1b] { rd = (and (fptoui.$ints rn) (fsetord.$v rn rn)) }
        })+
    }}};
}

floats! {
    _4S v4f32 v4i32 0 "{rd}.4s, {rn}.4s, {rm}.4s" "{rd}.4s, {rn}.4s";
    _2D v2f64 v2i64 1 "{rd}.2d, {rn}.2d, {rm}.2d" "{rd}.2d, {rn}.2d";
}

/// Instructions on two vectors that each have a syntax of their own.
macro_rules! singles {
    ($($name:ident $mnemonic:tt $syntax:tt $kind:expr, $size:tt $code:tt $value:tt)+) => { paste! { instructions! {
        set OTHER_LANES where [NEON];
        $(form [<Single $name>]: MISC (rn: VECTOR) -> (rd: VECTOR) $syntax [kind = $kind, size = $size, group = 0x42, code = $code] {
            $name $mnemonic [] { rd = $value }
        })+
    }}};
}

singles! {
    MVN_V     "mvn"    "{rd}.16b, {rn}.16b" UNSIGNED,      0 0x05 (xor rn {-1})
    CNT_16B   "cnt"    "{rd}.16b, {rn}.16b" SIGNED,        0 0x05 (ctpop.v16i8 rn)
    RBIT_16B  "rbit"   "{rd}.16b, {rn}.16b" UNSIGNED,      1 0x05 (bitreverse.v16i8 rn)
    REV16_16B "rev16"  "{rd}.16b, {rn}.16b" SIGNED,        0 0x01 (bswap.v8i16 rn)
    REV32_16B "rev32"  "{rd}.16b, {rn}.16b" UNSIGNED,      0 0x00 (bswap.v4i32 rn)
    REV64_16B "rev64"  "{rd}.16b, {rn}.16b" SIGNED,        0 0x00 (bswap.v2i64 rn)
    REV32_8H  "rev32"  "{rd}.8h, {rn}.8h"   UNSIGNED,      1 0x00 (permute.v8i16 rn 0o67452301)
    REV64_8H  "rev64"  "{rd}.8h, {rn}.8h"   SIGNED,        1 0x00 (permute.v8i16 rn 0o45670123)
    REV64_4S  "rev64"  "{rd}.4s, {rn}.4s"   SIGNED,        2 0x00 (permute.v4i32 rn 0b10_11_00_01)
    UADDLP_8H "uaddlp" "{rd}.8h, {rn}.16b"  UNSIGNED,      0 0x02 (add.v8i16 (srl_by.v8i16 rn 8) (and rn 0x00ff_00ff_00ff_00ff))
    UADDLP_4S "uaddlp" "{rd}.4s, {rn}.8h"   UNSIGNED,      1 0x02 (add.v4i32 (srl_by.v4i32 rn 16) (and rn 0x0000_ffff_0000_ffff))
    UADDLP_2D "uaddlp" "{rd}.2d, {rn}.4s"   UNSIGNED,      2 0x02 (add.v2i64 (srl_by.v2i64 rn 32) (and rn 0x0000_0000_ffff_ffff))
    FCVTN_2S  "fcvtn"  "{rd}.2s, {rn}.2d"   SIGNED - HALF, 1 0x16 (fptrunc.v4f32 rn)
    FCVTL_2D  "fcvtl"  "{rd}.2d, {rn}.2s"   SIGNED - HALF, 1 0x17 (fpext.v2f64 rn)
    FCVTL2_2D "fcvtl2" "{rd}.2d, {rn}.4s"   SIGNED,        1 0x17 (fpext.v2f64 (zip_high.v2i64 rn rn))
}

instructions! {
    set VECTOR_BITS where [NEON];
    form Bitwise: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) "{rd}.16b, {rn}.16b, {rm}.16b" [same = 1, code = 7] {
        AND_V "and" [kind = SIGNED,   size = 0] { rd = (and rn rm) }
        BIC_V "bic" [kind = SIGNED,   size = 1] { rd = (and rn (xor rm {-1})) }
        ORN_V "orn" [kind = SIGNED,   size = 3] { rd = (or rn (xor rm {-1})) }
        EOR_V "eor" [kind = UNSIGNED, size = 0] { rd = (xor rn rm) }
    }
    form Blend: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd) "{rd}.16b, {rn}.16b, {rm}.16b" [kind = UNSIGNED, same = 1, code = 7] {
        BIF_V "bif" [size = 3] { out = (blend rm rd rn) }
        BIT_V "bit" [size = 2] { out = (blend rm rn rd) }
        BSL_V "bsl" [size = 1] { out = (blend rd rn rm) }
    }
    form Lookup: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) "{rd}.16b, { {rn}.16b }, {rm}.16b" [kind = SIGNED, size = 0, same = 0] {
        TBL_16B "tbl" [code = 0] { rd = (lookup.v16i8 rn rm) }
    }
    form Window: WINDOW (rn: VECTOR, rm: VECTOR, byte: SOURCE_16B) -> (rd: VECTOR) "{rd}.16b, {rn}.16b, {rm}.16b, #{byte}" [kind = UNSIGNED] {
        EXT_16B "ext" [group = 0] { rd = (slide.v16i8 rn rm byte) }
    }
    form FillBytes: FILL (imm: BYTE) -> (rd: VECTOR) "{rd}.16b, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_16B "movi" [kind = SIGNED + 1] { rd = (splat.v16i8 imm) }
    }
    form FillMask: FILL (imm: BYTE_MASK) -> (rd: VECTOR) "{rd}.2d, #{imm}" [group = 1, mode = 2, place = 3] {
        MOVI_2D  "movi" [kind = UNSIGNED + 1] { rd = (splat.v2i64 imm) }
    }
    form FillHalves: FILL (imm: BYTE, place: PLACE_8H) -> (rd: VECTOR) "{rd}.8h, #{imm}, lsl #{place}" [group = 1, mode = 2] {
        MOVI_8H  "movi" [kind = SIGNED + 1]   { rd = (splat.v8i16 (shl imm place)) }
        MVNI_8H  "mvni" [kind = UNSIGNED + 1] { rd = (splat.v8i16 (xor (shl imm place) {-1})) }
    }
    form FillSingles: FILL (imm: BYTE, place: PLACE_4S) -> (rd: VECTOR) "{rd}.4s, #{imm}, lsl #{place}" [group = 1, mode = 0] {
        MOVI_4S  "movi" [kind = SIGNED + 1]   { rd = (splat.v4i32 (shl imm place)) }
        MVNI_4S  "mvni" [kind = UNSIGNED + 1] { rd = (splat.v4i32 (xor (shl imm place) {-1})) }
    }
}
