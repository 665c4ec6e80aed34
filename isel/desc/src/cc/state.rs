//! Runs the values of one call through a convention's table.

use smallvec::SmallVec;

use super::{Action, ArgFlags, Convention, Rule, VaList};
use crate::{Machine, Reg, RegSet, Ty};

/// The table for a `byval` argument that is passed in place.
const COPY_TO_STACK: &[Rule] = crate::calling_convention!(@table { any => CopyToStack; });

/// One scalar of an argument or a result.
#[doc(alias = "OutputArg")]
#[doc(alias = "InputArg")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Arg {
    /// Its type, legal or not.
    pub ty: Ty,
    /// What its attributes say.
    pub flags: ArgFlags,
    /// Its alignment in bytes; with `BYVAL`, that of the memory.
    pub align: u32,
    /// With `BYVAL`, the size of the memory.
    pub size: u32,
    /// With `ARRAY`, how many scalars of the array are left, this one included.
    pub group: u32,
    /// Whether it is a later member of the same argument as the scalar before it.
    pub continues: bool,
}

impl Arg {
    /// A scalar that is in no group, and is aligned to its size.
    pub fn new(ty: Ty, mut flags: ArgFlags) -> Arg {
        flags.set(ArgFlags::SHORT, ty.is_int() && ty.bits() <= 16);
        let align = ty.bytes().next_power_of_two();
        Arg { ty, flags: flags | ArgFlags::FIRST, align, size: 0, group: 1, continues: false }
    }

    /// Whether a `Downward` row places it with the scalar before it. `inreg` marks the later members
    /// of a struct that a front end has taken apart.
    fn joins_previous(&self) -> bool {
        self.continues || self.flags.contains(ArgFlags::INREG)
    }
}

/// What a table is placing: a scalar, or one word of it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Part {
    /// Its type, after the conversions so far.
    pub ty: Ty,
    /// What rows may ask about it.
    pub flags: ArgFlags,
    /// Its alignment in bytes.
    pub align: u32,
    /// How many parts of its group are left, this one included.
    pub group: u32,
}

/// A register, or bytes among the stack arguments.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Spot {
    /// A register.
    Reg(Reg),
    /// This far above the stack pointer at the call.
    Stack(u32),
}

/// How the bits above a narrow integer are filled.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Extend {
    /// With anything.
    #[default]
    Any,
    /// With its sign.
    Sign,
    /// With zeros.
    Zero,
}

/// What a location holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Passing {
    /// The scalar, or one word of it.
    Value,
    /// The address of a copy of the scalar.
    Reference,
    /// The memory of a `byval` argument.
    Memory,
}

/// Where one part of a scalar goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[doc(alias = "CCValAssign")]
pub struct Location {
    /// The index of the scalar.
    pub arg: u32,
    /// Which word of the scalar it is, from the lowest.
    pub part: u16,
    /// How many locations the scalar has. They are in the order of memory.
    pub parts: u16,
    /// The type that the location holds.
    pub ty: Ty,
    /// Where it is.
    pub spot: Spot,
    /// What it holds.
    pub passing: Passing,
    /// How the bits above the scalar are filled.
    pub extend: Extend,
    /// It holds the value of a float in a wider format, and not the float's bits.
    pub is_converted: bool,
    /// The scalar is in its upper bits.
    pub is_left_justified: bool,
}

/// The registers and stack that the values of one call have taken so far.
#[derive(Debug)]
pub struct CCState<'a> {
    machine: &'a Machine,
    convention: &'static Convention,
    struct_value: Option<Reg>,
    taken: RegSet,
    stack_bytes: u32,
    stack_align: u32,
    /// The current group did not fit the registers of a `Together` row.
    group_spilled: bool,
    /// With a `Downward` row: the words of an argument that has no registers yet.
    unplaced_words: u32,
    /// The registers that such a row has given the current argument, and it has not filled yet.
    block: &'static [Reg],
    /// See [`CCState::pass_in_place`].
    in_place: bool,
    locations: SmallVec<[Location; 8]>,
}

impl Clone for CCState<'_> {
    /// Most states that are cloned have no locations yet.
    #[inline(always)]
    fn clone(&self) -> Self {
        let mut clone = CCState { locations: SmallVec::new(), ..*self };
        if !self.locations.is_empty() {
            clone.locations.extend_from_slice(&self.locations);
        }
        clone
    }
}

impl<'a> CCState<'a> {
    /// The state before the first value of a call that the program makes.
    pub fn new(machine: &'a Machine, convention: &'static Convention) -> Self {
        CCState {
            machine,
            convention,
            struct_value: machine.struct_value_reg().or(convention.struct_value),
            taken: RegSet::EMPTY,
            stack_bytes: convention.home_bytes(machine),
            stack_align: convention.stack_align,
            group_spilled: false,
            unplaced_words: 0,
            block: &[],
            in_place: false,
            locations: SmallVec::new(),
        }
    }

    /// The state before the first value of one of the compiler's own library calls, which no option changes.
    pub fn for_library(machine: &'a Machine) -> Self {
        CCState::for_routine(machine, machine.abi().library)
    }

    /// The state before the first value of a library call that follows `convention`.
    pub fn for_routine(machine: &'a Machine, convention: &'static Convention) -> Self {
        CCState { struct_value: convention.struct_value, ..CCState::new(machine, convention) }
    }

    /// Passes nothing as the address of a copy, whatever the table says, because the caller's frame
    /// may be gone when the callee runs.
    pub fn pass_in_place(&mut self) {
        self.in_place = true;
    }

    /// Places the arguments, or gives the first one that the table has no place for.
    #[doc(alias = "AnalyzeCallOperands")]
    #[doc(alias = "AnalyzeFormalArguments")]
    pub fn analyze_arguments(&mut self, args: &[Arg]) -> Result<(), Arg> {
        // The struct-value register is set aside first, so that no argument takes it.
        if let Some(reg) = self.struct_value
            && args.iter().any(|arg| arg.flags.contains(ArgFlags::SRET))
        {
            self.taken.insert(reg);
        }
        self.analyze(self.convention.arguments, args)
    }

    /// Places the results, and says whether all of them fit in registers.
    #[doc(alias = "AnalyzeReturn")]
    #[doc(alias = "AnalyzeCallResult")]
    pub fn analyze_results(&mut self, results: &[Arg]) -> bool {
        let in_register =
            |at: &Location| at.passing == Passing::Value && matches!(at.spot, Spot::Reg(_));
        self.analyze(self.convention.returns, results).is_ok()
            && self.locations.len() <= self.convention.max_result_registers
            && self.locations.iter().all(in_register)
    }

    /// The locations so far, in the order of their scalars.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    /// The bytes of stack that are taken, with the home area.
    pub fn stack_bytes(&self) -> u32 {
        self.stack_bytes
    }

    /// The machine.
    pub fn machine(&self) -> &'a Machine {
        self.machine
    }

    /// The convention.
    pub fn convention(&self) -> &'static Convention {
        self.convention
    }

    /// Those of `regs` that are free.
    pub fn free<'r>(&self, regs: &'r [Reg]) -> impl Iterator<Item = Reg> + use<'r> {
        let taken = self.taken;
        regs.iter().copied().filter(move |&reg| !taken.contains(reg))
    }

    /// Takes the first of `regs` that is free.
    pub fn take(&mut self, regs: &[Reg]) -> Option<Spot> {
        let reg = self.free(regs).next()?;
        self.taken.insert(reg);
        Some(Spot::Reg(reg))
    }

    /// The alignment that the stack pointer needs at the call: the convention's, or that of an
    /// argument that asks for more.
    pub fn stack_align(&self) -> u32 {
        self.stack_align
    }

    /// Takes `size` bytes of stack, aligned no further than the convention's stack pointer.
    pub fn take_stack(&mut self, size: u32, align: u32) -> Spot {
        let offset = self.stack_bytes.next_multiple_of(align.min(self.convention.stack_align));
        self.stack_bytes = offset.saturating_add(size).min(i32::MAX as u32);
        Spot::Stack(offset)
    }

    fn analyze(&mut self, table: &[Rule], args: &[Arg]) -> Result<(), Arg> {
        for (arg, index) in args.iter().zip(0..) {
            if self.machine.word().bits() < 32 && (index == 0 || !arg.joins_previous()) {
                self.begin_argument(&args[index as usize..]);
            }
            let part = Part { ty: arg.ty, flags: arg.flags, align: arg.align, group: arg.group };
            let location = Location {
                arg: index,
                part: 0,
                parts: 1,
                ty: arg.ty,
                spot: Spot::Stack(0),
                passing: Passing::Value,
                extend: Extend::Any,
                is_converted: false,
                is_left_justified: false,
            };
            match self.struct_value {
                Some(reg) if arg.flags.contains(ArgFlags::SRET) => {
                    self.locations.push(Location { spot: Spot::Reg(reg), ..location });
                }
                _ if self.in_place && arg.flags.contains(ArgFlags::BYVAL) => {
                    self.place(COPY_TO_STACK, arg, part, location).ok_or(*arg)?;
                }
                _ => self.place(table, arg, part, location).ok_or(*arg)?,
            }
        }
        Ok(())
    }

    /// Counts the words of the argument that `args` starts with.
    fn begin_argument(&mut self, args: &[Arg]) {
        let members =
            args[..1].iter().chain(args[1..].iter().take_while(|arg| arg.joins_previous()));
        let word = self.machine.word().bits();
        self.unplaced_words = members.map(|arg| arg.ty.bits().div_ceil(word)).sum();
        self.block = &[];
    }

    /// The next register of the block that an argument has in `regs`, or the pair of the next two.
    fn take_downward(
        &mut self,
        regs: &'static [Reg],
        size: fn(u32) -> u32,
        ty: Ty,
    ) -> Option<Spot> {
        if self.unplaced_words > 0 {
            let free = &regs[..self.free(regs).count()];
            let start =
                free.len().checked_sub(size(std::mem::take(&mut self.unplaced_words)) as usize);
            self.taken |= RegSet::of(&free[start.unwrap_or(0)..]);
            self.block = start.map_or(&[], |start| &free[start..]);
        }
        let words =
            self.block.split_off(..ty.bits().div_ceil(self.machine.word().bits()) as usize)?;
        let is_pair = |&pair: &Reg| self.machine.reg(pair).parts == words;
        match *words {
            [only] => Some(Spot::Reg(only)),
            _ => self.machine.pair_with(words[0], 0).filter(is_pair).map(Spot::Reg),
        }
    }

    /// Runs `part` down the table, and converts it for another run if no row places it.
    fn place(&mut self, table: &[Rule], arg: &Arg, mut part: Part, mut at: Location) -> Option<()> {
        let word = self.machine.word();
        loop {
            if let Some(spot) = self.run(table, arg, &mut part, &mut at) {
                let extend = if arg.ty.is_int() { extension(part.flags) } else { Extend::Any };
                self.locations.push(Location { ty: part.ty, spot, extend, ..at });
                return Some(());
            }
            part.ty = match part.ty {
                ty if !ty.is_int() => ty.as_int(),
                ty if ty.bits() < 32 && self.machine.is_legal(Ty::i32) => Ty::i32,
                ty if ty.bits() < word.bits() => word,
                ty if ty == word || at.parts > 1 => return None,
                _ => return self.split(table, arg, part, at),
            };
        }
    }

    fn split(&mut self, table: &[Rule], arg: &Arg, whole: Part, at: Location) -> Option<()> {
        let takes = |pair: &Ty| {
            let flags = whole.flags | ArgFlags::SPLIT;
            let applies = |rule: &Rule| flags.contains(rule.all) && !flags.intersects(rule.none);
            whole.ty != *pair
                && whole.ty.bits().is_multiple_of(pair.bits())
                && table.iter().any(|rule| rule.types.contains(pair) && applies(rule))
        };
        let pair = self.machine.pairs().map(|pairs| pairs.ty).filter(takes);
        let word = pair.unwrap_or(self.machine.word());
        let count = whole.ty.bits().div_ceil(word.bits());
        let big_endian = self.machine.target().hooks.byte_order == crate::ByteOrder::Big;
        for index in 0..count {
            let group = whole.group * count - index;
            let mut part = Part { ty: word, flags: whole.flags | ArgFlags::SPLIT, group, ..whole };
            if index > 0 {
                part.flags -= ArgFlags::FIRST;
                part.align = 1;
            }
            part.flags.set(ArgFlags::PAIR, part.align >= 2 * word.bytes());
            part.flags.set(ArgFlags::HALF, whole.ty.bits() == 2 * word.bits());
            let number = if big_endian { count - 1 - index } else { index };
            self.place(
                table,
                arg,
                part,
                Location { part: number as u16, parts: count as u16, ..at },
            )?;
        }
        Some(())
    }

    fn run(
        &mut self,
        table: &[Rule],
        arg: &Arg,
        part: &mut Part,
        at: &mut Location,
    ) -> Option<Spot> {
        if part.flags.contains(ArgFlags::FIRST) {
            self.group_spilled = false;
        }
        let word = self.machine.word();
        for rule in table {
            let other_name = if part.ty == word { Ty::word } else { Ty::none };
            let is_named = |&ty: &Ty| (ty == Ty::none) | (ty == part.ty) | (ty == other_name);
            let applies = part.flags.contains(rule.all) & !part.flags.intersects(rule.none)
                && rule.types.iter().any(is_named);
            if applies && let Some(spot) = self.act(rule.action, arg, part, at) {
                return Some(spot);
            }
        }
        None
    }

    fn act(
        &mut self,
        action: Action,
        arg: &Arg,
        part: &mut Part,
        at: &mut Location,
    ) -> Option<Spot> {
        let word = self.machine.word();
        // The alignment of a `byval` argument is that of its memory, not of its address.
        let align = if part.flags.contains(ArgFlags::BYVAL) { 1 } else { part.align };
        let starts_named = part.flags & (ArgFlags::FIRST | ArgFlags::VARIADIC) == ArgFlags::FIRST;
        let boundary = if starts_named { self.convention.argument_align } else { 1 };
        let align = align.max(boundary);
        match action {
            Action::Regs(regs) => {
                if part.flags.contains(ArgFlags::VARIADIC | ArgFlags::PAIR) {
                    self.align_for_cursor(regs, part.align);
                }
                return self.take(regs);
            }
            Action::Positional(regs, shadows) => {
                let position = regs.iter().position(|&reg| !self.taken.contains(reg))?;
                self.taken |= shadows.get(position).copied().into_iter().collect();
                return self.take(regs);
            }
            Action::Together(regs) => {
                self.group_spilled |= self.free(regs).count() < part.group as usize;
                return if self.group_spilled { None } else { self.take(regs) };
            }
            Action::Downward(regs, size) => return self.take_downward(regs, size, part.ty),
            Action::Boxed(ty, regs) => return self.take(regs).inspect(|_| part.ty = ty),
            Action::Converted(ty, regs) => {
                let spot = self.take(regs)?;
                part.ty = ty;
                at.is_converted = true;
                return Some(spot);
            }
            Action::StackAligned(align) => {
                self.stack_align = self.stack_align.max(align);
                self.stack_bytes = self.stack_bytes.next_multiple_of(align.max(1));
                return Some(
                    self.take_stack(part.ty.bytes().next_multiple_of(word.bytes()), align),
                );
            }
            Action::Stack => {
                let size = part.ty.bytes().next_multiple_of(word.bytes());
                return Some(self.take_stack(size, align.max(word.bytes())));
            }
            Action::StackPacked => {
                let least = if part.flags.contains(ArgFlags::FIRST) { word.bytes() } else { 1 };
                return Some(self.take_stack(part.ty.bytes(), align.max(least)));
            }
            Action::CopyToStack if self.can_copy_to_stack(part.flags) => {
                at.passing = Passing::Memory;
                let size = arg.size.next_multiple_of(word.bytes());
                // Only the copy is aligned beyond the stack's boundary: `va_arg` cannot know of it
                // when it aligns a later argument.
                self.stack_align = self.stack_align.max(arg.align);
                if let Some(spot) = self.take_homes(size, arg.align) {
                    return Some(spot);
                }
                self.stack_bytes = self.stack_bytes.next_multiple_of(arg.align.max(1));
                return Some(self.take_stack(size, boundary.max(word.bytes())));
            }
            Action::Custom(place) => return place(self, part),
            Action::AlignPair(regs) if self.free(regs).count() % 2 == 1 => _ = self.take(regs),
            Action::Exhaust(regs) => self.taken |= RegSet::of(regs),
            Action::Promote(ty) => part.ty = self.machine.resolve(ty),
            Action::SignExtend => part.flags = (part.flags - ArgFlags::ZEXT) | ArgFlags::SEXT,
            Action::ZeroExtend => part.flags = (part.flags - ArgFlags::SEXT) | ArgFlags::ZEXT,
            Action::AsInMemory => {
                at.is_left_justified = self.machine.target().hooks.byte_order
                    == crate::ByteOrder::Big
                    && arg.ty.is_int()
                    && arg.ty.bits() < word.bits();
            }
            Action::IndirectOver(words)
                if !self.in_place && part.ty.bits() > words * word.bits() =>
            {
                at.passing = Passing::Reference;
                part.ty = self.machine.pointer();
                part.align = part.ty.bytes();
                part.flags -= ArgFlags::SEXT | ArgFlags::ZEXT;
            }
            Action::CopyToStack | Action::AlignPair(_) | Action::IndirectOver(_) => {}
        }
        None
    }

    /// Takes `size` bytes from the first free word of the home area on, with the registers whose
    /// homes they are or that the alignment skips.
    fn take_homes(&mut self, size: u32, align: u32) -> Option<Spot> {
        let homes = self.convention.home_area;
        let word = self.machine.word().bytes();
        let home_bytes = self.convention.home_bytes(self.machine);
        let used = homes.iter().rposition(|&reg| self.taken.contains(reg)).map_or(0, |at| at + 1);
        if used == homes.len() || self.stack_bytes > home_bytes {
            return None;
        }
        let start = (used as u32 * word).next_multiple_of(align.max(1));
        let end = start.saturating_add(size).min(i32::MAX as u32);
        self.taken |= RegSet::of(&homes[..homes.len().min((end / word) as usize)]);
        self.stack_bytes = end.max(home_bytes);
        Some(Spot::Stack(start))
    }

    /// Skips registers until the next one would be saved at a multiple of `align`, which is where a
    /// cursor looks. The last register is saved just below the stack arguments.
    fn align_for_cursor(&mut self, regs: &'static [Reg], align: u32) {
        if matches!(self.convention.va_list, VaList::Cursor) {
            let words = align.min(self.convention.stack_align) / self.machine.word().bytes();
            for _ in 0..self.free(regs).count() % words.max(1) as usize {
                self.take(regs);
            }
        }
    }

    /// Whether an argument is `byval`, and the callee would find it on the stack. A cursor reads
    /// the saved registers first, so it would miss a variadic one that later words have overtaken.
    fn can_copy_to_stack(&self, flags: ArgFlags) -> bool {
        let may_be_overtaken = || {
            let table = self.convention.arguments;
            matches!(self.convention.va_list, VaList::Cursor)
                && self.convention.home_area.is_empty()
                && Convention::registers(self.machine, table, ArgFlags::VARIADIC).next().is_some()
        };
        flags.contains(ArgFlags::BYVAL)
            && !(flags.contains(ArgFlags::VARIADIC) && may_be_overtaken())
    }
}

fn extension(flags: ArgFlags) -> Extend {
    if flags.contains(ArgFlags::SEXT) {
        Extend::Sign
    } else if flags.contains(ArgFlags::ZEXT) {
        Extend::Zero
    } else {
        Extend::Any
    }
}

impl Convention {
    /// Whether a function must give back `reg`, or a word of it, unchanged.
    pub fn saves_part_of(&self, machine: &Machine, reg: Reg) -> bool {
        self.callee_saved.contains(&reg)
            || machine.has_overlapping_registers()
                && !(machine.units_of(RegSet::of(self.callee_saved)) & machine.units(reg))
                    .is_empty()
    }

    /// Whether a callee that follows it preserves all that one which follows `other` must.
    pub fn preserves_as_much_as(&self, other: &Convention) -> bool {
        self.callee_saved_float_bits >= other.callee_saved_float_bits
            && (self.callee_saved == other.callee_saved
                || RegSet::of(self.callee_saved).covers(RegSet::of(other.callee_saved)))
    }

    /// The bytes of its home area.
    #[inline]
    pub fn home_bytes(&self, machine: &Machine) -> u32 {
        match self.home_area.len() {
            0 => 0,
            words => words as u32 * machine.word().bytes(),
        }
    }

    /// The registers, each once, that `table` may give a value that has `flags`, with the widest
    /// type that each holds there.
    pub fn registers(
        machine: &Machine,
        table: &[Rule],
        flags: ArgFlags,
    ) -> impl Iterator<Item = (Reg, Ty)> + use<> {
        let mut found = SmallVec::<[(Reg, Ty); 16]>::new();
        for rule in
            table.iter().filter(|rule| flags.contains(rule.all) && !flags.intersects(rule.none))
        {
            let (Action::Regs(regs) | Action::Together(regs) | Action::Positional(regs, _)) =
                rule.action
            else {
                continue;
            };
            let types = rule.types.iter().map(|&ty| if ty == Ty::none { Ty::word } else { ty });
            let legal = types.map(|ty| machine.resolve(ty)).filter(|&ty| machine.is_legal(ty));
            let Some(widest) = legal.max_by_key(|ty| ty.bits()) else { continue };
            for &reg in regs {
                match found.iter_mut().find(|(known, _)| *known == reg) {
                    Some((_, ty)) if ty.bits() < widest.bits() => *ty = widest,
                    Some(_) => {}
                    None => found.push((reg, widest)),
                }
            }
        }
        found.into_iter()
    }
}
