//! The command line: llc's syntax, where input comes from and output goes, which setting beats
//! which, and what is said when something is wrong. None of it needs an outside tool.

use dagsmith_tests::workdir::{Outcome, Workdir};

const PRODUCT: &str = "define signext i32 @product(i32 %a, i32 %b) nounwind {
  %p = mul i32 %a, %b
  ret i32 %p
}
";
const LOAD: &str = "@x = external global i32
define i32 @get() nounwind {
  %v = load i32, ptr @x
  ret i32 %v
}
";
const UNDEFINED: &str = "define i32 @f() {\n  ret i32 %missing\n}\n";

fn workdir() -> Workdir {
    crate::workdir().with("p.ll", PRODUCT)
}

fn pipe(flags: &str, ir: &str) -> Outcome {
    Outcome::of(&mut workdir().command(flags), ir)
}

/// Whether the assembly that `flags` make of `ir` has `text` in it.
#[track_caller]
fn gives(flags: &str, ir: &str, text: &str) -> bool {
    pipe(flags, ir).quiet().contains(text)
}

fn with_attributes(attributes: &str) -> String {
    PRODUCT.replace("nounwind", attributes)
}

fn with_flag(ir: &str, key: &str, value: &str) -> String {
    format!("{ir}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"{key}\", {value}}}\n")
}

#[test]
fn every_spelling_of_a_flag_means_the_same() {
    let workdir = workdir().with("flags", "\u{feff}-mattr '+m'\r\n@more\r\n").with("more", "-O2");
    let expected = workdir.run("-mattr=+m -O2 p.ll -o -").quiet();
    assert!(expected.contains("mulw"), "{expected}");
    for words in [
        "--mattr=+m --O2 p.ll --o=-",
        "p.ll -mattr +m -O=2 -o -",
        "-mattr=-m -mattr=+m -o unused -o - -- p.ll",
        "-mattr=+m -function-sections -function-sections=false p.ll -o -",
        "@flags p.ll -o -",
    ] {
        assert_eq!(workdir.run(words).quiet(), expected, "{words}");
    }
    assert_eq!(workdir.names(), ["flags", "more", "p.ll"]);
}

#[test]
fn output_goes_beside_the_input() {
    let workdir = workdir().with("in/a.b.ll", PRODUCT).with("plain", PRODUCT);
    for words in ["p.ll", "-filetype=obj p.ll", "in/a.b.ll", "plain", "-filetype=null plain"] {
        assert_eq!(workdir.run(words).quiet(), "");
    }
    assert_eq!(workdir.names(), ["in", "p.ll", "p.o", "p.s", "plain", "plain.s"]);
    assert!(
        workdir.read("p.o").starts_with("\x7fELF") && workdir.read("in/a.b.s").contains("product:")
    );
}

#[test]
fn standard_input_goes_to_standard_output() {
    assert!(gives("", PRODUCT, "product:") && gives("-", PRODUCT, "product:"));
    assert!(!gives("", "", "product:"));
}

#[test]
fn text_as_editors_save_it_compiles_the_same() {
    let saved = format!("\u{feff}; größe\n{}", PRODUCT.trim_end().replace("  ", "\t"));
    assert_eq!(pipe("", &saved.replace('\n', "\r\n")).quiet(), pipe("", PRODUCT).quiet());
}

#[test]
fn march_beats_mtriple_which_beats_the_module() {
    let is_64_bit = |flags: &str, ir: &str| {
        pipe(&format!("-mattr=+m {flags}"), ir).says(&[]).out.contains("mulw")
    };
    let narrow = format!("target triple = \"riscv32-unknown-elf\"\n{PRODUCT}");
    assert!(is_64_bit("", PRODUCT) && !is_64_bit("", &narrow));
    assert!(is_64_bit("-mtriple=riscv64-linux-gnu", &narrow));
    assert!(!is_64_bit("-march=myriscvx32 -mtriple=riscv64-linux-gnu", PRODUCT));
    assert!(!is_64_bit("-march=riscv32", PRODUCT));
}

#[test]
fn mattr_beats_a_function_which_beats_the_cpu() {
    let multiplies = |flags, attributes| gives(flags, &with_attributes(attributes), "mulw");
    assert!(!multiplies("-mcpu=generic-rv64", "") && multiplies("-mcpu=rocket64", ""));
    assert!(!multiplies("-mcpu=rocket64", r#""target-features"="-m,-zmmul""#));
    assert!(multiplies("-mattr=+m", r#""target-features"="-m,-zmmul""#));
    assert!(multiplies("-mcpu=generic-rv64", r#""target-cpu"="rocket64""#));
}

#[test]
fn the_abi_follows_the_flag_then_the_module_then_the_features() {
    let sum = "define double @f(double %x) {\n  %y = fadd double %x, %x\n  ret double %y\n}\n";
    let soft = with_flag(sum, "target-abi", "!\"lp64\"");
    let moves = |flags, ir| gives(flags, ir, "fmv.d.x");
    assert!(!moves("-mattr=+d", sum) && moves("-mattr=+d", &soft));
    assert!(moves("-mattr=+d -target-abi=lp", sum));
    pipe("-target-abi=lp64d -mattr=-d", sum).fails(&["lp64d"]);
}

#[test]
fn the_module_chooses_the_relocation_and_code_models_unless_a_flag_does() {
    let pic = with_flag(LOAD, "PIC Level", "i32 2");
    assert!(gives("", LOAD, "%hi(x)") && gives("", &pic, "got_pcrel_hi(x)"));
    assert!(gives("-relocation-model=static", &pic, "%hi(x)"));
    let medium = with_flag(LOAD, "Code Model", "i32 3");
    assert!(gives("", &medium, "%pcrel_hi(x)") && gives("-code-model=small", &medium, "%hi(x)"));
}

#[test]
fn a_module_for_another_target_earns_one_warning() {
    let attributes = r#""target-cpu"="x86-64" "target-features"="+sse2,+x87""#;
    let ir = format!("target triple = \"x86_64-pc-linux-gnu\"\n{}", with_attributes(attributes));
    let outcome = pipe("-march=riscv64", &ir).says(&["made for x86_64-pc-linux-gnu"]);
    assert_eq!(outcome.err.lines().count(), 1, "{}", outcome.err);
    assert!(outcome.out.contains("product:"));
}

#[test]
fn output_flags_change_the_assembly() {
    for (flags, ir, text) in [
        ("-function-sections", PRODUCT, ".text.product"),
        ("-data-sections", "@v = global i64 1, align 8", "data.v"),
        ("-M no-aliases", LOAD, "jalr"),
        ("-M numeric", LOAD, "x10"),
        ("-show-mc-encoding", LOAD, "encoding: ["),
        ("-frame-pointer=all", LOAD, "s0, sp"),
    ] {
        assert!(gives(flags, ir, text) && !gives("", ir, text), "{flags}");
    }
    let tail = "declare void @g()\ndefine void @f() {\n  tail call void @g()\n  ret void\n}";
    assert!(gives("", tail, "\ttail") && !gives("-disable-tail-calls", tail, "\ttail"));
}

#[test]
fn every_level_is_accepted() {
    for level in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
        assert!(gives(level, PRODUCT, "product:"), "{level}");
    }
}

#[test]
fn questions_are_answered_without_an_input() {
    for (words, answer) in [
        ("--version", env!("CARGO_PKG_VERSION")),
        ("--help", "-relocation-model=static|pic"),
        ("-mattr=help", "zmmul"),
        ("-march=riscv32 -mcpu=help", "simple32"),
        ("-list-passes", "greedy"),
        ("targets", "myriscvx32"),
        ("targets myriscvx64", "__riscv_xlen=64"),
        ("cc --help", "DAGSMITH_CLANG"),
    ] {
        let printed = workdir().run(words).quiet();
        assert!(printed.contains(answer), "{words}: {printed}");
    }
}

#[test]
fn reports_go_to_standard_error() {
    let plain = pipe("", PRODUCT).quiet();
    for (flags, said) in [
        ("-time-passes", "greedy"),
        ("-stats", "Instructions selected"),
        ("-print-after=isel", "After isel"),
        ("-print-after-all", "After prologepilog"),
        ("-print-changed", "After greedy"),
        ("-fast-isel", "-fast-isel has no effect"),
        ("-regalloc basic", "-regalloc has no effect"),
    ] {
        assert_eq!(pipe(flags, PRODUCT).says(&[said]).out, plain, "{flags}");
    }
    let filtered = pipe("-print-after-all -filter-print-funcs=get", &format!("{PRODUCT}{LOAD}"))
        .says(&["@get"]);
    assert!(!filtered.err.contains("@product"));
}

#[test]
fn a_wrong_flag_is_named_with_what_would_be_right() {
    let workdir = workdir().with("loop", "@loop").with("open", "-o 'p.s");
    for (words, said) in [
        ("-filetyp=obj", "did you mean -filetype?"),
        ("-filetype=exe", "asm, obj, null"),
        ("-O7", "0, 1, 2, 3, s, z"),
        ("-o", "needs a value"),
        ("-threads=many", "`many` is not a number"),
        ("-march=vax", "myriscvx64"),
        ("-mcpu=pentium", "rocket64"),
        ("-target-abi=o32", "lp64d"),
        ("-stop-after=nvro", "nrvo"),
        ("-disable-pass=greedy", "correct code needs"),
        ("-struct-value-reg=sp", "stack pointer"),
        ("-emulated-tls", "does not support"),
        ("other.ll", "one input is allowed"),
        ("@loop", "includes itself"),
        ("@open", "open quote"),
    ] {
        workdir.run(&format!("p.ll {words}")).fails(&[said]);
    }
    assert_eq!(workdir.names(), ["loop", "open", "p.ll"]);
}

#[test]
fn a_newcomer_is_led_to_the_right_command() {
    let workdir = workdir().with("rum", PRODUCT);
    assert_eq!(workdir.run("help").quiet(), workdir.run("--help").quiet());
    assert_eq!(workdir.run("help view").quiet(), workdir.run("view --help").quiet());
    workdir.run("veiw p.ll").fails(&["did you mean `view`?"]);
    workdir.run("rum").quiet();
}

#[test]
fn a_flag_that_has_nothing_to_work_on_warns() {
    workdir().run("p.ll -print-after-all -filter-print-funcs=sum").says(&["no function `sum`"]);
    workdir().run("p.ll -dag-format=svg").says(&["-dag-format has no effect"]);
}

#[test]
fn a_system_that_does_not_use_elf_is_refused() {
    pipe("-mtriple=riscv64-apple-darwin23", PRODUCT).fails(&["writes ELF"]);
    let module = format!("target triple = \"riscv64-pc-windows-msvc\"\n{PRODUCT}");
    pipe("", &module).fails(&["`windows`", "writes ELF"]);
    assert!(gives("-mtriple=riscv64-linux-gnu", &module, "product:"));
}

#[test]
fn an_error_in_the_input_shows_its_line() {
    let workdir = workdir().with("bad.ll", UNDEFINED);
    workdir.run("bad.ll").fails(&["bad.ll:2", "ret i32 %missing"]);
    let misspelt = "declare i32 @llvm.ctpopp.i32(i32)\ndefine i32 @f(i32 %x) {
  %y = call i32 @llvm.ctpopp.i32(i32 %x)\n  ret i32 %y\n}";
    pipe("", misspelt).fails(&["<stdin>:3", "llvm.ctpopp"]);
}

#[test]
fn a_file_that_is_not_ir_is_refused() {
    let workdir = workdir().with("a.c", "#include <stdio.h>\nint main(void) { return 0; }\n");
    workdir.run("a.c").fails(&["a.c:1", "must be LLVM IR"]);
    workdir.run("-filetype=obj p.ll").quiet();
    workdir.run("p.o").fails(&["p.o", "machine code"]);
    workdir.run("absent.ll").fails(&["cannot read absent.ll"]);
    workdir.run(".").fails(&["cannot read ."]);
}

#[test]
fn a_failure_leaves_the_old_output_and_nothing_else() {
    let workdir = workdir().with("bad.ll", format!("{PRODUCT}{UNDEFINED}")).with("bad.s", "old");
    workdir.run("bad.ll").fails(&["%missing"]);
    workdir.run("bad.ll -o new.s").fails(&["%missing"]);
    workdir.run("p.ll -o absent/p.s").fails(&["cannot write absent/p.s"]);
    workdir.run("p.ll -o ./p.ll").fails(&["would overwrite the input"]);
    assert_eq!(workdir.names(), ["bad.ll", "bad.s", "p.ll"]);
    assert_eq!([workdir.read("bad.s"), workdir.read("p.ll")], ["old", PRODUCT]);
}

#[test]
fn a_closed_pipe_is_an_error_and_not_a_panic() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    // Another test's child may hold the reader for a moment, so write more than a pipe holds.
    let workdir = workdir()
        .with("long.ll", format!("@s = constant [400000 x i8] c\"{}\"", "ab".repeat(200_000)));
    let output = workdir.command("long.ll -o -").stdout(writer).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to standard output"));
}

#[cfg(unix)]
#[test]
fn links_devices_and_odd_names_are_written_through() {
    use std::os::unix::ffi::OsStrExt;
    let workdir = workdir().with("real.s", "old");
    std::os::unix::fs::symlink("real.s", workdir.path("link.s")).unwrap();
    workdir.run("p.ll -o link.s").quiet();
    assert!(workdir.path("link.s").is_symlink() && workdir.read("real.s").contains("product:"));
    assert!(workdir.run("p.ll -o /dev/stdout").quiet().contains("product:"));
    let odd = std::ffi::OsStr::from_bytes(b"a b;$(c)\xff.s");
    Outcome::of(workdir.command("p.ll -o").arg(odd), "").quiet();
    assert!(workdir.path("").join(odd).is_file());
}

#[test]
fn output_does_not_depend_on_the_number_of_threads() {
    let functions = (0..2000).map(|n| PRODUCT.replace("@product", &format!("@f{n}")));
    let workdir = workdir().with("many.ll", functions.collect::<String>());
    let serial = workdir.run("many.ll -threads=1 -o -").quiet();
    assert!(serial.contains("f1999:") && workdir.run("many.ll -threads=5 -o -").quiet() == serial);
}
