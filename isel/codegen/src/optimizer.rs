//! Runs the [optimiser](dagsmith_ir::optimize) on a module, before any function is compiled, and
//! reports what it did as if its passes had run in turn with the others.

use dagsmith_desc::{Machine, Op, Ty};
use dagsmith_ir::optimize::{Costs, Event, Pass, Settings, optimize};
use dagsmith_ir::passes::{Remark, RemarkKind};
use dagsmith_ir::{Body, GlobalId, Module, Result, Value};
use rustc_hash::FxHashMap;

use crate::machines::Machines;
use crate::passes::ELISION;
use crate::pipeline::{Pipeline, Schedule};
use crate::statistics::Statistics;
use crate::{Observer, Options, Reports};

/// For each function that an observer watches, what it was before it came to the other passes.
pub(crate) type Histories = FxHashMap<GlobalId, Vec<Snapshot>>;

pub(crate) struct Snapshot {
    /// The pass that left it so; none for the input.
    pub pass: Option<&'static str>,
    pub body: Box<Body>,
    /// See [`FunctionView::identity`](crate::FunctionView::identity).
    pub identities: Vec<Value>,
}

pub(crate) struct Optimizer<'a> {
    pub machines: &'a Machines,
    pub options: &'a Options,
    pub pipeline: &'a Pipeline,
    pub schedule: &'a Schedule,
}

impl Optimizer<'_> {
    pub fn run(
        &self,
        module: &mut Module,
        statistics: &mut Statistics,
        observer: &mut dyn Observer,
    ) -> Result<Histories> {
        let Optimizer { machines, options, schedule, .. } = *self;
        let reports = &options.reports;
        let is_followed = observer.watches() || reports.follow_functions();
        let settings = Settings {
            passes: schedule.optimizer,
            elision: Some(schedule.elision),
            costs: &|module, function| costs(machines.of_any(module, function)),
            threads: options.threads,
            verify: options.verify,
            timed: reports.time_passes,
            follows: &|module, function| {
                is_followed && reports.shows(module.global(function).name())
            },
        };
        let report = optimize(module, &settings)?;
        for (index, pass) in Pass::ALL.iter().enumerate() {
            statistics.count(pass.name(), pass.counts(), report.counts[index]);
            if reports.time_passes && schedule.optimizer.has(*pass) {
                statistics.part(pass.name(), report.times[index]);
            }
        }
        statistics.count(ELISION, "Copies elided", report.elided);
        statistics.lap("read and copy bodies");
        for (function, event) in &report.events {
            if let Some(text) = self.describe(module, *function, event) {
                observer.report(&text);
            }
        }
        statistics.skip();
        Ok(if observer.watches() { histories(report.events) } else { Histories::default() })
    }

    /// What the options ask to have said about `event`.
    fn describe(&self, module: &Module, function: GlobalId, event: &Event) -> Option<String> {
        let reports = &self.options.reports;
        let name = module.global(function).display_name();
        match *event {
            Event::Changed(pass, ref body) => {
                let is_asked = reports.print_after_all
                    || reports.print_changed
                    || self.pipeline.prints_after(pass);
                is_asked.then(|| format!("; *** After {pass} ***\n{}\n", module.print_body(body)))
            }
            Event::Inlining { is_done, line, ref message } => {
                let pass = Pass::Inline.name();
                let place = if line == 0 { String::new() } else { format!("line {line}: ") };
                reports
                    .remarks_on(pass, is_done)
                    .then(|| format!("remark: {place}{name}: {pass}: {message}\n"))
            }
            Event::Elision(ref remark) => elision_remark(reports, &name, remark),
            Event::Read(_) | Event::Compacted(_) => None,
        }
    }
}

/// The line for a remark of `nrvo` about the function `name`, if it is asked for.
pub(crate) fn elision_remark(reports: &Reports, name: &str, remark: &Remark) -> Option<String> {
    let place = match (&remark.source, remark.line) {
        (Some(source), _) => format!("{source}: "),
        (None, 0) => String::new(),
        (None, line) => format!("line {line}: "),
    };
    let is_asked = reports.remarks_on(ELISION, remark.kind == RemarkKind::Passed);
    is_asked.then(|| format!("remark: {place}{name}: {ELISION}: {}\n", remark.message))
}

fn costs(machine: &Machine) -> Costs {
    let word = machine.word();
    let has_root = |&ty: &Ty| machine.rules().supports(Op::fsqrt, ty, Ty::none);
    Costs {
        square_root_bits: [Ty::f64, Ty::f32].into_iter().find(has_root).map_or(0, Ty::bits),
        word_bits: word.bits(),
        has_select: machine.rules().supports(Op::select, word, Ty::none),
        has_floats: machine.is_legal(Ty::f32),
    }
}

/// Each stage has ended by numbering its values anew. Going backwards, this gives every value the
/// number that it ends with, or one of its own if it does not last.
fn histories(events: Vec<(GlobalId, Event)>) -> Histories {
    const FIRST_UNUSED: usize = 1 << 30;
    let mut histories = Histories::default();
    let mut identities: FxHashMap<GlobalId, Vec<Value>> = FxHashMap::default();
    let mut unused = (FIRST_UNUSED..).map(Value::from_index);
    for (function, event) in events.into_iter().rev() {
        let later = identities.entry(function).or_default();
        let (pass, body) = match event {
            Event::Read(body) => (None, body),
            Event::Changed(pass, body) => (Some(pass), body),
            Event::Compacted(numbers) => {
                let identity = |new: Option<Value>| {
                    new.map(|new| later.get(new.index()).copied().unwrap_or(new))
                };
                *later = numbers
                    .into_iter()
                    .filter_map(|new| identity(new).or_else(|| unused.next()))
                    .collect();
                continue;
            }
            Event::Inlining { .. } | Event::Elision(_) => continue,
        };
        histories.entry(function).or_default().push(Snapshot {
            pass,
            body,
            identities: later.clone(),
        });
    }
    for history in histories.values_mut() {
        history.reverse();
    }
    histories
}
