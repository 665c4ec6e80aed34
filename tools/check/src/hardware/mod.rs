//! Tests for the hardware: programs that tell whether a core does what its description says.
//!
//! A generator that knows no CPU cannot tell where random operands point. So each program is run on
//! the simulator as it is written, an instruction at a time, and what goes astray is taken back and
//! aimed again. The values that the simulator leaves in the program's results become the ones that
//! it checks itself against.
//!
//! | Module | Job |
//! |---|---|
//! | `usage` | What an instruction reads and does, from its semantics |
//! | `values` | Edge and random operands |
//! | `builder` | The growing program; sets and records registers through the target's frame hooks |
//! | `draw` | The choice of an instruction's operands |
//! | `case` | One instruction under test, with its operands set and its access or jump aimed |
//! | `harness` | The start and the self-check, which are compiled from IR; the link |
//! | `trace` | The format of a trace, and its comparison with the simulator |

mod builder;
mod case;
mod draw;
mod harness;
mod literal;
mod trace;
mod usage;
mod values;

use dagsmith_codegen::TargetChoice;
use dagsmith_desc::{Inst, Machine, Target};
use dagsmith_ir::{Error, Result};
use dagsmith_sim::Image;

use crate::rng::Rng;
use crate::subject::Variant;
use builder::Builder;
use draw::Mode;
use harness::Harness;
pub use trace::TraceComparison;
use usage::Usage;

/// Which tests to make, and for which memory. Start from `Settings::default()`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The CPU, features and missing instructions.
    pub machine: TargetChoice,
    /// The instructions to test, by name or mnemonic; all if it is empty.
    pub only: Vec<String>,
    /// How often each instruction is tried.
    pub cases: usize,
    /// The number of random programs.
    pub programs: usize,
    /// The seed of all random choices.
    pub seed: u64,
    /// Keeps NaNs out of operands and results, for a CPU whose NaNs differ from the simulator's.
    pub avoid_nans: bool,
    /// The address of the first instruction; by default the linker's.
    pub text: Option<u64>,
    /// The bytes that an image may take from there.
    pub text_size: u64,
    /// The address of the RAM; by default after those bytes.
    pub data: Option<u64>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            machine: TargetChoice::default(),
            only: Vec::new(),
            cases: 64,
            programs: 20,
            seed: 0,
            avoid_nans: false,
            text: None,
            text_size: 16 << 10,
            data: None,
        }
    }
}

/// A self-checking program. It ends with status 0, or with the number of its first wrong case.
#[derive(Debug)]
#[non_exhaustive]
pub struct Test {
    /// A name for its files, which no other test has.
    pub name: String,
    /// The program.
    pub image: Image,
    /// What a core must retire.
    pub trace: String,
}

/// Makes the tests for one machine.
pub struct Generator<'a> {
    variant: Variant,
    settings: &'a Settings,
    harness: Harness,
    /// Every instruction that can be tested, chosen or not.
    usages: Vec<Usage>,
    /// The chosen instructions that cannot.
    untestable: Vec<(&'static Inst, String)>,
}

const MAX_CASES: usize = 100_000;
/// The bursts of a random program, each of which is one case.
const BURSTS: usize = 48;
const MAX_BURST: usize = 8;

impl<'a> Generator<'a> {
    /// # Errors
    /// If the settings name no machine, instruction or memory that `target` can have.
    pub fn new(target: &'static Target, settings: &'a Settings) -> Result<Self> {
        if !(1..=MAX_CASES).contains(&settings.cases) || settings.programs > MAX_CASES {
            let limits = format!("ask for 1 to {MAX_CASES} cases, and at most as many programs");
            return Err(Error::new(limits));
        }
        let variant = Variant::new(target, settings.machine.clone())?;
        let machine = &variant.machine;
        if machine.memories().are_several() {
            let why = "tests of hardware are only made for a CPU that has one memory";
            return Err(Error::new(format!("{why}, and {} has several", target.name)));
        }
        if target.hooks.accumulator.is_some() {
            return Err(Error::new(
                "tests for a core cannot be written for an accumulator machine",
            ));
        }
        let real = || machine.instructions().filter(|inst| inst.form.format.is_some());
        if let Some(name) = settings.only.iter().find(|it| !real().any(|inst| is_named(inst, it))) {
            return Err(Error::new(format!("this CPU has no instruction `{name}`")));
        }
        let mut usages = Vec::new();
        let mut untestable = Vec::new();
        for inst in real() {
            match Usage::of(machine, inst) {
                Ok(usage) => usages.push(usage),
                Err(reason) if settings.chooses(inst) => untestable.push((inst, reason.into())),
                Err(_) => {}
            }
        }
        let harness = Harness::new(&variant, settings)?;
        Ok(Generator { variant, settings, harness, usages, untestable })
    }

    /// The machine that the tests are for.
    pub fn machine(&self) -> &Machine {
        &self.variant.machine
    }

    /// Hands each test to `deliver`, and gives the instructions that have none, with the reasons.
    ///
    /// # Errors
    /// The first of `deliver`, or why the target's frame hooks make no program.
    pub fn generate<E: From<Error>>(
        &self,
        deliver: &mut dyn FnMut(Test) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<(&'static Inst, String)>, E> {
        let mut untested = self.untestable.clone();
        let mut tested = Vec::new();
        for usage in self.usages.iter().filter(|usage| self.settings.chooses(usage.inst)) {
            match self.instruction_tests(usage, deliver)? {
                None => tested.push(usage),
                Some(reason) => untested.push((usage.inst, reason)),
            }
        }
        if !tested.is_empty() {
            for number in 1..=self.settings.programs {
                deliver(self.random_program(number, &tested)?)?;
            }
        }
        Ok(untested)
    }

    /// Delivers as many images as the cases of one instruction fill, or says why there is none.
    fn instruction_tests<E: From<Error>>(
        &self,
        usage: &Usage,
        deliver: &mut dyn FnMut(Test) -> std::result::Result<(), E>,
    ) -> std::result::Result<Option<String>, E> {
        let stem = usage.inst.name.to_lowercase();
        let mut cases = (0..self.settings.cases).peekable();
        let mut part = 1;
        while cases.peek().is_some() {
            let name = if part == 1 { stem.clone() } else { format!("{stem}-{part}") };
            let mut builder = self.builder(&name)?;
            while let Some(index) = cases.next_if(|_| builder.has_room()) {
                builder.begin_case();
                // A later case may fail to be drawn, and is then left empty.
                match builder.test(usage, Mode::Directed(index), &self.usages) {
                    Err(reason) if index == 0 => return Ok(Some(reason)),
                    _ => builder.record_pending(&self.usages).map_err(Error::new)?,
                }
            }
            deliver(self.finish(name, builder)?)?;
            part += 1;
        }
        Ok(None)
    }

    /// Bursts of instructions that depend on each other, with nothing between them where possible.
    fn random_program(&self, number: usize, tested: &[&Usage]) -> Result<Test> {
        let name = format!("random-program-{number}");
        let mut builder = self.builder(&name)?;
        for _ in 0..BURSTS {
            if !builder.has_room() {
                break;
            }
            builder.begin_case();
            for _ in 0..2 + builder.rng.below(MAX_BURST - 1) {
                let mut usage = builder.rng.pick(tested);
                // A jump empties a pipeline, so there should not be too many.
                if usage.jumps {
                    usage = builder.rng.pick(tested);
                }
                // An instruction that finds no operands here leaves the program as it was.
                if !builder.has_room() || builder.test(usage, Mode::Hazards, &self.usages).is_err()
                {
                    break;
                }
            }
            builder.record_pending(&self.usages).map_err(Error::new)?;
        }
        self.finish(name, builder)
    }

    /// An empty program, whose choices depend on the seed and its name alone.
    fn builder(&self, name: &str) -> Result<Builder<'_>> {
        let mix = |seed: u64, byte: u8| Rng::new(seed ^ u64::from(byte)).next();
        let rng = Rng::new(name.bytes().fold(self.settings.seed, mix));
        let mut builder = Builder::new(self.machine(), &self.harness, rng).map_err(Error::new)?;
        builder.avoids_nans = self.settings.avoid_nans;
        if !builder.has_room() {
            return Err(Error::new("the size of the text leaves no room for a test"));
        }
        Ok(builder)
    }

    fn finish(&self, name: String, builder: Builder) -> Result<Test> {
        let about = |reason: String| Error::new(format!("cannot make the test {name}: {reason}"));
        let body = builder.finish().map_err(about)?;
        let image = self.harness.link(self.machine(), &body).map_err(about)?;
        let trace = trace::expected(self.machine(), &image).map_err(about)?;
        Ok(Test { name, image, trace })
    }
}

impl Settings {
    fn chooses(&self, inst: &Inst) -> bool {
        self.only.is_empty() || self.only.iter().any(|name| is_named(inst, name))
    }
}

fn is_named(inst: &Inst, name: &str) -> bool {
    inst.name.eq_ignore_ascii_case(name) || inst.mnemonic == name
}
