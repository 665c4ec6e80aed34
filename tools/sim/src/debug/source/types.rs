//! Types, decoded one level at a time, without their typedefs and qualifiers.

use std::rc::Rc;

use gimli::constants::*;

use super::{Entry, MAX_DEPTH, View};
use crate::debug::{Result, refuse};

#[derive(Clone)]
pub(super) enum Type {
    /// `void`, a function, or a type that is only declared.
    Opaque {
        is_function: bool,
    },
    Scalar {
        kind: Scalar,
        bytes: u64,
    },
    Enum {
        entry: Entry,
        is_signed: bool,
        bytes: u64,
    },
    Pointer {
        to: Pointee,
        is_reference: bool,
        bytes: u64,
    },
    Array {
        element: Rc<Type>,
        count: Option<u64>,
    },
    /// A struct, a class or a union.
    Struct {
        entry: Entry,
        bytes: u64,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scalar {
    Integer {
        is_signed: bool,
    },
    Character {
        is_signed: bool,
    },
    Bool,
    Float,
    /// It is shown as its bytes.
    Other,
}

/// What a pointer points to. A type may point to itself, so that is decoded only when it is needed.
#[derive(Clone)]
pub(super) enum Pointee {
    Entry(Option<Entry>),
    Decoded(Rc<Type>),
}

impl Type {
    /// The type of the numbers that an expression computes.
    pub const NUMBER: Type = Type::Scalar { kind: Scalar::Integer { is_signed: true }, bytes: 16 };
    pub const DOUBLE: Type = Type::Scalar { kind: Scalar::Float, bytes: 8 };

    pub fn bytes(&self) -> u64 {
        match self {
            Type::Opaque { .. } => 0,
            Type::Array { element, count } => element.bytes().saturating_mul(count.unwrap_or(0)),
            &(Type::Scalar { bytes, .. }
            | Type::Enum { bytes, .. }
            | Type::Pointer { bytes, .. }
            | Type::Struct { bytes, .. }) => bytes,
        }
    }

    pub fn is_signed(&self) -> bool {
        match *self {
            Type::Scalar {
                kind: Scalar::Integer { is_signed } | Scalar::Character { is_signed },
                ..
            }
            | Type::Enum { is_signed, .. } => is_signed,
            _ => false,
        }
    }
}

impl View<'_, '_, '_> {
    /// The type of a variable or a member.
    pub(super) fn type_of(&self, entry: Entry, depth: usize) -> Result<Type> {
        self.decode(self.info.reference(entry, DW_AT_type)?, depth + 1)
    }

    pub(super) fn pointee(&self, pointee: &Pointee) -> Result<Type> {
        match pointee {
            &Pointee::Entry(entry) => self.decode(entry, 0),
            Pointee::Decoded(ty) => Ok(Type::clone(ty)),
        }
    }

    fn decode(&self, entry: Option<Entry>, depth: usize) -> Result<Type> {
        let Some(entry) = entry else { return Ok(Type::Opaque { is_function: false }) };
        if depth > MAX_DEPTH {
            refuse!("the type nests too deeply");
        }
        let info = self.info;
        let size = info.number(entry, DW_AT_byte_size)?;
        let bytes = size.unwrap_or(0);
        let pointer = size.unwrap_or(self.debugger.machine.pointer().bytes().into());
        Ok(match info.tag(entry)? {
            DW_TAG_base_type => {
                let kind = match DwAte(info.number(entry, DW_AT_encoding)?.unwrap_or(0) as u8) {
                    _ if !(1..=16).contains(&bytes) => Scalar::Other,
                    DW_ATE_signed => Scalar::Integer { is_signed: true },
                    DW_ATE_unsigned | DW_ATE_address => Scalar::Integer { is_signed: false },
                    DW_ATE_signed_char => Scalar::Character { is_signed: true },
                    DW_ATE_unsigned_char | DW_ATE_UTF => Scalar::Character { is_signed: false },
                    DW_ATE_boolean => Scalar::Bool,
                    DW_ATE_float if matches!(bytes, 4 | 8) => Scalar::Float,
                    _ => Scalar::Other,
                };
                Type::Scalar { kind, bytes }
            }
            DW_TAG_enumeration_type if bytes <= 16 => {
                Type::Enum { entry, is_signed: self.type_of(entry, depth)?.is_signed(), bytes }
            }
            tag @ (DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type) => {
                let to = Pointee::Entry(info.reference(entry, DW_AT_type)?);
                Type::Pointer {
                    to,
                    is_reference: tag != DW_TAG_pointer_type,
                    bytes: pointer.min(8),
                }
            }
            DW_TAG_ptr_to_member_type => {
                let is_method =
                    matches!(self.type_of(entry, depth)?, Type::Opaque { is_function: true });
                Type::Scalar { kind: Scalar::Other, bytes: pointer << u8::from(is_method) }
            }
            DW_TAG_unspecified_type => Type::Scalar { kind: Scalar::Other, bytes: pointer },
            DW_TAG_array_type => {
                let mut ty = self.type_of(entry, depth)?;
                for (_, dimension) in info.children(entry)?.into_iter().take(MAX_DEPTH).rev() {
                    ty = Type::Array { element: Rc::new(ty), count: self.count(dimension, depth)? };
                }
                ty
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type if size.is_some() => {
                Type::Struct { entry, bytes }
            }
            DW_TAG_subroutine_type => Type::Opaque { is_function: true },
            _ => self.type_of(entry, depth)?,
        })
    }

    /// The length of one dimension of an array, which may be in a variable of the frame.
    fn count(&self, dimension: Entry, depth: usize) -> Result<Option<u64>> {
        let info = self.info;
        for (name, excess) in [(DW_AT_count, 0), (DW_AT_upper_bound, 1)] {
            let bound = match info.reference(dimension, name)? {
                Some(variable) => {
                    let ty = self.type_of(variable, depth)?;
                    self.integer(&self.place(variable, ty)?).ok().map(|bound| bound as u64)
                }
                None => info.number(dimension, name)?,
            };
            if let Some(bound) = bound {
                return Ok(Some(bound.wrapping_add(excess)));
            }
        }
        Ok(None)
    }
}
