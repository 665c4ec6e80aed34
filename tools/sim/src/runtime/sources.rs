//! The runtime's C files, and the formats and widths for which its templates are read.

use dagsmith_desc::cc::VaList;
use dagsmith_desc::{Machine, Op, Ty};

use super::c::{Instance, Program, Substitutions, UnitId};
use super::{MODES, data_model, has_two_conventions};

/// A binary floating-point format.
struct Format {
    ty: Ty,
    /// GCC's name for it.
    mode: &'static str,
    keyword: &'static str,
    exponent_bits: u32,
    /// The bits after the point. A format may store the one before it too.
    fraction_bits: u32,
    /// What ends the names of its functions in `math.h`, besides those of `double` and `long double`.
    suffix: Option<&'static str>,
}

#[rustfmt::skip]
const FORMATS: &[Format] = &[
    Format { ty: Ty::bf16, mode: "bf", keyword: "__bf16",     exponent_bits: 8,  fraction_bits: 7,   suffix: None },
    Format { ty: Ty::f16,  mode: "hf", keyword: "_Float16",   exponent_bits: 5,  fraction_bits: 10,  suffix: None },
    Format { ty: Ty::f32,  mode: "sf", keyword: "float",      exponent_bits: 8,  fraction_bits: 23,  suffix: Some("f") },
    Format { ty: Ty::f64,  mode: "df", keyword: "double",     exponent_bits: 11, fraction_bits: 52,  suffix: Some("f64") },
    Format { ty: Ty::f80,  mode: "xf", keyword: "__float80",  exponent_bits: 15, fraction_bits: 63,  suffix: None },
    Format { ty: Ty::f128, mode: "tf", keyword: "__float128", exponent_bits: 15, fraction_bits: 112, suffix: Some("f128") },
];

/// The files of the C library that are read once, each with the tag of its `static` symbols.
const LIBRARY: &[(&str, &str)] = &[
    ("ctype", include_str!("libc/ctype.c")),
    ("decimal", include_str!("libc/decimal.c")),
    ("exit", include_str!("libc/exit.c")),
    ("malloc", include_str!("libc/malloc.c")),
    ("parse_float", include_str!("libc/parse_float.c")),
    ("printf", include_str!("libc/printf.c")),
    ("print_float", include_str!("libc/print_float.c")),
    ("stdio", include_str!("libc/stdio.c")),
    ("stdlib", include_str!("libc/stdlib.c")),
    ("string", include_str!("libc/string.c")),
];

macro_rules! substitutions {
    ($($name:literal = $value:expr),* $(,)?) => { vec![$(($name, $value.to_string())),*] };
}

fn child(parent: UnitId, substitutions: Substitutions) -> Instance {
    Instance { parent: Some(parent), substitutions, ..Instance::default() }
}

fn libcalls(parent: UnitId, substitutions: Substitutions) -> Instance {
    Instance { is_libcall: true, ..child(parent, substitutions) }
}

/// The declarations of all of the runtime's C, for `machine`.
pub(super) fn read(machine: &Machine, prints_floats: bool) -> Program {
    let model = data_model(machine);
    let word = machine.word();
    let long_double = (machine.target().hooks.lowering.long_double)(machine);
    let double = (machine.target().hooks.lowering.double)(machine);
    let is_used = |format: &&Format| format.ty != Ty::f80 || long_double == Ty::f80;
    let formats: Vec<_> = FORMATS.iter().filter(is_used).collect();
    let multiplies = machine.rules().supports(Op::mulhu, word, word);
    let substitutions = substitutions![
        "$POINTER_BITS" = model.pointer,
        "$FAST_PRODUCT_BITS" = if multiplies { 2 * word.bits() } else { 0 },
        "$DOUBLE" = if double == Ty::f32 { "float" } else { "double" },
        "$PRINTS_FLOATS" = u8::from(prints_floats),
    ];

    let mut program = Program::new(model);
    let list = program.add(va_list(machine), Instance { substitutions, ..Instance::default() });
    let prelude = program.add(include_str!("libc/prelude.h"), child(list, Vec::new()));
    for (tag, source) in LIBRARY {
        program.add(source, Instance { tag: (*tag).into(), ..child(prelude, Vec::new()) });
    }
    for (mode, bits) in MODES.into_iter().filter(|&(_, bits)| bits >= 32) {
        let width = substitutions!["$INT_MODE" = mode, "$INT_BITS" = bits];
        program.add(include_str!("libc/bits.c"), libcalls(prelude, width));
    }
    let size = substitutions!["$SIZE" = if model.pointer == 64 { "m" } else { "j" }];
    program.add(include_str!("libc/cxx.c"), Instance { tag: "cxx".into(), ..child(prelude, size) });
    add_atomics(&mut program, prelude, machine);
    for format in &formats {
        let unit = add_soft_float(&mut program, prelude, format, &formats);
        if format.ty != Ty::bf16 {
            program.add(include_str!("float/complex.c"), child(unit, Vec::new()));
        }
        let of_c = [(double, ""), (long_double, "l")].into_iter().filter(|it| it.0 == format.ty);
        let own = format.suffix.filter(|_| format.ty != Ty::f64 || double != Ty::f64);
        for suffix in own.into_iter().chain(of_c.map(|it| it.1)) {
            let letters = match suffix {
                "" => "d",
                "l" => "ld",
                _ => suffix,
            };
            let names = substitutions!["$SUFFIX" = suffix, "$LETTERS" = letters];
            program.add(include_str!("float/math.c"), libcalls(unit, names.clone()));
            program.add(include_str!("float/text.c"), child(unit, names));
        }
    }
    program
}

/// Adds the atomic operations that `machine` has no instructions for.
fn add_atomics(program: &mut Program, prelude: UnitId, machine: &Machine) {
    // Both clang and the code generator call them, so no one convention would be right.
    if has_two_conventions(machine) {
        return;
    }
    let atomic_bits = (machine.target().hooks.max_atomic_bits)(machine);
    let widest = substitutions!["$ATOMIC_BYTES" = atomic_bits / 8];
    let instance = Instance { tag: "atomic".into(), ..child(prelude, widest) };
    let unit = program.add(include_str!("libc/atomic.c"), instance);
    for bytes in [1, 2, 4, 8, 16] {
        let size = substitutions!["$BYTES" = bytes];
        let instance = Instance { tag: bytes.to_string(), ..child(unit, size) };
        program.add(include_str!("libc/atomic_integer.c"), instance);
    }
    // A CPU with atomic instructions has something to guard against, declared or not.
    if atomic_bits == 0 && machine.target().traps().is_none() {
        program.add(include_str!("libc/uninterrupted.c"), child(prelude, Vec::new()));
    }
}

/// Adds libgcc's functions for `format`, and gives the unit that declares its constants.
fn add_soft_float(
    program: &mut Program,
    prelude: UnitId,
    format: &Format,
    all: &[&Format],
) -> UnitId {
    let substitutions = substitutions![
        "$MODE" = format.mode,
        "$FLOAT" = format.keyword,
        "$STORED_BITS" = format.ty.bits(),
        "$EXPONENT_BITS" = format.exponent_bits,
        "$FRACTION_BITS" = format.fraction_bits,
    ];
    let instance = Instance { tag: format.mode.into(), ..libcalls(prelude, substitutions) };
    let unit = program.add(include_str!("float/format.h"), instance);
    program.add(include_str!("float/arithmetic.c"), libcalls(unit, Vec::new()));
    for (mode, bits) in MODES.into_iter().filter(|&(_, bits)| bits >= 32) {
        let width = substitutions!["$INT_MODE" = mode, "$INT_BITS" = bits];
        program.add(include_str!("float/integer.c"), libcalls(unit, width));
    }
    for from in all.iter().filter(|from| from.ty.bits() != format.ty.bits()) {
        let source = substitutions![
            "$VERB" = if from.ty.bits() < format.ty.bits() { "extend" } else { "trunc" },
            "$FROM_MODE" = from.mode,
            "$FROM_FLOAT" = from.keyword,
            "$FROM_STORED_BITS" = from.ty.bits(),
            "$FROM_EXPONENT_BITS" = from.exponent_bits,
            "$FROM_FRACTION_BITS" = from.fraction_bits,
        ];
        program.add(include_str!("float/convert.c"), libcalls(unit, source));
    }
    unit
}

/// A record is passed by its address, as an array is. Sixteen words hold that of any convention.
fn va_list(machine: &Machine) -> &'static str {
    match machine.abi().c.va_list {
        VaList::Cursor => "typedef char *va_list;",
        _ => "typedef long va_list[16];",
    }
}
