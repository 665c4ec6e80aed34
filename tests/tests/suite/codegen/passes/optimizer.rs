//! The optimiser as the command and `dagsmith cc` offer it. Its passes have their tests in `ir/`.

use dagsmith_harness::{Result, Run};
use dagsmith_tests::workdir::Workdir;

use crate::workdir;

const SQUARES: &str = "
define internal i32 @square(i32 %x) {
  %local = alloca i32
  store i32 %x, ptr %local
  %y = load i32, ptr %local
  %product = mul i32 %y, %y
  ret i32 %product
}
define weak i32 @other() {
  ret i32 1
}
define i32 @main() {
  %n = call i32 @other()
  %result = call i32 @square(i32 %n)
  ret i32 %result
}
";

fn squares() -> Workdir {
    workdir().with("a.ll", SQUARES)
}

#[test]
fn it_runs_only_when_asked_for() {
    let inlines =
        |flags: &str| !squares().run(&format!("a.ll -o - {flags}")).quiet().contains("square");
    assert!(inlines("-optimize -verify-machineinstrs"));
    assert!(
        !inlines("") && !inlines("-optimize -O0") && !inlines("-optimize -disable-pass=inline")
    );
    squares().run("a.ll -stop-after=gvn").fails(&["`gvn` runs only under -optimize"]);
}

#[test]
fn each_pass_can_be_followed() {
    let run = |flags: &str| squares().run(&format!("a.ll -optimize -o - {flags}"));
    let promoted = run("-stop-after=sroa").quiet();
    assert!(
        promoted.contains("mul i32 %x, %x") && promoted.contains("call i32 @square"),
        "{promoted}"
    );
    run("-print-after=sroa").says(&["; *** After sroa ***", "mul i32 %x, %x"]);
    run("-stats").says(&["Locals promoted", "Calls inlined", "Definitions removed"]);
    run("-pass-remarks=inline").says(&["line 14: main: inline: `square` is inlined"]);
    run("-pass-remarks-missed=inline").says(&["`other` is not inlined: the linker may replace it"]);

    let viewed = squares();
    viewed.run("view a.ll -optimize -o a.html").says(&[]);
    assert!(viewed.read("a.html").contains("Replace calls by their callees"));
}

const POINTS: &str = "#include <stdio.h>
    struct point { int x; long y; };
    static inline struct point moved(struct point from, int by) { from.x += by; from.y -= by; return from; }
    static int unused = 3;
    int main(int count, char **words) {
        struct point at = {1, 2};
        for (int turn = 0; turn < 10 * count; turn++)
            if (turn % 3) at = moved(at, turn); else at = moved(at, unused);
        printf(\"%d %ld\\n\", at.x, at.y);
    }";

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn c_is_the_same_code_with_debug_information() -> Result {
    let workdir = workdir().with("a.c", POINTS);
    for (name, flags) in [("plain", ""), ("debug", "-g")] {
        workdir.run(&format!("cc -O2 -foptimizer=dagsmith {flags} a.c -o {name}")).quiet();
        assert_eq!(workdir.tool(workdir.path(name)).output()?.stdout, b"40 -37\n");
        let text = format!("--dump-section=.text={name}.text");
        workdir.tool("llvm-objcopy-22").args([&text, name]).run()?;
    }
    assert!(
        std::fs::read(workdir.path("plain.text"))? == std::fs::read(workdir.path("debug.text"))?
    );
    workdir.tool("llvm-dwarfdump-22").args(["--verify", "debug"]).run()?;

    workdir.run("cc -O2 -g -Xclang -disable-llvm-passes -S -emit-llvm a.c -o a.ll").quiet();
    workdir.run("a.ll -optimize -stop-after=globaldce -o b.ll").quiet();
    assert!(workdir.read("b.ll").contains("inlinedAt"));
    let assembled = workdir.tool("llvm-as-22").arg("b.ll").output()?;
    assert!(assembled.status.success() && assembled.stderr.is_empty(), "{assembled:?}");
    Ok(())
}

#[test]
#[ignore = "needs clang-22"]
fn what_needs_the_passes_of_llvm_keeps_them() {
    let coroutine = "#include <coroutine>
        struct task { struct promise_type {
            task get_return_object() { return {}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_never final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
        }; };
        task start() { co_return; }";
    let workdir = workdir().with("a.c", "int get(int *p) { return *p; }").with("a.cc", coroutine);
    let assembly =
        |flags: &str| workdir.run(&format!("cc -O2 -foptimizer=dagsmith -S -o - {flags}")).quiet();
    assert!(assembly("-fsanitize=address a.c").contains("__asan_report_load4"));
    assert!(assembly("-finstrument-functions a.c").contains("__cyg_profile_func_enter"));
    assert!(assembly("-std=c++20 a.cc").contains("_Znwm"));
    workdir.run("cc -c -foptimizer=gcc a.c").fails(&["-foptimizer is `dagsmith` or `llvm`"]);
}

#[test]
#[ignore = "needs clang-22"]
fn the_level_and_the_flags_choose_the_optimiser() {
    let workdir = workdir().with("a.c", POINTS);
    let is_own = |flags: &str| {
        let outcome = workdir.run(&format!("cc -c a.c -mllvm -stats {flags}"));
        outcome.says(&["Instructions selected"]).err.contains("Locals promoted")
    };
    for flags in ["-O", "-O1", "-O2", "-Og", "-O3 -O2", "-Os -foptimizer=dagsmith"] {
        assert!(is_own(flags), "{flags}");
    }
    let others = ["-foptimizer=llvm", "-ftree-vectorize", "-Xclang -disable-llvm-passes"];
    for flags in ["-O0", "-O3", "-O3 -ffast-math", "-Os", "-Oz"].into_iter().chain(others) {
        assert!(!is_own(&format!("-O2 {flags}")), "{flags}");
    }
}
