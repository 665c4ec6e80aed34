//! The entries of functions: their declarations, and their code with its scopes and variables.
//!
//! A function that is inlined has one *abstract* tree, with the names and types of its blocks and
//! variables. Each copy of its code, inlined or not, has a tree that holds only addresses and
//! locations, and refers to that one. Any other function has a single tree with both.

use std::collections::hash_map::Entry;
use std::ops::Range;

use dagsmith_ir::debug::{DebugNode, Key, NodeFlags, NodeKind, SubprogramFlags};
use dagsmith_ir::{GlobalId, MetaId, Result};
use gimli::constants::*;
use gimli::write::{self, Address, AttributeValue, UnitEntryId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::expression::units_to_bytes;
use super::function::{Call, Home, Local};
use super::location::{Bound, LocationList};
use super::location_lists::Span;
use super::operation::{Operation, Operations};
use super::unit::{Nested, UnitBuilder};
use super::{Detail, FunctionDebug};
use crate::symbol::symbol_name;

/// The entries of one scope that has code.
#[derive(Clone, Copy)]
struct ScopeEntries {
    /// It has the addresses.
    concrete: UnitEntryId,
    /// It has the names. It is `concrete` unless the function has an abstract tree.
    described: Nested,
}

/// The addresses of a function's positions.
struct Addresses<'f> {
    function: &'f FunctionDebug,
    /// The symbol of position 0. The others follow it.
    first: usize,
}

impl Addresses<'_> {
    fn at(&self, position: u32, addend: i64) -> Address {
        Address::Symbol { symbol: self.first + position as usize, addend }
    }

    /// The distance from the function's start, if neither an assembler nor a linker can change it.
    fn offset(&self, position: u32) -> Option<u64> {
        let offsets = &self.function.offsets;
        self.function.has_fixed_size.then(|| offsets[position as usize] - offsets[0])
    }

    fn is_empty(&self, range: &Range<u32>) -> bool {
        let offsets = &self.function.offsets;
        offsets[range.start as usize] == offsets[range.end as usize]
    }
}

impl UnitBuilder<'_, '_> {
    pub fn find_abstract_functions(&mut self, functions: &[FunctionDebug]) {
        let mut defined = FxHashSet::default();
        for function in functions {
            let inlined = function.scopes.iter().filter(|scope| scope.call.is_some());
            self.abstract_functions.extend(inlined.map(|scope| scope.node));
            if !defined.insert(function.subprogram) {
                self.abstract_functions.insert(function.subprogram);
            }
        }
    }

    /// Describes the unit's code.
    pub fn functions(&mut self, functions: Vec<FunctionDebug>) -> Result<()> {
        let mut ranges = Vec::with_capacity(functions.len());
        for mut function in functions {
            let locals = std::mem::take(&mut function.locals);
            let calls = std::mem::take(&mut function.calls);
            let frame_base = std::mem::take(&mut function.frame_base);
            let addresses = Addresses { function: &function, first: self.sections.next_symbol() };
            let placed = self.function(&addresses, locals, calls, frame_base);
            placed.map_err(|error| error.in_function(self.module.global(function.id).name()))?;
            if !addresses.is_empty(&(0..function.end)) {
                let [begin, end] = [0, function.end].map(|position| addresses.at(position, 0));
                ranges.push(write::Range::StartEnd { begin, end });
            }
            self.sections.add_function(function, self.files)?;
        }
        if !ranges.is_empty() {
            let root = self.unit.root();
            let ranges = self.unit.ranges.add(write::RangeList(ranges));
            self.set(root, DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
            self.set(root, DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        Ok(())
    }

    fn function(
        &mut self,
        addresses: &Addresses,
        locals: Vec<Local>,
        calls: Vec<Call>,
        frame_base: LocationList,
    ) -> Result<()> {
        let function = addresses.function;
        let mut scopes: Vec<ScopeEntries> = Vec::with_capacity(function.scopes.len());
        let mut lists = FxHashMap::with_capacity_and_hasher(locals.len(), Default::default());
        let mut locals = locals.into_iter().peekable();
        for (scope, index) in function.scopes.iter().zip(0..) {
            let entries = match (scopes.get(scope.parent as usize), scope.call) {
                (None, _) => self.out_of_line(scope.node)?,
                (Some(parent), Some(call)) => {
                    let described = self.scope(Some(scope.node))?;
                    let entry = self.copy(parent.concrete, DW_TAG_inlined_subroutine, described);
                    if let Some(file) = call.file {
                        let file = self.files.number(self.module, file)?;
                        self.set(entry, DW_AT_call_file, AttributeValue::Udata(file.into()));
                    }
                    self.set(entry, DW_AT_call_line, AttributeValue::Udata(call.line.into()));
                    self.number(entry, DW_AT_call_column, call.column.into());
                    ScopeEntries { concrete: entry, described }
                }
                (Some(&parent), None) => self.lexical_block(parent, scope.node),
            };
            self.code_ranges(entries.concrete, &scope.ranges, addresses);
            let extent = scope.ranges[0].start..scope.ranges[scope.ranges.len() - 1].end;
            while let Some(local) = locals.next_if(|local| local.scope == index) {
                let entry = self.local_entry(entries, local.node)?;
                match local.home {
                    Home::Label(None) => {}
                    Home::Label(Some(position)) => {
                        let address = AttributeValue::Address(addresses.at(position, 0));
                        self.set(entry, DW_AT_low_pc, address);
                    }
                    Home::Variable(list) => {
                        self.locations(entry, DW_AT_location, list, &extent, addresses, &mut lists)?
                    }
                }
            }
            scopes.push(entries);
        }
        let whole = 0..function.end;
        self.locations(
            scopes[0].concrete,
            DW_AT_frame_base,
            frame_base,
            &whole,
            addresses,
            &mut lists,
        )?;
        let is_full = self.detail == Detail::Full;
        if is_full {
            self.calls(scopes[0].concrete, calls, addresses);
        }
        // Only now do the lengths of variable-length arrays have entries, for their types to name.
        self.drain()?;
        for &id in function.declarations.iter().filter(|_| is_full) {
            self.entry(id)?;
        }
        self.drain()
    }

    /// DWARF 4 has these entries under GNU's names. They lie directly in the function, since LLVM's
    /// verifier refuses one in an inlined call, and hangs on one in a block.
    fn calls(&mut self, function: UnitEntryId, calls: Vec<Call>, addresses: &Addresses) {
        let is_standard = self.sections.encoding.version >= 5;
        let [site, parameter] = match is_standard {
            true => [DW_TAG_call_site, DW_TAG_call_site_parameter],
            false => [DW_TAG_GNU_call_site, DW_TAG_GNU_call_site_parameter],
        };
        let [all_tail_calls, return_pc, tail_call, origin, value] = match is_standard {
            true => [
                DW_AT_call_all_tail_calls,
                DW_AT_call_return_pc,
                DW_AT_call_tail_call,
                DW_AT_call_origin,
                DW_AT_call_value,
            ],
            false => [
                DW_AT_GNU_all_tail_call_sites,
                DW_AT_low_pc,
                DW_AT_GNU_tail_call,
                DW_AT_abstract_origin,
                DW_AT_GNU_call_site_value,
            ],
        };
        self.flag(function, all_tail_calls, !calls.is_empty());
        for call in calls {
            let entry = self.unit.add(function, site);
            self.set(entry, return_pc, AttributeValue::Address(addresses.at(call.returns_to, 0)));
            self.flag(entry, tail_call, call.is_tail);
            if let Some(callee) = call.callee {
                let callee = self.callee(callee);
                self.set(entry, origin, AttributeValue::UnitRef(callee));
            }
            for [register, known] in call.arguments {
                let argument = self.unit.add(entry, parameter);
                self.set(argument, DW_AT_location, register.to_attribute());
                self.set(argument, value, known.to_attribute());
            }
        }
    }

    /// A declaration that has only the name of the function's symbol, by which debuggers find it.
    fn callee(&mut self, id: GlobalId) -> UnitEntryId {
        if let Some(&known) = self.callees.get(&id) {
            return known;
        }
        let entry = self.unit.add(self.unit.root(), DW_TAG_subprogram);
        let name = symbol_name(self.module.global(id));
        self.string(entry, DW_AT_name, &name);
        self.string(entry, DW_AT_linkage_name, &name);
        self.flag(entry, DW_AT_declaration, true);
        self.flag(entry, DW_AT_external, true);
        self.callees.insert(id, entry);
        entry
    }

    fn out_of_line(&mut self, subprogram: MetaId) -> Result<ScopeEntries> {
        let described = self.scope(Some(subprogram))?;
        let concrete = match self.abstract_functions.contains(&subprogram) {
            true => self.copy(self.unit.root(), DW_TAG_subprogram, described),
            false => described.entry,
        };
        let cfa = [Operation::Plain(DW_OP_call_frame_cfa)].into_iter();
        let frame_base: Operations = cfa.chain(units_to_bytes(self.sections.machine)).collect();
        self.expression(concrete, DW_AT_frame_base, &frame_base);
        Ok(ScopeEntries { concrete, described })
    }

    /// A concrete entry in `parent` for the abstract one `origin`.
    fn copy(&mut self, parent: UnitEntryId, tag: DwTag, origin: Nested) -> UnitEntryId {
        let entry = self.unit.add(parent, tag);
        self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(origin.entry));
        entry
    }

    /// The entry in `scope` that names a block, a variable or a label.
    fn described(&mut self, scope: ScopeEntries, node: MetaId, tag: DwTag) -> Nested {
        let is_abstract = scope.concrete != scope.described.entry;
        if let Some(&known) = self.entries.get(&node).filter(|_| is_abstract) {
            return known;
        }
        // Blocks have a limit of their own, so they do not count towards that of declarations.
        let entry = self.unit.add(scope.described.entry, tag);
        let nested = Nested { entry, depth: scope.described.depth };
        self.entries.insert(node, nested);
        nested
    }

    fn concrete(&mut self, scope: ScopeEntries, described: Nested) -> UnitEntryId {
        if scope.concrete == scope.described.entry {
            return described.entry;
        }
        self.copy(scope.concrete, self.unit.get(described.entry).tag(), described)
    }

    fn lexical_block(&mut self, parent: ScopeEntries, node: MetaId) -> ScopeEntries {
        let described = self.described(parent, node, DW_TAG_lexical_block);
        ScopeEntries { concrete: self.concrete(parent, described), described }
    }

    fn local_entry(&mut self, scope: ScopeEntries, id: MetaId) -> Result<UnitEntryId> {
        if let Some(&known) = self.entries.get(&id)
            && scope.concrete != scope.described.entry
        {
            return Ok(self.concrete(scope, known));
        }
        let node = self.module.debug_node(id)?;
        let tag = match node.kind {
            NodeKind::Label => DW_TAG_label,
            _ if node.is_set(Key::Arg) => DW_TAG_formal_parameter,
            _ => DW_TAG_variable,
        };
        let described = self.described(scope, id, tag);
        self.local(described.entry, &node)?;
        if node.flags().contains(NodeFlags::OBJECT_POINTER) && node.is_set(Key::Arg) {
            let this = AttributeValue::UnitRef(described.entry);
            self.set(scope.described.entry, DW_AT_object_pointer, this);
        }
        Ok(self.concrete(scope, described))
    }

    /// All of a local variable or a label but where it is.
    pub fn local(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        self.name(entry, node);
        self.source_place(entry, node)?;
        self.traits(entry, node);
        self.reference(entry, DW_AT_type, node.node(Key::Type))
    }

    fn code_ranges(&mut self, entry: UnitEntryId, ranges: &[Range<u32>], addresses: &Addresses) {
        let whole = ranges[0].clone();
        let mut ranges = ranges.iter().filter(|range| !addresses.is_empty(range));
        if ranges.clone().nth(1).is_none() {
            let Range { start, end } = *ranges.next().unwrap_or(&whole);
            let high = match addresses.offset(start).zip(addresses.offset(end)) {
                Some((start, end)) => AttributeValue::Udata(end - start),
                None => AttributeValue::Address(addresses.at(end, 0)),
            };
            self.set(entry, DW_AT_low_pc, AttributeValue::Address(addresses.at(start, 0)));
            return self.set(entry, DW_AT_high_pc, high);
        }
        let base =
            addresses.offset(0).map(|_| write::Range::BaseAddress { address: addresses.at(0, 0) });
        let range = |&Range { start, end }: &Range<u32>| match addresses
            .offset(start)
            .zip(addresses.offset(end))
        {
            Some((begin, end)) => write::Range::OffsetPair { begin, end },
            None => {
                write::Range::StartEnd { begin: addresses.at(start, 0), end: addresses.at(end, 0) }
            }
        };
        let list = write::RangeList(base.into_iter().chain(ranges.map(range)).collect());
        let list = self.unit.ranges.add(list);
        self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    /// Sets a location that is needed within `extent`, if it has any. `written` has the
    /// offset of each list of the function so far.
    fn locations(
        &mut self,
        entry: UnitEntryId,
        name: DwAt,
        mut list: LocationList,
        extent: &Range<u32>,
        addresses: &Addresses,
        written: &mut FxHashMap<LocationList, usize>,
    ) -> Result<()> {
        let offsets = &addresses.function.offsets;
        let offset = |bound: Bound| {
            offsets[bound.position() as usize] as i64 + bound.addend() - offsets[0] as i64
        };
        list.retain(|item| offset(item.start).max(0) < offset(item.end));
        if let [only] = &list[..]
            && only.start <= Bound::new(extent.start, false)
            && only.end >= Bound::new(extent.end, false)
        {
            self.set(entry, name, only.expression.to_attribute());
            return Ok(());
        }
        if list.is_empty() {
            return Ok(());
        }
        let base = addresses.function.has_fixed_size.then(|| addresses.at(0, 0));
        let span = |bounds: [Bound; 2]| match base {
            Some(_) => Span::Offsets(bounds.map(|bound| offset(bound).max(0) as u64)),
            None => Span::Addresses(bounds.map(|it| addresses.at(it.position(), it.addend()))),
        };
        let lists = &mut self.sections.lists;
        let start = match written.entry(list) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                let entries = new.key().iter().map(|it| (span([it.start, it.end]), &it.expression));
                let start = lists.add(base, entries).map_err(super::too_large)?;
                *new.insert(start)
            }
        };
        let reference = lists.reference(start);
        self.set(entry, name, reference);
        Ok(())
    }

    /// All of a function but its code and its variables.
    pub fn subprogram(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        let module = self.module;
        if self.abstract_functions.contains(&node.id) {
            self.set(entry, DW_AT_inline, AttributeValue::Inline(DW_INL_inlined));
        }
        let own = node.subprogram_flags();
        self.string(entry, DW_AT_linkage_name, node.string(Key::LinkageName));
        self.source_place(entry, node)?;
        if self.detail != Detail::Full {
            self.name(entry, node);
            self.flag(entry, DW_AT_external, !own.contains(SubprogramFlags::LOCAL));
            return Ok(());
        }
        let signature = |node: &DebugNode| {
            let ty =
                node.node(Key::Type).map(|ty| module.debug_node_of(ty, NodeKind::SubroutineType));
            ty.transpose()
        };
        let types_of = |ty: &Option<DebugNode>| {
            module.debug_list(ty.as_ref().and_then(|ty| ty.node(Key::Types)))
        };
        let ty = signature(node)?;
        let types = types_of(&ty)?;
        let result = types.first().copied().flatten();
        self.template_parameters(entry, node.node(Key::TemplateParams))?;
        if !own.contains(SubprogramFlags::DEFINITION) {
            self.flag(entry, DW_AT_declaration, true);
            self.parameter_types(entry, &types)?;
        } else if types.len() > 1 && types.last() == Some(&None) {
            self.unit.add(entry, DW_TAG_unspecified_parameters);
        }
        if let Some(declaration) = node.node(Key::Declaration) {
            let declared = module.debug_node_of(declaration, NodeKind::Subprogram)?;
            if declared.node(Key::Declaration).is_some() {
                return Err(module.debug_error(declaration, "a declaration has a `declaration`"));
            }
            self.reference(entry, DW_AT_specification, Some(declaration))?;
            // A result that is declared `auto` is known only here.
            let declared_result = types_of(&signature(&declared)?)?.first().copied().flatten();
            return self.reference(entry, DW_AT_type, result.filter(|_| declared_result != result));
        }
        let flags = node.flags();
        self.name(entry, node);
        self.reference(entry, DW_AT_type, result)?;
        self.traits(entry, node);
        self.signature_traits(entry, node);
        self.number(entry, DW_AT_calling_convention, ty.map_or(0, |ty| ty.number(Key::Cc)));
        self.flag(entry, DW_AT_prototyped, flags.contains(NodeFlags::PROTOTYPED));
        self.flag(entry, DW_AT_external, !own.contains(SubprogramFlags::LOCAL));
        self.flag(entry, DW_AT_explicit, flags.contains(NodeFlags::EXPLICIT));
        self.flag(entry, DW_AT_noreturn, flags.contains(NodeFlags::NO_RETURN));
        self.flag(entry, DW_AT_deleted, own.contains(SubprogramFlags::DELETED));
        self.flag(entry, DW_AT_main_subprogram, own.contains(SubprogramFlags::MAIN));
        if own.intersects(SubprogramFlags::VIRTUALITY) {
            self.number(entry, DW_AT_virtuality, (own & SubprogramFlags::VIRTUALITY).bits());
            let index = vtable_slot(node.number(Key::VirtualIndex));
            self.set(entry, DW_AT_vtable_elem_location, AttributeValue::Exprloc(index));
            self.reference(entry, DW_AT_containing_type, node.node(Key::ContainingType))?;
        }
        Ok(())
    }
}

/// gdb knows a slot of a virtual table only as `DW_OP_constu`, which gimli would shorten.
fn vtable_slot(index: u64) -> write::Expression {
    let mut bytes = vec![DW_OP_constu.0];
    crate::streamer::push_uleb(&mut bytes, index);
    write::Expression::raw(bytes)
}
