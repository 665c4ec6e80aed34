//! `dagsmith cc` and `dagsmith c++`: clang's command line, with dagsmith as the code generator.
//!
//! clang has thousands of flags, and only its driver knows what they mean together. So that driver gets
//! them, and dagsmith reads its answer: the commands that it would run. There are three cases.
//!
//! | Request | What happens |
//! |---|---|
//! | Nothing to compile: `-E`, or a link | clang does it all |
//! | One source to an object or assembly | One run of clang logs its command and writes bitcode: [`compile`] |
//! | Anything else | clang lists its commands, and dagsmith runs them: [`plan`] |
//!
//! Either way, each command that would have made machine code makes bitcode, and [`back_end`] sorts the
//! flags in it that the IR does not carry. [`routes`] has what must be known before clang runs.

mod assemble;
mod back_end;
mod compile;
mod fast_parse;
mod front;
mod headers;
mod job;
mod link;
mod optimizer;
mod pattern;
mod plan;
mod request;
mod routes;
mod specs;
mod stand_in;
mod tools;
mod whole_structs;

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use dagsmith_codegen::{Options, Output};
use dagsmith_ir::Module;

use self::back_end::Demands;
use self::compile::Unit;
use self::front::{Front, MachineFrom};
use self::link::Linker;
use self::request::{Flag, Goal, InputKind, Request};
use self::stand_in::StandIn;
use self::tools::Clang;
pub(super) use self::tools::Runner;
use super::compile::VERSION;
use super::files::Input;
use super::{Exit, Result, Targets, console};

const USAGE: &str = "\
Compiles and links C or C++. It takes clang's flags: clang makes the IR, and dagsmith the code.

Usage: dagsmith cc  [FLAG...] FILE...      or dagsmith-cc
       dagsmith c++ [FLAG...] FILE...      or dagsmith-cxx

Flags:
  --target=TRIPLE     A triple such as riscv64-linux-gnu, or the name of a target
  -c, -S, -E          Stop at objects, at assembly, or after preprocessing
  -o FILE             Where to write
  -foptimizer=NAME    Whose optimiser runs: dagsmith, as at -O1, -O2 and -Og, or llvm
  -mllvm FLAG         A flag of `dagsmith FILE`; `-mllvm --help` lists them
  -v                  Show the commands that are run
Any other flag means what it does to clang, or is refused. --help-hidden lists them.

Environment:
  DAGSMITH_CLANG      The clang to run; by default the newest on the path
  DAGSMITH_LINKER     A gcc that links in clang's place
";

/// Which of the two commands this is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Language {
    C,
    Cxx,
}

/// One request, and what it takes to carry it out.
struct Driver<'a> {
    request: &'a Request,
    front: Front<'a>,
    /// The user's flags for the back end, which beat those that follow from clang's.
    back_end_flags: Vec<OsString>,
    /// What those flags alone choose.
    options: Options,
    /// Whether clang only parses, and dagsmith optimises.
    optimizes: bool,
    runner: Runner,
}

pub fn run_c(targets: Targets, words: Vec<OsString>) -> Result {
    run(targets, words, Language::C)
}

pub fn run_cxx(targets: Targets, words: Vec<OsString>) -> Result {
    run(targets, words, Language::Cxx)
}

fn run(targets: Targets, words: Vec<OsString>, language: Language) -> Result {
    let request = Request::parse(words.clone())?;
    if request.goal == Goal::Help {
        return console::print(USAGE);
    }
    let driver = Driver::new(targets, &request, language, Options::default(), MachineFrom::Clang)?;
    let implied = driver.flags_from_specs()?;
    if implied.is_empty() {
        return driver.run();
    }
    let request = Request::parse([implied, words].concat())?;
    Driver { request: &request, ..driver }.run()
}

/// Whether `path` names a C or C++ file.
pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["c", "cc", "cpp", "cxx"].iter().any(|it| found == *it))
}

/// Whether there is a clang to run.
pub fn has_front_end() -> bool {
    Clang::find().is_ok()
}

/// Compiles one source of a program that has no system, for exactly the machine that `options` choose.
/// `flags` are for clang.
pub fn compile_alone(
    targets: Targets,
    path: &Path,
    flags: &[OsString],
    options: &Options,
) -> Result<Output> {
    with_unit_alone(targets, path, flags, &[], options, |driver, unit, demands, options| {
        driver.generate(unit, demands, options)
    })
}

/// What the back end would be given for a source.
pub struct Translation {
    pub ir: Input,
    pub module: Module,
    pub options: Options,
}

/// Like [`compile_alone`], but stops before the back end, and keeps the names of values.
pub fn translate_alone(
    targets: Targets,
    path: &Path,
    flags: &[OsString],
    options: &Options,
) -> Result<Translation> {
    let extra = ["-fno-discard-value-names".into()];
    with_unit_alone(targets, path, flags, &extra, options, |driver, unit, demands, options| {
        let (ir, options) = driver.prepare(unit, demands, options)?;
        Ok(Translation { module: driver.read_module(&ir, demands)?, ir, options })
    })
}

/// Runs clang for a program that has no system, with `extra` as its last flags, and hands on its IR.
fn with_unit_alone<T>(
    targets: Targets,
    path: &Path,
    flags: &[OsString],
    extra: &[OsString],
    options: &Options,
    then: impl FnOnce(&Driver, Unit, &Demands, Options) -> Result<T>,
) -> Result<T> {
    // Without the macro, glibc's headers, which C++ may use, turn `putchar` into a use of `stdout`.
    let mut words =
        ["-c", "-O2", "-fno-exceptions", "-D__NO_INLINE__"].map(OsString::from).to_vec();
    words.extend(flags.iter().cloned().chain(["--".into(), path.into()]));
    let request = Request::parse(words)?;
    let driver =
        Driver::new(targets, &request, Language::C, options.clone(), MachineFrom::Options)?;
    let unit = driver.run_front_end(extra)?;
    let unit =
        unit.ok_or_else(|| Exit::error("with these flags, clang does not make IR in one step"))?;
    let demands = Demands::of(&unit.job)?;
    let mut demanded = demands.apply(driver.options.clone(), &[])?;
    // The command has its own flags for these.
    demanded.level = driver.options.level;
    demanded.size = driver.options.size;
    demanded.target = driver.options.target.clone();
    then(&driver, unit, &demands, demanded)
}

/// Preprocesses assembly for exactly the machine that `options` choose. `flags` are for clang.
pub fn preprocess_alone(
    targets: Targets,
    path: &Path,
    flags: &[OsString],
    options: &Options,
) -> Result<Vec<u8>> {
    let mut words = flags.to_vec();
    words.extend(["-E", "-Qunused-arguments", "-xassembler-with-cpp", "--"].map(OsString::from));
    words.push(path.into());
    let request = Request::parse(words)?;
    let driver =
        Driver::new(targets, &request, Language::C, options.clone(), MachineFrom::Options)?;
    driver.runner.capture(&mut driver.clang_command(|_| true), None)
}

impl<'a> Driver<'a> {
    fn new(
        targets: Targets<'a>,
        request: &'a Request,
        language: Language,
        options: Options,
        source: MachineFrom,
    ) -> Result<Self> {
        let mut back_end_flags = request.back_end.clone();
        let mut options = back_end::with_flags(options, back_end_flags.clone())?;
        let (target, _) = front::choose_target(targets, request, &options, source)?;
        if StandIn::of(target).is_some() {
            let choices = front::stand_in_choices(request)?;
            options = back_end::with_flags(options, choices.clone())?;
            back_end_flags.extend(choices);
        }
        let optimizes = optimizer::is_chosen(request, &options)?;
        options.optimize |= optimizes;
        let front = Front::new(targets, language, request, &options, source)?;
        Ok(Driver {
            request,
            front,
            back_end_flags,
            optimizes,
            options,
            runner: Runner { verbose: request.is_verbose() },
        })
    }

    fn run(&self) -> Result {
        let request = self.request;
        self.check_output()?;
        let only_asks = request.inputs().next().is_none() && !request.has("-l* -Wl,* -Xlinker");
        if request.goal == Goal::NoCode || only_asks {
            return self.leave_to_clang();
        }
        if let Some(source) = request.plain_source()
            && !(self.optimizes && fast_parse::is_large(source))
            && self.compile_plain(source)?
        {
            return Ok(());
        }
        let mut clang = self.clang_command(|_| true);
        if request.goal == Goal::Program {
            match self.choose_linker()? {
                Linker::Clang => {}
                Linker::ClangWithLld => _ = clang.arg("-fuse-ld=lld"),
                Linker::Gcc(gcc) => return self.build_with_gcc(&gcc),
            }
        }
        if request.inputs().all(|input| input.kind() == InputKind::Binary) {
            return Runner::QUIET.run(&mut clang);
        }
        self.run_jobs(&self.plan(clang)?.jobs)
    }

    /// Build systems take the first version that they read for clang's, so dagsmith's comes last.
    fn leave_to_clang(&self) -> Result {
        Runner::QUIET.run(&mut self.clang_command(|_| true))?;
        if self.request.has("--version") {
            console::print(&format!("Code generator: {VERSION}\n"))?;
        } else if self.runner.verbose {
            console::eprint(&format!("Code generator: {VERSION}\n"));
        }
        Ok(())
    }

    /// clang with the request's inputs, its output, and those of its flags that `keep` takes.
    fn clang_command(&self, keep: impl Fn(&Flag) -> bool) -> Command {
        let mut clang = self.front.command(self.request, keep);
        if let Some(output) = &self.request.output {
            clang.arg("-o").arg(output);
        }
        clang
    }
}
