//! One compile unit's tree of entries, and the work list by which nodes get theirs.
//!
//! [`UnitBuilder::entry`] gives a node an empty entry in its scope, at once, and leaves the attributes
//! and children for later. So a reference never waits for what it refers to, and neither a cycle of
//! types nor a long chain of them leads to recursion.

use std::collections::VecDeque;

use dagsmith_ir::debug::{DebugNode, Key, NodeFlags, NodeKind};
use dagsmith_ir::limits::NESTING_DEPTH;
use dagsmith_ir::{GlobalId, MetaId, Module, Result};
use gimli::constants::*;
use gimli::write::{
    Address, AttributeValue, LineProgram, LineString, StringTable, Unit, UnitEntryId,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::Homes;
use super::line_table::Files;
use super::operation::{Encoded, Operation};
use super::{Detail, FunctionDebug, Sections, until_zero};

/// An entry, and how many lie around it.
#[derive(Clone, Copy)]
pub(super) struct Nested {
    pub entry: UnitEntryId,
    pub depth: u32,
}

pub(super) struct UnitBuilder<'a, 'm> {
    pub module: &'m Module,
    pub unit: Unit,
    pub sections: &'a mut Sections<'m>,
    strings: &'a mut StringTable,
    pub files: &'a mut Files,
    /// The entry that describes each node. That of an inlined function's variable is the abstract one.
    pub entries: FxHashMap<MetaId, Nested>,
    /// The entries that are still empty.
    pending: VecDeque<(Nested, DebugNode<'m>)>,
    /// The functions that have more than one copy, and so an abstract entry that the copies refer to.
    pub abstract_functions: FxHashSet<MetaId>,
    /// The declaration of each function that a call site names.
    pub callees: FxHashMap<GlobalId, UnitEntryId>,
    /// Each type that is only another's under a name or a qualifier, or in an array, with that other.
    pub wrappers: Vec<(MetaId, MetaId)>,
    /// The type of arrays' indices, once one is needed.
    pub index_type: Option<UnitEntryId>,
    pub detail: Detail,
}

impl<'a, 'm> UnitBuilder<'a, 'm> {
    pub fn new(
        module: &'m Module,
        strings: &'a mut StringTable,
        files: &'a mut Files,
        sections: &'a mut Sections<'m>,
    ) -> Self {
        let encoding = sections.encoding;
        // gimli gives a unit its `DW_AT_stmt_list` only for a program of its own, which is not kept.
        let name = || LineString::String(b"-".into());
        let mut lines = LineProgram::new(encoding, Default::default(), name(), None, name(), None);
        lines.begin_sequence(Some(Address::Constant(0)));
        UnitBuilder {
            module,
            unit: Unit::new(encoding, lines),
            sections,
            strings,
            files,
            entries: FxHashMap::default(),
            pending: VecDeque::new(),
            abstract_functions: FxHashSet::default(),
            callees: FxHashMap::default(),
            wrappers: Vec::new(),
            index_type: None,
            detail: Detail::Full,
        }
    }

    /// Makes the unit `id`, whose code is `functions`.
    pub fn build(
        mut self,
        id: MetaId,
        functions: Vec<FunctionDebug>,
        homes: &Homes,
    ) -> Result<Unit> {
        let module = self.module;
        let node = module.debug_node(id)?;
        let root = self.unit.root();
        self.detail = Detail::of(module, id)?;
        self.string(root, DW_AT_producer, node.string(Key::Producer));
        self.number(root, DW_AT_language, node.number(Key::Language));
        if let Some(file) = node.node(Key::File) {
            let file = module.debug_node(file)?;
            self.string(root, DW_AT_name, file.string(Key::Filename));
            self.string(root, DW_AT_comp_dir, file.string(Key::Directory));
        }
        self.find_abstract_functions(&functions);
        self.functions(functions)?;
        if self.detail == Detail::Full {
            self.globals(node.node(Key::Globals), homes)?;
            for key in [Key::Enums, Key::RetainedTypes, Key::Imports] {
                for id in module.debug_list(node.node(key))?.into_iter().flatten() {
                    self.entry(id)?;
                    self.drain()?;
                }
            }
            self.macros(node.node(Key::Macros))?;
        }
        self.check_wrappers()?;
        Ok(self.unit)
    }

    pub fn root(&self) -> Nested {
        Nested { entry: self.unit.root(), depth: 0 }
    }

    /// The entry of a type, a function, a namespace, a global variable or an import.
    pub fn entry(&mut self, id: MetaId) -> Result<UnitEntryId> {
        Ok(self.scope(Some(id))?.entry)
    }

    /// The entry that holds what is declared in `scope`. It is made if it is new, with those around it.
    pub fn scope(&mut self, mut scope: Option<MetaId>) -> Result<Nested> {
        let mut path = Vec::new();
        let mut blocks = FxHashSet::default();
        let mut parent = loop {
            let Some(id) = scope else { break self.root() };
            if let Some(&known) = self.entries.get(&id) {
                break known;
            }
            let node = self.module.debug_node(id)?;
            scope = node.node(Key::Scope);
            match node.kind {
                NodeKind::File | NodeKind::CompileUnit => scope = None,
                // What a block without an entry declares goes to the scope around it.
                NodeKind::LexicalBlock | NodeKind::LexicalBlockFile if blocks.insert(id) => {}
                _ if path.len() > NESTING_DEPTH as usize || blocks.contains(&id) => {
                    return Err(self.too_deep(id));
                }
                _ => {
                    // The definition of a member stands outside its class.
                    if node.node(Key::Declaration).is_some() || self.detail != Detail::Full {
                        scope = None;
                    }
                    path.push(node);
                }
            }
        };
        for node in path.into_iter().rev() {
            parent = self.add(parent, node)?;
        }
        Ok(parent)
    }

    fn too_deep(&self, id: MetaId) -> dagsmith_ir::Error {
        let why = format!("a scope lies inside itself, or inside more than {NESTING_DEPTH} others");
        self.module.debug_error(id, &why)
    }

    /// Gives `node` an entry in `parent`, to be filled later.
    pub fn add(&mut self, parent: Nested, node: DebugNode<'m>) -> Result<Nested> {
        if parent.depth > NESTING_DEPTH {
            return Err(self.too_deep(node.id));
        }
        let tag = self.tag(&node)?;
        let nested = Nested { entry: self.unit.add(parent.entry, tag), depth: parent.depth + 1 };
        self.entries.insert(node.id, nested);
        self.pending.push_back((nested, node));
        Ok(nested)
    }

    fn tag(&self, node: &DebugNode) -> Result<DwTag> {
        use NodeKind::*;
        Ok(match node.kind {
            BasicType | DerivedType | CompositeType | ImportedEntity => {
                let tag = u16::try_from(node.number(Key::Tag)).ok().filter(|&tag| tag != 0);
                DwTag(tag.ok_or_else(|| self.module.debug_error(node.id, "its `tag` is missing"))?)
            }
            SubroutineType => DW_TAG_subroutine_type,
            Subprogram => DW_TAG_subprogram,
            Namespace => DW_TAG_namespace,
            Module => DW_TAG_module,
            GlobalVariable | LocalVariable => DW_TAG_variable,
            Other => DW_TAG_unspecified_type,
            _ => return Err(self.module.unexpected_node(node, "a type or a declaration")),
        })
    }

    /// Fills the entries that are empty, and those that they refer to.
    pub fn drain(&mut self) -> Result<()> {
        while let Some((nested, node)) = self.pending.pop_front() {
            let entry = nested.entry;
            match node.kind {
                NodeKind::BasicType => self.basic_type(entry, &node),
                NodeKind::DerivedType => self.derived_type(entry, &node)?,
                NodeKind::CompositeType => self.composite_type(nested, &node)?,
                NodeKind::SubroutineType => self.function_type(entry, &node)?,
                NodeKind::Subprogram => self.subprogram(entry, &node)?,
                NodeKind::GlobalVariable => self.global_variable(entry, &node)?,
                NodeKind::LocalVariable => self.local(entry, &node)?,
                NodeKind::ImportedEntity => self.import(entry, &node)?,
                _ => {
                    self.name(entry, &node);
                    self.flag(entry, DW_AT_export_symbols, node.is_set(Key::ExportSymbols));
                }
            }
        }
        Ok(())
    }

    /// A `using` declaration or directive, or an alias of a namespace.
    fn import(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        self.name(entry, node);
        self.source_place(entry, node)?;
        self.reference(entry, DW_AT_import, node.node(Key::Entity))
    }
}

/// Attributes. Each method leaves out one that says nothing.
impl UnitBuilder<'_, '_> {
    pub fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry).set(name, value);
    }

    pub fn flag(&mut self, entry: UnitEntryId, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    pub fn number(&mut self, entry: UnitEntryId, name: DwAt, number: u64) {
        if number != 0 {
            self.set(entry, name, AttributeValue::Udata(number));
        }
    }

    pub fn expression(&mut self, entry: UnitEntryId, name: DwAt, operations: &[Operation]) {
        self.set(entry, name, Encoded::new(self.sections.encoding, operations).to_attribute());
    }

    pub fn string(&mut self, entry: UnitEntryId, name: DwAt, text: &[u8]) {
        /// A string that is no longer than an offset stands in the entry, and needs no relocation.
        const MAX_INLINE: usize = 3;
        let value = match until_zero(text) {
            [] => return,
            text if text.len() <= MAX_INLINE => AttributeValue::String(text.into()),
            text => AttributeValue::StringRef(self.strings.add(text)),
        };
        self.set(entry, name, value);
    }

    pub fn name(&mut self, entry: UnitEntryId, node: &DebugNode) {
        self.string(entry, DW_AT_name, node.string(Key::Name));
    }

    pub fn reference(&mut self, entry: UnitEntryId, name: DwAt, to: Option<MetaId>) -> Result<()> {
        if let Some(to) = to {
            let to = self.entry(to)?;
            self.set(entry, name, AttributeValue::UnitRef(to));
        }
        Ok(())
    }

    /// The file and the line of a declaration.
    pub fn source_place(&mut self, entry: UnitEntryId, node: &DebugNode) -> Result<()> {
        if let Some(file) = node.node(Key::File).filter(|_| node.is_set(Key::Line)) {
            let file = self.files.number(self.module, file)?;
            self.set(entry, DW_AT_decl_file, AttributeValue::Udata(file.into()));
            self.number(entry, DW_AT_decl_line, node.number(Key::Line));
        }
        Ok(())
    }

    /// The flags that members, methods and variables share, and the alignment that was asked for.
    pub fn traits(&mut self, entry: UnitEntryId, node: &DebugNode) {
        let flags = node.flags();
        let access = [0, DW_ACCESS_private.0, DW_ACCESS_protected.0, DW_ACCESS_public.0];
        let access = access[(flags & NodeFlags::ACCESS).bits() as usize];
        self.number(entry, DW_AT_accessibility, access.into());
        self.flag(entry, DW_AT_artificial, flags.contains(NodeFlags::ARTIFICIAL));
        self.number(entry, DW_AT_alignment, node.number(Key::Align) / 8);
    }
}
