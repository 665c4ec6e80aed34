//! Tests of whole vectors that set the flags, and comparisons of strings.

use super::prelude::*;

family! {
    // The name of each intrinsic has `ANSWERS` between `start` and its end.
    table BITS {
        OP      op        opcode    needs  start          ending;
        PTEST   "ptest"   0x663817  SSE41  "sse41.ptest"  "";
        TESTPS  "testps"  0x66380e  AVX    "avx.vtest"    ".ps";
        TESTPD  "testpd"  0x66380f  AVX    "avx.vtest"    ".pd";
    }
    table ANSWERS {
        answer  CC;
        "z"     E;
        "c"     B;
        "nzc"   A;
    }
    table STRING_ANSWERS {
        answer  CC;
        "a"     A;
        "c"     B;
        "o"     O;
        "s"     S;
        "z"     E;
    }
    // A string ends at a zero, or has its length in a register.
    table STRINGS {
        S  kind  opcode    lengths                           variables             arguments    inputs;
        I  "i"   0x663a62  []                                []                    [x y n]      [x y n];
        E  "e"   0x663a60  [, k: GR32 @ RAX, l: GR32 @ RDX]  [, k: GR32, l: GR32]  [x k y l n]  [x y n k l];
    }

    instructions! {
        set TESTS;
        let $wide = AVX;
        let $forms = for OPERANDS[$E] {
            form [<Test $OP $E>]: $RF (reg: $VEC, rm: $VEC) -> (f: FLAGS @ EFLAGS) "%{rm}, %{reg}" [how = $L $no_v] {
                [<$V $OP $Y>] "$v$op" [op = $opcode] where [$gate] effects [] {}
            }
            form [<TestLoad $OP $E>]: $MF (reg: $VEC, $address) -> (f: FLAGS @ EFLAGS) "{@}, %{reg}" [how = $L $no_v] {
                [<$V $OP $Y _RM>] "$v$op" [op = $opcode] where [$gate] {}
            }
        };
        for ENCODINGS[YMM VEX] { for BITS { $forms } }
        for ENCODINGS[SSE] { for BITS[PTEST] { $forms } }

        let $needs = SSE42;
        for ENCODINGS[VEX SSE] { for OPERANDS[$E] { for STRINGS {
            let $fields = [how = L $no_v] where [$gate];
            form [<Mask $S $E>]: $RF (reg: VR, rm: VR, imm: UIMM8 $lengths) -> (out: VR @ XMM0, f: FLAGS @ EFLAGS)
                    "${imm}, %{rm}, %{reg}" $fields {
                [<$V PCMP $S STRM>] "$vpcmp$kindstrm" [op = $opcode] effects [] {}
            }
            form [<Index $S $E>]: $RF (reg: VR, rm: VR, imm: UIMM8 $lengths) -> (out: GR32 @ RCX, f: FLAGS @ EFLAGS)
                    "${imm}, %{rm}, %{reg}" $fields {
                [<$V PCMP $S STRI>] "$vpcmp$kindstri" [op = $opcode + 1] effects [] {}
            }
            form [<StringLoad $S $E>]: $MF (reg: VR, $address, imm: UIMM8) "${imm}, {@}, %{reg}" $fields {
                [<$V PCMP $S STRM_RM>] "$vpcmp$kindstrm" [op = $opcode] {}
                [<$V PCMP $S STRI_RM>] "$vpcmp$kindstri" [op = $opcode + 1] {}
            }
        }}}
    }

    patterns! {
        set NAMED_TESTS;
        let $answered = for ANSWERS {
            [<$v $op _ $answer $Y:lower>](x: $VEC, y: $VEC) (intrinsic "llvm.x86.$start$answer$ending$end" x y) -> i32
                => ([<TRUTH_ $CC>] ([<$V $OP $Y>] x y)) where [$only];
        };
        for ENCODINGS[YMM] { let $end = ".256"; for BITS[PTEST] { let $start = "avx.ptest"; $answered } }
        for ENCODINGS[VEX SSE] { let $end = ""; for BITS[PTEST] { $answered } }
        for ENCODINGS[YMM VEX] { for WIDTHS[$E] { for BITS[TESTPS TESTPD] { $answered } } }

        for ENCODINGS[VEX SSE] { for STRINGS {
            let $all = x: VR, y: VR, n: UIMM8 $variables;
            [<$v pcmp $kind strm>]($all) (intrinsic "llvm.x86.sse42.pcmp$kindstrm128" $arguments)
                => ([<$V PCMP $S STRM>] $inputs) where [$only];
            [<$v pcmp $kind stri>]($all) (intrinsic "llvm.x86.sse42.pcmp$kindstri128" $arguments)
                => ([<$V PCMP $S STRI>] $inputs) where [$only];
            for STRING_ANSWERS {
                [<$v pcmp $kind stri $answer>]($all) (intrinsic "llvm.x86.sse42.pcmp$kindstri$answer128" $arguments) -> i32
                    => ([<TRUTH_ $CC>] ([<$V PCMP $S STRI>] $inputs)) where [$only];
            }
        }}
    }
}
