//! From comparisons to the flags, and from the flags to branches, truth values and moves.
//!
//! A comparison that reads only the zero and carry flags asks for `usub_flags`, which an
//! instruction on bytes or words can give for wider values.

use dagsmith_desc::{paste, patterns};

use super::MEM;
use crate::instructions::*;
use crate::registers::*;

/// The four uses of each comparison `$op`, which holds under `$cc` after `$flags`.
macro_rules! uses {
    ($set:ident $n:literal $class:ident; $($op:ident $cc:ident $flags:ident;)+ + $($more:tt)*) => { paste! { patterns! {
        set [<$set $n>];
        $([<branch_ $op $n>](x: $class, y: $class, to: LABEL) (brcond ($op x y) to) => ([<J $cc>] ($flags x y) to);
          [<truth_ $op $n>](x: $class, y: $class) ($op x y) => ([<TRUTH_ $cc>] ($flags x y));
          [<long_ $op $n>](x: $class, y: $class, yes: GR32, no: GR32) (select ($op x y) yes no) => ([<CMOV $cc 32>] no yes ($flags x y));
          [<quad_ $op $n>](x: $class, y: $class, yes: GR64, no: GR64) (select ($op x y) yes no) => ([<CMOV $cc 64>] no yes ($flags x y));)+
        $($more)*
    }}};
}

macro_rules! integers {
    ($($n:literal $class:ident $test:ident $bit:ident;)+) => { paste! {$(uses! {
        INTEGERS $n $class;
        seteq E usub_flags; setult B usub_flags; setule BE usub_flags; setlt L  sub_flags; setle LE sub_flags;
        setne NE usub_flags; setuge AE usub_flags; setugt A usub_flags; setge GE sub_flags; setgt G  sub_flags;
        +
        [<branch_negative $n>](x: $class, to: LABEL) (brcond (setlt x 0) to)    => (JS ($test x x) to);
        [<branch_natural $n>](x: $class, to: LABEL)  (brcond (setgt x {-1}) to) => (JNS ($test x x) to);
        [<branch_not_below $n>](x: $class, to: LABEL) (brcond (setge x 0) to)   => (JNS ($test x x) to);
        [<branch_one $n>](x: $class, n: $class, to: LABEL)        (brcond (setne (and (srl x (mod_width n)) 1) 0) to) => (JB ($bit x n) to);
        [<branch_zero $n>](x: $class, n: $class, to: LABEL)       (brcond (seteq (and (srl x (mod_width n)) 1) 0) to) => (JAE ($bit x n) to);
        [<branch_member $n>](x: $class, n: $class, to: LABEL)     (brcond (setne (and (shl 1 (mod_width n)) x) 0) to) => (JB ($bit x n) to);
        [<branch_not_member $n>](x: $class, n: $class, to: LABEL) (brcond (seteq (and (shl 1 (mod_width n)) x) 0) to) => (JAE ($bit x n) to);

        [<unsigned $n>](x: $class, y: $class)          (usub_flags x y)                      => (sub_flags x y);
        [<test_zero $n>](x: $class)                    (sub_flags x 0)                       => ($test x x);
        [<test_both $n>](x: $class, y: $class)         (sub_flags (and x y) 0) if one_use()  => (logic_flags (and x y));
    })+}};
}

integers! {
    32 GR32 TEST32_RR BT32_RR;
    64 GR64 TEST64_RR BT64_RR;
}

macro_rules! floats {
    ($($n:literal $class:ident $compare:ident;)+) => { paste! {$(uses! {
        FLOATS $n $class;
        fsetogt A $compare; fsetoge AE $compare; fsetone NE $compare; fsetord NP $compare;
        fsetule BE $compare; fsetult B $compare; fsetueq E $compare; fsetuno P $compare;
        +
        [<branch_equal $n>](x: $class, y: $class, to: LABEL)   (brcond (fsetoeq x y) to) => (JE_AND_NP ($compare x y) to);
        [<branch_unequal $n>](x: $class, y: $class, to: LABEL) (brcond (fsetune x y) to) => (JNE_OR_P ($compare x y) to);
        [<equal $n>](x: $class, y: $class)   (fsetoeq x y) => (AND64_RR (TRUTH_E ($compare x y)) (TRUTH_NP ($compare x y)));
        [<unequal $n>](x: $class, y: $class) (fsetune x y) => (OR64_RR (TRUTH_NE ($compare x y)) (TRUTH_P ($compare x y)));
    })+}};
}

floats! {
    32 FR32 UCOMISS;
    64 FR64 UCOMISD;
    80 FR80 UCOMI_80;
}

patterns! {
    set TRUTHS;
    branch(c: GR64, to: LABEL)          (brcond c to)     => (JNE (usub_flags c 0) to);
    long(c: GR64, yes: GR32, no: GR32)  (select c yes no) => (CMOVNE32 no yes (usub_flags c 0));
    quad(c: GR64, yes: GR64, no: GR64)  (select c yes no) => (CMOVNE64 no yes (usub_flags c 0));
}

/// Comparisons of the low bits of a register or of narrow memory, seen in both integer types.
macro_rules! narrow {
    ($($name:ident $class:ident $ty:ident $n:literal $narrow:ident $mask:literal;)+) => { paste! { patterns! {
        set COMPARISONS;
        extended(x: GR32) (usub_flags (zext.i64 x) 0) => (usub_flags x 0);
        $([<low_ $name>](x: $class, c: CONSTANT) (usub_flags (and x $mask) c) if holds(c & !$mask == 0) => ([<CMP $n _RI>] x c);
          [<lows_ $name>](x: $class, y: $class) (usub_flags (and x $mask) (and y $mask)) => ([<CMP $n _RR>] x y);
          [<low_against_ $name>](x: $class, y: $class) (usub_flags (and x $mask) y) if zero_bits(y, !$mask) => ([<CMP $n _RR>] x y);
          [<stored_ $name>](c: CONSTANT, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags (zextload.$narrow (@MEM b i s d)) (sext.$ty c)) if holds(c & !$mask == 0) => ([<CMP $n _MI>] b i s d c);
          [<stored_signed_ $name>](c: CONSTANT, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags (sextload.$narrow (@MEM b i s d)) (sext.$ty c)) if holds(c == i64::from(c as $narrow)) => ([<CMP $n _MI>] b i s d c);
          [<stored_against_ $name>](y: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags (zextload.$narrow (@MEM b i s d)) y) if zero_bits(y, !$mask) => ([<CMP $n _MR>] b i s d y);
          [<against_stored_ $name>](x: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags x (zextload.$narrow (@MEM b i s d))) if zero_bits(x, !$mask) => ([<CMP $n _RM>] x b i s d);
          [<stored_low_ $name>](y: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags (zextload.$narrow (@MEM b i s d)) (and y $mask)) => ([<CMP $n _MR>] b i s d y);
          [<stored_bits_ $name>](c: CONSTANT, b: BASE, i: INDEX, s: SCALE, d: SIMM32)
              (usub_flags (and.$ty (zextload.$narrow (@MEM b i s d)) c) 0) if holds(c & !$mask == 0) => ([<TEST $n _MI>] b i s d c);)+
    }}};
}

narrow! {
    byte      GR32 i32 8  i8  0xff;
    word      GR32 i32 16 i16 0xffff;
    wide_byte GR64 i64 8  i8  0xff;
    wide_word GR64 i64 16 i16 0xffff;
}
