//! From comparisons to the flags, and from the flags to branches, booleans and moves.
//!
//! A comparison that reads only the zero and carry flags asks for `usub_flags`, which an
//! instruction on bytes or words can give for wider values.

use dagsmith_desc::patterns;

use super::MEM;
use crate::instructions::*;
use crate::registers::*;
use crate::tables::family;

family! {
    // The four uses of the comparison `$operator`, which holds under the condition `$CC` after `$compare`.
    let $uses = for COMPARISONS {
        let $test = ($operator x y);
        let $flags = ($compare x y);
        [<branch_ $operator $bits>](x: $class, y: $class, to: LABEL) (brcond $test to) => ([<J $CC>] $flags to);
        [<truth_ $operator $bits>](x: $class, y: $class) $test => ([<TRUTH_ $CC>] $flags);
        [<long_ $operator $bits>](x: $class, y: $class, yes: GR32, no: GR32) (select $test yes no)
            => ([<CMOV $CC 32>] no yes $flags);
        [<quad_ $operator $bits>](x: $class, y: $class, yes: GR64, no: GR64) (select $test yes no)
            => ([<CMOV $CC 64>] no yes $flags);
    };

    patterns! {
        set INTEGERS;
        table COMPARISONS {
            operator  CC  compare;
            seteq     E   usub_flags;
            setult    B   usub_flags;
            setule    BE  usub_flags;
            setlt     L   sub_flags;
            setle     LE  sub_flags;
            setne     NE  usub_flags;
            setuge    AE  usub_flags;
            setugt    A   usub_flags;
            setge     GE  sub_flags;
            setgt     G   sub_flags;
        }
        for SIZES[32 64] {
            $uses

            let $itself = ([<TEST $bits _RR>] x x);
            [<branch_negative $bits>](x: $class, to: LABEL)  (brcond (setlt x 0) to)    => (JS $itself to);
            [<branch_natural $bits>](x: $class, to: LABEL)   (brcond (setgt x {-1}) to) => (JNS $itself to);
            [<branch_not_below $bits>](x: $class, to: LABEL) (brcond (setge x 0) to)    => (JNS $itself to);

            let $operands = x: $class, n: $class, to: LABEL;
            let $bit = (and (srl x (mod_width n)) 1);
            let $masked = (and (shl 1 (mod_width n)) x);
            let $tested = ([<BT $bits _RR>] x n);
            [<branch_one $bits>]($operands)        (brcond (setne $bit 0) to)    => (JB $tested to);
            [<branch_zero $bits>]($operands)       (brcond (seteq $bit 0) to)    => (JAE $tested to);
            [<branch_member $bits>]($operands)     (brcond (setne $masked 0) to) => (JB $tested to);
            [<branch_not_member $bits>]($operands) (brcond (seteq $masked 0) to) => (JAE $tested to);

            [<unsigned $bits>](x: $class, y: $class)  (usub_flags x y)                     => (sub_flags x y);
            [<test_zero $bits>](x: $class)            (sub_flags x 0)                      => $itself;
            [<test_both $bits>](x: $class, y: $class) (sub_flags (and x y) 0) if one_use() => (logic_flags (and x y));
        }
    }

    patterns! {
        set FLOAT_COMPARISONS;
        table FORMATS {
            bits  class  compare;
            _v32  FR32   VUCOMISS;
            _v64  FR64   VUCOMISD;
            32    FR32   UCOMISS;
            64    FR64   UCOMISD;
            80    RFP80  UCOMI_FP;
        }
        table COMPARISONS {
            operator  CC;
            fsetogt   A;
            fsetoge   AE;
            fsetone   NE;
            fsetord   NP;
            fsetule   BE;
            fsetult   B;
            fsetueq   E;
            fsetuno   P;
        }
        for FORMATS {
            $uses

            // Equality takes two conditions, since unordered floats set the zero flag too.
            let $floats = x: $class, y: $class;
            let $flags = ($compare x y);
            [<branch_equal $bits>]($floats, to: LABEL)   (brcond (fsetoeq x y) to) => (JE_AND_NP $flags to);
            [<branch_unequal $bits>]($floats, to: LABEL) (brcond (fsetune x y) to) => (JNE_OR_P $flags to);
            [<equal $bits>]($floats)   (fsetoeq x y) => (AND64_RR (TRUTH_E $flags) (TRUTH_NP $flags));
            [<unequal $bits>]($floats) (fsetune x y) => (OR64_RR (TRUTH_NE $flags) (TRUTH_P $flags));
        }
    }
}

patterns! {
    set BOOLEANS;
    branch(c: GR64, to: LABEL)          (brcond c to)     => (JNE (usub_flags c 0) to);
    long(c: GR64, yes: GR32, no: GR32)  (select c yes no) => (CMOVNE32 no yes (usub_flags c 0));
    quad(c: GR64, yes: GR64, no: GR64)  (select c yes no) => (CMOVNE64 no yes (usub_flags c 0));
}

family! { patterns! {
    set NARROW_COMPARISONS;
    extended(x: GR32) (usub_flags (zext.i64 x) 0) => (usub_flags x 0);

    // The low `bits` bits of a register, or memory of that size, as a value of the legal type `ty`.
    table VIEWS {
        name       class  ty   bits  narrow  mask;
        byte       GR32   i32  8     i8      0xff;
        word       GR32   i32  16    i16     0xffff;
        wide_byte  GR64   i64  8     i8      0xff;
        wide_word  GR64   i64  16    i16     0xffff;
    }
    let $stored = (zextload.$narrow $at);
    let $is_narrow = holds(c & !$mask == 0);
    for VIEWS {
        [<low_ $name>](x: $class, c: CONSTANT) (usub_flags (and x $mask) c) if $is_narrow
            => ([<CMP $bits _RI>] x c);
        [<lows_ $name>](x: $class, y: $class) (usub_flags (and x $mask) (and y $mask))
            => ([<CMP $bits _RR>] x y);
        [<low_against_ $name>](x: $class, y: $class) (usub_flags (and x $mask) y) if zero_bits(y, !$mask)
            => ([<CMP $bits _RR>] x y);
        [<stored_ $name>](c: CONSTANT, $address) (usub_flags $stored (sext.$ty c)) if $is_narrow
            => ([<CMP $bits _MI>] b i s d c);
        [<stored_signed_ $name>](c: CONSTANT, $address) (usub_flags (sextload.$narrow $at) (sext.$ty c))
            if holds(c == i64::from(c as $narrow)) => ([<CMP $bits _MI>] b i s d c);
        [<stored_against_ $name>](y: $class, $address) (usub_flags $stored y) if zero_bits(y, !$mask)
            => ([<CMP $bits _MR>] b i s d y);
        [<against_stored_ $name>](x: $class, $address) (usub_flags x $stored) if zero_bits(x, !$mask)
            => ([<CMP $bits _RM>] x b i s d);
        [<stored_low_ $name>](y: $class, $address) (usub_flags $stored (and y $mask))
            => ([<CMP $bits _MR>] b i s d y);
        [<stored_bits_ $name>](c: CONSTANT, $address) (usub_flags (and.$ty $stored c) 0) if $is_narrow
            => ([<TEST $bits _MI>] b i s d c);
    }
}}
