//! The features of C and C++ beyond plain arithmetic. Each program in `features/` checks itself.

use std::fs;

use dagsmith_harness::{Front, Machine, Result, Run, System, scratch};
use dagsmith_tests::workdir::Outcome;
use dagsmith_tests::{Verdict, check_all, fixture, instructions_in, quick_or_full};

use crate::{dagsmith, workdir};

/// The machine, clang's level, and the back end's flags.
type Setting = (Machine, &'static str, &'static [&'static str]);

const SETTINGS: [Setting; 10] = [
    (Machine::RV64GC, "-O2", &[]),
    (Machine::RV64GC, "-O0", &[]),
    (Machine::RV64GC, "-O2", &["-filetype=asm"]),
    (Machine::RV32IMAC, "-O2", &[]),
    (Machine::AARCH64, "-O2", &[]),
    (Machine::X86_64, "-O2", &[]),
    (Machine::RV64GC, "-O2", &["-O0"]),
    (Machine::RV64GC, "-Os", &["-function-sections", "-data-sections", "-frame-pointer=all"]),
    (Machine::RV32I, "-O0", &[]),
    (Machine::RV32IMAFDC, "-O2", &[]),
];

fn run(name: &str, flags: &[&str], suits: fn(Machine) -> bool) -> Result {
    let settings = SETTINGS.into_iter().take(quick_or_full(6, SETTINGS.len()));
    let fitting = settings.filter(|setting| suits(setting.0));
    check_all(fitting, |&(machine, level, backend_flags)| {
        let folder = scratch()?;
        let module = folder.path().join("program.ll");
        Front::new(machine, flags).with(&[level]).emit(&fixture(name), &module)?;
        dagsmith(machine).with(backend_flags).run(&module, &[], 60).map(|_| Verdict::Passed)
    })
}

fn is_linux(machine: Machine) -> bool {
    machine.system == System::Linux
}

macro_rules! programs {
    ($($name:ident: $file:literal $flags:expr, $suits:expr;)*) => {$(
        #[test]
        #[ignore = "needs clang-22, the cross gcc and qemu-user"]
        fn $name() -> Result {
            run(concat!("features/", $file), &$flags, $suits)
        }
    )*};
}

programs! {
    exceptions:      "exceptions.cpp"    ["-std=gnu++14"], is_linux;
    symbols:         "symbols.c"         [], is_linux;
    builtins:        "builtins.c"        ["-fstack-protector-strong"], is_linux;
    profiling:       "profiling.c"       ["-finstrument-functions-after-inlining"], |machine| machine == Machine::RV64GC;
    inline_assembly: "inline_assembly.c" [], |machine| machine.arch().starts_with("riscv");
    idioms:          "idioms.c"          [], |_| true;
    numbers:         "numbers.c"         ["-Xclang", "-fexperimental-max-bitint-width=2000"], |_| true;
}

#[test]
#[ignore = "needs clang-22, the cross gcc and qemu-user"]
fn interrupt_handlers_keep_every_register() -> Result {
    let machine = Machine::RV64GC;
    check_all(["-O0", "-O2"], |level| {
        let folder = scratch()?;
        let [module, assembly] = ["a.ll", "a.s"].map(|name| folder.path().join(name));
        Front::new(machine, &[level]).emit(&fixture("c/interrupt.c"), &module)?;
        let text = dagsmith(machine).command().arg(module).args(["-o", "-"]).text()?;
        assert_eq!(text.matches("\tmret").count(), 3);
        fs::write(&assembly, text.replace("\tmret", "\tret"))?;
        machine.link_and_run(&[assembly], 20).map(|_| Verdict::Passed)
    })
}

/// Compiles a function of a pointer `%p` that has `attributes` and does `body`.
fn compile(flags: &str, attributes: &str, body: &str) -> Outcome {
    let ir = format!("define void @f(ptr %p) nounwind {attributes} {{\n{body}\nret void\n}}\n");
    Outcome::of(&mut workdir().command(flags), &ir)
}

/// The instructions of `body` that order or touch memory, without their registers.
fn accesses(features: &str, body: &str) -> String {
    let assembly = compile(&format!("-mattr={features}"), "", body).quiet();
    let kept = assembly.lines().filter_map(|line| {
        let (mnemonic, operands) = line.trim().split_once('\t').unwrap_or((line.trim(), ""));
        match mnemonic.split('.').next()? {
            "fence" | "call" => Some(format!("{mnemonic} {}", operands.replace(' ', ""))),
            "lw" | "sw" | "lr" | "sc" | "amoadd" if !operands.contains("sp") => {
                Some(mnemonic.into())
            }
            _ => None,
        }
    });
    kept.map(|text| text.trim().to_owned()).collect::<Vec<_>>().join("; ")
}

#[test]
fn atomics_have_the_sequences_of_the_psabi() {
    let load = |order| format!("load atomic i32, ptr %p {order}, align 4");
    let store = |order| format!("store atomic i32 1, ptr %p {order}, align 4");
    let add = |order| format!("atomicrmw add ptr %p, i32 1 {order}");
    let swap = |orders| format!("cmpxchg ptr %p, i32 1, i32 2 {orders}");
    let fence = |order| format!("fence {order}");
    for (body, wanted) in [
        (load("monotonic"), "lw"),
        (load("acquire"), "lw; fence r,rw"),
        (load("seq_cst"), "fence rw,rw; lw; fence r,rw"),
        (store("monotonic"), "sw"),
        (store("release"), "fence rw,w; sw"),
        (store("seq_cst"), "fence rw,w; sw; fence rw,rw"),
        (add("monotonic"), "amoadd.w"),
        (add("acquire"), "amoadd.w.aq"),
        (add("release"), "amoadd.w.rl"),
        (add("seq_cst"), "amoadd.w.aqrl"),
        (swap("monotonic monotonic"), "lr.w; sc.w"),
        (swap("monotonic acquire"), "lr.w.aq; sc.w"),
        (swap("release monotonic"), "lr.w; sc.w.rl"),
        (swap("release acquire"), "lr.w.aq; sc.w.rl"),
        (swap("seq_cst monotonic"), "lr.w.aqrl; sc.w.rl"),
        (fence("acquire"), "fence r,rw"),
        (fence("release"), "fence rw,w"),
        (fence("acq_rel"), "fence.tso"),
        (fence("seq_cst"), "fence rw,rw"),
        (fence("syncscope(\"singlethread\") seq_cst"), ""),
    ] {
        assert_eq!(accesses("+a", &body), wanted, "{body}");
    }
    assert_eq!(accesses("-a", &add("seq_cst")), "call __atomic_fetch_add_4");
    assert_eq!(accesses("-a", &load("acquire")), "call __atomic_load_4");
}

#[test]
fn a_mistake_in_inline_assembly_is_pointed_at() {
    let asm = |text: &str, constraints: &str| {
        compile("", "", &format!("call void asm \"{text}\", \"{constraints}\"(ptr %p)"))
    };
    let pointer = format!("assembly: addi a0, a0, 5000\n{}^", " ".repeat(13));
    let message = asm("nop\\0Aaddi $0, $0, 5000", "r").fails(&["<stdin>:2", "in line 2"]).err;
    let margin = format!("\n  = note: {}", " ".repeat("in line 2 of the assembly: ".len()));
    assert!(message.replace(&margin, "\n").contains(&pointer), "{message}");
    asm("mul $0, $0, $0", "r").fails(&["-mattr=+zmmul"]);
    asm("mv $1, $0", "r").fails(&["no operand `$1`"]);
    asm("mv ${0:q}, $0", "r").fails(&["${0:q}"]);
    asm("", "I").fails(&["constraint `I`"]);
    asm("", "{q7}").fails(&["no register `q7`"]);
    asm(".insn r 0x80, 0, 0, $0, $0, $0", "r").fails(&["0x80"]);
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    for (attributes, body, words) in [
        ("", "load <vscale x 2 x i32>, ptr %p", "calable"),
        ("", "call ptr @llvm.coro.frame()", "coroutine"),
        ("", "call void @llvm.gcwrite(ptr %p, ptr %p, ptr %p)", "garbage collection"),
        ("", "cleanuppad within none []", "cleanuppad"),
        ("\"split-stack\"", "", "`split-stack` is not supported"),
        ("safestack", "", "`safestack` is not supported"),
        ("\"interrupt\"=\"machine\"", "", "no parameters"),
    ] {
        compile("", attributes, body).fails(&[words, "<stdin>:"]);
    }
}

#[test]
fn attributes_name_a_trap_handler_forbid_a_call_and_align_the_stack() {
    let trap = "call void @llvm.ubsantrap(i8 7) \"trap-func-name\"=\"handler\"";
    assert!(instructions_in(&compile("", "", trap).quiet()).contains("li a0, 7; call handler"));
    assert!(compile("", "alignstack(64)", "").quiet().contains("sp, sp, -64"));
    let ir = "declare void @g() \"dontcall-error\"=\"too large\"
        define void @f() {\n call void @g()\n ret void\n}";
    Outcome::of(&mut workdir().command(""), ir)
        .fails(&["`g` must not be called: too large", ":3:"]);
}
