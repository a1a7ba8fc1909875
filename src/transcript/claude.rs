//! Claude Code's transcript.

use serde_json::Value;

use super::rows::{Rows, elements, text_of};
use super::tools;
use crate::model::trail::{Seen, users_words};

/// Most of a file's bytes are in rows with neither of these, which need not be parsed.
pub const MARKS: [&str; 2] = ["\"user\"", "\"assistant\""];

pub fn read_row(row: &Value, rows: &mut Rows) {
    if row["isSidechain"] == true {
        return;
    }

    rows.advance_to(&row["timestamp"]);
    rows.dir = row["cwd"].as_str().map(str::to_owned);
    match row["type"].as_str() {
        Some("user") => read_user(row, rows),
        Some("assistant") => read_assistant(row, rows),
        _ => {}
    }
}

fn read_user(row: &Value, rows: &mut Rows) {
    let content = &row["message"]["content"];
    for block in elements(content) {
        if block["type"] == "tool_result" {
            return read_result(block, &row["toolUseResult"], rows);
        }
    }

    let text = text_of(content);
    if row["isCompactSummary"] == true {
        return rows.saw(Seen::Summary(text));
    }
    let is_by_the_host = row["isMeta"] == true || row["promptSource"] == "system";
    if !is_by_the_host && users_words(&text).is_some() {
        rows.saw_request_under(&row["parentUuid"], text);
    }
}

fn read_result(block: &Value, result: &Value, rows: &mut Rows) {
    let Some(command) = rows.close_call(&block["tool_use_id"]) else {
        return rows.saw(tools::created_task(result).unwrap_or(Seen::Work));
    };

    if block["is_error"] == true {
        rows.saw(tools::failed_in_claude(
            command,
            &text_of(&block["content"]),
        ));
    } else {
        rows.saw(tools::command_result(command, result));
    }
}

fn read_assistant(row: &Value, rows: &mut Rows) {
    let message = &row["message"];
    let text = text_of(&message["content"]);
    if row["isApiErrorMessage"] == true {
        return rows.saw_failure(&row["error"], text);
    }
    // The host writes such a row itself, as when it resumes a conversation that was cut off.
    if message["model"] == "<synthetic>" {
        return;
    }

    rows.saw_answer(text);
    for block in elements(&message["content"]) {
        if block["type"] == "tool_use" {
            rows.saw_call(&block["id"], &block["name"], &block["input"]);
        }
    }
    if message["stop_reason"] == "end_turn" {
        rows.saw(Seen::TurnEnded);
    }
}
