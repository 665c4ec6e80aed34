//! Lua, SQLite, zlib and bzip2 print what their gcc builds print.

use dagsmith_harness::{Front, Machine, Program, Result, Run};
use dagsmith_tests::{check_all, quick_or_full, same_output};

use crate::dagsmith;

/// `front` is clang's level, and `flags` are dagsmith's. Outside a full run, only `sample` is built.
fn check(machine: Machine, front: &str, flags: &[&str], sample: &[Program]) -> Result {
    let programs = quick_or_full(sample, &Program::ALL);
    check_all(programs, |program| {
        let module = program.module(&Front::new(machine, &[front]))?;
        let printed = dagsmith(machine).with(flags).run(&module, &[], 300)?;
        same_output(&printed, &program.expected_output()?)
    })
}

macro_rules! configurations {
    ($($name:ident: $machine:ident $front:literal $flags:tt [$($program:ident)*];)*) => {$(
        #[test]
        #[ignore = "needs clang-22, the cross gcc, picolibc and qemu-user"]
        fn $name() -> Result {
            check(Machine::$machine, $front, &$flags, &[$(Program::$program),*])
        }
    )*};
}

configurations! {
    x86_64:                    X86_64     "-O2" []                          [LUA ZLIB];
    x86_64_through_gnu_as:     X86_64     "-O0" ["-filetype=asm"]           [BZIP2];
    rv64gc:                    RV64GC     "-O2" []                          [LUA SQLITE ZLIB BZIP2];
    rv64gc_unoptimised_ir:     RV64GC     "-O0" []                          [LUA ZLIB];
    rv64gc_at_level_0:         RV64GC     "-O2" ["-O0"]                     [LUA BZIP2];
    rv64gc_through_gnu_as:     RV64GC     "-O2" ["-filetype=asm"]           [LUA ZLIB];
    rv64gc_struct_value_in_a3: RV64GC     "-O2" ["-struct-value-reg=a3"]    [LUA];
    rv64gc_struct_value_in_t4: RV64GC     "-O0" ["-struct-value-reg=t4"]    [BZIP2];
    rv64imac_medium_model:     RV64IMAC   "-Os" ["-code-model=medium"]      [ZLIB];
    rv32i:                     RV32I      "-O2" []                          [LUA ZLIB];
    rv32imac_unoptimised_ir:   RV32IMAC   "-O0" []                          [LUA BZIP2];
    rv32imafdc:                RV32IMAFDC "-O2" []                          [LUA BZIP2];
    aarch64_widened_intervals: AARCH64    "-O2" ["-disable-pass=liveness-holes"] [ZLIB];
    aarch64:                   AARCH64    "-O2" []                          [LUA ZLIB];
    aarch64_through_gnu_as:    AARCH64    "-O0" ["-filetype=asm"]           [BZIP2];
}

#[test]
#[ignore = "needs clang-22"]
fn output_is_the_same_on_any_number_of_threads() -> Result {
    let module = Program::LUA.module(&Front::new(Machine::RV64GC, &["-O2"]))?;
    for filetype in ["-filetype=obj", "-filetype=asm"] {
        let compile = |threads| -> Result<Vec<u8>> {
            let mut command = dagsmith(Machine::RV64GC).command();
            Ok(command.args([filetype, threads, "-o", "-"]).arg(&module).run()?.stdout)
        };
        let serial = compile("-threads=1")?;
        assert!(!serial.is_empty());
        for threads in ["-threads=2", "-threads=7"] {
            assert!(compile(threads)? == serial, "{filetype} {threads} differs from one thread");
        }
    }
    Ok(())
}
