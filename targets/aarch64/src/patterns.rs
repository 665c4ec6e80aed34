//! Selection patterns: what does not follow from one instruction's semantics.

mod vector;

use dagsmith_desc::conditions::*;
use dagsmith_desc::{Pattern, flag_patterns, paste, patterns};

use crate::immediates::*;
use crate::instructions::*;
use crate::object::*;
use crate::registers::*;

/// Every set of patterns.
#[rustfmt::skip]
pub(crate) static PATTERNS: &[&[Pattern]] = &[
    INTEGERS_W, INTEGERS_X, WIDTHS, ADDRESSES, FLOATS, OTHER_FLOATS,
    BRANCH_W, BRANCH_X, VALUE_W, VALUE_X, FLOAT_TESTS_S, FLOAT_TESTS_D,
    SELECT_W_W, SELECT_W_X, SELECT_W_S, SELECT_W_D, SELECT_X_W, SELECT_X_X, SELECT_X_S, SELECT_X_D,
    vector::CONSTANTS, vector::LANES, vector::SHIFTS,
];

macro_rules! integers {
    ($w:ident $sf:tt $bits:tt) => { paste! { integers!(@named $w [<$w:lower>] [<GPR_ $w>] [<AMOUNT_ $w>] $bits); } };
    (@named $w:ident $n:ident $R:ident $SHIFT:ident $bits:tt) => { paste! { patterns! {
        set [<INTEGERS_ $w>];
        // A constant in a result is made by these rules in turn, and the shortest sequence wins.
        [<quarter_ $n>](c: CONSTANT)          c if is_quarter(c, $bits)  => ([<MOVZ_ $w>] [quarter c $bits 0] [top c $bits 0]);
        [<inverted_quarter_ $n>](c: CONSTANT) c if is_quarter(!c, $bits) => ([<MOVN_ $w>] {quarter(!c, $bits, 0)} {top(!c, $bits, 0)});
        [<mask_ $n>](c: [<MASK_ $w>])         c if holds(!is_quarter(c, $bits) && !is_quarter(!c, $bits)) => ([<ORRI_ $w>] [XZR] c);
        [<patched_ $n>](c: CONSTANT)          c if holds(!is_quarter(c, $bits) && !is_quarter(!c, $bits))
            => ([<MOVK_ $w>] [unpatched c $bits] {quarter(c, $bits, background(c, $bits))} {top(c, $bits, background(c, $bits))});

        [<subtract_ $n>](x: $R, c: CONSTANT)        (add x c) if holds(c < 0)                => ([<SUBI_ $w>] x [minus c]);
        [<add_upper_ $n>](x: $R, c: CONSTANT)       (add x c) if is_upper(c)                 => ([<ADDU_ $w>] x {c >> 12});
        [<subtract_upper_ $n>](x: $R, c: CONSTANT)  (add x c) if is_upper(minus(c))          => ([<SUBU_ $w>] x {minus(c) >> 12});
        [<add_in_two_ $n>](x: $R, c: CONSTANT)      (add x c) if holds(c > 0xffff)           => ([<ADDI_ $w>] ([<ADDU_ $w>] x {c >> 12}) {c & 0xfff});
        [<subtract_in_two_ $n>](x: $R, c: CONSTANT) (add x c) if holds(c < -0x1_0000)        => ([<SUBI_ $w>] ([<SUBU_ $w>] x {minus(c) >> 12}) {minus(c) & 0xfff});
        [<compare_negative_ $n>](x: $R, c: CONSTANT) (sub_flags x c) if holds(c < 0)         => ([<CMNI_ $w>] x [minus c]);
        [<compare_upper_ $n>](x: $R, c: CONSTANT)   (sub_flags x c) if is_upper(c)           => ([<CMPU_ $w>] x {c >> 12});
        [<compare_negative_upper_ $n>](x: $R, c: CONSTANT) (sub_flags x c) if is_upper(minus(c)) => ([<CMNU_ $w>] x {minus(c) >> 12});
        [<invert_ $n>](x: $R)                       (xor x {-1})                             => ([<ORN_ $w>] [XZR] x);
        [<inverted_xor_ $n>](x: $R, y: $R)          (xor (xor x y) {-1})                     => ([<EON_ $w>] x y);
        [<divide_ $n>](x: $R, y: $R)                (sdiv x y)                               => ([<SDIV_ $w>] x y);
        [<divide_unsigned_ $n>](x: $R, y: $R)       (udiv x y)                               => ([<UDIV_ $w>] x y);
        [<absolute_ $n>](x: $R)                     (abs x)                                  => ([<CSNEG_ $w>] x x ([<CMPI_ $w>] x 0) {GE});
        [<trailing_zeros_ $n>](x: $R)               (cttz x)                                 => ([<CLZ_ $w>] ([<RBIT_ $w>] x));
        [<rotate_left_ $n>](x: $R, n: $R)           (rotl x n)                               => ([<ROR_ $w>] x ([<SUB_ $w>] [XZR] n));
        [<rotate_left_by_ $n>](x: $R, n: $SHIFT)    (rotl x n)                               => ([<EXTR_ $w>] x x {($bits - n) % $bits});
        [<rotate_right_by_ $n>](x: $R, n: $SHIFT)   (rotr x n)                               => ([<EXTR_ $w>] x x n);
        [<funnel_left_ $n>](x: $R, y: $R, n: $SHIFT) (fshl x y n) if holds(n > 0)            => ([<EXTR_ $w>] x y {$bits - n});
        [<join_ $n>](x: $R, y: $R, a: $SHIFT, b: $SHIFT) (or (shl x a) (srl y b)) if holds(a + b == $bits) => ([<EXTR_ $w>] x y b);

        // A field is its rotation and its top bit.
        [<field_ $n>](x: $R, a: $SHIFT, b: $SHIFT)         (srl (shl x a) b)                 => ([<UBFM_ $w>] x {(b - a) & ($bits - 1)} {$bits - 1 - a});
        [<signed_field_ $n>](x: $R, a: $SHIFT, b: $SHIFT)  (sra (shl x a) b)                 => ([<SBFM_ $w>] x {(b - a) & ($bits - 1)} {$bits - 1 - a});
        [<shift_then_mask_ $n>](x: $R, n: $SHIFT, m: CONSTANT) (and (srl x n) m) if is_low_mask(m) => ([<UBFM_ $w>] x n {n + width(m) - 1});
        [<mask_then_shift_ $n>](x: $R, n: $SHIFT, m: CONSTANT) (srl (and x m) n) if is_low_mask(m >> n) => ([<UBFM_ $w>] x n {width(m) - 1});
        [<mask_then_scale_ $n>](x: $R, n: [<LEFT_ $w>], m: CONSTANT) (shl (and x m) n) if is_low_mask(m) && holds(n + width(m) <= $bits)
            => ([<UBFM_ $w>] x {$bits - n} {width(m) - 1});
        [<scale_then_mask_ $n>](x: $R, n: [<LEFT_ $w>], m: CONSTANT) (and (shl x n) m) if is_low_mask(m >> n)
            => ([<UBFM_ $w>] x {$bits - n} {width(m >> n) - 1});
        [<sign_of_bit_ $n>](x: $R)                         (sext_inreg.i1 x)                 => ([<SBFM_ $w>] x 0 0);

        [<if_clear_ $n>](x: $R, m: CONSTANT, to: LABEL)    (brcond (seteq (and x m) 0) to) if is_bit(m, $bits) => (TBZ_W x [zeros m] to);
        [<if_set_ $n>](x: $R, m: CONSTANT, to: LABEL)      (brcond (setne (and x m) 0) to) if is_bit(m, $bits) => (TBNZ_W x [zeros m] to);
        [<if_negative_ $n>](x: $R, to: LABEL)              (brcond (setlt x 0) to)           => ([<TBNZ_ $w>] x {$bits - 1} to);
        [<if_not_negative_ $n>](x: $R, to: LABEL)          (brcond (setge x 0) to)           => ([<TBZ_ $w>] x {$bits - 1} to);
        [<if_above_minus_one_ $n>](x: $R, to: LABEL)       (brcond (setgt x {-1}) to)        => ([<TBZ_ $w>] x {$bits - 1} to);

        [<none_set_ $n>](x: $R, m: [<MASK_ $w>])           (seteq (and x m) 0) if one_use()  => (CSET_X ([<ANDSI_ $w>] x m) {EQ});
        [<any_set_ $n>](x: $R, m: [<MASK_ $w>])            (setne (and x m) 0) if one_use()  => (CSET_X ([<ANDSI_ $w>] x m) {NE});
        [<select_by_bits_ $n>](x: $R, m: [<MASK_ $w>], yes: $R, no: $R) (select (seteq (and x m) 0) yes no) if one_use()
            => ([<CSEL_ $w>] yes no ([<ANDSI_ $w>] x m) {EQ});

        [<or_one_ $n>](f: FLAGS, c: CONDITION, x: $R)       (select (flags_hold f c) x 1)    => ([<CSINC_ $w>] x [XZR] f c);
        [<one_or_ $n>](f: FLAGS, c: CONDITION, x: $R)       (select (flags_hold f c) 1 x)    => ([<CSINC_ $w>] x [XZR] f {ALWAYS ^ c});
        [<or_ones_ $n>](f: FLAGS, c: CONDITION, x: $R)      (select (flags_hold f c) x {-1}) => ([<CSINV_ $w>] x [XZR] f c);
        [<ones_or_ $n>](f: FLAGS, c: CONDITION, x: $R)      (select (flags_hold f c) {-1} x) => ([<CSINV_ $w>] x [XZR] f {ALWAYS ^ c});
        [<next_or_ $n>](f: FLAGS, c: CONDITION, x: $R, y: $R)     (select (flags_hold f c) (add y 1) x) => ([<CSINC_ $w>] x y f {ALWAYS ^ c});
        [<negated_or_ $n>](f: FLAGS, c: CONDITION, x: $R, y: $R)  (select (flags_hold f c) (sub 0 y) x) => ([<CSNEG_ $w>] x y f {ALWAYS ^ c});
    }}};
}
each_width!(integers);

patterns! {
    set WIDTHS;
    truncate(x: GPR_X)                              (trunc x) -> i32                 => x;
    widen(x: GPR_W)                                 (anyext x) -> i64                => x;
    sign_extend(x: GPR_W)                           (sext x)                         => (SXTW x);
    sign_extend_byte(x: GPR_W)                      (sext (sext_inreg.i8 x))         => (SXTB_X x);
    sign_extend_half(x: GPR_W)                      (sext (sext_inreg.i16 x))        => (SXTH_X x);
    scale_signed(x: GPR_W, n: LEFT_W)               (shl (sext x) n)                 => (SBFM_X x {64 - n} 31);
    scale_unsigned(x: GPR_W, n: LEFT_W)             (shl (zext x) n)                 => (UBFM_X x {64 - n} 31);
    add_signed(x: GPR_X, y: GPR_W)                  (add x (sext y))                 => (ADD_SXTW_X x y 0);
    add_unsigned(x: GPR_X, y: GPR_W)                (add x (zext y))                 => (ADD_UXTW_X x y 0);
    subtract_signed(x: GPR_X, y: GPR_W)             (sub x (sext y))                 => (SUB_SXTW_X x y 0);
    subtract_unsigned(x: GPR_X, y: GPR_W)           (sub x (zext y))                 => (SUB_UXTW_X x y 0);
    add_low_byte(x: GPR_X, y: GPR_X)                (add x (and y 0xff))             => (ADD_UXTB_X x y 0);
    add_byte(x: GPR_W, y: GPR_W)                    (add x (and y 0xff))             => (ADD_UXTB_W x y 0);
    add_half(x: GPR_W, y: GPR_W)                    (add x (and y 0xffff))           => (ADD_UXTH_W x y 0);
    add_signed_half(x: GPR_W, y: GPR_W)             (add x (sext_inreg.i16 y))       => (ADD_SXTH_W x y 0);
    multiply_signed_by(x: GPR_W, c: CONSTANT)       (mul (sext x) c) if is_word(c)   => (SMULL x c);
    multiply_unsigned_by(x: GPR_W, c: CONSTANT)     (mul (zext x) c) if holds(c >> 32 == 0) => (UMULL x c);
    signed_element(p: GPR_X, x: GPR_W, c: CONSTANT) (add p (mul (sext x) c)) if is_word(c)  => (SMADDL x c p);
    unsigned_element(p: GPR_X, x: GPR_W, c: CONSTANT) (add p (mul (zext x) c)) if holds(c >> 32 == 0) => (UMADDL x c p);
    if_upper_clear(x: GPR_X, m: CONSTANT, to: LABEL) (brcond (seteq (and x m) 0) to) if is_bit(m, 64) => (TBZ_X x [zeros m] to);
    if_upper_set(x: GPR_X, m: CONSTANT, to: LABEL)  (brcond (setne (and x m) 0) to) if is_bit(m, 64)  => (TBNZ_X x [zeros m] to);
    if_true(c: GPR_X, to: LABEL)                    (brcond c to)                    => (CBNZ_X c to);
    if_odd(x: GPR_X, to: LABEL)                     (brcond (and x 1) to)            => (TBNZ_W x 0 to);
}

patterns! {
    set ADDRESSES;
    address_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if one_use() && is_near(c, 1) => (LOCAL_ADDRESS (%PLAIN s c));
    local_exec(s: SYMBOL)   (tls_local_exec s)   => (ADDI_X (ADDU_X (THREAD_POINTER) (%TPREL_HI12 s)) (%TPREL_LO12 s));
    initial_exec(s: SYMBOL) (tls_initial_exec s) => (ADD_X (THREAD_POINTER) (TLS_OFFSET s));
}

flag_patterns! {
    set BRANCH_W: branch(GPR_W);
    set BRANCH_X: branch(GPR_X);
    set VALUE_W: value(GPR_W);
    set VALUE_X: value(GPR_X);
    set SELECT_W_W: select(GPR_W, GPR_W);
    set SELECT_W_X: select(GPR_W, GPR_X);
    set SELECT_W_S: select(GPR_W, FPR_S);
    set SELECT_W_D: select(GPR_W, FPR_D);
    set SELECT_X_W: select(GPR_X, GPR_W);
    set SELECT_X_X: select(GPR_X, GPR_X);
    set SELECT_X_S: select(GPR_X, FPR_S);
    set SELECT_X_D: select(GPR_X, FPR_D);
}

/// The comparisons of floats that are one condition. The other two are made of these.
macro_rules! float_tests {
    ($f:ident) => {
        float_tests!($f: fsetoeq EQ  fsetune NE  fsetolt NEGATIVE  fsetuge NOT_NEGATIVE  fsetole ULE  fsetugt UGT
            fsetogt GT  fsetule LE  fsetoge GE  fsetult LT  fsetord ORDERED  fsetuno UNORDERED);
    };
    ($f:ident: $($op:ident $table:ident)+) => { paste! { patterns! {
        set [<FLOAT_TESTS_ $f>];
        $([<branch_ $op _ $f:lower>](x: [<FPR_ $f>], y: [<FPR_ $f>], to: LABEL) (brcond ($op x y) to)
            => (brcond (flags_hold (float_flags x y) {$table}) to);
        [<value_ $op _ $f:lower>](x: [<FPR_ $f>], y: [<FPR_ $f>]) ($op x y)
            => (flags_hold (float_flags x y) {$table});
        [<select_ $op _ $f:lower>](x: [<FPR_ $f>], y: [<FPR_ $f>], yes: [<FPR_ $f>], no: [<FPR_ $f>]) (select ($op x y) yes no)
            => (select (flags_hold (float_flags x y) {$table}) yes no);)+
    }}};
}
float_tests!(S);
float_tests!(D);

macro_rules! truncations {
    ($($f:ident $w:ident,)+) => { paste! { patterns! {
        set FLOATS;
        $([<to_signed_ $w:lower _ $f:lower>](x: [<FPR_ $f>])   (fptosi x) => ([<FCVTZS_ $w _ $f>] x);
          [<to_unsigned_ $w:lower _ $f:lower>](x: [<FPR_ $f>]) (fptoui x) => ([<FCVTZU_ $w _ $f>] x);)+
    }}};
}
truncations! { S W, S X, D W, D X, }

// These share their registers, and so their accesses, with another type.
patterns! {
    set OTHER_FLOATS;
    load_quad(p: BASE_X, c: OFFSET16)             (load.f128 (@MEMORY16 p c)) -> f128 => (LDR_Q p c);
    store_quad(x: QUAD, p: BASE_X, c: OFFSET16)   (store.f128 x (@MEMORY16 p c))      => (STR_Q x p c);
    load_bfloat(p: BASE_X, c: OFFSET2)            (load.bf16 (@MEMORY2 p c)) -> bf16  => (LDR_H p c);
    store_bfloat(x: BFLOAT, p: BASE_X, c: OFFSET2) (store.bf16 x (@MEMORY2 p c))      => (STR_H x p c);
}

fn minus(c: i64) -> i64 {
    c.wrapping_neg()
}

fn is_word(c: i64) -> bool {
    i32::try_from(c).is_ok()
}

fn is_upper(c: i64) -> bool {
    c & 0xfff == 0 && c > 0
}

fn zeros(c: i64) -> i64 {
    c.trailing_zeros().into()
}

/// The bits up to the highest one.
fn width(mask: i64) -> i64 {
    (64 - mask.leading_zeros()).into()
}

fn is_low_mask(mask: i64) -> bool {
    mask > 0 && (mask as u64 + 1).is_power_of_two()
}

/// Whether the low `bits` bits of `mask` have a single one.
fn is_bit(mask: i64, bits: i64) -> bool {
    (mask << (64 - bits)).count_ones() == 1
}

fn is_quarter(c: i64, bits: i64) -> bool {
    quarters(c, bits, 0).nth(1).is_none()
}

/// The place of the highest quarter of `c` that is not `fill`.
fn top(c: i64, bits: i64, fill: i64) -> i64 {
    quarters(c, bits, fill).last().unwrap_or(0)
}

/// That quarter.
fn quarter(c: i64, bits: i64, fill: i64) -> i64 {
    c >> top(c, bits, fill) & 0xffff
}

/// `c` with its highest quarter that is not the background made so.
fn unpatched(c: i64, bits: i64) -> i64 {
    let fill = background(c, bits);
    c ^ (c ^ fill) & 0xffff << top(c, bits, fill)
}
