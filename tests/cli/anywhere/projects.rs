//! Which project a command or a hook acts for.

use serde_json::json;

use super::{bind_to_a_dispatch, file_call, home, in_claudes_shell, repository, send};
use crate::support::Project;

/// A project with a handoff, and its submodule.
fn with_a_submodule(home: &Project) -> (Project, Project) {
    repository(home, "library");
    let project = repository(home, "app");
    project.git("-c protocol.file.allow=always submodule add -q ../library vendor/lib");
    project.commit("Add the library");

    project.ok("write --task Export --next-steps Quote");
    (project, home.at("app/vendor/lib"))
}

#[test]
fn a_submodule_belongs_to_the_project_above_it() {
    let (project, submodule) = with_a_submodule(&Project::new());
    submodule.ok("write --feature export --add --next-steps Stream --key-files src/a.rs");

    assert!(!submodule.root.join(".handoff").exists());
    let handoff = project.json("resume");
    assert_eq!(handoff["next_steps"], json!(["Quote", "Stream"]));
    assert_eq!(
        handoff["search_hints"]["file_paths"],
        json!(["vendor/lib/src/a.rs"])
    );

    bind_to_a_dispatch(&project);
    let call = file_call("Write", "../../forbidden/x");
    send(&submodule, "", "PreToolUse", call).prints("may not write forbidden/x");
}

#[test]
fn a_submodule_keeps_a_store_of_its_own() {
    let (project, submodule) = with_a_submodule(&Project::new());
    submodule.put(".handoff/config.toml", "");
    submodule.ok("write --task Library --next-steps Release");

    project.ok("log").omits("Library");
    submodule.ok("log").prints("Library").omits("Export");
}

#[test]
fn a_nested_clone_is_its_own_project_unless_a_session_has_stepped_into_it() {
    let home = home();
    let project = repository(&home, "app");
    project.ok("write --task Export --next-steps Quote");
    let clone = repository(&home, "app/tmp/clone");
    send(&project, "", "SessionStart", json!({}));

    in_claudes_shell(&clone, "s1").ok("resume").prints("Quote");
    in_claudes_shell(&clone, "s2").run("resume").exits(1);
    clone.run("resume").exits(1);
}

#[test]
fn the_guard_holds_in_a_folder_outside_the_sessions_project() {
    let home = home();
    let project = repository(&home, "app");
    bind_to_a_dispatch(&project);
    home.put("elsewhere/x", "");

    let elsewhere = home
        .at("elsewhere")
        .with_env("CLAUDE_PROJECT_DIR", project.root.display());
    let call = file_call("Write", project.root.join("forbidden/x"));
    send(&elsewhere, "", "PreToolUse", call).prints("may not write forbidden/x");
}

#[test]
fn a_stray_store_in_the_home_folder_captures_no_project() {
    let home = home();
    home.put("a/x", "").put("b/x", "");
    home.ok("write --task Stray --next-steps x");

    home.at("a").ok("write --task 'Project a' --next-steps y");
    home.at("b").run("resume").exits(1);
    home.ok("log").prints("Stray").omits("Project a");
}

#[test]
fn a_write_names_a_store_that_lies_above_it_with_no_git() {
    let home = home();
    home.put("work/a/x", "");
    home.at("work")
        .ok("write --task Top --next-steps x")
        .quietly();

    let above = format!("the ledger of {}", home.at("work").root.display());
    home.at("work/a")
        .ok("write --task Below --next-steps y")
        .says(&above);
}

#[test]
fn the_guard_lets_an_agent_use_its_hosts_own_files_and_no_others() {
    let home = home();
    let project = repository(&home, "app");
    home.put(".claude/settings.json", "{}")
        .put(".gemini/settings.json", "{}");
    bind_to_a_dispatch(&project);

    for (tool, path, is_allowed) in [
        ("Read", ".claude/projects/-app/s1/tool-results/a.txt", true),
        ("Read", "tmp/claude-0/-app/s1/tasks/b1.output", true),
        (
            "Read",
            ".gemini/tmp/app/tool-outputs/session-1/run.txt",
            true,
        ),
        ("Write", ".claude/plans/quiet-otter.md", true),
        ("Write", ".claude/projects/-app/memory/MEMORY.md", true),
        (
            "Write",
            ".claude/projects/-app/s1/tool-results/a.txt",
            false,
        ),
        ("Write", ".claude/plans/../settings.json", false),
        ("Read", ".claude/.credentials.json", false),
    ] {
        let run = send(
            &project,
            "",
            "PreToolUse",
            file_call(tool, home.root.join(path)),
        );
        assert_eq!(!run.out.contains("deny"), is_allowed, "{tool} {path}");
    }
}
