//! Return-value elision: removes a copy between two objects by giving them the same storage.
//!
//! One rule covers a local that is returned, a result that is assigned, and chains of either: two
//! objects may share bytes if neither is written while the other holds a value that is still
//! needed. The pass works in these steps, a file each:
//!
//! 1. [`survey`] looks for a copy worth the trouble. Most functions end here.
//! 2. The body is pruned and its scalar allocas are promoted.
//! 3. [`objects`] finds what each pointer points into, and [`effects`] what each instruction does
//!    to each object.
//! 4. [`paths`] threads cleanup switches, giving the paths that can really be taken.
//! 5. [`timeline`] finds when an object is touched and when it holds a value.
//! 6. [`merge`] places one object in another where their timelines allow, and [`rewrite`] edits
//!    the body to match. [`variables`] says what that means to a debugger.

mod effects;
mod merge;
mod objects;
mod paths;
mod report;
mod rewrite;
mod survey;
#[cfg(test)]
mod tests;
mod timeline;
mod variables;

use effects::Effects;
use merge::{Merger, Plan};
use objects::Objects;
use paths::Paths;
use report::{Obstacle, Reporter};
pub use report::{Remark, RemarkKind, SourcePlace};
use survey::Survey;
pub(crate) use survey::says_returned;

use super::promote::promote;
use super::prune::prune;
use super::{Budget, Exhausted};
use crate::cfg::Cfg;
use crate::{Body, Module, Result};

/// Which copies [`nrvo`] tries to remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// All of them.
    All,
    /// Only those that bring a local marked `annotate("returned")` to the return slot.
    Asserted,
}

/// Removes copies into the return slot and between locals, and returns how many went. `remarks`
/// is told of each copy that went or stayed.
///
/// # Errors
/// If a local marked `__attribute__((annotate("returned")))` cannot live in the return slot.
pub fn nrvo(
    module: &Module,
    body: &mut Body,
    scope: Scope,
    remarks: Option<&mut Vec<Remark>>,
) -> Result<u32> {
    let Some(survey) = Survey::take(module, body, scope, remarks.is_some()) else { return Ok(0) };
    let mut plan = Plan::default();
    if survey.is_promising {
        let mut budget = Budget::for_body(body);
        let cfg = prune(body);
        promote(module, body, &cfg, survey.returns_twice, &mut budget);
        plan = decide(module, body, &cfg, &survey, scope, &mut budget)
            .unwrap_or_else(|obstacle| Plan { general_obstacle: Some(obstacle), ..plan });
    }
    let reporter =
        Reporter { module, body, survey: &survey, plan: &plan, variables: Default::default() };
    if let Some(remarks) = remarks {
        remarks.extend(reporter.remarks(scope));
    }
    reporter.check_assertions()?;
    Ok(rewrite::apply(module, body, &plan, &survey.assertions))
}

fn decide(
    module: &Module,
    body: &Body,
    cfg: &Cfg,
    survey: &Survey,
    scope: Scope,
    budget: &mut Budget,
) -> Result<Plan, Obstacle> {
    let objects = Objects::find(module, body, cfg, survey.slot, budget)?;
    let effects = Effects::gather(module, body, cfg, &objects)?;
    let paths = Paths::thread(module, body, cfg, &effects, survey.returns_twice, budget)?;
    Ok(Merger::new(&objects, &effects, &paths, survey, budget).run(scope, body.has_debug_records()))
}

impl From<Exhausted> for Obstacle {
    fn from(_: Exhausted) -> Self {
        Self::TooComplex
    }
}
