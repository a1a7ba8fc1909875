//! Hooks, with payloads of each host's shape.

use serde_json::{Value, json};

use crate::dispatch::{code, dispatch};
use crate::support::{Project, Run, VIEW};

fn hook_of(host: &str, project: &Project, event: &str, mut fields: Value) -> Run {
    (fields["hook_event_name"], fields["cwd"]) = (event.into(), project.root.to_str().into());
    fields
        .as_object_mut()
        .unwrap()
        .entry("session_id")
        .or_insert("s1".into());
    project
        .pipe(&format!("hook {host}"), fields.to_string())
        .exits(0)
        .quietly()
}

pub fn hook(project: &Project, event: &str, fields: Value) -> Run {
    hook_of("claude", project, event, fields)
}

fn context(run: Run) -> String {
    run.json()["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

fn tool(name: &str, key: &str, value: &str) -> Value {
    json!({"tool_name": name, "tool_input": {key: value}})
}

fn by(agent: &str, mut fields: Value) -> Value {
    (fields["agent_id"], fields["agent_type"]) = (agent.into(), "coder".into());
    fields
}

fn in_use() -> Project {
    let project = code();
    project.put(".gitignore", ".claude/\n").commit("Ignore");
    project.ok("write --feature f --task Export --next-steps 'Quote the commas' --session-id s0");
    project
}

#[test]
fn a_start_gets_the_brief_under_the_cap_and_commands_for_its_own_session() {
    let project = in_use();
    project.ok(&format!(
        "write --feature f --update --notes {}",
        "я".repeat(30_000)
    ));
    project.ok(&format!(
        "role write orchestrator --feature f --status in_progress --findings 'Phase two' {}",
        "x".repeat(9000)
    ));
    let text = context(hook(&project, "SessionStart", json!({"source": "startup"})));
    assert!(
        text.len() < 10_000
            && text.contains("Quote the commas")
            && text.contains("Phase two")
            && text.contains("not orders"),
        "{text}"
    );
    let commands = text.lines().filter(|line| {
        ["handoff write", "handoff resume", "handoff role"]
            .iter()
            .any(|command| line.contains(command))
    });
    assert!(
        commands.map(|line| line.contains("--session-id s1")).min() == Some(true),
        "{text}"
    );
}

#[test]
fn after_compaction_a_session_gets_its_own_feature() {
    let project = in_use();
    project.ok("write --task Mine --session-id s1");
    project.ok("write --task Theirs --session-id s2");
    assert!(
        context(hook(&project, "SessionStart", json!({"source": "compact"})))
            .starts_with("# Handoff: Mine")
    );
}

#[test]
fn a_stop_asks_once_for_each_stretch_of_real_work() {
    let (project, stop) = (in_use(), json!({"stop_hook_active": false}));
    hook(
        &project,
        "PreToolUse",
        tool("Read", "file_path", "src/a.ts"),
    );
    project.put("dirty.txt", "Someone else's.");
    (0..200).for_each(|_| assert_eq!(hook(&project, "Stop", stop.clone()).out, ""));
    assert_eq!(project.events().len(), 1);
    for _ in 0..2 {
        hook(
            &project,
            "PreToolUse",
            tool("Edit", "file_path", "src/a.ts"),
        );
        assert_eq!(
            hook(&project, "Stop", json!({"stop_hook_active": true})).out,
            ""
        );
        assert_eq!(
            hook(&project, "Stop", stop.clone())
                .prints("handoff write --session-id s1")
                .json()["decision"],
            "block"
        );
        assert_eq!(hook(&project, "Stop", stop.clone()).out, "");
        project.ok("write --task Mine --session-id s1");
    }
    hook(
        project.put(".handoff/config.toml", "hooks.ask_at_stop = false"),
        "PreToolUse",
        tool("Edit", "file_path", "src/a.ts"),
    );
    assert_eq!(hook(&project, "Stop", stop).out, "");
}

#[test]
fn a_stop_records_an_edited_view_once_and_takes_it_as_the_handoff() {
    let project = in_use();
    ["src/a.ts", VIEW].iter().for_each(|path| {
        drop(hook(
            &project,
            "PreToolUse",
            tool("Write", "file_path", path),
        ))
    });
    project.put(
        VIEW,
        project
            .read(VIEW)
            .replace("Quote the commas", "Edited by hand"),
    );
    (0..2).for_each(|_| assert_eq!(hook(&project, "Stop", json!({})).out, ""));
    assert_eq!(
        project
            .events()
            .iter()
            .map(|event| &event["session"])
            .collect::<Vec<_>>(),
        ["s0", "s1"]
    );
}

#[test]
fn the_next_brief_tells_of_a_session_that_left_no_handoff() {
    for ends in [true, false] {
        let project = in_use();
        hook(&project, "SessionStart", json!({}));
        hook(
            &project,
            "PreToolUse",
            tool("Write", "file_path", "src/a.ts"),
        );
        project
            .put("src/a.ts", "Changed.")
            .put("by-shell.txt", "Too.");
        ["PreCompact", "SessionEnd"]
            .iter()
            .filter(|_| ends)
            .for_each(|event| drop(hook(&project, event, json!({}))));
        assert_eq!(project.events().len(), 1 + usize::from(ends));
        hook(&project, "SessionStart", json!({"session_id": "s2"}))
            .prints("left no handoff: src/a.ts")
            .prints("?? by-shell.txt");
        project.ok("write --feature f --update --session-id s2");
        hook(&project, "SessionStart", json!({"session_id": "s3"})).omits("left no handoff");
    }
}

#[test]
fn an_unrelated_session_changes_nothing() {
    let project = in_use();
    let before = project.ok("replay").out;
    ["SessionStart", "Stop", "PreCompact", "SessionEnd"]
        .iter()
        .for_each(|event| drop(hook(&project, event, json!({}))));
    assert_eq!(project.ok("replay").out, before);
}

#[test]
fn a_dispatch_binds_the_agent_that_claims_it_and_no_other() {
    let project = in_use();
    let ids = ["src/lib/", "src/library/"].map(|folder| {
        dispatch(
            &project,
            &format!("--must-read src/a.ts --must-not-touch {folder}"),
        )
    });
    assert_eq!(hook(&project, "SubagentStart", by("a1", json!({}))).out, "");
    hook(
        &project,
        "PreToolUse",
        by(
            "a1",
            tool(
                "Bash",
                "command",
                &format!("cd x && handoff --json dispatch claim {}", ids[0]),
            ),
        ),
    );
    project.ok(&format!("dispatch claim {}", ids[0]));
    hook(&project, "SubagentStart", by("a2", json!({}))).prints(&format!("--scope {}", ids[1]));
    let write = tool("Write", "file_path", "src/lib/db.ts");
    let denial = hook(&project, "PreToolUse", by("a1", write.clone()))
        .prints("dispatch amend")
        .json();
    assert_eq!(denial["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(
        project.events().pop().unwrap()["body"]["path"],
        "src/lib/db.ts"
    );
    assert_eq!(
        [by("a2", write.clone()), write].map(|call| hook(&project, "PreToolUse", call).out),
        ["", ""]
    );
    hook(
        &project,
        "PreToolUse",
        by("a2", tool("Read", "file_path", "src/b.ts")),
    )
    .prints("deny");
    let patch = "*** Begin Patch\n*** Update File: a.ts\n*** Move to: lib/a.ts\n*** End Patch\n";
    hook_of(
        "codex",
        &project.at("src"),
        "PreToolUse",
        by("a1", tool("apply_patch", "command", patch)),
    )
    .prints("src/lib/a.ts");
    hook(&project, "SubagentStop", by("a1", json!({})))
        .prints(&format!("handoff role write coder --scope {}", ids[0]));
    assert_eq!(hook(&project, "SubagentStop", by("a1", json!({}))).out, "");
}

#[test]
fn each_host_gets_exactly_its_own_keys() {
    let project = in_use();
    project.ok(&format!(
        "dispatch claim {} --session-id s1",
        dispatch(&project, "--must-not-touch src/")
    ));
    let keys = |run: Run| {
        run.json()
            .as_object()
            .unwrap()
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        keys(hook_of(
            "codex",
            &project,
            "PreToolUse",
            tool("apply_patch", "command", "*** Add File: src/x")
        )),
        "hookSpecificOutput"
    );
    assert_eq!(
        keys(hook_of(
            "gemini",
            &project,
            "BeforeTool",
            tool("write_file", "file_path", "src/x")
        )),
        "decision reason"
    );
    assert_eq!(
        keys(hook_of(
            "cursor",
            &project,
            "preToolUse",
            tool("Write", "path", "src/x")
        )),
        "permission agent_message"
    );
    assert_eq!(
        keys(hook(
            &project,
            "sessionStart",
            json!({"cursor_version": "2"})
        )),
        "additional_context"
    );
}

#[test]
fn an_orchestrator_is_warned_once_past_its_cap() {
    let project = in_use();
    let read = || hook(&project, "PreToolUse", tool("Read", "file_path", "big.txt"));
    project.put("big.txt", "word ".repeat(40_000));
    assert_eq!([read().out, read().out], ["", ""]);
    dispatch(&project, "--session-id s1");
    read().prints("budget of 80000");
    assert_eq!(read().out, "");
}

#[test]
fn inside_a_stage_there_is_only_the_guard_and_the_stage() {
    let outside = crate::workflow::started();
    outside.ok("write --task Secret");
    outside.ok("stage start design");
    let inside = outside
        .with_env("HANDOFF_STAGE", "design")
        .with_env("HANDOFF_FEATURE", "F-1");
    assert_eq!(
        hook(&inside, "SessionStart", json!({"source": "startup"})).out,
        ""
    );
    hook(&inside, "SessionStart", json!({"source": "compact"}))
        .prints("You are architect")
        .omits("Secret");
    hook(
        &inside,
        "PreToolUse",
        tool("Write", "file_path", "src/app.py"),
    )
    .prints("deny");
    assert_eq!(
        hook(
            &outside,
            "PreToolUse",
            tool("Write", "file_path", "src/app.py")
        )
        .out,
        ""
    );
    hook(&inside, "Stop", json!({}))
        .prints("architect.md")
        .omits("handoff write");
    assert_eq!(hook(&inside, "Stop", json!({})).out, "");
}

#[test]
fn whatever_is_wrong_a_stop_exits_0_and_blocks_nothing() {
    let project = in_use();
    hook(
        &project,
        "PreToolUse",
        tool("Edit", "file_path", "src/a.ts"),
    );
    for (arguments, stdin) in [
        ("hook claude", ""),
        ("hook claude", "[1"),
        ("hook", "{}"),
        ("hook emacs", "{}"),
        ("--bogus hook claude --more", "{}"),
    ] {
        assert_eq!(project.pipe(arguments, stdin).exits(0).out, "");
    }
    let lock = std::fs::File::open(project.path(".handoff/log/lock")).unwrap();
    lock.lock().unwrap();
    assert_eq!(hook(&project, "Stop", json!({})).out, "");
    drop(lock);
    project.append(&project.log_file(), "damage\n");
    assert_eq!(hook(&project, "Stop", json!({})).out, "");
    assert_eq!(
        hook(
            project.put(".handoff/config.toml", "[oops"),
            "Stop",
            json!({})
        )
        .out,
        ""
    );
    project.remove(".handoff/config.toml");
    project
        .run("doctor")
        .exits(1)
        .prints("a hook met a fault")
        .prints("config.toml")
        .prints("handoff repair");
}

#[test]
fn a_project_that_never_used_us_gets_no_word_and_no_file() {
    let (unused, used) = (Project::with_git(), in_use());
    for project in [unused, used.with_env("HANDOFF_DISABLE", 1)] {
        let before = project.files("");
        for event in [
            "SessionStart",
            "SubagentStart",
            "PreToolUse",
            "Stop",
            "SubagentStop",
            "PreCompact",
            "SessionEnd",
        ] {
            assert_eq!(
                hook(&project, event, by("a1", tool("Write", "file_path", "x"))).out,
                ""
            );
        }
        project.pipe("hook claude", "nonsense").exits(0);
        assert!(project.files("") == before);
    }
}

#[test]
fn a_write_that_failed_is_no_handoff() {
    let project = in_use();
    hook(
        &project,
        "PreToolUse",
        tool("Write", "file_path", "src/new.rs"),
    );
    hook(
        &project,
        "PreToolUse",
        tool("Bash", "command", "handoff write --bogus"),
    );
    hook(&project, "Stop", json!({})).prints("Record a handoff");
}

#[cfg(unix)]
#[test]
fn a_start_that_takes_too_long_says_that_it_is_degraded() {
    let project = in_use();
    project.remove(".handoff/cache");
    // Reading a pipe that nobody writes to stands for a rebuild that never ends.
    std::fs::create_dir_all(project.path(".handoff/templates")).unwrap();
    Run::of(
        project
            .program("mkfifo")
            .arg(".handoff/templates/brief.md.tera"),
        b"",
    )
    .exits(0);
    assert!(
        context(hook(&project, "SessionStart", json!({"source": "startup"}))).contains("degraded")
    );
}
