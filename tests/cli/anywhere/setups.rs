//! `setup --user` and `setup --local`, and where two kinds of set-up meet.

use serde_json::json;

use super::{file_call, home, repository, send};
use crate::support::Project;

const HOSTS: &str = "claude codex gemini opencode pi cursor copilot";

fn files_in(project: &Project) -> Vec<String> {
    let walk = ignore::WalkBuilder::new(&project.root)
        .standard_filters(false)
        .build();
    let mut paths: Vec<_> = walk
        .flatten()
        .map(|it| it.path().display().to_string())
        .collect();
    paths.sort();
    paths
}

fn home_with_git() -> Project {
    repository(&home(), ".")
}

fn edit(project: &Project, flags: &str) {
    send(project, flags, "PreToolUse", file_call("Edit", "src/a.rs"));
}

#[test]
fn a_set_up_for_all_projects_leaves_the_project_alone_and_goes_without_a_trace() {
    let home = home();
    let project = repository(&home, "app");
    let theirs = "{\n  \"theme\": \"dark\"\n}\n";
    home.put(".claude.json", theirs);
    let before = (files_in(&home), files_in(&project));

    project.ok(&format!("setup --user {HOSTS}"));
    assert_eq!(files_in(&project), before.1);
    assert!(
        home.read(".claude/settings.json")
            .contains("hook claude --user")
    );
    assert!(
        home.read(".config/opencode/plugins/handoff.js")
            .contains("\"--user\"")
    );
    assert_eq!(
        home.read_json(".claude.json")["mcpServers"]["handoff"]["command"],
        "handoff"
    );
    project
        .ok(&format!("setup --user {HOSTS}"))
        .prints("No file needs to change");

    project.ok("setup --user --remove");
    assert_eq!(files_in(&home), before.0);
    assert_eq!(home.read(".claude.json"), theirs);
}

#[test]
fn a_hosts_folder_is_found_where_its_variable_has_moved_it() {
    let home = home();
    let moved = home.with_env("CODEX_HOME", home.root.join("moved").display());
    moved.ok("setup --user codex");

    assert!(home.read("moved/hooks.json").contains("hook codex --user"));
    assert!(!home.root.join(".codex").exists());
}

#[test]
fn a_ledger_starts_with_the_first_change_and_git_sees_nothing_of_it() {
    let home = home();
    let project = repository(&home, "app");
    let before = files_in(&project);

    send(&project, "--user", "SessionStart", json!({}));
    send(
        &project,
        "--user",
        "UserPromptSubmit",
        json!({"prompt": "Look"}),
    );
    send(
        &project,
        "--user",
        "PreToolUse",
        file_call("Read", "src/a.rs"),
    );
    send(
        &project,
        "--user",
        "PreToolUse",
        file_call("Write", home.root.join("x")),
    );
    send(&project, "--user", "Stop", json!({}));
    edit(&project, "");
    assert_eq!(files_in(&project), before);

    edit(&project, "--user");
    project.append("src/a.rs", "b\n");
    send(&project, "--user", "SessionEnd", json!({}));
    let next = json!({"session_id": "s2"});
    send(&home.at("app/src"), "--user", "SessionStart", next).prints("src/a.rs");

    project.ok("write --task Export --next-steps Quote --also-progress-log");
    assert_eq!(project.git("status --porcelain").trim(), "M src/a.rs");

    project.ok("uninstall --purge --yes");
    assert!(!project.read(".git/info/exclude").contains("handoff"));
}

#[test]
fn no_ledger_starts_outside_git_in_the_home_folder_or_where_a_project_opts_out() {
    let home = home();
    let opted_out = repository(&home, "client");
    opted_out.git("config handoff.enabled false");
    home.put("plain/src/a.rs", "");

    for project in [opted_out, home.at("plain"), home_with_git()] {
        edit(&project, "--user");
        assert!(
            !project.root.join(".handoff").exists(),
            "{}",
            project.root.display()
        );
    }
}

#[test]
fn the_home_folders_ledger_is_not_lent_to_a_folder_below_it() {
    let home = home_with_git();
    home.put("notes/x", "")
        .ok("write --task Dotfiles --next-steps Tidy");

    assert_eq!(
        send(&home.at("notes"), "--user", "SessionStart", json!({})).out,
        ""
    );
    send(&home, "--user", "SessionStart", json!({})).prints("Tidy");
}

#[test]
fn of_several_wirings_one_acts_whichever_comes_first() {
    let project = repository(&Project::new(), "app");
    project.ok("write --task Export --next-steps Quote");

    for order in [["", "--user", "--plugin"], ["--plugin", "", "--user"]] {
        let answers = order.map(|flags| send(&project, flags, "SessionStart", json!({})).out);
        assert!(answers[0].contains("Quote"));
        assert_eq!(answers[1..], ["", ""]);
    }

    // One that is left alone goes on by itself.
    send(&project, "--user", "SessionStart", json!({})).prints("Quote");
}

#[test]
fn a_local_set_up_has_nothing_to_commit() {
    let project = repository(&Project::new(), "app");
    let before = (files_in(&project), project.read(".git/info/exclude"));

    project
        .ok(&format!("setup --local {HOSTS}"))
        .omits("Commit");
    assert!(
        project
            .read(".claude/settings.local.json")
            .contains("handoff hook claude")
    );
    assert_eq!(project.git("status --porcelain"), "");

    project.ok("setup --local --remove codex");
    assert_eq!(project.git("status --porcelain"), "");
    project.ok("setup --local --remove");
    assert_eq!(
        (files_in(&project), project.read(".git/info/exclude")),
        before
    );

    project.ok("setup --local claude");
    project.ok("write --task Export --next-steps Quote");
    assert_eq!(project.git("status --porcelain"), "");
    project.ok("uninstall --purge --yes");
    assert_eq!(
        (files_in(&project), project.read(".git/info/exclude")),
        before
    );
}

#[test]
fn a_local_set_up_leaves_a_tracked_file_alone() {
    let project = repository(&Project::new(), "app");
    project.put(".mcp.json", "{}\n").commit("Servers");

    project
        .run("setup --local claude")
        .exits(1)
        .says(".mcp.json: git tracks it");
    project.run("doctor").prints("handoff setup claude --user");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_shared_set_up_after_a_local_one_can_be_committed() {
    let project = repository(&Project::new(), "app");
    project.ok("setup --local claude");
    project.ok("setup claude");

    let status = project.git("status --porcelain --untracked-files=all");
    assert!(status.contains(".mcp.json") && status.contains(".handoff/config.toml"));
    assert!(!status.contains("settings.local.json"));
}

#[test]
fn every_allowed_command_exists_and_none_runs_a_program_or_sends() {
    let project = repository(&Project::new(), "app");
    project.ok("setup claude");
    let settings = project.read_json(".claude/settings.json");

    let mut allowed = Vec::new();
    for rule in settings["permissions"]["allow"].as_array().unwrap() {
        if let Some(rest) = rule.as_str().unwrap().strip_prefix("Bash(handoff ") {
            allowed.push(rest.trim_end_matches(" *)"));
        }
    }
    for command in &allowed {
        project.ok(&format!("{command} --help"));
    }

    let is_allowed = |command: &str| {
        allowed
            .iter()
            .any(|it| format!("{command} ").starts_with(&format!("{it} ")))
    };
    for command in [
        "status",
        "answer",
        "dispatch new",
        "index show",
        "stage start",
        "ready",
    ] {
        assert!(is_allowed(command), "{command}");
    }
    for command in [
        "check",
        "sync",
        "repair",
        "redact",
        "checkpoint",
        "setup",
        "report",
        "stage run",
        "stage finish",
        "workflow run",
        "feature close",
    ] {
        assert!(!is_allowed(command), "{command}");
    }
}

#[test]
fn a_binary_that_was_fetched_for_one_run_says_that_hosts_cannot_find_it() {
    let project = repository(&home(), "app");
    let fetched = project.at("../.npm/_npx/1a2b").root.join("handoff");

    // Copied from here, another test's child could still hold the file open when it is run.
    let mut setup = project.program("sh");
    setup
        .args([
            "-c",
            r#"cp "$0" "$1" && "$1" setup claude"#,
            env!("CARGO_BIN_EXE_handoff"),
        ])
        .arg(&fetched);
    crate::support::Run::of(&mut setup, b"")
        .exits(0)
        .prints("fetched for one run");
}

#[test]
fn a_local_set_up_stays_hidden_when_another_worktrees_is_removed() {
    let project = repository(&home(), "app");
    project.git("worktree add -q ../linked -b linked");
    let linked = project.at("../linked");
    project.ok("setup --local claude");
    linked.ok("setup --local claude");

    linked.ok("setup --local --remove");
    assert_eq!(project.git("status --porcelain"), "");
}

#[test]
fn a_plain_removal_takes_out_a_local_set_up_too() {
    let project = repository(&home(), "app");
    let before = (files_in(&project), project.read(".git/info/exclude"));

    project.ok("setup --local claude codex");
    project.ok("setup --remove");

    let after = (files_in(&project), project.read(".git/info/exclude"));
    assert_eq!(after, before);
}

#[test]
fn a_local_set_up_replaces_a_shared_one_unless_that_is_committed() {
    let project = repository(&home(), "app");
    project.put(".gitignore", "target/\n").commit("Ignore");

    project.ok("setup claude");
    project.ok("setup --local claude");
    assert_eq!(project.git("status --porcelain"), "");

    project.ok("setup claude");
    project.commit("Share");
    project.ok("setup --local claude");
    assert_eq!(project.git("status --porcelain"), "");
    assert!(
        project
            .read(".claude/settings.json")
            .contains("handoff hook")
    );
}

#[test]
fn a_purge_leaves_no_view_from_which_another_worktree_would_bring_the_ledger_back() {
    let project = repository(&home(), "app");
    project.git("worktree add -q ../linked -b linked");
    let linked = project.at("../linked");
    linked.ok("write --task Linked --next-steps Quote");
    project.ok("write --feature linked --next-steps Stream");

    project.ok("uninstall --purge --yes");

    linked.run("resume").exits(1);
    assert_eq!(linked.git("status --porcelain"), "");
    assert!(!project.path(".handoff").exists());
}

#[test]
fn codexs_approval_in_the_main_worktree_counts_in_a_linked_one() {
    let home = home();
    let project = repository(&home, "app");
    project.ok("setup codex");
    project.commit("Share");
    project.git("worktree add -q ../linked -b linked");
    let linked = project.at("../linked");
    linked.run("doctor").prints("has not approved");

    let hooks = project.path(".codex/hooks.json");
    let approval = |number| format!("[hooks.state.'{}:{number}']\n", hooks.display());
    home.put(
        ".codex/config.toml",
        String::from_iter((0..9).map(approval)),
    );
    linked.run("doctor").omits("has not approved");
}
