//! Pseudo-instructions: calls, jumps, constants and addresses, each a short run of real instructions.
//!
//! Those with a mnemonic may be written in assembly too.

use dagsmith_desc::{Code, ImmKind, Inst, Modifier, Operand, aliases, instructions};

use super::*;
use crate::object::{CALL_PLT, GOT_PCREL_HI, PCREL_HI, PCREL_LO, TLS_GD_PCREL_HI, TLS_IE_PCREL_HI};
use crate::registers::*;
use crate::{D, F, PIC, WORD64};

static SIMM64: ImmKind = ImmKind::signed(64);

instructions! {
    set PSEUDO;
    form Jump: pseudo (target: JUMP_OFFSET) "{target}" [] {
        JUMP          ""     [] { (br target) }        => (JAL [ZERO] target);
    }
    form Through: pseudo (rs: GPR_JUMP) "{rs}" [] {
        JUMP_INDIRECT ""     [] { (brind rs) }         => (JALR [ZERO] rs 0);
        CALL_INDIRECT ""     [] { (call rs) }          => (JALR [RA] rs 0);
    }
    form TailThrough: pseudo (rs: GPR_TAIL) "{rs}" [] {
        TAIL_INDIRECT ""     [] { (tail_call rs) }     => (JALR [ZERO] rs 0);
    }
    form Return: pseudo () "" [] {
        RET           ""     [] { (ret) }              => (JALR [ZERO] [RA] 0);
    }
    form Call: pseudo (callee: ADDRESS) "{callee}" [] {
        CALL          "call" [] { (call callee) }      => (AUIPC [RA] (%CALL_PLT callee)), (JALR [RA] [RA] 0);
    }
    form Tail: pseudo (callee: ADDRESS) "{callee}" [] clobbers [T1] {
        TAIL          "tail" [] { (tail_call callee) } => (AUIPC [T1] (%CALL_PLT callee)), (JALR [ZERO] [T1] 0);
    }
    form CallLinking: pseudo (callee: ADDRESS) -> (rd: GPR) "{rd}, {callee}" [] {
        CALL_LINKING  "call" [] effects [CALL] {}      => (AUIPC rd (%CALL_PLT callee)), (JALR rd rd 0);
    }
    form FarJump: pseudo (target: ADDRESS) -> (temporary: GPR) "{target}, {temporary}" [] {
        FAR_JUMP      "jump" [] effects [JUMP] {}      => (AUIPC temporary (%CALL_PLT target)), (JALR [ZERO] temporary 0);
    }

    form Constant: pseudo (imm: SIMM64) -> (rd: GPR) "{rd}, {imm}" [] {
        LI "li" [] effects [] {} => {|code, all| load_immediate(code, all[0], all[1])};
    }
    form Locate: pseudo (symbol: ADDRESS) -> (rd: GPR) "{rd}, {symbol}" [] {
        LLA       "lla"       []              effects [] {}                      => {|code, all| locate(code, PCREL_HI, all)};
        LGA       "lga"       []              { rd = (got_address symbol) }      => {|code, all| look_up(code, GOT_PCREL_HI, all)};
        LA_TLS_IE "la.tls.ie" []              effects [] {}                      => {|code, all| look_up(code, TLS_IE_PCREL_HI, all)};
        LA_TLS_GD "la.tls.gd" []              { rd = (tls_index symbol) }        => {|code, all| locate(code, TLS_GD_PCREL_HI, all)};
        LA        "la"        [] where [!PIC] effects [] {}                      => (LLA rd symbol);
        LA_PIC    "la"        [] where [PIC]  effects [] {}                      => (LGA rd symbol);
        TLS_IE    ""          []              { rd = (tls_initial_exec symbol) } => (LA_TLS_IE rd symbol), (ADD rd rd [TP]);
    }
    form LoadSymbol: pseudo (symbol: ADDRESS) -> (rd: GPR) "{rd}, {symbol}" [] {
        LB_SYMBOL  "lb"  []                effects [LOADS] {} => {|code, all| near(code, &LB, PCREL_HI, [all[0], all[0], all[1]])};
        LH_SYMBOL  "lh"  []                effects [LOADS] {} => {|code, all| near(code, &LH, PCREL_HI, [all[0], all[0], all[1]])};
        LW_SYMBOL  "lw"  []                effects [LOADS] {} => {|code, all| near(code, &LW, PCREL_HI, [all[0], all[0], all[1]])};
        LD_SYMBOL  "ld"  [] where [WORD64] effects [LOADS] {} => {|code, all| near(code, &LD, PCREL_HI, [all[0], all[0], all[1]])};
        LBU_SYMBOL "lbu" []                effects [LOADS] {} => {|code, all| near(code, &LBU, PCREL_HI, [all[0], all[0], all[1]])};
        LHU_SYMBOL "lhu" []                effects [LOADS] {} => {|code, all| near(code, &LHU, PCREL_HI, [all[0], all[0], all[1]])};
        LWU_SYMBOL "lwu" [] where [WORD64] effects [LOADS] {} => {|code, all| near(code, &LWU, PCREL_HI, [all[0], all[0], all[1]])};
    }
    form StoreSymbol: pseudo (rs: GPR, symbol: ADDRESS) -> (#[early] base: GPR) "{rs}, {symbol}, {base}" [] {
        SB_SYMBOL "sb" []                effects [STORES] {} => {|code, all| near(code, &SB, PCREL_HI, [all[1], all[0], all[2]])};
        SH_SYMBOL "sh" []                effects [STORES] {} => {|code, all| near(code, &SH, PCREL_HI, [all[1], all[0], all[2]])};
        SW_SYMBOL "sw" []                effects [STORES] {} => {|code, all| near(code, &SW, PCREL_HI, [all[1], all[0], all[2]])};
        SD_SYMBOL "sd" [] where [WORD64] effects [STORES] {} => {|code, all| near(code, &SD, PCREL_HI, [all[1], all[0], all[2]])};
    }
    form LoadSingleSymbol: pseudo (symbol: ADDRESS) -> (rd: FPR32, base: GPR) "{rd}, {symbol}, {base}" [] {
        FLW_SYMBOL "flw" [] where [F] effects [LOADS] {} => {|code, all| near(code, &FLW, PCREL_HI, [all[0], all[1], all[2]])};
    }
    form StoreSingleSymbol: pseudo (rs: FPR32, symbol: ADDRESS) -> (base: GPR) "{rs}, {symbol}, {base}" [] {
        FSW_SYMBOL "fsw" [] where [F] effects [STORES] {} => {|code, all| near(code, &FSW, PCREL_HI, [all[1], all[0], all[2]])};
    }
    form LoadDoubleSymbol: pseudo (symbol: ADDRESS) -> (rd: FPR64, base: GPR) "{rd}, {symbol}, {base}" [] {
        FLD_SYMBOL "fld" [] where [D] effects [LOADS] {} => {|code, all| near(code, &FLD, PCREL_HI, [all[0], all[1], all[2]])};
    }
    form StoreDoubleSymbol: pseudo (rs: FPR64, symbol: ADDRESS) -> (base: GPR) "{rs}, {symbol}, {base}" [] {
        FSD_SYMBOL "fsd" [] where [D] effects [STORES] {} => {|code, all| near(code, &FSD, PCREL_HI, [all[1], all[0], all[2]])};
    }
    form Extend: pseudo (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [] {
        SEXT_B_SHIFTS "sext.b" []                effects [] {} => {|code, all| extend(code, &SRAI, 8, all)};
        SEXT_H_SHIFTS "sext.h" []                effects [] {} => {|code, all| extend(code, &SRAI, 16, all)};
        ZEXT_H_SHIFTS "zext.h" []                effects [] {} => {|code, all| extend(code, &SRLI, 16, all)};
        ZEXT_W_SHIFTS "zext.w" [] where [WORD64] effects [] {} => {|code, all| extend(code, &SRLI, 32, all)};
    }
}

aliases! {
    set PSEUDO_ALIASES;
    "la"  "{rd}, {n}" => (LI rd n);
    "lla" "{rd}, {n}" => (LI rd n);
}

/// An `auipc` of `base`, and then `inst` of `data` with the rest of the distance.
fn near(code: &mut Code, inst: &'static Inst, upper: Modifier, [data, base, symbol]: [Operand; 3]) {
    let label = code.new_label();
    code.place(label);
    code.emit(&AUIPC, &[base, symbol.with(upper)]);
    code.emit(inst, &[data, base, Operand::from(label).with(PCREL_LO)]);
}

fn locate(code: &mut Code, upper: Modifier, operands: &[Operand]) {
    near(code, &ADDI, upper, [operands[0], operands[0], operands[1]]);
}

fn look_up(code: &mut Code, upper: Modifier, operands: &[Operand]) {
    let load = if code.machine().has(WORD64) { &LD } else { &LW };
    near(code, load, upper, [operands[0], operands[0], operands[1]]);
}

fn extend(code: &mut Code, shift_back: &'static Inst, bits: u32, operands: &[Operand]) {
    let rd = operands[0];
    let unused = Operand::Imm((code.machine().word().bits() - bits).into());
    code.emit(&SLLI, &[rd, operands[1], unused]);
    code.emit(shift_back, &[rd, rd, unused]);
}

/// Sets `rd` to any number, with no other register.
pub(crate) fn load_immediate(code: &mut Code, rd: Operand, value: Operand) {
    let Some(value) = value.imm().map(|value| code.machine().word().wrap(value)) else {
        return code.emit(&ADDI, &[rd, ZERO.into(), value]);
    };
    let low = value << 52 >> 52;
    let high = value.wrapping_sub(low);
    let mut add = &ADDI;
    if high == 0 {
        return code.emit(add, &[rd, ZERO.into(), low.into()]);
    } else if i32::try_from(value).is_ok() {
        code.emit(&LUI, &[rd, (high >> 12 & 0xf_ffff).into()]);
        // Just below 2^31, the upper part is negative and the sum must wrap.
        if i32::try_from(high).is_err() && code.machine().has(WORD64) {
            add = &ADDIW;
        }
    } else {
        let zeros = high.trailing_zeros();
        load_immediate(code, rd, (high >> zeros).into());
        code.emit(&SLLI, &[rd, rd, i64::from(zeros).into()]);
    }
    if low != 0 {
        code.emit(add, &[rd, rd, low.into()]);
    }
}
