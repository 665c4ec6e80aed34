//! The code that is generated: each feature of the language, each lowering and each pass.

mod calls;
mod cases;
mod combines;
mod conventions;
mod dag_order;
mod debugging;
mod expressions;
mod features;
mod frame_registers;
mod intrinsics;
mod linking;
mod machine_ir;
mod nrvo;
mod numeric;
mod passes;
mod vectors;
