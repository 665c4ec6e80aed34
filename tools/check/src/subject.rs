//! The target under check, and the machines that stand for it.

use dagsmith_codegen::{Compiler, Options, TargetChoice};
use dagsmith_desc::{Features, Machine, Requires, Target};
use dagsmith_ir::Result;

use crate::{CCompiler, Settings};

pub(crate) struct Subject<'a> {
    pub target: &'static Target,
    pub settings: &'a Settings,
    pub variants: Vec<Variant>,
    pub c_compiler: Option<CCompiler<'a>>,
}

/// One choice of CPU, features and ABI.
pub(crate) struct Variant {
    pub choice: TargetChoice,
    pub machine: Machine,
}

impl<'a> Subject<'a> {
    pub fn new(target: &'static Target, settings: &'a Settings) -> Result<Self> {
        let asked = &settings.machine;
        let mut variants = vec![Variant::new(target, asked.clone())?];
        if asked.cpu.is_none() && asked.features.is_empty() && asked.abi.is_none() {
            let features = target.additive_features().map(|feature| feature.bit).collect();
            let full = Variant::with(target, asked, features);
            variants.extend(
                full.filter(|full| full.machine.features() != variants[0].machine.features()),
            );
        }
        Ok(Subject { target, settings, variants, c_compiler: None })
    }

    /// Whether some choice of options meets `requires`. Only the word and its order cannot be chosen.
    pub fn can_meet(&self, requires: Requires) -> bool {
        let word = |features: Features| features & (Features::WORD64 | Features::BIG_ENDIAN);
        Requires { all: word(requires.all), none: word(requires.none) }
            .met_by(self.variants[0].machine.features())
    }
}

impl Variant {
    pub fn new(target: &'static Target, mut choice: TargetChoice) -> Result<Variant> {
        choice.march = Some(target.name.into());
        let mut options = Options::default();
        options.target = choice.clone();
        Ok(Variant { machine: Compiler::new(&[target], options)?.machine()?, choice })
    }

    /// `base` with `features` turned on, if the target allows that.
    pub fn with(
        target: &'static Target,
        base: &TargetChoice,
        features: Features,
    ) -> Option<Variant> {
        let mut choice = base.clone();
        let wanted = target.features().filter(|feature| features.contains(feature.bit));
        choice.features.extend(wanted.map(|feature| format!("+{}", feature.name)));
        Variant::new(target, choice).ok()
    }

    /// Options that compile for it, on one thread and with every check on.
    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.target = self.choice.clone();
        options.target.for_simulator = true;
        options.threads = 1;
        options.verify = true;
        options
    }

    /// The flags that choose it.
    pub fn flags(&self) -> String {
        let TargetChoice { march, cpu, features, abi, disabled_insts, .. } = &self.choice;
        let list = |words: &[String]| (!words.is_empty()).then(|| words.join(","));
        let flags = [
            ("march", march.clone()),
            ("mcpu", cpu.clone()),
            ("mattr", list(features)),
            ("target-abi", abi.clone()),
            ("disable-insts", list(disabled_insts)),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some(format!("-{flag}={}", value?)))
            .collect::<Vec<_>>()
            .join(" ")
    }
}
