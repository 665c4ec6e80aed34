//! Every instruction's bits and text on random operands: against each other, and against llvm-mc.

use std::process::Command;

use dagsmith_desc::{ByteOrder, Effects, Inst, Machine, McInst, Operand, Place, RegSet, Style};
use dagsmith_harness::{Result, Run, scratch};
use dagsmith_tests::instructions::{full_machines, llvm_flags, random_instance};
use fastrand::Rng;

pub(super) const PLAIN: Style = Style { aliases: false, numeric: false, hex: false };

pub(super) fn samples(machine: &Machine, each: usize) -> Vec<McInst> {
    let mut rng = Rng::with_seed(1);
    let encodable: Vec<&Inst> = machine.instructions().filter(|inst| inst.is_decodable()).collect();
    let repeated = encodable.into_iter().flat_map(|inst| std::iter::repeat_n(inst, each));
    repeated.map(|inst| random_instance(machine, inst, &mut rng)).collect()
}

fn text(machine: &Machine, sample: &McInst, style: Style) -> String {
    let mut line = String::new();
    machine.print(&mut line, sample.inst, &sample.operands, style, &mut |out, distance| {
        *out += &distance.imm().unwrap().to_string();
    });
    line
}

fn bytes(machine: &Machine, sample: &McInst) -> Vec<u8> {
    let mut out = Vec::new();
    machine.encode(sample.inst, &sample.operands).unwrap().write(ByteOrder::Little, &mut out);
    out
}

pub(crate) fn read(machine: &Machine, line: &str) -> std::result::Result<McInst, String> {
    let mut number = |text: &str| text.parse().map(Operand::Imm).map_err(|_| "no number".into());
    machine.parse(line, &mut number).map_err(|error| format!("{}: {error}", error.at))
}

/// The bytes that llvm-mc gives each of `lines`.
pub(super) fn llvm_mc(flags: &[String], prelude: &str, lines: &[String]) -> Result<Vec<Vec<u8>>> {
    let folder = scratch()?;
    let source = folder.path().join("all.s");
    std::fs::write(&source, format!("{prelude}\n{}\n", lines.join("\n")))?;
    let listing =
        Command::new("llvm-mc-22").args(flags).arg("-show-encoding").arg(source).text()?;
    let encodings =
        listing.lines().filter_map(|line| line.split_once("encoding: [0x")?.1.strip_suffix(']'));
    let byte = |digits| u8::from_str_radix(digits, 16).unwrap();
    let all: Vec<Vec<u8>> = encodings.map(|list| list.split(",0x").map(byte).collect()).collect();
    assert_eq!(all.len(), lines.len());
    Ok(all)
}

#[test]
fn bits_and_text_round_trip() {
    for machine in full_machines() {
        for sample in samples(&machine, 20) {
            let encoded = bytes(&machine, &sample);
            let (decoded, size) = machine.decode(&encoded).unwrap();
            assert_eq!(
                (bytes(&machine, &decoded), size),
                (encoded.clone(), encoded.len()),
                "{sample:?}"
            );
            let line = text(&machine, &sample, Style { numeric: true, ..PLAIN });
            assert_eq!(bytes(&machine, &read(&machine, &line).expect(&line)), encoded, "{line}");
        }
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_encoding_is_llvm_mcs() -> Result {
    for machine in full_machines() {
        let samples = samples(&machine, 60);
        let lines: Vec<String> =
            samples.iter().map(|sample| text(&machine, sample, PLAIN)).collect();
        let expected = llvm_mc(&llvm_flags(&machine), ".option exact", &lines)?;
        for ((sample, line), expected) in samples.iter().zip(&lines).zip(expected) {
            assert_eq!(bytes(&machine, sample), expected, "{line}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn aliases_and_compression_are_llvm_mcs() -> Result {
    for machine in full_machines() {
        let samples: Vec<McInst> =
            samples(&machine, 60).into_iter().map(McInst::lengthened).collect();
        let lines: Vec<String> =
            samples.iter().map(|sample| text(&machine, sample, Style::default())).collect();
        for ((sample, line), expected) in
            samples.iter().zip(&lines).zip(llvm_mc(&llvm_flags(&machine), "", &lines)?)
        {
            let shortest = machine.shorten(sample.inst, &sample.operands).unwrap_or(sample.clone());
            assert_eq!(bytes(&machine, &shortest), expected, "{line}");
        }
    }
    Ok(())
}

/// Whether no two of the registers that an access names are the same, which Arm leaves unpredictable.
fn is_predictable(McInst { inst, operands }: &McInst) -> bool {
    let named = operands
        .iter()
        .zip(inst.form.operands)
        .filter(|(_, it)| matches!(it.place, Place::Field(_)));
    let regs: Vec<_> = named.filter_map(|(operand, _)| operand.reg()?.physical()).collect();
    !inst.effects.contains(Effects::FUSED) || RegSet::of(&regs).len() == regs.len()
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn every_aarch64_encoding_and_alias_is_llvm_mcs() -> Result {
    let mut options = dagsmith_desc::TargetOptions::default();
    options.cpu = Some("neoverse-v1".into());
    let machine = Machine::new(&dagsmith::aarch64::AARCH64, options).unwrap();
    let mut samples = samples(&machine, 16);
    samples.retain(is_predictable);
    for style in [PLAIN, Style::default()] {
        let lines: Vec<String> = samples.iter().map(|it| text(&machine, it, style)).collect();
        let expected = llvm_mc(&["--triple=aarch64".into(), "--mattr=+all".into()], "", &lines)?;
        let wrong =
            samples.iter().zip(&lines).zip(expected).filter(|((sample, line), expected)| {
                let again = read(&machine, line).map(|read| bytes(&machine, &read));
                bytes(&machine, sample) != *expected || again.as_ref() != Ok(expected)
            });
        let wrong: Vec<_> = wrong.map(|((_, line), _)| line).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
    Ok(())
}

#[test]
fn a_bad_line_gets_its_place_and_cause() {
    let machine = Machine::new(&dagsmith::myriscvx::MYRISCVX32, Default::default()).unwrap();
    for (line, error) in [
        ("frob a0", "0: myriscvx32 has no instruction `frob`"),
        ("addi a0, a1, 2048", "13: `2048` must be a number from -2048 to 2047"),
        ("addi a0, fa1, 1", "9: expected a register of the class GPR"),
        ("sub a0, a1", "10: expected `,`"),
        ("slli a0, a0, 32", "13: `32` must be a number below the width of the word"),
        ("beq a0, a1, 3", "12: `3` must be a multiple of 2 from -4096 to 4094"),
        ("fadd.s fa0, fa1, fa2", "0: `fadd.s` needs -mattr=+f"),
        ("ld a0, 0(a1)", "0: `ld` does not exist on this myriscvx32"),
    ] {
        assert_eq!(read(&machine, line), Err(error.into()));
    }
}

#[test]
fn branches_have_inverses() {
    use dagsmith::myriscvx::instructions::*;
    let [machine, _] = full_machines();
    for (branch, inverse) in [(&BEQ, &BNE), (&BLT, &BGE), (&BGEU, &BLTU)] {
        assert_eq!(machine.inverse_branch(branch), Some(inverse));
    }
    assert_eq!(machine.inverse_branch(&JAL), None);
}

#[test]
fn a_short_form_keeps_its_tied_operands_together() {
    use dagsmith::tiny16::instructions::{LEA, LEAQ};
    use dagsmith::tiny16::registers::{R1, R2};
    let machine = Machine::new(&dagsmith::tiny16::TINY16, Default::default()).unwrap();
    let shortened = |from: dagsmith_desc::Reg| {
        machine.shorten(&LEA, &[R1.into(), from.into(), 1.into()]).map(|short| short.inst)
    };
    assert_eq!([shortened(R1), shortened(R2)], [Some(&LEAQ), None]);
}
