//! How a target's code and addresses appear in ELF objects and in assembly text.

/// A target's ELF conventions.
#[derive(Debug)]
pub struct ObjectFormat {
    /// The `e_machine` of its objects.
    pub machine: u16,
}
