//! `cargo dagsmith`, on a workspace with each kind of crate.

use std::collections::BTreeSet;
use std::path::PathBuf;

use dagsmith_tests::workdir::{Outcome, Workdir};

const LIBRARY: &str = "/// ```\n/// assert_eq!(app::sum(&[1, 2]), 3);\n/// ```
    pub fn sum(all: &[u32]) -> u32 { all.iter().sum() }
    pub mod other { #[inline(never)] pub fn text() -> String { format!(\"{:?}\", [1.5]) } }
    #[test] #[should_panic] fn unwinds() { std::hint::black_box(None::<u8>).unwrap(); }";

const MAIN: &str = "fn main() {
    println!(\"{} {} {}\", app::sum(&[seven::seven!(), 1]), env!(\"BUILT\"), app::other::text());
}";

fn project() -> Workdir {
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    let lto = "[profile.whole]\ninherits = 'release'\nlto = 'fat'\n[profile.thin]\ninherits = 'release'\nlto = 'thin'\n";
    let macros =
        "#[proc_macro] pub fn seven(_: proc_macro::TokenStream) -> proc_macro::TokenStream {
        \"7\".parse().unwrap()
    }";
    crate::workdir()
        .with(
            "Cargo.toml",
            package("app") + "[dependencies]\nseven.path = 'seven'\n[workspace]\n" + lto,
        )
        .with("build.rs", "fn main() { println!(\"cargo::rustc-env=BUILT=yes\"); }")
        .with("src/lib.rs", LIBRARY)
        .with("src/main.rs", MAIN)
        .with("seven/Cargo.toml", package("seven") + "[lib]\nproc-macro = true\n")
        .with("seven/src/lib.rs", macros)
}

fn cargo(project: &Workdir, words: &str) -> Outcome {
    let mut command = project.command(&format!("cargo dagsmith {words}"));
    Outcome::of(command.env_remove("CARGO_TARGET_DIR").env_remove("CARGO_INCREMENTAL"), "")
}

/// The objects that are kept for the crates whose names start so.
fn objects(project: &Workdir, name: &str) -> BTreeSet<PathBuf> {
    let files = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let crates = files(project.path("target/dagsmith/objects"));
    crates
        .filter(|it| it.file_name().unwrap().to_str().unwrap().starts_with(name))
        .flat_map(files)
        .collect()
}

#[test]
#[ignore = "needs cargo on x86-64 or AArch64, gcc and ar"]
fn every_crate_is_compiled_and_a_rebuild_keeps_what_is_unchanged() {
    let project = project();
    assert_eq!(cargo(&project, "run -q").quiet(), "8 yes [1.5]\n");
    for name in ["app", "seven", "build_script_build"] {
        assert!(!objects(&project, name).is_empty(), "{name}");
    }
    let before = objects(&project, "app");
    std::fs::write(project.path("src/lib.rs"), LIBRARY.replace("1.5", "2.5")).unwrap();
    assert_eq!(cargo(&project, "run -q").quiet(), "8 yes [2.5]\n");
    let after = objects(&project, "app");
    assert!(after.len() == before.len() && after != before && !after.is_disjoint(&before));

    let tested = cargo(&project, "test").says(&[]).out;
    assert_eq!(tested.matches("ok. 1 passed").count(), 2, "{tested}");
    for profile in ["release", "thin", "whole"] {
        assert_eq!(
            cargo(&project, &format!("run -q --profile {profile}")).quiet(),
            "8 yes [2.5]\n"
        );
    }
}

#[test]
#[ignore = "needs cargo on x86-64 or AArch64, gcc and ar"]
fn no_module_goes_to_llvm_in_silence() {
    let project = project().with("src/lib.rs", format!("#![no_builtins]\n{LIBRARY}"));
    for profile in ["dev", "thin"] {
        cargo(&project, &format!("build --lib --profile {profile}"))
            .says(&["LLVM has generated the code of"]);
    }
    cargo(&project, "rustc --lib -- --emit=asm").says(&["`--emit=asm` writes is LLVM's"]);

    let unknown = "#[unsafe(no_mangle)] fn odd() { unsafe { std::arch::asm!(\"frob\") } }";
    let project = project.with("src/lib.rs", format!("{LIBRARY}\n{unknown}"));
    for _ in 0..2 {
        let failed = cargo(&project, "build");
        assert!(
            failed.status == Some(101) && failed.err.contains("no instruction `frob`"),
            "{}",
            failed.err
        );
    }
}

/// A program without dependencies.
fn program(source: &str) -> Workdir {
    let manifest = "[package]\nname = 'app'\nedition = '2024'\n[workspace]\n";
    crate::workdir().with("Cargo.toml", manifest).with("src/main.rs", source)
}

#[test]
#[ignore = "needs cargo on x86-64 or AArch64, gcc and ar"]
fn nothing_is_reused_that_another_code_generator_has_built() {
    let project = program("fn main() {}").with(".cargo/config.toml", "build.build-dir = 'shared'");
    Outcome::of(project.tool(env!("CARGO")).arg("build").env_remove("CARGO_TARGET_DIR"), "")
        .says(&["Compiling app"]);
    cargo(&project, "build").says(&["Compiling app"]);
    assert!(!cargo(&project, "build").says(&[]).err.contains("Compiling"));

    std::fs::copy(crate::dagsmith_path(), project.path("newer")).unwrap();
    let mut newer = project.tool("env");
    newer.args(["-u", "CARGO_TARGET_DIR", "./newer", "cargo", "build"]);
    Outcome::of(&mut newer, "").says(&["Compiling app"]);
    cargo(&project, "clean").says(&["Removed"]);
    assert!(!project.path("target/dagsmith/debug").exists());
}

#[cfg(target_arch = "x86_64")]
#[test]
#[ignore = "needs cargo, gcc, ar and objdump"]
fn release_code_is_inlined_and_vectorised() {
    let project = program(
        "mod other { pub fn mix(x: u32, y: u32) -> u32 { x.wrapping_add(y.checked_shl(3).unwrap()) } }
        #[unsafe(no_mangle)] #[inline(never)]
        fn total(all: &[u32]) -> u32 { all.iter().fold(0, |x, &y| other::mix(x, y)) }
        fn main() { println!(\"{}\", total(std::hint::black_box(&[1; 100]))); }",
    );
    assert_eq!(cargo(&project, "run -q --release").quiet(), "800\n");
    let mut objdump = project.tool("objdump");
    objdump.args(["--disassemble=total", "target/dagsmith/release/app"]);
    let code = Outcome::of(&mut objdump, "").quiet();
    assert!(code.contains("paddd") && !code.contains("call"), "{code}");
}

#[cfg(target_arch = "x86_64")]
#[test]
#[ignore = "needs cargo, gcc, ar and AVX2"]
fn assembly_and_intrinsics_work() {
    for name in ["rust/assembly.rs", "rust/intrinsics.rs"] {
        let project = program(&std::fs::read_to_string(dagsmith_tests::fixture(name)).unwrap());
        for profile in ["dev", "release"] {
            cargo(&project, &format!("run -q --profile {profile}")).quiet();
        }
    }
}
