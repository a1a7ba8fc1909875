//! A project that is moved stays the same worktree, and a copy of it is another.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::Project;
use crate::workflow::started;

/// Where the first worktree's id is remembered.
const REMEMBERED: &str = ".git/handoff/worktrees";

fn designing() -> Project {
    let project = started();
    project.ok("stage start design");
    project
}

/// Moves the project to a folder of this name beside it.
fn moved(project: &Project, name: &str) -> Project {
    let parent = project.at("..");
    fs::rename(&project.root, parent.path(name)).unwrap();
    parent.at(name)
}

/// Copies the project, with the times of its files, to a folder of this name beside it.
fn copied(project: &Project, name: &str) -> Project {
    let parent = project.at("..");
    let mut copy = parent.program("cp");
    copy.arg("-a").arg(&project.root).arg(name);
    assert!(copy.status().unwrap().success());
    parent.at(name)
}

/// Whether F-1 is in progress in this worktree, with its first stage running.
fn is_designing(project: &Project) -> bool {
    project.ok("stage list").out.contains("running")
}

#[test]
fn a_moved_project_keeps_its_feature_and_its_running_stage() {
    let project = moved(&moved(&designing(), "once"), "twice");
    assert!(is_designing(&project));

    project.put("work/artifacts/F-1/architect.md", "A design.\n");
    project.ok("stage finish design");
}

#[test]
fn a_link_left_at_the_old_path_changes_nothing() {
    let before = designing();
    let project = moved(&before, "moved");
    symlink(&project.root, &before.root).unwrap();

    assert!(is_designing(&project));
}

#[test]
fn a_moved_linked_worktree_keeps_its_feature_and_its_copy_has_none() {
    let main = Project::with_git();
    main.ok("workflow init");
    main.commit("Add the workflow");
    main.git("worktree add -q ../linked");

    let linked = main.at("../linked");
    linked.ok("feature new F-1");
    linked.ok("feature start F-1");
    linked.ok("stage start design");
    main.git("worktree move ../linked ../moved");

    let linked = main.at("../moved");
    assert!(!is_designing(&copied(&linked, "copy")));
    assert!(!is_designing(&main));
    assert!(is_designing(&linked));
}

#[test]
fn a_copy_is_another_worktree() {
    let project = designing();

    assert!(!is_designing(&copied(&project, "copy")));
    assert!(is_designing(&project));
}

#[test]
fn a_project_and_its_copy_at_the_old_path_are_never_one_worktree() {
    let set_aside = moved(&designing(), "old");
    let in_its_place = copied(&set_aside, "project");

    assert!(is_designing(&in_its_place));
    assert!(!is_designing(&set_aside));
}

#[test]
fn events_from_before_the_id_was_remembered_still_belong_here() {
    let project = designing();
    project.remove(REMEMBERED);

    assert!(is_designing(&project));
    assert!(is_designing(&moved(&project, "moved")));
}

#[test]
fn an_id_that_cannot_be_read_or_written_is_made_from_the_path() {
    let project = designing();
    for path in project.files(REMEMBERED).keys() {
        project.put(path, "{\"id\":");
    }
    assert!(is_designing(&project));

    // A file in the folder's place stops even a user whom permissions do not.
    project.remove(REMEMBERED);
    project.put(REMEMBERED, "");
    project.ok("stage list").prints("running").quietly();
}

#[test]
fn nothing_is_remembered_in_a_project_with_no_store() {
    let project = Project::with_git();
    project.ok("status");
    project.run("feature start F-1").exits(1);

    assert!(!project.path(".git/handoff").exists());
}
