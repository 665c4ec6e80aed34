//! Selection patterns: what does not follow from one instruction's semantics.

mod intrinsics;
mod vector;

use dagsmith_desc::conditions::*;
use dagsmith_desc::{Pattern, flag_patterns, patterns};

use crate::immediates::*;
use crate::instructions::*;
use crate::object::*;
use crate::registers::*;
use crate::tables::family;

/// Every set of patterns.
#[rustfmt::skip]
pub(crate) static PATTERNS: &[&[Pattern]] = &[
    INTEGERS, WIDTHS, ADDRESSES, FLOATS, OTHER_FLOATS,
    BRANCH_W, BRANCH_X, VALUE_W, VALUE_X, FLOAT_TESTS,
    SELECT_W_W, SELECT_W_X, SELECT_W_S, SELECT_W_D, SELECT_X_W, SELECT_X_X, SELECT_X_S, SELECT_X_D,
    vector::CONSTANTS, vector::LANES, vector::SHIFTS, vector::PRODUCTS,
    intrinsics::SCALARS, intrinsics::CARRY_LESS, intrinsics::FOLDED,
];

family! { patterns! {
    set INTEGERS;
    for WIDTHS {
        // A constant in a result is made by these rules in turn, and the shortest sequence wins.
        let $has_several = holds(!is_quarter(c, $bits) && !is_quarter(!c, $bits));
        let $fill = background(c, $bits);
        [<quarter_ $w>](c: CONSTANT) c if is_quarter(c, $bits)
            => ([<MOVZ_ $W>] [quarter c $bits 0] [top c $bits 0]);
        [<inverted_quarter_ $w>](c: CONSTANT) c if is_quarter(!c, $bits)
            => ([<MOVN_ $W>] {quarter(!c, $bits, 0)} {top(!c, $bits, 0)});
        [<mask_ $w>](c: $MASK) c if $has_several
            => ([<ORRI_ $W>] [XZR] c);
        [<patched_ $w>](c: CONSTANT) c if $has_several
            => ([<MOVK_ $W>] [unpatched c $bits] {quarter(c, $bits, $fill)} {top(c, $bits, $fill)});

        let $x_and_c = x: $GPR, c: CONSTANT;
        [<subtract_ $w>]($x_and_c)        (add x c) if holds(c < 0)       => ([<SUBI_ $W>] x [minus c]);
        [<add_upper_ $w>]($x_and_c)       (add x c) if is_upper(c)        => ([<ADDU_ $W>] x {c >> 12});
        [<subtract_upper_ $w>]($x_and_c)  (add x c) if is_upper(minus(c)) => ([<SUBU_ $W>] x {minus(c) >> 12});
        [<add_in_two_ $w>]($x_and_c)      (add x c) if holds(c > 0xffff)
            => ([<ADDI_ $W>] ([<ADDU_ $W>] x {c >> 12}) {c & 0xfff});
        [<subtract_in_two_ $w>]($x_and_c) (add x c) if holds(c < -0x1_0000)
            => ([<SUBI_ $W>] ([<SUBU_ $W>] x {minus(c) >> 12}) {minus(c) & 0xfff});
        [<compare_negative_ $w>]($x_and_c)       (sub_flags x c) if holds(c < 0) => ([<CMNI_ $W>] x [minus c]);
        [<compare_upper_ $w>]($x_and_c)          (sub_flags x c) if is_upper(c)  => ([<CMPU_ $W>] x {c >> 12});
        [<compare_negative_upper_ $w>]($x_and_c) (sub_flags x c) if is_upper(minus(c))
            => ([<CMNU_ $W>] x {minus(c) >> 12});

        [<invert_ $w>](x: $GPR)                      (xor x {-1})         => ([<ORN_ $W>] [XZR] x);
        [<inverted_xor_ $w>](x: $GPR, y: $GPR)       (xor (xor x y) {-1}) => ([<EON_ $W>] x y);
        [<divide_ $w>](x: $GPR, y: $GPR)             (sdiv x y)           => ([<SDIV_ $W>] x y);
        [<divide_unsigned_ $w>](x: $GPR, y: $GPR)    (udiv x y)           => ([<UDIV_ $W>] x y);
        [<absolute_ $w>](x: $GPR)                    (abs x)
            => ([<CSNEG_ $W>] x x ([<CMPI_ $W>] x 0) {GE});
        [<trailing_zeros_ $w>](x: $GPR)              (cttz x)             => ([<CLZ_ $W>] ([<RBIT_ $W>] x));
        [<rotate_left_ $w>](x: $GPR, n: $GPR)        (rotl x n)           => ([<ROR_ $W>] x ([<SUB_ $W>] [XZR] n));
        [<rotate_left_by_ $w>](x: $GPR, n: $AMOUNT)  (rotl x n)           => ([<EXTR_ $W>] x x {($bits - n) % $bits});
        [<rotate_right_by_ $w>](x: $GPR, n: $AMOUNT) (rotr x n)           => ([<EXTR_ $W>] x x n);
        [<funnel_left_ $w>](x: $GPR, y: $GPR, n: $AMOUNT) (fshl x y n) if holds(n > 0)
            => ([<EXTR_ $W>] x y {$bits - n});
        [<join_ $w>](x: $GPR, y: $GPR, a: $AMOUNT, b: $AMOUNT) (or (shl x a) (srl y b)) if holds(a + b == $bits)
            => ([<EXTR_ $W>] x y b);

        // A field is its rotation and its top bit.
        [<field_ $w>](x: $GPR, a: $AMOUNT, b: $AMOUNT) (srl (shl x a) b)
            => ([<UBFM_ $W>] x {(b - a) & ($bits - 1)} {$bits - 1 - a});
        [<signed_field_ $w>](x: $GPR, a: $AMOUNT, b: $AMOUNT) (sra (shl x a) b)
            => ([<SBFM_ $W>] x {(b - a) & ($bits - 1)} {$bits - 1 - a});
        [<shift_then_mask_ $w>](x: $GPR, n: $AMOUNT, m: CONSTANT) (and (srl x n) m) if is_low_mask(m)
            => ([<UBFM_ $W>] x n {n + width(m) - 1});
        [<mask_then_shift_ $w>](x: $GPR, n: $AMOUNT, m: CONSTANT) (srl (and x m) n) if is_low_mask(m >> n)
            => ([<UBFM_ $W>] x n {width(m) - 1});
        [<mask_then_scale_ $w>](x: $GPR, n: $LEFT, m: CONSTANT) (shl (and x m) n)
            if is_low_mask(m) && holds(n + width(m) <= $bits) => ([<UBFM_ $W>] x {$bits - n} {width(m) - 1});
        [<scale_then_mask_ $w>](x: $GPR, n: $LEFT, m: CONSTANT) (and (shl x n) m) if is_low_mask(m >> n)
            => ([<UBFM_ $W>] x {$bits - n} {width(m >> n) - 1});
        [<sign_of_bit_ $w>](x: $GPR) (sext_inreg.i1 x)
            => ([<SBFM_ $W>] x 0 0);

        [<if_clear_ $w>](x: $GPR, m: CONSTANT, to: LABEL) (brcond (seteq (and x m) 0) to) if is_bit(m, $bits)
            => (TBZ_W x [zeros m] to);
        [<if_set_ $w>](x: $GPR, m: CONSTANT, to: LABEL) (brcond (setne (and x m) 0) to) if is_bit(m, $bits)
            => (TBNZ_W x [zeros m] to);
        [<if_negative_ $w>](x: $GPR, to: LABEL)        (brcond (setlt x 0) to)    => ([<TBNZ_ $W>] x {$bits - 1} to);
        [<if_not_negative_ $w>](x: $GPR, to: LABEL)    (brcond (setge x 0) to)    => ([<TBZ_ $W>] x {$bits - 1} to);
        [<if_above_minus_one_ $w>](x: $GPR, to: LABEL) (brcond (setgt x {-1}) to) => ([<TBZ_ $W>] x {$bits - 1} to);

        [<none_set_ $w>](x: $GPR, m: $MASK) (seteq (and x m) 0) if one_use() => (CSET_X ([<ANDSI_ $W>] x m) {EQ});
        [<any_set_ $w>](x: $GPR, m: $MASK)  (setne (and x m) 0) if one_use() => (CSET_X ([<ANDSI_ $W>] x m) {NE});
        [<select_by_bits_ $w>](x: $GPR, m: $MASK, yes: $GPR, no: $GPR) (select (seteq (and x m) 0) yes no) if one_use()
            => ([<CSEL_ $W>] yes no ([<ANDSI_ $W>] x m) {EQ});

        let $choice = f: FLAGS, c: CONDITION, x: $GPR;
        let $holds = (flags_hold f c);
        [<or_one_ $w>]($choice)              (select $holds x 1)         => ([<CSINC_ $W>] x [XZR] f c);
        [<one_or_ $w>]($choice)              (select $holds 1 x)         => ([<CSINC_ $W>] x [XZR] f {ALWAYS ^ c});
        [<or_ones_ $w>]($choice)             (select $holds x {-1})      => ([<CSINV_ $W>] x [XZR] f c);
        [<ones_or_ $w>]($choice)             (select $holds {-1} x)      => ([<CSINV_ $W>] x [XZR] f {ALWAYS ^ c});
        [<next_or_ $w>]($choice, y: $GPR)    (select $holds (add y 1) x) => ([<CSINC_ $W>] x y f {ALWAYS ^ c});
        [<negated_or_ $w>]($choice, y: $GPR) (select $holds (sub 0 y) x) => ([<CSNEG_ $W>] x y f {ALWAYS ^ c});
    }
}}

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
    unsigned_element(p: GPR_X, x: GPR_W, c: CONSTANT) (add p (mul (zext x) c)) if holds(c >> 32 == 0)
        => (UMADDL x c p);
    if_upper_clear(x: GPR_X, m: CONSTANT, to: LABEL) (brcond (seteq (and x m) 0) to) if is_bit(m, 64)
        => (TBZ_X x [zeros m] to);
    if_upper_set(x: GPR_X, m: CONSTANT, to: LABEL) (brcond (setne (and x m) 0) to) if is_bit(m, 64)
        => (TBNZ_X x [zeros m] to);
    if_true(c: GPR_X, to: LABEL)                    (brcond c to)                    => (CBNZ_X c to);
    if_odd(x: GPR_X, to: LABEL)                     (brcond (and x 1) to)            => (TBNZ_W x 0 to);
}

patterns! {
    set ADDRESSES;
    address_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if one_use() && is_near(c, 1)
        => (LOCAL_ADDRESS (%PLAIN s c));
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

family! { patterns! {
    set FLOAT_TESTS;
    // The comparisons of floats that are one condition. The other two are made of these.
    table COMPARISONS {
        operator  condition;
        fsetoeq   EQ;
        fsetune   NE;
        fsetolt   NEGATIVE;
        fsetuge   NOT_NEGATIVE;
        fsetole   ULE;
        fsetugt   UGT;
        fsetogt   GT;
        fsetule   LE;
        fsetoge   GE;
        fsetult   LT;
        fsetord   ORDERED;
        fsetuno   UNORDERED;
    }
    let $holds = (flags_hold (float_flags x y) {$condition});
    for PRECISIONS[S D] { for COMPARISONS {
        [<branch_ $operator _ $f>](x: $FPR, y: $FPR, to: LABEL) (brcond ($operator x y) to) => (brcond $holds to);
        [<value_ $operator _ $f>](x: $FPR, y: $FPR)             ($operator x y)             => $holds;
        [<select_ $operator _ $f>](x: $FPR, y: $FPR, yes: $FPR, no: $FPR) (select ($operator x y) yes no)
            => (select $holds yes no);
    }}
}}

family! { patterns! {
    set FLOATS;
    for PRECISIONS[S D] { for WIDTHS {
        [<to_signed_ $w _ $f>](x: $FPR)   (fptosi x) => ([<FCVTZS_ $W _ $F>] x);
        [<to_unsigned_ $w _ $f>](x: $FPR) (fptoui x) => ([<FCVTZU_ $W _ $F>] x);
    }}
}}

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
