//! What is particular to x86-64: its encodings and syntax, the programs in `x86_64/`, and rustc's IR.

use std::process::Command;

use dagsmith::x86_64::X86_64;
use dagsmith_desc::{Inst, Kind, McInst, Style, TargetOptions};
use dagsmith_harness::{Machine, Result, Run, scratch};
use dagsmith_tests::instructions::random_instance;
use dagsmith_tests::{Verdict, check_all, fixture, fixtures, instructions_in, same_output};
use fastrand::Rng;

use crate::targets::encodings::read;
use crate::{dagsmith, workdir};

fn full_machine() -> dagsmith_desc::Machine {
    let mut options = TargetOptions::default();
    options.cpu = Some("znver3".into());
    dagsmith_desc::Machine::new(&X86_64, options).unwrap()
}

/// The text and the bytes of random instances of every instruction whose operands are no labels.
fn samples(machine: &dagsmith_desc::Machine, each: usize) -> Vec<(String, Vec<u8>)> {
    let mut rng = Rng::with_seed(1);
    let has_label = |inst: &Inst| {
        inst.form
            .operands
            .iter()
            .any(|operand| matches!(operand.kind, Kind::Imm(kind) if kind.pc_relative))
    };
    let mut sample = |inst| loop {
        let McInst { mut operands, .. } = random_instance(machine, inst, &mut rng);
        // Short forms turn on small numbers.
        for operand in &mut operands {
            if operand.imm().is_some() && rng.u8(..3) == 0 {
                *operand = rng.i64(-130..130).into();
            }
        }
        let mut line = String::new();
        let mut bytes = Vec::new();
        if machine.write(inst, &operands, &mut bytes).is_ok() {
            machine.print(&mut line, inst, &operands, Style::default(), &mut |_, _| {});
            break (line, bytes);
        }
    };
    let insts = machine.instructions().filter(|inst| inst.is_decodable() && !has_label(inst));
    insts.flat_map(|inst| std::iter::repeat_n(inst, each)).map(&mut sample).collect()
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_encoding_is_llvm_mcs() -> Result {
    let mut samples = samples(&full_machine(), 20);
    // An exchange with the accumulator has a second, shorter encoding, which llvm-mc prefers.
    let has_accumulator =
        |line: &str| ["%ax", "%eax", "%rax"].iter().any(|name| line.contains(name));
    samples.retain(|(line, _)| {
        !(line.starts_with("xchg") && !line.contains('(') && has_accumulator(line))
    });
    // So has the interrupt of a breakpoint.
    samples.retain(|(line, _)| line != "int\t$3");
    // Unless it is told, llvm-mc swaps operands to reach the shorter VEX prefix.
    let prefix = |bytes: &[u8]| if bytes[0] == 0xc4 { "{vex3} " } else { "" };
    let source: String =
        samples.iter().map(|(line, it)| format!("{}{line}\n", prefix(it))).collect();
    let workdir = workdir().with("all.s", source);
    let listing =
        workdir.tool("llvm-mc-22").args(["--triple=x86_64", "-show-encoding", "all.s"]).text()?;
    let expected: Vec<_> =
        listing.lines().filter_map(|line| line.split_once("encoding: ")).collect();
    assert_eq!(expected.len(), samples.len());
    let machine = full_machine();
    let mut wrong = Vec::new();
    for ((line, bytes), (_, expected)) in samples.iter().zip(expected) {
        let listed: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
        let mut again = Vec::new();
        let is_read = read(&machine, line)
            .is_ok_and(|it| machine.write(it.inst, &it.operands, &mut again).is_ok());
        if format!("[{}]", listed.join(",")) != expected || !is_read || again != *bytes {
            wrong.push(format!("{line}: {bytes:02x?}, read as {again:02x?}, and not {expected}"));
        }
    }
    assert!(wrong.is_empty(), "{} differ: {:#?}", wrong.len(), &wrong[..wrong.len().min(20)]);
    Ok(())
}

#[test]
#[ignore = "needs llvm-mc-22 and llvm-objdump-22"]
fn jumps_and_relocations_are_llvm_mcs() -> Result {
    let conditions = "o no b ae e ne be a s ns p np l ge le g mp".split(' ');
    let jumps: String =
        conditions.map(|name| format!("1: j{name} 1b; j{name} 2f; j{name} far\n")).collect();
    let source = jumps
        + ".fill 200, 1, 0x90; 2: call far@PLT; call *far@GOTPCREL(%rip); movq far@gotpcrel(%rip), %r9
           cmpb $1, far+3(%rip); movl $far, %eax; movq $far, far(,%rax,8); movabsq $far, %rax
           leaq 2b(%rip), %rax; leaq own@tpoff(%rax), %rax; movq own@gottpoff(%rip), %rax; lock incl (%rax)
           addl %gs:8(%rax,%r9), %ecx; incw %fs:far(%rip); callq *%gs:16; movq %fs:40, %rax
           notrack jmp *%r11; notrack call *(%rax); ret $16
           addl $3f-2b, %ecx; .fill 200, 1, 0x90; 3: ret\n";
    let workdir = workdir().with("all.s", source);
    workdir.run("as -march=x86-64 all.s -o ours.o").quiet();
    workdir
        .tool("llvm-mc-22")
        .args(["--triple=x86_64", "-filetype=obj", "all.s", "-o", "theirs.o"])
        .run()?;
    let listing = |object| -> Result<String> {
        let text = workdir.tool("llvm-objdump-22").args(["-dr", object]).text()?;
        Ok(text.split_once("Disassembly").unwrap().1.to_owned())
    };
    assert_eq!(listing("ours.o")?, listing("theirs.o")?);
    let own = workdir.run("objdump ours.o").quiet();
    assert!(own.contains("80 3d 00 00 00 00 01") && own.contains("cmpb\t$1, (%rip)"), "{own}");
    Ok(())
}

#[test]
#[ignore = "needs llvm-mc-22 and llvm-objdump-22"]
fn what_people_write_is_assembled_as_by_llvm_mc() -> Result {
    check_all(fixtures("x86_64", &["s"])?, |file| {
        let workdir = workdir();
        workdir.command("as -march=x86-64 -o ours.o").arg(file).run()?;
        let flags = ["--triple=x86_64", "-filetype=obj", "-o", "theirs.o"];
        workdir.tool("llvm-mc-22").args(flags).arg(file).run()?;
        let listing = |object| -> Result<String> {
            let text = workdir.tool("llvm-objdump-22").args(["-dr", object]).text()?;
            Ok(text.split_once("Disassembly").unwrap().1.to_owned())
        };
        same_output(&listing("ours.o")?, &listing("theirs.o")?)
    })
}

#[test]
fn a_bad_line_gets_its_place_and_cause() {
    for (line, cause) in [
        ("inc (%rax)", "`inc` needs a size here, as in `incq`"),
        ("fld (%rax)", "`fld` cannot have these operands"),
        ("addl $1, %rax", "`addl` cannot have these operands"),
        ("addb $256, %al", "`addb` cannot have these operands"),
        ("addq $0x80000000, %rax", "`addq` cannot have these operands"),
        ("movl (%rax,%rbx,3), %eax", "a scale must be"),
        ("movl (%rax,%rsp), %eax", "cannot make an address"),
        ("movb %ah, %sil", "REX"),
        ("vcvtpd2ps (%rax), %xmm0", "as in `vcvtpd2psy`"),
        ("vaddps (%rax){1to4}, %ymm0, %ymm1", "cannot have these operands"),
        ("vaddps %zmm0, %zmm0, %zmm1{z}", "cannot have these operands"),
        ("paddb %xmm16, %xmm0", "cannot have these operands"),
        ("1: .zero 127; loop 1b", "cannot reach"),
        ("tilezero %tmm0", "x86-64 has no instruction `tilezero`"),
        (".intel_syntax noprefix; mov eax, counter", "write `offset counter`"),
    ] {
        let workdir = workdir().with("a.s", format!("nop\n{line}\n"));
        workdir.run("as -march=x86-64 a.s").fails(&["a.s:2", cause]);
    }
}

#[test]
fn what_it_cannot_do_is_an_error() {
    let module = "declare i32 @llvm.x86.sse42.crc32.32.32(i32, i32)
        define i32 @f(i32 %x) {\n %y = call i32 @llvm.x86.sse42.crc32.32.32(i32 %x, i32 1)\n ret i32 %y\n}";
    let workdir = workdir().with("f.ll", module);
    workdir.run("-march=x86-64 f.ll").fails(&["`llvm.x86.sse42.crc32.32.32` needs -mattr=+crc32"]);
    workdir.run("-march=x86-64 -mattr=-sse2 f.ll").fails(&["needs -mattr=+sse2"]);
    workdir.run("-march=x86-64 -code-model=medium f.ll").fails(&["only the small code model"]);
    workdir.run("-mtriple=x86_64-linux-gnux32 f.ll").fails(&["`gnux32`", "pointers of one width"]);
}

/// What `body` becomes without a pass, and with it.
fn without_and_with(pass: &str, body: &str) -> [String; 2] {
    let workdir =
        workdir().with("f.ll", format!("define i64 @f(i32 %x, i32 %y, i64 %z) {{\n{body}\n}}"));
    [&format!("-disable-pass={pass}"), ""].map(|flag| {
        instructions_in(&workdir.run(format!("-march=x86-64 f.ll -o - {flag}").trim_end()).quiet())
    })
}

#[test]
fn a_narrow_instruction_is_its_own_zero_extension() {
    let body = "%n = mul i32 %x, 77\n %w = zext i32 %n to i64\n ret i64 %w";
    let [without, with] = without_and_with("zext-elim", body);
    assert!(without.contains("movl"), "{without}");
    assert_eq!(with, "imull $77, %edi, %eax; retq; ");
}

#[test]
fn flags_are_reused() {
    let body = "%n = xor i32 %x, %y\n %c = icmp slt i32 %n, 1\n %w = zext i32 %n to i64
        %p = select i1 %c, i64 %z, i64 %w\n %q = select i1 %c, i64 %w, i64 7\n %r = mul i64 %p, %q\n ret i64 %r";
    let comparisons = |text: String| text.matches("cmp").count() + text.matches("test").count();
    let [without, with] = without_and_with("reuse-flags", body).map(comparisons);
    assert!(without == 2 && with < 2, "{without} and {with}");
}

#[test]
#[ignore = "needs clang-22 and gcc"]
fn programs_check_themselves() -> Result {
    let ways: [(&str, &[&str], &str); 3] = [
        ("-O2", &[], "-pie"),
        ("-O0", &["-O0", "-filetype=asm"], "-pie"),
        ("-O1", &["-relocation-model=static"], "-no-pie"),
    ];
    let sources = fixtures("x86_64", &["c"])?;
    check_all(
        sources.iter().flat_map(|source| ways.map(|way| (source, way))),
        |&(source, (level, flags, link))| {
            let text = std::fs::read_to_string(source)?;
            let folder = scratch()?;
            let own =
                text.lines().find_map(|line| line.strip_prefix("// flags: ")).unwrap_or_default();
            let front: Vec<_> = own.split_whitespace().chain([level]).collect();
            let object = folder.path().join("test.o");
            dagsmith(Machine::X86_64).with(flags).compile_source(source, &front, &object)?;
            Machine::X86_64
                .link_and_run(&[object.as_os_str(), link.as_ref()], 20)
                .map(|_| Verdict::Passed)
        },
    )
}

#[test]
fn the_least_of_two_floats_needs_no_library() {
    let ir = "define double @f(double %x, double %y) {
                %z = call double @llvm.minnum.f64(double %x, double %y)  ret double %z }";
    let code = workdir().with("a.ll", ir).run("-march=x86-64 a.ll -o -").quiet();
    assert!(code.contains("ucomisd") && !code.contains("fmin"), "{code}");
}

#[test]
#[ignore = "needs rustc on x86-64, and gcc"]
fn rusts_standard_library_runs() -> Result {
    let folder = scratch()?;
    Command::new("rustc")
        .args([
            "-O",
            "-Clto=fat",
            "-Ccodegen-units=1",
            "--edition=2024",
            "--emit=llvm-ir=p.ll,link=p",
        ])
        .arg(fixture("x86_64/library.rs"))
        .current_dir(folder.path())
        .run()?;
    let printed = dagsmith(Machine::X86_64).run(&folder.path().join("p.ll"), &[], 20)?;
    assert_eq!(printed, Command::new(folder.path().join("p")).text()?);
    assert!(printed.starts_with("280 ") && printed.contains("index out of bounds"), "{printed}");
    Ok(())
}
