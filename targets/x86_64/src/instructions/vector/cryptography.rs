//! AES, carryless multiplication and SHA.

use super::prelude::*;

vector_family! { instructions! {
    set CRYPTOGRAPHY;
    table ROUNDS {
        OP          op            opcode;
        AESENC      "aesenc"      0x6638dc;
        AESENCLAST  "aesenclast"  0x6638dd;
        AESDEC      "aesdec"      0x6638de;
        AESDECLAST  "aesdeclast"  0x6638df;
    }
    table KEYS {
        OP               op                 opcode;
        AESIMC           "aesimc"           0x6638db;
        AESKEYGENASSIST  "aeskeygenassist"  0x663adf;
    }
    table PRODUCTS {
        OP         op           opcode;
        PCLMULQDQ  "pclmulqdq"  0x663a44;
    }
    table HASHES {
        OP          op            opcode;
        SHA1NEXTE   "sha1nexte"   0x0038c8;
        SHA1MSG1    "sha1msg1"    0x0038c9;
        SHA1MSG2    "sha1msg2"    0x0038ca;
        SHA256MSG1  "sha256msg1"  0x0038cc;
        SHA256MSG2  "sha256msg2"  0x0038cd;
        SHA1RNDS4   "sha1rnds4"   0x003acc;
    }
    let $value = $named;
    let $on_256 = "$on_128.256";
    for ENCODINGS {
        let $needs = AES;
        let $wide = VAES;
        let $on_128 = "aesni.$op";
        let $F = Round;
        let $rows = for ROUNDS { $row };
        $binary

        let $needs = PCLMUL;
        let $wide = VPCLMUL;
        let $on_128 = $op;
        let $F = Carryless;
        let $rows = for PRODUCTS { $row };
        $binary_with_number
    }
    for ENCODINGS[VEX SSE] {
        let $needs = AES;
        let $on_128 = "aesni.$op";
        let $F = InverseKey;
        let $rows = for KEYS[AESIMC] { $row };
        $unary

        let $F = NextKey;
        let $rows = for KEYS[AESKEYGENASSIST] { $row };
        $unary_with_number
    }
    for ENCODINGS[SSE] {
        let $needs = SHA;
        let $on_128 = $op;
        let $F = Hash;
        let $rows = for HASHES[SHA1NEXTE SHA1MSG1 SHA1MSG2 SHA256MSG1 SHA256MSG2] { $row };
        $binary

        let $F = FourRounds;
        let $rows = for HASHES[SHA1RNDS4] { $row };
        $binary_with_number
    }
    form TwoRounds: R (reg: VR, rm: VR, key: VR @ XMM0) -> (out: VR = reg) "%xmm0, %{rm}, %{reg}" [how = L] where [SHA] {
        SHA256RNDS2 "sha256rnds2" [op = 0x0038cb] { out = (intrinsic "llvm.x86.sha256rnds2" reg rm key) }
    }
    form TwoRoundsLoad: M (reg: VR, $address) "%xmm0, {@}, %{reg}" [how = L] where [SHA] {
        SHA256RNDS2_RM "sha256rnds2" [op = 0x0038cb] {}
    }
}}
