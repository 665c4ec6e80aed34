//! Puts the blocks of callees in the place of their calls.
//!
//! A call's block is cut in two. The call itself becomes the phi of the returned values, at the start
//! of the second half, so none of its uses has to change.
//!
//! Under an `invoke`, whatever unwinds out of the callee must reach the caller's landing pad. So the
//! callee's calls become invokes, its own pads also catch what the caller's does, and its `resume`
//! jumps to just after the caller's `landingpad`.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Site;
use crate::body::{Copier, Purpose};
use crate::optimize::Context;
use crate::optimize::analysis::{first_after_phis, incoming};
use crate::optimize::edit::{edges, intrinsic_call, transfer_call};
use crate::{Align, Block, Body, FnFlags, Op, ParamFlags, TailKind, Type, Value};

struct Splicer<'a> {
    cx: Context<'a>,
    body: &'a mut Body,
    /// The callees' locals, which go to the start of the caller.
    allocas: Vec<Value>,
    /// For a landing pad, the block with all that followed its `landingpad`.
    handlers: FxHashMap<Block, Block>,
}

/// Where an invoke leads.
struct Unwinding {
    normal: Block,
    pad: Block,
    /// What the pad's phis have on the invoke's edge.
    values: SmallVec<[Value; 4]>,
}

pub(super) fn all(cx: Context, body: &mut Body, sites: &[Site]) {
    let added: usize = sites.iter().map(|site| site.callee.value_count()).sum();
    body.nodes.reserve(added + added / 2);
    body.operands.reserve(3 * added);
    let mut splicer = Splicer { cx, body, allocas: Vec::new(), handlers: FxHashMap::default() };
    for site in sites.iter().filter(|site| site.profile.resumes) {
        if let Some(pad) = site.landing_pad(splicer.body) {
            splicer.split_pad(pad);
        }
    }
    let by_call: FxHashMap<Value, &Site> = sites.iter().map(|site| (site.call, site)).collect();
    let mut hosts: Vec<Block> =
        sites.iter().map(|site| splicer.body.node(site.call).block).collect();
    hosts.sort_unstable();
    hosts.dedup();
    let old_blocks = splicer.body.blocks();
    let mut last_parts: Vec<Block> = splicer.body.blocks().collect();
    for block in hosts {
        let mut part = block;
        for inst in std::mem::take(&mut splicer.body.blocks[block.index()].insts) {
            match by_call.get(&inst) {
                Some(site) => part = splicer.splice(site, block, part),
                None => splicer.body.append(part, inst),
            }
        }
        last_parts[block.index()] = part;
    }
    let Splicer { allocas, .. } = splicer;
    edges::rename_sources(body, old_blocks, |from| {
        last_parts.get(from.index()).copied().unwrap_or(from)
    });
    for &alloca in &allocas {
        body.nodes[alloca.index()].block = Block::ENTRY;
    }
    body.blocks[0].insts.splice(0..0, allocas);
}

impl Splicer<'_> {
    /// Leaves in `pad` only copies of its phis and its `landingpad`. The old ones become the phis of
    /// the block that follows.
    fn split_pad(&mut self, pad: Block) {
        if self.handlers.contains_key(&pad) {
            return;
        }
        let body = &mut *self.body;
        let handler = body.add_block();
        self.handlers.insert(pad, handler);
        let count = body.phis(pad).len() + 1;
        let insts = std::mem::take(&mut body.blocks[pad.index()].insts);
        body.move_debug_records(insts[count - 1], insts[count]);
        for &inst in &insts[..count] {
            let copy = body.duplicate(inst);
            body.append(pad, copy);
            edges::make_phi(body, inst, &[copy], &[pad]);
        }
        for inst in insts {
            body.append(handler, inst);
        }
        edges::append_jump(body, pad, handler);
        let successors = edges::distinct_targets(body, body.terminator(handler));
        edges::rename_sources(body, successors.into_iter(), |from| {
            if from == pad { handler } else { from }
        });
    }

    fn append(&mut self, block: Block, inst: Value, site: &Site) -> Value {
        self.body.copy_place(inst, site.call);
        self.body.append(block, inst);
        inst
    }

    /// Inlines `site`, which was in `host`, at the end of `part`. Gives the block that follows it.
    fn splice(&mut self, site: &Site, host: Block, part: Block) -> Block {
        let module = self.cx.module;
        let unwinding = self.take_unwind_edge(site, host);
        let saved_stack = site.profile.has_dynamic_allocas.then(|| {
            let save =
                intrinsic_call(module, self.body, "llvm.stacksave.p0".into(), Type::PTR, &[]);
            self.append(part, save, site)
        });
        let first_local = self.allocas.len();
        let args = self.arguments(site, part);

        let entry = Block::from_index(self.body.block_count());
        let location =
            self.body.debug_loc(site.call).and_then(|it| module.raw_location(self.body, it));
        let purpose = Purpose::Inlining(location.and_then(|it| self.body.add_location(it)));
        let order: Vec<Block> = site.callee.blocks().collect();
        Copier::copy(module, site.callee, &order, &args, purpose, self.body);
        let first_copy = self.allocas.len();
        self.take_allocas(entry);
        let unmarked = self.unmarked(entry, first_copy);
        for &local in &unmarked {
            self.mark(site, part, "start", local);
        }
        let jump = edges::append_jump(self.body, part, entry);
        self.body.copy_place(jump, site.call);
        self.body.move_debug_records(site.call, jump);
        self.adapt_calls(entry, unwinding.as_ref());

        let after = self.body.add_block();
        self.join_exits(site, entry, after, unwinding.as_ref());
        let copies: SmallVec<[Value; 2]> = self.allocas[first_local..first_copy].into();
        for local in unmarked.into_iter().chain(copies) {
            self.mark(site, after, "end", local);
        }
        if let Some(saved) = saved_stack {
            let restore = intrinsic_call(
                module,
                self.body,
                "llvm.stackrestore.p0".into(),
                Type::VOID,
                &[saved],
            );
            self.append(after, restore, site);
        }
        if let Some(Unwinding { normal, .. }) = unwinding {
            edges::append_jump(self.body, after, normal);
        }
        after
    }

    fn take_unwind_edge(&mut self, site: &Site, host: Block) -> Option<Unwinding> {
        let &[normal, pad] = self.body.targets(site.call) else { return None };
        let phis = edges::phis_of(self.body, pad);
        let values = phis.iter().map(|&phi| incoming(self.body, phi, host)).collect();
        for phi in phis {
            self.body.retain_incoming(phi, |_, from| from != host);
        }
        Some(Unwinding { normal, pad, values })
    }

    /// The values for the callee's parameters. It gets a copy of what is passed `byval`.
    fn arguments(&mut self, site: &Site, part: Block) -> Vec<Value> {
        let module = self.cx.module;
        let call = self.body.call(site.call).expect("it is a call");
        let mut args = call.args.to_vec();
        let attrs: Vec<_> =
            (0..site.callee.args().len()).map(|it| call.arg_attrs(module, it)).collect();
        for (index, attrs) in attrs.into_iter().enumerate() {
            let Some(ty) = attrs.ty.filter(|_| attrs.has(ParamFlags::BYVAL)) else { continue };
            let declared = module.function(site.callee.function()).params[index].align;
            let align =
                module.types().align_of(ty).max(attrs.align.max(declared).unwrap_or(Align::ONE));
            let one = self.body.const_int(Type::I32, 1);
            let copy = self.body.create(Op::Alloca { ty, align }, Type::PTR, &[one], &[]);
            self.allocas.push(copy);
            self.mark(site, part, "start", copy);
            let size = self
                .body
                .const_int(module.types().pointer_int(), module.types().size_of(ty) as i64);
            let transfer = transfer_call(module, self.body, "memcpy", [copy, args[index], size]);
            self.body.arg_attrs_mut(transfer)[0].align = Some(align);
            self.body.arg_attrs_mut(transfer)[1].align = attrs.align;
            self.append(part, transfer, site);
            args[index] = copy;
        }
        args
    }

    /// Moves the locals of fixed size out of the callee's `entry`.
    fn take_allocas(&mut self, entry: Block) {
        let body = &mut *self.body;
        let is_fixed = |&inst: &Value| {
            matches!(body.op(inst), Some(Op::Alloca { .. }))
                && body.as_uint(body.operands(inst)[0]).is_some()
        };
        let (allocas, rest): (Vec<Value>, Vec<Value>) =
            body.insts(entry).iter().partition(|it| is_fixed(it));
        if !allocas.is_empty() {
            body.set_insts(entry, &rest);
            for &alloca in &allocas {
                body.set_debug_loc(alloca, None);
            }
            self.allocas.extend(allocas);
        }
    }

    fn blocks_from(&self, entry: Block) -> impl Iterator<Item = Block> + Clone + use<> {
        (entry.index()..self.body.block_count()).map(Block::from_index)
    }

    /// The callee's locals that have no lifetime. They get that of the call, so that slots can be shared.
    fn unmarked(&self, entry: Block, first: usize) -> Vec<Value> {
        let insts = self
            .blocks_from(entry)
            .take_while(|_| first < self.allocas.len())
            .flat_map(|it| self.body.insts(it));
        let markers = insts.filter(|&&inst| self.cx.is_lifetime_marker(self.body, inst));
        let marked: FxHashSet<Value> =
            markers.map(|&marker| self.body.operands(marker)[0]).collect();
        self.allocas[first..].iter().copied().filter(|local| !marked.contains(local)).collect()
    }

    fn mark(&mut self, site: &Site, block: Block, which: &str, local: Value) {
        let name = format!("llvm.lifetime.{which}.p0");
        let marker = intrinsic_call(self.cx.module, self.body, name, Type::VOID, &[local]);
        self.append(block, marker, site);
    }

    /// The callee's calls may now reach the caller's frame, and unwind to its landing pad.
    fn adapt_calls(&mut self, entry: Block, unwinding: Option<&Unwinding>) {
        let cx = self.cx;
        let blocks = self.blocks_from(entry);
        let body = &mut *self.body;
        let mut last_parts = FxHashMap::default();
        for block in blocks.clone() {
            let mut part = block;
            for inst in std::mem::take(&mut body.blocks[block.index()].insts) {
                body.append(part, inst);
                if body.is(inst, Op::Call) && body.call_info_mut(inst).tail == TailKind::Tail {
                    body.call_info_mut(inst).tail = TailKind::None;
                }
                let Some(Unwinding { pad, values, .. }) = unwinding else { continue };
                let may_unwind = |call| !cx.effects(body, &call).flags.contains(FnFlags::NOUNWIND);
                match body.op(inst) {
                    Some(Op::Call) if body.call(inst).is_some_and(may_unwind) => {
                        let next = body.add_block();
                        body.set_op(inst, Op::Invoke);
                        body.set_flags(inst, crate::Flags::empty());
                        body.call_info_mut(inst).tail = TailKind::None;
                        body.set_targets(inst, &[next, *pad]);
                        for (phi, &value) in edges::phis_of(body, *pad).into_iter().zip(values) {
                            body.add_incoming(phi, value, part);
                        }
                        part = next;
                        last_parts.insert(block, part);
                    }
                    Some(Op::LandingPad { cleanup }) => {
                        let outer = first_after_phis(body, *pad);
                        let cleanup =
                            cleanup || body.op(outer) == Some(Op::LandingPad { cleanup: true });
                        body.set_op(inst, Op::LandingPad { cleanup });
                        body.set_operands(
                            inst,
                            &[body.operands(inst), body.operands(outer)].concat(),
                        );
                    }
                    _ => {}
                }
            }
        }
        if !last_parts.is_empty() {
            edges::rename_sources(body, blocks, |from| {
                last_parts.get(&from).copied().unwrap_or(from)
            });
        }
    }

    /// Leads the callee's `ret`s to `after`, and its `resume`s to the caller's handler.
    fn join_exits(
        &mut self,
        site: &Site,
        entry: Block,
        after: Block,
        unwinding: Option<&Unwinding>,
    ) {
        let mut results = Vec::new();
        let mut sources = Vec::new();
        for block in self.blocks_from(entry).take_while(|&block| block != after) {
            let body = &mut *self.body;
            let exit = body.terminator(block);
            let result = body.operands(exit).first().copied();
            match (body.op(exit), unwinding) {
                (Some(Op::Ret), _) => {
                    results.extend(result);
                    sources.push(block);
                    edges::make_jump(body, exit, after);
                }
                (Some(Op::Resume), Some(Unwinding { pad, values, .. })) => {
                    let handler = self.handlers[pad];
                    for (phi, value) in edges::phis_of(body, handler)
                        .into_iter()
                        .zip(values.iter().copied().chain(result))
                    {
                        body.add_incoming(phi, value, block);
                    }
                    edges::make_jump(body, exit, handler);
                }
                _ => {}
            }
        }
        if self.body.ty(site.call) == Type::VOID {
            self.body.nodes[site.call.index()].block = Block::NONE;
        } else {
            edges::make_phi(self.body, site.call, &results, &sources);
            self.body.append(after, site.call);
        }
    }
}
