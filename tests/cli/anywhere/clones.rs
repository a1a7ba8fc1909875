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

#[test]
fn a_linked_worktree_keeps_its_feature_when_the_main_one_moves() {
    let home = Project::new();
    let main = repository(&home, "app");
    main.git("worktree add -q --detach ../linked");
    let linked = home.at("linked");
    linked.ok("write --task Export --next-steps Quote");
    main.ok("write --task Other --next-steps Wait");

    std::fs::rename(&main.root, home.path("moved")).unwrap();
    // Git's own time for the file that `repair` rewrites is in seconds.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    home.at("moved").git("worktree repair");

    linked
        .ok("resume")
        .prints("Quote")
        .omits("No handoff belongs");
}

#[test]
fn worktrees_of_a_separate_git_folder_share_a_ledger_once_it_names_the_main_one() {
    let home = Project::new();
    let main = home.at("app");
    main.git("init -q -b main --separate-git-dir ../app.git");
    main.commit("Start");
    main.git("config core.worktree ../app");
    main.git("worktree add -q ../linked -b linked");

    main.ok("remember Shared");
    home.at("linked").ok("log").prints("Shared");
}

#[test]
fn a_repository_that_git_does_not_trust_is_named_as_the_cause() {
    let project = repository(&Project::new(), "app");
    let distrusted = project.with_env("GIT_TEST_ASSUME_DIFFERENT_OWNER", 1);

    distrusted
        .run("dispatch new --agent coder --task Work --success-criteria Done")
        .exits(1)
        .says("safe.directory")
        .omits("usage:");
}

#[test]
fn a_tag_with_the_branchs_name_does_not_rename_it_in_a_reftable() {
    let project = Project::new();
    // Git has had this format since 2.45.
    let mut init = project.program("git");
    init.args(["init", "-q", "-b", "main", "--ref-format=reftable"]);
    if crate::support::Run::of(&mut init, b"").code != 0 {
        project.git("init -q -b main");
    }
    project.commit("Start");
    project.git("tag main");

    project.ok("write --task Export");
    assert_eq!(project.json("resume")["branch"], "main");
}
