//! The entries of global and static variables.
#![allow(non_upper_case_globals)]

use dagsmith_ir::debug::{DebugNode, Key, NodeKind};
use dagsmith_ir::{GlobalId, MetaId, Module, Result};
use gimli::constants::*;
use gimli::write::{AttributeValue, UnitEntryId};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::location::Describer;
use super::unit::UnitBuilder;

/// For each variable of the source, the globals that hold it or its fragments, with their expressions.
pub(super) type Homes<'m> = FxHashMap<MetaId, Vec<(Option<GlobalId>, &'m [u64])>>;

/// Thread-local variables have no home unless the output `can_locate_threads`.
pub(super) fn homes(module: &Module, can_locate_threads: bool) -> Homes<'_> {
    let mut homes = Homes::default();
    for (id, global) in
        module.globals().filter(|it| can_locate_threads || it.1.thread_local.is_none())
    {
        for entry in &global.debug {
            homes.entry(entry.variable).or_default().push((Some(id), &entry.expression));
        }
    }
    homes
}

impl UnitBuilder<'_, '_> {
    /// Describes the variables of the unit's `list`. One that is in no global may be a constant.
    pub fn globals(&mut self, list: Option<MetaId>, homes: &Homes) -> Result<()> {
        let module = self.module;
        let mut variables = IndexMap::<_, Vec<_>, FxBuildHasher>::default();
        for id in module.debug_list(list)?.into_iter().flatten() {
            let listed = module.global_variable(id)?;
            variables.entry(listed.variable).or_default().push(listed.expression);
        }
        let mut describer = Describer::new(self.sections.machine, module);
        for (id, expressions) in variables {
            let node = module.debug_node_of(id, NodeKind::GlobalVariable)?;
            // A string literal has no name, by which a debugger could ask for it.
            if node.string(Key::Name).is_empty() {
                continue;
            }
            let entry = self.entry(id)?;
            self.drain()?;
            let ty = node.node(Key::Type);
            let mut parts = homes.get(&id).cloned().unwrap_or_default();
            if let ([], Some(&[push, bits, last])) =
                (&parts[..], expressions.first().map(|it| &it[..]))
                && [DW_OP_constu, DW_OP_consts].iter().any(|it| u64::from(it.0) == push)
                && last == DW_OP_stack_value.0.into()
            {
                let value = self.constant_bits(bits, ty)?;
                self.set(entry, DW_AT_const_value, value);
                continue;
            }
            parts.extend(expressions.iter().map(|words| (None, &words[..])));
            if let Some(location) = describer.global(ty, &parts)? {
                self.expression(entry, DW_AT_location, &location);
            }
        }
        Ok(())
    }

    /// The constant of type `ty` that has these bits.
    fn constant_bits(&self, bits: u64, ty: Option<MetaId>) -> Result<AttributeValue> {
        let basic = self.basic_type_of(ty)?;
        let width = basic.as_ref().map_or(64, |node| node.number(Key::Size).clamp(1, 128));
        if basic.is_some_and(|node| node.number(Key::Encoding) == DW_ATE_float.0.into()) {
            return Ok(self.block(bits.into(), width.div_ceil(8) as usize));
        }
        let unused = 64 - width.min(64);
        Ok(match self.is_signed(ty)? {
            true => AttributeValue::Sdata((bits << unused) as i64 >> unused),
            false => AttributeValue::Udata(bits),
        })
    }

    /// All but the location.
    pub fn global_variable(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        let ty = node.node(Key::Type);
        if let Some(member) = node.node(Key::Declaration) {
            self.reference(entry, DW_AT_specification, Some(member))?;
            // The definition may complete the type, as with the length of an array.
            let declared = self.module.debug_node_of(member, NodeKind::DerivedType)?;
            self.reference(entry, DW_AT_type, ty.filter(|_| declared.node(Key::BaseType) != ty))?;
        } else {
            self.name(entry, node);
            self.reference(entry, DW_AT_type, ty)?;
            self.flag(entry, DW_AT_external, !node.is_set(Key::IsLocal));
            self.source_place(entry, node)?;
        }
        self.flag(entry, DW_AT_declaration, !node.is_set(Key::IsDefinition));
        self.traits(entry, node);
        self.string(entry, DW_AT_linkage_name, node.string(Key::LinkageName));
        self.template_parameters(entry, node.node(Key::TemplateParams))
    }
}
