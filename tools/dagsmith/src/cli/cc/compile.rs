//! From one source to machine code: clang makes bitcode, and the back end takes over its job from there.

mod warnings;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{self, Command};

use dagsmith_codegen::{Boundary, Compiler, Options, Output, StackUsage};
use dagsmith_desc::OptLevel;
use dagsmith_emit::FileType;
use dagsmith_ir::Module;

use self::warnings::Diagnostics;
use super::Driver;
use super::back_end::{self, Demands};
use super::job::Job;
use super::optimizer::{self, ONLY_PARSE};
use super::request::Goal;
use super::tools::{self, Capture};
use super::{fast_parse, front};
use crate::cli::console;
use crate::cli::files::{self, Input};
use crate::cli::{Exit, Result, answers_to};

/// The actions of `clang -cc1` that write IR.
const BITCODE: &str = "-emit-llvm-bc";
const TEXT: &str = "-emit-llvm";

/// A job of clang's that would have made machine code, and the IR that it made instead.
pub struct Unit {
    pub job: Job,
    ir: Input,
    /// The source, if it came from standard input and cannot be read again.
    piped_source: Option<Input>,
    /// Whether clang's optimiser has run, or the IR is the user's own.
    is_from_clang: bool,
}

impl Driver<'_> {
    /// Runs clang once on a plain request. Its driver believes that it makes an object or assembly, and
    /// logs the command for that just before the bitcode. Nothing, if it turns out to need several commands.
    pub fn run_front_end(&self, extra: &[OsString]) -> Result<Option<Unit>> {
        let mut clang = self.front.command(self.request, |_| true);
        clang.args(["-o", "-", "-fdiscard-value-names"]).args(extra);
        clang.args(["-Xclang", BITCODE, "-Xclang", "-disable-llvm-verifier"]);
        if self.optimizes {
            clang.args(["-Xclang", ONLY_PARSE]);
        }
        clang.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", "-");
        fast_parse::tune_allocator(&mut clang);
        let mut output = self.runner.output(&mut clang, None, Capture::Both)?;
        let (jobs, _, length) = Job::parse_all(&output.stdout);
        output.stdout.drain(..length);
        let mut job = match <[Job; 1]>::try_from(jobs) {
            Ok([job]) => job,
            Err(_) if output.status.success() => return Ok(None),
            Err(_) => return conclude(&clang, output).map(|_| None),
        };
        let ir = self.bitcode_or_text(&clang, output, job.ir_command(TEXT, &[], None), None)?;
        job.arguments.retain(|word| !self.optimizes || word != ONLY_PARSE);
        let ir = ir_from(&job, ir);
        Ok(Some(Unit { job, ir, piped_source: None, is_from_clang: true }))
    }

    /// Compiles the one source of a plain request. False, if it must be planned after all.
    pub fn compile_plain(&self, source: &Path) -> Result<bool> {
        let (file_type, extension) = match self.request.goal {
            Goal::Assembly => (FileType::Assembly, "s"),
            _ => (FileType::Object, "o"),
        };
        let name = Path::new(source.file_name().unwrap_or_default());
        let Some(unit) = self.run_front_end(&self.dependency_flags(name))? else {
            return Ok(false);
        };
        let output = self.request.output.clone().unwrap_or_else(|| name.with_extension(extension));
        self.finish(unit, file_type, &output).map(|()| true)
    }

    /// clang writes to a pipe, so it must be told the names that it would take from its output.
    fn dependency_flags(&self, source_name: &Path) -> Vec<OsString> {
        let request = self.request;
        let product = request.output.clone().unwrap_or_else(|| source_name.with_extension("o"));
        let mut flags = Vec::new();
        if request.has("-MD -MMD -Wp,-MD -Wp,-MMD") && !request.has("-MF* -Wp,-MD,* -Wp,-MMD,*") {
            flags.extend(["-MF".into(), product.with_extension("d").into()]);
        }
        if request.has("-MD -MMD -Wp,-MD* -Wp,-MMD*") && !request.has("-MT* -MQ*") {
            flags.extend(["-MQ".into(), product.into()]);
        }
        flags
    }

    /// Does a compiling job of clang's plan.
    pub fn compile_job(&self, job: &Job, file_type: FileType) -> Result {
        let is_given = self.request.inputs().any(|input| input.path == job.input());
        let mut unit = Unit {
            job: job.clone(),
            ir: ir_from(job, Vec::new()),
            piped_source: None,
            is_from_clang: true,
        };
        if is_given && job.value("-x").is_some_and(|language| language == "ir") {
            unit.ir = Input::read(job.input())?;
            unit.is_from_clang = false;
        } else {
            if files::is_standard_stream(job.input()) {
                unit.piped_source = Some(Input::read(job.input())?);
            }
            unit.ir =
                self.run_again(&unit, self.optimizes.then_some(ONLY_PARSE).as_slice(), None)?;
        }
        self.finish(unit, file_type, job.output().unwrap_or(Path::new("-")))
    }

    /// Runs the unit's job for its IR, with `extra` flags. With `ir`, that is its input.
    fn run_again(&self, unit: &Unit, extra: &[&str], ir: Option<&[u8]>) -> Result<Input> {
        let job = fast_parse::without_absent_features(&unit.job);
        let command = |action| job.ir_command(action, extra, ir.map(|_| ["ir", "-"]));
        let input = ir.or(unit.piped_source.as_ref().map(Input::as_ref));
        let mut clang = command(BITCODE);
        fast_parse::tune_allocator(&mut clang);
        let output = self.runner.output(&mut clang, input, Capture::Both)?;
        Ok(ir_from(&unit.job, self.bitcode_or_text(&clang, output, command(TEXT), input)?))
    }

    /// The bitcode in `output`, unless clang failed as it wrote that. The writer parses top-level
    /// assembly for its symbols, with no features, no include path and the wrong instruction set for a
    /// stand-in. Such a source is compiled once more, to text.
    fn bitcode_or_text(
        &self,
        clang: &Command,
        output: process::Output,
        mut for_text: Command,
        input: Option<&[u8]>,
    ) -> Result<Vec<u8>> {
        match (output.status.success(), output.stdout.is_empty()) {
            // An empty input would pass for an empty module.
            (true, true) => {
                Err(Exit::error(format!("{} wrote no IR", clang.get_program().display())))
            }
            (false, false) => self.runner.capture(&mut for_text, input),
            _ => conclude(clang, output),
        }
    }

    fn finish(&self, unit: Unit, file_type: FileType, path: &Path) -> Result {
        let demands = Demands::of(&unit.job)?;
        let is_native_ir = !unit.is_from_clang && self.front.stand_in.is_none();
        let unrecorded = if is_native_ir {
            back_end::module_flags(&unit.job, self.request.has("-mabi=*"))
        } else {
            Vec::new()
        };
        let flags = [&unrecorded[..], &self.back_end_flags].concat();
        let mut options = demands.apply(Options::default(), &flags)?;
        options.output.file_type = file_type;
        let output = self.generate(unit, &demands, options)?;
        if let Some(path) = &demands.stack_usage_file {
            files::write(path, |out| write_stack_usage(out, output.stack_usage()))?;
        }
        files::write(path, |out| output.write_to(out))
    }

    /// Runs the back end.
    pub fn generate(&self, unit: Unit, demands: &Demands, options: Options) -> Result<Output> {
        let (ir, options) = self.prepare(unit, demands, options)?;
        self.compile_ir(&ir, demands, options)
    }

    /// The IR that the back end gets, and its options.
    pub fn prepare(
        &self,
        mut unit: Unit,
        demands: &Demands,
        mut options: Options,
    ) -> Result<(Input, Options)> {
        let target = self.front.target_of(&unit.job)?;
        options.target.march = Some(target.name.to_owned());
        if answers_to(target, front::architecture(&unit.job.triple())) {
            options.target.default_features.clone_from(&demands.features);
        }
        // The dialect that clang chooses for a stand-in's triple says nothing about the target.
        if self.front.stand_in.is_some() && !self.request.has("-mtls-dialect=*") {
            let own = back_end::with_flags(Options::default(), self.back_end_flags.clone())?;
            options.require_tls_descriptors = own.require_tls_descriptors;
        }
        if self.optimizes {
            options.optimize = !unit.is_from_clang
                || !optimizer::needs_llvm(self.request, &unit.job, unit.ir.as_ref());
            if options.optimize {
                optimizer::restrain(&mut options, unit.ir.as_ref());
                return Ok((self.with_whole_structs(&mut unit)?.unwrap_or(unit.ir), options));
            }
            unit.ir = self.run_again(&unit, &["-w"], None)?;
        }
        let may_assert = unit.is_from_clang
            && options.level != OptLevel::O0
            && memchr::memmem::find(unit.ir.as_ref(), b"llvm.var.annotation").is_some();
        let ir = match (self.with_whole_structs(&mut unit)?, may_assert) {
            (None, false) => unit.ir,
            (Some(marked), false) => self.run_again(&unit, &["-w"], Some(marked.as_ref()))?,
            (marked, true) => self.optimise_after_nrvo(&unit, marked, demands, &options)?,
        };
        Ok((ir, options))
    }

    /// The unoptimised IR with its structs marked, if clang has taken any apart for the AVR.
    fn with_whole_structs(&self, unit: &mut Unit) -> Result<Option<Input>> {
        if !unit.is_from_clang || front::architecture(&unit.job.triple()) != "avr" {
            return Ok(None);
        }
        unit.job.arguments.retain(|word| word != "-discard-value-names");
        let flags = ["-w", "-disable-llvm-passes", "-enable-noundef-analysis"];
        let source = unit.piped_source.as_ref().map(Input::as_ref);
        let text = self.runner.capture(&mut unit.job.ir_command(TEXT, &flags, None), source)?;
        let marked = super::whole_structs::mark_members(&String::from_utf8_lossy(&text));
        Ok(marked.map(|text| ir_from(&unit.job, text.into_bytes())))
    }

    /// Reads `ir`, and fits it to the target.
    pub fn read_module(&self, ir: &Input, demands: &Demands) -> Result<Module> {
        let mut module = Module::read(ir.clone()).map_err(|error| Exit::in_input(&error, ir))?;
        demands.check(&module)?;
        if let Some(stand_in) = &self.front.stand_in {
            stand_in.adopt(&mut module);
        }
        if self.front.may_use_runtime {
            dagsmith_sim::mark_float_output(&mut module);
        }
        Ok(module)
    }

    fn compile_ir(&self, ir: &Input, demands: &Demands, options: Options) -> Result<Output> {
        let module = self.read_module(ir, demands)?;
        let mut diagnostics = Diagnostics::new(&demands.warning_flags);
        let output = Compiler::new(self.front.targets, options)?
            .compile_module(module, &mut diagnostics)
            .map_err(|error| Exit::in_input(&error, ir))?;
        diagnostics.conclude().map(|()| output)
    }

    /// Inlining would carry a `returned` assertion into callers, where it does not hold. A source that
    /// may have one is therefore put through `nrvo`, which consumes it, before clang optimises.
    fn optimise_after_nrvo(
        &self,
        unit: &Unit,
        unoptimised: Option<Input>,
        demands: &Demands,
        options: &Options,
    ) -> Result<Input> {
        let make = || self.run_again(unit, &["-w", ONLY_PARSE], None);
        let unoptimised = unoptimised.map_or_else(make, Ok)?;
        let mut options = options.clone();
        options.passes.stop = Some(Boundary::After("nrvo".to_owned()));
        let elided = self.compile_ir(&unoptimised, demands, options)?.to_vec();
        self.run_again(unit, &["-w"], Some(&elided))
    }
}

/// Passes on clang's diagnostics, and gives its output if it succeeded.
fn conclude(clang: &Command, output: process::Output) -> Result<Vec<u8>> {
    console::eprint(&String::from_utf8_lossy(&output.stderr));
    tools::check(clang, output.status).map(|()| output.stdout)
}

fn ir_from(job: &Job, bitcode: Vec<u8>) -> Input {
    Input::new(format!("the IR of {}", job.input().display()), bitcode)
}

/// Writes the lines of a `.su` file.
fn write_stack_usage(out: &mut dyn Write, functions: &[StackUsage]) -> std::io::Result<()> {
    for function in functions {
        out.write_all(&function.file)?;
        if let Some(line) = function.line {
            write!(out, ":{line}")?;
        }
        out.write_all(&[b":", &function.name[..]].concat())?;
        let kind = if function.dynamic { "dynamic" } else { "static" };
        writeln!(out, "\t{}\t{kind}", function.bytes)?;
    }
    Ok(())
}
