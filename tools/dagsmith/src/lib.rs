//! An LLVM-style retargetable compiler back end, and a drop-in for llc.
//!
//! A [`Compiler`] turns LLVM IR into assembly or an ELF object:
//!
//! ```
//! use dagsmith::{Compiler, Options, TARGETS};
//!
//! let ir = "define i64 @twice(i64 %x) {\n  %sum = add i64 %x, %x\n  ret i64 %sum\n}";
//! let output = Compiler::new(TARGETS, Options::default())?.compile(ir.as_bytes().to_vec(), &mut ())?;
//! assert!(String::from_utf8_lossy(&output.to_vec()).contains("twice:"));
//! # Ok::<(), dagsmith::Error>(())
//! ```
//!
//! A front end builds its module with [`ir`] and calls [`Compiler::compile_module`]. A new target
//! is declared with [`desc`], and gets the whole command line by handing itself to [`main`].

mod cli;

pub use cli::main;
#[doc(hidden)]
pub use cli::snapshot::Case as SnapshotCase;
pub use dagsmith_aarch64 as aarch64;
pub use dagsmith_avr as avr;
pub use dagsmith_check as check;
pub use dagsmith_codegen::{
    Boundary, Compiler, Observer, Options, Output, OutputKind, PassChoice, Reports, SizeLevel,
    StackUsage, TargetChoice, Warning,
};
pub use dagsmith_desc::{self as desc, Target};
pub use dagsmith_emit::{FileType, Includes, Options as OutputOptions};
pub use dagsmith_ir::{self as ir, Error};
pub use dagsmith_mips32 as mips32;
pub use dagsmith_myriscvx as myriscvx;
pub use dagsmith_sim as sim;
pub use dagsmith_tiny16 as tiny16;
pub use dagsmith_x86_64 as x86_64;

/// The targets that come with dagsmith. The first is the default.
pub static TARGETS: &[&Target] = &[
    &myriscvx::MYRISCVX64,
    &myriscvx::MYRISCVX32,
    &x86_64::X86_64,
    &tiny16::TINY16,
    &aarch64::AARCH64,
    &avr::AVR,
    &mips32::MIPS32,
    &mips32::MIPS32EL,
];
