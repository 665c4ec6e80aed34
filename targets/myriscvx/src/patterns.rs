//! Selection patterns: what does not follow from one instruction's semantics.

use dagsmith_desc::{Features, Modifier, Pattern, address_mode, patterns};

use crate::WORD64;
use crate::instructions::*;
use crate::object::{HI, LO, TPREL_ADD, TPREL_HI, TPREL_LO};
use crate::registers::*;

/// Every set of patterns.
pub static PATTERNS: &[&[Pattern]] =
    &[CONSTANTS, ADDRESSES, NEAR_ACCESSES, ARITHMETIC, FIELDS, WORDS, FLOATS];

const PLAIN: Modifier = Modifier::NONE;
const RELATIVE: Features = Features::RELATIVE;

address_mode! {
    /// A register plus twelve signed bits.
    MEMORY(base: GPR, offset: SIMM12) = (add base offset);
    register(p: GPR)                      p                                                    => p, 0;
    offset(p: GPR, c: SIMM12)             (add p c)                                            => p, c;
    two_offsets(p: GPR, c: CONSTANT)      (add p c) if two_steps(c)                            => (ADDI p [step c]), {c - step(c)};
    far_offset(p: GPR, c: CONSTANT)       (add p c) if far(c)                                  => (ADD p [high c]), [low c];
    absolute(c: CONSTANT)                 c                                                    => [high c], [low c];
    global(s: SYMBOL)                     (global_address s)                                   => (LUI (%HI s)), (%LO s)     where [!RELATIVE];
    global_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if one_use() && nearby(c) => (LUI (%HI s c)), (%LO s c) where [!RELATIVE];
    thread_local(s: SYMBOL)               (tls_local_exec s)                                   => (ADD_TPREL (LUI (%TPREL_HI s)) [TP] (%TPREL_ADD s)), (%TPREL_LO s);
}

// A constant in a result is made by these rules in turn, and the shortest sequence wins.
patterns! {
    set CONSTANTS;
    small(c: SIMM12)             c                                     => (ADDI [ZERO] c);
    upper(c: CONSTANT)           c if holds(is_word(c) && low(c) == 0 && c != 0) => (LUI {c >> 12 & 0xf_ffff});
    plus_low(c: CONSTANT)        c if holds(low(c) != 0 && low(c) != c) => (ADDI [high c] [low c]);
    below_sign(c: CONSTANT)      c if holds(is_word(c) && !is_word(high(c))) => (ADDIW (LUI 0x80000) [low c])          where [WORD64];
    shifted(c: CONSTANT)         c if holds(!is_word(c) && zeros(c) > 0)     => (SLLI {c >> zeros(c)} [zeros c])        where [WORD64];
    shifted_upper(c: CONSTANT)   c if holds(!is_word(c) && zeros(c) > 12 && is_word(c >> (zeros(c) - 12)))
                                                                             => (SLLI {c >> (zeros(c) - 12)} {zeros(c) - 12}) where [WORD64];
    shifted_in_ones(c: CONSTANT) c if shorter(raised(c, -1), c)              => (SRLI {raised(c, -1)} [leading c])      where [WORD64];
    shifted_down(c: CONSTANT)    c if shorter(raised(c, 0), c)               => (SRLI {raised(c, 0)} [leading c])       where [WORD64];
}

patterns! {
    set ADDRESSES;
    absolute_address(s: SYMBOL)              (global_address s)                                   => (ADDI (LUI (%HI s)) (%LO s))     where [!RELATIVE];
    absolute_offset(s: SYMBOL, c: CONSTANT)  (add (global_address s) c) if one_use() && nearby(c) => (ADDI (LUI (%HI s c)) (%LO s c)) where [!RELATIVE];
    relative_address(s: SYMBOL)              (global_address s)                                   => (LLA s)                          where [RELATIVE];
    relative_offset(s: SYMBOL, c: CONSTANT)  (add (global_address s) c) if one_use() && nearby(c) => (LLA (%PLAIN s c))               where [RELATIVE];
    thread_local_address(s: SYMBOL)          (tls_local_exec s) => (ADDI (ADD_TPREL (LUI (%TPREL_HI s)) [TP] (%TPREL_ADD s)) (%TPREL_LO s));
    thread_register()                        (thread_pointer)   => [TP];
}

// The only access to a symbol adds the low part of the distance itself.
patterns! {
    set NEAR_ACCESSES where [RELATIVE];
    near_lb(s: SYMBOL)            (sextload.i8  (global_address s)) if one_use() => (LB_SYMBOL s);
    near_lbu(s: SYMBOL)           (zextload.i8  (global_address s)) if one_use() => (LBU_SYMBOL s);
    near_lh(s: SYMBOL)            (sextload.i16 (global_address s)) if one_use() => (LH_SYMBOL s);
    near_lhu(s: SYMBOL)           (zextload.i16 (global_address s)) if one_use() => (LHU_SYMBOL s);
    near_lw(s: SYMBOL)            (sextload.i32 (global_address s)) if one_use() => (LW_SYMBOL s);
    near_lwu(s: SYMBOL)           (zextload.i32 (global_address s)) if one_use() => (LWU_SYMBOL s);
    near_ld(s: SYMBOL)            (load.i64     (global_address s)) if one_use() => (LD_SYMBOL s);
    near_flw(s: SYMBOL)           (load.f32     (global_address s)) if one_use() => (FLW_SYMBOL s);
    near_fld(s: SYMBOL)           (load.f64     (global_address s)) if one_use() => (FLD_SYMBOL s);
    near_sb(x: GPR, s: SYMBOL)    (store.i8   x (global_address s)) if one_use() => (SB_SYMBOL x s);
    near_sh(x: GPR, s: SYMBOL)    (store.i16  x (global_address s)) if one_use() => (SH_SYMBOL x s);
    near_sw(x: GPR, s: SYMBOL)    (store.i32  x (global_address s)) if one_use() => (SW_SYMBOL x s);
    near_sd(x: GPR, s: SYMBOL)    (store.i64  x (global_address s)) if one_use() => (SD_SYMBOL x s);
    near_fsw(x: FPR32, s: SYMBOL) (store.f32  x (global_address s)) if one_use() => (FSW_SYMBOL x s);
    near_fsd(x: FPR64, s: SYMBOL) (store.f64  x (global_address s)) if one_use() => (FSD_SYMBOL x s);
}

patterns! {
    set ARITHMETIC;
    branch_nonzero(c: GPR, to: LABEL)                    (brcond c to)                              => (BNE c [ZERO] to);
    add_in_two(x: GPR, c: CONSTANT)                      (add x c) if two_steps(c)                  => (ADDI (ADDI x [step c]) {c - step(c)});
    left_by_rest(x: GPR, n: GPR, c: CONSTANT, w: WORD_BITS)  (shl x (sub c n)) if holds(c == w)     => (SLL x (SUB [ZERO] n));
    right_by_rest(x: GPR, n: GPR, c: CONSTANT, w: WORD_BITS) (srl x (sub c n)) if holds(c == w)     => (SRL x (SUB [ZERO] n));
}

// Two shifts cut out a field of bits, and need no mask in a register.
patterns! {
    set FIELDS;
    low_field(x: GPR, m: CONSTANT, w: WORD_BITS)                  (and x m) if is_low_mask(m)
        => (SRLI (SLLI x {w - width(m)}) {w - width(m)});
    high_field(x: GPR, m: CONSTANT)                               (and x m) if is_low_mask(!m)
        => (SLLI (SRLI x [zeros m]) [zeros m]);
    shift_then_mask(x: GPR, n: SHAMT, m: CONSTANT, w: WORD_BITS)  (and (srl x n) m) if is_low_mask(m) && holds(low(m) != m)
        => (SRLI (SLLI x {w - width(m) - n}) {w - width(m)});
    mask_then_shift(x: GPR, n: SHAMT, m: CONSTANT, w: WORD_BITS)  (srl (and x m) n) if is_low_mask(m) && holds(n < width(m))
        => (SRLI (SLLI x {w - width(m)}) {w - width(m) + n});
    mask_then_scale(x: GPR, n: SHAMT, m: CONSTANT, w: WORD_BITS)  (shl (and x m) n) if is_low_mask(m) && holds(low(m) != m)
        => (SRLI (SLLI x {w - width(m)}) {w - width(m) - n});
    scale_then_mask(x: GPR, n: SHAMT, m: CONSTANT, w: WORD_BITS)  (and (shl x n) m) if is_low_mask(m >> n) && holds(low(m) != m)
        => (SRLI (SLLI x {w - width(m >> n)}) {w - width(m >> n) - n});
    top_field(x: GPR, n: SHAMT, m: CONSTANT, w: WORD_BITS)        (and (srl x n) m) if holds(low(m) != m && (ends_at(m, w - n) || is_low_mask(!m)))
        => (SLLI (SRLI x {n + zeros(m)}) [zeros m]);
}

// The instructions that read the low 32 bits of a register, and sign-extend their result.
patterns! {
    set WORDS where [WORD64];
    extend_word(x: GPR)                            (sext_inreg.i32 x)                                     => (ADDIW x 0);
    add_low_words(x: GPR, y: GPR)                  (sext_inreg.i32 (add x y)) if low_bits_used(32)        => (ADD x y);
    add_word_in_two(x: GPR, c: CONSTANT)           (sext_inreg.i32 (add x c)) if two_steps(c)             => (ADDIW (ADDI x [step c]) {c - step(c)});
    shift_word_left(x: GPR, n: UIMM5)              (sext_inreg.i32 (shl x n))                             => (SLLIW x n);
    shift_signed_word(x: GPR, n: UIMM5)            (sra (sext_inreg.i32 x) n)                             => (SRAIW x n);
    extend_shifted_word(x: GPR, n: SHAMT)          (sext_inreg.i32 (srl x n)) if holds(n == 32)           => (SRAI x 32);
    shift_unsigned_word(x: GPR, n: UIMM5)          (srl (and x 0xffff_ffff) n) if holds(n > 0)            => (SRLIW x n);
    top_of_word(x: GPR, n: UIMM5, m: CONSTANT)     (and (srl x n) m) if holds(n > 0 && m == 0xffff_ffff >> n) => (SRLIW x n);
    word_field(x: GPR, m: CONSTANT)                (and x m) if ends_at(m, 32)                            => (SLLI (SRLIW x [zeros m]) [zeros m]);
    shifted_word_field(x: GPR, n: UIMM5, m: CONSTANT) (and (srl x n) m) if ends_at(m, 32 - n) && holds(low(m) != m)
        => (SLLI (SRLIW x {n + zeros(m)}) [zeros m]);
    multiply_words(x: GPR, y: GPR)                 (mul (and x 0xffff_ffff) (and y 0xffff_ffff))          => (MULHU (SLLI x 32) (SLLI y 32));
    multiply_word_by(x: GPR, c: CONSTANT)          (mul (and x 0xffff_ffff) c) if holds(c >> 32 == 0)     => (MULHU (SLLI x 32) {c << 32});
}

patterns! {
    set FLOATS;
    negate_single(x: FPR32)   (fneg x) => (FSGNJN_S x x);
    negate_double(x: FPR64)   (fneg x) => (FSGNJN_D x x);
    absolute_single(x: FPR32) (fabs x) => (FSGNJX_S x x);
    absolute_double(x: FPR64) (fabs x) => (FSGNJX_D x x);
}

/// The low twelve bits, signed.
fn low(c: i64) -> i64 {
    c << 52 >> 52
}

/// What is left without them.
fn high(c: i64) -> i64 {
    c.wrapping_sub(low(c))
}

fn is_word(c: i64) -> bool {
    i32::try_from(c).is_ok()
}

fn zeros(c: i64) -> i64 {
    c.trailing_zeros().into()
}

fn leading(c: i64) -> i64 {
    c.leading_zeros().into()
}

/// The bits up to the highest one.
fn width(mask: i64) -> i64 {
    64 - leading(mask)
}

fn is_low_mask(mask: i64) -> bool {
    mask > 0 && mask & mask.wrapping_add(1) == 0
}

/// Whether `mask` is one run of ones that starts above bit zero and ends just below bit `end`.
fn ends_at(mask: i64, end: i64) -> bool {
    mask > 0 && zeros(mask) > 0 && is_low_mask(mask >> zeros(mask)) && width(mask) == end
}

/// The longest step of one `addi` towards `c`.
fn step(c: i64) -> i64 {
    c.clamp(-2048, 2047)
}

/// Whether adding `c` takes two `addi`s.
fn two_steps(c: i64) -> bool {
    low(c) != c && (-4096..4095).contains(&c)
}

fn far(c: i64) -> bool {
    low(c) != c && low(c) != 0
}

/// Whether a symbol plus `c` is sure to be in reach of a relocation.
fn nearby(c: i64) -> bool {
    (-0x1_0000..0x100_0000).contains(&c)
}

/// `c` with its highest one shifted to the top, and the low bits of `fill` below it.
fn raised(c: i64, fill: i64) -> i64 {
    let by = leading(c) & 63;
    c << by | fill & !(-1 << by)
}

/// Whether it pays to make `other` and shift it to `c`. This keeps the search narrow.
fn shorter(other: i64, c: i64) -> bool {
    fn length(c: i64) -> u32 {
        let upper = high(c);
        let adds = u32::from(low(c) != 0);
        match upper {
            0 => 1,
            _ if is_word(c) => 1 + adds,
            _ if is_word(upper >> (zeros(upper) - 12)) => 2 + adds,
            _ => length(upper >> zeros(upper)) + 1 + adds,
        }
    }
    c > i32::MAX.into() && length(other) + 1 < length(c)
}
