//! Linker scripts, by themselves and against lld.

use std::collections::BTreeMap;

use dagsmith::sim::{Input, Layout, Script, link, machine_of};
use dagsmith_harness::{Result, Run};
use dagsmith_tests::workdir::Workdir;
use dagsmith_tests::{damage, fixture, fixtures, quick_or_full};

use super::linker::PROGRAM;
use crate::workdir;

const SMALL: &str = "MEMORY { ROM (rx) : ORIGIN = 0x200, LENGTH = 4K
    RAM (rw) : ORIGIN = 0x4000, LENGTH = 1K }
SECTIONS {
  .text : { *(.text*) } >ROM
  .data : { *(.data*) } >RAM AT>ROM
  .bss : { *(.bss*) } >RAM
}";

const ASSEMBLY: &str = ".globl _start\n_start: nop\n.data; .byte 1, 2, 3\n.bss; .zero 8";

#[test]
fn the_runtime_starts_a_program_under_a_script_that_defines_no_symbol() {
    let saved_on_windows = format!("\u{feff}{}", SMALL.replace('\n', "\r\n"));
    let folder = workdir()
        .with("a.ll", PROGRAM)
        .with("ld/all.ld", "INCLUDE small.ld")
        .with("ld/small.ld", saved_on_windows);
    for target in ["myriscvx32", "myriscvx64", "tiny16", "x86-64", "aarch64"] {
        folder
            .run(&format!("link -march={target} -gc-sections -T ld/all.ld a.ll -Map=a.map"))
            .quiet();
        let outcome = folder.run("run a.out");
        assert_eq!(outcome.status, Some(42), "{target}: {}", outcome.err);
        assert!(folder.read("a.map").contains("4400  __stack_top"), "{}", folder.read("a.map"));
    }
}

#[test]
fn variables_that_nothing_copies_are_not_there() {
    let source = ".globl _start\n_start: lb a0, x; sb a0, -8(zero)\n.data; x: .byte 7";
    let folder = workdir().with("a.s", source).with("a.ld", SMALL);
    assert_eq!(folder.run("run -Ta.ld a.s").status, Some(0));
    assert_eq!(folder.run("run -text=0 -data=0x4000 a.s").status, Some(7));
}

#[test]
fn a_number_assigned_to_the_counter_is_an_offset_in_its_section() {
    let script =
        "SECTIONS { .text 0x1000 : { *(.text) . = 6; BYTE(9) . = ABSOLUTE(0x1008); } =0xabcdef }";
    let folder = workdir().with("a.s", ".globl _start\n_start: .byte 1").with("a.ld", script);
    folder.run("link -T a.ld a.s -o a.bin").quiet();
    assert_eq!(
        std::fs::read(folder.path("a.bin")).unwrap(),
        [1, 0xab, 0xcd, 0xef, 0xab, 0xcd, 9, 0xab]
    );
}

#[test]
fn a_bad_script_is_refused_with_its_line_and_cause() {
    let deep = format!("x = {}1;", "(".repeat(100_000));
    let long = format!("x = {}1;", "1 + ".repeat(100_000));
    let edited = |old, new| SMALL.replace(old, new);
    #[rustfmt::skip]
    let cases: &[(&str, &str)] = &[
        (&edited("4K", "5"),                 "the region `ROM` overflows by 2 bytes: it has 5, and 7 are needed; .data is"),
        (&edited("1K", "1"),                 "the region `RAM` overflows by 10 bytes"),
        (&edited("0x4000", "0x202"),         ".text and .data overlap by 2 bytes"),
        (&edited("AT>ROM", "AT>FLASH"),      "a.ld:5: there is no region `FLASH`"),
        (&edited(".bss :", ".bss 16 :"),     "a.ld:6: .bss starts at 0x10, below the region `RAM`"),
        (&edited("(rw)", "(rq)"),            "a.ld:2: `q` is no attribute"),
        (&edited(">RAM\n", ">RAM :boot\n"),  "a.ld:6: `PHDRS` has no `boot`"),
        (&edited("*(.bss*)", "x = 1"),       "a.ld:6: the assignment to `x` needs a `;`"),
        (&edited("*(.bss*)", "*(.bss"),      "a.ld:6: expected a section or `)`, but found `}`"),
        (&edited("*(.bss*)", ". = 4; . = 2;"), "a.ld:6: `.` cannot move back"),
        (&edited(".bss :", "OVERLAY :"),     "a.ld:6: `OVERLAY` is not supported"),
        (&edited(".bss :", "/DISCARD/ : { *(.text) } .b :").replace("*(.text*)", "LONG(_start)"), "`_start` is in a discarded section"),
        ("\nSECTIONS {\n",                   "a.ld:2: this `{` is never closed"),
        ("\n/* open",                        "a.ld:2: this comment has no end"),
        ("GROUP(libc.a)",                    "a.ld:1: `GROUP` is not supported; name files on the command line"),
        ("OUTPUT_FORMAT(binary)",            "a.ld:1: `binary` is not ELF"),
        ("SECTION { }",                      "a.ld:1: expected a command or an assignment, but found `SECTION`"),
        ("x = 1;\ny = z;",                   "a.ld:2: `z` is not defined"),
        ("x = y; y = x;",                    "a.ld:1: `y` is not defined"),
        ("x = 1 / 0;",                       "a.ld:1: a division by zero"),
        ("x = 0x1G;",                        "a.ld:1: `0x1G` is not a number"),
        ("x = SIZEOF(.txet);",               "a.ld:1: there is no section `.txet`"),
        ("x = CONSTANT(MAXPAGESIZE);",       "a.ld:1: the function `CONSTANT` is not supported"),
        ("\nASSERT(_start == 0, \"moved\")", "a.ld:2: moved"),
        ("INCLUDE a.ld",                     "does one include itself?"),
        ("INCLUDE b.ld",                     "a.ld:1: cannot read b.ld"),
        ("SECTIONS { .text : { *(.text) . += SIZEOF(.text); } }", "do not settle"),
        ("SECTIONS { .text : { *(.text) . += 1 << 40; } }",       "the limit is"),
        (&deep,                              "more than 200 deep"),
        (&long,                              "more than 200 deep"),
    ];
    for (script, message) in cases {
        let folder = workdir().with("a.s", ASSEMBLY).with("a.ld", script);
        folder.run("link -T a.ld a.s -Map=a.map").fails(&[message]);
        assert_eq!(folder.names(), ["a.ld", "a.s"]);
    }
    let folder = workdir().with("a.s", ASSEMBLY).with("a.ld", SMALL);
    folder.run("link -T a.ld a.s -text=0").fails(&["-text"]);
    folder.run("link -T a.ld a.s -o a.ld").fails(&["would overwrite"]);
}

#[test]
fn a_damaged_script_is_never_a_panic() -> Result {
    let folder = workdir().with("a.s", ASSEMBLY.replace("_start", "reset"));
    folder.run("as -march=myriscvx32 a.s").quiet();
    let inputs = [Input { name: "a.o".into(), bytes: std::fs::read(folder.path("a.o"))? }];
    let machine = machine_of(dagsmith::TARGETS, &inputs[0].bytes, Default::default()).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut linked = Vec::new();
    for path in fixtures("firmware/scripts", &["ld"])? {
        let sound = std::fs::read(path)?;
        for _ in 0..quick_or_full(150, 20_000) {
            let text = damage::edit_text(&sound, &mut rng);
            let mut layout = Layout::default();
            let script: &mut Script = layout.script.insert(Script::default());
            let read = script.read("a.ld", &text, &|_| Ok(Vec::new()));
            linked.push(read.and_then(|()| link(&machine, &inputs, &layout)).is_ok());
        }
    }
    assert!(linked.contains(&true) && linked.contains(&false));
    Ok(())
}

/// The address of each symbol that `flags` have llvm-nm list.
fn symbols(folder: &Workdir, flags: &str, file: &str) -> Result<BTreeMap<String, String>> {
    let listing = folder.tool("llvm-nm-22").args([flags, file]).text()?;
    let rows = listing.lines().map(|line| line.split(' ').collect::<Vec<_>>());
    Ok(rows.map(|row| (row[2].into(), row[0].into())).collect())
}

fn flat(folder: &Workdir, file: &str) -> Result<Vec<u8>> {
    folder.tool("llvm-objcopy-22").args(["-Obinary", file, "flat"]).run()?;
    Ok(std::fs::read(folder.path("flat"))?)
}

/// Links with both linkers, and gives the symbols of dagsmith's image and of lld's.
fn link_twice(folder: &Workdir, flags: &str) -> Result<[BTreeMap<String, String>; 2]> {
    folder.run(&format!("link {flags} -o ours")).quiet();
    let neither_relaxes_nor_merges = ["--no-relax", "-O0", "-o", "theirs"];
    folder
        .tool("ld.lld-22")
        .args(flags.split_whitespace())
        .args(neither_relaxes_nor_merges)
        .run()?;
    // lld makes hidden symbols local, and gives the offset of one that is thread-local.
    let mut ours = symbols(folder, "-gU", "ours")?;
    let mut theirs = symbols(folder, "-gU", "theirs")?;
    theirs.extend(
        symbols(folder, "-U", "theirs")?.into_iter().filter(|(name, _)| ours.contains_key(name)),
    );
    ours.remove("errno");
    theirs.remove("errno");
    Ok([ours, theirs])
}

#[test]
#[ignore = "needs clang-22, llvm-22 and lld-22"]
fn scripts_give_the_symbols_and_the_bytes_that_lld_gives() -> Result {
    let folder = workdir();
    for compiler in [folder.tool("clang-22"), folder.command("cc")].iter_mut() {
        compiler.args("--target=riscv32-unknown-elf -march=rv32imc -O1 -c".split(' '));
        compiler.args(["-ffunction-sections", "-fdata-sections"]);
        compiler.args(["firmware/start.S", "firmware/firmware.c"].map(fixture)).run()?;
        for script in fixtures("firmware/scripts", &["ld"])? {
            std::fs::copy(&script, folder.path("a.ld"))?;
            for flags in ["", "--gc-sections", "--defsym=stack_size=4096"] {
                let [ours, theirs] =
                    link_twice(&folder, &format!("-T a.ld start.o firmware.o {flags}"))?;
                assert_eq!(ours, theirs, "{script:?} {flags}");
                folder.run("link ours -o ours.bin").quiet();
                let bytes = std::fs::read(folder.path("ours.bin"))?;
                assert_eq!(bytes, flat(&folder, "theirs")?, "{script:?} {flags}");
                assert_eq!(bytes, flat(&folder, "ours")?, "{script:?} {flags}");
                assert_eq!(folder.run("run ours").status, Some(42), "{script:?} {flags}");
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs clang-22, llvm-22, lld-22, the cross gcc and picolibc"]
fn picolibc_links_under_its_own_script_as_with_lld() -> Result {
    const LIBRARIES: &str = "/usr/lib/picolibc/riscv64-unknown-elf/lib";
    let script = std::fs::read_to_string(format!("{LIBRARIES}/picolibc.ld"))?;
    // lld lacks this keyword, and refuses the way in which the script makes room for `.tbss`.
    let script =
        script.replace("ALIGN_WITH_INPUT", "").replace("*(.tdata ", "LONG(0) *(.tbss* .tdata ");
    let folder = workdir().with("for-lld.ld", script);
    let mut cc = folder
        .command("cc --target=riscv32-unknown-elf -march=rv32imac --specs=picolibc.specs -O2 -c");
    cc.arg(fixture("firmware/picolibc.c")).run()?;
    let mut gcc = folder.tool("riscv64-unknown-elf-gcc");
    let libgcc = gcc.args(["-march=rv32imac", "-mabi=ilp32", "-print-libgcc-file-name"]).text()?;
    let own = format!("{LIBRARIES}/rv32imac/ilp32");
    let files = format!("--gc-sections {own}/crt0-hosted.o picolibc.o -L{own} -lc {libgcc}");

    let flags = format!("run -T {LIBRARIES}/picolibc.ld {files}");
    assert_eq!(folder.run(&flags).quiet(), super::libraries::PICOLIBC_OUTPUT);

    // The two take members in different orders, so each is given the same ones as objects.
    let map = folder.run(&format!("link -T for-lld.ld -Map=- {files}")).quiet();
    let mut objects = format!("{own}/crt0-hosted.o picolibc.o");
    for (member, _) in map.lines().filter_map(|line| line.trim().split_once("), for ")) {
        let (archive, name) = member.split_once('(').unwrap();
        folder.tool("llvm-ar-22").args(["x", archive, name]).run()?;
        objects += &format!(" {name}");
    }
    // A call of a weak function that is not there is never made, and each linker aims it elsewhere.
    link_twice(&folder, &format!("-T for-lld.ld --gc-sections {objects}"))?;
    for name in folder.tool("llvm-nm-22").args(["-uj", "theirs"]).text()?.lines() {
        objects += &format!(" --defsym={name}=0");
    }
    let [ours, theirs] = link_twice(&folder, &format!("-T for-lld.ld --gc-sections {objects}"))?;
    assert!(ours.len() > 50);
    assert_eq!(ours, theirs);
    assert!(flat(&folder, "ours")?.starts_with(&flat(&folder, "theirs")?));
    Ok(())
}
