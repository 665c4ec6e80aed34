//! Sums, logic, comparisons, products and quotients, in each size.
//!
//! The instructions that write part of a register are there for assembly, and are opaque.

use dagsmith_desc::conditions::CARRY;
use dagsmith_desc::{instructions, paste};

use super::how::*;
use super::*;
use crate::patterns::MEM;
use crate::registers::*;

/// `cmp` and `test`. `$reg` and `$rm` are the flags for an operand in those fields, and `$x` and
/// `$y` the bits of them that count.
macro_rules! compares {
    ($($n:literal $ty:ident $class:ident $imm:ident $reg:ident $rm:ident $only:ident $wide:literal $cmp:literal $test:literal $x:tt $y:tt;)+) => { paste! {$(
        instructions! {
            set [<COMPARES $n>];
            form [<Compare $n>]: R (rm: $class, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, %{rm}" [how = either($reg, $rm)] {
                [<CMP $n _RR>]  $cmp  [op = 0x38 | $wide] { f = (sub_flags $x $y) }
                [<TEST $n _RR>] $test [op = 0x84 | $wide] { f = (logic_flags (and $x $y)) }
            }
            form [<CompareNumber $n>]: R (rm: $class, imm: $imm) -> (f: FLAGS @ EFLAGS) "${imm}, %{rm}" [how = $rm] {
                [<CMP $n _RI>]  $cmp  [op = 0x80 | $wide, reg = 7] { f = (sub_flags $x imm) }
                [<TEST $n _RI>] $test [op = 0xf6 | $wide, reg = 0] { f = (logic_flags (and $x imm)) }
            }
            form [<CompareLoad $n>]: M (reg: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (f: FLAGS @ EFLAGS) "{@}, %{reg}" [how = $reg] {
                [<CMP $n _RM>]  $cmp  [op = 0x3a | $wide] { f = (sub_flags $y (load.$ty (@MEM b i s d))) }
            }
            form [<CompareMemory $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, {@}" [how = $reg] {
                [<CMP $n _MR>]  $cmp  [op = 0x38 | $wide] { f = (sub_flags (load.$ty (@MEM b i s d)) $y) }
                [<TEST $n _MR>] $test [op = 0x84 | $wide] { f = (logic_flags (and (load.$ty (@MEM b i s d)) $y)) }
            }
            form [<CompareMemoryNumber $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: $imm) -> (f: FLAGS @ EFLAGS) "${imm}, {@}" [how = $only] {
                [<CMP $n _MI>]  $cmp  [op = 0x80 | $wide, reg = 7] { f = (sub_flags (load.$ty (@MEM b i s d)) imm) }
                [<TEST $n _MI>] $test [op = 0xf6 | $wide, reg = 0] { f = (logic_flags (and (load.$ty (@MEM b i s d)) imm)) }
            }
        }
    )+}};
}

/// The flags of an instruction with a register in both fields.
pub(super) const fn either(reg: u64, rm: u64) -> u64 {
    reg | rm
}

compares! {
    8  i8  GR8  IMM8   BYTE_REG BYTE_RM L 0 "cmpb" "testb" (trunc.i8 rm)  (trunc.i8 reg);
    16 i16 GR16 IMM16  W        W       W 1 "cmpw" "testw" (trunc.i16 rm) (trunc.i16 reg);
    32 i32 GR32 IMM32  L        L       L 1 "cmpl" "testl" rm             reg;
    64 i64 GR64 SIMM32 Q        Q       Q 1 "cmpq" "testq" rm             reg;
}

/// Sums and logic on whole registers.
macro_rules! in_registers {
    ($($n:literal $ty:ident $class:ident $imm:ident $how:ident $add:literal $or:literal $and:literal $sub:literal $xor:literal $neg:literal $not:literal;)+) => { paste! {$(
        instructions! {
            set [<ARITHMETIC $n>];
            form [<Binary $n>]: R (rm: $class, reg: $class) -> (out: $class = rm, f: FLAGS @ EFLAGS) "%{reg}, %{rm}" [how = $how] {
                [<ADD $n _RR>] $add [op = 0x01] { out = (add rm reg); f = (add_flags rm reg) }
                [<OR $n _RR>]  $or  [op = 0x09] { out = (or rm reg); f = (logic_flags (or rm reg)) }
                [<AND $n _RR>] $and [op = 0x21] { out = (and rm reg); f = (logic_flags (and rm reg)) }
                [<SUB $n _RR>] $sub [op = 0x29] { out = (sub rm reg); f = (sub_flags rm reg) }
                [<XOR $n _RR>] $xor [op = 0x31] { out = (xor rm reg); f = (logic_flags (xor rm reg)) }
            }
            form [<BinaryNumber $n>]: R (rm: $class, imm: $imm) -> (out: $class = rm, f: FLAGS @ EFLAGS) "${imm}, %{rm}" [how = $how, op = 0x81] {
                [<ADD $n _RI>] $add [reg = 0] { out = (add rm imm); f = (add_flags rm imm) }
                [<OR $n _RI>]  $or  [reg = 1] { out = (or rm imm); f = (logic_flags (or rm imm)) }
                [<AND $n _RI>] $and [reg = 4] { out = (and rm imm); f = (logic_flags (and rm imm)) }
                [<SUB $n _RI>] $sub [reg = 5] { out = (sub rm imm); f = (sub_flags rm imm) }
                [<XOR $n _RI>] $xor [reg = 6] { out = (xor rm imm); f = (logic_flags (xor rm imm)) }
            }
            form [<BinaryLoad $n>]: M (reg: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (out: $class = reg, f: FLAGS @ EFLAGS) "{@}, %{reg}" [how = $how] {
                [<ADD $n _RM>] $add [op = 0x03] { out = (add reg (load.$ty (@MEM b i s d))); f = (add_flags reg (load.$ty (@MEM b i s d))) }
                [<OR $n _RM>]  $or  [op = 0x0b] { out = (or reg (load.$ty (@MEM b i s d))); f = (logic_flags (or reg (load.$ty (@MEM b i s d)))) }
                [<AND $n _RM>] $and [op = 0x23] { out = (and reg (load.$ty (@MEM b i s d))); f = (logic_flags (and reg (load.$ty (@MEM b i s d)))) }
                [<SUB $n _RM>] $sub [op = 0x2b] { out = (sub reg (load.$ty (@MEM b i s d))); f = (sub_flags reg (load.$ty (@MEM b i s d))) }
                [<XOR $n _RM>] $xor [op = 0x33] { out = (xor reg (load.$ty (@MEM b i s d))); f = (logic_flags (xor reg (load.$ty (@MEM b i s d)))) }
            }
            form [<Negate $n>]: R (rm: $class) -> (out: $class = rm, f: FLAGS @ EFLAGS) "%{rm}" [how = $how, op = 0xf7] {
                [<NEG $n>] $neg [reg = 3] { out = (sub 0 rm); f = (sub_flags 0 rm) }
            }
            form [<Invert $n>]: R (rm: $class) -> (out: $class = rm) "%{rm}" [how = $how, op = 0xf7] {
                [<NOT $n>] $not [reg = 2] { out = (xor rm {-1}) }
            }
        }
    )+}};
}

in_registers! {
    32 i32 GR32 IMM32  L "addl" "orl" "andl" "subl" "xorl" "negl" "notl";
    64 i64 GR64 SIMM32 Q "addq" "orq" "andq" "subq" "xorq" "negq" "notq";
}

/// Sums and logic that read memory and write it back. `$load` reads it into a register of the type
/// `$held`, and `$y` is the bits of `reg` that count.
macro_rules! updates {
    ($($n:literal $ty:ident $held:ident $class:ident $imm:ident $reg:ident $only:ident $wide:literal $load:ident $y:tt
       $add:literal $or:literal $and:literal $sub:literal $xor:literal $inc:literal $dec:literal;)+) => { paste! {$(
        instructions! {
            set [<UPDATES $n>];
            form [<Update $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, {@}" [how = $reg] {
                [<ADD $n _MR>] $add [op = $wide] { (store.$ty (add.$held ($load.$ty (@MEM b i s d)) reg) (@MEM b i s d)); f = (add_flags (load.$ty (@MEM b i s d)) $y) }
                [<OR $n _MR>]  $or  [op = 0x08 | $wide] { (store.$ty (or.$held ($load.$ty (@MEM b i s d)) reg) (@MEM b i s d)); f = (logic_flags (or (load.$ty (@MEM b i s d)) $y)) }
                [<AND $n _MR>] $and [op = 0x20 | $wide] { (store.$ty (and.$held ($load.$ty (@MEM b i s d)) reg) (@MEM b i s d)); f = (logic_flags (and (load.$ty (@MEM b i s d)) $y)) }
                [<SUB $n _MR>] $sub [op = 0x28 | $wide] { (store.$ty (sub.$held ($load.$ty (@MEM b i s d)) reg) (@MEM b i s d)); f = (sub_flags (load.$ty (@MEM b i s d)) $y) }
                [<XOR $n _MR>] $xor [op = 0x30 | $wide] { (store.$ty (xor.$held ($load.$ty (@MEM b i s d)) reg) (@MEM b i s d)); f = (logic_flags (xor (load.$ty (@MEM b i s d)) $y)) }
            }
            form [<UpdateNumber $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: $imm) -> (f: FLAGS @ EFLAGS) "${imm}, {@}" [how = $only, op = 0x80 | $wide] {
                [<ADD $n _MI>] $add [reg = 0] { (store.$ty (add.$held ($load.$ty (@MEM b i s d)) imm) (@MEM b i s d)); f = (add_flags (load.$ty (@MEM b i s d)) imm) }
                [<OR $n _MI>]  $or  [reg = 1] { (store.$ty (or.$held ($load.$ty (@MEM b i s d)) imm) (@MEM b i s d)); f = (logic_flags (or (load.$ty (@MEM b i s d)) imm)) }
                [<AND $n _MI>] $and [reg = 4] { (store.$ty (and.$held ($load.$ty (@MEM b i s d)) imm) (@MEM b i s d)); f = (logic_flags (and (load.$ty (@MEM b i s d)) imm)) }
                [<SUB $n _MI>] $sub [reg = 5] { (store.$ty (sub.$held ($load.$ty (@MEM b i s d)) imm) (@MEM b i s d)); f = (sub_flags (load.$ty (@MEM b i s d)) imm) }
                [<XOR $n _MI>] $xor [reg = 6] { (store.$ty (xor.$held ($load.$ty (@MEM b i s d)) imm) (@MEM b i s d)); f = (logic_flags (xor (load.$ty (@MEM b i s d)) imm)) }
            }
            form [<StepMemory $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32) "{@}" [how = $only, op = 0xfe | $wide] {
                [<INC $n _M>] $inc [reg = 0] {}
                [<DEC $n _M>] $dec [reg = 1] {}
            }
        }
    )+}};
}

updates! {
    8  i8  i32 GR8  IMM8   BYTE_REG L 0 zextload (trunc.i8 reg)  "addb" "orb" "andb" "subb" "xorb" "incb" "decb";
    16 i16 i32 GR16 IMM16  W        W 1 zextload (trunc.i16 reg) "addw" "orw" "andw" "subw" "xorw" "incw" "decw";
    32 i32 i32 GR32 IMM32  L        L 1 load     reg             "addl" "orl" "andl" "subl" "xorl" "incl" "decl";
    64 i64 i64 GR64 SIMM32 Q        Q 1 load     reg             "addq" "orq" "andq" "subq" "xorq" "incq" "decq";
}

/// What only assembly uses: binary operators and unary ones, each with its number in opcodes.
macro_rules! opaque {
    ($($set:ident $n:literal $class:ident $imm:ident $reg:ident $rm:ident $wide:literal
       [$($name:ident $text:literal $number:literal),+] [$($unary:ident $word:literal $opcode:literal $digit:literal),+];)+) => { paste! {$(
        instructions! {
            set [<$set $n>];
            form [<Opaque $n>]: R (rm: $class, reg: $class) "%{reg}, %{rm}" [how = either($reg, $rm)] {
                $([<$name $n _RR>] $text [op = $number << 3 | $wide] {})+
            }
            form [<OpaqueNumber $n>]: R (rm: $class, imm: $imm) "${imm}, %{rm}" [how = $rm, op = 0x80 | $wide] {
                $([<$name $n _RI>] $text [reg = $number] {})+
            }
            form [<OpaqueLoad $n>]: M (reg: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32) "{@}, %{reg}" [how = $reg] {
                $([<$name $n _RM>] $text [op = $number << 3 | 2 | $wide] {})+
            }
            form [<OpaqueUnary $n>]: R (rm: $class) "%{rm}" [how = $rm] {
                $([<$unary $n>] $word [op = $opcode | $wide, reg = $digit] {})+
            }
        }
    )+}};
}

opaque! {
    NARROW 8 GR8 IMM8 BYTE_REG BYTE_RM 0
        [ADD "addb" 0, OR "orb" 1, ADC "adcb" 2, SBB "sbbb" 3, AND "andb" 4, SUB "subb" 5, XOR "xorb" 6]
        [INC "incb" 0xfe 0, DEC "decb" 0xfe 1, NOT "notb" 0xf6 2, NEG "negb" 0xf6 3];
    NARROW 16 GR16 IMM16 W W 1
        [ADD "addw" 0, OR "orw" 1, ADC "adcw" 2, SBB "sbbw" 3, AND "andw" 4, SUB "subw" 5, XOR "xorw" 6]
        [INC "incw" 0xfe 0, DEC "decw" 0xfe 1, NOT "notw" 0xf6 2, NEG "negw" 0xf6 3];
    CARRIES 32 GR32 IMM32 L L 1
        [ADC "adcl" 2, SBB "sbbl" 3] [INC "incl" 0xfe 0, DEC "decl" 0xfe 1, MUL "mull" 0xf6 4, IMUL "imull" 0xf6 5];
    CARRIES 64 GR64 SIMM32 Q Q 1
        [ADC "adcq" 2, SBB "sbbq" 3] [INC "incq" 0xfe 0, DEC "decq" 0xfe 1];
}

// Sums of two words each. The first rows give meaning to opaque ones above, and the decoder finds
// them first. With the carry set, a sum is the difference from the complement.
instructions! {
    set DOUBLE_WORDS;
    form Carrying: R (rm: GR64, reg: GR64, f: FLAGS @ EFLAGS) -> (out: GR64 = rm, next: FLAGS @ EFLAGS) "%{reg}, %{rm}" [how = Q] {
        ADD_CARRY "adcq" [op = 0x11] {
            out = (add (add rm reg) (flags_hold f {CARRY}));
            next = (select (flags_hold f {CARRY}) (xor (sub_flags rm (xor reg {-1})) 2) (add_flags rm reg))
        }
        SUB_BORROW "sbbq" [op = 0x19] {
            out = (sub (sub rm reg) (flags_hold f {CARRY}));
            next = (select (flags_hold f {CARRY}) (xor (add_flags rm (xor reg {-1})) 2) (sub_flags rm reg))
        }
    }
    form CarryingNumber: R (rm: GR64, imm: SIMM32, f: FLAGS @ EFLAGS) -> (out: GR64 = rm, next: FLAGS @ EFLAGS) "${imm}, %{rm}" [how = Q, op = 0x81] {
        ADD_CARRY_RI "adcq" [reg = 2] {
            out = (add (add rm imm) (flags_hold f {CARRY}));
            next = (select (flags_hold f {CARRY}) (xor (sub_flags rm (xor imm {-1})) 2) (add_flags rm imm))
        }
        SUB_BORROW_RI "sbbq" [reg = 3] {
            out = (sub (sub rm imm) (flags_hold f {CARRY}));
            next = (select (flags_hold f {CARRY}) (xor (add_flags rm (xor imm {-1})) 2) (sub_flags rm imm))
        }
    }
    form Double: pseudo (x: GR64, y: GR64, p: GR64, q: GR64) -> (#[early] low: GR64 = x, high: GR64 = p) "" [] clobbers [EFLAGS] {
        ADD_DOUBLE "" [] { low = (add x y); high = (add (add p q) (setult (add x y) x)) }
            => (ADD64_RR low [EFLAGS] x y), (ADD_CARRY high [EFLAGS] p q [EFLAGS]);
        SUB_DOUBLE "" [] { low = (sub x y); high = (sub (sub p q) (setult x y)) }
            => (SUB64_RR low [EFLAGS] x y), (SUB_BORROW high [EFLAGS] p q [EFLAGS]);
    }
    form DoubleSingle: pseudo (x: GR64, y: GR64, p: GR64) -> (#[early] low: GR64 = x, high: GR64 = p) "" [] clobbers [EFLAGS] {
        ADD_TO_DOUBLE "" [] { low = (add x y); high = (add p (setult (add x y) x)) }
            => (ADD64_RR low [EFLAGS] x y), (ADD_CARRY_RI high [EFLAGS] p 0 [EFLAGS]);
        SUB_FROM_DOUBLE "" [] { low = (sub x y); high = (sub p (setult x y)) }
            => (SUB64_RR low [EFLAGS] x y), (SUB_BORROW_RI high [EFLAGS] p 0 [EFLAGS]);
    }
}

/// Products and quotients. A division faults on what its semantics give a value for.
macro_rules! products {
    ($($n:literal $ty:ident $class:ident $imm:ident $how:ident $imul:literal $div:literal $idiv:literal $spread:literal
       [$($full:ident $text:literal $digit:literal $high:ident),*];)+) => { paste! {$(
        instructions! {
            set [<PRODUCTS $n>];
            form [<Multiply $n>]: R (reg: $class, rm: $class) -> (out: $class = reg) "%{rm}, %{reg}" [how = $how] clobbers [EFLAGS] {
                [<IMUL $n _RR>] $imul [op = 0x0faf] { out = (mul reg rm) }
            }
            form [<MultiplyLoad $n>]: M (reg: $class, b: BASE, i: INDEX, s: SCALE, d: SIMM32) -> (out: $class = reg) "{@}, %{reg}" [how = $how] clobbers [EFLAGS] {
                [<IMUL $n _RM>] $imul [op = 0x0faf] { out = (mul reg (load.$ty (@MEM b i s d))) }
            }
            form [<MultiplyNumber $n>]: R (rm: $class, imm: $imm) -> (reg: $class) "${imm}, %{rm}, %{reg}" [how = $how] clobbers [EFLAGS] {
                [<IMUL $n _RRI>] $imul [op = 0x69] { reg = (mul rm imm) }
            }
            form [<MultiplyLoadNumber $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, imm: $imm) -> (reg: $class) "${imm}, {@}, %{reg}" [how = $how] clobbers [EFLAGS] {
                [<IMUL $n _RMI>] $imul [op = 0x69] { reg = (mul (load.$ty (@MEM b i s d)) imm) }
            }
            $(form [<Full $full>]: R (x: $class @ RAX, rm: $class) -> (low: $class @ RAX, high: $class @ RDX) "%{rm}" [how = $how, op = 0xf7] clobbers [EFLAGS] {
                $full $text [reg = $digit] { low = (mul x rm); high = ($high x rm) }
            })*
            form [<Spread $n>]: R (x: $class @ RAX) -> (sign: $class @ RDX) "" [how = $how | BARE, reg = 0, rm = 0] {
                [<SPREAD $n>] $spread [op = 0x99] { sign = (mulhs x 1) }
            }
            form [<Divide $n>]: R (high: $class @ RDX, low: $class @ RAX, rm: $class) -> (quotient: $class @ RAX, rest: $class @ RDX)
                    "%{rm}" [how = $how, op = 0xf7] clobbers [EFLAGS] {
                [<DIV $n>]  $div  [reg = 6] effects [MAY_TRAP] { quotient = (udiv_pair high low rm); rest = (urem_pair high low rm) }
                [<IDIV $n>] $idiv [reg = 7] effects [MAY_TRAP] { quotient = (sdiv_pair high low rm); rest = (srem_pair high low rm) }
            }
            form [<DivideWord $n>]: pseudo (x: $class @ RAX, y: $class) -> (quotient: $class @ RAX, #[early] rest: $class @ RDX) "" [] clobbers [EFLAGS] {
                [<UDIV $n>] "" [] effects [MAY_TRAP] { quotient = (udiv x y); rest = (urem x y) }
                    => (XOR32_RR rest [EFLAGS] rest rest), ([<DIV $n>] quotient rest rest x y);
                [<SDIV $n>] "" [] effects [MAY_TRAP] { quotient = (sdiv x y); rest = (srem x y) }
                    => ([<SPREAD $n>] rest x), ([<IDIV $n>] quotient rest rest x y);
            }
        }
    )+}};
}

products! {
    32 i32 GR32 IMM32  L "imull" "divl" "idivl" "cltd" [];
    64 i64 GR64 SIMM32 Q "imulq" "divq" "idivq" "cqto" [MUL64 "mulq" 4 mulhu, IMUL64 "imulq" 5 mulhs];
}
