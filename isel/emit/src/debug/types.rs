//! The entries of types, with their members, enumerators, bounds and template parameters.
#![allow(non_upper_case_globals)]

use dagsmith_desc::ByteOrder;
use dagsmith_ir::debug::{DebugNode, Field, Key, NodeFlags, NodeKind};
use dagsmith_ir::limits::NESTING_DEPTH;
use dagsmith_ir::{DebugOperand, MetaId, Module, Result};
use gimli::constants::*;
use gimli::write::{AttributeValue, UnitEntryId};
use rustc_hash::FxHashMap;

use super::expression::Builder;
use super::operation::Operation;
use super::unit::{Nested, UnitBuilder};
use crate::locations::ValueLocation;

/// The first of `ty` and its base types that is `wanted`, if one is near.
pub(super) fn underlying(
    module: &Module,
    mut ty: MetaId,
    wanted: impl Fn(&DebugNode) -> bool,
) -> Result<Option<DebugNode<'_>>> {
    for _ in 0..NESTING_DEPTH {
        let node = module.debug_node(ty)?;
        match node.node(Key::BaseType) {
            _ if wanted(&node) => return Ok(Some(node)),
            Some(base) => ty = base,
            None => break,
        }
    }
    Ok(None)
}

fn tag_of(node: &DebugNode) -> DwTag {
    DwTag(node.number(Key::Tag) as u16)
}

fn is_pointer(tag: DwTag) -> bool {
    matches!(tag, DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type)
}

impl<'m> UnitBuilder<'_, 'm> {
    pub fn basic_type(&mut self, entry: UnitEntryId, node: &DebugNode) {
        self.name(entry, node);
        if tag_of(node) == DW_TAG_unspecified_type {
            return;
        }
        self.number(entry, DW_AT_encoding, node.number(Key::Encoding));
        self.set(entry, DW_AT_byte_size, AttributeValue::Udata(node.number(Key::Size).div_ceil(8)));
        self.number(entry, DW_AT_bit_size, node.number(Key::DataSize));
        for (flag, order) in
            [(NodeFlags::BIG_ENDIAN, DW_END_big), (NodeFlags::LITTLE_ENDIAN, DW_END_little)]
        {
            if node.flags().contains(flag) {
                self.set(entry, DW_AT_endianity, AttributeValue::Endianity(order));
            }
        }
    }

    /// A pointer, a typedef, a qualifier, a member or a base class.
    pub fn derived_type(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        let tag = tag_of(node);
        let base = node.node(Key::BaseType);
        self.name(entry, node);
        self.reference(entry, if tag == DW_TAG_friend { DW_AT_friend } else { DW_AT_type }, base)?;
        self.source_place(entry, node)?;
        self.traits(entry, node);
        let bytes = node.number(Key::Size) / 8;
        match tag {
            _ if node.flags().contains(NodeFlags::STATIC_MEMBER) => {
                self.flag(entry, DW_AT_external, true);
                self.flag(entry, DW_AT_declaration, true);
                self.constant(entry, DW_AT_const_value, node.get(Key::ExtraData), base)?;
            }
            DW_TAG_member | DW_TAG_inheritance => self.member_location(entry, node),
            DW_TAG_ptr_to_member_type => {
                self.reference(entry, DW_AT_containing_type, node.node(Key::ExtraData))?
            }
            _ if is_pointer(tag) => {
                if bytes != self.sections.encoding.address_size.into() {
                    self.number(entry, DW_AT_byte_size, bytes);
                }
                self.number(entry, DW_AT_address_class, node.number(Key::DwarfAddressSpace));
            }
            DW_TAG_template_alias => self.template_parameters(entry, node.node(Key::ExtraData))?,
            _ => self.wrappers.extend(base.map(|base| (node.id, base))),
        }
        Ok(())
    }

    fn member_location(&mut self, entry: UnitEntryId, node: &DebugNode) {
        let offset = node.number(Key::Offset);
        if node.flags().contains(NodeFlags::BIT_FIELD) {
            self.set(entry, DW_AT_bit_size, AttributeValue::Udata(node.number(Key::Size)));
            self.set(entry, DW_AT_data_bit_offset, AttributeValue::Udata(offset));
        } else if node.flags().contains(NodeFlags::VIRTUAL) {
            // The base's offset lies `offset` bytes before where the object's virtual table points.
            let [dup, deref, minus, plus] =
                [DW_OP_dup, DW_OP_deref, DW_OP_minus, DW_OP_plus].map(Operation::Plain);
            let path = [dup, deref.clone(), Operation::Unsigned(offset), minus, deref, plus];
            self.expression(entry, DW_AT_data_member_location, &path);
            self.set(entry, DW_AT_virtuality, AttributeValue::Virtuality(DW_VIRTUALITY_virtual));
        } else {
            self.set(entry, DW_AT_data_member_location, AttributeValue::Udata(offset / 8));
        }
    }

    /// A struct, a class, a union, an enum, an array, or the part of a Rust enum that varies.
    pub fn composite_type(&mut self, nested: Nested, node: &DebugNode) -> Result<()> {
        let entry = nested.entry;
        let tag = tag_of(node);
        let flags = node.flags();
        let base = node.node(Key::BaseType);
        self.name(entry, node);
        self.reference(entry, DW_AT_type, base)?;
        self.wrappers.extend(base.map(|base| (node.id, base)));
        let is_vector = flags.contains(NodeFlags::VECTOR);
        if flags.contains(NodeFlags::FORWARD) {
            self.flag(entry, DW_AT_declaration, true);
            if tag == DW_TAG_enumeration_type {
                self.number(entry, DW_AT_byte_size, node.number(Key::Size) / 8);
            }
        } else if is_vector || !matches!(tag, DW_TAG_array_type | DW_TAG_variant_part) {
            self.set(entry, DW_AT_byte_size, AttributeValue::Udata(node.number(Key::Size) / 8));
            self.source_place(entry, node)?;
        }
        self.traits(entry, node);
        self.flag(entry, DW_AT_GNU_vector, is_vector);
        self.flag(entry, DW_AT_enum_class, flags.contains(NodeFlags::ENUM_CLASS));
        self.flag(entry, DW_AT_export_symbols, flags.contains(NodeFlags::EXPORT_SYMBOLS));
        for (flag, passing) in [
            (NodeFlags::PASS_BY_VALUE, DW_CC_pass_by_value),
            (NodeFlags::PASS_BY_REFERENCE, DW_CC_pass_by_reference),
        ] {
            if flags.contains(flag) {
                self.number(entry, DW_AT_calling_convention, passing.0.into());
            }
        }
        self.reference(entry, DW_AT_containing_type, node.node(Key::VtableHolder))?;
        self.template_parameters(entry, node.node(Key::TemplateParams))?;
        let mut discriminant = None;
        if let Some(member) = node.node(Key::Discriminator) {
            let member = self.module.debug_node_of(member, NodeKind::DerivedType)?;
            let own = self.member(entry, &member)?;
            self.set(entry, DW_AT_discr, AttributeValue::UnitRef(own));
            discriminant = member.node(Key::BaseType);
        }
        for id in self.module.debug_list(node.node(Key::Elements))?.into_iter().flatten() {
            let element = self.module.debug_node(id)?;
            if tag == DW_TAG_variant_part && element.kind == NodeKind::DerivedType {
                // A variant without a value is the one for all the values that the others lack.
                let variant = self.unit.add(entry, DW_TAG_variant);
                let value = element.get(Key::ExtraData);
                self.constant(variant, DW_AT_discr_value, value, discriminant)?;
                self.member(variant, &element)?;
            } else {
                self.element(nested, element)?;
            }
        }
        Ok(())
    }

    fn element(&mut self, parent: Nested, node: DebugNode<'m>) -> Result<()> {
        let is_in_object = matches!(tag_of(&node), DW_TAG_member | DW_TAG_inheritance)
            && !node.flags().contains(NodeFlags::STATIC_MEMBER);
        match node.kind {
            NodeKind::DerivedType if is_in_object => _ = self.member(parent.entry, &node)?,
            NodeKind::Subrange => self.subrange(parent.entry, &node)?,
            NodeKind::Enumerator => {
                let entry = self.unit.add(parent.entry, DW_TAG_enumerator);
                self.name(entry, &node);
                let value =
                    if let Some(&Field::Number(it)) = node.get(Key::Value) { it } else { 0 };
                let value = self.integer(value, !node.is_set(Key::IsUnsigned));
                self.set(entry, DW_AT_const_value, value);
            }
            NodeKind::Other => {}
            _ if self.entries.contains_key(&node.id) => {}
            _ => _ = self.add(parent, node)?,
        }
        Ok(())
    }

    /// Nothing else refers to a member that lies in the object, so it gets its entry here.
    fn member(&mut self, parent: UnitEntryId, node: &DebugNode) -> Result<UnitEntryId> {
        let is_base = tag_of(node) == DW_TAG_inheritance;
        let entry = self.unit.add(parent, if is_base { DW_TAG_inheritance } else { DW_TAG_member });
        self.derived_type(entry, node).map(|()| entry)
    }

    /// One dimension of an array.
    fn subrange(&mut self, array: UnitEntryId, node: &DebugNode) -> Result<()> {
        let index_type = self.index_type();
        let entry = self.unit.add(array, DW_TAG_subrange_type);
        self.set(entry, DW_AT_type, AttributeValue::UnitRef(index_type));
        for (key, name) in [
            (Key::LowerBound, DW_AT_lower_bound),
            (Key::Count, DW_AT_count),
            (Key::UpperBound, DW_AT_upper_bound),
            (Key::Stride, DW_AT_byte_stride),
        ] {
            let bound = match node.get(key) {
                // The length is not known, as in `extern int a[]`.
                Some(Field::Number(..0)) if key == Key::Count => None,
                Some(&Field::Number(number)) => Some(self.integer(number, number < 0)),
                // The length of a variable-length array is in a variable of its function.
                Some(Field::Node(id)) => {
                    self.entries.get(id).map(|variable| AttributeValue::UnitRef(variable.entry))
                }
                _ => None,
            };
            if let Some(bound) = bound {
                self.set(entry, name, bound);
            }
        }
        Ok(())
    }

    fn index_type(&mut self) -> UnitEntryId {
        self.index_type.unwrap_or_else(|| {
            let entry = self.unit.add(self.unit.root(), DW_TAG_base_type);
            self.string(entry, DW_AT_name, b"__ARRAY_SIZE_TYPE__");
            self.number(entry, DW_AT_byte_size, 8);
            self.number(entry, DW_AT_encoding, DW_ATE_unsigned.0.into());
            *self.index_type.insert(entry)
        })
    }

    pub fn function_type(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        let types = self.module.debug_list(node.node(Key::Types))?;
        self.reference(entry, DW_AT_type, types.first().copied().flatten())?;
        // `int f()` in C has only the unknown parameters.
        let is_prototyped = !matches!(types[..], [_, None]);
        self.flag(entry, DW_AT_prototyped, is_prototyped);
        self.signature_traits(entry, node);
        self.parameter_types(entry, &types)
    }

    /// The calling convention of a function or its type, and whether a method has `&` or `&&`.
    pub fn signature_traits(&mut self, entry: UnitEntryId, node: &DebugNode) {
        let flags = node.flags();
        self.number(entry, DW_AT_calling_convention, node.number(Key::Cc));
        self.flag(entry, DW_AT_reference, flags.contains(NodeFlags::LVALUE_REFERENCE));
        self.flag(entry, DW_AT_rvalue_reference, flags.contains(NodeFlags::RVALUE_REFERENCE));
    }

    /// Nameless parameters for the `types` of a function, which start with that of its result.
    pub fn parameter_types(
        &mut self,
        function: UnitEntryId,
        types: &[Option<MetaId>],
    ) -> Result<()> {
        for (position, &ty) in types.iter().enumerate().skip(1) {
            let Some(ty) = ty else {
                self.unit.add(function, DW_TAG_unspecified_parameters);
                break;
            };
            let entry = self.unit.add(function, DW_TAG_formal_parameter);
            self.reference(entry, DW_AT_type, Some(ty))?;
            // The compiler's own parameters are `this`, and the table of a class with virtual bases.
            if position <= 2 && self.module.debug_node(ty)?.flags().contains(NodeFlags::ARTIFICIAL)
            {
                self.flag(entry, DW_AT_artificial, true);
            }
        }
        Ok(())
    }

    pub fn template_parameters(&mut self, owner: UnitEntryId, list: Option<MetaId>) -> Result<()> {
        for id in self.module.debug_list(list)?.into_iter().flatten() {
            let node = self.module.debug_node(id)?;
            let entry = self.template_parameter(owner, &node)?;
            if tag_of(&node) == DW_TAG_GNU_template_parameter_pack {
                for id in self.module.debug_list(node.node(Key::Value))?.into_iter().flatten() {
                    self.template_parameter(entry, &self.module.debug_node(id)?)?;
                }
            }
        }
        Ok(())
    }

    fn template_parameter(&mut self, owner: UnitEntryId, node: &DebugNode) -> Result<UnitEntryId> {
        let tag = match (node.kind, tag_of(node)) {
            (NodeKind::TemplateTypeParameter, _) => DW_TAG_template_type_parameter,
            (
                NodeKind::TemplateValueParameter,
                tag @ (DW_TAG_GNU_template_parameter_pack | DW_TAG_GNU_template_template_param),
            ) => tag,
            (NodeKind::TemplateValueParameter, _) => DW_TAG_template_value_parameter,
            _ => return Err(self.module.unexpected_node(node, "a template parameter")),
        };
        let entry = self.unit.add(owner, tag);
        self.name(entry, node);
        self.reference(entry, DW_AT_type, node.node(Key::Type))?;
        self.flag(entry, DW_AT_default_value, node.is_set(Key::Defaulted));
        match node.get(Key::Value) {
            Some(Field::String(name)) => self.string(entry, DW_AT_GNU_template_name, name),
            value => self.constant(entry, DW_AT_const_value, value, node.node(Key::Type))?,
        }
        Ok(entry)
    }

    /// Sets `name` to a constant of type `ty`, if `field` is one. An address becomes a location.
    fn constant(
        &mut self,
        entry: UnitEntryId,
        name: DwAt,
        field: Option<&Field>,
        ty: Option<MetaId>,
    ) -> Result<()> {
        let Some(Field::Constant(constant)) = field else { return Ok(()) };
        let width = self.module.types().bit_size(constant.ty).clamp(1, 128) as u32;
        match DebugOperand::of_constant(self.module, constant) {
            DebugOperand::Constant { bits, .. } if constant.ty.is_float() => {
                let bytes = self.module.types().size_of(constant.ty) as usize;
                self.set(entry, name, self.block(bits, bytes));
            }
            DebugOperand::Constant { bits, .. } => {
                let is_signed = width > 1 && self.is_signed(ty)?;
                let extended = (bits << (128 - width)) as i128 >> (128 - width);
                let value =
                    self.integer(if is_signed { extended } else { bits as i128 }, is_signed);
                self.set(entry, name, value);
            }
            DebugOperand::Global { id, offset } if !self.module.global(id).is_removed => {
                let mut builder = Builder::new(self.sections.machine, self.module);
                if builder.operand(&ValueLocation::Global { id, offset }, width).is_some() {
                    builder.out.push(Operation::Plain(DW_OP_stack_value));
                    self.expression(entry, DW_AT_location, &builder.out);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The basic type under the typedefs, qualifiers and enum of `ty`, if it has one.
    pub fn basic_type_of(&self, ty: Option<MetaId>) -> Result<Option<DebugNode<'m>>> {
        let Some(ty) = ty else { return Ok(None) };
        let stops = |node: &DebugNode| node.kind == NodeKind::BasicType || is_pointer(tag_of(node));
        Ok(underlying(self.module, ty, stops)?.filter(|node| node.kind == NodeKind::BasicType))
    }

    pub fn is_signed(&self, ty: Option<MetaId>) -> Result<bool> {
        let encoding = self.basic_type_of(ty)?.map(|node| DwAte(node.number(Key::Encoding) as u8));
        Ok(matches!(encoding, Some(DW_ATE_signed | DW_ATE_signed_char | DW_ATE_signed_fixed)))
    }

    pub fn integer(&self, number: i128, is_signed: bool) -> AttributeValue {
        match (i64::try_from(number), u64::try_from(number)) {
            (Ok(number), _) if is_signed => AttributeValue::Sdata(number),
            (_, Ok(number)) => AttributeValue::Udata(number),
            _ => self.block(number as u128, 16),
        }
    }

    /// The low `bytes` of `bits`, as they lie in memory.
    pub fn block(&self, bits: u128, bytes: usize) -> AttributeValue {
        let mut stored = bits.to_le_bytes()[..bytes.min(16)].to_vec();
        if self.sections.machine.target().hooks.byte_order == ByteOrder::Big {
            stored.reverse();
        }
        AttributeValue::Block(stored)
    }

    /// Refuses a type that is itself under another name, on which a debugger would hang.
    pub fn check_wrappers(&self) -> Result<()> {
        let bases: FxHashMap<MetaId, MetaId> = self.wrappers.iter().copied().collect();
        // For each type, the walk that has reached it.
        let mut walks = FxHashMap::default();
        for (walk, &(mut ty, _)) in self.wrappers.iter().enumerate() {
            while let Some(&base) = bases.get(&ty) {
                match walks.insert(ty, walk) {
                    None => ty = base,
                    Some(earlier) if earlier != walk => break,
                    Some(_) => {
                        return Err(self.module.debug_error(ty, "a type is its own base type"));
                    }
                }
            }
        }
        Ok(())
    }
}
