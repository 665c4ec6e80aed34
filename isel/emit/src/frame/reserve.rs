//! Decides, between selection and allocation, which registers the frame takes for itself.
//!
//! The answer is `MachineFunction::reserved`. Every later step reads it there.

use dagsmith_desc::cc::Convention;
use dagsmith_desc::{Effects, Kind, Machine, Place, Reg, RegSet, ReturnAddress};
use dagsmith_mir::{Clobbers, InstFlags, MachineFunction, MachineInst, Operand, Properties};

use super::{base_pointer, copied_pointer, probes, red_zone};

/// Reserves the frame pointer, the base pointer and a scratch register, where the frame needs them.
///
/// # Errors
/// If the function needs a register that the system or an option reserves, or makes a call that
/// loses a register which it must keep.
pub fn reserve_registers(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let frame = machine.target().frame;
    red_zone::add_slot(machine, function);
    dagsmith_mir::passes::note_stack_registers(machine, function);
    let realigns = function.realignment(machine).is_some();
    let has_one_pointer = !machine.target().hooks.addresses_stack_pointer;
    function.frame.frame_pointer |= (realigns || function.frame.dynamic) && !has_one_pointer;
    function.reserved |= machine.reserved();

    let mut pointers = RegSet::EMPTY;
    if has_one_pointer {
        pointers = copied_pointer::reserve(machine, function)?;
    }
    if function.frame.frame_pointer {
        pointers.insert(frame.frame_pointer);
    }
    if function.frame.dynamic
        && !has_one_pointer
        && (realigns || prefers_base_pointer(machine, function))
    {
        pointers.insert(frame.base_pointer);
    }
    if let Some(reg) = (pointers & machine.fixed()).iter().next() {
        return Err(format!("its frame needs `{}`, which is reserved", machine.reg(reg).name));
    }
    function.reserved |= pointers;
    function.frame.scratch = function.frame.scratch.or_else(|| early_scratch(machine, function));
    function.reserved |= function.frame.scratch.into_iter().collect();

    // A function with a call that preserves nothing is one of those that save everything.
    if function.properties.intersects(Properties::SAVES_ALL | Properties::KEEPS_EVERY_REGISTER) {
        apply_unusual_saves(machine, function, pointers)?;
    }
    if function.convention.is_some() {
        pin_tail_callees(machine, function)?;
    }
    check_fixed_registers(machine, function)
}

/// Whether a frame that the frame pointer could serve is reached more cheaply from its lower end.
/// Inline assembly, a convention or an option may have another use for the register.
fn prefers_base_pointer(machine: &Machine, function: &MachineFunction) -> bool {
    let base = machine.target().frame.base_pointer;
    !machine.target().hooks.reaches_below
        && function.inline_asms.is_empty()
        && function.convention(machine).callee_saved.contains(&base)
        && !function.reserved.contains(base)
        && !base_pointer::is_lost_in_calls(machine, function)
}

/// The scratch register, if it is available in every function or a probe loop needs it. Otherwise the
/// allocator sets one aside when it finds that the frame is out of reach.
fn early_scratch(machine: &Machine, function: &MachineFunction) -> Option<Reg> {
    let frame = machine.target().frame;
    let candidates = machine.scratch_registers().iter().copied();
    candidates.clone().find(|reg| frame.reserved.contains(reg)).or_else(|| {
        probes::may_loop(machine, function).then_some(())?;
        let mut usable = candidates.filter(|&reg| !machine.fixed().contains(reg));
        let arguments = function[function.layout[0]].live_ins;
        usable.clone().find(|&reg| !arguments.contains(reg)).or(usable.next())
    })
}

/// Puts the address of each indirect tail call in a register that the epilogue leaves alone. The
/// class of that operand suits C's convention, and the function's own may preserve more.
fn pin_tail_callees(machine: &Machine, function: &mut MachineFunction) -> Result<(), String> {
    let restored = RegSet::of(function.convention(machine).callee_saved);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let Some(&jump) = function[block].insts.last().filter(|it| it.has(Effects::RETURN)) else {
            continue;
        };
        for (index, declared) in jump.desc.form.operands.iter().enumerate() {
            let operands = &function.operands[&jump];
            if let Kind::Reg(class) = declared.kind
                && !(class.members & restored).is_empty()
                && let Some(address) = operands[index].used().filter(|it| it.physical().is_none())
            {
                let passed = operands.iter().filter_map(|it| it.used()?.physical()).collect();
                let free = class.members - restored - passed - machine.reserved();
                let reg = free.iter().next().ok_or("a tail call has no register for its callee")?;
                let copy = function.operands.copy(machine.word(), reg.into(), address, jump.origin);
                function.operands[&jump][index] = Operand::read(reg);
                let insts = &mut function[block].insts;
                insts.insert(insts.len() - 1, copy);
            }
        }
    }
    Ok(())
}

/// Acts on `no_callee_saved_registers` at calls, and refuses the calls that would lose the
/// frame's `pointers` or a register that the function owes its caller.
#[cold]
fn apply_unusual_saves(
    machine: &Machine,
    function: &mut MachineFunction,
    pointers: RegSet,
) -> Result<(), String> {
    let keeps_all = function.properties.intersects(Properties::KEEPS_EVERY_REGISTER);
    let insts = function.layout.iter().flat_map(|&block| &function[block].insts);
    let calls: Vec<MachineInst> = insts.filter(|inst| inst.has(Effects::CALL)).copied().collect();
    for call in calls {
        let clobbers_all = call.flags.contains(InstFlags::CLOBBERS_ALL);
        if call.has(Effects::RETURN) && (keeps_all || clobbers_all) {
            return Err("its `musttail` callee preserves fewer registers than it must".into());
        } else if clobbers_all && !pointers.is_empty() {
            return Err(
                "it needs a frame pointer, which a `no_callee_saved_registers` callee overwrites"
                    .into(),
            );
        } else if clobbers_all {
            let all = function.clobber_operand(Clobbers::of(machine, &Convention::DEFAULT));
            for operand in &mut function.operands[&call] {
                if let Operand::Clobbers(_) = operand {
                    *operand = all;
                }
            }
        }
    }
    Ok(())
}

/// Refuses a function in which a convention or an instruction uses a register that the system or
/// an option reserves. Inline assembly and register variables may use it: that is what it is for.
fn check_fixed_registers(machine: &Machine, function: &MachineFunction) -> Result<(), String> {
    let mut fixed = machine.fixed();
    if let ReturnAddress::Register(link) = machine.target().frame.return_address {
        fixed.remove(link);
    }
    if fixed.is_empty() {
        return Ok(());
    }
    let mut needed = function[function.layout[0]].live_ins;
    for block in function.layout.iter().map(|&block| &function[block]) {
        if block.landing_pad.is_some() {
            needed |= block.live_ins;
        }
        for inst in block.insts.iter().filter(|inst| inst.desc.generic.is_none()) {
            let form = inst.desc.form;
            needed |= RegSet::of(form.clobbers);
            for declared in form.operands {
                if let Place::Fixed(reg) = declared.place {
                    needed.insert(reg);
                }
            }
            let implicit = function.operands[inst].iter().skip(form.operands.len());
            needed |= implicit.filter_map(|operand| operand.reg()?.physical()).collect();
        }
    }
    match (needed & fixed).iter().next() {
        Some(reg) => Err(format!(
            "an argument, a result or an instruction needs `{}`, which is reserved",
            machine.reg(reg).name
        )),
        None => Ok(()),
    }
}
