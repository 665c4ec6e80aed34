//! The functions that the `fmath` and `fmath2` operators stand for. No instruction does them, so they
//! share two operators, and a node names its function in its payload.

macro_rules! functions {
    ($($variant:ident $name:literal $doc:literal;)+) => {
        /// A function of a float `x`, and for `fmath2` of a second operand `y`.
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        #[non_exhaustive]
        pub enum MathFunction {
            $(#[doc = $doc] $variant),+
        }

        impl MathFunction {
            /// Its name in dumps. Where libm has the function, it is the name there for `double`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),+ }
            }

            /// The function of a node with this payload.
            pub const fn from_payload(payload: i64) -> Self {
                [$(Self::$variant),+][payload as usize]
            }
        }
    };
}

functions! {
    Sin          "sin"          "Sine.";
    Cos          "cos"          "Cosine.";
    Tan          "tan"          "Tangent.";
    ASin         "asin"         "Inverse sine.";
    ACos         "acos"         "Inverse cosine.";
    ATan         "atan"         "Inverse tangent.";
    ATan2        "atan2"        "The angle of the point (`y`, `x`).";
    SinH         "sinh"         "Hyperbolic sine.";
    CosH         "cosh"         "Hyperbolic cosine.";
    TanH         "tanh"         "Hyperbolic tangent.";
    Exp          "exp"          "e to the power `x`.";
    Exp2         "exp2"         "2 to the power `x`.";
    Exp10        "exp10"        "10 to the power `x`.";
    Log          "log"          "Natural logarithm.";
    Log2         "log2"         "Binary logarithm.";
    Log10        "log10"        "Decimal logarithm.";
    Pow          "pow"          "`x` to the power `y`.";
    PowI         "powi"         "`x` to the power of the integer `y`.";
    LdExp        "ldexp"        "`x` times 2 to the power of the integer `y`.";
    LRound       "lround"       "The nearest integer, ties away from zero.";
    LRint        "lrint"        "The integer that the current rounding mode gives.";
    Significand  "significand"  "What `frexp` returns.";
    Exponent     "exponent"     "The integer that `frexp` stores.";
    Fraction     "fraction"     "What `modf` returns.";
    Canonicalize "canonicalize" "`x` in its canonical encoding; a signalling NaN becomes quiet.";
    IsClass      "is_class"     "Whether `x` is in any of the classes of the constant mask `y`, as `llvm.is.fpclass` has them.";
}

impl MathFunction {
    /// As a node's payload.
    pub const fn payload(self) -> i64 {
        self as i64
    }
}
