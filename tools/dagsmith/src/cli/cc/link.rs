//! Who links. clang does, with its own runtimes, wherever the system has a C library that it can find.
//! On bare metal the libraries belong to the target's gcc, which picks them by the ISA and the ABI.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_ir::Error;

use super::front::{self, architecture};
use super::job::Job;
use super::request::{Argument, Flag};
use super::routes::Route;
use super::tools::{self, Runner};
use super::{Driver, Language};
use crate::cli::{Exit, Result};

/// The program that drives a link.
pub enum Linker {
    /// clang, with the linker that it chooses.
    Clang,
    /// clang, told to use lld since the target has no binutils here.
    ClangWithLld,
    /// A gcc, or whatever `DAGSMITH_LINKER` names.
    Gcc(PathBuf),
}

impl Driver<'_> {
    pub fn choose_linker(&self) -> Result<Linker> {
        let needs_clang = self.request.flag_for(Route::ClangLink);
        let needs_gcc = self.request.flag_for(Route::GccLink);
        if let Some(chosen) = tools::chosen("DAGSMITH_LINKER") {
            return Ok(Linker::Gcc(chosen));
        }
        if self.front.stand_in.is_some() {
            let error =
                Error::new(format!("there is no system linker for {}", self.front.target.name));
            return Err(error
                .with_note("use `dagsmith link`, or name one in DAGSMITH_LINKER")
                .into());
        }
        if let Some(flag) = needs_gcc {
            let missing = || {
                Exit::error(format!(
                    "{} needs the target's gcc, which is not on the path",
                    flag.name
                ))
            };
            return self.gcc().map(Linker::Gcc).ok_or_else(missing);
        }
        let Some(triple) = &self.front.triple else { return Ok(Linker::Clang) };
        match self.gcc() {
            Some(gcc) if is_bare_metal(triple) && needs_clang.is_none() => Ok(Linker::Gcc(gcc)),
            Some(_) => Ok(Linker::Clang),
            None if self.request.has("-fuse-ld=* --ld-path=* -B*") => Ok(Linker::Clang),
            None if architecture(triple) == std::env::consts::ARCH => Ok(Linker::Clang),
            None => self.check_lld(triple).map(|()| Linker::ClangWithLld),
        }
    }

    fn check_lld(&self, triple: &str) -> Result {
        let lld = Runner::QUIET
            .capture(self.front.bare_command().arg("-print-prog-name=ld.lld"), None)?;
        if Path::new(String::from_utf8_lossy(&lld).trim()).is_file() {
            return Ok(());
        }
        let package = format!("{}-{}", self.gcc_name(), triple.replace("-unknown-linux", "-linux"));
        let advice = format!(
            "install the target's gcc or lld (on Debian, `apt install {package}` or `lld-22`)"
        );
        Err(Error::new(format!("cannot find a linker for {triple}")).with_note(advice).into())
    }

    fn gcc_name(&self) -> &'static str {
        match self.front.language {
            Language::C => "gcc",
            Language::Cxx => "g++",
        }
    }

    /// The target's gcc or g++. On bare metal, one toolchain may serve all widths of an architecture.
    fn gcc(&self) -> Option<PathBuf> {
        let driver = self.gcc_name();
        let Some(triple) = &self.front.triple else { return tools::find(driver) };
        let is_bare = is_bare_metal(triple);
        let system = if is_bare { "elf" } else { system(triple) };
        let kin = self
            .front
            .targets
            .iter()
            .filter(|other| is_bare && std::ptr::eq(other.object, self.front.target.object));
        let triples =
            [triple.as_str()].into_iter().chain(kin.map(|other| other.front_end.clang_triple));
        let mut names = triples.map(architecture).flat_map(|arch| {
            ["", "unknown-", "none-", "pc-"]
                .map(|vendor| format!("{arch}-{vendor}{system}-{driver}"))
        });
        let alone = || is_bare.then(|| tools::find(&format!("{}-{driver}", architecture(triple))));
        names.find_map(|name| tools::find(&name)).or_else(|| alone().flatten())
    }

    /// Compiles the sources by clang's plan, and has `gcc` link in place of the plan's last job.
    pub fn build_with_gcc(&self, gcc: &Path) -> Result {
        let is_for_link =
            |flag: &Flag| matches!(flag.route, Route::Link | Route::ClangLink | Route::GccLink);
        let mut clang =
            self.clang_command(|flag| !is_for_link(flag) || flag.name.starts_with("-stdlib"));
        clang.arg("-Qunused-arguments");
        let plan = self.request.inputs().next().map(|_| self.plan(clang)).transpose()?;
        let mut jobs = plan.as_ref().map_or(Vec::new(), |plan| plan.jobs.clone());
        if let Some(runtime) = jobs.pop().as_ref().and_then(instrumentation_runtime) {
            let error = Error::new(format!(
                "the program needs {runtime}, which {} does not link",
                gcc.display()
            ));
            return Err(error
                .with_note("have clang link: give -fuse-ld=lld, and no DAGSMITH_LINKER or --specs")
                .into());
        }
        self.run_jobs(&jobs)?;

        let mut link = Command::new(gcc);
        link.args(front::machine_flags(&self.front.probe(self.request, &self.options)?));
        for argument in &self.request.arguments {
            match argument {
                Argument::Input(input) => link.arg(take_product(&mut jobs, &input.path)),
                Argument::Flag(flag)
                    if is_for_link(flag) || flag.route == Route::CompileAndLink =>
                {
                    link.args(&flag.words)
                }
                Argument::Flag(_) => continue,
            };
        }
        link.args(self.runner.verbose.then_some("-v"));
        if let Some(output) = &self.request.output {
            link.arg("-o").arg(output);
        }
        self.runner.run(&mut link)
    }
}

/// What follows the architecture and the vendor in `triple`.
fn system(triple: &str) -> &str {
    let rest = triple.split_once('-').map_or("", |(_, rest)| rest);
    rest.trim_start_matches("unknown-").trim_start_matches("pc-").trim_start_matches("none-")
}

pub fn is_bare_metal(triple: &str) -> bool {
    matches!(system(triple), "" | "elf" | "none" | "unknown")
}

/// A library of clang's in `link` that gcc has no equal of, such as a sanitizer's.
fn instrumentation_runtime(link: &Job) -> Option<String> {
    let names = link.arguments.iter().filter_map(|word| Path::new(word).file_name()?.to_str());
    let mut runtimes =
        names.filter(|name| name.starts_with("libclang_rt.") && !name.contains("builtins"));
    runtimes.next().map(String::from)
}

/// The file that `jobs` make of `input` in the end. The jobs on the way are removed, since one input may
/// be given twice.
fn take_product(jobs: &mut Vec<Job>, input: &Path) -> PathBuf {
    let mut product = input.to_owned();
    while let Some(index) = jobs.iter().position(|job| job.input() == product) {
        product = jobs.remove(index).output().map_or(product, Path::to_owned);
    }
    product
}
