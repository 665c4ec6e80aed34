//! The literal pools of a compiled function.
//!
//! # The problem
//!
//! A load from a pool reaches only so far, perhaps in one direction. A long function therefore needs
//! pools in its midst, the *islands*. But islands push branches out of range, a longer branch moves
//! the loads, and a far jump may need a literal of its own.
//!
//! # The idea
//!
//! Islands are planned for the worst case, so that no layout can undo them.
//!
//! 1. The function is written once without pools. This *survey* notes each *point* at which an island
//!    could stand, and its offset if every branch and all padding grow as far as they can.
//! 2. [`plan`] chooses the points in one pass over those offsets.
//! 3. The function is written with its islands, for an object and for assembly alike.
//!
//! If a branch then needs a far jump, that is one of the emitter's rounds, and the next starts at 1.
//!
//! ```text
//!     ldr  r0, 1f
//!     …
//!     jmp  2f          only where control would fall into the island
//! 1:  .long 0x12345678
//! 2:
//! ```

mod plan;
mod reach;

use dagsmith_desc::{BlockId, Effects, Generic, Machine, Operand, SymbolId};
use dagsmith_ir::{Error, Result};
use dagsmith_mir::MachineInst;
pub(super) use plan::Plan;
use plan::{Limits, Load, Point};
use reach::Reach;
use rustc_hash::FxHashMap;

use super::printer::AsmPrinter;
use super::{FunctionContext, Listed};
use crate::binary::Assembler;
use crate::streamer::Streamer;
use crate::symbol::Value;

/// What one pass over a function does at each point.
pub(super) enum Pools<'a> {
    Survey(&'a mut Vec<Point>),
    Write(Islands<'a>),
}

/// A plan, and how much of it has been written.
pub(super) struct Islands<'a> {
    plan: &'a Plan,
    next_point: usize,
    next_island: usize,
    /// The label of each entry.
    labels: Vec<SymbolId>,
    /// Symbols that stand in an island for what a later request will name, and that request.
    placeholders: Vec<(SymbolId, usize)>,
}

impl<'a> Pools<'a> {
    pub fn write(plan: &'a Plan) -> Self {
        let labels = Vec::new();
        Pools::Write(Islands {
            plan,
            next_point: 0,
            next_island: 0,
            labels,
            placeholders: Vec::new(),
        })
    }
}

impl<S: Streamer> AsmPrinter<'_, S> {
    /// The point before the function.
    #[cold]
    pub(super) fn begin_pools(&mut self) {
        if let Some(Pools::Write(islands)) = &mut self.pools {
            let plan = islands.plan;
            islands.labels = plan.entries.iter().map(|_| self.out.new_label()).collect();
            let labels = plan.entry_of_load.iter().map(|&entry| islands.labels[entry]);
            self.out.literals().planned_labels = labels.collect();
            // In assembly too, the padding must not depend on the functions before this one.
            self.out.align(plan.align);
        }
        self.point(false);
    }

    /// The point after the function.
    #[cold]
    pub(super) fn end_pools(&mut self) {
        self.point(false);
        match self.pools.take() {
            // One more bookmark shows how long the jump round an island is.
            Some(Pools::Survey(_)) => {
                self.jump_round(|_| {});
                self.out.bookmark();
            }
            Some(Pools::Write(islands)) => {
                for (symbol, request) in islands.placeholders {
                    let value = self.out.literals().requests[request].value;
                    self.out.equate(symbol, value);
                }
            }
            None => {}
        }
    }

    /// The point between two blocks, after `last`.
    #[cold]
    pub(super) fn point_after_block(&mut self, last: Option<&MachineInst>) {
        let leaves = |inst: &MachineInst| {
            inst.has(Effects::JUMP | Effects::INDIRECT | Effects::RETURN)
                || inst.desc.generic == Some(Generic::Unreachable)
        };
        self.point(!last.is_some_and(leaves));
    }

    /// The point between `before` and `inst`, unless they belong together.
    #[cold]
    pub(super) fn point_between(&mut self, before: &MachineInst, inst: &MachineInst) {
        // An unwind rule must follow its instruction at once.
        let has_bytes = matches!(inst.desc.generic, None | Some(Generic::InlineAsm));
        if has_bytes
            && self.delayed.is_empty()
            && !before.has(Effects::JUMP | Effects::INDIRECT | Effects::RETURN)
        {
            self.point(true);
        }
    }

    fn point(&mut self, falls_through: bool) {
        match &mut self.pools {
            Some(Pools::Survey(points)) => {
                let first_load = self.out.literals().requests.len();
                points.push(Point { offset: 0, falls_through, first_load });
                self.out.bookmark();
            }
            Some(Pools::Write(islands)) => {
                let point = islands.next_point;
                islands.next_point += 1;
                if islands.plan.islands.get(islands.next_island).is_some_and(|it| it.point == point)
                {
                    self.begin_entry(Listed::Directives);
                    match falls_through {
                        true => self.jump_round(Self::write_island),
                        false => self.write_island(),
                    }
                }
            }
            None => {}
        }
    }

    /// Writes `data`, with a jump from before it to after it.
    pub(super) fn jump_round(&mut self, data: impl FnOnce(&mut Self)) {
        let after = self.out.new_label();
        let requests = self.out.literals().requests.len();
        let jump = self.context.machine.target().frame.jump;
        self.aim(jump, &[Operand::Block(BlockId::default())], after);
        if self.out.literals().requests.len() != requests {
            self.out.fail(
                Error::new("the frame's `jump` leads round literal pools, so it cannot read one")
                    .with_note("make it a near jump, and give the other to `far_jump`"),
            );
        }
        data(self);
        self.out.place(after);
    }

    fn write_island(&mut self) {
        let Some(Pools::Write(islands)) = &mut self.pools else { return };
        let plan = islands.plan;
        let island = &plan.islands[islands.next_island];
        islands.next_island += 1;
        let mut aligned = 1;
        for &index in &island.entries {
            let entry = &plan.entries[index];
            if entry.align > aligned {
                self.out.align(entry.align);
            }
            let requested = self.out.literals().requests.get(entry.load).map(|it| it.value);
            let value = entry.value.or(requested).unwrap_or_else(|| {
                let symbol = self.out.new_label();
                islands.placeholders.push((symbol, entry.load));
                symbol.into()
            });
            self.out.place(islands.labels[index]);
            self.out.value(value, entry.bytes);
            aligned = entry.bytes.into();
        }
        let code_align = code_alignment(self.context.machine);
        if code_align > aligned {
            self.out.align(code_align);
        }
    }
}

/// What an instruction must be aligned to. Past a word, a function's alignment is only for speed.
fn code_alignment(machine: &Machine) -> u64 {
    (machine.target().hooks.function_align)(machine).min(machine.word().bytes().max(4)).into()
}

/// Plans the pools of the function that `assembler` has just surveyed.
pub(super) fn plan_pools(
    context: FunctionContext,
    assembler: &mut Assembler,
    mut points: Vec<Point>,
) -> Result<Plan> {
    let machine = context.machine;
    assembler.check()?;
    let offsets = assembler.largest_offsets(machine);
    // Padding follows a pool that stands before the function.
    for (point, offset) in points.iter_mut().zip(&offsets).skip(1) {
        point.offset = offset + assembler.first_alignment();
    }
    let jump = offsets[points.len()] - offsets[points.len() - 1];

    // Only the function's own symbols have the same number in every pass.
    let own = context.function.symbols.len() + context.function.blocks.len();
    let is_lasting = |value: &Value| value.plus.is_none_or(|symbol| symbol.index() < own);
    let requests = std::mem::take(&mut assembler.literals().requests);
    let mut loads = Vec::new();
    let mut by_label = FxHashMap::default();
    for request in requests {
        by_label.insert(request.label, loads.len());
        let value = Some(request.value).filter(is_lasting);
        let bytes = request.bytes;
        loads.push(Load { value, bytes, align: bytes.into(), reach: Reach::ANY });
    }
    let mut reaches = FxHashMap::default();
    for (label, kind) in assembler.distances() {
        let Some(&index) = by_label.get(&label) else { continue };
        let load = &mut loads[index];
        load.align = load.align.max(1 << kind.scale);
        let known = reaches.entry((std::ptr::from_ref(kind), load.align));
        load.reach = load.reach.and(*known.or_insert_with(|| Reach::of(kind, load.align)));
    }
    // The jump round an island may have to wait for late results.
    let nops = u64::from(machine.longest_delay()) * machine.slot_bytes() as u64;
    let limits = Limits {
        overhead: jump + nops + code_alignment(machine),
        jump_reach: machine.target().frame.jump_reach.max(0) as u64,
    };
    Plan::new(&points, &loads, limits)
}
