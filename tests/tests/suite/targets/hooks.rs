//! Each hook changes what it says that it changes, on a target that is otherwise MYRISCVX.

use dagsmith::desc::cc::Convention;
use dagsmith::desc::lowering::{FrameRecord, Lowering, Snippet};
use dagsmith::desc::{Abi, ByteOrder, Hooks, Machine, OptLevel, Target, TargetOptions, Ty};
use dagsmith::desc::{BranchTargets, ReturnSigning, SigningKey};
use dagsmith::myriscvx::instructions::{ECALL, FENCE_I};
use dagsmith::myriscvx::registers::{A1, S1};
use dagsmith::myriscvx::{MYRISCVX32, MYRISCVX64};
use dagsmith::{Compiler, Error, Options};
use dagsmith_tests::instructions_in;

/// The 32-bit target with some hooks changed.
macro_rules! with {
    ($($hook:ident: $value:expr),+) => {{
        static CHANGED: Target =
            Target { hooks: Hooks { $($hook: $value,)+ ..MYRISCVX32.hooks }, ..MYRISCVX32 };
        &CHANGED
    }};
}

/// The 32-bit target with some fields of its convention changed.
macro_rules! with_convention {
    ($($field:ident: $value:expr),+) => {{
        static C: Convention = Convention { $($field: $value,)+ ..*MYRISCVX32.abis[2].c };
        static CHANGED: Target = Target { abis: &[Abi { c: &C, ..MYRISCVX32.abis[2] }], ..MYRISCVX32 };
        &CHANGED
    }};
}

fn compile(target: &'static Target, mut options: Options, ir: &str) -> Result<String, Error> {
    options.verify = true;
    let output = Compiler::new(&[target], options)?.compile(ir.as_bytes().to_vec(), &mut ())?;
    Ok(String::from_utf8_lossy(&output.to_vec()).into_owned())
}

/// The assembly on one line, with single spaces.
fn assembly(target: &'static Target, ir: &str) -> String {
    let text = compile(target, Options::default(), ir).unwrap();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Checks that `ir` gives the text `usual` by default, and `changed` in its place on `target`.
#[track_caller]
fn changes(target: &'static Target, ir: &str, usual: &str, changed: &str) {
    let [before, after] = [&MYRISCVX32, target].map(|target| assembly(target, ir));
    assert!(before.contains(usual) && !before.contains(changed), "by default: {before}");
    assert!(after.contains(changed), "with the hook: {after}");
}

fn function(signature: &str, body: &str) -> String {
    format!("define {signature} nounwind {{\n{}\n}}\n", body.replace("; ", "\n"))
}

fn macros(hook: fn(&Machine, &mut Vec<String>), triple: &str, features: &[&str]) -> Vec<String> {
    let mut options = TargetOptions::default();
    let mut found = Vec::new();
    options.triple = triple.into();
    options.features = features.iter().map(|&feature| feature.into()).collect();
    hook(&Machine::new(&MYRISCVX32, options).unwrap(), &mut found);
    found
}

#[test]
fn cpu_macros_follow_the_features() {
    let found = |features| macros(MYRISCVX32.hooks.cpu_macros, "", features);
    let plain = found(&[]);
    let full = found(&["+m", "+a", "+d", "+c"]);
    for name in ["__myriscvx=1", "__riscv=1", "__riscv_xlen=32", "__riscv_float_abi_soft=1"] {
        assert!(plain.contains(&name.into()), "{name}");
    }
    for name in ["mul=1", "div=1", "flen=64", "float_abi_double=1", "compressed=1", "atomic=1"] {
        let name = format!("__riscv_{name}");
        assert!(full.contains(&name) && !plain.contains(&name), "{name}");
    }
}

#[test]
fn os_macros_follow_the_triple() {
    let found = |triple| macros(MYRISCVX32.hooks.os_macros, triple, &[]);
    assert_eq!(found("riscv32-unknown-elf"), ["__ELF__=1"]);
    assert!(found("riscv32-linux-gnu").contains(&"__linux__=1".into()));
}

#[test]
fn a_cpu_brings_its_features() {
    let ir = function("i32 @f(i32 %x)", "%y = mul i32 %x, %x; ret i32 %y");
    let mut options = Options::default();
    options.target.cpu = Some("sifive-e31".into());
    assert!(assembly(&MYRISCVX32, &ir).contains("__mulsi3"));
    assert_eq!(
        instructions_in(&compile(&MYRISCVX32, options, &ir).unwrap()),
        "mul a0, a0, a0; ret; "
    );
}

#[test]
fn runs_pass_chooses_the_passes_of_each_level() {
    let ir =
        "declare void @g()\n".to_owned() + &function("void @f()", "tail call void @g(); ret void");
    let target = with!(runs_pass: |pass, level, usual| match pass {
        "sibling-calls" => level == OptLevel::O1,
        _ => usual,
    });
    changes(target, &ir, "tail g", "call g");
    let mut options = Options::default();
    options.level = OptLevel::O1;
    assert!(compile(target, options, &ir).unwrap().contains("tail\tg"));
}

#[test]
fn validate_refuses_options() {
    let target = with!(validate: |machine| match machine.has(dagsmith::myriscvx::M) {
        true => Ok(()),
        false => Err("this core always has a multiplier".into()),
    });
    let error = compile(target, Options::default(), "").unwrap_err();
    assert!(error.to_string().contains("always has a multiplier"), "{error}");
}

#[test]
fn byte_order_moves_the_low_byte() {
    static BIG: Target = Target {
        data_layout: "E-m:e-p:32:32-i64:64-n32-S128",
        hooks: Hooks { byte_order: ByteOrder::Big, ..MYRISCVX32.hooks },
        ..MYRISCVX32
    };
    let ir = function(
        "zeroext i8 @f(ptr %p)",
        "%x = load i32, ptr %p; %y = trunc i32 %x to i8; ret i8 %y",
    );
    changes(&BIG, &ir, "lbu a0, 0(a0)", "lbu a0, 3(a0)");
}

#[test]
fn word_decides_which_integers_fit_a_register() {
    let ir = function("i64 @f(i64 %x, i64 %y)", "%z = xor i64 %x, %y; ret i64 %z");
    let count = |target| assembly(target, &ir).matches("xor ").count();
    assert_eq!((MYRISCVX32.hooks.word, count(&MYRISCVX32)), (Ty::i32, 2));
    assert_eq!((MYRISCVX64.hooks.word, count(&MYRISCVX64)), (Ty::i64, 1));
}

#[test]
fn pointer_may_be_narrower_than_the_word() {
    static NARROW: Target = Target {
        data_layout: "e-m:e-p:32:32-i64:64-n32:64-S128",
        hooks: Hooks { pointer: Ty::i32, ..MYRISCVX64.hooks },
        ..MYRISCVX64
    };
    let mut settings = dagsmith::check::Settings::default();
    settings.programs = 10;
    let body = "%at = getelementptr ptr, ptr %p, i32 1; %q = load ptr, ptr %at; %x = load i64, ptr %q; ret i64 %x";
    let ir = function("i64 @f(ptr %p)", body);
    assert!(assembly(&MYRISCVX64, &ir).contains("ld a0, 8(a0)"));
    let narrow = assembly(&NARROW, &ir);
    assert!(narrow.contains(" a0, 4(a0)") && narrow.contains("ld a0, 0(a0)"), "{narrow}");
    let report = dagsmith::check::check(&NARROW, &settings, &mut ()).unwrap();
    assert!(report.sections.iter().all(|section| section.faults.is_empty()), "{report}");
}

#[test]
fn stack_align_rounds_the_frame() {
    let ir = "declare void @g()\n".to_owned() + &function("void @f()", "call void @g(); ret void");
    changes(with_convention!(stack_align: 64), &ir, "addi sp, sp, -16", "addi sp, sp, -64");
}

#[test]
fn argument_align_spaces_the_stack_arguments() {
    let ir = function(&format!("i32 @f({}i32 %x)", "i32, ".repeat(9)), "ret i32 %x");
    changes(with_convention!(argument_align: 16), &ir, "lw a0, 4(sp)", "lw a0, 16(sp)");
}

#[test]
fn function_align_aligns_functions() {
    changes(
        with!(function_align: |_| 32),
        &function("void @f()", "ret void"),
        ".p2align 2",
        ".p2align 5",
    );
}

#[test]
fn data_align_raises_the_alignment_of_variables() {
    let target = with!(data_align: |_, size, align| if size >= 64 { align.max(64) } else { align });
    changes(target, "@a = global [64 x i16] zeroinitializer, align 2", ".p2align 1", ".p2align 6");
}

#[test]
fn local_align_raises_the_alignment_of_locals() {
    let body = "%a = alloca [64 x i8], align 1; call void @g(ptr %a); ret void";
    let ir = "declare void @g(ptr)\n".to_owned() + &function("void @f()", body);
    changes(with!(local_align: |_, _, align| align.max(64)), &ir, "call g", "andi sp, sp, -64");
}

#[test]
fn strict_align_splits_misaligned_accesses() {
    let ir = function("i32 @f(ptr %p)", "%x = load i32, ptr %p, align 1; ret i32 %x");
    changes(with!(strict_align: |_| false), &ir, "lbu", "lw a0, 0(a0)");
}

#[test]
fn frame_record_says_where_the_caller_is_found() {
    let target = with!(lowering: Lowering {
        frame_record: |_| FrameRecord { return_address: 4, frame_pointer: 0 },
        ..MYRISCVX32.hooks.lowering
    });
    let asking = |what: &str| {
        function("ptr @f()", &format!("%a = call ptr @llvm.{what}(i32 1); ret ptr %a"))
    };
    changes(target, &asking("frameaddress.p0"), "lw a0, -8(", "lw a0, 0(");
    changes(target, &asking("returnaddress"), "lw a0, -4(a0)", "lw a0, 4(a0)");
}

fn protected(attribute: &str, local: &str) -> String {
    let body = format!("%a = alloca {local}; call void @g(ptr %a); ret void");
    "declare void @g(ptr)\n".to_owned() + &function(&format!("void @f() {attribute}"), &body)
}

#[test]
fn the_stack_protector_guards_what_each_attribute_asks_for() {
    for (attribute, local, is_guarded) in [
        ("", "[64 x i8]", false),
        ("ssp", "[64 x i8]", true),
        ("ssp", "[4 x i8]", false),
        ("ssp", "i32", false),
        ("sspstrong", "[4 x i8]", true),
        ("sspstrong", "i32", true),
        ("sspreq", "i32", true),
    ] {
        let found = assembly(&MYRISCVX32, &protected(attribute, local));
        assert_eq!(found.contains("__stack_chk_fail"), is_guarded, "{attribute} {local}");
    }
}

#[test]
fn stack_guard_and_its_failure_name_the_symbols() {
    let ir = protected("sspreq", "i32");
    changes(with!(stack_guard: "canary"), &ir, "(__stack_chk_guard)", "(canary)");
    changes(with!(stack_guard_failure: "smashed"), &ir, "call __stack_chk_fail", "call smashed");
}

#[test]
fn a_smashed_canary_calls_the_failure_function() {
    let ir = "@__stack_chk_guard = global i32 305419896
declare void @exit(i32)
define void @__stack_chk_fail() { call void @exit(i32 99)\n unreachable }
define i32 @main() sspreq {
  %a = alloca [16 x i8], align 4
  call void @llvm.memset.p0.i32(ptr %a, i8 1, i32 BYTES, i1 true)
  ret i32 0
}";
    for (bytes, status) in [("16", 0), ("20", 99)] {
        let workdir = crate::workdir().with("a.ll", ir.replace("BYTES", bytes));
        assert_eq!(workdir.run("run -march=myriscvx32 a.ll").status, Some(status));
    }
}

#[test]
fn the_limits_on_stores_choose_between_inline_code_and_a_call() {
    let bulk = |call: &str| {
        function(
            "void @f(ptr %p, ptr %q)",
            &format!("call void @llvm.{call}, i32 16, i1 false); ret void"),
        )
    };
    let copy = |name: &str| bulk(&format!("{name}.p0.p0.i32(ptr align 4 %p, ptr align 4 %q"));
    changes(with!(max_stores_per_memcpy: 3), &copy("memcpy"), "12(a0)", " memcpy");
    changes(with!(max_stores_per_memmove: 3), &copy("memmove"), "12(a0)", " memmove");
    changes(
        with!(max_stores_per_memset: 3),
        &bulk("memset.p0.i32(ptr align 4 %p, i8 0"),
        "12(a0)",
        " memset",
    );
}

#[test]
fn max_constant_cost_sends_constants_to_memory() {
    static THRIFTY: Target =
        Target { hooks: Hooks { max_constant_cost: 2, ..MYRISCVX64.hooks }, ..MYRISCVX64 };
    let ir = function("i64 @f()", "ret i64 1250999896321");
    assert!(
        !assembly(&MYRISCVX64, &ir).contains("ld a0") && assembly(&THRIFTY, &ir).contains("ld a0")
    );
}

#[test]
fn load_latency_puts_work_between_a_load_and_its_use() {
    let body = "%x = load i32, ptr %p; %y = add i32 %x, 1; %z = xor i32 %n, 5; %w = or i32 %y, %z; ret i32 %w";
    changes(
        with!(load_latency: |_| 1),
        &function("i32 @f(ptr %p, i32 %n)", body),
        "(a0) xori",
        "(a0) addi",
    );
}

#[test]
fn reaches_below_chooses_the_base_of_a_frame_that_moves() {
    let body = "%x = alloca i32; %p = alloca i8, i32 %n; store volatile i32 0, ptr %x; ret ptr %p";
    changes(with!(reaches_below: false), &function("ptr @f(i32 %n)", body), "(s0)", "0(s1)");
}

#[test]
fn saving_reach_opens_a_large_frame_in_two_steps() {
    let body =
        r#"%x = alloca [608 x i8]; call void asm "", "r,~{s1},~{s2},~{s3}"(ptr %x); ret void"#;
    changes(with!(saving_reach: 256), &function("void @f()", body), "sp, -624", "sp, -16");
}

#[test]
fn sign_extends_32_bits_makes_that_the_cheaper_extension() {
    static PLAIN: Target =
        Target { hooks: Hooks { sign_extends_32_bits: false, ..MYRISCVX64.hooks }, ..MYRISCVX64 };
    let ir = function(
        "void @f(ptr %p, ptr %q)",
        "%x = load i32, ptr %p; store i32 %x, ptr %q; ret void",
    );
    assert!(assembly(&MYRISCVX64, &ir).contains("lw a"));
    assert!(assembly(&PLAIN, &ir).contains("lwu a"));
}

#[test]
fn pre_indexed_stores_put_the_last_save_at_the_bottom() {
    let ir = "declare void @g()\n".to_owned() + &function("void @f()", "call void @g(); ret void");
    changes(with!(pre_indexed_stores: true), &ir, "sw ra, 12(sp)", "sw ra, 0(sp)");
}

#[test]
fn platform_registers_are_not_allocated() {
    let body = r#"%x = call i32 asm "li $0, 1", "=r,~{a0}"(); ret i32 %x"#;
    changes(
        with!(platform_registers: |_| &[A1]),
        &function("i32 @f()", body),
        "li a1, 1",
        "li a2, 1",
    );
}

#[test]
fn register_alias_gives_a_clobber_its_register() {
    let target = with!(register_alias: |name| (name == "upper").then_some(S1));
    let ir = function("void @f()", r#"call void asm "", "~{upper}"(); ret void"#);
    changes(target, &ir, "ret", "sw s1");
}

#[test]
fn the_guard_may_lie_near_the_thread_pointer_or_in_a_segment() {
    let ir = protected("sspreq", "i32");
    changes(with!(stack_guard_offset: Some(-44)), &ir, "__stack_chk_guard", "-44(");
    changes(with!(system_guard_offset: |_| Some(-52)), &ir, "__stack_chk_guard", "-52(");
    let flags =
        "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"stack-protector-guard-reg\", !\"far\"}";
    let target = with!(stack_guard_offset: Some(8), guard_load: |_, _| Some("lw $0, $1(gp)"));
    assert!(assembly(target, &(ir.clone() + flags)).contains("8(gp)"));
    assert!(compile(&MYRISCVX32, Options::default(), &(ir + flags)).is_err());
}

#[test]
fn a_large_frame_is_probed_by_either_hook_or_refused() {
    let ir = protected(r#""probe-stack"="inline-asm""#, "[9000 x i8]");
    let own = with!(stack_probes: None, probe_stack: Some(|code, _| code.emit(&ECALL, &[])));
    changes(own, &ir, "lw zero, 0(sp)", "ecall");
    let error = compile(with!(stack_probes: None), Options::default(), &ir).unwrap_err();
    assert!(error.to_string().contains("probe-stack"), "{error}");
}

#[test]
fn branch_targets_mark_entries_and_addressed_blocks() {
    static MARKS: BranchTargets = BranchTargets {
        request: "branch-target-enforcement",
        call_mark: &ECALL,
        jump_mark: &FENCE_I,
        untracked: &[],
        tail_call_register: None,
    };
    let body = "indirectbr ptr %p, [label %there]; there:; ret ptr blockaddress(@f, %there)";
    let ir = function(r#"ptr @f(ptr %p) "branch-target-enforcement""#, body);
    let code = compile(with!(branch_targets: Some(&MARKS)), Options::default(), &ir).unwrap();
    assert!(instructions_in(&code).starts_with("ecall; jr a0; fence.i; "), "{code}");
}

#[test]
fn return_signing_brackets_the_frame() {
    const KEY: SigningKey = SigningKey { sign: &ECALL, authenticate: &FENCE_I };
    static SIGNING: ReturnSigning = ReturnSigning {
        a_key: KEY,
        b_key: KEY,
        marks_entry: false,
        strip: Snippet { text: "", constraints: "=r,0" },
    };
    let ir = "declare void @g()\n".to_owned()
        + &function(r#"void @f() "sign-return-address"="non-leaf""#, "call void @g(); ret void");
    let code = compile(with!(return_signing: Some(&SIGNING)), Options::default(), &ir).unwrap();
    let code = instructions_in(&code);
    assert!(code.starts_with("ecall; addi sp") && code.ends_with("16; fence.i; ret; "), "{code}");
}

#[test]
fn max_atomic_bits_chooses_between_an_instruction_and_a_call() {
    let ir =
        function("i32 @f(ptr %p)", "%x = load atomic i32, ptr %p monotonic, align 4; ret i32 %x");
    changes(with!(max_atomic_bits: |_| 32), &ir, "__atomic_load_4", "lw a0, 0(a0)");
}

#[test]
fn every_hook_has_a_row_in_the_manual() {
    let manual = include_str!("../../../../docs/hooks.md");
    let hooks = format!("{:#?}", Hooks::DEFAULT);
    let names = hooks.lines().filter_map(|line| line.strip_prefix("    ")?.split_once(':'));
    let names: Vec<&str> =
        names.map(|(name, _)| name).filter(|name| !name.starts_with(' ')).collect();
    assert!(names.contains(&"byte_order"));
    let missing: Vec<_> =
        names.iter().filter(|name| !manual.contains(&format!("`{name}"))).collect();
    assert!(missing.is_empty(), "docs/hooks.md lacks {missing:?}");
}
