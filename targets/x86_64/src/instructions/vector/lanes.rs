//! Between the lanes of a vector and general registers or memory.

use super::prelude::*;

family! {
    table LANES {
        N  n    insert    extract   size  class  needs  shape;
        B  "b"  0x663a20  0x663a14  L     GR32   SSE41  v16i8;
        W  "w"  0x660fc4  0x663a15  L     GR32   SSE2   v8i16;
        D  "d"  0x663a22  0x663a16  L     GR32   SSE41  v4i32;
        Q  "q"  0x663a22  0x663a16  Q     GR64   SSE41  v2i64;
    }
    table SIGNS {
        OP        op          opcode    wide  shape  on_128               on_256;
        PMOVMSKB  "pmovmskb"  0x660fd7  AVX2  v16i8  "sse2.pmovmskb.128"  "avx2.pmovmskb";
        MOVMSKPS  "movmskps"  0x000f50  AVX   v4i32  "sse.movmsk.ps"      "avx.movmsk.ps.256";
        MOVMSKPD  "movmskpd"  0x660f50  AVX   v2i64  "sse2.movmsk.pd"     "avx.movmsk.pd.256";
    }

    instructions! {
        set LANE_MOVES;
        let $needs = SSE2;
        for ENCODINGS { for OPERANDS[$E] {
            form [<Signs $E>]: $RF (rm: $VEC) -> (reg: GR32) "%{rm}, %{reg}" [how = $L $no_v] {
                for SIGNS { [<$V $OP $Y>] "$v$op" [op = $opcode] where [$gate] { reg = (lane_signs.$shape rm) } }
            }
        }}
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] {
            form [<ExtractWord $E>]: $RF (rm: VR, imm: UIMM8) -> (reg: GR32) "${imm}, %{rm}, %{reg}" [how = L $no_v] {
                [<$V PEXTRW>] "$vpextrw" [op = 0x660fc5] where [$gate] { reg = (extract_lane.v8i16 rm imm) }
            }
            for LANES {
                form [<Insert $N $E>]: $RF (x: VR in $first, rm: $class, imm: UIMM8) -> (out: VR $result)
                        "${imm}, %{rm}, $last" [how = $size] where [$gate] {
                    [<$V PINSR $N>] "$vpinsr$n" [op = $insert] { out = (insert_lane.$shape x rm imm) }
                }
                form [<InsertLoad $N $E>]: $MF (x: VR in $first, $address, imm: UIMM8) -> (out: VR $result)
                        "${imm}, {@}, $last" [how = $size] where [$gate] {
                    [<$V PINSR $N _RM>] "$vpinsr$n" [op = $insert] {}
                }
                let $needs = SSE41;
                form [<ExtractStore $N $E>]: $MF ($address, reg: VR, imm: UIMM8)
                        "${imm}, %{reg}, {@}" [how = $size $no_v] where [$gate] {
                    [<$V PEXTR $N _MR>] "$vpextr$n" [op = $extract] {}
                }
            }
            for LANES[B D Q] {
                form [<Extract $N $E>]: $RF (reg: VR, imm: UIMM8) -> (rm: $class)
                        "${imm}, %{reg}, %{rm}" [how = $size $no_v] where [$gate] {
                    [<$V PEXTR $N>] "$vpextr$n" [op = $extract] { rm = (extract_lane.$shape reg imm) }
                }
            }
            let $needs = SSE41;
            form [<ExtractSingle $E>]: $RF (reg: VR, imm: UIMM8) -> (rm: GR32) "${imm}, %{reg}, %{rm}" [how = L $no_v] {
                [<$V EXTRACTPS>] "$vextractps" [op = 0x663a17] where [$gate] { rm = (extract_lane.v4i32 reg imm) }
            }
            form [<StoreSingle $E>]: $MF ($address, reg: VR, imm: UIMM8) "${imm}, %{reg}, {@}" [how = L $no_v] {
                [<$V EXTRACTPS_MR>] "$vextractps" [op = 0x663a17] where [$gate] {}
            }
        }}
    }

    patterns! {
        set NAMED_SIGNS;
        for ENCODINGS { for OPERANDS[$E] { for SIGNS {
            [<$v $op $Y:lower>](x: $VEC) (intrinsic "llvm.x86.$call" x) => ([<$V $OP $Y>] x) where [$only];
        }}}
    }
}
