//! The atomic instructions of the Large System Extensions, and the load of Armv8.3 that acquires more weakly.
//! The semantics are those of one thread, and [`atomic`](super::atomic) decides where each is used.

use dagsmith_desc::{Arrangements, ImmKind, aliases, formats, instructions};

use crate::features::{LSE, RCPC};
use crate::registers::*;
use crate::tables::family;

formats! {
    /// An atomic update.
    UPDATE:    32 { size[31:30] op[29:24, 21, 11:10] sides[23:22] rs[20:16] code[15:12] rn[9:5] rt[4:0] }
    /// A comparison and exchange.
    SWAP:      32 { size[31:30] op[29:23, 21, 14:10] sides[22, 15] rs[20:16] rn[9:5] rt[4:0] }
    /// One of two registers.
    SWAP_PAIR: 32 { t[30] op[31, 29:23, 21, 14:10] sides[22, 15] rs[20:16] rn[9:5] rt[4:0] }
}

static PAIR_WIDTH: ImmKind = ImmKind::unsigned(1).arranging(&Arrangements {
    columns: &["same"],
    rows: &[(0, "w*"), (1, "x*")],
    registers: 32,
});

family! {
    // `low` and `signed` are the bits of `rs` that count, with either extension.
    table SIZES {
        S  suffix  size  ty   width  low              signed;
        B  "b"     0     i8   W      (and rs 0xff)    (sext_inreg.i8 rs);
        H  "h"     1     i16  W      (and rs 0xffff)  (sext_inreg.i16 rs);
        W  ""      2     i32  W      rs               rs;
        X  ""      3     i64  X      rs               rs;
    }
    for SIZES {
        /// The end of a mnemonic: whether the access acquires, whether it releases, and its size.
        static [<SIDES_ $S>]: ImmKind =
            ImmKind::unsigned(2).named(&[(0, $suffix), (1, "l$suffix"), (2, "a$suffix"), (3, "al$suffix")]);
    }
    let $old = (zextload.$ty rn);
    table UPDATES {
        op      code  new;
        "add"   0     (add $old rs);
        "clr"   1     (and $old (xor rs {-1}));
        "eor"   2     (xor $old rs);
        "set"   3     (or $old rs);
        "smax"  4     (smax (sextload.$ty rn) $signed);
        "smin"  5     (smin (sextload.$ty rn) $signed);
        "umax"  6     (umax $old $low);
        "umin"  7     (umin $old $low);
    }

    instructions! {
        set SINGLE_ATOMIC;
        let $unmoved = effects [OPAQUE, FUSED];
        let $syntax = "{sides}\t{rs}, {rt}, [{rn}]";
        for SIZES { for WIDTHS[$width] {
            form [<Fetch $S>]: UPDATE (rs: $GPR, rn: BASE_X, sides: [<SIDES_ $S>]) -> (rt: $GPR)
                    $syntax [size = $size, op = 0x1c4] where [LSE] {
                for UPDATES { [<LD $op:upper _ $S>] "ld$op" [code = $code] $unmoved { rt = $old; (store.$ty $new rn) } }
                [<SWP_ $S>] "swp" [code = 8] $unmoved { rt = $old; (store.$ty rs rn) }
            }
            form [<Swap $S>]: SWAP (rs: $GPR, rt: $GPR, rn: BASE_X, sides: [<SIDES_ $S>]) -> (out: $GPR = rs)
                    $syntax [size = $size, op = 0x47f] where [LSE] {
                [<CAS_ $S>] "cas" [] $unmoved { out = $old; (store.$ty (select (seteq $old $low) rt $old) rn) }
            }
            form [<WeakAcquire $S>]: UPDATE (rn: BASE_X) -> (rt: $GPR)
                    "{rt}, [{rn}]" [size = $size, op = 0x1c4, sides = 2, rs = 31] where [RCPC] {
                [<LDAPR_ $S>] "ldapr$suffix" [code = 12] $unmoved { rt = $old }
            }
        }}
        form SwapPair: SWAP_PAIR (t: PAIR_WIDTH, rs: GPR_EVEN, rt: GPR_EVEN, rn: BASE_X, sides: SIDES_X)
                "{sides}\t{rs*2:same}, {rt*2:same}, [{rn}]" [op = 0x43f] where [LSE] {
            CASP "casp" [] {}
        }
    }

    // An update whose old value is not wanted.
    aliases! {
        set UPDATE_ALIASES;
        for SIZES { for UPDATES {
            "st$op$suffix"  "{rs}, [{rn}]" => ([<LD $op:upper _ $S>] [XZR] rs rn 0);
            "st$opl$suffix" "{rs}, [{rn}]" => ([<LD $op:upper _ $S>] [XZR] rs rn 1);
        }}
    }
}
