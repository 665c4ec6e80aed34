//! `dagsmith c++` as one word, for build systems.

#[path = "../launcher.rs"]
mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch("c++")
}
