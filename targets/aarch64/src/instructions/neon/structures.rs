//! Loads and stores of a list of one to four consecutive registers. Only assembly has these rows, so they
//! name the first register as an input and say no more.

use dagsmith_desc::{formats, instructions};

use super::*;
use crate::arrangements::*;
use crate::features::NEON;
use crate::registers::*;

// `odd` and `code` tell the length of the list. A lane's number takes the bits that its size leaves in `rest`.
formats! {
    /// Whole registers, or one element in all their lanes.
    LIST:     32 { group[31, 29:24] t[30, 11:10] step[23] load[22] odd[21] rm[20:16] code[15:12] rn[9:5] rt[4:0] }
    /// A byte of each register.
    LIST_16B: 32 {
        group[31, 29:24] step[23] load[22] length[13, 21] rm[20:16] t[15]
        lane[30, 12:10] rest[14] rn[9:5] rt[4:0]
    }
    /// A lane of 16 bits of each.
    LIST_8H: 32 {
        group[31, 29:24] step[23] load[22] length[13, 21] rm[20:16] t[15]
        lane[30, 12:11] rest[14, 10] rn[9:5] rt[4:0]
    }
    /// A lane of 32 bits of each.
    LIST_4S: 32 {
        group[31, 29:24] step[23] load[22] length[13, 21] rm[20:16] t[15]
        lane[30, 12] rest[14, 11:10] rn[9:5] rt[4:0]
    }
    /// A lane of 64 bits of each.
    LIST_2D: 32 {
        group[31, 29:24] step[23] load[22] length[13, 21] rm[20:16] t[15]
        lane[30] rest[14, 12:10] rn[9:5] rt[4:0]
    }
}

arranged! { instructions! {
    set STRUCTURES where [NEON];
    // After the access, the base may step past the `$bytes` that it has touched, or by a register.
    table STEPS {
        STEP   index                 text                  stepping;
        []     []                    ""                    [step = 0, rm = 0];
        _POST  []                    ", #{t:$bytes$n}"     [step = 1, rm = 31];
        _BY    [, rm: ASM_GENERAL]   ", {rm}"              [step = 1];
    }
    table LISTS {
        NAME  ways  n  code  KIND;
        1     1     1  0x7   ANY_LIST;
        "1X2" 1     2  0xa   ANY_LIST;
        "1X3" 1     3  0x6   ANY_LIST;
        "1X4" 1     4  0x2   ANY_LIST;
        2     2     2  0x8   INTERLEAVED;
        3     3     3  0x4   INTERLEAVED;
        4     4     4  0x0   INTERLEAVED;
    }
    table LENGTHS { n; 1; 2; 3; 4; }
    table LANES { T rest; _16B 0; _8H 2; _4S 0; _2D 1; }
    let $address = "[{rn}]$text";
    for STEPS {
        let $bytes = "all";
        for LISTS {
            form [<List $NAME $STEP>]: LIST (t: $KIND, rt: VECTOR, rn: BASE_X $index)
                    "{ {rt*$n:same} }, $address" [group = 0x0c, odd = 0, code = $code, $stepping] {
                [<LD $NAME $STEP _T>] "ld$ways" [load = 1] {}
                [<ST $NAME $STEP _T>] "st$ways" [load = 0] {}
            }
        }
        let $bytes = "each";
        for LENGTHS {
            form [<Replicate $n $STEP>]: LIST (t: ANY_LIST, rt: VECTOR, rn: BASE_X $index)
                    "{ {rt*$n:same} }, $address" [group = 0x0d, load = 1, $stepping] {
                [<LD $n R $STEP _T>] "ld$nr" [odd = ($n - 1) % 2, code = 0xc | ($n - 1) & 2] {}
            }
            for LANES {
                form [<Lanes $n $T $STEP>]: [<LIST $T>]
                        (t: [<ELEMENT $T>], rt: VECTOR, lane: [<INDEX $T>], rn: BASE_X $index)
                        "{ {rt*$n:element} }[{lane}], $address"
                        [group = 0x0d, length = $n - 1, rest = $rest, $stepping] {
                    [<LD $n _LANE $T $STEP>] "ld$n" [load = 1] {}
                    [<ST $n _LANE $T $STEP>] "st$n" [load = 0] {}
                }
            }
        }
    }
}}
