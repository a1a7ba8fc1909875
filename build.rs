//! Links the binary so that it starts quickly on x86-64 Linux, since every hook is a new process.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const EVERYDAY_FUNCTIONS: &str = "src/bin/handoff/everyday-functions.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={EVERYDAY_FUNCTIONS}");

    let is_static = variable("CARGO_CFG_TARGET_FEATURE").contains("crt-static");
    if variable("TARGET") != "x86_64-unknown-linux-gnu" || is_static {
        return Ok(());
    }

    // At a fixed address, nothing has to be relocated at each start.
    println!("cargo::rustc-link-arg-bins=-no-pie");

    if variable("PROFILE") == "release" {
        put_everyday_functions_together()?;
    }
    Ok(())
}

/// Linux maps a program 64 KiB at a time as it runs, so scattered functions cost a page fault each.
fn put_everyday_functions_together() -> io::Result<()> {
    let out_dir = PathBuf::from(variable("OUT_DIR"));
    let script = out_dir.join("everyday.ld");
    let functions = fs::read_to_string(EVERYDAY_FUNCTIONS)?;
    fs::write(&script, linker_script(&functions))?;

    if linker_accepts(&script, &out_dir)? {
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    } else {
        println!("cargo::warning=this linker cannot order functions, so hooks will start slower");
    }
    Ok(())
}

/// A script that places the list's paragraphs one after another, ahead of all other code.
fn linker_script(functions: &str) -> String {
    let mut script = "SECTIONS { .text.everyday : {\n".to_owned();

    // The first paragraph is a comment.
    for paragraph in functions.split("\n\n").skip(1) {
        script += "*(\n";
        for name in paragraph.split_whitespace() {
            script += &format!(".text.{name}* .text.unlikely.{name}*\n");
        }
        script += ")\n";
    }
    script + "} } INSERT BEFORE .text;\n"
}

/// Whether an empty program links with the script. LLD and GNU ld take it, but mold and gold do not.
fn linker_accepts(script: &Path, out_dir: &Path) -> io::Result<bool> {
    let program = out_dir.join("empty.rs");
    fs::write(&program, "fn main() {}\n")?;

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(program).arg("--out-dir").arg(out_dir);
    rustc.args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'));
    rustc.arg(format!("-Clink-arg=-T{}", script.display()));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }

    Ok(rustc.output()?.status.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
