//! `dagsmith hardware-tests` and `run --compare-trace`, on the targets of the tree.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use dagsmith_harness::Machine as Platform;
use dagsmith_tests::quick_or_full;
use dagsmith_tests::workdir::{Outcome, Workdir};

use crate::workdir;

fn tests(workdir: &Workdir) -> Vec<String> {
    workdir.read("out/tests.txt").lines().map(str::to_owned).collect()
}

#[test]
fn every_instruction_has_a_test_or_a_reason() {
    let workdir = workdir();
    let report = workdir.run("hardware-tests -march=tiny16 -cases=3 -programs=2 -o out").quiet();
    assert!(report.ends_with("Not tested, as it traps: TRAP\n"), "{report}");
    assert_eq!(workdir.read("out/untested.txt"), "TRAP: it traps\n");
    let real = dagsmith::tiny16::TINY16.instructions().filter(|inst| inst.form.format.is_some());
    let real: Vec<_> = real.filter(|inst| inst.name != "TRAP").collect();
    assert_eq!(tests(&workdir).len(), real.len() + 2);
    for inst in real {
        let name = inst.name.to_lowercase();
        let flags = format!("out/{name}.elf --compare-trace out/{name}.trace");
        workdir.run(&format!("run -march=tiny16 {flags}")).says(&["agree; the status is 0"]);
        assert!(workdir.read(&format!("out/{name}.trace")).contains("<case_3"), "{name}");
        assert!(workdir.read(&format!("out/{name}.mem")).starts_with("@00000080\n"));
    }
}

#[test]
fn the_first_cases_are_the_pairs_of_edges() {
    let workdir = workdir();
    workdir.run("hardware-tests -march=myriscvx32 -only=sub -programs=0 -o out").quiet();
    let trace = workdir.read("out/sub.trace");
    // The largest number less the smallest, and the smallest less one, overflow.
    let result_of = |case: usize| {
        let is_tested =
            |line: &&str| line.contains(&format!("<case_{case}+")) && line.contains(": sub ");
        trace.lines().find(is_tested).unwrap().split_whitespace().nth(2).unwrap()
    };
    assert!(result_of(20).ends_with("=ffffffff"), "{}", result_of(20));
    assert!(result_of(9).ends_with("=7fffffff"), "{}", result_of(9));
}

#[test]
fn no_test_depends_on_a_result_that_is_left_open() {
    let workdir = workdir();
    let quotients_by_zero = |march: &str| {
        workdir
            .run(&format!("hardware-tests -march={march} -only=divu -programs=0 -o out"))
            .quiet();
        let trace = workdir.read("out/divu.trace");
        // The first two cases would divide 0 and 1 by zero, for which the semantics give all ones.
        let is_edge = |line: &&str| (1..=2).any(|case| line.contains(&format!("<case_{case}+")));
        let lines = trace.lines().filter(is_edge).filter(|line| line.contains(": divu "));
        lines.filter(|line| line.contains("=ffffffff")).count()
    };
    assert_eq!(quotients_by_zero("myriscvx32 -mattr=+m"), 2);
    assert_eq!(quotients_by_zero("mips32"), 0);
}

#[test]
fn images_keep_to_their_memory() {
    let workdir = workdir();
    let flags = "-text=0x2000 -text-size=4096 -data=0x100 -word-bytes=1 -cases=200 -programs=1";
    workdir.run(&format!("hardware-tests -march=myriscvx32 -only=sw {flags} -o out")).quiet();
    assert!(tests(&workdir).contains(&"sw-2".to_owned()));
    for name in tests(&workdir) {
        let memory = workdir.read(&format!("out/{name}.mem"));
        assert!(memory.starts_with("@00002000\n") && memory.matches('@').count() == 1);
        assert!(memory.lines().count() <= 4097);
        for store in workdir.read(&format!("out/{name}.trace")).split(" [").skip(1) {
            let address = u32::from_str_radix(&store[..8], 16).unwrap();
            assert!((0x100..0x900).contains(&address) || address == 0xffff_fff8, "{address:#x}");
        }
    }
}

#[test]
fn a_later_run_replaces_the_tests_and_nothing_else() {
    let workdir = workdir();
    let write =
        |flags: &str| workdir.run(&format!("hardware-tests -march=tiny16 -cases=2 {flags}"));
    write("-only=add,sub -programs=1 -o out").quiet();
    let first = workdir.read("out/add.mem");
    std::fs::write(workdir.path("out/mine.mem"), "mine").unwrap();
    write("-only=add -programs=0 -o out").quiet();
    assert_eq!(tests(&workdir), ["add"]);
    assert!(!workdir.path("out/sub.elf").exists());
    assert_eq!(workdir.read("out/mine.mem"), "mine");
    assert_eq!(workdir.read("out/add.mem"), first);
    write("-only=add -programs=0 -seed=1 -o out").quiet();
    assert_ne!(workdir.read("out/add.mem"), first);
}

#[test]
fn nothing_is_written_for_a_bad_request() {
    let workdir = workdir().with("taken/add.mem", "mine");
    for (flags, cause) in [
        ("", "with -o"),
        ("-o taken", "not empty"),
        ("-o out file.c", "`file.c` has no use"),
        ("-o out -only=mul", "no instruction `mul`"),
        ("-o out -cases=0", "1 to 100000 cases"),
        ("-o out -text-size=100", "4096 to 131072 bytes"),
        ("-o out -data=0x200", "overlaps"),
        ("-o out -data=0x8001", "not aligned"),
        ("-o out -text=0xf000", "does not fit"),
        ("-o out -text=0xffffffffffffffff", "does not fit"),
    ] {
        workdir.run(&format!("hardware-tests -march=tiny16 {flags}")).fails(&[cause]);
    }
    assert_eq!(workdir.names(), ["taken"]);
    assert_eq!(workdir.read("taken/add.mem"), "mine");
}

const PROGRAM: &str =
    ".globl _start\n_start: li a0, 7\nli a1, 0x400\nsh a0, 2(a1)\nmv a0, a0\nsb a0, -8(zero)\n";
const TRACE: &str = "\
    00000000 00700513 a0=00000007\n\
    00000004 40000593 a1=00000400\n\
    00000008 00a59123 [00000402:2]=0007\n\
    0000000c 00050513 a0=00000007\n\
    00000010 fea00c23 [fffffff8:1]=07\n";
const COMPARE: &str = "run -march=myriscvx32 -text=0 -data=0x400 a.s --compare-trace";

fn compare(trace: impl AsRef<[u8]>) -> Outcome {
    workdir().with("a.s", PROGRAM).with("log", trace).run(&format!("{COMPARE} log"))
}

fn edited(old: &str, new: &str) -> Outcome {
    assert!(TRACE.contains(old), "{old}");
    compare(TRACE.replacen(old, new, 1))
}

#[test]
fn a_trace_may_spell_its_effects_in_many_ways() {
    let agree = ["all 5 instructions agree; the status is 7"];
    compare(TRACE).says(&agree);
    compare(format!("\u{feff}# A log\n\n{TRACE}").replace('\n', "\r\n")).says(&agree);
    compare(TRACE.trim_end().to_uppercase().replace(' ', "\t")).says(&agree);
    compare(format!("{TRACE}the core runs on\n")).says(&agree);
    edited("00000000 00700513 a0=00000007", "0x0 - x10=0x7 zero=5 # li").says(&agree);
    edited("a1=", "a0=7 $11=").says(&agree);
    edited("00050513 a0=00000007", "00050513").says(&agree);
    edited("[00000402:2]=0007", "[403:1]=0 [402:1]=7").says(&agree);
    let workdir = workdir().with("a.s", PROGRAM);
    Outcome::of(&mut workdir.command(&format!("{COMPARE} -")), TRACE).says(&agree);
}

#[test]
fn the_first_difference_is_shown_with_its_instruction() {
    for (old, new, line, cause) in [
        ("a0=00000007", "a0=8", "log:1:", "li a0, 7: a0 is 0x8, and should be 0x7"),
        ("a0=00000007", "a0=100000007", "log:1:", "a0 is 0x100000007"),
        ("a0=00000007", "a0=0000000x", "log:1:", "a0 is unknown"),
        ("a0=00000007", "$x=7", "log:1:", "writes to an unknown place"),
        (" a1=00000400", "", "log:2:", "li a1, 1024: a1 is not written"),
        ("a1=00000400", "a1=400 a2=1", "log:2:", "a2 is 0x1, and should be 0x0"),
        ("00000000 ", "00000040 ", "log:1:", "the core starts at 0x40, and should at 0x0"),
        ("00000008 ", "0000000c ", "log:3:", "li a1, 1024: the core goes on at 0xc"),
        ("00a59123", "00a59122", "log:3:", "the core fetched 0xa59122"),
        (":2]=0007", ":2]=0700", "log:3:", "sh a0, 2(a1): the byte at 0x402 is 0x0"),
        (":2]=0007", ":1]=07", "log:3:", "the byte at 0x403 is not written"),
        (":2]=0007", ":4]=07", "log:3:", "the byte at 0x404 is written, and should not be"),
        ("00000010 fea00c23 [fffffff8:1]=07", "", "log ends after 4", "sb a0, -8(zero)"),
    ] {
        edited(old, new).fails(&[line, cause]);
    }
    compare("").fails(&["ends after 0 instructions"]);
    let faulting = workdir().with("a.s", ".globl _start\n_start: ebreak\n").with("log", "0 -");
    faulting.run(&format!("{COMPARE} log")).fails(&["log:1:", "the simulator stops: a trap"]);
}

#[test]
fn a_bad_trace_gets_its_line_and_cause() {
    for (new, cause) in [
        ("4", "bits, or `-`, must follow"),
        ("4 a1=400", "bits, or `-`, must follow"),
        ("pc 0", "`pc` is not a hexadecimal number"),
        ("4 - a1", "`a1` is not REGISTER=VALUE"),
        ("4 - a1=", "a number is missing"),
        ("4 - q1=0", "no register `q1`"),
        ("4 - $32=0", "no register `$32`"),
        ("4 - [400]=0", "[ADDRESS:BYTES]=VALUE"),
        ("4 - [400:0]=0", "1 to 16 bytes"),
        ("4 - [400:1]=100", "does not fit"),
        ("4 - [100000000:1]=0", "wider than a pointer"),
        (&format!("4 - a1={}", "1".repeat(33)), "more than 32 digits"),
        (&"0".repeat(70_000), "over 65536 bytes"),
    ] {
        edited("00000004 40000593 a1=00000400", new).fails(&["log:2:", cause]);
    }
    compare(b"\x7fELF\x01\xff\x00\x1b[2J").fails(&["log:1:", "not a hexadecimal number"]);
    workdir().with("a.s", PROGRAM).run(&format!("{COMPARE} log")).fails(&["cannot read log"]);
}

/// QEMU is a core that nobody derived from the description. It has no port to exit by, but it takes
/// the expected path up to that store only if the self-check finds every result right.
fn passes_on_qemu(platform: Platform, machine: &str, sample: &str) {
    let workdir = workdir();
    let only = if quick_or_full(0, 1) == 0 { format!("-only={sample}") } else { String::new() };
    workdir.run(&format!("hardware-tests {machine} {only} -cases=8 -programs=2 -o out")).quiet();
    assert!(tests(&workdir).len() >= sample.split(',').count() + 2);
    let mut failures = BTreeSet::new();
    for name in tests(&workdir) {
        let program = workdir.path(&format!("out/{name}.elf"));
        std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
        let mut qemu = platform.emulator(20);
        qemu.args(["-singlestep", "-d", "exec,nochain", "-D", "log"]).arg(program);
        qemu.current_dir(workdir.path("")).output().unwrap();
        let address = |digits: &str| u64::from_str_radix(digits, 16).unwrap();
        let log = workdir.read("log");
        let trace = workdir.read(&format!("out/{name}.trace"));
        let taken = log.lines().filter_map(|line| line.split('/').nth(1)).map(address);
        if !taken.eq(trace.lines().filter_map(|line| line.split(' ').next()).map(address)) {
            failures.insert(name);
        }
    }
    assert!(failures.is_empty(), "{machine}: {failures:?}");
}

#[test]
#[ignore = "needs qemu-user"]
fn tests_for_myriscvx_pass_on_qemu() {
    let sample =
        "add,div,auipc,lh,sb,bltu,jalr,amoadd.w,fld,fmadd.s,fcvt.w.d,c_lwsp,c_jal,c_addi16sp";
    passes_on_qemu(Platform::RV32IMAFDC, "-march=myriscvx32 -mattr=+m,+a,+d,+c", sample);
}

#[test]
#[ignore = "needs qemu-user"]
fn tests_for_aarch64_pass_on_qemu() {
    let sample = "adrp,ldp_q_pre,b_lt,tbnz_w,blr,ret,fcsel_s,fdiv_d,sqadd_16b,add_4s";
    passes_on_qemu(Platform::AARCH64, "-march=aarch64 -avoid-nans", sample);
}

#[test]
#[ignore = "needs qemu-user"]
fn tests_for_x86_pass_on_qemu() {
    let sample = "add8_mr,imul32_rmi,pop,call_r,ret,jl,add_carry,divps";
    passes_on_qemu(Platform::X86_64, "-march=x86-64 -avoid-nans", sample);
}

#[test]
#[ignore = "needs qemu-user"]
fn tests_for_mips_pass_on_qemu() {
    let sample =
        "addu,div,divu,beq,bgezal,j,jal,jalr,jr,madd,multu,lwl_big,swr_big,ins_big,clz_big,lh";
    passes_on_qemu(Platform::MIPS32, "-march=mips32", sample);
}
