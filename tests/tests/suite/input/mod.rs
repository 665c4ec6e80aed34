//! Reading IR: what front ends write, what is refused, and what damage or size does.

mod awkward;
mod growth;
mod inputs;
mod mutation;
mod support;
