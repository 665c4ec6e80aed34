//! The rest of the scalar instructions of Armv8.0, and other ways to write the declared ones. People use
//! them in assembly, and the compiler does not, so few have semantics.

use dagsmith_desc::{ImmKind, aliases, formats, instructions};

use super::*;
use crate::arrangements::FLOATS_ANY;
use crate::features::NEON;
use crate::immediates::*;
use crate::registers::*;
use crate::tables::family;

formats! {
    /// An access at a distance from the instruction.
    LITERAL:  32 { op[31:24] place[23:5] rt[4:0] }
    /// A float that eight bits encode.
    CONSTANT: 32 { op[31:21] imm[20:13] low[12:5] rd[4:0] }
}

static FRACTION_W: ImmKind = steps!(6, 32 from 32 by -1 at 32);
static FRACTION_X: ImmKind = steps!(6, 64 from 64 by -1 at 0);
static WORD: ImmKind = ImmKind::unsigned(32);

family! {
    table SHIFTS {
        SHIFT  shift  name;
        _LSL_  0      "lsl";
        _LSR_  1      "lsr";
        _ASR_  2      "asr";
        _ROR_  3      "ror";
    }
    table EXTENSIONS {
        NAME    width  extend  option  source;
        UXTB_W  W      "uxtb"  0       GPR_W;
        UXTH_W  W      "uxth"  1       GPR_W;
        UXTW_W  W      "uxtw"  2       GPR_W;
        SXTB_W  W      "sxtb"  4       GPR_W;
        SXTH_W  W      "sxth"  5       GPR_W;
        SXTW_W  W      "sxtw"  6       GPR_W;
        UXTB_X  X      "uxtb"  0       GPR_W;
        UXTH_X  X      "uxth"  1       GPR_W;
        UXTW_X  X      "uxtw"  2       GPR_W;
        UXTX_X  X      "uxtx"  3       GPR_X;
        SXTB_X  X      "sxtb"  4       GPR_W;
        SXTH_X  X      "sxth"  5       GPR_W;
        SXTW_X  X      "sxtw"  6       GPR_W;
        SXTX_X  X      "sxtx"  7       GPR_X;
    }
    let $unselected = UXTW_W SXTW_W SXTX_X;
    let $flagged = rd: $GPR, f: FLAGS @ NZCV;

    instructions! {
        set HANDWRITTEN;
        for WIDTHS {
            for SHIFTS {
                form [<Clearing $SHIFT $W>]: SHIFTED (rn: $GPR, rm: $GPR, amount: $AMOUNT) -> ($flagged)
                        "{rd}, {rn}, {rm}, $name #{amount}" [sf = $sf, shift = $shift] {
                    [<BICS $SHIFT $W>] "bics" [op = 0xd5] {}
                }
            }
            form [<RotatedTest $W>]: SHIFTED (rn: $GPR, rm: $GPR, amount: $AMOUNT) -> ($flagged)
                    "{rd}, {rn}, {rm}, ror #{amount}" [sf = $sf, shift = 3] {
                [<ANDS_ROR_ $W>] "ands" [op = 0xd4] {}
            }
            form [<FlaggedUpper $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> ($flagged)
                    "{rd}, {rn}, #{imm}, lsl #12" [sf = $sf, upper = 1] {
                [<ADDSU_ $W>] "adds" [op = 0x62] {}
                [<SUBSU_ $W>] "subs" [op = 0xe2] {}
            }
            let $adding = [&[<ADDSI_ $W>], &[<ADDSU_ $W>]];
            let $subtracting = [&[<SUBSI_ $W>], &[<SUBSU_ $W>]];
            form [<AnyFlagged $W>]: pseudo (rn: $BASE, imm: ADDEND) -> ($flagged) "{rd}, {rn}, #{imm}" [] {
                [<ADDS_ANY_ $W>] "adds" [] {} => {|code, all| with_addend(code, $adding, $subtracting, all)};
                [<SUBS_ANY_ $W>] "subs" [] {} => {|code, all| with_addend(code, $subtracting, $adding, all)};
            }

            let $condition = other: FALLBACK in rd, cond: CONDITION;
            form [<SumIf $W>]: CHOICE (rn: $GPR, rm: $GPR, $condition)
                    "{rn}, {rm}, #{other}, {cond}" [sf = $sf, low = 0] {
                [<CCMN_ $W>]  "ccmn" [op = 0x1d2] {}
            }
            form [<SumImmediateIf $W>]: CHOICE (rn: $GPR, imm: UIMM5 in rm, $condition)
                    "{rn}, #{imm}, #{other}, {cond}" [sf = $sf, low = 2] {
                [<CCMNI_ $W>] "ccmn" [op = 0x1d2] {}
            }

            for PRECISIONS[S D] {
                let $fixed = [sf = $sf, op = $float_op - 1];
                form [<ToFixed $W $F>]: THREE (rn: $FPR, low: [<FRACTION_ $W>]) -> (rd: $GPR)
                        "{rd}, {rn}, #{low}" $fixed {
                    [<FCVTZSI_ $W _ $F>] "fcvtzs" [rm = 24] {}
                    [<FCVTZUI_ $W _ $F>] "fcvtzu" [rm = 25] {}
                }
                form [<FromFixed $F $W>]: THREE (rn: $GPR, low: [<FRACTION_ $W>]) -> (rd: $FPR)
                        "{rd}, {rn}, #{low}" $fixed {
                    [<SCVTFI_ $F _ $W>]  "scvtf"  [rm = 2] {}
                    [<UCVTFI_ $F _ $W>]  "ucvtf"  [rm = 3] {}
                }
            }
        }
        form ReverseWords: THREE (rn: GPR_X) -> (rd: GPR_X) "{rd}, {rn}" [sf = 1, op = 0x2d6, rm = 0] {
            REV32_X "rev32" [low = 2] {}
        }
        form ReturnThrough: THROUGH (rn: GPR_X) "{rn}" [low = 0] {
            RET_THROUGH "ret" [op = 0x35_97c0] {}
        }

        let $extended = "{rd}, {rn}, {rm}, $extend #{amount}" [sf = $sf, option = $option];
        for EXTENSIONS { for WIDTHS[$width] {
            form [<FlaggedExtending $NAME>]: EXTENDED (rn: $BASE, rm: $source, amount: SCALE) -> ($flagged) $extended {
                [<ADDS_ $NAME>] "adds" [op = 0x159] {}
                [<SUBS_ $NAME>] "subs" [op = 0x359] {}
            }
        }}
        for EXTENSIONS[$unselected] { for WIDTHS[$width] {
            form [<Extending $NAME>]: EXTENDED (rn: $BASE, rm: $source, amount: SCALE) -> (rd: $BASE) $extended {
                [<ADD_ $NAME>] "add" [op = 0x059] {}
                [<SUB_ $NAME>] "sub" [op = 0x259] {}
            }
        }}

        for PRECISIONS[S D] {
            let $fields = [sf = 0, op = $float_op];
            form [<Signalling $F>]: THREE (rn: $FPR, rm: $FPR) "{rn}, {rm}" $fields {
                [<FCMPE_ $F>]  "fcmpe"  [low = 8, rd = 16] {}
            }
            form [<SignallingZero $F>]: THREE (rn: $FPR) "{rn}, #0.0" $fields {
                [<FCMPEZ_ $F>] "fcmpe"  [low = 8, rd = 24, rm = 0] {}
            }
            form [<FloatCompareIf $F>]: CHOICE (rn: $FPR, rm: $FPR, other: FALLBACK in rd, cond: CONDITION)
                    "{rn}, {rm}, #{other}, {cond}" $fields {
                [<FCCMP_ $F>]  "fccmp"  [low = 1] {}
            }
            form [<SignallingIf $F>]: CHOICE (rn: $FPR, rm: $FPR, other: SIGNALLING_FALLBACK in rd, cond: CONDITION)
                    "{rn}, {rm}, #{other}, {cond}" $fields {
                [<FCCMPE_ $F>] "fccmpe" [low = 1] {}
            }
            form [<FloatConstant $F>]: CONSTANT (imm: FLOAT_BYTE) -> (rd: $FPR) "{rd}, #{imm}" [op = $float_op] {
                [<FMOVI_ $F>]  "fmov"   [low = 0x80] {}
            }
        }

        table BYTE_ACCESSES { OP scaled unscaled kind; LDR_B "ldr" "ldur" 0x05; STR_B "str" "stur" 0x04; }
        for BYTE_ACCESSES {
            let $near = rt: SCALAR_B, rn: BASE_X, offset: SIMM9;
            let $fields = [kind = $kind, op = 0x38];
            form [<Scaled $OP>]: SCALED1 (rt: SCALAR_B, rn: BASE_X, offset: OFFSET1) "{rt}, [{rn}, #{offset}]" [] {
                $OP $scaled [kind = $kind, op = 0x1d] {}
            }
            form [<Unscaled $OP>]: UNSCALED ($near) "{rt}, [{rn}, #{offset}]" $fields {
                [<$OP _UNSCALED>] $unscaled [mode = 0] {}
            }
            form [<Pre $OP>]: UNSCALED ($near) "{rt}, [{rn}, #{offset}]!" $fields {
                [<$OP _PRE>] $scaled [mode = 3] {}
            }
            form [<Post $OP>]: UNSCALED ($near) "{rt}, [{rn}], #{offset}" $fields {
                [<$OP _POST>] $scaled [mode = 1] {}
            }
            form [<Indexed $OP>]: INDEXED (rt: SCALAR_B, rn: BASE_X, rm: GPR_X)
                    "{rt}, [{rn}, {rm}]" [kind = $kind, op = 0x39, mode = 2, option = 3, scale = 0] {
                [<$OP _INDEX>] $scaled [] {}
            }
        }
        table REGISTERS {
            R  class  bytes  kind  literal  ty;
            W  GPR_W  4      0x0   0x18     i32;
            X  GPR_X  8      0x8   0x58     i64;
            S  FPR_S  4      0x2   0x1c     f32;
            D  FPR_D  8      0x6   0x5c     f64;
            Q  FPR_Q  16     0xa   0x9c     v128;
        }
        for REGISTERS {
            form [<Streaming $R>]: PAIR (rt: $class, rt2: $class, rn: BASE_X, offset: [<PAIR_OFFSET $bytes>])
                    "{rt}, {rt2}, [{rn}, #{offset}]" [op = 0xa, mode = 0] {
                [<LDNP_ $R>] "ldnp" [kind = $kind + 1] effects [OPAQUE, FUSED] {}
                [<STNP_ $R>] "stnp" [kind = $kind]     effects [OPAQUE, FUSED] {}
            }
            form [<Literal $R>]: LITERAL (place: NEAR) -> (rt: $class) "{rt}, {place}" [] {
                [<LDR_ $R _LITERAL>] "ldr" [op = $literal] { rt = (load.$ty place) }
            }
        }
        form SignedLiteral: LITERAL (place: NEAR) -> (rt: GPR_X) "{rt}, {place}" [] {
            LDRSW_LITERAL "ldrsw" [op = 0x98] { rt = (sextload.i32 place) }
        }
    }

    aliases! {
        set HANDWRITTEN_ALIASES;
        for WIDTHS {
            "bics" "{rd}, {rn}, {rm}"            => ([<BICS_LSL_ $W>] rd [NZCV] rn rm 0);
            "ngc"  "{rd}, {rm}"                  => ([<SBC_ $W>] rd [XZR] rm [NZCV]);
            "ngcs" "{rd}, {rm}"                  => ([<SBCS_ $W>] rd [NZCV] [XZR] rm [NZCV]);
            "add"  "{rd}, {rn}, #{imm}, lsl #0"  => ([<ADDI_ $W>] rd rn imm);
            "sub"  "{rd}, {rn}, #{imm}, lsl #0"  => ([<SUBI_ $W>] rd rn imm);
            "cmn"  "{rn}, #{imm}"                => ([<ADDS_ANY_ $W>] [XZR] [NZCV] rn imm);
            "lsl"  "{rd}, {rn}, #0"              => ([<LSRI_ $W>] rd rn 0);
            "bfc"  "{rd}, #{low}, #{width}"      => ([<BFI_ $W>] rd [XZR] low width);
            "lslv" "{rd}, {rn}, {rm}"            => ([<LSL_ $W>] rd rn rm);
            "lsrv" "{rd}, {rn}, {rm}"            => ([<LSR_ $W>] rd rn rm);
            "asrv" "{rd}, {rn}, {rm}"            => ([<ASR_ $W>] rd rn rm);
            "rorv" "{rd}, {rn}, {rm}"            => ([<ROR_ $W>] rd rn rm);
            for SHIFTS {
                "tst"  "{rn}, {rm}, $name #{amount}" => ([<ANDS $SHIFT $W>] [XZR] [NZCV] rn rm amount);
                "mvn"  "{rd}, {rm}, $name #{amount}" => ([<ORN $SHIFT $W>] rd [XZR] rm amount);
            }
            for SHIFTS[_LSL_ _LSR_ _ASR_] {
                "cmn"  "{rn}, {rm}, $name #{amount}" => ([<ADDS $SHIFT $W>] [XZR] [NZCV] rn rm amount);
                "neg"  "{rd}, {rm}, $name #{amount}" => ([<SUB $SHIFT $W>] rd [XZR] rm amount);
                "negs" "{rd}, {rm}, $name #{amount}" => ([<SUBS $SHIFT $W>] rd [NZCV] [XZR] rm amount);
            }
        }
        for EXTENSIONS {
            "adds" "{rd}, {rn}, {rm}, $extend"     => ([<ADDS_ $NAME>] rd [NZCV] rn rm 0);
            "subs" "{rd}, {rn}, {rm}, $extend"     => ([<SUBS_ $NAME>] rd [NZCV] rn rm 0);
            "cmn"  "{rn}, {rm}, $extend"           => ([<ADDS_ $NAME>] [XZR] [NZCV] rn rm 0);
            "cmp"  "{rn}, {rm}, $extend"           => ([<SUBS_ $NAME>] [XZR] [NZCV] rn rm 0);
            "cmn"  "{rn}, {rm}, $extend #{amount}" => ([<ADDS_ $NAME>] [XZR] [NZCV] rn rm amount);
            "cmp"  "{rn}, {rm}, $extend #{amount}" => ([<SUBS_ $NAME>] [XZR] [NZCV] rn rm amount);
        }
        for EXTENSIONS[$unselected] {
            "add" "{rd}, {rn}, {rm}, $extend" => ([<ADD_ $NAME>] rd rn rm 0);
            "sub" "{rd}, {rn}, {rm}, $extend" => ([<SUB_ $NAME>] rd rn rm 0);
        }
        // Beside the stack pointer, a shift is written for an extension that changes nothing.
        "add"    "{rd}, {rn}, {rm}, lsl #{amount}" => (ADD_UXTX_X rd rn rm amount);
        "sub"    "{rd}, {rn}, {rm}, lsl #{amount}" => (SUB_UXTX_X rd rn rm amount);
        "adds"   "{rd}, {rn}, {rm}"                => (ADDS_UXTX_X rd [NZCV] rn rm 0);
        "subs"   "{rd}, {rn}, {rm}"                => (SUBS_UXTX_X rd [NZCV] rn rm 0);
        "rev64"  "{rd}, {rn}"                      => (REV_X rd rn);
        "smnegl" "{rd}, {rn}, {rm}"                => (SMSUBL rd rn rm [XZR]);
        "umnegl" "{rd}, {rn}, {rm}"                => (UMSUBL rd rn rm [XZR]);
        "fmov"   "{rd}, #0.0"                      => (FMOV_S_W rd [XZR]);
        "fmov"   "{rd}, #0.0"                      => (FMOV_D_X rd [XZR]);
        "fcmp"   "{rn}, #0"                        => (FCMPZ_S [NZCV] rn);
        "fcmp"   "{rn}, #0"                        => (FCMPZ_D [NZCV] rn);
        "ldr"    "{rt}, [{rn}]"                    => (LDR_B rt rn 0);
        "str"    "{rt}, [{rn}]"                    => (STR_B rt rn 0);
        "adr"    "{rd}, #{target}"                 => (ADR rd target);
        "b"      "#{target}"                       => (B target);
        "clrex"  "#15"                             => (CLREX);
        table ORDERED { S suffix; B "b"; H "h"; W ""; X ""; }
        for ORDERED {
            "ldar$suffix"  "{rt}, [{rn}, #0]"       => ([<LDAR_ $S>] rt rn);
            "ldxr$suffix"  "{rt}, [{rn}, #0]"       => ([<LDXR_ $S>] rt rn);
            "ldaxr$suffix" "{rt}, [{rn}, #0]"       => ([<LDAXR_ $S>] rt rn);
            "stlr$suffix"  "{rt}, [{rn}, #0]"       => ([<STLR_ $S>] rt rn);
            "stxr$suffix"  "{rs}, {rt}, [{rn}, #0]" => ([<STXR_ $S>] rs rt rn);
            "stlxr$suffix" "{rs}, {rt}, [{rn}, #0]" => ([<STLXR_ $S>] rs rt rn);
        }
        table STREAMING { R; W; X; S; D; Q; }
        for STREAMING {
            "ldnp" "{rt}, {rt2}, [{rn}]" => ([<LDNP_ $R>] rt rt2 rn 0);
            "stnp" "{rt}, {rt2}, [{rn}]" => ([<STNP_ $R>] rt rt2 rn 0);
        }
    }
}

static SIGNALLING_FALLBACK: ImmKind = steps!(5, 16 from 0 by 1 at 16);

/// The opposite of a mask, which `bic` clears where `and` would keep the mask.
static CLEARED_W: ImmKind = ImmKind::unsigned(13).coded(
    |value| MASK_W.fits(value).then(|| MASK_W.encode((!value as i32).into()))?,
    |bits| MASK_W.decode(bits).map(|mask| mask ^ 0xffff_ffff),
);
static CLEARED_X: ImmKind = ImmKind::unsigned(13)
    .coded(|value| MASK_X.encode(!value), |bits| MASK_X.decode(bits).map(|mask| !mask));

// These are only read: their bits are those of other instructions.
family! { instructions! {
    set ONLY_READ;
    for WIDTHS {
        form [<Cleared $W>]: MASKED (rn: $GPR, imm: [<CLEARED_ $W>]) -> (rd: $BASE) "{rd}, {rn}, #{imm}" [sf = $sf] {
            [<BICI_ $W>]  "bic"  [op = 0x24] {}
            [<ORNI_ $W>]  "orn"  [op = 0x64] {}
            [<EONI_ $W>]  "eon"  [op = 0xa4] {}
        }
        form [<FlaggedCleared $W>]: MASKED (rn: $GPR, imm: [<CLEARED_ $W>]) -> (rd: $GPR)
                "{rd}, {rn}, #{imm}" [sf = $sf] {
            [<BICSI_ $W>] "bics" [op = 0xe4] {}
        }
        form [<Pooled $W>]: pseudo (value: ANY) -> (rt: $GPR) "{rt}, ={value}" [] {
            [<LDR_ $W _POOLED>] "ldr" [] {} => ([<LDR_ $W _LITERAL>] rt (=[<i $bits>] value));
        }
    }
    // A low bit is tested by the instruction for the low half.
    form LowBit: pseudo (rt: GPR_X, bit: UIMM5, target: NEAREST) "{rt}, #{bit}, {target}" [] {
        TBZ_LOW  "tbz"  [] {} => (TBZ_W rt bit target);
        TBNZ_LOW "tbnz" [] {} => (TBNZ_W rt bit target);
    }
    form Always: BRANCH (target: NEAR) "{target}" [sf = 0, op = 0x54, rt = 14] {
        B_AL "b.al" [] {}
    }
    form Raw: WHOLE (bits: WORD) "{bits}" [] {
        INST ".inst" [] {}
    }
    table ZEROS { op u code; "fcmgt" 0 0x0c; "fcmge" 1 0x0c; "fcmeq" 0 0x0d; "fcmle" 1 0x0d; "fcmlt" 0 0x0e; }
    form PlainZero: FLOAT_TWO (t: FLOATS_ANY, rn: VECTOR) -> (rd: VECTOR)
            "{rd:same}, {rn:same}, #0" [group = 0xe, class = 0x42, a = 1] where [NEON] {
        for ZEROS { [<$op:upper _PLAIN_ZERO>] $op [u = $u, code = $code] {} }
    }
}}
