//! Integer arithmetic, logic, comparisons and conditional moves.
//!
//! The machine's carry is the opposite of a borrow. Semantics keep the borrow, so the flags of a sum
//! and of logic have that bit flipped.

use dagsmith_desc::conditions::{ALWAYS, CARRY, UGE};
use dagsmith_desc::{Code, Inst, Operand, aliases, double_word_sums, formats, instructions};

use super::{CHOICE, FOUR, THREE};
use crate::immediates::*;
use crate::registers::*;
use crate::tables::family;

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

family! {
    // How the last operand is shifted. `y` is its value then. `amount` is an operand unless `fields` fix it.
    table SHIFTS {
        SHIFT  fields                   amount               text                y;
        _      [shift = 0, amount = 0]  []                   ""                  rm;
        _LSL_  [shift = 0]              [, amount: $AMOUNT]  ", lsl #{amount}"   (shl rm amount);
        _LSR_  [shift = 1]              [, amount: $AMOUNT]  ", lsr #{amount}"   (srl rm amount);
        _ASR_  [shift = 2]              [, amount: $AMOUNT]  ", asr #{amount}"   (sra rm amount);
        _ROR_  [shift = 3]              [, amount: $AMOUNT]  ", ror #{amount}"   (rotr rm amount);
    }
    let $inputs = rn: $GPR, rm: $GPR $amount;

    instructions! {
        set SUMS;
        for WIDTHS { for SHIFTS[_ _LSL_ _LSR_ _ASR_] {
            form [<Sum $SHIFT $W>]: SHIFTED ($inputs) -> (rd: $GPR) "{rd}, {rn}, {rm}$text" [sf = $sf, $fields] {
                [<ADD $SHIFT $W>]  "add"  [op = 0x16] { rd = (add rn $y) }
                [<SUB $SHIFT $W>]  "sub"  [op = 0x96] { rd = (sub rn $y) }
            }
            form [<Flagged $SHIFT $W>]: SHIFTED ($inputs) -> (rd: $GPR, f: FLAGS @ NZCV)
                    "{rd}, {rn}, {rm}$text" [sf = $sf, $fields] {
                [<ADDS $SHIFT $W>] "adds" [op = 0x56] { rd = (add rn $y); f = (xor (add_flags rn $y) 2) }
                [<SUBS $SHIFT $W>] "subs" [op = 0xd6] { rd = (sub rn $y); f = (sub_flags rn $y) }
                [<ANDS $SHIFT $W>] "ands" [op = 0xd4] { rd = (and rn $y); f = (xor (logic_flags (and rn $y)) 2) }
            }
            form [<Compare $SHIFT $W>]: SHIFTED ($inputs) -> (f: FLAGS @ NZCV)
                    "{rn}, {rm}$text" [sf = $sf, rd = 31, $fields] {
                [<CMP $SHIFT $W>]  "cmp"  [op = 0xd6] { f = (sub_flags rn $y) }
            }
        }}
    }

    instructions! {
        set LOGIC;
        for WIDTHS { for SHIFTS {
            form [<Logic $SHIFT $W>]: SHIFTED ($inputs) -> (rd: $GPR) "{rd}, {rn}, {rm}$text" [sf = $sf, $fields] {
                [<AND $SHIFT $W>] "and" [op = 0x14] { rd = (and rn $y) }
                [<BIC $SHIFT $W>] "bic" [op = 0x15] { rd = (and rn (xor $y {-1})) }
                [<ORR $SHIFT $W>] "orr" [op = 0x54] { rd = (or rn $y) }
                [<ORN $SHIFT $W>] "orn" [op = 0x55] { rd = (or rn (xor $y {-1})) }
                [<EOR $SHIFT $W>] "eor" [op = 0x94] { rd = (xor rn $y) }
                [<EON $SHIFT $W>] "eon" [op = 0x95] { rd = (xor rn (xor $y {-1})) }
            }
        }}
    }
}

family! { instructions! {
    set ARITHMETIC;
    for WIDTHS {
        form [<SumImmediate $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> (rd: $BASE)
                "{rd}, {rn}, #{imm}" [sf = $sf, upper = 0] {
            [<ADDI_ $W>]  "add"  [op = 0x22] { rd = (add rn imm) }
            [<SUBI_ $W>]  "sub"  [op = 0xa2] { rd = (sub rn imm) }
        }
        form [<SumUpper $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> (rd: $BASE)
                "{rd}, {rn}, #{imm}, lsl #12" [sf = $sf, upper = 1] {
            [<ADDU_ $W>]  "add"  [op = 0x22] { rd = (add rn (shl imm 12)) }
            [<SUBU_ $W>]  "sub"  [op = 0xa2] { rd = (sub rn (shl imm 12)) }
        }
        form [<FlaggedImmediate $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> (rd: $GPR, f: FLAGS @ NZCV)
                "{rd}, {rn}, #{imm}" [sf = $sf, upper = 0] {
            [<ADDSI_ $W>] "adds" [op = 0x62] { rd = (add rn imm); f = (xor (add_flags rn imm) 2) }
            [<SUBSI_ $W>] "subs" [op = 0xe2] { rd = (sub rn imm); f = (sub_flags rn imm) }
        }
        form [<CompareImmediate $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> (f: FLAGS @ NZCV)
                "{rn}, #{imm}" [sf = $sf, upper = 0, rd = 31] {
            [<CMNI_ $W>]  "cmn"  [op = 0x62] { f = (xor (add_flags rn imm) 2) }
            [<CMPI_ $W>]  "cmp"  [op = 0xe2] { f = (sub_flags rn imm) }
        }
        form [<CompareUpper $W>]: IMMEDIATE (rn: $BASE, imm: UIMM12) -> (f: FLAGS @ NZCV)
                "{rn}, #{imm}, lsl #12" [sf = $sf, upper = 1, rd = 31] {
            [<CMNU_ $W>]  "cmn"  [op = 0x62] { f = (xor (add_flags rn (shl imm 12)) 2) }
            [<CMPU_ $W>]  "cmp"  [op = 0xe2] { f = (sub_flags rn (shl imm 12)) }
        }

        let $adding = [&[<ADDI_ $W>], &[<ADDU_ $W>]];
        let $subtracting = [&[<SUBI_ $W>], &[<SUBU_ $W>]];
        form [<AnySum $W>]: pseudo (rn: $BASE, imm: ADDEND) -> (rd: $BASE) "{rd}, {rn}, #{imm}" [] {
            [<ADD_ANY_ $W>] "add" [] effects [] {} => {|code, all| with_addend(code, $adding, $subtracting, all)};
            [<SUB_ANY_ $W>] "sub" [] effects [] {} => {|code, all| with_addend(code, $subtracting, $adding, all)};
        }
        form [<AnyCompare $W>]: pseudo (rn: $BASE, imm: ADDEND) -> (f: FLAGS @ NZCV) "{rn}, #{imm}" [] {
            [<CMP_ANY_ $W>] "cmp" [] effects [] {}
                => {|code, all| with_addend(code, [&[<CMPI_ $W>], &[<CMPU_ $W>]], [&[<CMNI_ $W>], &[<CMNU_ $W>]], all)};
        }

        form [<Masked $W>]: MASKED (rn: $GPR, imm: $MASK) -> (rd: $BASE) "{rd}, {rn}, #{imm}" [sf = $sf] {
            [<ANDI_ $W>]  "and"  [op = 0x24] { rd = (and rn imm) }
            [<ORRI_ $W>]  "orr"  [op = 0x64] { rd = (or rn imm) }
            [<EORI_ $W>]  "eor"  [op = 0xa4] { rd = (xor rn imm) }
        }
        form [<FlaggedMask $W>]: MASKED (rn: $GPR, imm: $MASK) -> (rd: $GPR, f: FLAGS @ NZCV)
                "{rd}, {rn}, #{imm}" [sf = $sf] {
            [<ANDSI_ $W>] "ands" [op = 0xe4] { rd = (and rn imm); f = (xor (logic_flags (and rn imm)) 2) }
        }

        form [<Binary $W>]: THREE (rn: $GPR, rm: $GPR) -> (rd: $GPR) "{rd}, {rn}, {rm}" [sf = $sf] {
            [<UDIV_ $W>]  "udiv" [op = 0xd6, low = 2]  { rd = (select (seteq rm 0) 0 (udiv rn rm)) }
            [<SDIV_ $W>]  "sdiv" [op = 0xd6, low = 3]  { rd = (select (seteq rm 0) 0 (sdiv rn rm)) }
            [<MUL_ $W>]   "mul"  [op = 0xd8, low = 31] { rd = (mul rn rm) }
        }
        form [<Accumulate $W>]: FOUR (rn: $GPR, rm: $GPR, ra: $GPR) -> (rd: $GPR)
                "{rd}, {rn}, {rm}, {ra}" [sf = $sf, op = 0xd8] {
            [<MADD_ $W>]  "madd" [minus = 0] { rd = (add ra (mul rn rm)) }
            [<MSUB_ $W>]  "msub" [minus = 1] { rd = (sub ra (mul rn rm)) }
        }
        form [<Carrying $W>]: THREE (rn: $GPR, rm: $GPR, f: FLAGS @ NZCV) -> (rd: $GPR)
                "{rd}, {rn}, {rm}" [sf = $sf, low = 0] {
            [<ADC_ $W>]   "adc"  [op = 0x0d0] { rd = (add (add rn rm) (flags_hold f {UGE})) }
            [<SBC_ $W>]   "sbc"  [op = 0x2d0] { rd = (sub (sub rn rm) (flags_hold f {CARRY})) }
        }
        form [<FlaggedCarrying $W>]: THREE (rn: $GPR, rm: $GPR, f: FLAGS @ NZCV) -> (rd: $GPR, next: FLAGS @ NZCV)
                "{rd}, {rn}, {rm}" [sf = $sf, low = 0] {
            [<ADCS_ $W>]  "adcs" [op = 0x1d0] effects [] {}
            [<SBCS_ $W>]  "sbcs" [op = 0x3d0] effects [] {}
        }

        let $holds = (flags_hold f cond);
        form [<Choose $W>]: CHOICE (rn: $GPR, rm: $GPR, f: FLAGS @ NZCV, cond: CONDITION) -> (rd: $GPR)
                "{rd}, {rn}, {rm}, {cond}" [sf = $sf] {
            [<CSEL_ $W>]  "csel"  [op = 0x0d4, low = 0] { rd = (select $holds rn rm) }
            [<CSINC_ $W>] "csinc" [op = 0x0d4, low = 1] { rd = (select $holds rn (add rm 1)) }
            [<CSINV_ $W>] "csinv" [op = 0x2d4, low = 0] { rd = (select $holds rn (xor rm {-1})) }
            [<CSNEG_ $W>] "csneg" [op = 0x2d4, low = 1] { rd = (select $holds rn (sub 0 rm)) }
        }
        form [<Test $W>]: CHOICE (f: FLAGS @ NZCV, cond: OPPOSITE) -> (rd: $GPR)
                "{rd}, {cond}" [sf = $sf, rn = 31, rm = 31] {
            [<CSET_ $W>]  "cset"  [op = 0x0d4, low = 1] { rd = $holds }
            [<CSETM_ $W>] "csetm" [op = 0x2d4, low = 0] { rd = (sub 0 $holds) }
        }
        form [<ChangeIf $W>]: pseudo (rn: $GPR, cond: CONDITION) -> (rd: $GPR) "{rd}, {rn}, {cond}" [] {
            [<CINC_ $W>]  "cinc"  [] effects [] {} => {|code, all| change_if(code, &[<CSINC_ $W>], all)};
            [<CINV_ $W>]  "cinv"  [] effects [] {} => {|code, all| change_if(code, &[<CSINV_ $W>], all)};
            [<CNEG_ $W>]  "cneg"  [] effects [] {} => {|code, all| change_if(code, &[<CSNEG_ $W>], all)};
        }
        let $condition = other: FALLBACK in rd, f: FLAGS @ NZCV, cond: CONDITION;
        form [<CompareIf $W>]: CHOICE (rn: $GPR, rm: $GPR, $condition) -> (next: FLAGS @ NZCV)
                "{rn}, {rm}, #{other}, {cond}" [sf = $sf, low = 0] {
            [<CCMP_ $W>]  "ccmp"  [op = 0x3d2] { next = (select $holds (sub_flags rn rm) (xor other 2)) }
        }
        form [<CompareImmediateIf $W>]: CHOICE (rn: $GPR, imm: UIMM5 in rm, $condition) -> (next: FLAGS @ NZCV)
                "{rn}, #{imm}, #{other}, {cond}" [sf = $sf, low = 2] {
            [<CCMPI_ $W>] "ccmp"  [op = 0x3d2] { next = (select $holds (sub_flags rn imm) (xor other 2)) }
        }
    }
}}

family! { aliases! {
    set ARITHMETIC_ALIASES;
    for WIDTHS {
        "mov"  "{rd}, {rm}"                == ([<ORR_ $W>] rd [XZR] rm);
        "mov"  "{rd}, {rn}"                => ([<ADDI_ $W>] rd rn 0);
        "mvn"  "{rd}, {rm}"                == ([<ORN_ $W>] rd [XZR] rm);
        "neg"  "{rd}, {rm}"                == ([<SUB_ $W>] rd [XZR] rm);
        "neg"  "{rd}, {rm}, lsl #{amount}" == ([<SUB_LSL_ $W>] rd [XZR] rm amount);
        "negs" "{rd}, {rm}"                == ([<SUBS_ $W>] rd [NZCV] [XZR] rm);
        "cmn"  "{rn}, {rm}"                == ([<ADDS_ $W>] [XZR] [NZCV] rn rm);
        "tst"  "{rn}, {rm}"                == ([<ANDS_ $W>] [XZR] [NZCV] rn rm);
        "tst"  "{rn}, #{imm}"              == ([<ANDSI_ $W>] [XZR] [NZCV] rn imm);
        "mneg" "{rd}, {rn}, {rm}"          == ([<MSUB_ $W>] rd rn rm [XZR]);
    }
}}

/// Writes the instruction that can take the last of `operands`. There are two for each sign: one
/// for twelve bits, and one for the twelve above those.
pub(super) fn with_addend(
    code: &mut Code,
    positive: [&'static Inst; 2],
    negative: [&'static Inst; 2],
    operands: &[Operand],
) {
    let [others @ .., last] = operands else { unreachable!("the addend is an operand") };
    let addend = last.imm().unwrap_or(0);
    let upper = addend.abs() > 0xfff;
    let number = if upper { addend.abs() >> 12 } else { addend.abs() };
    let choices = if addend < 0 { negative } else { positive };
    code.emit(choices[usize::from(upper)], &[others, &[number.into()]].concat());
}

fn change_if(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    let otherwise = operands[2].imm().map_or(operands[2], |table| (ALWAYS ^ table).into());
    code.emit(inst, &[operands[0], operands[1], operands[1], NZCV.into(), otherwise]);
}

family! {
    // How the last operand of a sum is extended, in each width. `y` is its value then.
    table EXTENSIONS {
        NAME    width  extend  option  source   y;
        UXTB_W  W      "uxtb"  0       GPR_W    (and rm 0xff);
        UXTH_W  W      "uxth"  1       GPR_W    (and rm 0xffff);
        SXTB_W  W      "sxtb"  4       GPR_W    (sext_inreg.i8 rm);
        SXTH_W  W      "sxth"  5       GPR_W    (sext_inreg.i16 rm);
        UXTB_X  X      "uxtb"  0       GPR_LOW  (and rm 0xff);
        UXTH_X  X      "uxth"  1       GPR_LOW  (and rm 0xffff);
        UXTW_X  X      "uxtw"  2       GPR_W    (zext rm);
        UXTX_X  X      "uxtx"  3       GPR_X    rm;
        SXTB_X  X      "sxtb"  4       GPR_LOW  (sext_inreg.i8 rm);
        SXTH_X  X      "sxth"  5       GPR_LOW  (sext_inreg.i16 rm);
        SXTW_X  X      "sxtw"  6       GPR_W    (sext rm);
    }
    instructions! {
        set EXTENDING;
        for EXTENSIONS { for WIDTHS[$width] {
            form [<Extending $NAME>]: EXTENDED (rn: $BASE, rm: $source, amount: SCALE) -> (rd: $BASE)
                    "{rd}, {rn}, {rm}, $extend #{amount}" [sf = $sf, option = $option] {
                [<ADD_ $NAME>] "add" [op = 0x059] { rd = (add rn (shl $y amount)) }
                [<SUB_ $NAME>] "sub" [op = 0x259] { rd = (sub rn (shl $y amount)) }
            }
        }}
        // Only this form of `cmp` can name the stack pointer. No rule selects it.
        form CompareBase: EXTENDED (rn: BASE_X, rm: GPR_X) -> (f: FLAGS @ NZCV)
                "{rn}, {rm}, uxtx" [sf = 1, option = 3, amount = 0, rd = 31] {
            CMP_SP_X "cmp" [op = 0x359] effects [FUSED] { f = (sub_flags rn rm) }
        }
    }
    aliases! {
        set EXTENDING_ALIASES;
        for EXTENSIONS {
            "add" "{rd}, {rn}, {rm}, $extend" == ([<ADD_ $NAME>] rd rn rm 0);
            "sub" "{rd}, {rn}, {rm}, $extend" == ([<SUB_ $NAME>] rd rn rm 0);
        }
        "add" "{rd}, {rn}, {rm}" => (ADD_UXTX_X rd rn rm 0);
        "sub" "{rd}, {rn}, {rm}" => (SUB_UXTX_X rd rn rm 0);
        "cmp" "sp, {rm}"         == (CMP_SP_X [NZCV] [SP] rm);
        "mov" "sp, {rn}"         == (ADDI_X [SP] rn 0);
        "mov" "{rd}, sp"         == (ADDI_X rd [SP] 0);
    }
}

double_word_sums! {
    set DOUBLE_WORDS: GPR_X -> (#[early] low: GPR_X, high: GPR_X) clobbers [NZCV];
    ADD_DOUBLE      => (ADDS_X low [NZCV] x y), (ADC_X high p q [NZCV]);
    SUB_DOUBLE      => (SUBS_X low [NZCV] x y), (SBC_X high p q [NZCV]);
    ADD_TO_DOUBLE   => (ADDS_X low [NZCV] x y), (ADC_X high p [XZR] [NZCV]);
    SUB_FROM_DOUBLE => (SUBS_X low [NZCV] x y), (SBC_X high p [XZR] [NZCV]);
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
