//! The root of a target's description.

use crate::cc::Convention;
use crate::control::{ControlInstruction, ControlRegister, Traps};
use crate::object::ObjectFormat;
use crate::{Cpu, Feature, Frame, Hooks, Inst, Machine, Pattern, RegClass, RegInfo, Requires};

/// Everything that dagsmith knows about an architecture.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name in `-march`.
    pub name: &'static str,
    /// Other names for it, in `-march` and as the first word of a triple.
    pub aliases: &'static [&'static str],
    /// One line for the list of targets.
    pub about: &'static str,
    /// The LLVM data layout of a module that names none.
    pub data_layout: &'static str,
    /// Its registers, in the order of their indices.
    pub registers: &'static [RegInfo],
    /// Its register classes. The first that holds a type is the home of that type's values.
    pub classes: &'static [&'static RegClass],
    /// The base instruction set, and then its optional parts.
    pub extensions: &'static [&'static Extension],
    /// Its CPUs; the first is the default.
    pub cpus: &'static [Cpu],
    /// Its ABIs, the most demanding first.
    pub abis: &'static [Abi],
    /// Its stack.
    pub frame: &'static Frame,
    /// Its ELF conventions.
    pub object: &'static ObjectFormat,
    /// How C is compiled and linked for it.
    pub front_end: FrontEnd,
    /// Properties that have a default.
    pub hooks: Hooks,
}

/// Features, instructions and patterns that belong together. Write `..Extension::EMPTY` for the rest.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    /// The features that it adds.
    pub features: &'static [Feature],
    /// Its sets of instructions.
    pub instructions: &'static [&'static [&'static Inst]],
    /// Its sets of aliases. Of those that fit an instruction, the first is printed.
    pub aliases: &'static [&'static [crate::Alias]],
    /// The names of its intrinsics. One that is the root of a row's semantics or of a pattern, as in
    /// `(intrinsic "llvm.demo.op" x y)`, need not be listed.
    pub intrinsics: &'static [&'static str],
    /// Its sets of patterns.
    pub patterns: &'static [&'static [Pattern]],
    /// Its rows of the [support table](crate::support): the features that LLVM has for this
    /// architecture and it does not declare, and whatever else only it can judge.
    pub support: &'static [crate::support::Row],
    /// Instructions that misbehave on some of its CPUs.
    pub errata: &'static [Erratum],
    /// Its control and status registers.
    pub control_registers: &'static [&'static ControlRegister],
    /// What its instructions do to those, or to the flow of traps.
    pub control_instructions: &'static [ControlInstruction],
    /// How the handler of an interrupt or an exception is entered.
    pub traps: Option<&'static Traps>,
}

impl Extension {
    /// An extension that adds nothing.
    pub const EMPTY: Extension = Extension {
        features: &[],
        instructions: &[],
        aliases: &[],
        intrinsics: &[],
        patterns: &[],
        support: &[],
        errata: &[],
        control_registers: &[],
        control_instructions: &[],
        traps: None,
    };
}

/// Instructions that are not selected while a feature is on. Assembly may still use them.
#[derive(Clone, Copy, Debug)]
pub struct Erratum {
    /// The feature that asks for the workaround.
    pub feature: crate::Features,
    /// The instructions to do without.
    pub avoids: &'static [&'static Inst],
}

/// An ABI that `-target-abi` names.
#[derive(Debug)]
pub struct Abi {
    /// Its name, and then its other spellings.
    pub names: &'static [&'static str],
    /// The features that carry it.
    pub requires: Requires,
    /// The convention of C functions.
    pub c: &'static Convention,
    /// The convention of `fastcc` functions.
    pub fast: &'static Convention,
    /// The convention of the compiler's own library calls.
    pub library: &'static Convention,
}

/// The tools that turn C into IR for a target, and link its objects.
#[derive(Clone, Copy, Debug)]
pub struct FrontEnd {
    /// The triple that clang is given when the user names none.
    pub clang_triple: &'static str,
    /// Adds the flags that tell clang and gcc about the features and the ABI.
    pub flags: fn(&Machine, &mut Vec<String>),
}
