//! `llvm.memcpy.inline` and `llvm.memset.inline` as loops, since they may call nothing. So too a
//! copy or a fill in an address space that no library function reaches.

use super::Capabilities;
use crate::IntPredicate::Ne;
use crate::passes::rewriter::{Rewriter, Turn, rewrite};
use crate::{Align, Body, Intrinsic, MemAccess, Module, Op, Result, Type, Value};

/// Up to this constant length, instruction selection writes out every access.
const MAX_UNROLLED_BYTES: u64 = 1024;

/// The same, in a separate address space, where a byte may take several instructions.
const MAX_UNROLLED_IN_SPACE: u64 = 8;

/// One call.
struct Transfer {
    destination: Value,
    /// The address to copy from, or the byte to fill with.
    source: Value,
    /// The access to each address, of the lesser of their alignments.
    access: MemAccess,
}

/// Expands the calls whose length is large or unknown, and gives their number.
pub fn expand_inline_memory(
    module: &Module,
    body: &mut Body,
    machine: &dyn Capabilities,
) -> Result<u32> {
    let select = |body: &Body, inst| {
        use Intrinsic::{MemCpy, MemCpyInline, MemMove, MemSet, MemSetInline};
        let intrinsic = Rewriter::intrinsic_of(module, body, inst)?;
        let pointers = match intrinsic {
            MemCpy | MemCpyInline | MemMove => 2,
            MemSet | MemSetInline => 1,
            _ => return None,
        };
        let [destination, source, length, volatile] = body.operand_array(inst);
        let spaces = [destination, source].map(|pointer| body.ty(pointer).address_space());
        let is_separate = spaces.iter().flatten().any(|&space| machine.is_separate_space(space));
        let unrolled = match intrinsic {
            MemMove if spaces[0] == spaces[1] => return None,
            _ if is_separate => MAX_UNROLLED_IN_SPACE,
            MemCpyInline | MemSetInline => MAX_UNROLLED_BYTES,
            _ => return None,
        };
        if body.as_uint(length).is_some_and(|length| length <= unrolled) {
            return None;
        }
        let call = body.call(inst)?;
        let aligns = (0..pointers).map(|index| call.arg_attrs(module, index).align);
        let align = aligns.map(|align| align.unwrap_or(Align::ONE)).min()?;
        let volatile = body.as_uint(volatile) != Some(0);
        let access = MemAccess { volatile, ..MemAccess::plain(align) };
        Some((Transfer { destination, source, access }, length))
    };
    rewrite(module, body, select, |out, (transfer, length)| {
        let mut unit = Rewriter::natural_align(machine.word_bits());
        if !machine.allows_misaligned_access() {
            unit = unit.min(transfer.access.align);
        }
        let index = out.types.pointer_int();
        let length = out.zext(length, index);
        let start = out.constant(index, 0);
        let whole_units = out.and(length, -(unit.bytes() as i64));
        transfer.write_loop(out, unit, start, whole_units);
        if unit != Align::ONE {
            transfer.write_loop(out, Align::ONE, whole_units, length);
        }
        Ok(None)
    })
}

impl Transfer {
    /// Does the bytes from `start` to `end`, `unit` of them at a time.
    fn write_loop(&self, out: &mut Rewriter, unit: Align, start: Value, end: Value) {
        let ty = Type::int(8 * unit.bytes() as u32);
        let access = MemAccess { align: self.access.align.min(unit), ..self.access };
        let pattern = out.ty(self.source).is_int().then(|| repeat_byte(out, self.source, ty));
        let turn = |out: &mut Rewriter, [offset]: [Value; 1]| {
            let value = pattern.unwrap_or_else(|| {
                let from = advance(out, self.source, offset);
                out.load(ty, from, access)
            });
            let to = advance(out, self.destination, offset);
            out.store(value, to, access);
            let next = out.add(offset, unit.bytes() as i64);
            Turn { next: [next], repeats: out.icmp(Ne, next, end) }
        };
        let has_bytes = out.icmp(Ne, start, end);
        out.if_then(has_bytes, |out| _ = out.do_while([start], turn));
    }
}

fn advance(out: &mut Rewriter, address: Value, bytes: Value) -> Value {
    out.inst(Op::GetElementPtr { source: Type::I8 }, out.ty(address), &[address, bytes])
}

/// `byte` in each byte of a `ty`. A multiplication could be a call.
fn repeat_byte(out: &mut Rewriter, byte: Value, ty: Type) -> Value {
    let mut pattern = out.zext(byte, ty);
    for doubling in 3..out.bits(pattern).ilog2() {
        let upper = out.shl(pattern, 1 << doubling);
        pattern = out.or(pattern, upper);
    }
    pattern
}
