//! Sums, logic, comparisons, products and quotients, in each size.
//!
//! The instructions that write part of a register are there for assembly, and are opaque.

use dagsmith_desc::conditions::CARRY;
use dagsmith_desc::{double_word_sums, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set COMPARES;
    for SIZES {
        form [<Compare $bits>]: R (rm: $class, reg: $class) -> (f: FLAGS @ EFLAGS)
                "%{reg}, %{rm}" [how = $how_reg | $how_rm] {
            [<CMP $bits _RR>]  "cmp$suffix"  [op = 0x38 | $w] { f = (sub_flags $rm $reg) }
            [<TEST $bits _RR>] "test$suffix" [op = 0x84 | $w] { f = (logic_flags (and $rm $reg)) }
        }
        form [<CompareNumber $bits>]: R (rm: $class, imm: $imm) -> (f: FLAGS @ EFLAGS)
                "${imm}, %{rm}" [how = $how_rm] {
            [<CMP $bits _RI>]  "cmp$suffix"  [op = 0x80 | $w, reg = 7] { f = (sub_flags $rm imm) }
            [<TEST $bits _RI>] "test$suffix" [op = 0xf6 | $w, reg = 0] { f = (logic_flags (and $rm imm)) }
        }
        form [<CompareLoad $bits>]: M (reg: $class, $address) -> (f: FLAGS @ EFLAGS) "{@}, %{reg}" [how = $how_reg] {
            [<CMP $bits _RM>]  "cmp$suffix"  [op = 0x3a | $w] { f = (sub_flags $reg $loaded) }
        }
        form [<CompareMemory $bits>]: M ($address, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, {@}" [how = $how_reg] {
            [<CMP $bits _MR>]  "cmp$suffix"  [op = 0x38 | $w] { f = (sub_flags $loaded $reg) }
            [<TEST $bits _MR>] "test$suffix" [op = 0x84 | $w] { f = (logic_flags (and $loaded $reg)) }
        }
        form [<CompareMemoryNumber $bits>]: M ($address, imm: $imm) -> (f: FLAGS @ EFLAGS) "${imm}, {@}" [how = $how] {
            [<CMP $bits _MI>]  "cmp$suffix"  [op = 0x80 | $w, reg = 7] { f = (sub_flags $loaded imm) }
            [<TEST $bits _MI>] "test$suffix" [op = 0xf6 | $w, reg = 0] { f = (logic_flags (and $loaded imm)) }
        }
    }
}}

family! {
    // The binary operators. `digit` is bits 3 to 5 of the opcode, or with an immediate the field
    // `reg`. `flags` are those of the operands `$x` and `$y`.
    table OPERATORS {
        OP   op     digit  operator  flags;
        ADD  "add"  0      add       (add_flags $x $y);
        OR   "or"   1      or        (logic_flags (or $x $y));
        ADC  "adc"  2      []        [];
        SBB  "sbb"  3      []        [];
        AND  "and"  4      and       (logic_flags (and $x $y));
        SUB  "sub"  5      sub       (sub_flags $x $y);
        XOR  "xor"  6      xor       (logic_flags (xor $x $y));
    }
    let $without_carry = ADD OR AND SUB XOR;

    instructions! {
        set ARITHMETIC;
        let $in_register = out = ($operator $x $y);
        for SIZES[32 64] {
            form [<Binary $bits>]: R (rm: $class, reg: $class) -> (out: $class = rm, f: FLAGS @ EFLAGS)
                    "%{reg}, %{rm}" [how = $how] {
                let $x = rm;
                let $y = reg;
                for OPERATORS[$without_carry] {
                    [<$OP $bits _RR>] "$op$suffix" [op = $digit << 3 | 1] { $in_register; f = $flags }
                }
            }
            form [<BinaryNumber $bits>]: R (rm: $class, imm: $imm) -> (out: $class = rm, f: FLAGS @ EFLAGS)
                    "${imm}, %{rm}" [how = $how, op = 0x81] {
                let $x = rm;
                let $y = imm;
                for OPERATORS[$without_carry] {
                    [<$OP $bits _RI>] "$op$suffix" [reg = $digit] { $in_register; f = $flags }
                }
            }
            form [<BinaryLoad $bits>]: M (reg: $class, $address) -> (out: $class = reg, f: FLAGS @ EFLAGS)
                    "{@}, %{reg}" [how = $how] {
                let $x = reg;
                let $y = $loaded;
                for OPERATORS[$without_carry] {
                    [<$OP $bits _RM>] "$op$suffix" [op = $digit << 3 | 3] { $in_register; f = $flags }
                }
            }
            form [<Negate $bits>]: R (rm: $class) -> (out: $class = rm, f: FLAGS @ EFLAGS) "%{rm}" [how = $how] {
                [<NEG $bits>] "neg$suffix" [op = 0xf7, reg = 3] { out = (sub 0 rm); f = (sub_flags 0 rm) }
            }
            form [<Invert $bits>]: R (rm: $class) -> (out: $class = rm) "%{rm}" [how = $how] {
                [<NOT $bits>] "not$suffix" [op = 0xf7, reg = 2] { out = (xor rm {-1}) }
            }
        }
    }

    // The legal type in which a DAG computes on memory of each size, and how it reads that memory.
    table PROMOTIONS {
        bits  legal  load;
        8     i32    zextload;
        16    i32    zextload;
        32    i32    load;
        64    i64    load;
    }
    instructions! {
        set UPDATES;
        let $x = $loaded;
        for SIZES { for PROMOTIONS[$bits] {
            form [<Update $bits>]: M ($address, reg: $class) -> (f: FLAGS @ EFLAGS) "%{reg}, {@}" [how = $how_reg] {
                let $y = $reg;
                for OPERATORS[$without_carry] {
                    [<$OP $bits _MR>] "$op$suffix" [op = $digit << 3 | $w]
                        { (store.$ty ($operator.$legal ($load.$ty $at) reg) $at); f = $flags }
                }
            }
            form [<UpdateNumber $bits>]: M ($address, imm: $imm) -> (f: FLAGS @ EFLAGS) "${imm}, {@}" [how = $how] {
                let $y = imm;
                for OPERATORS[$without_carry] {
                    [<$OP $bits _MI>] "$op$suffix" [op = 0x80 | $w, reg = $digit]
                        { (store.$ty ($operator.$legal ($load.$ty $at) imm) $at); f = $flags }
                }
            }
            form [<StepMemory $bits>]: M ($address) "{@}" [how = $how, op = 0xfe | $w] {
                [<INC $bits _M>] "inc$suffix" [reg = 0] {}
                [<DEC $bits _M>] "dec$suffix" [reg = 1] {}
            }
        }}
    }

    table UNARY_OPERATORS {
        OP    op      opcode  digit;
        INC   "inc"   0xfe    0;
        DEC   "dec"   0xfe    1;
        NOT   "not"   0xf6    2;
        NEG   "neg"   0xf6    3;
        MUL   "mul"   0xf6    4;
        IMUL  "imul"  0xf6    5;
    }
    // The operators that have no row with semantics in each size: on registers, on memory, and unary.
    table ASSEMBLY_ONLY {
        bits  on_registers                  on_memory                     unary;
        8     [ADD OR ADC SBB AND SUB XOR]  [ADD OR ADC SBB AND SUB XOR]  [INC DEC NOT NEG];
        16    [ADD OR ADC SBB AND SUB XOR]  [ADD OR ADC SBB AND SUB XOR]  [INC DEC NOT NEG];
        32    [ADC SBB]                     [ADC SBB]                     [INC DEC MUL IMUL];
        64    []                            [ADC SBB]                     [INC DEC];
    }
    instructions! {
        set OPAQUE_ARITHMETIC;
        for SIZES[8 16 32] { for ASSEMBLY_ONLY[$bits] {
            form [<Opaque $bits>]: R (rm: $class, reg: $class) "%{reg}, %{rm}" [how = $how_reg | $how_rm] {
                for OPERATORS[$on_registers] { [<$OP $bits _RR>] "$op$suffix" [op = $digit << 3 | $w] {} }
            }
            form [<OpaqueNumber $bits>]: R (rm: $class, imm: $imm) "${imm}, %{rm}" [how = $how_rm, op = 0x80 | $w] {
                for OPERATORS[$on_registers] { [<$OP $bits _RI>] "$op$suffix" [reg = $digit] {} }
            }
        }}
        for SIZES { for ASSEMBLY_ONLY[$bits] {
            form [<OpaqueLoad $bits>]: M (reg: $class, $address) "{@}, %{reg}" [how = $how_reg] {
                for OPERATORS[$on_memory] { [<$OP $bits _RM>] "$op$suffix" [op = $digit << 3 | 2 | $w] {} }
            }
            form [<OpaqueUnary $bits>]: R (rm: $class) "%{rm}" [how = $how_rm] {
                for UNARY_OPERATORS[$unary] { [<$OP $bits>] "$op$suffix" [op = $opcode | $w, reg = $digit] {} }
            }
        }}
    }
}

// With the carry set, a sum has the flags of the difference from the complement, but for the carry itself.
family! { instructions! {
    set CARRIES;
    let $carry = (flags_hold f {CARRY});
    let $sum_flags = (select $carry (xor (sub_flags rm (xor $y {-1})) 2) (add_flags rm $y));
    let $difference_flags = (select $carry (xor (add_flags rm (xor $y {-1})) 2) (sub_flags rm $y));
    form Carrying: R (rm: GR64, reg: GR64, f: FLAGS @ EFLAGS) -> (out: GR64 = rm, next: FLAGS @ EFLAGS)
            "%{reg}, %{rm}" [how = Q] {
        let $y = reg;
        ADD_CARRY     "adcq" [op = 0x11] { out = (add (add rm reg) $carry); next = $sum_flags }
        SUB_BORROW    "sbbq" [op = 0x19] { out = (sub (sub rm reg) $carry); next = $difference_flags }
    }
    form CarryingNumber: R (rm: GR64, imm: SIMM32, f: FLAGS @ EFLAGS) -> (out: GR64 = rm, next: FLAGS @ EFLAGS)
            "${imm}, %{rm}" [how = Q, op = 0x81] {
        let $y = imm;
        ADD_CARRY_RI  "adcq" [reg = 2]   { out = (add (add rm imm) $carry); next = $sum_flags }
        SUB_BORROW_RI "sbbq" [reg = 3]   { out = (sub (sub rm imm) $carry); next = $difference_flags }
    }
}}

double_word_sums! {
    set DOUBLE_WORDS: GR64 -> (#[early] low: GR64 = x, high: GR64 = p) clobbers [EFLAGS];
    ADD_DOUBLE      => (ADD64_RR low [EFLAGS] x y), (ADD_CARRY high [EFLAGS] p q [EFLAGS]);
    SUB_DOUBLE      => (SUB64_RR low [EFLAGS] x y), (SUB_BORROW high [EFLAGS] p q [EFLAGS]);
    ADD_TO_DOUBLE   => (ADD64_RR low [EFLAGS] x y), (ADD_CARRY_RI high [EFLAGS] p 0 [EFLAGS]);
    SUB_FROM_DOUBLE => (SUB64_RR low [EFLAGS] x y), (SUB_BORROW_RI high [EFLAGS] p 0 [EFLAGS]);
}

// A division faults on operands for which its semantics give a value.
family! { instructions! {
    set PRODUCTS;
    // What fills `RDX` with the sign of `RAX`.
    table SPREADS {
        bits  spread;
        32    "cltd";
        64    "cqto";
    }
    for SIZES[32 64] {
        form [<Multiply $bits>]: R (reg: $class, rm: $class) -> (out: $class = reg)
                "%{rm}, %{reg}" [how = $how] clobbers [EFLAGS] {
            [<IMUL $bits _RR>]  "imul$suffix" [op = 0x0faf] { out = (mul reg rm) }
        }
        form [<MultiplyLoad $bits>]: M (reg: $class, $address) -> (out: $class = reg)
                "{@}, %{reg}" [how = $how] clobbers [EFLAGS] {
            [<IMUL $bits _RM>]  "imul$suffix" [op = 0x0faf] { out = (mul reg $loaded) }
        }
        form [<MultiplyNumber $bits>]: R (rm: $class, imm: $imm) -> (reg: $class)
                "${imm}, %{rm}, %{reg}" [how = $how] clobbers [EFLAGS] {
            [<IMUL $bits _RRI>] "imul$suffix" [op = 0x69] { reg = (mul rm imm) }
        }
        form [<MultiplyLoadNumber $bits>]: M ($address, imm: $imm) -> (reg: $class)
                "${imm}, {@}, %{reg}" [how = $how] clobbers [EFLAGS] {
            [<IMUL $bits _RMI>] "imul$suffix" [op = 0x69] { reg = (mul $loaded imm) }
        }
    }
    form FullProduct: R (x: GR64 @ RAX, rm: GR64) -> (low: GR64 @ RAX, high: GR64 @ RDX)
            "%{rm}" [how = Q, op = 0xf7] clobbers [EFLAGS] {
        MUL64  "mulq"  [reg = 4] { low = (mul x rm); high = (mulhu x rm) }
        IMUL64 "imulq" [reg = 5] { low = (mul x rm); high = (mulhs x rm) }
    }
    for SIZES[32 64] { for SPREADS[$bits] {
        form [<Spread $bits>]: R (x: $class @ RAX) -> (sign: $class @ RDX) "" [how = $how | BARE, reg = 0, rm = 0] {
            [<SPREAD $bits>] $spread [op = 0x99] { sign = (mulhs x 1) }
        }
        form [<Divide $bits>]: R (high: $class @ RDX, low: $class @ RAX, rm: $class)
                -> (quotient: $class @ RAX, rest: $class @ RDX) "%{rm}" [how = $how, op = 0xf7] clobbers [EFLAGS] {
            [<DIV $bits>] "div$suffix" [reg = 6] effects [MAY_TRAP]
                { quotient = (udiv_pair high low rm); rest = (urem_pair high low rm) }
            [<IDIV $bits>] "idiv$suffix" [reg = 7] effects [MAY_TRAP]
                { quotient = (sdiv_pair high low rm); rest = (srem_pair high low rm) }
        }
        form [<DivideWord $bits>]: pseudo (x: $class @ RAX, y: $class)
                -> (quotient: $class @ RAX, #[early] rest: $class @ RDX) "" [] clobbers [EFLAGS] {
            [<UDIV $bits>] "" [] effects [MAY_TRAP] { quotient = (udiv x y); rest = (urem x y) }
                => (XOR32_RR rest [EFLAGS] rest rest), ([<DIV $bits>] quotient rest rest x y);
            [<SDIV $bits>] "" [] effects [MAY_TRAP] { quotient = (sdiv x y); rest = (srem x y) }
                => ([<SPREAD $bits>] rest x), ([<IDIV $bits>] quotient rest rest x y);
        }
    }}
}}
