//! The benchmark: builds real programs with dagsmith and with llc in one run, and prints what each
//! back end and its code cost.

mod measure;
mod plot;
mod report;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::builder::PossibleValuesParser;
use clap::{ArgAction, ArgMatches, arg, value_parser};
use dagsmith_harness::{
    Backend, Failure, Front, Machine, Program, Result, Run, avr_sizes, cached, repository,
    target_folder,
};
use indicatif::{ProgressBar, ProgressStyle};

use report::Series;

/// The machines that are measured unless others are asked for, if dagsmith has their targets.
const USUAL: [Machine; 4] = [Machine::RV64GC, Machine::RV32IMAC, Machine::X86_64, Machine::AARCH64];

fn arguments() -> clap::Command {
    let machines = PossibleValuesParser::new(Machine::ALL.map(|machine| machine.name));
    let programs = PossibleValuesParser::new(Program::ALL.map(|program| program.name));
    let path = || value_parser!(PathBuf);
    clap::Command::new("dagsmith-bench").about(env!("CARGO_PKG_DESCRIPTION")).args([
        arg!(--machine <NAME> "Only these machines")
            .value_parser(machines)
            .num_args(1..)
            .action(ArgAction::Append),
        arg!(--program <NAME> "Only these programs")
            .value_parser(programs)
            .num_args(1..)
            .action(ArgAction::Append),
        arg!(--runs <N> "Take the median of this many runs")
            .value_parser(value_parser!(u32).range(1..))
            .default_value("3"),
        arg!(--avr "Measure only the size of small programs for the AVR, beside avr-gcc too")
            .conflicts_with_all(["machine", "program", "runs", "bitcode", "all-levels", "plot"]),
        arg!(--build "Measure the whole build from C, by `dagsmith cc -O2` and by `clang -O2`")
            .conflicts_with_all(["avr", "bitcode", "all-levels", "plot"]),
        arg!(--bitcode "Give the back ends bitcode in place of text"),
        arg!(--"all-levels" "Measure -O0 as well as -O2"),
        arg!(--plot <SVG> "Plot the first machine's figures").value_parser(path()),
        arg!(--dagsmith <PATH> "The command to measure; by default a fresh release build")
            .value_parser(path()),
    ])
}

fn main() -> ExitCode {
    match run(&arguments().get_matches()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => {
            eprintln!("error: {failure}");
            ExitCode::FAILURE
        }
    }
}

fn run(args: &ArgMatches) -> Result {
    let dagsmith = args.get_one("dagsmith").cloned().map_or_else(build_release, Ok)?;
    if args.get_flag("avr") {
        print!("{}", report::avr_table(&avr_sizes(&dagsmith)?));
        return Ok(());
    }
    let is_named = |flag, name| Some(args.get_many::<String>(flag)?.any(|named| named == name));
    let programs = Program::ALL.iter().filter(|it| is_named("program", it.name).unwrap_or(true));
    let programs: Vec<&Program> = programs.collect();
    let names: Vec<&str> = programs.iter().map(|program| program.name).collect();
    let mut machines = Vec::from(USUAL);
    if args.contains_id("machine") {
        machines = Machine::ALL.into();
        machines.retain(|machine| is_named("machine", machine.name) == Some(true));
    } else {
        let targets = Command::new(&dagsmith).arg("targets").text()?;
        machines.retain(|machine| targets.contains(machine.arch()));
    }

    let mut plot = args.get_one::<PathBuf>("plot");
    for machine in machines {
        let measure = if args.get_flag("build") { measure_builds } else { measure_machine };
        let all = measure(args, &dagsmith, machine, &programs)?;
        println!("### {}\n\n{}", machine.name, report::tables(&names, &all));
        if let Some(path) = plot.take() {
            let failed = |error| Failure(format!("cannot draw {}: {error}", path.display()));
            plot::draw(path, machine.name, &all).map_err(failed)?;
        }
    }
    Ok(())
}

fn build_release() -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(repository()).args(["build", "--release", "-p", "dagsmith"]);
    if !cargo.status()?.success() {
        return Err(Failure("dagsmith does not build".into()));
    }
    Ok(target_folder().join("release/dagsmith"))
}

/// The back ends take turns on each program, so that a change in the computer's load hits them alike.
fn measure_machine(
    args: &ArgMatches,
    dagsmith: &Path,
    machine: Machine,
    programs: &[&Program],
) -> Result<Vec<Series>> {
    let llc = Backend::llc(machine);
    let dagsmith = Backend::new(dagsmith, machine);
    let mut backends =
        vec![("llc -O2", llc.with(&["-O2"])), ("dagsmith -O2", dagsmith.with(&["-O2"]))];
    if args.get_flag("all-levels") {
        backends
            .extend([("llc -O0", llc.with(&["-O0"])), ("dagsmith -O0", dagsmith.with(&["-O0"]))]);
    }
    let runs = args.get_one("runs").copied().unwrap_or(1);
    let style = ProgressStyle::with_template("{bar:24} {msg}").expect("the template is valid");
    let progress = ProgressBar::new((programs.len() * backends.len()) as u64).with_style(style);

    let mut all: Vec<Series> =
        backends.iter().map(|&(name, _)| Series { name, figures: Vec::new() }).collect();
    for program in programs {
        progress.set_message(format!("{} for {}: clang", program.name, machine.name));
        let mut module = program.module(&Front::new(machine, &["-O2"]))?;
        if args.get_flag("bitcode") {
            module = as_bitcode(&module)?;
        }
        let expected = program.expected_output()?;
        for ((name, backend), series) in backends.iter().zip(&mut all) {
            let what = format!("{} for {}: {name}", program.name, machine.name);
            progress.set_message(what.clone());
            let figures = measure::measure(backend, &module, &expected, runs);
            series.figures.push(figures.map_err(|failure| Failure(format!("{what}: {failure}")))?);
            progress.inc(1);
        }
    }
    progress.finish_and_clear();
    Ok(all)
}

/// Each compiler takes each program file by file, from C to objects.
fn measure_builds(
    args: &ArgMatches,
    dagsmith: &Path,
    machine: Machine,
    programs: &[&Program],
) -> Result<Vec<Series>> {
    let runs = args.get_one("runs").copied().unwrap_or(1);
    let compilers: [(_, &Path, &[&str]); 2] =
        [("clang -O2", "clang-22".as_ref(), &[]), ("dagsmith cc -O2", dagsmith, &["cc"])];
    let mut all = Vec::from(compilers.map(|(name, ..)| Series { name, figures: Vec::new() }));
    for program in programs {
        let flags = program.flags()?;
        let expected = program.expected_output()?;
        for ((_, compiler, subcommand), series) in compilers.iter().zip(&mut all) {
            let command = |source: &PathBuf| {
                let mut command = Command::new(compiler);
                command.args(*subcommand).args(machine.clang().get_args()).args(&flags);
                command.args(["-O2", "-c"]).arg(source);
                command
            };
            let commands = program.sources()?.iter().map(command).collect();
            series.figures.push(measure::measure_commands(machine, commands, &expected, runs)?);
        }
    }
    Ok(all)
}

fn as_bitcode(module: &Path) -> Result<PathBuf> {
    cached("module.bc", module, |bitcode| {
        Command::new("llvm-as-22").arg(module).arg("-o").arg(bitcode).run().map(drop)
    })
}
