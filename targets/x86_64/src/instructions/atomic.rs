//! Atomic accesses. A plain load acquires and a plain store releases, so the ordering matters only
//! to a fence. An update that has no instruction here becomes a loop around `cmpxchg`.

use dagsmith_desc::{ImmKind, instructions, paste};

use super::arithmetic::either;
use super::how::*;
use super::*;
use crate::patterns::MEM;
use crate::registers::*;

/// An [`Ordering`](dagsmith_desc::Ordering).
pub(super) static ORDER: ImmKind = ImmKind::unsigned(3);

/// `$load` reads memory and `$extend` a register, with the sign, into a register of the class `$held`.
/// `$finish` follows a `cmpxchg`, which leaves even the upper half of `RAX` as it is when it succeeds.
macro_rules! exchanges {
    ($($n:literal $ty:ident $class:ident $held:ident $reg:ident $rm:ident $wide:literal $load:ident [$($extend:ident)?] [$($finish:ident)?]
       $xchg:literal $xadd:literal $cmpxchg:literal;)+) => { paste! {$(
        instructions! {
            set [<EXCHANGES $n>];
            form [<SwapRegisters $n>]: R (rm: $class, reg: $class) "%{rm}, %{reg}" [how = either($reg, $rm)] {
                [<XCHG $n _RR>] $xchg [op = 0x86 | $wide] {}
            }
            form [<AddRegisters $n>]: R (rm: $class, reg: $class) "%{reg}, %{rm}" [how = either($reg, $rm)] {
                [<XADD $n _RR>] $xadd [op = 0x0fc0 | $wide] {}
            }
            form [<Exchange $n>]: M (b: BASE, i: INDEX, s: SCALE, d: SIMM32, reg: $class) "%{reg}, {@}" [how = $reg] {
                [<XCHG $n _MR>]    $xchg    [op = 0x86 | $wide] {}
                [<XADD $n _MR>]    $xadd    [op = 0x0fc0 | $wide] {}
                [<CMPXCHG $n _MR>] $cmpxchg [op = 0x0fb0 | $wide] {}
            }
            form [<AtomicLoad $n>]: pseudo (b: BASE, i: INDEX, s: SCALE, d: SIMM32, order: ORDER) -> (out: $held) "" [] {
                [<ATOMIC_LOAD $n>] "" [] { out = (atomic_load.$ty (@MEM b i s d) order) } => ($load out b i s d);
            }
            form [<AtomicUpdate $n>]: pseudo (x: $held, b: BASE, i: INDEX, s: SCALE, d: SIMM32, order: ORDER) -> (out: $held = x) "" [] clobbers [EFLAGS] {
                [<ATOMIC_SWAP $n>] "" [] { out = (atomic_swap.$ty x (@MEM b i s d) order) }
                    => ([<XCHG $n _MR>] b i s d x) $(, ($extend out x))?;
                [<ATOMIC_ADD $n>] "" [] { out = (atomic_add.$ty x (@MEM b i s d) order) }
                    => (LOCK), ([<XADD $n _MR>] b i s d x) $(, ($extend out x))?;
            }
            form [<AtomicCompare $n>]: pseudo (old: $held @ RAX, new: $held, b: BASE, i: INDEX, s: SCALE, d: SIMM32, order: ORDER) -> (out: $held @ RAX) "" [] clobbers [EFLAGS] {
                [<ATOMIC_CMPXCHG $n>] "" [] { out = (atomic_cmpxchg.$ty old new (@MEM b i s d) order) }
                    => (LOCK), ([<CMPXCHG $n _MR>] b i s d new) $(, ($finish out old))?;
            }
        }
    )+}};
}

exchanges! {
    8  i8  GR8  GR32 BYTE_REG BYTE_RM 0 MOVSBL_RM [MOVSBL_RR] [MOVSBL_RR] "xchgb" "xaddb" "cmpxchgb";
    16 i16 GR16 GR32 W        W       1 MOVSWL_RM [MOVSWL_RR] [MOVSWL_RR] "xchgw" "xaddw" "cmpxchgw";
    32 i32 GR32 GR32 L        L       1 MOV32_RM  []          [MOV32_RR]  "xchgl" "xaddl" "cmpxchgl";
    64 i64 GR64 GR64 Q        Q       1 MOV64_RM  []          []          "xchgq" "xaddq" "cmpxchgq";
}
