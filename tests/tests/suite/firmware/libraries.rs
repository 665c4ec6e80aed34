//! Outside libraries for programs with no operating system.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagsmith_harness::{Program, Result, Run, cached};
use dagsmith_tests::fixture;
use dagsmith_tests::workdir::Workdir;

use crate::{TEMPLATES, workdir};

pub(super) const PICOLIBC_OUTPUT: &str = "0.479426 1\n";

#[test]
#[ignore = "needs clang, the cross gcc and picolibc"]
fn picolibcs_spec_file_gives_its_headers_and_its_libraries() -> Result {
    let folder = workdir().with("a.c", std::fs::read(fixture("firmware/picolibc.c"))?);
    for machine in [
        "riscv32-unknown-elf -march=rv32imac",
        "riscv64-unknown-elf -march=rv64imac -mcmodel=medany",
    ] {
        // With a section for the rest of RAM, the image names all the memory that it needs.
        let cc =
            format!("cc --target={machine} --specs=picolibc.specs --crt0=hosted -O2 -T tight.ld");
        std::fs::write(
            folder.path("tight.ld"),
            "INCLUDE picolibc.ld\nSECTIONS { .rest (NOLOAD) : { . = ABSOLUTE(__stack); } >ram :ram }",
        )?;
        folder.run(&format!("{cc} a.c -o whole")).quiet();
        assert_eq!(folder.run("run whole").quiet(), PICOLIBC_OUTPUT, "{machine}");
        folder.run(&format!("{cc} a.c -DPICOLIBC_INTEGER_PRINTF_SCANF -o integers")).quiet();
        assert_eq!(folder.run("run integers").quiet(), "*float* 1\n", "{machine}");
    }
    folder
        .run("cc --target=riscv32-unknown-elf --specs=absent.specs -c a.c")
        .fails(&["absent.specs"]);
    Ok(())
}

#[test]
#[ignore = "needs clang, make, newlib-source, Lua's crate and the cross gcc"]
fn newlib_and_lua_run_on_the_templates_cpu() -> Result {
    let folder = Workdir::new(TEMPLATES.as_ref());
    let recipe = fixture("../docs/examples/newlib");
    folder.tool("tar").args(["xf", "/usr/src/newlib/newlib-3.3.0.tar.xz"]).run()?;
    let mut make = folder.tool("make");
    make.args(["-j2", "NEWLIB=newlib-salsa/newlib", "-f"]).arg(recipe.join("Makefile"));
    make.arg(format!("CC={TEMPLATES} cc --target=risc32")).run()?;

    let sine = folder
        .command("run -march=risc32 -Iinclude -gc-sections libc.a")
        .arg(recipe.join("sine.c"))
        .text()?;
    assert_eq!(sine, "sin of the angle 0.5 is 0.479425538604203\n");

    let mut lua = folder.command("link -march=risc32 -Iinclude -gc-sections libc.a");
    lua.args(Program::LUA.flags()?).args(Program::LUA.sources()?).run()?;
    assert_eq!(folder.run("run -march=risc32 a.out").quiet(), Program::LUA.expected_output()?);
    Ok(())
}

/// The source of Rust's standard library: rustup's component, or else conda-forge's package of it.
fn rust_library() -> Result<PathBuf> {
    const WITHIN: &str = "lib/rustlib/src/rust/library";
    let sysroot = Command::new("rustc").args(["--print", "sysroot"]).text()?;
    let installed = Path::new(sysroot.trim()).join(WITHIN);
    if installed.exists() {
        return Ok(installed);
    }
    let version = Command::new("rustc").arg("--version").text()?;
    let package = format!("rust-src={}", version.split(' ').nth(1).unwrap_or_default());
    let prefix = cached("rust-src", &package, |prefix| {
        let mut fetch = Command::new("micromamba");
        fetch.args(["create", "-yq", "--no-deps", "-c", "conda-forge", &package, "-p"]);
        fetch.arg(prefix).run().map(drop)
    })?;
    Ok(prefix.join(WITHIN))
}

#[test]
#[ignore = "needs make, and rust-src or micromamba"]
fn rust_runs_on_the_templates_cpu() -> Result {
    let folder = Workdir::new(TEMPLATES.as_ref());
    let mut make = folder.tool("make");
    make.arg("-f").arg(fixture("../docs/examples/rust/Makefile")).arg("primes.ll");
    make.arg(format!("LIBRARY={}", rust_library()?.display())).run()?;
    let printed = folder.run("run -march=risc32 primes.ll").says(&[]).out;
    assert_eq!(printed, "[11, 2, 3, 13, 5, 7, 17, 19] 912585499096480209000 9.62\n");
    Ok(())
}
