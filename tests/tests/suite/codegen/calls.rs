//! How a call reaches its callee, and where the conventions that flags choose put its values.

use dagsmith_tests::workdir::Outcome;

const SIX: &str = "define void @six(ptr sret([6 x i32]) %r, i32 %x) nounwind {
  store i32 %x, ptr %r
  ret void
}";

/// The instructions that `flags` make of `ir`, each ended by a semicolon.
#[track_caller]
fn code(flags: &str, ir: &str) -> String {
    let assembly = Outcome::of(&mut crate::workdir().command(flags), ir).quiet();
    dagsmith_tests::instructions_in(&assembly)
}

#[track_caller]
fn has(code: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| code.contains(part)), "wanted {parts:?} in {code}");
}

fn calling(declaration: &str) -> String {
    format!("{declaration}\ndefine void @f() nounwind {{\n  call void @g()\n  ret void\n}}")
}

#[test]
fn a_callee_is_reached_directly_or_through_the_got() {
    let got = "-relocation-model=pic -pic-calls=got";
    let pic = "-relocation-model=pic";
    for (declaration, flags, is_loaded) in [
        ("declare void @g()", "", false),
        ("declare void @g() nonlazybind", "", false),
        ("declare void @g()", pic, false),
        ("declare void @g() nonlazybind", pic, true),
        ("declare void @g()", got, true),
        ("declare extern_weak void @g()", got, true),
        ("declare dso_local void @g()", got, false),
        ("define internal void @g() { ret void }", got, false),
    ] {
        let found = code(flags, &calling(declaration));
        has(&found, &[if is_loaded { "%got_pcrel_hi(g)" } else { "call g;" }]);
    }
}

#[test]
fn a_library_call_is_reached_in_the_same_ways() {
    let ir = "define i64 @f(i64 %x, i64 %y) {\n  %q = sdiv i64 %x, %y\n  %r = add i64 %q, 1\n  ret i64 %r\n}";
    has(&code("-relocation-model=pic", ir), &["call __divdi3;"]);
    has(&code("-relocation-model=pic -pic-calls=got", ir), &["%got_pcrel_hi(__divdi3)", "jalr"]);
}

#[test]
fn a_sibling_call_jumps_unless_it_needs_more_stack() {
    let passing = |count: usize| {
        let arguments = vec!["i64 1"; count].join(", ");
        let types = vec!["i64"; count].join(", ");
        format!(
            "declare void @g({types})\ndefine void @f() {{\n  tail call void @g({arguments})\n  ret void\n}}"
        )
    };
    has(&code("", &passing(8)), &["tail g;"]);
    has(&code("", &passing(9)), &["call g;"]);
    has(&code("-disable-tail-calls", &passing(8)), &["call g;"]);
}

#[test]
fn fastcc_has_more_argument_registers() {
    let ninth = |convention: &str| {
        let unused = "i64, ".repeat(8);
        code("", &format!("define {convention} i64 @f({unused}i64 %x) {{\n  ret i64 %x\n}}"))
    };
    assert_eq!(ninth("fastcc"), "mv a0, t4; ret; ");
    assert_eq!(ninth("ccc"), "ld a0, 0(sp); ret; ");
}

#[test]
fn a_result_too_big_for_registers_goes_through_a_hidden_pointer() {
    let ir = "define [3 x i64] @f(i64 %x) {\n  %r = insertvalue [3 x i64] poison, i64 %x, 2\n  ret [3 x i64] %r\n}";
    assert_eq!(code("", ir), "sd a1, 16(a0); ret; ");
    has(&code("-struct-value-reg=a3", ir), &["sd a0, 16(a3);", "mv a0, a3;"]);
}

#[test]
fn the_struct_value_register_carries_the_pointer_and_a0_hands_it_back() {
    assert_eq!(code("", SIX), "sw a1, 0(a0); ret; ");
    assert_eq!(code("-struct-value-reg=a3", SIX), "sw a0, 0(a3); mv a0, a3; ret; ");
}

#[test]
fn arguments_skip_the_struct_value_register_only_where_it_is_used() {
    let call = |first: &str| {
        let ir = format!(
            "declare void @g(ptr, i32, i32, i32, i32)\ndefine void @f(ptr %p) {{
               call void @g(ptr {first} %p, i32 1, i32 2, i32 3, i32 4)\n  ret void\n}}"
        );
        code("-struct-value-reg=a3", &ir)
    };
    has(&call("sret([6 x i32])"), &["mv a3, a0;", "li a0, 1;", "li a2, 3;", "li a4, 4;"]);
    has(&call(""), &["li a1, 1;", "li a3, 3;", "li a4, 4;"]);
}

#[test]
fn a_register_that_cannot_carry_the_pointer_is_refused_with_the_reason() {
    for (flags, reason) in [
        ("sp", "stack pointer"),
        ("zero", "constant"),
        ("ra", "return address"),
        ("fa0 -mattr=+d", "cannot hold an address"),
        ("t0 -relocation-model=pic", "PLT stubs"),
        ("t3 -relocation-model=pic", "PLT stubs"),
        ("a9", "no such register"),
    ] {
        let workdir = crate::workdir();
        Outcome::of(&mut workdir.command(&format!("-struct-value-reg={flags}")), "")
            .fails(&[reason]);
    }
    has(&code("-struct-value-reg=t3", SIX), &["0(t3)"]);
}

#[test]
fn the_stack_convention_passes_on_the_stack_and_returns_in_registers() {
    let ir = "define i32 @f(i32, i32 %y) {\n  ret i32 %y\n}";
    for name in ["stack", "stack32"] {
        assert_eq!(
            code(&format!("-march=myriscvx32 -target-abi={name}"), ir),
            "lw a0, 4(sp); ret; "
        );
    }
}

#[test]
fn library_calls_keep_the_standard_abi() {
    // On 32 bits, the sum of two fp128 comes back through a pointer, and its terms go by reference.
    let ir = "@x = global fp128 zeroinitializer\ndefine void @f() {
      %x = load fp128, ptr @x\n  %y = fadd fp128 %x, %x\n  store fp128 %y, ptr @x\n  ret void\n}";
    let standard = code("-march=myriscvx32", ir);
    has(&standard, &["call __addtf3;"]);
    for flag in ["-struct-value-reg=a3", "-target-abi=stack"] {
        assert_eq!(code(&format!("-march=myriscvx32 {flag}"), ir), standard, "{flag}");
    }
}
