//! The registers: each has the number that encodes it, and assembly writes its name in lower case.

dagsmith::desc::registers! {
    R0 = 0, R1 = 1, R2 = 2, R3 = 3, R4 = 4, R5 = 5, R6 = 6, SP = 7 ["r7"];

    /// All of them, in the order in which the allocator tries them.
    class GPR: word = [R0, R1, R2, R3, R4, R5, R6, SP];
    /// For the target of a tail call: what an epilogue does not restore.
    class GPR_TAIL: word = [R0, R1, R2];
}
