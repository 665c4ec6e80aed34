//! Inlining. Callees have been optimised before their callers, so their sizes are close to final.
//!
//! [`cost`] decides on each call, and [`splice`] puts the callee's blocks in its place.

pub(super) mod cost;
mod legality;
mod splice;

pub(super) use legality::Profile;

use super::analysis::Flow;
use super::{Context, Event};
use crate::{Block, Body, FnFlags, GlobalId, Op, Value};

/// A caller of this size takes no more callees, but for those that must be inlined.
const MAX_SIZE: u32 = 40_000;
/// Nor those, at this size: it takes few lines to ask for exponential growth.
const MAX_FORCED_SIZE: u32 = 1 << 20;

/// Later rounds take only the calls that must be inlined.
const OPTIONAL_ROUNDS: u32 = 2;

/// What lasts from one round of inlining into a function to the next.
pub(super) struct Caller {
    pub personality: Option<GlobalId>,
    pub nesting: u32,
    pub takes_only_forced: bool,
    pub remarks: Vec<Event>,
    is_followed: bool,
    round: u32,
}

struct Site<'a> {
    call: Value,
    callee: &'a Body,
    profile: &'a Profile,
}

impl Caller {
    pub fn new(personality: Option<GlobalId>, is_followed: bool) -> Self {
        Self {
            personality,
            nesting: 0,
            takes_only_forced: false,
            remarks: Vec::new(),
            is_followed,
            round: 0,
        }
    }

    fn remark(&mut self, cx: Context, body: &Body, site: &Site, verdict: &Result<String, String>) {
        // A call that stays has been reported in the first round.
        if verdict.is_ok() || self.round == 0 {
            let callee = cx.module.global(site.callee.function()).display_name();
            let message = match verdict {
                Ok(reason) => format!("`{callee}` is inlined: {reason}"),
                Err(reason) => format!("`{callee}` is not inlined: {reason}"),
            };
            self.remarks.push(Event::Inlining {
                is_done: verdict.is_ok(),
                line: body.line(site.call),
                message,
            });
        }
    }
}

pub(super) fn run(cx: Context, body: &mut Body, flow: &mut Flow, caller: &mut Caller) -> u32 {
    let mut size: u32 = body.blocks().map(|block| body.insts(block).len() as u32).sum();
    let mut sites = Vec::new();
    for block in flow.order() {
        for &call in body.insts(block) {
            let Some(site) = Site::at(cx, body, call) else { continue };
            let is_forced = body
                .call(call)
                .is_some_and(|it| it.flags(cx.module).contains(FnFlags::ALWAYSINLINE));
            if caller.takes_only_forced && !is_forced {
                continue;
            }
            let verdict = match legality::check(cx, body, &site, caller.personality, is_forced) {
                Err(obstacle) => Verdict::Never(obstacle),
                Ok(()) if size > if is_forced { MAX_FORCED_SIZE } else { MAX_SIZE } => {
                    Verdict::Never("the caller is too large")
                }
                Ok(()) if is_forced => Verdict::Always("it is `alwaysinline`"),
                Ok(()) => cost::judge(cx, body, block, &site, caller.round == 0),
            };
            if caller.is_followed {
                caller.remark(cx, body, &site, &verdict.explain());
            }
            if verdict.is_favourable() {
                size += site.profile.instructions;
                caller.nesting = caller.nesting.max(site.profile.nesting + 1);
                if site.profile.has_landing_pads {
                    caller.personality = cx.module.function(site.callee.function()).personality;
                }
                sites.push(site);
            }
        }
    }
    caller.round += 1;
    caller.takes_only_forced |= caller.round >= OPTIONAL_ROUNDS;
    if !sites.is_empty() {
        splice::all(cx, body, &sites);
        flow.update(body);
    }
    sites.len() as u32
}

/// Whether `body` is all but sure to be inlined at its only call.
pub(super) fn awaits_only_call(cx: Context, body: &Body, inliner: &Caller) -> bool {
    let size: usize = body.blocks().map(|block| body.insts(block).len()).sum();
    cx.program.has_one_call(body.function())
        && !cx.attrs.has(FnFlags::NOINLINE | FnFlags::ALWAYSINLINE)
        && inliner.nesting + 1 < cost::MAX_NESTING
        && size < cost::ONLY_CALL as usize / 2
}

/// Whether to inline a call, and why.
enum Verdict {
    Always(&'static str),
    Never(&'static str),
    Weighed { cost: u32, threshold: u32 },
}

impl Verdict {
    fn is_favourable(&self) -> bool {
        match *self {
            Verdict::Weighed { cost, threshold } => cost <= threshold,
            ref other => matches!(other, Verdict::Always(_)),
        }
    }

    fn explain(&self) -> Result<String, String> {
        match *self {
            Verdict::Always(reason) => Ok(reason.into()),
            Verdict::Never(reason) => Err(reason.into()),
            Verdict::Weighed { cost, threshold } if cost <= threshold => {
                Ok(format!("it adds {cost} instructions, and may add {threshold}"))
            }
            Verdict::Weighed { threshold, .. } => {
                Err(format!("it would add over {threshold} instructions"))
            }
        }
    }
}

impl<'a> Site<'a> {
    /// The call `inst`, if its callee has been optimised.
    fn at(cx: Context<'a>, body: &Body, inst: Value) -> Option<Self> {
        let call = body.call(inst).filter(|_| !body.is(inst, Op::CallBr))?;
        call.function(cx.module)?;
        let (callee, profile) = cx.program.finished(call.direct?)?;
        Some(Site { call: inst, callee, profile })
    }

    fn landing_pad(&self, body: &Body) -> Option<Block> {
        body.targets(self.call).get(1).copied()
    }
}
