//! `check-target` passes the targets that come with dagsmith, and catches each kind of mistake.

use dagsmith::check::{self, Fault, Report, Settings};
use dagsmith::desc::{
    Abi, Extension, Frame, Requires, Target, calling_convention, extend, instructions, patterns,
};
use dagsmith::tiny16::TINY16;
use dagsmith::tiny16::instructions::*;
use dagsmith::tiny16::registers::*;
use dagsmith_tests::quick_or_full;

use crate::workdir;

fn report(target: &'static Target, missing: &[&str]) -> Report {
    let mut settings = Settings::default();
    settings.machine.disabled_insts = missing.iter().map(|&name| name.into()).collect();
    settings.programs = 20;
    check::check(target, &settings, &mut ()).unwrap()
}

/// The first fault, which must be in the section called `title`.
#[track_caller]
fn first_fault(report: &Report, title: &str) -> Fault {
    let section = report.sections.iter().find(|section| !section.faults.is_empty());
    assert_eq!(section.map(|section| section.title), Some(title), "{report}");
    section.unwrap().faults[0].clone()
}

#[test]
fn every_target_passes() {
    for target in dagsmith::TARGETS {
        let out = workdir()
            .run(&format!("check-target {} -programs={}", target.name, quick_or_full(24, 2000)))
            .quiet();
        assert!(out.ends_with(&format!("{} passes\n", target.name)), "{out}");
    }
}

#[test]
fn a_wrong_encoding_is_caught() {
    instructions! {
        set CLASH;
        form Negate: SHORT (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [group = 0] {
            NEG "neg" [op = 5] { rd = (sub 0 rs) }
        }
    }
    static ADDED: Extension = Extension { instructions: &[CLASH], ..Extension::EMPTY };
    static WRONG: Target = extend!(TINY16, ADDED);
    let fault = first_fault(&report(&WRONG, &[]), "encodings");
    assert!(
        fault.summary.contains("SXB")
            && fault.summary.contains("NEG")
            && fault.evidence.contains("is both `sxb"),
        "{fault:?}"
    );
}

#[test]
fn text_that_reads_back_as_another_instruction_is_caught() {
    instructions! {
        set TWINS;
        form Negate: SHORT (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [group = 0] {
            NEG "mov" [op = 40] { rd = (sub 0 rs) }
        }
    }
    static ADDED: Extension = Extension { instructions: &[TWINS], ..Extension::EMPTY };
    static WRONG: Target = extend!(TINY16, ADDED);
    assert!(first_fault(&report(&WRONG, &[]), "encodings").evidence.contains("reads back as MOV"));
}

#[test]
fn a_wrong_pattern_is_caught_with_a_counterexample() {
    patterns! {
        set HALVING;
        halve(x: GPR) (sdiv x 2) => (SARI x 1);
    }
    static ADDED: Extension = Extension { patterns: &[HALVING], ..Extension::EMPTY };
    static WRONG: Target = extend!(TINY16, ADDED);
    let fault = first_fault(&report(&WRONG, &[]), "patterns");
    assert!(
        fault.summary.starts_with("halve (") && fault.evidence.contains("with x = "),
        "{fault:?}"
    );
}

#[test]
fn a_pattern_may_define_poison_and_may_not_make_it() {
    patterns! {
        set SHIFTS;
        defines(x: GPR, n: GPR) (shl x n)          => (SHL x n);
        makes(x: GPR, n: GPR)   (srl x (and n 15)) => (srl x n);
    }
    static ADDED: Extension = Extension { patterns: &[SHIFTS], ..Extension::EMPTY };
    static WRONG: Target = extend!(TINY16, ADDED);
    let fault = first_fault(&report(&WRONG, &[]), "patterns");
    assert!(
        fault.summary.starts_with("makes (") && fault.evidence.contains("is poison"),
        "{fault:?}"
    );
}

#[test]
fn a_wrong_convention_is_caught() {
    calling_convention! {
        CARELESS {
            arguments { word => Regs(&[R0, R1]); word => Stack; }
            returns { word => Regs(&[R0, R4]); }
            callee_saved: &[R4, R5, R6],
            stack_align: 2,
        }
    }
    static WRONG: Target = Target {
        abis: &[Abi {
            names: &["careless"],
            requires: Requires::NOTHING,
            c: &CARELESS,
            fast: &CARELESS,
            library: &CARELESS,
        }],
        ..TINY16
    };
    let fault = first_fault(&report(&WRONG, &[]), "conventions");
    assert_eq!(fault.summary, "convention CARELESS: r4 carries a result, but it is callee-saved");
}

#[test]
fn a_gap_comes_with_the_least_that_closes_it() {
    let fault = first_fault(&report(&TINY16, &["callr", "jmpr"]), "operations");
    assert!(fault.evidence.contains("an indirect call"), "{fault:?}");
    assert_eq!(fault.advice.lines().skip(1).map(str::trim).collect::<Vec<_>>(), ["(call p)"]);
}

#[test]
fn a_wrong_frame_hook_is_caught_by_the_simplest_program_that_needs_it() {
    static FRAME: Frame = Frame {
        load: |code, _, reg, at| code.emit(&LDB, &[reg.into(), at.base.into(), at.offset.into()]),
        ..*TINY16.frame
    };
    static WRONG: Target = Target { frame: &FRAME, ..TINY16 };
    assert!(first_fault(&report(&WRONG, &[]), "built-in programs").summary.contains("goes wrong"));
}

#[test]
fn a_wrong_expansion_is_caught_by_a_random_program_and_shrunk() {
    instructions! {
        set PSEUDO;
        form Count: pseudo (rs: GPR) -> (rd: GPR) "{rd}, {rs}" [] {
            ONES "" [] { rd = (ctpop rs) }      => (ZXB rd rs);
            FLIP "" [] { rd = (bitreverse rs) } => (SWAB rd rs);
        }
    }
    static ADDED: Extension = Extension { instructions: &[PSEUDO], ..Extension::EMPTY };
    static WRONG: Target = extend!(TINY16, ADDED);
    let fault = first_fault(&report(&WRONG, &[]), "random programs");
    assert!(
        fault.evidence.contains("should be") && fault.evidence.lines().count() < 20,
        "{}",
        fault.evidence
    );
}

#[test]
fn the_command_fails_with_what_to_do_next() {
    let outcome = workdir().run("check-target tiny16 -disable-insts=ret").fails(&[]);
    assert!(
        outcome.out.contains("(ret)")
            && outcome.out.ends_with("tiny16 fails; start with its operations\n"),
        "{}",
        outcome.out
    );
    workdir().run("check-target z80").fails(&["z80", "tiny16"]);
}
