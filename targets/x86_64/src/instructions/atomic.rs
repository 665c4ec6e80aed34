//! Atomic accesses. A plain load acquires and a plain store releases, so the ordering matters only
//! to a fence. An update that has no instruction here becomes a loop around `cmpxchg`.

use dagsmith_desc::{ImmKind, instructions};

use super::address::MEM;
use super::how::*;
use super::*;
use crate::registers::*;
use crate::tables::family;

/// An [`Ordering`](dagsmith_desc::Ordering).
pub(super) static ORDER: ImmKind = ImmKind::unsigned(3);

family! { instructions! {
    set EXCHANGES;
    // A value of each size is held, with its sign, in a register of the class `held`. `load` reads
    // it from memory. The other two columns end an exchange and a `cmpxchg`, which when it succeeds
    // leaves even the upper half of `RAX` as it is.
    table VALUES {
        bits  held  load       after_exchange         after_compare;
        8     GR32  MOVSBL_RM  [, (MOVSBL_RR out x)]  [, (MOVSBL_RR out old)];
        16    GR32  MOVSWL_RM  [, (MOVSWL_RR out x)]  [, (MOVSWL_RR out old)];
        32    GR32  MOV32_RM   []                     [, (MOV32_RR out old)];
        64    GR64  MOV64_RM   []                     [];
    }
    for SIZES { for VALUES[$bits] {
        form [<SwapRegisters $bits>]: R (rm: $class, reg: $class) "%{rm}, %{reg}" [how = $how_reg | $how_rm] {
            [<XCHG $bits _RR>]    "xchg$suffix"    [op = 0x86 | $w]   {}
        }
        form [<AddRegisters $bits>]: R (rm: $class, reg: $class) "%{reg}, %{rm}" [how = $how_reg | $how_rm] {
            [<XADD $bits _RR>]    "xadd$suffix"    [op = 0x0fc0 | $w] {}
        }
        form [<Exchange $bits>]: M ($address, reg: $class) "%{reg}, {@}" [how = $how_reg] {
            [<XCHG $bits _MR>]    "xchg$suffix"    [op = 0x86 | $w]   {}
            [<XADD $bits _MR>]    "xadd$suffix"    [op = 0x0fc0 | $w] {}
            [<CMPXCHG $bits _MR>] "cmpxchg$suffix" [op = 0x0fb0 | $w] {}
        }
        form [<AtomicLoad $bits>]: pseudo ($address, order: ORDER) -> (out: $held) "" [] {
            [<ATOMIC_LOAD $bits>] "" [] { out = (atomic_load.$ty $at order) } => ($load out b i s d);
        }
        form [<AtomicUpdate $bits>]: pseudo (x: $held, $address, order: ORDER) -> (out: $held = x)
                "" [] clobbers [EFLAGS] {
            [<ATOMIC_SWAP $bits>] "" [] { out = (atomic_swap.$ty x $at order) }
                => ([<XCHG $bits _MR>] b i s d x) $after_exchange;
            [<ATOMIC_ADD $bits>] "" [] { out = (atomic_add.$ty x $at order) }
                => (LOCK), ([<XADD $bits _MR>] b i s d x) $after_exchange;
        }
        form [<AtomicCompare $bits>]: pseudo (old: $held @ RAX, new: $held, $address, order: ORDER)
                -> (out: $held @ RAX) "" [] clobbers [EFLAGS] {
            [<ATOMIC_CMPXCHG $bits>] "" [] { out = (atomic_cmpxchg.$ty old new $at order) }
                => (LOCK), ([<CMPXCHG $bits _MR>] b i s d new) $after_compare;
        }
    }}
}}
