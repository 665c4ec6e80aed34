//! CPUs with literal pools, word addresses, and instructions of unusual lengths.

mod cpus;
mod lc3;
mod lengths;
mod pools;
mod words;

use std::process::Command;

use dagsmith::check::hardware::{self, Generator};
use dagsmith::check::{self, Settings};
use dagsmith::desc::{Machine, OptLevel, Target};
use dagsmith::sim::{self, Image, Input, Layout, Simulator};
use dagsmith::{Compiler, FileType, Includes, Options};
use dagsmith_harness::{Result, Run, scratch};
use dagsmith_tests::{Verdict, check_all, fixture, quick_or_full};

static ALL: &[&Target] = &[
    &cpus::ahead::TARGET,
    &cpus::behind::TARGET,
    &cpus::slots::TARGET,
    &cpus::words::TARGET,
    &cpus::words::HALVES,
    &cpus::words::SLOTS,
    &cpus::bits18::TARGET,
    &cpus::bits12::TARGET,
    &cpus::bits12::SLOTS,
    &cpus::long_little::TARGET,
    &cpus::long_big::TARGET,
    &lc3::TARGET,
];

fn for_each_cpu(check: impl Fn(&'static Target) -> Result + Sync) -> Result {
    check_all(ALL.iter().map(|target| target.name), |&name| {
        check(ALL.iter().find(|target| target.name == name).unwrap()).map(|()| Verdict::Passed)
    })
}

fn machine(target: &'static Target) -> Machine {
    Machine::new(target, Default::default()).unwrap()
}

fn compile_at(target: &'static Target, ir: &str, file_type: FileType, level: OptLevel) -> Vec<u8> {
    let mut options = Options::default();
    options.output.file_type = file_type;
    options.level = level;
    options.verify = true;
    let compiled = Compiler::new(&[target], options).unwrap().compile(ir.to_owned(), &mut ());
    compiled.unwrap_or_else(|error| panic!("{}: {error}", target.name)).to_vec()
}

fn object(target: &'static Target, ir: &str) -> Vec<u8> {
    compile_at(target, ir, FileType::Object, OptLevel::O2)
}

fn assembly(target: &'static Target, ir: &str) -> String {
    String::from_utf8(compile_at(target, ir, FileType::Assembly, OptLevel::O2)).unwrap()
}

fn assemble(target: &'static Target, text: &str) -> std::result::Result<Vec<u8>, String> {
    let no_files = Includes::new(|_| Err(std::io::ErrorKind::NotFound.into()));
    let object = dagsmith_emit::assemble(&machine(target), text.as_bytes(), &no_files);
    object.map(|object| object.to_vec()).map_err(|error| error.to_string())
}

fn link(
    target: &'static Target,
    bytes: Vec<u8>,
    layout: &Layout,
) -> std::result::Result<Image, String> {
    let inputs = [Input { name: "a.o".into(), bytes }];
    sim::link(&machine(target), &inputs, layout).map_err(|error| error.to_string())
}

fn status_of(target: &'static Target, image: &Image) -> u8 {
    let outcome = Simulator::new(&machine(target), image).run(20_000_000, &mut Vec::new());
    outcome.unwrap_or_else(|fault| panic!("{}: {fault}", target.name))
}

fn status(target: &'static Target, object: Vec<u8>) -> u8 {
    status_of(target, &link(target, object, &Layout::default()).unwrap())
}

#[test]
fn all_pass_the_check() -> Result {
    for_each_cpu(|target| {
        let mut settings = Settings::default();
        settings.programs = quick_or_full(4, 300);
        let report = check::check(target, &settings, &mut ()).unwrap();
        assert!(report.passed(), "{report}");
        Ok(())
    })
}

#[test]
#[ignore = "needs clang-22"]
fn all_run_c_that_works_on_bytes() -> Result {
    for_each_cpu(|target| {
        let headers = scratch()?;
        for (name, text) in sim::headers(&machine(target)) {
            std::fs::write(headers.path().join(name), text)?;
        }
        for level in [OptLevel::O0, OptLevel::O2] {
            let mut clang = Command::new("clang-22");
            clang.args(["-S", "-emit-llvm", "-o-", "-w", "-fno-pic", "-nostdlibinc", "-isystem"]);
            clang.arg(headers.path()).arg(format!("--target={}", target.front_end.clang_triple));
            let ir = clang.arg(format!("-{level:?}")).arg(fixture("c/bytes.c")).text()?;
            let object = compile_at(target, &ir, FileType::Object, level);
            assert_eq!(
                status(target, object),
                0,
                "the line that fails on {} at {level:?}",
                target.name
            );
        }
        Ok(())
    })
}

/// Each test is run on the simulator as it is made.
#[test]
fn those_with_one_memory_get_hardware_tests() -> Result {
    for_each_cpu(|target| {
        let mut settings = hardware::Settings::default();
        settings.cases = quick_or_full(3, 64);
        settings.programs = 1;
        let generator = Generator::new(target, &settings);
        if target.name.starts_with("bits") {
            assert!(generator.is_err_and(|error| error.message().contains("has several")));
            return Ok(());
        }
        let generator = generator.unwrap();
        let untested = generator.generate(&mut |_| Ok::<_, dagsmith::Error>(()));
        let untested = untested.unwrap_or_else(|error| panic!("{}: {error}", target.name));
        let is_excused = |name| {
            ["TRAP", "HALT", "ST", "STI", "LDI"].contains(&name)
                && (name != "ST" || target.name == "lc3")
        };
        assert!(
            untested.iter().all(|(inst, _)| is_excused(inst.name)),
            "{}: {untested:?}",
            target.name
        );
        Ok(())
    })
}
