//! Translates conversions and binary operators, and folds them on constants.

use super::expressions::pointee;
use super::function::{Function, Operand, Value};
use super::syntax::fold;
use super::types::Type;

/// Each operator with its instruction on signed integers, on unsigned ones, and on floats.
#[rustfmt::skip]
const INSTRUCTIONS: &[(&str, [&str; 3])] = &[
    ("+",  ["add",      "add",      "fadd"]),
    ("-",  ["sub",      "sub",      "fsub"]),
    ("*",  ["mul",      "mul",      "fmul"]),
    ("/",  ["sdiv",     "udiv",     "fdiv"]),
    ("%",  ["srem",     "urem",     ""]),
    ("&",  ["and",      "and",      ""]),
    ("|",  ["or",       "or",       ""]),
    ("^",  ["xor",      "xor",      ""]),
    ("<<", ["shl",      "shl",      ""]),
    (">>", ["ashr",     "lshr",     ""]),
    ("==", ["icmp eq",  "icmp eq",  ""]),
    ("!=", ["icmp ne",  "icmp ne",  ""]),
    ("<",  ["icmp slt", "icmp ult", ""]),
    ("<=", ["icmp sle", "icmp ule", ""]),
    (">",  ["icmp sgt", "icmp ugt", ""]),
    (">=", ["icmp sge", "icmp uge", ""]),
];

/// Whether constants of this type are folded. The back end folds the others.
fn is_folded(ty: &Type) -> bool {
    matches!(ty, Type::Int { bits: ..=128, .. } | Type::Pointer(_))
}

impl Function<'_> {
    pub fn cast(&mut self, instruction: &str, value: &Value, to: &Type) -> Value {
        let text = format!("{instruction} {} to {}", self.typed(value), self.program.ir(to));
        self.compute(to.clone(), text)
    }

    pub fn convert(&mut self, value: Value, to: &Type) -> Value {
        let instruction = match (&value.operand, &value.ty, to) {
            (_, _, Type::Void) => return Value::undefined(Type::Void),
            (Operand::Number(number), ..) if is_folded(to) => {
                return Value::number(to.clone(), *number);
            }
            _ if self.program.ir(&value.ty) == self.program.ir(to) => {
                return Value { ty: to.clone(), ..value };
            }
            (_, Type::Int { bits: from, .. }, Type::Int { bits, .. }) if from > bits => "trunc",
            (_, Type::Int { signed: true, .. }, Type::Int { .. }) => "sext",
            (_, Type::Int { .. }, Type::Int { .. }) => "zext",
            (_, Type::Int { .. }, Type::Pointer(_)) => "inttoptr",
            (_, Type::Pointer(_), Type::Int { .. }) => "ptrtoint",
            (_, Type::Int { signed: true, .. }, Type::Float(_)) => "sitofp",
            (_, Type::Float(_), Type::Int { signed: true, .. }) => "fptosi",
            (_, from, _) => panic!("no conversion from {from:?} to {to:?}"),
        };
        self.cast(instruction, &value, to)
    }

    pub fn binary(&mut self, operator: &str, x: Value, y: Value) -> Value {
        let model = self.program.model;
        let ty = match (operator, &x.ty) {
            ("+" | "-", Type::Pointer(_)) => return self.pointer_arithmetic(operator, x, y),
            ("<<" | ">>", _) => model.promoted(&x.ty),
            _ => model.common(&x.ty, &y.ty),
        };
        let [x, y] = [x, y].map(|operand| self.convert(operand, &ty));
        let (_, instructions) =
            INSTRUCTIONS.iter().find(|(name, _)| *name == operator).expect("it is an operator");
        let instruction = match ty {
            Type::Float(_) => instructions[2],
            _ => instructions[usize::from(!ty.is_signed())],
        };
        let signed = ty.is_signed();
        let result = if instruction.starts_with("icmp") { Type::BOOL } else { ty };
        match (&x.operand, &y.operand) {
            (Operand::Number(x), Operand::Number(y)) => {
                Value::number(result, fold(operator, *x, *y, signed))
            }
            _ => self.compute(result, format!("{instruction} {}, {y}", self.typed(&x))),
        }
    }

    /// A pointer plus or minus an integer, or the distance between two pointers to bytes.
    fn pointer_arithmetic(&mut self, operator: &str, pointer: Value, other: Value) -> Value {
        let offset = Type::signed(self.program.model.pointer);
        let is_difference = matches!(other.ty, Type::Pointer(_));
        let mut index = self.convert(other, &offset);
        if is_difference {
            assert_eq!(*pointee(&pointer), Type::CHAR, "the difference of pointers");
            let address = self.convert(pointer, &offset);
            return self.binary("-", address, index);
        } else if operator == "-" {
            index = self.binary("-", Value::number(offset, 0), index);
        }
        let element = self.program.ir(pointee(&pointer));
        let text = format!("getelementptr {element}, ptr {pointer}, {}", self.typed(&index));
        self.compute(pointer.ty, text)
    }
}
