//! How gdb sees a CPU that it knows: the name of its architecture, and the registers that it expects.
//!
//! gdb's manual lists, under "Standard Target Features", the names that each architecture needs.
//! `dagsmith run --gdb` makes its target description and its register packets from these tables.

use crate::{Reg, Requires};

/// One of gdb's architectures. Write `Architecture { …, ..Architecture::DEFAULT }`.
#[derive(Clone, Copy, Debug)]
pub struct Architecture {
    /// Its name in `set architecture`.
    pub name: &'static str,
    /// Its sets of registers.
    pub features: &'static [Feature],
    /// The name of the feature under which gdb takes control registers, if it takes any.
    pub control_feature: Option<&'static str>,
    /// Whether gdb expects a watchpoint to stop the CPU before the access, and then steps over that.
    pub watchpoints_stop_before: bool,
}

impl Architecture {
    /// No name and no registers.
    pub const DEFAULT: Architecture = Architecture {
        name: "",
        features: &[],
        control_feature: None,
        watchpoints_stop_before: false,
    };
}

/// A set of registers that gdb knows by a name. One of which a machine has none is left out.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    /// Such as `org.gnu.gdb.riscv.cpu`.
    pub name: &'static str,
    /// Its registers.
    pub registers: &'static [Registers],
}

/// Registers of one type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Registers {
    /// gdb's names for them, with spaces between. `x0..x3` stands for four.
    pub names: &'static str,
    /// What each holds.
    pub ty: Type,
    /// Where their values are.
    pub source: Source,
    /// The machines that have them.
    pub requires: Requires,
}

impl Registers {
    /// Registers that the description calls by the same names, or aliases.
    pub const fn new(names: &'static str, ty: Type) -> Registers {
        Registers { names, ty, source: Source::SameName, requires: Requires::NOTHING }
    }

    /// These registers with their values elsewhere.
    pub const fn from(self, source: Source) -> Registers {
        Registers { source, ..self }
    }

    /// These registers on some machines only.
    pub const fn only(self, requires: Requires) -> Registers {
        Registers { requires, ..self }
    }

    /// The name of each.
    pub fn each(&self) -> impl Iterator<Item = String> {
        self.names.split_whitespace().flat_map(|word| range(word).unwrap_or(vec![word.into()]))
    }
}

/// The names that `x0..x3` stands for.
fn range(word: &str) -> Option<Vec<String>> {
    let (first, last) = word.split_once("..")?;
    let prefix = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = |name: &str| name.strip_prefix(prefix)?.parse::<u8>().ok();
    Some((number(first)?..=number(last)?).map(|number| format!("{prefix}{number}")).collect())
}

/// What a register holds, which decides how gdb shows it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Type {
    /// An integer of the machine's word.
    Word,
    /// An integer of this many bits.
    Int(u32),
    /// An address of code, in a word.
    CodePointer,
    /// An address of data, in a word.
    DataPointer,
    /// IEEE binary32.
    Single,
    /// IEEE binary64.
    Double,
    /// The 80 bits of the x87.
    Extended,
    /// 128 bits, as lanes of any type.
    Vector,
}

/// Where the simulator keeps the value of one of gdb's registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Source {
    /// In the register of that name.
    SameName,
    /// It is the address of the next instruction.
    ProgramCounter,
    /// In a register of flags, whose bits semantics keep in an order of their own.
    Flags {
        /// The register.
        reg: Reg,
        /// Where the CPU has overflow, carry, zero, negative and any further flags, in that order.
        positions: &'static [u8],
        /// The bits of the CPU's register that semantics keep inverted.
        inverted: u32,
    },
    /// In what is [mapped](crate::memories::Mapped) at this address of data.
    Mapped(u64),
    /// Nowhere: gdb insists on the register, and shows it as unavailable.
    Unavailable,
}
