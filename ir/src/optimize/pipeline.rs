//! The passes, and the order in which each stage runs them on a function.

use std::time::Instant;

use super::analysis::Flow;
use super::control::{self, PendingTable};
use super::program::{Summary, arguments};
use super::simplify::{self, Depth};
use super::{
    Context, Event, Report, Settings, dead, edit, inline, library, loops, sroa, tail_calls,
};
use crate::passes::expand::Candidates;
use crate::passes::{lower_constant_intrinsics, nrvo};
use crate::{Body, Error, FnFlags, GlobalId, Result};

macro_rules! passes {
    ($($variant:ident $name:literal $about:literal $counts:literal;)*) => {
        /// A pass of the optimiser.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Pass {
            $(#[doc = $about] $variant,)*
        }

        impl Pass {
            /// Every pass, in the order in which each first runs.
            pub const ALL: &[Pass] = &[$(Pass::$variant),*];

            /// Its name in flags.
            pub const fn name(self) -> &'static str {
                match self { $(Pass::$variant => $name,)* }
            }

            /// What it does, in a line.
            pub const fn about(self) -> &'static str {
                match self { $(Pass::$variant => $about,)* }
            }

            /// What its statistic counts.
            pub const fn counts(self) -> &'static str {
                match self { $(Pass::$variant => $counts,)* }
            }
        }
    };
}

passes! {
    Sroa        "sroa"             "Split locals into scalars, and keep those in SSA values"  "Locals promoted";
    Simplify    "simplify"         "Fold constants, apply identities, and reuse equal values" "Instructions simplified";
    Dce         "dce"              "Remove what has no effect and is not used"                "Instructions removed";
    SimplifyCfg "simplifycfg"      "Join blocks, skip empty ones, and merge tests"            "Blocks and edges removed";
    Threading   "jump-threading"   "Go straight to where a branch is known to lead"           "Edges threaded";
    Arguments   "ipsccp"           "Use the constant that every caller passes"                "Parameters replaced";
    Inline      "inline"           "Replace calls by their callees, callees first"            "Calls inlined";
    Gvn         "gvn"              "Simplify, and reuse what was loaded or stored"            "Instructions simplified";
    Rotate      "loop-rotate"      "Move a loop's test from its top to its bottom"            "Loops rotated";
    Licm        "licm"             "Move invariant loads, stores and arithmetic out of loops" "Instructions moved";
    Unroll      "loop-unroll"      "Write out the turns of a short loop"                      "Loops unrolled";
    Counters    "indvars"          "Widen the counters of loops, and test them for equality"  "Counters changed";
    Idioms      "loop-idiom"       "Replace loops that only fill, copy or count"              "Loops replaced";
    Dse         "dse"              "Remove stores that nothing can read"                      "Stores removed";
    Attributes  "function-attrs"   "Tell callers what a function does to memory"              "Functions described";
    Selects     "if-convert"       "Turn short branches into selects"                         "Branches removed";
    Tables      "switch-to-lookup" "Turn a switch that picks constants into a table"          "Switches replaced";
    Roots       "inline-sqrt"      "Call the library only for the root of a negative number"  "Calls guarded";
    TailCalls   "mark-tail-calls"  "Mark the calls that need none of the caller's frame"      "Calls marked";
    Globals     "globaldce"        "Remove the functions and variables that nothing uses"     "Definitions removed";
}

/// A set of passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passes(u32);

impl Passes {
    /// Whether `pass` is in it.
    pub fn has(self, pass: Pass) -> bool {
        self.0 >> pass as u32 & 1 != 0
    }
}

impl FromIterator<Pass> for Passes {
    fn from_iter<I: IntoIterator<Item = Pass>>(passes: I) -> Self {
        Self(passes.into_iter().fold(0, |set, pass| set | 1 << pass as u32))
    }
}

/// What a thread keeps from one function to the next.
#[derive(Default)]
pub(super) struct Worker {
    body: Body,
    flow: Flow,
    pub report: Report,
}

/// A function after a stage.
pub(super) struct Outcome {
    pub body: Body,
    pub events: Vec<Event>,
    /// The personality of the landing pads that were inlined into it.
    pub personality: Option<GlobalId>,
    /// How deeply the calls were nested that have been inlined into it.
    pub nesting: u32,
    /// Whether the main stage has only inlined into it.
    pub is_deferred: bool,
    /// Whether it may mention other globals than before.
    pub has_changed: bool,
    pub summary: Option<Summary>,
    pub tables: Vec<PendingTable>,
}

/// One function in one stage.
pub(super) struct Run<'a> {
    cx: Context<'a>,
    settings: &'a Settings<'a>,
    worker: &'a mut Worker,
    is_followed: bool,
    inliner: inline::Caller,
    events: Vec<Event>,
    summary: Option<Summary>,
    tables: Vec<PendingTable>,
    next_number: u32,
    /// Whether the body may hold values or lists that nothing uses.
    has_garbage: bool,
    is_deferred: bool,
}

pub(super) type Stage = fn(&mut Run) -> Result<()>;

/// A function of this many values is walked again only for much gain. A change that calls for a
/// walk is likelier in it, and the walk costs more.
const LARGE: usize = 2000;
/// Each round unrolls the innermost loops that are left.
const MAX_UNROLLING_ROUNDS: u32 = 3;
/// Inlining shows the callees of indirect calls, which the next round may inline.
const MAX_INLINING_ROUNDS: u32 = 16;

pub(super) fn early(run: &mut Run) -> Result<()> {
    run.show(Event::Read);
    edit::records::forget_assignments(&mut run.worker.body);
    if run.is_optimised() {
        run.elide_copies()?;
        control::weigh_expectations(run.cx, &mut run.worker.body);
    }
    run.worker.flow.update(&mut run.worker.body);
    // Promoting a pointer to a local may allow the local itself to be promoted.
    if run.pass(Pass::Sroa)? {
        run.pass(Pass::Sroa)?;
    }
    run.clean(Pass::Simplify)?;
    // The next stage cleans up after these.
    run.pass(Pass::Threading)?;
    run.pass(Pass::Rotate).map(drop)
}

pub(super) fn main(run: &mut Run) -> Result<()> {
    // Callers count on the order of blocks that compaction gives.
    run.has_garbage = true;
    run.pass(Pass::Arguments)?;
    run.pass(Pass::Inline)?;
    // What is about to become a part of its only caller is optimised there.
    run.is_deferred = run.settings.passes.has(Pass::Inline)
        && inline::awaits_only_call(run.cx, &run.worker.body, &run.inliner);
    if run.is_deferred { Ok(()) } else { improve(run) }
}

/// The part of the main stage that follows the first round of inlining.
fn improve(run: &mut Run) -> Result<()> {
    for _ in 0..MAX_INLINING_ROUNDS {
        run.pass(Pass::Sroa)?;
        run.clean(Pass::Gvn)?;
        run.inliner.takes_only_forced |= run.is_large();
        if !run.pass(Pass::Inline)? {
            break;
        }
    }
    if run.pass(Pass::Sroa)? | run.pass(Pass::Rotate)? {
        run.clean(Pass::Gvn)?;
    }
    let has_hoisted = run.pass(Pass::Licm)?;
    let mut has_unrolled = false;
    for _ in 0..MAX_UNROLLING_ROUNDS {
        has_unrolled = run.pass(Pass::Unroll)?;
        if !has_unrolled || run.worker.body.value_count() >= 4 * LARGE {
            break;
        }
        run.clean(Pass::Simplify)?;
        if run.pass(Pass::Sroa)? || !run.is_large() {
            run.clean(Pass::Gvn)?;
        }
    }
    let has_widened = run.pass(Pass::Counters)?;
    if has_widened {
        run.pass(Pass::Licm)?;
    }
    if run.pass(Pass::Threading)? || has_hoisted || has_unrolled || has_widened {
        run.clean(if run.is_large() { Pass::Simplify } else { Pass::Gvn })?;
    }
    if run.pass(Pass::Idioms)? {
        run.clean(Pass::Simplify)?;
    }
    if run.pass(Pass::Dse)? {
        run.pass(Pass::Dce)?;
    }
    if has_hoisted && !run.is_large() {
        run.pass(Pass::Licm)?;
    }
    run.pass(Pass::SimplifyCfg)?;
    run.pass(Pass::Attributes).map(drop)
}

pub(super) fn late(run: &mut Run) -> Result<()> {
    if run.cx.program.is_deferred(run.worker.body.function()) {
        run.has_garbage = true;
        improve(run)?;
    }
    let body = &mut run.worker.body;
    if Candidates::find(run.cx.module, body).contains(Candidates::CONSTANT_INTRINSICS) {
        lower_constant_intrinsics(run.cx.module, body)?;
        run.worker.flow.update(body);
        run.has_garbage = true;
        run.show(|body| Event::Changed("lower-constant-intrinsics", body));
        run.pass(Pass::Simplify)?;
        run.pass(Pass::Sroa)?;
        run.clean(Pass::Gvn)?;
        if run.pass(Pass::Threading)? {
            run.clean(Pass::Simplify)?;
        }
    }
    match run.pass(Pass::Selects)? {
        true if run.is_large() => _ = run.pass(Pass::SimplifyCfg)?,
        true => run.clean(Pass::Simplify)?,
        false => {}
    }
    if run.pass(Pass::Tables)? {
        run.pass(Pass::SimplifyCfg)?;
    }
    run.pass(Pass::Roots)?;
    run.pass(Pass::TailCalls).map(drop)
}

impl Worker {
    /// The graph of a body that no pass has.
    pub fn flow_of(&mut self, body: &Body) -> &Flow {
        self.flow.recompute(body);
        &self.flow
    }

    /// Takes `function` through `stage`. It is read from the module unless an earlier stage has left
    /// its `body`.
    pub fn run(
        &mut self,
        cx: Context,
        settings: &Settings,
        stage: Stage,
        function: GlobalId,
        body: Option<Body>,
    ) -> Result<Outcome> {
        let module = cx.module;
        let global = module.global(function);
        let locate = |error: Error| error.at_line(global.line).in_function(global.name());
        let is_new = body.is_none();
        match body {
            Some(body) => {
                self.body = body;
                self.flow.update(&mut self.body);
            }
            None => module.read_body(function, &mut self.body).map_err(locate)?,
        }
        let is_followed = (settings.follows)(module, function);
        let mut run = Run {
            cx,
            settings,
            worker: self,
            is_followed,
            inliner: inline::Caller::new(module.function(function).personality, is_followed),
            events: Vec::new(),
            summary: None,
            tables: Vec::new(),
            next_number: 0,
            has_garbage: is_new,
            is_deferred: false,
        };
        stage(&mut run).map_err(locate)?;
        let Run { mut events, summary, tables, inliner, has_garbage, is_deferred, .. } = run;
        let body = if has_garbage {
            let (body, numbers) = self.body.compacted(module, self.flow.cfg.reverse_post_order());
            if is_followed {
                events.push(Event::Compacted(numbers.collect()));
            }
            body
        } else {
            std::mem::take(&mut self.body)
        };
        let inline::Caller { personality, nesting, .. } = inliner;
        Ok(Outcome {
            has_changed: has_garbage,
            body,
            events,
            personality,
            nesting,
            is_deferred,
            summary,
            tables,
        })
    }
}

impl Run<'_> {
    fn is_large(&self) -> bool {
        self.worker.body.value_count() >= LARGE
    }

    fn is_optimised(&self) -> bool {
        !self.cx.attrs.has(FnFlags::OPTNONE | FnFlags::NAKED)
    }

    /// Runs `simplification`, and removes what it leaves unused.
    fn clean(&mut self, simplification: Pass) -> Result<()> {
        let is_on = self.settings.passes.has(simplification);
        self.pass(if is_on { simplification } else { Pass::Simplify })?;
        self.pass(Pass::Dce)?;
        self.pass(Pass::SimplifyCfg).map(drop)
    }

    /// Runs `pass` if it is on, and says whether it changed anything.
    fn pass(&mut self, pass: Pass) -> Result<bool> {
        // Calls that must be inlined are, even in a function that is not optimised.
        if !self.settings.passes.has(pass) || !(self.is_optimised() || pass == Pass::Inline) {
            return Ok(false);
        }
        let start = self.settings.timed.then(Instant::now);
        let cx = self.cx;
        let Worker { body, flow, report } = &mut *self.worker;
        debug_assert!(flow.cfg.describes(body), "each pass leaves the graph up to date");
        let count = match pass {
            Pass::Sroa => sroa::run(cx, body, flow),
            Pass::Simplify => simplify::run(cx, body, flow, Depth::Values),
            Pass::Gvn => simplify::run(cx, body, flow, Depth::Memory),
            Pass::Dce => dead::remove_instructions(cx, body),
            Pass::Dse => dead::remove_stores(cx, body, flow),
            Pass::SimplifyCfg => control::simplify(body, flow),
            Pass::Threading => control::thread_jumps(cx, body, flow),
            Pass::Rotate => loops::rotate_loops(cx, body, flow),
            Pass::Selects => flow.after(body, |body, flow| control::make_selects(cx, body, flow)),
            Pass::Tables => flow
                .after(body, |body, flow| control::make_tables(cx, body, flow, &mut self.tables)),
            Pass::Arguments => arguments::substitute(cx, body),
            Pass::Inline => inline::run(cx, body, flow, &mut self.inliner),
            Pass::Licm => loops::move_invariants(cx, body, flow),
            Pass::Unroll => loops::unroll_loops(cx, body, flow),
            Pass::Counters => loops::simplify_counters(cx, body, flow),
            Pass::Idioms => loops::replace_idioms(cx, body, flow),
            Pass::Roots => flow.after(body, |body, _| library::inline_square_roots(cx, body)),
            Pass::TailCalls => tail_calls::mark(cx, body, flow),
            Pass::Attributes => {
                self.summary = Summary::infer(cx, body, flow);
                self.summary.is_some().into()
            }
            Pass::Globals => unreachable!("it works on the module"),
        };
        self.has_garbage |= count > 0 && pass != Pass::TailCalls;
        report.counts[pass as usize] += count;
        report.times[pass as usize] += start.map(|start| start.elapsed()).unwrap_or_default();
        self.events.append(&mut self.inliner.remarks);
        if count > 0 && (self.settings.verify || self.is_followed) {
            // The module learns of a new personality only when the stage ends.
            let is_complete =
                self.inliner.personality == cx.module.function(body.function()).personality;
            let checked = if self.settings.verify && is_complete {
                cx.module.verify_body(body)
            } else {
                Ok(())
            };
            checked.map_err(|error| error.with_note(format!("after `{}`", pass.name())))?;
            if pass != Pass::Attributes {
                self.show(|body| Event::Changed(pass.name(), body));
            }
        }
        Ok(count > 0)
    }

    fn elide_copies(&mut self) -> Result<()> {
        let Some(scope) = self.settings.elision else { return Ok(()) };
        let mut remarks = Vec::new();
        let sink = self.is_followed.then_some(&mut remarks);
        let count = nrvo(self.cx.module, &mut self.worker.body, scope, sink)?;
        self.worker.report.elided += count;
        self.events.extend(remarks.into_iter().map(Event::Elision));
        if count > 0 {
            self.show(|body| Event::Changed("nrvo", body));
        }
        Ok(())
    }

    fn show(&mut self, event: impl FnOnce(Box<Body>) -> Event) {
        if self.is_followed {
            self.next_number = self.worker.body.number_unnamed(self.next_number);
            self.events.push(event(Box::new(self.worker.body.clone())));
        }
    }
}
