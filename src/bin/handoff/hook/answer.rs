//! Words a reply as each host expects it.
//!
//! An answer has exactly the keys that its host knows: one key too many makes Codex drop a denial.

use handoff_ledger::HookReply;
use serde_json::{Value, json};

use super::payload::Payload;
use crate::host::Host;

/// What to print for the host: a line of JSON, or nothing. `new_input` is what the tool is to
/// be called with in place of the model's arguments.
pub fn answer(payload: &Payload, reply: &HookReply, new_input: Option<Value>) -> String {
    let mut answer = match payload.host {
        Host::Copilot => for_copilot(&payload.event, reply),
        Host::Cursor => for_cursor(&payload.event, reply),
        Host::Gemini => for_gemini(&payload.event, reply),
        Host::Claude | Host::Codex | Host::Opencode | Host::Pi => for_claude(&payload.event, reply),
    };

    if let Some(input) = new_input
        && !matches!(reply, HookReply::Deny(_))
    {
        let output = &mut answer.get_or_insert_default()["hookSpecificOutput"];
        output["hookEventName"] = payload.event.as_str().into();
        output["updatedInput"] = input;
    }

    match answer {
        Some(answer) => format!("{answer}\n"),
        None => String::new(),
    }
}

/// What to print when we have not looked into the call. Cursor may take silence for a refusal.
pub fn no_objection(host: Option<Host>) -> &'static str {
    match host {
        Some(Host::Cursor) => "{\"permission\":\"allow\"}\n",
        _ => "",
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

fn for_copilot(event: &str, reply: &HookReply) -> Option<Value> {
    match reply {
        HookReply::Context(text) => Some(json!({"additionalContext": text})),
        HookReply::Deny(reason) => {
            Some(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }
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
        _ if event.eq_ignore_ascii_case("preToolUse") => Some(json!({"permission": "allow"})),
        _ => None,
    }
}
