//! DAGs for Graphviz and as text, and the explanations of what was selected.

use std::fs;

use dagsmith_harness::{Front, Machine, Program, Result, Run, repository};
use dagsmith_tests::workdir::{Outcome, Workdir};
use dagsmith_tests::{Verdict, check_all};

pub const CALL: &str = include_str!("../../../../docs/examples/call.ll");

/// Names that mean something to dot, to HTML or to a file system.
pub const ODD_NAMES: &str = r#"
define i64 @"a\22{b}|<u>/é\5C&amp;"(i64 %"<u>") {
"</script><u>":
  br label %"../up\0A"
"../up\0A":
  %"<u>\22" = call i64 @"../<u>f"(i64 %"<u>")
  ret i64 %"<u>\22"
}
define i64 @"../<u>f"(i64 %x) {
  ret i64 %x
}
define void @a.b() {
c:
  ret void
}
define void @a() {
b.c:
  ret void
}
define void @A() {
b.c:
  ret void
}
"#;

pub const UNSELECTABLE: &str = "define i64 @f(i64 %x) {
  %r = call i64 @llvm.riscv.orc.b.i64(i64 %x)
  ret i64 %r
}";

const STAGES: [&str; 6] =
    ["dag-combine1", "legalize-types", "legalize", "dag-combine2", "isel", "sched"];

fn workdir() -> Workdir {
    crate::workdir().with("a.ll", CALL)
}

fn names_in(workdir: &Workdir, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(workdir.path(folder)).unwrap();
    entries.map(|entry| format!("{folder}/{}", entry.unwrap().file_name().display())).collect()
}

#[test]
fn each_flag_writes_its_stage_and_prints_the_path() {
    for stage in STAGES {
        let workdir = workdir();
        let file = format!("padded.entry.{stage}.dot");
        assert_eq!(workdir.run(&format!("a.ll -view-{stage}-dags")).says(&[]).err.trim(), file);
        assert_eq!(workdir.names(), ["a.ll", "a.s", &file]);
    }
}

#[test]
fn filters_choose_functions_and_blocks() {
    let workdir = workdir().with("gcd.ll", include_str!("../../../../docs/examples/gcd.ll"));
    let written = |flags| workdir.run(&format!("gcd.ll -view-isel-dags {flags}")).says(&[]).err;
    assert_eq!(written("-filter-view-dags=loop"), "gcd.loop.isel.dot\n");
    assert_eq!(written("-filter-print-funcs=main"), "main.0.isel.dot\n");
    assert!(written("-filter-view-dags=nowhere").contains("there is no DAG to show"));
}

#[test]
fn a_graph_has_ports_chains_glue_and_the_clusters_of_its_call() {
    let workdir = workdir();
    workdir.run("a.ll -dump-dags=out").quiet();
    assert_eq!(names_in(&workdir, "out").len(), STAGES.len() + 1);
    assert!(workdir.read("out/padded.cfg.dot").contains("CALL @area"));
    let graph = workdir.read("out/padded.entry.isel.dot");
    for part in [
        r"{{<s0>0|Constant:i64\<5000\>}|add|t12|{<d0>i64}}",
        "color=blue, style=dashed",
        "color=red",
        "label=\"call @area\"",
        "label=\"results of call @area\"",
    ] {
        assert!(graph.contains(part), "no {part} in\n{graph}");
    }
}

#[test]
fn new_nodes_stand_out_and_the_others_keep_their_numbers() {
    let workdir = workdir();
    workdir.run("a.ll -dump-dags=out").quiet();
    workdir.run("a.ll -dump-dags=again").quiet();
    let graph =
        |folder: &str, stage: &str| workdir.read(&format!("{folder}/padded.entry.{stage}.dot"));
    for stage in STAGES {
        assert_eq!(graph("out", stage), graph("again", stage));
        assert!(graph("out", stage).to_lowercase().contains("|add|t12|"), "{stage}");
    }
    let combined = graph("out", "legalize-types");
    let new: Vec<&str> = combined.lines().filter(|line| line.contains("penwidth")).collect();
    assert!(matches!(new[..], [only] if only.contains("|shl|")), "{new:?}");
}

#[test]
fn watching_does_not_change_the_code() -> Result {
    let workdir = workdir();
    for name in
        ["switch_lowering", "phi_swap_lost_copy", "unwind_large_frame", "tail_call_arguments"]
    {
        fs::copy(dagsmith_tests::fixture(&format!("cases/{name}.ll")), workdir.path("b.ll"))?;
        let plain = workdir.run("b.ll -mattr=+m,+f,+d -o -").quiet();
        let watched =
            workdir.run("b.ll -mattr=+m,+f,+d -o - -debug -explain-isel").says(&["Selected"]);
        assert!(plain == watched.out, "{name}");
    }
    Ok(())
}

#[test]
fn debug_prints_dags_and_decisions() {
    let said = |flags| workdir().run(&format!("a.ll {flags}")).says(&[]).err;
    let dags = said("-debug-only=isel");
    let decisions = said("-debug-only=regalloc");
    assert!(
        dags.contains("  t12: i64 = add t11, Constant:i64<5000>\n") && !dags.contains(" gets ")
    );
    assert!(decisions.contains("gets $a0") && !decisions.contains("DAG"), "{decisions}");
    assert_eq!(said("-debug"), dags + &decisions);
}

#[test]
fn a_picture_without_graphviz_says_how_to_get_it() {
    let workdir = workdir();
    Outcome::of(workdir.command("a.ll -view-isel-dags -dag-format=svg").env("PATH", "empty"), "")
        .fails(&["apt install graphviz"]);
}

#[test]
#[ignore = "needs graphviz"]
fn graphviz_draws_pictures_and_the_manual_shows_true_ones() -> Result {
    let workdir = workdir();
    workdir.run("a.ll -view-isel-dags -dag-format=png").says(&["padded.entry.isel.png"]);
    assert!(fs::read(workdir.path("padded.entry.isel.png"))?.starts_with(b"\x89PNG"));
    for (stage, picture) in [("dag-combine1", "call-built"), ("sched", "call")] {
        let drawn = format!("padded.entry.{stage}.svg");
        workdir.run(&format!("a.ll -view-{stage}-dags -dag-format=svg")).says(&[&drawn]);
        let shown = fs::read_to_string(repository().join(format!("docs/images/{picture}.svg")))?;
        assert_eq!(texts(&workdir.read(&drawn)), texts(&shown));
    }
    Ok(())
}

/// The labels of a picture, sorted.
fn texts(svg: &str) -> Vec<&str> {
    let labels =
        svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.split_once('>')?.1));
    let mut labels: Vec<&str> = labels.collect();
    labels.sort_unstable();
    labels
}

#[test]
#[ignore = "needs graphviz"]
fn odd_names_stay_text_and_get_files_of_their_own() -> Result {
    let workdir = crate::workdir().with("a.ll", ODD_NAMES);
    workdir.run("a.ll -filetype=null -dump-dags=in/out").quiet();
    assert_eq!(
        (workdir.names(), names_in(&workdir, "in")),
        (vec!["a.ll".into(), "in".into()], vec!["in/out".into()])
    );
    let files = names_in(&workdir, "in/out");
    let distinct: std::collections::HashSet<_> =
        files.iter().map(|name| name.to_lowercase()).collect();
    let functions = 5;
    let blocks = 6;
    assert_eq!(distinct.len(), functions + blocks * STAGES.len());
    let drawn = workdir.tool("dot").arg("-Tsvg").args(&files).run()?;
    assert_eq!(String::from_utf8_lossy(&drawn.stderr), "");
    let drawn = String::from_utf8_lossy(&drawn.stdout);
    for label in [r"CFG for a&quot;{b}|&lt;u&gt;/é\&amp;amp;", "bb0: %&lt;/script&gt;&lt;u&gt;"] {
        assert!(texts(&drawn).contains(&label), "no {label} in {:?}", texts(&drawn));
    }
    Ok(())
}

/// `dot` lays out a sample. Its reader alone, `nop`, takes the rest unless the run is a full one.
#[test]
#[ignore = "needs clang-22 and graphviz"]
fn graphviz_accepts_every_dump_of_zlib() -> Result {
    let workdir = crate::workdir();
    let module = Program::ZLIB.module(&Front::new(Machine::RV64GC, &["-O2"]))?;
    workdir.command("-filetype=null -dump-dags=out").arg(module).run()?;
    let mut files = names_in(&workdir, "out");
    files.sort();
    assert!(files.len() > 10_000);
    let batches: Vec<&[String]> = files.chunks(500).collect();
    check_all(0..batches.len(), |&index| {
        workdir.tool("nop").arg("-p").args(batches[index]).run()?;
        let step = dagsmith_tests::quick_or_full(37, 1);
        // Calls in a row, which share an operand, are the hardest to lay out.
        let is_hard = |name: &str| workdir.read(name).contains("cluster_1");
        let sample = batches[index].iter().enumerate();
        let sample = sample.filter(|(at, name)| at % step == 0 || is_hard(name)).map(|it| it.1);
        let drawn = workdir.tool("dot").arg("-Tplain").args(sample).run()?;
        dagsmith_tests::same_output(&String::from_utf8_lossy(&drawn.stderr), "")?;
        Ok(Verdict::Passed)
    })
}

#[test]
fn an_explanation_has_the_line_the_combines_the_winner_and_the_near_misses() {
    workdir().run("a.ll -explain-isel").says(&[
        "line 8: %h = load i64, ptr %q, align 8\n    with line 7: %q = getelementptr",
        "line 9: %wide = mul i64 %w, 8\n    combines: multiply-by-shifts\n",
        "): (shl rs1 shamt) => (SLLI rs1 shamt)",
        "): 5000 does not fit 12 signed bits",
        "): `two_steps(c)` does not hold",
    ]);
    let complement =
        "define i64 @f(i64 %x, i64 %y) {\n%n = xor i64 %y, -1\n%r = and i64 %x, %n\nret i64 %r\n}";
    workdir()
        .with("b.ll", complement)
        .run("b.ll -explain-isel")
        .says(&["not ANDN (", "it needs -mattr=+zbb"]);
}

#[test]
fn cannot_select_is_an_error_with_the_way_out() {
    let workdir = workdir().with("b.ll", UNSELECTABLE);
    workdir.run("b.ll").fails(&[
        "cannot select `llvm.riscv.orc.b.i64",
        "b.ll:2",
        "zbb.rs:",
        "it needs -mattr=+zbb",
    ]);
    assert!(workdir.run("b.ll -mattr=+zbb -o -").quiet().contains("orc.b"));
}

#[test]
fn each_pattern_is_listed_with_the_line_that_declares_it() {
    let listing = workdir().run("patterns -march=myriscvx64").quiet();
    assert!(listing.lines().count() > 200);
    for row in listing.lines().skip(1) {
        let [name, place, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let (file, line) = place.split_once(':').unwrap();
        let source = fs::read_to_string(repository().join(file)).unwrap();
        let line = source.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().trim_start();
        assert!(
            name.split('.').any(|part| line.starts_with(part)),
            "{row}\nis not declared by\n{line}"
        );
    }
}

#[test]
fn patterns_are_counted_over_files() {
    let report = workdir().with("more/b.ll", CALL).run("patterns a.ll more").quiet();
    let (fired, idle) = report.split_once("never fired").unwrap();
    assert!(fired.lines().any(|row| row.split_whitespace().take(2).eq(["2", "SLLI"])), "{fired}");
    assert!(idle.contains(" SRLI ") && !idle.contains("\n  SLLI "));
}
