//! Wiring hosts, and taking the wiring out.

use std::path::Path;

use crate::support::{Project, VIEW, assert_contains};

const ALL: &str = "setup claude codex gemini opencode pi cursor";

/// A user's own settings, with tabs, a comment and Windows line ends, all of which must stay.
const SETTINGS: &str = "{\r\n\t// Mine.\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\
    \t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"make lint\"}]}\r\n\
    \t\t]\r\n\t},\r\n\t\"model\": \"x\"\r\n}\r\n";

#[test]
fn setting_up_twice_and_removing_leaves_the_rest_as_it_was() {
    let project = Project::with_git();
    project
        .put(".claude/settings.json", SETTINGS)
        .put(".codex/config.toml", "# Mine.\nmodel = \"x\"\n")
        .put(".gitignore", "target");
    let before = project.views();

    project
        .ok(&format!("{ALL} --dry-run"))
        .prints("+++ b/.mcp.json");
    assert!(project.views() == before);

    project
        .ok(ALL)
        .prints("/hooks")
        .prints("Commit")
        .prints("untested");
    project.ok(ALL).prints("No file needs");
    let settings = project.read(".claude/settings.json");
    assert_contains(&settings, "// Mine.");
    assert_contains(&settings, "make lint");
    assert_eq!(settings.matches("handoff hook").count(), 12);
    assert_eq!(
        settings.matches('\n').count(),
        settings.matches("\r\n").count()
    );

    project.ok("setup claude --remove");
    assert_contains(&project.read(".gitignore"), VIEW);
    assert_eq!(project.read(".claude/settings.json"), SETTINGS);

    project.ok("uninstall");
    assert!(project.views() == before, "{:?}", project.views().keys());
    assert!(!project.path(".handoff").exists());
    assert!(!project.path(".pi").exists());
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    let project = Project::new();
    project.put(".mcp.json", "{oops");

    project
        .run("setup claude")
        .exits(1)
        .says("left alone .mcp.json")
        .prints("wrote .claude/settings.json");

    assert_eq!(project.read(".mcp.json"), "{oops");
}

#[test]
fn timeouts_are_in_each_hosts_unit_and_a_missing_binary_blocks_nothing() {
    let project = Project::new();
    project.ok(ALL);

    for (file, event, timeout) in [
        (".claude/settings.json", "Stop", 10),
        (".codex/hooks.json", "SessionEnd", 3),
        (".gemini/settings.json", "BeforeTool", 10_000),
    ] {
        let hook = project.read_json(file)["hooks"][event][0]["hooks"][0].take();
        assert_eq!(hook["timeout"], timeout);
        #[cfg(unix)]
        {
            let mut shell = project.program("/bin/sh");
            shell.env("PATH", "/nowhere");
            shell.args(["-c", hook["command"].as_str().unwrap()]);
            crate::support::Run::of(&mut shell, b"").exits(0);
        }
    }
}

#[test]
fn the_doctor_gives_a_fix_for_each_problem() {
    let binary_folder = Path::new(env!("CARGO_BIN_EXE_handoff")).parent().unwrap();
    let project = Project::with_git().with_env("PATH", binary_folder.display());
    project.ok("setup claude");
    project.ok("doctor").prints("ok; set up for claude");

    project.ok("setup codex");
    project.remove(".mcp.json");
    project
        .put(".handoff/templates/brief.md.tera", "{% if")
        .with_env("PATH", "/nowhere")
        .run("doctor")
        .exits(1)
        .prints("not on the PATH")
        .prints(".mcp.json lacks")
        .prints("fix: open /hooks")
        .prints("brief.md.tera");
}

#[test]
fn purging_needs_a_yes_and_keeps_what_was_edited() {
    let project = Project::with_git();
    project.add_origin();
    for command in [
        "setup claude",
        "write --task Work",
        "index create f",
        "sync",
        "sync",
    ] {
        project.ok(command);
    }
    project.append(VIEW, "Mine.\n");

    project.run("uninstall --purge").exits(1).says("--yes");
    project.ok("uninstall --purge --yes");

    assert_eq!(
        project.views().into_keys().collect::<Vec<_>>(),
        [VIEW, "README.md"]
    );
    assert!(!project.path(".handoff").exists());
    assert!(!project.path(".git/handoff").exists());
    assert_eq!(project.git("for-each-ref refs/handoff"), "");
}

#[test]
fn instructions_fit_the_role_and_the_language() {
    let project = Project::new();
    project.put(".handoff/config.toml", "language = \"ru\"");

    project
        .ok("instructions")
        .prints("handoff resume")
        .prints("If you orchestrate")
        .prints("Russian");
    project
        .ok("instructions --role reviewer")
        .prints("handoff role show reviewer")
        .omits("If you orchestrate");
}

#[test]
fn an_edited_skill_outlives_setup_and_uninstall() {
    let project = Project::with_git();
    let skill = ".claude/skills/handoff/SKILL.md";
    project.ok("setup claude");
    project.append(skill, "Our own rule.\n");

    project.ok("setup claude");
    project.ok("uninstall");

    assert!(project.read(skill).ends_with("Our own rule.\n"));
}

#[test]
fn doctor_sees_that_hooks_are_turned_off() {
    let project = Project::with_git();
    project
        .put(".claude/settings.json", r#"{"disableAllHooks": true}"#)
        .ok("setup claude");

    project.run("doctor").exits(1).prints("turns all hooks off");
}

#[test]
fn lines_below_a_block_that_has_lost_its_end_are_kept() {
    let project = Project::with_git();
    project.ok("setup claude");
    project.edit(".gitignore", "# <<< handoff\n", "mine.log\n");

    for command in ["setup claude", "setup claude", "setup claude --remove"] {
        project.ok(command);
        assert_contains(&project.read(".gitignore"), "mine.log");
    }
}

#[test]
fn a_settings_file_with_nothing_but_a_comment_of_the_users_stays() {
    for comment in ["{ /* mine */", "{// mine"] {
        let project = Project::with_git();
        project.ok("setup claude");
        let settings = project.read(".claude/settings.json");
        project.put(".claude/settings.json", settings.replacen('{', comment, 1));

        project.ok("setup claude --remove");

        assert_contains(&project.read(".claude/settings.json"), "mine");
    }
}
