//! The support table says what the compiler does, has every name that LLVM has, and is what
//! `docs/support.md` shows.

mod clang_flags;
mod enforcement;
mod llvm_lists;
mod page;

use dagsmith::ir::support::{Row, general_rows};
use dagsmith::{Compiler, Error, FileType, Options, TARGETS, Target};

/// The targets that LLVM has too, each with its triple.
static LINUX_TARGETS: [(&Target, &str); 3] = [
    (&dagsmith::myriscvx::MYRISCVX64, "riscv64-linux-gnu"),
    (&dagsmith::x86_64::X86_64, "x86_64-linux-gnu"),
    (&dagsmith::aarch64::AARCH64, "aarch64-linux-gnu"),
];

/// The general rows, and then those of `target`.
fn rows_of(target: &Target) -> impl Iterator<Item = &'static Row> + use<> {
    general_rows().chain(target.support_rows())
}

fn compiler(target: &Target) -> Compiler {
    let mut options = Options::default();
    options.target.march = Some(target.name.into());
    options.output.file_type = FileType::Object;
    Compiler::new(TARGETS, options).unwrap()
}

/// The object for `input`, which is text or bitcode.
fn compile(target: &Target, input: impl Into<Vec<u8>>) -> Result<Vec<u8>, Error> {
    Ok(compiler(target).compile(input.into(), &mut ())?.to_vec())
}
