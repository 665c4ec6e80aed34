//! Moves between the halves of a 256-bit register, and broadcasts.

use super::prelude::*;

family! {
    // The instructions for floats come first, since they need only AVX.
    table KINDS {
        K  k    needs  extract   insert    permute   broadcast;
        F  "f"  AVX    0x663a19  0x663a18  0x663a06  0x66381a;
        I  "i"  AVX2   0x663a39  0x663a38  0x663a46  0x66385a;
    }
    // `from_memory` is what the form that loads needs.
    table BROADCASTS {
        OP            op              opcode    from_memory  shape;
        VPBROADCASTB  "vpbroadcastb"  0x663878  AVX2         v16i8;
        VPBROADCASTW  "vpbroadcastw"  0x663879  AVX2         v8i16;
        VPBROADCASTD  "vpbroadcastd"  0x663858  AVX2         v4i32;
        VPBROADCASTQ  "vpbroadcastq"  0x663859  AVX2         v2i64;
        VBROADCASTSS  "vbroadcastss"  0x663818  AVX          v4f32;
        VBROADCASTSD  "vbroadcastsd"  0x663819  AVX          v2f64;
    }
    table BY_NUMBER {
        OP       op         opcode;
        VPERMQ   "vpermq"   0x663a00;
        VPERMPD  "vpermpd"  0x663a01;
    }
    table BY_VECTOR {
        OP       op         opcode    name;
        VPERMD   "vpermd"   0x663836  "permd";
        VPERMPS  "vpermps"  0x663816  "permps";
    }

    instructions! {
        set ACROSS_HALVES;
        form ExtractHalf: V (reg: YR, imm: UIMM8) -> (rm: VR) "${imm}, %{reg}, %{rm}" [how = WIDE, v = 0] {
            for KINDS { [<VEXTRACT $K 128>] "vextract$k128" [op = $extract] where [$needs] effects [] {} }
        }
        form StoreHalf: VM ($address, reg: YR, imm: UIMM8) "${imm}, %{reg}, {@}" [how = WIDE, v = 0] {
            for KINDS {
                [<VEXTRACT $K 128_MR>] "vextract$k128" [op = $extract] where [$needs] {
                    (store.v128 (select (and imm 1) (top_half reg) (bottom_half reg)) $at)
                }
            }
        }
        form InsertHalf: V (v: YR, rm: VR, imm: UIMM8) -> (reg: YR) "${imm}, %{rm}, %{v}, %{reg}" [how = WIDE] {
            for KINDS { [<VINSERT $K 128>] "vinsert$k128" [op = $insert] where [$needs] effects [] {} }
        }
        form PermuteHalves: V (v: YR, rm: YR, imm: UIMM8) -> (reg: YR) "${imm}, %{rm}, %{v}, %{reg}" [how = WIDE] {
            for KINDS { [<VPERM2 $K 128>] "vperm2$k128" [op = $permute] where [$needs] effects [] {} }
        }
        form LoadIntoHalves: VM (v: YR, $address, imm: UIMM8) -> (reg: YR) "${imm}, {@}, %{v}, %{reg}" [how = WIDE] {
            for KINDS {
                [<VINSERT $K 128_RM>] "vinsert$k128" [op = $insert] where [$needs] {
                    reg = (select (and imm 1)
                        (join_halves (bottom_half v) (load.v128 $at))
                        (join_halves (load.v128 $at) (top_half v)))
                }
                [<VPERM2 $K 128_RM>] "vperm2$k128" [op = $permute] where [$needs] {}
            }
        }
        form LoadTwice: VM ($address) -> (reg: YR) "{@}, %{reg}" [how = WIDE, v = 0] {
            for KINDS { [<VBROADCAST $K 128>] "vbroadcast$k128" [op = $broadcast] where [$needs] {} }
            for BROADCASTS { [<$OP _Y_RM>] $op [op = $opcode] where [$from_memory] effects [LOADS] {} }
        }
        form Broadcast256: V (rm: VR) -> (reg: YR) "%{rm}, %{reg}" [how = WIDE, v = 0] where [AVX2] {
            for BROADCASTS {
                [<$OP _Y>] $op [op = $opcode] { reg = (join_halves (splat_lane.$shape rm 0) (splat_lane.$shape rm 0)) }
            }
        }
        let $narrow = VPBROADCASTB VPBROADCASTW VPBROADCASTD VPBROADCASTQ VBROADCASTSS;
        form Broadcast128: V (rm: VR) -> (reg: VR) "%{rm}, %{reg}" [how = L, v = 0] where [AVX2] {
            for BROADCASTS[$narrow] { $OP $op [op = $opcode] { reg = (splat_lane.$shape rm 0) } }
        }
        form BroadcastLoad128: VM ($address) -> (reg: VR) "{@}, %{reg}" [how = L, v = 0] {
            for BROADCASTS[$narrow] { [<$OP _RM>] $op [op = $opcode] where [$from_memory] effects [LOADS] {} }
        }
        form PermuteQuads: V (rm: YR, imm: UIMM8) -> (reg: YR) "${imm}, %{rm}, %{reg}" [how = WIDE | Q, v = 0] {
            for BY_NUMBER { $OP $op [op = $opcode] where [AVX2] { reg = (permute_across.v2i64 rm imm) } }
        }
        form LoadQuads: VM ($address, imm: UIMM8) -> (reg: YR) "${imm}, {@}, %{reg}" [how = WIDE | Q, v = 0] {
            for BY_NUMBER { [<$OP _RM>] $op [op = $opcode] where [AVX2] { reg = (permute_across.v2i64 (load.v256 $at) imm) } }
        }
        form PickLongs: V (v: YR, rm: YR) -> (reg: YR) "%{rm}, %{v}, %{reg}" [how = WIDE] where [AVX2] {
            for BY_VECTOR { $OP $op [op = $opcode] { reg = (pick_across.v4i32 rm v) } }
        }
        form LoadLongs: VM (v: YR, $address) -> (reg: YR) "{@}, %{v}, %{reg}" [how = WIDE] where [AVX2] {
            for BY_VECTOR { [<$OP _RM>] $op [op = $opcode] { reg = (pick_across.v4i32 (load.v256 $at) v) } }
        }
    }

    // A 128-bit register is the lower half of the wider one.
    patterns! {
        set HALVES where [AVX];
        lower(x: YR)                     (bottom_half x)                              => x;
        widened(x: VR)                   (anyext.v256 x)                           => x;
        upper(x: YR)                     (top_half x)                             => (VEXTRACTF128 x 1);
        join(x: VR, y: VR)               (join_halves x y)                         => (VINSERTF128 (anyext.v256 x) y 1);
        join_loaded(x: VR, $address)     (join_halves x (load.v128 $at))           => (VINSERTF128_RM (anyext.v256 x) b i s d 1);
        lower_and(x: YR, y: VR)          (join_halves (bottom_half x) y)              => (VINSERTF128 x y 1);
        and_upper(x: VR, y: YR)          (join_halves x (top_half y))             => (VINSERTF128 y x 0);
        upper_lower(x: YR, y: YR)        (join_halves (top_half x) (bottom_half y))  => (VPERM2F128 x y 0x21);
        upper_upper(x: YR, y: YR)        (join_halves (top_half x) (top_half y)) => (VPERM2F128 x y 0x31);
        store_upper(x: YR, $address)     (store.v128 (top_half x) $at)            => (VEXTRACTF128_MR b i s d x 1);
        for BY_VECTOR { [<$op>](x: YR, y: YR) (intrinsic "llvm.x86.avx2.$name" x y) => ($OP y x); }
    }
}
