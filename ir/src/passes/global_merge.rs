//! Lets a function reach several variables from one register.
//!
//! Where an address takes two instructions, each access to a variable pays for one of them.
//! [`merge_globals`] packs the small variables of a module together, each keeping its name as an
//! alias. [`anchor_globals`] then has each function that gains by it take the address of a pack once.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Align, Block, Body, ConstExpr, Constant, ConstantKind, Global, GlobalId, GlobalKind, Linkage,
    Module, Op, StructType, Type, Value, ValueKind, Variable, Visibility,
};

/// How many accesses pay for an anchor. Across calls it also takes a saved register.
const WORTH: u32 = 3;
const WORTH_WITH_CALLS: u32 = 6;
/// What an access counts for in a loop of at most [`TIGHT_LOOP`] blocks that calls nothing.
const IN_TIGHT_LOOP: u32 = 8;
const TIGHT_LOOP: usize = 16;

/// What the machine and the image allow.
#[derive(Clone, Copy)]
pub struct Packing<'a> {
    /// The largest offset that an access adds to a register.
    pub reach: u64,
    /// Variables of up to this size have a section of their own, and stay there.
    pub small_data: u64,
    /// Whether another image may replace a variable that is visible to it.
    pub interposable: bool,
    /// The alignment of a variable, from its size and the alignment that it asks for.
    pub align: &'a dyn Fn(u64, u64) -> u64,
}

#[derive(Clone, Copy)]
struct Member {
    id: GlobalId,
    is_zero: bool,
    size: u64,
    align: u64,
    offset: u64,
}

/// Packs the writable variables that only this module can define, the smallest first.
pub fn merge_globals(module: &mut Module, packing: Packing) {
    // The linker keeps or drops these by their own sections.
    let anchors = module.globals().filter_map(|(_, global)| global.variable()?.associated);
    let retained: FxHashSet<GlobalId> = module.used().chain(anchors).collect();
    let mut members: Vec<Member> = module
        .globals()
        .filter(|(id, _)| !retained.contains(id))
        .filter_map(|(id, _)| as_member(module, id, packing))
        .collect();
    members.sort_by_key(|member| (member.is_zero, member.size));
    let mut rest = &mut members[..];
    while let Some(&Member { is_zero, .. }) = rest.first() {
        let mut count = 0;
        let mut end = 0u64;
        for member in rest.iter_mut().take_while(|member| member.is_zero == is_zero) {
            member.offset = end.next_multiple_of(member.align);
            if member.offset > packing.reach {
                break;
            }
            count += 1;
            end = member.offset + member.size;
        }
        let pack;
        (pack, rest) = rest.split_at_mut(count);
        if count > 1 {
            write_pack(module, pack, end);
        }
    }
}

fn as_member(module: &Module, id: GlobalId, packing: Packing) -> Option<Member> {
    /// Larger ones gain nothing: an index into one takes an addition anyway.
    const LARGEST: u64 = 1 << 16;
    let global = module.global(id);
    let variable = global.variable().filter(|it| !it.constant && !it.externally_initialized)?;
    let value = variable.initializer.as_ref()?;
    let stays_ours = global.visibility != Visibility::Default || !packing.interposable;
    let is_ours = global.linkage.is_local()
        || global.linkage == Linkage::External && global.is_dso_local() && stays_ours;
    let is_plain = global.section.is_none()
        && variable.attrs.is_none()
        && variable.associated.is_none()
        && !variable.excluded
        && global.comdat.is_none()
        && global.thread_local.is_none()
        && global.address_space == 0
        && !global.is_reserved();
    let size = module.types().size_of(value.ty);
    let align = (packing.align)(size, module.alignment_of(global));
    let fits = size > packing.small_data && size <= LARGEST && align <= 64;
    (is_ours && is_plain && fits).then(|| Member {
        id,
        is_zero: value.is_zero(),
        size,
        align,
        offset: 0,
    })
}

fn write_pack(module: &mut Module, members: &[Member], size: u64) {
    let padding = |bytes| Constant::zero(module.types().array(Type::I8, bytes));
    let mut value = padding(size);
    if !members[0].is_zero {
        let mut fields = Vec::new();
        let mut end = 0;
        for member in members {
            fields.extend((member.offset > end).then(|| padding(member.offset - end)));
            fields
                .extend(module.global(member.id).variable().and_then(|it| it.initializer.clone()));
            end = member.offset + member.size;
        }
        let types = fields.iter().map(|field| field.ty).collect();
        let ty = module.types().structure(StructType {
            name: None,
            fields: types,
            packed: true,
            opaque: false,
        });
        value = Constant { ty, kind: ConstantKind::Aggregate(fields.into()) };
    }
    let first = module.global(members[0].id);
    let name = [b"merged.", first.name()].concat();
    let name = if module.find(&name).is_some() { Vec::new() } else { name };
    let ty = value.ty;
    let variable = Variable { initializer: Some(value), ..Variable::default() };
    let mut pack = Global::new(name, ty, GlobalKind::Variable(variable));
    pack.linkage = Linkage::Private;
    pack.line = first.line;
    pack.align = members.iter().map(|member| member.align).max().and_then(Align::new);
    let pack = module.add_global(pack).expect("the name is new");
    for member in members {
        let offset = Constant::int(module.types().pointer_int(), member.offset as i64);
        let op = Op::GetElementPtr { source: Type::I8 };
        let sum = ConstExpr { op, operands: vec![Constant::global(pack), offset] };
        let address = Constant { ty: Type::PTR, kind: ConstantKind::Expr(Arc::new(sum)) };
        let global = module.global_mut(member.id);
        global.kind = GlobalKind::Alias(address);
        global.align = None;
        let mut variables = std::mem::take(&mut global.debug);
        for variable in &mut variables {
            variable.expression.splice(..0, [gimli::DW_OP_plus_uconst.0.into(), member.offset]);
        }
        module.global_mut(pack).debug.append(&mut variables);
    }
}

/// The variable that `value` points into, which may be a pack, and the offset in it.
#[inline(always)]
fn variable_at(module: &Module, body: &Body, value: Value) -> Option<(GlobalId, i64)> {
    if !body.is_constant(value) || body.ty(value) != Type::PTR {
        return None;
    }
    let ValueKind::Global { id, offset } = body.kind(value) else { return None };
    let global = Some(module.global(id)).filter(|global| global.thread_local.is_none())?;
    match &global.kind {
        GlobalKind::Variable(_) => Some((id, offset)),
        GlobalKind::Alias(address) if global.is_dso_local() && !global.linkage.is_weak() => {
            let (pack, start) = module.global_offset(address)?;
            let is_pack = module.global(pack).linkage == Linkage::Private;
            is_pack.then_some((pack, start.wrapping_add(offset)))
        }
        _ => None,
    }
}

/// An operand that is the address of an access, or the start of one.
struct Mention {
    inst: Value,
    operand: usize,
    variable: GlobalId,
    offset: i64,
}

/// Takes at the function's entry the address of each variable or pack that it often accesses within
/// `reach` of the start, and gives their number.
pub fn anchor_globals(module: &Module, body: &mut Body, reach: u64) -> u32 {
    let mut mentions = mentions(module, body, reach);
    if mentions.is_empty() {
        return 0;
    }
    let (weights, calls) = weigh_blocks(module, body);
    let worth = if calls { WORTH_WITH_CALLS } else { WORTH };
    mentions.sort_by_key(|mention| mention.variable);
    let mut made = Vec::new();
    let mut anchors = 0;
    let mut addresses = FxHashMap::default();
    for group in mentions.chunk_by(|a, b| a.variable == b.variable) {
        let weight = |it: &Mention| body.block_of(it.inst).map_or(0, |at| weights[at.index()]);
        if group.iter().map(weight).fold(0, u32::saturating_add) < worth {
            continue;
        }
        // A constant would be made again in each block.
        let start = body.const_global(group[0].variable, 0);
        let anchor = body.create(Op::Freeze, Type::PTR, &[start], &[]);
        made.push(anchor);
        anchors += 1;
        for mention in group {
            let address = addresses.entry((anchor, mention.offset)).or_insert_with(|| {
                let offset = body.const_int(module.types().pointer_int(), mention.offset);
                let op = Op::GetElementPtr { source: Type::I8 };
                *made.push_mut(body.create(op, Type::PTR, &[anchor, offset], &[]))
            });
            body.operands_mut(mention.inst)[mention.operand] = *address;
        }
    }
    if anchors > 0 {
        made.extend_from_slice(body.insts(Block::ENTRY));
        body.set_insts(Block::ENTRY, &made);
    }
    anchors
}

fn mentions(module: &Module, body: &Body, reach: u64) -> Vec<Mention> {
    let mention = |&inst: &Value| {
        let operand = match body.op(inst)? {
            Op::Load(_) | Op::GetElementPtr { .. } => 0,
            Op::Store(_) => 1,
            _ => return None,
        };
        let (variable, offset) = variable_at(module, body, body.operands(inst)[operand])?;
        (offset as u64 <= reach).then_some(Mention { inst, operand, variable, offset })
    };
    let mut mentions = Vec::new();
    let is_near = |value| variable_at(module, body, value).is_some_and(|at| at.1 as u64 <= reach);
    if body.shared_constants().any(is_near) {
        for block in body.blocks() {
            for it in body.insts(block).iter().filter_map(mention) {
                mentions.push(it);
            }
        }
    }
    mentions
}

/// What an access counts for in each block, and whether the function calls. Front ends keep the
/// blocks of a loop together, so a short jump back is taken for one.
fn weigh_blocks(module: &Module, body: &Body) -> (Vec<u32>, bool) {
    let mut weights = vec![1; body.block_count()];
    let mut last_call = None;
    for block in body.blocks() {
        let calls =
            |&inst: &Value| body.call(inst).is_some_and(|it| it.intrinsic(module).is_none());
        if body.insts(block).iter().any(calls) {
            last_call = Some(block);
        }
        for &to in body.successors(block) {
            if to <= block && block.index() - to.index() < TIGHT_LOOP && last_call < Some(to) {
                weights[to.index()..=block.index()].fill(IN_TIGHT_LOOP);
            }
        }
    }
    (weights, last_call.is_some())
}
