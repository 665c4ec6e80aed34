//! Gives fixed allocas their slots. Locals that are never alive together share one, which is known
//! as stack colouring.

use dagsmith_desc::Machine;
use dagsmith_ir::{self as ir, Block, Body, CastOp, Intrinsic, Module, Op};
use dagsmith_mir::{FrameInfo, SlotId, SlotKind};

use super::info::FunctionLoweringInfo;
use super::stack_protector::StackProtector;
use super::{bytes_of, refill};

/// Only this many of the largest locals may share, so that a set of them is one word.
const MAX_SHARED: usize = 64;
/// A flow that has reached no fixed point after this many sweeps is given up.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy)]
struct Local {
    alloca: ir::Value,
    size: u64,
    align: u32,
    kind: SlotKind,
}

/// The start or the end of a local's lifetime.
#[derive(Clone, Copy)]
struct Marker {
    block: u32,
    alloca: ir::Value,
    starts: bool,
}

/// The buffers for finding which locals are alive together.
#[derive(Default)]
pub(crate) struct Lifetimes {
    locals: Vec<Local>,
    /// In reverse post-order.
    markers: Vec<Marker>,
    /// For each value, its bit in a set of locals; zero for none.
    bits: Vec<u64>,
    /// For each block, the locals that may be alive at its end.
    alive: Vec<u64>,
}

/// Lays out the locals of one function.
#[doc(alias = "StackColoring")]
pub(crate) struct SlotAssigner<'a> {
    pub module: &'a Module,
    pub body: &'a Body,
    pub machine: &'a Machine,
    pub info: &'a FunctionLoweringInfo,
    /// Whether locals may share slots.
    pub shares: bool,
}

impl SlotAssigner<'_> {
    /// Adds the slots to `frame`, tells `place` the slot of each `alloca`, and gives the canary's.
    pub fn assign(
        &self,
        lifetimes: &mut Lifetimes,
        frame: &mut FrameInfo,
        mut place: impl FnMut(ir::Value, SlotId),
    ) -> Option<SlotId> {
        let protector = StackProtector::new(self.module, self.body);
        self.find_locals(&protector, &mut lifetimes.locals);
        let has_buffers = lifetimes.locals.iter().any(|local| local.kind == SlotKind::Buffer);
        let size = self.machine.pointer().bytes();
        let canary = protector
            .needs_canary(has_buffers)
            .then(|| frame.new_slot(size.into(), size, SlotKind::Canary));
        let may_share = self.shares
            && self.info.has_lifetimes
            && !self.info.calls_setjmp
            && lifetimes.locals.len() > 1;
        let overlaps = if may_share { self.find_overlaps(lifetimes) } else { None };
        // Each slot that may be shared, with the set of its locals.
        let mut shared = Vec::<(SlotId, u64)>::new();
        for local in &lifetimes.locals {
            let bit = if overlaps.is_some() { lifetimes.bits[local.alloca.index()] } else { 0 };
            let others = overlaps
                .as_ref()
                .filter(|_| bit != 0)
                .map_or(u64::MAX, |sets| sets[bit.ilog2() as usize]);
            let is_free = |entry: &&mut (SlotId, u64)| {
                entry.1 & others == 0 && frame.slots[entry.0.index()].kind == local.kind
            };
            let slot = if let Some((slot, members)) = shared.iter_mut().find(is_free) {
                let align = &mut frame.slots[slot.index()].align;
                *members |= bit;
                *align = local.align.max(*align);
                *slot
            } else {
                let slot = frame.new_slot(local.size, local.align, local.kind);
                shared.extend((bit != 0).then_some((slot, bit)));
                slot
            };
            place(local.alloca, slot);
        }
        canary
    }

    fn find_locals(&self, protector: &StackProtector, locals: &mut Vec<Local>) {
        let body = self.body;
        let types = self.module.types();
        locals.clear();
        for &alloca in body.insts(Block::ENTRY) {
            let Some(Op::Alloca { ty, align }) = body.op(alloca) else { continue };
            if let Some(count) = body
                .as_uint(body.operands(alloca)[0])
                .filter(|_| self.info.is_used(alloca) && fits_frame(self.machine, bytes_of(align)))
            {
                let size = types.size_of(ty).saturating_mul(count).clamp(1, 1 << 62);
                let align =
                    (self.machine.target().hooks.local_align)(self.machine, size, bytes_of(align))
                        .max(self.machine.least_alignment());
                let is_buffer = protector.is_buffer(ty, count);
                locals.push(Local {
                    alloca,
                    size,
                    align,
                    kind: if is_buffer { SlotKind::Buffer } else { SlotKind::Local },
                });
            }
        }
    }

    /// Sorts the locals, largest first, and gives each that may share a bit, and the set of those
    /// that it may be alive with. `None` if the markers do not tell.
    fn find_overlaps(&self, lifetimes: &mut Lifetimes) -> Option<[u64; MAX_SHARED]> {
        let body = self.body;
        let cfg = &self.info.cfg;
        let Lifetimes { locals, markers, bits, alive } = lifetimes;
        self.find_markers(markers)?;
        refill(bits, body.value_count(), 0);
        for marker in markers.iter().filter(|marker| marker.starts) {
            bits[marker.alloca.index()] = u64::MAX;
        }
        locals.sort_by_key(|local| std::cmp::Reverse(local.size));
        let started: Vec<_> = locals
            .iter()
            .filter(|local| bits[local.alloca.index()] != 0)
            .take(MAX_SHARED)
            .collect();
        for marker in markers.iter() {
            bits[marker.alloca.index()] = 0;
        }
        for (local, index) in started.iter().zip(0..) {
            bits[local.alloca.index()] = 1 << index;
        }

        refill(alive, body.block_count(), 0);
        let mut overlaps = [0; MAX_SHARED];
        for _ in 0..MAX_SWEEPS {
            let mut changed = false;
            let mut markers = markers.iter().peekable();
            for &block in cfg.reverse_post_order() {
                let mut set =
                    cfg.predecessors(block).iter().fold(0, |set, &from| set | alive[from as usize]);
                while let Some(marker) = markers.next_if(|marker| marker.block == block) {
                    let bit = bits[marker.alloca.index()];
                    set = if marker.starts { set | bit } else { set & !bit };
                    if marker.starts && bit != 0 {
                        overlaps[bit.ilog2() as usize] |= set;
                    }
                }
                changed |= std::mem::replace(&mut alive[block as usize], set) != set;
            }
            if !changed {
                let mutual = |index: usize| {
                    (0..started.len()).fold(overlaps[index], |set, other| {
                        set | (overlaps[other] >> index & 1) << other
                    })
                };
                return Some(std::array::from_fn(mutual));
            }
        }
        None
    }

    fn find_markers(&self, markers: &mut Vec<Marker>) -> Option<()> {
        let body = self.body;
        markers.clear();
        for &block in self.info.cfg.reverse_post_order() {
            for (mut alloca, starts) in body
                .insts(Block::from_index(block as usize))
                .iter()
                .filter_map(|&inst| as_marker(self.module, body, inst))
            {
                // Typed pointers reach a marker through a cast, or as the address of the first byte.
                let is_same_address = match body.op(alloca) {
                    Some(Op::GetElementPtr { .. }) => {
                        body.gep_offset(self.module.types(), alloca) == Some(0)
                    }
                    op => op == Some(Op::Cast(CastOp::Bitcast)),
                };
                if is_same_address {
                    alloca = body.operands(alloca)[0];
                }
                matches!(body.op(alloca), Some(Op::Alloca { .. })).then_some(())?;
                markers.push(Marker { block, alloca, starts });
            }
        }
        Some(())
    }
}

/// The address that a lifetime marker is about, and whether the lifetime starts.
pub(super) fn as_marker(
    module: &Module,
    body: &Body,
    inst: ir::Value,
) -> Option<(ir::Value, bool)> {
    let call = body.call(inst)?;
    match call.intrinsic(module)? {
        Intrinsic::LifetimeStart => Some((call.args[0], true)),
        Intrinsic::LifetimeEnd => Some((call.args[0], false)),
        _ => None,
    }
}

/// Whether a local with this alignment can have a slot. To realign a frame takes a second pointer
/// into it, so a machine that cannot address its stack pointer allocates such a local at run time.
#[inline]
pub(crate) fn fits_frame(machine: &Machine, align: u32) -> bool {
    machine.target().hooks.addresses_stack_pointer || align <= machine.abi().c.stack_align
}
