//! Holds a module to the [support table](dagsmith_ir::support): whatever it asks for that the target
//! does not do is an error here, before any code is made.
//!
//! The checks read the module and not its source, so they treat text, bitcode and built modules alike.
//! Nearly all are made once for the module, or once for each set of attributes. A body is searched
//! only if the module has given a sign that it may hold something: an address space, or an attribute
//! that changes calls.

use dagsmith_desc::{Machine, Target};
use dagsmith_ir::support::{Kind, Row, Scope, Table};
use dagsmith_ir::{
    AttrSet, Body, DataLayout, Error, FlagValue, Global, Module, Result, Type, TypeKind, Value,
    bail,
};
use rustc_hash::FxHashSet;

/// The table of one module's target, and what checking the module has left for its bodies.
pub(crate) struct Support {
    target: &'static Target,
    table: Table,
    /// No set of attributes with an id below this forbids a call.
    plain_sets: usize,
    /// Whether a set that the module had at first does.
    forbids_calls: bool,
}

impl Support {
    /// Checks `module`, except for its bodies, and for the triple and the features that chose `machine`.
    pub fn check_module(module: &Module, machine: &Machine) -> Result<Support> {
        let target = machine.target();
        let table = target.support();
        let forbids_calls = module.attr_sets().any(|attrs| check_call(&table, attrs).is_err());
        let support =
            Support { target, table, plain_sets: module.attr_sets().len(), forbids_calls };
        support.check_layout(module)?;
        support.check_definitions(module)?;
        support.check_flags(module)?;
        check_stack_alignment(module, machine)?;
        support.check_globals(module, machine)?;
        Ok(support)
    }

    fn check_layout(&self, module: &Module) -> Result<()> {
        for item in module.data_layout().as_str().split('-') {
            let letters = item.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(item.len());
            let (name, value) = item.split_at(letters);
            let view = self.target.hooks.memories.view_of_code();
            if name != "P" || view.is_none_or(|space| value != space.number.to_string()) {
                self.table.check(Kind::LayoutItem, name, value)?;
            }
            if name == "p"
                && let ["" | "0", size, _, _, index] = value.split(':').collect::<Vec<_>>()[..]
                && size != index
            {
                bail!(
                    "the data layout's item `{item}` is not supported: its index is not as wide as its pointer"
                );
            }
        }
        Ok(())
    }

    fn check_flags(&self, module: &Module) -> Result<()> {
        module.flags.iter().try_for_each(|flag| {
            let value = match &flag.value {
                FlagValue::Int(number) => number.to_string(),
                FlagValue::String(text) => text.clone(),
                FlagValue::Strings(texts) => texts.join(","),
            };
            self.table.check(Kind::ModuleFlag, &flag.key, &value)
        })
    }

    fn check_definitions(&self, module: &Module) -> Result<()> {
        let mut seen = FxHashSet::default();
        for id in module.definitions().filter(|&id| seen.insert(module.function(id).attrs)) {
            let global = module.global(id);
            self.check_attributes(module.attrs(module.function(id).attrs))
                .map_err(|error| error.at_line(global.line).in_function(global.name()))?;
        }
        Ok(())
    }

    fn check_attributes(&self, attrs: &AttrSet) -> Result<()> {
        for keyword in attrs.flags.keywords() {
            self.table.check(Kind::FunctionAttribute, keyword, "")?;
        }
        for (key, value) in attrs.strings() {
            self.table.check(Kind::StringAttribute, key, value)?;
        }
        Ok(())
    }

    fn check_globals(&self, module: &Module, machine: &Machine) -> Result<()> {
        let emulates_tls = emulates_tls(&machine.options().triple);
        let mut seen = FxHashSet::default();
        let mut check = |global: &Global| {
            if emulates_tls && global.thread_local.is_some() {
                let message = "emulated thread-local storage is not supported";
                let note = "this system lacks the native kind, which Android has from `android29`";
                return Err(Error::new(message).with_note(note));
            }
            if global.address_space != 0 {
                self.check_space(module, global.address_space)?;
            }
            // What is only declared matters where a body uses it.
            if !global.is_declaration() && !global.is_reserved() {
                self.check_type(module, global.value_type, &mut seen)?;
            }
            Ok(())
        };
        for (_, global) in module.globals() {
            if module.types().may_have_address_spaces()
                || module.is_built()
                || global.address_space != 0
                || global.thread_local.is_some()
            {
                check(global).map_err(|error| {
                    error.at_line(global.line).with_note(format!("in `@{}`", global.display_name()))
                })?;
            }
        }
        Ok(())
    }

    /// Checks the calls and the types of a body that has just been read.
    #[inline]
    pub fn check_body(&self, module: &Module, body: &Body) -> Result<()> {
        let has_new_set = body.call_attrs().any(|id| id.index() >= self.plain_sets);
        let has_spaces = module.types().may_have_address_spaces() || module.is_built();
        if self.forbids_calls || has_new_set || has_spaces {
            let name = module.global(body.function()).name();
            return self.search(module, body).map_err(|error| error.in_function(name));
        }
        Ok(())
    }

    #[cold]
    fn search(&self, module: &Module, body: &Body) -> Result<()> {
        let mut seen = FxHashSet::default();
        let mut check = |inst: Value| {
            for &value in body.operands(inst).iter().chain([&inst]) {
                self.check_type(module, body.ty(value), &mut seen)?;
            }
            let Some(call) = body.call(inst) else { return Ok(()) };
            let callee = call.direct.and_then(|id| module.global(id).function());
            let mut sets = callee.map(|callee| callee.attrs).into_iter().chain([call.info.attrs]);
            sets.try_for_each(|id| check_call(&self.table, module.attrs(id)))
        };
        body.all_insts().try_for_each(|inst| check(inst).map_err(|error| error.at_inst(body, inst)))
    }

    /// Checks each pointer in `ty`. `seen` has the compound types that were checked before.
    fn check_type(&self, module: &Module, ty: Type, seen: &mut FxHashSet<Type>) -> Result<()> {
        match module.types().kind(ty) {
            TypeKind::Pointer(0) | TypeKind::Int(_) | TypeKind::Float(_) => Ok(()),
            TypeKind::Pointer(space) => self.check_space(module, space),
            _ if !seen.insert(ty) => Ok(()),
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                self.check_type(module, element, seen)
            }
            TypeKind::Struct(structure) => {
                structure.fields.iter().try_for_each(|&field| self.check_type(module, field, seen))
            }
            TypeKind::Function(function) => {
                let mut parts = function.params.iter().chain([&function.result]);
                parts.try_for_each(|&part| self.check_type(module, part, seen))
            }
            _ => Ok(()),
        }
    }

    fn check_space(&self, module: &Module, space: u32) -> Result<()> {
        let layout = module.data_layout();
        let bits = layout.pointer_bits_in(space);
        let why = if self.target.hooks.memories.space(space).is_some() {
            let own = DataLayout::parse(self.target.data_layout)?.pointer_bits_in(space);
            if bits == own {
                return Ok(());
            }
            format!("its pointers have {bits} bits, and on {} they have {own}", self.target.name)
        } else if bits != layout.pointer_bits() {
            format!(
                "its pointers have {bits} bits, and {} has pointers of one width only",
                self.target.name
            )
        } else if self.target.hooks.lowering.address_space(space).is_none() {
            format!("{} does not say how to reach that memory", self.target.name)
        } else {
            return Ok(());
        };
        Err(Error::new(format!("the address space {space} is not supported")).with_note(why))
    }
}

/// Fails if a call, or its callee, may not have `attrs`.
fn check_call(table: &Table, attrs: &AttrSet) -> Result<()> {
    for (key, value) in attrs.strings() {
        let row = table.refusing(Kind::StringAttribute, key, value);
        if let Some(row) = row.filter(|row| row.scope == Scope::Calls) {
            return Err(row.refusal(key));
        }
    }
    Ok(())
}

/// Fails if `triple` names a system, an ABI or an object format that is refused.
pub(crate) fn check_triple(table: &Table, triple: &str) -> Result<()> {
    for part in triple.split('-').skip(1) {
        let is_listed = table.find(Kind::TriplePart, part, "").is_some();
        let name = if is_listed { part } else { split_version(part).0 };
        let allowed = table.check(Kind::TriplePart, name, "");
        allowed.map_err(|error| error.with_note(format!("the triple is {triple}")))?;
    }
    Ok(())
}

/// `android` and `29.1`, from `android29.1`.
fn split_version(part: &str) -> (&str, &str) {
    part.split_at(part.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').len())
}

/// Whether the system's loader lacks thread-local storage, so that a library must emulate it.
fn emulates_tls(triple: &str) -> bool {
    const FIRST_ANDROID_WITH_TLS: u32 = 29;
    triple.split('-').map(split_version).any(|(name, version)| {
        let major = version.split('.').next().and_then(|major| major.parse().ok());
        let is_old_android =
            name.starts_with("android") && major.unwrap_or(0) < FIRST_ANDROID_WITH_TLS;
        is_old_android || matches!(name, "ohos" | "liteos")
    })
}

/// Fails if a feature that is refused is still in force at the end of `words`, such as `+a`, `-b`.
/// `attrs` are those of the function that has them, if any.
pub(crate) fn check_features(
    target: &Target,
    table: &Table,
    words: &[&str],
    attrs: &AttrSet,
) -> Result<()> {
    let conditional = table.conditional_rows().iter().copied();
    let conditional: Vec<_> = conditional.filter(|row| applies(row, attrs)).collect();
    let mut decided = FxHashSet::default();
    for &word in words.iter().rev() {
        let name = word.trim_start_matches(['+', '-']);
        if !decided.insert(name) {
            continue;
        }
        let with_attribute =
            || conditional.iter().copied().find(|row| row.names().any(|it| it == word));
        // An extension of the target may have declared what its base refuses.
        let row = table.refusing(Kind::Feature, word, "");
        let row = row.filter(|_| target.features().all(|feature| feature.name != name));
        if let Some(row) = row.or_else(with_attribute) {
            return Err(row.refusal(word));
        }
    }
    Ok(())
}

/// Whether `attrs` have the attribute that a conditional row is about.
pub(crate) fn applies(row: &Row, attrs: &AttrSet) -> bool {
    matches!(row.scope, Scope::With(attribute) if attrs.string(attribute).is_some())
}

/// A target's table allows the alignment of its usual ABIs, but another may keep less.
fn check_stack_alignment(module: &Module, machine: &Machine) -> Result<()> {
    let kept = machine.abi().c.stack_align;
    match module.flag("override-stack-alignment") {
        Some(&FlagValue::Int(asked)) if asked > kept.into() => bail!(
            "the module asks for a stack aligned to {asked} bytes, and the ABI `{}` keeps {kept}",
            machine.abi().names[0]
        ),
        _ => Ok(()),
    }
}
