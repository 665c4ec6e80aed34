//! A function's tree of scopes: its lexical blocks and inlined calls.
//!
//! A scope is a node of the source together with the call that inlined it, so one block of the source
//! is a different scope in each inlined copy. Each location is decoded once, and each node
//! once on each thread.

use std::sync::Arc;

use dagsmith_ir::debug::{DebugNode, Key, NodeKind};
use dagsmith_ir::{Body, DebugLoc, DebugRecord, Error, MetaId, Module, Result};
use rustc_hash::FxHashMap;

use super::Detail;
use crate::locations::ScopeTree;

/// The index of the function's own scope. Every other comes after its parent.
pub(super) const ROOT: u32 = 0;

/// The function itself, a lexical block or an inlined call.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The `!DILexicalBlock` or the `!DISubprogram`.
    pub node: MetaId,
    pub parent: u32,
    pub inlined_at: Option<DebugLoc>,
    /// Where it is called, if it is an inlined call.
    pub call: Option<Place>,
}

/// A decoded location.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub scope: u32,
    pub file: Option<MetaId>,
    pub line: u32,
    pub column: u32,
    pub inlined_at: Option<DebugLoc>,
}

/// What the tree needs of a variable or a label.
#[derive(Clone, Copy)]
pub(super) struct Declared {
    pub scope: Option<MetaId>,
    pub ty: Option<MetaId>,
    /// Its place among the parameters, from 1; 0 if it is none.
    pub parameter: u32,
    pub is_label: bool,
}

#[derive(Clone, Copy)]
struct ScopeNode {
    kind: NodeKind,
    parent: Option<MetaId>,
    file: Option<MetaId>,
    retained: Option<MetaId>,
}

/// What a function declares, whether or not anything is left of it.
#[derive(Default)]
pub(super) struct Retained {
    /// Variables and labels, each with its scope.
    pub locals: Vec<(MetaId, Option<MetaId>)>,
    /// Types and imports.
    pub others: Vec<MetaId>,
}

/// The nodes of one module that have been decoded. An inlined function's are needed again and again.
#[derive(Default)]
pub(crate) struct NodeCache {
    units: FxHashMap<MetaId, Detail>,
    scopes: FxHashMap<MetaId, ScopeNode>,
    declared: FxHashMap<MetaId, Declared>,
    retained: FxHashMap<Option<MetaId>, Arc<Retained>>,
}

impl NodeCache {
    pub(super) fn detail(&mut self, module: &Module, unit: MetaId) -> Result<Detail> {
        if let Some(&detail) = self.units.get(&unit) {
            return Ok(detail);
        }
        Ok(*self.units.entry(unit).or_insert(Detail::of(module, unit)?))
    }

    fn add_scope(&mut self, node: &DebugNode) -> ScopeNode {
        let scope = ScopeNode {
            kind: node.kind,
            parent: node.node(Key::Scope),
            file: node.node(Key::File),
            retained: node.node(Key::RetainedNodes),
        };
        self.scopes.insert(node.id, scope);
        scope
    }

    fn add_local(&mut self, node: &DebugNode) -> Declared {
        let declared = Declared {
            scope: node.node(Key::Scope),
            ty: node.node(Key::Type),
            parameter: node.number(Key::Arg) as u32,
            is_label: node.kind == NodeKind::Label,
        };
        self.declared.insert(node.id, declared);
        declared
    }
}

type Instance = (MetaId, Option<DebugLoc>);

pub(super) struct Scopes<'a> {
    module: &'a Module,
    body: &'a Body,
    pub all: Vec<Scope>,
    cache: &'a mut NodeCache,
    /// The scope and the file of each instance; `None` while its ancestors are being looked for.
    instances: FxHashMap<Instance, Option<(u32, Option<MetaId>)>>,
    places: FxHashMap<DebugLoc, Place>,
    /// The first fault that a caller through [`ScopeTree`] has met.
    pub error: Option<Error>,
}

impl<'a> Scopes<'a> {
    pub fn new(
        module: &'a Module,
        body: &'a Body,
        subprogram: &DebugNode,
        cache: &'a mut NodeCache,
    ) -> Self {
        cache.add_scope(subprogram);
        let count = body.value_count();
        Scopes {
            module,
            body,
            all: vec![Scope { node: subprogram.id, parent: ROOT, inlined_at: None, call: None }],
            cache,
            instances: FxHashMap::with_capacity_and_hasher(count / 4, Default::default()),
            places: FxHashMap::with_capacity_and_hasher(count, Default::default()),
            error: None,
        }
    }

    pub fn place(&mut self, loc: DebugLoc) -> Result<Place> {
        if let Some(&place) = self.places.get(&loc) {
            return Ok(place);
        }
        let raw = self.module.checked_location(self.body, loc)?;
        let (scope, file) = self.resolve(raw.scope, raw.inlined_at)?;
        let place =
            Place { scope, file, line: raw.line, column: raw.column, inlined_at: raw.inlined_at };
        self.places.insert(loc, place);
        Ok(place)
    }

    /// Decodes a variable or a label.
    pub fn declared(&mut self, id: MetaId) -> Result<Declared> {
        if let Some(&declared) = self.cache.declared.get(&id) {
            return Ok(declared);
        }
        let node = self.module.debug_node(id)?;
        if !matches!(node.kind, NodeKind::LocalVariable | NodeKind::Label) {
            return Err(self.module.unexpected_node(&node, "a local variable or a label"));
        }
        Ok(self.cache.add_local(&node))
    }

    pub fn retained(&mut self, subprogram: MetaId) -> Result<Arc<Retained>> {
        let list = self.node(subprogram)?.retained;
        if let Some(known) = self.cache.retained.get(&list) {
            return Ok(known.clone());
        }
        let mut retained = Retained::default();
        for id in self.module.debug_list(list)?.into_iter().flatten() {
            let node = self.module.debug_node(id)?;
            match node.kind {
                NodeKind::LocalVariable | NodeKind::Label => {
                    retained.locals.push((id, self.cache.add_local(&node).scope))
                }
                _ => retained.others.push(id),
            }
        }
        Ok(self.cache.retained.entry(list).or_insert(retained.into()).clone())
    }

    /// The scope in which the variable or the label of `record` is declared.
    pub fn scope_of_record(&mut self, record: &DebugRecord) -> Result<u32> {
        let inlined_at = self.place(record.loc)?.inlined_at;
        let scope = self.declared(record.variable)?.scope;
        Ok(self.resolve(scope, inlined_at)?.0)
    }

    fn node(&mut self, id: MetaId) -> Result<ScopeNode> {
        if let Some(&node) = self.cache.scopes.get(&id) {
            return Ok(node);
        }
        let node = self.module.debug_node(id)?;
        use NodeKind::*;
        if !matches!(node.kind, Subprogram | LexicalBlock | LexicalBlockFile) {
            return Err(self.module.unexpected_node(&node, "a function or a lexical block"));
        }
        Ok(self.cache.add_scope(&node))
    }

    /// The scope that `node` is in the copy `inlined_at`, and its file. It makes the scope and its
    /// ancestors if they are new.
    pub fn resolve(
        &mut self,
        mut node: Option<MetaId>,
        mut inlined_at: Option<DebugLoc>,
    ) -> Result<(u32, Option<MetaId>)> {
        if let Some(&Some(known)) = node.and_then(|id| self.instances.get(&(id, inlined_at))) {
            return Ok(known);
        }
        let mut path = smallvec::SmallVec::<[_; 4]>::new();
        let (mut scope, mut file) = loop {
            let Some(id) = node else { break (ROOT, None) };
            match self.instances.get(&(id, inlined_at)) {
                Some(&Some(known)) => break known,
                Some(None) => {
                    return Err(self.module.debug_error(id, "a scope lies inside itself"));
                }
                None => self.instances.insert((id, inlined_at), None),
            };
            let decoded = self.node(id)?;
            let call = inlined_at.filter(|_| decoded.kind == NodeKind::Subprogram);
            let call = call.map(|loc| self.module.checked_location(self.body, loc)).transpose()?;
            path.push(((id, inlined_at), decoded, call));
            match call {
                Some(call) => {
                    node = call.scope;
                    inlined_at = call.inlined_at;
                }
                None if decoded.kind == NodeKind::Subprogram => node = None,
                None => node = decoded.parent,
            }
        };
        for (instance, decoded, call) in path.into_iter().rev() {
            // A block that only changes the file is no scope of its own.
            if decoded.kind == NodeKind::LexicalBlock || call.is_some() {
                let call = call.map(|call| Place {
                    scope,
                    file,
                    line: call.line,
                    column: call.column,
                    inlined_at: call.inlined_at,
                });
                let (node, inlined_at) = instance;
                self.all.push(Scope { node, parent: scope, inlined_at, call });
                scope = self.all.len() as u32 - 1;
            }
            file = decoded.file.or(file);
            self.instances.insert(instance, Some((scope, file)));
        }
        Ok((scope, file))
    }

    fn keep_error<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| _ = self.error.get_or_insert(error)).ok()
    }
}

impl ScopeTree for Scopes<'_> {
    fn scope_of(&mut self, loc: DebugLoc) -> Option<u32> {
        let place = self.error.is_none().then(|| self.place(loc))?;
        self.keep_error(place).map(|place| place.scope)
    }

    fn line_of(&mut self, loc: DebugLoc) -> u32 {
        let place = self.error.is_none().then(|| self.place(loc));
        place.and_then(|place| self.keep_error(place)).map_or(0, |place| place.line)
    }

    fn scope_of_variable(&mut self, record: &DebugRecord) -> Option<u32> {
        let scope = self.error.is_none().then(|| self.scope_of_record(record))?;
        self.keep_error(scope)
    }

    fn parent(&self, scope: u32) -> Option<u32> {
        (scope != ROOT).then(|| self.all[scope as usize].parent)
    }
}
