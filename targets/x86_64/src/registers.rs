//! The registers. The narrow general registers are classes that call the wide ones by other names.

use crate::AVX;

dagsmith_desc::registers! {
    RAX = 0, RDX = 2, RCX = 1, RBX = 3, RSI = 6, RDI = 7, RBP = 5, RSP = 4,
    R8 = 8, R9 = 9, R10 = 10, R11 = 11, R12 = 12, R13 = 13, R14 = 14, R15 = 15,
    NONE = 16 constant 0,
    XMM0 = 0, XMM1 = 1, XMM2 = 2, XMM3 = 3, XMM4 = 4, XMM5 = 5, XMM6 = 6, XMM7 = 7,
    XMM8 = 8, XMM9 = 9, XMM10 = 10, XMM11 = 11, XMM12 = 12, XMM13 = 13, XMM14 = 14, XMM15 = 15,
    ST0 = 0, ST1 = 1,
    RIP = 17 dwarf 16 constant 0,
    EFLAGS = 0 named "flags" dwarf 49,
    FP0 = 0, FP1 = 1, FP2 = 2, FP3 = 3, FP4 = 4, FP5 = 5, FP6 = 6;

    /// The general registers.
    class GR64: i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP];
    /// Their low halves. A write clears the other half.
    class GR32: i32 | i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP]
        names ["eax", "ecx", "edx", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "ebx", "r14d", "r15d", "r12d",
            "r13d", "ebp", "esp"];
    /// Their low 16 bits.
    class GR16: i32 | i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP]
        names ["ax", "cx", "dx", "si", "di", "r8w", "r9w", "r10w", "r11w", "bx", "r14w", "r15w", "r12w",
            "r13w", "bp", "sp"];
    /// Their low bytes.
    class GR8: i32 | i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP]
        names ["al", "cl", "dl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "bl", "r14b", "r15b", "r12b",
            "r13b", "bpl", "spl"];
    /// The base of an address, which may have none.
    class BASE: i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, RSP, NONE, RIP];
    /// The index of an address, which may have none.
    class INDEX: i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, R14, R15, R12, R13, RBP, NONE];
    /// For the target of a tail call: what an epilogue does not restore.
    class GR_TAIL: i64 = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
    /// For inline assembly: those whose second byte has a name.
    class GR_HIGH: i64 = [RAX, RCX, RDX, RBX];
    /// For inline assembly: those that need no REX prefix.
    class GR_LEGACY: i64 = [RAX, RCX, RDX, RSI, RDI, RBX, RBP];

    /// Singles.
    class FR32: f32 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13,
        XMM14, XMM15];
    /// Doubles.
    class FR64: f64 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13,
        XMM14, XMM15];
    /// Extended floats. Each register is some entry of the x87 stack, and one entry stays free.
    class RFP80: f80 = [FP0, FP1, FP2, FP3, FP4, FP5, FP6];
    /// Extended floats as they lie in memory, in stored machine IR of format 1.
    class FR80: f80 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13,
        XMM14, XMM15];
    /// Quadruple floats, whose arithmetic is libgcc's.
    class FR128: f128 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12,
        XMM13, XMM14, XMM15];
    /// The SSE registers whole.
    class VR: v128 | f128 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12,
        XMM13, XMM14, XMM15];
    /// The same with their upper halves.
    class YR: v256 = [XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7, XMM8, XMM9, XMM10, XMM11, XMM12, XMM13,
        XMM14, XMM15] where [AVX]
        names ["ymm0", "ymm1", "ymm2", "ymm3", "ymm4", "ymm5", "ymm6", "ymm7", "ymm8", "ymm9", "ymm10", "ymm11",
            "ymm12", "ymm13", "ymm14", "ymm15"];

    /// Sign, zero, carry and overflow. Only a comparison of floats models parity, as the bit 16.
    class FLAGS: flags = [EFLAGS];
}
