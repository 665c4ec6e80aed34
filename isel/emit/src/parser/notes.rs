//! Finds the notes to the linker that a program's own assembly has written.

use dagsmith_desc::Machine;

use crate::binary::Assembler;
use crate::section::{PROPERTY_NOTE, STACK_NOTE};

bitflags::bitflags! {
    /// The notes that inline or module-level assembly has written itself. Its author knows what that
    /// code needs, so the module adds no second note, which a linker would combine with the first.
    #[derive(Clone, Copy, Default)]
    pub(crate) struct AsmNotes: u8 {
        /// Whether the stack is executable.
        const STACK = 1;
        /// The target's `feature_property`.
        const FEATURES = 1 << 1;
    }
}

impl AsmNotes {
    /// Those among what has been assembled into `assembler`.
    pub fn of(machine: &Machine, assembler: &Assembler) -> AsmNotes {
        let mut notes = AsmNotes::empty();
        notes.set(AsmNotes::STACK, assembler.contents_of(STACK_NOTE).is_some());
        if let Some(property) = machine.target().object.feature_property
            && let Some(bytes) = assembler.contents_of(PROPERTY_NOTE)
        {
            let mut words = bytes
                .chunks_exact(4)
                .map(|word| dagsmith_desc::Encoding::read(assembler.order(), word).bits);
            notes.set(AsmNotes::FEATURES, words.any(|word| word == u64::from(property.kind)));
        }
        notes
    }
}
