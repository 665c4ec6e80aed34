//! The assembler's symbols: by the names that assembly text gives them, and as far as their values
//! are known before layout.

use dagsmith_desc::SymbolId;
use dagsmith_ir::{Error, Result};

use super::Assembler;
use super::fragment::FragmentKind;
use crate::binary::evaluate::Evaluator;
use crate::binary::{AliasKind, BinaryExpr, Definition, Symbol};
use crate::streamer::Streamer;
use crate::symbol::{Name, Value};

impl Assembler {
    /// The symbol that assembly means by `name`.
    pub fn named(&mut self, name: &str) -> SymbolId {
        self.find(name).unwrap_or_else(|| {
            let symbol = self.symbol(Name::text(name));
            self.bind(name, symbol);
            symbol
        })
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.named.get(name).copied()
    }

    /// Makes assembly mean `symbol` by `name`.
    pub fn bind(&mut self, name: &str, symbol: SymbolId) {
        self.named.insert(name.into(), symbol);
    }

    /// The names that stand for numbers.
    pub fn numbers(&self) -> impl Iterator<Item = (&str, i64)> {
        self.named
            .iter()
            .filter_map(|(name, &symbol)| Some((&**name, self.symbol_info(symbol).number()?)))
    }

    pub fn symbol_info(&self, symbol: SymbolId) -> &Symbol {
        &self.symbols[symbol.index()]
    }

    /// Gives the name of an equated symbol to a new one. Earlier uses keep the earlier value.
    pub fn reassign(&mut self, name: &str, old: SymbolId) -> SymbolId {
        let earlier = &mut self.symbols[old.index()];
        let nameless = Symbol::new(Name::NONE, earlier.definition.clone(), earlier.line);
        let heir = Symbol { definition: Definition::None, ..std::mem::replace(earlier, nameless) };
        self.symbols.push(heir);
        let symbol = SymbolId(self.symbols.len() as u32 - 1);
        self.bind(name, symbol);
        symbol
    }

    /// Sets `symbol` to `other`, with an effect on that one.
    pub fn alias(&mut self, symbol: SymbolId, other: SymbolId, kind: Option<AliasKind>) {
        self.equate(symbol, other.into());
        self.symbols[symbol.index()].alias = kind;
    }

    /// The result of an operation, or a symbol that stands for it until layout.
    pub fn combine(&mut self, expr: BinaryExpr) -> Result<Value> {
        let distance = |from: &Definition, to: &Definition| self.early_distance(from, to);
        Ok(Evaluator::new(&self.symbols, &distance).combine(expr)?.unwrap_or_else(|| {
            let symbol = self.new_label();
            self.define(symbol, Definition::BinaryExpr(Box::new(expr)));
            symbol.into()
        }))
    }

    /// The number that `value` is, if that is known before layout.
    pub fn early_number(&self, value: Value) -> Option<i64> {
        let distance = |from: &Definition, to: &Definition| self.early_distance(from, to);
        value
            .as_number()
            .or_else(|| Evaluator::new(&self.symbols, &distance).reduce(value).ok()?.as_number())
    }

    fn early_distance(&self, from: &Definition, to: &Definition) -> Option<i64> {
        /// Looking at more fragments than this for each difference would be quadratic.
        const MAX_FRAGMENTS: usize = 64;
        let (&Definition::BeforeLayout(from), &Definition::BeforeLayout(to)) = (from, to) else {
            return None;
        };
        let buffer = self
            .sections
            .get_index(from.section as usize)
            .filter(|_| from.section == to.section)?
            .1;
        let fragments = &buffer.fragments
            [from.fragments.min(to.fragments) as usize..from.fragments.max(to.fragments) as usize];
        let next = buffer.relaxable.partition_point(|at| at.bytes < from.bytes.min(to.bytes));
        if fragments.len() > MAX_FRAGMENTS
            || buffer.relaxable.get(next).is_some_and(|at| at.bytes < from.bytes.max(to.bytes))
        {
            return None;
        }
        let zeros = fragments.iter().map(|fragment| {
            matches!(fragment.kind, FragmentKind::Zeros).then_some(fragment.size as i64)
        });
        let zeros = zeros.sum::<Option<i64>>()?;
        Some(
            to.bytes as i64 - from.bytes as i64
                + if to.fragments < from.fragments { -zeros } else { zeros },
        )
    }

    pub(super) fn define(&mut self, symbol: SymbolId, definition: Definition) {
        let own = &mut self.symbols[symbol.index()];
        if own.is_defined() {
            let name = if let Name::Text(name) = &own.name { name } else { &b"this symbol"[..] };
            let message = format!("`{}` is defined twice", String::from_utf8_lossy(name));
            return self.fail(Error::new(message));
        }
        own.definition = definition;
    }
}
