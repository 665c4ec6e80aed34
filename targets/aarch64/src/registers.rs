//! The general and vector registers. A class of another width lists the same ones under other names.

macro_rules! declare {
    (general [$($x:tt)+] vector [$($v:tt)+] low [$($low:tt)+]) => { dagsmith_desc::paste! { dagsmith_desc::registers! {
        X0  = 0,  X1  = 1,  X2  = 2,  X3  = 3,  X4  = 4,  X5  = 5,  X6  = 6,  X7  = 7,
        X8  = 8,  X9  = 9,  X10 = 10, X11 = 11, X12 = 12, X13 = 13, X14 = 14, X15 = 15,
        X16 = 16, X17 = 17, X18 = 18, X19 = 19, X20 = 20, X21 = 21, X22 = 22, X23 = 23,
        X24 = 24, X25 = 25, X26 = 26, X27 = 27, X28 = 28, X29 = 29 ["x29", "fp"], X30 = 30 ["x30", "lr"],
        SP = 31, XZR = 31 constant 0, NZCV = 0 named "pstate",
        V0  = 0  dwarf 64, V1  = 1  dwarf 65, V2  = 2  dwarf 66, V3  = 3  dwarf 67,
        V4  = 4  dwarf 68, V5  = 5  dwarf 69, V6  = 6  dwarf 70, V7  = 7  dwarf 71,
        V8  = 8  dwarf 72, V9  = 9  dwarf 73, V10 = 10 dwarf 74, V11 = 11 dwarf 75,
        V12 = 12 dwarf 76, V13 = 13 dwarf 77, V14 = 14 dwarf 78, V15 = 15 dwarf 79,
        V16 = 16 dwarf 80, V17 = 17 dwarf 81, V18 = 18 dwarf 82, V19 = 19 dwarf 83,
        V20 = 20 dwarf 84, V21 = 21 dwarf 85, V22 = 22 dwarf 86, V23 = 23 dwarf 87,
        V24 = 24 dwarf 88, V25 = 25 dwarf 89, V26 = 26 dwarf 90, V27 = 27 dwarf 91,
        V28 = 28 dwarf 92, V29 = 29 dwarf 93, V30 = 30 dwarf 94, V31 = 31 dwarf 95;

        /// The general registers, where number 31 reads as zero.
        class GPR_X: i64 = [$([<X $x>],)+ XZR];
        /// Their low halves. Writing one clears the upper half.
        class GPR_W: i32 = [$([<X $x>],)+ XZR] names [$(concat!("w", $x),)+ "wzr"];
        /// The general registers, where number 31 is the stack pointer.
        class BASE_X: i64 = [$([<X $x>],)+ SP];
        /// Their low halves.
        class BASE_W: i32 = [$([<X $x>],)+ SP] names [$(concat!("w", $x),)+ "wsp"];
        /// For a narrow access, which serves values of both widths.
        class GPR_LOW: i64 | i32 = [$([<X $x>],)+ XZR] names [$(concat!("w", $x),)+ "wzr"];
        /// For the target of a tail call: what an epilogue does not restore.
        class GPR_TAIL: i64 = [X8, X9, X10, X11, X12, X13, X14, X15, X17, X0, X1, X2, X3, X4, X5, X6, X7, X16];
        /// For the first of a pair.
        class GPR_EVEN: i64 = [X0, X2, X4, X6, X8, X10, X12, X14, X16, X18, X20, X22, X24, X26, X28];
        /// Negative, zero, carry and overflow. Semantics keep the carry inverted, as a borrow.
        class FLAGS: flags = [NZCV];

        /// The vector registers, with a half.
        class FPR_H: f16 | bf16 = [$([<V $v>]),+] names [$(concat!("h", $v)),+];
        /// With a single.
        class FPR_S: f32 = [$([<V $v>]),+] names [$(concat!("s", $v)),+];
        /// With a double.
        class FPR_D: f64 = [$([<V $v>]),+] names [$(concat!("d", $v)),+];
        /// Whole, as an access names them.
        class FPR_Q: v128 | f128 = [$([<V $v>]),+] names [$(concat!("q", $v)),+];
        /// With a quadruple.
        class QUAD: f128 = [$([<V $v>]),+] names [$(concat!("q", $v)),+];
        /// With the upper half of a single.
        class BFLOAT: bf16 = [$([<V $v>]),+] names [$(concat!("h", $v)),+];
        /// Whole, as lanes.
        class VECTOR: v128 = [$([<V $v>]),+];
        /// For a factor that is a lane of 16 bits.
        class VECTOR_LOW: v128 = [$([<V $low>]),+];
        /// Whole, under the name of a first lane of 8 bits.
        class SCALAR_B: v128 = [$([<V $v>]),+] names [$(concat!("b", $v)),+];
        /// Whole, under the name of a first lane of 16 bits.
        class SCALAR_H: v128 = [$([<V $v>]),+] names [$(concat!("h", $v)),+];
        /// Whole, under the name of a first lane of 32 bits.
        class SCALAR_S: v128 = [$([<V $v>]),+] names [$(concat!("s", $v)),+];
        /// Whole, under the name of a first lane of 64 bits.
        class SCALAR_D: v128 = [$([<V $v>]),+] names [$(concat!("d", $v)),+];

        /// For inline assembly, which names a whole register whatever it holds.
        class ASM_GENERAL: i64 | i32 = [$([<X $x>]),+];
        /// For inline assembly: a whole register that holds a float or a vector.
        class ASM_VECTOR: v128 | f128 | f64 | f32 | f16 | bf16 = [$([<V $v>]),+];
        /// For inline assembly: one of the first 16.
        class ASM_VECTOR_LOW: v128 | f128 | f64 | f32 | f16 | bf16 = [$([<V $low>]),+];
        /// For inline assembly: one of the first eight.
        class ASM_VECTOR_LOWEST: v128 | f128 | f64 | f32 | f16 | bf16 = [V0, V1, V2, V3, V4, V5, V6, V7];
    }}};
}

// In the order of allocation: temporaries, arguments, and then what a function must save.
declare! {
    general [8 9 10 11 12 13 14 15 17 18 0 1 2 3 4 5 6 7 19 20 21 22 23 24 25 26 27 28 29 30 16]
    vector  [0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 8 9 10 11 12 13 14 15]
    low     [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15]
}
