//! The greedy register allocator of dagsmith, and its checker.
