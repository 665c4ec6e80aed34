//! Seeded random signatures in IR, with the types and attributes that C cannot spell.
//!
//! A batch is two modules and a C `main`. The callers pass known values and check the results, and
//! the callees check their arguments. A `tailcc` callee is reached through a relay of another
//! signature, which checks its own arguments and then jumps.

use std::fmt::{self, Display};
use std::ops::Range;

use dagsmith_harness::Machine;
use fastrand::Rng;

use super::Batch;

const PRELUDE: &str = "@wrong = external global i32\n";

/// What the two sides of a batch can agree on.
#[derive(Clone, Copy)]
pub struct Repertoire<'a> {
    /// The conventions to choose from.
    pub conventions: &'a [&'static str],
    /// Whether the callees may use `va_arg`.
    pub variadic: bool,
}

#[derive(Clone, PartialEq)]
enum Type {
    Int(u32),
    Pointer,
    Float(&'static str, u32),
    Vector(u32, Box<Type>),
    Array(u32, Box<Type>),
    Struct(Vec<Type>),
}

const HALF: Type = Type::Float("half", 16);
const BFLOAT: Type = Type::Float("bfloat", 16);
const FLOAT: Type = Type::Float("float", 32);
const DOUBLE: Type = Type::Float("double", 64);
const QUAD: Type = Type::Float("fp128", 128);
const EXTENDED: Type = Type::Float("x86_fp80", 80);

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Pointer => f.write_str("ptr"),
            Type::Float(name, _) => f.write_str(name),
            Type::Vector(count, lane) => write!(f, "<{count} x {lane}>"),
            Type::Array(count, element) => write!(f, "[{count} x {element}]"),
            Type::Struct(fields) => write!(f, "{{{}}}", list(fields)),
        }
    }
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A constant, with its elements if it has any.
struct Constant {
    ty: Type,
    text: String,
    elements: Vec<Constant>,
}

impl Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

/// An argument or a result.
struct Operand {
    value: Constant,
    attribute: String,
    /// It is passed `byval`.
    in_memory: bool,
}

impl Operand {
    fn declared(&self) -> String {
        match self.in_memory {
            true => format!("ptr byval({}) {}", self.value.ty, self.attribute),
            false => format!("{} {}", self.value.ty, self.attribute),
        }
    }
}

struct Generator {
    rng: Rng,
    machine: Machine,
}

impl Generator {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn is_riscv(&self) -> bool {
        self.machine.arch().starts_with("riscv")
    }

    fn scalar(&mut self) -> Type {
        match self.rng.u32(..10) {
            0..3 => Type::Int(self.pick(&[8, 16, 32, 64, 64])),
            3..5 => Type::Int(self.pick(&[1, 7, 24, 48, 65, 96, 128, 128, 192, 256])),
            5 if self.machine.arch() == "x86_64" => EXTENDED,
            _ => self.pick(&[HALF, BFLOAT, FLOAT, FLOAT, DOUBLE, DOUBLE, QUAD]),
        }
    }

    fn member(&mut self) -> Type {
        if self.rng.u32(..3) != 0 {
            return self.scalar();
        }
        let lane = match self.rng.u32(..5) {
            0 => Type::Int(self.pick(&[1, 1, 7, 24, 128])),
            1 | 2 => Type::Int(self.pick(&[8, 16, 32, 64])),
            _ => self.pick(&[HALF, FLOAT, DOUBLE]),
        };
        Type::Vector(self.pick(&[1, 2, 2, 3, 3, 4, 4, 5, 6, 8, 9, 16]), lane.into())
    }

    /// A member of an aggregate. On RISC-V, once llc has passed one member by address, it passes
    /// the later ones in that same memory too, so none is large enough for that.
    fn field(&mut self) -> Type {
        let widest = if self.machine.arch() == "riscv32" { 64 } else { 128 };
        loop {
            let ty = self.member();
            let is_small = matches!(ty, Type::Int(bits) | Type::Float(_, bits) if bits <= widest);
            if is_small || !self.is_riscv() {
                return ty;
            }
        }
    }

    fn ty(&mut self) -> Type {
        match self.rng.u32(..8) {
            0 => Type::Array(self.rng.u32(1..=5), self.field().into()),
            1 => Type::Struct((0..self.rng.u32(1..=5)).map(|_| self.field()).collect()),
            _ => self.member(),
        }
    }

    fn constant(&mut self, ty: &Type) -> Constant {
        let (elements, [open, close]): (Vec<Constant>, _) = match ty {
            &Type::Int(bits) => {
                let text = (self.rng.i128(..) >> 128u32.saturating_sub(bits)).to_string();
                return Constant { ty: ty.clone(), text, elements: Vec::new() };
            }
            Type::Pointer => {
                let text = format!("inttoptr (i32 {} to ptr)", self.rng.i32(0..));
                return Constant { ty: ty.clone(), text, elements: Vec::new() };
            }
            &Type::Float(_, bits) => {
                // A normal number, which passes unchanged through any float register.
                let fixed = 1 << (bits - 2) | if *ty == EXTENDED { 1 << 63 } else { 0 };
                let number = self.rng.u128(..) >> (128 - bits + 4) | fixed;
                let text = format!("bitcast (i{bits} {number} to {ty})");
                return Constant { ty: ty.clone(), text, elements: Vec::new() };
            }
            Type::Vector(count, lane) => {
                ((0..*count).map(|_| self.constant(lane)).collect(), ['<', '>'])
            }
            Type::Array(count, each) => {
                ((0..*count).map(|_| self.constant(each)).collect(), ['[', ']'])
            }
            Type::Struct(fields) => {
                (fields.iter().map(|it| self.constant(it)).collect(), ['{', '}'])
            }
        };
        Constant { ty: ty.clone(), text: format!("{open}{}{close}", list(&elements)), elements }
    }

    fn operand(&mut self, ty: &Type) -> Operand {
        let attribute = match ty {
            Type::Int(..32) => self.pick(&["", "signext", "zeroext"]),
            Type::Int(32 | 64) => self.pick(&["", "", "inreg"]),
            _ => "",
        };
        Operand { value: self.constant(ty), attribute: attribute.into(), in_memory: false }
    }

    fn arguments(&mut self) -> Vec<Operand> {
        let mut arguments = Vec::new();
        // A run of one type uses up its registers, so that later arguments meet the stack.
        for filler in [Type::Int(64), DOUBLE] {
            for _ in 0..self.pick(&[0, 0, 5, 7, 8, 9]) {
                arguments.push(self.operand(&filler));
            }
        }
        for _ in 0..self.rng.u32(..6) {
            let ty = self.ty();
            let mut argument = self.operand(&ty);
            match self.rng.u32(..12) {
                0 => {
                    let ty = Type::Array(self.pick(&[1, 3, 5, 40]), Type::Int(32).into());
                    let attribute = format!("align {}", self.pick(&[4, 8, 16]));
                    argument = Operand { value: self.constant(&ty), attribute, in_memory: true };
                }
                1 if !self.is_riscv() => {
                    argument = self.operand(&Type::Array(2, DOUBLE.into()));
                    argument.attribute = format!("alignstack({})", self.pick(&[8, 16]));
                }
                _ => {}
            }
            arguments.push(argument);
        }
        if self.rng.u32(..8) == 0 {
            let value = self.constant(&Type::Pointer);
            arguments.push(Operand { value, attribute: "nest".into(), in_memory: false });
        }
        arguments
    }
}

/// The body of a function, while it is written.
#[derive(Default)]
struct Body {
    text: String,
    globals: String,
    names: u32,
}

impl Body {
    fn emit(&mut self, instruction: String) -> String {
        self.names += 1;
        self.text += &format!("  %v{} = {instruction}\n", self.names);
        format!("%v{}", self.names)
    }

    /// Sets `@wrong` to `code` unless `name` is `expected`, extended as `attribute` promises.
    fn check(&mut self, name: &str, expected: &Constant, attribute: &str, code: usize) {
        let ty = &expected.ty;
        for (index, element) in expected.elements.iter().enumerate() {
            let part = self.emit(match ty {
                Type::Vector(..) => format!("extractelement {ty} {name}, i32 {index}"),
                _ => format!("extractvalue {ty} {name}, {index}"),
            });
            self.check(&part, element, "", code);
        }
        let (cast, bits) = match (ty, attribute) {
            (Type::Pointer, _) => ("ptrtoint", 32),
            (Type::Int(_), "signext") => ("sext", 32),
            (Type::Int(_), "zeroext") => ("zext", 32),
            (&Type::Int(bits) | &Type::Float(_, bits), _) => ("bitcast", bits),
            _ => return,
        };
        let found = self.emit(format!("{cast} {ty} {name} to i{bits}"));
        let wanted = self.emit(format!("{cast} {expected} to i{bits}"));
        let differs = self.emit(format!("icmp ne i{bits} {found}, {wanted}"));
        let old = self.emit("load i32, ptr @wrong".into());
        let new = self.emit(format!("select i1 {differs}, i32 {code}, i32 {old}"));
        self.text += &format!("  store i32 {new}, ptr @wrong\n");
    }

    /// Checks the parameters, and gives their declarations.
    fn receive(&mut self, parameters: &[Operand]) -> Vec<String> {
        let mut declared = Vec::new();
        for (index, parameter) in parameters.iter().enumerate() {
            let mut name = format!("%p{index}");
            declared.push(format!("{} {name}", parameter.declared()));
            if parameter.in_memory {
                name = self.emit(format!("load {}, ptr {name}, align 4", parameter.value.ty));
            }
            self.check(&name, &parameter.value, &parameter.attribute, index + 1);
        }
        declared
    }

    /// The arguments of a call in the function `owner`.
    fn pass(&mut self, owner: &str, arguments: &[Operand]) -> String {
        list(arguments.iter().enumerate().map(|(index, argument)| {
            if !argument.in_memory {
                return format!("{} {}", argument.declared(), argument.value.text);
            }
            self.globals +=
                &format!("@{owner}.{index} = internal global {}, align 16\n", argument.value);
            format!("{} @{owner}.{index}", argument.declared())
        }))
    }

    fn define(self, header: String, last: String) -> String {
        format!("{}define {header} {{\n{}  {last}\n}}\n", self.globals, self.text)
    }
}

/// The code that a wrong result leaves in `@wrong`. An argument leaves its position, from one.
const WRONG_RESULT: usize = 1000;

impl Batch {
    /// One signature for each of `seeds`, with the callers and the callees as IR.
    pub fn generate_ir(machine: Machine, repertoire: Repertoire, seeds: Range<u64>) -> Self {
        let prelude = format!("target triple = \"{}\"\n{PRELUDE}", machine.triple);
        let mut batch = Batch { callers: prelude.clone(), callees: prelude, main: String::new() };
        for seed in seeds {
            batch.add_ir(Generator { rng: Rng::with_seed(seed), machine }, repertoire, seed);
        }
        batch.main = format!(
            "#include <stdio.h>\nint wrong, status;\n\
             #define CALL(n) void call_##n(void); wrong = 0; call_##n(); \\\n\
             if (wrong) status = 1, fprintf(stderr, \"signature %d: value %d\\n\", n, wrong);\n\
             int main(void) {{\n{}return status;\n}}\n",
            batch.main
        );
        batch
    }

    fn add_ir(&mut self, mut random: Generator, repertoire: Repertoire, seed: u64) {
        let convention = random.pick(repertoire.conventions);
        let result = random.ty();
        let result = random.operand(&result);
        let returns = format!("{convention} {} {}", result.attribute, result.value.ty);
        let mut arguments = random.arguments();
        // llc crashes where such a callee gets a `byval` argument.
        if convention == "preserve_nonecc" && random.machine.arch() == "aarch64" {
            arguments.retain(|argument| !argument.in_memory);
        }
        let named = arguments.len();
        let may_be_variadic = repertoire.variadic && ["ccc", "win64cc"].contains(&convention);
        let is_variadic = may_be_variadic && random.rng.u32(..3) == 0;
        for _ in 0..if is_variadic { random.rng.u32(1..12) } else { 0 } {
            let mut types = vec![Type::Int(32), Type::Int(64), Type::Int(128), DOUBLE, QUAD];
            if !random.is_riscv() {
                types.extend([HALF, Type::Vector(2, FLOAT.into()), Type::Vector(4, FLOAT.into())]);
            }
            // llc passes its two words apart, and C passes its address.
            types.retain(|ty| convention != "win64cc" || *ty != Type::Int(128));
            let ty = random.pick(&types);
            let value = random.constant(&ty);
            arguments.push(Operand { value, attribute: String::new(), in_memory: false });
        }
        let dots = is_variadic.then(|| "...".to_owned());

        let mut callee = Body::default();
        let parameters = list(callee.receive(&arguments[..named]).into_iter().chain(dots.clone()));
        if is_variadic {
            callee.text += "  %list = alloca [4 x i64]\n  call void @llvm.va_start(ptr %list)\n";
            for (index, argument) in arguments.iter().enumerate().skip(named) {
                let name = callee.emit(format!("va_arg ptr %list, {}", argument.value.ty));
                callee.check(&name, &argument.value, "", index + 1);
            }
        }
        let mut entry = format!("callee_{seed}");
        let header = format!("{returns} @{entry}({parameters})");
        self.callers += &format!("declare {header}\n");
        self.callees += &callee.define(header, format!("ret {}", result.value));

        if convention == "tailcc" {
            let relay_name = format!("relay_{seed}");
            let mut relay = Body::default();
            let passed = relay.pass(&relay_name, &arguments);
            arguments = random.arguments();
            let parameters = list(relay.receive(&arguments));
            let marker = random.pick(&["tail", "tail", ""]);
            let name = relay.emit(format!("{marker} call {returns} @{entry}({passed})"));
            let header = format!("{returns} @{relay_name}({parameters})");
            self.callers += &relay.define(header, format!("ret {} {name}", result.value.ty));
            entry = relay_name;
        }

        let mut caller = Body::default();
        let passed = caller.pass(&format!("call_{seed}"), &arguments);
        let prototype = dots.map_or(String::new(), |dots| {
            let type_of =
                |it: &Operand| if it.in_memory { "ptr".into() } else { it.value.ty.to_string() };
            format!("({})", list(arguments[..named].iter().map(type_of).chain([dots])))
        });
        let name = caller.emit(format!("call {returns} {prototype} @{entry}({passed})"));
        caller.check(&name, &result.value, &result.attribute, WRONG_RESULT);
        self.callers += &caller.define(format!("void @call_{seed}()"), "ret void".into());
        self.main += &format!("CALL({seed})\n");
    }
}
