//! `patterns!` and `address_mode!`, which turn rows into static data.

/// Declares a set of selection patterns.
///
/// An instruction with semantics needs no pattern for its plain use. A row is
///
/// ```text
/// name(variable: KIND, …) tree -> type if guard && … => result, … where [FEATURE, !FEATURE];
/// ```
///
/// in which the type, the guards and the features may be left out. `set NAME where [FEATURE];`
/// puts a condition on every row.
///
/// | Kind | Matches |
/// |---|---|
/// | a register class | any value of a type that the class holds |
/// | a kind of immediate | a constant that fits |
/// | `CONSTANT`, `SYMBOL`, `LABEL` | any integer constant, a symbol, a block |
/// | `WORD_BITS` | nothing: formulas read the width of the word from it |
///
/// A tree is written like semantics: `(add x 1)`, `(sextload.i8 (@MEMORY base offset))`, `{-1}`.
/// A variable that appears twice matches one value. Both orders of a commutative operator or a
/// comparison are tried, `add` also matches an `or` of disjoint bits, and `(mod_width n)` matches
/// any shift amount. `(bitcast.f32 0)` matches the float constant with those bits.
///
/// | Guard | Holds when |
/// |---|---|
/// | `holds(c > 0)`, `any_function(c, d)` | the Rust expression over the constants is true |
/// | `one_use()`, `one_use(x)` | no inner node, or not `x`, has another use |
/// | `sign_bits(x, 33)` | the top 33 bits of `x` are known to be equal |
/// | `zero_bits(x, !0xff)` | those bits of `x` are known to be zero |
/// | `low_bits_used(32)` | no user looks at more than the low 32 bits |
/// | `aligned(8)` | the symbol is known to be aligned to 8 bytes |
/// | `small_code()`, `fast_code()` | the function does, or does not, ask for small code |
///
/// | In a result | Is |
/// |---|---|
/// | `(ADDI x 1)`, `(DIV.remainder x y)` | an instruction's first or named output |
/// | `(sub_flags x y)` | a node, which is selected in turn |
/// | `{c - 1}`, `[low12 c]` | a Rust expression or a function of the constants |
/// | `[ZERO]` | a fixed register |
/// | `(%HI s)`, `(%HI s c)` | a symbol, plus a constant, under a relocation operator |
///
/// A number in a register's place is materialised in turn. A rule applies only when every number
/// fits its operand and the machine has every instruction. The cheapest match wins, where a node
/// that is folded away counts as saved; then the largest; then a written pattern before a derived one.
#[macro_export]
macro_rules! patterns {
    ($(#[$doc:meta])* set $set:ident $(where [$($when:tt)*])?; $($rows:tt)*) => {
        $(#[$doc])*
        #[doc = "\n\nA set of patterns."]
        pub static $set: &[$crate::Pattern] = {
            const SHARED: $crate::Requires =
                $crate::__pattern!(@requires $crate::Requires::NOTHING; $($($when)*)?);
            $crate::__pattern!(@rows SHARED; $($rows)*)
        };
    };
}

/// Declares an address mode: operands that together name an address, and the patterns that take
/// them from a DAG.
///
/// ```text
/// address_mode! {
///     MEMORY(base: GPR, offset: SIMM12) = (add base offset);
///     register(p: GPR)           p         => p, 0;
///     offset(p: GPR, c: SIMM12)  (add p c) => p, c;
/// }
/// ```
///
/// The rows are those of [`patterns!`], with one result for each part. The first part is the base,
/// for which a stack slot may stand, and the last is the offset. One row should match any value.
#[macro_export]
macro_rules! address_mode {
    ($(#[$doc:meta])* $mode:ident ($($part:ident : $kind:ident),+) = $value:tt; $($rows:tt)*) => {
        $(#[$doc])*
        pub static $mode: $crate::AddressMode = {
            #[allow(non_camel_case_types, dead_code)]
            enum Part { $($part),+ }
            $crate::AddressMode {
                name: stringify!($mode),
                parts: &[$((stringify!($part), $crate::pattern::KindOf(&$kind).operand())),+],
                value: $crate::__pattern!(@tree Part $value),
                patterns: $crate::__pattern!(@rows $crate::Requires::NOTHING; $($rows)*),
            }
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __pattern {
    (@rows $shared:expr; $($name:tt $vars:tt $from:tt $(-> $ty:ident)?
        $(if $($guard:ident $args:tt)&&+)? => $($to:tt),+ $(where [$($when:tt)*])?;)*) => {
        &[$($crate::__pattern!(@row $shared; $name $vars $vars [$($($when)*)?] $from [$($ty)?]
            [$($($guard $args)+)?] [$($to)+])),*]
    };
    (@row $shared:expr; $name:tt ($($var:ident : $kind:ident),*) $vars:tt [$($when:tt)*] $from:tt
        [$($ty:ident)?] [$($guard:ident $args:tt)*] [$($to:tt)+]) => {{
        #[allow(non_camel_case_types, dead_code)]
        enum Var { $($var),* }
        const ROW: $crate::Pattern = $crate::Pattern {
            name: stringify!($name),
            source: $crate::source_line!($name $vars),
            vars: &[$((stringify!($var), {
                #[allow(unused_imports)]
                use $crate::pattern::{CONSTANT, LABEL, SYMBOL, WORD_BITS};
                $crate::pattern::KindOf(&$kind).var()
            })),*],
            ty: [$($crate::Ty::$ty,)? $crate::Ty::none][0],
            from: $crate::__pattern!(@tree Var $from),
            guards: &[$($crate::__pattern!(@guard $vars $guard $args)),*],
            to: &[$($crate::__pattern!(@build $vars $to)),+],
            requires: $crate::__pattern!(@requires $shared; $($when)*),
        };
        const _: () = if let Some(mistake) = ROW.mistake() {
            $crate::declare::at_row!($name $crate::pattern::refuse(stringify!($name), mistake))
        };
        ROW
    }};

    (@requires $so_far:expr;) => { $so_far };
    (@requires $so_far:expr; , $($rest:tt)*) => { $crate::__pattern!(@requires $so_far; $($rest)*) };
    (@requires $so_far:expr; !$off:ident $($rest:tt)*) => { $crate::__pattern!(@requires
        $crate::Requires { none: $so_far.none.union($off), ..$so_far }; $($rest)*) };
    (@requires $so_far:expr; $on:ident $($rest:tt)*) => { $crate::__pattern!(@requires
        $crate::Requires { all: $so_far.all.union($on), ..$so_far }; $($rest)*) };

    (@tree $scope:ident -) => { compile_error!("write a negative number in braces: {-1}") };
    (@tree $scope:ident $var:ident) => { $crate::Expr::Var($scope::$var as u8) };
    (@tree $scope:ident $value:literal) => { $crate::Expr::Lit($value) };
    (@tree $scope:ident {$value:expr}) => { $crate::Expr::Lit($value) };
    (@tree $scope:ident (@$mode:ident $($part:tt)+)) => {
        $crate::Expr::Address(&$mode, &[$($crate::__pattern!(@tree $scope $part)),+]) };
    (@tree $scope:ident (intrinsic $name:literal $($arg:tt)*)) => {
        $crate::__pattern!(@tree $scope (intrinsic.none {$crate::lowering::intrinsic_id($name)} $($arg)*)) };
    (@tree $scope:ident ($op:ident . $ty:ident $($arg:tt)*)) => {
        $crate::Expr::Node($crate::Op::$op, $crate::Ty::$ty, &[$($crate::__pattern!(@tree $scope $arg)),*]) };
    (@tree $scope:ident ($op:ident $($arg:tt)*)) => { $crate::__pattern!(@tree $scope ($op.none $($arg)*)) };

    (@guard $vars:tt one_use ()) => { $crate::Guard::Unshared };
    (@guard $vars:tt one_use ($var:ident)) => { $crate::Guard::OneUse(Var::$var as u8) };
    (@guard $vars:tt aligned ($bytes:expr)) => { $crate::Guard::Aligned($bytes) };
    (@guard $vars:tt small_code ()) => { $crate::Guard::SmallCode(true) };
    (@guard $vars:tt fast_code ()) => { $crate::Guard::SmallCode(false) };
    (@guard $vars:tt low_bits_used ($bits:expr)) => { $crate::Guard::LowBitsUsed($bits) };
    (@guard $vars:tt sign_bits ($var:ident, $count:expr)) => {
        $crate::Guard::SignBits(Var::$var as u8, $crate::__pattern!(@formula $vars $count)) };
    (@guard $vars:tt zero_bits ($var:ident, $mask:expr)) => {
        $crate::Guard::ZeroBits(Var::$var as u8, $crate::__pattern!(@formula $vars $mask)) };
    (@guard $vars:tt holds ($test:expr)) => { $crate::Guard::Holds($crate::__pattern!(@formula $vars $test)) };
    (@guard $vars:tt $test:ident $args:tt) => { $crate::Guard::Holds($crate::__pattern!(@formula $vars $test $args)) };

    (@formula ($($var:ident : $kind:ident),*) $value:expr) => { $crate::Formula {
        text: stringify!($value),
        eval: |_constants| {
            $(#[allow(unused_variables)] let $var = _constants[Var::$var as usize];)*
            $value
        },
    }};

    (@build $vars:tt -) => { compile_error!("write a negative number in braces: {-1}") };
    (@build $vars:tt $var:ident) => { $crate::Build::Var(Var::$var as u8) };
    (@build $vars:tt $value:literal) => { $crate::Build::Lit($value) };
    (@build $vars:tt {$value:literal}) => { $crate::Build::Lit($value) };
    (@build $vars:tt {$value:expr}) => { $crate::Build::Computed($crate::__pattern!(@formula $vars $value)) };
    (@build $vars:tt [$reg:ident]) => { $crate::Build::Phys($reg) };
    (@build $vars:tt [$function:ident $($arg:tt)+]) => { $crate::__pattern!(@build $vars {$function($($arg),+)}) };
    (@build $vars:tt (%$modifier:ident $symbol:ident $($offset:ident)?)) => { $crate::Build::Symbol {
        modifier: $modifier,
        name: stringify!($modifier),
        symbol: Var::$symbol as u8,
        offset: [$(Some(Var::$offset as u8),)? None][0],
    }};
    (@build $vars:tt ($head:ident . $suffix:ident $($arg:tt)*)) => {
        $crate::__pattern!(@list $vars $head Some(stringify!($suffix)); $($arg)*) };
    (@build $vars:tt ($head:ident $($arg:tt)*)) => { $crate::__pattern!(@list $vars $head None; $($arg)*) };
    (@list $vars:tt $head:ident $suffix:expr; $($arg:tt)*) => {
        $crate::pattern::Head({
            #[allow(unused_imports)]
            use $crate::Op::*;
            &$head
        })
        .build($suffix, const { &[$($crate::__pattern!(@build $vars $arg)),*] })
    };
}

/// The line on which a row of a table stands, given its name and a bracketed group after it.
///
/// `line!()` gives the line of the outermost macro call, which is the table's first. A call that
/// is spelt with the row's own tokens counts as outermost, so the row's name is made a macro.
#[doc(hidden)]
#[macro_export]
macro_rules! source_line {
    ($name:tt $group:tt $($pasted:ident)?) => {{
        use $crate::__this_line as $name;
        $name! $group
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __this_line {
    ($($ignored:tt)*) => {
        $crate::SourceLine { file: file!(), line: line!() }
    };
}
