//! Codex's transcript.
//!
//! Its `response_item` rows mix injected context with the user's words, and may call a failed
//! command complete, so only the plan is taken from those.

use serde_json::Value;

use super::rows::{Rows, elements, text_of};
use super::tools;
use crate::model::trail::Seen;

/// Most of a file's bytes are in rows with none of these, which need not be parsed.
pub const MARKS: [&str; 3] = ["\"event_msg\"", "\"compacted\"", "\"update_plan\""];

pub fn read_row(row: &Value, rows: &mut Rows) {
    let payload = &row["payload"];
    rows.advance_to(&row["timestamp"]);

    match row["type"].as_str() {
        Some("event_msg") => read_event(payload, rows),
        Some("compacted") => {
            // The first line is the same in every summary.
            let message = text_of(&payload["message"]);
            let summary = message.split_once('\n').map_or(&*message, |(_, rest)| rest);
            rows.saw(Seen::Summary(summary.to_owned()));
        }
        Some("response_item") if payload["name"] == "update_plan" => {
            if let Ok(input) = serde_json::from_str(&text_of(&payload["arguments"])) {
                rows.saw(tools::of_call("update_plan", &input));
            }
        }
        _ => {}
    }
}

fn read_event(event: &Value, rows: &mut Rows) {
    match event["type"].as_str() {
        Some("item_completed") => read_item(&event["item"], rows),
        Some("task_complete") if event["error"].is_object() => {
            let error = &event["error"];
            rows.saw_failure(&error["codex_error_info"], text_of(&error["message"]));
        }
        Some("task_complete") => rows.saw(Seen::TurnEnded),
        // Older versions have these in place of items.
        Some("user_message") => saw_request(&event["message"], rows),
        Some("agent_message") => rows.saw_answer(text_of(&event["message"])),
        _ => {}
    }
}

fn read_item(item: &Value, rows: &mut Rows) {
    match item["type"].as_str() {
        Some("UserMessage") => saw_request(&item["content"], rows),
        Some("AgentMessage") => rows.saw_answer(text_of(&item["content"])),
        Some("CommandExecution") => {
            let command = script_in(elements(&item["command"]));
            if item["status"] == "declined" {
                return rows.saw(Seen::CommandRefused(command));
            }

            let dir = item["cwd"]
                .as_str()
                .map(|url| url.trim_start_matches("file://").to_owned());
            rows.saw(Seen::CommandBegan {
                command: command.clone(),
                dir,
            });
            rows.saw(Seen::CommandEnded {
                command,
                exit_code: tools::exit_code_in(&item["exit_code"]),
                output: text_of(&item["aggregated_output"]),
            });
        }
        Some("FileChange") if item["status"] == "completed" => {
            for (path, _) in item["changes"].as_object().into_iter().flatten() {
                rows.saw(Seen::Write(path.clone()));
            }
        }
        _ => {}
    }
}

fn saw_request(content: &Value, rows: &mut Rows) {
    let text = text_of(content);
    rows.saw(Seen::Request { text, anchor: None });
}

/// What the agent gave its shell, from words such as `bash -lc SCRIPT`.
fn script_in(words: &[Value]) -> String {
    match words {
        [.., flag, script] if flag == "-lc" || flag == "-c" || flag == "-Command" => {
            text_of(script)
        }
        _ => words.iter().map(text_of).collect::<Vec<_>>().join(" "),
    }
}
