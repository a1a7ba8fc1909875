//! Clones and git settings other than the usual.

use serde_json::json;

use super::{file_call, repository, send};
use crate::stages::approved;
use crate::support::Project;

#[test]
fn a_partial_clone_knows_what_changed_since_a_commit_whose_files_it_lacks() {
    let home = Project::new();
    let origin = repository(&home, "origin");
    origin.put("docs/x.md", "one\n").commit("Docs");
    origin.git("config uploadpack.allowFilter true");
    home.git(&format!(
        "clone -q --filter=blob:none --sparse file://{} clone",
        origin.root.display()
    ));
    let clone = home.at("clone");
    clone.git("sparse-checkout set src");

    let made = clone.json("dispatch new --agent coder --task Work --success-criteria Done --must-not-touch forbidden/");
    let id = made["id"].as_str().unwrap();
    clone.ok(&format!("dispatch claim {id}"));
    origin.put("docs/x.md", "two\n").commit("More docs");
    clone.git("pull -q --no-stat");
    clone.put("forbidden/x", "x\n");

    let returned = clone.run(&format!("dispatch return {id} --json")).exits(1);
    returned.prints("forbidden/x");
}

#[test]
fn a_feature_closes_in_a_sparse_checkout() {
    let project = approved();
    project.git("sparse-checkout set src harness spec");

    project.ok("feature close F-1");
    assert!(
        project
            .git("show --name-only")
            .contains("backlog/features.json")
    );
}

#[test]
fn a_close_pushes_the_branch_where_git_would() {
    let project = approved();
    project.add_origin();
    project.git("push -q origin HEAD:refs/heads/trunk");
    for setting in [
        "push.default upstream",
        "branch.main.remote origin",
        "branch.main.merge refs/heads/trunk",
    ] {
        project.git(&format!("config {setting}"));
    }

    project.ok("feature close F-1");
    let head = project.git("rev-parse HEAD");
    assert!(
        project
            .git("ls-remote origin trunk")
            .starts_with(head.trim())
    );
}

#[test]
fn a_close_is_not_hindered_by_a_mirror_or_by_literal_pathspecs() {
    let project = approved().with_env("GIT_LITERAL_PATHSPECS", 1);
    project.add_origin();
    project.git("config remote.origin.mirror true");

    project.ok("feature close F-1");
    let head = project.git("rev-parse HEAD");
    assert!(
        project
            .git("ls-remote origin refs/heads/main")
            .starts_with(head.trim())
    );
}

#[test]
fn a_git_that_always_colours_puts_no_colour_into_a_brief() {
    let project = repository(&Project::new(), "app");
    project.git("config color.ui always");
    project.ok("write --task Export --next-steps Quote");
    project.put(".handoff/config.toml", "hooks.trails = false\n");
    send(&project, "", "SessionStart", json!({}));
    send(&project, "", "PreToolUse", file_call("Edit", "src/a.rs"));
    project.put("src/a.rs", "b\n").commit("Second");
    project.put("src/a.rs", "c\n");

    let next = send(&project, "", "SessionStart", json!({"session_id": "s2"}));
    next.prints(" M src/a.rs").omits("[3");
}
