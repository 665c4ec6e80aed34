//! Calling conventions as tables.
//!
//! A call's arguments are flattened into scalars, and [`CCState`] runs each down the rows of a
//! table until one gives it a place. A scalar that no row places is converted and starts again: a
//! float or vector becomes an integer, a narrow integer a word, and a wide one several words. So
//! the table of a simple machine has two rows, and holds for 32 and for 64 bits. Where a row names
//! the type of a register pair, a wide integer becomes pairs.
//!
//! Take a 32-bit machine whose rows give a word one of `r0` and `r1`, or else the stack:
//!
//! ```text
//! i8     no row takes it, so it is widened to i32      r0
//! f64    becomes an i64, and then two i32              r1, and the stack at offset 0
//! ```
//!
//! The result is a list of [`Location`]s, from which call lowering in `dagsmith-dag` makes the nodes.
//! It depends on types and flags alone, so a caller and its callee get the same list.

mod state;
mod struct_value;
mod vector;
mod wide_vectors;

pub use state::{Arg, CCState, Extend, Location, Part, Passing, Spot};
pub(crate) use struct_value::resolve_struct_value;
pub use vector::{MAX_VECTOR_INTEGER_BITS, VectorParts};
pub use wide_vectors::WideRegisters;

pub use dagsmith_ir::CallConv;

use crate::{Machine, Reg, Ty};

/// Where arguments and results go, and what a call preserves. Made by
/// [`calling_convention!`](crate::calling_convention).
#[derive(Debug)]
#[doc(alias = "CallingConv")]
pub struct Convention {
    /// The name in the description.
    pub name: &'static str,
    /// The table for arguments.
    pub arguments: &'static [Rule],
    /// The table for results. A result that it cannot place goes through a hidden pointer.
    pub returns: &'static [Rule],
    /// The most registers that a result may take, of whatever kinds.
    pub max_result_registers: usize,
    /// The register for the address of a returned struct; by default it is the first argument.
    pub struct_value: Option<Reg>,
    /// The register in which the callee hands that address back.
    pub struct_value_result: Option<Reg>,
    /// The registers that a function gives back unchanged, in the order in which it saves them.
    pub callee_saved: &'static [Reg],
    /// How many bits of a callee-saved float or vector register are preserved.
    pub callee_saved_float_bits: u32,
    /// How many of them a caller counts on, if some compilers' callees preserve fewer than they should.
    pub trusted_float_bits: u32,
    /// The alignment of the stack pointer at a call, in bytes.
    pub stack_align: u32,
    /// Whether a caller may count on the extension that a result's attributes ask of the callee.
    pub extends_results: bool,
    /// The least alignment of a named argument on the stack, if it is more than a word. Variadic
    /// arguments stay where the front end's `va_arg` looks for them.
    pub argument_align: u32,
    /// The argument registers for which every caller leaves a word, in this order, below the stack
    /// arguments. The callee owns those words, and a variadic one stores its registers there.
    pub home_area: &'static [Reg],
    /// The convention of variadic functions, if their named arguments go elsewhere too.
    pub variadic: Option<&'static Convention>,
    /// How a variadic function finds its arguments.
    pub va_list: VaList,
    /// The register in which a variadic call says how many float and vector registers it fills.
    pub float_count: Option<Reg>,
    /// Pairs of a float register and a word register. A variadic call that passes a float in the
    /// first also passes its bits in the second.
    pub float_mirrors: &'static [(Reg, Reg)],
    /// The registers that a linker's stub or a tail call may overwrite on the way to the callee.
    pub stub_clobbers: &'static [Reg],
    /// Whether a function that may be in another image is called through the global offset table,
    /// because lazy binding would overwrite a register that this convention passes or preserves.
    pub binds_eagerly: bool,
    /// The registers in which a landing pad gets the exception and its selector.
    pub exception: Option<[Reg; 2]>,
}

impl Convention {
    /// The value of each field that a description leaves out.
    pub const DEFAULT: Convention = Convention {
        name: "",
        arguments: &[],
        returns: &[],
        max_result_registers: usize::MAX,
        struct_value: None,
        struct_value_result: None,
        callee_saved: &[],
        callee_saved_float_bits: u32::MAX,
        trusted_float_bits: u32::MAX,
        stack_align: 16,
        extends_results: true,
        argument_align: 1,
        home_area: &[],
        variadic: None,
        va_list: VaList::Cursor,
        float_count: None,
        float_mirrors: &[],
        stub_clobbers: &[],
        binds_eagerly: false,
        exception: None,
    };
}

impl Machine {
    /// The conventions that the target's `lowering.convention` gives.
    pub fn numbered_conventions(&self) -> impl Iterator<Item = (CallConv, &'static Convention)> {
        /// The largest number that IR can give a convention.
        const MAX_NUMBER: u16 = 1023;
        let declared = self.target().hooks.lowering.convention;
        (0..=MAX_NUMBER).filter_map(move |number| Some((CallConv(number), declared(self, number)?)))
    }
}

/// A row of a table.
#[derive(Debug)]
pub struct Rule {
    /// The types that it applies to; [`Ty::none`] stands for all.
    pub types: &'static [Ty],
    /// The flags that the value must have.
    pub all: ArgFlags,
    /// The flags that it must not have.
    pub none: ArgFlags,
    /// What happens to the value.
    pub action: Action,
}

/// What a row does. Unless it gives the value a place, the next row follows.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Action {
    /// Takes the first of these registers that is free.
    Regs(&'static [Reg]),
    /// Takes a register of the first list as `Regs` does, and gives up the one at the same position
    /// in the second.
    Positional(&'static [Reg], &'static [Reg]),
    /// Takes the first of these registers that is free, but only if all parts of the group fit.
    Together(&'static [Reg]),
    /// Gives a whole argument or result, with all its members, the last of these word registers that
    /// are free: as many as the function makes of its number of words. It lies in them from the
    /// first on, and a pair takes two. If they are too few, all of them are given up.
    Downward(&'static [Reg], fn(u32) -> u32),
    /// Takes a register as `Regs` does, in the low bits of a wider float whose other bits are ones.
    Boxed(Ty, &'static [Reg]),
    /// Takes a register as `Regs` does, converted to a wider float.
    Converted(Ty, &'static [Reg]),
    /// Gives up one of these registers if an odd number of them is free.
    AlignPair(&'static [Reg]),
    /// Gives up all of these registers.
    Exhaust(&'static [Reg]),
    /// Takes whole words on the stack, at the argument's own alignment if that is larger.
    Stack,
    /// Takes whole words on the stack at this alignment, whatever the argument's own is.
    StackAligned(u32),
    /// Takes only its own bytes on the stack; a group still starts on a word.
    StackPacked,
    /// Widens an integer, or boxes a float in a wider one as `Boxed` does.
    Promote(Ty),
    /// Extends an integer with its sign, whatever its flags say.
    SignExtend,
    /// Extends an integer with zeros, whatever its flags say.
    ZeroExtend,
    /// Puts an integer that is narrower than the word where a store of the word would write it
    /// first: on a big-endian machine, in the upper bits.
    AsInMemory,
    /// Replaces a value of more than this many words by the address of a copy.
    IndirectOver(u32),
    /// Copies the memory of a `byval` argument among the stack arguments. Without this row the
    /// caller passes the address of a copy. It also does for a variadic argument, if `va_list` is a
    /// cursor and variadic words go in registers. With a home area, the copy starts at the home of
    /// the next free register, and the registers that it covers carry its first words.
    CopyToStack,
    /// Anything else.
    Custom(fn(&mut CCState, &Part) -> Option<Spot>),
}

bitflags::bitflags! {
    /// What a row may ask about a value.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct ArgFlags: u16 {
        /// It is widened with its sign.
        const SEXT = 1;
        /// It is widened with zeros.
        const ZEXT = 1 << 1;
        /// It is the address of the returned struct.
        const SRET = 1 << 2;
        /// It is the address of memory that is passed by value.
        const BYVAL = 1 << 3;
        /// It is the static chain of a nested function.
        const NEST = 1 << 4;
        /// It is marked `inreg`.
        const INREG = 1 << 5;
        /// It matches the `...` of the callee.
        const VARIADIC = 1 << 6;
        /// It is an integer in one of the compiler's own library calls.
        const LIBRARY = 1 << 7;
        /// It is in an array whose scalars or vectors all have one type, and which is a group.
        const ARRAY = 1 << 8;
        /// It is one word of a wider value, whose words form a group.
        const SPLIT = 1 << 9;
        /// It is the first of its group, or in none.
        const FIRST = 1 << 10;
        /// It is the first word of a value that is aligned to two words.
        const PAIR = 1 << 11;
        /// It is part of an aggregate or of a vector.
        const MEMBER = 1 << 12;
        /// It is one word of a value that has exactly two.
        const HALF = 1 << 13;
        /// It was an integer of at most 16 bits before any conversion.
        const SHORT = 1 << 14;
    }
}

/// How a variadic function finds its arguments.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum VaList {
    /// A pointer to the next argument. The function stores the word registers that no parameter
    /// took just below the stack arguments, which is in the home area if there is one.
    Cursor,
    /// A record that describes a save area, in which the banks lie one after another.
    Record {
        /// The registers that are saved.
        banks: &'static [Bank],
        /// The fields of the record, in order.
        fields: &'static [VaField],
    },
    /// It cannot: variadic functions are refused.
    None,
}

/// Argument registers of one kind.
#[derive(Clone, Copy, Debug)]
pub struct Bank {
    /// The registers.
    pub regs: &'static [Reg],
    /// The type as which each is saved.
    pub ty: Ty,
}

/// A field of a [`VaList::Record`]. Numbers are indices of banks.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum VaField {
    /// The address of the first variadic argument on the stack.
    Stack,
    /// The address of the save area.
    Area,
    /// The address just past a bank.
    End(usize),
    /// 32 bits: the offset in the save area of the bank's first variadic register.
    OffsetInArea(usize),
    /// 32 bits: the offset, not above zero, of the same register from the end of the bank.
    OffsetFromEnd(usize),
}

/// Declares calling conventions, each a `pub static` [`Convention`](crate::cc::Convention).
///
/// A row is `TYPES [if FLAG & FLAG] [unless FLAG | FLAG] => ACTION;`, with the
/// [`ArgFlags`](crate::cc::ArgFlags) and an [`Action`](crate::cc::Action). Among the types, `word`
/// is the target's word and `any` is every type. The other fields of the convention follow.
///
/// ```
/// # use dagsmith_desc::{Reg, calling_convention};
/// # const R0: Reg = Reg(0); const R1: Reg = Reg(1); const R2: Reg = Reg(2); const R3: Reg = Reg(3);
/// calling_convention! {
///     /// Two words in registers, and variadic arguments on the stack.
///     C {
///         arguments {
///             word unless VARIADIC => Regs(&[R0, R1]);
///             word                 => Stack;
///         }
///         returns {
///             word => Regs(&[R0, R1]);
///         }
///         struct_value: Some(R2),
///         callee_saved: &[R3],
///         stack_align: 4,
///     }
/// }
/// assert_eq!(C.arguments.len(), 2);
/// ```
#[macro_export]
macro_rules! calling_convention {
    ($($(#[$doc:meta])* $name:ident {
        arguments $arguments:tt returns $returns:tt $($field:ident : $value:expr,)*
    })+) => {$(
        $(#[$doc])*
        pub static $name: $crate::cc::Convention = $crate::cc::Convention {
            name: stringify!($name),
            arguments: $crate::calling_convention!(@table $arguments),
            returns: $crate::calling_convention!(@table $returns),
            $($field: $value,)*
            ..$crate::cc::Convention::DEFAULT
        };
    )+};
    (@table {
        $($($ty:ident)|+ $(if $($all:ident)&+)? $(unless $($none:ident)|+)? => $action:expr;)*
    }) => {{
        #[allow(unused_imports)]
        use $crate::cc::Action::*;
        &[$($crate::cc::Rule {
            types: &[$($crate::calling_convention!(@type $ty)),+],
            all: $crate::cc::ArgFlags::empty()$($(.union($crate::cc::ArgFlags::$all))+)?,
            none: $crate::cc::ArgFlags::empty()$($(.union($crate::cc::ArgFlags::$none))+)?,
            action: $action,
        }),*]
    }};
    (@type any) => { $crate::Ty::none };
    (@type $ty:ident) => { $crate::Ty::$ty };
}
