//! Loads and stores. A function's memory is a small area that it reads and writes at random,
//! through two pointers that it cannot know to be equal, and then its results.

use std::fmt::{self, Write};

use fastrand::Rng;
use num_bigint::BigInt;

use super::integer::edge;
use super::{Function, Type, Value};

/// The bytes that are read and written at random.
const SHARED: usize = 64;

/// `@same` tells whether two areas hold the same bytes.
pub(super) const COMPARE: &str = "\
define i1 @same(ptr %a, ptr %b, i32 %size) {
entry:
  br label %byte
byte:
  %at = phi i32 [ 0, %entry ], [ %next, %byte ]
  %p = getelementptr i8, ptr %a, i32 %at
  %q = getelementptr i8, ptr %b, i32 %at
  %x = load i8, ptr %p
  %y = load i8, ptr %q
  %same = icmp eq i8 %x, %y
  %next = add i32 %at, 1
  %inside = icmp ult i32 %next, %size
  %more = and i1 %same, %inside
  br i1 %more, label %byte, label %done
done:
  ret i1 %same
}
";

/// The `count` lowest bytes of `number`, lowest first.
fn bytes_of(number: &BigInt, count: usize) -> Vec<u8> {
    let mut bytes = number.to_signed_bytes_le();
    bytes.resize(count, if *number < BigInt::ZERO { 0xff } else { 0 });
    bytes
}

pub(super) fn first_contents(rng: &mut Rng) -> Vec<u8> {
    let size = 1 << rng.u32(..5);
    (0..SHARED / size).flat_map(|_| bytes_of(&edge(rng, 8 * size as u32), size)).collect()
}

/// Defines the variable `name` as `bytes`, and zeros up to `size`.
pub(super) fn write_global(
    text: &mut String,
    name: &str,
    bytes: &[u8],
    size: usize,
) -> fmt::Result {
    write!(text, "@{name} = internal global [{size} x i8] c\"")?;
    (0..size).try_for_each(|at| write!(text, "\\{:02X}", bytes.get(at).unwrap_or(&0)))?;
    writeln!(text, "\", align 16")
}

impl Function {
    /// A place for `size` bytes in the shared area. Most are aligned, and near its start.
    fn place(&mut self, size: usize) -> usize {
        let room = if self.rng.bool() { SHARED } else { size.max(16) };
        let offset = self.rng.usize(..=room - size);
        if self.one_in(5) { offset } else { offset & !(size.next_power_of_two() - 1) }
    }

    /// The last operands of an access at `offset`.
    fn address(&mut self, offset: usize) -> String {
        let name = self.fresh("%p");
        let base = if self.one_in(6) { "%same" } else { "%m" };
        self.line(format!("{name} = getelementptr inbounds i8, ptr {base}, i32 {offset}"));
        let align = 1 << (offset | 16).trailing_zeros();
        format!("ptr {name}, align {}", if self.one_in(10) { 1 } else { align })
    }

    /// Reads the whole bytes that hold `bits` bits.
    pub(super) fn load(&mut self, bits: u32) -> Value {
        self.load_as(Type::Int(bits.next_multiple_of(8)))
    }

    pub(super) fn load_as(&mut self, ty: Type) -> Value {
        let size = ty.bits() as usize / 8;
        let offset = self.place(size);
        let runs =
            self.memory.each_ref().map(|m| BigInt::from_signed_bytes_le(&m[offset..][..size]));
        let address = self.address(offset);
        let volatile = if self.one_in(12) { " volatile" } else { "" };
        self.step(ty, runs, format!("load{volatile} {ty}, {address}"))
    }

    /// Writes `value`, which is of whole bytes.
    fn store(&mut self, value: &Value, offset: usize) {
        let size = value.bits() as usize / 8;
        for (memory, number) in self.memory.iter_mut().zip(&value.runs) {
            memory.resize(memory.len().max(offset + size), 0);
            memory[offset..][..size].copy_from_slice(&bytes_of(number, size));
        }
        let address = self.address(offset);
        self.line(format!("store {value}, {address}"));
    }

    pub(super) fn store_something(&mut self) {
        let bits = self.width().next_multiple_of(8);
        let value = self.operand(bits);
        let offset = self.place(bits as usize / 8);
        self.store(&value, offset);
    }

    /// Neighbouring stores of constants, or of the pieces of one value.
    pub(super) fn store_in_pieces(&mut self) {
        let size = self.choose(&[1, 2, 4]);
        let count = self.choose(&[2, 2, 4]);
        let bits = 8 * (size * count) as u32;
        let start = self.place(size * count);
        let whole = if self.rng.bool() { Some(self.variable(bits)) } else { None };
        let mut order: Vec<usize> = (0..count).collect();
        self.rng.shuffle(&mut order);
        for index in order {
            let amount = Value::constant(bits, 8 * size * index);
            let piece = match whole.as_ref().and_then(|whole| self.binary("lshr", whole, &amount)) {
                Some(shifted) => self.resize(shifted, 8 * size as u32),
                None => Value::constant(8 * size as u32, edge(&mut self.rng, 8 * size as u32)),
            };
            self.store(&piece, start + index * size);
        }
    }

    /// `x` after a trip through the stack, which any width may take.
    pub(super) fn through_slot(&mut self, x: Value) -> Value {
        let align = self.choose(&[1, 4, 16]);
        let volatile = self.choose(&["", " volatile"]);
        self.line(format!("store {x}, ptr %slot, align {align}"));
        self.step(x.ty, x.runs, format!("load{volatile} {}, ptr %slot, align {align}", x.ty))
    }

    /// Stores `value` after the earlier results.
    pub(super) fn output(&mut self, value: Value) {
        let bits = value.bits().next_multiple_of(8);
        let whole = match value.ty {
            Type::Int(_) if self.one_in(3) => self.resize(value, bits.max(64)),
            _ => self.resize(value, bits),
        };
        self.store(&whole, self.memory[0].len().next_multiple_of(8));
    }
}
