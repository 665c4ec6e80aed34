//! Builds one function in SSA form.
//!
//! A variable whose address is not taken has no memory: [`Cursor`] holds its current value. Each
//! jump records those values at its [`Join`], which gets a phi for each variable that they differ in.

use std::fmt::{self, Display, Write};

use super::syntax::Name;
use super::types::Type;
use super::{Definition, Object, Program, Translation, UnitId};

#[derive(Clone, PartialEq)]
pub(super) struct Value {
    pub ty: Type,
    pub operand: Operand,
}

#[derive(Clone, PartialEq)]
pub(super) enum Operand {
    /// Extended as its type says.
    Number(i128),
    Text(String),
}

impl Value {
    pub fn text(ty: Type, text: impl Into<String>) -> Value {
        Value { ty, operand: Operand::Text(text.into()) }
    }

    pub fn undefined(ty: Type) -> Value {
        Value::text(ty, "undef")
    }

    /// `number`, cut to `ty`.
    pub fn number(ty: Type, number: i128) -> Value {
        let number = match ty {
            Type::Int { bits: bits @ ..128, signed: true } => {
                number << (128 - bits) >> (128 - bits)
            }
            Type::Int { bits: bits @ ..128, .. } => number & (i128::MAX >> (127 - bits)),
            _ => number,
        };
        Value { ty, operand: Operand::Number(number) }
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.operand, &self.ty) {
            (Operand::Text(text), _) => out.write_str(text),
            (Operand::Number(0), Type::Pointer(_)) => out.write_str("null"),
            (Operand::Number(number), Type::Pointer(_)) => {
                write!(out, "inttoptr (i64 {number} to ptr)")
            }
            (Operand::Number(number), _) => write!(out, "{number}"),
        }
    }
}

/// Where a variable, or another thing that can be assigned to, is kept.
#[derive(Clone)]
pub(super) enum Place {
    /// At this index of [`Cursor::variables`].
    Variable(usize),
    /// At this address.
    Memory(Value),
}

/// A point that the code can reach.
#[derive(Clone)]
pub(super) struct Cursor {
    pub block: usize,
    pub variables: Vec<Value>,
}

/// A block that jumps lead to.
pub(super) struct Join {
    pub block: usize,
    /// How many variables are in scope there.
    variables: usize,
    pub incoming: Vec<Cursor>,
}

/// The index of a [`Join`].
#[derive(Clone, Copy)]
pub(super) struct Label(pub usize);

/// What belongs to one body. An inline function has its own, inside its caller's.
pub(super) struct Scope {
    pub unit: UnitId,
    pub locals: Vec<(Name, Place)>,
    pub addressed: Vec<Name>,
    /// The targets of `break` and `continue`, for each open loop.
    pub loops: Vec<[Label; 2]>,
    pub result: Type,
    /// In an inline function, the target of `return` and the variable of the result.
    pub exit: Option<(Label, usize)>,
}

impl Scope {
    pub fn new(unit: UnitId, result: Type) -> Scope {
        let (locals, addressed, loops) = Default::default();
        Scope { unit, locals, addressed, loops, result, exit: None }
    }
}

pub(super) struct Function<'a> {
    pub program: &'a Program,
    pub module: &'a mut Translation,
    pub scope: Scope,
    /// Nothing where the code cannot be reached.
    pub cursor: Option<Cursor>,
    /// The instructions of each block.
    pub blocks: Vec<String>,
    pub joins: Vec<Join>,
    pub allocas: String,
    temporaries: usize,
}

impl<'a> Function<'a> {
    pub fn new(program: &'a Program, unit: UnitId, module: &'a mut Translation) -> Self {
        Function {
            program,
            module,
            scope: Scope::new(unit, Type::Void),
            cursor: Some(Cursor { block: 0, variables: Vec::new() }),
            blocks: vec![String::new()],
            joins: Vec::new(),
            allocas: String::new(),
            temporaries: 0,
        }
    }

    /// The IR that defines `object` as `name`.
    pub fn define(mut self, name: &str, object: &Object) -> String {
        let program = self.program;
        let Type::Function(signature) = &object.ty else {
            let value = match &object.definition {
                Definition::Variable(Some(value)) => self.value_as(value, &object.ty).to_string(),
                _ => "zeroinitializer".into(),
            };
            return format!("@{name} = dso_local global {} {value}\n", program.ir(&object.ty));
        };
        let arguments = signature.parameters.iter().enumerate();
        let arguments = arguments.map(|(index, ty)| Value::text(ty.clone(), format!("%a{index}")));
        self.scope.result = signature.result.clone();
        self.body(object, arguments.collect());
        if self.cursor.is_some() {
            self.emit(if signature.result == Type::Void { "ret void" } else { "unreachable" });
        }
        let mut text = format!(
            "define dso_local {}{} @{name}({}) nounwind {{\n",
            signature.result.extension(),
            program.ir(&signature.result),
            program.parameter_list(signature, |index| format!(" %a{index}")),
        );
        self.blocks[0].insert_str(0, &self.allocas);
        for (index, block) in self.blocks.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
            _ = write!(text, "b{index}:\n{block}");
        }
        text + "}\n"
    }

    pub fn here(&mut self) -> &mut Cursor {
        self.cursor.as_mut().expect("code that cannot be reached is skipped")
    }

    pub fn emit(&mut self, instruction: impl Display) {
        let block = self.here().block;
        _ = writeln!(self.blocks[block], "  {instruction}");
    }

    pub fn temporary(&mut self, ty: Type) -> Value {
        self.temporaries += 1;
        Value::text(ty, format!("%v{}", self.temporaries))
    }

    /// Emits an instruction that has a result.
    pub fn compute(&mut self, ty: Type, instruction: impl Display) -> Value {
        let result = self.temporary(ty);
        self.emit(format_args!("{result} = {instruction}"));
        result
    }

    /// `value` after its type.
    pub fn typed(&self, value: &Value) -> String {
        format!("{} {value}", self.program.ir(&value.ty))
    }

    pub fn new_variable(&mut self, value: Value) -> usize {
        let variables = &mut self.here().variables;
        variables.push(value);
        variables.len() - 1
    }

    /// A label, at which the variables are those that are in scope now.
    pub fn label(&mut self) -> Label {
        let variables = self.here().variables.len();
        self.joins.push(Join { block: self.blocks.len(), variables, incoming: Vec::new() });
        self.blocks.push(String::new());
        Label(self.joins.len() - 1)
    }

    /// Records an edge from here to `label`, and gives its operand.
    pub fn edge(&mut self, label: Label) -> String {
        let mut from = self.here().clone();
        let join = &mut self.joins[label.0];
        from.variables.truncate(join.variables);
        join.incoming.push(from);
        format!("label %b{}", join.block)
    }

    pub fn jump(&mut self, label: Label) {
        if self.cursor.is_some() {
            let target = self.edge(label);
            self.emit(format_args!("br {target}"));
            self.cursor = None;
        }
    }

    /// Goes on at `label`, which no later jump leads to. Gives whether it can be reached.
    pub fn enter(&mut self, label: Label) -> bool {
        self.jump(label);
        let join = &self.joins[label.0];
        let Some(first) = join.incoming.first() else { return false };
        let mut cursor = Cursor { block: join.block, variables: first.variables.clone() };
        for (index, value) in cursor.variables.iter_mut().enumerate() {
            if self.joins[label.0].incoming.iter().any(|from| from.variables[index] != *value) {
                *value = self.temporary(value.ty.clone());
                self.phi(label, index, value);
            }
        }
        self.cursor = Some(cursor);
        true
    }

    /// Defines `result` at the top of `label`'s block, as the value of a variable on each edge.
    pub fn phi(&mut self, label: Label, variable: usize, result: &Value) {
        let join = &self.joins[label.0];
        let edge = |from: &Cursor| format!("[{}, %b{}]", from.variables[variable], from.block);
        let edges: Vec<_> = join.incoming.iter().map(edge).collect();
        let phi =
            format!("  {result} = phi {} {}\n", self.program.ir(&result.ty), edges.join(", "));
        self.blocks[join.block].insert_str(0, &phi);
    }
}
