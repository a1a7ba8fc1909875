//! Hooks, with payloads of each host's shape.

use serde_json::{Value, json};

use crate::dispatch::{code, dispatch};
use crate::support::{Project, Run, VIEW, assert_contains, field_of_each};

pub const ALWAYS_ASK: &str = "hooks.ask_at_stop = 'always'\n";

/// Sends a payload from the session `s1`, unless the fields name another.
fn hook_of(host: &str, project: &Project, event: &str, mut fields: Value) -> Run {
    fields["hook_event_name"] = json!(event);
    fields["cwd"] = json!(project.root);
    if fields.get("session_id").is_none() {
        fields["session_id"] = json!("s1");
    }

    project
        .pipe(&format!("hook {host}"), fields.to_string())
        .exits(0)
        .quietly()
}

pub fn hook(project: &Project, event: &str, fields: Value) -> Run {
    hook_of("claude", project, event, fields)
}

pub fn context(run: Run) -> String {
    let answer = run.json();
    answer["hookSpecificOutput"]["additionalContext"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[track_caller]
fn assert_silent(run: Run) {
    assert_eq!(run.out, "");
}

/// Announces a call of one of Claude Code's file tools.
fn before_tool(project: &Project, name: &str, path: &str) -> Run {
    hook(project, "PreToolUse", tool(name, "file_path", path))
}

fn tool(name: &str, key: &str, value: &str) -> Value {
    json!({"tool_name": name, "tool_input": {key: value}})
}

/// The same fields, from a subagent.
fn by(agent: &str, mut fields: Value) -> Value {
    fields["agent_id"] = json!(agent);
    fields["agent_type"] = json!("coder");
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

    assert!(text.len() < 10_000, "{text}");
    for part in ["Quote the commas", "Phase two", "not orders"] {
        assert_contains(&text, part);
    }

    let is_command = |line: &&str| {
        ["handoff write", "handoff resume", "handoff role"]
            .iter()
            .any(|command| line.contains(command))
    };
    let commands: Vec<_> = text.lines().filter(is_command).collect();
    assert!(!commands.is_empty(), "{text}");
    for command in commands {
        assert_contains(command, "--session-id s1");
    }
}

#[test]
fn after_compaction_a_session_gets_its_own_feature() {
    let project = in_use();
    project.ok("write --task Mine --session-id s1");
    project.ok("write --task Theirs --session-id s2");

    let text = context(hook(&project, "SessionStart", json!({"source": "compact"})));

    assert!(text.starts_with("# Handoff: Mine"), "{text}");
}

#[test]
fn a_stop_records_an_edited_view_once_and_takes_it_as_the_handoff() {
    let project = in_use();
    project.put(".handoff/config.toml", ALWAYS_ASK);
    before_tool(&project, "Write", "src/a.ts");
    project.append("src/a.ts", "More.");
    before_tool(&project, "Write", VIEW);
    project.edit(VIEW, "Quote the commas", "Edited by hand");

    assert_silent(hook(&project, "Stop", json!({})));
    assert_silent(hook(&project, "Stop", json!({})));

    assert_eq!(
        field_of_each(&project.events().into(), "session"),
        ["s0", "s1"]
    );
}

#[test]
fn with_no_trails_the_next_brief_names_the_files_of_a_session_that_left_no_handoff() {
    for ends in [true, false] {
        let project = in_use();
        project.put(".handoff/config.toml", "hooks.trails = false");
        hook(&project, "SessionStart", json!({}));
        before_tool(&project, "Write", "src/a.ts");
        project
            .put("src/a.ts", "Changed.")
            .put("by-shell.txt", "Too.");
        if ends {
            hook(&project, "PreCompact", json!({}));
            hook(&project, "SessionEnd", json!({}));
        }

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

    for event in ["SessionStart", "Stop", "PreCompact", "SessionEnd"] {
        hook(&project, event, json!({}));
    }

    assert_eq!(project.ok("replay").out, before);
}

#[test]
fn a_dispatch_binds_the_agent_that_claims_it_and_no_other() {
    let project = in_use();
    let first = dispatch(&project, "--must-read src/a.ts --must-not-touch src/lib/");
    let second = dispatch(
        &project,
        "--must-read src/a.ts --must-not-touch src/library/",
    );

    // While two dispatches wait, an agent is bound only by its claim. The next gets the other.
    assert_silent(hook(&project, "SubagentStart", by("a1", json!({}))));
    let claim = format!("cd x && handoff --json dispatch claim {first}");
    hook(
        &project,
        "PreToolUse",
        by("a1", tool("Bash", "command", &claim)),
    );
    project.ok(&format!("dispatch claim {first}"));
    hook(&project, "SubagentStart", by("a2", json!({}))).prints(&format!("--scope {second}"));

    let write = tool("Write", "file_path", "src/lib/db.ts");
    let denial = hook(&project, "PreToolUse", by("a1", write.clone()))
        .prints("dispatch amend")
        .json();
    assert_eq!(denial["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(
        project.events().pop().unwrap()["body"]["path"],
        "src/lib/db.ts"
    );

    // The other agent and the parent may write there, and the other has limits of its own.
    assert_silent(hook(&project, "PreToolUse", by("a2", write.clone())));
    assert_silent(hook(&project, "PreToolUse", write));
    let read = tool("Read", "file_path", "src/b.ts");
    hook(&project, "PreToolUse", by("a2", read)).prints("deny");

    let patch = "*** Begin Patch\n*** Update File: a.ts\n*** Move to: lib/a.ts\n*** End Patch\n";
    let call = by("a1", tool("apply_patch", "command", patch));
    hook_of("codex", &project.at("src"), "PreToolUse", call).prints("src/lib/a.ts");

    // An agent that has changed nothing owes no context.
    assert_silent(hook(&project, "SubagentStop", by("a1", json!({}))));
    hook(
        &project,
        "PreToolUse",
        by("a1", tool("Edit", "file_path", "src/a.ts")),
    );
    hook(&project, "SubagentStop", by("a1", json!({})))
        .prints(&format!("handoff role write coder --scope {first}"));
    assert_silent(hook(&project, "SubagentStop", by("a1", json!({}))));
}

#[test]
fn each_host_gets_exactly_its_own_keys() {
    let project = in_use();
    let id = dispatch(&project, "--must-not-touch src/");
    project.ok(&format!("dispatch claim {id} --session-id s1"));
    let keys = |host: &str, event: &str, fields: Value| -> Vec<String> {
        let answer = hook_of(host, &project, event, fields).json();
        answer.as_object().unwrap().keys().cloned().collect()
    };

    let patch = tool("apply_patch", "command", "*** Add File: src/x");
    assert_eq!(keys("codex", "PreToolUse", patch), ["hookSpecificOutput"]);

    let write = tool("write_file", "file_path", "src/x");
    assert_eq!(keys("gemini", "BeforeTool", write), ["decision", "reason"]);

    let write = tool("Write", "path", "src/x");
    assert_eq!(
        keys("cursor", "preToolUse", write),
        ["permission", "agent_message"]
    );

    // Cursor also runs the hooks that are set up for Claude Code.
    let start = json!({"cursor_version": "2"});
    assert_eq!(
        keys("claude", "sessionStart", start),
        ["additional_context"]
    );
}

#[test]
fn an_orchestrator_is_warned_once_past_its_cap() {
    let project = in_use();
    let read = || before_tool(&project, "Read", "big.txt");
    project.put("big.txt", "word ".repeat(40_000));

    // A session counts as an orchestrator only once it has dispatched someone.
    assert_silent(read());
    assert_silent(read());
    dispatch(&project, "--session-id s1");

    read().prints("budget of 80000");
    assert_silent(read());
}

#[test]
fn inside_a_stage_there_is_only_the_guard_and_the_stage() {
    let outside = crate::workflow::started();
    outside.ok("write --task Secret");
    outside.ok("stage start design");
    let inside = outside
        .with_env("HANDOFF_STAGE", "design")
        .with_env("HANDOFF_FEATURE", "F-1");

    assert_silent(hook(&inside, "SessionStart", json!({"source": "startup"})));
    hook(&inside, "SessionStart", json!({"source": "compact"}))
        .prints("You are architect")
        .omits("Secret");

    before_tool(&inside, "Write", "src/app.py").prints("deny");
    assert_silent(before_tool(&outside, "Write", "src/app.py"));

    hook(&inside, "Stop", json!({}))
        .prints("architect.md")
        .omits("handoff write");
    assert_silent(hook(&inside, "Stop", json!({})));
}

#[test]
fn whatever_is_wrong_a_stop_exits_0_and_blocks_nothing() {
    let project = in_use();
    project.put(".handoff/config.toml", ALWAYS_ASK);
    let edit = || {
        before_tool(&project, "Edit", "src/a.ts");
        project.append("src/a.ts", "More.");
    };
    edit();

    for (arguments, stdin) in [
        ("hook claude", ""),
        ("hook claude", "[1"),
        ("hook", "{}"),
        ("hook emacs", "{}"),
        ("--bogus hook claude --more", "{}"),
    ] {
        assert_silent(project.pipe(arguments, stdin).exits(0));
    }

    let lock = std::fs::File::open(project.path(".handoff/log/lock")).unwrap();
    lock.lock().unwrap();
    assert_silent(hook(&project, "Stop", json!({})));
    drop(lock);

    edit();
    project.append(&project.log_file(), "damage\n");
    assert_silent(hook(&project, "Stop", json!({})));

    project.put(".handoff/config.toml", "[oops");
    assert_silent(hook(&project, "Stop", json!({})));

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
    let unused = Project::with_git();
    let disabled = in_use().with_env("HANDOFF_DISABLE", 1);

    for project in [unused, disabled] {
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
            let call = by("a1", tool("Write", "file_path", "x"));
            assert_silent(hook(&project, event, call));
        }
        project.pipe("hook claude", "nonsense").exits(0);

        assert!(project.files("") == before);
    }
}

#[test]
fn a_write_that_failed_is_no_handoff() {
    let project = in_use();
    project.put(".handoff/config.toml", ALWAYS_ASK);
    before_tool(&project, "Write", "src/new.rs");
    project.put("src/new.rs", "New.");

    hook(
        &project,
        "PreToolUse",
        tool("Bash", "command", "handoff write --bogus"),
    );

    hook(&project, "Stop", json!({})).prints("Record a handoff");
}
