//! The `jq` recipes in the docs, run on the example's ledger.

use std::path::Path;

use crate::support::{Project, Run};

#[test]
fn each_recipe_prints_what_the_docs_say() {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_handoff")).parent().unwrap();
    let path = format!(
        "{}:{}",
        binary_folder.display(),
        std::env::var("PATH").unwrap()
    );
    let scratch = Project::new().with_env("PATH", path);
    let example = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/night-shift.sh");
    Run::of(scratch.program(example).arg("night"), b"").exits(0);

    // Each recipe is followed by a line with what it prints.
    let lines: Vec<_> = include_str!("../../docs/audit.md").lines().collect();
    let recipes: Vec<_> = lines
        .windows(2)
        .filter(|pair| pair[0].contains("| jq"))
        .collect();
    assert!(recipes.len() >= 4);

    for recipe in recipes {
        let expected = recipe[1].strip_prefix("# → ").unwrap();
        let mut shell = scratch.at("night").program("sh");
        shell.args(["-c", recipe[0]]);
        Run::of(&mut shell, b"").exits(0).prints(expected);
    }
}
