//! A mistake in a row of a description stops the build, with an error on that row's line.

use dagsmith_tests::fixture;

#[test]
#[ignore = "builds a crate"]
fn errors_point_at_their_rows() {
    let source = std::fs::read_to_string(fixture("rows/mistakes.rs")).unwrap();
    let manifest = format!(
        "[package]\nname = 'rows'\nedition = '2024'\n[dependencies]\ndagsmith-desc.path = {:?}\n",
        fixture("../isel/desc")
    );
    let workdir =
        crate::workdir().with("rows/Cargo.toml", manifest).with("rows/src/lib.rs", &source);
    let errors =
        crate::in_crate(&workdir, "rows", env!("CARGO"), "check --message-format short").err;
    let mut found: Vec<&str> = errors.lines().filter(|line| line.contains(": error")).collect();
    for (number, line) in (1..).zip(source.lines()) {
        let Some((_, message)) = line.split_once("// error: ") else { continue };
        let place = format!("src/lib.rs:{number}:");
        let index = found.iter().position(|it| it.starts_with(&place) && it.contains(message));
        found.remove(index.unwrap_or_else(|| panic!("no `{message}` at {place}\n{errors}")));
    }
    assert!(found.is_empty(), "{errors}");
}
