//! The frames of the source, which inlining makes more numerous than the calls, and their variables.

use dagsmith_desc::Reg;
use gimli::constants::*;

use super::types::Type;
use super::value::{Contents, Value};
use super::{Entry, SourceInfo};
use crate::debug::{Debugger, Result, refuse};

/// A call of a function that has not returned, as the machine has it.
#[derive(Clone, Copy)]
pub(in crate::debug) struct Activation<'r> {
    /// The address at which its variables are looked up: in a caller, the last byte of the call.
    pub pc: u64,
    /// Each register, by its index.
    pub registers: &'r [u128],
    /// The same as they were when it was entered at the address beside them, if that is known.
    pub entered: Option<(u64, &'r [u128])>,
    /// Its canonical frame address: the stack pointer before it was called.
    pub cfa: Option<u64>,
}

/// A function of the source in an [`Activation`]: the one that was called, or one inlined in it.
#[derive(Clone)]
pub(in crate::debug) struct Frame {
    /// The function that was called.
    pub(super) called: Entry,
    /// The function or the inlined call, and then the blocks in it that hold the address.
    scopes: Vec<Entry>,
}

impl Frame {
    pub fn is_inlined(&self) -> bool {
        self.scopes[0] != self.called
    }
}

impl SourceInfo<'_> {
    /// The frames at `pc`, the innermost first. There are none in code without debug information.
    pub fn frames_at(&self, pc: u64) -> Result<Vec<Frame>> {
        let before = self.functions.partition_point(|(range, _)| range.start <= pc);
        let function = self.functions[..before].last().filter(|(range, _)| range.contains(&pc));
        let Some(&(_, called)) = function else { return Ok(Vec::new()) };
        let mut outer = Vec::new();
        let mut frame = Frame { called, scopes: vec![called] };
        'descend: loop {
            for (tag, child) in self.children(frame.scopes[frame.scopes.len() - 1])? {
                let is_scope = matches!(tag, DW_TAG_lexical_block | DW_TAG_inlined_subroutine);
                if is_scope && self.ranges(child)?.iter().any(|range| range.contains(&pc)) {
                    if tag == DW_TAG_inlined_subroutine {
                        outer.push(std::mem::replace(
                            &mut frame,
                            Frame { called, scopes: Vec::new() },
                        ));
                    }
                    frame.scopes.push(child);
                    continue 'descend;
                }
            }
            return Ok([frame].into_iter().chain(outer.into_iter().rev()).collect());
        }
    }

    pub fn function_name(&self, frame: &Frame) -> Result<String> {
        self.full_name(frame.scopes[0])
    }

    /// The file and the line of the call that `frame` is inlined at.
    pub fn call_place(&self, frame: &Frame) -> Result<Option<(std::path::PathBuf, u64)>> {
        let call = frame.scopes[0];
        let unit = self.unit(call);
        let header = unit.line_program.as_ref().map(|program| program.header());
        let number = self.number(call, DW_AT_call_file)?;
        let file = header.zip(number).and_then(|(header, it)| Some((header, header.file(it)?)));
        let path = file.map(|(header, file)| crate::debug::lines::path(unit, header, file));
        Ok(path.transpose()?.zip(self.number(call, DW_AT_call_line)?))
    }

    /// The variables and parameters of a scope, with their names. Those that only its abstract origin
    /// has are static, or have been optimized out.
    fn variables(&self, scope: Entry) -> Result<Vec<(String, DwTag, Entry)>> {
        let mut children = self.children(scope)?;
        if let Some(origin) = self.own(scope, DW_AT_abstract_origin)? {
            let copied: Result<Vec<_>> = children.iter().map(|it| self.origin(it.1)).collect();
            let copied = copied?;
            let origins = self.referred(scope, origin).map(|it| self.children(it)).transpose()?;
            children
                .extend(origins.into_iter().flatten().filter(|it| !copied.contains(&Some(it.1))));
        }
        let mut variables = Vec::new();
        for (tag, entry) in children {
            if matches!(tag, DW_TAG_variable | DW_TAG_formal_parameter)
                && self.own(entry, DW_AT_declaration)?.is_none()
            {
                variables.extend(self.name(entry)?.map(|name| (name, tag, entry)));
            }
        }
        Ok(variables)
    }
}

/// A stopped program, seen from one frame.
pub(in crate::debug) struct View<'v, 's, 'a> {
    pub debugger: &'v Debugger<'s, 'a>,
    pub info: &'v SourceInfo<'a>,
    pub activation: Activation<'v>,
    /// Without one, only global variables are seen.
    pub frame: Option<&'v Frame>,
}

impl View<'_, '_, '_> {
    pub(super) fn register(&self, reg: Reg) -> u128 {
        self.activation.registers[reg.index()]
    }

    /// The parameters, or else the local variables from the innermost block out, as names and text.
    /// With `is_brief`, a struct or an array is shown as `...`.
    pub fn list(&self, parameters: bool, is_brief: bool) -> Result<Vec<(String, String)>> {
        let mut all = Vec::new();
        for &scope in self.frame.iter().flat_map(|frame| frame.scopes.iter().rev()) {
            for (name, tag, entry) in self.info.variables(scope)? {
                let is_made_up = !parameters && self.info.find(entry, DW_AT_artificial)?.is_some();
                if (tag == DW_TAG_formal_parameter) == parameters && !is_made_up {
                    let text = self.variable(entry).and_then(|value| self.show(&value, is_brief));
                    all.push((name, text.unwrap_or_else(|error| format!("<{error}>"))));
                }
            }
        }
        Ok(all)
    }

    /// The variable that `name` means here: a local one, a member of `this`, or a global one.
    pub(super) fn lookup(&self, name: &str) -> Result<Option<Value>> {
        if let Some(entry) = self.local(name)? {
            return self.variable(entry).map(Some);
        }
        if let Some(this) = self.local("this")? {
            let this = self.variable(this)?;
            // If `this` is optimized out, so are its members, but other names are still found.
            let object = match (self.dereference(&this), &this.ty) {
                (Err(_), Type::Pointer { to, .. }) => {
                    Value { ty: self.pointee(to)?, contents: Contents::Bytes(vec![None]) }
                }
                (object, _) => object.unwrap_or_else(|_| this.clone()),
            };
            if let Some(member) = self.member(&object, name, 0)? {
                return Ok(Some(member));
            }
        }
        self.global(name)?.map(|entry| self.variable(entry)).transpose()
    }

    fn local(&self, name: &str) -> Result<Option<Entry>> {
        for &scope in self.frame.iter().flat_map(|frame| frame.scopes.iter().rev()) {
            if let Some(found) = self.info.variables(scope)?.iter().rfind(|it| it.0 == name) {
                return Ok(Some(found.2));
            }
        }
        Ok(None)
    }

    /// Among several, it takes the one in the innermost namespace of the function, and then the one of
    /// the function's own file, or else the one that other files see.
    fn global(&self, name: &str) -> Result<Option<Entry>> {
        let info = self.info;
        let function = self.frame.map(|frame| info.function_name(frame)).transpose()?;
        let mut candidates = Vec::new();
        for &entry in &info.globals {
            let full = info.full_name(entry)?;
            let prefix = full.strip_suffix(name).filter(|it| it.is_empty() || it.ends_with("::"));
            let Some(prefix) = prefix else { continue };
            let is_around = function.as_deref().unwrap_or("").starts_with(prefix);
            let is_own = self.frame.is_some_and(|frame| frame.called.unit == entry.unit);
            let is_external = info.find(entry, DW_AT_external)?.is_some();
            let is_placed = info.own(entry, DW_AT_location)?.is_some();
            let rank = (is_around.then_some(prefix.len()), is_own, is_external, is_placed);
            candidates.push((rank, full, entry));
        }
        candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.0));
        match &candidates[..] {
            // The copies of an inline variable are one variable.
            [first, second, ..] if first.0 == second.0 && (first.1 != second.1 || !first.0.2) => {
                refuse!("several files or namespaces have a `{name}`")
            }
            all => Ok(all.first().map(|candidate| candidate.2)),
        }
    }
}
