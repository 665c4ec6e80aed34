//! clang as the front end: agreeing with it on the machine, and getting IR from it.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use dagsmith_codegen::{Compiler, Options};
use dagsmith_desc::{Machine, Target};

use super::request::{Request, Source};
use super::tools::{self, Runner};
use crate::cli::files::Input;
use crate::cli::{Result, Targets, find_target, targets};

/// clang, set up for one machine.
pub struct Front {
    pub clang: PathBuf,
    pub target: &'static Target,
    /// The triple that clang is given.
    pub triple: String,
    /// What tells clang and gcc of the features and the ABI.
    pub machine_flags: Vec<String>,
    /// The flags of every run on a source.
    flags: Vec<OsString>,
    runner: Runner,
}

impl Front {
    /// Settles the machine, and makes `options` name its target.
    pub fn new(targets: Targets, request: &Request, options: &mut Options) -> Result<Self> {
        let (target, triple) = choose_target(targets, request, options)?;
        options.target.march = Some(target.name.to_owned());
        let mut front = Front {
            clang: tools::clang()?,
            target,
            triple,
            machine_flags: Vec::new(),
            flags: Vec::new(),
            runner: Runner { verbose: request.verbose },
        };
        front.probe(targets, request, options)?;
        front.flags.extend_from_slice(&request.front);
        // The back end's own choice of machine comes last, to beat -march and -mabi.
        if !options.target.features.is_empty() || options.target.abi.is_some() {
            front.flags.extend(front.machine_flags.iter().map(OsString::from));
        }
        Ok(front)
    }

    /// Learns the machine by compiling an empty function, so that only clang need know what its
    /// flags and its defaults for a triple mean.
    fn probe(&mut self, targets: Targets, request: &Request, options: &Options) -> Result {
        let mut clang = self.command();
        clang.args(&request.machine).args(["-w", "-S", "-emit-llvm", "-o", "-", "-xc", "-"]);
        let ir = Runner { verbose: false }.capture(&mut clang, Some(b"void f(void) {}"))?;
        let mut plain = Options::default();
        plain.target = options.target.clone();
        plain.threads = 1;
        let output = Compiler::new(targets, plain)?.compile(ir, &mut ())?;
        self.adopt(output.machine());
        Ok(())
    }

    fn adopt(&mut self, machine: &Machine) {
        (self.target.front_end.flags)(machine, &mut self.machine_flags);
        for definition in targets::macros(machine) {
            let name = definition.split('=').next().unwrap_or_default();
            self.flags.extend([format!("-U{name}"), format!("-D{definition}")].map(OsString::from));
        }
    }

    /// clang with the triple and every flag.
    pub fn command(&self) -> Command {
        let mut clang = Command::new(&self.clang);
        clang.arg(format!("--target={}", self.triple)).arg("-Qunused-arguments").args(&self.flags);
        clang
    }

    /// The IR of `source`. `extra` are flags for this run alone.
    pub fn ir(&self, source: &Source, extra: &[OsString]) -> Result<Input> {
        let mut clang = self.emitter(&source.language);
        let ir = self.runner.capture(clang.args(extra).arg(&source.path), None)?;
        Ok(Input::new(format!("the IR of {}", source.path.display()), ir))
    }

    /// Runs clang's optimiser on IR that it made with its passes off.
    pub fn optimise(&self, name: &str, ir: &[u8]) -> Result<Input> {
        let ir = self.runner.capture(self.emitter("ir").arg("-"), Some(ir))?;
        Ok(Input::new(name.to_owned(), ir))
    }

    fn emitter(&self, language: &str) -> Command {
        let mut clang = self.command();
        clang.args(["-S", "-emit-llvm", "-o", "-", "-x", language]);
        clang
    }
}

/// The target, and the triple for clang. `--target` may be a target's name, or a triple that
/// starts with any of its names.
fn choose_target(
    targets: Targets,
    request: &Request,
    options: &Options,
) -> Result<(&'static Target, String)> {
    let Some(written) = &request.target else {
        let target = Compiler::new(targets, options.clone())?.target()?;
        return Ok((target, target.front_end.clang_triple.to_owned()));
    };
    let (arch, system) = written.split_once('-').unzip();
    let target = find_target(targets, arch.unwrap_or(written))?;
    let triple = system.map(|system| format!("{}-{system}", tools::clang_arch(target)));
    Ok((target, triple.unwrap_or_else(|| target.front_end.clang_triple.to_owned())))
}
