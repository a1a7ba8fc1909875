//! What a feature that was given up leaves behind.

use super::{assert_nothing_was_pushed, clone_of, command_in, on, pending, pushed, run, started};
use crate::support::{assert_contains, assert_lacks};

#[test]
fn an_abandoned_features_changes_never_ship_and_one_command_brings_them_back() {
    let project = pending();
    let half_done = "echo new > src/new.py; echo half >> src/a.py; rm src/c.py; exit 1";
    run(&on(&project, "build", half_done), "--feature F").exits(1);

    let abandoned = project.ok("feature abandon F");
    project.ok("feature new G");
    run(
        &on(&project, "build", "echo 'b = 2' > src/b.py"),
        "--feature G",
    )
    .exits(0);

    assert_eq!(pushed(&project, "src/a.py"), "a = 1\n");
    assert_eq!(pushed(&project, "src/b.py"), "b = 2\n");
    assert_eq!(pushed(&project, "src/c.py"), "c = 1\n");
    assert_lacks(&project.git("ls-tree -r origin/main"), "new.py");

    project.git(&command_in(&abandoned.err, "git stash apply"));
    assert_eq!(project.read("src/a.py"), "a = 1\nhalf\n");
    assert_eq!(project.read("src/new.py"), "new\n");
    assert!(!project.path("src/c.py").exists());
}

#[test]
fn a_parked_feature_gets_its_changes_back_when_it_starts_again() {
    let project = started();
    project
        .put("src/a.py", "a = 2\n")
        .put("src/new.py", "new\n");

    project.ok("feature park F");
    assert_eq!(project.read("src/a.py"), "a = 1\n");
    assert!(!project.path("src/new.py").exists());

    project.ok("feature start F").says("brought back");
    run(&project, "").exits(0);
    assert_eq!(pushed(&project, "src/a.py"), "a = 2\n");
    assert_eq!(pushed(&project, "src/new.py"), "new\n");
}

#[test]
fn what_was_dirty_before_is_never_touched() {
    let project = pending();
    project.put("src/a.py", "mine\n").put("notes.txt", "mine\n");
    project.put("staged.txt", "mine\n").git("add staged.txt");
    let before = project.git("status --porcelain -- src notes.txt staged.txt");

    project.ok("feature start F");
    project.put("src/b.py", "half\n");
    project.ok("feature abandon F");

    let after = project.git("status --porcelain -- src notes.txt staged.txt");
    assert_eq!(after, before);
    assert_eq!(project.read("src/a.py"), "mine\n");
    assert_eq!(project.git("stash list"), "");
}

#[test]
fn a_file_with_both_kinds_of_change_stays_and_holds_up_the_next_feature() {
    let project = pending();
    project.put("src/a.py", "mine\n");
    project.ok("feature start F");
    project.append("src/a.py", "half\n");

    project.ok("feature abandon F").says("is left as it is");
    assert_eq!(project.read("src/a.py"), "mine\nhalf\n");

    project.ok("feature new G");
    project
        .run("feature start G")
        .exits(1)
        .says("leftovers of feature `F`");
    project.put("src/a.py", "mine\n").ok("feature start G");
}

#[test]
fn the_commits_of_an_abandoned_feature_are_not_pushed_by_the_next() {
    let project = started();
    project.put("src/a.py", "half\n").git("commit -qm Half src");
    project.ok("feature abandon F").says("the branch keeps");

    project.ok("feature new G");
    run(&project, "--feature G")
        .exits(1)
        .says("from feature `F`, which was given up");
    assert_nothing_was_pushed(&project);
}

#[test]
fn nor_are_they_after_a_rebase() {
    let project = started();
    project.put("src/a.py", "half\n").git("commit -qm Half src");
    project.ok("feature abandon F");
    project.ok("feature new G");
    run(&project, "--feature G --no-push").exits(0);

    let colleague = clone_of(&project, "colleague");
    colleague.put("notes.txt", "Theirs.\n").commit("Note it");
    colleague.git("push -q");
    project.git("pull -q --rebase");

    project
        .run("feature close G")
        .exits(1)
        .says("from feature `F`");
}

#[test]
fn what_a_parked_feature_had_committed_is_judged_when_it_goes_on() {
    let project = started();
    project.put("src/a.py", "hack\n").git("commit -qm Hack src");
    project.ok("feature park F");

    run(&project, "--feature F").exits(0);

    assert_contains(&project.read("../prompt-qa_gate"), "src/a.py");
}

#[test]
fn leftovers_that_were_brought_back_and_mended_by_hand_are_the_features() {
    let project = on(&pending(), "build", "echo half > src/new.py; exit 1");
    run(&project, "--all").exits(1);
    let status = project.ok("status").out;
    assert_contains(&status, "handoff resume --feature F");

    let brief = project.ok("resume --feature F").out;
    let (_, way_back) = brief.split_once("set aside: git ").unwrap();
    project.git(way_back.lines().next().unwrap());
    project.put("src/new.py", "whole\n");

    run(&on(&project, "build", ""), "--feature F").exits(0);
    assert_eq!(pushed(&project, "src/new.py"), "whole\n");
}
