//! Links the command at a fixed address. Otherwise each run starts by relocating a megabyte of the
//! targets' tables.

fn main() {
    let is = |key, value: &str| std::env::var(key).is_ok_and(|own| own == value);
    println!("cargo::rerun-if-changed=build.rs");
    let features = std::env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !features.contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
