//! The registers: each has the number that encodes it, and assembly writes its name in lower case.

dagsmith::desc::registers! {
    ZERO = 0 constant 0,
    A0 = 1,  A1 = 2,  A2 = 3,  A3 = 4,  T0 = 5,  T1 = 6,  T2 = 7,
    S0 = 8,  S1 = 9,  S2 = 10, S3 = 11, S4 = 12, FP = 13, SP = 14, LR = 15;

    /// All of them, in the order in which the allocator tries them.
    class GPR: word = [A0, A1, A2, A3, T0, T1, T2, S0, S1, S2, S3, S4, FP, LR, SP, ZERO];
    /// For the target of a tail call: what an epilogue does not restore.
    class GPR_TAIL: word = [A0, A1, A2, A3, T0, T1, T2];
}
