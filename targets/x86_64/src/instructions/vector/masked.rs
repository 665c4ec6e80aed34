//! Loads and stores of the lanes whose mask is negative, and gathers.

use super::prelude::*;

family! {
    table MASKED_MOVES {
        OP          op            opcode    size  needs  family  lane;
        VMASKMOVPS  "vmaskmovps"  0x66382c  L     AVX    "avx"   "ps";
        VMASKMOVPD  "vmaskmovpd"  0x66382d  L     AVX    "avx"   "pd";
        VPMASKMOVD  "vpmaskmovd"  0x66388c  L     AVX2   "avx2"  "d";
        VPMASKMOVQ  "vpmaskmovq"  0x66388c  Q     AVX2   "avx2"  "q";
    }
    // Of 256 bits, only the wider of the data and the indices fill the register.
    table GATHERS {
        OP          op            opcode    size  name    DATA    INDICES;
        VPGATHERDD  "vpgatherdd"  0x663890  L     "d.d"   [$VEC]  [$VEC];
        VPGATHERDQ  "vpgatherdq"  0x663890  Q     "d.q"   [$VEC]  VR;
        VPGATHERQD  "vpgatherqd"  0x663891  L     "q.d"   VR      [$VEC];
        VPGATHERQQ  "vpgatherqq"  0x663891  Q     "q.q"   [$VEC]  [$VEC];
        VGATHERDPS  "vgatherdps"  0x663892  L     "d.ps"  [$VEC]  [$VEC];
        VGATHERDPD  "vgatherdpd"  0x663892  Q     "d.pd"  [$VEC]  VR;
        VGATHERQPS  "vgatherqps"  0x663893  L     "q.ps"  VR      [$VEC];
        VGATHERQPD  "vgatherqpd"  0x663893  Q     "q.pd"  [$VEC]  [$VEC];
    }

    instructions! {
        set MASKED;
        for ENCODINGS[YMM VEX] { for WIDTHS[$E] {
            for MASKED_MOVES {
                form [<Load $OP $E>]: VM ($address, v: $VEC) -> (reg: $VEC) "{@}, %{v}, %{reg}" [how = $L | $size] {
                    [<$OP $Y _RM>] $op [op = $opcode] where [$needs] effects [LOADS] {
                        reg = (intrinsic "llvm.x86.$family.maskload.$lane$end" $at v)
                    }
                }
                form [<Store $OP $E>]: VM ($address, v: $VEC, reg: $VEC) "%{reg}, %{v}, {@}" [how = $L | $size] {
                    [<$OP $Y _MR>] $op [op = $opcode + 2] where [$needs] {
                        (intrinsic "llvm.x86.$family.maskstore.$lane$end" $at v reg)
                    }
                }
            }
            // The CPU faults unless the three vectors are different registers. It clears the mask.
            for GATHERS {
                form [<Gather $OP $E>]: VM (reg: $DATA, b: GR64, i: $INDICES, s: SCALE, d: SIMM32, v: $DATA)
                        -> (#[early] out: $DATA = reg, #[early] spent: $DATA = v)
                        "%{v}, {d}(%{b},%{i},{s}), %{reg}" [how = $L | $size | VECTOR_INDEX] where [AVX2] {
                    [<$OP $Y>] $op [op = $opcode] effects [LOADS] {}
                }
            }
        }}
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] {
            let $needs = SSE2;
            form [<StoreBytes $E>]: $RF (reg: VR, rm: VR, p: GR64 @ RDI) "%{rm}, %{reg}" [how = L $no_v] where [$gate] {
                [<$V MASKMOVDQU>] "$vmaskmovdqu" [op = 0x660ff7] { (intrinsic "llvm.x86.sse2.maskmov.dqu" reg rm p) }
            }
        }}
    }

    patterns! {
        set NAMED_ACCESSES;
        for ENCODINGS[YMM VEX] { for WIDTHS[$E] { for GATHERS {
            [<$op $Y:lower>](x: $DATA, p: GR64, i: $INDICES, mask: $DATA, s: SCALE)
                (intrinsic "llvm.x86.avx2.gather.$name$end" x p i mask s) => ([<$OP $Y>] x p i s 0 mask);
        }}}
        lddqu($address)      (intrinsic "llvm.x86.sse3.ldu.dq" $at)    => (LDDQU b i s d) where [!AVX];
        vlddqu($address)     (intrinsic "llvm.x86.sse3.ldu.dq" $at)    => (VLDDQU b i s d);
        vlddqu_y($address)   (intrinsic "llvm.x86.avx.ldu.dq.256" $at) => (VLDDQU_Y b i s d);
    }
}
