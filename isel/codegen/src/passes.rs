//! The pipeline, as one table.

use dagsmith_desc::OptLevel::{self, O1, O2, O3};
use dagsmith_emit::frame;
use dagsmith_ir::passes::expand::{self, Candidates};
use dagsmith_ir::passes::lower_constant_intrinsics;
use dagsmith_ir::{Error, Result, optimize};
use dagsmith_mir::Stage::{self, Allocated, Lowered, Ssa};
use dagsmith_mir::passes as machine;

use crate::worker::PassContext;

/// A row of the table.
#[doc(alias = "MachineFunctionPass")]
pub(crate) struct Pass {
    pub name: &'static str,
    /// What llc calls it, where that differs.
    pub alias: Option<&'static str>,
    /// The lowest level at which it runs. One without is needed for correct code.
    pub from: Option<OptLevel>,
    pub input: PassInput,
    pub about: &'static str,
    /// What the number that `run` returns counts.
    pub counts: &'static str,
    pub run: fn(&mut PassContext) -> Result<u32>,
}

/// What a pass works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PassInput {
    /// IR, which it leaves as IR.
    Ir,
    /// IR, from which it makes machine IR.
    Selection,
    /// Machine IR at this stage.
    Machine(Stage),
}

use PassInput::{Ir, Machine, Selection};

/// The pass that runs even when it is off, for the locals that the program asserts it will elide.
pub(crate) const ELISION: &str = "nrvo";
/// The pass that also changes the module, before any function is compiled.
pub(crate) const GLOBAL_MERGE: &str = "global-merge";
/// The pass that looks at other functions.
pub(crate) const CALLEE_CLOBBERS: &str = "ipra";

/// The optimiser's passes take turns, and see the whole module. So their rows only say which of them
/// run, and [`optimizer`](crate::optimizer) runs them before all the others.
const fn optimizer_row(pass: optimize::Pass) -> Pass {
    let (name, about, counts) = (pass.name(), pass.about(), pass.counts());
    Pass { name, alias: None, from: Some(O1), input: Ir, about, counts, run: |_| Ok(0) }
}

impl Pass {
    /// Which pass of the optimiser it is.
    pub fn of_optimizer(&self) -> Option<optimize::Pass> {
        optimize::Pass::ALL.iter().copied().find(|pass| pass.name() == self.name)
    }
}

#[rustfmt::skip]
pub(crate) static PASSES: &[Pass] = &[
    optimizer_row(optimize::Pass::Sroa),
    optimizer_row(optimize::Pass::Simplify),
    optimizer_row(optimize::Pass::Dce),
    optimizer_row(optimize::Pass::SimplifyCfg),
    optimizer_row(optimize::Pass::Threading),
    optimizer_row(optimize::Pass::Arguments),
    optimizer_row(optimize::Pass::Inline),
    optimizer_row(optimize::Pass::Gvn),
    optimizer_row(optimize::Pass::Rotate),
    optimizer_row(optimize::Pass::Licm),
    optimizer_row(optimize::Pass::Unroll),
    optimizer_row(optimize::Pass::Counters),
    optimizer_row(optimize::Pass::Idioms),
    optimizer_row(optimize::Pass::Dse),
    optimizer_row(optimize::Pass::Attributes),
    optimizer_row(optimize::Pass::Selects),
    optimizer_row(optimize::Pass::Tables),
    optimizer_row(optimize::Pass::Roots),
    optimizer_row(optimize::Pass::TailCalls),
    optimizer_row(optimize::Pass::Globals),
    Pass { name: "lower-constant-intrinsics", alias: None, from: None, input: Ir,
        about: "Answer is.constant and objectsize, and drop what the answers rule out", counts: "Questions answered",
        run: |cx| cx.lower(Candidates::CONSTANT_INTRINSICS, |module, body, _| lower_constant_intrinsics(module, body)) },
    Pass { name: ELISION, alias: None, from: Some(O1), input: Ir,
        about: "Build returned and assigned structs in place", counts: "Copies elided",
        run: |cx| cx.elide_copies() },
    Pass { name: "loop-reduce", alias: None, from: Some(O2), input: Ir,
        about: "Step pointers through loops in place of indexing", counts: "Loop variables changed",
        run: |cx| cx.reduce_loops() },
    Pass { name: GLOBAL_MERGE, alias: None, from: Some(O2), input: Ir,
        about: "Reach neighbouring variables from one register", counts: "Anchors taken",
        run: |cx| cx.anchor_globals() },
    Pass { name: "expand-fixed-point", alias: None, from: None, input: Ir,
        about: "Compute fixed-point products and quotients in a wider integer", counts: "Operations expanded",
        run: |cx| cx.lower(Candidates::FIXED_POINT, |module, body, _| expand::expand_fixed_point(module, body)) },
    Pass { name: "expand-large-div-rem", alias: None, from: None, input: Ir,
        about: "Divide integers that are too wide for the library in a loop", counts: "Divisions expanded",
        run: |cx| cx.lower(Candidates::WIDE_DIVISION, expand::expand_wide_division) },
    Pass { name: "expand-inline-memory", alias: None, from: None, input: Ir,
        about: "Turn long copies and fills that may call nothing into loops", counts: "Calls expanded",
        run: |cx| cx.lower(Candidates::INLINE_MEMORY, expand::expand_inline_memory) },
    Pass { name: "expand-fp", alias: None, from: None, input: Ir,
        about: "Give constrained float operations their place, rounding and exceptions", counts: "Operations expanded",
        run: |cx| cx.lower(Candidates::FLOATS, |module, body, _| expand::expand_floats(module, body)) },
    Pass { name: "atomic-expand", alias: None, from: None, input: Ir,
        about: "Turn atomics that are no instruction into loops and calls", counts: "Operations expanded",
        run: |cx| cx.lower(Candidates::ATOMICS, expand::expand_atomics) },
    Pass { name: "expand-shifts", alias: None, from: None, input: Ir,
        about: "Turn shifts by a variable into loops, where instructions shift by one bit", counts: "Shifts expanded",
        run: |cx| expand::expand_variable_shifts(cx.compilation.module, &mut cx.unit.body, cx.machine) },
    Pass { name: "keep-addresses", alias: None, from: None, input: Ir,
        about: "At -O0, store the addresses of variables that are not in the frame, for debuggers", counts: "Addresses stored",
        run: |cx| Ok(cx.keep_addresses()) },
    Pass { name: "isel", alias: Some("finalize-isel"), from: None, input: Selection,
        about: "Select instructions, a SelectionDAG for each block", counts: "Instructions selected",
        run: |cx| cx.select() },
    Pass { name: "block-freq", alias: Some("machine-block-freq"), from: None, input: Machine(Ssa),
        about: "Estimate how often each block runs", counts: "",
        run: |cx| cx.analysed(|_, f, analysis| { machine::estimate_frequencies(f, analysis); 0 }) },
    Pass { name: "zext-elim", alias: None, from: Some(O1), input: Machine(Ssa),
        about: "Drop zero extensions that narrow instructions have done", counts: "Extensions removed",
        run: |cx| cx.analysed(|m, f, _| machine::drop_zero_extensions(m, f)) },
    Pass { name: "machine-cse", alias: None, from: Some(O1), input: Machine(Ssa),
        about: "Reuse what a dominating block has computed", counts: "Instructions removed",
        run: |cx| cx.analysed(|m, f, analysis| machine::eliminate_common_subexpressions(m, f, analysis)) },
    Pass { name: "machinelicm", alias: Some("early-machinelicm"), from: Some(O1), input: Machine(Ssa),
        about: "Move invariant instructions out of loops", counts: "Instructions hoisted",
        run: |cx| cx.analysed(machine::hoist_loop_invariants) },
    Pass { name: "machine-sink", alias: None, from: Some(O1), input: Machine(Ssa),
        about: "Move instructions down to the paths that use them", counts: "Instructions moved or removed",
        run: |cx| cx.analysed(machine::sink_instructions) },
    Pass { name: "split-at-calls", alias: None, from: Some(O2), input: Machine(Ssa),
        about: "Leave values in place on the paths that make no call", counts: "Values split",
        run: |cx| cx.analysed(|_, f, analysis| machine::split_at_calls(f, analysis)) },
    Pass { name: CALLEE_CLOBBERS, alias: None, from: Some(O3), input: Machine(Ssa),
        about: "Keep values in the registers that a callee leaves alone", counts: "Calls that overwrite less",
        run: |cx| cx.narrow_clobbers() },
    Pass { name: "greedy", alias: Some("virtregrewriter"), from: None, input: Machine(Ssa),
        about: "Allocate registers", counts: "",
        run: |cx| cx.allocate() },
    Pass { name: "rename-registers", alias: None, from: Some(O2), input: Machine(Allocated),
        about: "Give the registers of short encodings to the busiest values", counts: "Registers renamed",
        run: |cx| cx.plain(machine::rename_registers) },
    Pass { name: "tidy-words", alias: None, from: Some(O1), input: Machine(Allocated),
        about: "Remove the needless copies, constants and tests of the words of register pairs", counts: "Instructions removed",
        run: |cx| cx.plain(machine::tidy_words) },
    Pass { name: "clear-upper-halves", alias: None, from: Some(O1), input: Machine(Allocated),
        about: "Zero the upper halves of wide vector registers before calls and returns", counts: "Instructions inserted",
        run: |cx| cx.plain(machine::clear_upper_halves) },
    Pass { name: "shrink-wrap", alias: None, from: Some(O1), input: Machine(Allocated),
        about: "Open the frame only on the paths that need it", counts: "Frames moved",
        run: |cx| Ok(frame::shrink_wrap(cx.machine, &mut cx.unit.function, &mut cx.unit.analysis)) },
    Pass { name: "prologepilog", alias: None, from: None, input: Machine(Allocated),
        about: "Lay out the frame, and write the prologue and epilogues", counts: "",
        run: |cx| frame::lower_frame(cx.machine, &mut cx.unit.function).map(|()| 0).map_err(Error::new) },
    Pass { name: "reuse-flags", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Remove comparisons whose flags are there already", counts: "Comparisons removed",
        run: |cx| cx.plain(machine::reuse_flags) },
    Pass { name: "stackify", alias: Some("x86-codegen"), from: None, input: Machine(Lowered),
        about: "Find each value's place on a stack of registers, such as the x87's", counts: "",
        run: |cx| machine::stackify(cx.machine, &mut cx.unit.function).map(|()| 0).map_err(Error::new) },
    Pass { name: "branch-folder", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Remove blocks that only jump", counts: "Blocks removed",
        run: |cx| cx.plain(machine::fold_branches) },
    Pass { name: "tail-merge", alias: None, from: Some(O2), input: Machine(Lowered),
        about: "Share the common ends of blocks", counts: "Instructions removed",
        run: |cx| cx.with_attributes(machine::merge_tails) },
    Pass { name: "block-placement", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Order blocks so that hot edges fall through", counts: "Blocks moved",
        run: |cx| cx.plain(|_, f| machine::place_blocks(f)) },
    Pass { name: "tailduplication", alias: None, from: Some(O2), input: Machine(Lowered),
        about: "Copy short blocks and computed gotos over the jumps to them", counts: "Blocks copied",
        run: |cx| cx.with_attributes(machine::duplicate_tails) },
    Pass { name: "fuse-accesses", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Join loads and stores into pairs, and with the steps of their bases", counts: "Instructions removed",
        run: |cx| cx.plain(machine::fuse_accesses) },
    Pass { name: "orient-branches", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Branch the likelier way where neither falls through", counts: "Branches turned",
        run: |cx| cx.plain(machine::orient_branches) },
    Pass { name: "post-RA-sched", alias: Some("postmisched"), from: Some(O2), input: Machine(Lowered),
        about: "Put other work between a load and its use", counts: "Instructions moved ahead",
        run: |cx| cx.plain(machine::schedule_loads) },
    Pass { name: "lower-accumulator", alias: None, from: None, input: Machine(Lowered),
        about: "Turn an accumulator machine's lifted instructions into real ones", counts: "Instructions left",
        run: |cx| cx.lower_accumulator() },
    Pass { name: "split-wide-registers", alias: None, from: None, input: Machine(Lowered),
        about: "Take and return the upper halves of vectors of 512 bits", counts: "Moves inserted",
        run: |cx| cx.plain(machine::split_wide_registers) },
    Pass { name: "branch-targets", alias: None, from: None, input: Machine(Lowered),
        about: "Mark where indirect jumps may land, under branch protection", counts: "Targets marked",
        run: |cx| cx.plain(frame::mark_branch_targets) },
    Pass { name: "delay-slot-filler", alias: None, from: Some(O1), input: Machine(Lowered),
        about: "Put work in the delay slots of jumps, in place of nops", counts: "Slots filled",
        run: |cx| cx.plain(machine::fill_delay_slots) },
    Pass { name: "cfi-fixup", alias: None, from: None, input: Machine(Lowered),
        about: "Keep the unwind table true for the final order of blocks", counts: "",
        run: |cx| cx.plain(|m, f| { frame::repair_unwind_state(m, f); 0 }) },
];

/// A pass, or a part of one that can be turned off.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassInfo {
    /// Its name in flags.
    pub name: &'static str,
    /// What it does, in a line.
    pub about: &'static str,
    /// Whether correct code can do without it.
    pub optional: bool,
}

/// The passes in the order in which they run, each followed by its optional parts.
#[doc(alias = "TargetPassConfig")]
pub fn passes() -> impl Iterator<Item = PassInfo> {
    PASSES.iter().flat_map(|pass| {
        let parts: Vec<_> = match pass.name {
            "isel" => dagsmith_dag::Optional::parts().map(|part| (part.name, part.about)).collect(),
            "greedy" => {
                dagsmith_regalloc::Parts::NAMES.iter().map(|part| (part.0, part.2)).collect()
            }
            _ => Vec::new(),
        };
        let own = PassInfo { name: pass.name, about: pass.about, optional: pass.from.is_some() };
        std::iter::once(own).chain(parts.into_iter().map(|(name, about)| PassInfo {
            name,
            about: about.trim_end_matches('.'),
            optional: true,
        }))
    })
}

/// The place in the table of the pass that `name` names.
pub(crate) fn position(name: &str) -> Result<usize> {
    PASSES.iter().position(|pass| pass.name == name || pass.alias == Some(name)).ok_or_else(|| {
        let names: Vec<_> = PASSES.iter().map(|pass| pass.name).collect();
        Error::new(format!("there is no pass `{name}`"))
            .with_note(format!("the passes are {}", names.join(", ")))
    })
}
