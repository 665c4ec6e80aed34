//! The kinds of debug node and their fields: one table for both readers and the printer.

use crate::keyword_enum;

keyword_enum! {
    /// The name of a field of a debug node.
    Key {
        Align = "align", Allocated = "allocated", Annotations = "annotations", Arg = "arg",
        Associated = "associated", BaseType = "baseType", Cc = "cc", Checksum = "checksum",
        ChecksumKind = "checksumkind", Column = "column", ConfigMacros = "configMacros",
        ContainingType = "containingType", Count = "count", DataLocation = "dataLocation",
        DataSize = "dataSize", DebugInfoForProfiling = "debugInfoForProfiling",
        Declaration = "declaration", Defaulted = "defaulted", Directory = "directory",
        Discriminator = "discriminator", DwarfAddressSpace = "dwarfAddressSpace", DwoId = "dwoId",
        Elements = "elements", EmissionKind = "emissionKind", Encoding = "encoding",
        Entity = "entity", Enums = "enums", ExportSymbols = "exportSymbols", Expr = "expr",
        ExtraData = "extraData", File = "file", Filename = "filename", Flags = "flags",
        Globals = "globals", Identifier = "identifier", Imports = "imports",
        IncludePath = "includePath", InlinedAt = "inlinedAt", IsDefinition = "isDefinition",
        IsLocal = "isLocal", IsOptimized = "isOptimized", IsUnsigned = "isUnsigned",
        Language = "language", Line = "line", LinkageName = "linkageName",
        LowerBound = "lowerBound", Macros = "macros", Name = "name",
        NameTableKind = "nameTableKind", Nodes = "nodes",
        Offset = "offset", Producer = "producer", Rank = "rank", RetainedNodes = "retainedNodes",
        RetainedTypes = "retainedTypes", RuntimeLang = "runtimeLang",
        RuntimeVersion = "runtimeVersion", Scope = "scope", ScopeLine = "scopeLine", Size = "size",
        Source = "source", SpFlags = "spFlags", SplitDebugFilename = "splitDebugFilename",
        Stride = "stride", Tag = "tag", TargetFuncName = "targetFuncName",
        TemplateParams = "templateParams", ThisAdjustment = "thisAdjustment",
        ThrownTypes = "thrownTypes", Type = "type", Types = "types", Unit = "unit",
        UpperBound = "upperBound", Value = "value", Var = "var", VirtualIndex = "virtualIndex",
        VtableHolder = "vtableHolder",
    }
}

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// A number, where 0 is the same as none.
    Number,
    Signed,
    /// A number that may be absent, so that 0 counts. Bitcode adds one to it.
    Optional,
    /// A number that has keywords.
    Named(Vocabulary),
    Bool,
    String,
    Node,
    /// A node that bitcode numbers from 0, since it cannot be absent.
    RequiredNode,
    /// A bound of an array: a signed number, a variable or an expression.
    Bound,
    /// A number of bits. Bitcode holds it in a node if the record's first word has this flag.
    Bits(u8),
    /// A node, a string or a constant.
    Any,
    /// An enumerator's integer of any width.
    Wide,
}

/// A set of keywords that stand for numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vocabulary {
    Tag,
    Encoding,
    Language,
    Convention,
    Macro,
    Emission,
    Checksum,
    NameTable,
    Flags,
    SubprogramFlags,
}

/// Where a record of bitcode has a field.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot {
    Word(u8),
    /// This bit of the first word.
    Bit(u8),
    /// Only text has the field.
    None,
}

/// One field of a kind of node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FieldInfo {
    pub key: Key,
    pub form: Form,
    pub slot: Slot,
    /// Whether LLVM's parser insists on it, so that it is printed even when it is empty.
    pub required: bool,
}

macro_rules! slot {
    (_) => {
        Slot::None
    };
    ([$bit:literal]) => {
        Slot::Bit($bit)
    };
    ($word:literal) => {
        Slot::Word($word)
    };
}

/// Each kind has its name, its code in bitcode and its fields, in the order that LLVM prints them.
macro_rules! node_kinds {
    ($($kind:ident $name:literal $code:literal {
        $($key:ident $slot:tt $form:expr $(; $required:ident)?,)*
    })*) => {
        /// What a debug node describes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum NodeKind {
            $(#[doc = concat!("`!", $name, "`.")] $kind,)*
            /// `!{...}`.
            Tuple,
            /// `!DIExpression`.
            Expression,
            /// A node that neither clang nor rustc makes for C, C++ or Rust.
            Other,
        }

        impl NodeKind {
            /// The name in the text form, without its `!`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                    Self::Tuple => "{...}",
                    Self::Expression => "DIExpression",
                    Self::Other => "DINode",
                }
            }

            pub(crate) fn from_name(name: &[u8]) -> Self {
                $(if name == $name.as_bytes() { return Self::$kind; })*
                if name == b"DIExpression" { Self::Expression } else { Self::Other }
            }

            pub(crate) fn from_code(code: u32) -> Self {
                match code {
                    $($code => Self::$kind,)*
                    29 => Self::Expression,
                    _ => Self::Other,
                }
            }

            pub(crate) fn fields(self) -> &'static [FieldInfo] {
                use Form::*;
                use Vocabulary as V;
                match self {
                    $(Self::$kind => &const { [$(FieldInfo {
                        key: Key::$key,
                        form: $form,
                        slot: slot!($slot),
                        required: !concat!($(stringify!($required))?).is_empty(),
                    }),*] },)*
                    _ => &[],
                }
            }
        }
    };
}

node_kinds! {
    Location "DILocation" 7 {
        Line 1 Number; required, Column 2 Number, Scope 3 RequiredNode; required, InlinedAt 4 Node,
    }
    LocalVariable "DILocalVariable" 28 {
        Name 2 String, Arg 6 Number, Scope 1 Node; required, File 3 Node, Line 4 Number, Type 5 Node,
        Flags 7 Named(V::Flags), Align 8 Number, Annotations 9 Node,
    }
    LexicalBlock "DILexicalBlock" 22 {
        Scope 1 Node; required, File 2 Node, Line 3 Number, Column 4 Number,
    }
    DerivedType "DIDerivedType" 17 {
        Tag 1 Named(V::Tag); required, Name 2 String, Scope 5 Node, File 3 Node, Line 4 Number,
        BaseType 6 Node; required, Size 7 Bits(2), Align 8 Number, Offset 9 Bits(2),
        Flags 10 Named(V::Flags), ExtraData 11 Any, DwarfAddressSpace 12 Optional, Annotations 13 Node,
    }
    Subprogram "DISubprogram" 21 {
        Name 2 String, LinkageName 3 String, Scope 1 Node, File 4 Node, Line 5 Number, Type 6 Node,
        ScopeLine 7 Number, ContainingType 8 Node, VirtualIndex 10 Number, ThisAdjustment 16 Signed,
        Flags 11 Named(V::Flags), SpFlags 9 Named(V::SubprogramFlags); required, Unit 12 Node,
        TemplateParams 13 Node, Declaration 14 Node, RetainedNodes 15 Node, ThrownTypes 17 Node,
        Annotations 18 Node, TargetFuncName 19 String,
        IsLocal _ Bool, IsDefinition _ Bool, IsOptimized _ Bool,
    }
    CompositeType "DICompositeType" 18 {
        Tag 1 Named(V::Tag); required, Name 2 String, Scope 5 Node, File 3 Node, Line 4 Number,
        BaseType 6 Node, Size 7 Bits(4), Align 8 Number, Offset 9 Bits(4), Flags 10 Named(V::Flags),
        Elements 11 Node, RuntimeLang 12 Named(V::Language), VtableHolder 13 Node,
        TemplateParams 14 Node, Identifier 15 String, Discriminator 16 Node, DataLocation 17 Node,
        Associated 18 Node, Allocated 19 Node, Rank 20 Bound, Annotations 21 Node,
    }
    SubroutineType "DISubroutineType" 19 {
        Flags 1 Named(V::Flags), Cc 3 Named(V::Convention), Types 2 Node; required,
    }
    BasicType "DIBasicType" 15 {
        Tag 1 Named(V::Tag), Name 2 String, Size 3 Bits(2), Align 4 Number, DataSize 8 Number,
        Encoding 5 Named(V::Encoding), Flags 6 Named(V::Flags),
    }
    Subrange "DISubrange" 13 {
        Count 1 Bound, LowerBound 2 Bound, UpperBound 3 Bound, Stride 4 Bound,
    }
    Enumerator "DIEnumerator" 14 {
        Name 2 String; required, Value 3 Wide; required, IsUnsigned [1] Bool,
    }
    File "DIFile" 16 {
        Filename 1 String; required, Directory 2 String; required,
        ChecksumKind 3 Named(V::Checksum), Checksum 4 String, Source 5 String,
    }
    LexicalBlockFile "DILexicalBlockFile" 23 {
        Scope 1 Node; required, File 2 Node, Discriminator 3 Number; required,
    }
    Namespace "DINamespace" 24 { Name 2 String, Scope 1 Node; required, ExportSymbols [1] Bool, }
    TemplateTypeParameter "DITemplateTypeParameter" 25 {
        Name 1 String, Type 2 Node; required, Defaulted 3 Bool,
    }
    TemplateValueParameter "DITemplateValueParameter" 26 {
        Tag 1 Named(V::Tag), Name 2 String, Type 3 Node, Defaulted 4 Bool, Value 5 Any; required,
    }
    GlobalVariable "DIGlobalVariable" 27 {
        Name 2 String, LinkageName 3 String, Scope 1 Node, File 4 Node, Line 5 Number, Type 6 Node,
        IsLocal 7 Bool, IsDefinition 8 Bool; required, Declaration 9 Node, TemplateParams 10 Node,
        Align 11 Number, Annotations 12 Node,
    }
    GlobalVariableExpression "DIGlobalVariableExpression" 37 {
        Var 1 Node; required, Expr 2 Node; required,
    }
    ImportedEntity "DIImportedEntity" 31 {
        Tag 1 Named(V::Tag); required, Name 5 String, Scope 2 Node; required, Entity 3 Node,
        File 6 Node, Line 4 Number, Elements 7 Node,
    }
    Label "DILabel" 40 {
        Scope 1 Node; required, Name 2 String; required, File 3 Node; required, Line 4 Number; required,
        Column 5 Number,
    }
    AssignId "DIAssignID" 47 {}
    CompileUnit "DICompileUnit" 20 {
        Language 1 Named(V::Language); required, File 2 Node; required, Producer 3 String,
        IsOptimized 4 Bool, Flags 5 String, RuntimeVersion 6 Number, SplitDebugFilename 7 String,
        EmissionKind 8 Named(V::Emission); required, Enums 9 Node, RetainedTypes 10 Node,
        Globals 12 Node, Imports 13 Node, Macros 15 Node, DwoId 14 Number,
        DebugInfoForProfiling 17 Bool, NameTableKind 18 Named(V::NameTable),
    }
    Module "DIModule" 32 {
        Scope 2 Node; required, Name 3 String; required, ConfigMacros 4 String, IncludePath 5 String,
        File 1 Node, Line 7 Number,
    }
    Macro "DIMacro" 33 {
        Type 1 Named(V::Macro); required, Line 2 Number, Name 3 String; required, Value 4 String,
    }
    MacroFile "DIMacroFile" 34 { Line 2 Number, File 3 Node; required, Nodes 4 Node, }
}

bitflags::bitflags! {
    /// The `flags` of a type, a member, a function or a variable, as far as DWARF has them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct NodeFlags: u64 {
        /// Two bits: 1 is private, 2 protected and 3 public.
        const ACCESS = 3;
        /// The type is only declared.
        const FORWARD = 1 << 2;
        /// A virtual base class.
        const VIRTUAL = 1 << 5;
        /// The compiler made it up.
        const ARTIFICIAL = 1 << 6;
        /// An `explicit` constructor or conversion.
        const EXPLICIT = 1 << 7;
        /// A function with a prototype.
        const PROTOTYPED = 1 << 8;
        /// `this`.
        const OBJECT_POINTER = 1 << 10;
        /// An array that is a vector.
        const VECTOR = 1 << 11;
        /// A static member.
        const STATIC_MEMBER = 1 << 12;
        /// A method qualified by `&`.
        const LVALUE_REFERENCE = 1 << 13;
        /// A method qualified by `&&`.
        const RVALUE_REFERENCE = 1 << 14;
        /// An anonymous struct or union, whose members belong to the one around it.
        const EXPORT_SYMBOLS = 1 << 15;
        /// A bit-field.
        const BIT_FIELD = 1 << 19;
        /// A function that does not return.
        const NO_RETURN = 1 << 20;
        /// A class that calls pass as a value.
        const PASS_BY_VALUE = 1 << 22;
        /// A class that calls pass by its address.
        const PASS_BY_REFERENCE = 1 << 23;
        /// An `enum class`.
        const ENUM_CLASS = 1 << 24;
        /// A number that is big-endian on any machine.
        const BIG_ENDIAN = 1 << 27;
        /// A number that is little-endian on any machine.
        const LITTLE_ENDIAN = 1 << 28;
    }

    /// The `spFlags` of a function.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct SubprogramFlags: u64 {
        /// Two bits: a `DW_VIRTUALITY` number.
        const VIRTUALITY = 3;
        /// Other units do not see it.
        const LOCAL = 1 << 2;
        /// It has a body.
        const DEFINITION = 1 << 3;
        /// It was optimised.
        const OPTIMIZED = 1 << 4;
        /// The program starts here.
        const MAIN = 1 << 8;
        /// `= delete`.
        const DELETED = 1 << 9;
    }
}
