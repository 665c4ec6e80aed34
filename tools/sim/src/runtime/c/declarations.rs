//! Parses types, and the declarations at file scope. Each declaration has one declarator.

use std::rc::Rc;

use super::parser::Parser;
use super::syntax::Name;
use super::types::{Signature, Type};
use super::{Definition, Entity, Object, Program, UnitId};

pub(super) struct Declarator {
    /// Empty in a type name.
    pub name: Name,
    pub ty: Type,
    /// The names of a function's parameters.
    pub parameters: Vec<Name>,
}

enum Declaration {
    Struct(Name, Vec<(Name, Type)>),
    Name(Name, Entity),
}

impl Program {
    pub(super) fn declare_all(&mut self, unit: UnitId) {
        let mut position = 0;
        while position < self.units[unit.0].tokens.len() {
            let mut parser = self.parser(unit, position);
            let declaration = parser.declaration();
            position = parser.position;
            match declaration {
                Declaration::Struct(tag, fields) => _ = self.structs.insert(tag, fields),
                Declaration::Name(name, entity) => {
                    if let Entity::Object(object) = &entity
                        && !object.is_inline
                        && !matches!(object.definition, Definition::External)
                    {
                        self.symbols.insert(object.symbol.clone(), object.clone());
                    }
                    self.units[unit.0].names.insert(name, entity);
                }
            }
        }
    }
}

impl Parser<'_> {
    /// One declaration. Each enumerator counts as one, since the next may use it.
    fn declaration(&mut self) -> Declaration {
        if self.accept("enum") && self.accept("{") || self.accept(",") {
            let name = self.take();
            self.expect("=");
            let value = self.expression().constant();
            if self.accept("}") {
                self.expect(";");
            }
            return Declaration::Name(name, Entity::Enumerator(value));
        }
        let is_typedef = self.accept("typedef");
        let is_extern = self.accept("extern");
        let is_static = self.accept("static");
        let is_inline = self.accept("inline");
        let is_const = self.peek() == "const";
        let base = self.specifiers().unwrap_or_else(|| self.fail("a type"));
        if let Type::Struct(tag) = &base
            && self.accept("{")
        {
            return Declaration::Struct(tag.clone(), self.fields());
        }
        let Declarator { name, ty, parameters } = self.declarator(base);
        if is_typedef {
            self.expect(";");
            return Declaration::Name(name, Entity::Type(ty));
        }
        let is_function = matches!(ty, Type::Function(_));
        let definition = if self.peek() == "{" {
            Definition::Function { parameters, body: self.skip_block() }
        } else if is_extern || is_function {
            self.expect(";");
            Definition::External
        } else {
            self.accept("=");
            Definition::Variable(self.optional_expression(";"))
        };
        let tag = &self.program.units[self.unit.0].instance.tag;
        let object = Object {
            symbol: if is_static { format!("__{tag}.{name}") } else { name.to_string() },
            is_inline: is_inline || is_static && is_const && matches!(ty, Type::Int { .. }),
            ty,
            unit: self.unit,
            definition,
        };
        Declaration::Name(name, Entity::Object(Rc::new(object)))
    }

    /// The members of a struct, from after its `{`.
    fn fields(&mut self) -> Vec<(Name, Type)> {
        let mut fields = Vec::new();
        while let Some(base) = self.specifiers() {
            let field = self.declarator(base);
            fields.push((field.name, field.ty));
            self.expect(";");
        }
        self.expect("}");
        self.expect(";");
        fields
    }

    /// Passes over a block, and gives the position of its `{`.
    fn skip_block(&mut self) -> usize {
        let start = self.position;
        let mut depth = 0;
        while depth > 0 || self.position == start {
            match self.peek().as_bytes() {
                [b'{'] => depth += 1,
                [b'}'] => depth -= 1,
                [] => self.fail("}"),
                _ => {}
            }
            self.position += 1;
        }
        start
    }

    /// The type that the next words name, if they name one.
    pub fn specifiers(&mut self) -> Option<Type> {
        let model = self.program.model;
        self.accept("const");
        if self.accept("struct") {
            return Some(Type::Struct(self.take()));
        }
        let is_signed = self.accept("signed");
        let is_unsigned = self.accept("unsigned");
        let signed = !is_unsigned;
        if self.accept("char") {
            return Some(Type::Int { bits: 8, signed: is_signed });
        }
        let bits = if self.accept("short") {
            16
        } else if self.accept("long") {
            if self.accept("long") { 64 } else { model.long }
        } else if self.accept("_BitInt") {
            self.parenthesised().constant() as u32
        } else if self.accept("int") || is_unsigned {
            model.int
        } else {
            let ty = match self.program.lookup(self.unit, self.peek()) {
                Some(Entity::Type(ty)) => ty,
                _ => Type::of_keyword(self.peek())?,
            };
            self.position += 1;
            return Some(ty);
        };
        Some(Type::Int { bits, signed })
    }

    pub fn type_name(&mut self) -> Type {
        let base = self.specifiers().unwrap_or_else(|| self.fail("a type"));
        self.declarator(base).ty
    }

    /// Stars, then a name or `(*name)`, then a length or parameters.
    pub fn declarator(&mut self, mut ty: Type) -> Declarator {
        while self.accept("*") {
            ty = ty.pointer();
        }
        let is_nested = self.accept("(") && self.accept("*");
        let is_named = self.peek().starts_with(|first: char| first.is_alphabetic() || first == '_');
        let name = if is_named { self.take() } else { "".into() };
        if is_nested {
            self.expect(")");
        }
        let mut parameters = Vec::new();
        if self.accept("[") {
            let length = self.optional_expression("]").map_or(0, |length| length.constant());
            ty = Type::Array(Rc::new(ty), length as u32);
        } else if self.accept("(") {
            let mut signature =
                Signature { result: ty, parameters: Vec::new(), is_variadic: false };
            while let Some(base) = self.specifiers() {
                let parameter = self.declarator(base);
                if parameter.ty != Type::Void {
                    signature.parameters.push(parameter.ty.decayed());
                    parameters.push(parameter.name);
                }
                self.accept(",");
            }
            signature.is_variadic = self.accept("...");
            self.expect(")");
            ty = Type::Function(Rc::new(signature));
        }
        Declarator { name, ty: if is_nested { ty.pointer() } else { ty }, parameters }
    }
}
