//! What to write, and how.

/// The kind of output.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum FileType {
    /// Assembly text for GNU as or llvm-mc.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
}

/// The choices that only affect the output file.
#[derive(Clone, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The kind of output.
    pub file_type: FileType,
    /// Each function gets a section of its own.
    pub function_sections: bool,
    /// Each variable gets a section of its own.
    pub data_sections: bool,
    /// Assembly has comments that name the IR's blocks.
    pub verbose: bool,
    /// Assembly shows each instruction's bytes.
    pub show_encoding: bool,
    /// Assembly uses no aliases, and shows short forms as they are.
    pub no_aliases: bool,
    /// Assembly calls registers by number.
    pub numeric_registers: bool,
    /// Inline assembly is checked even when it is only copied into assembly text.
    pub check_inline_asm: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            file_type: FileType::Assembly,
            function_sections: false,
            data_sections: false,
            verbose: true,
            show_encoding: false,
            no_aliases: false,
            numeric_registers: false,
            check_inline_asm: true,
        }
    }
}
