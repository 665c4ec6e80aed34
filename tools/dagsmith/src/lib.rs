//! An LLVM-style retargetable compiler back end, and a drop-in for llc.
