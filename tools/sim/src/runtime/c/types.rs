//! C's types, and their spelling in IR.

use std::rc::Rc;

use super::Program;
use super::syntax::Name;

/// The widths, in bits, of the types that differ between targets.
#[derive(Clone, Copy)]
pub struct DataModel {
    pub int: u32,
    pub long: u32,
    pub pointer: u32,
}

#[derive(Clone, PartialEq, Debug)]
pub enum Type {
    Void,
    Int {
        bits: u32,
        signed: bool,
    },
    /// By its name in IR.
    Float(&'static str),
    Pointer(Rc<Type>),
    Array(Rc<Type>, u32),
    /// By its tag.
    Struct(Name),
    Function(Rc<Signature>),
}

#[derive(PartialEq, Debug)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
}

impl Type {
    /// The type of a comparison, which is promoted to `int` where it is used as a number.
    pub const BOOL: Type = Type::Int { bits: 1, signed: false };
    /// Plain `char` is unsigned here, whatever it is for the target's programs.
    pub const CHAR: Type = Type::Int { bits: 8, signed: false };

    pub fn signed(bits: u32) -> Type {
        Type::Int { bits, signed: true }
    }

    pub fn pointer(self) -> Type {
        Type::Pointer(Rc::new(self))
    }

    /// The type that a keyword names on its own.
    pub fn of_keyword(keyword: &str) -> Option<Type> {
        Some(match keyword {
            "void" => Type::Void,
            "_Float16" => Type::Float("half"),
            "__bf16" => Type::Float("bfloat"),
            "float" => Type::Float("float"),
            "double" => Type::Float("double"),
            "__float80" => Type::Float("x86_fp80"),
            "__float128" => Type::Float("fp128"),
            _ => return None,
        })
    }

    /// The type of a parameter that is declared as `self`.
    pub fn decayed(self) -> Type {
        match self {
            Type::Array(element, _) => Type::Pointer(element),
            Type::Function(_) => self.pointer(),
            _ => self,
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Type::Int { .. } | Type::Float(_) | Type::Pointer(_))
    }

    pub fn is_signed(&self) -> bool {
        matches!(self, Type::Int { signed: true, .. })
    }

    /// The attribute, with its space, that an argument or a result of this type has.
    pub fn extension(&self) -> &'static str {
        match self {
            Type::Int { bits: 32, .. } | Type::Int { bits: ..32, signed: true } => "signext ",
            Type::Int { bits: ..32, .. } => "zeroext ",
            _ => "",
        }
    }
}

impl DataModel {
    /// `sizeof`, for the types whose size needs no data layout.
    pub(super) fn size_of(self, ty: &Type) -> i128 {
        match ty {
            Type::Int { bits, .. } => (bits / 8).into(),
            Type::Pointer(_) => (self.pointer / 8).into(),
            _ => panic!("the size of {ty:?} is not known"),
        }
    }

    /// The integer promotion.
    pub(super) fn promoted(self, ty: &Type) -> Type {
        match ty {
            Type::Int { bits, .. } if *bits < self.int => Type::signed(self.int),
            _ => ty.clone(),
        }
    }

    /// The type that the usual arithmetic conversions give. A pointer or a float beats an integer.
    pub(super) fn common(self, x: &Type, y: &Type) -> Type {
        let rank = |ty: &Type| match ty {
            Type::Int { bits, signed } => (*bits, !signed),
            _ => (u32::MAX, false),
        };
        std::cmp::max_by_key(self.promoted(y), self.promoted(x), rank)
    }
}

impl Program {
    pub(super) fn ir(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".into(),
            Type::Int { bits, .. } => format!("i{bits}"),
            Type::Float(name) => (*name).into(),
            Type::Pointer(_) => "ptr".into(),
            Type::Array(element, length) => format!("[{length} x {}]", self.ir(element)),
            Type::Struct(tag) => {
                let fields: Vec<_> = self.structs[tag].iter().map(|(_, ty)| self.ir(ty)).collect();
                format!("{{ {} }}", fields.join(", "))
            }
            Type::Function(signature) => {
                let parameters = self.parameter_list(signature, |_| String::new());
                format!("{} ({parameters})", self.ir(&signature.result))
            }
        }
    }

    /// The types of the parameters, each followed by what `name` gives for its position.
    pub(super) fn parameter_list(
        &self,
        signature: &Signature,
        name: impl Fn(usize) -> String,
    ) -> String {
        let fixed = signature.parameters.iter().enumerate();
        let fixed = fixed.map(|(position, ty)| self.ir(ty) + &name(position));
        let all: Vec<_> = fixed.chain(signature.is_variadic.then(|| "...".into())).collect();
        all.join(", ")
    }
}
