//! Resolves the symbols that are set to others, and the sizes of all.

use dagsmith_desc::SymbolId;
use dagsmith_ir::{Error, Result};

use super::ObjectWriter;
use crate::binary::{AliasKind, Definition, Location, Symbol};
use crate::symbol::{Name, Value};

impl ObjectWriter<'_> {
    /// Makes each alias a label of its own, and each size a number.
    pub(super) fn resolve_symbols(&mut self) -> Result<()> {
        self.resolve_weak_references();
        for index in 0..self.all.symbols.len() {
            let symbol = &self.all.symbols[index];
            if let Some(size) = &symbol.size {
                // The linker corrects a size when it shortens the code.
                let size =
                    self.reduce(**size, false).ok().filter(|size| size.as_number().is_some());
                let unknown = || {
                    Error::new(format!("the size of `{}` is not a number", symbol.display_name()))
                        .at_line(symbol.line)
                };
                self.all.symbols[index].size = Some(Box::new(size.ok_or_else(unknown)?));
            }
        }
        for index in 0..self.all.symbols.len() {
            let symbol = &self.all.symbols[index];
            if matches!(symbol.definition, Definition::Equal(_) | Definition::BinaryExpr(_)) {
                let value = self
                    .reduce(SymbolId(index as u32).into(), true)
                    .map_err(|error| error.at_line(symbol.line))?;
                self.resolve_alias(index, value)?;
            }
        }
        Ok(())
    }

    fn resolve_alias(&mut self, index: usize, value: Value) -> Result<()> {
        let target = value
            .plus
            .filter(|_| value.minus.is_none())
            .map(|plus| self.all.symbols[plus.index()].clone());
        let symbol = &mut self.all.symbols[index];
        // `@@@` is the default version of what is defined, and a plain one of what is not.
        if let (Some(plain), Name::Text(name)) = (&target, &symbol.name)
            && let Some(at) = memchr::memmem::find(name, b"@@@")
        {
            let kept = if plain.is_defined() { 2 } else { 1 };
            symbol.name = Name::text([&name[..at + kept], &name[at + 3..]].concat());
        }
        let replaced = value.plus.filter(|_| symbol.alias == Some(AliasKind::Replacement));
        // A name with a version is as visible as the plain one, and replaces one that is not defined.
        if let (Some(plain), Some(id), None) = (&target, value.plus, symbol.binding)
            && symbol.name_bytes().is_some_and(|name| name.contains(&b'@'))
        {
            symbol.binding = plain.binding;
            symbol.visibility = plain.visibility;
            if !plain.is_defined() {
                symbol.definition = Definition::None;
                let plain = &mut self.all.symbols[id.index()];
                plain.definition = Definition::Equal(SymbolId(index as u32).into());
                plain.binding = None;
                return Ok(());
            }
        }
        if let Some(Symbol { definition: Definition::At(at), kind, size, .. }) = target {
            symbol.definition = Definition::At(Location {
                offset: at.offset.wrapping_add_signed(value.addend),
                ..at
            });
            symbol.kind = if symbol.kind == 0 { kind } else { symbol.kind };
            symbol.size = symbol.size.take().or(size);
            if let Some(plain) = replaced {
                let alias = Definition::Equal(SymbolId(index as u32).into());
                self.all.symbols[plain.index()] = Symbol::new(Name::NONE, alias, 0);
            }
        } else if value.as_number().is_none() && symbol.binding == Some(object::elf::STB_GLOBAL) {
            let message = format!(
                "`{}` is global, so it must be a number or an address in this file",
                symbol.display_name()
            );
            return Err(Error::new(message).at_line(symbol.line));
        } else {
            symbol.definition = Definition::Equal(value);
        }
        Ok(())
    }

    /// Makes weak each undefined symbol that is used, but only through `.weakref`.
    fn resolve_weak_references(&mut self) {
        let symbols = &mut self.all.symbols;
        if symbols.iter().all(|symbol| symbol.alias != Some(AliasKind::WeakReference)) {
            return;
        }
        let mut is_used = vec![false; symbols.len()];
        let fixups = self.all.sections.iter().flat_map(|section| &section.fixups);
        for symbol in fixups.filter_map(|fixup| fixup.value.plus) {
            is_used[symbol.index()] = true;
        }
        for index in 0..symbols.len() {
            let alias = &mut symbols[index];
            if let (Some(AliasKind::WeakReference), Definition::Equal(value)) =
                (alias.alias, &alias.definition)
                && let Some(target) = value.plus
            {
                alias.name = Name::NONE;
                alias.binding = None;
                let own = &mut symbols[target.index()];
                if is_used[index] && !is_used[target.index()] && !own.is_defined() {
                    own.binding.get_or_insert(object::elf::STB_WEAK);
                }
            }
        }
    }
}
