//! `setjmp` and `longjmp` for any target, from the loads and stores of its frame hooks.
//!
//! Each is a function with no frame around one statement of inline assembly, so the calling
//! convention finds the buffer and returns the result. A `jmp_buf` holds the value for `setjmp` to
//! return, the return address, and from there on the stack pointer and the callee-saved registers.

use dagsmith_desc::{
    Address, Code, Inst, Machine, Operand, Reg, ReturnAddress, Sink, Style, SymbolId, Ty,
};
use dagsmith_emit::StackUsage;
use dagsmith_emit::frame::widest_type;

use crate::{Result, bail};

/// `longjmp` has two parameters, so it returns through a function that has `setjmp`'s one: under some
/// conventions the callee pops them.
///
/// Where addresses count words, the header calls `__setjmp_at`, since the shift may itself be a call.
const TEMPLATE: &str = r#"
define signext $int @setjmp(ptr %buffer) returns_twice nounwind {
  %pointer = ptrtoint ptr %buffer to $size
  %address = lshr $size %pointer, $SHIFT
  call void asm sideeffect "$SAVE", "{$BASE},~{$SPARE},~{memory}"($size %address)
  ret $int 0
}

define signext $int @__setjmp_at($size %address) returns_twice nounwind {
  call void asm sideeffect "$SAVE", "{$BASE},~{$SPARE},~{memory}"($size %address)
  ret $int 0
}

define signext $int @__resume($size %address) nounwind {
  %same = call $size asm sideeffect "$RESTORE", "={$BASE},0,~{$SPARE},~{memory}"($size %address)
  %pointer = shl $size %same, $SHIFT
  %buffer = inttoptr $size %pointer to ptr
  %value = load volatile $int, ptr %buffer
  ret $int %value
}

define void @longjmp(ptr %buffer, $int %value) nounwind {
  %is_zero = icmp eq $int %value, 0
  %result = select i1 %is_zero, $int 1, $int %value
  store $int %result, ptr %buffer
  %pointer = ptrtoint ptr %buffer to $size
  %address = lshr $size %pointer, $SHIFT
  notail call $int @__resume($size %address)
  unreachable
}
"#;

/// The alignment of a `jmp_buf`, and the bytes that it has for each register.
pub(super) fn slot_bytes(machine: &Machine) -> u32 {
    let target = machine.target();
    let saved: Vec<_> = target.abis.iter().flat_map(|abi| abi.c.callee_saved).collect();
    let classes = target.classes.iter();
    let classes = classes.filter(|class| saved.iter().any(|&&reg| class.members.contains(reg)));
    let sizes = classes.flat_map(|class| class.types).map(|&ty| machine.resolve(ty).bytes());
    sizes.fold(machine.address().bytes(), u32::max).next_power_of_two()
}

/// The slots of a `jmp_buf`, which is the same for all CPUs and ABIs of a target.
pub(super) fn slot_count(machine: &Machine) -> usize {
    let saved = machine.target().abis.iter().map(|abi| abi.c.callee_saved.len());
    3 + saved.max().unwrap_or_default()
}

/// The IR of the functions; nothing if the CPU lacks two caller-saved registers for addresses.
pub(super) fn source(machine: &Machine) -> Option<String> {
    let frame = machine.target().frame;
    let convention = machine.abi().c;
    let address = machine.address();
    let is_free = |&reg: &Reg| {
        !convention.callee_saved.contains(&reg)
            && !machine.reserved().contains(reg)
            && frame.return_address != ReturnAddress::Register(reg)
    };
    let mut free: Vec<_> =
        machine.class_for(address)?.order.iter().copied().filter(is_free).collect();
    free.sort_by_key(|reg| machine.scratch_registers().first() == Some(reg));
    let mut free = free.into_iter();
    let base = free.next()?;
    let spare = free.next()?;
    let slot = |index: usize| Address {
        base,
        offset: index as i64 * i64::from(slot_bytes(machine) >> machine.address_shift()),
    };

    let mut save = Assembly { machine, text: String::new(), base, moved: 0 };
    let mut restore = Assembly { machine, text: String::new(), base, moved: 0 };
    let kept = convention.callee_saved.iter().filter(|&&reg| !machine.fixed().contains(reg));
    let typed = |&reg| Some((reg, widest_type(machine, reg, convention.callee_saved_float_bits)?));
    for (index, (reg, ty)) in kept.filter_map(typed).enumerate() {
        save.store(ty, reg, slot(3 + index));
        restore.load(ty, reg, slot(3 + index));
    }
    // Not every CPU can load or store its stack pointer.
    save.copy(spare, frame.stack_pointer);
    save.store(address, spare, slot(2));
    restore.load(address, spare, slot(2));
    restore.copy(frame.stack_pointer, spare);
    match frame.return_address {
        // A store takes it off the hardware stack, and a load puts it there.
        ReturnAddress::Register(link) if machine.is_imaginary(link) => {
            save.store(address, link, slot(1));
            save.load(address, link, slot(1));
            restore.load(address, spare, slot(1));
            restore.store(address, link, slot(1));
            restore.store(address, spare, slot(1));
            restore.load(address, link, slot(1));
        }
        ReturnAddress::Register(link) => {
            save.store(address, link, slot(1));
            restore.load(address, link, slot(1));
        }
        ReturnAddress::Pushed => {
            let top = Address { base: frame.stack_pointer, offset: 0 };
            save.load(address, spare, top);
            save.store(address, spare, slot(1));
            restore.load(address, spare, slot(1));
            restore.store(address, spare, top);
        }
    }
    save.move_base(0);
    restore.move_base(0);
    let substitutions = [
        ("$SHIFT", machine.address_shift().to_string()),
        ("$SAVE", save.text),
        ("$RESTORE", restore.text),
        ("$BASE", machine.reg(base).name.into()),
        ("$SPARE", machine.reg(spare).name.into()),
    ];
    Some(super::substitute(TEMPLATE, &substitutions))
}

/// Refuses the functions that switch stacks if they were given a frame, which would be left behind.
pub(super) fn check_frames(functions: &[StackUsage]) -> Result {
    let switches =
        |it: &&StackUsage| matches!(&it.name[..], b"setjmp" | b"__setjmp_at" | b"__resume");
    if functions.iter().filter(switches).any(|function| function.bytes != 0) {
        bail!("this target gives `setjmp` a frame; define it and `longjmp` in assembly");
    }
    Ok(())
}

/// Lines of assembly as a template in IR. Each byte is escaped for IR, and `$` for inline assembly,
/// where it starts an operand.
pub(super) fn as_template(lines: &str) -> String {
    let lines = lines.replace('$', "$$") + "\n";
    lines.bytes().map(|byte| format!("\\{byte:02X}")).collect()
}

/// The text of inline assembly, as it stands in an IR string.
struct Assembly<'a> {
    machine: &'a Machine,
    text: String,
    /// The register that points at the buffer, and how far into it.
    base: Reg,
    moved: i64,
}

impl Assembly<'_> {
    fn load(&mut self, ty: Ty, reg: Reg, at: Address) {
        let at = self.within_reach(at);
        (self.machine.target().frame.load)(&mut Code::new(self.machine, self), ty, reg, at);
    }

    fn store(&mut self, ty: Ty, reg: Reg, at: Address) {
        let at = self.within_reach(at);
        (self.machine.target().frame.store)(&mut Code::new(self.machine, self), ty, reg, at);
    }

    /// The same place, after moving the base if an access does not reach that far.
    fn within_reach(&mut self, at: Address) -> Address {
        if at.base != self.base {
            return at;
        }
        let reach = self.machine.target().frame.reach;
        if self.moved > at.offset || at.offset - self.moved > reach {
            self.move_base(at.offset);
        }
        Address { offset: at.offset - self.moved, ..at }
    }

    fn move_base(&mut self, to: i64) {
        let Assembly { machine, base, .. } = *self;
        let offset = to - std::mem::replace(&mut self.moved, to);
        if offset != 0 {
            let add = machine.target().frame.add_immediate;
            add(&mut Code::new(machine, self), base, Address { base, offset });
        }
    }

    fn copy(&mut self, to: Reg, from: Reg) {
        let machine = self.machine;
        (machine.target().frame.copy)(&mut Code::new(machine, self), machine.address(), to, from);
    }
}

impl Sink for Assembly<'_> {
    fn emit(&mut self, inst: &'static Inst, operands: &[Operand]) {
        if let Some(expand) =
            inst.expand.filter(|_| inst.mnemonic.is_empty() || self.machine.pipeline().is_some())
        {
            return expand(&mut Code::new(self.machine, self), operands);
        }
        let mut line = String::new();
        self.machine.print(&mut line, inst, operands, Style::default(), &mut |_, _| {});
        self.text += &as_template(&line);
        // Not every assembler waits for a late result.
        if let Some(nop) = self.machine.nop() {
            for _ in 0..self.machine.nops_after(inst) {
                self.emit(nop.inst, &nop.operands);
            }
        }
    }

    fn new_label(&mut self) -> SymbolId {
        unreachable!("a frame hook makes no label")
    }

    fn place(&mut self, _: SymbolId) {
        unreachable!("a frame hook makes no label")
    }

    fn scratch(&mut self) -> Reg {
        // Calls do not preserve it, and it is the last choice for the other two.
        let first = self.machine.scratch_registers().first();
        *first.expect("a target whose hooks need a scratch register declares one")
    }
}
