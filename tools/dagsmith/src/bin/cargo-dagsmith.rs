//! `dagsmith cargo` under the name by which cargo finds its subcommand.

#[path = "../launcher.rs"]
mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch("cargo")
}
