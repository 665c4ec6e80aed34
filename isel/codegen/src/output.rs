//! What a compilation gives back.

use std::io::{self, Write};

use dagsmith_desc::Machine;
use dagsmith_emit::StackUsage;

/// The result of a compilation, held in memory.
pub struct Output {
    pub(crate) kind: OutputKind,
    pub(crate) bytes: dagsmith_emit::Output,
    pub(crate) machine: Machine,
    pub(crate) stack_usage: Vec<StackUsage>,
}

/// What an [`Output`] holds.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum OutputKind {
    /// Assembly text.
    Assembly,
    /// An ELF object.
    Object,
    /// LLVM IR as text: the pipeline stopped before selection.
    Ir,
    /// Machine IR as text: the pipeline stopped after selection.
    MachineIr,
    /// No bytes, as was asked.
    Nothing,
}

impl Output {
    /// What it holds.
    pub fn kind(&self) -> OutputKind {
        self.kind
    }

    /// The machine that the code needs: it has every feature that any function has.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The stack that each function takes, in source order. It is empty unless
    /// [`Reports::stack_usage`](crate::Reports::stack_usage) asks for it.
    pub fn stack_usage(&self) -> &[StackUsage] {
        &self.stack_usage
    }

    /// Writes it out.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        self.bytes.write_to(out)
    }

    /// Its bytes.
    pub fn to_vec(&self) -> Vec<u8> {
        self.bytes.to_vec()
    }
}

impl std::fmt::Debug for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Output").field("kind", &self.kind).finish_non_exhaustive()
    }
}
