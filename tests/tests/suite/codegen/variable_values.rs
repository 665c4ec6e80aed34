//! gdb never shows a value that a variable does not have. Random programs print their variables at
//! each line, and are then built without that and watched: unoptimised, and optimised in several ways.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use dagsmith_harness::{Failure, Front, Machine, Result, Run, System, scratch};
use dagsmith_tests::variables::{Trace, program};
use dagsmith_tests::{Verdict, check_with_floor, quick_or_full};

use crate::dagsmith;

const MACHINES: [Machine; 4] =
    [Machine::RV64GC, Machine::X86_64, Machine::AARCH64, Machine::RV32IMAFDC];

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
}

impl Build {
    fn clang_flags(self) -> &'static [&'static str] {
        match self {
            Build::Unoptimised => &["-g", "-O0"],
            Build::InMemory | Build::Promoted => &["-g", "-O2", "-Xclang", "-disable-llvm-passes"],
            Build::Optimised => &["-g", "-O2"],
            Build::Small => &["-g", "-Os"],
        }
    }

    /// The gdb commands that look at the program again and again, at most `stops` times.
    fn script(self, stops: u32) -> String {
        let (start, depth, advance) = match self {
            Build::Optimised | Build::Small => {
                ("break probe\nbreak poke\nbreak make", "8", "continue")
            }
            Build::Unoptimised => ("tbreak run", "($stops % 8 ? 1 : 8)", "step"),
            _ => ("tbreak run", "($stops % 8 ? 1 : 8)", "stepi"),
        };
        format!(
            "set print frame-arguments none\nset print entry-values no\nset width 0\n\
             {start}\ncontinue\nset $stops = 0\n\
             while !done && $stops < {stops}\n\
             printf \"tick %u\\n\", tick\n\
             eval \"frame apply %d -s info args\", {depth}\n\
             eval \"frame apply %d -s info locals\", {depth}\n\
             echo tick none\\n\n{advance}\nset $stops = $stops + 1\nend\necho finished\\n\nkill\n"
        )
    }
}

/// What gdb prints for `script`, with `program` under QEMU.
fn watch(machine: Machine, program: &Path, script: &str) -> Result<String> {
    let [socket, commands] = ["socket", "gdb"].map(|extension| program.with_extension(extension));
    fs::write(&commands, script)?;
    let mut qemu = machine.emulator(600).arg("-g").arg(&socket).arg(program).spawn()?;
    while !socket.exists() && qemu.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut gdb = Command::new("gdb-multiarch");
    gdb.args(["-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex"]);
    gdb.arg(format!("target remote {}", socket.display()));
    let printed = gdb.arg("-x").arg(commands).arg(program).text();
    qemu.wait()?;
    printed
}

/// How many values were right, and how many were optimized out.
#[derive(Default, Debug)]
struct Tally {
    right: u32,
    missing: u32,
}

/// Holds each value in what gdb has `printed` against `trace`.
fn compare(printed: &str, trace: &Trace) -> Result<Tally> {
    let mut tally = Tally::default();
    let mut tick = None;
    let mut frame = "";
    for row in printed.lines() {
        if let Some(number) = row.strip_prefix("tick ") {
            tick = number.parse().ok();
        } else if row.starts_with('#') {
            frame = row;
        } else if let Some((variable, shown)) = row.split_once(" = ")
            && variable.starts_with('v')
            && let Some(tick) = tick
            && let Some(Ok(line)) = frame.rsplit_once("random.c:").map(|it| it.1.parse())
        {
            for (scalar, shown) in scalars(variable, shown) {
                let Some(expected) = trace.values(line, tick, &scalar) else { continue };
                if expected.is_empty() {
                    continue;
                } else if shown == "<optimized out>" {
                    tally.missing += 1;
                } else if number(shown).is_some_and(|shown| expected.contains(&shown)) {
                    tally.right += 1;
                } else {
                    let fault =
                        format!("`{scalar}` is {shown} and not {expected:?}, at tick {tick}");
                    return Err(Failure(format!("{fault} in {frame}")));
                }
            }
        }
    }
    Ok(tally)
}

/// The variable itself, or each field of a struct.
fn scalars<'a>(variable: &str, shown: &'a str) -> Vec<(String, &'a str)> {
    let Some(fields) = shown.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else {
        return vec![(variable.into(), shown)];
    };
    let pairs = fields.split(", ").filter_map(|field| field.split_once(" = "));
    pairs.map(|(field, value)| (format!("{variable}.{field}"), value)).collect()
}

fn number(shown: &str) -> Option<i64> {
    match shown.split(' ').next()? {
        "false" => Some(0),
        "true" => Some(1),
        digits => digits.parse().ok(),
    }
}

fn check(seed: u64, machine: Machine, build: Build) -> Result<Verdict> {
    let folder = scratch()?;
    let [source, module, object, executable] =
        ["random.c", "random.ll", "random.o", "random"].map(|name| folder.path().join(name));
    fs::write(&source, program(seed))?;
    Front::new(machine, &["-O0", "-DTRACE"]).emit(&source, &module)?;
    let trace = Trace::read(&dagsmith(machine).with(&["-O0"]).run(&module, &[], 60)?);

    Front::new(machine, build.clang_flags()).emit(&source, &module)?;
    if build == Build::Promoted {
        let mut opt = Command::new("opt-22");
        opt.args(["-passes=always-inline,sroa", "-S", "-o"]).args([&module, &module]).run()?;
    }
    let level = if build == Build::Unoptimised { "-O0" } else { "-O2" };
    dagsmith(machine).with(&[level]).compile(&module, &object)?;
    let flags = (machine.system == System::Linux).then_some(Path::new("-static"));
    machine.link(&[object.as_path()].into_iter().chain(flags).collect::<Vec<_>>(), &executable)?;

    let stops = if build == Build::Unoptimised { 100 } else { quick_or_full(400, 2000) };
    let printed = watch(machine, &executable, &build.script(stops))?;
    let Tally { right, missing } = compare(&printed, &trace)?;
    println!("{seed} {} {build:?}: {right} right, {missing} optimized out", machine.name);
    let is_enough = if build == Build::Unoptimised { missing == 0 } else { 4 * right >= missing };
    if !printed.contains("finished\n") || !is_enough {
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
    let cases = (0..quick_or_full(8, 280)).map(case);
    check_with_floor(80, cases, |&(seed, _, build)| {
        check(seed as u64, MACHINES[seed % MACHINES.len()], build)
    })
}
