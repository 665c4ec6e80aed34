//! One test for each `.ll` file in `snapshots/`.

dagsmith_snapshot::main!(dagsmith::TARGETS, "snapshots");
