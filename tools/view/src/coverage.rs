//! Counts how often each selection rule is applied.

use dagsmith_dag::View;
use dagsmith_desc::RuleOrigin;
use rustc_hash::FxHashMap;

/// An observer that counts the uses of rules, over any number of compilations.
#[derive(Default, Debug)]
pub struct Coverage {
    counts: FxHashMap<RuleOrigin, u64>,
}

impl Coverage {
    /// How often `rule` has been applied.
    pub fn count(&self, rule: RuleOrigin) -> u64 {
        self.counts.get(&rule).copied().unwrap_or(0)
    }
}

impl dagsmith_dag::Observer for Coverage {
    fn stage(&mut self, view: &View) {
        for choice in view.selection.into_iter().flat_map(|selection| selection.choices()) {
            *self.counts.entry(choice.rule).or_default() += 1;
        }
    }
}

impl dagsmith_codegen::Observer for Coverage {
    fn watches(&self) -> bool {
        true
    }

    fn dag(&mut self) -> Option<&mut dyn dagsmith_dag::Observer> {
        Some(self)
    }
}
