//! Answers with exactly the keys that each host expects. One key too many makes Codex drop a denial.

use handoff_ledger::HookReply;
use serde_json::json;

use super::payload::Payload;
use crate::host::Host;

pub fn answer(payload: &Payload, reply: &HookReply) -> String {
    let event = &*payload.event;
    let answer = match (payload.host, reply) {
        (Host::Cursor, HookReply::Context(text)) if event.eq_ignore_ascii_case("sessionStart") => {
            json!({"additional_context": text})
        }
        (Host::Cursor, HookReply::Context(_)) => return String::new(),
        (Host::Cursor, HookReply::Deny(reason)) => {
            json!({"permission": "deny", "agent_message": reason})
        }
        (Host::Cursor, HookReply::GoOn(request)) => json!({"followup_message": request}),
        (Host::Gemini, HookReply::Context(text)) if event == "BeforeTool" => {
            json!({"systemMessage": text})
        }
        (Host::Gemini, HookReply::Deny(reason)) => json!({"decision": "deny", "reason": reason}),
        (_, HookReply::Context(text)) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
        }
        (_, HookReply::Deny(reason)) => {
            json!({"hookSpecificOutput": {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}})
        }
        (_, HookReply::GoOn(request)) => json!({"decision": "block", "reason": request}),
        _ => return String::new(),
    };
    format!("{answer}\n")
}
