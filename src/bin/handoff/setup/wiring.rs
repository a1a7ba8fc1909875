//! What each host gets, and where.

use std::path::Path;

use serde_json::{Value, json};

use super::json::Entry;
use super::mark::with_mark;
use super::part::{Content, Part};
use crate::host::Host;

const STARTER_CONFIG: &str = include_str!("files/config.toml");
const SKILL: &str = include_str!("files/skill.md");
const STAGE_COMMAND: &str = include_str!("files/stage-command.md");
const STAGE_COMMAND_TOML: &str = include_str!("files/stage-command.toml");
const OPENCODE_PLUGIN: &str = include_str!("files/opencode.js");
const PI_EXTENSION: &str = include_str!("files/pi.js");

/// Claude Code has these too.
const CODEX_EVENTS: &[&str] = &[
    "SessionStart",
    "SubagentStart",
    "PreToolUse",
    "Stop",
    "SubagentStop",
    "PreCompact",
    "SessionEnd",
    "UserPromptSubmit",
    "PostToolUse",
];
const ONLY_CLAUDE_EVENTS: &[&str] = &["PostToolUseFailure", "StopFailure", "PostCompact"];
const GEMINI_EVENTS: &[&str] = &[
    "SessionStart",
    "BeforeTool",
    "AfterAgent",
    "SessionEnd",
    "BeforeAgent",
    "AfterTool",
];
const CURSOR_EVENTS: &[&str] = &[
    "sessionStart",
    "preToolUse",
    "stop",
    "preCompact",
    "sessionEnd",
];

const HOOK_SECONDS: u64 = 10;
/// Codex allows a hook no longer than this at the end of a session.
const SESSION_END_SECONDS: u64 = 3;

/// What an agent may run unasked. `check` and `stage run` start any program, and `sync` publishes, so they are
/// not among them.
const ALLOWED_COMMANDS: [&str; 8] = [
    "write",
    "resume",
    "role",
    "remember",
    "recall",
    "dispatch claim",
    "dispatch return",
    "stage block",
];

/// The parts that all hosts share.
pub fn common(untracked_views: Vec<String>) -> [Part; 2] {
    let config = STARTER_CONFIG.replace('\r', "");
    [
        Part::new(".handoff/config.toml", Content::Starter(config)),
        Part::new(".gitignore", Content::IgnoreBlock(untracked_views)),
    ]
}

pub fn of_host(root: &Path, host: Host) -> Vec<Part> {
    let mut parts = match host {
        Host::Claude => claude(),
        Host::Codex => codex(),
        Host::Gemini => gemini(),
        Host::Opencode => opencode(root),
        Host::Pi => pi(),
        Host::Cursor => cursor(),
    };
    parts.push(marked_file(host, "skills/handoff/SKILL.md", SKILL));
    parts
}

fn claude() -> Vec<Part> {
    let allow = |rule: &str| Entry::Element(vec!["permissions", "allow"], rule.into());

    let mut settings = hooks(Host::Claude, CODEX_EVENTS);
    settings.extend(hooks(Host::Claude, ONLY_CLAUDE_EVENTS));
    for command in ALLOWED_COMMANDS {
        settings.push(allow(&format!("Bash(handoff {command} *)")));
    }
    settings.push(allow("mcp__handoff"));

    vec![
        json_file(".claude/settings.json", settings),
        json_file(".mcp.json", vec![mcp_server(server_command())]),
        marked_file(Host::Claude, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn codex() -> Vec<Part> {
    vec![
        json_file(".codex/hooks.json", hooks(Host::Codex, CODEX_EVENTS)),
        Part::new(".codex/config.toml", Content::CodexServer),
        // Codex has no slash commands of a project's own, and calls a skill by name instead.
        marked_file(Host::Codex, "skills/handoff-stage/SKILL.md", STAGE_COMMAND),
    ]
}

fn gemini() -> Vec<Part> {
    let mut server = server_command();
    server["trust"] = true.into();

    let mut settings = hooks(Host::Gemini, GEMINI_EVENTS);
    settings.push(mcp_server(server));

    vec![
        json_file(".gemini/settings.json", settings),
        marked_file(
            Host::Gemini,
            "commands/handoff-stage.toml",
            STAGE_COMMAND_TOML,
        ),
    ]
}

fn opencode(root: &Path) -> Vec<Part> {
    let settings = if root.join("opencode.jsonc").exists() {
        "opencode.jsonc"
    } else {
        "opencode.json"
    };
    let server = json!({"type": "local", "command": ["handoff", "mcp"]});

    vec![
        marked_file(Host::Opencode, "plugins/handoff.js", OPENCODE_PLUGIN),
        json_file(
            settings,
            vec![Entry::Member(vec!["mcp", "handoff"], server)],
        ),
        marked_file(Host::Opencode, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn pi() -> Vec<Part> {
    let mut server = server_command();
    server["exposure"] = "direct".into();

    vec![
        marked_file(Host::Pi, "extensions/handoff.js", PI_EXTENSION),
        json_file(".pi/mcp.json", vec![mcp_server(server)]),
        marked_file(Host::Pi, "prompts/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn cursor() -> Vec<Part> {
    let mut settings = vec![Entry::Boilerplate("version", 1.into())];
    settings.extend(hooks(Host::Cursor, CURSOR_EVENTS));

    vec![
        json_file(".cursor/hooks.json", settings),
        json_file(".cursor/mcp.json", vec![mcp_server(server_command())]),
        marked_file(Host::Cursor, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn json_file(path: &str, entries: Vec<Entry>) -> Part {
    Part::new(path, Content::Json(entries))
}

/// A file in the host's folder that is wholly ours.
fn marked_file(host: Host, path_in_folder: &str, template: &str) -> Part {
    // `stage run` has no runner for Cursor.
    let runner_flag = match host {
        Host::Cursor => String::new(),
        _ => format!(" --runner {}", host.name()),
    };
    let text = template.replace('\r', "").replace("{runner}", &runner_flag);

    let path = format!("{}/{path_in_folder}", host.folder());
    Part::new(path, Content::Marked(with_mark(&text)))
}

fn server_command() -> Value {
    json!({"command": "handoff", "args": ["mcp"]})
}

fn mcp_server(settings: Value) -> Entry {
    Entry::Member(vec!["mcpServers", "handoff"], settings)
}

fn hooks(host: Host, events: &[&'static str]) -> Vec<Entry> {
    events
        .iter()
        .map(|event| Entry::Element(vec!["hooks", event], hook(host, event)))
        .collect()
}

fn hook(host: Host, event: &str) -> Value {
    // If the binary is gone, the shell's 127 would block Gemini's every tool call.
    let command = format!("handoff hook {} || exit 0", host.name());

    let seconds = if event.eq_ignore_ascii_case("SessionEnd") {
        SESSION_END_SECONDS
    } else {
        HOOK_SECONDS
    };
    let timeout = match host {
        // Gemini counts in milliseconds.
        Host::Gemini => seconds * 1000,
        _ => seconds,
    };

    if host == Host::Cursor {
        return json!({"command": command, "timeout": timeout});
    }

    let handlers = json!([{"type": "command", "command": command, "timeout": timeout}]);
    match tools_with_results(host, event) {
        Some(matcher) => json!({"matcher": matcher, "hooks": handlers}),
        None => json!({"hooks": handlers}),
    }
}

/// Only commands and to-do lists have results that a trail keeps, so no other call pays for a hook.
fn tools_with_results(host: Host, event: &str) -> Option<&'static str> {
    match (host, event) {
        (Host::Claude, "PostToolUse") => Some("Bash|PowerShell|TaskCreate|TaskUpdate|TodoWrite"),
        (Host::Claude, "PostToolUseFailure") => Some("Bash|PowerShell"),
        (Host::Codex, "PostToolUse") => Some("Bash|update_plan"),
        (Host::Gemini, "AfterTool") => Some("run_shell_command|write_todos"),
        _ => None,
    }
}

/// What only the user can do.
pub fn still_to_do(host: Host) -> &'static str {
    match host {
        Host::Claude => {
            "accept the trust dialog once, and start it at the project's top, \
             as it skips these hooks in a subfolder"
        }
        Host::Codex => {
            "trust the project, then approve each hook in /hooks; \
             it skips unapproved hooks without a word"
        }
        Host::Gemini => "trust the folder",
        Host::Opencode => "restart it",
        Host::Pi => "trust the project, or give --approve",
        Host::Cursor => {
            "trust the workspace and enable the MCP server; \
             this wiring follows Cursor's docs and is untested"
        }
    }
}
