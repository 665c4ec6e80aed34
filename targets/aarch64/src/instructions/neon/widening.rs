//! The shapes of the instructions that widen one half of their operands, or narrow their result into a half.

use dagsmith_desc::instructions;

use super::*;
use crate::features::NEON;
use crate::registers::*;
use crate::tables::family;

family! {
    // `n` and `m` are that half of `rn` and `rm`, `source` is its arrangement, and `less` is taken from `kind`.
    table HALVES {
        part  less  source    n                       m;
        ""    HALF  [$lower]  rn                      rm;
        "2"   0     [$upper]  (zip_high.v2i64 rn rn)  (zip_high.v2i64 rm rm);
    }
    // No instruction multiplies whole lanes of 64 bits, so a DAG has another operator for those products.
    table SOURCES {
        T    NARROW  lower  upper  source_size  narrow  signed       unsigned;
        _8H  _16B    "8b"   "16b"  0            v16i8   mul          mul;
        _4S  _8H     "4h"   "8h"   1            v8i16   mul          mul;
        _2D  _4S     "2s"   "4s"   2            v4i32   smul_halves  umul_halves;
    }
    table SIGNS {
        S  s    kind      extend  multiply;
        S  "s"  SIGNED    sext    [$signed];
        U  "u"  UNSIGNED  zext    [$unsigned];
    }
    let $x = ($extend.$shape $n);
    let $y = ($extend.$shape $m);
    let $product = ($multiply.$shape $x $y);
    let $long = "{rd}.$t, {rn}.$source, {rm}.$source";
    let $own = kind = $kind - $less;

    instructions! {
        set WIDENING_LANES where [NEON];
        for HALVES { for SOURCES { for ARRANGEMENTS[$T] {
            form [<Extend $part $T>]: SHIFT (rn: VECTOR) -> (rd: VECTOR)
                    "{rd}.$t, {rn}.$source" [zero = 0, amount = 8 << $source_size, code = 0x29] {
                for SIGNS { [<$S XTL $part $T>] "$sxtl$part" [$own + 1] { rd = $x } }
            }
            form [<ExtendLeft $part $T>]: SHIFT (rn: VECTOR, amount: [<LEFT $NARROW>]) -> (rd: VECTOR)
                    "{rd}.$t, {rn}.$source, #{amount}" [zero = 0, code = 0x29] {
                for SIGNS { [<$S SHLL $part $T>] "$sshll$part" [$own + 1] { rd = (shl_by.$shape $x amount) } }
            }
            form [<Wide $part $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                    "$two, {rm}.$source" [size = $source_size, same = 1] {
                for SIGNS {
                    [<$S ADDW $part $T>] "$saddw$part" [$own, code = 0x04] { rd = (add.$shape rn $y) }
                    [<$S SUBW $part $T>] "$ssubw$part" [$own, code = 0x0c] { rd = (sub.$shape rn $y) }
                }
            }
            form [<Long $part $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                    $long [size = $source_size, same = 1] {
                for SIGNS {
                    [<$S ADDL $part $T>] "$saddl$part" [$own, code = 0x00] { rd = (add.$shape $x $y) }
                    [<$S SUBL $part $T>] "$ssubl$part" [$own, code = 0x08] { rd = (sub.$shape $x $y) }
                    [<$S MULL $part $T>] "$smull$part" [$own, code = 0x30] { rd = $product }
                }
            }
            form [<LongSum $part $T>]: LANES (rd: VECTOR, rn: VECTOR, rm: VECTOR) -> (out: VECTOR = rd)
                    $long [size = $source_size, same = 1] {
                for SIGNS {
                    [<$S MLAL $part $T>] "$smlal$part" [$own, code = 0x20] { out = (add.$shape rd $product) }
                    [<$S MLSL $part $T>] "$smlsl$part" [$own, code = 0x28] { out = (sub.$shape rd $product) }
                }
            }
        }}}
    }

    instructions! {
        set NARROWING_LANES where [NEON];
        for SOURCES { for ARRANGEMENTS[$T] {
            let $syntax = "{rd}.$lower, {rn}.$t";
            form [<Truncate $T>]: MISC (rn: VECTOR) -> (rd: VECTOR)
                    $syntax [kind = SIGNED - HALF, size = $source_size, group = 0x42] {
                [<XTN_ $lower:upper>] "xtn" [code = 0x12] { rd = (trunc.$narrow rn) }
            }
            form [<RightNarrow $T>]: SHIFT (rn: VECTOR, amount: [<RIGHT $NARROW>]) -> (rd: VECTOR)
                    "$syntax, #{amount}" [kind = SIGNED - HALF + 1, zero = 0] {
                [<SHRN_ $lower:upper>] "shrn" [code = 0x21] { rd = (trunc.$narrow (srl_by.$shape rn amount)) }
            }
            form [<HighNarrow $T>]: LANES (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR)
                    "$syntax, {rm}.$t" [kind = SIGNED - HALF, size = $source_size, same = 1] {
                let $half = {$lane_bits / 2};
                [<ADDHN_ $lower:upper>] "addhn" [code = 0x10]
                    { rd = (trunc.$narrow (srl_by.$shape (add.$shape rn rm) $half)) }
                [<SUBHN_ $lower:upper>] "subhn" [code = 0x18]
                    { rd = (trunc.$narrow (srl_by.$shape (sub.$shape rn rm) $half)) }
            }
        }}
    }
}
