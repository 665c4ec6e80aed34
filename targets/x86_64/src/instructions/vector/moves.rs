//! Moves, loads and stores of whole vector registers and of their low lanes.

use super::prelude::*;

family! { instructions! {
    set VECTOR_MOVES;
    // Only the first two are selected. An aligned access has no semantics, since it may fault.
    table WHOLE {
        OP      op        load      store     loads         stores;
        MOVAPS  "movaps"  0x000f28  0x000f29  []            [];
        MOVUPS  "movups"  0x000f10  0x000f11  [$loads_any]  [$stores_any];
        MOVAPD  "movapd"  0x660f28  0x660f29  []            [];
        MOVUPD  "movupd"  0x660f10  0x660f11  [$loads_any]  [$stores_any];
        MOVDQA  "movdqa"  0x660f6f  0x660f7f  []            [];
        MOVDQU  "movdqu"  0xf30f6f  0xf30f7f  [$loads_any]  [$stores_any];
    }
    table HALVES {
        OP      op        opcode;
        MOVLPS  "movlps"  0x000f12;
        MOVLPD  "movlpd"  0x660f12;
        MOVHPS  "movhps"  0x000f16;
        MOVHPD  "movhpd"  0x660f16;
    }
    let $loads_any = reg = (load.$vec $at);
    let $stores_any = (store.$vec reg $at);
    let $needs = SSE2;
    let $wide = AVX;
    for ENCODINGS { for OPERANDS[$E] {
        form [<MoveWhole $E>]: $RF (rm: $VEC) -> (reg: $VEC) "%{rm}, %{reg}" [how = $L $no_v] where [$gate] {
            for WHOLE { [<$V $OP $Y _RR>] "$v$op" [op = $load] { reg = rm } }
        }
        form [<LoadWhole $E>]: $MF ($address) -> (reg: $VEC) "{@}, %{reg}" [how = $L $no_v] where [$gate] {
            for WHOLE { [<$V $OP $Y _RM>] "$v$op" [op = $load] { $loads } }
            [<$V LDDQU $Y>]    "$vlddqu"    [op = 0xf20ff0] where [SSE3] { $loads_any }
            [<$V MOVNTDQA $Y>] "$vmovntdqa" [op = 0x66382a] where [SSE41] {}
        }
        form [<StoreWhole $E>]: $MF ($address, reg: $VEC) "%{reg}, {@}" [how = $L $no_v] where [$gate] {
            for WHOLE { [<$V $OP $Y _MR>] "$v$op" [op = $store] { $stores } }
            [<$V MOVNTPS $Y>] "$vmovntps" [op = 0x000f2b] {}
            [<$V MOVNTPD $Y>] "$vmovntpd" [op = 0x660f2b] {}
            [<$V MOVNTDQ $Y>] "$vmovntdq" [op = 0x660fe7] {}
        }
    }}
    for ENCODINGS[VEX SSE] { for OPERANDS[$E] {
        form [<Merge $E>]: $RF (x: VR in $first, rm: VR) -> (out: VR $result) "%{rm}, $last" [how = L] where [$gate] {
            [<$V MOVSS_RR>] "$vmovss"   [op = 0xf30f10] { out = (mix_lanes.v4i32 x rm 1) }
            [<$V MOVSD_RR>] "$vmovsd"   [op = 0xf20f10] { out = (mix_lanes.v2i64 x rm 1) }
            [<$V MOVHLPS>]  "$vmovhlps" [op = 0x000f12] { out = (zip_high.v2i64 rm x) }
            [<$V MOVLHPS>]  "$vmovlhps" [op = 0x000f16] { out = (zip_low.v2i64 x rm) }
        }
        form [<MoveLow $E>]: $RF (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L $no_v] where [$gate] {
            [<$V MOVQ_RR>] "$vmovq" [op = 0xf30f7e] { reg = (zip_low.v2i64 rm 0) }
        }
        form [<LoadHalf $E>]: $MF (x: VR in $first, $address) -> (out: VR $result) "{@}, $last" [how = L] where [$gate] {
            for HALVES { [<$V $OP _RM>] "$v$op" [op = $opcode] {} }
        }
        form [<LoadLow $E>]: $MF ($address) -> (reg: VR) "{@}, %{reg}" [how = L $no_v] where [$gate] {
            [<$V MOVD_RM>] "$vmovd" [op = 0x660f6e] {}
            [<$V MOVQ_RM>] "$vmovq" [op = 0xf30f7e] {}
        }
        form [<StorePart $E>]: $MF ($address, reg: VR) "%{reg}, {@}" [how = L $no_v] where [$gate] {
            [<$V MOVD_MR>] "$vmovd" [op = 0x660f7e] {}
            [<$V MOVQ_MR>] "$vmovq" [op = 0x660fd6] {}
            for HALVES { [<$V $OP _MR>] "$v$op" [op = $opcode + 1] {} }
        }
    }}
    form ClearHalves: V () "" [op = 0x0f77, reg = 0, rm = 0, v = 0] where [AVX] {
        VZEROUPPER "vzeroupper" [how = BARE]        { nothing }
        VZEROALL   "vzeroall"   [how = BARE | WIDE] {}
    }
    form Control: VM ($address) "{@}" [how = L, op = 0x0fae, v = 0] where [AVX] {
        VLDMXCSR "vldmxcsr" [reg = 2] {}
        VSTMXCSR "vstmxcsr" [reg = 3] {}
    }
}}
