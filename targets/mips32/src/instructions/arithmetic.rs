//! Arithmetic, logic, shifts and fields of bits.

use dagsmith_desc::codec::{Bytes, Codec, Fields};
use dagsmith_desc::{ImmKind, family, formats, instructions};

use super::*;
use crate::R2;
use crate::registers::*;

/// The bits of a field, from 1 to 32.
static SIZE: ImmKind = ImmKind::unsigned(5)
    .coded(|size| (1..=32).contains(&size).then(|| size as u64 - 1), |bits| Some(bits as i64 + 1));

formats! {
    /// For a big-endian CPU: `R`, with one field that follows from two others.
    DERIVED_BIG:    32 via CODEC_BIG    { op[31:26] rs[25:21] rt[20:16] rd[15:11] sa[10:6] funct[5:0] }
    /// The same layout for a little-endian CPU.
    DERIVED_LITTLE: 32 via CODEC_LITTLE { op[31:26] rs[25:21] rt[20:16] rd[15:11] sa[10:6] funct[5:0] }
}

static CODEC_BIG: Codec = codec::<true>();
static CODEC_LITTLE: Codec = codec::<false>();

/// What the encoding has beyond its operands. `ins` adds its lowest bit's number to its size, and
/// `clz` and `clo` name their output twice.
fn derived(word: u32) -> u32 {
    if word >> 26 == 0x1f { (word >> 6 & 31) << 11 } else { (word >> 11 & 31) << 16 }
}

const fn codec<const IS_BIG: bool>() -> Codec {
    Codec {
        write: |fields| {
            let word = fields.word as u32;
            let word = ((word >> 11 & 31) + (word >> 6 & 31) < 32).then(|| word + derived(word))?;
            let mut bytes = Bytes::default();
            for byte in if IS_BIG { word.to_be_bytes() } else { word.to_le_bytes() } {
                bytes.push(byte);
            }
            Some(bytes)
        },
        read: |bytes, wanted| {
            let order = if IS_BIG { u32::from_be_bytes } else { u32::from_le_bytes };
            let word = order(*bytes.first_chunk()?);
            let fields = Fields { word: word.wrapping_sub(derived(word)).into(), ..*wanted };
            (word >> 6 & 31 <= word >> 11 & 31).then_some((fields, 4))
        },
        addresses: &[],
    }
}

family! { instructions! {
    set ARITHMETIC;
    form RegReg: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [op = 0, sa = 0] {
        ADDU  "addu"  [funct = 0x21] { rd = (add rs rt) }
        SUBU  "subu"  [funct = 0x23] { rd = (sub rs rt) }
        AND   "and"   [funct = 0x24] { rd = (and rs rt) }
        OR    "or"    [funct = 0x25] { rd = (or rs rt) }
        XOR   "xor"   [funct = 0x26] { rd = (xor rs rt) }
        NOR   "nor"   [funct = 0x27] { rd = (xor (or rs rt) {-1}) }
        SLT   "slt"   [funct = 0x2a] { rd = (setlt rs rt) }
        SLTU  "sltu"  [funct = 0x2b] { rd = (setult rs rt) }
        ADD   "add"   [funct = 0x20] { rd = (add rs rt); (trap_if (xor (setlt (add rs rt) rs) (setlt rt 0))) }
        SUB   "sub"   [funct = 0x22] { rd = (sub rs rt); (trap_if (xor (setlt (sub rs rt) 0) (setlt rs rt))) }
    }
    form Signed: I (rs: GPR, imm: SIMM16) -> (rt: GPR) "{rt}, {rs}, {imm}" [] {
        ADDIU "addiu" [op = 0x09] { rt = (add rs imm) }
        SLTI  "slti"  [op = 0x0a] { rt = (setlt rs imm) }
        SLTIU "sltiu" [op = 0x0b] { rt = (setult rs imm) }
        ADDI  "addi"  [op = 0x08] { rt = (add rs imm); (trap_if (xor (setlt (add rs imm) rs) (setlt imm 0))) }
    }
    form Unsigned: I (rs: GPR, imm: UIMM16) -> (rt: GPR) "{rt}, {rs}, {imm}" [] {
        ANDI  "andi"  [op = 0x0c] { rt = (and rs imm) }
        ORI   "ori"   [op = 0x0d] { rt = (or rs imm) }
        XORI  "xori"  [op = 0x0e] { rt = (xor rs imm) }
    }
    form Upper: I (imm: UIMM16) -> (rt: GPR) "{rt}, {imm}" [rs = 0] {
        LUI   "lui"   [op = 0x0f] { rt = (shl imm 16) }
    }
    form Shift: R (rt: GPR, sa: UIMM5) -> (rd: GPR) "{rd}, {rt}, {sa}" [op = 0] {
        SLL   "sll"   [funct = 0, rs = 0]            { rd = (shl rt sa) }
        SRL   "srl"   [funct = 2, rs = 0]            { rd = (srl rt sa) }
        SRA   "sra"   [funct = 3, rs = 0]            { rd = (sra rt sa) }
        ROTR  "rotr"  [funct = 2, rs = 1] where [R2] { rd = (rotr rt sa) }
    }
    form ShiftBy: R (rt: GPR, rs: GPR) -> (rd: GPR) "{rd}, {rt}, {rs}" [op = 0] {
        SLLV  "sllv"  [funct = 4, sa = 0]            { rd = (shl rt (mod_width rs)) }
        SRLV  "srlv"  [funct = 6, sa = 0]            { rd = (srl rt (mod_width rs)) }
        SRAV  "srav"  [funct = 7, sa = 0]            { rd = (sra rt (mod_width rs)) }
        ROTRV "rotrv" [funct = 6, sa = 1] where [R2] { rd = (rotr rt rs) }
    }
    form MoveIf: R (rd: GPR, rs: GPR, rt: GPR) -> (out: GPR = rd) "{rd}, {rs}, {rt}" [op = 0, sa = 0] {
        MOVZ  "movz"  [funct = 0x0a] { out = (select (seteq rt 0) rs rd) }
        MOVN  "movn"  [funct = 0x0b] { out = (select (setne rt 0) rs rd) }
    }
    form Shuffle: R (rt: GPR) -> (rd: GPR) "{rd}, {rt}" [op = 0x1f, rs = 0, funct = 0x20] where [R2] {
        WSBH  "wsbh"  [sa = 0x02] { rd = (rotr (bswap rt) 16) }
        SEB   "seb"   [sa = 0x10] { rd = (sext_inreg.i8 rt) }
        SEH   "seh"   [sa = 0x18] { rd = (sext_inreg.i16 rt) }
    }
    let $mask = (srl {-1} (sub 32 size));
    form Extract: R (rs: GPR, at: UIMM5 in sa, size: SIZE in rd) -> (rt: GPR) "{rt}, {rs}, {at}, {size}" [op = 0x1f] {
        EXT   "ext"   [funct = 0] where [R2] { rt = (and (srl rs at) $mask) }
    }
    table ORDERS { order when; BIG [BIG]; LITTLE [!BIG]; }
    for ORDERS {
        form [<Insert $order>]: [<DERIVED_ $order>] (rt: GPR, rs: GPR, at: UIMM5 in sa, size: SIZE in rd) -> (out: GPR = rt)
                "{rt}, {rs}, {at}, {size}" [op = 0x1f] {
            [<INS_ $order>] "ins" [funct = 4] where [R2, $when] { out = (xor rt (and (xor rt (shl rs at)) (shl $mask at))) }
        }
        form [<Count $order>]: [<DERIVED_ $order>] (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [op = 0x1c, rt = 0, sa = 0] where [$when] {
            [<CLZ_ $order>] "clz" [funct = 0x20] { rd = (ctlz rs) }
            [<CLO_ $order>] "clo" [funct = 0x21] { rd = (ctlz (xor rs {-1})) }
        }
    }

    form Product: R (rs: GPR, rt: GPR) -> (rd: GPR) "{rd}, {rs}, {rt}" [op = 0x1c, sa = 0] clobbers [HI, LO] {
        MUL   "mul"   [funct = 0x02] { rd = (mul rs rt) }
    }
    form Multiply: R (rs: GPR, rt: GPR) -> (hi: HILO @ HI, lo: HILO @ LO) "{rs}, {rt}" [op = 0, rd = 0, sa = 0] {
        MULT  "mult"  [funct = 0x18] { hi = (mulhs rs rt); lo = (mul rs rt) }
        MULTU "multu" [funct = 0x19] { hi = (mulhu rs rt); lo = (mul rs rt) }
    }
    // Without `$0`, other assemblers take these for macros that check the divisor.
    form Divide: R (rs: GPR, rt: GPR) -> (hi: HILO @ HI, lo: HILO @ LO) "$0, {rs}, {rt}" [op = 0, rd = 0, sa = 0] {
        DIV   "div"   [funct = 0x1a] { hi = (srem rs rt); lo = (sdiv rs rt) }
        DIVU  "divu"  [funct = 0x1b] { hi = (urem rs rt); lo = (udiv rs rt) }
    }
    table SIGNS { name suffix adds subtracts high; [] "" 0 4 mulhs; U "u" 1 5 mulhu; }
    form Accumulate: R (rs: GPR, rt: GPR, h: HILO @ HI, l: HILO @ LO) -> (hi: HILO @ HI, lo: HILO @ LO) "{rs}, {rt}"
            [op = 0x1c, rd = 0, sa = 0] {
        for SIGNS {
            [<MADD $name>] "madd$suffix" [funct = $adds] {
                hi = (add (add h ($high rs rt)) (setult (add l (mul rs rt)) l)); lo = (add l (mul rs rt))
            }
            [<MSUB $name>] "msub$suffix" [funct = $subtracts] {
                hi = (sub (sub h ($high rs rt)) (setult l (mul rs rt))); lo = (sub l (mul rs rt))
            }
        }
    }
    table HALVES { half name code; HI "hi" 0x10; LO "lo" 0x12; }
    for HALVES {
        form [<From $half>]: R (half: HILO @ $half) -> (rd: GPR) "{rd}" [op = 0, rs = 0, rt = 0, sa = 0] {
            [<MF $half>] "mf$name" [funct = $code] { rd = half }
        }
        form [<To $half>]: R (rs: GPR) -> (half: HILO @ $half) "{rs}" [op = 0, rt = 0, rd = 0, sa = 0] {
            [<MT $half>] "mt$name" [funct = $code + 1] { half = rs }
        }
    }
}}
