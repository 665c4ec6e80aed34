//! The runtime's floating point against `rustc_apfloat`, on edge and random values.
//!
//! Each function is called from a loop in IR over a table of operands, and its results are printed.

use std::cmp::Ordering;
use std::fmt::Write;

use dagsmith_tests::quick_or_full;
use fastrand::Rng;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// Each with the width of its `int`. They multiply in software, in words, and in double words.
const MACHINES: &[(&str, u32)] = &[
    ("-march=tiny16", 16),
    ("-march=myriscvx32 -mattr=+m", 32),
    ("-march=myriscvx64 -mattr=+m", 32),
];

/// The rows of one program, which must fit in 16 bits of address.
const ROWS: usize = 96;

trait Format: Float {
    const IR: &str;
    const MODE: &str;
    /// What ends the names of its functions in libm.
    const SUFFIX: Option<&str>;
}

macro_rules! formats {
    ($($ty:ty: $ir:literal, $mode:literal, $suffix:expr;)*) => {$(
        impl Format for $ty {
            const IR: &str = $ir;
            const MODE: &str = $mode;
            const SUFFIX: Option<&str> = $suffix;
        }
    )*};
}

formats! {
    BFloat: "bfloat", "bf", None;
    Half: "half", "hf", None;
    Single: "float", "sf", Some("f");
    Double: "double", "df", Some("");
    Quad: "fp128", "tf", Some("f128");
}

/// Fields at their edges, or else random; a fraction often has a long run of zeros or ones.
fn operand<F: Format>(rng: &mut Rng) -> F {
    let fraction_bits = F::PRECISION as u32 - 1;
    let bias = F::MAX_EXP as u128;
    let top = 2 * bias + 1;
    let near_one = (bias + rng.u128(..130)).min(top);
    let exponents = [0, 0, 1, bias / 2, bias - 1, bias, near_one, top - 1, top, rng.u128(..top)];
    let random = rng.u128(..);
    let shift = rng.u32(..fraction_bits);
    let fractions = [0, 1, !0, 1 << shift, random << shift, !(random << shift), random, random];
    let fraction = rng.choice(fractions).unwrap() & ((1 << fraction_bits) - 1);
    let sign = u128::from(rng.bool()) << (F::BITS - 1);
    F::from_bits(sign | rng.choice(exponents).unwrap() << fraction_bits | fraction)
}

/// Three operands. Some are near each other, or near the product's negative, so that bits cancel.
fn row<F: Format>(rng: &mut Rng) -> [F; 3] {
    let [x, mut y, mut z] = [(); 3].map(|()| operand::<F>(rng));
    if rng.bool() {
        let low_bits = rng.u128(..) >> (127 - rng.usize(..F::PRECISION + 2));
        y = F::from_bits((if rng.bool() { x } else { -x }).to_bits() ^ low_bits);
    }
    if rng.bool() {
        z = F::from_bits((-(x * y).value).to_bits() ^ rng.u128(..2));
    }
    [x, y, z]
}

/// The least root whose product with its successor reaches `x`, which is the correctly rounded one.
fn sqrt<F: Format>(x: F) -> F {
    if x.is_zero() || x.is_nan() || x == F::INFINITY {
        return x;
    } else if x.is_negative() {
        return F::NAN;
    }
    let mut range = 0..F::largest().to_bits();
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        let excess = F::from_bits(middle).mul_add(F::from_bits(middle + 1), -x).value;
        range = if excess.is_negative() { middle + 1..range.end } else { range.start..middle };
    }
    F::from_bits(range.start)
}

/// Whether the bits that a function gives for a row are right.
type Judge<F> = Box<dyn Fn([F; 3], u128) -> bool>;

/// A call of one function on `%x`, `%y` and `%z`, or on the row's `%i32`, `%i64` or `%i128`.
struct Call<F> {
    name: String,
    arguments: Vec<String>,
    result: (String, u32),
    judge: Judge<F>,
}

fn giving<F: Format, R: Format>(
    name: String,
    arguments: Vec<String>,
    expected: impl Fn([F; 3]) -> R + 'static,
) -> Call<F> {
    let judge = move |row, bits| match expected(row) {
        nan if nan.is_nan() => R::from_bits(bits).is_nan() && !R::from_bits(bits).is_signaling(),
        number => number.to_bits() == bits,
    };
    Call { name, arguments, result: (R::IR.into(), R::BITS as u32), judge: Box::new(judge) }
}

fn floats<F: Format>(count: usize) -> Vec<String> {
    ["x", "y", "z"][..count].iter().map(|name| format!("{} %{name}", F::IR)).collect()
}

fn arithmetic<F: Format + 'static>() -> Vec<Call<F>> {
    let libgcc = |stem: &str, expected: fn([F; 3]) -> F| {
        giving(format!("__{stem}{}3", F::MODE), floats::<F>(2), expected)
    };
    vec![
        libgcc("add", |[x, y, _]| (x + y).value),
        libgcc("sub", |[x, y, _]| (x - y).value),
        libgcc("mul", |[x, y, _]| (x * y).value),
        libgcc("div", |[x, y, _]| (x / y).value),
    ]
}

fn libm<F: Format + 'static>() -> Vec<Call<F>> {
    let Some(suffix) = F::SUFFIX else { return Vec::new() };
    let exact = |stem: &str, count, expected: fn([F; 3]) -> F| {
        giving(format!("{stem}{suffix}"), floats::<F>(count), expected)
    };
    let rounding = |stem: &str, mode| {
        let expected = move |[x, ..]: [F; 3]| x.round_to_integral(mode).value;
        giving(format!("{stem}{suffix}"), floats::<F>(1), expected)
    };
    vec![
        exact("sqrt", 1, |[x, ..]| sqrt(x)),
        exact("fmod", 2, |[x, y, _]| x.c_fmod(y).value),
        exact("fma", 3, |[x, y, z]| x.mul_add(y, z).value),
        rounding("floor", Round::TowardNegative),
        rounding("ceil", Round::TowardPositive),
        rounding("trunc", Round::TowardZero),
        rounding("round", Round::NearestTiesToAway),
        rounding("rint", Round::NearestTiesToEven),
    ]
}

/// Each result relates to zero as its name says exactly if the operands do.
fn comparisons<F: Format + 'static>(int: u32) -> Vec<Call<F>> {
    let comparison = |stem: &str, holds: fn(Ordering) -> bool, if_unordered: bool| Call {
        name: format!("__{stem}{}2", F::MODE),
        arguments: floats::<F>(2),
        result: (format!("i{int}"), int),
        judge: Box::new(move |[x, y, _]: [F; 3], bits| {
            let found = holds((bits as i16).cmp(&0));
            found == x.partial_cmp(&y).map_or(if_unordered, holds)
        }),
    };
    vec![
        comparison("eq", Ordering::is_eq, false),
        comparison("ne", Ordering::is_ne, true),
        comparison("lt", Ordering::is_lt, false),
        comparison("le", Ordering::is_le, false),
        comparison("gt", Ordering::is_gt, false),
        comparison("ge", Ordering::is_ge, false),
        Call {
            judge: Box::new(|[x, y, _], bits| (bits != 0) == (x.is_nan() || y.is_nan())),
            ..comparison("unord", Ordering::is_ne, true)
        },
    ]
}

fn integer_conversions<F: Format + 'static>(mode: &str, bits: u32) -> Vec<Call<F>> {
    let unused = 128 - bits;
    let integer = move |row: [F; 3]| integer_operand(row) << unused;
    let argument = vec![format!("i{bits} %i{bits}")];
    let fix = |stem: &str, expected: fn(F, usize) -> u128| Call {
        name: format!("__{stem}{}{mode}", F::MODE),
        arguments: floats::<F>(1),
        result: (format!("i{bits}"), bits),
        judge: Box::new(move |[x, ..]: [F; 3], found| {
            x.is_nan() || found << unused == expected(x, bits as usize) << unused
        }),
    };
    vec![
        giving(format!("__floatun{mode}{}", F::MODE), argument.clone(), move |row| {
            F::from_u128(integer(row) >> unused).value
        }),
        giving(format!("__float{mode}{}", F::MODE), argument, move |row| {
            F::from_i128(integer(row).cast_signed() >> unused).value
        }),
        fix("fix", |x, bits| x.to_i128(bits).value.cast_unsigned()),
        fix("fixuns", |x, bits| x.to_u128(bits).value),
    ]
}

/// An integer with the runs of bits of a row's operands, at any height.
fn integer_operand<F: Format>([x, y, z]: [F; 3]) -> u128 {
    x.to_bits() << (y.to_bits() % 100) ^ z.to_bits() & 1
}

fn conversion<F: Format + FloatConvert<R>, R: Format>() -> Option<Call<F>> {
    let verb = if F::BITS < R::BITS { "extend" } else { "trunc" };
    let name = format!("__{verb}{}{}2", F::MODE, R::MODE);
    let expected = |[x, ..]: [F; 3]| -> R { x.convert(&mut false).value };
    (F::BITS != R::BITS).then(|| giving(name, floats::<F>(1), expected))
}

/// A program that prints the result of each call on each row, in hexadecimal from the lowest digit.
fn program<F: Format>(calls: &[Call<F>], rows: &[[F; 3]], int: u32) -> String {
    let bits = F::BITS;
    let float = F::IR;
    let entry = format!("{{ i128, [3 x i{bits}] }}");
    let mut entries = Vec::new();
    for &row in rows {
        let [x, y, z] = row.map(F::to_bits);
        let operands = format!("[3 x i{bits}] [i{bits} {x}, i{bits} {y}, i{bits} {z}]");
        entries.push(format!("{entry} {{ i128 {}, {operands} }}", integer_operand(row)));
    }
    let mut declarations = String::new();
    let mut body = String::new();
    for (index, name) in ["x", "y", "z"].iter().enumerate() {
        _ = writeln!(
            body,
            "%at.{name} = getelementptr {entry}, ptr %row, i32 0, i32 1, i32 {index}"
        );
        _ = writeln!(body, "%{name} = load {float}, ptr %at.{name}");
    }
    for Call { name, arguments, result: (ty, width), .. } in calls {
        let arguments = arguments.join(", ");
        _ = writeln!(declarations, "declare {ty} @{name}({arguments})");
        _ = writeln!(body, "%{name} = call {ty} @{name}({arguments})");
        _ = writeln!(body, "store {ty} %{name}, ptr @result\ncall void @print(i16 {})", width / 8);
    }
    format!(
        "@rows = constant [{count} x {entry}] [{entries}]
        @result = global i128 0, align 16
        {declarations}
        declare i{int} @putchar(i{int})
        define void @print(i16 %bytes) {{
        entry: br label %byte
        byte:
          %index = phi i16 [0, %entry], [%next, %byte]
          %at = getelementptr i8, ptr @result, i16 %index
          %narrow = load i8, ptr %at
          %value = zext i8 %narrow to i{int}
          %low = and i{int} %value, 15
          %high = lshr i{int} %value, 4
          %first = or i{int} %low, 48
          %second = or i{int} %high, 48
          call i{int} @putchar(i{int} %first)
          call i{int} @putchar(i{int} %second)
          %next = add i16 %index, 1
          %more = icmp ne i16 %next, %bytes
          br i1 %more, label %byte, label %done
        done:
          call i{int} @putchar(i{int} 10)
          ret void
        }}
        define i{int} @main() {{
        entry: br label %turn
        turn:
          %index = phi i16 [0, %entry], [%next, %turn]
          %row = getelementptr {entry}, ptr @rows, i16 %index
          %i128 = load i128, ptr %row
          %i64 = trunc i128 %i128 to i64
          %i32 = trunc i128 %i128 to i32
          {body}
          %next = add i16 %index, 1
          %more = icmp ne i16 %next, {count}
          br i1 %more, label %turn, label %done
        done: ret i{int} 0
        }}",
        count = rows.len(),
        entries = entries.join(", "),
    )
}

fn check_calls<F: Format>(machine: &str, int: u32, calls: &[Call<F>], rng: &mut Rng) {
    let rows: Vec<[F; 3]> = (0..ROWS * if int == 16 { 1 } else { 4 }).map(|_| row(rng)).collect();
    let workdir = crate::workdir().with("a.ll", program(calls, &rows, int));
    let output = workdir.run(&format!("run {machine} a.ll")).quiet();
    assert_eq!(output.lines().count(), rows.len() * calls.len());
    let cases = rows.iter().flat_map(|row| calls.iter().map(move |call| (*row, call)));
    for ((row, call), line) in cases.zip(output.lines()) {
        let found = line.bytes().rfold(0, |bits, digit| bits << 4 | u128::from(digit & 15));
        let operands = row.map(F::to_bits);
        assert!((call.judge)(row, found), "{machine}: {} of {operands:#x?}: {found:#x}", call.name);
    }
}

fn check<F>()
where
    F: Format + FloatConvert<BFloat> + FloatConvert<Half> + 'static,
    F: FloatConvert<Single> + FloatConvert<Double> + FloatConvert<Quad>,
{
    let mut rng = Rng::with_seed(F::PRECISION as u64);
    for &(machine, int) in MACHINES {
        let mut basic = arithmetic::<F>();
        basic.extend(comparisons(int));
        let mut conversions = Vec::from_iter(conversion::<F, BFloat>());
        conversions.extend(conversion::<F, Half>().into_iter().chain(conversion::<F, Single>()));
        conversions.extend(conversion::<F, Double>().into_iter().chain(conversion::<F, Quad>()));
        for (mode, bits) in [("si", 32), ("di", 64), ("ti", 128)] {
            conversions.extend(integer_conversions(mode, bits));
        }
        for calls in [basic, conversions, libm()].iter().filter(|calls| !calls.is_empty()) {
            for _ in 0..quick_or_full(1, 30) {
                check_calls(machine, int, calls, &mut rng);
            }
        }
    }
}

#[test]
fn half_and_bfloat_are_correctly_rounded() {
    check::<Half>();
    check::<BFloat>();
}

#[test]
fn single_is_correctly_rounded() {
    check::<Single>();
}

#[test]
fn double_is_correctly_rounded() {
    check::<Double>();
}

#[test]
fn quad_is_correctly_rounded() {
    check::<Quad>();
}
