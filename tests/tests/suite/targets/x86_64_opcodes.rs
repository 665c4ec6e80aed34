//! x86-64's tables for hand-written assembly, against llvm-mc over the whole space of opcodes.
//!
//! llvm-mc disassembles every opcode under every prefix. Each line that it prints must be in
//! [`LEFT_OUT`], or be encoded so that it disassembles to the same.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::process::Command;

use dagsmith::x86_64::X86_64;
use dagsmith_desc::Operand;
use dagsmith_harness::{Result, Run, scratch};
use dagsmith_tests::quick_or_full;

/// The starts of the lines that the assembler may refuse, as `docs/x86-assembly.md` lists them.
#[rustfmt::skip]
const LEFT_OUT: &[&str] = &[
    // AMX and Key Locker.
    "tcmm", "tdp", "tile", "tmm", "ldtilecfg", "sttilecfg", "aesdec128", "aesdec256", "aesenc128", "aesenc256",
    "aesdecwide", "aesencwide", "encodekey", "loadiwkey",
    // Xeon Phi and XOP.
    "v4f", "vp4", "vexp2", "vrcp28", "vrsqrt28", "vgatherpf", "vpermil2",
    // AVX512-FP16 and AVX10.2.
    "vcmpbf16", "vcmpph", "vcmpsh", "vcomx", "vucomx", "vcvt2p", "vcvtbias", "vcvtph2bf8", "vdpph", "vfpclassbf16",
    "vfpclassph", "vfpclasssh", "vgetmantbf16", "vgetmantph", "vgetmantsh", "vminmax", "vreducebf16", "vreduceph",
    "vreducesh", "vrndscalebf16", "vrndscaleph", "vrndscalesh", "vmovd %xmm", "vmpsadbw", "vpdpbs", "vpdpbuu",
    "vpdpwsu", "vpdpwu", "vsm4", "movrs", "prefetchrst2",
    // Confidential computing, FRED and lists of MSRs.
    "erets", "eretu", "lkgs", "invlpgb", "tlbsync", "pbndkb", "psmash", "pvalidate", "rmp", "seam", "tdcall",
    "rdmsrlist", "wrmsrlist", "wrmsrns", "urdmsr", "uwrmsr",
    // Its result is undefined.
    "bswapw",
];

/// A ModRM byte for registers, one for a base, and one for a base and an index, with what follows.
fn operands(reg: u8) -> [Vec<u8>; 3] {
    [vec![0xc3 | reg << 3], vec![0x46 | reg << 3, 0xfe], vec![0x44 | reg << 3, 0x6f, 0x02]]
}

fn legacy_candidates(all: &mut Vec<Vec<u8>>) {
    let maps: [&[u8]; 4] = [&[], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]];
    let prefixes: [&[u8]; 11] = [
        &[],
        &[0x66],
        &[0xf2],
        &[0xf3],
        &[0x48],
        &[0x66, 0x48],
        &[0xf2, 0x48],
        &[0xf3, 0x48],
        &[0x47],
        &[0x66, 0x45],
        &[0x64, 0x67],
    ];
    for (map, opcode) in maps.into_iter().flat_map(|map| (0..=255).map(move |it| (map, it))) {
        // In these the rest of the ModRM byte is part of the opcode.
        let is_escape = matches!((map, opcode), ([], 0xc6 | 0xc7 | 0xd8..=0xdf))
            || matches!((map, opcode), ([_], 0x01 | 0x1e | 0xa6 | 0xa7 | 0xae));
        let regs = if map.len() < 2 { 0..8 } else { 5..6 };
        let mut ends: Vec<_> = regs.flat_map(operands).collect();
        ends.extend((0xc0..=0xff).filter(|_| is_escape).map(|modrm| vec![modrm]));
        // No assembler writes `movslq` without `REX.W`, or a whole address of 32 bits.
        let is_odd = |prefix: &&[u8]| {
            matches!(
                (*prefix, map, opcode),
                ([] | [0x66 | 0xf2 | 0xf3 | 0x47] | [_, 0x45 | 0x67], [], 0x63)
                    | ([_, 0x67], [], 0xa0..=0xa3)
            )
        };
        for prefix in prefixes.into_iter().filter(|prefix| !is_odd(prefix)) {
            all.extend(ends.iter().map(|end| [prefix, map, &[opcode], end].concat()));
        }
    }
}

fn vector_candidates(all: &mut Vec<Vec<u8>>) {
    for (map, opcode) in (1..=3).flat_map(|map| (0..=255).map(move |opcode| (map, opcode))) {
        let is_group = matches!((map, opcode), (1, 0x71..=0x73 | 0xae) | (2, 0xf3));
        let ends: Vec<_> = if is_group { 0..8 } else { 2..3 }.flat_map(operands).collect();
        // The prefix, `W`, and a third register or none.
        for byte in (0..4).flat_map(|pp| [0x78, 0xf8, 0x58, 0xd8].map(|rest| rest | pp)) {
            let mut prefixes = vec![vec![0xc4, 0xe0 | map, byte], vec![0xc4, 0xe0 | map, byte | 4]];
            prefixes.push(vec![0xc4, map, byte]);
            // Each length with a mask or a broadcast, and the upper registers without either.
            for last in [0x09, 0xaa, 0x4b, 0x19, 0x39, 0x59] {
                prefixes.push(vec![0x62, 0xf0 | map, byte | 4, last]);
            }
            for last in [0x08, 0x48, 0x18] {
                prefixes.push(vec![
                    0x62,
                    if last == 0x08 { 0 } else { 0xb0 } | map,
                    byte | 4,
                    last,
                ]);
            }
            for prefix in &prefixes {
                all.extend(ends.iter().map(|end| [prefix, &[opcode][..], end].concat()));
            }
        }
    }
}

/// The instructions in each run of bytes, as one line.
fn disassemble(runs: &[Vec<u8>]) -> Result<Vec<String>> {
    /// A symbol makes the disassembler start afresh.
    fn is_label(line: &str) -> bool {
        line.ends_with(">:")
    }
    let mut source = String::new();
    for (index, run) in runs.iter().enumerate() {
        let bytes: Vec<_> = run.iter().map(u8::to_string).collect();
        writeln!(source, "a{index}: .byte {}", bytes.join(",")).unwrap();
    }
    let folder = scratch()?;
    let [text, object] = ["all.s", "all.o"].map(|name| folder.path().join(name));
    std::fs::write(&text, source)?;
    let mut assembler = Command::new("llvm-mc-22");
    assembler.args(["--triple=x86_64", "-filetype=obj"]).arg(text).arg("-o").arg(&object).run()?;
    let flags = ["-d", "-z", "--no-show-raw-insn", "--no-leading-addr", "--no-print-imm-hex"];
    let listing = Command::new("llvm-objdump-22").args(flags).arg(object).text()?;
    let mut lines = listing.lines();
    let mut first_lines = Vec::new();
    while lines.any(is_label) {
        let code = lines.next().and_then(|line| line.split('#').next()).unwrap_or_default();
        first_lines.push(code.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    assert_eq!(first_lines.len(), runs.len());
    Ok(first_lines)
}

/// Whether `line` is an instruction that the tables should have, with no prefix before it.
fn is_wanted(line: &str) -> bool {
    let has_label = line.contains('<');
    let is_prefixed = X86_64.object.prefixes.iter().any(|it| line.split(' ').next() == Some(it));
    let needs_apx = (16..32).any(|number| line.contains(&format!("%r{number}")));
    !(line.is_empty() || has_label || is_prefixed || needs_apx)
}

#[test]
#[ignore = "needs llvm-mc-22 and llvm-objdump-22"]
fn every_instruction_is_encoded_as_llvm_reads_it() -> Result {
    let mut candidates = Vec::new();
    legacy_candidates(&mut candidates);
    vector_candidates(&mut candidates);
    let sample = candidates.into_iter().step_by(quick_or_full(7, 1));
    let padded: Vec<_> = sample.map(|bytes| [&bytes[..], &[0x91], &[0x11; 7]].concat()).collect();
    let lines: BTreeSet<_> = disassemble(&padded)?.into_iter().filter(|it| is_wanted(it)).collect();
    assert!(lines.len() > 5000, "only {} lines", lines.len());

    let encode = X86_64.object.encode_line.unwrap();
    let mut evaluate = |text: &str| text.parse().map(Operand::Imm).map_err(|_| text.to_owned());
    let mut wrong = BTreeMap::new();
    let mut blame = |line: &str, fault: String| {
        let mnemonic = line.split(' ').find(|word| !word.starts_with('{')).unwrap().to_owned();
        wrong.entry(mnemonic).or_insert(format!("{line}: {fault}"));
    };
    let (mut encoded, mut runs) = (Vec::new(), Vec::new());
    for line in &lines {
        match encode(line, &mut evaluate) {
            Ok(Some(instruction)) => {
                encoded.push(line);
                runs.push(instruction.bytes);
            }
            _ if LEFT_OUT.iter().any(|it| line.trim_start_matches("{evex} ").starts_with(it)) => {}
            Ok(None) => blame(line, "unknown".into()),
            Err(message) => blame(line, message),
        }
    }
    for ((line, bytes), again) in encoded.into_iter().zip(&runs).zip(disassemble(&runs)?) {
        if !means_the_same(line, &again) {
            blame(line, format!("{bytes:02x?} is {again}"));
        }
    }
    let report: Vec<_> = wrong.into_values().collect();
    assert!(report.is_empty(), "of {} lines:\n{}", lines.len(), report.join("\n"));
    Ok(())
}

/// Some instructions have two encodings, which are printed differently.
fn means_the_same(line: &str, again: &str) -> bool {
    let exchanged = line.replace("%st, %st(0)", "%st(0), %st");
    again == line || again == exchanged || (line, again) == ("xchgq %rax, %rax", "nop")
}
