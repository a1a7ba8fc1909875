//! How what is checked out stands to a handoff's branch.

use serde_json::{Value, json};

use crate::merges::{clone_with_ledger, repository};
use crate::support::{Project, assert_fields};

fn drift(project: &Project) -> Value {
    project.json("resume --feature t")["drift"].take()
}

#[track_caller]
fn assert_descends(project: &Project, descends: bool) {
    let expected = json!({"descends": descends, "drifted": !descends});
    assert_fields(&drift(project), expected);
}

#[test]
fn a_branch_cut_after_a_handoff_on_the_trunk_descends_and_an_older_one_does_not() {
    let project = repository();
    let earlier = project.with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    earlier.git("branch older");
    project.ok("write --task t");

    project.git("switch -qc feat");
    project.commit("Work");
    assert_descends(&project, true);
    project
        .ok("drift")
        .prints("The branch is now feat, which grew from the handoff's.");

    project.git("switch -q older");
    assert_descends(&project, false);
}

#[test]
fn a_hotfix_does_not_descend_from_a_branch_that_has_no_commits_yet() {
    let project = repository();
    project.git("switch -qc feat");
    project.ok("write --task t");

    for (commands, descends) in [
        (&["switch -qc hotfix main"][..], false),
        (&["switch -q main"], false),
        (&["switch -qc second-hotfix"], false),
        (&["switch -q feat", "switch -qc part-two"], true),
        (&["switch -q main", "switch -qc part-three feat"], true),
        (&["switch -q feat", "branch -m renamed"], true),
    ] {
        for command in commands {
            project.git(command);
        }
        assert_eq!(drift(&project)["descends"], descends, "{commands:?}");
    }
}

#[test]
fn whatever_has_a_branchs_own_commits_descends_from_it() {
    let project = repository();
    project.git("switch -qc feat");
    project.commit("Work");
    project.ok("write --task t");

    project.git("switch -q --detach");
    project.commit("More");
    assert_descends(&project, true);

    project.git("switch -qc integration main");
    assert_descends(&project, false);
    project.git("merge -q --no-ff --no-edit feat");
    assert_descends(&project, true);
}

#[test]
fn the_brief_names_the_worktree_that_holds_the_work() {
    let project = repository();
    project.git("worktree add -q -b side ../side");
    let side = project.at("../side");
    side.commit("Work");
    side.ok("write --task t");
    project.ok("write --task on-main");

    let path = side.root.to_str().unwrap();
    assert_eq!(drift(&project)["worktree"], path);
    assert_eq!(drift(&side)["worktree"], Value::Null);
    project
        .ok("resume --feature t")
        .prints(&format!("checked out in the worktree {path}"))
        .omits("gone");

    let from_side = side.json("resume --feature on-main");
    assert_eq!(from_side["drift"]["worktree"], json!(project.root));

    project.remove("../side");
    assert_eq!(drift(&project)["worktree"], Value::Null);
}

#[test]
fn a_shallow_clone_is_not_a_lost_commit() {
    let project = repository();
    project.git("branch then");
    project.ok("write --task t");
    project.commit("Second");
    project.commit("Third");
    let clone = clone_with_ledger(&project, "--depth 1");

    let untold = json!({"shallow": true, "commit_gone": false, "commits_since": null});
    assert_fields(&drift(&clone), untold.clone());
    clone.ok("drift").prints("shallow").omits("gone");

    // Now it has the commit, and still not what joins that to its history.
    clone.git("fetch -q --depth 1 origin then");
    assert_fields(&drift(&clone), untold);

    clone.git("fetch -q --unshallow");
    assert_fields(
        &drift(&clone),
        json!({"shallow": false, "commits_since": 2}),
    );
}

#[test]
fn a_commit_that_was_never_fetched_is_not_called_rewritten() {
    let project = repository();
    project.git("switch -qc feat");
    project.commit("Work");
    project.ok("write --task t");
    let clone = clone_with_ledger(&project, "--single-branch --branch main");

    assert_eq!(drift(&clone)["commit_unknown"], true);
    clone
        .ok("resume")
        .prints("may not have been pushed or fetched")
        .omits("rebased");
}

#[test]
fn commands_on_a_new_branch_go_on_with_the_feature_that_it_grew_from() {
    let project = Project::with_git();
    project.ok("write --task Export --next-steps One Two");
    project.git("switch -qc work");

    project.ok("check -- true");
    project.ok("dispatch new --agent coder --task Cap --success-criteria Tests");
    project.ok("write --done 1");

    for event in project.events() {
        assert_eq!(event["feature"], "export", "{}", event["type"]);
    }
}

#[test]
fn an_addition_on_a_branch_of_other_work_names_the_open_feature() {
    let project = Project::with_git();
    project.git("switch -qc export");
    project.put("a.txt", "a").commit("Export");
    project.ok("write --task Export");
    project.git("switch -qc hotfix main");

    project
        .run("write --add --notes More")
        .exits(2)
        .says("--feature export");
}
