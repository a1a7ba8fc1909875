//! What each host gets, and where.

use std::path::Path;

use serde_json::json;

use super::json::Entry;
use crate::host::Host;

/// Opens the mark in every file that is wholly ours. The hash after it shows whether the file has been edited.
const MARK: &str = "Written by `handoff setup`, and yours once you edit it: ";
const HOOK_SECONDS: u64 = 10;
/// Codex allows no more at the end of a session.
const END_SECONDS: u64 = 3;
/// What an agent may run unasked. `stage run` starts any program, and `sync` publishes, so they are not among them.
const ALLOWED: [&str; 8] = [
    "write",
    "resume",
    "role",
    "remember",
    "recall",
    "dispatch claim",
    "dispatch return",
    "stage block",
];

pub enum Content {
    Json(Vec<Entry>),
    CodexServer,
    IgnoreBlock(Vec<String>),
    Whole(String),
    /// Written once, and the project's own once it is edited.
    Starter(String),
}

pub struct Part {
    pub path: String,
    pub content: Content,
}

fn part(path: impl Into<String>, content: Content) -> Part {
    Part {
        path: path.into(),
        content,
    }
}

fn whole(path: String, text: &str, host: Host) -> Part {
    let runner = if host == Host::Cursor {
        String::new()
    } else {
        format!(" --runner {}", host.name())
    };
    let text = text.replace('\r', "").replace("{runner}", &runner);
    part(
        path,
        Content::Whole(text.replace(
            "{mark}",
            &format!("{MARK}{}", fingerprint(&text.replace("{mark}", ""))),
        )),
    )
}

fn fingerprint(text: &str) -> String {
    blake3::hash(text.replace('\r', "").as_bytes()).to_hex()[..12].to_owned()
}

/// Whether this or an earlier release wrote the file just as it is.
pub fn is_unedited(text: &str) -> bool {
    let parts = text
        .split_once(MARK)
        .and_then(|(before, rest)| Some((before, rest.split_at_checked(12)?)));
    parts.is_some_and(|(before, (mark, after))| fingerprint(&[before, after].concat()) == mark)
}

pub fn common(untracked_views: Vec<String>) -> [Part; 2] {
    [
        part(
            ".handoff/config.toml",
            Content::Starter(include_str!("files/config.toml").replace('\r', "")),
        ),
        part(".gitignore", Content::IgnoreBlock(untracked_views)),
    ]
}

fn hooks(host: Host, events: &[&'static str]) -> Vec<Entry> {
    // If the binary is gone, the shell's 127 would block Gemini's every tool call.
    let command = format!("handoff hook {} || exit 0", host.name());
    let entry = |event: &&'static str| {
        let seconds = if event.eq_ignore_ascii_case("SessionEnd") {
            END_SECONDS
        } else {
            HOOK_SECONDS
        };
        let hook = match host {
            Host::Cursor => json!({"command": command, "timeout": seconds}),
            _ => {
                json!({"hooks": [{"type": "command", "command": command, "timeout": seconds * if host == Host::Gemini { 1000 } else { 1 }}]})
            }
        };
        Entry::Element(vec!["hooks", event], hook)
    };
    events.iter().map(entry).collect()
}

pub fn of_host(root: &Path, host: Host) -> Vec<Part> {
    const EVENTS: [&str; 7] = [
        "SessionStart",
        "SubagentStart",
        "PreToolUse",
        "Stop",
        "SubagentStop",
        "PreCompact",
        "SessionEnd",
    ];
    let server = |extra: Option<(&str, serde_json::Value)>| {
        let mut server = json!({"command": "handoff", "args": ["mcp"]});
        extra
            .into_iter()
            .for_each(|(key, value)| server[key] = value);
        vec![Entry::Member(vec!["mcpServers", "handoff"], server)]
    };
    let at = |path: &str| format!(".{}/{path}", host.name());
    let command = |path: &str| whole(at(path), include_str!("files/stage-command.md"), host);
    let mut parts = match host {
        Host::Claude => {
            let rules = ALLOWED
                .iter()
                .map(|command| format!("Bash(handoff {command} *)"))
                .chain(["mcp__handoff".to_owned()]);
            let allowed =
                rules.map(|rule| Entry::Element(vec!["permissions", "allow"], rule.into()));
            vec![
                part(
                    at("settings.json"),
                    Content::Json(hooks(host, &EVENTS).into_iter().chain(allowed).collect()),
                ),
                part(".mcp.json", Content::Json(server(None))),
                command("commands/handoff-stage.md"),
            ]
        }
        // Codex has no slash commands of a project's own, and calls a skill by name instead.
        Host::Codex => vec![
            part(at("hooks.json"), Content::Json(hooks(host, &EVENTS))),
            part(at("config.toml"), Content::CodexServer),
            command("skills/handoff-stage/SKILL.md"),
        ],
        Host::Gemini => {
            let hooks = hooks(
                host,
                &["SessionStart", "BeforeTool", "AfterAgent", "SessionEnd"],
            );
            vec![
                part(
                    at("settings.json"),
                    Content::Json(
                        hooks
                            .into_iter()
                            .chain(server(Some(("trust", true.into()))))
                            .collect(),
                    ),
                ),
                whole(
                    at("commands/handoff-stage.toml"),
                    include_str!("files/stage-command.toml"),
                    host,
                ),
            ]
        }
        Host::Opencode => vec![
            whole(
                at("plugins/handoff.js"),
                include_str!("files/opencode.js"),
                host,
            ),
            part(
                if root.join("opencode.jsonc").exists() {
                    "opencode.jsonc"
                } else {
                    "opencode.json"
                },
                Content::Json(vec![Entry::Member(
                    vec!["mcp", "handoff"],
                    json!({"type": "local", "command": ["handoff", "mcp"]}),
                )]),
            ),
            command("commands/handoff-stage.md"),
        ],
        Host::Pi => vec![
            whole(
                at("extensions/handoff.js"),
                include_str!("files/pi.js"),
                host,
            ),
            part(
                at("mcp.json"),
                Content::Json(server(Some(("exposure", "direct".into())))),
            ),
            command("prompts/handoff-stage.md"),
        ],
        Host::Cursor => {
            let hooks = hooks(
                host,
                &[
                    "sessionStart",
                    "preToolUse",
                    "stop",
                    "preCompact",
                    "sessionEnd",
                ],
            );
            vec![
                part(
                    at("hooks.json"),
                    Content::Json(
                        [Entry::Frame("version", 1.into())]
                            .into_iter()
                            .chain(hooks)
                            .collect(),
                    ),
                ),
                part(at("mcp.json"), Content::Json(server(None))),
                command("commands/handoff-stage.md"),
            ]
        }
    };
    parts.push(whole(
        at("skills/handoff/SKILL.md"),
        include_str!("files/skill.md"),
        host,
    ));
    parts
}

/// What only the user can do.
pub fn still_to_do(host: Host) -> &'static str {
    match host {
        Host::Claude => {
            "accept the trust dialog once, and start it at the project's top, as it skips these hooks in a subfolder"
        }
        Host::Codex => {
            "trust the project, then approve each hook in /hooks; it skips unapproved hooks without a word"
        }
        Host::Gemini => "trust the folder",
        Host::Opencode => "restart it",
        Host::Pi => "trust the project, or give --approve",
        Host::Cursor => {
            "trust the workspace and enable the MCP server; this wiring follows Cursor's docs and is untested"
        }
    }
}
