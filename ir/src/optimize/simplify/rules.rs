//! The identities of integers, a rule a line. [`pattern`](super::pattern) has the notation.
//!
//! The first rule that matches is used. Constants are on the right already, and a comparison with
//! one is strict or an equality. A test tries every rule on all values of all small widths.

use crate::constant::{sign_extend, truncate};

/// What a rule's function knows of a match.
#[derive(Clone, Copy)]
pub struct Constants {
    /// The constants, extended with their signs.
    pub a: i64,
    pub b: i64,
    pub a_bits: u32,
    pub x_bits: u32,
    pub y_bits: u32,
    /// The width of the result.
    pub bits: u32,
}

pub struct Row {
    pub pattern: &'static str,
    pub result: &'static str,
    /// Gives `c`, if the rule applies.
    pub compute: fn(Constants) -> Option<i64>,
}

impl Constants {
    /// `number`, cut to the width of `a`.
    fn unsigned(self, number: i64) -> u64 {
        truncate(number as u64, self.a_bits)
    }

    /// Whether `number` is a signed number of that width.
    fn fits(self, number: Option<i64>) -> bool {
        number.is_some_and(|number| sign_extend(number as u64, self.a_bits) == number)
    }

    fn is_power_of_two(self) -> bool {
        self.unsigned(self.a).is_power_of_two()
    }

    fn log2(self) -> i64 {
        self.a.trailing_zeros().into()
    }

    /// Whether `number` is an amount by which a value as wide as `a` may be shifted.
    fn is_shift(self, number: i64) -> bool {
        self.unsigned(number) < self.a_bits.into()
    }

    /// The amount `a` or `b`.
    fn amount(self, number: i64) -> u32 {
        self.unsigned(number) as u32
    }

    fn are_shifts(self) -> bool {
        self.is_shift(self.a) && self.is_shift(self.b)
    }

    fn total_shift(self) -> u32 {
        self.amount(self.a) + self.amount(self.b)
    }

    /// Whether `x` is no `char` or `short`, which most machines compare only after extending it.
    fn is_x_wide(self) -> bool {
        !matches!(self.x_bits, 8 | 16)
    }

    /// The bits that `x` has.
    fn x_mask(self) -> i64 {
        truncate(u64::MAX, self.x_bits) as i64
    }
}

macro_rules! rules {
    ($m:ident; $($pattern:literal => $result:literal $(if $condition:expr)? $(, c = $c:expr)?;)*) => {
        pub static RULES: &[Row] = &[$(Row {
            pattern: $pattern,
            result: $result,
            compute: |$m| {
                _ = $m;
                $(($condition).then_some(())?;)?
                Some([$($c,)? 0][0])
            },
        }),*];
    };
}

rules! { m;
    "({add|sub|or|xor|shl|lshr|ashr} x 0)" => "x";
    "({mul|and} x 0)"                      => "0";
    "({shl|lshr|ashr} 0 x)"                => "0";
    "(ashr -1 x)"                          => "-1";
    "({mul|udiv} x 1)"                     => "x";
    "(sdiv x a)"                           => "x" if m.a == 1;
    "({urem|srem} x a)"                    => "0" if m.a == 1;
    "(and x -1)"                           => "x";
    "(or x -1)"                            => "-1";
    "({and|or} x x)"                       => "x";
    "({sub|xor} x x)"                      => "0";

    // Sums
    "(add.nsw (add.nsw x a) b)"            => "(add.nsw x c)" if m.fits(m.a.checked_add(m.b)), c = m.a + m.b;
    "(add (add x a) b)"                    => "(add x c)", c = m.a.wrapping_add(m.b);
    "(add (sub a x) b)"                    => "(sub c x)", c = m.a.wrapping_add(m.b);
    "(add (xor x -1) a)"                   => "(sub c x)", c = m.a.wrapping_sub(1);
    "(add x (sub 0 y))"                    => "(sub x y)";
    "(add (sub x y) y)"                    => "x";
    "(sub.nsw x a)"                        => "(add.nsw x c)" if m.fits(m.a.checked_neg()), c = -m.a;
    "(sub x a)"                            => "(add x c)", c = m.a.wrapping_neg();
    "(sub -1 x)"                           => "(xor x -1)";
    "(sub a (add x b))"                    => "(sub c x)", c = m.a.wrapping_sub(m.b);
    "(sub a (sub b x))"                    => "(add x c)", c = m.a.wrapping_sub(m.b);
    "(sub x (sub 0 y))"                    => "(add x y)";
    "(sub x (sub x y))"                    => "y";
    "(sub x (add x y))"                    => "(sub 0 y)";
    "(sub (sub x y) x)"                    => "(sub 0 y)";
    "(sub (add y x) y)"                    => "x";
    "(sub (add x y) y)"                    => "x";
    "(sub (add x y) (add x z))"            => "(sub y z)";
    "(sub 0 (sub.once x y))"               => "(sub y x)";
    "(add (add.once (add.once x a) y) b)"  => "(add (add x y) c)", c = m.a.wrapping_add(m.b);
    "(add (sub.once (add.once x a) y) b)"  => "(add (sub x y) c)", c = m.a.wrapping_add(m.b);
    "(add (sub.once y (add.once x a)) b)"  => "(add (sub y x) c)", c = m.b.wrapping_sub(m.a);

    // Products and quotients
    "(mul x -1)"                           => "(sub 0 x)";
    "(mul.nsw x a)"                        => "(shl.nsw x c)" if m.a > 0 && m.is_power_of_two(), c = m.log2();
    "(mul x a)"                            => "(shl x c)" if m.is_power_of_two(), c = m.log2();
    "(mul (mul x a) b)"                    => "(mul x c)", c = m.a.wrapping_mul(m.b);
    "(mul (shl x a) b)"                    => "(mul x c)" if m.is_shift(m.a), c = m.b << m.amount(m.a);
    "(shl (mul.once x a) b)"               => "(mul x c)" if m.is_shift(m.b), c = m.a << m.amount(m.b);
    "(mul ({sdiv|udiv}.exact x a) a)"      => "x";
    "({sdiv|udiv} (mul.{nsw|nuw} x a) a)"  => "x";
    "(udiv x a)"                           => "(lshr x c)" if m.is_power_of_two(), c = m.log2();
    "(urem x a)"                           => "(and x c)" if m.is_power_of_two(), c = m.a.wrapping_sub(1);
    "(sdiv.exact x a)"                     => "(ashr.exact x c)" if m.a > 0 && m.is_power_of_two(), c = m.log2();

    // Shifts
    "({shl|lshr} ({shl|lshr} x a) b)"      => "0" if m.are_shifts() && m.total_shift() >= m.bits;
    "({shl|lshr} ({shl|lshr} x a) b)"      => "({shl|lshr} x c)" if m.are_shifts() && m.total_shift() < m.bits, c = m.total_shift().into();
    "(ashr (ashr x a) b)"                  => "(ashr x c)" if m.are_shifts(), c = m.total_shift().min(m.bits - 1).into();
    "(shl ({lshr|ashr}.exact x a) a)"      => "x";
    "({lshr|ashr} (shl.{nuw|nsw} x a) a)"  => "x";
    "(shl ({lshr|ashr}.once x a) a)"       => "(and x c)" if m.is_shift(m.a), c = -1 << m.amount(m.a);
    "(lshr (shl.once x a) a)"              => "(and x c)" if m.is_shift(m.a), c = (m.unsigned(-1) >> m.amount(m.a)) as i64;
    "(shl (and.once (lshr.once x a) b) a)" => "(and x c)" if m.is_shift(m.a), c = m.b << m.amount(m.a);
    "(lshr (or (shl y a) (zext x)) a)"     => "(and y c)" if m.is_shift(m.a) && m.amount(m.a) >= m.x_bits,
                                              c = (m.unsigned(-1) >> m.amount(m.a)) as i64;

    // Logic
    "(and (and x a) b)"                    => "(and x c)", c = m.a & m.b;
    "(or (or x a) b)"                      => "(or x c)", c = m.a | m.b;
    "(xor (xor x a) b)"                    => "(xor x c)", c = m.a ^ m.b;
    "(and ({or|xor} x a) b)"               => "(and x b)" if m.a & m.b == 0;
    "(and (or.once (and.once x a) y) b)"   => "(and y b)" if m.a & m.b == 0;
    "(or (and x a) b)"                     => "(or x b)" if m.a | m.b == -1;
    "(or (and x a) (and x b))"             => "(and x c)", c = m.a | m.b;
    "({and|or} x ({or|and} x y))"          => "x";
    "(xor x (xor x y))"                    => "y";
    "({and|or|xor} (zext.once x) (zext.once y))" => "(zext ({and|or|xor} x y))" if m.x_bits == 1 && m.y_bits == 1;
    "(xor (zext.once x) 1)"                => "(zext (xor x -1))" if m.x_bits == 1;
    "(xor ({eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge}.once x y) -1)" => "({ne|eq|uge|ugt|ule|ult|sge|sgt|sle|slt} x y)";

    // Casts
    "({zext|sext|sext} ({zext|sext|zext} x))" => "({zext|sext|zext} x)";
    "(trunc ({trunc|zext|sext} x))"        => "({trunc|zext|sext} x)";
    "({zext|sext} (trunc.{nuw|nsw} x))"    => "({zext|sext} x)";
    "(trunc (and x a))"                    => "(trunc x)" if !m.a & truncate(u64::MAX, m.bits) as i64 == 0;
    "(trunc (or (shl y a) x))"             => "(trunc x)" if m.is_shift(m.a) && m.amount(m.a) >= m.bits;
    "(trunc ({add|mul|and|or|xor}.once (zext x) a))" => "({add|mul|and|or|xor} x a)" if m.x_bits == m.bits;
    "(trunc ({add|mul|and|or|xor}.once (sext x) a))" => "({add|mul|and|or|xor} x a)" if m.x_bits == m.bits;
    "(and (sext.once x) a)"                => "(and (zext x) a)" if m.a & !m.x_mask() == 0;

    // Comparisons
    "(ne x 0)"                             => "x" if m.x_bits == 1;
    "(eq x 0)"                             => "(xor x -1)" if m.x_bits == 1;
    "({eq|ne} (zext x) a)"                 => "({eq|ne} x a)" if m.x_bits == 1 && m.unsigned(m.a) <= 1;
    "({eq|ne|slt|sgt|ult|ugt} (sext x) a)" => "({eq|ne|slt|sgt|ult|ugt} x a)" if m.is_x_wide() && sign_extend(m.a as u64, m.x_bits) == m.a;
    "({eq|ne|slt|sle|sgt|sge} (sext x) (sext y))" => "({eq|ne|slt|sle|sgt|sge} x y)" if m.is_x_wide() && m.x_bits == m.y_bits;
    "({eq|ne} (add.once x a) b)"           => "({eq|ne} x c)", c = m.b.wrapping_sub(m.a);
    "({eq|ne} (xor x a) b)"                => "({eq|ne} x c)", c = m.a ^ m.b;
    "({eq|ne} (sub.once a x) b)"           => "({eq|ne} x c)", c = m.a.wrapping_sub(m.b);
    "({eq|ne} (sub.once x y) 0)"           => "({eq|ne} x y)";
    "({eq|ne} (xor.once x y) 0)"           => "({eq|ne} x y)";
    "({eq|ne} x (add x y))"                => "({eq|ne} y 0)";
    "({eq|ne} (ashr.exact.once x a) 0)"    => "({eq|ne} x 0)";
    "({eq|ne} (and x a) a)"                => "({ne|eq} (and x a) 0)" if m.is_power_of_two();
    "({eq|ne} (and.once (lshr.once x a) b) 0)" => "({eq|ne} (and x c) 0)" if m.is_shift(m.a), c = m.b << m.amount(m.a);
    "({slt|sgt} (add.nsw.once x a) b)"     => "({slt|sgt} x c)" if m.fits(m.b.checked_sub(m.a)), c = m.b - m.a;
    "({slt|sgt} (sub.nsw.once x y) {0|-1})" => "({slt|sge} x y)";
    "(sgt (sub.nsw.once x y) 0)"           => "(sgt x y)";
    "({slt|sle|sgt|sge} x (add.nsw x y))"  => "({sgt|sge|slt|sle} y 0)";
    "({slt|sle|sgt|sge} (add.nsw x y) x)"  => "({slt|sle|sgt|sge} y 0)";
    "({sle|sgt} (add.nsw.once x a) y)"     => "({slt|sge} x y)" if m.a == 1;
    "({sle|sgt} y (add.nsw.once x -1))"    => "({slt|sge} y x)";

    // Choices
    "(select (xor x -1) y z)"              => "(select x z y)";
    "(select x {1|-1} 0)"                  => "({zext|sext} x)";
    "(select x 0 {1|-1})"                  => "({zext|sext} (xor x -1))";
    "(select (eq x y) x y)"                => "y";
    "(select (eq x y) y x)"                => "x";
    "(select (ne x y) x y)"                => "x";
    "(select (ne x y) y x)"                => "y";
}
