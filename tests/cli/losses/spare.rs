//! The spare under git's folder, and agents' sandboxes, which keep a command from reaching it.

use std::fs;
use std::sync::LazyLock;

use serde_json::json;

use super::files_holding;
use crate::faults::compiled;
use crate::hooks::hook;
use crate::support::{Project, VIEW};

static LIBRARY: LazyLock<String> = LazyLock::new(|| compiled("sandbox"));

/// The project as seen from a sandbox in which this folder is read-only.
fn sandboxed(project: &Project, folder: &str) -> Project {
    let folder = dunce::canonicalize(project.path(folder)).unwrap();
    project
        .with_env("LD_PRELOAD", &*LIBRARY)
        .with_env("READ_ONLY", folder.display())
}

/// A project, and a linked worktree of it that has written to its annex.
fn with_annex() -> (Project, Project) {
    let project = Project::with_git();
    project.ok("write --feature f --task T");
    project.git("worktree add -q ../tree -b side");

    let tree = project.at("../tree");
    let written = sandboxed(&tree, "../project").ok("remember 'written in the sandbox'");
    written.says("kept in the worktree");
    (project, tree)
}

#[test]
fn status_and_doctor_say_when_there_is_no_spare() {
    let project = Project::with_git();
    let sandbox = sandboxed(&project, ".git");
    sandbox.ok("write --task T");

    sandbox.ok("status").prints("no whole spare");
    sandbox.run("doctor").prints("no whole spare");
    assert_eq!(sandbox.json("status")["spare_missing"], true);

    project.ok("status").omits("no whole spare");
}

#[test]
fn any_read_or_hook_outside_the_sandbox_makes_the_spare() {
    let outside: [fn(&Project); 4] = [
        |project| drop(project.ok("resume")),
        |project| drop(project.ok("verify")),
        |project| drop(hook(project, "SessionStart", json!({}))),
        |project| drop(hook(project, "Stop", json!({}))),
    ];

    for command in outside {
        let project = Project::with_git();
        sandboxed(&project, ".git").ok("write --task T --decisions keep-me");

        command(&project);
        project.git("clean -fdxq");

        project.ok("resume").prints("keep-me");
    }
}

#[test]
fn a_redaction_that_cannot_reach_the_spare_is_refused_and_unprotects_nothing() {
    let project = Project::with_git();
    project.ok("write --task T --notes 'very private words'");
    let sandbox = sandboxed(&project, ".git");
    let redact = "redact --text 'very private words' --reason r";

    sandbox.run(redact).exits(1).says("sandbox");
    sandbox.ok("remember acknowledged");
    project.git("clean -fdxq");
    project.ok("log").prints("acknowledged");

    project.ok(redact);
    assert_eq!(files_holding(&project, "very private"), [""; 0]);
}

#[test]
fn events_that_only_the_spare_holds_come_back_after_a_backup_is_restored() {
    let project = Project::with_git();
    project.ok("remember one");
    let backup = project.files(".handoff");
    project.ok("remember two");
    project.ok("remember three");

    project.remove(".handoff");
    project.put_all(&backup);

    project
        .ok("log")
        .prints("two")
        .prints("three")
        .says("spare");
    project.ok("remember four");
    project.ok("verify").prints("4 intact events");
}

#[test]
fn a_displaced_file_that_its_owner_deletes_leaves_the_spare_too() {
    let project = Project::with_git();
    project.ok("write --task T");
    project.append(VIEW, "<<<<<<< ours\nunwanted\n=======\n>>>>>>> theirs\n");
    project.ok("write --task T");
    // The link to the file that was replaced lasts only for seconds.
    project.remove(".handoff/state/replaced");
    assert_eq!(files_holding(&project, "unwanted").len(), 2);

    for name in project.files(".handoff/displaced").keys() {
        project.remove(name);
    }
    project.ok("write --task T");

    assert_eq!(files_holding(&project, "unwanted"), [""; 0]);
}

#[test]
fn a_sandboxed_event_is_merged_after_git_has_moved_its_worktree() {
    let (project, _) = with_annex();

    project.git("worktree move ../tree ../moved");

    project.ok("log").prints("written in the sandbox");
    project.git("worktree remove --force ../moved");
    project.ok("verify").prints("2 intact events");
}

#[test]
fn a_sandboxed_event_is_merged_from_a_worktree_that_git_has_lost_track_of() {
    let (project, tree) = with_annex();

    fs::rename(&tree.root, project.path("../moved")).unwrap();
    project.at("../moved").ok("status");

    project.remove("../moved");
    project.ok("log").prints("written in the sandbox");
}
