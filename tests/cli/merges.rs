//! A handoff whose branch was merged says so, and no other does.

use serde_json::{Value, json};

use crate::support::{Project, assert_fields, field_of_each};

const HANDOFF: &str = "write --feature b --task 'Add b' --next-steps Test --key-files b.rs";

const SQUASH: &[&str] = &["merge -q --squash feat", "commit -qm 'Add b (#7)'"];
const WAYS_TO_MERGE: [&[&str]; 4] = [
    SQUASH,
    &["merge -q --no-ff --no-edit feat"],
    &["merge -q --no-ff -m 'Add b' feat"],
    &["cherry-pick main..feat"],
];

/// A repository in which `commit` leaves the views out.
pub fn repository() -> Project {
    let project = Project::with_git();
    project.put(".git/info/exclude", ".claude\n");
    project
}

fn commit_file(project: &Project, name: &str) {
    project.put(name, format!("// {name}\n"));
    project.commit(&format!("Add {name}"));
}

/// On `feat`, which has one commit and a handoff.
fn handed_off() -> Project {
    let project = repository();
    project.git("switch -qc feat");
    commit_file(&project, "b.rs");
    project.ok(HANDOFF);
    project
}

/// Moves `main` on by a commit of its own, and then runs the commands there.
fn on_main(project: &Project, commands: &[&str]) {
    project.git("switch -q main");
    commit_file(project, "other.rs");
    for command in commands {
        project.git(command);
    }
}

fn drift(project: &Project) -> Value {
    project.json("resume --feature b")["drift"].take()
}

#[track_caller]
fn assert_merged(project: &Project, trunk: &str) {
    let expected = json!({"merged": true, "merged_into": trunk, "commit_gone": false});
    assert_fields(&drift(project), expected);
}

#[track_caller]
fn assert_not_merged(project: &Project) {
    assert_fields(
        &drift(project),
        json!({"merged": false, "merged_into": null}),
    );
    project.ok("feature close --merged").prints("Nothing");
}

/// Another clone, which has the ledger and none of the reflogs.
pub fn clone_with_ledger(project: &Project, flags: &str) -> Project {
    project.git(&format!(
        "clone -q {flags} file://{} ../clone",
        project.root.display()
    ));
    let clone = project.at("../clone");
    clone.put(&project.log_file(), project.read(&project.log_file()));
    clone
}

#[test]
fn a_squashed_branch_is_merged_and_its_commit_is_not_lost() {
    let project = handed_off();
    on_main(&project, SQUASH);
    project.git("branch -qD feat");

    project
        .ok("resume")
        .prints(
            "was merged into main. If that finished the feature: handoff feature close --merged",
        )
        .omits("gone")
        .omits("branch is now");
    project.ok("drift").prints("was merged into main");
    project
        .ok("status")
        .prints("b: its branch was merged into main\n    handoff feature close --merged");
}

#[test]
fn each_kind_of_merge_is_seen_from_anywhere_with_later_commits_too() {
    for commands in WAYS_TO_MERGE {
        let project = handed_off();
        project.put("b.rs", "// Rewritten\n").commit("Rewrite b");
        on_main(&project, commands);
        project.put("b.rs", "// And again\n").commit("Go on");
        assert_merged(&project, "main");

        project.git("switch -q feat");
        assert_merged(&project, "main");

        project.git("switch -qc elsewhere main~2");
        project.git("branch -qD feat");
        assert_merged(&project, "main");
    }
}

#[test]
fn a_fast_forward_is_a_merge_even_after_a_rebase_or_a_renaming() {
    let project = handed_off();
    project.git("switch -q main");
    project.git("merge -q --ff-only feat");
    assert_merged(&project, "main");

    let project = handed_off();
    on_main(&project, &["rebase -q main feat", "branch -m better"]);
    commit_file(&project, "c.rs");
    project.git("switch -q main");
    project.git("merge -q --ff-only better");
    project.git("branch -qd better");
    assert_merged(&project, "main");
}

#[test]
fn a_squash_is_seen_when_the_trunk_changed_lines_nearby() {
    let project = repository();
    project.put("b.rs", "1\n2\n3\n4\n5\n").commit("Count");
    project.git("switch -qc feat");
    project.edit("b.rs", "4", "four").commit("Spell 4");
    project.ok(HANDOFF);

    project.git("switch -q main");
    project
        .edit("b.rs", "2", "two\nand a half")
        .commit("Spell 2");
    on_main(&project, SQUASH);

    assert_merged(&project, "main");
}

#[test]
fn a_branch_that_caught_up_with_the_trunk_stays_merged() {
    for command in [
        "reset -q --hard main",
        "merge -q --no-edit main",
        "rebase -q main",
    ] {
        let project = handed_off();
        on_main(&project, SQUASH);
        project.git("switch -q feat");
        project.git(command);

        assert_merged(&project, "main");
    }
}

#[test]
fn a_merge_that_only_the_remote_has_counts_once_it_is_fetched() {
    let project = handed_off();
    project.add_origin();
    project.git("push -q origin main feat");
    project.git("clone -q ../remote.git ../forge");

    // A reviewer adds a commit, which this clone never sees.
    let forge = project.at("../forge");
    forge.git("switch -q feat");
    commit_file(&forge, "c.rs");
    let commit = "commit -qm 'Add b (#7)' -m '* Add b.rs' -m '* Add c.rs'";
    on_main(&forge, &[SQUASH[0], commit, "push -q origin main :feat"]);
    assert_not_merged(&project);

    project.git("fetch -q --prune");
    assert_merged(&project, "origin/main");
}

#[test]
fn another_clone_sees_a_merge_by_its_subject() {
    let project = handed_off();
    let merge = "merge -q --no-ff -m 'Merge pull request #7 from someone/feat' feat";
    on_main(&project, &[merge, "branch -qd feat"]);

    assert_merged(&clone_with_ledger(&project, ""), "main");
}

#[test]
fn a_branch_is_merged_only_once_it_has_commits_of_its_own() {
    let project = repository();
    project.git("switch -qc feat");
    project.ok(HANDOFF);
    on_main(&project, &[]);
    assert_not_merged(&project);

    project.git("rebase -q main feat");
    assert_not_merged(&project);

    commit_file(&project, "b.rs");
    project.git("switch -q main");
    project.git("merge -q --ff-only feat");
    project.git("branch -qd feat");
    assert_merged(&project, "main");
}

#[test]
fn a_branch_is_not_merged_with_the_one_that_it_was_cut_from() {
    for commands in WAYS_TO_MERGE {
        let project = repository();
        project.git("switch -qc feat");
        commit_file(&project, "a.rs");
        project.git("switch -qc stacked");
        project.ok(HANDOFF);

        on_main(&project, commands);
        assert_not_merged(&project);
        project.git("branch -qD stacked");
        assert_not_merged(&project);
    }
}

#[test]
fn work_that_the_trunk_lacks_is_not_merged() {
    let project = handed_off();
    commit_file(&project, "c.rs");
    on_main(&project, &["cherry-pick feat~1"]);
    assert_not_merged(&project);

    let project = handed_off();
    project.put("b.rs", "// Not committed\n").ok(HANDOFF);
    project.git("stash -q");
    on_main(&project, SQUASH);
    assert_not_merged(&project);
}

#[test]
fn the_same_line_in_another_place_is_no_merge() {
    let project = repository();
    project.put("b.rs", "a\nb\nc\nd\n").commit("Letters");
    project.git("switch -qc feat");
    project.edit("b.rs", "a\n", "a\nretry\n").commit("Retry");
    project.ok(HANDOFF);

    project.git("switch -q main");
    project.edit("b.rs", "c\n", "c\nretry\n").commit("Retry");

    assert_not_merged(&project);
}

#[test]
fn a_new_branch_of_the_same_name_is_another_branch() {
    let project = handed_off();
    project.git("switch -q main");
    project.git("branch -qD feat");
    project.git("switch -qc feat");
    commit_file(&project, "c.rs");
    on_main(&project, WAYS_TO_MERGE[1]);

    assert_not_merged(&project);
}

#[test]
fn a_handoff_that_was_written_after_the_merge_is_about_further_work() {
    let earlier = repository().with_env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    earlier.git("switch -qc feat");
    commit_file(&earlier, "b.rs");
    on_main(&earlier, SQUASH);
    earlier.git("switch -q feat");
    earlier.ok(HANDOFF);
    assert_not_merged(&earlier);

    let later = earlier.with_env("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z");
    on_main(&later, &[]);
    assert_not_merged(&later);
}

#[test]
fn merged_features_are_closed_together() {
    let project = handed_off();
    project.ok("write --feature also --task 'On the same branch'");
    project.ok("workflow init");
    project.ok("feature new gated --title Gated");
    project.ok("write --feature gated --task Gated");
    on_main(&project, SQUASH);
    project.ok("write --feature trunk --task 'On main'");
    project.git("switch -qc open");
    commit_file(&project, "c.rs");
    project.ok("write --feature open --task 'Not merged'");

    project
        .ok("feature close --merged --dry-run")
        .prints("also would be closed\nb would be closed");
    project.run("feature close --merged b").exits(2);
    project.run("feature close --merged --feature b").exits(2);
    project
        .ok("feature close --merged --reason Shipped")
        .prints("b is now closed")
        .says("feature `gated` was merged, but closes only through its gates");

    let mut open = field_of_each(&project.json("feature list"), "feature");
    open.sort();
    assert_eq!(open, ["gated", "open", "trunk"]);
    project.ok("log").prints("closed the feature: Shipped");
}

#[test]
fn without_a_trunk_nothing_is_closed_as_merged() {
    let project = handed_off();
    project.git("branch -m main production");

    project
        .run("feature close --merged")
        .exits(1)
        .says("no merge can be told");
}

#[test]
fn closing_a_merged_feature_names_the_work_that_it_puts_away() {
    let project = handed_off();
    project
        .ok("write --feature b --add --next-steps 'Merge the PR' --open-questions 'Which port?'");
    on_main(&project, SQUASH);

    for command in ["feature close --merged --dry-run", "feature close --merged"] {
        let run = project.ok(command).says("\n  Test").says("\n  Which port?");
        assert!(!run.err.contains("Merge the PR"), "{}", run.err);
    }

    project
        .ok("resume --feature b")
        .prints("was merged into main")
        .omits("close --merged");
}

#[test]
fn status_does_not_call_the_work_of_another_branch_drifted() {
    let project = handed_off();
    on_main(&project, &[]);

    project.ok("status").omits("has drifted");
}
