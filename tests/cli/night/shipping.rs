//! Committing and pushing, and what a clone then sees.

use super::{assert_nothing_was_pushed, clone_of, command_in, on, pending, pushed, run};
use crate::support::{Project, assert_contains, assert_lacks};

const CHANGE: &str = "echo 'a = 2' > src/a.py";

#[test]
fn no_push_and_no_commit_hold_when_an_agent_closes_the_feature() {
    let finishes = r#""$HANDOFF" stage finish close"#;
    let closes = r#""$HANDOFF" stage finish close; "$HANDOFF" feature close F"#;

    for code in [finishes, closes] {
        for (flag, subject) in [("--no-push", "F: First"), ("--no-commit", "Add the")] {
            let project = on(&pending(), "close", code);
            run(&project, &format!("--feature F {flag}")).exits(0);

            assert_nothing_was_pushed(&project);
            assert_contains(&project.git("log -1 --format=%s"), subject);
        }
    }
}

#[test]
fn a_feature_that_is_closed_but_not_pushed_stays_in_the_status() {
    let project = on(&pending(), "build", CHANGE);

    run(&project, "--feature F --no-commit").exits(0);
    project.ok("status").prints("closed but not committed");

    project.ok("feature close F --no-push");
    project.ok("status").prints("closed but not pushed");

    project.git("push -q");
    project.ok("status").omits("closed but not");
}

/// A project that shares its events through the repository, and has shipped F.
fn shipped() -> Project {
    let project = pending();
    project.ok("sync --dir .handoff/shared --yes");
    project.commit("Share the ledger");
    project.git("tag base");
    project.git("push -q origin main base");

    run(&on(&project, "build", CHANGE), "--feature F")
        .exits(0)
        .omits("lock");
    project
}

#[test]
fn a_closing_commit_carries_its_events_so_that_ci_can_check_it() {
    let project = shipped();
    assert_eq!(project.git("status --porcelain"), "");

    let ci = clone_of(&project, "ci");
    ci.ok("sync --dir .handoff/shared --pull");
    ci.ok("workflow check --since base");

    ci.put("src/a.py", "a = 3\n").put("src/d.py", "d = 1\n");
    ci.remove("src/c.py");
    ci.commit("Slip something in");
    ci.run("workflow check --since base")
        .exits(1)
        .prints("src/a.py")
        .prints("src/c.py")
        .prints("src/d.py")
        .omits("src/b.py");

    ci.run("workflow check --since nowhere")
        .exits(2)
        .says("nowhere");
}

#[test]
fn a_clone_that_has_not_synced_keeps_the_history_in_the_views() {
    let project = pending();
    run(&on(&project, "build", CHANGE), "--feature F").exits(0);
    let history = project.read("work/history.md");
    let entry = project.read_json("backlog/features.json")["features"][0].take();

    let clone = clone_of(&project, "clone");
    clone.ok("feature new G --title Second");

    let kept = clone.read("work/history.md");
    for line in history.lines().filter(|line| !line.starts_with("<!--")) {
        assert_contains(&kept, line);
    }
    let kept = clone.read_json("backlog/features.json")["features"][0].take();
    assert_eq!(kept, entry);
}

#[test]
fn render_settles_a_merge_conflict_in_a_view() {
    let project = shipped();
    let other = clone_of(&project, "other");
    other.ok("sync --dir .handoff/shared --yes");

    for (side, id) in [(&project, "G"), (&other, "H")] {
        side.ok(&format!("feature new {id}"));
        side.ok("sync --dir .handoff/shared --yes");
        side.commit("Add a feature");
    }
    project.git("push -q");
    let mut pull = other.program("git");
    let merged = pull.args(["pull", "-q", "--no-rebase"]).output().unwrap();
    assert!(!merged.status.success());

    other.ok("sync --dir .handoff/shared");
    other.ok("render");

    let backlog = other.read("backlog/features.json");
    assert_lacks(&backlog, "<<<<<<<");
    for id in ["F", "G", "H"] {
        assert_contains(&backlog, &format!(r#""id": "{id}""#));
    }
}

#[test]
fn after_a_pull_the_checks_must_pass_again_before_the_push() {
    let project = pending();
    let colleague = clone_of(&project, "colleague");
    colleague.put("src/b.py", "bug\n").commit("Break it");
    colleague.git("push -q");
    run(&on(&project, "build", CHANGE), "--all").exits(1);
    project.git("pull -q --rebase");

    let refusal = project
        .run("feature close F")
        .exits(1)
        .says("stale, as src/b.py");
    let check = command_in(&refusal.err, "handoff check");
    project.run(&check).exits(3);
    project.run("feature close F").exits(1);
    assert_eq!(pushed(&project, "src/a.py"), "a = 1\n");

    project
        .put("src/b.py", "b = 2\n")
        .git("commit -qm Mend src");
    project.ok(&check);
    project.ok("feature close F").prints("pushed to origin");
}

#[test]
fn earlier_work_that_an_agent_sweeps_into_a_commit_is_not_pushed() {
    let project = pending();
    project.put("notes.txt", "Private.\n");

    run(
        &on(&project, "build", "git add -A; git commit -qm All"),
        "--all",
    )
    .exits(1)
    .prints("notes.txt was uncommitted before the feature began");
    assert_nothing_was_pushed(&project);
}

#[test]
fn what_was_there_before_and_bears_on_the_push_is_named() {
    let project = pending();
    project.put("src/b.py", "mine\n").git("commit -qm Mine src");
    project.put("src/c.py", "mine\n");

    run(&project, "--all")
        .exits(0)
        .says("unpushed commits to src/b.py")
        .says("the checks ran with src/c.py");
}
