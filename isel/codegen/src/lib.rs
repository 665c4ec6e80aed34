//! The code generator of dagsmith: passes, threads and observers.
