//! Reads each host's payload. Our plugins for OpenCode and Pi send Claude Code's shape.

use std::collections::HashMap;
use std::path::PathBuf;

use handoff_ledger::{HookAgent, Moment, ToolCall};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::patch::patched_paths;
use crate::host::Host;

/// An object whose values are parsed only if they are wanted: a file's content may be among them.
#[derive(Default)]
struct Fields<'a>(HashMap<String, &'a RawValue>);

impl Fields<'_> {
    fn get<T: DeserializeOwned>(&self, keys: &[&str]) -> Option<T> {
        keys.iter()
            .find_map(|key| serde_json::from_str(self.0.get(*key)?.get()).ok())
    }

    fn text(&self, keys: &[&str]) -> Option<String> {
        self.get(keys).filter(|text: &String| !text.is_empty())
    }
}

pub struct Payload {
    pub host: Host,
    /// The host's name for the event.
    pub event: String,
    /// None for an event that is none of our business.
    pub moment: Option<Moment>,
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    pub agent: HookAgent,
}

impl Payload {
    pub fn parse(host: Host, text: &str) -> serde_json::Result<Self> {
        let fields = Fields(serde_json::from_str(text)?);
        let (event, mut agent) = (
            fields.text(&["hook_event_name"]).unwrap_or_default(),
            HookAgent::default(),
        );
        agent.id = fields.text(&["agent_id", "subagent_id"]);
        agent.role = agent
            .id
            .as_ref()
            .and_then(|_| fields.text(&["agent_type", "subagent_type"]));
        let is_again = fields.get(&["stop_hook_active"]).unwrap_or(false)
            || fields.get(&["loop_count"]).unwrap_or(0_u64) > 0;
        let was_cut_off = fields
            .text(&["status"])
            .is_some_and(|status| status != "completed");
        let is_waiting = agent.id.is_none()
            && fields
                .get::<Vec<serde::de::IgnoredAny>>(&["background_tasks"])
                .is_some_and(|tasks| !tasks.is_empty());
        let moment = match &*event.to_lowercase() {
            "sessionstart"
                if fields
                    .text(&["source"])
                    .is_some_and(|source| source == "compact") =>
            {
                Some(Moment::Compacted)
            }
            "sessionstart" => Some(Moment::Start),
            // The summariser that compacts a conversation is a subagent of no kind.
            "subagentstart" | "subagentstop" if agent.role.is_none() => None,
            "subagentstart" => Some(Moment::Start),
            "pretooluse" | "beforetool" => tool_call(&fields).map(Moment::BeforeTool),
            "stop" | "afteragent" | "subagentstop" if is_again || was_cut_off || is_waiting => {
                Some(Moment::StopAgain)
            }
            "stop" | "afteragent" | "subagentstop" => Some(Moment::Stop),
            "precompact" => Some(Moment::BeforeCompaction),
            "sessionend" => Some(Moment::End),
            _ => None,
        };
        let cwd = fields.text(&["cwd"]).or_else(|| {
            fields
                .get::<Vec<String>>(&["workspace_roots"])?
                .into_iter()
                .next()
        });
        let host = if fields.0.contains_key("cursor_version") {
            Host::Cursor
        } else {
            host
        };
        Ok(Self {
            host,
            event,
            moment,
            session: fields.text(&["session_id", "conversation_id"]),
            cwd: cwd.map(Into::into),
            agent,
        })
    }
}

fn tool_call(fields: &Fields) -> Option<ToolCall> {
    let input = Fields(serde_json::from_str(fields.0.get("tool_input")?.get()).ok()?);
    let paths = || {
        input
            .text(&[
                "file_path",
                "filePath",
                "notebook_path",
                "absolute_path",
                "target_file",
                "path",
            ])
            .into_iter()
            .collect()
    };
    let (name, mut call) = (
        fields.text(&["tool_name"])?.to_lowercase(),
        ToolCall::default(),
    );
    match &*name {
        "read" | "read_file" => (call.reads, call.line_limit) = (paths(), input.get(&["limit"])),
        "read_many_files" => call.reads = input.get(&["include", "paths"])?,
        "write" | "edit" | "multiedit" | "notebookedit" | "write_file" | "replace" | "delete" => {
            call.writes = paths()
        }
        "apply_patch" | "patch" => {
            call.writes = patched_paths(&input.text(&["command", "patchText", "input"])?)
        }
        "bash" | "shell" | "run_shell_command" | "powershell" => {
            call.command = input.text(&["command"])
        }
        _ => {
            let tool = name
                .trim_start_matches("mcp")
                .trim_start_matches(['_', ':'])
                .strip_prefix("handoff")?
                .trim_start_matches('_');
            let [action, id] = ["action", "id"].map(|key| input.text(&[key]).unwrap_or_default());
            call.command = Some(format!("handoff {tool} {action} {id}"));
        }
    }
    Some(call)
}
