//! The choices that turn a target into a machine.

/// The choices that turn a [`Target`](crate::Target) into a [`Machine`](crate::Machine).
#[derive(Clone, PartialEq, Eq, Default, Debug)]
#[non_exhaustive]
pub struct TargetOptions {
    /// The target triple, for its operating system; empty for none.
    pub triple: String,
    /// The CPU; the target's first by default.
    pub cpu: Option<String>,
    /// Features as a front end recorded them. They override the CPU's.
    pub function_features: Vec<String>,
    /// Features as `+name` or `-name`, each overriding the CPU's and those before it. In both
    /// lists, those that the target does not declare are for the support table to judge.
    pub features: Vec<String>,
    /// The ABI; by default the first of the target's that the features can carry.
    pub abi: Option<String>,
    /// Whether the code is position-independent.
    pub relocation_model: RelocationModel,
    /// How far apart code and data may be.
    pub code_model: CodeModel,
    /// How position-independent code calls a function that may be in another image.
    pub pic_calls: PicCalls,
    /// The register that carries the address of a returned struct, in place of the convention's.
    pub struct_value_reg: Option<String>,
    /// Mnemonics of instructions that the CPU lacks.
    pub disabled_insts: Vec<String>,
}

/// Whether code is position-independent.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum RelocationModel {
    /// It is linked at a fixed address.
    #[default]
    Static,
    /// It runs at any address.
    Pic,
}

/// How far apart code and data may be.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
#[non_exhaustive]
pub enum CodeModel {
    /// Everything is near address zero.
    #[default]
    Small,
    /// Everything is near the code.
    Medium,
}

/// How position-independent code calls a function that may be in another image.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum PicCalls {
    /// Through the procedure linkage table.
    #[default]
    Plt,
    /// Through an address loaded from the global offset table.
    Got,
}

/// Which functions keep a frame pointer that they do not need themselves.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum FramePointer {
    /// None.
    #[default]
    None,
    /// Those that make calls.
    NonLeaf,
    /// All.
    All,
}

/// How hard the compiler works.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Debug)]
pub enum OptLevel {
    /// Only what correct code needs.
    O0,
    /// The cheap optimisations.
    O1,
    /// All optimisations.
    #[default]
    O2,
    /// The same passes as `O2`, unless the target adds some.
    O3,
}
