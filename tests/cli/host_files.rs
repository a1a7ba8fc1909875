//! The files that the binary finds by itself: the hosts' settings and the log of hooks' faults.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, chown, symlink};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::support::{Project, Run};

const FAULT_LOG: &str = ".handoff/state/hook-faults.log";
const REFUSAL: &str = "it is a FIFO, a socket or a device, not a regular file";

fn put_fifo(project: &Project, path: &str) {
    project.put(path, "");
    project.remove(path);
    Run::of(project.program("mkfifo").arg(path), b"").exits(0);
}

fn is_fifo(project: &Project, path: &str) -> bool {
    project.path(path).metadata().unwrap().file_type().is_fifo()
}

/// Runs a command that prints little, and fails the test in place of hanging with it.
#[track_caller]
fn run_in_time(project: &Project, arguments: &str, stdin: &str) -> Run {
    let mut command = project.command(arguments);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());

    let deadline = Instant::now() + Duration::from_secs(20);
    while child.try_wait().unwrap().is_none() {
        if Instant::now() > deadline {
            child.kill().unwrap();
            child.wait().unwrap();
            panic!("`handoff {arguments}` hangs");
        }
        std::thread::sleep(Duration::from_millis(10));
    }

    let output = child.wait_with_output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
fn setup_refuses_a_fifo_by_name_and_does_the_rest() {
    for path in [
        ".claude/settings.json",
        ".mcp.json",
        ".claude/skills/handoff/SKILL.md",
        ".codex/config.toml",
        ".gitignore",
    ] {
        let project = Project::new();
        put_fifo(&project, path);

        for arguments in ["setup claude codex", "uninstall"] {
            run_in_time(&project, arguments, "")
                .exits(1)
                .prints(".codex/hooks.json")
                .says(&format!("left alone {path}: {REFUSAL}"));
        }
        assert!(is_fifo(&project, path));
    }
}

#[test]
fn doctor_names_each_fifo_once() {
    for path in [
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".codex/hooks.json",
        "codex-home/config.toml",
        FAULT_LOG,
    ] {
        let project = Project::new();
        let project = project.with_env("CODEX_HOME", project.path("codex-home").display());
        project.ok("write --task Export");
        project.ok("setup claude codex");
        put_fifo(&project, path);

        let run = run_in_time(&project, "doctor", "").exits(1);
        let mentions = run.out.matches(&format!("{path}: {REFUSAL}")).count();
        assert_eq!(mentions, 1, "{path}: {}", run.out);
    }
}

#[test]
fn doctor_names_a_device() {
    let project = Project::new();
    project.ok("setup claude");
    symlink("/dev/null", project.path(".claude/settings.local.json")).unwrap();

    run_in_time(&project, "doctor", "")
        .exits(1)
        .prints(&format!("settings.local.json: {REFUSAL}"));
}

#[test]
fn a_hook_with_a_fault_leaves_a_fifo_at_its_log_alone() {
    let project = Project::new();
    project.ok("write --task Export");
    put_fifo(&project, FAULT_LOG);

    run_in_time(&project, "hook claude", "nonsense").exits(0);
    assert!(is_fifo(&project, FAULT_LOG));
}

#[test]
fn a_hook_answers_although_a_hosts_settings_are_a_fifo() {
    let project = Project::new();
    project.ok("write --task Export");
    put_fifo(&project, ".cursor/hooks.json");

    let payload = json!({"hook_event_name": "sessionStart", "cursor_version": "1"});
    run_in_time(&project, "hook claude", &payload.to_string())
        .exits(0)
        .prints("Export");
}

#[test]
fn a_pipe_that_the_user_names_is_read() {
    let project = Project::new();
    project
        .pipe("write --from /dev/stdin", r#"{"task": "From stdin"}"#)
        .exits(0);

    put_fifo(&project, "pipe");
    let pipe = project.path("pipe");
    let writer = std::thread::spawn(move || fs::write(pipe, r#"{"task": "From a pipe"}"#));
    run_in_time(&project, "write --new --from pipe", "").exits(0);
    writer.join().unwrap().unwrap();

    project
        .ok("feature list")
        .prints("From stdin")
        .prints("From a pipe");
}

#[test]
fn settings_that_setup_rewrites_keep_their_owner_and_mode() {
    const SOMEONE_ELSE: u32 = 4321;

    let project = Project::new();
    let settings = project.path(".claude/settings.json");
    project.put(".claude/settings.json", "{\"model\": \"mine\"}\n");
    fs::set_permissions(&settings, fs::Permissions::from_mode(0o640)).unwrap();
    // Only root can give a file away. For anyone else this checks the mode alone.
    let _ = chown(&settings, Some(SOMEONE_ELSE), Some(SOMEONE_ELSE));
    let before = settings.metadata().unwrap();

    for arguments in ["setup claude", "setup claude --remove"] {
        project.ok(arguments).prints("wrote .claude/settings.json");

        let after = settings.metadata().unwrap();
        assert_eq!(after.uid(), before.uid());
        assert_eq!(after.gid(), before.gid());
        assert_eq!(after.mode(), before.mode());
    }
    assert_eq!(project.files(".claude").len(), 1);
}

#[test]
fn a_file_that_setup_creates_has_the_mode_of_any_new_file() {
    let project = Project::new();
    project.put("mine.txt", "");
    project.ok("setup claude");

    let mode = |path: &str| project.path(path).metadata().unwrap().mode();
    assert_eq!(mode(".mcp.json"), mode("mine.txt"));
}
