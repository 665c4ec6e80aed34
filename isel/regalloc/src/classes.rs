//! The register classes that a function uses, less the registers that it reserves.

use dagsmith_desc::{Kind, Machine, Reg, RegClass, RegSet, ReturnAddress, Target, Ty};
use dagsmith_mir::MachineFunction;

use crate::line::Span;

/// An index into [`Classes`].
pub(crate) type ClassId = u8;

#[derive(Clone, Copy)]
pub(crate) struct Class {
    pub declared: &'static RegClass,
    pub allocatable: RegSet,
    order: Span,
    /// The registers that the target's short encodings can name.
    pub compact: RegSet,
}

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

impl Classes {
    pub fn reset(&mut self, machine: &Machine, function: &MachineFunction) {
        let mut reserved = function.reserved | machine.reserved();
        let mut saved = RegSet::of(function.convention(machine).callee_saved);
        if let ReturnAddress::Register(link) = machine.target().frame.return_address {
            saved.insert(link);
        }
        if machine.has_overlapping_registers() {
            (reserved, saved) = (overlapping(machine, reserved), overlapping(machine, saved));
        }
        // Most functions are like the one before, whose orders then still hold.
        let same_target = self.target.is_some_and(|known| std::ptr::eq(known, machine.target()));
        self.target = Some(machine.target());
        if !same_target
            || (reserved, saved) != (self.reserved, self.saved)
            || self.classes.len() > 128
        {
            self.classes.clear();
            self.orders.clear();
            (self.reserved, self.saved) = (reserved, saved);
        }
    }

    #[inline]
    pub fn id(&mut self, declared: &'static RegClass) -> ClassId {
        let known = self.classes.iter().position(|class| class.declared == declared);
        known.unwrap_or_else(|| self.add(declared)) as ClassId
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

    #[inline]
    pub fn get(&self, id: ClassId) -> &Class {
        &self.classes[id as usize]
    }

    /// The register of the condition flags, if no value so far can get it or a part of it.
    pub fn idle_flags(&self, machine: &Machine) -> Option<Reg> {
        let flags = machine.class_for(Ty::flags)?.order[0];
        let is_apart =
            |class: &Class| (machine.units_of(class.allocatable) & machine.units(flags)).is_empty();
        self.classes.iter().all(is_apart).then_some(flags)
    }

    /// The registers of a class, best first. Those that must be saved come last.
    #[inline]
    pub fn order(&self, id: ClassId) -> &[Reg] {
        &self.orders[self.get(id).order.indices()]
    }

    /// Whether every register that is allocated for `inner` is in `outer`.
    #[inline]
    pub fn covers(&self, outer: ClassId, inner: ClassId) -> bool {
        outer == inner || self.get(outer).allocatable.covers(self.get(inner).allocatable)
    }

    /// The class for a value that must be in both. There is none where a narrow class would bind
    /// a long life for the sake of one instruction.
    #[inline]
    pub fn common(&self, first: ClassId, second: ClassId) -> Option<ClassId> {
        const FEWEST_REGISTERS: usize = 6;
        let roomy = |id| self.order(id).len() >= FEWEST_REGISTERS;
        match (self.covers(first, second), self.covers(second, first)) {
            (true, true) => Some(first),
            (true, false) => roomy(second).then_some(second),
            (false, true) => roomy(first).then_some(first),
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
    short.flat_map(|inst| inst.form.operands).fold(class.members, |compact, operand| match operand
        .kind
    {
        Kind::Reg(own) if own.order.len() > 2 && compact.covers(own.members) => own.members,
        _ => compact,
    })
}
