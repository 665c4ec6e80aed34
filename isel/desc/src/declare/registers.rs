//! `registers!` and `formats!`.

/// Declares a target's registers and their classes, with the tables `REGISTERS` and `CLASSES`.
///
/// A register is `NAME = number`. Assembly prints the name in lower case, and its number in unwind
/// tables is its place in the list. These may follow, in this order:
///
/// | Clause | Gives |
/// |---|---|
/// | `named "%eax"` | another name to print |
/// | `["x8", "fp"]` | more names to read; `-M numeric` prints the first |
/// | `dwarf 7` | another number in unwind tables |
/// | `constant 0` | the value that it always reads as |
/// | `parts [LOW, HIGH]` | the registers that it is made of, lowest first |
///
/// A class is `class NAME: TYPE | TYPE = [REGISTER, …]`, in the order in which the allocator should
/// try them. Then may come `where [FEATURE]`, and `names […]` and `numbers […]` for what each
/// register is called and encoded as in this class. A field that is narrower than a register's
/// number keeps the low bits.
///
/// ```
/// dagsmith_desc::registers! {
///     ZERO = 0 ["r0"] constant 0, R1 = 1, R2 = 2, SP = 3 ["r3"];
///     class GPR: word = [R1, R2, SP, ZERO];
/// }
/// assert_eq!(REGISTERS[SP.index()].name, "sp");
/// assert!(GPR.members.contains(R2));
/// ```
#[macro_export]
macro_rules! registers {
    ($($reg:ident = $number:literal $(named $name:literal)? $([$($alias:literal),+])?
        $(dwarf $dwarf:literal)? $(constant $constant:literal)? $(parts [$($part:ident),+])?),+ $(,)?;
     $($(#[$doc:meta])* class $class:ident : $($ty:ident)|+ = [$($member:ident),+ $(,)?]
        $(where [$($when:tt)*])? $(names [$($class_name:expr),+ $(,)?])?
        $(numbers [$($class_number:literal),+ $(,)?])?;)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum REGISTERS { $($reg),+ }
        $(#[doc = concat!("Register number ", $number, " of its bank.")]
        pub const $reg: $crate::Reg = $crate::Reg(REGISTERS::$reg as u8);)+
        /// Every register.
        pub static REGISTERS: &[$crate::RegInfo] = &[$($crate::RegInfo {
            name: [$($name,)? $crate::paste!(stringify!([<$reg:lower>]))][0],
            aliases: &[$($($alias),+)?],
            number: $number,
            dwarf: [$($dwarf,)? REGISTERS::$reg as u16][0],
            parts: &[$($($part),+)?],
            constant: [$(Some($constant),)? None][0],
        }),+];
        const _: () = assert!(REGISTERS.len() <= 128, "a target has at most 128 registers");
        $($(#[$doc])*
        #[doc = concat!("\n\nRegisters that hold `", stringify!($($ty)|+), "`.")]
        pub static $class: $crate::RegClass = $crate::declare::at_row!($class $crate::declare::check_class($crate::RegClass {
            name: stringify!($class),
            types: &[$($crate::Ty::$ty),+],
            order: &[$($member),+],
            members: $crate::RegSet::of(&[$($member),+]),
            names: &[$($($class_name),+)?],
            numbers: &[$($($class_number),+)?],
            requires: $crate::__requires!($crate::Requires::NOTHING; $($($when)*)?),
        }));)+
        /// Every register class.
        pub static CLASSES: &[&$crate::RegClass] = &[$(&$class),+];
    };
}

/// Declares bit layouts of up to 128 bits, for [`instructions!`](crate::instructions).
///
/// A field lists its pieces, most significant first, and the fields cover every bit once. The
/// whole word is stored in the target's byte order, unless `via CODEC` after the length names a
/// [`Codec`](crate::codec::Codec). Only then may a field have no pieces, as in `imm[]`: it takes an
/// immediate of any width, or nothing.
///
/// Where the code's memory has units that are no whole bytes, a layout of several is written as
/// `LONG: 2 x 14`.
///
/// ```
/// dagsmith_desc::formats! {
///     S: 32 { imm[31:25, 11:7] rs2[24:20] rs1[19:15] funct3[14:12] opcode[6:0] }
/// }
/// assert_eq!(S::imm.scatter(0x21), 1 << 25 | 1 << 7);
/// ```
#[macro_export]
macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident : $bits:literal $(x $unit:literal)? $(via $codec:ident)? { $($field:ident [$($high:literal $(: $low:literal)?),*])+ })+) => {$(
        $(#[$doc])*
        #[doc = concat!("\n\nA layout of ", $bits, $(" x ", $unit,)? " bits.")]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        pub enum $name {}
        #[allow(non_upper_case_globals)]
        impl $name {
            $(#[doc = concat!("Bits ", stringify!($($high $(: $low)?),*), ".")]
            pub const $field: $crate::Field = $crate::Field {
                name: stringify!($field),
                pieces: &[$(($high, [$($low,)? $high][0])),*],
            };)+
            /// The layout.
            pub const FORMAT: &$crate::Format = &$crate::declare::at_row!($name $crate::declare::check_format($crate::Format {
                name: stringify!($name),
                fields: &[$(Self::$field),+],
                codec: [$(Some(&$codec),)? None][0],
                ..$crate::Format::sized($bits, [$(Some($unit),)? None][0])
            }));
        }
        const _: &$crate::Format = $name::FORMAT;
    )+};
}
