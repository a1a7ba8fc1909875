//! Words a reply as each host expects it.
//!
//! An answer has exactly the keys that its host knows: one key too many makes Codex drop a denial.

use handoff_ledger::HookReply;
use serde_json::{Value, json};

use super::payload::Payload;
use crate::host::Host;

/// What to print for the host: a line of JSON, or nothing.
pub fn answer(payload: &Payload, reply: &HookReply) -> String {
    let answer = match payload.host {
        Host::Cursor => for_cursor(&payload.event, reply),
        Host::Gemini => for_gemini(&payload.event, reply),
        Host::Claude | Host::Codex | Host::Opencode | Host::Pi => for_claude(&payload.event, reply),
    };

    match answer {
        Some(answer) => format!("{answer}\n"),
        None => String::new(),
    }
}

fn for_claude(event: &str, reply: &HookReply) -> Option<Value> {
    match reply {
        HookReply::Context(text) => Some(json!({
            "hookSpecificOutput": {"hookEventName": event, "additionalContext": text},
        })),
        HookReply::Deny(reason) => Some(json!({
            "hookSpecificOutput": {
                "hookEventName": event,
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            },
        })),
        HookReply::GoOn(request) => Some(json!({"decision": "block", "reason": request})),
        _ => None,
    }
}

fn for_gemini(event: &str, reply: &HookReply) -> Option<Value> {
    match reply {
        HookReply::Context(text) if event == "BeforeTool" => Some(json!({"systemMessage": text})),
        HookReply::Deny(reason) => Some(json!({"decision": "deny", "reason": reason})),
        _ => for_claude(event, reply),
    }
}

fn for_cursor(event: &str, reply: &HookReply) -> Option<Value> {
    match reply {
        HookReply::Context(text) if event.eq_ignore_ascii_case("sessionStart") => {
            Some(json!({"additional_context": text}))
        }
        HookReply::Deny(reason) => Some(json!({"permission": "deny", "agent_message": reason})),
        HookReply::GoOn(request) => Some(json!({"followup_message": request})),
        _ => None,
    }
}
