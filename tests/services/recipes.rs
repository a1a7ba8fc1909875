//! The `jq` recipes in the docs, run on the example's ledger.

use crate::support::{Project, Run};

#[test]
fn each_recipe_prints_what_the_docs_say() {
    let binary = std::path::Path::new(env!("CARGO_BIN_EXE_handoff"))
        .parent()
        .unwrap();
    let scratch = Project::new().with_env(
        "PATH",
        format!("{}:{}", binary.display(), std::env::var("PATH").unwrap()),
    );
    Run::of(
        scratch
            .program(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/examples/night-shift.sh"
            ))
            .arg("night"),
        b"",
    )
    .exits(0);
    let lines: Vec<_> = include_str!("../../docs/audit.md").lines().collect();
    let recipes: Vec<_> = lines
        .windows(2)
        .filter(|pair| pair[0].contains("| jq"))
        .collect();
    assert!(recipes.len() >= 4);
    for recipe in recipes {
        Run::of(
            scratch.at("night").program("sh").args(["-c", recipe[0]]),
            b"",
        )
        .exits(0)
        .prints(recipe[1].strip_prefix("# → ").unwrap());
    }
}
