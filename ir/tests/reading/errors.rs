//! Invalid input is refused with its line and its cause.

use crate::refusal;
use dagsmith_ir::Place;

/// Each row of `table` is an input, ` => `, and a part of the message. In an input, `|` starts a new
/// line and `^` marks the line of the error.
#[track_caller]
fn check(table: &str, wrap: impl Fn(&str) -> String) {
    let wrong: Vec<String> = (table.lines().filter_map(|row| row.split_once(" => ")))
        .filter_map(|(input, message)| {
            let source = wrap(input.trim()).replace('|', "\n");
            let line = source[..source.find('^').unwrap()].matches('\n').count() as u32 + 1;
            let error = crate::reprint(source.replace('^', "")).err();
            let fits = error
                .as_ref()
                .is_some_and(|it| it.message().contains(message) && it.line() == Some(line));
            (!fits).then(|| format!("{input}\n  gives {error:?}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn in_function(code: &str) -> String {
    let header =
        "declare i32 @g(i32)|define void @f(i32 %x, ptr %p, i1 %c, float %r) personality ptr @g";
    format!("{header} {{|entry:|{code}|ret void|}}")
}

#[test]
fn syntax() {
    let table = r#"
        ^%y = ad i32 %x, 1 => expected an instruction, found `ad`
        ^%y = add i32 %x 1 => expected `,`, found `1`
        ^%y = add exact i32 %x, 1 => expected a type, found `exact`
        ^%y = add i32 %x, 1.5 => expected an integer
        ^%y = fadd float %r, 1 => expected a constant of type `float`
        ^%y = icmp less i32 %x, 1 => expected a predicate
        ^%y = load i32, ptr %p, align 3 => a power of two
        ^%y = store i32 %x, ptr %p => cannot have a name
        ^store ptr 0, ptr %p => expected a value of type `ptr`
        ^store i32 %x, ptr %p, !tbaa !9 => `!9` is not defined
        %y = add i32 %x, 1|^next: => expected an instruction"#;
    check(table, in_function);
}

#[test]
fn names() {
    let table = r#"
        ^call void @llvm.$trap() => is not defined
        ^%y = add i32 %z, 1 => `%z` is not defined
        ^br label %nowhere|next: => `%nowhere` is not defined
        ^call void @h() => `@h` is not defined
        ^%y = alloca %t => the type `%t` is not defined
        ^%x = add i32 1, 1 => `%x` is defined twice
        br label %a|a: br label %a|^a: => `%a` is defined twice
        %1 = add i32 1, 1|^%0 = add i32 1, 1 => out of order
        ^%y = add i64 %x, 1 => `%x` has type `i32`, not `i64`
        %y = add i64 %z, 1|^%z = add i32 1, 1 => `%z` was used with type `i64`, not `i32`
        ^br label %x|next: => has type `i32`, not `label`
        ^store ptr blockaddress(@f, %no), ptr %p => there is no block `%no`"#;
    check(table, in_function);
}

#[test]
fn types() {
    let table = r#"
        ^%y = add float %r, %r => `add` cannot take `float`, `float`
        ^%y = zext i32 %x to i8 => `zext` cannot turn `i32` into `i8`
        ^%y = bitcast ptr %p to i64 => `bitcast` cannot turn
        ^%y = icmp eq float %r, %r => `icmp` cannot take
        ^%y = select i32 %x, i32 1, i32 2 => `select` cannot take
        ^%y = load i32, i32 %x => `load` cannot take `i32`
        ^%y = alloca void => `void` has no size
        ^%y = getelementptr { i8 }, ptr %p, i32 0, i32 1 => index 2 selects no member of `{ i8 }`
        ^%y = getelementptr { i8 }, ptr %p, i32 0, i32 %x => selects no member
        ^%y = getelementptr i8, ptr %p, float %r => `getelementptr` cannot take
        ^%y = extractvalue [2 x i8] undef, 2 => select no member
        ^%y = insertvalue { i8 } undef, i32 %x, 0 => `insertvalue` cannot take
        ^%y = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4> => selects a lane past
        ^%y = load atomic i24, ptr %p seq_cst, align 4 => cannot have type `i24`
        ^store atomic i32 %x, ptr %p acquire, align 4 => cannot be `acquire`
        ^%y = cmpxchg ptr %p, i32 1, i32 2 seq_cst release => a failed `cmpxchg`
        ^%y = atomicrmw fadd ptr %p, i32 1 seq_cst => `atomicrmw` cannot take
        ^fence monotonic => a fence cannot be
        ^ret i32 %x|next: => the returned value has type `i32`, not `void`
        ^br i32 %x, label %a, label %a|a: => the condition has type `i32`
        ^switch i32 %x, label %a [i32 1, label %a i32 1, label %a]|a: => two cases
        ^switch i128 0, label %a [i128 1, label %a i128 1, label %a]|a: => two cases
        ^switch i32 %x, label %a [i32 %x, label %a]|a: => must be an integer constant"#;
    check(table, in_function);
}

#[test]
fn control_flow() {
    let table = r#"
        ^%y = add i32 %z, 1|%z = add i32 %x, 1 => `%z` is not defined on every path
        ^%y = add i32 %y, 1 => `%y` is not defined on every path
        br i1 %c, label %a, label %b|a: %y = add i32 1, 1 br label %b|b:|^%z = add i32 %y, 1 => every path
        br label %b|dead: %y = add i32 1, 1 br label %b|b:|^%z = add i32 %y, 1 => every path
        ^br label %entry|a: => nothing may branch to the entry
        br label %a|a: %y = add i32 1, 1|^%z = phi i32 [1, %entry] => phis must come first
        br i1 %c, label %a, label %b|a: br label %b|b:|^%y = phi i32 [1, %a] => no value for an edge from `%entry`
        br label %a|a:|^%y = phi i32 [1, %entry], [2, %a] => from `%a` that does not exist
        br i1 %c, label %a, label %a|a: %y = phi i32 [1, %entry], [1, %entry]|^%z = phi i32 [1, %entry], [2, %entry] => two values
        ^%y = invoke i32 @g(i32 1) to label %a unwind label %b|a: ret void|b: => opens with `landingpad`
        br label %a|a:|^%y = landingpad i8 cleanup => only be reached by unwinding
        %y = invoke i32 @g(i32 1) to label %a unwind label %b|b: %e = landingpad i8 cleanup br label %a|a:|^%z = add i32 %y, 1 => every path"#;
    check(table, in_function);
}

#[test]
fn calls() {
    let table = r#"
        ^call i32 (i32) @g() => the call has 0 arguments, but its type takes 1
        ^call i32 (i32) @g(i8 1) => argument 1 has type `i8`, not `i32`
        ^call i32 @g(i32 byval(i8) 1) => apply to pointers
        ^musttail call i32 @g(i32 1)|store i8 0, ptr %p => must be followed by a `ret`
        ^call float @llvm.ctpop.f32(float %r) => `llvm.ctpop` cannot have the type `float (float)`
        ^call i32 @llvm.ctlz.i32(i32 %x, i1 %c) => argument 2 of `llvm.ctlz` must be a constant
        ^store ptr @llvm.trap, ptr %p => cannot be taken
        ^call void asm "", "=r"() => describe 1 results, but the call has 0
        ^call void asm "", "*m"(i32 1) => needs a pointer"#;
    check(table, in_function);
}

#[test]
fn globals() {
    let table = r#"
        @a = global i8 0|^@a = global i8 1 => `@a` is defined twice
        !0 = !{}|^!0 = !{} => `!0` is defined twice
        ^@a = global [2 x i8] [i8 1] => has 2 elements, not 1
        ^@a = global [2 x i8] c"abc" => the string has type `[3 x i8]`
        ^@a = global { i8 } { i16 1 } => element 0 of `{ i8 }` cannot have type `i16`
        ^@a = global i8 ptrtoint (ptr @a to i16) => has type `i16`, not `i8`
        ^@a = global i8 0, comdat => `$a` is not defined
        ^@a = common global i8 1 => a `common` variable is zero
        ^@a = global ptr|@b = global i8 0 => incomplete
        ^@a = alias i8, ptr @b|@b = alias i8, ptr @a => cycle
        @a = external global i8|^@b = alias i8, ptr @a => only declared
        ^%a = type { %b }|%b = type [1 x %a] => contains itself
        ^declare internal void @f() => a declaration cannot be `internal`
        ^declare available_externally void @f() => a declaration cannot be `available_externally`
        ^define void @f() {|ret void => never closed
        ^@a = global [1 x i8] c"a => never ends
        ^define void @llvm.trap() { ret void } => cannot be defined
        define void @f() {|^resume i8 0|} => needs a personality
        declare void @g()|^defne void @f() { ret void } => found `defne`
        !0 = !{}|^defne void @f() { ret void } => found `defne`
        ^declare void @f() personality ptr @llvm.trap|declare void @llvm.trap() => cannot be taken
        ^@llvm.global_ctors = appending global [1 x i32] [i32 5] => an array of `{ i32, ptr, ptr }`
        ^target datalayout = "e-i64:4" => not valid in a data layout
        ^target datalayout = "e-p:7" => not valid in a data layout
        ^#include <stdio.h> => expected a definition or a declaration, found `#include`"#;
    check(table, str::to_owned);
}

#[test]
fn a_slip_is_not_taken_for_an_attribute_from_the_future() {
    let table = r#"
        ^declare void @f(i8 sigext) => there is no attribute `sigext`
        ^declare zeroxet i8 @f() => there is no attribute `zeroxet`
        ^declare void @f(ptr byvall(i8)) => there is no attribute `byvall`
        ^define interbal void @f() { ret void } => there is no attribute `interbal`
        ^define dso_local weak void @f() { ret void } => `weak` must come earlier
        ^attributes #0 = { returns_twic } => there is no attribute `returns_twic`
        ^@a = global i8 0, secton ".a" => there is no attribute `secton`
        ^define void @f() i32 { ret void } => expected an attribute, found `i32`"#;
    check(table, str::to_owned);
}

#[test]
fn a_character_from_a_web_page_is_named() {
    let blank = refusal("declare\u{a0}void @f()");
    assert_eq!(blank.message(), "expected a type, found the blank (U+00A0)");
    let quote = refusal("@a = global [1 x i8] c\u{201c}a\u{201d}");
    assert_eq!(quote.message(), "expected a string, found `\u{201c}` (U+201C)");
}

#[test]
fn what_is_not_supported_is_named() {
    let table = r#"
        ^declare <vscale x 4 x i8> @f() => scalable vectors are not supported
        ^declare target("x") @f() => target extension types
        ^define void @f() gc "shadow-stack" { ret void } => the property `gc`
        ^declare void @f(ptr inalloca(i8)) => `inalloca` is not supported
        ^declare x86_stdcallcc void @f() => `x86_stdcallcc` is not supported
        define void @f() {|^%p = cleanuppad within none []|} => funclets
        define void @f() {|^call void @f() [ "deopt"() ]|} => the operand bundle `deopt`"#;
    check(table, str::to_owned);
}

#[test]
fn an_error_has_its_column_and_function() {
    let error = refusal("define i8 @f() {\n  ret i8 %y\n}");
    assert_eq!(error.place(), Some(Place::Line { line: 2, column: Some(10) }));
    assert_eq!(error.function(), Some("f"));
}

#[test]
fn other_kinds_of_file_are_recognised() {
    assert_eq!(refusal(b"\x7fELF\x02\x01").message(), "the input is machine code, not LLVM IR");
    assert_eq!(refusal(b"\xff\xfe;\0").message(), "the input is UTF-16 text");
}
