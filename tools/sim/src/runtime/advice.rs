//! What to do about a function that a program may expect of the runtime, and does not find.

/// libm's functions that are not exact, by their names for `double`.
const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 \
    expm1 hypot lgamma log log10 log1p log2 pow sin sincos sinh tan tanh tgamma";

/// The functions for files, formatted input and time.
const HOSTED: &str = "scanf fscanf sscanf vscanf vfscanf vsscanf ungetc fopen freopen fclose fseek \
    ftell rewind remove rename tmpfile clock time";

/// A line to add to the error that `symbol` is not defined.
pub(crate) fn advice(symbol: &str) -> Option<&'static str> {
    let is_listed = |list: &str, name: &str| list.split(' ').any(|it| it == name);
    let suffixes = ["", "f", "l", "f64", "f64x", "f128"];
    let mut stems = suffixes.iter().filter_map(|suffix| symbol.strip_suffix(suffix));
    if is_listed(HOSTED, symbol) || stems.any(|stem| is_listed(INEXACT, stem)) {
        return Some(
            "the runtime's C library is a small one; docs/libraries.md says how to link a whole one",
        );
    }
    match symbol {
        "__atomic_enter" | "__atomic_leave" => Some(
            "atomic operations need `__atomic_enter` and `__atomic_leave` to keep interrupts out; \
             see docs/runtime.md",
        ),
        "__clear_cache" => {
            Some("define `__clear_cache` for this CPU's caches; with none, it has nothing to do")
        }
        _ => None,
    }
}
