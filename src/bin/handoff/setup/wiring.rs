//! What each host gets, and where.

use serde_json::{Value, json};

use super::json::Entry;
use super::mark::with_mark;
use super::part::{Content, Part};
use super::scope::{Scope, Site};
use super::text::Block;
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

const COPILOT_EVENTS: &[&str] = &[
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "Stop",
    "PreCompact",
    "SessionEnd",
];

const HOOK_SECONDS: u64 = 10;
/// Codex allows a hook no longer than this at the end of a session.
const SESSION_END_SECONDS: u64 = 3;

/// What an agent may run unasked: whatever only reads or records. Left out is whatever starts a
/// program, commits, sends, erases, moves the user's files or writes a file of the caller's choosing.
const ALLOWED_COMMANDS: [&str; 37] = [
    "write",
    "resume",
    "role",
    "remember",
    "recall",
    "dispatch claim",
    "dispatch return",
    "stage block",
    "status",
    "drift",
    "import",
    "answer",
    "forget",
    "undo",
    "ready",
    "log",
    "diff",
    "why",
    "show",
    "verify",
    "doctor",
    "instructions",
    "index",
    "journal",
    "progress",
    "dispatch",
    "workflow check",
    "feature list",
    "feature new",
    "feature edit",
    "feature start",
    "feature reopen",
    "stage list",
    "stage prompt",
    "stage start",
    "stage cancel",
    "stage allows",
];

pub fn config() -> Part {
    let starter = STARTER_CONFIG.replace('\r', "");
    Part::new(".handoff/config.toml", Content::Starter(starter))
}

pub fn ignored_views(patterns: Vec<String>) -> Part {
    Part::new(".gitignore", Content::IgnoreBlock(Block::Views, patterns))
}

pub fn of_host(site: &Site, host: Host) -> Vec<Part> {
    let mut parts = match host {
        Host::Claude => claude(site),
        Host::Codex => codex(site),
        Host::Gemini => gemini(site),
        Host::Opencode => opencode(site),
        Host::Pi => pi(site),
        Host::Cursor => cursor(site),
        Host::Copilot => copilot(site),
    };
    parts.push(marked_file(site, host, "skills/handoff/SKILL.md", SKILL));

    // People link their own settings to wherever they keep them.
    for part in &mut parts {
        part.may_lie_outside = site.scope == Scope::User;
    }
    parts
}

fn claude(site: &Site) -> Vec<Part> {
    let host = Host::Claude;
    let allow = |rule: &str| Entry::Element(vec!["permissions", "allow"], rule.into());

    let mut settings = hooks(site, host, CODEX_EVENTS);
    settings.extend(hooks(site, host, ONLY_CLAUDE_EVENTS));
    for command in ALLOWED_COMMANDS {
        settings.push(allow(&format!("Bash(handoff {command} *)")));
        // Without Git Bash, Windows has only this shell. Elsewhere such rules would be clutter.
        if cfg!(windows) {
            settings.push(allow(&format!("PowerShell(handoff {command} *)")));
        }
    }
    settings.push(allow("mcp__handoff"));

    let name = match site.scope {
        Scope::Local => "settings.local.json",
        Scope::Project | Scope::User => "settings.json",
    };
    vec![
        json_file(&site.in_folder_of(host, name), settings),
        json_file(&site.claudes_servers(), vec![mcp_server(server_command())]),
        marked_file(site, host, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn codex(site: &Site) -> Vec<Part> {
    let host = Host::Codex;
    vec![
        json_file(
            &site.in_folder_of(host, "hooks.json"),
            hooks(site, host, CODEX_EVENTS),
        ),
        Part::new(site.in_folder_of(host, "config.toml"), Content::CodexServer),
        // Codex has no slash commands of a project's own, and calls a skill by name instead.
        marked_file(site, host, "skills/handoff-stage/SKILL.md", STAGE_COMMAND),
    ]
}

fn gemini(site: &Site) -> Vec<Part> {
    let host = Host::Gemini;
    let mut server = server_command();
    server["trust"] = true.into();

    let mut settings = hooks(site, host, GEMINI_EVENTS);
    settings.push(mcp_server(server));

    vec![
        json_file(&site.in_folder_of(host, "settings.json"), settings),
        marked_file(
            site,
            host,
            "commands/handoff-stage.toml",
            STAGE_COMMAND_TOML,
        ),
    ]
}

fn opencode(site: &Site) -> Vec<Part> {
    let host = Host::Opencode;
    let mut settings = match site.scope {
        Scope::User => site.in_folder_of(host, "opencode.json"),
        Scope::Project | Scope::Local => "opencode.json".to_owned(),
    };
    if site.root.join(&settings).with_extension("jsonc").exists() {
        // The user keeps the settings in `opencode.jsonc`.
        settings.push('c');
    }
    let server = json!({"type": "local", "command": ["handoff", "mcp"]});

    vec![
        marked_file(site, host, "plugins/handoff.js", OPENCODE_PLUGIN),
        json_file(
            &settings,
            vec![Entry::Member(vec!["mcp", "handoff"], server)],
        ),
        marked_file(site, host, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn pi(site: &Site) -> Vec<Part> {
    let host = Host::Pi;
    let mut server = server_command();
    server["exposure"] = "direct".into();

    vec![
        marked_file(site, host, "extensions/handoff.js", PI_EXTENSION),
        json_file(
            &site.in_folder_of(host, "mcp.json"),
            vec![mcp_server(server)],
        ),
        marked_file(site, host, "prompts/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn cursor(site: &Site) -> Vec<Part> {
    let host = Host::Cursor;
    let mut settings = vec![Entry::Boilerplate("version", 1.into())];
    settings.extend(hooks(site, host, CURSOR_EVENTS));

    // Cursor may start a server in the home folder.
    let server = json!({"command": "handoff", "args": ["mcp", "-C", "${workspaceFolder}"]});

    vec![
        json_file(&site.in_folder_of(host, "hooks.json"), settings),
        json_file(
            &site.in_folder_of(host, "mcp.json"),
            vec![mcp_server(server)],
        ),
        marked_file(site, host, "commands/handoff-stage.md", STAGE_COMMAND),
    ]
}

fn copilot(site: &Site) -> Vec<Part> {
    let host = Host::Copilot;
    let mut settings = vec![Entry::Boilerplate("version", 1.into())];
    settings.extend(hooks(site, host, COPILOT_EVENTS));

    let mut server = server_command();
    server["tools"] = json!(["*"]);
    let servers = match site.scope {
        Scope::User => "mcp-config.json",
        Scope::Project | Scope::Local => "mcp.json",
    };

    vec![
        json_file(&site.in_folder_of(host, "hooks/handoff.json"), settings),
        json_file(&site.in_folder_of(host, servers), vec![mcp_server(server)]),
    ]
}

fn json_file(path: &str, entries: Vec<Entry>) -> Part {
    Part::new(path, Content::Json(entries))
}

/// A file in the host's folder that is wholly ours.
fn marked_file(site: &Site, host: Host, path_in_folder: &str, template: &str) -> Part {
    // `stage run` has no runner for these.
    let runner_flag = match host {
        Host::Cursor | Host::Copilot => String::new(),
        _ => format!(" --runner {}", host.name()),
    };
    let mut text = template.replace('\r', "").replace("{runner}", &runner_flag);

    // A plugin runs the hook itself, and lists its arguments in its source.
    if site.scope == Scope::User {
        let words = format!(r#""hook", "{}""#, host.name());
        text = text.replace(&words, &format!(r#"{words}, "--user""#));
    }

    let path = site.in_folder_of(host, path_in_folder);
    Part::new(path, Content::Marked(with_mark(&text)))
}

fn server_command() -> Value {
    json!({"command": "handoff", "args": ["mcp"]})
}

fn mcp_server(settings: Value) -> Entry {
    Entry::Member(vec!["mcpServers", "handoff"], settings)
}

fn hooks(site: &Site, host: Host, events: &[&'static str]) -> Vec<Entry> {
    events
        .iter()
        .map(|event| Entry::Element(vec!["hooks", event], hook(site, host, event)))
        .collect()
}

fn hook(site: &Site, host: Host, event: &str) -> Value {
    // If the binary is gone, the shell's 127 would block Gemini's every tool call.
    // Two hosts may use Windows PowerShell, which has no `||`.
    let run = format!("handoff hook {}{}", host.name(), site.hook_flag());
    let command = match host {
        Host::Claude | Host::Gemini => format!("{run}; exit 0"),
        _ => format!("{run} || exit 0"),
    };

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

    if host == Host::Copilot {
        let powershell = format!("{run}; exit 0");
        return json!({"type": "command", "bash": command, "powershell": powershell, "timeoutSec": timeout});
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
pub fn still_to_do(site: &Site, host: Host) -> &'static str {
    match host {
        Host::Codex if site.scope == Scope::User => {
            "approve each hook in /hooks; it skips unapproved hooks without a word"
        }
        Host::Claude | Host::Gemini | Host::Pi | Host::Copilot if site.scope == Scope::User => {
            "restart it"
        }
        Host::Claude => {
            "accept the trust dialog once, and start it at the project's top, \
             as it skips these hooks in a subfolder"
        }
        Host::Codex => {
            "trust the project, then approve each hook in /hooks; \
             it skips unapproved hooks without a word"
        }
        Host::Gemini | Host::Copilot => "trust the folder",
        Host::Opencode => "restart it",
        Host::Pi => "trust the project, or give --approve",
        Host::Cursor => {
            "trust the workspace and enable the MCP server; \
             this wiring follows Cursor's docs and is untested"
        }
    }
}
