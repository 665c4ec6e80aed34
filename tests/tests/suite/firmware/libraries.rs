//! Outside libraries for programs with no operating system.

use dagsmith_harness::Result;
use dagsmith_tests::fixture;

use crate::workdir;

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
