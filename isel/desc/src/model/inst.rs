//! Instructions: their operands, bit layout, assembly syntax and semantics.

use crate::{
    Code, Expr, Field, FixedBits, Format, Generic, ImmKind, Operand, Reg, RegClass, Requires, Stmt,
};

/// One instruction. Each is a `static`, and its address is its identity.
// What every pass reads comes first, in one cache line.
#[repr(C, align(32))]
pub struct Inst {
    /// What it shares with its siblings.
    pub form: &'static Form,
    /// What it does besides writing its outputs. Follows from the semantics where there are any.
    pub effects: Effects,
    /// Which of the pseudo-instructions that all targets share it is.
    pub generic: Option<Generic>,
    /// For a pseudo-instruction, which has no encoding: writes the real ones.
    pub expand: Option<fn(&mut Code, &[Operand])>,
    /// The name in the description and in machine IR.
    pub name: &'static str,
    /// The word that starts its assembly.
    pub mnemonic: &'static str,
    /// The bits of its encoding that no operand sets.
    pub fixed: FixedBits,
    /// For a short form: the instructions that it can replace. It does what the first does.
    pub means: &'static [Meaning],
    /// What it does; empty for an opaque instruction.
    pub semantics: &'static [Stmt],
    /// The features that it needs.
    pub requires: Requires,
    /// Where it is declared.
    pub source: crate::SourceLine,
}

impl PartialEq for Inst {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Inst {}

impl std::hash::Hash for Inst {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}

impl std::fmt::Debug for Inst {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

bitflags::bitflags! {
    /// What an instruction does besides writing its outputs.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Effects: u16 {
        /// Reads memory.
        const LOADS = 1;
        /// Writes memory.
        const STORES = 1 << 1;
        /// Does something that the compiler cannot see, so it is never moved or removed.
        const OPAQUE = 1 << 2;
        /// Jumps to a block or goes on, by a condition.
        const BRANCH = 1 << 3;
        /// Jumps to a block.
        const JUMP = 1 << 4;
        /// Jumps to an address in a register.
        const INDIRECT = 1 << 5;
        /// Calls. A tail call also has `RETURN`.
        const CALL = 1 << 6;
        /// Leaves the function.
        const RETURN = 1 << 7;
        /// May fault, so it is not run on a path that did not ask for it.
        const MAY_TRAP = 1 << 8;
        /// Stands for several instructions: [`Hooks::fuse`](crate::Hooks::fuse) makes it, and no rule.
        const FUSED = 1 << 12;
    }
}

impl Effects {
    /// The effects that end a block.
    pub const TERMINATES: Effects =
        Self::BRANCH.union(Self::JUMP).union(Self::INDIRECT).union(Self::RETURN);
}

/// The operands, layout and syntax that a group of instructions shares.
#[derive(Debug)]
pub struct Form {
    /// The name in the description.
    pub name: &'static str,
    /// The bit layout; `None` for pseudo-instructions.
    pub format: Option<&'static Format>,
    /// Outputs, then inputs. A machine instruction has its operands in this order.
    pub operands: &'static [OperandDecl],
    /// How many of the operands are outputs.
    pub outputs: u8,
    /// The assembly after the mnemonic, with `{name}` for each operand. An operand before a tab is
    /// a suffix of the mnemonic.
    pub syntax: &'static str,
    /// Registers that are overwritten without being outputs.
    pub clobbers: &'static [Reg],
}

/// An operand as a form declares it.
#[derive(Clone, Copy, Debug)]
pub struct OperandDecl {
    /// Its name in syntax and semantics.
    pub name: &'static str,
    /// The values that it may have.
    pub kind: Kind,
    /// Where the instruction keeps it.
    pub place: Place,
    /// For an output: it is written before the inputs are read for the last time.
    pub early_clobber: bool,
}

impl OperandDecl {
    /// `reg` as this output.
    #[inline]
    pub fn written(&self, reg: crate::Register) -> Operand {
        let role = if self.early_clobber { crate::Role::EarlyDef } else { crate::Role::Def };
        let tied = if let Place::Tied(input) = self.place { Some(input) } else { None };
        Operand::Reg(crate::RegOperand { reg, role, tied })
    }
}

/// Where an instruction keeps an operand.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    /// In a field of the encoding.
    Field(Field),
    /// Nowhere: it is always this register.
    Fixed(Reg),
    /// Nowhere: this output is in the register of the input with this index.
    Tied(u8),
    /// Nowhere: it belongs to a pseudo-instruction, or only gives the linker a symbol.
    Free,
}

/// The values that an operand or a pattern's variable may have.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// A register of a class.
    Reg(&'static RegClass),
    /// An immediate, a symbol or a block.
    Imm(&'static ImmKind),
}

/// The instruction that a short form or an alias stands for.
#[derive(Clone, Copy, Debug)]
pub struct Meaning {
    /// The instruction.
    pub inst: &'static Inst,
    /// Its outputs and inputs: numbers, fixed registers, and operands of what stands for it.
    pub operands: &'static [Expr],
}

/// Another way to write an instruction in assembly. Made by [`aliases!`](crate::aliases).
#[derive(Debug)]
pub struct Alias {
    /// The word that starts it.
    pub mnemonic: &'static str,
    /// What follows. Its operands are numbered in the order in which they stand here.
    pub syntax: &'static str,
    /// What it stands for.
    pub means: Meaning,
    /// Whether it is printed as well as read.
    pub printed: bool,
}

impl Inst {
    /// The bytes of its encoding; zero for a pseudo-instruction, and one if a codec decides.
    #[inline]
    pub fn size(&self) -> usize {
        self.form.format.map_or(
            0,
            |format| {
                if format.codec.is_some() { 1 } else { format.bytes.into() }
            },
        )
    }

    /// The codec of its format, if that has one.
    #[inline]
    pub fn codec(&self) -> Option<&'static crate::codec::Codec> {
        self.form.format?.codec
    }

    /// Whether its encoding tells it, and all its operands, from every other instruction.
    pub fn is_decodable(&self) -> bool {
        let free = |operand: &OperandDecl| matches!(operand.place, Place::Free);
        self.form.format.is_some() && !self.form.operands.iter().any(free)
    }

    /// Whether it may pass over the instruction that follows it.
    pub fn skips(&self) -> bool {
        let semantics = self.means.first().map_or(self.semantics, |long| long.inst.semantics);
        semantics.iter().any(|stmt| matches!(stmt.value, Expr::Node(crate::Op::skip, ..)))
    }

    /// Whether its semantics can be evaluated: it has some, they name no intrinsic, and no operand
    /// is wider than a `v128`.
    pub fn is_simulated(&self) -> bool {
        fn is_named(expr: &Expr) -> bool {
            matches!(expr, Expr::Node(op, _, below) if *op == crate::Op::intrinsic || below.iter().any(is_named))
        }
        let is_wide = |operand: &OperandDecl| matches!(operand.kind, Kind::Reg(class) if class.types.contains(&crate::Ty::v256));
        !self.semantics.is_empty()
            && !self.semantics.iter().any(|stmt| is_named(&stmt.value))
            && !self.form.operands.iter().any(is_wide)
    }

    /// The type in memory, if all that it does is one load or store at an address mode.
    pub fn accessed(&self) -> Option<crate::Ty> {
        let [Stmt { value: Expr::Node(op, ty, operands), .. }] = self.semantics else {
            return None;
        };
        let address = operands.get(op.address_operand()?)?;
        let is_data = !matches!(op, crate::Op::load_in | crate::Op::store_in);
        (is_data && matches!(address, Expr::Address(_, [_, _])) && ty.bits() > 0).then_some(*ty)
    }

    /// If it reads memory at a distance from itself, as from a literal pool: the index of that
    /// operand, and the type that it reads.
    pub fn relative_load(&self) -> Option<(usize, crate::Ty)> {
        fn find(inst: &Inst, expr: &Expr) -> Option<(usize, crate::Ty)> {
            use crate::Op::{load, sextload, zextload};
            let Expr::Node(op, ty, operands) = *expr else { return None };
            if let (load | sextload | zextload, &[Expr::Var(index)]) = (op, operands)
                && matches!(inst.form.operands[usize::from(index)].kind, Kind::Imm(kind) if kind.pc_relative)
            {
                return Some((
                    index.into(),
                    if ty == crate::Ty::none { crate::Ty::word } else { ty },
                ));
            }
            operands.iter().find_map(|operand| find(inst, operand))
        }
        self.semantics.iter().find_map(|stmt| find(self, &stmt.value))
    }

    /// The indices of the base and offset operands of the address that it accesses or computes.
    pub fn address_operands(&self) -> Option<(usize, usize)> {
        fn find(expr: &Expr) -> Option<(usize, usize)> {
            match expr {
                Expr::Address(_, [Expr::Var(base), .., Expr::Var(offset)]) => {
                    Some((*base as usize, *offset as usize))
                }
                Expr::Node(_, _, operands) => operands.iter().find_map(find),
                _ => None,
            }
        }
        self.semantics.iter().find_map(|stmt| find(&stmt.value))
    }
}
