//! The general registers under their o32 names, and the two that hold products and quotients.

dagsmith_desc::registers! {
    ZERO = 0 named "$zero" ["$0", "r0"] constant 0,   AT = 1 named "$at" ["$1", "r1"],
    V0 = 2 named "$v0" ["$2", "r2"],                  V1 = 3 named "$v1" ["$3", "r3"],
    A0 = 4 named "$a0" ["$4", "r4"],                  A1 = 5 named "$a1" ["$5", "r5"],
    A2 = 6 named "$a2" ["$6", "r6"],                  A3 = 7 named "$a3" ["$7", "r7"],
    T0 = 8 named "$t0" ["$8", "r8"],                  T1 = 9 named "$t1" ["$9", "r9"],
    T2 = 10 named "$t2" ["$10", "r10"],               T3 = 11 named "$t3" ["$11", "r11"],
    T4 = 12 named "$t4" ["$12", "r12"],               T5 = 13 named "$t5" ["$13", "r13"],
    T6 = 14 named "$t6" ["$14", "r14"],               T7 = 15 named "$t7" ["$15", "r15"],
    S0 = 16 named "$s0" ["$16", "r16"],               S1 = 17 named "$s1" ["$17", "r17"],
    S2 = 18 named "$s2" ["$18", "r18"],               S3 = 19 named "$s3" ["$19", "r19"],
    S4 = 20 named "$s4" ["$20", "r20"],               S5 = 21 named "$s5" ["$21", "r21"],
    S6 = 22 named "$s6" ["$22", "r22"],               S7 = 23 named "$s7" ["$23", "r23"],
    T8 = 24 named "$t8" ["$24", "r24"],               T9 = 25 named "$t9" ["$25", "r25"],
    K0 = 26 named "$k0" ["$26", "r26"],               K1 = 27 named "$k1" ["$27", "r27"],
    GP = 28 named "$gp" ["$28", "r28"],               SP = 29 named "$sp" ["$29", "r29"],
    FP = 30 named "$fp" ["$30", "r30", "$s8"],        RA = 31 named "$ra" ["$31", "r31"],
    HI = 0 dwarf 64,                                  LO = 1 dwarf 65;

    /// The registers that instructions name.
    class GPR: word = [
        V0, V1, A0, A1, A2, A3, T0, T1, T2, T3, T4, T5, T6, T7, T8, T9,
        S0, S1, S2, S3, S4, S5, S6, S7, FP, RA, ZERO, AT, K0, K1, GP, SP
    ];
    /// No value lives here: the compiler copies each result out at once.
    class HILO: word = [HI, LO];
}
