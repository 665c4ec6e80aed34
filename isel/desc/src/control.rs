//! Control registers, traps and interrupts: the state of a CPU in which compiled code keeps nothing.
//!
//! An [`Extension`](crate::Extension) lists the [`ControlRegister`]s, says in a
//! [`ControlInstruction`] what each instruction does to them, and describes in [`Traps`] how a
//! handler is entered and left. The simulator follows those tables. The compiler needs only the
//! instruction that ends a handler, and treats the others as opaque.

use crate::{Inst, Machine, Reg, Requires, Target};

/// A control or status register, as wide as the word. Start from [`ControlRegister::new`].
#[derive(Debug)]
#[non_exhaustive]
pub struct ControlRegister {
    /// The number by which instructions select it. Any that is unique will do if none does.
    pub number: u32,
    /// The last of the registers from `number` on that are all like it.
    pub last: u32,
    /// What traces and debuggers call it.
    pub name: &'static str,
    /// What it holds.
    pub contents: Contents,
    /// Its value after a reset.
    pub reset: fn(&Machine) -> u64,
    /// The bits that a write changes.
    pub writable: u64,
    /// Whether a write is an illegal instruction.
    pub is_read_only: bool,
    /// The bits whose effect the simulator lacks. It stops when one of them is set.
    pub unsimulated: u64,
    /// The features that it needs.
    pub requires: Requires,
}

/// What a control register holds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Contents {
    /// What was last written.
    Stored,
    /// A counter of 64 bits, from this bit up.
    Counter(Counter, u8),
    /// The interrupts that devices ask for, each in the bit of its number.
    Pending,
    /// Another register from this bit up, as far as this one is writable.
    Field(&'static ControlRegister, u8),
}

/// What a CPU counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[non_exhaustive]
pub enum Counter {
    /// Cycles: one for each instruction, and those that pass while the CPU waits.
    Cycles,
    /// Instructions that have completed.
    Instructions,
    /// The count of the board's timer; cycles if there is none.
    Time,
}

impl ControlRegister {
    /// A register that starts as zero, and keeps what is written to it.
    pub const fn new(number: u32, name: &'static str) -> Self {
        ControlRegister {
            number,
            last: number,
            name,
            contents: Contents::Stored,
            reset: |_| 0,
            writable: u64::MAX,
            is_read_only: false,
            unsimulated: 0,
            requires: Requires::NOTHING,
        }
    }

    /// With other contents.
    pub const fn holding(self, contents: Contents) -> Self {
        ControlRegister { contents, ..self }
    }

    /// With another value after a reset.
    pub const fn reset(self, reset: fn(&Machine) -> u64) -> Self {
        ControlRegister { reset, ..self }
    }

    /// A write changes only these bits.
    pub const fn writable(self, writable: u64) -> Self {
        ControlRegister { writable, ..self }
    }

    /// A write is an illegal instruction.
    pub const fn read_only(self) -> Self {
        ControlRegister { is_read_only: true, writable: 0, ..self }
    }

    /// The simulator stops when one of these bits is set.
    pub const fn unsimulated(self, unsimulated: u64) -> Self {
        ControlRegister { unsimulated, ..self }
    }

    /// Stands for all registers up to the number `last`, which must be constant.
    pub const fn through(self, last: u32) -> Self {
        assert!(self.writable == 0, "registers that share a row cannot be writable");
        ControlRegister { last, ..self }
    }

    /// Only on some machines.
    pub const fn only(self, requires: Requires) -> Self {
        ControlRegister { requires, ..self }
    }
}

/// What an instruction does to the control state. It takes the place of the row's semantics.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ControlInstruction {
    /// The instruction.
    pub inst: &'static Inst,
    /// What it does.
    pub action: ControlAction,
}

impl ControlInstruction {
    /// Fails to compile if `action` names an operand that `inst` lacks.
    pub const fn new(inst: &'static Inst, action: ControlAction) -> Self {
        use ControlAction::*;
        match action {
            Read(register) => register.check(inst),
            Write(register, value) | Set(register, value) | Clear(register, value) => {
                register.check(inst);
                value.check(inst);
            }
            Return | Wait | Raise(_) => {}
        }
        ControlInstruction { inst, action }
    }
}

/// What an instruction does to the control state.
///
/// An access has the number of a control register, and perhaps a value. The instruction's first
/// output, if it has one, gets what the register held before.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ControlAction {
    /// Changes nothing.
    Read(Source),
    /// Replaces the register by the value.
    Write(Source, Source),
    /// Sets the bits of the value. With an immediate zero or a constant register it only reads.
    Set(Source, Source),
    /// Clears the bits of the value. With an immediate zero or a constant register it only reads.
    Clear(Source, Source),
    /// Leaves a handler.
    Return,
    /// Waits until a device asks for an interrupt that is not masked.
    Wait,
    /// Raises an exception.
    Raise(Exception),
}

/// Where a [`ControlAction`] finds a number.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// In the operand of this name, a register or an immediate.
    Operand(&'static str),
    /// It is always this.
    Number(u64),
}

impl Source {
    const fn check(self, inst: &Inst) {
        let Source::Operand(name) = self else { return };
        let mut operands = inst.form.operands;
        while let [operand, rest @ ..] = operands {
            if crate::declare::same(operand.name, name) {
                return;
            }
            operands = rest;
        }
        panic!("a control action names an operand that its instruction lacks");
    }
}

/// Why an instruction cannot complete.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Exception {
    /// The bytes are no instruction, or it may not access that control register.
    IllegalInstruction,
    /// The operator `trap`.
    Trap,
    /// The operator `debug_trap`.
    Breakpoint,
    /// A call of the system.
    SystemCall,
    /// A jump to an address that lacks the alignment of a function.
    MisalignedJump,
    /// There is no memory to fetch the instruction from.
    FetchFault,
    /// A misaligned load.
    MisalignedLoad,
    /// A load from where there is nothing.
    LoadFault,
    /// A misaligned store or atomic update.
    MisalignedStore,
    /// A store or an atomic update where nothing can be written.
    StoreFault,
}

/// How a handler is entered and left. Start from [`Traps::new`], and write `..` before it.
#[derive(Clone, Copy, Debug)]
pub struct Traps {
    /// Where the handler is.
    pub vector: Vector,
    /// Where the address to go back to is kept: that of the instruction that did not complete.
    pub return_address: Link,
    /// Registers that the CPU pushes after that, such as its flags. A return pops them.
    pub pushed: &'static [Reg],
    /// The register and the mask of the bit that allows interrupts. Entry clears it.
    pub enable: (&'static ControlRegister, u64),
    /// Whether one more instruction runs before an interrupt, after any that sets that bit.
    pub delays_enable: bool,
    /// The bit that keeps it meanwhile. A return copies that bit back and sets it; without one, a
    /// return allows interrupts.
    pub saved_enable: Option<(&'static ControlRegister, u64)>,
    /// The register in which each interrupt is allowed by the bit of its number. Without one, all are.
    pub mask: Option<&'static ControlRegister>,
    /// The register that gets the number of the cause, with its top bit set for an interrupt.
    pub cause: Option<&'static ControlRegister>,
    /// The register that gets the address at fault, or else zero.
    pub fault_address: Option<&'static ControlRegister>,
    /// The name and the number, below 64, of each interrupt. The most urgent comes first.
    pub interrupts: &'static [(&'static str, u8)],
    /// The number of each exception that has a handler. The others stop the simulator.
    pub exceptions: &'static [(Exception, u8)],
}

impl Traps {
    /// A CPU that pushes the return address, and has no interrupts or exceptions yet.
    pub const fn new(vector: Vector, enable: (&'static ControlRegister, u64)) -> Traps {
        Traps {
            vector,
            return_address: Link::Stack,
            pushed: &[],
            enable,
            delays_enable: false,
            saved_enable: None,
            mask: None,
            cause: None,
            fault_address: None,
            interrupts: &[],
            exceptions: &[],
        }
    }
}

/// Where the handler of a cause is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Vector {
    /// At `address + stride * number`.
    Fixed {
        /// The handler of number 0.
        address: u64,
        /// The bytes from one to the next; 0 if all share one.
        stride: u64,
    },
    /// Where the pointer with the cause's number leads, in a table at this address.
    Table(u64),
    /// Where a register points. There is no handler until that has been written.
    Register {
        /// The register.
        register: &'static ControlRegister,
        /// Its bits that are no part of the address. While one is set, interrupts are vectored.
        mode: u64,
        /// A vectored interrupt goes this many bytes further for each unit of its number.
        stride: u64,
    },
}

/// Where a handler's return address is kept.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Link {
    /// In a control register.
    Control(&'static ControlRegister),
    /// In a register that the frame reserves.
    Register(Reg),
    /// On the stack.
    Stack,
}

impl Target {
    /// How it enters a handler, by the last extension that says.
    pub fn traps(&self) -> Option<&'static Traps> {
        self.extensions.iter().rev().find_map(|extension| extension.traps)
    }

    /// What its instructions do to the control state.
    pub fn control_instructions(
        &self,
    ) -> impl Iterator<Item = &'static ControlInstruction> + use<> {
        self.extensions.iter().flat_map(|extension| extension.control_instructions)
    }
}

impl Machine {
    /// The control registers that it has.
    pub fn control_registers(&self) -> impl Iterator<Item = &'static ControlRegister> + use<> {
        let features = self.features();
        let all = self.target().extensions.iter().flat_map(|extension| extension.control_registers);
        all.copied().filter(move |register| register.requires.met_by(features))
    }

    /// The control register that `number` selects.
    pub fn control_register(&self, number: u64) -> Option<&'static ControlRegister> {
        let number = u32::try_from(number).ok()?;
        self.control_registers()
            .find(|register| (register.number..=register.last).contains(&number))
    }

    /// The instruction that leaves a handler, if the target declares one.
    pub(crate) fn trap_return(&self) -> Option<&'static Inst> {
        let all = self.target().control_instructions();
        let returns = all.filter(|row| matches!(row.action, ControlAction::Return));
        returns.map(|row| row.inst).find(|inst| self.has_inst(inst))
    }
}
