//! `instructions!` and `aliases!`.

/// Declares instructions, each a `pub static` [`Inst`](crate::Inst), and the set of them all.
///
/// ```text
/// set NAME where [FEATURE, !FEATURE];
/// form Name: FORMAT (input: KIND, …) -> (output: KIND, …) "syntax" [field = value, …]
///         clobbers [REGISTER, …] where […] {
///     NAME "mnemonic" [field = value, …] where […] effects […] { semantics } => expansion;
/// }
/// ```
///
/// Outputs, `clobbers`, `where`, `effects` and the expansion may be left out. Each field of the
/// format gets its value once: from an operand, from the form or from the row.
///
/// | Operand | Is kept |
/// |---|---|
/// | `rd: GPR` | in the field of the same name |
/// | `amount: UIMM5 in rs2` | in another field |
/// | `out: GPR = rd` | in the register of the input `rd` |
/// | `f: FLAGS @ CC` | always in this register |
/// | `symbol: ADDRESS @ _` | nowhere; such an instruction is never decoded |
/// | `#[early] rd: GPR` | apart from all inputs, for it is written before they are read |
///
/// | Between the braces | The instruction |
/// |---|---|
/// | `rd = (add rs1 1); (store rs2 rs1)` | does all this at once, on the state from before it |
/// | `nothing` | does nothing that one thread can see |
/// | `means (ADD rd rd rs), (ADD rd rs rd)` | is a short form of the first, and replaces any of them |
/// | | is opaque, unless `effects` says what it may do |
///
/// In semantics, a list starts with an [`Op`](crate::Op), `{-1}` is a Rust expression, `[SP]` a
/// fixed register and `(@MODE base offset)` an address. The format `pseudo` has no bits: its rows
/// expand to a list of instructions such as `(JAL [ZERO] (%HI s))`, or through a
/// `fn(&mut Code, &[Operand])` in braces. There `(=value)` is the label of a word in a literal pool,
/// and `(=i16 value)` that of another type.
///
/// ```
/// use dagsmith_desc::{Effects, ImmKind, formats, instructions, registers};
///
/// registers! { R0 = 0, R1 = 1, R2 = 2, R3 = 3; class GPR: word = [R0, R1, R2, R3]; }
/// formats! { I: 16 { op[15:12] rd[11:10] rs[9:8] imm[7:0] } }
/// static SIMM8: ImmKind = ImmKind::signed(8);
/// instructions! {
///     set BASE;
///     form RegImm: I (rs: GPR, imm: SIMM8) -> (rd: GPR) "{rd}, {rs}, {imm}" [] {
///         ADDI "addi" [op = 1] { rd = (add rs imm) }
///         LOAD "ld"   [op = 2] { rd = (load (add rs imm)) }
///     }
/// }
/// assert_eq!((LOAD.fixed.value, LOAD.effects), (0x2000, Effects::LOADS));
/// ```
#[macro_export]
macro_rules! instructions {
    (set $set:ident $(where [$($set_when:tt)*])?;
     $($(#[doc = $form_doc:literal])* form $form:ident : $format:ident $inputs:tt $(-> $outputs:tt)? $syntax:literal $shared:tt
        $(clobbers [$($clobber:ident),+])? $(where [$($form_when:tt)*])? {
        $($(#[$doc:meta])* $name:ident $mnemonic:literal $fields:tt $(where [$($when:tt)*])?
            $(effects [$($effect:ident),*])? { $($body:tt)* } $(=> $($expansion:tt),+;)?)+
     })+) => {
        /// A set of instructions.
        pub static $set: &[&$crate::Inst] = &[$($(&$name,)+)+];
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum $set {}
        impl $set {
            const REQUIRES: $crate::Requires =
                $crate::__requires!($crate::Requires::NOTHING; $($($set_when)*)?);
        }
        $(
            $crate::__instructions!(@form $form $format $syntax [$($($clobber)+)?] $inputs $($outputs)?);
            impl $form {
                const REQUIRES: $crate::Requires = $crate::__requires!($set::REQUIRES; $($($form_when)*)?);
                const FIXED: &[($crate::Field, u64)] = $crate::__instructions!(@fields $format $shared);
            }
            $($(#[$doc])*
            #[doc = concat!("\n\n`", $mnemonic, " ", $syntax, "`")]
            pub static $name: $crate::Inst = $crate::declare::at_row!($name $crate::declare::Row::checked($crate::declare::Row {
                name: stringify!($name),
                mnemonic: $mnemonic,
                // A name that was matched as `ident` gets its own place back from a procedural
                // macro that rebuilds its input, as `paste!` does when it has something to paste.
                source: $crate::paste!($crate::source_line!($name $fields [<row>])),
                form: &$form,
                fixed: [$form::FIXED, $crate::__instructions!(@fields $format $fields)],
                means: $crate::__instructions!(@means $form $($body)*),
                semantics: $crate::__instructions!(@semantics $form $($body)*),
                effects: [$(Some($crate::Effects::empty()$(.union($crate::Effects::$effect))*),)? None][0],
                requires: $crate::__requires!($form::REQUIRES; $($($when)*)?),
                expand: $crate::__instructions!(@expand $form $($($expansion)+)?),
            }));)+
        )+
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __instructions {
    (@form $form:ident $format:ident $syntax:literal $clobbers:tt $inputs:tt) => {
        $crate::__instructions!(@form $form $format $syntax $clobbers $inputs ());
    };
    (@form $form:ident $format:ident $syntax:literal [$($clobber:ident)*]
        ($($in:ident : $in_kind:ident $(in $in_field:ident)? $(@ $in_reg:tt)?),*)
        ($($(#[$early:ident])? $out:ident : $out_kind:ident $(in $out_field:ident)? $(= $tied:ident)? $(@ $out_reg:tt)?),*)) => {
        #[allow(non_camel_case_types, dead_code, clippy::enum_variant_names)]
        enum $form { $($out,)* $($in,)* }
        #[allow(non_upper_case_globals)]
        static $form: $crate::Form = $crate::declare::at_row!($form $crate::declare::check_form($crate::Form {
            name: stringify!($form),
            format: $crate::__instructions!(@format $format),
            operands: &[
                $($crate::OperandDecl {
                    name: stringify!($out),
                    kind: $out_kind.as_kind(),
                    place: $crate::__instructions!(@place $form $format $out $(in $out_field)? $(= $tied)? $(@ $out_reg)?),
                    early_clobber: $crate::__instructions!(@early $($early)?),
                },)*
                $($crate::OperandDecl {
                    name: stringify!($in),
                    kind: $in_kind.as_kind(),
                    place: $crate::__instructions!(@place $form $format $in $(in $in_field)? $(@ $in_reg)?),
                    early_clobber: false,
                },)*
            ],
            outputs: <[&str]>::len(&[$(stringify!($out)),*]) as u8,
            syntax: $syntax,
            clobbers: &[$($clobber),*],
        }));
    };

    (@early early) => { true };
    (@early) => { false };
    (@format pseudo) => { None };
    (@format $format:ident) => { Some($format::FORMAT) };
    (@fields $format:ident [$($field:ident = $value:expr),*]) => { &[$(($format::$field, $value)),*] };

    (@place $form:ident $format:ident $name:ident = $tied:ident) => { $crate::Place::Tied($form::$tied as u8) };
    (@place $form:ident $format:ident $name:ident @ _) => { $crate::Place::Free };
    (@place $form:ident $format:ident $name:ident @ $reg:ident) => { $crate::Place::Fixed($reg) };
    (@place $form:ident pseudo $name:ident) => { $crate::Place::Free };
    (@place $form:ident $format:ident $name:ident in $field:ident) => { $crate::Place::Field($format::$field) };
    (@place $form:ident $format:ident $name:ident) => { $crate::Place::Field($format::$name) };

    (@means $form:ident means $(($inst:ident $($operand:tt)*)),+) => {
        &[$($crate::Meaning { inst: &$inst, operands: &[$($crate::__instructions!(@tree $form $operand)),*] }),+]
    };
    (@means $($other:tt)*) => { &[] };

    (@semantics $form:ident means $($meanings:tt)+) => { &[] };
    (@semantics $form:ident nothing) => { &[$crate::__instructions!(@stmt $form (entry_token))] };
    (@semantics $form:ident $($first:tt $(= $value:tt)?);*) => {
        &[$($crate::__instructions!(@stmt $form $first $($value)?)),*]
    };
    (@stmt $form:ident $output:ident $value:tt) => {
        $crate::Stmt { output: Some($form::$output as u8), value: $crate::__instructions!(@tree $form $value) }
    };
    (@stmt $form:ident $effect:tt) => {
        $crate::Stmt { output: None, value: $crate::__instructions!(@tree $form $effect) }
    };

    (@tree $form:ident -) => { compile_error!("write a negative number in braces: {-1}") };
    (@tree $form:ident $operand:ident) => { $crate::Expr::Var($form::$operand as u8) };
    (@tree $form:ident $value:literal) => { $crate::Expr::Lit($value) };
    (@tree $form:ident {$value:expr}) => { $crate::Expr::Lit($value) };
    (@tree $form:ident [$reg:ident]) => { $crate::Expr::Phys($reg) };
    (@tree $form:ident (@$mode:ident $($part:tt)+)) => {
        $crate::Expr::Address(&$mode, &[$($crate::__instructions!(@tree $form $part)),+])
    };
    (@tree $form:ident (intrinsic $name:literal $($operand:tt)*)) => {
        $crate::__instructions!(@tree $form (intrinsic.none {$crate::lowering::intrinsic_id($name)} $($operand)*))
    };
    (@tree $form:ident ($op:ident . $ty:ident $($operand:tt)*)) => {
        $crate::Expr::Node($crate::Op::$op, $crate::Ty::$ty, &[$($crate::__instructions!(@tree $form $operand)),*])
    };
    (@tree $form:ident ($op:ident $($operand:tt)*)) => { $crate::__instructions!(@tree $form ($op.none $($operand)*)) };

    (@expand $form:ident) => { None };
    (@expand $form:ident {$function:expr}) => { Some($function) };
    (@expand $form:ident $(($inst:ident $($operand:tt)*))+) => {
        Some(|code, _operands| {$(
            const { $crate::declare::at_row!($inst $crate::declare::check_expansion(
                stringify!($form), &$inst, &[$(stringify!($operand)),*]
            )) };
            let operands = [$($crate::__instructions!(@operand $form code _operands $operand)),*];
            code.emit(&$inst, &operands);
        )+})
    };
    (@operand $form:ident $code:ident $all:ident $name:ident) => { $all[$form::$name as usize] };
    (@operand $form:ident $code:ident $all:ident [$reg:ident]) => { $crate::Operand::read($reg) };
    (@operand $form:ident $code:ident $all:ident (%$modifier:ident $name:ident)) => { $all[$form::$name as usize].with($modifier) };
    (@operand $form:ident $code:ident $all:ident (= $name:ident)) => { $code.literal($all[$form::$name as usize]) };
    (@operand $form:ident $code:ident $all:ident (= $ty:ident $name:ident)) => {
        $code.literal_of($crate::Ty::$ty, $all[$form::$name as usize])
    };
    (@operand $form:ident $code:ident $all:ident {$value:expr}) => { $crate::Operand::Imm($value) };
    (@operand $form:ident $code:ident $all:ident $value:literal) => { $crate::Operand::Imm($value) };

    (@printed ==) => { true };
    (@printed =>) => { false };
    (@alias $mnemonic:literal $syntax:literal $name:ident) => {
        $crate::Expr::Var($crate::declare::at_row!($name $crate::declare::placeholder($mnemonic, $syntax, stringify!($name))))
    };
    (@alias $mnemonic:literal $syntax:literal $other:tt) => { $crate::__instructions!(@tree Alias $other) };
}

/// Declares other spellings of instructions in assembly.
///
/// A row with `==` is read and printed, and one with `=>` is only read. The instruction is given
/// its outputs and then its inputs.
///
/// ```text
/// aliases! {
///     set ALIASES;
///     "mv"  "{rd}, {rs}"    == (ADDI rd rs 0);
///     "bgt" "{a}, {b}, {t}" => (BLT b a t);
/// }
/// ```
#[macro_export]
macro_rules! aliases {
    (set $set:ident; $($mnemonic:literal $syntax:literal $how:tt ($inst:ident $($operand:tt)*);)+) => {
        /// A set of aliases.
        pub static $set: &[$crate::Alias] = &[$($crate::declare::at_row!($mnemonic $crate::declare::check_alias($crate::Alias {
            mnemonic: $mnemonic,
            syntax: $syntax,
            means: $crate::Meaning {
                inst: &$inst,
                operands: &[$($crate::__instructions!(@alias $mnemonic $syntax $operand)),*],
            },
            printed: $crate::__instructions!(@printed $how),
        }))),+];
    };
}
