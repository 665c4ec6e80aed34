//! A test for each `.ll` file in `tests/snapshots`. `cargo insta review` shows what has changed.

dagsmith_snapshot::main!(&[&new_target::TARGET], "tests/snapshots");
