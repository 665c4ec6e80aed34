//! Values of the source's types, and the way from one to its members, its elements or its pointee.

use dagsmith_desc::ByteOrder;
use gimli::constants::*;

use super::types::{Pointee, Scalar, Type};
use super::{Entry, MAX_DEPTH, View};
use crate::debug::{DebugError, Result, refuse};

#[derive(Clone)]
pub(super) struct Value {
    pub ty: Type,
    pub contents: Contents,
}

#[derive(Clone)]
pub(super) enum Contents {
    /// It lies at this image address, and is read only as far as it is needed.
    Memory(u64),
    /// Its bytes, with `None` for those that are optimized out.
    Bytes(Vec<Option<u8>>),
}

/// A member or a base class of an object, or the variant that a Rust enum has now.
pub(super) struct Member {
    pub name: Option<String>,
    pub is_base: bool,
    pub value: Value,
}

impl View<'_, '_, '_> {
    /// The image address to which a pointer to data leads.
    pub(super) fn data_address(&self, pointer: u64) -> u64 {
        self.debugger.machine.data_address(pointer)
    }

    /// The value of a pointer to the data at an image address.
    pub(super) fn data_pointer(&self, address: u64) -> u64 {
        address.wrapping_sub(self.data_address(0))
    }

    pub(super) fn memory(&self, address: u64, count: u64) -> Result<Vec<u8>> {
        self.debugger.read_all(address, count)
    }

    pub(super) fn make(&self, ty: Type, bits: u128) -> Value {
        let bytes = self.debugger.to_bytes(bits, ty.bytes().min(16) as usize);
        Value { ty, contents: Contents::Bytes(bytes.into_iter().map(Some).collect()) }
    }

    /// The bytes of a scalar; `None` if any is optimized out.
    pub(super) fn bytes(&self, value: &Value) -> Result<Option<Vec<u8>>> {
        match &value.contents {
            &Contents::Memory(address) => self.memory(address, value.ty.bytes().min(64)).map(Some),
            Contents::Bytes(bytes) => Ok(bytes.iter().copied().collect()),
        }
    }

    fn bits(&self, value: &Value) -> Result<u128> {
        let bytes =
            self.bytes(value)?.ok_or_else(|| DebugError("the value is optimized out".into()))?;
        Ok(self.debugger.to_number(&bytes))
    }

    /// An integer, an enum or a pointer.
    pub(super) fn integer(&self, value: &Value) -> Result<i128> {
        match value.ty {
            Type::Scalar { kind: Scalar::Float | Scalar::Other, .. }
            | Type::Array { .. }
            | Type::Struct { .. }
            | Type::Opaque { .. } => refuse!("the value is not an integer or a pointer"),
            _ => Ok(extend(self.bits(value)?, 8 * value.ty.bytes(), value.ty.is_signed())),
        }
    }

    /// A float, or an integer as one.
    pub(super) fn float(&self, value: &Value) -> Result<f64> {
        Ok(match value.ty {
            Type::Scalar { kind: Scalar::Float, bytes: 4 } => {
                f32::from_bits(self.bits(value)? as u32).into()
            }
            Type::Scalar { kind: Scalar::Float, .. } => f64::from_bits(self.bits(value)? as u64),
            _ => self.integer(value)? as f64,
        })
    }

    /// The value of type `ty` that starts `offset` bytes into `whole`.
    pub(super) fn part(&self, whole: &Value, offset: u64, ty: Type) -> Value {
        let contents = match &whole.contents {
            Contents::Memory(address) => Contents::Memory(address.wrapping_add(offset)),
            Contents::Bytes(bytes) => {
                let byte =
                    |index: u64| *bytes.get(usize::try_from(offset.checked_add(index)?).ok()?)?;
                Contents::Bytes((0..ty.bytes().min(bytes.len() as u64 + 1)).map(byte).collect())
            }
        };
        Value { ty, contents }
    }

    pub(super) fn dereference(&self, value: &Value) -> Result<Value> {
        self.element(value, 0)
    }

    pub(super) fn element(&self, value: &Value, index: i128) -> Result<Value> {
        let offset = |ty: &Type| (index as u64).wrapping_mul(ty.bytes());
        match &value.ty {
            Type::Array { element, .. } => {
                Ok(self.part(value, offset(element), Type::clone(element)))
            }
            Type::Pointer { to, .. } => {
                let ty = self.pointee(to)?;
                let pointer = (self.integer(value)? as u64).wrapping_add(offset(&ty));
                let address = match ty {
                    Type::Opaque { is_function: true } => {
                        self.debugger.machine.memories().code_address(pointer)
                    }
                    _ => self.data_address(pointer),
                };
                Ok(Value { ty, contents: Contents::Memory(address) })
            }
            _ => refuse!("the value is not a pointer or an array"),
        }
    }

    pub(super) fn address_of(&self, value: &Value) -> Result<Value> {
        let Contents::Memory(address) = value.contents else {
            refuse!("the value is not in memory")
        };
        let to = Pointee::Decoded(value.ty.clone().into());
        let bytes = self.debugger.machine.pointer().bytes().into();
        Ok(self.make(
            Type::Pointer { to, is_reference: false, bytes },
            self.data_pointer(address).into(),
        ))
    }

    /// The member called `name` of an object, of its base classes or of its anonymous members.
    pub(super) fn member(&self, object: &Value, name: &str, depth: usize) -> Result<Option<Value>> {
        /// Deep enough for real classes, and shallow enough that a cycle of bases ends soon.
        const MAX_BASES: usize = MAX_DEPTH / 4;
        if depth > MAX_BASES {
            refuse!("the type nests too deeply");
        }
        let members = self.members(object)?;
        if let Some(member) = members.iter().find(|it| it.name.as_deref() == Some(name)) {
            return Ok(Some(member.value.clone()));
        }
        for inner in members.iter().filter(|it| it.is_base || it.name.is_none()) {
            if let Some(found) = self.member(&inner.value, name, depth + 1)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// What lies in an object. Any other value has no members.
    pub(super) fn members(&self, object: &Value) -> Result<Vec<Member>> {
        let Type::Struct { entry, .. } = object.ty else { return Ok(Vec::new()) };
        let info = self.info;
        let mut members = Vec::new();
        for (tag, child) in info.children(entry)? {
            let (member, name) = match tag {
                DW_TAG_member if info.own(child, DW_AT_declaration)?.is_none() => {
                    (child, Some(child))
                }
                DW_TAG_inheritance => (child, info.reference(child, DW_AT_type)?),
                DW_TAG_variant_part if let Some(member) = self.variant(object, child)? => {
                    (member, Some(member))
                }
                _ => continue,
            };
            let name = name.map(|entry| info.name(entry)).transpose()?.flatten();
            let value = self.member_value(object, member)?;
            members.push(Member { name, is_base: tag == DW_TAG_inheritance, value });
        }
        Ok(members)
    }

    /// The member of the variant that the discriminant selects.
    fn variant(&self, object: &Value, part: Entry) -> Result<Option<Entry>> {
        let info = self.info;
        let member = info.reference(part, DW_AT_discr)?;
        let discriminant = member.map(|member| self.member_value(object, member)).transpose()?;
        let bits = discriminant.as_ref().map_or(0, |value| 8 * value.ty.bytes());
        let discriminant = discriminant.map(|value| self.bits(&value)).transpose()?;
        let mut chosen = None;
        for (_, variant) in info.children(part)?.into_iter().filter(|it| it.0 == DW_TAG_variant) {
            match self.constant(variant, DW_AT_discr_value)? {
                Some(value) if Some(extend(value, bits, false) as u128) == discriminant => {
                    chosen = Some(variant);
                    break;
                }
                Some(_) => {}
                None => chosen = Some(variant),
            }
        }
        let members = chosen.map(|variant| info.children(variant)).transpose()?;
        Ok(members.unwrap_or_default().first().map(|member| member.1))
    }

    /// The bits of an attribute that is an integer of any width.
    pub(super) fn constant(&self, entry: Entry, name: DwAt) -> Result<Option<u128>> {
        Ok(match self.info.own(entry, name)? {
            Some(gimli::AttributeValue::Block(bytes)) => Some(self.debugger.to_number(&bytes)),
            Some(gimli::AttributeValue::Sdata(number)) => Some(number as u128),
            _ => self.info.number(entry, name)?.map(u128::from),
        })
    }

    fn member_value(&self, object: &Value, member: Entry) -> Result<Value> {
        let info = self.info;
        let ty = self.type_of(member, 0)?;
        let offset = match (info.number(member, DW_AT_data_member_location)?, &object.contents) {
            (Some(offset), _) => offset,
            // A virtual base is found through the object's own address.
            (None, contents)
                if let Some(path) = self.expression(member, DW_AT_data_member_location)? =>
            {
                let start =
                    if let &Contents::Memory(at) = contents { self.data_pointer(at) } else { 0 };
                let found = self.number(member, path, Some(start))?;
                found.map_or(u64::MAX, |found| found.wrapping_sub(start))
            }
            (None, _) => 0,
        };
        let Some(bits) =
            info.number(member, DW_AT_bit_size)?.filter(|bits| (1..=120).contains(bits))
        else {
            return Ok(self.part(object, offset, ty));
        };
        let is_big = self.debugger.machine.target().hooks.byte_order == ByteOrder::Big;
        // Before DWARF 4, bits were counted from the top of a word that holds the field.
        let word = info.number(member, DW_AT_byte_size)?.unwrap_or(ty.bytes()).wrapping_mul(8);
        let first = match info.number(member, DW_AT_bit_offset)? {
            Some(from_top) if is_big => from_top,
            Some(from_top) => word.wrapping_sub(from_top).wrapping_sub(bits),
            None => info.number(member, DW_AT_data_bit_offset)?.unwrap_or(0),
        };
        let bytes = (first % 8 + bits).div_ceil(8);
        let storage = Type::Scalar { kind: Scalar::Other, bytes };
        let Some(stored) =
            self.bytes(&self.part(object, offset.wrapping_add(first / 8), storage))?
        else {
            return Ok(Value { ty, contents: Contents::Bytes(vec![None]) });
        };
        let shift = if is_big { 8 * bytes - first % 8 - bits } else { first % 8 };
        let field = extend(self.debugger.to_number(&stored) >> shift, bits, ty.is_signed());
        Ok(self.make(ty, field as u128))
    }
}

/// The low `bits` of `number`, extended.
pub(super) fn extend(number: u128, bits: u64, is_signed: bool) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    if is_signed {
        (number << unused) as i128 >> unused
    } else {
        (number << unused >> unused) as i128
    }
}
