//! The operands of machine instructions, from selection to encoding.

use crate::Reg;

/// An operand of a machine instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Operand {
    /// A register.
    Reg(RegOperand),
    /// A number.
    Imm(i64),
    /// A basic block of the same function.
    Block(BlockId),
    /// A stack slot, in place of the base register of an address until the frame is laid out.
    Slot(SlotId),
    /// A symbol or label, in place of an immediate.
    Symbol(SymbolOperand),
    /// The registers that a call overwrites, as an index into its function's table.
    Clobbers(u32),
}

/// A register, and what an instruction does with it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct RegOperand {
    /// The register.
    pub reg: Register,
    /// Whether it is read or written.
    pub role: Role,
    /// For an output: the index of the input that must get the same register.
    pub tied: Option<u8>,
}

/// What an instruction does with a register operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Role {
    /// Reads it.
    Use,
    /// Writes it, after all inputs are read.
    Def,
    /// Writes it while inputs are still needed, so it shares a register with none of them.
    EarlyDef,
}

/// A physical or a virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Debug)]
pub struct Register(u32);

impl Register {
    const FIRST_VIRTUAL: u32 = 128;

    /// The virtual register number `index`.
    #[inline]
    pub const fn from_virtual(index: usize) -> Register {
        Register(index as u32 + Self::FIRST_VIRTUAL)
    }

    /// The physical register, if it is one.
    #[inline]
    pub const fn physical(self) -> Option<Reg> {
        if self.is_virtual() { None } else { Some(Reg(self.0 as u8)) }
    }

    /// The virtual register's number, if it is one.
    #[inline]
    pub const fn virtual_index(self) -> Option<usize> {
        if self.is_virtual() { Some((self.0 - Self::FIRST_VIRTUAL) as usize) } else { None }
    }

    /// Whether it is virtual.
    #[inline]
    pub const fn is_virtual(self) -> bool {
        self.0 >= Self::FIRST_VIRTUAL
    }

    /// A dense number: physical registers first, then virtual ones.
    #[inline]
    pub const fn code(self) -> u32 {
        self.0
    }

    /// The register with the given [`code`](Register::code).
    #[inline]
    pub const fn from_code(code: u32) -> Register {
        Register(code)
    }
}

impl From<Reg> for Register {
    #[inline]
    fn from(reg: Reg) -> Register {
        Register(reg.0.into())
    }
}

/// A symbol plus an offset, and the part of that address which is wanted.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SymbolOperand {
    /// The symbol.
    pub symbol: SymbolId,
    /// The relocation operator.
    pub modifier: Modifier,
    /// Bytes added to the symbol's address.
    pub offset: i32,
}

/// A relocation operator such as `%hi`: an index into the target's table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Modifier(pub u8);

impl Modifier {
    /// The plain symbol.
    pub const NONE: Modifier = Modifier(0);
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default, Debug)]
        pub struct $name(pub u32);

        impl $name {
            /// Its index in its table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )+};
}

ids! {
    /// A basic block of a machine function.
    BlockId;
    /// A stack slot of a machine function.
    SlotId;
    /// A symbol or label, in the table of whoever holds the instruction.
    SymbolId;
}

impl Operand {
    /// A register that is read.
    #[inline]
    pub fn read(reg: impl Into<Register>) -> Operand {
        Operand::Reg(RegOperand { reg: reg.into(), role: Role::Use, tied: None })
    }

    /// A register that is written.
    #[inline]
    pub fn write(reg: impl Into<Register>) -> Operand {
        Operand::Reg(RegOperand { reg: reg.into(), role: Role::Def, tied: None })
    }

    /// The register, if the operand is one.
    #[inline]
    pub fn reg(&self) -> Option<Register> {
        if let Operand::Reg(operand) = self { Some(operand.reg) } else { None }
    }

    /// The register, if the operand reads one.
    #[inline]
    pub fn used(&self) -> Option<Register> {
        if let Operand::Reg(RegOperand { reg, role: Role::Use, .. }) = self {
            Some(*reg)
        } else {
            None
        }
    }

    /// The register, if the operand writes one.
    #[inline]
    pub fn defined(&self) -> Option<Register> {
        match self {
            Operand::Reg(operand) if operand.role != Role::Use => Some(operand.reg),
            _ => None,
        }
    }

    /// The number, if the operand is one.
    #[inline]
    pub fn imm(&self) -> Option<i64> {
        if let Operand::Imm(value) = self { Some(*value) } else { None }
    }

    /// The block, if the operand is one.
    #[inline]
    pub fn block(&self) -> Option<BlockId> {
        if let Operand::Block(block) = self { Some(*block) } else { None }
    }

    /// A symbol operand under another relocation operator; any other operand as it is.
    pub fn with(self, modifier: Modifier) -> Operand {
        match self {
            Operand::Symbol(symbol) => Operand::Symbol(SymbolOperand { modifier, ..symbol }),
            other => other,
        }
    }
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::read(reg)
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Operand {
        Operand::Imm(value)
    }
}

impl From<SymbolId> for Operand {
    fn from(symbol: SymbolId) -> Operand {
        Operand::Symbol(SymbolOperand { symbol, modifier: Modifier::NONE, offset: 0 })
    }
}
