//! Writes the bytes of a constant.

use dagsmith_desc::Machine;
use dagsmith_ir::{
    CastOp, Constant, ConstantKind, GlobalId, Module, Op, Relocatable, Result, Symbol, TypeKind,
    bail,
};

use crate::code_pointers::{is_code, write_pointer};
use crate::streamer::Streamer;
use crate::symbol::{Name, Value};

/// Zeros at the end of an array are written as a run if there are more bytes of them than this.
const MAX_SPELLED_ZEROS: usize = 8;

/// Writes `constant`, and the padding that its type has at the end. `variable` is the one whose
/// whole value it is, if there is one.
#[doc(alias = "emitGlobalConstant")]
pub(crate) fn write_constant(
    out: &mut dyn Streamer,
    machine: &Machine,
    module: &Module,
    constant: &Constant,
    variable: Option<GlobalId>,
) -> Result<()> {
    let mut writer = DataWriter { out, machine, module, variable, offset: 0, zeros: 0 };
    writer.constant(constant)?;
    writer.flush();
    Ok(())
}

/// The sum in terms of a streamer's symbols.
pub(crate) fn value_of(out: &mut dyn Streamer, sum: Relocatable) -> Value {
    let mut symbol = |symbol| match symbol {
        Symbol::Global(id) => out.symbol(Name::Global(id)),
        Symbol::Block(address) => out.symbol(Name::block_address(address.function, address.label)),
    };
    Value { plus: sum.plus.map(&mut symbol), minus: sum.minus.map(&mut symbol), addend: sum.offset }
}

struct DataWriter<'a> {
    out: &'a mut dyn Streamer,
    machine: &'a Machine,
    module: &'a Module,
    variable: Option<GlobalId>,
    /// Where the part that is being written lies in the whole constant.
    offset: u64,
    /// Zeros that are not written yet, so that neighbours become one run.
    zeros: u64,
}

impl DataWriter<'_> {
    /// The streamer, for what follows the pending zeros.
    fn flush(&mut self) -> &mut dyn Streamer {
        if self.zeros != 0 {
            self.out.zeros(std::mem::take(&mut self.zeros));
        }
        self.out
    }

    fn constant(&mut self, constant: &Constant) -> Result<()> {
        let written = self.contents(constant)?;
        self.zeros += self.module.types().size_of(constant.ty) - written;
        Ok(())
    }

    /// Gives the number of bytes that it wrote.
    fn contents(&mut self, constant: &Constant) -> Result<u64> {
        let types = self.module.types();
        let ty = constant.ty;
        Ok(match &constant.kind {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => 0,
            &ConstantKind::Bits(bits) => self.number(&[bits], types.store_size(ty)),
            ConstantKind::WideBits(words) => self.number(words, types.store_size(ty)),
            ConstantKind::Data(bytes) => self.array(
                bytes,
                types.element(ty, 0).map_or(1, |element| types.size_of(element) as usize),
            ),
            ConstantKind::Aggregate(parts) => match types.kind(ty) {
                TypeKind::Vector { element, .. }
                    if types.bit_size(element) != 8 * types.size_of(element) =>
                {
                    let words = self.packed(parts, types.bit_size(element))?;
                    self.number(&words, types.store_size(ty))
                }
                _ => self.aggregate(constant, parts)?,
            },
            ConstantKind::Global(_)
            | ConstantKind::DsoLocalEquivalent(_)
            | ConstantKind::NoCfi(_)
            | ConstantKind::BlockAddress(_)
            | ConstantKind::Expr(_) => self.expression(constant)?,
        })
    }

    /// An integer of `size` bytes, given with its low word first.
    fn number(&mut self, words: &[u64], size: u64) -> u64 {
        let width = 1 << size.trailing_zeros().min(3);
        let big_endian = self.module.data_layout().is_big_endian();
        let out = self.flush();
        for index in 0..size / width {
            let offset = if big_endian { size - (index + 1) * width } else { index * width };
            let word = words.get(offset as usize / 8).map_or(0, |word| word >> (offset % 8 * 8));
            out.number(word & u64::MAX >> (64 - 8 * width), width as u8);
        }
        size
    }

    fn array(&mut self, bytes: &[u8], width: usize) -> u64 {
        let used = bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| (last + 1).next_multiple_of(width));
        let len = if bytes.len() - used > MAX_SPELLED_ZEROS { used } else { bytes.len() };
        if len != 0 {
            self.flush().array(&bytes[..len], width as u8);
        }
        len as u64
    }

    fn aggregate(&mut self, whole: &Constant, parts: &[Constant]) -> Result<u64> {
        let types = self.module.types();
        let mut end = 0;
        let start = self.offset;
        for (part, index) in parts.iter().zip(0..) {
            let offset = types.element_offset(whole.ty, index);
            self.offset = start + offset;
            self.zeros += offset - end;
            end = offset + self.contents(part)?;
        }
        Ok(end)
    }

    /// The lanes of a vector as one integer, with no bits between them.
    fn packed(&self, lanes: &[Constant], lane_bits: u64) -> Result<Vec<u64>> {
        let mut words = vec![0; (lanes.len() as u64 * lane_bits).div_ceil(64) as usize];
        for (index, lane) in lanes.iter().enumerate() {
            let own = match &lane.kind {
                ConstantKind::Bits(bits) => std::slice::from_ref(bits),
                ConstantKind::WideBits(words) => words,
                _ if lane.is_zero() => continue,
                _ => bail!("an address cannot be a lane of {lane_bits} bits"),
            };
            let place = if self.module.data_layout().is_big_endian() {
                lanes.len() - 1 - index
            } else {
                index
            };
            for bit in (0..lane_bits).filter(|bit| own[*bit as usize / 64] >> (bit % 64) & 1 != 0) {
                let to = place as u64 * lane_bits + bit;
                words[to as usize / 64] |= 1 << (to % 64);
            }
        }
        Ok(words)
    }

    /// Writes `sum` if it is the distance from the variable to a `dso_local_equivalent`, as in a
    /// relative vtable, and says whether it is. The plain distance would not link into a shared
    /// library in which the function can be replaced.
    fn plt_distance(&mut self, sum: Relocatable) -> bool {
        let is_from_here = self.variable.is_some_and(|id| sum.minus == Some(Symbol::Global(id)));
        let relocation = self.machine.target().object.plt_relocation;
        let Some(relocation) = relocation.filter(|_| sum.through_plt && is_from_here) else {
            return false;
        };
        let offset = sum.offset.wrapping_add_unsigned(self.offset);
        let target = value_of(self.out, Relocatable { minus: None, offset, ..sum });
        self.flush().plt_distance(target, relocation);
        true
    }

    /// Writes `bits` bits of a pointer to code that is counted in units, or of the difference of two.
    fn code_pointer(&mut self, sum: Relocatable, bits: u64) -> Result<u64> {
        let is_code = |symbol| is_code(self.module, symbol);
        let pointer = u64::from(self.machine.pointer().bytes());
        let size = bits / 8;
        let is_sound = sum.plus.is_some_and(is_code) && sum.minus.is_none_or(is_code);
        if !is_sound || !bits.is_multiple_of(8) || !size.is_power_of_two() {
            bail!("an object file cannot hold this sum of a pointer to code in {bits} bits");
        }
        let width = if sum.minus.is_some() { size } else { size.min(pointer) };
        let before = if self.module.data_layout().is_big_endian() { size - width } else { 0 };
        self.zeros += before;
        let value = value_of(self.out, sum);
        let machine = self.machine;
        write_pointer(self.flush(), machine, value, width as u8);
        Ok(before + width)
    }

    fn expression(&mut self, constant: &Constant) -> Result<u64> {
        let module = self.module;
        let types = self.module.types();
        let size = types.store_size(constant.ty);
        let bits = types.bit_size(constant.ty);
        if let Some(sum) = module.relocatable(constant) {
            if let Some(number) = sum.as_number() {
                return Ok(self.number(&[number as u64 & u64::MAX >> (64 - bits)], size));
            }
            if bits == 32 && self.plt_distance(sum) {
                return Ok(size);
            }
            if self.machine.memories().code_memory().unit_bytes() > 1
                && [sum.plus, sum.minus].into_iter().flatten().any(|it| is_code(module, it))
            {
                return self.code_pointer(sum, bits);
            }
            if bits == 8 * size && size.is_power_of_two() {
                let value = value_of(self.out, sum);
                self.flush().value(value, size as u8);
                return Ok(size);
            }
        }
        if let ConstantKind::Expr(expr) = &constant.kind
            && let (Op::Cast(cast), [operand]) = (expr.op, &expr.operands[..])
        {
            let widens = matches!(cast, CastOp::PtrToInt | CastOp::IntToPtr | CastOp::ZExt)
                && constant.ty.is_scalar();
            let extra = size.checked_sub(types.store_size(operand.ty));
            if let Some(extra) = extra.filter(|_| widens || cast == CastOp::Bitcast) {
                let before = if module.data_layout().is_big_endian() { extra } else { 0 };
                self.zeros += before;
                return Ok(before + self.contents(operand)?);
            }
        }
        bail!(
            "an object file cannot hold this constant expression of the type `{}`",
            module.type_name(constant.ty)
        )
    }
}
