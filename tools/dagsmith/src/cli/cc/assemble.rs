//! `.s` and `.S` files: clang preprocesses, and dagsmith's assembler takes the place of clang's.

use std::ffi::OsString;
use std::path::Path;

use clap_lex::OsStrExt;
use dagsmith_codegen::{Compiler, Options};
use dagsmith_desc::Machine;
use dagsmith_emit::AssemblyOptions;

use super::back_end::Demands;
use super::job::Job;
use super::{Driver, front};
use crate::cli::files::{self, Input};
use crate::cli::{Exit, Result, answers_to};

impl Driver<'_> {
    /// Does an assembling job of clang's plan.
    pub fn assemble_job(&self, job: &Job) -> Result {
        let demands = Demands::of(job)?;
        let target = self.front.target_of(job)?;
        let is_native = answers_to(target, front::architecture(&job.triple()));
        let abi = job.value("-target-abi").filter(|_| is_native);
        let mut flags: Vec<OsString> =
            abi.into_iter().flat_map(|abi| ["-target-abi".into(), abi.into()]).collect();
        flags.extend(self.back_end_flags.iter().cloned());
        let mut options = demands.apply(Options::default(), &flags)?;
        let machine = if is_native {
            options.target.march = Some(target.name.to_owned());
            options.target.default_features.clone_from(&demands.features);
            // An empty function gets the machine that one in C would, with the same checks.
            let cpu = job.value("-target-cpu").unwrap_or_default().to_string_lossy();
            let cpu = cpu.replace('\\', "\\5C").replace('"', "\\22");
            let attribute = if cpu.is_empty() { cpu } else { format!(r#""target-cpu"="{cpu}""#) };
            let ir = format!("define void @f() {attribute} {{ ret void }}");
            let output =
                Compiler::new(self.front.targets, options.clone())?.compile(ir, &mut ())?;
            Machine::new(target, output.machine().options().clone()).map_err(Exit::error)?
        } else {
            self.front.machine_for(&options)?
        };
        let source = Input::read(job.input())?;
        let includes = &options.output.includes;
        let object =
            dagsmith_emit::assemble_with(&machine, source.as_ref(), includes, &asked_of(job));
        let object = object.map_err(|error| Exit::in_input(&error, &source))?;
        files::write(job.output().unwrap_or(Path::new("-")), |out| object.write_to(out))
    }
}

/// What the flags of `clang -cc1as` ask of the assembler alone.
fn asked_of(job: &Job) -> AssemblyOptions {
    let joined = |flag| job.arguments.iter().rev().find_map(|word| word.strip_prefix(flag));
    let definitions = job.arguments.windows(2).filter(|pair| pair[0] == "--defsym");
    let mut options = AssemblyOptions::default();
    options.definitions = definitions.map(|pair| pair[1].to_string_lossy().into_owned()).collect();
    options.no_executable_stack = job.arguments.iter().any(|word| word == "-mnoexecstack");
    options.line_table = joined("-debug-info-kind=").map(|_| {
        let folder = joined("-fdebug-compilation-dir=").unwrap_or_default();
        [folder, job.input().as_os_str()].map(|path| path.as_encoded_bytes().to_vec())
    });
    options
}
