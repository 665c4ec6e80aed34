//! Parses statements and expressions, by recursive descent.

use super::lexer::unquote;
use super::syntax::{Body, Expr, Loop, Name, Statement};
use super::{Entity, Program, UnitId};

/// The binary operators, from the loosest binding to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) struct Parser<'a> {
    pub program: &'a Program,
    pub unit: UnitId,
    pub position: usize,
    tokens: &'a [Name],
    /// Each variable that was assigned to so far.
    assigned: Vec<Name>,
    addressed: Vec<Name>,
}

impl<'a> Parser<'a> {
    pub fn new(program: &'a Program, unit: UnitId, position: usize) -> Self {
        let tokens = &program.units[unit.0].tokens;
        Parser { program, unit, position, tokens, assigned: Vec::new(), addressed: Vec::new() }
    }

    /// The next token, which is empty at the end.
    pub fn peek(&self) -> &'a str {
        self.tokens.get(self.position).map_or("", |token| token)
    }

    pub fn take(&mut self) -> Name {
        self.position += 1;
        self.tokens[self.position - 1].clone()
    }

    pub fn accept(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, token: &str) {
        if !self.accept(token) {
            self.fail(token);
        }
    }

    pub fn fail(&self, expected: &str) -> ! {
        let before = self.tokens[self.position.saturating_sub(12)..self.position].join(" ");
        panic!("expected {expected}, not `{}`, after `{before}`", self.peek())
    }

    pub fn body(mut self) -> Body {
        Body { block: self.statement(), addressed: self.addressed }
    }

    fn statement(&mut self) -> Statement {
        if self.accept("{") {
            let mut statements = Vec::new();
            while !self.accept("}") {
                statements.push(self.statement());
            }
            return Statement::Block(statements);
        } else if self.accept("if") {
            let test = self.parenthesised();
            let then = Box::new(self.statement());
            let otherwise = self.accept("else").then(|| Box::new(self.statement()));
            return Statement::If(test, then, otherwise);
        } else if self.accept("for") {
            self.expect("(");
            let first = self.statement();
            return Statement::Block(vec![first, self.iteration("for")]);
        } else if matches!(self.peek(), "while" | "do") {
            let keyword = self.take();
            return self.iteration(&keyword);
        }
        let statement = if self.accept("break") {
            Statement::Break
        } else if self.accept("continue") {
            Statement::Continue
        } else if self.accept("return") {
            Statement::Return((self.peek() != ";").then(|| self.expression()))
        } else if let Some(base) = self.specifiers() {
            let declarator = self.declarator(base);
            let value = self.accept("=").then(|| self.expression());
            Statement::Declare(declarator.name, declarator.ty, value)
        } else if self.peek() == ";" {
            Statement::Block(Vec::new())
        } else {
            Statement::Expr(self.expression())
        };
        self.expect(";");
        statement
    }

    /// A loop, from after its keyword or, in a `for`, from its condition.
    fn iteration(&mut self, keyword: &str) -> Statement {
        let start = self.assigned.len();
        let mut before = (keyword == "while").then(|| self.parenthesised());
        let mut step = None;
        if keyword == "for" {
            before = self.optional_expression(";");
            step = self.optional_expression(")");
        }
        let body = self.statement();
        let mut after = None;
        if keyword == "do" {
            self.expect("while");
            after = self.optional_expression(";");
        }
        let assigned = self.assigned[start..].to_vec();
        Statement::Loop(Box::new(Loop { before, body, step, after, assigned }))
    }

    pub fn optional_expression(&mut self, end: &str) -> Option<Expr> {
        let expression = (self.peek() != end).then(|| self.expression());
        self.expect(end);
        expression
    }

    pub fn parenthesised(&mut self) -> Expr {
        self.expect("(");
        let expression = self.expression();
        self.expect(")");
        expression
    }

    pub fn expression(&mut self) -> Expr {
        let left = self.binary(0);
        if self.accept("?") {
            let then = Box::new(self.expression());
            self.expect(":");
            return Expr::Conditional(Box::new(left), then, Box::new(self.expression()));
        }
        let Some(operator) = self.peek().strip_suffix('=') else { return left };
        self.position += 1;
        let operator = (!operator.is_empty()).then(|| operator.to_owned().into());
        let value = self.expression();
        self.assignment(operator, left, value, false)
    }

    fn assignment(
        &mut self,
        operator: Option<Name>,
        place: Expr,
        value: Expr,
        is_postfix: bool,
    ) -> Expr {
        if let Expr::Name(name) = &place {
            self.assigned.push(name.clone());
        }
        Expr::Assign { operator, place: Box::new(place), value: Box::new(value), is_postfix }
    }

    /// `++` or `--` on `place`.
    fn increment(&mut self, token: &str, place: Expr, is_postfix: bool) -> Expr {
        let operator = if token == "++" { "+" } else { "-" };
        self.assignment(Some(operator.into()), place, Expr::Number(1), is_postfix)
    }

    /// An expression whose operators have at least the precedence `loosest`.
    fn binary(&mut self, loosest: usize) -> Expr {
        let mut left = self.unary();
        while let Some(level) = PRECEDENCE.iter().position(|row| row.contains(&self.peek()))
            && level >= loosest
        {
            left = Expr::Binary(self.take(), Box::new(left), Box::new(self.binary(level + 1)));
        }
        left
    }

    fn unary(&mut self) -> Expr {
        let start = self.position;
        let token = self.take();
        match &*token {
            "-" | "~" | "!" | "*" => return Expr::Unary(token, Box::new(self.unary())),
            "&" => {
                let place = self.unary();
                return Expr::Unary(token, Box::new(self.in_memory(place)));
            }
            "++" | "--" => {
                let place = self.unary();
                return self.increment(&token, place, false);
            }
            "(" if let Some(base) = self.specifiers() => {
                let ty = self.declarator(base).ty;
                self.expect(")");
                return Expr::Cast(ty, Box::new(self.unary()));
            }
            _ => self.position = start,
        }
        self.postfix()
    }

    fn in_memory(&mut self, place: Expr) -> Expr {
        if let Expr::Name(name) = &place {
            self.addressed.push(name.clone());
        }
        place
    }

    fn postfix(&mut self) -> Expr {
        let dereference = |pointer| Expr::Unary("*".into(), Box::new(pointer));
        let mut result = self.primary();
        while matches!(self.peek(), "[" | "(" | "." | "->" | "++" | "--") {
            let token = self.take();
            result = match &*token {
                "[" => {
                    let index = Box::new(self.expression());
                    self.expect("]");
                    dereference(Expr::Binary("+".into(), Box::new(result), index))
                }
                "(" => Expr::Call(Box::new(result), self.arguments()),
                "." => Expr::Member(Box::new(result), self.take()),
                "->" => Expr::Member(Box::new(dereference(result)), self.take()),
                _ => self.increment(&token, result, true),
            };
        }
        result
    }

    /// The arguments of a call, from after its `(`.
    fn arguments(&mut self) -> Vec<Expr> {
        let mut arguments = Vec::new();
        while !self.accept(")") {
            arguments.push(self.expression());
            self.accept(",");
        }
        arguments
    }

    fn primary(&mut self) -> Expr {
        if self.peek() == "(" {
            return self.parenthesised();
        }
        let token = self.take();
        if let Some(builtin) = self.builtin(&token) {
            return builtin;
        }
        match token.as_bytes()[0] {
            b'"' => Expr::String(unquote(&token)),
            b'\'' => Expr::Number(unquote(&token)[0].into()),
            b'0'..=b'9' => {
                let hex = token.strip_prefix("0x");
                let number = hex.map_or_else(|| token.parse(), |it| i128::from_str_radix(it, 16));
                Expr::Number(number.unwrap_or_else(|_| self.fail("a number")))
            }
            _ => match self.program.lookup(self.unit, &token) {
                Some(Entity::Enumerator(number)) => Expr::Number(number),
                _ => Expr::Name(token),
            },
        }
    }

    /// What looks like a call of `name`, and is none.
    fn builtin(&mut self, name: &str) -> Option<Expr> {
        let mut operations = ["start", "copy", "end"].into_iter();
        if let Some(operation) = operations.find(|it| name.strip_prefix("va_") == Some(it)) {
            self.expect("(");
            let mut lists = self.arguments();
            lists.truncate(if operation == "copy" { 2 } else { 1 });
            let lists = lists.into_iter().map(|list| self.in_memory(list)).collect();
            return Some(Expr::VaOperation(operation, lists));
        } else if !matches!(name, "sizeof" | "va_arg" | "__builtin_bit_cast") {
            return None;
        }
        self.expect("(");
        let result = match name {
            "sizeof" => Expr::Number(self.program.model.size_of(&self.type_name())),
            "va_arg" => {
                let list = self.expression();
                self.expect(",");
                Expr::VaArg(Box::new(self.in_memory(list)), self.type_name())
            }
            _ => {
                let ty = self.type_name();
                self.expect(",");
                Expr::BitCast(ty, Box::new(self.expression()))
            }
        };
        self.expect(")");
        Some(result)
    }
}
