//! Pi's transcript.

use serde_json::Value;

use super::rows::{Rows, elements, text_of};
use crate::model::trail::Seen;

/// Rows with neither of these tell of settings.
pub const MARKS: [&str; 2] = ["\"message\"", "\"compaction\""];

pub fn read_row(row: &Value, rows: &mut Rows) {
    let message = &row["message"];
    rows.advance_to(&row["timestamp"]);

    if row["type"] == "compaction" {
        return rows.saw(Seen::Summary(text_of(&row["summary"])));
    }
    match message["role"].as_str() {
        Some("user") => rows.saw_request_under(&row["parentId"], text_of(&message["content"])),
        Some("assistant") => read_assistant(message, rows),
        Some("toolResult") => read_result(message, rows),
        _ => {}
    }
}

fn read_assistant(message: &Value, rows: &mut Rows) {
    if message["stopReason"] == "error" {
        return rows.saw_failure(&Value::Null, text_of(&message["errorMessage"]));
    }

    rows.saw_answer(text_of(&message["content"]));
    for block in elements(&message["content"]) {
        if block["type"] == "toolCall" {
            rows.saw_call(&block["id"], &block["name"], &block["arguments"]);
        }
    }
    if message["stopReason"] == "stop" {
        rows.saw(Seen::TurnEnded);
    }
}

fn read_result(message: &Value, rows: &mut Rows) {
    let Some(command) = rows.close_call(&message["toolCallId"]) else {
        return rows.saw(Seen::Work);
    };

    let text = text_of(&message["content"]);
    let (output, exit_code) = match text.rsplit_once("Command exited with code ") {
        _ if message["isError"] != true => (&*text, Some(0)),
        Some((output, code)) => (output, code.trim().parse().ok()),
        None => (&*text, None),
    };
    let output = output.to_owned();
    rows.saw(Seen::CommandEnded {
        command,
        exit_code,
        output,
    });
}
