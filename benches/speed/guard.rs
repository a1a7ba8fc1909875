//! The guard, which runs before every tool call.

use crate::handoffs::handoffs;
use crate::timing::{GIT, ROUNDS, Timings};

pub fn run() {
    let project = handoffs(10, 1);
    let made = project.json("dispatch new --agent coder --task Work --success-criteria Tests --must-read README.md --must-not-touch src/lib/");
    let allows = format!("dispatch allows {} --write src/main.rs", made["id"].as_str().unwrap());
    project.ok(&format!("dispatch claim {} --session-id s1", made["id"].as_str().unwrap()));
    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        timings.round([("`dispatch allows`", project.command(&allows)), (GIT, crate::timing::rev_parse(&project))]);
    }
    timings.compare("`dispatch allows`", GIT, 1.5);
}
