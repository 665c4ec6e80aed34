//! The address mode that every access shares.

use dagsmith_desc::{Features, ImmKind, Modifier, address_mode};

use super::*;
use crate::registers::*;
use crate::relocations::TPOFF;

const PLAIN: Modifier = Modifier::NONE;
const RELATIVE: Features = Features::RELATIVE;

/// A shift that an address can do to its index.
pub(crate) static STEP: ImmKind = ImmKind::unsigned(2);

address_mode! {
    /// A base, plus an index times a scale, plus a displacement. A zero is no register.
    MEM(b: BASE, i: INDEX, s: SCALE, d: SIMM32) = (add (add b (mul i s)) d);
    register(p: GR64)                                   p                         => p, 0, 1, 0;
    offset(p: GR64, c: SIMM32)                          (add p c)                 => p, 0, 1, c;
    sum(p: GR64, x: GR64)                               (add p x)                 => p, x, 1, 0;
    sum_offset(p: GR64, x: GR64, c: SIMM32)             (add (add p x) c)         => p, x, 1, c;
    offset_sum(p: GR64, x: GR64, c: SIMM32)             (add (add p c) x)         => p, x, 1, c;
    scaled(p: GR64, x: GR64, n: STEP)                   (add p (shl x n))         => p, x, {1 << n}, 0;
    scaled_offset(p: GR64, x: GR64, n: STEP, c: SIMM32) (add (add p (shl x n)) c) => p, x, {1 << n}, c;
    offset_scaled(p: GR64, x: GR64, n: STEP, c: SIMM32) (add (add p c) (shl x n)) => p, x, {1 << n}, c;
    index_offset(x: GR64, n: STEP, c: SIMM32)           (add (shl x n) c)         => 0, x, {1 << n}, c;

    global(s: SYMBOL)                     (global_address s)                      => [RIP], 0, 1, s;
    global_offset(s: SYMBOL, c: CONSTANT) (add (global_address s) c) if nearby(c) => [RIP], 0, 1, (%PLAIN s c);
    table(s: SYMBOL, x: GR64)             (add (global_address s) x)              => x, 0, 1, s where [!RELATIVE];
    scaled_table(s: SYMBOL, x: GR64, n: STEP) (add (global_address s) (shl x n))
        => 0, x, {1 << n}, s where [!RELATIVE];
    thread_local(s: SYMBOL)               (tls_local_exec s)                      => (MOV64_FS 0), 0, 1, (%TPOFF s);
}

/// Whether a symbol plus `c` is sure to be in reach of a relocation.
pub(crate) fn nearby(c: i64) -> bool {
    (-0x100_0000..0x100_0000).contains(&c)
}
