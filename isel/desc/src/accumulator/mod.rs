//! Accumulator machines: CPUs of 8 bits that compute in one register, and keep values in page zero.
//!
//! # The problem
//!
//! An allocator has nothing to do with one register. C wants a dozen of 16 bits, pointers among them,
//! and a stack for frames that is deeper than a page.
//!
//! # The idea
//!
//! The compiler is shown another machine. Its registers are *pairs* of cells in page zero, and its
//! instructions are the three-address ones of `lifted.rs`. After the last optimisation, each of those
//! becomes *steps* of an ideal accumulator, and each step becomes real instructions by a *recipe*.
//! A description states no recipes. They are found by running its rows' semantics on samples.
//!
//! ```text
//! lifted                steps                  recipes of a 6502
//! ZADD z0, z1, z2       Load  z1.low           lda 14
//!                       Add   z2.low           clc; adc 16
//!                       Store z0.low           sta 12
//!                       Load  z1.high          lda 15
//!                       Adc   z2.high          adc 17
//!                       Store z0.high          sta 13
//! ```
//!
//! The simulator, the assembler and the disassembler know only the real instructions.
//!
//! # Invariants
//!
//! - No real register holds a value from one lifted instruction to the next, except for the carry.
//! - The hardware stack holds at most the running function's return address. One that calls moves
//!   it to its frame, so the depth of calls is not bounded by that stack.

mod expand;
mod lifted;
mod recipe;
mod search;
mod step;

use std::ops::Range;

#[doc(hidden)]
pub use expand::Expansion;
pub use lifted::{ABIS, EXTENSION, FRAME, MEMORY};
#[doc(hidden)]
pub use recipe::{Recipes, Writer};
pub use registers::*;
#[doc(hidden)]
pub use step::{Action, Source, Step, Test};

use crate::cc;
use crate::lowering::Lowering;
use crate::object::ObjectFormat;
use crate::{
    ByteOrder, Cpu, Features, FrontEnd, Hooks, Inst, Machine, Op, Reg, RegClass, RegSet, Target, Ty,
};

/// What the rows of an accumulator machine cannot say. Start from [`Accumulator::new`].
#[derive(Debug)]
pub struct Accumulator {
    /// The register that arithmetic works on.
    pub register: Reg,
    /// The addresses, below 256, that compiled code has for itself: 32 to 64 of them.
    pub cells: Range<u16>,
    /// The addresses of the hardware stack. The linker puts nothing there.
    pub stack: Range<u16>,
    /// The assembly with which the runtime's start-up code begins, such as to set up that stack.
    pub reset: &'static str,
}

impl Accumulator {
    /// A CPU that gives the compiler the first 64 cells, and has its stack in page one.
    pub const fn new(register: Reg) -> Accumulator {
        Accumulator { register, cells: 0..64, stack: 0x100..0x200, reset: "" }
    }

    /// The address of the low byte of `reg`, if that is a pair which the CPU has room for.
    pub fn address_of(&self, reg: Reg) -> Option<u8> {
        let offset = match reg {
            ZSP => 0,
            _ if PAIRS.members.contains(reg) => FIRST_PAIR + 2 * u16::from(reg.0 - Z0.0),
            _ => return None,
        };
        let address = self.cells.start + offset;
        (address + 2 <= self.cells.end).then_some(address as u8)
    }

    /// The pair of which the cell at `address` is a half.
    #[doc(hidden)]
    pub fn pair_at(&self, address: u8) -> Option<Reg> {
        let holds =
            |&reg: &Reg| self.address_of(reg).is_some_and(|low| address.wrapping_sub(low) < 2);
        PAIRS.members.iter().find(holds)
    }

    /// The pairs that it has no room for.
    pub(crate) fn absent_pairs(&self) -> RegSet {
        PAIRS.members.iter().filter(|&reg| self.address_of(reg).is_none()).collect()
    }

    fn check(&self, target: &Target) -> Result<(), &'static str> {
        let cells = &self.cells;
        let has_pairs = target.registers.get(ZSP.index()).is_some_and(|info| info.name == "zsp");
        if !has_pairs {
            Err("declare its registers with `accumulator_registers!`")
        } else if !target.extensions.iter().any(|&it| std::ptr::eq(it, &EXTENSION)) {
            Err("list `accumulator::EXTENSION` among its extensions")
        } else if cells.end > 256
            || !(32..=64).contains(&cells.len())
            || !cells.start.is_multiple_of(2)
        {
            Err("`cells` must be 32 to 64 addresses below 256, and start at an even one")
        } else if self.stack.start < cells.end && cells.start < self.stack.end {
            Err("its `stack` overlaps its `cells`")
        } else if target.hooks.byte_order != ByteOrder::Little || target.hooks.word != Ty::i16 {
            Err("its pointers must have 16 bits, low byte first; start from `accumulator::HOOKS`")
        } else if target.hooks.memories.code.is_some() || target.hooks.memories.data.unit_bits != 8
        {
            Err("its code and data must share one memory of bytes")
        } else if target.hooks.pipeline.is_some() {
            Err("it cannot have a `pipeline`, with delay slots or late results")
        } else {
            Ok(())
        }
    }
}

/// The cells between the stack pointer and the first pair, which expansions use for themselves.
#[derive(Clone, Copy)]
enum Scratch {
    /// With the next, an address that is computed for one access.
    Pointer = 2,
    /// Bytes of a lifted instruction's result or operands.
    First = 4,
    Second,
    /// The carry, while an instruction that should keep it does not.
    Carry,
    /// A number, and the accumulator meanwhile, for an operation that takes no immediate.
    Number,
    BesideNumber,
    /// The terms of an operation that the CPU lacks.
    Term,
    OtherTerm,
    /// The accumulator, while a recipe needs it to set another register.
    Saved,
}

const FIRST_PAIR: u16 = Scratch::Saved as u16 + 1;

/// [`registers!`](crate::registers) with the lifted machine's in front.
#[doc(hidden)]
#[macro_export]
macro_rules! __after_pairs {
    ($($rest:tt)+) => { $crate::registers! {
        Z0 = 0, Z1 = 1, Z2 = 2, Z3 = 3, Z4 = 4, Z5 = 5, Z6 = 6, Z7 = 7, Z8 = 8, Z9 = 9,
        Z10 = 10, Z11 = 11, Z12 = 12, Z13 = 13, Z14 = 14, Z15 = 15, Z16 = 16, Z17 = 17, Z18 = 18,
        Z19 = 19, Z20 = 20, Z21 = 21, Z22 = 22, Z23 = 23, Z24 = 24, Z25 = 25,
        ZSP = 26, ZLINK = 27, ZCARRY = 28,
        $($rest)+
    }};
}

/// Declares the real registers of an accumulator machine and their classes, as
/// [`registers!`](crate::registers) does. Its tables also have the pairs of page zero.
#[macro_export]
macro_rules! accumulator_registers {
    ($($rows:tt)+) => {
        #[allow(dead_code)]
        mod declared_registers {
            #[allow(unused_imports)]
            use super::*;
            $crate::__after_pairs!($($rows)+);
        }
        pub use declared_registers::*;
        /// Every register class.
        pub static CLASSES: &[&$crate::RegClass] = &$crate::accumulator::with_lifted_classes::<
            { $crate::accumulator::CLASSES.len() + declared_registers::CLASSES.len() },
        >(declared_registers::CLASSES);
    };
}

mod registers {
    crate::__after_pairs! {
        ;
        /// The pairs of cells, and the pointer of the stack for frames.
        class PAIRS: word = [
            Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z18, Z19, Z20, Z21, Z22, Z23, Z24, Z25,
            Z10, Z11, Z12, Z13, Z14, Z15, Z16, Z17, Z9, Z8, ZSP,
        ];
        /// For the target of a tail call: what an epilogue does not restore.
        class TAIL_PAIRS: word = [Z0, Z1, Z2, Z3, Z4, Z5, Z6, Z7, Z18, Z19, Z20, Z21, Z22, Z23, Z24, Z25];
        /// The real carry flag, as the lifted instructions name it.
        class CARRIES: flags = [ZCARRY];
    }
}

#[doc(hidden)]
pub const fn with_lifted_classes<const N: usize>(
    own: &[&'static RegClass],
) -> [&'static RegClass; N] {
    let mut all = [&PAIRS; N];
    let (head, tail) = all.split_at_mut(CLASSES.len());
    head.copy_from_slice(CLASSES);
    tail.copy_from_slice(own);
    all
}

crate::modifiers! {
    pub static MODIFIERS;
    /// The low byte of an address.
    LO "lo" ["%lo(", ")"] Address |address| address & 0xff;
    /// The high byte of an address.
    HI "hi" ["%hi(", ")"] Address |address| address >> 8 & 0xff;
}

/// The hooks of an accumulator machine, but for `accumulator` itself.
pub const HOOKS: Hooks = Hooks {
    word: Ty::i16,
    function_align: |_| 1,
    strict_align: |_| false,
    reaches_below: false,
    max_stores_per_memcpy: 2,
    max_stores_per_memmove: 2,
    max_stores_per_memset: 4,
    load_latency: |_| 1,
    // A handler could find the stack pointer half written.
    lowering: Lowering { interrupt_return: |_, _| None, ..Lowering::DEFAULT },
    ..Hooks::DEFAULT
};

/// Objects that only dagsmith links, with `%lo` and `%hi` for the bytes of an address.
pub const OBJECT: ObjectFormat = ObjectFormat {
    modifiers: MODIFIERS,
    word_directive: 2,
    comment: ";",
    memory_operand: ["", ""],
    ..ObjectFormat::DEFAULT
};

/// What accumulator machines share. One gives its own name, registers, classes, extensions and hooks.
pub const TARGET: Target = Target {
    name: "",
    aliases: &[],
    about: "An 8-bit accumulator machine",
    data_layout: "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
    registers: REGISTERS,
    classes: CLASSES,
    extensions: &[],
    cpus: &[Cpu { name: "generic", features: Features::empty() }],
    abis: ABIS,
    frame: &FRAME,
    object: &OBJECT,
    front_end: FrontEnd { clang_triple: "msp430", flags: |_, _| {} },
    hooks: HOOKS,
};

impl Target {
    /// Whether values may be kept in `class`. An accumulator machine's real registers hold none.
    pub(crate) fn allocates(&self, class: &RegClass) -> bool {
        self.hooks.accumulator.is_none() || class.members.iter().all(|reg| reg <= ZCARRY)
    }

    /// Whether the semantics of `inst` may be a rule. An accumulator machine has lifted ones instead.
    pub(crate) fn selects_by(&self, inst: &Inst) -> bool {
        let traps = |stmt: &crate::Stmt| {
            matches!(stmt.value, crate::Expr::Node(Op::trap | Op::debug_trap, ..))
        };
        self.hooks.accumulator.is_none()
            || inst.form.format.is_none()
            || inst.form.operands.is_empty() && inst.semantics.iter().any(traps)
    }
}

impl Machine {
    /// How it does each step, if it is an accumulator machine.
    #[doc(hidden)]
    #[inline]
    pub fn recipes(&self) -> Option<&Recipes> {
        self.recipes.as_deref()
    }

    /// Where `reg` lies in memory, if it is a pair of an accumulator machine.
    #[inline]
    pub fn pair_address(&self, reg: Reg) -> Option<u8> {
        self.target().hooks.accumulator?.address_of(reg)
    }

    /// Whether `reg` is only a name by which lifted instructions know something else, or a pair that
    /// page zero has no room for.
    pub fn is_imaginary(&self, reg: Reg) -> bool {
        self.target().hooks.accumulator.is_some()
            && reg <= ZCARRY
            && self.pair_address(reg).is_none()
    }
}

/// Finds the recipes of `machine`, and gives them with the lifted instructions that do not suit it.
pub(crate) fn resolve(
    machine: &Machine,
    accumulator: &'static Accumulator,
) -> Result<(std::sync::Arc<Recipes>, Vec<&'static Inst>), String> {
    let target = machine.target();
    let refuse = |why: &str| format!("{} cannot be an accumulator machine: {why}", target.name);
    accumulator.check(target).map_err(refuse)?;
    if let Some(real) = machine.fixed().iter().find(|&reg| reg > ZCARRY) {
        let name = machine.reg(real).name;
        return Err(format!(
            "`{name}` cannot be reserved: on an accumulator machine only pairs can"
        ));
    }
    for rule in [machine.abi().c, machine.abi().fast, machine.abi().library]
        .iter()
        .flat_map(|it| it.arguments.iter().chain(it.returns))
    {
        if let cc::Action::Regs(regs) | cc::Action::Together(regs) | cc::Action::Downward(regs, _) =
            rule.action
        {
            regs.iter().try_for_each(|&reg| machine.check_holds_values(reg))?;
        }
    }
    let recipes = search::recipes(machine, accumulator).map_err(|why| refuse(&why))?;
    let unsuited = lifted::with_other_borrow(recipes.inverts_borrow).collect();
    Ok((recipes, unsuited))
}
