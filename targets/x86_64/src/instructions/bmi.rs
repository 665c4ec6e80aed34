//! The later instructions on general registers: BMI1 and BMI2, ADX, CRC-32C and MOVBE.

use dagsmith_desc::instructions;

use super::address::MEM;
use super::how::*;
use super::*;
use crate::features::*;
use crate::registers::*;
use crate::tables::family;

family! { instructions! {
    set BIT_MANIPULATION;
    // Each takes `$y` and the register `v`, and may write the flags.
    table CONTROLLED {
        OP     op       opcode    needs  value;
        SHLX   "shlx"   0x6638f7  BMI2   (shl $y (mod_width v));
        SHRX   "shrx"   0xf238f7  BMI2   (srl $y (mod_width v));
        SARX   "sarx"   0xf338f7  BMI2   (sra $y (mod_width v));
        BEXTR  "bextr"  0x0038f7  BMI    (intrinsic "llvm.x86.bmi.bextr.$bits" $y v);
        BZHI   "bzhi"   0x0038f5  BMI2   (intrinsic "llvm.x86.bmi.bzhi.$bits" $y v);
    }
    table MASKING {
        OP    op      opcode    needs  value;
        ANDN  "andn"  0x0038f2  BMI    (and (xor v {-1}) $y);
        PDEP  "pdep"  0xf238f5  BMI2   (intrinsic "llvm.x86.bmi.pdep.$bits" v $y);
        PEXT  "pext"  0xf338f5  BMI2   (intrinsic "llvm.x86.bmi.pext.$bits" v $y);
    }
    table LOWEST_ONE {
        OP      op        digit  value;
        BLSR    "blsr"    1      (and rm (add rm {-1}));
        BLSMSK  "blsmsk"  2      (xor rm (add rm {-1}));
        BLSI    "blsi"    3      (and rm (sub 0 rm));
    }
    table CARRY_CHAINS {
        OP    op      opcode;
        ADCX  "adcx"  0x6638f6;
        ADOX  "adox"  0xf338f6;
    }
    let $row = [<$OP $bits $FROM>] "$op$suffix" [op = $opcode] where [$needs] { reg = $value };
    table SOURCES {
        source    FROM   F   operand         y          shown;
        register  [_RR]  V   [rm: $class]    rm         "%{rm}";
        memory    [_RM]  VM  [$address]      [$loaded]  "{@}";
    }
    for SIZES[32 64] {
        for SOURCES {
            form [<Shift $bits $F>]: $F ($operand, v: $class) -> (reg: $class) "%{v}, $shown, %{reg}" [how = $how] {
                for CONTROLLED[SHLX SHRX SARX] { $row }
            }
            form [<Field $bits $F>]: $F ($operand, v: $class) -> (reg: $class) "%{v}, $shown, %{reg}" [how = $how]
                    clobbers [EFLAGS] {
                for CONTROLLED[BEXTR BZHI] { $row }
            }
            form [<Clear $bits $F>]: $F (v: $class, $operand) -> (reg: $class) "$shown, %{v}, %{reg}" [how = $how]
                    clobbers [EFLAGS] {
                for MASKING[ANDN] { $row }
            }
            form [<Gather $bits $F>]: $F (v: $class, $operand) -> (reg: $class) "$shown, %{v}, %{reg}" [how = $how] {
                for MASKING[PDEP PEXT] { $row }
                [<MULX $bits $FROM>] "mulx$suffix" [op = 0xf238f6] where [BMI2] {}
            }
            form [<Rotate $bits $F>]: $F ($operand, imm: UIMM8) -> (reg: $class) "${imm}, $shown, %{reg}" [how = $how, v = 0] {
                [<RORX $bits $FROM>] "rorx$suffix" [op = 0xf23af0] where [BMI2] { reg = (rotr $y imm) }
            }
        }
        form [<Lowest $bits>]: V (rm: $class) -> (v: $class) "%{rm}, %{v}" [how = $how, op = 0x0038f3]
                clobbers [EFLAGS] where [BMI] {
            for LOWEST_ONE { [<$OP $bits _RR>] "$op$suffix" [reg = $digit] { v = $value } }
        }
        form [<LowestLoad $bits>]: VM ($address) -> (v: $class) "{@}, %{v}" [how = $how, op = 0x0038f3] where [BMI] {
            for LOWEST_ONE { [<$OP $bits _RM>] "$op$suffix" [reg = $digit] {} }
        }
        form [<Chain $bits>]: R (reg: $class, rm: $class) "%{rm}, %{reg}" [how = $how] where [ADX] {
            for CARRY_CHAINS { [<$OP $bits _RR>] "$op$suffix" [op = $opcode] {} }
        }
        form [<ChainLoad $bits>]: M (reg: $class, $address) "{@}, %{reg}" [how = $how] where [ADX] {
            for CARRY_CHAINS { [<$OP $bits _RM>] "$op$suffix" [op = $opcode] {} }
        }
        form [<LoadSwapped $bits>]: M ($address) -> (reg: $class) "{@}, %{reg}" [how = $how] where [MOVBE] {
            [<MOVBE $bits _RM>] "movbe$suffix" [op = 0x0038f0] { reg = (bswap $loaded) }
        }
        form [<StoreSwapped $bits>]: M ($address, reg: $class) "%{reg}, {@}" [how = $how] {
            [<MOVBE $bits _MR>]  "movbe$suffix"  [op = 0x0038f1] where [MOVBE] { (store.$ty (bswap reg) $at) }
            [<MOVNTI $bits>]     "movnti$suffix" [op = 0x000fc3] {}
        }
    }

    table SUMS {
        bits  sum   sum_bits;
        8     GR32  32;
        16    GR32  32;
        32    GR32  32;
        64    GR64  64;
    }
    for SIZES { for SUMS[$bits] {
        form [<Checksum $bits>]: R (reg: $sum, rm: $class) -> (out: $sum = reg) "%{rm}, %{reg}" [how = $how_rm] where [CRC32] {
            [<CRC32_ $bits _RR>] "crc32$suffix" [op = 0xf238f0 | $w] {
                out = (intrinsic "llvm.x86.sse42.crc32.$sum_bits.$bits" reg rm)
            }
        }
        form [<ChecksumLoad $bits>]: M (reg: $sum, $address) "{@}, %{reg}" [how = $how] where [CRC32] {
            [<CRC32_ $bits _RM>] "crc32$suffix" [op = 0xf238f0 | $w] {}
        }
    }}
}}
