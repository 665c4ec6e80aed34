//! Jumps, calls and returns. The simulator goes on at an image address, and a program's registers and
//! stack hold pointers to code.

use dagsmith_desc::control::Exception;
use dagsmith_desc::eval::Operation;
use dagsmith_desc::{Kind, Op, ReturnAddress, Term, Ty, Typed};

use super::{TEMPORARIES, Translator};
use crate::simulator::memory::Access;
use crate::simulator::micro_op::{Action, Comparison, MicroOp, Slot};

impl Translator<'_> {
    /// The image address to which a jump leads whose target is `tree`, with this value. An
    /// immediate counts bytes, and anything else is a pointer to code.
    fn destination(&mut self, tree: &Typed, value: Slot) -> Option<Slot> {
        if let Term::Var(var) = tree.term
            && let Kind::Imm(kind) = self.decoded.inst.form.operands[usize::from(var)].kind
        {
            let number = self.decoded.operands[usize::from(var)].imm()?;
            let address = match kind.depends_on_place() {
                true => kind.destination(number, self.place.clone()),
                false => {
                    let offset = number as u64
                        & if number < 0 { self.machine.pointer().mask() } else { u64::MAX };
                    self.machine.memories().code_memory().origin.wrapping_add(offset)
                }
            };
            return Some(self.constant(address as i64));
        }
        self.code_address(value)
    }

    /// The image address to which a pointer to code leads.
    fn code_address(&mut self, pointer: Slot) -> Option<Slot> {
        if self.machine.image_address() == self.machine.pointer()
            && self.machine.memories().code_address(1) == 1
        {
            return Some(pointer);
        }
        let code = self.machine.memories().code_memory();
        let units = self.apply_to_number(Op::and, pointer, self.machine.pointer().mask() as i64)?;
        let bytes = self.apply_to_number(Op::mul, units, code.unit_bytes() as i64)?;
        self.sum(Ty::i64, bytes, code.origin as i64)
    }

    pub(super) fn code_pointer(&mut self, address: u64) -> Slot {
        self.address(self.machine.memories().code_pointer(address))
    }

    pub(super) fn control(&mut self, tree: &Typed, op: Op, values: &[Slot]) -> Option<()> {
        let always = self.constant(1);
        let (condition, target) = match (op, values) {
            (Op::brcond, &[condition, target]) => {
                (condition, self.destination(&tree.operands[1], target)?)
            }
            (Op::skip, &[condition]) => (condition, self.constant(self.skipped_to as i64)),
            (Op::br | Op::brind | Op::tail_call, &[target]) => {
                (always, self.destination(&tree.operands[0], target)?)
            }
            (Op::call, &[target]) => {
                let target = self.destination(&tree.operands[0], target)?;
                (always, self.call(target)?)
            }
            (Op::ret, _) => {
                let pointer = self.return_address()?;
                (always, self.code_address(pointer)?)
            }
            (Op::trap, _) => return self.push(Action::Trap(Exception::Trap), &[]).map(drop),
            (Op::trap_if, _) => return self.push(Action::TrapIf, values).map(drop),
            (Op::debug_trap, _) => {
                return self.push(Action::Trap(Exception::Breakpoint), &[]).map(drop);
            }
            _ => return None,
        };
        // The jump takes over a comparison that was made just for it.
        let (comparison, x, y) = match self.program.ops.last() {
            Some(&MicroOp { action: Action::Compare(comparison), to, from: [x, y, _] })
                if to == condition && TEMPORARIES.contains(&to) =>
            {
                self.program.ops.pop();
                (comparison, x, y)
            }
            _ => (Comparison::DIFFERS, condition, self.constant(0)),
        };
        self.delay(Action::JumpIf(comparison), [x, y, target]);
        Some(())
    }

    /// Leaves the return address where the target says, and gives a copy of `target` from before.
    fn call(&mut self, target: Slot) -> Option<Slot> {
        let frame = self.machine.target().frame;
        let pointer = self.machine.address();
        let target = self.sum(Ty::i64, target, 0)?;
        let back = self.code_pointer(self.following());
        match frame.return_address {
            // An accumulator machine's row stores it.
            ReturnAddress::Register(link) if self.machine.is_imaginary(link) => {}
            ReturnAddress::Register(link) => self.write(link, back)?,
            ReturnAddress::Pushed => {
                let top =
                    self.move_stack(-i64::from(pointer.bytes() >> self.machine.address_shift()))?;
                let bias = self.constant(self.machine.target().hooks.stack_bias.into());
                let back = self.as_pushed(back)?;
                self.delay(Action::Store(Access::new(self.machine, pointer)?), [top, bias, back]);
            }
        }
        Some(target)
    }

    fn return_address(&mut self) -> Option<Slot> {
        let pointer = self.machine.address();
        let size = i64::from(pointer.bytes() >> self.machine.address_shift());
        match self.machine.target().frame.return_address {
            ReturnAddress::Register(link) => self.read(link),
            ReturnAddress::Pushed => {
                let bias = i64::from(self.machine.target().hooks.stack_bias);
                let from = [self.move_stack(size)?, self.constant(bias - size)];
                let access = Access::new(self.machine, pointer)?;
                let stored = self.push(Action::Load { access, unused: 0 }, &from)?;
                self.as_pushed(stored)
            }
        }
    }

    /// From a return address to the number that memory has for it, or back.
    fn as_pushed(&mut self, value: Slot) -> Option<Slot> {
        if !self.machine.swaps_return_address() {
            return Some(value);
        }
        let ty = self.machine.address();
        self.apply(Operation { op: Op::bswap, ty, suffix: Ty::none, from: ty }, &[value])
    }

    fn move_stack(&mut self, step: i64) -> Option<Slot> {
        let stack_pointer = self.machine.target().frame.stack_pointer;
        let old = self.read(stack_pointer)?;
        let new = self.sum(self.machine.address(), old, step)?;
        self.write(stack_pointer, new).map(|()| new)
    }
}
