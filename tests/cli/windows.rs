//! What only Windows does: batch files, jobs, drive letters, and files that are locked while open.

use std::time::Duration;

use serde_json::json;

use crate::support::{Project, assert_contains};

const STAGES: &str = "stages:\n  - {name: design, owner: architect, outputs: [design.md]}\n";

/// Puts a batch file on the PATH, as npm does for each program that it installs.
fn with_program(project: &Project, name: &str, lines: &[&str]) -> Project {
    let script = format!("@echo off\r\n{}\r\n", lines.join("\r\n"));
    project.put(&format!("../bin/{name}.cmd"), script);

    let mut folders = vec![project.at("../bin").root];
    folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
    project.with_env("PATH", std::env::join_paths(folders).unwrap().display())
}

fn with_a_started_feature() -> Project {
    let project = Project::new();
    project.put(crate::workflow::WORKFLOW, STAGES);
    project.ok("feature new F-1 --title Export");
    project.ok("feature start F-1");
    project
}

#[test]
fn a_check_finds_a_batch_file() {
    let project = with_program(&Project::new(), "npm", &["echo ran %1", "exit /b 3"]);

    project.run("check -- npm test").exits(3).prints("ran test");
}

#[test]
fn a_client_that_is_a_batch_file_gets_its_whole_prompt() {
    let project = with_program(&with_a_started_feature(), "claude", &["more > design.md"]);

    project.ok("stage run design --runner claude");

    let prompt = project.read("design.md");
    assert_contains(&prompt, "architect");
    assert_contains(&prompt, "handoff stage block");
}

#[test]
fn a_runners_children_end_at_its_timeout() {
    let project = with_a_started_feature();
    let ticker = [":again", "echo tick>> ..\\ticks", "goto again"];
    let project = with_program(&project, "ticker", &ticker);
    let project = with_program(&project, "agent", &["cmd /c ticker"]);

    project
        .run("stage run design --timeout 3s -- agent")
        .exits(1)
        .says("was ended at its timeout");

    let ticks = || std::fs::metadata(project.path("../ticks")).unwrap().len();
    std::thread::sleep(Duration::from_millis(500));
    let ticks_at_the_end = ticks();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(ticks(), ticks_at_the_end);
}

#[test]
fn the_guard_knows_an_absolute_path_however_it_is_spelled() {
    let project = Project::new();
    project.put("src/a.rs", "a\n");
    let new =
        "dispatch new --agent coder --task Work --success-criteria Done --must-not-touch secret/";
    let id = project.json(new)["id"].take();
    let root = project.root.display().to_string();

    let spellings = [
        root.clone(),
        root.to_uppercase(),
        root.to_lowercase(),
        root.replace('\\', "/"),
        format!(r"\\?\{root}"),
    ];
    for top in spellings {
        let allows =
            |path: &str| project.run(&format!(r"dispatch allows {id} --write '{top}\{path}'"));
        allows(r"src\a.rs").exits(0);
        allows(r"src\new\b.rs").exits(0);
        allows(r"Secret\key").exits(1).omits("outside");
    }
}

#[test]
fn paths_are_printed_as_people_write_them() {
    let project = Project::new();
    project.ok("write --task Export");

    project.ok("status").prints(r":\").omits(r"\\?\");
}

#[test]
fn a_redaction_waits_for_a_reader_to_close_the_cache() {
    let project = Project::new();
    let hash = project.record("remember 'The word is swordfish'");
    let reader = rusqlite::Connection::open(project.path(".handoff/cache/index.sqlite")).unwrap();

    let closing = std::thread::spawn(move || {
        std::thread::sleep(Duration::from_secs(2));
        drop(reader);
    });
    project.ok(&format!("redact {hash} --reason Leak"));
    closing.join().unwrap();

    assert!(!project.text_below(".handoff").contains("swordfish"));
}

#[test]
fn claude_may_record_from_powershell() {
    let project = Project::new();
    project.ok("setup claude");

    let settings = project.read_json(".claude/settings.json");
    let rules = settings["permissions"]["allow"].as_array().unwrap();
    assert!(rules.contains(&json!("PowerShell(handoff write *)")));
}
