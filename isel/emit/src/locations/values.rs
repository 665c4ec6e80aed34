//! Finds an IR value in what the registers and the slots hold at one point.

use dagsmith_desc::{Machine, Reg, RegSet, SlotId};
use dagsmith_ir::debug::DebugOperand;
use dagsmith_ir::{Block, Body, CastOp, Module, Op, Type, Value};
use dagsmith_mir::tracking::{Contents, Fact, FrameAddress, Place, Source};
use dagsmith_mir::{MachineFunction, Register};

use super::{Base, ValueLocation};

/// How many instructions deep a value is computed from others.
const MAX_DEPTH: u32 = 3;

/// Some bits of a value, and what has them.
#[derive(Clone, Copy)]
struct Piece {
    offset: u32,
    bits: u32,
    holder: Holder,
}

#[derive(Clone, Copy, PartialEq)]
enum Holder {
    Datum(Register),
    Fixed(Source),
}

/// What is known about the values of a function.
pub(super) struct Locator<'a> {
    pub machine: &'a Machine,
    pub module: &'a Module,
    pub body: &'a Body,
    function: &'a MachineFunction,
    /// Sorted by value and offset.
    pieces: Vec<Piece>,
    /// For each value, where its pieces start.
    starts: Vec<u32>,
    /// For each value, an instruction that extends it, and so has its bits.
    extensions: Vec<Option<Value>>,
    /// For each slot, how many allocas it is for.
    tenants: Vec<u32>,
    /// How many bits of each register are an argument's.
    argument_bits: Vec<(Reg, u32)>,
    saved: RegSet,
}

/// One search, at one point.
pub(super) struct Query<'a> {
    pub contents: &'a Contents,
    /// Whether the registers from which a realigned frame is reached point at it.
    pub has_frame: bool,
    /// The signatures of the data whose places the answer depends on.
    pub watched: u64,
    /// Whether what the registers held on entry will do.
    asks_caller: bool,
}

impl<'a> Query<'a> {
    pub fn new(contents: &'a Contents, has_frame: bool) -> Self {
        Query { contents, has_frame, watched: 0, asks_caller: false }
    }
}

impl<'a> Locator<'a> {
    pub fn new(
        machine: &'a Machine,
        module: &'a Module,
        body: &'a Body,
        function: &'a MachineFunction,
    ) -> Self {
        let bindings = function.tracker.as_ref().map_or(&[][..], |tracker| &tracker.bindings);
        let exact = || bindings.iter().filter(|binding| binding.bits > 0);
        let mut starts = vec![0; body.value_count() + 2];
        for binding in exact() {
            starts[binding.value.index() + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let blank = Piece { offset: 0, bits: 0, holder: Holder::Fixed(Source::Constant(0)) };
        let mut locator = Locator {
            machine,
            module,
            body,
            function,
            pieces: vec![blank; starts[starts.len() - 1] as usize],
            starts,
            extensions: vec![None; body.value_count()],
            tenants: vec![0; function.frame.slots.len()],
            argument_bits: Vec::new(),
            saved: RegSet::of(function.convention(machine).callee_saved),
        };
        for binding in exact() {
            let value = binding.value;
            let next = &mut locator.starts[value.index() + 1];
            let holder = function
                .datum_of(binding.source)
                .map_or(Holder::Fixed(binding.source), Holder::Datum);
            locator.pieces[*next as usize] =
                Piece { offset: binding.offset, bits: binding.bits, holder };
            *next += 1;
            match (binding.source, body.op(value)) {
                (Source::Entry(reg), _) => locator.argument_bits.push((reg, binding.bits)),
                (_, Some(Op::Cast(CastOp::ZExt | CastOp::SExt))) if body.ty(value).is_scalar() => {
                    locator.extensions[body.operands(value)[0].index()].get_or_insert(value);
                }
                _ => {}
            }
        }
        for &inst in body.insts(Block::ENTRY) {
            if let Some(slot) =
                locator.slot_of(inst).filter(|_| matches!(body.op(inst), Some(Op::Alloca { .. })))
            {
                locator.tenants[slot.index()] += 1;
            }
        }
        locator
    }

    pub fn function(&self) -> &'a MachineFunction {
        self.function
    }

    #[inline]
    fn pieces_of(&self, value: Value) -> &[Piece] {
        &self.pieces[self.starts[value.index()] as usize..self.starts[value.index() + 1] as usize]
    }

    fn slot_of(&self, value: Value) -> Option<SlotId> {
        self.pieces_of(value).iter().find_map(|piece| match piece.holder {
            Holder::Fixed(Source::Address(slot)) => Some(slot),
            _ => None,
        })
    }

    /// Whether `value` is the address of a slot that nothing else lives in.
    pub fn has_own_slot(&self, value: Value) -> bool {
        self.slot_of(value).is_some_and(|slot| self.tenants[slot.index()] <= 1)
    }

    pub fn shares_slot(&self, value: Value) -> bool {
        self.slot_of(value).is_some_and(|slot| self.tenants[slot.index()] > 1)
    }

    /// The width of an operand.
    pub fn bits_of(&self, operand: DebugOperand) -> u32 {
        let ty = match operand {
            DebugOperand::Value(value) => self.body.ty(value),
            DebugOperand::Constant { ty, .. } => ty,
            _ => Type::PTR,
        };
        let is_sized = ty.is_scalar() || ty.is_vector();
        if is_sized { self.module.types().bit_size(ty) as u32 } else { 0 }
    }

    /// Marks, by their codes, the data that a search for `value` may ask about.
    pub fn want(&self, value: Value, wanted: &mut [bool], depths: &mut [u8]) {
        let mut work = smallvec::SmallVec::<[(Value, u8); 8]>::new();
        work.push((value, MAX_DEPTH as u8 + 1));
        while let Some((value, depth)) = work.pop() {
            if depths[value.index()] >= depth || self.body.is_constant(value) {
                continue;
            }
            depths[value.index()] = depth;
            let pieces = self.extensions[value.index()].into_iter().chain([value]);
            for piece in pieces.flat_map(|value| self.pieces_of(value)) {
                if let Holder::Datum(datum) = piece.holder {
                    wanted[datum.code() as usize] = true;
                }
            }
            work.extend(self.salvage_inputs(value).into_iter().map(|input| (input, depth - 1)));
        }
    }

    /// Where `operand` is. What a caller must be asked for comes last, since few can answer.
    pub fn locate(&self, operand: DebugOperand, query: &mut Query) -> Option<ValueLocation> {
        query.asks_caller = false;
        let near = self.locate_within(operand, query, MAX_DEPTH);
        // The signatures of the physical registers are no others' only by chance, so this may be idle.
        let involves_argument = || {
            let mut arguments = self.argument_bits.iter();
            arguments.any(|&(reg, _)| query.watched & Contents::signature(reg.into()) != 0)
        };
        let is_whole = |found: &ValueLocation| match found {
            ValueLocation::Parts(parts) => parts.iter().all(|part| part.1.is_some()),
            _ => true,
        };
        if near.as_ref().is_some_and(is_whole) || !involves_argument() {
            return near;
        }
        query.asks_caller = true;
        self.locate_within(operand, query, MAX_DEPTH)
    }

    pub(super) fn locate_within(
        &self,
        operand: DebugOperand,
        query: &mut Query,
        depth: u32,
    ) -> Option<ValueLocation> {
        let value = match operand {
            DebugOperand::Value(value) => value,
            DebugOperand::Constant { ty, bits } => {
                return Some(ValueLocation::Constant { ty, bits });
            }
            DebugOperand::Global { id, offset } => {
                let is_shared = self.module.global(id).thread_local.is_none();
                return is_shared.then_some(ValueLocation::Global { id, offset });
            }
            DebugOperand::Poison => return None,
        };
        let bits = self.bits_of(operand);
        self.low_bits(value, value, bits, query)
            .or_else(|| self.low_bits(self.extensions[value.index()]?, value, bits, query))
            .or_else(|| self.salvage(value, query, depth.checked_sub(1)?))
            .or_else(|| self.in_parts(value, bits, query))
    }

    /// The one place that has the low `bits` of `source`, which are those of `value`.
    #[inline]
    pub(super) fn low_bits(
        &self,
        source: Value,
        value: Value,
        bits: u32,
        query: &mut Query,
    ) -> Option<ValueLocation> {
        let mut whole =
            self.pieces_of(source).iter().filter(|it| it.offset == 0 && it.bits >= bits);
        whole.find_map(|piece| self.find(self.body.ty(value), piece.holder, bits, query))
    }

    /// Takes at each offset the widest piece that is to be had.
    fn in_parts(&self, value: Value, bits: u32, query: &mut Query) -> Option<ValueLocation> {
        /// A value in more pieces has no name in any source.
        const MAX_PIECES: usize = 64;
        let pieces = Some(self.pieces_of(value)).filter(|all| all.len() <= MAX_PIECES)?;
        pieces.iter().find(|piece| piece.bits < bits)?;
        let mut parts = Vec::new();
        let mut offset = 0;
        while offset < bits && parts.len() < MAX_PIECES {
            let found = pieces.iter().filter(|piece| piece.offset == offset).filter_map(|piece| {
                let width = piece.bits.min(bits - offset);
                Some((width, self.find(Type::int(width), piece.holder, width, query)?))
            });
            let later = pieces.iter().map(|piece| piece.offset).filter(|&it| it > offset);
            let part = match found.max_by_key(|part| part.0) {
                Some((width, location)) => (width, Some(location)),
                None => (later.min().unwrap_or(bits).min(bits) - offset, None),
            };
            offset += part.0;
            parts.push(part);
        }
        parts.iter().any(|part| part.1.is_some()).then_some(ValueLocation::Parts(parts))
    }

    fn find(
        &self,
        ty: Type,
        holder: Holder,
        bits: u32,
        query: &mut Query,
    ) -> Option<ValueLocation> {
        let datum = match holder {
            Holder::Datum(datum) => datum,
            Holder::Fixed(Source::Constant(number)) => {
                let mask = u128::MAX.checked_shr(128u32.checked_sub(bits)?)?;
                return Some(ValueLocation::Constant { ty, bits: number as u128 & mask });
            }
            Holder::Fixed(Source::Address(slot)) => {
                let (base, offset) = self.slot_address(slot, query)?;
                return Some(ValueLocation::Address { base, offset });
            }
            Holder::Fixed(Source::StackArgument { offset, bytes }) => {
                return Some(ValueLocation::Memory { base: Base::Cfa, offset, bytes });
            }
            Holder::Fixed(_) => return None,
        };
        query.watched |= Contents::signature(datum);
        // The place that lasts longest makes the shortest list.
        let rank = |fact: &&Fact| match fact.place {
            Place::Slot(_) => 0,
            Place::Register(reg) => 2 - u8::from(self.saved.contains(reg)),
        };
        let is_usable = |fact: &&Fact| {
            fact.bits >= bits
                && !matches!(fact.place, Place::Slot(slot) if self.slot_address(slot, query).is_none())
        };
        match query.contents.places(datum).filter(is_usable).min_by_key(rank).map(|fact| fact.place)
        {
            Some(Place::Register(reg)) => Some(ValueLocation::Register(reg)),
            Some(Place::Slot(slot)) => {
                let (base, offset) = self.slot_address(slot, query)?;
                let bytes = self.function.frame.slots[slot.index()].size as u32;
                Some(ValueLocation::Memory { base, offset, bytes })
            }
            None => {
                // A caller tells only the argument's own bits, not how it has extended them.
                let reg = datum.physical().filter(|_| query.asks_caller && !ty.is_float())?;
                let is_told =
                    self.argument_bits.iter().any(|&(own, told)| own == reg && told >= bits);
                let is_general = self.machine.class_for(self.machine.word())?.members.contains(reg);
                (is_told && is_general).then_some(ValueLocation::EntryValue(reg))
            }
        }
    }

    fn slot_address(&self, slot: SlotId, query: &Query) -> Option<(Base, i64)> {
        let FrameAddress { base, offset } =
            *self.function.tracker.as_ref()?.slots.get(slot.index())?;
        (base.is_none() || query.has_frame)
            .then_some((base.map_or(Base::Cfa, Base::Register), offset))
    }
}
