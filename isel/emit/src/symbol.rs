//! Symbols as both kinds of output know them: their names, their attributes and sums of them.

use dagsmith_desc::SymbolId;
use dagsmith_ir::{Global, GlobalId, Linkage};
use object::elf;

/// What starts the name of a symbol that the linker does not show.
pub(crate) const PRIVATE: &str = ".L";

/// What a symbol is called.
#[derive(Clone, PartialEq, Eq, Debug)]
pub(crate) enum Name {
    /// Whatever this global of the module is called.
    Global(GlobalId),
    /// These bytes. All symbols of one name are one symbol.
    Text(Box<[u8]>),
    /// A label that only its own function sees. It needs a name only in assembly.
    Label { kind: &'static str, number: u32 },
}

impl Name {
    /// A symbol that nothing looks up or prints.
    pub const NONE: Name = Name::Label { kind: "", number: 0 };

    pub fn text(text: impl AsRef<[u8]>) -> Name {
        Name::Text(text.as_ref().into())
    }

    /// The label of a block whose address is taken.
    pub fn block_address(function: GlobalId, label: u32) -> Name {
        Name::text(format!("{PRIVATE}address{}_{label}", function.index()))
    }

    /// The label after a function's last instruction. It has a name only if it must be `named`.
    pub fn end_of(function: GlobalId, named: bool) -> Name {
        if named {
            Name::text(format!("{PRIVATE}func_end{}", function.index()))
        } else {
            Name::NONE
        }
    }
}

/// The name of a global's symbol: a prefix, and the rest.
pub(crate) fn name_parts(global: &Global) -> (&'static str, &[u8]) {
    match global.name() {
        [1, exact @ ..] => ("", exact),
        name if global.linkage == Linkage::Private => (PRIVATE, name),
        name => ("", name),
    }
}

/// The name of a global's symbol.
pub(crate) fn symbol_name(global: &Global) -> Vec<u8> {
    let (prefix, rest) = name_parts(global);
    [prefix.as_bytes(), rest].concat()
}

/// `plus - minus + addend`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[doc(alias("MCValue", "MCExpr"))]
pub(crate) struct Value {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    pub addend: i64,
}

impl Value {
    pub fn number(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }

    pub fn offset(symbol: SymbolId, addend: i64) -> Value {
        Value { plus: Some(symbol), minus: None, addend }
    }

    pub fn distance(from: SymbolId, to: SymbolId) -> Value {
        Value { plus: Some(to), minus: Some(from), addend: 0 }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub fn negated(self) -> Value {
        Value { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    /// This sum with each symbol replaced by what `rename` gives for it.
    pub fn map(self, mut rename: impl FnMut(SymbolId) -> SymbolId) -> Value {
        Value { plus: self.plus.map(&mut rename), minus: self.minus.map(&mut rename), ..self }
    }
}

impl From<SymbolId> for Value {
    fn from(symbol: SymbolId) -> Value {
        Value::offset(symbol, 0)
    }
}

/// Something that is said about a symbol, with its ELF number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[doc(alias = "MCSymbolAttr")]
pub(crate) enum SymbolAttribute {
    Binding(u8),
    Visibility(u8),
    Kind(u8),
}

impl SymbolAttribute {
    pub const GLOBAL: SymbolAttribute = SymbolAttribute::Binding(elf::STB_GLOBAL);
    pub const WEAK: SymbolAttribute = SymbolAttribute::Binding(elf::STB_WEAK);
    pub const HIDDEN: SymbolAttribute = SymbolAttribute::Visibility(elf::STV_HIDDEN);
    pub const PROTECTED: SymbolAttribute = SymbolAttribute::Visibility(elf::STV_PROTECTED);
    pub const FUNCTION: SymbolAttribute = SymbolAttribute::Kind(elf::STT_FUNC);
    pub const OBJECT: SymbolAttribute = SymbolAttribute::Kind(elf::STT_OBJECT);
    pub const INDIRECT_FUNCTION: SymbolAttribute = SymbolAttribute::Kind(elf::STT_GNU_IFUNC);

    /// Each attribute's word: a directive of its own, or for a kind what follows `.type`.
    pub const WORDS: &[(&str, SymbolAttribute)] = &[
        (".globl", SymbolAttribute::GLOBAL),
        (".global", SymbolAttribute::GLOBAL),
        (".weak", SymbolAttribute::WEAK),
        (".local", SymbolAttribute::Binding(elf::STB_LOCAL)),
        (".hidden", SymbolAttribute::HIDDEN),
        (".protected", SymbolAttribute::PROTECTED),
        (".internal", SymbolAttribute::Visibility(elf::STV_INTERNAL)),
        ("function", SymbolAttribute::FUNCTION),
        ("STT_FUNC", SymbolAttribute::FUNCTION),
        ("object", SymbolAttribute::OBJECT),
        ("STT_OBJECT", SymbolAttribute::OBJECT),
        ("tls_object", SymbolAttribute::Kind(elf::STT_TLS)),
        ("notype", SymbolAttribute::Kind(elf::STT_NOTYPE)),
        ("gnu_indirect_function", SymbolAttribute::INDIRECT_FUNCTION),
        ("STT_GNU_IFUNC", SymbolAttribute::INDIRECT_FUNCTION),
        ("STT_TLS", SymbolAttribute::Kind(elf::STT_TLS)),
        ("STT_NOTYPE", SymbolAttribute::Kind(elf::STT_NOTYPE)),
        ("gnu_unique_object", SymbolAttribute::Binding(elf::STB_GNU_UNIQUE)),
    ];
}
