//! Reads a module of LLVM IR, as text or bitcode, and prints it as text.
//!
//! `cargo run -p dagsmith-ir --example reprint -- FILE [--check]`; with `--check` it only verifies.

use dagsmith_ir::Module;
use std::error::Error;
use std::io::Write;
use std::process::ExitCode;

fn run() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args_os().skip(1);
    let path = args.next().ok_or("usage: reprint FILE [--check]")?;
    let module = Module::read(std::fs::read(path)?)?;
    if args.next().is_some_and(|flag| flag == "--check") {
        return Ok(module.verify()?);
    }
    Ok(std::io::stdout().write_all(module.print()?.as_bytes())?)
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
