//! What each host's hooks are told.

use serde_json::{Value, json};

use super::dispatch::NEW_DISPATCH;
use super::recorder::{Transcript, check};
use super::workflow::start_feature;
use crate::hooks::ALWAYS_ASK;
use crate::support::VIEW;

fn tool_call(tool: &str, path: &str) -> Value {
    json!({"tool_name": tool, "tool_input": {"file_path": path}})
}

fn by_subagent(mut fields: Value) -> Value {
    fields["agent_id"] = json!("a1");
    fields["agent_type"] = json!("bug-hunter");
    fields
}

fn start_with_handoff(story: &mut Transcript) {
    story.start_repository();
    story.put(".gitignore", ".claude/\ntasks/\n");
    story.put(".handoff/config.toml", ALWAYS_ASK);
    story.commit("Ignore the views");
    story.prepare(
        "write --feature billing --task 'Export invoices' --next-steps 'Quote the commas' \
         --session-id s0",
    );
}

#[test]
fn sessions() {
    check("hooks-sessions", |story| {
        story.heading("A project with no ledger hears nothing");
        story.hook("claude", "SessionStart", json!({"source": "startup"}));
        start_with_handoff(story);
        story.prepare("role write orchestrator --status in_progress --findings 'Phase two'");

        story.heading("A session that works is asked once for a handoff");
        story.hook("claude", "SessionStart", json!({"source": "startup"}));
        story.hook("claude", "PreToolUse", tool_call("Read", "src/export.py"));
        story.hook("claude", "Stop", json!({}));
        story.hook("claude", "PreToolUse", tool_call("Edit", "src/export.py"));
        story.edit("src/export.py", "return rows", "return list(rows)");
        story.hook("claude", "Stop", json!({}));
        story.hook("claude", "Stop", json!({"stop_hook_active": true}));

        story.heading("It is compacted, and ends with no handoff");
        story.hook("claude", "PreCompact", json!({}));
        story.hook("claude", "SessionStart", json!({"source": "compact"}));
        story.put("src/stream.py", "CHUNK = 100\n");
        story.hook("claude", "SessionEnd", json!({}));

        story.heading("The next session is told, and edits the view in place of a handoff");
        story.hook("claude", "SessionStart", json!({"session_id": "s2"}));
        story.edit(VIEW, "Quote the commas", "Stream the rows");
        story.hook("claude", "Stop", json!({"session_id": "s2"}));
        story.run("log");

        story.heading("Faults never fail a hook");
        story.pipe("hook claude", "[1");
        story.pipe("hook emacs", "{}");
        story.hook("claude", "Notification", json!({}));
        story.run("doctor");
    });
}

#[test]
fn a_session_that_is_cut_off() {
    check("hooks-cut-off", |story| {
        story.start_repository();
        story.put(".handoff/config.toml", "");
        let prompt = "Make the CSV export quote commas. Do not add a dependency.";
        let plan = json!({"todos": [
            {"content": "Quote the fields", "status": "completed"},
            {"content": "Test a name with a comma", "status": "in_progress"},
        ]});
        let failure = json!({
            "tool_name": "Bash",
            "tool_input": {"command": "DB_PASSWORD=swordfish ./migrate"},
            "error": "Exit code 2\nno such table: invoices",
        });

        story.heading("A usage limit ends a session");
        story.hook("claude", "SessionStart", json!({}));
        story.hook("claude", "UserPromptSubmit", json!({"prompt": prompt}));
        story.hook(
            "claude",
            "PostToolUse",
            json!({"tool_name": "TodoWrite", "tool_input": plan}),
        );
        story.hook("claude", "PreToolUse", tool_call("Edit", "src/export.py"));
        story.edit("src/export.py", "return rows", "return quoted(rows)");
        story.hook("claude", "PostToolUseFailure", failure);
        let limit = json!({"error": "rate_limit", "last_assistant_message": "Usage limit reached"});
        story.hook("claude", "StopFailure", limit);

        story.heading("The next one is told");
        story.run("check -- git diff --quiet");
        story.run("check --json -- git diff --check");
        story.append("src/export.py", "# Quoted.\n");
        story.run("resume");
        story.run("resume --json");
        story.run("status");
        story.hook("codex", "SessionStart", json!({"session_id": "s2"}));

        story.heading("It is shared");
        story.run("write --recovered --feature quoting");
        story.run("resume");
        story.run("log");
    });
}

#[test]
fn subagents() {
    check("hooks-subagents", |story| {
        start_with_handoff(story);
        story.put("docs/large.md", &"word ".repeat(40_000));
        story.prepare("index create billing --context-files README.md");
        story.prepare(format!("{NEW_DISPATCH} --session-id s1"));

        story.heading("A subagent is bound to the dispatch that waits for it");
        story.hook("claude", "SubagentStart", by_subagent(json!({})));
        for call in [
            tool_call("Read", "src/money.py"),
            tool_call("Read", "migrations/001.sql"),
            tool_call("Edit", "src/money.py"),
            tool_call("Write", "migrations/002.sql"),
        ] {
            story.hook("claude", "PreToolUse", by_subagent(call));
        }
        story.hook("claude", "SubagentStop", by_subagent(json!({})));
        story.hook("claude", "SubagentStop", by_subagent(json!({})));

        story.heading("The orchestrator is told once that it has read past its budget");
        for _ in 0..3 {
            story.hook("claude", "PreToolUse", tool_call("Read", "docs/large.md"));
        }
        story.run("status");
        story.run("log");
    });
}

#[test]
fn other_hosts() {
    check("hooks-hosts", |story| {
        start_with_handoff(story);
        story.prepare(NEW_DISPATCH);
        let id = story.last_dispatch();
        story.prepare(format!("dispatch claim {id} --session-id s1"));

        story.heading("Codex");
        story.hook("codex", "SessionStart", json!({}));
        for path in ["migrations/002.sql", "src/new.py"] {
            let patch = format!("*** Begin Patch\n*** Add File: {path}\n*** End Patch\n");
            let call = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
            story.hook("codex", "PreToolUse", call);
        }
        story.put("src/new.py", "codex");
        story.hook("codex", "Stop", json!({}));
        story.hook("codex", "SessionEnd", json!({}));

        for [host, start, before_tool, stop] in [
            ["gemini", "SessionStart", "BeforeTool", "AfterAgent"],
            ["cursor", "sessionStart", "preToolUse", "stop"],
            ["opencode", "SessionStart", "PreToolUse", "Stop"],
            ["pi", "SessionStart", "PreToolUse", "Stop"],
        ] {
            story.heading(host);
            story.hook(host, before_tool, tool_call("write", "README.md"));

            let session = json!({"session_id": host});
            let mut write = tool_call("write", "src/new.py");
            write["session_id"] = json!(host);
            story.hook(host, start, session.clone());
            story.hook(host, before_tool, write);
            story.put("src/new.py", host);
            story.hook(host, stop, session);
        }
    });
}

#[test]
fn inside_a_stage() {
    check("hooks-stage", |story| {
        story.start_repository();
        start_feature(story);
        story.prepare("stage start build");
        story.export("HANDOFF_FEATURE", "F-1");
        story.export("HANDOFF_STAGE", "build");

        story.hook("claude", "SessionStart", json!({"source": "startup"}));
        story.hook("claude", "SessionStart", json!({"source": "compact"}));
        story.hook("claude", "PreToolUse", tool_call("Edit", "src/export.py"));
        story.hook(
            "claude",
            "PreToolUse",
            tool_call("Write", "work/F-1/review.json"),
        );
        story.hook("claude", "PreToolUse", tool_call("Write", ".git/config"));
        story.hook("claude", "Stop", json!({}));
        story.hook("claude", "Stop", json!({}));
    });
}
