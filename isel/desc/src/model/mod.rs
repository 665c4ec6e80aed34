//! What a description is made of: types, operators, registers, operands and instructions.

mod destination;
pub(crate) mod expr;
pub(crate) mod features;
pub(crate) mod format;
pub(crate) mod immediate;
pub(crate) mod inst;
pub(crate) mod math;
pub(crate) mod op;
pub(crate) mod operand;
pub(crate) mod options;
pub(crate) mod pseudo;
pub(crate) mod reg;
pub(crate) mod ty;
