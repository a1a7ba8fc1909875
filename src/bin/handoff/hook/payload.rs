//! Reads each host's payload. Our plugins for OpenCode and Pi send Claude Code's shape.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use handoff_ledger::{HookAgent, Moment, ToolCall, ToolResult};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::patch::patched_paths;
use crate::host::Host;
use crate::mcp::Caller;

/// What the hosts' file tools call the file that they work on.
const PATH_KEYS: &[&str] = &[
    "file_path",
    "filePath",
    "notebook_path",
    "absolute_path",
    "target_file",
    "path",
];

/// How Claude Code names our MCP tools, when `setup` has added them and when the plugin has.
const CLAUDE_PREFIXES: [&str; 2] = ["mcp__handoff__", "mcp__plugin_handoff_handoff__"];

/// A JSON object whose values are parsed only when they are wanted, since the whole content of a
/// file may be among them.
struct Fields<'a>(HashMap<String, &'a RawValue>);

impl<'a> Fields<'a> {
    fn parse(text: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(Self)
    }

    fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn object(&self, key: &str) -> Option<Self> {
        Self::parse(self.0.get(key)?.get()).ok()
    }

    /// The value of the first key that holds a `T`. Hosts have different names for one thing.
    fn get<T: DeserializeOwned>(&self, keys: &[&str]) -> Option<T> {
        keys.iter()
            .filter_map(|key| self.0.get(*key))
            .find_map(|value| serde_json::from_str(value.get()).ok())
    }

    /// The value as JSON; empty if there is none.
    fn json(&self, key: &str) -> String {
        self.0
            .get(key)
            .map(|it| it.get().to_owned())
            .unwrap_or_default()
    }

    /// As [`Self::get`], where an empty string counts as none.
    fn text(&self, keys: &[&str]) -> Option<String> {
        self.get(keys).filter(|text: &String| !text.is_empty())
    }
}

pub struct Payload {
    /// The host that sent it, which need not be the one whose hook was run.
    pub host: Host,
    /// The host's name for the event.
    pub event: String,
    /// None for an event that is none of our business.
    pub moment: Option<Moment>,
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub agent: HookAgent,
    /// The arguments, if it announces a call of one of our MCP tools.
    mcp_input: Option<Value>,
}

impl Payload {
    pub fn parse(named_host: Host, text: &str) -> serde_json::Result<Self> {
        // A Windows shell puts a byte order mark before what it pipes.
        let fields = Fields::parse(text.trim_start_matches('\u{feff}'))?;
        let event = fields.text(&["hook_event_name"]).unwrap_or_default();
        let agent = agent(&fields);

        let host = sender(named_host, &fields);

        Ok(Self {
            host,
            moment: moment(host, &event, &agent, &fields),
            mcp_input: mcp_input(&event, &fields),
            event,
            session: fields.text(&["session_id", "conversation_id"]),
            cwd: working_dir(&fields),
            agent,
        })
    }

    /// The arguments of a call of our MCP server, with the session and the worktree that it is made
    /// in. The server outlives both, and only Claude Code lets a hook tell it.
    pub fn input_with_its_caller(&self, root: &Path) -> Option<Value> {
        if self.host != Host::Claude {
            return None;
        }
        let mut input = self.mcp_input.clone().filter(Value::is_object)?;

        let caller = Caller {
            session: self.session.clone()?,
            dir: root.to_owned(),
        };
        input[Caller::ARGUMENT] = serde_json::to_value(caller).ok()?;
        Some(input)
    }
}

/// Cursor and Copilot also run the hooks that were set up for Claude Code.
fn sender(named_host: Host, fields: &Fields) -> Host {
    if fields.has("cursor_version") {
        return Host::Cursor;
    }

    // The variable alone may be inherited, by a Claude Code that Copilot's agent has started.
    let is_copilots = fields.has("timestamp") && std::env::var_os("COPILOT_CLI").is_some();
    if named_host == Host::Claude && is_copilots {
        return Host::Copilot;
    }
    named_host
}

fn mcp_input(event: &str, fields: &Fields) -> Option<Value> {
    let tool = fields.text(&["tool_name"])?;
    let is_ours = CLAUDE_PREFIXES.iter().any(|it| tool.starts_with(it));
    if event != "PreToolUse" || !is_ours {
        return None;
    }
    fields.get(&["tool_input"])
}

fn agent(fields: &Fields) -> HookAgent {
    let mut agent = HookAgent::default();
    agent.id = fields.text(&["agent_id", "subagent_id"]);

    agent.transcript = fields.text(&["transcript_path"]).map(PathBuf::from);
    agent.answer = fields.text(&["last_assistant_message", "prompt_response"]);
    agent.is_read_only = fields.text(&["permission_mode"]).as_deref() == Some("plan");
    // Only our plugins for OpenCode and Pi send this key.
    agent.is_headless = fields.get(&["headless"]) == Some(true);

    // Only a subagent has an id, and only a subagent's type is a role.
    if agent.id.is_some() {
        agent.role = fields.text(&["agent_type", "subagent_type"]);
    }
    agent
}

fn working_dir(fields: &Fields) -> Option<PathBuf> {
    if let Some(cwd) = fields.text(&["cwd"]) {
        return Some(cwd.into());
    }

    let roots: Vec<PathBuf> = fields.get(&["workspace_roots"])?;
    roots.into_iter().next()
}

fn moment(host: Host, event: &str, agent: &HookAgent, fields: &Fields) -> Option<Moment> {
    match event.to_lowercase().as_str() {
        "sessionstart" => match fields.text(&["source"]).as_deref() {
            Some("compact") => Some(Moment::Compacted),
            Some("resume") => Some(Moment::Resumed),
            Some("clear") => Some(Moment::Cleared),
            _ => Some(Moment::Start),
        },
        // The summariser that compacts a conversation is a subagent with no type.
        "subagentstart" | "subagentstop" if agent.role.is_none() => None,
        "subagentstart" => Some(Moment::Start),
        "pretooluse" | "beforetool" => tool_call(host, fields).map(Moment::BeforeTool),
        "userpromptsubmit" | "beforeagent" => fields.text(&["prompt"]).map(Moment::Request),
        "posttooluse" | "posttoolusefailure" | "aftertool" => {
            tool_result(fields).map(Moment::AfterTool)
        }
        "postcompact" => fields.text(&["compact_summary"]).map(Moment::Summarized),
        "stopfailure" if agent.id.is_none() => Some(Moment::Failure {
            cause: fields.text(&["error"]).unwrap_or_default(),
            message: fields
                .text(&["last_assistant_message", "error_details"])
                .unwrap_or_default(),
        }),
        "stop" | "afteragent" | "subagentstop" => Some(stop_moment(agent, fields)),
        "precompact" => Some(Moment::BeforeCompaction),
        "sessionend" => match fields.text(&["reason"]).as_deref() {
            Some("clear") => Some(Moment::BeforeClearing),
            _ => Some(Moment::End),
        },
        _ => None,
    }
}

/// Only at a plain [`Moment::Stop`] may the agent be asked to go on and write a handoff.
fn stop_moment(agent: &HookAgent, fields: &Fields) -> Moment {
    let loops: u64 = fields.get(&["loop_count"]).unwrap_or(0);
    let was_asked_already = loops > 0 || fields.get(&["stop_hook_active"]) == Some(true);

    let status = fields.text(&["status"]);
    let was_cut_off = status.is_some_and(|status| status != "completed");

    // The turn goes on when a background subagent reports back, so this is not its end. Other
    // background tasks, such as a server, may never report, and do not count.
    let tasks: Vec<Value> = fields.get(&["background_tasks"]).unwrap_or_default();
    let is_an_agent = |task: &Value| task["type"].as_str().is_some_and(|it| it.contains("agent"));
    let waits_for_tasks = agent.id.is_none() && tasks.iter().any(is_an_agent);

    if was_asked_already || was_cut_off || waits_for_tasks {
        Moment::StopAgain
    } else {
        Moment::Stop
    }
}

fn tool_result(fields: &Fields) -> Option<ToolResult> {
    let mut result = ToolResult::default();
    result.tool = fields.text(&["tool_name"])?;
    result.input = fields.json("tool_input");
    result.response = fields.json("tool_response");
    result.error = fields.text(&["error"]);
    Some(result)
}

/// What a tool is about to read, write or run. `None` for a tool that we do not know.
fn tool_call(host: Host, fields: &Fields) -> Option<ToolCall> {
    let input = fields.object("tool_input")?;
    let tool = fields.text(&["tool_name"])?.to_lowercase();

    let mut call = ToolCall::default();
    match tool.as_str() {
        "read" | "read_file" | "view" => {
            call.reads.extend(path_in(&input, host));
            call.line_limit = line_limit(&input);
        }
        "read_many_files" => call.reads = input.get(&["include", "paths"])?,
        "write" | "edit" | "multiedit" | "notebookedit" | "write_file" | "replace" | "delete"
        | "create" => {
            call.writes.extend(path_in(&input, host));
        }
        "apply_patch" | "patch" => {
            let patch = input.text(&["command", "patchText", "input"])?;
            call.writes = patched_paths(&patch);
        }
        "bash" | "shell" | "run_shell_command" | "powershell" => {
            call.command = input.text(&["command"]);
        }
        _ => call.command = Some(command_for_mcp_call(&tool, &input)?),
    }
    Some(call)
}

fn path_in(input: &Fields, host: Host) -> Option<String> {
    let path = input.text(PATH_KEYS)?;

    // Pi drops the sign by which users mention a file.
    match path.strip_prefix('@') {
        Some(bare) if host == Host::Pi => Some(bare.to_owned()),
        _ => Some(path),
    }
}

fn line_limit(input: &Fields) -> Option<u64> {
    if let Some(limit) = input.get(&["limit"]) {
        return Some(limit);
    }

    let first: u64 = input.get(&["start_line"]).unwrap_or(1);
    let last: u64 = input.get(&["end_line"])?;
    Some(last.saturating_sub(first).saturating_add(1))
}

/// Words a call of one of our own MCP tools as the command that does the same, so that the ledger
/// need know only one form.
fn command_for_mcp_call(tool: &str, input: &Fields) -> Option<String> {
    // Cursor names no server. Few others have a tool of this name, and a claim must not be missed.
    let tool = if tool == "mcp:dispatch" {
        "handoff_dispatch"
    } else {
        tool
    };

    // Hosts put the server's name first in their own ways, as in `mcp__handoff__write`.
    let tool = tool
        .trim_start_matches("mcp")
        .trim_start_matches(['_', ':'])
        .trim_start_matches("plugin_handoff_")
        .strip_prefix("handoff")?
        .trim_start_matches(['_', '-']);

    let action = input.text(&["action"]).unwrap_or_default();
    let id = input.text(&["id"]).unwrap_or_default();
    Some(format!("handoff {tool} {action} {id}"))
}
