//! clang as the front end: choosing the target, and agreeing with clang on the machine.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use dagsmith_codegen::{Compiler, Options};
use dagsmith_desc::{Machine, Target};

use super::Language;
use super::headers::Headers;
use super::job::Job;
use super::link::is_bare_metal;
use super::request::{Argument, Flag, Request};
use super::routes::Route;
use super::stand_in::StandIn;
use super::tools::{Clang, Runner};
use crate::cli::{Exit, Result, Targets, console, find_target, targets};

/// The first clang whose optimiser has a pass that turns some loops into scalable vectors unasked.
const LOOP_IDIOM_VECTORIZER: u32 = 19;

/// clang, set up for one machine.
pub struct Front<'a> {
    pub targets: Targets<'a>,
    pub target: &'static Target,
    pub clang: Clang,
    pub language: Language,
    /// The triple that clang is given. With none it compiles for the host.
    pub triple: Option<String>,
    pub stand_in: Option<StandIn>,
    /// Whether the code is for no operating system, so that dagsmith's linker and runtime may take it.
    pub may_use_runtime: bool,
    headers: Option<Headers>,
    /// Flags that the user's own may override.
    defaults: Vec<String>,
    /// Flags that override the user's.
    overrides: Vec<String>,
}

/// What decides the features and the ABI.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MachineFrom {
    /// clang's flags and its defaults for the triple, and after those the back end's options.
    Clang,
    /// The back end's options alone.
    Options,
}

impl<'a> Front<'a> {
    /// `options` are those of the back end, as far as the user chose them.
    pub fn new(
        targets: Targets<'a>,
        language: Language,
        request: &Request,
        options: &Options,
        source: MachineFrom,
    ) -> Result<Self> {
        let (target, triple) = choose_target(targets, request, options, source)?;
        let stand_in = StandIn::of(target);
        let may_use_runtime = source == MachineFrom::Options
            || stand_in.is_some()
            || triple.as_deref().is_some_and(is_bare_metal);
        let mut front = Front {
            targets,
            target,
            clang: Clang::find()?,
            language,
            triple: stand_in.as_ref().map(|stand_in| stand_in.triple().to_owned()).or(triple),
            stand_in,
            may_use_runtime,
            headers: None,
            defaults: target.hooks.clang_defaults.iter().map(|&flag| flag.into()).collect(),
            overrides: Vec::new(),
        };
        front.describe_machine(request, options, source)?;
        front.restrain_optimiser(request);
        // clang cannot see the terminal through a pipe.
        if console::is_coloured() {
            front.defaults.push("-fcolor-diagnostics".into());
        }
        Ok(front)
    }

    /// Tells clang what it cannot know of the features, the ABI and the macros.
    fn describe_machine(
        &mut self,
        request: &Request,
        options: &Options,
        source: MachineFrom,
    ) -> Result {
        let choice = &options.target;
        let is_overridden = !choice.features.is_empty() || choice.abi.is_some();
        // clang knows the targets that come with dagsmith as well as they know themselves.
        let is_known = self.stand_in.is_none()
            && crate::TARGETS.iter().any(|it| std::ptr::eq(*it, self.target));
        let clang_decides = source == MachineFrom::Clang
            && self.stand_in.is_none()
            && (is_known || request.flag_for(Route::Machine).is_some());
        let machine = match clang_decides && (is_overridden || !is_known) {
            true => self.probe(request, options)?,
            false => self.machine_for(options)?,
        };
        if self.may_use_runtime {
            self.headers = Headers::for_request(request, &machine, source)?;
        }
        let own = machine_flags(&machine);
        match &self.stand_in {
            Some(stand_in) => self.defaults.extend(stand_in.flags(&self.clang, &machine, own)?),
            None if clang_decides && is_overridden => self.overrides = own,
            // clang has no default chip, where a flag must name one.
            None if clang_decides && is_known && !own.iter().any(|it| it.starts_with("-mmcu=")) => {
            }
            None => self.defaults.extend(own),
        }
        for definition in targets::macros(&machine) {
            let name = definition.split('=').next().unwrap_or_default();
            if !is_known || self.target.name.starts_with(name.trim_matches('_')) {
                self.defaults.extend([format!("-U{name}"), format!("-D{definition}")]);
            }
        }
        Ok(())
    }

    /// Keeps clang's optimiser from making vectors that the target has no registers for.
    fn restrain_optimiser(&mut self, request: &Request) {
        if request.level().is_none() {
            return;
        }
        let mut flags = vec!["-mllvm", "-scalable-vectorization=off"];
        if self.clang.version >= Some(LOOP_IDIOM_VECTORIZER) {
            flags.extend(["-mllvm", "-disable-loop-idiom-vectorize-all"]);
        }
        // A later `-O` turns the vectorisers on again, so these must follow the user's flags.
        let mut types = self.target.classes.iter().flat_map(|class| class.types);
        if !types.any(|ty| ty.is_vector()) {
            flags.extend(["-fno-vectorize", "-fno-slp-vectorize"]);
        }
        self.overrides.extend(flags.into_iter().map(String::from));
    }

    /// The machine that `options` alone choose.
    pub fn machine_for(&self, options: &Options) -> Result<Machine> {
        let mut options = options.clone();
        options.target.march = Some(self.target.name.to_owned());
        if self.stand_in.is_none() && self.triple.is_some() {
            options.target.triple.clone_from(&self.triple);
        }
        Ok(Compiler::new(self.targets, options)?.machine()?)
    }

    /// The machine that clang's flags choose, with `options` on top. An empty function is compiled, so
    /// that only clang need know what its flags and its defaults for a triple mean.
    pub fn probe(&self, request: &Request, options: &Options) -> Result<Machine> {
        if self.stand_in.is_some() {
            return self.machine_for(options);
        }
        let mut clang = self.bare_command();
        clang.args(&self.defaults);
        clang.args(
            request
                .flags()
                .filter(|flag| flag.route == Route::Machine)
                .flat_map(|flag| &flag.words),
        );
        clang.args(["-w", "-c", "-emit-llvm", "-o", "-", "-xc", "-"]);
        let ir = Runner::QUIET.capture(&mut clang, Some(b"void f(void) {}"))?;
        let mut plain = Options::default();
        plain.target = options.target.clone();
        plain.target.march = Some(self.target.name.to_owned());
        let output = Compiler::new(self.targets, plain)?.compile(ir, &mut ())?;
        Machine::new(self.target, output.machine().options().clone()).map_err(Exit::error)
    }

    /// clang with the triple alone.
    pub fn bare_command(&self) -> Command {
        let mut clang = Command::new(&self.clang.path);
        clang.args((self.language == Language::Cxx).then_some("--driver-mode=g++"));
        clang.args(self.triple.iter().map(|triple| format!("--target={triple}")));
        clang
    }

    /// clang with the inputs of `request` and those of its flags that `keep` takes, but no `-o`.
    pub fn command(&self, request: &Request, keep: impl Fn(&Flag) -> bool) -> Command {
        let is_for_clang = |flag: &Flag| match flag.route {
            Route::GccLink => false,
            Route::Machine => self.stand_in.is_none(),
            _ => true,
        };
        let mut clang = self.bare_command();
        clang.args(unremarked(&self.defaults));
        for argument in &request.arguments {
            match argument {
                Argument::Input(input) => clang.arg(&input.path),
                Argument::Flag(flag) if is_for_clang(flag) && keep(flag) => clang.args(&flag.words),
                Argument::Flag(_) => continue,
            };
        }
        clang.args(unremarked(&self.overrides));
        clang.args(self.headers.iter().flat_map(|headers| unremarked(&headers.flags)));
        clang
    }

    /// The target that `job` compiles for. A flag such as `-m32` may have changed the triple.
    pub fn target_of(&self, job: &Job) -> Result<&'static Target> {
        let triple = job.triple();
        let name = architecture(&triple);
        if self.stand_in.is_some() || name == architecture(self.target.front_end.clang_triple) {
            return Ok(self.target);
        }
        find_target(self.targets, name)
    }
}

/// `flags`, so that clang does not warn of them: the user did not write them.
fn unremarked(flags: &[impl AsRef<OsStr>]) -> Vec<OsString> {
    let flags = flags.iter().map(|flag| flag.as_ref().to_owned());
    let all = ["--start-no-unused-arguments".into()].into_iter().chain(flags);
    all.chain(["--end-no-unused-arguments".into()]).collect()
}

/// The flags that tell clang and gcc of the features and the ABI of `machine`.
pub fn machine_flags(machine: &Machine) -> Vec<String> {
    let mut flags = Vec::new();
    (machine.target().front_end.flags)(machine, &mut flags);
    flags
}

/// The flags of the back end that stand for `-mcpu` and `-mabi`, where clang cannot read those.
pub fn stand_in_choices(request: &Request) -> Result<Vec<OsString>> {
    let translate = |flag: &Flag| match flag.name.split_once('=') {
        Some(("-mcpu", cpu)) => Ok(format!("-mcpu={cpu}").into()),
        Some(("-mabi", abi)) => Ok(format!("-target-abi={abi}").into()),
        _ => Err(Exit::error(format!(
            "clang does not know this target, so {} means nothing; use -mcpu, or -mllvm -mattr",
            flag.name
        ))),
    };
    request.flags().filter(|flag| flag.route == Route::Machine).map(translate).collect()
}

pub fn architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

/// The target, and the triple for clang unless it is the host's. `--target` may be a target's name, or
/// a triple that starts with any of its names.
pub fn choose_target(
    targets: Targets,
    request: &Request,
    options: &Options,
    source: MachineFrom,
) -> Result<(&'static Target, Option<String>)> {
    let choice = &options.target;
    let written = request.target.as_ref().or(choice.march.as_ref()).or(choice.triple.as_ref());
    let Some(written) = written.filter(|_| source == MachineFrom::Clang) else {
        if source == MachineFrom::Clang && std::ptr::eq(targets, crate::TARGETS) {
            let host = std::env::consts::ARCH;
            let missing =
                |_| Exit::error(format!("there is no target for this {host} host; give --target"));
            return Ok((find_target(targets, host).map_err(missing)?, None));
        }
        let target = Compiler::new(targets, options.clone())?.target()?;
        return Ok((target, Some(target.front_end.clang_triple.to_owned())));
    };
    // A target's own name may have a hyphen in it.
    let (name, system) = match find_target(targets, written) {
        Ok(_) => (written.as_str(), None),
        Err(_) => (architecture(written), written.split_once('-').map(|(_, system)| system)),
    };
    let target = find_target(targets, name)?;
    let own = target.front_end.clang_triple;
    let triple = system.map_or(own.to_owned(), |system| format!("{}-{system}", architecture(own)));
    Ok((target, Some(triple)))
}
