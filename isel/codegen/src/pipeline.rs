//! Turns the names of passes in the options into the rows that run.

use dagsmith_dag::Optional;
use dagsmith_desc::{OptLevel, Target};
use dagsmith_ir::optimize;
use dagsmith_ir::passes::Scope;
use dagsmith_ir::{Error, Result, bail};
use dagsmith_regalloc::Parts;

use crate::passes::{ELISION, PASSES, Pass, PassInput, position};
use crate::{Boundary, Options, OutputKind};

/// The options about passes, checked. Passes are named by their places in the table.
#[derive(Clone, Default, Debug)]
pub(crate) struct Pipeline {
    start: Option<usize>,
    end: Option<usize>,
    only: Vec<usize>,
    optimizes: bool,
    disabled: Vec<String>,
    printed: Vec<&'static str>,
}

/// What runs on the functions of one level.
pub(crate) struct Schedule {
    pub level: OptLevel,
    pub optimizer: optimize::Passes,
    pub passes: Vec<&'static Pass>,
    pub elision: Scope,
    pub skipped_in_selection: Optional,
    pub skipped_in_allocation: Parts,
}

impl Pipeline {
    pub fn new(options: &Options) -> Result<Pipeline> {
        let choice = &options.passes;
        let reports = &options.reports;
        let place = |boundary: &Boundary| match boundary {
            Boundary::Before(name) => position(name),
            Boundary::After(name) => position(name).map(|at| at + 1),
        };
        let pipeline = Pipeline {
            start: choice.start.as_ref().map(place).transpose()?,
            end: choice.stop.as_ref().map(place).transpose()?,
            only: choice.only.iter().map(|name| position(name)).collect::<Result<_>>()?,
            optimizes: options.optimize,
            disabled: choice
                .disabled
                .iter()
                .map(|name| optional_name(name))
                .collect::<Result<_>>()?,
            printed: reports
                .print_after
                .iter()
                .map(|name| Ok(PASSES[position(name)?].name))
                .collect::<Result<_>>()?,
        };
        for name in reports.remarks.iter().chain(&reports.remarks_missed) {
            if crate::passes().all(|pass| pass.name != name) {
                position(name)?;
            }
        }
        if !pipeline.only.is_empty() && (pipeline.start.is_some() || pipeline.end.is_some()) {
            bail!("-run-pass cannot be combined with a start or a stop");
        }
        if let Some(Boundary::Before(name) | Boundary::After(name)) = &choice.stop
            && PASSES[position(name)?].of_optimizer().is_some()
            && !options.optimize
        {
            bail!("`{name}` runs only under -optimize");
        }
        if pipeline.end.is_some_and(|end| pipeline.start > Some(end)) {
            bail!("the pipeline would stop before it starts");
        }
        Ok(pipeline)
    }

    /// The rows to consider for IR, or for machine IR that stands after the pass `resumed_after`.
    pub fn rows(&self, resumed_after: Option<&str>) -> Result<Vec<&'static Pass>> {
        let natural = resumed_after.map(position).transpose()?.map_or(0, |last| last + 1);
        let mut rows: Vec<&Pass> = if self.only.is_empty() {
            let start = self.start.unwrap_or(natural);
            let end = self.end.unwrap_or(PASSES.len());
            if end < start {
                bail!("this machine IR is past the point at which it should stop");
            }
            let is_wanted = |pass: &&Pass| self.optimizes || pass.of_optimizer().is_none();
            PASSES[start..end].iter().filter(is_wanted).collect()
        } else {
            self.only.iter().map(|&at| &PASSES[at]).collect()
        };
        let mut has_machine_ir = resumed_after.is_some();
        for pass in &rows {
            match (pass.input, has_machine_ir) {
                (PassInput::Machine(_), false) => {
                    bail!("`{}` works on machine IR, which -stop-before={0} writes", pass.name)
                }
                (PassInput::Ir | PassInput::Selection, true) => {
                    bail!("`{}` works on IR, and this is machine IR", pass.name)
                }
                _ => has_machine_ir |= pass.input == PassInput::Selection,
            }
        }
        // Selection takes only lowered IR, wherever the pipeline starts.
        if let Some(selection) = rows.iter().position(|pass| pass.input == PassInput::Selection) {
            let lowerings =
                PASSES.iter().filter(|pass| pass.input == PassInput::Ir && pass.from.is_none());
            if lowerings
                .clone()
                .any(|pass| rows[..selection].iter().all(|row| row.name != pass.name))
            {
                rows.splice(selection..selection, lowerings);
            }
        }
        if rows.is_empty() && !has_machine_ir && self.end.is_none() {
            bail!("only machine IR can be taken up after the last pass");
        }
        Ok(rows)
    }

    /// Those of `rows` that run at `level`. A pass that is asked for by name runs at any.
    pub fn schedule(&self, rows: &[&'static Pass], target: &Target, level: OptLevel) -> Schedule {
        let runs = |name: &str, default| {
            (target.hooks.runs_pass)(name, level, default)
                && self.disabled.iter().all(|off| off != name)
        };
        let chosen = |pass: &&Pass| {
            !self.only.is_empty() || pass.from.is_none_or(|from| runs(pass.name, level >= from))
        };
        let elides = rows.iter().any(|pass| pass.name == ELISION && chosen(pass));
        let off_in_selection = Optional::parts().filter(|part| !runs(part.name, true));
        let off_in_allocation = Parts::NAMES.iter().filter(|part| !runs(part.0, true));
        Schedule {
            level,
            optimizer: rows.iter().copied().filter(chosen).filter_map(Pass::of_optimizer).collect(),
            passes: rows
                .iter()
                .copied()
                .filter(|pass| {
                    chosen(pass) && pass.of_optimizer().is_none() || pass.name == ELISION
                })
                .collect(),
            elision: if elides { Scope::All } else { Scope::Asserted },
            skipped_in_selection: off_in_selection.map(|part| part.flag).collect(),
            skipped_in_allocation: off_in_allocation.map(|part| part.1).collect(),
        }
    }

    /// What is written in place of code after `rows`, if the pipeline stops early.
    pub fn early_output(&self, rows: &[&Pass], resumed: bool) -> Option<OutputKind> {
        let selected = resumed || rows.iter().any(|pass| pass.input != PassInput::Ir);
        (self.end.is_some() || !self.only.is_empty()).then_some(if selected {
            OutputKind::MachineIr
        } else {
            OutputKind::Ir
        })
    }

    pub fn prints_after(&self, pass: &str) -> bool {
        self.printed.contains(&pass)
    }
}

/// The own name of the optional pass or part that `name` names.
fn optional_name(name: &str) -> Result<String> {
    let own = position(name).map_or(name, |at| PASSES[at].name);
    let optional: Vec<_> =
        crate::passes().filter(|pass| pass.optional).map(|pass| pass.name).collect();
    if optional.contains(&own) {
        return Ok(own.into());
    }
    let problem = if position(name).is_ok() {
        format!("correct code needs the pass `{name}`")
    } else {
        format!("there is no pass `{name}`")
    };
    Err(Error::new(problem).with_note(format!("these can be turned off: {}", optional.join(", "))))
}
