//! Input at a limit is read, input past it is refused, and long chains need no deep stack.

use crate::{printed, refusal};
use dagsmith_ir::limits::{INT_BITS, LITERAL_DIGITS, NESTING_DEPTH, VALUE_SCALARS, VECTOR_LANES};
use dagsmith_ir::{ConstantKind, Module};

#[track_caller]
fn check(limit: u64, source: impl Fn(usize) -> String) {
    printed(source(limit as usize));
    let error = refusal(source(limit as usize + 1));
    assert!(error.message().contains(&limit.to_string()), "{error}");
}

fn nested_arrays(depth: usize) -> String {
    format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth))
}

#[test]
fn each_limit_is_exact() {
    check(INT_BITS.into(), |bits| format!("@g = external global i{bits}"));
    check(VECTOR_LANES.into(), |lanes| format!("@g = external global <{lanes} x i8>"));
    check(NESTING_DEPTH.into(), nested_arrays);
    check(LITERAL_DIGITS as u64, |digits| format!("@g = global i8 {}", "7".repeat(digits)));
    check(VALUE_SCALARS, |count| {
        format!("define void @f(ptr %p) {{ load [{count} x i8], ptr %p ret void }}")
    });
}

#[test]
fn far_too_deep_is_refused_without_overflow() {
    const DEPTH: usize = 100_000;
    let named =
        (0..DEPTH).map(|at| format!("%t{at} = type {{ %t{} }}\n", at + 1)).collect::<String>();
    let sources = [
        nested_arrays(DEPTH),
        format!("{named}%t{DEPTH} = type {{}}"),
        format!("@g = global {}i8 1{}", "i8 add (i8 1, ".repeat(DEPTH), ")".repeat(DEPTH)),
        format!("declare void @f({}{})", "void (".repeat(DEPTH), ")*".repeat(DEPTH)),
    ];
    for source in sources {
        assert!(refusal(source).message().contains("may nest at most"));
    }
}

#[test]
fn a_wide_integer_counts_as_its_words() {
    let load = |ty| format!("define void @f(ptr %p) {{ load {ty}, ptr %p ret void }}");
    printed(load("[64 x i65536]"));
    for source in [load("[65 x i65536]"), "@g = global <65 x i65536> splat (i65536 1)".into()] {
        assert!(refusal(source).message().contains("at most 65536 scalars"));
    }
}

#[test]
fn a_message_does_not_spell_out_an_endless_type() {
    let doubling = |at| format!("%t{} = type [1 x {{ %t{at}, %t{at} }}]\n", at + 1);
    let types: String = (0..100).map(doubling).collect();
    let error = refusal(format!("%t0 = type {{}}\n{types}@g = global %t100 1"));
    assert!(error.message().contains("...") && error.message().len() < 1000, "{error}");
}

#[test]
fn a_type_cannot_outgrow_the_address_space() {
    let error = refusal("@g = external global [4294967296 x [4294967296 x i64]]");
    assert!(error.message().contains("larger than the limit"));
}

#[test]
fn a_huge_zero_is_not_spelt_out() {
    let module = Module::read("@g = global [4294967296 x i8] zeroinitializer").unwrap();
    let variable = module.global(module.find("g").unwrap()).variable().unwrap();
    assert_eq!(variable.initializer.as_ref().unwrap().kind, ConstantKind::Zero);
}

#[test]
fn long_chains_are_read() {
    const LENGTH: usize = 20_000;
    let mut source = format!("@a{LENGTH} = global i8 0\ndefine void @f() {{ br label %b0\n");
    source.extend((0..LENGTH).map(|at| format!("b{at}: br label %b{}\n", at + 1)));
    source += &format!("b{LENGTH}: ret void }}\n");
    source.extend((0..LENGTH).map(|at| format!("@a{at} = alias i8, ptr @a{}\n", at + 1)));
    let module = Module::read(source).unwrap();
    assert_eq!(crate::body_of(&module, "f").block_count(), LENGTH + 2);
    assert_eq!(module.global_count(), LENGTH + 2);
}
