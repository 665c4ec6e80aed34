//! Translates expressions: names, places in memory, assignments and calls.

use std::rc::Rc;

use super::function::{Function, Place, Scope, Value};
use super::syntax::Expr;
use super::types::Type;
use super::{Definition, Entity, Object};

impl Function<'_> {
    pub fn value_as(&mut self, expression: &Expr, ty: &Type) -> Value {
        let value = self.value(expression);
        self.convert(value, ty)
    }

    pub fn value(&mut self, expression: &Expr) -> Value {
        match expression {
            Expr::Number(number) => self.literal(*number),
            Expr::String(bytes) => self.string(bytes),
            Expr::Name(_) if let Some(constant) = self.inline_object(expression) => {
                self.named_constant(&constant)
            }
            Expr::Unary(operator, x) if operator == "&" => self.address(x),
            Expr::Unary(operator, x) if operator == "-" || operator == "~" => {
                let x = self.value(x);
                match operator == "-" {
                    true => self.binary("-", self.literal(0), x),
                    false => self.binary("^", x, self.literal(-1)),
                }
            }
            Expr::Unary(operator, _) | Expr::Binary(operator, ..)
                if matches!(&**operator, "!" | "&&" | "||") =>
            {
                self.conditional(expression, [&Expr::Number(1), &Expr::Number(0)])
            }
            Expr::Name(_) | Expr::Unary(..) | Expr::Member(..) => {
                let place = self.place(expression);
                self.load(&place)
            }
            Expr::Binary(operator, x, y) => {
                let [x, y] = [x, y].map(|operand| self.value(operand));
                self.binary(operator, x, y)
            }
            Expr::Assign { operator, place, value, is_postfix } => {
                let value = self.value(value);
                let place = self.place(place);
                let Some(operator) = operator else { return self.store(&place, value) };
                let old = self.load(&place);
                let new = self.binary(operator, old.clone(), value);
                let new = self.store(&place, new);
                if *is_postfix { old } else { new }
            }
            Expr::Conditional(test, x, y) => self.conditional(test, [x, y]),
            Expr::Cast(ty, x) => self.value_as(x, ty),
            Expr::BitCast(ty, x) => {
                let x = self.value(x);
                self.cast("bitcast", &x, ty)
            }
            Expr::Call(callee, arguments) => self.call(callee, arguments),
            Expr::VaOperation(operation, lists) => {
                let lists: Vec<_> = lists.iter().map(|list| self.va_list(list)).collect();
                self.emit(format_args!("call void @llvm.va_{operation}.p0({})", lists.join(", ")));
                Value::undefined(Type::Void)
            }
            Expr::VaArg(list, ty) => {
                let list = self.va_list(list);
                self.compute(ty.clone(), format!("va_arg {list}, {}", self.program.ir(ty)))
            }
        }
    }

    /// `number` in the first of `int`, `long` and `long long` that holds it.
    fn literal(&self, number: i128) -> Value {
        let model = self.program.model;
        let fits = |bits: &u32| matches!(number >> (bits - 1), 0 | -1);
        let bits = [model.int, model.long].into_iter().find(fits).unwrap_or(64);
        Value::number(Type::signed(bits), number)
    }

    fn string(&mut self, bytes: &[u8]) -> Value {
        let name = format!("string.{}", self.module.definitions.len());
        let text: String = bytes.iter().chain(&[0]).map(|byte| format!("\\{byte:02X}")).collect();
        let length = bytes.len() + 1;
        let definition = format!("@{name} = private constant [{length} x i8] c\"{text}\"\n");
        let address = Value::text(Type::CHAR.pointer(), format!("@{name}"));
        self.module.definitions.insert(name, definition);
        address
    }

    fn local(&self, name: &str) -> Option<&Place> {
        self.scope.locals.iter().rfind(|(local, _)| local == name).map(|(_, place)| place)
    }

    fn global(&self, name: &str) -> Rc<Object> {
        match self.program.lookup(self.scope.unit, name) {
            Some(Entity::Object(object)) => object,
            _ => panic!("`{name}` is not declared"),
        }
    }

    /// The inline function or named constant that `expression` is the name of.
    fn inline_object(&self, expression: &Expr) -> Option<Rc<Object>> {
        let Expr::Name(name) = expression else { return None };
        self.local(name).is_none().then(|| self.global(name)).filter(|object| object.is_inline)
    }

    fn named_constant(&mut self, constant: &Object) -> Value {
        let Definition::Variable(Some(expression)) = &constant.definition else {
            panic!("`{}` has no value", constant.symbol)
        };
        let user = std::mem::replace(&mut self.scope, Scope::new(constant.unit, Type::Void));
        let value = self.value_as(expression, &constant.ty);
        self.scope = user;
        value
    }

    fn place(&mut self, expression: &Expr) -> Place {
        Place::Memory(match expression {
            Expr::Name(name) if let Some(place) = self.local(name) => return place.clone(),
            Expr::Name(name) => {
                let object = self.global(name);
                let symbol = self.program.name_in(self.module, &object);
                let address = Value::text(object.ty.clone().pointer(), format!("@{symbol}"));
                let declaration = self.program.declare(&symbol, &object.ty);
                self.module.declarations.insert(symbol, declaration);
                address
            }
            Expr::Unary(operator, pointer) if operator == "*" => self.value(pointer),
            Expr::Member(whole, name) => {
                let whole = self.address(whole);
                let record = pointee(&whole);
                let Type::Struct(tag) = record else { panic!("`{name}` is in no struct") };
                let fields = &self.program.structs[tag];
                let index = fields.iter().position(|(field, _)| field == name);
                let index = index.unwrap_or_else(|| panic!("`{tag}` has no `{name}`"));
                let record = self.program.ir(record);
                self.compute(
                    fields[index].1.clone().pointer(),
                    format_args!(
                        "getelementptr inbounds {record}, ptr {whole}, i32 0, i32 {index}"
                    ),
                )
            }
            _ => panic!("an lvalue is expected"),
        })
    }

    fn address(&mut self, expression: &Expr) -> Value {
        match self.place(expression) {
            Place::Memory(address) => address,
            Place::Variable(_) => unreachable!("the parser finds each address that is taken"),
        }
    }

    /// The address of a `va_list`, as an argument. The type is `char *` or else an array.
    fn va_list(&mut self, list: &Expr) -> String {
        let mut address = self.address(list);
        if *pointee(&address) != Type::CHAR.pointer() {
            address = self.load(&Place::Memory(address));
        }
        self.typed(&address)
    }

    fn load(&mut self, place: &Place) -> Value {
        let address = match place {
            Place::Variable(index) => return self.here().variables[*index].clone(),
            Place::Memory(address) => address,
        };
        let ty = pointee(address).clone();
        if !ty.is_scalar() {
            return Value { ty: ty.decayed(), operand: address.operand.clone() };
        }
        let instruction = format!("load {}, ptr {address}", self.program.ir(&ty));
        self.compute(ty, instruction)
    }

    /// Gives the value as it is stored.
    pub fn store(&mut self, place: &Place, value: Value) -> Value {
        match place {
            Place::Variable(index) => {
                let ty = self.here().variables[*index].ty.clone();
                self.store_as(*index, value, &ty)
            }
            Place::Memory(address) => {
                let value = self.convert(value, pointee(address));
                self.emit(format!("store {}, ptr {address}", self.typed(&value)));
                value
            }
        }
    }

    pub fn store_as(&mut self, variable: usize, value: Value, ty: &Type) -> Value {
        let value = self.convert(value, ty);
        self.here().variables[variable] = value.clone();
        value
    }

    fn call(&mut self, callee: &Expr, arguments: &[Expr]) -> Value {
        let inline = self.inline_object(callee);
        let callee = match &inline {
            Some(function) => Value::undefined(function.ty.clone().pointer()),
            None => self.value(callee),
        };
        let Type::Function(signature) = pointee(&callee) else { panic!("{callee} is no function") };
        assert_eq!(arguments.len(), signature.parameters.len(), "the arguments of {callee}");
        let arguments = arguments.iter().zip(&signature.parameters);
        let arguments: Vec<_> = arguments.map(|(value, ty)| self.value_as(value, ty)).collect();
        if let Some(function) = inline {
            return self.expand(&function, signature, arguments);
        }
        let program = self.program;
        let pass = |it: &Value| format!("{} {}{it}", program.ir(&it.ty), it.ty.extension());
        let arguments: Vec<_> = arguments.iter().map(pass).collect();
        let ty = program.ir(pointee(&callee));
        let call = format!("call {ty} {callee}({})", arguments.join(", "));
        if signature.result != Type::Void {
            return self.compute(signature.result.clone(), call);
        }
        self.emit(call);
        Value::undefined(Type::Void)
    }
}

pub(super) fn pointee(pointer: &Value) -> &Type {
    match &pointer.ty {
        Type::Pointer(pointee) => pointee,
        other => panic!("{other:?} is no pointer"),
    }
}
