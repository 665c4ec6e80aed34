//! gdb never shows a value that a variable does not have. Random programs print their variables at
//! each line, and are then built without that and watched: unoptimised, and optimised in several ways.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use dagsmith_harness::{Backend, Failure, Front, Machine, Result, Run, System, scratch};
use dagsmith_tests::variables::{Trace, program};
use dagsmith_tests::{Verdict, check_with_floor, quick_or_full};

use crate::dagsmith;

const MACHINES: [Machine; 5] =
    [Machine::RV64GC, Machine::X86_64, Machine::AARCH64, Machine::RV32IMAFDC, Machine::MIPS32];

/// What comes before dagsmith.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Build {
    /// Nothing is optimised, so every variable must show.
    Unoptimised,
    /// Variables are in memory, and only dagsmith optimises.
    InMemory,
    /// Variables are SSA values. LLVM has moved nothing, so each line is still where it was.
    Promoted,
    /// LLVM's whole optimiser, which leaves only calls where they were.
    Optimised,
    /// The same, for small code.
    Small,
    /// dagsmith's optimiser.
    Own,
}

impl Build {
    fn keeps_lines(self) -> bool {
        !matches!(self, Build::Optimised | Build::Small | Build::Own)
    }

    fn clang_flags(self) -> &'static [&'static str] {
        match self {
            Build::Unoptimised => &["-g", "-O0"],
            Build::InMemory | Build::Promoted | Build::Own => {
                &["-g", "-O2", "-Xclang", "-disable-llvm-passes"]
            }
            Build::Optimised => &["-g", "-O2"],
            Build::Small => &["-g", "-Os"],
        }
    }

    /// The gdb commands that look at the program again and again, at most `stops` times.
    fn script(self, stops: u32) -> String {
        let (start, depth, advance) = match self {
            Build::Optimised | Build::Small | Build::Own => {
                ("break probe\nbreak poke\nbreak make", "8", "continue")
            }
            Build::Unoptimised => ("tbreak run", "($stops % 8 ? 1 : 8)", "step"),
            _ => ("tbreak run", "($stops % 8 ? 1 : 8)", "stepi"),
        };
        format!(
            "set print frame-arguments none\nset print entry-values no\nset width 0\n\
             set print frame-info location-and-address\n\
             {start}\ncontinue\nset $stops = 0\n\
             while !done && $stops < {stops}\n\
             printf \"tick %u\\n\", tick\n\
             eval \"frame apply %d -s info args\", {depth}\n\
             eval \"frame apply %d -s info locals\", {depth}\n\
             echo tick none\\n\n{advance}\nset $stops = $stops + 1\nend\necho finished\\n\nkill\n"
        )
    }
}

/// What gdb prints for `script`, which starts with `program` stopped at its entry.
fn watch(machine: Machine, program: &Path, script: &str) -> Result<String> {
    let [socket, commands] = ["socket", "gdb"].map(|extension| program.with_extension(extension));
    fs::write(&commands, script)?;
    let gdb = |start: &str| {
        let mut gdb = Command::new("gdb-multiarch");
        gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex", start]);
        gdb.arg("-x").arg(&commands).arg(program).text()
    };
    // QEMU 7.2 also gives gdb the wrong bytes for x86's vector registers.
    if machine.is_host() {
        return gdb("starti");
    }
    let mut qemu = machine.emulator(600);
    let mut qemu = qemu.arg("-g").arg(&socket).arg(program).stderr(Stdio::null()).spawn()?;
    while !socket.exists() && qemu.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let printed = gdb(&format!("target remote {}", socket.display()));
    qemu.wait()?;
    printed
}

/// What gdb has shown.
#[derive(Default, Debug)]
struct Tally {
    right: u32,
    missing: u32,
    /// For each scalar and wrong value, where it was first shown.
    wrong: BTreeMap<(String, String), String>,
}

/// The address of the instruction that a frame is at, which for a caller is before the one it shows.
fn address_of(frame: &str) -> Option<u64> {
    let address = frame.split_whitespace().nth(1)?.strip_prefix("0x")?;
    Some(u64::from_str_radix(address, 16).ok()? - u64::from(!frame.starts_with("#0 ")))
}

/// The addresses in `printed` of code that several lines share. gdb gives it the line before.
fn shared_code(printed: &str, program: &Path) -> Result<BTreeSet<u64>> {
    let frames = printed.lines().filter(|row| row.starts_with('#'));
    let addresses: BTreeSet<u64> = frames.filter_map(address_of).collect();
    let mut addr2line = Command::new("llvm-addr2line-22");
    addr2line.arg("-e").arg(program).args(addresses.iter().map(|it| format!("{it:#x}")));
    let places = addr2line.text()?;
    let is_shared = |(_, place): &(u64, &str)| place.ends_with(":0");
    Ok(addresses.into_iter().zip(places.lines()).filter(is_shared).map(|it| it.0).collect())
}

/// Holds each value in what gdb has `printed` against `trace`.
fn compare(printed: &str, shared: &BTreeSet<u64>, trace: &Trace) -> Tally {
    let mut tally = Tally::default();
    let mut tick = None;
    let mut frame = "";
    for row in printed.lines() {
        if let Some(number) = row.strip_prefix("tick ") {
            tick = number.parse().ok();
        } else if row.starts_with('#') {
            frame = row;
        } else if let Some((variable, shown)) = row.split_once(" = ")
            && let Some(tick) = tick
            && let Some(Ok(line)) = frame.rsplit_once("random.c:").map(|it| it.1.parse())
        {
            let is_shared = address_of(frame).is_some_and(|address| shared.contains(&address));
            for (scalar, shown) in scalars(variable, shown) {
                let expected = trace.values(Some(line).filter(|_| !is_shared), tick, &scalar);
                if expected.is_empty() {
                    continue;
                } else if shown == "<optimized out>" {
                    tally.missing += 1;
                } else if number(shown).is_some_and(|shown| fits(shown, &expected)) {
                    tally.right += 1;
                } else {
                    let fault =
                        format!("is {shown} and not {expected:?}, at tick {tick} in {frame}");
                    tally.wrong.entry((scalar, shown.into())).or_insert(fault);
                }
            }
        }
    }
    tally
}

/// The variable itself, or each field of a struct.
fn scalars<'a>(variable: &str, shown: &'a str) -> Vec<(String, &'a str)> {
    let Some(fields) = shown.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
        return vec![(variable.into(), shown)];
    };
    let pairs = fields.split(", ").filter_map(|field| field.split_once(" = "));
    pairs.map(|(field, value)| (format!("{variable}.{field}"), value)).collect()
}

/// Halfway through a line, one word of a value may have been stored and the other not.
fn fits(shown: i64, expected: &[i64]) -> bool {
    [0, 32].iter().all(|shift| expected.iter().any(|it| (it ^ shown) >> shift & 0xffff_ffff == 0))
}

fn number(shown: &str) -> Option<i64> {
    match shown.split(' ').next()? {
        "false" => Some(0),
        "true" => Some(1),
        digits => digits.parse().ok(),
    }
}

/// Compiles `module` with `backend`, and watches it.
fn tally(backend: &Backend, build: Build, module: &Path, trace: &Trace) -> Result<Tally> {
    let machine = backend.machine;
    let [object, executable] = ["o", "elf"].map(|extension| module.with_extension(extension));
    backend.compile(module, &object)?;
    let flags = (machine.system == System::Linux).then_some(Path::new("-static"));
    machine.link(&[object.as_path()].into_iter().chain(flags).collect::<Vec<_>>(), &executable)?;
    let stops = if build == Build::Unoptimised { 100 } else { quick_or_full(300, 900) };
    let printed = watch(machine, &executable, &build.script(stops))?;
    if !printed.contains("finished\n") {
        return Err(Failure(format!("gdb stopped early:\n{printed}")));
    }
    Ok(compare(&printed, &shared_code(&printed, &executable)?, trace))
}

/// The instructions that `module` compiles to.
fn code(backend: &Backend, module: &Path) -> Result<Vec<u8>> {
    let [object, text] = ["code.o", "text"].map(|extension| module.with_extension(extension));
    backend.compile(module, &object)?;
    Command::new("llvm-objcopy-22").args(["-Obinary", "-j.text"]).args([&object, &text]).run()?;
    Ok(fs::read(text)?)
}

fn check(seed: u64, machine: Machine, build: Build) -> Result<Verdict> {
    let folder = scratch()?;
    let [source, module] = ["random.c", "random.ll"].map(|name| folder.path().join(name));
    // LLVM's optimiser writes wrong records for a `_Bool` that it computes by a shift.
    fs::write(&source, program(seed, build.keeps_lines()))?;
    Front::new(machine, &["-O0", "-DTRACE"]).emit(&source, &module)?;
    let trace = Trace::read(&dagsmith(machine).with(&["-O0"]).run(&module, &[], 60)?);

    Front::new(machine, build.clang_flags()).emit(&source, &module)?;
    if build == Build::Promoted {
        let mut opt = Command::new("opt-22");
        opt.args(["-passes=always-inline,sroa", "-S", "-o"]).args([&module, &module]).run()?;
    }
    let level = if build == Build::Unoptimised { "-O0" } else { "-O2" };
    let optimizer = (build == Build::Own).then_some("-optimize");
    let backend = dagsmith(machine).with(&[level]).with(optimizer.as_slice());
    let stripped = folder.path().join("stripped.ll");
    Command::new("opt-22").args(["-strip-debug", "-S", "-o"]).args([&stripped, &module]).run()?;
    if code(&backend, &module)? != code(&backend, &stripped)? {
        return Err(Failure("the code differs without debug information".into()));
    }
    let Tally { right, missing, mut wrong } = tally(&backend, build, &module, &trace)?;
    if !wrong.is_empty() && matches!(build, Build::Optimised | Build::Small) {
        // LLVM's optimiser drops and misplaces some records. llc then shows the same wrong values.
        // For RISC-V, its DWARF 5 has relocations that are too new for GNU ld.
        let llc = Backend::llc(machine).with(&["-dwarf-version=4"]);
        let theirs = tally(&llc, build, &module, &trace)?.wrong;
        wrong.retain(|fault, _| !theirs.contains_key(fault));
    }
    println!("{seed} {} {build:?}: {right} right, {missing} optimized out", machine.name);
    if let Some(((scalar, _), fault)) = wrong.first_key_value() {
        return Err(Failure(format!("`{scalar}` {fault}")));
    }
    let is_enough = if build == Build::Unoptimised { missing == 0 } else { right >= missing / 2 };
    if !is_enough {
        return Err(Failure(format!("{right} values show, and {missing} do not")));
    }
    Ok(if right > 0 { Verdict::Passed } else { Verdict::Skipped })
}

#[test]
#[ignore = "needs clang-22, llvm-22, the cross compilers, picolibc, qemu-user and gdb-multiarch"]
fn gdb_shows_only_the_values_that_variables_have() -> Result {
    use Build::*;
    let builds = [Promoted, Optimised, InMemory, Promoted, Small, Promoted, Unoptimised];
    let case =
        |seed: usize| (seed, MACHINES[seed % MACHINES.len()].name, builds[seed % builds.len()]);
    let regressions = [(9, Machine::MIPS32.name, Promoted)];
    let own = (0..quick_or_full(2, 40)).map(|seed| (seed, case(seed).1, Own));
    let cases = (0..quick_or_full(7, 140)).map(case).chain(own).chain(regressions);
    check_with_floor(80, cases, |&(seed, _, build)| {
        check(seed as u64, MACHINES[seed % MACHINES.len()], build)
    })
}
