//! A request with several steps: clang says which commands it would run, with the names of all their
//! files, and each is run as it stands, except that dagsmith generates the code.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::Driver;
use super::job::{Job, Step};
use super::routes::Route;
use super::tools::{self, Capture, Runner};
use crate::cli::{Exit, Result, console, files, temporary};

/// How the lines start that clang prints with a plan, and without one only under `-v`.
const BANNER: [&str; 6] = [
    "Target: ",
    "Thread model: ",
    "InstalledDir: ",
    "Configuration file: ",
    "Build config: ",
    " (in-process)",
];

/// The commands for a request, in order.
pub struct Plan {
    pub jobs: Vec<Job>,
    /// Holds the files that pass from one job to the next.
    _folder: TempDir,
}

impl Driver<'_> {
    /// Asks `clang` what it would do, and passes on its warnings.
    pub fn plan(&self, mut clang: Command) -> Result<Plan> {
        let folder = temporary::folder()?;
        clang.env("TMPDIR", folder.path());
        let mut database = Command::new(clang.get_program());
        database.args(clang.get_args()).env("TMPDIR", folder.path());
        let output = Runner::QUIET.output(clang.arg("-###"), None, Capture::Errors)?;
        let (jobs, lines, _) = Job::parse_all(&output.stderr);
        let mut has_errors = false;
        for line in lines {
            let line = String::from_utf8_lossy(line);
            let is_banner = line.contains("clang version")
                || BANNER.iter().any(|start| line.starts_with(start));
            if !is_banner || self.runner.verbose {
                console::eprint(&line);
            }
            // An older clang exits with 0 after an error in a plan.
            has_errors |= line.contains("error: ");
        }
        tools::check(&clang, output.status)?;
        if has_errors {
            return Err(Exit::Status(1));
        }
        if self.request.flag_for(Route::Database).is_some() {
            Runner::QUIET.run(database.args(["-fdriver-only", "-w"]))?;
        }
        Ok(Plan { jobs, _folder: folder })
    }

    /// As clang does, this goes on after a failure with the jobs that do not depend on it.
    pub fn run_jobs(&self, jobs: &[Job]) -> Result {
        let mut missing: Vec<&Path> = Vec::new();
        let mut outcome = Ok(());
        for job in jobs {
            if !missing.iter().any(|path| job.mentions(path)) {
                let Err(exit) = self.run_job(job) else { continue };
                exit.report();
                outcome = Err(Exit::Status(1));
            }
            missing.extend(job.output());
        }
        outcome
    }

    fn run_job(&self, job: &Job) -> Result {
        match job.step() {
            Step::Compile(file_type) => self.compile_job(job, file_type),
            Step::Assemble => self.assemble_job(job),
            Step::FrontEnd => self.runner.run(&mut job.command()),
            Step::Tool if self.front.stand_in.is_some() => Err(Exit::error(format!(
                "{} does not know {}",
                job.program.display(),
                self.front.target.name
            ))),
            Step::Tool => self.runner.run(&mut job.command()).map_err(|exit| match exit {
                Exit::Status(_) => Exit::error(format!("{} failed", job.program.display())),
                exit => exit,
            }),
        }
    }

    /// Refuses an output that would replace an input.
    pub fn check_output(&self) -> Result {
        let Some(output) = &self.request.output else { return Ok(()) };
        self.request.inputs().try_for_each(|input| files::check_distinct(&input.path, output))
    }
}
