//! The largest input that the readers accept. Anything larger is refused at once, so that no later
//! stage has to guard its stack, its arithmetic or its memory.

/// How deeply types, and constants, may nest. Code may recurse on either.
pub const NESTING_DEPTH: u32 = 256;
/// The widest integer type in bits.
pub const INT_BITS: u32 = 1 << 16;
/// The most lanes in a vector type.
pub const VECTOR_LANES: u32 = 1 << 16;
/// The most scalars in a vector, or in any value that an instruction makes or uses. An integer
/// counts once for each 64 bits. Memory may hold larger arrays and structs.
pub const VALUE_SCALARS: u64 = 1 << 16;
/// The size in bytes of the largest type.
pub const TYPE_BYTES: u64 = 1 << 61;
/// The most digits in a decimal number. Hexadecimal numbers (`u0x...`) may be of any length.
pub const LITERAL_DIGITS: usize = 100_000;
/// The size in bytes of the largest input.
pub const INPUT_BYTES: usize = (1 << 31) - 2;
/// The most parts in one initialiser of a bitcode file, counting a shared part each time it is used.
pub const CONSTANT_NODES: u32 = 1 << 26;
