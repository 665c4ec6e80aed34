//! The 32 registers and their pairs, the stack pointer, and the flags.

dagsmith_desc::registers! {
    R0 = 0 ["r0", "__tmp_reg__"], R1 = 1 ["r1", "__zero_reg__"], R2 = 2, R3 = 3, R4 = 4, R5 = 5, R6 = 6, R7 = 7,
    R8 = 8, R9 = 9, R10 = 10, R11 = 11, R12 = 12, R13 = 13, R14 = 14, R15 = 15,
    R16 = 16, R17 = 17, R18 = 18, R19 = 19, R20 = 20, R21 = 21, R22 = 22, R23 = 23, R24 = 24, R25 = 25,
    R26 = 26 ["r26", "xl"], R27 = 27 ["r27", "xh"], R28 = 28 ["r28", "yl"], R29 = 29 ["r29", "yh"],
    R30 = 30 ["r30", "zl"], R31 = 31 ["r31", "zh"],
    SP = 0, CC = 0, RAMPZ = 0,
    W0 = 0 dwarf 0 parts [R0, R1],      W2 = 1 dwarf 2 parts [R2, R3],      W4 = 2 dwarf 4 parts [R4, R5],
    W6 = 3 dwarf 6 parts [R6, R7],      W8 = 4 dwarf 8 parts [R8, R9],      W10 = 5 dwarf 10 parts [R10, R11],
    W12 = 6 dwarf 12 parts [R12, R13],  W14 = 7 dwarf 14 parts [R14, R15],  W16 = 8 dwarf 16 parts [R16, R17],
    W18 = 9 dwarf 18 parts [R18, R19],  W20 = 10 dwarf 20 parts [R20, R21], W22 = 11 dwarf 22 parts [R22, R23],
    W24 = 12 dwarf 24 parts [R24, R25], X = 13 dwarf 26 parts [R26, R27],   Y = 14 dwarf 28 parts [R28, R29],
    Z = 15 dwarf 30 parts [R30, R31];

    /// Any register.
    class GPR: word = [
        R24, R25, R18, R19, R20, R21, R22, R23, R30, R31, R26, R27, R28, R29, R16, R17,
        R14, R15, R12, R13, R10, R11, R8, R9, R6, R7, R4, R5, R2, R3, R0, R1,
    ];
    /// Those that instructions with an immediate take.
    class UPPER: word = [R24, R25, R18, R19, R20, R21, R22, R23, R30, R31, R26, R27, R28, R29, R16, R17];
    /// Those that `mulsu` and the fractional products take.
    class MIDDLE: word = [R18, R19, R20, R21, R22, R23, R16, R17];
    /// The others.
    class LOWER: word = [R14, R15, R12, R13, R10, R11, R8, R9, R6, R7, R4, R5, R2, R3, R0, R1];
    /// Any pair, which assembly calls by its lower half.
    class PAIR: i16 = [W24, W18, W20, W22, Z, X, Y, W16, W14, W12, W10, W8, W6, W4, W2, W0] names [
        "r24", "r18", "r20", "r22", "r30", "r26", "r28", "r16", "r14", "r12", "r10", "r8", "r6", "r4", "r2", "r0",
    ];
    /// The pairs of `UPPER`.
    class UPPER_PAIR: i16 = [W24, W18, W20, W22, Z, X, Y, W16] names ["r24", "r18", "r20", "r22", "r30", "r26", "r28", "r16"];
    /// Those that `adiw` and `sbiw` take.
    class WIDE: i16 = [W24, Z, X, Y] names ["r24", "r30", "r26", "r28"];
    /// Those that can be an address.
    class POINTER: i16 = [Z, X, Y] names ["Z", "X", "Y"] numbers [0, 7, 2];
    /// Those to which an access can add an offset.
    class BASE: i16 = [Z, Y] names ["Z", "Y"] numbers [0, 1];
    /// The one that can point into flash.
    class Z_ONLY: i16 = [Z] names ["Z"];
    /// The stack pointer, which instructions reach as two ports.
    class STACK: i16 = [SP];
    /// The bits of `elpm`'s address above those in `Z`.
    class PAGE: word = [RAMPZ];
    /// Negative, zero, carry and overflow, and above those [`H_FLAG`] and [`T_FLAG`].
    class FLAGS: flags = [CC];
}

/// The carry out of the low four bits, as a bit of the flags.
pub const H_FLAG: i64 = 16;
/// The bit that `bst` and `bld` move, as a bit of the flags.
pub const T_FLAG: i64 = 32;
