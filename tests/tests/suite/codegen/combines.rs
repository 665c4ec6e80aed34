//! Every combine rule fires in a module that another test runs for its results.

use std::collections::BTreeSet;
use std::fs;

use dagsmith::{Compiler, Observer, Options, TARGETS};
use dagsmith_dag::View;
use dagsmith_harness::Result;
use dagsmith_tests::expressions::{self, Mix};
use dagsmith_tests::{fixtures, vectors};

/// The names of the rules that have not fired yet.
struct Idle(BTreeSet<String>);

impl Observer for Idle {
    fn watches(&self) -> bool {
        true
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        Some(self)
    }
}

impl dagsmith_dag::Observer for Idle {
    fn stage(&mut self, view: &View) {
        for fired in view.fired {
            self.0.remove(fired.rule);
        }
    }
}

/// The combiner's only strings of the form `"two-words"` are the names of its rules.
fn rule_names() -> Result<BTreeSet<String>> {
    let is_name = |text: &&str| {
        text.contains('-') && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    };
    let mut names = BTreeSet::new();
    for file in fixtures("../isel/dag/src/combine", &["rs"])? {
        names.extend(fs::read_to_string(file)?.split('"').filter(is_name).map(String::from));
    }
    Ok(names)
}

/// What only a machine with register pairs rewrites.
const PAIRS: &str = "
@table = global [200 x i8] zeroinitializer
define i16 @low_word(i16 %x, i16 %y) {
  %sum = add i16 %x, %y
  %high = shl i16 %sum, 8
  ret i16 %high
}
define i8 @far_element(i16 %i) {
  %p = getelementptr i8, ptr @table, i16 %i
  %q = getelementptr i8, ptr %p, i16 100
  %x = load i8, ptr %q
  ret i8 %x
}
";

#[test]
fn every_rule_fires() -> Result {
    let mut idle = Idle(rule_names()?);
    assert!(idle.0.len() > 70, "{:?}", idle.0);
    let mut compile = |march: &str, features: &[&str], module: &str| {
        let mut options = Options::default();
        options.target.march = Some(march.into());
        options.target.features = features.iter().map(|&feature| feature.into()).collect();
        let compiler = Compiler::new(TARGETS, options).unwrap();
        compiler.compile(module.as_bytes().to_vec(), &mut idle).unwrap();
    };
    for case in fixtures("cases", &["ll"])? {
        compile("myriscvx64", &[], &fs::read_to_string(case)?);
    }
    for seed in 0..2 {
        for mix in [Mix::Usual, Mix::AnyWidth] {
            let module = expressions::module(seed, mix, 60);
            compile("myriscvx32", &[], &module);
            compile("myriscvx64", &["+m"], &module);
            compile("aarch64", &[], &module);
        }
    }
    compile("x86-64", &[], &vectors::module(200, 30));
    compile("avr", &[], PAIRS);
    assert!(idle.0.is_empty(), "add a function to cases/combine_rules.ll for each of {:?}", idle.0);
    Ok(())
}
