//! Gemini CLI's transcript. It writes a message's row again whenever the message changes, and
//! records no error of the model's service.

use serde_json::Value;

use super::rows::{Rows, elements, text_of};
use super::tools;
use crate::model::trail::{Seen, users_words};

/// Rows with neither of these change the header, or rewind. The host also rewinds by itself when its
/// terminal closes, so that withdraws no request.
pub const MARKS: [&str; 2] = ["\"user\"", "\"gemini\""];

pub fn read_row(row: &Value, rows: &mut Rows) {
    rows.advance_to(&row["timestamp"]);
    let text = text_of(&row["content"]);
    match row["type"].as_str() {
        Some("user") if users_words(&text).is_some() => {
            rows.saw(Seen::Request { text, anchor: None });
        }
        Some("gemini") => {
            let calls = elements(&row["toolCalls"]);
            let is_final = calls.is_empty() && !text.is_empty();
            rows.saw_answer(text);
            if is_final {
                rows.saw(Seen::TurnEnded);
            }
            for call in calls {
                read_call(call, rows);
            }
        }
        _ => {}
    }
}

fn read_call(call: &Value, rows: &mut Rows) {
    let seen = tools::of_call(&text_of(&call["name"]), &call["args"]);
    let response = &call["result"][0]["functionResponse"]["response"];
    rows.advance_to(&call["timestamp"]);

    match (seen, call["status"].as_str()) {
        (Seen::CommandBegan { command, .. }, Some("success")) => {
            rows.saw(tools::ended_in_gemini(
                command,
                &text_of(&response["output"]),
            ));
        }
        (Seen::CommandBegan { command, .. }, Some("error" | "cancelled")) => {
            rows.saw(Seen::CommandRefused(command));
        }
        (seen, Some("success")) => rows.saw(seen),
        _ => rows.saw(Seen::Work),
    }
}
