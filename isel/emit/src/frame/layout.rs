//! Where everything in a frame goes. From the caller's stack pointer downwards:
//!
//! ```text
//! a pushed return address
//! saved variadic registers      by default, the frame pointer points at their lower end
//! return address, frame pointer, other saved registers
//! canary, buffers
//! locals, largest first         so that small ones are in reach of short instructions
//! spills
//! outgoing arguments            the stack pointer, unless it moves at run time
//! ```

use dagsmith_desc::{
    Address, Effects, HandlerFrame, Machine, Reg, RegSet, ReturnAddress, SigningKey, Ty,
};
use dagsmith_mir::{MachineFunction, Properties, SlotId, SlotKind};

use super::{probes, written_by};

/// A register that the prologue saves.
pub(super) struct Saved {
    pub reg: Reg,
    pub ty: Ty,
    /// From the caller's stack pointer, so negative.
    pub offset: i64,
}

/// The shape of one function's frame. Depths count bytes below the caller's stack pointer.
pub(super) struct Layout {
    pub saved: Vec<Saved>,
    /// The depth of the stack pointer on entry.
    pub entry_depth: i64,
    /// Its depth while registers are saved. The rest follows, if one step would put them out of reach.
    pub saving_depth: i64,
    /// Its depth after the prologue, before any realignment.
    pub depth: i64,
    /// The depth at which the frame pointer points, if there is one.
    pub frame_pointer_depth: Option<i64>,
    /// The alignment that the prologue gives the stack pointer, if the ABI's is not enough.
    pub realign: Option<u32>,
    /// Whether registers are saved by pushing them.
    pub pushes: bool,
    /// Whether the stack pointer moves after the prologue.
    pub dynamic: bool,
    /// Whether the base pointer keeps the place that it had then.
    pub has_base: bool,
    /// The instructions that sign and authenticate the return address, if it is signed.
    pub signing: Option<SigningKey>,
    /// What it saves first, if it handles an interrupt. That counts in `entry_depth`.
    pub handler: Option<&'static HandlerFrame>,
    stack_align: u64,
    slots: Vec<Address>,
}

impl Layout {
    pub fn new(machine: &Machine, function: &MachineFunction) -> Result<Layout, String> {
        let target = machine.target().frame;
        let info = &function.frame;
        let stack_align = function.convention(machine).stack_align;
        let entry_depth = if target.return_address == ReturnAddress::Pushed {
            machine.address().bytes().into()
        } else {
            0
        };
        let is_handler = function.properties.contains(Properties::INTERRUPT);
        let handler = machine.target().hooks.handler_frame.filter(|_| is_handler);
        let entry_depth =
            entry_depth + handler.map_or(0, |frame| i64::from((frame.bytes)(machine)));
        let top = entry_depth + i64::from(info.fixed_below);
        let hooks = &machine.target().hooks;
        let return_address_depth =
            i64::from(info.fixed_below) + i64::from(machine.address().bytes());
        let record = (hooks.lowering.frame_record)(machine);
        let mut layout = Layout {
            saved: Vec::new(),
            entry_depth,
            saving_depth: entry_depth,
            depth: entry_depth,
            frame_pointer_depth: info
                .frame_pointer
                .then_some(return_address_depth + record.return_address),
            pushes: false,
            realign: function.realignment(machine),
            dynamic: info.dynamic,
            has_base: function.has_base_pointer(machine)
                && (info.dynamic || !info.slots.is_empty()),
            signing: None,
            handler,
            stack_align: stack_align.into(),
            slots: Vec::new(),
        };
        let mut saves_end = top as u64;
        for (reg, ty) in registers_to_save(machine, function, layout.pointers(machine)) {
            let size = u64::from(ty.bytes());
            saves_end = (saves_end + size).next_multiple_of(size.min(layout.stack_align));
            layout.saved.push(Saved { reg, ty, offset: -(saves_end as i64) });
        }
        layout.signing = layout.signing_key(machine, function);
        let most_align = if hooks.addresses_stack_pointer { u32::MAX } else { stack_align };
        let (offsets, locals) = place_slots(function, 1 << machine.address_shift(), most_align);
        let limit = 1u64 << (machine.pointer().bits() - 1).min(48);
        if locals + saves_end + layout.stack_align >= limit {
            return Err(format!(
                "its stack frame is larger than the {limit} bytes that can be addressed"
            ));
        }
        if info.has_calls || info.dynamic || locals + saves_end > entry_depth as u64 {
            layout.depth = layout.align_stack((locals + saves_end) as i64);
            let reach = if layout.saved.len() > 2 { hooks.saving_reach } else { i64::MAX };
            // Registers are saved before any probe, so that the saves count as one.
            let reach = probes::interval(function).map_or(reach, |bytes| reach.min(bytes / 2));
            let one_step =
                layout.depth <= machine.frame_reach().min(reach) || layout.saved.is_empty();
            layout.saving_depth =
                if one_step { layout.depth } else { layout.align_stack(saves_end as i64) };
        }
        // A store at the very bottom can also move the stack pointer.
        if let Some(last) = layout.saved.last_mut().filter(|_| hooks.pre_indexed_stores)
            && (locals == 0 || layout.saving_depth != layout.depth)
        {
            last.offset = -layout.saving_depth;
            layout.depth = layout.saving_depth + layout.align_stack(locals as i64);
        }
        layout.pushes = hooks.push_and_pop.is_some()
            && info.fixed_below == 0
            && layout
                .saved
                .iter()
                .all(|saved| [machine.address(), machine.word()].contains(&saved.ty));
        if layout.pushes {
            layout.saving_depth = saves_end as i64;
            if locals == 0 && !info.has_calls && !info.dynamic {
                layout.depth = layout.saving_depth;
            }
        }
        let addresses = info
            .slots
            .iter()
            .zip(offsets)
            .map(|(slot, offset)| layout.locate(machine, slot.kind, offset as i64));
        layout.slots = addresses.collect();
        Ok(layout)
    }

    /// Whether the function needs no prologue.
    pub fn is_empty(&self) -> bool {
        self.depth == self.entry_depth && self.signing.is_none()
    }

    /// The frame pointer and the base pointer, as far as the frame has them.
    pub fn pointers(&self, machine: &Machine) -> RegSet {
        let target = machine.target().frame;
        let frame_pointer = self.frame_pointer_depth.map(|_| target.frame_pointer);
        frame_pointer.into_iter().chain(self.has_base.then_some(target.base_pointer)).collect()
    }

    /// Whether the return address comes to lie in memory.
    pub fn stores_return_address(&self, machine: &Machine) -> bool {
        match machine.target().frame.return_address {
            ReturnAddress::Register(link) => self.saved.iter().any(|saved| saved.reg == link),
            ReturnAddress::Pushed => true,
        }
    }

    fn signing_key(&self, machine: &Machine, function: &MachineFunction) -> Option<SigningKey> {
        let has = |property| function.properties.contains(property);
        let signs = has(Properties::SIGNS_RETURN)
            && (has(Properties::SIGNS_IN_LEAF) || self.stores_return_address(machine));
        let hook = machine.target().hooks.return_signing.filter(|_| signs)?;
        Some(if has(Properties::SIGNS_WITH_B_KEY) { hook.b_key } else { hook.a_key })
    }

    pub fn address(&self, slot: SlotId) -> Address {
        self.slots[slot.index()]
    }

    pub fn align_stack(&self, bytes: i64) -> i64 {
        (bytes as u64).next_multiple_of(self.stack_align) as i64
    }

    /// The address of a slot that is `offset` above the frame's lower end.
    fn locate(&self, machine: &Machine, kind: SlotKind, offset: i64) -> Address {
        let target = machine.target().frame;
        let from_frame_pointer = |above_caller: i64| {
            let offset = above_caller + self.frame_pointer_depth.unwrap_or(0);
            Address { base: target.frame_pointer, offset }
        };
        let hooks = &machine.target().hooks;
        match (kind, self.dynamic, self.realign.is_some()) {
            _ if !hooks.addresses_stack_pointer => {
                let offset = if let SlotKind::Fixed(at) = kind { self.depth + at } else { offset };
                Address { base: target.base_pointer, offset: offset + i64::from(hooks.stack_bias) }
            }
            (SlotKind::Fixed(at), false, false) => {
                Address { base: target.stack_pointer, offset: self.depth + at }
            }
            (SlotKind::Fixed(at), ..) => from_frame_pointer(at),
            (_, false, _) => Address { base: target.stack_pointer, offset },
            _ if self.has_base => Address { base: target.base_pointer, offset },
            _ => from_frame_pointer(offset - self.depth),
        }
    }
}

/// The offset of each slot above the frame's lower end, and where the last one ends. Each starts
/// at a multiple of `unit`.
fn place_slots(function: &MachineFunction, unit: u32, most_align: u32) -> (Vec<u64>, u64) {
    let slots = &function.frame.slots;
    let rank = |kind| match kind {
        SlotKind::Spill | SlotKind::RedZone => Some(0),
        SlotKind::Local => Some(1),
        SlotKind::Buffer => Some(2),
        SlotKind::Canary => Some(3),
        SlotKind::Fixed(_) | SlotKind::Outgoing => None,
    };
    let mut order: Vec<usize> =
        (0..slots.len()).filter(|&index| rank(slots[index].kind).is_some()).collect();
    order.sort_by_key(|&index| (rank(slots[index].kind), slots[index].size));
    let mut offsets = vec![0; slots.len()];
    let mut end = if function.frame.dynamic { 0 } else { u64::from(function.frame.outgoing_bytes) };
    for index in order {
        let align = slots[index].align.min(most_align).max(unit);
        offsets[index] = end.next_multiple_of(align.into());
        end = offsets[index].saturating_add(slots[index].size).min(1 << 62);
    }
    (offsets, end)
}

/// The registers whose values the function owes its caller and overwrites, with the type to save.
fn registers_to_save(
    machine: &Machine,
    function: &MachineFunction,
    pointers: RegSet,
) -> Vec<(Reg, Ty)> {
    if function.properties.contains(Properties::NAKED) {
        return Vec::new();
    }
    let target = machine.target().frame;
    let convention = function.convention(machine);
    let keeps_all = function.properties.intersects(Properties::KEEPS_EVERY_REGISTER);
    let link = match target.return_address {
        ReturnAddress::Register(reg) => Some(reg),
        ReturnAddress::Pushed => None,
    };
    let mut written = pointers;
    if function.properties.contains(Properties::SAVES_ALL) {
        written |= RegSet::of(convention.callee_saved);
    }
    written |= function.frame.scratch.into_iter().collect();
    for &block in &function.layout {
        for inst in function[block].insts.iter().filter(|inst| !inst.has(Effects::RETURN)) {
            written |= written_by(function, inst);
        }
    }
    let float_bits = if keeps_all { u32::MAX } else { convention.callee_saved_float_bits };
    for clobbers in function.clobbers.iter().filter(|clobbers| clobbers.kept_bits < float_bits) {
        written |= clobbers.partly;
    }
    if function.convention.is_some() {
        written = written - result_registers(function);
    }
    // A reserved register is a global variable: what is written to it outlives the function.
    let global = machine.fixed() - link.into_iter().collect();
    written = written - global;
    if function.frame.has_calls || function.frame.frame_pointer {
        written |= link.into_iter().collect();
    }
    let owed = RegSet::of(convention.callee_saved) | link.into_iter().collect();
    let candidates = match keeps_all {
        true => {
            let spared =
                machine.reserved() | machine.stacked_registers() | result_registers(function);
            machine.units_of(written) - machine.units_of(spared)
        }
        false => RegSet::EMPTY,
    };
    let written_units = machine.units_of(written);

    let first =
        link.into_iter().chain(function.frame.frame_pointer.then_some(target.frame_pointer));
    let mut seen = RegSet::EMPTY;
    let ordered =
        first.chain(convention.callee_saved.iter().copied()).chain((candidates - owed).iter());
    let needed = ordered.filter(|&reg| {
        let units = machine.units(reg);
        let fresh = !seen.covers(units);
        seen |= units;
        fresh && !(units & written_units).is_empty()
    });
    needed.filter_map(|reg| Some((reg, widest_type(machine, reg, float_bits)?))).collect()
}

/// The registers that the function's returns and tail calls read.
fn result_registers(function: &MachineFunction) -> RegSet {
    let ends = function.layout.iter().filter_map(|&block| function[block].insts.last());
    let operands =
        ends.filter(|end| end.has(Effects::RETURN)).flat_map(|end| &function.operands[end]);
    operands.filter_map(|operand| operand.used()?.physical()).collect()
}

/// The widest type that `reg` holds, of floats and vectors only up to `float_bits`.
pub fn widest_type(machine: &Machine, reg: Reg, float_bits: u32) -> Option<Ty> {
    let classes = machine.target().classes.iter().filter(|class| class.members.contains(reg));
    if classes.clone().next().is_none() {
        return Some(machine.address());
    }
    let types = classes
        .filter(|class| class.requires.met_by(machine.features()))
        .flat_map(|class| class.types);
    let kept = types
        .map(|&ty| machine.resolve(ty))
        .filter(|&ty| ty != Ty::flags && (ty.is_int() || ty.bits() <= float_bits));
    kept.min_by_key(|ty| std::cmp::Reverse(ty.bits()))
}
