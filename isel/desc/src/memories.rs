//! A machine's memories: where code and data lie, and what a pointer to each counts.
//!
//! Objects, images and debuggers know one range of byte addresses, the *image addresses*. Each memory
//! is a window of it, from its origin on. A program's pointer counts from that origin, so two
//! pointers with one value may lead into different memories.
//!
//! ```text
//! image address   0          0x20000      0x800000   0x804100
//!                 | flash    |            | data     |
//! pointer         to a function: 0x40 is the image address 0x80, in units of 16 bits
//!                 to a variable: 0x140 is the image address 0x800140
//! ```

use std::ops::Range;

use crate::control::ControlRegister;
use crate::{Machine, Modifier, Reg, Ty};

/// Where addresses count words, no variable lies below this pointer. The compiler can then add a
/// smaller offset after it has turned a pointer into an address.
pub const LOWEST_POINTER: u64 = 64;

/// A machine's memories. Write `Memories { …, ..Memories::SHARED }`.
#[derive(Clone, Copy, Debug)]
pub struct Memories {
    /// What `load` and `store` reach: the variables, the constants and the stack.
    pub data: Memory,
    /// The memory from which instructions are fetched, if that is not `data`. A pointer to a function
    /// or a block counts its units, and so do `pc`, `next_pc` and a return address.
    pub code: Option<Memory>,
    /// What `load_in` and `store_in` reach.
    pub spaces: &'static [Space],
    /// Each relocation operator, with the one that takes its place on a pointer to code. With none,
    /// dagsmith's linker gives every symbol in code the value of a pointer to it.
    pub code_operators: &'static [(Modifier, Modifier)],
    /// The parts of registers that also answer at an address of `data`.
    pub mapped_registers: &'static [Mapped],
}

/// One memory. Start from [`Memory::new`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Memory {
    /// What messages call it.
    pub name: &'static str,
    /// The image address of its address zero.
    pub origin: u64,
    /// The bits at each of the CPU's addresses. An image has them in the fewest whole bytes.
    pub unit_bits: u8,
    /// The bytes that a CPU has of it for a program, counted from its origin.
    pub extent: Option<fn(&Machine) -> Range<u64>>,
}

/// An address space of IR whose bytes have instructions of their own. Start from [`Space::new`].
///
/// Its pointers are as wide as the target's data layout says. It may be a view of the code's
/// memory, or a memory by itself.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Space {
    /// Its number in IR, and in `load_in` and `store_in`.
    pub number: u32,
    /// The section of its variables.
    pub section: &'static str,
    /// The image address at which a null pointer points.
    pub origin: u64,
    /// Whether a program can write it.
    pub is_writable: bool,
    /// Whether it is a part of the code's memory, though it does not start where that does.
    pub is_further_in_code: bool,
}

/// Some bits of a byte of the data's memory that are kept in a register.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Mapped {
    /// The address of the byte.
    pub address: u64,
    /// The lowest of those bits in the byte.
    pub shift: u8,
    /// How many there are.
    pub bits: u8,
    /// Where they are kept.
    pub home: Home,
}

/// Where [`Mapped`] bits are kept.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Home {
    /// In a register, from this bit up.
    Register(Reg, u8),
    /// In a control register, from this bit up.
    Control(&'static ControlRegister, u8),
    /// Nowhere: the bit says whether a [condition](crate::conditions) holds of these flags, and
    /// ignores a write.
    Condition(Reg, i64),
}

impl Mapped {
    /// All of the byte at `address`.
    pub const fn byte(address: u64, home: Home) -> Mapped {
        Mapped { address, shift: 0, bits: 8, home }
    }

    /// One bit of the byte at `address`.
    pub const fn bit(address: u64, shift: u8, home: Home) -> Mapped {
        assert!(shift < 8, "a byte has the bits 0 to 7");
        Mapped { address, shift, bits: 1, home }
    }
}

impl Memories {
    /// One memory of bytes, for code and data alike.
    pub const SHARED: Memories = Memories {
        data: Memory::new("memory"),
        code: None,
        spaces: &[],
        code_operators: &[],
        mapped_registers: &[],
    };

    /// The memory from which instructions are fetched.
    #[inline]
    pub fn code_memory(&self) -> &Memory {
        self.code.as_ref().unwrap_or(&self.data)
    }

    /// The value of a pointer to the code at an image address.
    #[inline]
    pub fn code_pointer(&self, address: u64) -> u64 {
        self.code_memory().unit_at(address)
    }

    /// The image address to which a pointer to code leads.
    #[inline]
    pub fn code_address(&self, pointer: u64) -> u64 {
        self.code_memory().address_of(pointer)
    }

    /// The operator that takes the place of `modifier` on a pointer to code, if there is one.
    pub fn code_operator(&self, modifier: Modifier) -> Option<Modifier> {
        if self.code_operators.is_empty() {
            return Some(modifier);
        }
        self.code_operators.iter().find(|row| row.0 == modifier).map(|row| row.1)
    }

    /// The space through which a program reads the start of the code's memory, if it can.
    pub fn view_of_code(&self) -> Option<&'static Space> {
        let origin = self.code?.origin;
        self.spaces.iter().find(|space| space.origin == origin)
    }

    /// The space whose variables a section of this name holds.
    pub fn space_of_section(&self, name: &str) -> Option<&'static Space> {
        self.spaces.iter().find(|space| {
            name.strip_prefix(space.section).is_some_and(|it| it.is_empty() || it.starts_with('.'))
        })
    }

    /// The space that has this number in IR.
    pub fn space(&self, number: u32) -> Option<&'static Space> {
        self.spaces.iter().find(|space| space.number == number)
    }

    /// Whether anything lies outside the one memory that ordinary pointers reach.
    pub fn are_several(&self) -> bool {
        self.code.is_some() || !self.spaces.is_empty()
    }

    /// The origin of the memory or the space that starts last at or below an image address.
    pub fn origin_of(&self, address: u64) -> u64 {
        let own = self.spaces.iter().filter(|space| !self.is_view_of_code(space));
        let origins = own.map(|space| space.origin).chain(self.code.map(|code| code.origin));
        origins.chain([self.data.origin]).filter(|&origin| origin <= address).max().unwrap_or(0)
    }

    /// Whether `space` is a part of the code's memory.
    pub fn is_view_of_code(&self, space: &Space) -> bool {
        self.code.is_some_and(|code| space.origin == code.origin || space.is_further_in_code)
    }
}

impl Memory {
    /// A memory of bytes at the image address zero, as large as its pointers allow.
    pub const fn new(name: &'static str) -> Memory {
        Memory { name, origin: 0, unit_bits: 8, extent: None }
    }

    /// With its address zero at this image address.
    pub const fn at(self, origin: u64) -> Memory {
        Memory { origin, ..self }
    }

    /// With this many bits at each address.
    pub const fn of_units(self, unit_bits: u8) -> Memory {
        assert!(unit_bits >= 1, "an address of a memory has at least one bit");
        Memory { unit_bits, ..self }
    }

    /// With only these bytes, counted from its origin.
    pub const fn spanning(self, extent: fn(&Machine) -> Range<u64>) -> Memory {
        Memory { extent: Some(extent), ..self }
    }

    /// The bytes that one unit takes in an image.
    #[inline]
    pub const fn unit_bytes(&self) -> u64 {
        self.unit_bits.div_ceil(8) as u64
    }

    /// The number of the unit that holds an image address.
    pub const fn unit_at(&self, address: u64) -> u64 {
        address.wrapping_sub(self.origin) / self.unit_bytes()
    }

    /// The image address of the unit with this number.
    pub const fn address_of(&self, unit: u64) -> u64 {
        self.origin.wrapping_add(unit.wrapping_mul(self.unit_bytes()))
    }
}

impl Space {
    /// A read-only space, whose variables go to `section` and whose null pointer points at `origin`.
    pub const fn new(number: u32, section: &'static str, origin: u64) -> Space {
        assert!(number != 0, "the address space 0 is the data's memory");
        Space { number, section, origin, is_writable: false, is_further_in_code: false }
    }

    /// It is a later part of the code's memory, such as the second 64 KiB.
    pub const fn further_in_code(self) -> Space {
        Space { is_further_in_code: true, ..self }
    }

    /// A program can write it.
    pub const fn writable(self) -> Space {
        Space { is_writable: true, ..self }
    }
}

impl Machine {
    /// Its memories.
    #[inline]
    pub fn memories(&self) -> &'static Memories {
        self.target().hooks.memories
    }

    /// Says what is wrong with the declaration of its memories.
    pub(crate) fn check_memories(&self) -> Result<(), String> {
        let name = self.target().name;
        let memories = self.memories();
        let reach = self.pointer().mask();
        let data = memories.data;
        let mut all = vec![(data.name.to_owned(), data.origin, reach)];
        all.extend(memories.code.map(|code| {
            let size = code.extent.map(|extent| extent(self).end.saturating_sub(1));
            let all = reach.saturating_add(1).saturating_mul(code.unit_bytes()) - 1;
            (code.name.into(), code.origin, size.unwrap_or(all))
        }));
        let separate = memories.spaces.iter().filter(|space| !memories.is_view_of_code(space));
        all.extend(separate.map(|it| (format!("address space {}", it.number), it.origin, 0)));
        all.sort_by_key(|memory| memory.1);
        if let Some([low, high]) = all.windows(2).find(|it| it[1].1 - it[0].1 <= it[0].2) {
            return Err(format!(
                "the memories of {name} overlap: {} starts at {:#x}, within {}; give it another origin",
                high.0, high.1, low.0
            ));
        }
        let object = self.target().object;
        let has_own_linker = !object.relocations.is_empty() || object.site_relocation.is_some();
        if memories.code_memory().unit_bytes() > 1
            && has_own_linker
            && memories.code_operators.is_empty()
        {
            return Err(format!(
                "{name} has ELF relocations of its own, so its pointers to code need `code_operators`"
            ));
        }
        Ok(())
    }

    /// The integer type that holds any image address.
    pub fn image_address(&self) -> Ty {
        let memories = self.memories();
        let is_wider = memories.are_several() || memories.data.unit_bytes() > 1;
        if is_wider && self.pointer().bits() < 32 { Ty::i32 } else { self.pointer() }
    }

    /// Whether a call pushes the bytes of its return address in the other order than a store would.
    pub fn swaps_return_address(&self) -> bool {
        let hooks = &self.target().hooks;
        hooks.return_address_order.is_some_and(|order| order != hooks.byte_order)
    }

    /// The number that a call pushes for a return address, and the other way round.
    pub fn as_pushed(&self, pointer: u64) -> u64 {
        let unused = 64 - self.address().bits();
        if self.swaps_return_address() { pointer.swap_bytes() >> unused } else { pointer }
    }

    /// The image address of the data at which a pointer with this value points.
    #[inline]
    pub fn data_address(&self, pointer: u64) -> u64 {
        self.memories().data.origin.wrapping_add(pointer & self.pointer().mask())
    }
}
