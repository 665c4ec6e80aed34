//! The integer and float registers, and their classes.

use dagsmith_desc::{ReducedRegisters, RegSet, registers};

use crate::{D, E, F};

registers! {
    ZERO = 0  ["x0"] constant 0,
    RA   = 1  ["x1"],  SP   = 2  ["x2"],  GP   = 3  ["x3"],
    TP   = 4  ["x4"],  T0   = 5  ["x5"],  T1   = 6  ["x6"],  T2   = 7  ["x7"],
    S0   = 8  ["x8", "fp"],
    S1   = 9  ["x9"],  A0   = 10 ["x10"], A1   = 11 ["x11"],
    A2   = 12 ["x12"], A3   = 13 ["x13"], A4   = 14 ["x14"], A5   = 15 ["x15"],
    A6   = 16 ["x16"], A7   = 17 ["x17"], S2   = 18 ["x18"], S3   = 19 ["x19"],
    S4   = 20 ["x20"], S5   = 21 ["x21"], S6   = 22 ["x22"], S7   = 23 ["x23"],
    S8   = 24 ["x24"], S9   = 25 ["x25"], S10  = 26 ["x26"], S11  = 27 ["x27"],
    T3   = 28 ["x28"], T4   = 29 ["x29"], T5   = 30 ["x30"], T6   = 31 ["x31"],

    FT0  = 0  ["f0"],  FT1  = 1  ["f1"],  FT2  = 2  ["f2"],  FT3  = 3  ["f3"],
    FT4  = 4  ["f4"],  FT5  = 5  ["f5"],  FT6  = 6  ["f6"],  FT7  = 7  ["f7"],
    FS0  = 8  ["f8"],  FS1  = 9  ["f9"],  FA0  = 10 ["f10"], FA1  = 11 ["f11"],
    FA2  = 12 ["f12"], FA3  = 13 ["f13"], FA4  = 14 ["f14"], FA5  = 15 ["f15"],
    FA6  = 16 ["f16"], FA7  = 17 ["f17"], FS2  = 18 ["f18"], FS3  = 19 ["f19"],
    FS4  = 20 ["f20"], FS5  = 21 ["f21"], FS6  = 22 ["f22"], FS7  = 23 ["f23"],
    FS8  = 24 ["f24"], FS9  = 25 ["f25"], FS10 = 26 ["f26"], FS11 = 27 ["f27"],
    FT8  = 28 ["f28"], FT9  = 29 ["f29"], FT10 = 30 ["f30"], FT11 = 31 ["f31"];

    /// Every integer register. Those that compressed instructions can name come first among the
    /// caller-saved, and among the callee-saved.
    class GPR: word = [
        A0, A1, A2, A3, A4, A5, A6, A7, T0, T1, T2, T3, T4, T5, T6,
        S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, RA, ZERO, SP, GP, TP,
    ];
    /// The float registers, with a single.
    class FPR32: f32 = [
        FA5, FA4, FA3, FA2, FA1, FA0, FT0, FT1, FT2, FT3, FT4, FT5, FT6, FT7, FA6, FA7,
        FT8, FT9, FT10, FT11, FS0, FS1, FS2, FS3, FS4, FS5, FS6, FS7, FS8, FS9, FS10, FS11,
    ] where [F];
    /// The float registers, with a double.
    class FPR64: f64 = [
        FA5, FA4, FA3, FA2, FA1, FA0, FT0, FT1, FT2, FT3, FT4, FT5, FT6, FT7, FA6, FA7,
        FT8, FT9, FT10, FT11, FS0, FS1, FS2, FS3, FS4, FS5, FS6, FS7, FS8, FS9, FS10, FS11,
    ] where [D];

    /// For the target of a jump or a call. A branch predictor takes `ra` and `t0` for a return.
    class GPR_JUMP: word = [
        A0, A1, A2, A3, A4, A5, A6, A7, T1, T2, T3, T4, T5, T6,
        S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11,
    ];
    /// For the target of a tail call: what an epilogue does not restore.
    class GPR_TAIL: word = [A0, A1, A2, A3, A4, A5, A6, A7, T1, T2, T3, T4, T5, T6];

    /// All but `zero`.
    class GPR_NONZERO: word = [
        A0, A1, A2, A3, A4, A5, A6, A7, T0, T1, T2, T3, T4, T5, T6,
        S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, RA, SP, GP, TP,
    ];
    /// All but `zero` and `sp`.
    class GPR_UPPER: word = [
        A0, A1, A2, A3, A4, A5, A6, A7, T0, T1, T2, T3, T4, T5, T6,
        S0, S1, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, RA, GP, TP,
    ];
    /// The eight integer registers that a field of three bits names.
    class GPRC: word = [A0, A1, A2, A3, A4, A5, S0, S1];
    /// The eight registers for singles that a field of three bits names.
    class FPR32C: f32 = [FA5, FA4, FA3, FA2, FA1, FA0, FS0, FS1] where [F];
    /// The eight registers for doubles that a field of three bits names.
    class FPR64C: f64 = [FA5, FA4, FA3, FA2, FA1, FA0, FS0, FS1] where [D];
}

/// RV32E has `x0` to `x15`. Of its temporaries, `t2` may hold an argument, and a jump through `t0`
/// looks like a return.
pub(crate) static REDUCED: ReducedRegisters = ReducedRegisters {
    feature: E,
    absent: RegSet::of(&[A6, A7, S2, S3, S4, S5, S6, S7, S8, S9, S10, S11, T3, T4, T5, T6]),
    scratch: &[T1],
};
