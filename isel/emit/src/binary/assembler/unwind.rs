//! Collects the `.cfi_` directives of one function into its [`Fde`].

use dagsmith_ir::{Error, Result};

use super::Assembler;
use crate::binary::{Fde, Position, cfi};
use crate::streamer::CfiDirective;

impl Assembler {
    /// The unwind entry that is being written.
    pub fn frame(&mut self) -> Result<&mut Fde<Position>> {
        let section = self.current as u32;
        let open = self.open_frame.as_mut().filter(|frame| frame.section == section);
        open.ok_or_else(|| Error::new("there is no `.cfi_startproc` before this in its section"))
    }

    /// The rules of the open unwind entry, for appending those that hold from here on.
    pub fn rules(&mut self) -> Result<&mut Vec<u8>> {
        let here = self.position();
        let frame = self.frame()?;
        if frame.steps.last().is_none_or(|&(at, _)| at != here) {
            frame.steps.push((here, frame.program.len() as u32));
        }
        Ok(&mut frame.program)
    }

    /// `offset` in the unit of the unwind table.
    pub fn stack_slots(&self, offset: i64) -> Result<i64> {
        match offset.checked_rem(self.facts.slot_size) {
            Some(0) => Ok(offset / self.facts.slot_size),
            _ => Err(Error::new(format!("an unwind table cannot hold the offset {offset}"))),
        }
    }

    pub fn has_open_frame(&self) -> bool {
        self.open_frame.is_some()
    }

    pub(super) fn try_unwind(&mut self, directive: CfiDirective) -> Result<()> {
        let here = self.position();
        let slot_size = self.facts.slot_size;
        match directive {
            CfiDirective::Start if self.has_open_frame() => {
                return Err(Error::new("the last `.cfi_startproc` has no `.cfi_endproc`"));
            }
            CfiDirective::Start => {
                self.open_frame =
                    Some(Fde { section: here.section, start: here, ..Fde::default() });
                self.stack_offsets.clear();
                self.stack_offsets.push(self.facts.pushed);
            }
            CfiDirective::End => {
                self.frame()?.end = here;
                self.frames.extend(self.open_frame.take());
            }
            CfiDirective::Personality(pointer) => self.frame()?.cie.personality = Some(pointer),
            CfiDirective::LanguageData(pointer) => self.frame()?.language_data = Some(pointer),
            CfiDirective::BKeyFrame => self.frame()?.cie.b_key = true,
            rule => cfi::encode_rule(self.rules()?, rule, slot_size)?,
        }
        if let (CfiDirective::Cfa { offset, .. } | CfiDirective::CfaOffset(offset), Some(own)) =
            (directive, self.stack_offsets.last_mut())
        {
            *own = offset;
        }
        Ok(())
    }
}
