//! Translates statements, and the conditions that steer them.

use super::function::{Function, Label, Operand, Place, Scope, Value};
use super::syntax::{Expr, Loop, Name, Statement};
use super::types::{Signature, Type};
use super::{Definition, Object};

impl Function<'_> {
    /// Translates the body of `function` in the current scope.
    pub fn body(&mut self, function: &Object, arguments: Vec<Value>) {
        let Definition::Function { parameters, body } = &function.definition else {
            panic!("`{}` has no body", function.symbol)
        };
        let body = self.program.parser(function.unit, *body).body();
        self.scope.addressed = body.addressed;
        for (name, argument) in parameters.iter().zip(arguments) {
            self.declare(name, argument.ty.clone(), Some(argument));
        }
        self.statement(&body.block);
    }

    /// Translates the body of an inline function in the place of its call.
    pub fn expand(&mut self, callee: &Object, signature: &Signature, with: Vec<Value>) -> Value {
        let result = self.new_variable(Value::undefined(signature.result.clone()));
        let exit = self.label();
        let mut scope = Scope::new(callee.unit, signature.result.clone());
        scope.exit = Some((exit, result));
        let caller = std::mem::replace(&mut self.scope, scope);
        self.body(callee, with);
        self.scope = caller;
        self.enter(exit);
        self.here().variables.remove(result)
    }

    fn declare(&mut self, name: &Name, ty: Type, value: Option<Value>) {
        let place = if ty.is_scalar() && !self.scope.addressed.contains(name) {
            Place::Variable(self.new_variable(Value::undefined(ty)))
        } else {
            let address = self.temporary(ty.clone().pointer());
            self.allocas += &format!("  {address} = alloca {}\n", self.program.ir(&ty));
            Place::Memory(address)
        };
        if let Some(value) = value {
            self.store(&place, value);
        }
        self.scope.locals.push((name.clone(), place));
    }

    fn statement(&mut self, statement: &Statement) {
        if self.cursor.is_none() {
            return;
        }
        match statement {
            Statement::Expr(expression) => _ = self.value(expression),
            Statement::Declare(name, ty, value) => {
                let value = value.as_ref().map(|value| self.value(value));
                self.declare(name, ty.clone(), value);
            }
            Statement::Block(statements) => {
                let outer = self.scope.locals.len();
                for statement in statements {
                    self.statement(statement);
                }
                self.scope.locals.truncate(outer);
            }
            Statement::If(test, then, otherwise) => {
                let [yes, no, end] = [(); 3].map(|()| self.label());
                self.branch(test, yes, no);
                self.enter(yes);
                self.statement(then);
                if let Some(otherwise) = otherwise {
                    self.jump(end);
                    self.enter(no);
                    self.statement(otherwise);
                }
                self.enter(if otherwise.is_some() { end } else { no });
            }
            Statement::Loop(parts) => self.iterate(parts),
            Statement::Break | Statement::Continue => {
                let [exit, next] = *self.scope.loops.last().expect("a loop is open");
                self.jump(if matches!(statement, Statement::Break) { exit } else { next });
            }
            Statement::Return(value) => self.leave(value.as_ref()),
        }
    }

    fn leave(&mut self, value: Option<&Expr>) {
        let ty = self.scope.result.clone();
        let value = value.map(|value| self.value_as(value, &ty));
        if let Some((exit, result)) = self.scope.exit {
            self.here().variables[result] = value.unwrap_or(Value::undefined(ty));
            return self.jump(exit);
        }
        let operand = value.map_or("void".into(), |value| self.typed(&value));
        self.emit(format_args!("ret {operand}"));
        self.cursor = None;
    }

    /// The header's phis are named before the body, and written when all its edges are known.
    fn iterate(&mut self, parts: &Loop) {
        let [header, body, next, exit] = [(); 4].map(|()| self.label());
        self.enter(header);
        let mut phis = Vec::new();
        for (name, place) in self.scope.locals.clone() {
            if let Place::Variable(index) = place
                && parts.assigned.contains(&name)
            {
                let ty = self.here().variables[index].ty.clone();
                let phi = self.temporary(ty);
                self.here().variables[index] = phi.clone();
                phis.push((index, phi));
            }
        }
        if let Some(test) = &parts.before {
            self.branch(test, body, exit);
            self.enter(body);
        }
        self.scope.loops.push([exit, next]);
        self.statement(&parts.body);
        self.scope.loops.pop();
        if self.enter(next) {
            if let Some(step) = &parts.step {
                self.value(step);
            }
            match &parts.after {
                Some(test) => self.branch(test, header, exit),
                None => self.jump(header),
            }
        }
        for (index, phi) in phis {
            self.phi(header, index, &phi);
        }
        self.enter(exit);
    }

    /// Goes to `yes` if `test` is not zero, and otherwise to `no`.
    pub fn branch(&mut self, test: &Expr, yes: Label, no: Label) {
        match test {
            Expr::Unary(operator, inverse) if operator == "!" => self.branch(inverse, no, yes),
            Expr::Binary(operator, left, right) if operator == "&&" || operator == "||" => {
                let undecided = self.label();
                match operator == "&&" {
                    true => self.branch(left, undecided, no),
                    false => self.branch(left, yes, undecided),
                }
                if self.enter(undecided) {
                    self.branch(right, yes, no);
                }
            }
            _ => {
                let mut value = self.value(test);
                if value.ty != Type::BOOL {
                    value = self.binary("!=", value, Value::number(Type::BOOL, 0));
                }
                if let Operand::Number(number) = value.operand {
                    return self.jump(if number != 0 { yes } else { no });
                }
                let [yes, no] = [yes, no].map(|label| self.edge(label));
                self.emit(format_args!("br i1 {value}, {yes}, {no}"));
                self.cursor = None;
            }
        }
    }

    /// `test ? arms[0] : arms[1]`. Where `test` is constant, the other arm has no say in the type.
    pub fn conditional(&mut self, test: &Expr, arms: [&Expr; 2]) -> Value {
        let result = self.new_variable(Value::undefined(Type::Void));
        let [yes, no, end] = [(); 3].map(|()| self.label());
        self.branch(test, yes, no);
        let mut reached = Vec::new();
        for (label, arm) in [yes, no].into_iter().zip(arms) {
            if self.enter(label) {
                reached.push((self.value(arm), self.cursor.take()));
            }
        }
        let types = reached.iter().map(|(value, _)| value.ty.clone());
        let ty = types.reduce(|x, y| self.program.model.common(&x, &y)).expect("an arm is taken");
        for (value, cursor) in reached {
            self.cursor = cursor;
            self.store_as(result, value, &ty);
            self.jump(end);
        }
        self.enter(end);
        self.here().variables.remove(result)
    }
}
