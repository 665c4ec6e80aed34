//! Encodings against llvm-mc, and relocations against GNU as.

use dagsmith::avr::AVR;
use dagsmith::desc::{Machine, McInst, Style};
use dagsmith_tests::instructions::random_instance;
use fastrand::Rng;

use super::outside;
use crate::workdir;

/// A line of assembly that all three assemblers read alike.
fn text(machine: &Machine, sample: &McInst, style: Style) -> String {
    let mut line = String::new();
    machine.print(&mut line, sample.inst, &sample.operands, style, &mut |out, distance| {
        *out += &format!(".{:+}", distance.imm().unwrap() - 2);
    });
    line + "\n"
}

/// The code of an object, once avr-ld has filled it in. It lies far enough up for any branch back.
fn linked(workdir: &dagsmith_tests::workdir::Workdir, object: &str) -> Vec<u8> {
    let symbols = "--defsym=code=0x1abcc --defsym=data=0x801234 --defsym=small=21";
    outside(workdir, &format!("avr-ld -mavr51 -Ttext=0x2000 {symbols} {object} -o a.elf"));
    outside(workdir, "avr-objcopy -Obinary -j.text a.elf a.bin");
    std::fs::read(workdir.path("a.bin")).unwrap()
}

#[test]
#[ignore = "needs llvm-mc-22 and binutils-avr"]
fn every_encoding_and_alias_is_llvm_mcs() {
    let machine = Machine::new(&AVR, Default::default()).unwrap();
    let mut rng = Rng::with_seed(1);
    let insts = machine.instructions().filter(|inst| inst.is_decodable());
    let repeated = insts.flat_map(|inst| std::iter::repeat_n(inst, 40));
    let samples: Vec<_> = repeated.map(|inst| random_instance(&machine, inst, &mut rng)).collect();
    for aliases in [false, true] {
        let style = Style { aliases, ..Style::default() };
        let source: String = samples.iter().map(|it| text(&machine, it, style)).collect();
        let workdir = workdir().with("a.s", source);
        outside(&workdir, "llvm-mc-22 -triple=avr -mcpu=atmega1284p -filetype=obj a.s -o llvm.o");
        workdir.run("as -march=avr a.s -o own.o").quiet();
        let expected = linked(&workdir, "llvm.o");
        let mut rest = &expected[..];
        for sample in &samples {
            let mut own = Vec::new();
            machine.write(sample.inst, &sample.operands, &mut own).unwrap();
            assert_eq!(own, rest[..own.len()], "{}", text(&machine, sample, style));
            rest = &rest[own.len()..];
        }
        assert!(linked(&workdir, "own.o") == expected);
    }
}

const SYMBOLS: &str = "
.globl _start
_start: rjmp .+2
    breq .-4
    rcall 1f
1:  call code
    jmp code+4
    jmp 1b
    ldi r24, small
    adiw Z, small
    ldd r0, Y+small
    in r0, small
    sbi small, 1
    lds r0, data+1
    sts data, R7
    movw r30, X
    cbr r16, 3
    sbr r16, 3
    ser r17
    brbs 6, 1b
    brcc 1b
    bset 7
    bclr 0
    ldi r24, -1
.irp part, lo8, hi8, hh8
    ldi r24, \\part(data+2)
    ldi r24, \\part(-(data+2))
    .byte \\part(code), 0
.endr
.irp part, lo8, hi8
    ldi r24, \\part(gs(code))
    ldi r24, \\part(pm(code))
    ldi r24, pm_\\part(code)
    ldi r24, pm_\\part(-(code))
.endr
    .word pm(code), gs(1b), data, (1b-_start)/2
";

#[test]
#[ignore = "needs binutils-avr"]
fn symbols_are_filled_in_as_gnu_binutils_do() {
    let workdir = workdir().with("a.s", SYMBOLS);
    outside(&workdir, "avr-as -mmcu=atmega1284p a.s -o gnu.o");
    workdir.run("as -march=avr a.s -o own.o").quiet();
    let expected = linked(&workdir, "gnu.o");
    assert_eq!(linked(&workdir, "own.o"), expected);
    let symbols = "-defsym=code=0x1abcc -defsym=data=0x801234 -defsym=small=21";
    for object in ["gnu.o", "own.o"] {
        workdir.run(&format!("link -text=0x2000 {symbols} {object} -o own.bin")).quiet();
        assert_eq!(std::fs::read(workdir.path("own.bin")).unwrap(), expected, "{object}");
    }
}

#[test]
fn a_branch_after_a_skip_never_becomes_two_instructions() {
    let far = "breq 1f\n.zero 200\n1: nop";
    workdir().with("a.s", far).run("as -march=avr a.s -o a.o").quiet();
    let skipped = workdir().with("a.s", format!("sbrc r0, 1\n{far}"));
    skipped.run("as -march=avr a.s -o a.o").fails(&["`breq` cannot reach"]);
}

#[test]
fn the_smaller_chip_has_no_elpm() {
    let workdir = workdir().with("a.s", "elpm r0, Z+");
    workdir.run("as -march=avr -mcpu=atmega328p a.s -o a.o").fails(&["`elpm` needs"]);
}
