//! No flag of clang's is lost between its front end and dagsmith.
//!
//! A flag is at risk if it changes clang's object and not its IR. Each of clang's flags is tried on a
//! probe, and one that is at risk must change dagsmith's object too, be refused, or be listed in
//! `docs/cc.md` as harmless.

use std::process::Command;

use dagsmith_harness::{Failure, Result, Run, repository};
use dagsmith_tests::{Verdict, check_all, quick_or_full};

const PROBE: &str = r#"
__thread int own; extern __thread int foreign; extern int outside;
int zero = 0; static int hidden; const char *text = "abc";
__attribute__((section("named"))) int named = 1;
void use(void *);
__attribute__((constructor)) static void first(void) { use(&hidden); }
double f(int n, double x) {
    char buffer[100];
    use(buffer);
    for (int i = 0; i < n; i++) {
        if (__builtin_expect(own == i, 0)) use(&zero);
        x = x * x + foreign + outside;
    }
    switch (n) { case 1: use(0); case 2: return 3; case 3: use(&zero); case 5: use(&outside); case 6: use(buffer); }
    __asm__("nop # a comment");
    return x;
}
"#;

/// Flags with a value, or that act only with another, which the list of names cannot give.
const COMPOSED: &[&str] = &[
    "-fbasic-block-sections=all",
    "-ffunction-sections -fno-unique-section-names",
    "-fdata-sections",
    "-falign-loops=64",
    "-femulated-tls",
    "-fno-use-init-array",
    "-fno-zero-initialized-in-bss",
    "-fstack-size-section",
    "-fno-addrsig",
    "-mtls-dialect=gnu2",
    "-masm=intel",
    "-malign-branch-boundary=32",
    "-gz",
    "-gsplit-dwarf",
    "-gdwarf-aranges",
    "-Wa,-mrelax-relocations=no",
    "-Wa,--crel,--allow-experimental-crel",
    "-Wa,--gsframe",
    "-Wa,-msse2avx",
    "-Xclang -ffunction-sections",
    "-Xclang -mllvm -Xclang -align-all-functions=6",
];

/// The flags for code generation and debugging that take no value.
fn simple_flags() -> Result<Vec<String>> {
    let listing = Command::new("clang-22").arg("--autocomplete=-").text()?;
    let names = listing.lines().filter_map(|line| line.split('\t').next());
    let is_simple = |name: &&str| {
        ["-f", "-g", "-m"].iter().any(|start| name.starts_with(start)) && !name.ends_with('=')
    };
    Ok(names.filter(is_simple).map(String::from).collect())
}

#[test]
#[ignore = "needs clang-22"]
fn a_flag_that_the_ir_does_not_carry_takes_effect_or_is_refused() -> Result {
    let manual = std::fs::read_to_string(repository().join("docs/cc.md"))?;
    let (_, harmless) = manual.split_once("### Harmless").unwrap();
    let harmless = harmless.split("\n#").next().unwrap();
    let workdir = crate::workdir().with("probe.c", PROBE);
    let compile = |mut compiler: Command, flags: &str| {
        compiler.args("--target=x86_64-linux-gnu -O2 -g -fPIC -c probe.c -o -".split(' '));
        compiler.args(flags.split_whitespace()).output().unwrap()
    };
    let ir = |flags: &str| {
        compile(workdir.tool("clang-22"), &format!("{flags} -Xclang -emit-llvm")).stdout
    };
    let theirs = |flags: &str| compile(workdir.tool("clang-22"), flags).stdout;
    let ours = |flags: &str| compile(workdir.command("cc"), flags);
    let plain_ir = ir("");
    let their_plain = theirs("");
    let our_plain = ours("").stdout;
    assert!(our_plain.starts_with(b"\x7fELF"));

    let sample = simple_flags()?.into_iter().step_by(quick_or_full(16, 1));
    check_all(COMPOSED.iter().map(|&flags| flags.to_owned()).chain(sample), |flags| {
        let object = theirs(flags);
        if !object.starts_with(b"\x7fELF") || object == their_plain || ir(flags) != plain_ir {
            return Ok(Verdict::Passed);
        }
        let outcome = ours(flags);
        let is_refused =
            String::from_utf8_lossy(&outcome.stderr).contains("dagsmith does not support");
        let name = flags.split('=').next().unwrap();
        match outcome.status.code() {
            Some(1) if is_refused => Ok(Verdict::Passed),
            Some(0) if outcome.stdout != our_plain || harmless.contains(&format!("`{name}`")) => {
                Ok(Verdict::Passed)
            }
            _ => Err(Failure("it changes clang's object, and not dagsmith's".into())),
        }
    })
}
