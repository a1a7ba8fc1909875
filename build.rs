//! Links the binary at a fixed address on x86-64 Linux, where relocating it would slow every hook.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");

    let target = env::var("TARGET").unwrap_or_default();
    let features = env::var("CARGO_CFG_TARGET_FEATURE").unwrap_or_default();
    if target == "x86_64-unknown-linux-gnu" && !features.contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
