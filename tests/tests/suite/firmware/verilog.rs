//! The template's Verilog core under the hardware tests: as it is, and with bugs planted.

use std::path::PathBuf;

use dagsmith_tests::fixture;
use dagsmith_tests::workdir::{Outcome, Workdir};

/// The test that must fail, the instruction that it must name, and the change to `core.v`.
#[rustfmt::skip]
const BUGS: [(&str, &str, &str, &str); 10] = [
    ("add",   "add",   "0: result = a + b;",         "0: result = {a[31:16] + b[31:16], a[15:0] + b[15:0]};"),
    ("sar",   "sar",   "$signed(a) >>> b[4:0]",      "a >>> b[4:0]"),
    ("shl",   "shl",   "a << b[4:0]",                "a << b[5:0]"),
    ("slt",   "slt",   "$signed(a) < $signed(b);",   "$signed(a - b) < 0;"),
    ("andi",  "andi",  "a & imm;",                   "a & imm[15:0];"),
    ("ldh",   "ldh",   "{16'b0, loaded_half}",       "{{16{loaded_half[15]}}, loaded_half}"),
    ("sth",   "sth",   "4'b0011 << half_lane",       "4'b1111 << half_lane"),
    ("bge",   "bge",   "$signed(b) >= $signed(a)",   "$signed(b) > $signed(a)"),
    ("callr", "callr", "CALLR: begin rd = LR; result = x_pc + 4;", "CALLR: begin rd = LR; result = x_pc + 8;"),
    ("jmpr",  "jmpr",  "x_valid <= d_valid && !jumps;", "x_valid <= d_valid && (!jumps || op == JMPR);"),
];

/// Bugs that show only between certain neighbours, and the instructions that they hit.
#[rustfmt::skip]
const HAZARDS: [(&str, &str, &str); 3] = [
    // A load is not forwarded to a branch.
    (": b", "w_writes && w_rd == x_ra ?", "w_writes && w_rd == x_ra && !(w_instruction[31:27] == 4 && op[7:4] == 3) ?"),
    // A shift is not forwarded to a store.
    (": st", "w_writes && w_rd == x_rb ?", "w_writes && w_rd == x_rb && !(w_instruction[31:26] == 5 && op[7:3] == 5) ?"),
    // A write to the zero register is forwarded.
    ("zero", "wire [31:0] b = w_writes &&", "wire [31:0] b = (w_writes || w_valid && w_instruction[31:24] == REG_REG) &&"),
];

struct Project {
    workdir: Workdir,
    command: PathBuf,
}

impl Project {
    fn new() -> Project {
        let workdir = crate::workdir();
        let checkout = fixture("..");
        workdir.run(&format!("new-target fpga --dagsmith-path {}", checkout.display())).quiet();
        crate::in_crate(&workdir, "fpga", env!("CARGO"), "build").says(&[]);
        Project { workdir, command: crate::crate_builds().join("debug/fpga") }
    }

    fn tool(&self, program: impl AsRef<std::ffi::OsStr>, words: &str) -> Outcome {
        Outcome::of(self.workdir.tool(program).args(words.split_whitespace()), "")
    }

    fn dagsmith(&self, words: &str) -> Outcome {
        self.tool(&self.command, words)
    }

    /// Builds the bench, with `old` replaced by `new` in the core.
    fn build_core(&self, old: &str, new: &str) {
        let core = self.workdir.read("fpga/hardware/core.v");
        assert!(core.contains(old), "{old}");
        std::fs::write(self.workdir.path("core.v"), core.replacen(old, new, 1)).unwrap();
        self.tool("iverilog", "-o bench fpga/hardware/bench.v core.v").quiet();
    }

    /// What the bench says about an image, and then what the comparison says about its trace.
    fn run(&self, stem: &str) -> (Outcome, Outcome) {
        let bench =
            self.tool("vvp", &format!("-n bench +image={stem}.mem +trace=log +cycles=50000"));
        (bench, self.dagsmith(&format!("run {stem}.elf --compare-trace log")))
    }
}

/// The first line of an error, which has the instruction.
fn difference(comparison: Outcome) -> String {
    comparison.fails(&["log:"]).err.lines().next().unwrap().to_owned()
}

#[test]
#[ignore = "needs iverilog and clang, and builds a crate"]
fn the_core_passes_and_its_bugs_are_found() {
    let project = Project::new();
    project.dagsmith("hardware-tests -o out").quiet();
    assert_eq!(project.workdir.read("out/untested.txt"), "TRAP: it traps\n");
    let index = project.workdir.read("out/tests.txt");
    assert_eq!(index.lines().count(), 34 + 20);

    project.build_core("", "");
    for name in index.lines() {
        let (bench, comparison) = project.run(&format!("out/{name}"));
        bench.quiet();
        comparison.says(&["the status is 0"]);
    }
    for format in ["mem", "elf"] {
        project
            .dagsmith(&format!("link fpga/hello.c -stack-top=0x40000 -o hello.{format}"))
            .quiet();
    }
    let (bench, comparison) = project.run("hello");
    assert_eq!(bench.quiet(), "hello from (360, -480)\n");
    assert_eq!(comparison.says(&["the status is 0"]).out, "hello from (360, -480)\n");

    for (test, mnemonic, old, new) in BUGS {
        project.build_core(old, new);
        let (bench, comparison) = project.run(&format!("out/{test}"));
        assert_ne!(bench.status, Some(0), "the self-check of {test} misses `{new}`");
        let difference = difference(comparison);
        assert!(difference.contains(&format!(">: {mnemonic} ")), "{new}: {difference}");
    }
    for (victim, old, new) in HAZARDS {
        project.build_core(old, new);
        let programs = index.lines().filter(|name| name.starts_with("random"));
        let mut runs = programs.map(|name| project.run(&format!("out/{name}")));
        let (_, comparison) = runs.find(|(bench, _)| bench.status != Some(0)).expect(new);
        let difference = difference(comparison);
        assert!(difference.contains(victim), "{new}: {difference}");
    }
}
