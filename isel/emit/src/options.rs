//! What to write, and how.

use std::sync::Arc;

use dagsmith_ir::{Error, Result};

/// The kind of output.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[doc(alias = "CodeGenFileType")]
pub enum FileType {
    /// Assembly text for GNU as or llvm-mc.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
}

/// The choices that only affect the output file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The kind of output.
    pub file_type: FileType,
    /// Each function gets a section of its own.
    pub function_sections: bool,
    /// Each variable gets a section of its own.
    pub data_sections: bool,
    /// Variables that start as zeros go to `.bss`, where they take no room in the file.
    pub zeros_in_bss: bool,
    /// Constructors and destructors are listed in `.init_array` and `.fini_array`, and not in the
    /// older `.ctors` and `.dtors`.
    pub init_array: bool,
    /// `.stack_sizes` gives the size of each frame whose size is fixed.
    pub stack_size_section: bool,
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
    /// The files that inline assembly may include.
    pub includes: Includes,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            file_type: FileType::Assembly,
            function_sections: false,
            data_sections: false,
            zeros_in_bss: true,
            init_array: true,
            stack_size_section: false,
            verbose: true,
            show_encoding: false,
            no_aliases: false,
            numeric_registers: false,
            check_inline_asm: true,
            includes: Includes::default(),
        }
    }
}

/// How `.include` and `.incbin` get a file. By default they get none.
#[derive(Clone, Default)]
pub struct Includes(Option<Arc<ReadFile>>);

type ReadFile = dyn Fn(&str) -> std::io::Result<Vec<u8>> + Send + Sync;

impl Includes {
    /// `read` gives the contents of the file that the assembly names.
    pub fn new(read: impl Fn(&str) -> std::io::Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Includes(Some(Arc::new(read)))
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>> {
        let contents = self.0.as_ref().map_or_else(
            || Err(std::io::Error::other("no files can be included here")),
            |read| read(name),
        );
        contents.map_err(|error| Error::new(format!("cannot read `{name}`: {error}")))
    }
}

impl std::fmt::Debug for Includes {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Includes").finish_non_exhaustive()
    }
}
