//! A file system that fails, through a library preloaded into the real binary.

use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Project, VIEW, assert_lacks};

static LIBRARY: LazyLock<String> = LazyLock::new(|| compiled("faults"));

/// Builds a library to preload, from `support/`.
pub fn compiled(name: &str) -> String {
    let library = format!("{}/{name}.so", env!("CARGO_TARGET_TMPDIR"));
    let source = format!("{}/tests/cli/support/{name}.c", env!("CARGO_MANIFEST_DIR"));

    let built = Command::new("cc")
        .args([
            "-Wall", "-Werror", "-shared", "-fPIC", "-o", &library, &source, "-ldl",
        ])
        .status();
    assert!(built.unwrap().success());
    library
}

/// The project on a file system with one of the faults that `support/faults.c` names.
pub fn failing(project: &Project, fault: &str) -> Project {
    project
        .with_env("LD_PRELOAD", &*LIBRARY)
        .with_env("FAULT", fault)
}

#[test]
fn without_locks_reads_work_and_a_write_says_why_not() {
    let project = Project::new();
    project.ok("write --task Earlier");
    let broken = failing(&project, "no-locks");

    broken
        .run("write --task Later")
        .exits(4)
        .says("refuses to lock");
    broken.ok("resume").prints("Earlier");
    broken.ok("verify").prints("1 intact event");
}

#[test]
fn a_failed_sync_is_reported_and_not_retried() {
    let project = Project::new();
    project.ok("write --task Earlier");

    failing(&project, "failed-sync")
        .run("write --task Later")
        .exits(4)
        .says("sync it to disk");
    assert_lacks(&project.read(VIEW), "Later");

    project.ok("write --task After");
    assert_eq!(project.json("verify")["events"], 2);
}

#[test]
fn a_read_only_store_is_read_whatever_state_it_is_in() {
    let project = Project::with_git();
    project.ok("write --task T");
    project.remove(".handoff/cache");
    project.append(&project.log_file(), "{\"hash\":\"torn");
    project.append(VIEW, "\n## Typed\nby hand\n");
    let frozen = failing(&project, "read-only");
    let before = project.files("");

    frozen
        .ok("resume")
        .prints("by hand")
        .says("not recorded yet");
    for command in ["log", "status", "verify", "replay", "feature list"] {
        frozen.ok(command);
    }
    frozen.run("write --task T").exits(4).says("Read-only");

    assert_eq!(project.files(""), before);
}

#[test]
fn without_hard_links_the_spare_is_a_copy() {
    let project = failing(&Project::with_git(), "no-links");
    for _ in 0..3 {
        project.ok("write --task T").quietly();
    }

    project.git("clean -fdxq");

    assert_eq!(project.json("verify")["events"], 3);
}

#[test]
fn a_share_that_refuses_a_full_sync_is_written_to() {
    let project = failing(&Project::new(), "share");
    let colleague = project.at("../colleague");

    project.ok("setup claude");
    project.ok("write --task Earlier");
    project.ok("sync --dir ../drive");
    colleague.ok("sync --dir ../drive");

    colleague.ok("log").prints("Earlier");
}
