//! Random signatures: against gcc or clang in both directions on every standard ABI, and against
//! dagsmith itself under the conventions that gcc does not have. Those that only IR can spell go
//! against llc.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use dagsmith_harness::{Backend, Failure, Machine, Result, Run, scratch};
use dagsmith_tests::signatures::{Batch, Repertoire};
use dagsmith_tests::{Verdict, check_all, check_with_floor, quick_or_full};

use crate::dagsmith;

const SIGNATURES_IN_A_BATCH: u64 = 50;

/// Who compiles the other side of each call.
#[derive(Clone, Copy)]
enum Partner {
    Gcc,
    Clang,
    Itself,
}

/// Checks 2,000 signatures, or outside a full run the two batches from `first_batch`.
fn check(
    machine: Machine,
    flags: &[&str],
    partner: Partner,
    attribute: Option<&'static str>,
    first_batch: u64,
) -> Result {
    let backend = dagsmith(machine).with(flags);
    let batches = quick_or_full(first_batch..first_batch + 2, 0..2000 / SIGNATURES_IN_A_BATCH);
    let seeds = |batch| batch * SIGNATURES_IN_A_BATCH..(batch + 1) * SIGNATURES_IN_A_BATCH;
    check_all(batches.map(seeds), |seeds| {
        let folder = scratch()?;
        check_batch(&backend, partner, attribute, seeds.clone(), folder.path()).map_err(|failure| {
            Failure(format!("{failure}\n    the sources are in {}", folder.keep().display()))
        })
    })
}

fn check_batch(
    backend: &Backend,
    partner: Partner,
    attribute: Option<&'static str>,
    seeds: Range<u64>,
    at: &Path,
) -> Result<Verdict> {
    let machine = backend.machine;
    // Optimised IR passes constants and trusts extensions; unoptimised IR goes through memory.
    let level = if (seeds.start / SIGNATURES_IN_A_BATCH).is_multiple_of(2) { "-O1" } else { "-O0" };
    let batch = Batch::generate(machine, attribute, seeds);
    let [callers, callees, main] = ["callers.c", "callees.c", "main.c"].map(|name| at.join(name));
    fs::write(&callers, batch.callers)?;
    fs::write(&callees, batch.callees)?;
    fs::write(&main, batch.main)?;

    let ours = |source: &Path| -> Result<PathBuf> {
        let object = source.with_extension("o");
        backend.compile_source(source, &[level], &object).map(|()| object)
    };
    let gcc = |source: &Path| -> Result<PathBuf> {
        let object = source.with_extension("gcc.o");
        let at = |level| machine.gcc().args([level, "-c"]).arg(source).arg("-o").arg(&object).run();
        // gcc 12's register allocator crashes on a few of the longest calls.
        at("-O1").or_else(|_| at("-O0")).map(|_| object)
    };
    let clang = |source: &Path| -> Result<PathBuf> {
        let object = source.with_extension("clang.o");
        machine.clang().args(["-O1", "-c"]).arg(source).arg("-o").arg(&object).run().map(|_| object)
    };
    let pairs = match partner {
        Partner::Clang => {
            vec![[ours(&callers)?, clang(&callees)?], [clang(&callers)?, ours(&callees)?]]
        }
        Partner::Gcc => vec![[ours(&callers)?, gcc(&callees)?], [gcc(&callers)?, ours(&callees)?]],
        Partner::Itself => vec![[ours(&callers)?, ours(&callees)?]],
    };
    let main = gcc(&main)?;
    for [callers, callees] in &pairs {
        let run = machine.link_and_run(&[callers, callees, &main], 20);
        run.map_err(|failure| Failure(format!("{callers:?} calling {callees:?}: {failure}")))?;
    }
    Ok(Verdict::Passed)
}

macro_rules! conventions {
    ($($name:ident: $machine:ident $flags:tt $partner:ident $first_batch:literal $($attribute:literal)?;)*) => {$(
        #[test]
        #[ignore = "needs clang-22, the cross gcc, picolibc and qemu-user"]
        fn $name() -> Result {
            check(Machine::$machine, &$flags, Partner::$partner, None$(.or(Some($attribute)))?, $first_batch)
        }
    )*};
}

conventions! {
    system_v:                X86_64     []                       Gcc    26;
    ms_abi:                  X86_64     []                       Clang  34 "ms_abi";
    x86_preserve_most:       X86_64     []                       Clang  36 "preserve_most";
    ilp32:                   RV32IMAC   []                       Gcc    0;
    ilp32e:                  RV32EMAC   []                       Gcc    28;
    ilp32f:                  RV32IMAFC  []                       Gcc    2;
    ilp32d:                  RV32IMAFDC []                       Gcc    4;
    lp64:                    RV64IMAC   []                       Gcc    6;
    lp64f:                   RV64IMAFC  []                       Gcc    8;
    lp64d:                   RV64GC     []                       Gcc    10;
    aapcs64:                 AARCH64    []                       Gcc    24;
    o32:                     MIPS32     []                       Clang  30;
    o32_little_endian:       MIPS32EL   []                       Clang  32;
    ilp32_with_an_fpu:       RV32IMAC   ["-mattr=+f,+d"]         Gcc    12;
    rv32_struct_value_in_a3: RV32IMAC   ["-struct-value-reg=a3"] Itself 14;
    rv64_struct_value_in_a3: RV64GC     ["-struct-value-reg=a3"] Itself 16;
    rv64_struct_value_in_t4: RV64GC     ["-struct-value-reg=t4"] Itself 18;
    rv32_stack_only:         RV32IMAC   ["-target-abi=stack"]    Itself 20;
    rv64_stack_only:         RV64IMAC   ["-target-abi=stack"]    Itself 22;
}

/// Checks signatures in IR, with llc on the other side of each call if it is `against_llc`.
fn check_ir(machine: Machine, against_llc: bool, conventions: &[&'static str]) -> Result {
    let batches = quick_or_full(0..2, 0..2000 / SIGNATURES_IN_A_BATCH);
    let cases = batches.flat_map(|batch| [(batch, true), (batch, false)]);
    // llc crashes on a few signatures, and their batches say nothing.
    check_with_floor(if against_llc { 75 } else { 100 }, cases, |&(batch, we_call)| {
        let mut conventions = conventions.to_vec();
        if machine.arch() == "x86_64" {
            // llc disagrees with itself. Its `coldcc` callees restore a register over a float result.
            // After an argument aligned to 16, its `tailcc` callers expect too much to be popped.
            let faulty = if we_call { "coldcc" } else { "tailcc" };
            conventions.retain(|&convention| convention != faulty);
        }
        // llc has `va_arg` for few targets and types.
        let repertoire = Repertoire { conventions: &conventions, variadic: !we_call };
        let seeds = batch * SIGNATURES_IN_A_BATCH..(batch + 1) * SIGNATURES_IN_A_BATCH;
        let Batch { callers, callees, main } = Batch::generate_ir(machine, repertoire, seeds);
        let [ours, theirs] = if we_call { [callers, callees] } else { [callees, callers] };

        let folder = scratch()?;
        let path = |name: &str| folder.path().join(name);
        for (name, text) in [("ours.ll", ours), ("theirs.ll", theirs), ("main.c", main)] {
            fs::write(path(name), text)?;
        }
        let partner = if against_llc { Backend::llc(machine) } else { dagsmith(machine) };
        let compiled = partner.compile(&path("theirs.ll"), &path("theirs.o"));
        if compiled.is_err() && against_llc {
            return Ok(Verdict::Skipped);
        }
        let backend = dagsmith(machine).with(&[if batch % 2 == 0 { "-O2" } else { "-O0" }]);
        let partners = [path("theirs.o"), path("main.c")];
        let run = compiled
            .and_then(|()| backend.run(&path("ours.ll"), &[&partners[0], &partners[1]], 20));
        run.map(|_| Verdict::Passed).map_err(|failure| {
            Failure(format!("{failure}\n    the sources are in {}", folder.keep().display()))
        })
    })
}

macro_rules! conventions_in_ir {
    ($($name:ident: $machine:ident $against_llc:literal $conventions:tt;)*) => {$(
        #[test]
        #[ignore = "needs llc-22, the cross gcc, picolibc and qemu-user"]
        fn $name() -> Result {
            check_ir(Machine::$machine, $against_llc, &$conventions)
        }
    )*};
}

conventions_in_ir! {
    ir_system_v:    X86_64     true  ["ccc", "ccc", "ccc", "fastcc", "coldcc", "tailcc", "x86_64_sysvcc"];
    ir_aapcs64:     AARCH64    true  ["ccc", "ccc", "fastcc", "tailcc"];
    ir_win64:       X86_64     true  ["win64cc"];
    ir_x86_keeping: X86_64     true  ["preserve_mostcc", "preserve_allcc"];
    ir_x86_none:    X86_64     true  ["preserve_nonecc"];
    ir_a64_keeping: AARCH64    true  ["preserve_mostcc", "preserve_allcc"];
    ir_a64_none:    AARCH64    true  ["preserve_nonecc"];
    ir_lp64d:       RV64GC     true  ["ccc"];
    ir_ilp32:       RV32IMAC   true  ["ccc"];
    ir_ilp32e:      RV32EMAC   true  ["ccc"];
    ir_ilp32d:      RV32IMAFDC true  ["ccc"];
    ir_lp64f:       RV64IMAFC  true  ["ccc"];
    ir_o32_itself:  MIPS32EL   false ["fastcc", "coldcc"];
    ir_rv64_itself: RV64GC     false ["fastcc", "coldcc", "tailcc", "tailcc", "preserve_mostcc"];
    ir_rve_itself:  RV32EMAC   false ["fastcc", "coldcc", "preserve_mostcc"];
    ir_rv32_itself: RV32IMAC   false ["fastcc", "coldcc", "tailcc", "tailcc"];
}
