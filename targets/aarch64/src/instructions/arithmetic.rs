//! Integer arithmetic, logic, comparisons and conditional moves.
//!
//! The machine's carry is the opposite of a borrow. Semantics keep the borrow, so the flags of a sum
//! and of logic have that bit flipped.

use dagsmith_desc::conditions::{ALWAYS, CARRY, UGE};
use dagsmith_desc::{Code, Inst, Operand, aliases, formats, instructions, paste};

use super::{CHOICE, FOUR, THREE, each_width};
use crate::immediates::*;
use crate::registers::*;

formats! {
    /// Three registers, the last shifted.
    SHIFTED:   32 { sf[31] op[30:24, 21] shift[23:22] rm[20:16] amount[15:10]               rn[9:5] rd[4:0] }
    /// Three registers, the last extended and shifted.
    EXTENDED:  32 { sf[31] op[30:21]                  rm[20:16] option[15:13] amount[12:10] rn[9:5] rd[4:0] }
    /// Two registers and twelve bits.
    IMMEDIATE: 32 { sf[31] op[30:23] upper[22] imm[21:10]                                   rn[9:5] rd[4:0] }
    /// Two registers and a mask.
    MASKED:    32 { sf[31] op[30:23] imm[22:10]                                             rn[9:5] rd[4:0] }
}

/// The instructions whose last operand may be shifted: with no shift, and then with each.
macro_rules! shifted {
    ($w:ident $sf:tt $bits:tt) => {
        shifted!(@one $w $sf _     0 []                 rm                "{rd}, {rn}, {rm}"                "{rn}, {rm}");
        shifted!(@one $w $sf _LSL_ 0 [amount]           (shl rm amount)   "{rd}, {rn}, {rm}, lsl #{amount}" "{rn}, {rm}, lsl #{amount}");
        shifted!(@one $w $sf _LSR_ 1 [amount]           (srl rm amount)   "{rd}, {rn}, {rm}, lsr #{amount}" "{rn}, {rm}, lsr #{amount}");
        shifted!(@one $w $sf _ASR_ 2 [amount]           (sra rm amount)   "{rd}, {rn}, {rm}, asr #{amount}" "{rn}, {rm}, asr #{amount}");
        shifted!(@logic $w $sf _ROR_ [shift = 3] [amount] (rotr rm amount) "{rd}, {rn}, {rm}, ror #{amount}");
    };
    (@one $w:ident $sf:tt $how:tt $shift:tt [] $($rest:tt)+) => {
        shifted!(@both $w $sf $how [shift = $shift, amount = 0] [] $($rest)+);
    };
    (@one $w:ident $sf:tt $how:tt $shift:tt $($rest:tt)+) => { shifted!(@both $w $sf $how [shift = $shift] $($rest)+); };
    (@both $w:ident $sf:tt $how:tt [$($fields:tt)+] [$($amount:ident)?] $y:tt $three:tt $two:tt) => {
        shifted!(@logic $w $sf $how [$($fields)+] [$($amount)?] $y $three);
        paste! { instructions! {
            set [<SUMS $how $w>];
            form [<Sum $how $w>]: SHIFTED (rn: [<GPR_ $w>], rm: [<GPR_ $w>] $(, $amount: [<AMOUNT_ $w>])?) -> (rd: [<GPR_ $w>])
                    $three [sf = $sf, $($fields)+] {
                [<ADD $how $w>]  "add"  [op = 0x16] { rd = (add rn $y) }
                [<SUB $how $w>]  "sub"  [op = 0x96] { rd = (sub rn $y) }
            }
            form [<Flagged $how $w>]: SHIFTED (rn: [<GPR_ $w>], rm: [<GPR_ $w>] $(, $amount: [<AMOUNT_ $w>])?) -> (rd: [<GPR_ $w>], f: FLAGS @ NZCV)
                    $three [sf = $sf, $($fields)+] {
                [<ADDS $how $w>] "adds" [op = 0x56] { rd = (add rn $y); f = (xor (add_flags rn $y) 2) }
                [<SUBS $how $w>] "subs" [op = 0xd6] { rd = (sub rn $y); f = (sub_flags rn $y) }
                [<ANDS $how $w>] "ands" [op = 0xd4] { rd = (and rn $y); f = (xor (logic_flags (and rn $y)) 2) }
            }
            form [<Compare $how $w>]: SHIFTED (rn: [<GPR_ $w>], rm: [<GPR_ $w>] $(, $amount: [<AMOUNT_ $w>])?) -> (f: FLAGS @ NZCV)
                    $two [sf = $sf, rd = 31, $($fields)+] {
                [<CMP $how $w>]  "cmp"  [op = 0xd6] { f = (sub_flags rn $y) }
            }
        }}
    };
    (@logic $w:ident $sf:tt $how:tt [$($fields:tt)+] [$($amount:ident)?] $y:tt $three:tt) => { paste! { instructions! {
        set [<LOGIC $how $w>];
        form [<Logic $how $w>]: SHIFTED (rn: [<GPR_ $w>], rm: [<GPR_ $w>] $(, $amount: [<AMOUNT_ $w>])?) -> (rd: [<GPR_ $w>])
                $three [sf = $sf, $($fields)+] {
            [<AND $how $w>] "and" [op = 0x14] { rd = (and rn $y) }
            [<BIC $how $w>] "bic" [op = 0x15] { rd = (and rn (xor $y {-1})) }
            [<ORR $how $w>] "orr" [op = 0x54] { rd = (or rn $y) }
            [<ORN $how $w>] "orn" [op = 0x55] { rd = (or rn (xor $y {-1})) }
            [<EOR $how $w>] "eor" [op = 0x94] { rd = (xor rn $y) }
            [<EON $how $w>] "eon" [op = 0x95] { rd = (xor rn (xor $y {-1})) }
        }
    }}};
}
each_width!(shifted);

macro_rules! others {
    ($w:ident $sf:tt $bits:tt) => { paste! {
        instructions! {
            set [<ARITHMETIC_ $w>];
            form [<SumImmediate $w>]: IMMEDIATE (rn: [<BASE_ $w>], imm: UIMM12) -> (rd: [<BASE_ $w>]) "{rd}, {rn}, #{imm}" [sf = $sf, upper = 0] {
                [<ADDI_ $w>]   "add"  [op = 0x22] { rd = (add rn imm) }
                [<SUBI_ $w>]   "sub"  [op = 0xa2] { rd = (sub rn imm) }
            }
            form [<SumUpper $w>]: IMMEDIATE (rn: [<BASE_ $w>], imm: UIMM12) -> (rd: [<BASE_ $w>]) "{rd}, {rn}, #{imm}, lsl #12" [sf = $sf, upper = 1] {
                [<ADDU_ $w>]   "add"  [op = 0x22] { rd = (add rn (shl imm 12)) }
                [<SUBU_ $w>]   "sub"  [op = 0xa2] { rd = (sub rn (shl imm 12)) }
            }
            form [<FlaggedImmediate $w>]: IMMEDIATE (rn: [<BASE_ $w>], imm: UIMM12) -> (rd: [<GPR_ $w>], f: FLAGS @ NZCV) "{rd}, {rn}, #{imm}" [sf = $sf, upper = 0] {
                [<ADDSI_ $w>]  "adds" [op = 0x62] { rd = (add rn imm); f = (xor (add_flags rn imm) 2) }
                [<SUBSI_ $w>]  "subs" [op = 0xe2] { rd = (sub rn imm); f = (sub_flags rn imm) }
            }
            form [<CompareImmediate $w>]: IMMEDIATE (rn: [<BASE_ $w>], imm: UIMM12) -> (f: FLAGS @ NZCV) "{rn}, #{imm}" [sf = $sf, upper = 0, rd = 31] {
                [<CMNI_ $w>]   "cmn"  [op = 0x62] { f = (xor (add_flags rn imm) 2) }
                [<CMPI_ $w>]   "cmp"  [op = 0xe2] { f = (sub_flags rn imm) }
            }
            form [<CompareUpper $w>]: IMMEDIATE (rn: [<BASE_ $w>], imm: UIMM12) -> (f: FLAGS @ NZCV) "{rn}, #{imm}, lsl #12" [sf = $sf, upper = 1, rd = 31] {
                [<CMNU_ $w>]   "cmn"  [op = 0x62] { f = (xor (add_flags rn (shl imm 12)) 2) }
                [<CMPU_ $w>]   "cmp"  [op = 0xe2] { f = (sub_flags rn (shl imm 12)) }
            }
            form [<AnySum $w>]: pseudo (rn: [<BASE_ $w>], imm: ADDEND) -> (rd: [<BASE_ $w>]) "{rd}, {rn}, #{imm}" [] {
                [<ADD_ANY_ $w>] "add" [] effects [] {} => {|code, all| with_addend(code, [&[<ADDI_ $w>], &[<ADDU_ $w>], &[<SUBI_ $w>], &[<SUBU_ $w>]], all)};
                [<SUB_ANY_ $w>] "sub" [] effects [] {} => {|code, all| with_addend(code, [&[<SUBI_ $w>], &[<SUBU_ $w>], &[<ADDI_ $w>], &[<ADDU_ $w>]], all)};
            }
            form [<AnyCompare $w>]: pseudo (rn: [<BASE_ $w>], imm: ADDEND) -> (f: FLAGS @ NZCV) "{rn}, #{imm}" [] {
                [<CMP_ANY_ $w>] "cmp" [] effects [] {} => {|code, all| with_addend(code, [&[<CMPI_ $w>], &[<CMPU_ $w>], &[<CMNI_ $w>], &[<CMNU_ $w>]], all)};
            }
            form [<Masked $w>]: MASKED (rn: [<GPR_ $w>], imm: [<MASK_ $w>]) -> (rd: [<BASE_ $w>]) "{rd}, {rn}, #{imm}" [sf = $sf] {
                [<ANDI_ $w>]   "and"  [op = 0x24] { rd = (and rn imm) }
                [<ORRI_ $w>]   "orr"  [op = 0x64] { rd = (or rn imm) }
                [<EORI_ $w>]   "eor"  [op = 0xa4] { rd = (xor rn imm) }
            }
            form [<FlaggedMask $w>]: MASKED (rn: [<GPR_ $w>], imm: [<MASK_ $w>]) -> (rd: [<GPR_ $w>], f: FLAGS @ NZCV) "{rd}, {rn}, #{imm}" [sf = $sf] {
                [<ANDSI_ $w>]  "ands" [op = 0xe4] { rd = (and rn imm); f = (xor (logic_flags (and rn imm)) 2) }
            }

            form [<Binary $w>]: THREE (rn: [<GPR_ $w>], rm: [<GPR_ $w>]) -> (rd: [<GPR_ $w>]) "{rd}, {rn}, {rm}" [sf = $sf] {
                [<UDIV_ $w>]   "udiv" [op = 0xd6, low = 2]  { rd = (select (seteq rm 0) 0 (udiv rn rm)) }
                [<SDIV_ $w>]   "sdiv" [op = 0xd6, low = 3]  { rd = (select (seteq rm 0) 0 (sdiv rn rm)) }
                [<MUL_ $w>]    "mul"  [op = 0xd8, low = 31] { rd = (mul rn rm) }
            }
            form [<Accumulate $w>]: FOUR (rn: [<GPR_ $w>], rm: [<GPR_ $w>], ra: [<GPR_ $w>]) -> (rd: [<GPR_ $w>]) "{rd}, {rn}, {rm}, {ra}" [sf = $sf, op = 0xd8] {
                [<MADD_ $w>]   "madd" [minus = 0] { rd = (add ra (mul rn rm)) }
                [<MSUB_ $w>]   "msub" [minus = 1] { rd = (sub ra (mul rn rm)) }
            }
            form [<Carrying $w>]: THREE (rn: [<GPR_ $w>], rm: [<GPR_ $w>], f: FLAGS @ NZCV) -> (rd: [<GPR_ $w>]) "{rd}, {rn}, {rm}" [sf = $sf, low = 0] {
                [<ADC_ $w>]    "adc"  [op = 0x0d0] { rd = (add (add rn rm) (flags_hold f {UGE})) }
                [<SBC_ $w>]    "sbc"  [op = 0x2d0] { rd = (sub (sub rn rm) (flags_hold f {CARRY})) }
            }
            form [<FlaggedCarrying $w>]: THREE (rn: [<GPR_ $w>], rm: [<GPR_ $w>], f: FLAGS @ NZCV) -> (rd: [<GPR_ $w>], next: FLAGS @ NZCV)
                    "{rd}, {rn}, {rm}" [sf = $sf, low = 0] {
                [<ADCS_ $w>]   "adcs" [op = 0x1d0] effects [] {}
                [<SBCS_ $w>]   "sbcs" [op = 0x3d0] effects [] {}
            }

            form [<Choose $w>]: CHOICE (rn: [<GPR_ $w>], rm: [<GPR_ $w>], f: FLAGS @ NZCV, cond: CONDITION) -> (rd: [<GPR_ $w>])
                    "{rd}, {rn}, {rm}, {cond}" [sf = $sf] {
                [<CSEL_ $w>]   "csel"  [op = 0x0d4, low = 0] { rd = (select (flags_hold f cond) rn rm) }
                [<CSINC_ $w>]  "csinc" [op = 0x0d4, low = 1] { rd = (select (flags_hold f cond) rn (add rm 1)) }
                [<CSINV_ $w>]  "csinv" [op = 0x2d4, low = 0] { rd = (select (flags_hold f cond) rn (xor rm {-1})) }
                [<CSNEG_ $w>]  "csneg" [op = 0x2d4, low = 1] { rd = (select (flags_hold f cond) rn (sub 0 rm)) }
            }
            form [<Test $w>]: CHOICE (f: FLAGS @ NZCV, cond: OPPOSITE) -> (rd: [<GPR_ $w>]) "{rd}, {cond}" [sf = $sf, rn = 31, rm = 31] {
                [<CSET_ $w>]   "cset"  [op = 0x0d4, low = 1] { rd = (flags_hold f cond) }
                [<CSETM_ $w>]  "csetm" [op = 0x2d4, low = 0] { rd = (sub 0 (flags_hold f cond)) }
            }
            form [<ChangeIf $w>]: pseudo (rn: [<GPR_ $w>], cond: CONDITION) -> (rd: [<GPR_ $w>]) "{rd}, {rn}, {cond}" [] {
                [<CINC_ $w>]   "cinc"  [] effects [] {} => {|code, all| change_if(code, &[<CSINC_ $w>], all)};
                [<CINV_ $w>]   "cinv"  [] effects [] {} => {|code, all| change_if(code, &[<CSINV_ $w>], all)};
                [<CNEG_ $w>]   "cneg"  [] effects [] {} => {|code, all| change_if(code, &[<CSNEG_ $w>], all)};
            }
            form [<CompareIf $w>]: CHOICE (rn: [<GPR_ $w>], rm: [<GPR_ $w>], other: FALLBACK in rd, f: FLAGS @ NZCV, cond: CONDITION) -> (next: FLAGS @ NZCV)
                    "{rn}, {rm}, #{other}, {cond}" [sf = $sf, low = 0] {
                [<CCMP_ $w>]   "ccmp"  [op = 0x3d2] { next = (select (flags_hold f cond) (sub_flags rn rm) (xor other 2)) }
            }
            form [<CompareImmediateIf $w>]: CHOICE (rn: [<GPR_ $w>], imm: UIMM5 in rm, other: FALLBACK in rd, f: FLAGS @ NZCV, cond: CONDITION) -> (next: FLAGS @ NZCV)
                    "{rn}, #{imm}, #{other}, {cond}" [sf = $sf, low = 2] {
                [<CCMPI_ $w>]  "ccmp"  [op = 0x3d2] { next = (select (flags_hold f cond) (sub_flags rn imm) (xor other 2)) }
            }
        }

        aliases! {
            set [<ARITHMETIC_ALIASES_ $w>];
            "mov"  "{rd}, {rm}"                == ([<ORR_ $w>] rd [XZR] rm);
            "mov"  "{rd}, {rn}"                => ([<ADDI_ $w>] rd rn 0);
            "mvn"  "{rd}, {rm}"                == ([<ORN_ $w>] rd [XZR] rm);
            "neg"  "{rd}, {rm}"                == ([<SUB_ $w>] rd [XZR] rm);
            "neg"  "{rd}, {rm}, lsl #{amount}" == ([<SUB_LSL_ $w>] rd [XZR] rm amount);
            "negs" "{rd}, {rm}"                == ([<SUBS_ $w>] rd [NZCV] [XZR] rm);
            "cmn"  "{rn}, {rm}"                == ([<ADDS_ $w>] [XZR] [NZCV] rn rm);
            "tst"  "{rn}, {rm}"                == ([<ANDS_ $w>] [XZR] [NZCV] rn rm);
            "tst"  "{rn}, #{imm}"              == ([<ANDSI_ $w>] [XZR] [NZCV] rn imm);
            "mneg" "{rd}, {rn}, {rm}"          == ([<MSUB_ $w>] rd rn rm [XZR]);
        }
    }};
}
each_width!(others);

/// One of the instructions for a number, for its upper twelve bits, and for the negations of those.
fn with_addend(code: &mut Code, choices: [&'static Inst; 4], operands: &[Operand]) {
    let addend = operands[2].imm().unwrap_or(0);
    let upper = addend.abs() > 0xfff;
    let number = if upper { addend.abs() >> 12 } else { addend.abs() };
    let inst = choices[2 * usize::from(addend < 0) + usize::from(upper)];
    code.emit(inst, &[operands[0], operands[1], number.into()]);
}

fn change_if(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    let otherwise = operands[2].imm().map_or(operands[2], |table| (ALWAYS ^ table).into());
    code.emit(inst, &[operands[0], operands[1], operands[1], NZCV.into(), otherwise]);
}

/// Sums with an operand that is extended first. The second syntax is that with no shift.
macro_rules! extended {
    ($($w:ident $sf:tt $name:ident $option:tt $class:ident $y:tt $shifted:tt $plain:tt;)+) => { paste! {
        instructions! {
            set EXTENDING;
            $(form [<Extending $name $w>]: EXTENDED (rn: [<BASE_ $w>], rm: $class, amount: SCALE) -> (rd: [<BASE_ $w>]) $shifted [sf = $sf, option = $option] {
                [<ADD_ $name _ $w>] "add" [op = 0x059] { rd = (add rn (shl $y amount)) }
                [<SUB_ $name _ $w>] "sub" [op = 0x259] { rd = (sub rn (shl $y amount)) }
            })+
            // Only this form of `cmp` can name the stack pointer. No rule selects it.
            form CompareBase: EXTENDED (rn: BASE_X, rm: GPR_X) -> (f: FLAGS @ NZCV) "{rn}, {rm}, uxtx"
                    [sf = 1, option = 3, amount = 0, rd = 31] {
                CMP_SP_X "cmp" [op = 0x359] effects [FUSED] { f = (sub_flags rn rm) }
            }
        }
        aliases! {
            set EXTENDING_ALIASES;
            $("add" $plain == ([<ADD_ $name _ $w>] rd rn rm 0);
              "sub" $plain == ([<SUB_ $name _ $w>] rd rn rm 0);)+
            "add" "{rd}, {rn}, {rm}" => (ADD_UXTX_X rd rn rm 0);
            "sub" "{rd}, {rn}, {rm}" => (SUB_UXTX_X rd rn rm 0);
            "cmp" "sp, {rm}"         == (CMP_SP_X [NZCV] [SP] rm);
            "mov" "sp, {rn}"         == (ADDI_X [SP] rn 0);
            "mov" "{rd}, sp"         == (ADDI_X rd [SP] 0);
        }
    }};
}
extended! {
    W 0 UXTB 0 GPR_W   (and rm 0xff)       "{rd}, {rn}, {rm}, uxtb #{amount}" "{rd}, {rn}, {rm}, uxtb";
    W 0 UXTH 1 GPR_W   (and rm 0xffff)     "{rd}, {rn}, {rm}, uxth #{amount}" "{rd}, {rn}, {rm}, uxth";
    W 0 SXTB 4 GPR_W   (sext_inreg.i8 rm)  "{rd}, {rn}, {rm}, sxtb #{amount}" "{rd}, {rn}, {rm}, sxtb";
    W 0 SXTH 5 GPR_W   (sext_inreg.i16 rm) "{rd}, {rn}, {rm}, sxth #{amount}" "{rd}, {rn}, {rm}, sxth";
    X 1 UXTB 0 GPR_LOW (and rm 0xff)       "{rd}, {rn}, {rm}, uxtb #{amount}" "{rd}, {rn}, {rm}, uxtb";
    X 1 UXTH 1 GPR_LOW (and rm 0xffff)     "{rd}, {rn}, {rm}, uxth #{amount}" "{rd}, {rn}, {rm}, uxth";
    X 1 UXTW 2 GPR_W   (zext rm)           "{rd}, {rn}, {rm}, uxtw #{amount}" "{rd}, {rn}, {rm}, uxtw";
    X 1 UXTX 3 GPR_X   rm                  "{rd}, {rn}, {rm}, uxtx #{amount}" "{rd}, {rn}, {rm}, uxtx";
    X 1 SXTB 4 GPR_LOW (sext_inreg.i8 rm)  "{rd}, {rn}, {rm}, sxtb #{amount}" "{rd}, {rn}, {rm}, sxtb";
    X 1 SXTH 5 GPR_LOW (sext_inreg.i16 rm) "{rd}, {rn}, {rm}, sxth #{amount}" "{rd}, {rn}, {rm}, sxth";
    X 1 SXTW 6 GPR_W   (sext rm)           "{rd}, {rn}, {rm}, sxtw #{amount}" "{rd}, {rn}, {rm}, sxtw";
}

instructions! {
    set DOUBLE_WORDS;
    form Double: pseudo (x: GPR_X, y: GPR_X, p: GPR_X, q: GPR_X) -> (#[early] low: GPR_X, high: GPR_X) "" [] clobbers [NZCV] {
        ADD_DOUBLE "" [] { low = (add x y); high = (add (add p q) (setult (add x y) x)) } => (ADDS_X low [NZCV] x y), (ADC_X high p q [NZCV]);
        SUB_DOUBLE "" [] { low = (sub x y); high = (sub (sub p q) (setult x y)) }         => (SUBS_X low [NZCV] x y), (SBC_X high p q [NZCV]);
    }
    form DoubleSingle: pseudo (x: GPR_X, y: GPR_X, p: GPR_X) -> (#[early] low: GPR_X, high: GPR_X) "" [] clobbers [NZCV] {
        ADD_TO_DOUBLE   "" [] { low = (add x y); high = (add p (setult (add x y) x)) } => (ADDS_X low [NZCV] x y), (ADC_X high p [XZR] [NZCV]);
        SUB_FROM_DOUBLE "" [] { low = (sub x y); high = (sub p (setult x y)) }         => (SUBS_X low [NZCV] x y), (SBC_X high p [XZR] [NZCV]);
    }
}

instructions! {
    set PRODUCTS;
    form High: FOUR (rn: GPR_X, rm: GPR_X) -> (rd: GPR_X) "{rd}, {rn}, {rm}" [sf = 1, minus = 0, ra = 31] {
        SMULH  "smulh"  [op = 0xda] { rd = (mulhs rn rm) }
        UMULH  "umulh"  [op = 0xde] { rd = (mulhu rn rm) }
    }
    form Long: FOUR (rn: GPR_W, rm: GPR_W) -> (rd: GPR_X) "{rd}, {rn}, {rm}" [sf = 1, minus = 0, ra = 31] {
        SMULL  "smull"  [op = 0xd9] { rd = (mul (sext rn) (sext rm)) }
        UMULL  "umull"  [op = 0xdd] { rd = (mul (zext rn) (zext rm)) }
    }
    form LongAccumulate: FOUR (rn: GPR_W, rm: GPR_W, ra: GPR_X) -> (rd: GPR_X) "{rd}, {rn}, {rm}, {ra}" [sf = 1] {
        SMADDL "smaddl" [op = 0xd9, minus = 0] { rd = (add ra (mul (sext rn) (sext rm))) }
        SMSUBL "smsubl" [op = 0xd9, minus = 1] { rd = (sub ra (mul (sext rn) (sext rm))) }
        UMADDL "umaddl" [op = 0xdd, minus = 0] { rd = (add ra (mul (zext rn) (zext rm))) }
        UMSUBL "umsubl" [op = 0xdd, minus = 1] { rd = (sub ra (mul (zext rn) (zext rm))) }
    }
}
