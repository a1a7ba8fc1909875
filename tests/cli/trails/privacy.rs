//! Trails stay on this machine, and hold no secret that is known.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::host::Session;
use super::{REQUEST, recovered, set_up};
use crate::support::{Project, assert_contains, assert_fields, assert_lacks};

fn cut_off(project: &Project) {
    let mut session = Session::start(project, "a");
    session.ask(REQUEST).edit("src/export.py");
    let todos = json!({"todos": [
        {"content": "Quote the fields", "status": "completed"},
        {"content": "Update the changelog", "status": "pending"},
    ]});
    session.hook(
        "PostToolUse",
        json!({"tool_name": "TodoWrite", "tool_input": todos}),
    );
    session.shell("sh -c 'echo No CSV yet; exit 1'");
    session.hit_limit();
    session.close();
}

#[test]
fn a_prompt_is_in_no_event_view_chunk_or_report() {
    let project = set_up();
    project.ok("write --task Export");
    cut_off(&project);
    project.ok("resume").prints(REQUEST);

    project.ok("render");
    project.ok("sync --dir ../remote");
    project.ok("report --out report.html");

    assert_contains(
        &project.text_below("../remote"),
        r#""ended_by":"usage_limit""#,
    );
    assert_contains(&project.read("report.html"), "src/export.py");
    for (path, bytes) in project.files("..") {
        let holds_it = String::from_utf8_lossy(&bytes).contains("CSV");
        assert!(
            !holds_it || path.contains(".handoff/trails/") || path.contains("hosts/"),
            "{path}"
        );
    }
    assert_lacks(&project.git("status --short -uall"), "trails");
}

#[test]
fn only_its_owner_can_read_a_trail_and_secrets_are_masked_before_it_is_written() {
    let project = set_up();
    let mut session = Session::start(&project, "a");
    session.ask("Use api_key: swordfish1 for staging");
    session.shell("DB_PASSWORD=swordfish2 sh -c 'echo SECRET=$DB_PASSWORD; exit 1'");
    session.answer("I used https://app:swordfish3@db/x.");
    session.kill();

    assert_lacks(&project.text_below(".handoff"), "swordfish");
    project
        .ok("resume")
        .prints("DB_PASSWORD=[masked] sh")
        .prints("api_key: [masked] for");
    for entry in std::fs::read_dir(project.path(".handoff/trails")).unwrap() {
        let entry = entry.unwrap();
        let mode = entry.metadata().unwrap().permissions().mode();
        assert!(mode & 0o077 == 0 || entry.file_name() == ".gitignore");
    }

    project
        .ok("write --task T --notes 'Run DB_PASSWORD=swordfish make'")
        .says("secret");
    assert_lacks(&project.text_below(".handoff"), "swordfish");
}

#[test]
fn a_redaction_reaches_trails_and_the_text_does_not_come_back() {
    let project = set_up();
    let mut session = Session::start(&project, "a");
    session.common = json!({"transcript_path": project.path("../a.jsonl")});
    session.ask("Refund \"Jane Roe\" today");
    let row = json!({"type": "user", "message": {"content": "And tell \"Jane Roe\" so"}});
    project.put("../a.jsonl", format!("{row}\n"));

    let call = json!({"tool_name": "Bash", "tool_input": {"command": "cd . && make && handoff redact --text '\"Jane Roe\"'"}});
    session.hook("PreToolUse", call.clone());
    project
        .ok("redact --text '\"Jane Roe\"'")
        .prints("1 session trail");
    session.hook("PostToolUse", call);
    session.kill();

    project
        .ok("resume")
        .prints("Refund [redacted] today")
        .prints("And tell [redacted] so");
    assert_lacks(&project.text_below(".handoff"), "Jane");
}

#[test]
fn a_purge_removes_trails_with_or_without_a_log() {
    for has_a_log in [false, true] {
        let project = set_up();
        Session::start(&project, "a").ask(REQUEST);
        if has_a_log {
            project.ok("write --task T");
        }

        project.ok("uninstall --purge --yes").prints("trails");

        assert_eq!(project.files(".handoff").len(), 1);
    }
}

#[test]
fn trails_can_be_turned_off_and_setup_says_what_is_kept() {
    let project = set_up();
    project
        .ok("setup claude")
        .prints("kept for 30 days in .handoff/trails");
    assert_lacks(&project.read(".claude/settings.json"), "handoff check");

    project.put(".handoff/config.toml", "hooks.trails = false");
    cut_off(&project);

    assert!(!project.path(".handoff/trails").exists());
    project.ok("setup claude").omits("trails");
    project
        .run("import --sessions")
        .exits(1)
        .says("trails are turned off");
}

#[test]
fn doctor_says_when_setup_would_recover_more() {
    let project = set_up();
    project.ok("setup claude");
    let mut settings = project.read_json(".claude/settings.json");
    settings["hooks"]
        .as_object_mut()
        .unwrap()
        .remove("UserPromptSubmit");
    project.put(".claude/settings.json", settings.to_string());

    project
        .run("doctor")
        .exits(1)
        .prints("more is recovered")
        .prints("handoff setup claude");
}

#[test]
fn a_trail_becomes_an_ordinary_handoff_when_asked() {
    let project = set_up();
    project.run("write --recovered").exits(1).says("no session");
    cut_off(&project);

    project.ok("write --recovered --decisions 'Use the csv module'");

    let expected = json!({
        "source": "ledger", "recovered": null, "task": REQUEST,
        "accomplished": ["Quote the fields"], "next_steps": ["Update the changelog"],
        "artifacts": ["src/export.py"], "decisions": ["Use the csv module"],
    });
    assert_fields(&project.json("resume"), expected);
    assert_lacks(
        &project.events().pop().unwrap()["feature"].to_string(),
        "csv",
    );
    assert_contains(&project.read(crate::support::VIEW), "No CSV yet");
    project.run("write --recovered").exits(1);
}

#[test]
fn a_shared_trail_adds_to_its_sessions_feature_and_waits_for_one_that_runs() {
    let project = set_up();
    let mut session = Session::start(&project, "a");
    project.ok("write --task Export --next-steps Ship --session-id a");
    session.ask(REQUEST).edit("src/export.py");
    project
        .run("write --recovered")
        .exits(1)
        .says("still running");
    session.kill();

    project.ok("write --recovered");

    let expected =
        json!({"task": "Export", "next_steps": ["Ship"], "artifacts": ["src/export.py"]});
    assert_fields(&project.json("resume"), expected);
    assert!(recovered(&project).is_null());
}
