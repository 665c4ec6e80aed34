//! Selection patterns: what does not follow from one instruction's semantics.

use dagsmith_desc::{Pattern, address_mode, family, patterns};

use crate::instructions::*;
use crate::object::{HIGH, LOW, THREAD_HIGH, THREAD_LOW};
use crate::registers::*;

pub(crate) static ALL: &[&[Pattern]] = &[VALUES, CONDITIONS];

address_mode! {
    /// A register plus sixteen signed bits.
    MEMORY(base: GPR, offset: SIMM16) = (add base offset);
    register(p: GPR)                      p                                       => p, 0;
    offset(p: GPR, c: SIMM16)             (add p c)                               => p, c;
    far_offset(p: GPR, c: CONSTANT)       (add p c) if holds(low(c) != c && low(c) != 0) => (ADDU p {c - low(c)}), [low c];
    absolute(c: CONSTANT)                 c                                       => {c - low(c)}, [low c];
    global(s: SYMBOL)                     (global_address s)                      => (LUI (%HIGH s)), (%LOW s);
    global_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if one_use() => (LUI (%HIGH s c)), (%LOW s c);
    element(p: GPR, s: SYMBOL)            (add p (global_address s))              => (ADDU p (LUI (%HIGH s))), (%LOW s);
}

patterns! {
    set VALUES;
    small(c: SIMM16)                       c                                       => (ADDIU [ZERO] c);
    half(c: UIMM16)                        c if holds(low(c) != c)                 => (ORI [ZERO] c);
    upper(c: CONSTANT)                     c if holds(low(c) == 0 && c != 0)       => (LUI {c >> 16 & 0xffff});
    whole(c: CONSTANT)                     c                                       => (ORI (LUI {c >> 16 & 0xffff}) {c & 0xffff});
    address(s: SYMBOL)                     (global_address s)                      => (ADDIU (LUI (%HIGH s)) (%LOW s));
    address_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if one_use() => (ADDIU (LUI (%HIGH s c)) (%LOW s c));
    // In a static program, the linker knows the place of every thread-local variable.
    own_thread_local(s: SYMBOL)            (tls_local_exec s)   => (ADDU (ADDIU (LUI (%THREAD_HIGH s)) (%THREAD_LOW s)) (RDHWR));
    other_thread_local(s: SYMBOL)          (tls_initial_exec s) => (ADDU (ADDIU (LUI (%THREAD_HIGH s)) (%THREAD_LOW s)) (RDHWR));

    complement(x: GPR)                     (xor x {-1})                            => (NOR x [ZERO]);
    swap_bytes(x: GPR)                     (bswap x)                               => (ROTR (WSBH x) 16);
    low_field(x: GPR, m: CONSTANT)         (and x m) if is_mask(m) && holds(m > 0xffff) => (EXT x 0 [width m]);
    field(x: GPR, n: UIMM5, m: CONSTANT)   (and (srl x n) m) if is_mask(m) && holds(n + width(m) <= 32) => (EXT x n [width m]);
    breakpoint()                           (debug_trap)                            => (BREAK 0 0);
}

family! { patterns! {
    set CONDITIONS;
    branch_nonzero(c: GPR, to: LABEL)      (brcond c to)                   => (BNE c [ZERO] to);
    branch_below_one(x: GPR, to: LABEL)    (brcond (setlt x 1) to)         => (BLEZ x to);
    branch_from_one(x: GPR, to: LABEL)     (brcond (setge x 1) to)         => (BGTZ x to);
    branch_from_zero(x: GPR, to: LABEL)    (brcond (setgt x {-1}) to)      => (BGEZ x to);
    branch_below_zero(x: GPR, to: LABEL)   (brcond (setle x {-1}) to)      => (BLTZ x to);
    choose(c: GPR, x: GPR, y: GPR)         (select c x y)                  => (MOVN y x c);
    choose_if_equal(a: GPR, b: GPR, x: GPR, y: GPR)   (select (seteq a b) x y) => (MOVZ y x (XOR a b));
    choose_if_unequal(a: GPR, b: GPR, x: GPR, y: GPR) (select (setne a b) x y) => (MOVN y x (XOR a b));

    // `slt` is the only order, so the others swap its operands, step its number or test for zero.
    table ORDERS {
        strict  loose   flipped  loosely_flipped  set   set_number;
        setlt   setge   setgt    setle            SLT   SLTI;
        setult  setuge  setugt   setule           SLTU  SLTIU;
    }
    for ORDERS {
        [<branch_ $strict>](x: GPR, y: GPR, to: LABEL)    (brcond ($strict x y) to) => (BNE ($set x y) [ZERO] to);
        [<branch_ $loose>](x: GPR, y: GPR, to: LABEL)     (brcond ($loose x y) to)  => (BEQ ($set x y) [ZERO] to);
        [<branch_ $strict _number>](x: GPR, c: SIMM16, to: LABEL) (brcond ($strict x c) to) => (BNE ($set_number x c) [ZERO] to);
        [<branch_ $loose _number>](x: GPR, c: SIMM16, to: LABEL)  (brcond ($loose x c) to)  => (BEQ ($set_number x c) [ZERO] to);
        [<branch_ $flipped _number>](x: GPR, c: CONSTANT, to: LABEL) (brcond ($flipped x c) to) if holds(c != -1)
            => (BEQ ($set_number x {c + 1}) [ZERO] to);
        [<branch_ $loosely_flipped _number>](x: GPR, c: CONSTANT, to: LABEL) (brcond ($loosely_flipped x c) to) if holds(c != -1)
            => (BNE ($set_number x {c + 1}) [ZERO] to);
    }
}}

/// The low sixteen bits, signed.
fn low(c: i64) -> i64 {
    (c as i16).into()
}

fn is_mask(m: i64) -> bool {
    m > 0 && m & (m + 1) == 0
}

fn width(mask: i64) -> i64 {
    mask.count_ones().into()
}
