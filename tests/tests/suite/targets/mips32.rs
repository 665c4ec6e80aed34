//! MIPS32 against llvm-mc, clang, the GNU tools and QEMU, and what it refuses.

use dagsmith::check::{self, Settings};
use dagsmith::desc::{Effects, Extension, Kind, Machine, McInst, Style, Target, extend, patterns};
use dagsmith::mips32::instructions::JAL;
use dagsmith::mips32::{MIPS32, MIPS32EL};
use dagsmith_harness::{Machine as Platform, Result, Run};
use dagsmith_tests::instructions_in;
use dagsmith_tests::workdir::{Outcome, Workdir};

use super::encodings::{PLAIN, llvm_mc, samples};
use crate::workdir;

const PLATFORMS: [Platform; 2] = [Platform::MIPS32, Platform::MIPS32EL];

/// Whether the architecture says what it does.
fn is_predictable(McInst { inst, operands }: &McInst) -> bool {
    let number = |index: usize| operands[operands.len() - index].imm().unwrap();
    match inst.name {
        "JALR" => operands[0] != operands[1],
        "EXT" | "INS_BIG" | "INS_LITTLE" => number(1) + number(2) <= 32,
        _ => true,
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_encoding_and_alias_is_llvm_mcs() -> Result {
    for (target, style) in
        [&MIPS32, &MIPS32EL].into_iter().flat_map(|it| [(it, PLAIN), (it, Style::default())])
    {
        let machine = Machine::new(target, Default::default()).unwrap();
        let mut samples = samples(&machine, 40);
        samples.retain(is_predictable);
        let text = |sample: &McInst| {
            // To llvm-mc, a branch's number counts from its delay slot.
            let last = sample.inst.form.operands.last().map(|it| it.kind);
            let is_branch = matches!(last, Some(Kind::Imm(kind)) if kind.pc_relative);
            let mut line = String::new();
            let mut sample = sample.clone();
            if is_branch {
                let distance = sample.operands.last_mut().unwrap();
                *distance = (distance.imm().unwrap() - 4).into();
            }
            machine.print(&mut line, sample.inst, &sample.operands, style, &mut |out, number| {
                *out += &number.imm().unwrap().to_string();
            });
            line
        };
        let lines: Vec<String> = samples.iter().map(text).collect();
        let flags = [format!("--triple={}", target.aliases[0]), "--mcpu=mips32r2".into()];
        let expected = llvm_mc(&flags, ".set noreorder\n.set noat", &lines)?;
        let mut wrong = Vec::new();
        for ((sample, line), expected) in samples.iter().zip(&lines).zip(expected) {
            let mut bytes = Vec::new();
            machine.write(sample.inst, &sample.operands, &mut bytes).unwrap();
            if bytes != expected {
                wrong.push(line);
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
        assert!(samples.iter().any(|it| it.inst.effects.contains(Effects::BRANCH)));
    }
    Ok(())
}

/// The offsets into `big` need a carry from the low half of an address into the high one.
const LIBRARY: &str = r#"
#include <stdarg.h>
struct odd { char text[7]; };
struct wide { int words[6]; };
static char big[0x28000];
static volatile int sink;
void poke(int x) { big[0x8004] = x; big[0x17ffe] = x + 1; big[3] = x + 2; }
int peek(int which) { return big[which]; }
long long sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long long total = 0;
    while (count--) total += va_arg(list, int), total += va_arg(list, long long);
    return total;
}
int ends(char first, struct odd odd, struct wide wide) { return first + odd.text[6] + wide.words[0] * wide.words[5]; }
int pick(int x) {
    switch (x) { case 0: sink = 4; case 1: sink += 9; break; case 2: return 7; case 3: sink = x; case 4: return sink / x; }
    return sink;
}
"#;

const MAIN: &str = r#"
int printf(const char *, ...);
struct odd { char text[7]; };
struct wide { int words[6]; };
void poke(int); int peek(int); long long sum(int, ...); int ends(char, struct odd, struct wide); int pick(int);
int (*volatile through)(int) = pick;
int main(void) {
    poke(5);
    printf("%d %d %d %lld %d %d %g\n", peek(0x8004), peek(0x17ffe), peek(3), sum(2, 1, 1LL << 40, 2, 30LL),
        ends(1, (struct odd){"abcdefg"}, (struct wide){{3, 0, 0, 0, 0, 5}}), through(0), 2.5);
    return 0;
}
"#;
const PRINTED: &str = "5 6 7 1099511627809 119 13 2.5\n";

/// A folder with `main` and `library` as C, and as clang's IR, assembly and objects.
fn built_by_clang(platform: Platform) -> Result<Workdir> {
    let workdir = workdir().with("main.c", MAIN).with("library.c", LIBRARY);
    for flags in [&["-S", "-emit-llvm"][..], &["-S"], &["-c", "-g"]] {
        let mut clang = platform.clang();
        clang
            .current_dir(workdir.path(""))
            .args(flags)
            .args(["-O2", "main.c", "library.c"])
            .run()?;
    }
    Ok(workdir)
}

#[test]
#[ignore = "needs clang-22, llvm-mc-22, the MIPS cross compilers and qemu-user"]
fn objects_and_assembly_link_with_clangs_and_run_under_qemu() -> Result {
    for platform in PLATFORMS {
        let workdir = built_by_clang(platform)?;
        for (ours, theirs) in [("main", "library.o"), ("library", "main.o")] {
            workdir.run(&format!("{ours}.ll -filetype=obj -o direct.o")).quiet();
            workdir.run(&format!("{ours}.ll -o ours.s")).quiet();
            workdir
                .tool(format!("{}-as", platform.triple))
                .args(["ours.s", "-o", "gnu.o"])
                .run()?;
            let mut llvm = workdir.tool("llvm-mc-22");
            llvm.args(["-triple", platform.triple, "-filetype=obj", "ours.s", "-o", "llvm.o"])
                .run()?;
            for object in ["direct.o", "gnu.o", "llvm.o"] {
                let out =
                    platform.link_and_run(&[object, theirs].map(|it| workdir.path(it)), 10)?;
                assert_eq!(out, PRINTED, "{ours} as {object}");
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn clangs_objects_and_assembly_run_on_the_simulator() -> Result {
    for platform in PLATFORMS {
        let workdir = built_by_clang(platform)?;
        for files in ["main.c library.o", "main.o library.c", "main.s library.s"] {
            assert_eq!(
                workdir.run(&format!("run -march={} {files}", platform.name)).quiet(),
                PRINTED
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22, lld-22 and qemu-user"]
fn cc_builds_what_lld_links() -> Result {
    let start = "int sum(int, ...);
        void __start(void) {
            register int status __asm__(\"$4\") = sum(3, 20, 21, 1), number __asm__(\"$2\") = 4001;
            __asm__ volatile(\"syscall\" : : \"r\"(status), \"r\"(number));
        }";
    let sum = "int sum(int count, ...) {
            __builtin_va_list list; __builtin_va_start(list, count);
            int total = 0; while (count--) total += __builtin_va_arg(list, int); return total; }";
    for platform in PLATFORMS {
        let workdir = workdir().with("start.c", start).with("sum.c", sum);
        workdir.run(&format!("cc --target={} -O2 -c start.c", platform.triple)).quiet();
        workdir.run(&format!("cc --target={} -O2 -g -c sum.c", platform.name)).quiet();
        workdir.tool("ld.lld-22").args(["--fatal-warnings", "start.o", "sum.o"]).run()?;
        let outcome = Outcome::of(platform.emulator(10).arg(workdir.path("a.out")), "");
        assert_eq!(outcome.status, Some(42), "{outcome:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22, the MIPS cross compilers and qemu-user"]
fn threads_and_unwinding_work_under_glibc() -> Result {
    let source = r#"
        #include <pthread.h>
        #include <stdio.h>
        #include <unwind.h>
        static _Thread_local int own = 5;
        static _Atomic int words; static _Atomic char bytes[4];
        static void *work(void *unused) {
            for (int i = 0; i < 1000; i++) words += 2, bytes[1]++, own++;
            return (void *)own;
        }
        static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *frames) { return ++*(int *)frames, 0; }
        __attribute__((noinline)) int depth(int more) {
            volatile int frames[more + 1]; frames[0] = 0;
            if (more) return frames[more] = depth(more - 1);
            _Unwind_Backtrace(count, (void *)frames);
            return frames[0];
        }
        int main(void) {
            pthread_t other; void *result;
            pthread_create(&other, 0, work, 0); work(0); pthread_join(other, &result);
            printf("%d %d %d %d %d\n", words, (unsigned char)bytes[1], own, (int)result, depth(4) - depth(1));
        }"#;
    for platform in PLATFORMS {
        let workdir = workdir().with("a.c", source);
        let object = workdir.path("a.o");
        crate::dagsmith(platform).compile_source(
            &workdir.path("a.c"),
            &["-O2", "-funwind-tables"],
            &object,
        )?;
        assert_eq!(platform.link_and_run(&[object], 20)?, "4000 208 1005 1005 3\n");
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn hard_float_and_other_abis_are_refused() -> Result {
    let workdir =
        workdir().with("a.c", "int g; float f(float x) { return x + g; } int main(void) {}");
    for (flags, cause) in [
        ("-mhard-float", "hard float is not supported"),
        ("-fPIC", "position-independent code is not supported"),
        ("-march=mips32r6", "mips32r6"),
        ("-mmicromips", "micromips"),
        ("-mips16", "mips16"),
        ("-mabi=n32", "mips64"),
        ("-mabi=64", "mips64"),
    ] {
        let words = format!("cc --target=mips-linux-gnu {flags} -c a.c");
        workdir.run(&words).fails(&[cause]);
    }
    let mut clang = Platform::MIPS32.clang();
    clang.current_dir(workdir.path("")).args(["-mhard-float", "-c", "a.c"]).run()?;
    workdir.run("link -march=mips32 a.o").fails(&["a.o", "build it with -msoft-float"]);
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn cc_for_the_bare_machine_does_not_read_the_headers_of_the_host() {
    let workdir = workdir().with("a.c", "#include <stdio.h>\nint main(void) { puts(\"bare\"); }");
    for march in ["mips32", "mips32el"] {
        workdir.run(&format!("cc --target={march} -c a.c")).quiet();
        assert_eq!(workdir.run(&format!("run -march={march} a.o")).quiet(), "bare\n");
    }
}

#[test]
fn options_that_it_lacks_are_refused() {
    let workdir = workdir().with("a.ll", "define void @f() { ret void }");
    for (flags, cause) in [
        ("-relocation-model=pic", "position-independent code is not supported"),
        ("-mattr=-soft-float", "hard float is not supported"),
        ("-target-abi=n32", "n32"),
        ("-mcpu=mips1", "mips1"),
    ] {
        workdir.run(&format!("-march=mips32 {flags} a.ll")).fails(&[cause]);
    }
    assert_eq!(workdir.names(), ["a.ll"]);
}

#[test]
fn variadic_arguments_are_stored_in_the_home_area() {
    let ir = "declare void @use(ptr)
        define void @f(i32 %first, ...) nounwind {
          %list = alloca ptr
          call void @llvm.va_start(ptr %list)
          call void @use(ptr %list)
          ret void }";
    let code = instructions_in(&workdir().with("a.ll", ir).run("-march=mips32 a.ll -o -").quiet());
    for part in [
        "addiu $sp, $sp, -24",
        "sw $a1, 28($sp)",
        "sw $a2, 32($sp)",
        "sw $a3, 36($sp)",
        "sw $ra, 20($sp)",
    ] {
        assert!(code.contains(part), "{code}");
    }
}

#[test]
fn a_call_stays_within_its_region() {
    let source = ".globl _start\n_start: jal far\nsb $v0, -8($zero)\n.data\nfar: li $v0, 9\njr $ra";
    let workdir = workdir().with("a.s", source);
    let run = |flags: &str| workdir.run(&format!("run -march=mips32 -text=0x1ff00000 {flags} a.s"));
    assert_eq!(run("-data=0x10000000").status, Some(9));
    run("-data=0x20000000").fails(&["far"]);
}

#[test]
fn a_pattern_may_call_a_symbol() {
    patterns! {
        set DIRECT;
        direct(s: SYMBOL) (call s) => (JAL s);
    }
    static ADDED: Extension = Extension { patterns: &[DIRECT], ..Extension::EMPTY };
    static TARGET: Target = extend!(MIPS32, ADDED);
    let mut settings = Settings::default();
    settings.programs = 2;
    let report = check::check(&TARGET, &settings, &mut ()).unwrap();
    assert!(report.sections.iter().all(|section| section.faults.is_empty()), "{report}");
}
