//! The unwind entry that a draft is writing.

use dagsmith_ir::{Error, Result};

use super::Draft;
use crate::binary::{Frame, Position, eh_frame};
use crate::stream::Unwind;

impl Draft {
    /// The unwind entry that is being written.
    pub fn frame(&mut self) -> Result<&mut Frame<Position>> {
        let section = self.current as u32;
        let open = self.open_frame.as_mut().filter(|frame| frame.piece == section);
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

    pub fn has_open_frame(&self) -> bool {
        self.open_frame.is_some()
    }

    pub(super) fn try_unwind(&mut self, directive: Unwind) -> Result<()> {
        let (here, slot_size) = (self.position(), self.traits.slot_size);
        match directive {
            Unwind::Start if self.has_open_frame() => {
                return Err(Error::new("the last `.cfi_startproc` has no `.cfi_endproc`"));
            }
            Unwind::Start => {
                self.open_frame =
                    Some(Frame { piece: here.section, start: here, ..Frame::default() });
                self.stack_offsets.clear();
                self.stack_offsets.push(self.traits.pushed);
            }
            Unwind::End => {
                self.frame()?.end = here;
                self.frames.extend(self.open_frame.take());
            }
            Unwind::Personality(pointer) => self.frame()?.shared.personality = Some(pointer),
            Unwind::LanguageData(pointer) => self.frame()?.language_data = Some(pointer),
            Unwind::BKeyFrame => self.frame()?.shared.b_key = true,
            rule => eh_frame::encode_rule(self.rules()?, rule, slot_size)?,
        }
        if let (Unwind::Cfa { offset, .. } | Unwind::CfaOffset(offset), Some(own)) =
            (directive, self.stack_offsets.last_mut())
        {
            *own = offset;
        }
        Ok(())
    }
}
