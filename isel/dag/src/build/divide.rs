//! Empty: `ir/src/passes/expand` does this work.
