//! The second pass over the text: reading the entities of the outline, each kind after those that
//! it may refer to.

use memchr::memmem::Finder;

use super::cursor::{Cursor, Ident, is_word_byte};
use super::outline::{Entity, Group, Kind, outline};
use super::{Index, NamedType, Parser, types};
use crate::{
    Comdat, ComdatKind, DataLayout, Function, FunctionType, Global, GlobalId, GlobalKind, Module,
    Result, Type, support,
};

/// Fills an empty module from `text`.
pub(in crate::read) fn read_module(module: &mut Module, text: &[u8]) -> Result<Index> {
    let mut reader = Reader { module, index: Index::default() };
    reader.index.numbered_globals.reset(text.len());
    reader.index.attr_groups.reset(text.len());
    reader.index.metadata.reset(text.len());
    let entities = outline(text, &mut reader.index)?;
    entities.iter().try_for_each(|entity| reader.declare(entity))?;
    types::define_named(reader.module, &mut reader.index, text, &entities)?;
    let names = reader.name_globals(&entities)?;
    reader.find_block_addresses(text, &entities)?;
    for (entity, name) in entities.iter().filter(|entity| is_global(entity)).zip(names) {
        let mut global = reader.parse(entity, |parser| parser.global_entity(entity, name))?;
        global.line = entity.start.line;
        reader.module.push_named(global);
    }
    reader.declare_intrinsics(text, &entities)?;
    entities.iter().try_for_each(|entity| reader.named_metadata(entity))?;
    Ok(reader.index)
}

fn is_global(entity: &Entity<'_>) -> bool {
    matches!(entity.kind, Kind::Data(_) | Kind::Function { .. })
}

fn body_of(entity: &Entity<'_>) -> Option<Group> {
    if let Kind::Function { body, .. } = entity.kind { body } else { None }
}

impl Entity<'_> {
    /// Checks that reading the entity has brought `cursor` exactly to the next one.
    pub(super) fn check_end(&self, cursor: &Cursor<'_>) -> Result<()> {
        match cursor.pos.cmp(&self.end) {
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Less => Err(cursor.expected("a definition or a declaration")),
            std::cmp::Ordering::Greater => Err(self.start.error("the definition is incomplete")),
        }
    }

    fn defined_twice(&self, sigil: char, name: &Ident<'_>) -> Result<()> {
        Err(self.start.error(format_args!("`{sigil}{name}` is defined twice")))
    }
}

struct Reader<'m> {
    module: &'m mut Module,
    index: Index,
}

impl Reader<'_> {
    /// Reads a whole entity with `rule`.
    fn parse<T>(
        &self,
        entity: &Entity<'_>,
        rule: impl FnOnce(&mut Parser<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut parser = Parser::new(self.module, &self.index, entity.start);
        let value = rule(&mut parser)?;
        entity.check_end(&parser).map(|()| value)
    }

    /// Reads the entities that refer to nothing, and notes the names of types.
    fn declare(&mut self, entity: &Entity<'_>) -> Result<()> {
        match &entity.kind {
            Kind::Header => self.header(entity),
            Kind::Comdat(name) => self.comdat(entity, name),
            Kind::Attributes => {
                let (number, attrs) = self.parse(entity, |parser| parser.attribute_group())?;
                self.index.attr_groups.insert(number, self.module.intern_attrs(attrs));
                Ok(())
            }
            Kind::Type(name) => {
                let named = NamedType { definition: entity.value, ty: None };
                match self.index.types.insert(types::key(name).into(), named) {
                    Some(_) => entity.defined_twice('%', name),
                    None => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn header(&mut self, entity: &Entity<'_>) -> Result<()> {
        let mut cursor = entity.start;
        if cursor.eat_word("module") {
            cursor.expect_word("asm")?;
            self.module.asm.extend_from_slice(&cursor.string()?);
            self.module.asm.push(b'\n');
        } else if cursor.word() == b"source_filename" {
            cursor.expect(b'=')?;
            self.module.source_filename = cursor.string()?.into_owned();
        } else if cursor.eat_word("triple") {
            cursor.expect(b'=')?;
            self.module.triple = cursor.unicode_string()?;
        } else {
            cursor.expect_word("datalayout")?;
            cursor.expect(b'=')?;
            let start = cursor.pos;
            let layout = DataLayout::parse(&cursor.unicode_string()?);
            self.module.set_data_layout(cursor.placed(start, layout)?);
        }
        entity.check_end(&cursor)
    }

    fn comdat(&mut self, entity: &Entity<'_>, ident: &Ident<'_>) -> Result<()> {
        let mut cursor = Cursor { pos: entity.value, ..entity.start };
        cursor.expect_word("comdat")?;
        let kind = cursor.keyword("a kind of comdat, such as `any`", ComdatKind::from_name)?;
        let name: Box<[u8]> = match ident {
            Ident::Text(text) => (**text).into(),
            Ident::Number(number) => number.to_string().as_bytes().into(),
        };
        let id = self.module.add_comdat(Comdat { name: name.clone(), kind });
        match self.index.comdats.insert(name, id) {
            Some(_) => entity.defined_twice('$', ident),
            None => entity.check_end(&cursor),
        }
    }

    /// Gives every global its id, and returns their names in that order.
    fn name_globals(&mut self, entities: &[Entity<'_>]) -> Result<Vec<Box<[u8]>>> {
        let mut names: Vec<Box<[u8]>> = Vec::new();
        self.module.names.reserve(entities.len());
        for entity in entities.iter().filter(|entity| is_global(entity)) {
            let (Kind::Data(ident) | Kind::Function { name: Some(ident), .. }) = &entity.kind
            else {
                return Err(entity.start.error("the function has no name that starts with `@`"));
            };
            let id = GlobalId::from_index(names.len());
            let (name, earlier): (&[u8], _) = match ident {
                Ident::Text(text) if text.is_empty() => (text, None),
                Ident::Text(text) => (text, self.module.names.insert((**text).into(), id)),
                &Ident::Number(number) => (&[], self.index.numbered_globals.insert(number, id)),
            };
            if earlier.is_some() {
                entity.defined_twice('@', ident)?;
            }
            names.push(name.into());
        }
        for (index, name) in names.iter_mut().enumerate().filter(|(_, name)| name.is_empty()) {
            *name = self.module.fresh_name();
            self.module.names.insert(name.clone(), GlobalId::from_index(index));
        }
        Ok(names)
    }

    /// Numbers the labels whose address is taken. A body must know of those that others name.
    fn find_block_addresses(&mut self, text: &[u8], entities: &[Entity<'_>]) -> Result<()> {
        const KEYWORD: &str = "blockaddress";
        let globals = entities.iter().filter(|entity| is_global(entity));
        let has_body: Vec<bool> = globals.map(|entity| body_of(entity).is_some()).collect();
        let mut cursor = Cursor::new(text, 0);
        for start in Finder::new(KEYWORD).find_iter(text) {
            let is_in_name =
                text[..start].last().is_some_and(|&it| is_word_byte(it) || b"@%!".contains(&it));
            let is_code = !is_in_name && cursor.seek(start)?;
            let mut parser = Parser::new(self.module, &self.index, cursor);
            if is_code && parser.eat_word(KEYWORD) && parser.peek() == b'(' {
                let (function, label) = parser.block_address_operands()?;
                if has_body[function.index()] {
                    let label = label.into_owned();
                    self.index.labels.entry(function).or_default().entry(label).or_insert(start);
                }
            }
        }
        Ok(())
    }

    /// Declares the intrinsics that bodies call without a declaration, as taking any arguments.
    fn declare_intrinsics(&mut self, text: &[u8], entities: &[Entity<'_>]) -> Result<()> {
        let finder = Finder::new("@llvm.");
        for body in entities.iter().filter_map(body_of) {
            for start in finder.find_iter(&text[body.open..body.end]) {
                let name = Cursor::new(text, body.open + start + 1).peek_word();
                // No intrinsic has a `$` in its name, and such a name would be printed in quotes.
                if self.module.find(name).is_none() && !name.contains(&b'$') {
                    let any =
                        FunctionType { result: Type::VOID, params: [].into(), variadic: true };
                    let kind = GlobalKind::Function(Box::new(Function::new([].into())));
                    let ty = self.module.types().signature(any);
                    self.module.add_global(Global::new(name, ty, kind))?;
                }
            }
        }
        Ok(())
    }

    fn named_metadata(&mut self, entity: &Entity<'_>) -> Result<()> {
        let Kind::NamedMetadata(name) = entity.kind else { return Ok(()) };
        let nodes = self.parse(entity, |parser| {
            parser.pos = entity.value;
            parser.node_list()
        })?;
        let allowed = support::check(support::Kind::NamedMetadata, name);
        entity.start.placed(entity.start.pos, allowed)?;
        for node in nodes {
            let parser = Parser::new(self.module, &self.index, entity.start);
            match name {
                b"llvm.module.flags" => {
                    let flag = parser.at_node(node).module_flag()?;
                    self.module.flags.extend(flag);
                }
                b"llvm.ident"
                | b"llvm.commandline"
                | b"llvm.dependent-libraries"
                | b"llvm.linker.options" => {
                    let strings = parser.at_node(node).metadata_strings()?;
                    self.module.add_named_strings(name, strings);
                }
                b"llvm.dbg.cu" => self.module.compile_units.push(node),
                _ => {}
            }
        }
        Ok(())
    }
}
