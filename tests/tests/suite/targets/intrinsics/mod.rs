//! Every intrinsic of clang's headers, built by dagsmith and by llc from one module, on edge and
//! random values. `intrinsics/driver.c` runs both builds and compares what they leave.

mod aarch64;
mod x86_64;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::Command;

use dagsmith_harness::{Backend, Failure, Front, Machine, Result, Run, cached, scratch};
use dagsmith_tests::{Verdict, fixture, quick_or_full};

/// The rounds of all intrinsics of one program together, which may run under QEMU.
const MAX_ROUNDS: usize = 4_000_000;

/// A function or a macro of a header.
#[derive(Clone)]
struct Prototype {
    name: String,
    result: String,
    params: Vec<Param>,
}

#[derive(Clone)]
enum Param {
    /// A value of this type, made of the driver's bytes.
    Value(String),
    /// A value of this type, whose 32-bit words are masked with this number.
    Masked(String, u32),
    /// An address in the driver's memory.
    Pointer,
    /// A constant.
    Immediate,
}

/// Some intrinsics, and how clang is to compile them.
struct Subject<'a> {
    machine: Machine,
    header: &'a str,
    flags: &'a [&'a str],
    prototypes: Vec<Prototype>,
    /// What is tried for a constant. Values that clang refuses are left out.
    immediates: &'a [i32],
    /// The width of the floats in a type, or zero. NaNs of that width count as equal.
    float_bits: fn(&str) -> u32,
}

/// A header among those that come with clang.
fn header(name: &str) -> Result<String> {
    let resources = Command::new("clang-22").arg("-print-resource-dir").text()?;
    Ok(std::fs::read_to_string(PathBuf::from(resources.trim()).join("include").join(name))?)
}

/// One call, as a line of C.
struct Case<'a> {
    prototype: &'a Prototype,
    label: String,
    body: String,
}

impl Subject<'_> {
    fn cases(&self) -> Vec<Case<'_>> {
        let mut cases = Vec::new();
        for prototype in &self.prototypes {
            let has_immediate = prototype.params.iter().any(|it| matches!(it, Param::Immediate));
            let turns = if has_immediate { self.immediates.len() } else { 1 };
            cases.extend((0..turns).map(|turn| self.case(prototype, turn)));
        }
        cases
    }

    fn case<'p>(&self, prototype: &'p Prototype, turn: usize) -> Case<'p> {
        let mut constants = self.immediates.iter().cycle().skip(turn).step_by(2);
        let mut label = prototype.name.clone();
        let mut argument = |(index, param): (usize, &Param)| match param {
            Param::Value(ty) => format!("INPUT({ty}, {index}, -1)"),
            Param::Masked(ty, mask) => format!("INPUT({ty}, {index}, {mask})"),
            Param::Pointer => "(void *)(io->memory + 256)".into(),
            Param::Immediate => {
                let constant = constants.next().expect("there are immediates");
                label += &format!(" {constant}");
                constant.to_string()
            }
        };
        let arguments: Vec<String> =
            prototype.params.iter().enumerate().map(&mut argument).collect();
        let call = format!("{}({})", prototype.name, arguments.join(", "));
        let body = if prototype.result == "void" { call } else { format!("OUTPUT({call})") };
        Case { prototype, label, body }
    }

    /// The C file, in which case number `n` is on line `n + 3`.
    fn source(&self, cases: &[Case]) -> String {
        let shared = fixture("intrinsics/case.h");
        let mut text = format!("#include <{}>\n#include {shared:?}\n", self.header);
        for (number, case) in cases.iter().enumerate() {
            writeln!(text, "static void case_{number}(struct io *io) {{ {}; }}", case.body)
                .unwrap();
        }
        text += "const struct test_case CASES[] = {\n";
        for (number, case) in cases.iter().enumerate() {
            let float_bits = (self.float_bits)(&case.prototype.result);
            writeln!(text, "{{{:?}, case_{number}, {float_bits}}},", case.label).unwrap();
        }
        text + "{0}};\n"
    }

    /// The cases that clang accepts. Each intrinsic must have one.
    fn valid_cases(&self) -> Result<Vec<Case<'_>>> {
        let mut cases = self.cases();
        // Some errors come only from clang's code generator, which runs once the parser has none.
        for _ in 0..2 {
            let refused = self.refused_lines(&cases)?;
            let numbered = cases.into_iter().zip(3..);
            cases = numbered.filter(|it| !refused.contains(&it.1)).map(|it| it.0).collect();
        }
        let called: BTreeSet<&str> = cases.iter().map(|case| &*case.prototype.name).collect();
        let missed: Vec<&str> =
            self.prototypes.iter().map(|it| &*it.name).filter(|it| !called.contains(it)).collect();
        if missed.is_empty() {
            Ok(cases)
        } else {
            Err(Failure(format!("no call compiles: {missed:?}")))
        }
    }

    fn refused_lines(&self, cases: &[Case]) -> Result<BTreeSet<usize>> {
        let folder = scratch()?;
        let path = folder.path().join("all.c");
        std::fs::write(&path, self.source(cases))?;
        let mut clang = Command::new("clang-22");
        clang.arg(format!("--target={}", self.machine.triple)).args(self.flags).arg(&path);
        let errors =
            clang.args(["-O0", "-S", "-emit-llvm", "-o-", "-ferror-limit=0"]).output()?.stderr;
        let errors = String::from_utf8_lossy(&errors);
        let line_of = |error: &str| error.split("all.c:").nth(1)?.split(':').next()?.parse().ok();
        Ok(errors.lines().filter(|it| it.contains(": error: ")).filter_map(line_of).collect())
    }

    /// A folder with the module for dagsmith, and llc's object with the same cases under another name.
    fn reference(&self) -> Result<PathBuf> {
        let shared = std::fs::read(fixture("intrinsics/case.h"))?;
        let key = (self.machine, self.flags, self.source(&self.cases()), shared);
        cached("intrinsics", key, |folder| {
            std::fs::create_dir(folder)?;
            let [source, ours, theirs] =
                ["all.c", "ours.ll", "theirs.ll"].map(|it| folder.join(it));
            std::fs::write(&source, self.source(&self.valid_cases()?))?;
            Front::new(self.machine, self.flags).emit(&source, &ours)?;
            std::fs::write(
                &theirs,
                std::fs::read_to_string(&ours)?.replace("@CASES", "@EXPECTED"),
            )?;
            Backend::llc(self.machine).compile(&theirs, &folder.join("theirs.o"))
        })
    }

    /// Compiles the cases with these flags of dagsmith, and runs them by `runner`.
    fn check(
        &self,
        flags: &[&str],
        runner: impl Fn(&std::path::Path) -> Command,
    ) -> Result<Verdict> {
        let reference = self.reference()?;
        let folder = scratch()?;
        let [object, program] = ["ours.o", "program"].map(|name| folder.path().join(name));
        crate::dagsmith(self.machine).with(flags).compile(&reference.join("ours.ll"), &object)?;
        self.machine.link(
            &[fixture("intrinsics/driver.c"), object, reference.join("theirs.o")],
            &program,
        )?;
        let rounds = quick_or_full(200, 5000).min(MAX_ROUNDS / self.prototypes.len());
        let printed = runner(&program).arg(rounds.to_string()).text()?;
        println!("{} intrinsics with {:?}: {printed}", self.prototypes.len(), self.flags);
        Ok(Verdict::Passed)
    }
}
