//! `dagsmith cc` and `dagsmith c++`: a stand-in for gcc, in which clang makes the IR, dagsmith
//! compiles it, and the target's gcc or lld links.

mod front;
mod request;
mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_codegen::{Boundary, Compiler, Options};
use dagsmith_desc::OptLevel;
use dagsmith_emit::FileType;
use dagsmith_ir::Error;

use self::front::Front;
use self::request::{Goal, Item, Request, Source};
use self::tools::Runner;
use super::args::{self, Bound};
use super::compile::{VERSION, compile};
use super::files::{self, Input};
use super::flags::{self, Settings};
use super::{Exit, Result, Targets, console};

const USAGE: &str = "\
Compiles and links C or C++ as gcc does: clang makes the IR, and the target's gcc or lld links.

Usage: dagsmith cc  [FLAG...] FILE...
       dagsmith c++ [FLAG...] FILE...

Flags:
  --target=TRIPLE     A triple such as riscv64-linux-gnu, or the name of a target
  -c, -S, -E          Stop at objects, at assembly, or after preprocessing
  -o FILE             Where to write
  -mllvm FLAG         A flag of `dagsmith FILE`; `-mllvm --help` lists them
  -fuse-ld=lld        Link with lld
  -v                  Show the commands that are run
Linker flags go to the linker, and all others to clang.

Environment:
  DAGSMITH_CLANG      The clang to run; by default the newest on the path
  DAGSMITH_LINKER     The compiler driver that links; by default the target's gcc
";

/// What differs between `cc` and `c++`.
struct Dialect {
    /// What a `.c` file is taken for.
    language: &'static str,
    gcc: &'static str,
}

pub fn run_c(targets: Targets, words: Vec<OsString>) -> Result {
    run(targets, words, &Dialect { language: "c", gcc: "gcc" })
}

pub fn run_cxx(targets: Targets, words: Vec<OsString>) -> Result {
    run(targets, words, &Dialect { language: "c++", gcc: "g++" })
}

fn run(targets: Targets, words: Vec<OsString>, dialect: &Dialect) -> Result {
    let request = Request::parse(words, dialect.language)?;
    if request.goal == Goal::Help {
        return console::print(USAGE);
    }
    let mut options = back_end_options(&request)?;
    let front = Front::new(targets, &request, &mut options)?;
    let runner = Runner { verbose: request.verbose };
    let driver = Driver { targets, request: &request, options, front, runner };
    let is_header = |source: &Source| source.language.ends_with("-header");
    match request.goal {
        Goal::Help | Goal::FrontEnd => driver.leave_to_clang(),
        _ if request.items.is_empty() && request.verbose => {
            console::eprint(&format!("{VERSION}\n"));
            runner.run(driver.front.command().arg("-v"))
        }
        _ if request.items.is_empty() => Err(Exit::error("no input files")),
        _ if request.sources().any(is_header) => driver.leave_to_clang(),
        Goal::Assembly => driver.compile_each("s"),
        Goal::Object => driver.compile_each("o"),
        Goal::Program => driver.build_program(dialect),
    }
}

/// The optimised IR of one source, for a program that has no system. `options` come to name its target.
pub fn ir_of(
    targets: Targets,
    path: &Path,
    flags: &[OsString],
    options: &mut Options,
) -> Result<Input> {
    // Without the macro, glibc's headers turn `putchar` into a use of `stdout`.
    let mut words = ["-O2", "-fno-exceptions", "-D__NO_INLINE__"].map(OsString::from).to_vec();
    if options.target.cpu.is_some() {
        let machine = Compiler::new(targets, options.clone())?.machine()?;
        let mut own = Vec::new();
        (machine.target().front_end.flags)(&machine, &mut own);
        words.extend(own.into_iter().map(OsString::from));
    }
    words.extend(flags.iter().cloned().chain([Path::new(".").join(path).into()]));
    let request = Request::parse(words, "c")?;
    let front = Front::new(targets, &request, options)?;
    let driver = Driver {
        targets,
        request: &request,
        options: options.clone(),
        front,
        runner: Runner { verbose: false },
    };
    let source =
        request.sources().last().ok_or_else(|| Exit::error("no input is a source file"))?;
    driver.optimised_ir(source, &[])
}

fn back_end_options(request: &Request) -> Result<Options> {
    let mut settings = Settings::default();
    let tables: &mut [&mut dyn args::Table] = &mut [&mut Bound(flags::ALL, &mut settings)];
    if let Some(word) = args::parse(request.back.clone(), "Flags for -mllvm.\n", tables)?.first() {
        return Err(Exit::error(format!("-mllvm takes a flag, not `{}`", word.display())));
    }
    settings.options.output.file_type =
        if request.goal == Goal::Assembly { FileType::Assembly } else { FileType::Object };
    Ok(settings.options)
}

struct Driver<'a> {
    targets: Targets<'a>,
    request: &'a Request,
    options: Options,
    front: Front,
    runner: Runner,
}

impl Driver<'_> {
    fn leave_to_clang(&self) -> Result {
        if self.request.has("--version") {
            console::print(&format!("{VERSION}\n"))?;
        }
        let mut clang = self.front.command();
        for item in &self.request.items {
            match item {
                Item::Source(source) => clang.args(["-x", &source.language]).arg(&source.path),
                // Whatever its name, a file can be preprocessed.
                Item::ForLinker(word) => clang.args(["-x", "none"]).arg(word),
            };
        }
        if let Some(output) = &self.request.output {
            clang.arg("-o").arg(output);
        }
        self.runner.run(&mut clang)
    }

    fn compile_each(&self, extension: &str) -> Result {
        let sources: Vec<&Source> = self.request.sources().collect();
        if sources.is_empty() {
            return Err(Exit::error("no input is a source file; -x names the language of one"));
        }
        if sources.len() > 1 && self.request.output.is_some() {
            return Err(Exit::error("with -c or -S, -o allows one source file only"));
        }
        sources.into_iter().try_for_each(|source| {
            let output =
                self.request.output.clone().unwrap_or_else(|| source.output_name(extension));
            self.compile_one(source, &output, &output)
        })
    }

    /// `product` is what a Makefile would call the result.
    fn compile_one(&self, source: &Source, output: &Path, product: &Path) -> Result {
        files::check_distinct(&source.path, product)?;
        let dependencies = self.dependency_flags(product);
        if source.language.starts_with("assembler") {
            let mut clang = self.front.command();
            clang
                .arg(if self.request.goal == Goal::Assembly { "-E" } else { "-c" })
                .args(dependencies);
            return self
                .runner
                .run(clang.args(["-x", &source.language]).arg(&source.path).arg("-o").arg(output));
        }
        let input = match source.language.as_str() {
            "ir" => Input::read(&source.path)?,
            _ => self.optimised_ir(source, &dependencies)?,
        };
        let compiled = compile(&Compiler::new(self.targets, self.options.clone())?, &input)?;
        files::write(output, |out| compiled.write_to(out))
    }

    /// clang writes to a pipe, so it must be told the names that it would take from its output.
    fn dependency_flags(&self, product: &Path) -> Vec<OsString> {
        let mut flags = Vec::new();
        if self.request.has("-MD -MMD") && !self.request.has("-MF*") {
            flags.extend(["-MF".into(), product.with_extension("d").into()]);
        }
        if self.request.has("-MD -MMD -Wp,-MD,* -Wp,-MMD,*") && !self.request.has("-MT* -MQ*") {
            flags.extend(["-MQ".into(), product.into()]);
        }
        flags
    }

    /// Inlining would carry a `returned` assertion into callers, where it does not hold. A source
    /// that has one is therefore put through `nrvo`, which consumes it, before clang optimises.
    fn optimised_ir(&self, source: &Source, extra: &[OsString]) -> Result<Input> {
        let input = self.front.ir(source, extra)?;
        let asserts =
            memchr::memmem::find(input.as_ref(), br#"c"returned\00", section "llvm.metadata""#);
        if asserts.is_none()
            || self.options.level == OptLevel::O0
            || files::is_standard_stream(&source.path)
        {
            return Ok(input);
        }
        let unoptimised = ["-w", "-Xclang", "-disable-llvm-passes"].map(OsString::from);
        let input = self.front.ir(source, &[extra, &unoptimised].concat())?;
        let mut options = self.options.clone();
        options.passes.stop = Some(Boundary::After("nrvo".to_owned()));
        let elided = compile(&Compiler::new(self.targets, options)?, &input)?;
        self.front.optimise(&input.name, &elided.to_vec())
    }

    fn build_program(&self, dialect: &Dialect) -> Result {
        let mut linker = self.linker(dialect)?;
        let program = self.request.output.clone().unwrap_or_else(|| "a.out".into());
        let folder = tempfile::Builder::new().prefix("dagsmith-").tempdir();
        let folder = folder
            .map_err(|error| Exit::error(format!("cannot make a temporary folder: {error}")))?;
        for (index, item) in self.request.items.iter().enumerate() {
            match item {
                Item::ForLinker(word) => linker.arg(word),
                Item::Source(source) => {
                    let name = format!("{index}-{}", source.output_name("o").display());
                    let object = folder.path().join(name);
                    self.compile_one(source, &object, &program)?;
                    linker.arg(object)
                }
            };
        }
        self.runner.run(linker.args(self.request.verbose.then_some("-v")).arg("-o").arg(program))
    }

    /// The target's gcc, or else clang with lld.
    fn linker(&self, dialect: &Dialect) -> Result<Command> {
        let Front { clang, triple, target, machine_flags, .. } = &self.front;
        let wants_lld = self.request.linker.as_deref() == Some("lld");
        let chosen =
            std::env::var_os("DAGSMITH_LINKER").filter(|name| !name.is_empty()).map(PathBuf::from);
        let gcc = || tools::gcc(dialect.gcc, triple, target, self.targets).filter(|_| !wants_lld);
        let mut command = match chosen.or_else(gcc) {
            Some(gcc) => Command::new(gcc),
            None => {
                let lld = Runner { verbose: false }
                    .capture(Command::new(clang).arg("-print-prog-name=ld.lld"), None)?;
                if !Path::new(String::from_utf8_lossy(&lld).trim()).is_file() {
                    let package =
                        format!("{}-{}", dialect.gcc, triple.replace("-unknown-linux", "-linux"));
                    let advice = format!(
                        "install the target's gcc or lld (on Debian, `apt install {package}` or `lld-22`)"
                    );
                    let missing =
                        if wants_lld { "lld".to_owned() } else { format!("a linker for {triple}") };
                    return Err(Error::new(format!("cannot find {missing}"))
                        .with_note(advice)
                        .into());
                }
                let mut command = Command::new(clang);
                command
                    .arg(format!("--driver-mode={}", dialect.gcc))
                    .arg(format!("--target={triple}"));
                command.args(["-Qunused-arguments", "-fuse-ld=lld"]);
                command
            }
        };
        command
            .args(machine_flags)
            .args(self.request.linker.iter().map(|name| format!("-fuse-ld={name}")));
        Ok(command)
    }
}
