//! Machine IR for dagsmith, with its verifier, text form and passes.
