//! How a target's code and addresses appear in ELF objects and in assembly text.
//!
//! An operand that names a symbol carries a [`Modifier`], such as `%hi`. The modifier and the
//! instruction's format choose the relocation. The emitter, the assembler and the linker all read
//! these tables, so they cannot disagree.

use crate::{Inst, Machine, Modifier, Operand};

/// A target's ELF and assembly conventions. Write `ObjectFormat { …, ..ObjectFormat::DEFAULT }`.
#[derive(Clone, Copy, Debug)]
pub struct ObjectFormat {
    /// The `e_machine` of its objects.
    pub machine: u16,
    /// The `e_flags` of an object whose code needs this machine.
    pub flags: fn(&Machine) -> u32,
    /// Its relocation operators, as [`modifiers!`](crate::modifiers) declares them.
    pub modifiers: &'static [ModifierInfo],
    /// The signed bits of an address or a distance that the parts under those operators make up.
    pub operator_bits: u8,
    /// The relocations of instructions. With none, each operator has one for every format.
    pub relocations: &'static [Relocation],
    /// Where a relocation names the bytes of a number and not its instruction: the one for an
    /// operand under an operator. It takes the place of `relocations`.
    pub site_relocation: Option<SiteRelocation>,
    /// The relocations of data.
    pub data_relocations: &'static [DataRelocation],
    /// Whether a relocation's addend is in the bytes that it relocates (`SHT_REL`).
    pub addends_in_place: bool,
    /// With addends in place: the operators for a high part, each with that of the low part whose
    /// relocation must follow its own and has the rest of its addend.
    pub paired_operators: &'static [[Modifier; 2]],
    /// The sections by which every object describes itself to the linker.
    pub abi_sections: &'static [AbiSection],
    /// How the linker may shorten code, if it may.
    pub relaxation: Option<Relaxation>,
    /// The section that tells the linker what the code needs.
    pub attributes: Option<Attributes>,
    /// The property by which an object tells the linker which protections all its code has.
    pub feature_property: Option<FeatureProperty>,
    /// Whether the local symbols `$x` and `$d` mark where instructions and data begin in code.
    pub mapping_symbols: bool,
    /// The name and number of the relocation that stores, in 32 bits, the distance from a datum to
    /// a function or to its entry in the procedure linkage table.
    pub plt_relocation: Option<(&'static str, u32)>,
    /// The relocations by which debug information locates a thread-local variable, one for each width
    /// of address. Without one, a debugger finds only those that have a global symbol.
    pub thread_offsets: &'static [ThreadOffset],
    /// Whether its assemblers know `.file 0`. If not, line tables have version 4 in DWARF 5 too.
    pub has_file_zero: bool,
    /// The other relocations that `.reloc` may name, with their numbers.
    pub relocation_names: &'static [(&'static str, u32)],
    /// Instructions that do nothing, as bytes in memory, the longest first. They pad code.
    pub nops: &'static [&'static [u8]],
    /// Whether variables up to the module's `SmallDataLimit` go to `.sdata` and `.sbss`.
    pub small_data: bool,
    /// The number of the return address in unwind tables, where a call pushes it.
    pub pushed_return_column: u16,
    /// What starts a comment in assembly.
    pub comment: &'static str,
    /// What stands before the name of a register. A syntax has it written out.
    pub register_prefix: &'static str,
    /// What stands before an immediate, where that tells one from an address.
    pub immediate_prefix: &'static str,
    /// The instructions without operands that may stand before another on its line.
    pub prefixes: &'static [&'static str],
    /// Prefixes that are written before an operand, such as a segment's: the text, and the mnemonic.
    pub operand_prefixes: &'static [(&'static str, &'static str)],
    /// Whether `.align` takes a number of bytes, and not a power of two.
    pub aligns_in_bytes: bool,
    /// How many bytes past the start of its instruction a `.` in an operand lies.
    pub location_bias: u8,
    /// Names for numbers that all inline assembly may use. An assembly file starts with them.
    pub predefined: &'static [(&'static str, i64)],
    /// The start of some sections' names, each with a symbol that a module with such a section refers
    /// to, so that the linker takes the start-up code for it from a library.
    pub startup_symbols: &'static [(&'static str, &'static str)],
    /// Whether its assemblers know `.bss` as a directive.
    pub has_bss_directive: bool,
    /// Whether start-up code knows only `.ctors` and `.dtors`, and no priorities.
    pub has_only_ctors: bool,
    /// The letters by which inline assembly names each word of an operand, lowest first, as in `%B0`.
    pub word_letters: &'static str,
    /// The lines that start an assembly file.
    pub preamble: fn(&Machine) -> String,
    /// The directives under which compiled code is assembled, each with the one that undoes it for
    /// inline assembly.
    pub code_modes: &'static [[&'static str; 2]],
    /// Directives that the assembler accepts and passes over: one word stands for that directive
    /// with any operands, and several for exactly those.
    pub ignored_directives: &'static [&'static str],
    /// The directives for data of 1, 2, 4 and 8 bytes. They must not align it.
    pub data_directives: [&'static str; 4],
    /// The bytes of a `.word`.
    pub word_directive: u8,
    /// The words that may follow `.option`, besides `push`, `pop`, `pic`, `nopic` and `arch`.
    pub options: &'static [AsmOption],
    /// Instructions that only assembly can ask for, such as those of `.insn`, whose opcode is an
    /// operand. They are parsed and encoded, and never decoded or selected.
    pub raw_instructions: &'static [&'static Inst],
    /// Encodes what only assembly can ask for, where that is too irregular for rows.
    pub encode_line: Option<crate::assembly::LineEncoder>,
    /// Follows `.arch`, `.arch_extension` and `.cpu`.
    pub feature_directive: Option<crate::assembly::FeatureDirective>,
    /// The operators that may follow a symbol in data.
    pub data_operators: &'static [crate::assembly::DataOperator],
    /// How inline assembly writes the memory that a register points to: the text before the
    /// register's name, and after it.
    pub memory_operand: [&'static str; 2],
    /// How inline assembly writes an operand under a letter of the target's own, as in `%z0`, given
    /// its usual text. `None` refuses the letter.
    pub operand_modifier: fn(&Machine, char, &Operand, String) -> Option<String>,
}

impl ObjectFormat {
    /// A machine that ELF has no number for, whose objects only dagsmith links.
    pub const DEFAULT: ObjectFormat = ObjectFormat {
        machine: 0,
        flags: |_| 0,
        modifiers: &[ModifierInfo::PLAIN],
        operator_bits: 64,
        relocations: &[],
        data_relocations: &[
            DataRelocation { action: DataAction::Address, bits: 8, number: 1 },
            DataRelocation { action: DataAction::Address, bits: 16, number: 2 },
            DataRelocation { action: DataAction::Address, bits: 32, number: 3 },
            DataRelocation { action: DataAction::Address, bits: 64, number: 4 },
            DataRelocation { action: DataAction::Distance, bits: 16, number: 5 },
            DataRelocation { action: DataAction::Distance, bits: 32, number: 6 },
        ],
        addends_in_place: false,
        paired_operators: &[],
        abi_sections: &[],
        relaxation: None,
        attributes: None,
        feature_property: None,
        mapping_symbols: false,
        plt_relocation: None,
        thread_offsets: &[],
        has_file_zero: true,
        relocation_names: &[],
        nops: &[],
        small_data: false,
        pushed_return_column: 0,
        comment: "#",
        register_prefix: "",
        immediate_prefix: "",
        prefixes: &[],
        operand_prefixes: &[],
        site_relocation: None,
        aligns_in_bytes: false,
        location_bias: 0,
        predefined: &[],
        startup_symbols: &[],
        has_bss_directive: true,
        has_only_ctors: false,
        word_letters: "",
        preamble: |_| String::new(),
        code_modes: &[],
        ignored_directives: &[],
        data_directives: [".byte", ".short", ".long", ".quad"],
        word_directive: 4,
        options: &[],
        raw_instructions: &[],
        encode_line: None,
        feature_directive: None,
        data_operators: &[],
        memory_operand: ["0(", ")"],
        operand_modifier: |_, _, _, _| None,
    };

    /// What the target says about `modifier`.
    #[inline]
    pub fn modifier(&self, modifier: Modifier) -> &'static ModifierInfo {
        &self.modifiers[usize::from(modifier.0)]
    }

    /// The modifier with this [name](ModifierInfo::name).
    pub fn modifier_named(&self, name: &str) -> Option<Modifier> {
        self.modifiers.iter().position(|info| info.name == name).map(|index| Modifier(index as u8))
    }

    /// The relocation that fills the operand of `inst` which is a symbol under `modifier`.
    pub fn relocation(&self, inst: &Inst, modifier: Modifier) -> Option<Relocation> {
        const FIRST_DERIVED: u32 = 16;
        let format = inst.form.format.filter(|_| self.site_relocation.is_none())?.name;
        if self.relocations.is_empty() {
            let number = FIRST_DERIVED + u32::from(modifier.0);
            return Some(Relocation { modifier, format, number, relaxable: false, then: None });
        }
        self.relocations
            .iter()
            .copied()
            .find(|row| row.modifier == modifier && row.format == format)
    }

    /// The relocation that stores the offset of a thread-local variable in `bits` bits.
    pub fn thread_offset(&self, bits: u8) -> Option<&'static ThreadOffset> {
        self.thread_offsets.iter().find(|row| row.bits == bits)
    }

    /// The number of the relocation that does `action` to a datum of `bits` bits.
    pub fn data_relocation(&self, action: DataAction, bits: u8) -> Option<u32> {
        let mut rows = self.data_relocations.iter();
        rows.find(|row| row.action == action && row.bits == bits).map(|row| row.number)
    }
}

/// Gives the ELF number for [`ObjectFormat::site_relocation`].
pub type SiteRelocation = fn(&Inst, Modifier, crate::codec::Site) -> Option<u32>;

/// A relocation operator.
#[derive(Clone, Copy, Debug)]
pub struct ModifierInfo {
    /// Its name in machine IR, such as `hi`; empty for the plain symbol.
    pub name: &'static str,
    /// The assembly before the symbol and after it. Without any, only a pseudo-instruction can ask
    /// for the operator, and that pseudo-instruction is printed in place of its expansion.
    pub spelling: Option<[&'static str; 2]>,
    /// The number that it starts from.
    pub base: Base,
    /// The part of that number which the instruction holds.
    pub part: fn(i64) -> i64,
}

impl ModifierInfo {
    /// [`Modifier::NONE`]: the address, or the distance to it where the operand is PC-relative.
    pub const PLAIN: ModifierInfo =
        ModifierInfo { name: "", spelling: Some(["", ""]), base: Base::Address, part: |all| all };
}

/// The number that a relocation operator takes a part of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Base {
    /// The symbol's address.
    Address,
    /// The distance from the instruction to the symbol.
    Distance,
    /// The distance from the instruction to the symbol's entry in the global offset table.
    GotEntry,
    /// The address of that entry.
    GotAddress,
    /// The symbol labels an instruction; the number is the one that its operator starts from.
    Partner,
    /// The offset of a thread-local symbol from the first of them, where the thread pointer points.
    ThreadOffset,
    /// Anything else that leads to a thread-local symbol.
    ThreadLocal,
}

impl Base {
    /// Whether the symbol is thread-local.
    pub fn is_thread_local(self) -> bool {
        matches!(self, Base::ThreadOffset | Base::ThreadLocal)
    }
}

/// Declares a target's relocation operators: a [`Modifier`] constant for each, and their table.
///
/// ```
/// dagsmith_desc::modifiers! {
///     pub static MODIFIERS;
///     /// The upper half of an address.
///     HI "hi" ["%hi(", ")"] Address |address| address >> 16;
/// }
/// assert_eq!(MODIFIERS[HI.0 as usize].name, "hi");
/// ```
#[macro_export]
macro_rules! modifiers {
    ($vis:vis static $table:ident;
     $($(#[$doc:meta])* $constant:ident $name:literal [$($before:literal, $after:literal)?]
       $base:ident $part:expr;)+) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum ModifierIndex { $($constant),+ }
        $($(#[$doc])*
        $vis const $constant: $crate::Modifier = $crate::Modifier(ModifierIndex::$constant as u8 + 1);)+
        /// The relocation operators, by index.
        $vis static $table: &[$crate::object::ModifierInfo] = &[
            $crate::object::ModifierInfo::PLAIN,
            $($crate::object::ModifierInfo {
                name: $name,
                spelling: [$(Some([$before, $after]),)? None][0],
                base: $crate::object::Base::$base,
                part: $part,
            }),+
        ];
    };
}

/// A relocation of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// The operator on the symbol.
    pub modifier: Modifier,
    /// The name of the instruction's format.
    pub format: &'static str,
    /// Its ELF number.
    pub number: u32,
    /// Whether a relaxing linker may shorten or delete the instruction.
    pub relaxable: bool,
    /// The operator whose part of the same number it puts in the next instruction.
    pub then: Option<Modifier>,
}

/// A relocation that stores the offset of a thread-local variable among those of its module.
#[derive(Clone, Copy, Debug)]
pub struct ThreadOffset {
    /// The width of the datum.
    pub bits: u8,
    /// Its name, for `.reloc`.
    pub name: &'static str,
    /// Its ELF number.
    pub number: u32,
    /// What the ABI has the linker subtract from the offset.
    pub bias: i32,
    /// Whether assembly may ask for it, which it may not if an assembler gets it wrong.
    pub is_in_assembly: bool,
}

/// A relocation of data.
#[derive(Clone, Copy, Debug)]
pub struct DataRelocation {
    /// What it does.
    pub action: DataAction,
    /// The width of the datum: whole bytes, the low 6 bits of one, or [`Self::ULEB128`].
    pub bits: u8,
    /// Its ELF number.
    pub number: u32,
}

impl DataRelocation {
    /// The width of a ULEB128 number, which keeps the length that it has.
    pub const ULEB128: u8 = 0;
}

/// What a relocation does to a datum, with the address of its symbol plus its addend.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum DataAction {
    /// Stores the address, which must fit.
    Address,
    /// Stores the address, which must fit as a signed number.
    SignedAddress,
    /// Stores the distance from the datum to the address.
    Distance,
    /// Stores the low bits of the address.
    Set,
    /// Stores the part of the address that an operator takes, as in `.byte lo8(x)`.
    Part(Modifier),
    /// Adds the address.
    Add,
    /// Subtracts the address.
    Subtract,
}

/// A linker's freedom to shorten code. Distances across such code are left for it to compute.
#[derive(Clone, Copy, Debug)]
pub struct Relaxation {
    /// The name of the feature that allows it.
    pub feature: &'static str,
    /// The relocation that follows a relaxable one.
    pub marker: u32,
    /// The relocation on padding of which the linker deletes what is not needed.
    pub align: u32,
}

/// A property in `.note.gnu.property`, of whose bits the linker keeps those that all objects have.
#[derive(Clone, Copy, Debug)]
pub struct FeatureProperty {
    /// Its `pr_type`.
    pub kind: u32,
    /// Each bit, after the module flag that sets it.
    pub bits: &'static [(&'static str, u32)],
}

/// A section of one record, which the ABI has every object carry. `dagsmith link` leaves it out.
#[derive(Clone, Copy, Debug)]
pub struct AbiSection {
    /// Its name.
    pub name: &'static str,
    /// Its ELF type.
    pub kind: u32,
    /// Its alignment in bytes.
    pub align: u64,
    /// Its bytes, in an object whose code needs this machine.
    pub contents: fn(&Machine) -> Vec<u8>,
    /// Says why an object with these bytes cannot be linked.
    pub check: fn(&[u8]) -> Result<(), String>,
}

/// A section of build attributes.
#[derive(Clone, Copy, Debug)]
pub struct Attributes {
    /// The section's name.
    pub section: &'static str,
    /// The section's ELF type.
    pub section_type: u32,
    /// The name of its one subsection.
    pub vendor: &'static str,
    /// The names that `.attribute` accepts in place of a tag's number.
    pub tags: &'static [(&'static str, u32)],
    /// The tag whose text names the instruction set.
    pub arch_tag: u32,
    /// The attributes of an object whose code needs this machine.
    pub describe: fn(&Machine) -> Vec<Attribute>,
    /// The features, as `+name` or `-name`, that the text of `arch_tag` stands for.
    pub features: fn(&Machine, &str) -> Result<Vec<String>, String>,
}

/// A build attribute.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Attribute {
    /// What it is about.
    pub tag: u32,
    /// What it says.
    pub value: AttributeValue,
}

/// The value of a build attribute.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum AttributeValue {
    /// A number.
    Number(u64),
    /// A string.
    Text(String),
}

/// A word after `.option` that turns a feature on. With `no` before it, it turns the feature off.
#[derive(Clone, Copy, Debug)]
pub struct AsmOption {
    /// The word.
    pub word: &'static str,
    /// The name of the feature.
    pub feature: &'static str,
}
