//! Types, and their sizes. A [`Type`] is a word that spells out a scalar, so that the common
//! questions need no table; vectors, arrays, structs and function types are interned in [`Types`].

pub(crate) mod checked;

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use crate::intern::Interner;
use crate::layout::Alignment;
use crate::{Align, DataLayout, keyword_enum};

/// A type. Equal types are equal words. It has no order, and its hash varies from run to run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const TAG_SHIFT: u32 = 28;
const SPECIAL: u32 = 0;
const INT: u32 = 1;
const FLOAT: u32 = 2;
const POINTER: u32 = 3;
const VECTOR: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const FUNCTION: u32 = 7;

keyword_enum! {
    /// A floating-point format.
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        Fp80 = "x86_fp80",
        Fp128 = "fp128",
        DoubleDouble = "ppc_fp128",
    }
}

impl FloatKind {
    /// The number of bits in a value.
    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::Fp80 => 80,
            Self::Fp128 | Self::DoubleDouble => 128,
        }
    }
}

macro_rules! named_types {
    ($($name:ident $text:literal = $value:expr;)*) => {
        $(#[doc = concat!("`", $text, "`.")] pub const $name: Self = $value;)*
    };
}

impl Type {
    named_types! {
        VOID     "void"     = Self::new(SPECIAL, 0);
        LABEL    "label"    = Self::new(SPECIAL, 1);
        METADATA "metadata" = Self::new(SPECIAL, 2);
        TOKEN    "token"    = Self::new(SPECIAL, 3);
        I1       "i1"       = Self::int(1);
        I8       "i8"       = Self::int(8);
        I16      "i16"      = Self::int(16);
        I32      "i32"      = Self::int(32);
        I64      "i64"      = Self::int(64);
        I128     "i128"     = Self::int(128);
        HALF     "half"     = Self::float(FloatKind::Half);
        BFLOAT   "bfloat"   = Self::float(FloatKind::BFloat);
        FLOAT    "float"    = Self::float(FloatKind::Float);
        DOUBLE   "double"   = Self::float(FloatKind::Double);
        FP80     "x86_fp80" = Self::float(FloatKind::Fp80);
        FP128    "fp128"    = Self::float(FloatKind::Fp128);
        PTR      "ptr"      = Self::pointer(0);
    }

    #[inline]
    const fn new(tag: u32, payload: u32) -> Self {
        Self(tag << TAG_SHIFT | payload & ((1 << TAG_SHIFT) - 1))
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0 >> TAG_SHIFT
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.0 & ((1 << TAG_SHIFT) - 1)
    }

    /// The integer type of `bits` bits, from 1 to [`INT_BITS`](crate::limits::INT_BITS).
    #[inline]
    pub const fn int(bits: u32) -> Self {
        Self::new(INT, bits)
    }

    /// The type of a floating-point format.
    #[inline]
    pub const fn float(kind: FloatKind) -> Self {
        Self::new(FLOAT, kind as u32)
    }

    /// The pointer type of an address space.
    #[inline]
    pub const fn pointer(address_space: u32) -> Self {
        Self::new(POINTER, address_space)
    }

    /// The width, if this is a scalar integer.
    #[inline]
    pub const fn int_bits(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// The format, if this is a scalar float.
    #[inline]
    pub const fn float_kind(self) -> Option<FloatKind> {
        if self.is_float() { Some(FloatKind::ALL[self.payload() as usize]) } else { None }
    }

    /// The address space, if this is a scalar pointer.
    #[inline]
    pub const fn address_space(self) -> Option<u32> {
        if self.is_pointer() { Some(self.payload()) } else { None }
    }
}

macro_rules! predicates {
    ($($name:ident $what:literal = $tags:pat,)*) => {
        impl Type {
            $(#[doc = concat!("Whether this is ", $what, ".")]
            #[inline]
            pub const fn $name(self) -> bool {
                matches!(self.tag(), $tags)
            })*
        }
    };
}

predicates! {
    is_int       "a scalar integer"                 = INT,
    is_float     "a scalar float"                   = FLOAT,
    is_pointer   "a scalar pointer"                 = POINTER,
    is_scalar    "an integer, a float or a pointer" = INT..=POINTER,
    is_vector    "a vector"                         = VECTOR,
    is_array     "an array"                         = ARRAY,
    is_struct    "a struct"                         = STRUCT,
    is_aggregate "an array or a struct"             = ARRAY | STRUCT,
    is_function  "a function type"                  = FUNCTION,
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let payload = self.payload() as usize;
        match self.tag() {
            SPECIAL => f.write_str(["void", "label", "metadata", "token"][payload]),
            INT => write!(f, "i{payload}"),
            FLOAT => f.write_str(FloatKind::ALL[payload].name()),
            POINTER if payload == 0 => f.write_str("ptr"),
            POINTER => write!(f, "ptr addrspace({payload})"),
            tag => f.write_str(["vector", "array", "struct", "function"][(tag - VECTOR) as usize]),
        }
    }
}

/// What a type is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind<'a> {
    /// `void`.
    Void,
    /// `label`.
    Label,
    /// `metadata`, which only intrinsics take.
    Metadata,
    /// `token`.
    Token,
    /// An integer of so many bits.
    Int(u32),
    /// A float.
    Float(FloatKind),
    /// A pointer into an address space.
    Pointer(u32),
    /// A vector of fixed length.
    Vector {
        /// The scalar type of a lane.
        element: Type,
        /// How many lanes there are; at least one.
        lanes: u32,
    },
    /// An array.
    Array {
        /// The type of an element.
        element: Type,
        /// How many elements there are.
        length: u64,
    },
    /// A struct.
    Struct(&'a StructType),
    /// A function type.
    Function(&'a FunctionType),
}

/// The fields of a struct.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    /// The name after `%`, unless this is a literal struct.
    pub name: Option<Box<[u8]>>,
    /// The types of the fields.
    pub fields: Box<[Type]>,
    /// Whether the fields follow one another with no padding.
    pub packed: bool,
    /// Whether the fields are unknown, so that the type has no size.
    pub opaque: bool,
}

/// What a function takes and returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType {
    /// The return type.
    pub result: Type,
    /// The types of the fixed parameters.
    pub params: Box<[Type]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Compound {
    Vector(Type, u32),
    Array(Type, u64),
    Struct(StructType),
    Function(FunctionType),
}

struct Entry {
    compound: Compound,
    depth: u32,
    scalars: u64,
    sized: bool,
    layout: OnceLock<Layout>,
}

struct Layout {
    store_size: u64,
    size: u64,
    alignment: Alignment,
    offsets: Box<[u64]>,
}

/// A module's compound types and its data layout. Any thread may add types through `&Types`.
#[derive(Default)]
pub struct Types {
    table: Interner<Compound, Entry>,
    layout: DataLayout,
    /// Whether an address space other than 0 may be in use.
    has_address_spaces: AtomicBool,
}

impl Types {
    /// The vector of `lanes` scalars.
    pub fn vector(&self, element: Type, lanes: u32) -> Type {
        self.intern(VECTOR, Compound::Vector(element, lanes))
    }

    /// The array of `length` elements.
    pub fn array(&self, element: Type, length: u64) -> Type {
        self.intern(ARRAY, Compound::Array(element, length))
    }

    /// The literal struct of these fields, not packed.
    pub fn tuple(&self, fields: &[Type]) -> Type {
        self.structure(StructType { fields: fields.into(), ..StructType::default() })
    }

    /// Any struct.
    pub fn structure(&self, description: StructType) -> Type {
        self.intern(STRUCT, Compound::Struct(description))
    }

    /// A function type with fixed parameters only.
    pub fn function(&self, result: Type, params: &[Type]) -> Type {
        self.signature(FunctionType { result, params: params.into(), variadic: false })
    }

    /// Any function type.
    pub fn signature(&self, description: FunctionType) -> Type {
        self.intern(FUNCTION, Compound::Function(description))
    }

    fn intern(&self, tag: u32, compound: Compound) -> Type {
        let id = self.table.intern(compound, |compound| {
            let (parts, copies, sized) = match compound {
                Compound::Vector(lane, lanes) => {
                    (std::slice::from_ref(lane), (*lanes).into(), true)
                }
                Compound::Array(element, length) => (std::slice::from_ref(element), *length, true),
                Compound::Struct(structure) => (&*structure.fields, 1, !structure.opaque),
                Compound::Function(function) => (&*function.params, 0, false),
            };
            let mut depth = parts.iter().map(|&part| self.depth(part)).max().unwrap_or(0);
            if let Compound::Function(function) = compound {
                depth = depth.max(self.depth(function.result));
            }
            let scalars = parts.iter().map(|&part| self.scalars(part)).fold(0, u64::saturating_add);
            Entry {
                compound: compound.clone(),
                depth: depth + 1,
                scalars: scalars.max(1).saturating_mul(copies).max(1),
                sized: sized && parts.iter().all(|&part| self.is_sized(part)),
                layout: OnceLock::new(),
            }
        });
        Type::new(tag, id)
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<&Entry> {
        (ty.tag() >= VECTOR).then(|| self.table.get(ty.payload()))
    }

    /// What `ty` is.
    #[inline(always)]
    pub fn kind(&self, ty: Type) -> TypeKind<'_> {
        let payload = ty.payload();
        match ty.tag() {
            SPECIAL => [TypeKind::Void, TypeKind::Label, TypeKind::Metadata, TypeKind::Token]
                [payload as usize],
            INT => TypeKind::Int(payload),
            FLOAT => TypeKind::Float(FloatKind::ALL[payload as usize]),
            POINTER => TypeKind::Pointer(payload),
            _ => match &self.table.get(payload).compound {
                &Compound::Vector(element, lanes) => TypeKind::Vector { element, lanes },
                &Compound::Array(element, length) => TypeKind::Array { element, length },
                Compound::Struct(structure) => TypeKind::Struct(structure),
                Compound::Function(function) => TypeKind::Function(function),
            },
        }
    }

    /// The parameters and result of a function type.
    ///
    /// # Panics
    /// If `ty` is not a function type.
    #[inline]
    pub fn function_type(&self, ty: Type) -> &FunctionType {
        match self.kind(ty) {
            TypeKind::Function(function) => function,
            _ => panic!("{ty:?} is not a function type"),
        }
    }

    /// A vector's lane type; any other type is returned as it is.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        if ty.is_vector() { self.element(ty, 0).unwrap_or(ty) } else { ty }
    }

    /// The number of lanes, if `ty` is a vector.
    #[inline]
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        ty.is_vector().then(|| self.element_count(ty) as u32)
    }

    /// `scalar`, or a vector of it if `shape` is a vector, with as many lanes.
    #[inline]
    pub fn shaped_like(&self, shape: Type, scalar: Type) -> Type {
        self.lanes(shape).map_or(scalar, |lanes| self.vector(scalar, lanes))
    }

    /// The number of lanes, elements or fields; zero for other types.
    #[inline]
    pub fn element_count(&self, ty: Type) -> u64 {
        match self.kind(ty) {
            TypeKind::Vector { lanes, .. } => lanes.into(),
            TypeKind::Array { length, .. } => length,
            TypeKind::Struct(structure) => structure.fields.len() as u64,
            _ => 0,
        }
    }

    /// The type of a lane, element or field. Only a struct's `index` is checked.
    #[inline]
    pub fn element(&self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => Some(element),
            TypeKind::Struct(structure) => structure.fields.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The member of an aggregate that the indices of `extractvalue` or `insertvalue` select.
    pub fn member(&self, ty: Type, indices: &[u32]) -> Option<Type> {
        indices.iter().try_fold(ty, |ty, &index| {
            let valid = ty.is_aggregate() && u64::from(index) < self.element_count(ty);
            self.element(ty, index.into()).filter(|_| valid)
        })
    }

    /// Whether values of `ty` can be kept in memory.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        self.entry(ty).map_or(ty.is_scalar(), |entry| entry.sized)
    }

    /// Notes that the input names the address space `space`.
    pub(crate) fn note_address_space(&self, space: u32) {
        if space != 0 {
            self.has_address_spaces.store(true, Relaxed);
        }
    }

    /// False if nothing that this thread has read so far names an address space other than 0. That
    /// spares most modules a search for one.
    #[inline]
    pub fn may_have_address_spaces(&self) -> bool {
        self.has_address_spaces.load(Relaxed)
    }

    pub(crate) fn depth(&self, ty: Type) -> u32 {
        self.entry(ty).map_or(0, |entry| entry.depth)
    }

    /// How many leaves a walk over `ty` meets. An empty aggregate is one, and so is each word of a
    /// wide integer.
    pub(crate) fn scalars(&self, ty: Type) -> u64 {
        let words = || ty.int_bits().map_or(1, |bits| bits.div_ceil(64).into());
        self.entry(ty).map_or_else(words, |entry| entry.scalars)
    }

    /// The data layout that sizes and alignments follow.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.layout
    }

    pub(crate) fn set_data_layout(&mut self, layout: DataLayout) {
        self.layout = layout;
        for entry in self.table.entries_mut() {
            entry.layout = OnceLock::new();
        }
    }

    /// The integer type as wide as a pointer.
    #[inline]
    pub fn pointer_int(&self) -> Type {
        Type::int(self.layout.pointer_bits())
    }

    /// The number of bits in a value: 1 for `i1`, 80 for `x86_fp80`, 12 for `<3 x i4>`.
    #[inline]
    pub fn bit_size(&self, ty: Type) -> u64 {
        if let Some(bits) = ty.int_bits() {
            return bits.into();
        }
        match self.kind(ty) {
            TypeKind::Float(kind) => kind.bits().into(),
            TypeKind::Pointer(space) => self.layout.pointer_bits_in(space).into(),
            TypeKind::Vector { element, lanes } => self.bit_size(element) * u64::from(lanes),
            TypeKind::Array { .. } | TypeKind::Struct(_) => self.size_of(ty).saturating_mul(8),
            _ => 0,
        }
    }

    /// The number of bytes that a store writes: 3 for `i24`.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.cached(ty).map_or_else(|| self.bit_size(ty).div_ceil(8), |layout| layout.store_size)
    }

    /// The distance between array elements, like C's `sizeof`: 4 for `i24`.
    #[inline]
    pub fn size_of(&self, ty: Type) -> u64 {
        match self.cached(ty) {
            Some(layout) => layout.size,
            None => self.align_of(ty).round_up(self.store_size(ty)),
        }
    }

    /// The alignment that the ABI requires.
    #[inline]
    pub fn align_of(&self, ty: Type) -> Align {
        self.alignment(ty).abi
    }

    /// The alignment that the target prefers for a variable.
    #[inline]
    pub fn preferred_align_of(&self, ty: Type) -> Align {
        self.alignment(ty).preferred
    }

    /// The alignment of an atomic access that states none: its size.
    pub(crate) fn atomic_align_of(&self, ty: Type) -> Align {
        Align::new(self.store_size(ty)).unwrap_or_else(|| self.align_of(ty))
    }

    /// The byte offset of each field of a struct; empty for other types.
    #[inline]
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        self.cached(ty).map_or(&[], |layout| &layout.offsets)
    }

    /// The byte offset of a struct's field or an array's element.
    #[inline]
    pub fn element_offset(&self, ty: Type, index: u64) -> u64 {
        if ty.is_struct() {
            return self.field_offsets(ty)[index as usize];
        }
        self.element(ty, 0).map_or(0, |element| self.size_of(element).wrapping_mul(index))
    }

    #[inline]
    fn alignment(&self, ty: Type) -> Alignment {
        match ty.tag() {
            INT => self.layout.int(ty.payload()),
            FLOAT => self.layout.float(FloatKind::ALL[ty.payload() as usize].bits()),
            POINTER => self.layout.pointer_alignment_in(ty.payload()),
            _ => self.cached(ty).map_or(self.layout.pointer, |layout| layout.alignment),
        }
    }

    #[inline]
    fn cached(&self, ty: Type) -> Option<&Layout> {
        self.entry(ty).map(|entry| entry.layout.get_or_init(|| self.lay_out(&entry.compound)))
    }

    fn lay_out(&self, compound: &Compound) -> Layout {
        let plain = |store_size, alignment: Alignment| {
            let size = alignment.abi.round_up(store_size);
            Layout { store_size, size, alignment, offsets: Box::default() }
        };
        match compound {
            &Compound::Vector(element, lanes) => {
                let bits = self.bit_size(element) * u64::from(lanes);
                plain(bits.div_ceil(8), self.layout.vector(bits))
            }
            &Compound::Array(element, length) => {
                plain(self.size_of(element).saturating_mul(length), self.alignment(element))
            }
            Compound::Struct(structure) => self.lay_out_struct(structure),
            Compound::Function(_) => plain(0, self.layout.pointer),
        }
    }

    fn lay_out_struct(&self, structure: &StructType) -> Layout {
        let mut end = 0;
        let mut widest = Align::ONE;
        let place = |&field: &Type| {
            let align = if structure.packed { Align::ONE } else { self.align_of(field) };
            let offset = align.round_up(end);
            widest = widest.max(align);
            end = offset.saturating_add(self.size_of(field));
            offset
        };
        let offsets = structure.fields.iter().map(place).collect();
        let floor = self.layout.aggregate;
        let abi = if structure.packed { Align::ONE } else { widest.max(floor.abi) };
        let alignment = Alignment { abi, preferred: widest.max(floor.preferred) };
        let store_size = widest.round_up(end);
        Layout { store_size, size: abi.round_up(store_size), alignment, offsets }
    }
}
