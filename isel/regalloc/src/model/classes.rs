//! The register classes that a function uses, less the registers that it reserves.

use std::ops::Index;

use dagsmith_desc::{Kind, Machine, Reg, RegClass, RegSet, ReturnAddress, Target, Ty};
use dagsmith_mir::MachineFunction;

use super::VRegInfo;
use crate::support::Span;

/// The table is emptied between functions once it has this many classes, so that a [`ClassId`]
/// does not overflow.
const MAX_KEPT_CLASSES: usize = 128;

/// An index into [`Classes`].
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) struct ClassId(u8);

#[derive(Clone, Copy)]
pub(crate) struct Class {
    pub declared: &'static RegClass,
    pub allocatable: RegSet,
    /// Its part of [`Classes::orders`].
    order: Span,
    /// The registers that the target's short encodings can name.
    pub compact: RegSet,
}

/// The classes that have been met, each with its allocation order.
#[doc(alias = "RegisterClassInfo")]
#[derive(Default)]
pub(crate) struct Classes {
    classes: Vec<Class>,
    orders: Vec<Reg>,
    target: Option<&'static Target>,
    /// The registers that are not allocated, and those that overlap them.
    pub reserved: RegSet,
    /// The registers that the function must save if it writes them.
    pub saved: RegSet,
}

impl Index<ClassId> for Classes {
    type Output = Class;

    #[inline]
    fn index(&self, id: ClassId) -> &Class {
        &self.classes[usize::from(id.0)]
    }
}

impl Classes {
    /// Starts a function.
    pub fn reset(&mut self, machine: &Machine, function: &MachineFunction) {
        let mut reserved = function.reserved | machine.reserved();
        let mut saved = RegSet::of(function.convention(machine).callee_saved);
        if let ReturnAddress::Register(link) = machine.target().frame.return_address {
            saved.insert(link);
        }
        if machine.has_overlapping_registers() {
            reserved = overlapping(machine, reserved);
            saved = overlapping(machine, saved);
        }
        // Most functions are like the one before, whose orders then still hold.
        let same_target = self.target.is_some_and(|known| std::ptr::eq(known, machine.target()));
        self.target = Some(machine.target());
        if !same_target
            || reserved != self.reserved
            || saved != self.saved
            || self.classes.len() > MAX_KEPT_CLASSES
        {
            self.classes.clear();
            self.orders.clear();
            self.reserved = reserved;
            self.saved = saved;
        }
    }

    /// The index of a class, which is added if it is new.
    #[inline]
    pub fn id(&mut self, declared: &'static RegClass) -> ClassId {
        let known = self.classes.iter().position(|class| class.declared == declared);
        ClassId(known.unwrap_or_else(|| self.add(declared)) as u8)
    }

    #[cold]
    fn add(&mut self, declared: &'static RegClass) -> usize {
        let first = self.orders.len();
        let allocatable = declared.members - self.reserved;
        for group in [allocatable - self.saved, allocatable & self.saved] {
            self.orders.extend(declared.order.iter().filter(|&&reg| group.contains(reg)));
        }
        let order = Span::since(first, &self.orders);
        let compact = compact_registers(self.target, declared);
        self.classes.push(Class { declared, allocatable, order, compact });
        self.classes.len() - 1
    }

    /// The register of the condition flags, if no class so far holds it or a part of it.
    pub fn unallocated_flags(&self, machine: &Machine) -> Option<Reg> {
        let flags = machine.class_for(Ty::flags)?.order[0];
        let is_apart =
            |class: &Class| (machine.units_of(class.allocatable) & machine.units(flags)).is_empty();
        self.classes.iter().all(is_apart).then_some(flags)
    }

    /// The registers that `reg` is made of.
    pub fn parts(&self, reg: Reg) -> &'static [Reg] {
        self.target.map_or(&[], |target| target.registers[reg.index()].parts)
    }

    /// The registers of a class, best first. Those that must be saved come last.
    #[doc(alias = "AllocationOrder")]
    #[inline]
    pub fn order(&self, id: ClassId) -> &[Reg] {
        &self.orders[self[id].order.indices()]
    }

    /// Whether every register that is allocated for `inner` is in `outer`.
    #[inline]
    pub fn covers(&self, outer: ClassId, inner: ClassId) -> bool {
        outer == inner || self[outer].allocatable.covers(self[inner].allocatable)
    }

    /// The class for a value that must be in both. There is none where a narrow class would
    /// constrain a long interval for the sake of one instruction.
    #[inline]
    pub fn common(&self, first: &VRegInfo, second: &VRegInfo) -> Option<ClassId> {
        let narrowed = |wide: &VRegInfo, to: ClassId| {
            (self.order(to).len() >= wide.min_registers.into()).then_some(to)
        };
        match (self.covers(first.class, second.class), self.covers(second.class, first.class)) {
            (true, true) => Some(first.class),
            (true, false) => narrowed(first, second.class),
            (false, true) => narrowed(second, first.class),
            (false, false) => None,
        }
    }
}

/// The registers that share a unit with one of `regs`.
fn overlapping(machine: &Machine, regs: RegSet) -> RegSet {
    let units = regs.iter().fold(RegSet::EMPTY, |units, reg| units | machine.units(reg));
    let all = (0..machine.target().registers.len()).map(|index| Reg(index as u8));
    all.filter(|&reg| !(machine.units(reg) & units).is_empty()).collect()
}

/// The registers of `class` that every short encoding with a choice of them can name.
fn compact_registers(target: Option<&'static Target>, class: &RegClass) -> RegSet {
    let short = target.into_iter().flat_map(Target::instructions).filter(|it| !it.means.is_empty());
    let mut compact = class.members;
    for operand in short.flat_map(|inst| inst.form.operands) {
        if let Kind::Reg(own) = operand.kind
            && own.order.len() > 2
            && compact.covers(own.members)
        {
            compact = own.members;
        }
    }
    compact
}
