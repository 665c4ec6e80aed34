//! Reads the variables that never change.

use crate::body::Def;
use crate::optimize::Context;
use crate::{Body, Constant, ConstantKind, GlobalId, Type, Types, Value};

/// The longest string whose length is counted.
const MAX_STRING: u64 = 1 << 12;

fn initializer<'a>(cx: Context<'a>, id: GlobalId) -> Option<&'a Constant> {
    let global = cx.module.global(id);
    let is_final = cx.program.is_constant(cx.module, id) && !cx.program.is_replaceable(global);
    global.variable().filter(|it| is_final && !it.externally_initialized)?.initializer.as_ref()
}

/// The innermost part of `constant` that holds the byte at `offset`, and the offset in that.
fn part_at<'a>(
    types: &Types,
    mut constant: &'a Constant,
    mut offset: u64,
) -> Option<(&'a Constant, u64)> {
    while let ConstantKind::Aggregate(elements) = &constant.kind {
        let ty = constant.ty;
        let index = match types.element(ty, 0)? {
            _ if ty.is_struct() => {
                types.field_offsets(ty).partition_point(|&it| it <= offset).checked_sub(1)? as u64
            }
            element if ty.is_array() => offset.checked_div(types.size_of(element))?,
            _ => return None,
        };
        constant = elements.get(index as usize)?;
        offset -= types.element_offset(ty, index);
    }
    Some((constant, offset))
}

fn byte_at(types: &Types, whole: &Constant, offset: u64) -> Option<u8> {
    (offset < types.size_of(whole.ty)).then_some(())?;
    let (part, offset) = part_at(types, whole, offset)?;
    // Each number is kept with its low byte first.
    let ordered = |size: u64| match types.data_layout().is_big_endian() {
        true => offset - offset % size + (size - 1 - offset % size),
        false => offset,
    };
    let size = types.store_size(part.ty);
    match &part.kind {
        _ if offset >= size => Some(0),
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
        ConstantKind::Bits(bits) => Some((bits >> (8 * ordered(size))) as u8),
        ConstantKind::Data(bytes) => {
            let element = types.element(part.ty, 0)?;
            (types.size_of(element) == types.store_size(element)).then_some(())?;
            bytes.get(ordered(types.store_size(element)) as usize).copied()
        }
        _ => None,
    }
}

/// The scalar of type `ty` at `offset` in a variable.
pub(super) fn load(
    cx: Context,
    body: &mut Body,
    id: GlobalId,
    offset: i64,
    ty: Type,
) -> Option<Value> {
    let types = cx.module.types();
    let whole = initializer(cx, id)?;
    let offset = u64::try_from(offset).ok()?;
    let size = Some(types.store_size(ty)).filter(|&size| size <= 8 && ty.is_scalar())?;
    if let (part, 0) = part_at(types, whole, offset)?
        && part.ty == ty
        && ty.is_pointer()
        && let Some(address) = cx.module.relocatable(part).filter(|it| !it.through_plt)
        && let (Some(crate::Symbol::Global(id)), None) = (address.plus, address.minus)
        && ty == Type::pointer(cx.module.global(id).address_space)
    {
        return Some(body.intern(Def::Global(id, address.offset), ty));
    }
    let mut bits = 0;
    for index in 0..size {
        let place = if types.data_layout().is_big_endian() { size - 1 - index } else { index };
        bits |= u64::from(byte_at(types, whole, offset + index)?) << (8 * place);
    }
    match ty {
        Type::PTR if bits == 0 => Some(body.const_zero(ty)),
        _ if ty.is_pointer() => None,
        _ => Some(body.const_words(ty, &[bits])),
    }
}

pub(super) fn string_length(cx: Context, id: GlobalId, offset: i64) -> Option<u64> {
    let whole = initializer(cx, id)?;
    let start = u64::try_from(offset).ok()?;
    for length in 0..MAX_STRING {
        if byte_at(cx.module.types(), whole, start + length)? == 0 {
            return Some(length);
        }
    }
    None
}
