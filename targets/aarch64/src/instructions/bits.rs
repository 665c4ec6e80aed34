//! Shifts, bit fields, extensions and constants.

use dagsmith_desc::{Code, Inst, Operand, aliases, formats, instructions};

use super::*;
use crate::immediates::*;
use crate::registers::*;
use crate::tables::family;

formats! {
    /// A bit field: its rotation, and its top bit.
    FIELD: 32 { sf[31] op[30:23] n[22] immr[21:16] imms[15:10] rn[9:5] rd[4:0] }
    /// Sixteen bits of a constant.
    WIDE:  32 { sf[31] op[30:23] shift[22:21] imm[20:5]                rd[4:0] }
}

family! { instructions! {
    set BITS;
    for WIDTHS {
        form [<Shift $W>]: THREE (rn: $GPR, rm: $GPR) -> (rd: $GPR) "{rd}, {rn}, {rm}" [sf = $sf, op = 0xd6] {
            [<LSL_ $W>]   "lsl"   [low = 8]  { rd = (shl rn (mod_width rm)) }
            [<LSR_ $W>]   "lsr"   [low = 9]  { rd = (srl rn (mod_width rm)) }
            [<ASR_ $W>]   "asr"   [low = 10] { rd = (sra rn (mod_width rm)) }
            [<ROR_ $W>]   "ror"   [low = 11] { rd = (rotr rn rm) }
        }
        form [<Unary $W>]: THREE (rn: $GPR) -> (rd: $GPR) "{rd}, {rn}" [sf = $sf, op = 0x2d6, rm = 0] {
            let $even = 0x00ff_00ff_00ff_00ff;
            [<RBIT_ $W>]  "rbit"  [low = 0]       { rd = (bitreverse rn) }
            [<REV16_ $W>] "rev16" [low = 1]       { rd = (or (and (srl rn 8) $even) (shl (and rn $even) 8)) }
            [<REV_ $W>]   "rev"   [low = 2 + $sf] { rd = (bswap rn) }
            [<CLZ_ $W>]   "clz"   [low = 4]       { rd = (ctlz rn) }
            [<CLS_ $W>]   "cls"   [low = 5]       { rd = (sub (ctlz (xor rn (sra rn {$bits - 1}))) 1) }
        }
        form [<Left $W>]: MASKED (rn: $GPR, imm: $LEFT) -> (rd: $GPR) "{rd}, {rn}, #{imm}" [sf = $sf] {
            [<LSLI_ $W>]  "lsl"   [op = 0xa6] { rd = (shl rn imm) }
        }
        form [<Right $W>]: FIELD (rn: $GPR, immr: $AMOUNT) -> (rd: $GPR)
                "{rd}, {rn}, #{immr}" [sf = $sf, n = $sf, imms = $bits - 1] {
            [<LSRI_ $W>]  "lsr"   [op = 0xa6] { rd = (srl rn immr) }
            [<ASRI_ $W>]  "asr"   [op = 0x26] { rd = (sra rn immr) }
        }

        // A field is shifted up until its top bit is the register's, and then down to its place.
        let $up = (sub {$bits - 1} imms);
        let $down = (mod_width (sub (sub immr imms) 1));
        form [<Field $W>]: FIELD (rn: $GPR, immr: $AMOUNT, imms: $AMOUNT) -> (rd: $GPR)
                "{rd}, {rn}, #{immr}, #{imms}" [sf = $sf, n = $sf] {
            [<UBFM_ $W>]  "ubfm"  [op = 0xa6] { rd = (srl (shl rn $up) $down) }
            [<SBFM_ $W>]  "sbfm"  [op = 0x26] { rd = (sra (shl rn $up) $down) }
        }
        form [<Insert $W>]: FIELD (rd: $GPR, rn: $GPR, immr: $AMOUNT, imms: $AMOUNT) -> (out: $GPR = rd)
                "{rd}, {rn}, #{immr}, #{imms}" [sf = $sf, n = $sf] {
            [<BFM_ $W>]   "bfm"   [op = 0x66]
                { out = (xor rd (and (xor rd (rotr rn immr)) (srl (shl {-1} $up) $down))) }
        }
        form [<Extract $W>]: THREE (rn: $GPR, rm: $GPR, low: $AMOUNT) -> (rd: $GPR)
                "{rd}, {rn}, {rm}, #{low}" [sf = $sf] {
            [<EXTR_ $W>]  "extr"  [op = 0x9c | $sf << 1] { rd = (fshr rn rm low) }
        }

        form [<Wide $W>]: WIDE (imm: UIMM16, shift: [<QUARTER_ $W>]) -> (rd: $GPR)
                "{rd}, #{imm}, lsl #{shift}" [sf = $sf] {
            [<MOVN_ $W>]  "movn"  [op = 0x25] { rd = (xor (shl imm shift) {-1}) }
            [<MOVZ_ $W>]  "movz"  [op = 0xa5] { rd = (shl imm shift) }
        }
        form [<Keep $W>]: WIDE (rd: $GPR, imm: UIMM16, shift: [<QUARTER_ $W>]) -> (out: $GPR = rd)
                "{rd}, #{imm}, lsl #{shift}" [sf = $sf] {
            [<MOVK_ $W>]  "movk"  [op = 0xe5] { out = (or (and rd (xor (shl 0xffff shift) {-1})) (shl imm shift)) }
        }

        form [<Constant $W>]: pseudo (imm: ANY) -> (rd: $GPR) "{rd}, #{imm}" [] {
            [<MOVI_ $W>]  "mov"   [] effects [] {}
                => {|code, all| load_immediate(code, $bits, all[0], all[1].imm().unwrap_or(0))};
        }
        form [<Span $W>]: pseudo (rn: $GPR, low: $AMOUNT, width: $LEFT) -> (rd: $GPR)
                "{rd}, {rn}, #{low}, #{width}" [] {
            [<UBFX_ $W>]  "ubfx"  [] effects [] {} => {|code, all| extract(code, &[<UBFM_ $W>], all)};
            [<SBFX_ $W>]  "sbfx"  [] effects [] {} => {|code, all| extract(code, &[<SBFM_ $W>], all)};
            [<BFXIL_ $W>] "bfxil" [] effects [] {} => {|code, all| extract(code, &[<BFM_ $W>], all)};
            [<UBFIZ_ $W>] "ubfiz" [] effects [] {} => {|code, all| deposit(code, &[<UBFM_ $W>], $bits, all)};
            [<SBFIZ_ $W>] "sbfiz" [] effects [] {} => {|code, all| deposit(code, &[<SBFM_ $W>], $bits, all)};
            [<BFI_ $W>]   "bfi"   [] effects [] {} => {|code, all| deposit(code, &[<BFM_ $W>], $bits, all)};
        }
    }
}}

family! { aliases! {
    set BITS_ALIASES;
    for WIDTHS {
        "mov"  "{rd}, #{imm}"       == ([<MOVZ_ $W>] rd imm 0);
        "movz" "{rd}, #{imm}"       => ([<MOVZ_ $W>] rd imm 0);
        "movn" "{rd}, #{imm}"       == ([<MOVN_ $W>] rd imm 0);
        "movk" "{rd}, #{imm}"       == ([<MOVK_ $W>] rd rd imm 0);
        "ror"  "{rd}, {rn}, #{low}" == ([<EXTR_ $W>] rd rn rn low);
    }
}}

instructions! {
    set EXTENSIONS;
    form SignW: FIELD (rn: GPR_W) -> (rd: GPR_W) "{rd}, {rn}" [sf = 0, n = 0, op = 0x26, immr = 0] {
        SXTB_W "sxtb" [imms = 7]  { rd = (sext_inreg.i8 rn) }
        SXTH_W "sxth" [imms = 15] { rd = (sext_inreg.i16 rn) }
    }
    form SignX: FIELD (rn: GPR_LOW) -> (rd: GPR_X) "{rd}, {rn}" [sf = 1, n = 1, op = 0x26, immr = 0] {
        SXTB_X "sxtb" [imms = 7]  { rd = (sext_inreg.i8 rn) }
        SXTH_X "sxth" [imms = 15] { rd = (sext_inreg.i16 rn) }
        SXTW   "sxtw" [imms = 31] { rd = (sext_inreg.i32 rn) }
    }
    form Zero: pseudo (rn: GPR_W) -> (rd: GPR_X) "{rd}, {rn}" [] {
        UXTW   "uxtw" [] { rd = (zext rn) } => (ORR_W rd [XZR] rn);
    }
}

aliases! {
    set EXTENSION_ALIASES;
    "uxtb" "{rd}, {rn}" == (UBFM_W rd rn 0 7);
    "uxth" "{rd}, {rn}" == (UBFM_W rd rn 0 15);
}

/// The field at `low`, moved to bit zero.
fn extract(code: &mut Code, inst: &'static Inst, operands: &[Operand]) {
    let [low, width] = [2, 3].map(|index| operands[index].imm().unwrap_or(0));
    move_field(code, inst, operands, [low, low + width - 1]);
}

/// The field at bit zero, moved to `low`.
fn deposit(code: &mut Code, inst: &'static Inst, bits: i64, operands: &[Operand]) {
    let [low, width] = [2, 3].map(|index| operands[index].imm().unwrap_or(0));
    move_field(code, inst, operands, [(bits - low) % bits, width - 1]);
}

fn move_field(
    code: &mut Code,
    inst: &'static Inst,
    operands: &[Operand],
    [rotation, top]: [i64; 2],
) {
    let all = [operands[0], operands[0], operands[1], rotation.into(), top.into()];
    code.emit(inst, &all[all.len() - inst.form.operands.len()..]);
}

/// The places of the 16-bit quarters of `value` that are not `fill`, lowest first.
pub(crate) fn quarters(value: i64, bits: i64, fill: i64) -> impl Iterator<Item = i64> {
    (0..bits).step_by(16).filter(move |shift| (value ^ fill) >> shift & 0xffff != 0)
}

/// All zeros or all ones, whichever more quarters of `value` are.
pub(crate) fn background(value: i64, bits: i64) -> i64 {
    -i64::from(quarters(value, bits, -1).count() < quarters(value, bits, 0).count())
}

/// Sets `rd` to any number, with no other register.
pub(crate) fn load_immediate(code: &mut Code, bits: i64, rd: Operand, value: i64) {
    let (mask, [movz, movn, movk, orr]) = match bits {
        32 => (&MASK_W, [&MOVZ_W, &MOVN_W, &MOVK_W, &ORRI_W]),
        _ => (&MASK_X, [&MOVZ_X, &MOVN_X, &MOVK_X, &ORRI_X]),
    };
    let fill = background(value, bits);
    if quarters(value, bits, fill).count() > 1 && mask.fits(value) {
        return code.emit(orr, &[rd, XZR.into(), value.into()]);
    }
    let quarter = |value: i64, shift: i64| Operand::Imm(value >> shift & 0xffff);
    let mut shifts = quarters(value, bits, fill);
    let first = shifts.next().unwrap_or(0);
    code.emit(
        if fill == 0 { movz } else { movn },
        &[rd, quarter(value ^ fill, first), first.into()],
    );
    for shift in shifts {
        code.emit(movk, &[rd, rd, quarter(value, shift), shift.into()]);
    }
}
