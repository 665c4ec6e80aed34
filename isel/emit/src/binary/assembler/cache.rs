//! Caches the encoding of an instruction with its operands. Code repeats itself so much that most
//! instructions need neither a search for a short form nor an encoder. It saves 4% of the
//! instructions that compiling Lua takes.

use dagsmith_desc::{Inst, Operand};

/// An instruction with its operands. Symbols are all alike.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Key {
    inst: &'static Inst,
    /// A byte for each operand: a register, or what else it is.
    kinds: u64,
    /// Up to two numbers of 32 bits.
    numbers: u64,
}

impl Key {
    const NUMBER: u64 = 0xfe;
    const SYMBOL: u64 = 0xff;

    /// `None` for operands that are too many or too large.
    #[inline(always)]
    pub fn new(inst: &'static Inst, operands: &[Operand]) -> Option<Key> {
        let mut kinds = 0;
        let mut numbers = 0;
        if operands.len() > 8 {
            return None;
        }
        for operand in operands {
            kinds = kinds << 8
                | match *operand {
                    Operand::Reg(operand) => u64::from(operand.reg.physical()?.0) + 1,
                    Operand::Imm(number) if numbers >> 32 == 0 => {
                        numbers = numbers << 32 | u64::from(i32::try_from(number).ok()? as u32);
                        Key::NUMBER
                    }
                    Operand::Symbol(_) => Key::SYMBOL,
                    _ => return None,
                };
        }
        Some(Key { inst, kinds, numbers })
    }

    /// Whether some byte of `kinds` is [`Key::SYMBOL`], the only one that carries when one is added.
    #[inline]
    pub fn has_symbol(&self) -> bool {
        const EACH: u64 = u64::MAX / 0xff;
        ((self.kinds & (EACH * 0x7f)) + EACH) & self.kinds & (EACH * 0x80) != 0
    }

    #[inline]
    fn hash(&self) -> u64 {
        const MIX: u64 = 0x9e37_79b9_7f4a_7c15;
        let inst = std::ptr::from_ref(self.inst).addr() as u64;
        let operands = (self.kinds ^ self.numbers.rotate_left(32)).wrapping_mul(MIX);
        (operands ^ inst).wrapping_mul(MIX)
    }
}

/// A table of `2^BITS` entries, in which a new one replaces whatever had its place.
pub(super) struct InstCache<T, const BITS: u32>(Vec<Option<Slot<T>>>);

/// No entry straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Slot<T>(Key, T);

impl<T, const BITS: u32> Default for InstCache<T, BITS> {
    fn default() -> Self {
        InstCache(Vec::new())
    }
}

impl<T: Copy, const BITS: u32> InstCache<T, BITS> {
    #[inline]
    pub fn get(&self, key: &Key) -> Option<&T> {
        let Slot(known, value) = self.0.get((key.hash() >> (64 - BITS)) as usize)?.as_ref()?;
        (known == key).then_some(value)
    }

    pub fn insert(&mut self, key: Key, value: T) {
        self.0.resize(1 << BITS, None);
        self.0[(key.hash() >> (64 - BITS)) as usize] = Some(Slot(key, value));
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The bytes of one instruction.
#[derive(Clone, Copy)]
pub(super) struct Bytes {
    padded: [u8; 7],
    len: u8,
}

impl Bytes {
    /// `None` if there are too many.
    pub fn new(bytes: &[u8]) -> Option<Bytes> {
        let mut padded = [0; 7];
        padded.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(Bytes { padded, len: bytes.len() as u8 })
    }

    /// A copy of a fixed length is a store or two; one of `len` bytes would be a call.
    #[inline]
    pub fn write(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.len);
        out.extend_from_slice(&self.padded);
        out.truncate(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use dagsmith_desc::{Reg, generic};

    #[test]
    fn keys_tell_all_operands_apart() {
        let choices: Vec<Operand> = [0, 1, -1, 1 << 31, 1 << 32]
            .map(Operand::Imm)
            .into_iter()
            .chain([Reg(0), Reg(1), Reg(127)].map(Operand::from))
            .collect();
        let mut lists = vec![Vec::new()];
        for at in 0..1 + 8 + 64 {
            let longer: Vec<_> =
                choices.iter().map(|it| [&lists[at][..], &[*it]].concat()).collect();
            lists.extend(longer);
        }
        let keys: Vec<_> = lists.iter().filter_map(|list| Key::new(&generic::COPY, list)).collect();
        assert!(keys.len() > 200);
        assert!(keys.iter().enumerate().all(|(at, key)| !keys[..at].contains(key)));
    }
}
