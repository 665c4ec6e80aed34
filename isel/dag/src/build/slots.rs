//! Gives fixed allocas their slots, which those that are never alive together share, and decides
//! whether the frame needs a canary.

use dagsmith_ir::{self as ir, Block, CastOp, FnFlags, Intrinsic, Op, Type, TypeKind};
use dagsmith_mir::{SlotId, SlotKind};

use super::memory::bytes_of;
use super::values::Storage;
use super::{DagBuilder, refill};
use crate::Optional;

/// Only this many of the largest locals may share, so that a set of them is one word.
const MAX_SHARED: usize = 64;
/// A flow that has not settled after this many sweeps is given up.
const MAX_SWEEPS: usize = 8;
/// Under plain `ssp`, smaller arrays need no canary unless an attribute says otherwise.
const BUFFER_BYTES: u64 = 8;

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
pub(super) struct Lifetimes {
    locals: Vec<Local>,
    /// In reverse post-order.
    markers: Vec<Marker>,
    /// For each value, its bit in a set of locals; zero for none.
    bits: Vec<u64>,
    /// For each block, the locals that may be alive at its end.
    alive: Vec<u64>,
}

impl DagBuilder<'_> {
    pub(super) fn assign_slots(&mut self) {
        let mut lifetimes = std::mem::take(&mut self.tables.lifetimes);
        self.find_locals(&mut lifetimes.locals);
        if self.needs_canary(&lifetimes.locals) {
            let size = self.pointer.bytes();
            self.incoming.canary =
                Some(self.cx.function.frame.new_slot(size.into(), size, SlotKind::Canary));
        }
        let plan = &self.tables.plan;
        let may_share = self.is_on(Optional::SHARE_SLOTS)
            && plan.has_lifetimes
            && !plan.calls_setjmp
            && lifetimes.locals.len() > 1;
        let overlaps = if may_share { self.find_overlaps(&mut lifetimes) } else { None };
        // Each slot that may be shared, with the set of its locals.
        let mut shared = Vec::<(SlotId, u64)>::new();
        for local in &lifetimes.locals {
            let frame = &mut self.cx.function.frame;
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
                (*members, *align) = (*members | bit, local.align.max(*align));
                *slot
            } else {
                let slot = frame.new_slot(local.size, local.align, local.kind);
                shared.extend((bit != 0).then_some((slot, bit)));
                slot
            };
            self.tables.homes[local.alloca.index()].storage = Storage::Address(slot);
        }
        self.tables.lifetimes = lifetimes;
    }

    fn find_locals(&mut self, locals: &mut Vec<Local>) {
        let (body, types) = (self.body, self.module.types());
        let is_protected = self
            .module
            .attrs(self.function().attrs)
            .has(FnFlags::SSP | FnFlags::SSP_STRONG | FnFlags::SSP_REQ);
        locals.clear();
        for &alloca in body.insts(Block::ENTRY) {
            let Some(Op::Alloca { ty, align }) = body.op(alloca) else { continue };
            if let Some(count) =
                body.as_uint(body.operands(alloca)[0]).filter(|_| self.tables.plan.is_used(alloca))
            {
                let size = types.size_of(ty).saturating_mul(count).clamp(1, 1 << 62);
                let align =
                    (self.machine.target().hooks.local_align)(self.machine, size, bytes_of(align));
                let is_buffer = is_protected && (count != 1 || self.holds_array(ty, &|_| true));
                locals.push(Local {
                    alloca,
                    size,
                    align,
                    kind: if is_buffer { SlotKind::Buffer } else { SlotKind::Local },
                });
            }
        }
    }

    /// Whether `ty` is, or has as a field, an array that `counts`.
    fn holds_array(&self, ty: Type, counts: &dyn Fn(Type) -> bool) -> bool {
        match self.module.types().kind(ty) {
            TypeKind::Array { .. } => counts(ty),
            TypeKind::Struct(record) => {
                record.fields.iter().any(|&field| self.holds_array(field, counts))
            }
            _ => false,
        }
    }

    fn needs_canary(&self, locals: &[Local]) -> bool {
        let (body, types, attrs) =
            (self.body, self.module.types(), self.module.attrs(self.function().attrs));
        if attrs.has(FnFlags::NAKED) || !attrs.has(FnFlags::SSP | FnFlags::SSP_STRONG) {
            return attrs.has(FnFlags::SSP_REQ) && !attrs.has(FnFlags::NAKED);
        }
        let least = attrs
            .string("stack-protector-buffer-size")
            .and_then(|size| size.parse().ok())
            .unwrap_or(BUFFER_BYTES);
        let is_text = |ty| types.element(ty, 0) == Some(Type::I8) && types.size_of(ty) >= least;
        let is_exposed = |inst| match body.op(inst) {
            Some(Op::Alloca { ty, .. }) => {
                body.as_uint(body.operands(inst)[0]).is_none_or(|count| count >= least)
                    || self.holds_array(ty, &is_text)
            }
            _ => attrs.has(FnFlags::SSP_STRONG) && self.takes_address(inst),
        };
        attrs.has(FnFlags::SSP_REQ)
            || attrs.has(FnFlags::SSP_STRONG)
                && locals.iter().any(|local| local.kind == SlotKind::Buffer)
            || body.all_insts().any(is_exposed)
    }

    /// Whether `inst` does more with the address of a local than read or write there.
    fn takes_address(&self, inst: ir::Value) -> bool {
        let body = self.body;
        let operands = match body.op(inst) {
            Some(Op::Load(_)) => &[],
            Some(Op::Store(_)) => &body.operands(inst)[..1],
            _ if self.as_marker(inst).is_some() => &[],
            _ => body.operands(inst),
        };
        operands.iter().any(|&operand| matches!(body.op(operand), Some(Op::Alloca { .. })))
    }

    /// The address that a lifetime marker is about, and whether the lifetime starts.
    fn as_marker(&self, inst: ir::Value) -> Option<(ir::Value, bool)> {
        let call = self.body.call(inst)?;
        match call.intrinsic(self.module)? {
            Intrinsic::LifetimeStart => Some((call.args[0], true)),
            Intrinsic::LifetimeEnd => Some((call.args[0], false)),
            _ => None,
        }
    }

    /// Sorts the locals, largest first, and gives each that may share a bit, and the set of those
    /// that it may be alive with. `None` if the markers do not tell.
    fn find_overlaps(&self, lifetimes: &mut Lifetimes) -> Option<[u64; MAX_SHARED]> {
        let (body, cfg) = (self.body, &self.tables.plan.cfg);
        let Lifetimes { locals, markers, bits, alive } = lifetimes;
        self.find_markers(markers)?;
        refill(bits, body.value_count(), 0);
        markers
            .iter()
            .filter(|marker| marker.starts)
            .for_each(|marker| bits[marker.alloca.index()] = u64::MAX);
        locals.sort_by_key(|local| std::cmp::Reverse(local.size));
        let started: Vec<_> = locals
            .iter()
            .filter(|local| bits[local.alloca.index()] != 0)
            .take(MAX_SHARED)
            .collect();
        markers.iter().for_each(|marker| bits[marker.alloca.index()] = 0);
        started.iter().zip(0..).for_each(|(local, index)| bits[local.alloca.index()] = 1 << index);

        refill(alive, body.block_count(), 0);
        let mut overlaps = [0; MAX_SHARED];
        for _ in 0..MAX_SWEEPS {
            let (mut changed, mut markers) = (false, markers.iter().peekable());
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
        for &block in self.tables.plan.cfg.reverse_post_order() {
            for (mut alloca, starts) in body
                .insts(Block::from_index(block as usize))
                .iter()
                .filter_map(|&inst| self.as_marker(inst))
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
