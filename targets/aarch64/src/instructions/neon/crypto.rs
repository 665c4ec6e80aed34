//! AES, SHA-1, SHA-2, SHA-3, SM3 and SM4, and the CRC, which alone works in general registers.

use dagsmith_desc::{ImmKind, formats, instructions};

use super::INDEX_4S;
use crate::features::{AES, CRC, SHA2, SHA3, SM4};
use crate::instructions::THREE;
use crate::registers::*;
use crate::tables::family;

formats! {
    /// A step on two vectors.
    STEP_TWO:   32 { op[31:10] rn[9:5] rd[4:0] }
    /// A step on three.
    STEP_THREE: 32 { op[31:21] rm[20:16] code[15:10] rn[9:5] rd[4:0] }
    /// A step on four.
    STEP_FOUR:  32 { op[31:21] rm[20:16] zero[15] ra[14:10] rn[9:5] rd[4:0] }
    /// A step on two vectors and a lane.
    STEP_LANE:  32 { op[31:21] rm[20:16] code[15:14, 11:10] lane[13:12] rn[9:5] rd[4:0] }
}

static ROTATION: ImmKind = ImmKind::unsigned(6);

family! { instructions! {
    set CRYPTOGRAPHY;
    let $NAME = [<$op:upper>];
    let $named = "llvm.aarch64.crypto.$op";
    table UPDATES {
        op           FEATURE  t      bits;
        "aese"       AES      "16b"  0x4e28_4800;
        "aesd"       AES      "16b"  0x4e28_5800;
        "sha1su1"    SHA2     "4s"   0x5e28_1800;
        "sha256su0"  SHA2     "4s"   0x5e28_2800;
        "sha512su0"  SHA3     "2d"   0xcec0_8000;
        "sm4e"       SM4      "4s"   0xcec0_8400;
    }
    for UPDATES {
        form [<Step_ $op>]: STEP_TWO (rd: VECTOR, rn: VECTOR) -> (out: VECTOR = rd) $two [] where [$FEATURE] {
            $NAME $op [op = $bits >> 10] { out = (intrinsic $named rd rn) }
        }
    }
    form MixColumns: STEP_TWO (rn: VECTOR) -> (rd: VECTOR) "{rd}.16b, {rn}.16b" [] where [AES] {
        AESMC  "aesmc"  [op = 0x4e28_6800 >> 10] { rd = (intrinsic "llvm.aarch64.crypto.aesmc" rn) }
        AESIMC "aesimc" [op = 0x4e28_7800 >> 10] { rd = (intrinsic "llvm.aarch64.crypto.aesimc" rn) }
    }
    form FixedRotation: STEP_TWO (rn: SCALAR_S) -> (rd: SCALAR_S) "{rd}, {rn}" [] where [SHA2] {
        SHA1H  "sha1h"  [op = 0x5e28_0800 >> 10] { rd = (intrinsic "llvm.aarch64.crypto.sha1h.*" rn) }
    }
    table HASHES { op code; "sha1c" 0x00; "sha1p" 0x04; "sha1m" 0x08; }
    form HashWithWord: STEP_THREE (rd: FPR_Q, rn: SCALAR_S, rm: VECTOR) -> (out: FPR_Q = rd)
            "{rd}, {rn}, {rm}.4s" [op = 0x2f0] where [SHA2] {
        for HASHES { $NAME $op [code = $code] { out = (intrinsic "$named.*" rd rn rm) } }
    }

    let $hash = "{rd}, {rn}, {rm}.$t";
    table ROUNDS {
        op           FEATURE  t     STATE   syntax    high   code;
        "sha1su0"    SHA2     "4s"  VECTOR  [$three]  0x2f0  0x0c;
        "sha256h"    SHA2     "4s"  FPR_Q   [$hash]   0x2f0  0x10;
        "sha256h2"   SHA2     "4s"  FPR_Q   [$hash]   0x2f0  0x14;
        "sha256su1"  SHA2     "4s"  VECTOR  [$three]  0x2f0  0x18;
        "sha512h"    SHA3     "2d"  FPR_Q   [$hash]   0x673  0x20;
        "sha512h2"   SHA3     "2d"  FPR_Q   [$hash]   0x673  0x21;
        "sha512su1"  SHA3     "2d"  VECTOR  [$three]  0x673  0x22;
        "sm3partw1"  SM4      "4s"  VECTOR  [$three]  0x673  0x30;
        "sm3partw2"  SM4      "4s"  VECTOR  [$three]  0x673  0x31;
    }
    for ROUNDS {
        form [<Step_ $op>]: STEP_THREE (rd: $STATE, rn: $STATE, rm: VECTOR) -> (out: $STATE = rd)
                $syntax [op = $high] where [$FEATURE] {
            $NAME $op [code = $code] { out = (intrinsic $named rd rn rm) }
        }
    }
    table MIXES {
        op         FEATURE  t     code;
        "rax1"     SHA3     "2d"  0x23;
        "sm4ekey"  SM4      "4s"  0x32;
    }
    for MIXES {
        form [<Step_ $op>]: STEP_THREE (rn: VECTOR, rm: VECTOR) -> (rd: VECTOR) $three [op = 0x673] where [$FEATURE] {
            $NAME $op [code = $code] { rd = (intrinsic $named rn rm) }
        }
    }
    form XorAndRotate: STEP_THREE (rn: VECTOR, rm: VECTOR, code: ROTATION) -> (rd: VECTOR)
            "{rd}.2d, {rn}.2d, {rm}.2d, #{code}" [] where [SHA3] {
        XAR "xar" [op = 0x674] { rd = (intrinsic "llvm.aarch64.crypto.xar" rn rm code) }
    }
    form ThreeWay: STEP_FOUR (rn: VECTOR, rm: VECTOR, ra: VECTOR) -> (rd: VECTOR)
            "{rd}.16b, {rn}.16b, {rm}.16b, {ra}.16b" [zero = 0] where [SHA3] {
        EOR3 "eor3" [op = 0x670] { rd = (xor (xor rn rm) ra) }
        BCAX "bcax" [op = 0x671] { rd = (xor rn (and rm (xor ra {-1}))) }
    }
    form Sm3Rotation: STEP_FOUR (rn: VECTOR, rm: VECTOR, ra: VECTOR) -> (rd: VECTOR)
            "{rd}.4s, {rn}.4s, {rm}.4s, {ra}.4s" [zero = 0] where [SM4] {
        SM3SS1 "sm3ss1" [op = 0x672] { rd = (intrinsic "llvm.aarch64.crypto.sm3ss1" rn rm ra) }
    }
    table SM3_ROUNDS { op code; "sm3tt1a" 8; "sm3tt1b" 9; "sm3tt2a" 10; "sm3tt2b" 11; }
    form Sm3Round: STEP_LANE (rd: VECTOR, rn: VECTOR, rm: VECTOR, lane: INDEX_4S) -> (out: VECTOR = rd)
            "{rd}.4s, {rn}.4s, {rm}.s[{lane}]" [op = 0x672] where [SM4] {
        for SM3_ROUNDS { $NAME $op [code = $code] { out = (intrinsic $named rd rn rm lane) } }
    }

    table CHECKSUMS { letter size width; "b" 0 W; "h" 1 W; "w" 2 W; "x" 3 X; }
    for CHECKSUMS { for WIDTHS[$width] {
        form [<Checksum_ $letter>]: THREE (rn: GPR_W, rm: $GPR) -> (rd: GPR_W)
                "{rd}, {rn}, {rm}" [sf = $sf, op = 0xd6] where [CRC] {
            [<CRC32 $letter:upper>]  "crc32$letter"  [low = 0x10 + $size]
                { rd = (intrinsic "llvm.aarch64.crc32$letter" rn rm) }
            [<CRC32C $letter:upper>] "crc32c$letter" [low = 0x14 + $size]
                { rd = (intrinsic "llvm.aarch64.crc32c$letter" rn rm) }
        }
    }}
}}
