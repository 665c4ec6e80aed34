//! Variables, aliases, ifuncs and the headers of functions in the text form.

use super::cursor::Ident;
use super::outline::{Entity, Group, Kind};
use super::{Parser, Span};
use crate::module::BodySource;
use crate::types::checked;
use crate::{
    Function, FunctionType, Global, GlobalKind, Linkage, MetaId, ParamAttrs, Result, TlsModel,
    Type, UnnamedAddr, Variable, Visibility, support,
};

/// A parameter in a function's header.
pub(super) struct Param<'a> {
    pub ty: Type,
    pub attrs: ParamAttrs,
    pub name: Option<Ident<'a>>,
    /// The offset of the name.
    pub pos: usize,
}

impl<'a> Parser<'a> {
    /// Reads a function, a variable, an alias or an ifunc.
    pub(super) fn global_entity(&mut self, entity: &Entity<'_>, name: Box<[u8]>) -> Result<Global> {
        let mut global = Global::new("", Type::VOID, GlobalKind::Variable(Variable::default()));
        global.name = name;
        if let Kind::Function { defines, body, .. } = entity.kind {
            self.word();
            let mut function = self.function_header(&mut global, entity.end, defines)?;
            if let BodySource::Text(span) = &mut function.body {
                self.locate_body(span, body)?;
            }
            global.kind = GlobalKind::Function(Box::new(function));
        } else {
            self.pos = entity.value;
            self.data(&mut global)?;
        }
        Ok(global)
    }

    /// Reads the words that may open any global. Returns the linkage, if one was written.
    fn qualifiers(&mut self, global: &mut Global) -> Result<Option<Linkage>> {
        let linkage = self.eat_keyword(Linkage::from_name);
        global.linkage = linkage.unwrap_or(Linkage::External);
        loop {
            if let Some(visibility) = self.eat_keyword(Visibility::from_name) {
                global.visibility = visibility;
            } else if self.eat_word("dso_local") {
                global.dso_local = true;
            } else if self.eat_word("thread_local") {
                let model = |it: &mut Self| it.keyword("a thread-local model", TlsModel::from_name);
                let named = (self.peek() == b'(').then(|| self.parenthesized(model)).transpose()?;
                global.thread_local = Some(named.unwrap_or(TlsModel::GeneralDynamic));
            } else if !(self.address_qualifier(global)?
                || ["dso_preemptable", "dllimport", "dllexport"].iter().any(|it| self.eat_word(it)))
            {
                return Ok(linkage);
            }
        }
    }

    /// Reads a word about the global's address, if one comes next.
    fn address_qualifier(&mut self, global: &mut Global) -> Result<bool> {
        if self.eat_word("unnamed_addr") {
            global.unnamed_addr = UnnamedAddr::Global;
        } else if self.eat_word("local_unnamed_addr") {
            global.unnamed_addr = UnnamedAddr::Local;
        } else if let Some(space) = self.address_space()? {
            global.address_space = space;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Reads a property that both functions and variables may have, if one comes next.
    fn placement(&mut self, global: &mut Global) -> Result<bool> {
        let start = self.pos;
        if self.eat_word("section") {
            global.section = Some(self.string()?).filter(|it| !it.is_empty()).map(Into::into);
        } else if self.eat_word("align") {
            global.align = Some(self.alignment()?);
        } else if self.eat_word("partition") {
            if !self.string()?.is_empty() {
                self.check_property(start, b"partition")?;
            }
        } else if self.eat_word("comdat") {
            let named = |it: &mut Self| it.expect(b'$').and_then(|()| it.name());
            let own = (self.peek() == b'(').then(|| self.parenthesized(named)).transpose()?;
            let name = own.as_deref().unwrap_or(global.name());
            let Some(&comdat) = self.index.comdats.get(name) else {
                let name = String::from_utf8_lossy(name);
                return Err(self.error_at(start, format_args!("`${name}` is not defined")));
            };
            global.comdat = Some(comdat);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn data(&mut self, global: &mut Global) -> Result<()> {
        let linkage = self.qualifiers(global)?;
        let externally_initialized = self.eat_word("externally_initialized");
        let start = self.cursor;
        let keyword = self.word();
        if !matches!(keyword, b"global" | b"constant" | b"alias" | b"ifunc") {
            return Err(start.expected("`global`, `constant`, `alias` or `ifunc`"));
        }
        global.value_type = self.ty()?;
        global.kind = if matches!(keyword, b"alias" | b"ifunc") {
            self.expect(b',')?;
            let typed = super::types::is_type_word(self.peek_word()) || self.peek_word().is_empty();
            let target = if typed { self.typed_constant()? } else { self.expression(None)? };
            if keyword == b"alias" { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) }
        } else {
            let defined = !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
            let initializer = defined.then(|| self.constant(global.value_type)).transpose()?;
            let constant = keyword == b"constant";
            GlobalKind::Variable(Variable {
                initializer,
                constant,
                externally_initialized,
                ..Variable::default()
            })
        };
        while self.eat(b',') {
            if self.peek() == b'!' {
                self.variable_attachment(global)?;
            } else if !self.placement(global)? {
                self.skip_property()?;
            }
        }
        let attrs =
            Some(self.function_attrs(|_| false)?).filter(|&id| id != crate::AttrSetId::EMPTY);
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.attrs = attrs;
        }
        Ok(())
    }

    fn variable_attachment(&mut self, global: &mut Global) -> Result<()> {
        let start = self.pos;
        let (kind, node) = self.attachment()?;
        self.placed(start, support::check(support::Kind::Metadata, kind))?;
        match (kind, &mut global.kind) {
            (b"associated", GlobalKind::Variable(variable)) => {
                let constants = self.at_node(node).metadata_constants()?;
                let target = constants.first().and_then(|it| self.module.global_offset(it));
                variable.associated = target.map(|(id, _)| id);
            }
            (b"dbg", GlobalKind::Variable(_)) => global.debug.push(self.global_variable(node)?),
            (b"exclude", GlobalKind::Variable(variable)) => variable.excluded = true,
            _ => {}
        }
        Ok(())
    }

    fn function_attachment(&mut self) -> Result<(&'a [u8], MetaId)> {
        let start = self.pos;
        let (kind, node) = self.attachment()?;
        self.placed(start, support::check_function_attachment(kind)).map(|()| (kind, node))
    }

    fn check_property(&self, start: usize, keyword: &[u8]) -> Result<()> {
        self.placed(start, support::check(support::Kind::GlobalProperty, keyword))
    }

    /// Skips a property that does not affect code, such as `no_sanitize_address`.
    fn skip_property(&mut self) -> Result<()> {
        if !self.peek().is_ascii_lowercase() {
            return Err(self.expected("a property such as `align`"));
        }
        self.check_skippable()?;
        let start = self.pos;
        let keyword = self.word();
        if keyword == b"code_model" {
            let model = self.unicode_string()?;
            return self.placed(start, support::check_code_model(&model));
        }
        self.check_property(start, keyword)?;
        match self.peek() {
            b'"' => self.raw_string().map(drop),
            b'(' => self.skip_group(),
            _ => Ok(()),
        }
    }

    /// Reads a parameter, or `...`, for which it returns `None`.
    #[inline]
    pub(super) fn param(&mut self) -> Result<Option<Param<'a>>> {
        if self.ellipsis()? {
            return Ok(None);
        }
        self.pointee = None;
        let ty = self.ty()?;
        let attrs = self.param_attrs()?;
        let pos = self.pos;
        let name = (self.peek() == b'%').then(|| self.ident(b'%')).transpose()?;
        Ok(Some(Param { ty, attrs, name, pos }))
    }

    /// Reads from after `define` or `declare` up to the body, or to the offset `end`.
    fn function_header(
        &mut self,
        global: &mut Global,
        end: usize,
        defines: bool,
    ) -> Result<Function> {
        while self.peek() == b'!' {
            self.function_attachment()?;
        }
        self.qualifiers(global)?;
        let conv = self.calling_convention()?;
        let result_attrs = self.param_attrs()?;
        let start = self.pos;
        let result = self.ty()?;
        self.ident(b'@')?;
        let span = Span { params: self.pos as u32, open: 0, line: 0, end: 0, func_sanitize: None };
        let mut types = Vec::new();
        let mut attrs = Vec::new();
        let mut variadic = false;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let param = parser.param()?;
            variadic = param.is_none();
            types.extend(param.as_ref().map(|param| param.ty));
            attrs.extend(param.map(|param| param.attrs));
            Ok(())
        })?;
        let description = FunctionType { result, params: types.into(), variadic };
        global.value_type =
            self.placed(start, checked::function(self.module.types(), description))?;
        let body = if defines { BodySource::Text(span) } else { BodySource::None };
        let mut function =
            Function { conv, result: result_attrs, body, ..Function::new(attrs.into()) };
        while self.address_qualifier(global)? {}
        function.attrs =
            self.function_attrs(|parser| parser.pos < end && parser.at_header_attr())?;
        while self.pos < end
            && (self.placement(global)? || self.function_property(&mut function)?)
        {}
        Ok(function)
    }

    fn at_header_attr(&self) -> bool {
        match self.peek_word() {
            b"section" | b"align" | b"partition" | b"comdat" => false,
            b"gc" | b"prefix" | b"prologue" | b"personality" => false,
            // An unknown word that opens a line is more likely a misspelt `define`.
            word => !self.at_line_start() || crate::FnFlags::from_keyword(word).is_some(),
        }
    }

    /// Reads a property that only functions have, if one comes next.
    fn function_property(&mut self, function: &mut Function) -> Result<bool> {
        let start = self.pos;
        if self.peek() == b'!' {
            match (self.function_attachment()?, &mut function.body) {
                ((b"dbg", node), _) => function.subprogram = Some(node),
                ((b"func_sanitize", node), BodySource::Text(span)) => {
                    span.func_sanitize = Some(node)
                }
                _ => {}
            }
        } else if self.eat_word("personality") {
            let routine = self.typed_constant()?;
            let routine = self.module.personality(&routine);
            function.personality = self.placed(start, routine)?;
        } else if self.eat_word("prefix") {
            function.prefix = Some(self.typed_constant()?);
        } else if self.eat_word("prologue") {
            function.prologue = Some(self.typed_constant()?);
        } else if self.at_word("gc") || self.peek().is_ascii_lowercase() && !self.at_line_start() {
            self.skip_property()?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn locate_body(&mut self, span: &mut Span, last_group: Option<Group>) -> Result<()> {
        if self.peek() != b'{' {
            return Err(self.expected("the `{` of the function's body"));
        }
        span.open = self.pos as u32;
        span.line = self.line;
        match last_group.filter(|group| group.open == self.pos) {
            Some(group) => self.pos = group.end,
            None => self.skip_group()?,
        }
        span.end = self.pos as u32;
        Ok(())
    }
}
