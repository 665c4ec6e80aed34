//! The usual mistakes in a description stop its build, with the row and the cause.

use dagsmith_harness::repository;
use dagsmith_tests::workdir::Outcome;

const PRELUDE: &str = "
    pub use dagsmith_desc::*;
    registers! { R0 = 0, R1 = 1, CC = 0; class GPR: word = [R0, R1]; }
    formats! { F: 8 { op[7:6] rd[5] rs[4] imm[3:0] } }
    pub static IMM4: ImmKind = ImmKind::signed(4);
    pub static IMM5: ImmKind = ImmKind::signed(5);
    instructions! { set S; form Good: F (rs: GPR, imm: IMM4) -> (rd: GPR) \"{rd}, {rs}, {imm}\" [] {
        ADDI \"addi\" [op = 0] { rd = (add rs imm) }
    } }
";

/// Rows of a form like `Good`.
#[rustfmt::skip]
const ROWS: &[(&str, &str)] = &[
    (r#"A "a" [op = 4] {}"#,                          "instruction `A`: the value of `op` does not fit the field"),
    (r#"B "b" [] {}"#,                                "instruction `B`: the field `op` gets no value"),
    (r#"C "c" [op = 1, imm = 0] {}"#,                 "instruction `C`: the field `imm` gets two values"),
    (r#"D "d" [op = 1] { rd = (add rs) }"#,           "instruction `D`: `add` has the wrong number of operands"),
    (r#"E "e" [op = 1] { rd = (add rd rs) }"#,        "instruction `E`: it reads the output `rd`; tie that to an input"),
    (r#"G "g" [op = 1] { rs = imm }"#,                "instruction `G`: it assigns to the input `rs`"),
    (r#"H "h" [op = 1] { (store rs imm) }"#,          "instruction `H`: it does not assign to `rd`"),
    (r#"I "i" [op = 1] { (add rs imm) }"#,            "instruction `I`: it computes a value and assigns it to no output"),
    (r#"J "j" [op = 1] { means (ADDI rd rs) }"#,      "instruction `J`: it gives `ADDI` the wrong number of operands"),
];

#[rustfmt::skip]
const TABLES: &[(&str, &str)] = &[
    ("formats! { Lap: 8 { a[7:3] b[3:0] } }",               "format `Lap`: the field `b` overlaps an earlier one"),
    ("formats! { Gap: 8 { a[7:5] b[3:0] } }",               "format `Gap`: some bits are in no field"),
    ("formats! { Back: 8 { a[0:7] } }",                     "format `Back`: write the high bit of `a` first"),
    ("registers! { X = 0; class TWICE: word = [X, X]; }",   "class `TWICE`: it lists a register twice"),
    (r#"aliases! { set T; "mv" "{a}" == (ADDI a b 0); }"#,  "alias `mv`: its syntax has no {b}"),
    (r#"instructions! { set T; form Wide: F (imm: IMM5) "{imm}" [rd = 0, rs = 0] { K "k" [op = 1] {} } }"#,
        "form `Wide`: the field `imm` is not as wide as the operand `imm`"),
    (r#"instructions! { set T; form Typo: F (imm: IMM4) "{im}" [rd = 0, rs = 0] { L "l" [op = 1] {} } }"#,
        "form `Typo`: its syntax has {im}, which is no operand"),
    (r#"instructions! { set T; form Empty: pseudo () "" [] { M "m" [] {} } }"#,
        "instruction `M`: a pseudo-instruction needs an expansion after `=>`"),
    ("patterns! { set T; short(x: GPR) (add x) => (ADDI x 0); }",
        "pattern `short`: an operator has the wrong number of operands"),
];

#[test]
fn each_is_named_with_its_cause() {
    let form = r#"form Row: F (rs: GPR, imm: IMM4) -> (rd: GPR) "{rd}, {rs}, {imm}" []"#;
    let rows = ROWS.iter().map(|(row, _)| format!("instructions! {{ set T; {form} {{ {row} }} }}"));
    let tables = rows.chain(TABLES.iter().map(|(table, _)| table.to_string()));
    let modules = tables
        .enumerate()
        .map(|(index, table)| format!("pub mod m{index} {{ use crate::*; {table} }}\n"));
    let manifest = format!(
        "[package]\nname = 'mistakes'\nedition = '2024'\n[workspace]\n[dependencies]\ndagsmith-desc.path = {:?}\n",
        repository().join("isel/desc")
    );
    let workdir = crate::workdir()
        .with("Cargo.toml", manifest)
        .with("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap())
        .with("src/lib.rs", PRELUDE.to_owned() + &modules.collect::<String>());
    let mut cargo = workdir.tool(env!("CARGO"));
    cargo.args(["check", "--offline", "--message-format=short", "--target-dir"]);
    let Outcome { err, .. } =
        Outcome::of(cargo.arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/mistakes")), "");
    for (_, message) in ROWS.iter().chain(TABLES) {
        assert!(err.contains(message), "no \"{message}\" in\n{err}");
    }
}
