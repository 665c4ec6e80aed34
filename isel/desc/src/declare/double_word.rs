//! `double_word_sums!`.

/// Declares the four pseudo-instructions with which a CPU that has a carry adds and subtracts
/// numbers of two words. Selection finds them by their semantics, so the target only expands them.
///
/// Each takes the low words `x` and `y` and the high word `p` of the first number, and gives `low`
/// and `high`. `ADD_DOUBLE` and `SUB_DOUBLE` take the second number's high word `q` too; for
/// `ADD_TO_DOUBLE` and `SUB_FROM_DOUBLE` it is zero.
///
/// ```text
/// double_word_sums! {
///     set DOUBLE_WORDS: GPR -> (#[early] low: GPR, high: GPR) clobbers [CC];
///     ADD_DOUBLE      => (ADDS low [CC] x y), (ADC high p q [CC]);
///     SUB_DOUBLE      => (SUBS low [CC] x y), (SBC high p q [CC]);
///     ADD_TO_DOUBLE   => (ADDS low [CC] x y), (ADC high p [ZERO] [CC]);
///     SUB_FROM_DOUBLE => (SUBS low [CC] x y), (SBC high p [ZERO] [CC]);
/// }
/// ```
#[macro_export]
macro_rules! double_word_sums {
    (set $set:ident: $class:ident -> $outputs:tt clobbers [$flags:ident];
     ADD_DOUBLE => $($add:tt),+;
     SUB_DOUBLE => $($sub:tt),+;
     ADD_TO_DOUBLE => $($add_to:tt),+;
     SUB_FROM_DOUBLE => $($sub_from:tt),+;) => {
        $crate::instructions! {
            set $set;
            form Double: pseudo (x: $class, y: $class, p: $class, q: $class) -> $outputs "" [] clobbers [$flags] {
                ADD_DOUBLE "" [] { low = (add x y); high = (add (add p q) (setult (add x y) x)) } => $($add),+;
                SUB_DOUBLE "" [] { low = (sub x y); high = (sub (sub p q) (setult x y)) }         => $($sub),+;
            }
            form DoubleSingle: pseudo (x: $class, y: $class, p: $class) -> $outputs "" [] clobbers [$flags] {
                ADD_TO_DOUBLE   "" [] { low = (add x y); high = (add p (setult (add x y) x)) } => $($add_to),+;
                SUB_FROM_DOUBLE "" [] { low = (sub x y); high = (sub p (setult x y)) }         => $($sub_from),+;
            }
        }
    };
}
