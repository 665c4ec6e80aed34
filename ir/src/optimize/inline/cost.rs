//! Weighs a call: the instructions that inlining would add, against what that is worth.
//!
//! The callee is walked with the constants that the call passes. What they decide is free, as are
//! the blocks that they rule out, and the accesses to a local of the caller that may then be promoted.

use smallvec::SmallVec;

use super::{Site, Verdict};
use crate::constant::truncate;
use crate::optimize::Context;
use crate::optimize::analysis::alias::{Base, split_address};
use crate::optimize::analysis::facts::number;
use crate::optimize::simplify::fold;
use crate::{
    BinaryOp, Block, Body, CastOp, FnFlags, IntPredicate, Intrinsic, Linkage, Op, Value, ValueKind,
};

/// The instructions that a call may grow by.
const USUAL: u32 = 25;
/// The same, for a template or a member function from a header, which C++ counts on being cheap.
const FROM_HEADER: u32 = 45;
/// The same, for a function that is declared `inline`, or that has no branches.
const HINTED: u32 = 65;
/// The same, where the call is seldom made or size matters more.
const SMALL: u32 = 8;
/// The same, for the only call of a function that then goes.
pub(super) const ONLY_CALL: u32 = 3000;
/// Each level of such calls is optimised again with all those below it, so only this many count.
pub(super) const MAX_NESTING: u32 = 12;
/// What a call costs beside its arguments: the jump, the frame, and the registers that it overwrites.
const CALL: u32 = 6;
/// A callee that is this many times too large is not walked.
const MAX_SHRINKAGE: u32 = 12;

/// About how many instructions the machine needs for `inst`.
pub(in crate::optimize) fn size_of(cx: Context, body: &Body, inst: Value) -> u32 {
    use CastOp::*;
    let Some(op) = body.op(inst) else { return 0 };
    let operands = body.operands(inst);
    match op {
        Op::Phi | Op::Br | Op::Ret | Op::Unreachable | Op::Alloca { .. } | Op::Freeze => 0,
        Op::ExtractValue | Op::InsertValue | Op::LandingPad { .. } => 0,
        Op::Cast(Trunc | Bitcast | PtrToInt | IntToPtr) => 0,
        Op::GetElementPtr { .. } => operands[1..].iter().any(|&it| !body.is_constant(it)).into(),
        Op::Switch => (2 * operands.len() as u32 - 2).min(operands.len() as u32 + 4),
        Op::Call | Op::Invoke | Op::CallBr => match cx.intrinsic(body, inst) {
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume) => 0,
            Some(Intrinsic::IsConstant | Intrinsic::ObjectSize) => 0,
            Some(intrinsic) if intrinsic.is_pure() || intrinsic == Intrinsic::Other => 1,
            _ if body.call(inst).is_some_and(|call| call.asm.is_some()) => operands.len() as u32,
            _ => CALL + operands.len() as u32 - 1,
        },
        Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul | BinaryOp::FDiv)
        | Op::FCmp(_)
        | Op::Cast(FpToSi | FpToUi | SiToFp | UiToFp | FpExt | FpTrunc)
            if !cx.costs.has_floats =>
        {
            CALL
        }
        _ => body.ty(inst).int_bits().map_or(1, |bits| bits.div_ceil(cx.costs.word_bits)),
    }
}

/// `is_original` says that the call was in the input, and did not come with another callee.
pub(super) fn judge(
    cx: Context,
    body: &Body,
    block: Block,
    site: &Site,
    is_original: bool,
) -> Verdict {
    let call = body.call(site.call).expect("it is a call");
    let flags = call.flags(cx.module);
    let is_cold = flags.contains(FnFlags::COLD) || body.is(body.terminator(block), Op::Unreachable);
    let linkage = cx.module.global(site.callee.function()).linkage;
    let is_only_call = is_original && cx.program.has_one_call(site.callee.function());
    let threshold = match () {
        _ if is_only_call && site.profile.nesting < MAX_NESTING => ONLY_CALL,
        _ if cx.attrs.has(FnFlags::MINSIZE) => 0,
        _ if is_cold || cx.attrs.has(FnFlags::OPTSIZE | FnFlags::COLD) => SMALL,
        _ if flags.contains(FnFlags::INLINEHINT) || site.callee.block_count() == 1 => HINTED,
        _ if linkage == Linkage::LinkOnceOdr || linkage == Linkage::AvailableExternally => {
            FROM_HEADER
        }
        _ => USUAL,
    };
    let saved = CALL + call.args.len() as u32;
    let known: SmallVec<[Known; 8]> =
        call.args.iter().map(|&arg| Known::of(cx, body, arg)).collect();
    let limit = threshold + saved;
    let mut size = site.profile.size;
    if size > limit && size / MAX_SHRINKAGE <= limit && known.iter().any(|&it| it != Known::Nothing)
    {
        size = specialised_size(cx, site.callee, &known, limit);
    }
    Verdict::Weighed { cost: size.saturating_sub(saved), threshold }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Nothing,
    Number(u64),
    /// A constant offset into a local of the caller.
    Local,
    /// The address of a global.
    Address,
}

impl Known {
    fn of(cx: Context, body: &Body, value: Value) -> Self {
        match (number(body, value), split_address(cx, body, value).0) {
            (Some(number), _) => Known::Number(number),
            (_, Base::Value(base)) if matches!(body.op(base), Some(Op::Alloca { .. })) => {
                Known::Local
            }
            (_, Base::Global(_)) => Known::Address,
            _ => Known::Nothing,
        }
    }
}

/// The size of `callee` with these arguments, or some size over `limit`. Its blocks are in reverse
/// post-order.
fn specialised_size(cx: Context, callee: &Body, args: &[Known], limit: u32) -> u32 {
    let mut walk =
        Walk { cx, callee, known: vec![Known::Nothing; callee.value_count()], only: Vec::new() };
    walk.known[..callee.args().len()].copy_from_slice(&args[..callee.args().len()]);
    let mut is_live = vec![false; callee.block_count()];
    is_live[0] = true;
    let mut size = 0;
    for block in callee.blocks() {
        let mut only = Some(Block::NONE);
        if is_live[block.index()] {
            only = walk.taken(callee.terminator(block), block, &mut size);
            for to in
                callee.successors(block).iter().filter(|&&to| only.is_none_or(|only| only == to))
            {
                is_live[to.index()] = true;
            }
        }
        walk.only.push(only);
        if size > limit {
            break;
        }
    }
    size
}

struct Walk<'a> {
    cx: Context<'a>,
    callee: &'a Body,
    known: Vec<Known>,
    /// For each block so far, the one block that it can lead to, if that is known.
    only: Vec<Option<Block>>,
}

impl Walk<'_> {
    fn get(&self, value: Value) -> Known {
        match self.callee.kind(value) {
            ValueKind::Global { .. } => Known::Address,
            _ => number(self.callee, value).map_or(self.known[value.index()], Known::Number),
        }
    }

    /// Adds what `block` costs to `size`, and gives the one way that its `branch` can go.
    fn taken(&mut self, branch: Value, block: Block, size: &mut u32) -> Option<Block> {
        let callee = self.callee;
        for &inst in callee.insts(block) {
            match self.evaluate(inst, block) {
                Some(known) => self.known[inst.index()] = known,
                None => *size += size_of(self.cx, callee, inst),
            }
        }
        let condition = crate::passes::condition(callee, branch)?;
        let Known::Number(value) = self.get(condition) else { return None };
        Some(crate::passes::taken_target(callee, branch, value))
    }

    /// What `inst` gives, if it costs nothing.
    fn evaluate(&self, inst: Value, block: Block) -> Option<Known> {
        let callee = self.callee;
        let op = callee.op(inst)?;
        let operands = callee.operands(inst);
        if op == Op::Phi {
            let may_take = |from: Block| {
                self.only.get(from.index()).copied().flatten().is_none_or(|it| it == block)
            };
            let mut values =
                callee.incoming(inst).filter(|it| may_take(it.1)).map(|it| self.get(it.0));
            let first = values.next()?;
            return values.all(|it| it == first).then_some(first);
        }
        let known: SmallVec<[Known; 4]> = operands.iter().take(4).map(|&it| self.get(it)).collect();
        match (op, &known[..]) {
            (Op::CondBr | Op::Switch | Op::Select, [Known::Number(_), ..]) => Some(Known::Nothing),
            (Op::Load(_), [Known::Local]) | (Op::Store(_), [_, Known::Local]) => {
                Some(Known::Nothing)
            }
            (
                Op::GetElementPtr { .. },
                &[base @ (Known::Local | Known::Address), Known::Number(_)],
            ) => Some(base),
            (Op::ICmp(predicate), [Known::Local | Known::Address, Known::Number(0)]) => {
                Some(Known::Number((predicate != IntPredicate::Eq).into()))
            }
            (Op::Call, &[first, ..]) => match self.cx.intrinsic(callee, inst)? {
                Intrinsic::IsConstant => {
                    Some(Known::Number(matches!(first, Known::Number(_)).into()))
                }
                _ => None,
            },
            _ => {
                let number =
                    |known: &Known| if let &Known::Number(it) = known { Some(it) } else { None };
                let numbers: SmallVec<[u64; 4]> =
                    known.iter().map(number).collect::<Option<_>>()?;
                let from = callee.ty(*operands.first()?).int_bits().unwrap_or(64);
                let bits = callee.ty(inst).int_bits().filter(|&bits| bits.max(from) <= 64)?;
                Some(Known::Number(truncate(fold::integer(op, &numbers, from)?, bits)))
            }
        }
    }
}
