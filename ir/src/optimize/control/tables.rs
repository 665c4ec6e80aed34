//! Replaces a switch that only chooses constants for phis by loads from tables.

use crate::optimize::Context;
use crate::optimize::analysis::{Flow, incoming};
use crate::optimize::edit::{edges, insert_at_end, records};
use crate::{
    BinaryOp, Block, Body, CastOp, Constant, ConstantKind, FnFlags, IntPredicate, MemAccess, Op,
    Type, Value, ValueKind,
};

use super::Arrival;

const MIN_CASES: usize = 4;
/// A table has at most this many entries for each case.
const MAX_SPARSENESS: u64 = 3;
const MAX_TABLES: usize = 2;

/// A table that the module does not have yet, since threads share the module.
pub(in crate::optimize) struct PendingTable {
    pub contents: Constant,
    /// Its address in the body until then: a block address of the function, with this label.
    pub label: u32,
}

struct Choice {
    join: Block,
    least: i64,
    /// For each value from `least` on, the block by which it reaches `join`.
    routes: Vec<Block>,
}

pub(in crate::optimize) fn make_tables(
    cx: Context,
    body: &mut Body,
    flow: &Flow,
    tables: &mut Vec<PendingTable>,
) -> u32 {
    if cx.attrs.string("no-jump-tables") == Some("true") || cx.attrs.has(FnFlags::MINSIZE) {
        return 0;
    }
    let mut count = 0;
    for block in
        flow.order().filter(|&it| body.is(body.terminator(it), Op::Switch)).collect::<Vec<_>>()
    {
        let Some(choice) = Choice::at(cx, body, block) else { continue };
        let contents: Option<Vec<_>> =
            body.phis(choice.join).iter().map(|&phi| choice.contents(cx, body, phi)).collect();
        if let Some(contents) = contents.filter(|all| all.iter().flatten().count() <= MAX_TABLES) {
            choice.replace(cx, body, block, contents, tables);
            count += 1;
        }
    }
    count
}

impl Choice {
    fn at(cx: Context, body: &Body, block: Block) -> Option<Self> {
        let switch = body.terminator(block);
        let bits = body.ty(body.operands(switch)[0]).int_bits()?;
        let cases = body
            .cases(switch)
            .map(|(value, to)| Some((body.as_int(value)?, Arrival::of(body, block, to))));
        let cases: Vec<_> = cases.collect::<Option<_>>()?;
        let least = cases.iter().map(|case| case.0).min()?;
        let span = cases.iter().map(|case| case.0).max()?.abs_diff(least);
        let join = cases[0].1.to;
        let is_dense = cases.len() >= MIN_CASES && span < MAX_SPARSENESS * cases.len() as u64;
        let is_addressable = span >> (cx.module.data_layout().pointer_bits().min(64) - 4) == 0;
        (is_dense && is_addressable && bits > 1 && cases.iter().all(|case| case.1.to == join))
            .then_some(())?;
        let default = Arrival::of(body, block, body.targets(switch)[0]);
        let has_holes = span >= cases.len() as u64;
        let is_impossible = body.is(body.insts(default.to)[0], Op::Unreachable);
        let hole = match () {
            _ if default.to == join => default.from,
            _ if is_impossible || !has_holes => cases[0].1.from,
            _ => return None,
        };
        let mut routes = vec![hole; span as usize + 1];
        for (value, arrival) in cases {
            routes[value.abs_diff(least) as usize] = arrival.from;
        }
        Some(Choice { join, least, routes })
    }

    /// The table for `phi`, or none if it has one value on all routes. It fails if one is no constant.
    fn contents(&self, cx: Context, body: &Body, phi: Value) -> Option<Option<Constant>> {
        let ty = body.ty(phi);
        let by_block: rustc_hash::FxHashMap<Block, Value> =
            body.incoming(phi).map(|(value, from)| (from, value)).collect();
        let values = || self.routes.iter().map(|from| by_block[from]);
        if values().all(|value| value == by_block[&self.routes[0]]) {
            return Some(None);
        }
        let element = if ty == Type::I1 { Type::I8 } else { ty };
        (ty.is_pointer()
            || crate::constant::data_width(cx.module.types(), cx.module.types().array(element, 1))
                .is_some())
        .then_some(())?;
        let constant = |value| match body.kind(value) {
            ValueKind::Int(bits) => Some(Constant::from_words(element, &[bits])),
            ValueKind::Float(bits) => Some(Constant::from_words(element, &[bits as u64])),
            ValueKind::Zero | ValueKind::Undef | ValueKind::Poison => Some(Constant::zero(element)),
            ValueKind::Global { id, offset: 0 } if cx.module.global(id).thread_local.is_none() => {
                Some(Constant { ty, kind: ConstantKind::Global(id) })
            }
            _ => None,
        };
        let kind = ConstantKind::Aggregate(values().map(constant).collect::<Option<_>>()?);
        Some(Some(Constant {
            ty: cx.module.types().array(element, self.routes.len() as u64),
            kind,
        }))
    }

    fn replace(
        &self,
        cx: Context,
        body: &mut Body,
        block: Block,
        contents: Vec<Option<Constant>>,
        tables: &mut Vec<PendingTable>,
    ) {
        let types = cx.module.types();
        let switch = body.terminator(block);
        let subject = body.operands(switch)[0];
        let ty = body.ty(subject);
        let default = body.targets(switch)[0];
        let emit = |body: &mut Body, block, op, ty, operands: &[Value]| {
            let inst = body.create(op, ty, operands, &[]);
            body.copy_place(inst, switch);
            insert_at_end(body, block, inst);
            inst
        };
        let [least, last] =
            [self.least, self.routes.len() as i64 - 1].map(|it| body.const_int(ty, it));
        let mut index = emit(body, block, Op::Binary(BinaryOp::Sub), ty, &[subject, least]);
        let is_inside = emit(body, block, Op::ICmp(IntPredicate::Ule), Type::I1, &[index, last]);

        let lookup = body.add_block();
        edges::append_jump(body, lookup, self.join);
        if ty.int_bits() < types.pointer_int().int_bits() {
            index = emit(body, lookup, Op::Cast(CastOp::ZExt), types.pointer_int(), &[index]);
        }
        for (phi, contents) in edges::phis_of(body, self.join).into_iter().zip(contents) {
            let mut value = incoming(body, phi, self.routes[0]);
            if let Some(contents) = contents {
                let source = types.element(contents.ty, 0).expect("a table is an array");
                let table = PendingTable { contents, label: u32::MAX - tables.len() as u32 };
                let base = body.intern(table.stand_in(body), Type::PTR);
                tables.push(table);
                let address =
                    emit(body, lookup, Op::GetElementPtr { source }, Type::PTR, &[base, index]);
                value = emit(
                    body,
                    lookup,
                    Op::Load(MemAccess::plain(types.align_of(source))),
                    source,
                    &[address],
                );
                if source != body.ty(phi) {
                    value = emit(body, lookup, Op::Cast(CastOp::Trunc), Type::I1, &[value]);
                }
            }
            body.add_incoming(phi, value, lookup);
        }
        for skipped in edges::distinct_targets(body, switch)
            .into_iter()
            .filter(|&it| it != self.join && it != default)
        {
            records::forget_skipped(body, skipped, self.join);
        }
        edges::drop_edges(body, block, switch, Some(default));
        body.set_op(switch, Op::CondBr);
        body.set_operands(switch, &[is_inside]);
        body.set_targets(switch, &[lookup, default]);
    }
}

impl PendingTable {
    pub(in crate::optimize) fn stand_in(&self, body: &Body) -> crate::body::Def {
        crate::body::Def::BlockAddress(crate::BlockAddress {
            function: body.function(),
            label: self.label,
        })
    }
}
