//! LLVM IR for dagsmith: readers, printer, builder, verifier and passes.
