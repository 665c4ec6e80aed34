//! Writes the instructions that machine IR marks as `DELAYED` after the jump that they stand before.

use dagsmith_desc::pipeline::Timing;
use dagsmith_desc::{Generic, Operand};
use dagsmith_ir::{Error, Result};
use dagsmith_mir::{InstFlags, MachineInst};

use super::Listed;
use super::inline_asm::AsmWriter;
use super::printer::AsmPrinter;
use crate::padding::{self, SlotRequest};
use crate::streamer::Streamer;

impl<S: Streamer> AsmPrinter<'_, S> {
    /// Writes `inst`, or holds it back for the delay slots of the next jump.
    pub fn instruction_with_slots(
        &mut self,
        inst: &MachineInst,
        asm: &mut impl AsmWriter<S>,
    ) -> Result<()> {
        if inst.flags.contains(InstFlags::DELAYED) {
            self.delayed.push(*inst);
            Ok(())
        } else if declared(inst, &self.context.function.operands[inst])
            .iter()
            .any(|operand| operand.block().is_some())
        {
            // A branch may become several, and fills the slots of the first.
            self.instruction(inst, asm)
        } else {
            self.with_delayed(|printer| printer.instruction(inst, asm))
        }
    }

    /// Has `write` write a jump, and puts what has been held back in its slots.
    pub fn with_delayed<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        if self.delayed.is_empty() {
            return write(self);
        }
        self.request_slots();
        let outcome = write(self);
        self.fill_slots();
        outcome
    }

    /// Has the next jump leave its slots open.
    fn request_slots(&mut self) {
        let machine = self.context.machine;
        let mut contents = Timing::default();
        for inst in self.delayed.iter().filter(|inst| inst.desc.generic.is_none()) {
            for real in
                machine.real_instructions(inst.desc, &self.context.function.operands[inst]).insts
            {
                let timing = machine.timing(real.inst, &real.operands);
                contents.reads |= timing.reads;
                contents.writes |= timing.writes;
            }
        }
        padding::request_slots(self.out, SlotRequest { skipped: 0, contents });
    }

    /// Fills the slots that the last jump has left open.
    fn fill_slots(&mut self) {
        let open = padding::take_open_slots(self.out);
        let filled = self.delayed.iter().filter(|inst| inst.desc.generic.is_none()).count();
        let Some(empty) = usize::from(open).checked_sub(filled) else {
            self.delayed.clear();
            return self
                .out
                .fail(Error::new("more instructions are `delayed` than a jump has slots"));
        };
        self.write_delayed();
        padding::write_nops(self.out, self.context.machine, empty as u8);
    }

    /// Writes what has been held back. It keeps the source line of the jump, which is the one that a
    /// debugger looks for just below a return address.
    pub fn write_delayed(&mut self) {
        let context = self.context;
        for inst in std::mem::take(&mut self.delayed) {
            let operands = &context.function.operands[&inst];
            let written = match inst.desc.generic {
                None => {
                    self.begin_entry(Listed::Inst(inst));
                    self.write_with_care(inst.desc, declared(&inst, operands))
                }
                Some(rule @ (Generic::CfiCfa | Generic::CfiSaved | Generic::CfiRestored)) => {
                    self.unwind_rule(rule, operands)
                }
                Some(_) => Err(Error::new(format!("`{}` cannot be `delayed`", inst.desc.name))),
            };
            if let Err(error) = written {
                self.out.fail(error);
            }
        }
    }
}

fn declared<'a>(inst: &MachineInst, operands: &'a [Operand]) -> &'a [Operand] {
    &operands[..inst.desc.form.operands.len().min(operands.len())]
}
