//! Each session gets its own feature, with several terminals and branches about.

use serde_json::json;

use crate::hooks::{context, hook};
use crate::merges::repository;
use crate::support::{Project, assert_contains, assert_fields, assert_lacks, field_of_each};

/// What the session is told when it starts for this reason.
pub fn told(project: &Project, session: &str, source: &str) -> String {
    let fields = json!({"session_id": session, "source": source});
    context(hook(project, "SessionStart", fields))
}

fn edit(project: &Project, session: &str, path: &str) {
    let fields = json!({
        "session_id": session, "tool_name": "Write", "tool_input": {"file_path": path},
    });
    hook(project, "PreToolUse", fields);
    project.put(path, format!("by {session}\n"));
}

fn end(project: &Project, session: &str, reason: &str) {
    hook(
        project,
        "SessionEnd",
        json!({"session_id": session, "reason": reason}),
    );
}

fn invoices() -> Project {
    let project = repository();
    project.ok("write --task Invoices --next-steps Start --session-id old");
    project
}

fn commit_on_new_branch(project: &Project, branch: &str) {
    project.git(&format!("switch -qc {branch} main"));
    project.put(&format!("{branch}.rs"), branch).commit(branch);
}

#[test]
fn a_returning_session_gets_what_it_was_briefed_on_or_wrote() {
    for source in ["compact", "resume"] {
        let project = invoices();
        told(&project, "a", "startup");
        project.ok("write --new --task Purge --session-id b");
        assert_contains(&told(&project, "a", source), "# Handoff: Invoices");

        project.ok("write --new --task Search --session-id a");
        project.ok("write --add --next-steps 'Drop the table' --session-id b");
        assert_contains(&told(&project, "a", source), "# Handoff: Search");
    }
}

#[test]
fn a_session_that_began_with_nothing_is_not_given_anothers_work() {
    let project = repository();
    project.ok("remember 'Port 8080'");
    told(&project, "a", "startup");
    project.ok("write --task Purge --next-steps 'Drop the table' --session-id b");

    let text = told(&project, "a", "compact");

    assert_contains(&text, "handoff resume --feature purge --session-id a");
    assert_lacks(&text, "Drop the table");
}

#[test]
fn a_cleared_terminal_keeps_its_feature() {
    let project = invoices();
    told(&project, "a", "startup");
    project.ok("write --new --task Purge --session-id b");

    end(&project, "a", "clear");

    assert_contains(&told(&project, "a2", "clear"), "# Handoff: Invoices");
    assert_contains(&told(&project, "c", "startup"), "# Handoff: Purge");
}

#[test]
fn a_side_fix_on_another_branch_is_another_feature() {
    let project = repository();
    project.git("switch -qc feat");
    project.ok("write --session-id s --task 'Big feature' --next-steps one two");
    project.git("switch -qc fix main");
    project.ok("write --session-id s --task 'Fix typo' --status done");
    project.git("switch -q feat");

    let features = field_of_each(&project.json("feature list --all"), "feature");
    assert_eq!(features.len(), 2, "{features:?}");
    project.ok("write --session-id s --add --next-steps three");
    assert_fields(
        &project.json("resume --session-id s"),
        json!({
            "task": "Big feature", "feature_state": "open", "next_steps": ["one", "two", "three"],
        }),
    );
}

#[test]
fn a_session_that_gives_another_features_task_does_not_rename_its_own() {
    let project = invoices();
    project.ok("write --task Purge --session-id s");

    let receipt = project.json("write --task Invoices --add --next-steps More --session-id s");

    assert_eq!(receipt["feature"], "invoices");
    assert_eq!(project.json("resume --feature purge")["task"], "Purge");
}

/// Both sessions were briefed, and then `a` wrote.
fn with_a_write_that_b_missed() -> Project {
    let project = invoices();
    told(&project, "a", "startup");
    told(&project, "b", "startup");
    project.ok("write --session-id a --update --accomplished Exporter --next-steps Migrate");
    project
}

#[test]
fn a_second_writer_who_adds_keeps_both_sides() {
    let project = with_a_write_that_b_missed();

    project
        .ok("write --session-id b --add --accomplished Docs --next-steps Proofread")
        .says("another session wrote this feature");

    assert_fields(
        &project.json("resume"),
        json!({
            "accomplished": ["Exporter", "Docs"], "next_steps": ["Migrate", "Proofread"],
            "diverged": [],
        }),
    );
}

#[test]
fn any_other_second_writer_is_told_and_the_brief_shows_both_until_the_next() {
    let project = with_a_write_that_b_missed();

    project
        .ok("write --session-id b --update --accomplished Docs --next-steps Proofread")
        .says("another session wrote this feature");
    let text = told(&project, "c", "startup");
    assert_contains(&text, "1. Proofread");
    assert_contains(&text, "Next: Migrate");
    assert_contains(&text, "Accomplished: Exporter");

    project.ok("write --session-id c --done Migrate");
    assert_fields(
        &project.json("resume"),
        json!({"next_steps": ["Proofread"], "diverged": []}),
    );
}

#[test]
fn an_unrelated_branch_gets_a_line_for_each_open_feature() {
    let project = repository();
    project.git("worktree add -q -b retry ../retry");
    let retry = project.at("../retry");
    retry.put("retry.rs", "retry").commit("Retry");
    retry.ok("write --task Retry --next-steps 'Cap the delay' --key-files retry.rs");
    project.git("switch -qc hotfix");

    let text = told(&project, "a", "startup");

    assert_contains(
        &text,
        "- retry: Retry (just now on retry), in the worktree ",
    );
    assert_lacks(&text, "Cap the delay");
    assert_lacks(&text, "retry.rs");
}

#[test]
fn a_new_branch_gets_the_work_that_it_grew_from_though_other_work_is_newer() {
    let project = repository();
    for branch in ["retry", "purge"] {
        commit_on_new_branch(&project, branch);
        project.ok(&format!("write --task {branch}"));
    }
    project.git("switch -qc retry-2 retry");

    let text = told(&project, "a", "startup");

    assert_contains(&text, "# Handoff: retry");
    assert_lacks(&text, "latest of all");
}

#[test]
fn the_trunk_is_told_of_a_merge_and_not_asked_for_it() {
    let project = repository();
    commit_on_new_branch(&project, "feat");
    project.ok("write --task 'Add b' --next-steps 'Open the PR and merge it' Deploy 'Merge it'");
    project.git("switch -q main");
    project.git("merge -q --squash feat");
    project.commit("Add b (#7)");
    project.git("branch -qD feat");

    let text = told(&project, "a", "startup");
    assert_contains(&text, "was merged into main");
    assert_contains(&text, "the merge has happened: 2 next steps");
    assert_contains(&text, "1. (done: the branch was merged)\n2. Deploy\n\n");
    assert_lacks(&text, "Open the PR");

    project.git("switch -qc hotfix");
    assert_lacks(&told(&project, "b", "startup"), "Deploy");
}

#[test]
fn a_session_is_told_which_edits_are_its_own_and_which_anothers() {
    let project = invoices();
    for session in ["a", "b"] {
        told(&project, session, "startup");
        edit(&project, session, &format!("{session}.rs"));
    }
    hook(&project, "PreCompact", json!({"session_id": "a"}));
    end(&project, "b", "other");

    let text = told(&project, "a", "compact");

    assert_contains(
        &text,
        "This session changed files just now, which no handoff tells of: a.rs.",
    );
    assert_contains(&text, "A session of claude left no handoff.");
    assert_contains(&text, "changed files\n- b.rs\n");
}

#[test]
fn the_warning_of_a_missing_handoff_ends_with_its_cause() {
    let ends: [&dyn Fn(&Project); 2] = [
        &|project| {
            project.git("checkout README.md");
        },
        &|project| {
            project.commit("Edit");
            project.ok("write --session-id b --task T --status done");
            project.git("switch -q main");
            project.git("merge -q feat");
            project.git("branch -qd feat");
        },
    ];

    for end_the_cause in ends {
        let project = invoices();
        project.git("switch -qc feat");
        told(&project, "a", "startup");
        edit(&project, "a", "README.md");
        end(&project, "a", "other");
        project
            .ok("status")
            .prints("left no handoff")
            .prints("it changed README.md");

        end_the_cause(&project);

        project.ok("status").omits("left no handoff");
        assert_lacks(&told(&project, "c", "startup"), "left no handoff");
    }
}

#[test]
fn a_session_that_handed_off_and_has_not_ended_is_not_blamed_on_another_branch() {
    let project = invoices();
    told(&project, "a", "startup");
    project.git("switch -qc retry");
    edit(&project, "a", "retry.rs");
    project.commit("Retry");
    project.ok("write --new --task Retry --session-id a");
    project.git("switch -q main");

    assert_lacks(&told(&project, "b", "startup"), "left no handoff");

    edit(&project, "a", "later.rs");
    assert_contains(&told(&project, "c", "startup"), "it changed later.rs");
}

#[test]
fn a_session_that_was_briefed_is_asked_to_add_to_that_feature() {
    let project = invoices();
    project.put(".handoff/config.toml", crate::hooks::ALWAYS_ASK);
    told(&project, "a", "startup");
    edit(&project, "a", "export.rs");

    let answer = hook(&project, "Stop", json!({"session_id": "a"})).json();

    let request = answer["reason"].as_str().unwrap();
    let command = request.lines().nth_back(1).unwrap();
    assert_contains(command, "--feature invoices --add");
    assert_contains(request, "--new --task");
}
