//! What the expansion passes need to know about a machine.

use crate::RmwOp;

/// The operations that instruction selection can do on a machine without making blocks. The
/// expansion passes rewrite all others in terms of these.
pub trait Capabilities {
    /// The width of a general register.
    fn word_bits(&self) -> u32;

    /// The width of C's `int`.
    fn int_bits(&self) -> u32 {
        self.word_bits().clamp(16, 32)
    }

    /// The width up to which the runtime library multiplies, divides and converts integers.
    fn max_libcall_bits(&self) -> u32 {
        (2 * self.word_bits()).max(64)
    }

    /// Whether a shift by a variable is best a loop, since instructions shift by one bit at a time.
    fn shifts_bit_by_bit(&self) -> bool {
        false
    }

    /// Whether an access may be less aligned than its size.
    fn allows_misaligned_access(&self) -> bool;

    /// Whether an address space is memory by itself, which the C library cannot reach.
    fn is_separate_space(&self, _space: u32) -> bool {
        false
    }

    /// The width up to which an aligned load or store is atomic.
    fn max_atomic_bits(&self) -> u32;

    /// Whether an instruction compares and swaps this many bits.
    fn has_cmpxchg(&self, bits: u32) -> bool;

    /// Whether an instruction does `op` on this many bits.
    fn has_atomic_rmw(&self, op: RmwOp, bits: u32) -> bool;

    /// The template and the constraints of inline assembly that compares and swaps two words. It
    /// takes the address, the expected words and the new words, and gives the old words; each pair
    /// in the order of memory. It is sequentially consistent.
    fn double_word_cmpxchg(&self) -> Option<(&'static str, &'static str)>;
}
