//! What tells one section from another, and what its name implies.

use std::borrow::Cow;

use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_TLS, SHF_WRITE, SHT_NOBITS, SHT_PROGBITS};

/// A section's header.
#[derive(Clone, PartialEq, Eq, Debug)]
#[doc(alias = "MCSection")]
pub(crate) struct Section {
    pub key: SectionKey,
    /// Its `SHT_` type.
    pub kind: u32,
    /// Its `SHF_` flags, less those that the key implies.
    pub flags: u32,
    /// The size of the entries that the linker may merge.
    pub entry_size: u32,
}

/// Sections with one key are one section.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct SectionKey {
    pub name: Cow<'static, [u8]>,
    pub group: Option<Group>,
    pub unique: Option<u32>,
    /// Subsections are apart until the object is written, and then follow each other in this order.
    pub subsection: u32,
    /// `SHF_LINK_ORDER`: the linker keeps the section only if it keeps the one that defines the
    /// symbol of this name.
    pub linked_to: Option<Box<[u8]>>,
}

/// Sections that the linker keeps or drops together.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Group {
    pub signature: Box<[u8]>,
    /// The linker keeps one group of each signature.
    pub comdat: bool,
}

/// The empty section whose flags say whether the stack must be executable.
pub(crate) const STACK_NOTE: &str = ".note.GNU-stack";
/// The section that says which protections the code has.
pub(crate) const PROPERTY_NOTE: &str = ".note.gnu.property";

const SHT_LLVM_LINKER_OPTIONS: u32 = 0x6fff_4c01;
const SHT_LLVM_DEPENDENT_LIBRARIES: u32 = 0x6fff_4c04;
const SHT_LLVM_OFFLOADING: u32 = 0x6fff_4c0b;
const SHT_LLVM_LTO: u32 = 0x6fff_4c0c;

const WRITABLE: u32 = SHF_ALLOC | SHF_WRITE;

/// The names that imply a type and flags, alone or before a dot. Anything may follow `.note`.
const FAMILIES: &[(&str, u32, u32)] = &[
    (".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".rodata", SHT_PROGBITS, SHF_ALLOC),
    (".data", SHT_PROGBITS, WRITABLE),
    (".bss", SHT_NOBITS, WRITABLE),
    (".srodata", SHT_PROGBITS, SHF_ALLOC),
    (".sdata", SHT_PROGBITS, WRITABLE),
    (".sbss", SHT_NOBITS, WRITABLE),
    (".tdata", SHT_PROGBITS, WRITABLE | SHF_TLS),
    (".tbss", SHT_NOBITS, WRITABLE | SHF_TLS),
    (".init", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".fini", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
    (".init_array", elf::SHT_INIT_ARRAY, WRITABLE),
    (".fini_array", elf::SHT_FINI_ARRAY, WRITABLE),
    (".preinit_array", elf::SHT_PREINIT_ARRAY, WRITABLE),
    (".ctors", SHT_PROGBITS, WRITABLE),
    (".dtors", SHT_PROGBITS, WRITABLE),
    (".eh_frame", SHT_PROGBITS, SHF_ALLOC),
    (".gcc_except_table", SHT_PROGBITS, SHF_ALLOC),
    (".llvm.lto", SHT_LLVM_LTO, 0),
    (".llvm.offloading", SHT_LLVM_OFFLOADING, 0),
    (".deplibs", SHT_LLVM_DEPENDENT_LIBRARIES, 0),
    (".linker-options", SHT_LLVM_LINKER_OPTIONS, elf::SHF_EXCLUDE),
    (STACK_NOTE, SHT_PROGBITS, 0),
    (PROPERTY_NOTE, elf::SHT_NOTE, SHF_ALLOC),
    (".note", elf::SHT_NOTE, 0),
];

/// The letter of each flag in `.section`.
pub(crate) const FLAG_LETTERS: &[(char, u32)] = &[
    ('a', SHF_ALLOC),
    ('e', elf::SHF_EXCLUDE),
    ('w', SHF_WRITE),
    ('x', SHF_EXECINSTR),
    ('M', elf::SHF_MERGE),
    ('S', elf::SHF_STRINGS),
    ('T', SHF_TLS),
    ('R', elf::SHF_GNU_RETAIN),
];

/// The word for each type in `.section`.
pub(crate) const KIND_WORDS: &[(&str, u32)] = &[
    ("progbits", SHT_PROGBITS),
    ("nobits", SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

/// The words for types that only llvm-mc knows on every target. They are read, and written as numbers.
pub(crate) const LLVM_KIND_WORDS: &[(&str, u32)] = &[
    ("unwind", elf::SHT_X86_64_UNWIND),
    ("llvm_linker_options", SHT_LLVM_LINKER_OPTIONS),
    ("llvm_dependent_libraries", SHT_LLVM_DEPENDENT_LIBRARIES),
    ("llvm_offloading", SHT_LLVM_OFFLOADING),
    ("llvm_lto", SHT_LLVM_LTO),
];

impl Section {
    /// The section called `name`, with the type and flags that the name implies.
    pub fn named(name: impl Into<Cow<'static, [u8]>>) -> Section {
        let name = name.into();
        let belongs = |family: &str| match name.strip_prefix(family.as_bytes()) {
            Some([] | [b'.', ..]) => true,
            Some(_) => family == ".note",
            None => false,
        };
        let family = FAMILIES.iter().find(|(family, ..)| belongs(family));
        let (kind, flags) = family.map_or((SHT_PROGBITS, 0), |&(_, kind, flags)| (kind, flags));
        let key = SectionKey { name, group: None, unique: None, subsection: 0, linked_to: None };
        Section { key, kind, flags, entry_size: 0 }
    }

    pub fn standard(name: &'static str) -> Section {
        Section::named(name.as_bytes())
    }

    /// This section's subsection `number`.
    pub fn subsection(mut self, number: u32) -> Section {
        self.key.subsection = number;
        self
    }

    /// This section, as one of entries that the linker may merge.
    pub fn merging(self, entry_size: u32, flags: u32) -> Section {
        Section { entry_size, flags: self.flags | elf::SHF_MERGE | flags, ..self }
    }

    /// The section for constants of `size` bytes that the linker may merge, if there is one.
    pub fn of_constants(size: u64, align: u64) -> Option<Section> {
        let name = match size {
            4 => ".rodata.cst4",
            8 => ".rodata.cst8",
            16 => ".rodata.cst16",
            32 => ".rodata.cst32",
            _ => return None,
        };
        (align <= size).then(|| Section::standard(name).merging(size as u32, 0))
    }

    /// The section called `name`, of strings that the linker may merge.
    pub fn of_strings(name: &'static str) -> Section {
        Section::standard(name).merging(1, elf::SHF_STRINGS)
    }

    /// The section that holds the names of the tools that made an object.
    pub fn comment() -> Section {
        Section::of_strings(".comment")
    }

    pub fn is_code(&self) -> bool {
        self.flags & SHF_EXECINSTR != 0
    }

    /// Whether it is all zeros and takes no room in the file.
    pub fn is_virtual(&self) -> bool {
        self.kind == SHT_NOBITS
    }

    pub fn display_name(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.key.name)
    }
}
