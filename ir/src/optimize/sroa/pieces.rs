//! Cuts a local into pieces, and gives each a type.

use smallvec::SmallVec;

use super::{Local, Slice};
use crate::optimize::Context;
use crate::{Body, Op, Type, Types};

/// The most pieces in one copy or fill. A longer one is better left whole.
const MAX_COPIED_PIECES: usize = 16;
/// The widest value that is put together from several pieces.
const MAX_COMPOSED_BYTES: u64 = 8;

/// Replaces the accesses of `local` by its pieces, unless it is better left in memory.
pub(super) fn cut(cx: Context, body: &Body, local: &mut Local) -> Option<()> {
    if let [] | [Slice { ty: Type::PTR | Type::I32, .. }] = local.slices[..] {
        return Some(());
    }
    let types = cx.module.types();
    let mut accesses = std::mem::take(&mut local.slices);
    // Of the accesses to the same bytes, the first gives the type. A pointer is better kept as one.
    accesses.sort_by_key(|it| (it.start, it.end, it.ty == Type::VOID, !it.ty.is_pointer()));
    accesses.dedup();
    if accesses.len() > 1 && !accesses.iter().all(|it| is_convertible(types, it.ty)) {
        return None;
    }
    let mut cuts: SmallVec<[u64; 8]> = accesses.iter().flat_map(|it| [it.start, it.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();

    let Some(Op::Alloca { ty: declared, .. }) = body.op(local.alloca) else { return None };
    let mut pending = &accesses[..];
    let mut accessed_until = 0;
    for &[start, end] in cuts.array_windows() {
        let starting;
        (starting, pending) = pending.split_at(pending.partition_point(|it| it.start == start));
        accessed_until = starting.iter().map(|it| it.end).fold(accessed_until, u64::max);
        match starting.first() {
            Some(&exact) if exact.end == end && exact.ty != Type::VOID => local.slices.push(exact),
            _ if accessed_until > start => fill(cx, declared, start, end, &mut local.slices)?,
            _ => {}
        }
    }
    let is_worthwhile = |access: &Slice| {
        let first = local.slices.partition_point(|piece| piece.start < access.start);
        let count = local.slices.partition_point(|piece| piece.start < access.end) - first;
        match access.ty {
            Type::VOID => count <= MAX_COPIED_PIECES,
            ty => count == 1 || access.end - access.start <= MAX_COMPOSED_BYTES || ty == Type::I128,
        }
    };
    accesses.iter().all(is_worthwhile).then_some(())
}

/// Whether casts lead between `ty` and an integer with its bytes.
fn is_convertible(types: &Types, ty: Type) -> bool {
    ty == Type::VOID
        || types.bit_size(ty) == 8 * types.store_size(ty)
            && !(ty.is_vector() && types.scalar(ty).is_pointer())
}

/// Adds pieces for bytes that no access has just for itself: the fields that `declared` has there,
/// or else integers.
fn fill(
    cx: Context,
    declared: Type,
    mut start: u64,
    end: u64,
    pieces: &mut SmallVec<[Slice; 2]>,
) -> Option<()> {
    let types = cx.module.types();
    let word_bytes = u64::from(cx.costs.word_bits / 8).max(1);
    for _ in 0..MAX_COPIED_PIECES {
        let field = field_at(types, declared, start)
            .filter(|&ty| start + types.store_size(ty) <= end && is_convertible(types, ty));
        let ty = field.unwrap_or_else(|| {
            let aligned = 1 << (start | word_bytes).trailing_zeros();
            Type::int(8 * aligned.min(1u64 << (end - start).ilog2()) as u32)
        });
        pieces.push(Slice { start, end: start + types.store_size(ty), ty });
        start += types.store_size(ty);
        if start == end {
            return Some(());
        }
    }
    None
}

/// The scalar or vector that starts at `offset` in `ty`. Arrays of integers are moved in words.
fn field_at(types: &Types, mut ty: Type, mut offset: u64) -> Option<Type> {
    while ty.is_aggregate() {
        let index = if ty.is_struct() {
            types.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)? as u64
        } else {
            let element = types.element(ty, 0).filter(|element| !element.is_int())?;
            offset.checked_div(types.size_of(element)).filter(|&it| it < types.element_count(ty))?
        };
        offset -= types.element_offset(ty, index);
        ty = types.element(ty, index)?;
    }
    (offset == 0 && types.bit_size(ty) == 8 * types.store_size(ty)).then_some(ty)
}
