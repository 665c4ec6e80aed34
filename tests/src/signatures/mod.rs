//! Seeded random function signatures, as C programs that check a calling convention.
//!
//! A batch is three files. The callers pass known values and check the results, the callees check
//! their arguments and return known values, and `main` prints each signature that went wrong. When
//! two compilers build one side each, the program passes only if they agree on the convention.
//! Neither side calls the C library, and `main` calls the callers without arguments, so both sides
//! may also be built with a convention that the library does not follow.

mod disputes;
mod ir;
mod types;

use std::ops::Range;

use dagsmith_harness::Machine;
use fastrand::Rng;

use disputes::Dialect;
pub use ir::Repertoire;
use types::{Leaf, Type};

/// The source of a batch of signatures.
pub struct Batch {
    /// Defines `void call_N(void)` for each seed.
    pub callers: String,
    /// Defines the functions that the callers call.
    pub callees: String,
    /// Runs every caller, and exits with 1 if a value was wrong.
    pub main: String,
}

const PRELUDE: &str = "#include <stdarg.h>\nextern const char *wrong;\n";

impl Batch {
    /// One signature for each of `seeds`. An `attribute` names a convention other than C's.
    pub fn generate(machine: Machine, attribute: Option<&'static str>, seeds: Range<u64>) -> Self {
        let mut callers = PRELUDE.to_owned();
        let mut callees = PRELUDE.to_owned();
        let mut calls = String::new();
        for seed in seeds {
            let signature = Signature::random(seed, attribute, Dialect::of(machine));
            callers += &(signature.declarations() + &signature.caller());
            callees += &(signature.declarations() + &signature.callee());
            calls += &format!("  void call_{seed}(void);\n  failed |= run(call_{seed}, {seed});\n");
        }
        let main = format!(
            "#include <stdio.h>
const char *wrong;
static int run(void (*call)(void), int seed) {{
  wrong = 0;
  call();
  if (wrong) printf(\"signature %d: wrong %s\\n\", seed, wrong);
  return wrong != 0;
}}
int main(void) {{
  int failed = 0;
{calls}  return failed;
}}
"
        );
        Batch { callers, callees, main }
    }
}

/// An argument or a result.
struct Value {
    name: String,
    /// The name of its typedef.
    type_name: String,
    ty: Type,
    leaves: Vec<Leaf>,
}

impl Value {
    fn new(seed: u64, name: String, ty: Type, rng: &mut Rng) -> Self {
        let mut leaves = Vec::new();
        ty.fill(&name, rng, &mut leaves);
        Value { type_name: format!("{name}_{seed}"), name, ty, leaves }
    }

    fn declaration(&self) -> String {
        format!("{} {}", self.type_name, self.name)
    }

    fn definition(&self) -> String {
        let stores =
            self.leaves.iter().map(|Leaf { path, literal }| format!(" {path} = {literal};"));
        format!("  {};{}\n", self.declaration(), stores.collect::<String>())
    }

    fn checks(&self) -> String {
        let check = |Leaf { path, literal }: &Leaf| {
            format!("  if ({path} != {literal}) wrong = \"{path}\";\n")
        };
        self.leaves.iter().map(check).collect()
    }
}

struct Signature {
    seed: u64,
    attribute: Option<&'static str>,
    result: Option<Value>,
    arguments: Vec<Value>,
    /// How many of the arguments come before the `...`, if there is one.
    named: Option<usize>,
}

impl Signature {
    fn random(seed: u64, attribute: Option<&'static str>, dialect: Dialect) -> Self {
        let rng = &mut Rng::with_seed(seed);
        // Long lists use up the registers, which is where values get split or moved to the stack.
        let count = if rng.bool() { rng.usize(0..7) } else { rng.usize(7..17) };
        let named = (count > 0 && rng.u32(0..4) == 0).then(|| rng.usize(1..=count));
        let argument = |index| {
            let is_named = named.is_none_or(|named| index < named);
            let ty = Type::random(rng, if is_named { dialect } else { dialect.variadic() });
            // va_start is undefined after a parameter whose type the promotions change.
            let ty = if named.is_some_and(|named| index + 1 >= named) { ty.promoted() } else { ty };
            Value::new(seed, format!("a{index}"), ty, rng)
        };
        let arguments = (0..count).map(argument).collect();
        let result = (rng.u32(0..10) != 0)
            .then(|| Value::new(seed, "result".into(), Type::random(rng, dialect), rng));
        Signature { seed, attribute, result, arguments, named }
    }

    fn prototype(&self) -> String {
        let named = &self.arguments[..self.named.unwrap_or(self.arguments.len())];
        let mut parameters: Vec<String> = named.iter().map(Value::declaration).collect();
        if self.named.is_some() {
            parameters.push("...".into());
        } else if named.is_empty() {
            parameters.push("void".into());
        }
        let result = self.result.as_ref().map_or("void", |result| &result.type_name);
        let attribute =
            self.attribute.map_or(String::new(), |it| format!("__attribute__(({it})) "));
        format!("{attribute}{result} callee_{}({})", self.seed, parameters.join(", "))
    }

    fn declarations(&self) -> String {
        let typedef = |v: &Value| format!("typedef {} {};\n", v.ty.spelling(), v.type_name);
        let typedefs: String = self.arguments.iter().chain(&self.result).map(typedef).collect();
        format!("\n{typedefs}{};\n", self.prototype())
    }

    fn caller(&self) -> String {
        let seed = self.seed;
        let definitions: String = self.arguments.iter().map(Value::definition).collect();
        let names: Vec<&str> = self.arguments.iter().map(|value| value.name.as_str()).collect();
        let call = format!("callee_{seed}({});\n", names.join(", "));
        let call = match &self.result {
            Some(result) => format!("{} = {call}{}", result.declaration(), result.checks()),
            None => call,
        };
        format!("void call_{seed}(void) {{\n{definitions}  {call}}}\n")
    }

    fn callee(&self) -> String {
        let mut body = String::new();
        if let Some(named) = self.named {
            let va = if self.attribute == Some("ms_abi") { "__builtin_ms_va" } else { "va" };
            body += &format!("  {va}_list rest;\n  {va}_start(rest, a{});\n", named - 1);
            for value in &self.arguments[named..] {
                body +=
                    &format!("  {} = va_arg(rest, {});\n", value.declaration(), value.type_name);
            }
            body += &format!("  {va}_end(rest);\n");
        }
        body.extend(self.arguments.iter().map(Value::checks));
        if let Some(result) = &self.result {
            body += &format!("{}  return result;\n", result.definition());
        }
        format!("{} {{\n{body}}}\n", self.prototype())
    }
}
