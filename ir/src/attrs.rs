//! Attributes of functions, calls, parameters and results. Those that affect code are flags and
//! fields; the readers skip the rest, unless the [support table](crate::support) refuses them.

use crate::constant::truncate;
use crate::{Align, Type, index_type};

/// Declares flags that are keywords of the text form.
macro_rules! keyword_flags {
    ($(#[$doc:meta])* $name:ident: $word:ty {
        $($(#[doc = $note:literal])* $flag:ident = $bit:literal $text:literal,)*
    }) => {
        bitflags::bitflags! {
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct $name: $word {
                $(#[doc = concat!("`", $text, "`.")] $(#[doc = $note])* const $flag = 1 << $bit;)*
            }
        }

        impl $name {
            /// The keyword of each flag that is set.
            pub fn keywords(self) -> impl Iterator<Item = &'static str> {
                const ALL: &[($name, &str)] = &[$(($name::$flag, $text)),*];
                ALL.iter().filter(move |row| self.contains(row.0)).map(|row| row.1)
            }

            /// The flag with this keyword.
            #[inline]
            pub(crate) fn from_keyword(word: &[u8]) -> Option<Self> {
                $(if word == $text.as_bytes() { return Some(Self::$flag); })*
                None
            }
        }
    };
}
pub(crate) use keyword_flags;

keyword_flags! {
    /// The yes-or-no attributes of a function or a call.
    FnFlags: u64 {
        NOUNWIND = 0 "nounwind",
        NORETURN = 1 "noreturn",
        RETURNS_TWICE = 2 "returns_twice",
        COLD = 3 "cold",
        HOT = 4 "hot",
        NONLAZYBIND = 5 "nonlazybind",
        SSP = 6 "ssp",
        SSP_STRONG = 7 "sspstrong",
        SSP_REQ = 8 "sspreq",
        OPTSIZE = 9 "optsize",
        MINSIZE = 10 "minsize",
        OPTNONE = 11 "optnone",
        NAKED = 12 "naked",
        /// Either kind; see [`FnFlags::UWTABLE_SYNC`].
        UWTABLE = 13 "uwtable",
        NOINLINE = 14 "noinline",
        WILLRETURN = 15 "willreturn",
        NORECURSE = 16 "norecurse",
        NOREDZONE = 17 "noredzone",
        NOIMPLICITFLOAT = 18 "noimplicitfloat",
        NOBUILTIN = 19 "nobuiltin",
        NOMERGE = 20 "nomerge",
        NODUPLICATE = 21 "noduplicate",
        CONVERGENT = 22 "convergent",
        STRICTFP = 23 "strictfp",
        SPECULATABLE = 24 "speculatable",
        NOFREE = 25 "nofree",
        NOSYNC = 26 "nosync",
        NOCALLBACK = 27 "nocallback",
        NULL_POINTER_IS_VALID = 28 "null_pointer_is_valid",
        NOCF_CHECK = 29 "nocf_check",
        SAFESTACK = 30 "safestack",
        SHADOWCALLSTACK = 31 "shadowcallstack",
        SPECULATIVE_LOAD_HARDENING = 32 "speculative_load_hardening",
        FN_RET_THUNK_EXTERN = 33 "fn_ret_thunk_extern",
        /// Set beside `UWTABLE`: the table need only be right at calls.
        UWTABLE_SYNC = 34 "uwtable(sync)",
        SANITIZE_MEMTAG = 35 "sanitize_memtag",
        PRESPLITCOROUTINE = 36 "presplitcoroutine",
        ALWAYSINLINE = 37 "alwaysinline",
        INLINEHINT = 38 "inlinehint",
    }
}

keyword_flags! {
    /// The yes-or-no attributes of a parameter, an argument or a result.
    ParamFlags: u32 {
        NOUNDEF = 0 "noundef",
        SIGNEXT = 1 "signext",
        ZEROEXT = 2 "zeroext",
        NONNULL = 3 "nonnull",
        READONLY = 4 "readonly",
        WRITEONLY = 5 "writeonly",
        READNONE = 6 "readnone",
        NOALIAS = 7 "noalias",
        /// The same as `captures(none)`.
        NOCAPTURE = 8 "nocapture",
        /// The type is in [`ParamAttrs::ty`].
        SRET = 9 "sret",
        /// The type is in [`ParamAttrs::ty`].
        BYVAL = 10 "byval",
        /// The type is in [`ParamAttrs::ty`].
        ELEMENTTYPE = 11 "elementtype",
        INREG = 12 "inreg",
        NEST = 13 "nest",
        RETURNED = 14 "returned",
        WRITABLE = 15 "writable",
        DEAD_ON_UNWIND = 16 "dead_on_unwind",
        DEAD_ON_RETURN = 17 "dead_on_return",
        IMMARG = 18 "immarg",
    }
}

/// The values from `start` up to but not including `end`, wrapping round, of an integer of at most
/// 64 bits. Both ends are zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntRange {
    /// The first value.
    pub start: u64,
    /// The value after the last.
    pub end: u64,
}

impl IntRange {
    /// One range that covers those of `!range` metadata: pairs of bounds, in rising order.
    pub(crate) fn covering(ty: Type, bounds: &[Option<u64>]) -> Option<Self> {
        let start = (*bounds.first()?)?;
        let end = (*bounds.last()?)?;
        let bits = ty.int_bits()?.min(64);
        let distance = |bound: &Option<u64>| Some(truncate((*bound)?.wrapping_sub(start), bits));
        let is_rising = bounds.iter().map(distance).is_sorted_by(|low, high| low < high);
        let is_valid = is_rising && bounds.len().is_multiple_of(2);
        is_valid.then_some(Self { start, end })
    }
}

/// What a function attribute from before `memory` allows. Any other keyword allows everything.
pub(crate) fn implied_memory(keyword: &[u8]) -> MemoryEffects {
    let all = Access::all();
    let none = Access::empty();
    let only = |arguments, inaccessible| MemoryEffects { arguments, inaccessible, other: none };
    match keyword {
        b"readnone" => MemoryEffects::uniform(none),
        b"readonly" => MemoryEffects::uniform(Access::READ),
        b"writeonly" => MemoryEffects::uniform(Access::WRITE),
        b"argmemonly" => only(all, none),
        b"inaccessiblememonly" => only(none, all),
        b"inaccessiblemem_or_argmemonly" => only(all, all),
        _ => MemoryEffects::default(),
    }
}

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ParamAttrs {
    /// The yes-or-no attributes.
    pub flags: ParamFlags,
    /// `align`: the alignment of what a pointer points to.
    pub align: Option<Align>,
    /// `alignstack`: the alignment of the argument's stack slot.
    pub stack_align: Option<Align>,
    /// The type that `sret`, `byval` or `elementtype` names.
    pub ty: Option<Type>,
    /// `dereferenceable`: how many bytes may be read, at least.
    pub dereferenceable: u32,
    /// `range`: the values that a scalar integer can have.
    pub range: Option<IntRange>,
}

impl From<ParamFlags> for ParamAttrs {
    fn from(flags: ParamFlags) -> Self {
        Self { flags, ..Self::default() }
    }
}

impl ParamAttrs {
    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: ParamFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// Keeps only what decides how the value is passed, so that it may be `poison`.
    pub(crate) fn forget_promises(&mut self) {
        let passing =
            ParamFlags::SIGNEXT | ParamFlags::ZEROEXT | ParamFlags::INREG | ParamFlags::NEST;
        *self = Self { stack_align: self.stack_align, ..Self::from(self.flags & passing) };
    }

    /// These attributes, with what `other` adds to them.
    #[inline]
    #[must_use]
    pub fn or(&self, other: &Self) -> Self {
        Self {
            flags: self.flags | other.flags,
            align: self.align.or(other.align),
            stack_align: self.stack_align.or(other.stack_align),
            ty: self.ty.or(other.ty),
            dereferenceable: self.dereferenceable.max(other.dereferenceable),
            range: self.range.or(other.range),
        }
    }
}

bitflags::bitflags! {
    /// What may be done to some memory.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Access: u8 {
        /// It may be read.
        const READ = 1;
        /// It may be written.
        const WRITE = 2;
    }
}

/// The `memory` attribute. The default is that anything may be read and written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects {
    /// Memory reached through pointer arguments.
    pub arguments: Access,
    /// Memory that the module cannot name.
    pub inaccessible: Access,
    /// All other memory, `errno` included.
    pub other: Access,
}

impl Default for MemoryEffects {
    fn default() -> Self {
        Self::uniform(Access::all())
    }
}

impl MemoryEffects {
    /// The same access to all memory.
    pub const fn uniform(access: Access) -> Self {
        Self { arguments: access, inaccessible: access, other: access }
    }

    /// What may be done to any memory at all.
    pub fn any(self) -> Access {
        self.arguments | self.inaccessible | self.other
    }

    /// What both allow.
    #[must_use]
    pub(crate) fn intersect(self, with: Self) -> Self {
        Self {
            arguments: self.arguments & with.arguments,
            inaccessible: self.inaccessible & with.inaccessible,
            other: self.other & with.other,
        }
    }
}

index_type! {
    /// Names an [`AttrSet`] of a module. Equal sets share a small id, which suits a cache key; its
    /// value may vary from run to run.
    AttrSetId
}

impl AttrSetId {
    /// The set with no attributes.
    pub const EMPTY: Self = Self(0);
}

/// The attributes of a function or a call as a whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AttrSet {
    /// The yes-or-no attributes.
    pub flags: FnFlags,
    /// What memory it may touch.
    pub memory: MemoryEffects,
    /// `alignstack`.
    pub stack_align: Option<Align>,
    /// `allocsize`: the positions of the one or two arguments whose product is the result's size.
    pub alloc_size: Option<(u32, Option<u32>)>,
    strings: std::collections::BTreeMap<Box<str>, Box<str>>,
    /// A bit for the length of each key, modulo 64. Most keys that are asked for are absent.
    key_lengths: u64,
}

impl From<FnFlags> for AttrSet {
    fn from(flags: FnFlags) -> Self {
        Self { flags, ..Self::default() }
    }
}

impl AttrSet {
    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: FnFlags) -> bool {
        self.flags.intersects(flags)
    }

    /// The value of a string attribute such as `target-features`; empty if it has only a key.
    pub fn string(&self, key: &str) -> Option<&str> {
        if self.key_lengths >> (key.len() % 64) & 1 == 0 {
            return None;
        }
        self.strings.get(key).map(|value| &**value)
    }

    /// Every string attribute's key and value, by key.
    pub fn strings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.strings.iter().map(|(key, value)| (&**key, &**value))
    }

    /// Adds or replaces a string attribute.
    pub fn set_string(&mut self, key: &str, value: &str) {
        self.key_lengths |= 1 << (key.len() % 64);
        self.strings.insert(key.into(), value.into());
    }

    /// Adds the attributes of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        self.memory = self.memory.intersect(other.memory);
        self.stack_align = other.stack_align.or(self.stack_align);
        self.alloc_size = other.alloc_size.or(self.alloc_size);
        self.key_lengths |= other.key_lengths;
        self.strings.extend(other.strings.clone());
    }
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(pub u16);

macro_rules! conventions {
    ($($name:ident = $number:literal $text:literal,)*) => {
        impl CallConv {
            $(#[doc = concat!("`", $text, "`.")] pub const $name: Self = Self($number);)*

            /// The convention with this keyword.
            pub fn from_name(name: &[u8]) -> Option<Self> {
                $(if name == $text.as_bytes() { return Some(Self::$name); })*
                None
            }
        }

        impl std::fmt::Display for CallConv {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.0 {
                    $($number => f.write_str($text),)*
                    number => write!(f, "cc {number}"),
                }
            }
        }
    };
}

conventions! {
    C = 0 "ccc",
    FAST = 8 "fastcc",
    COLD = 9 "coldcc",
    GHC = 10 "ghccc",
    ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc",
    PRESERVE_ALL = 15 "preserve_allcc",
    SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc",
    TAIL = 18 "tailcc",
    SWIFT_TAIL = 20 "swifttailcc",
    PRESERVE_NONE = 21 "preserve_nonecc",
    SYSV64 = 78 "x86_64_sysvcc",
    WIN64 = 79 "win64cc",
}
