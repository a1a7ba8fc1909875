//! The progress table, written and read.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::model::progress::ProgressRow;
use crate::template::{Template, Templates};
use crate::text::escape;

const LABELS: [(&str, &str); 4] = [
    ("started", "🔵 started"),
    ("done", "✅ done"),
    ("failed", "❌ failed"),
    ("skipped", "⏭️  skipped"),
];

/// Renders rows to append, or with `heading` the start of the file.
pub fn render(templates: &Templates, rows: &[ProgressRow], heading: bool) -> Result<String> {
    #[derive(Serialize)]
    struct Variables<'a> {
        heading: bool,
        rows: &'a [ProgressRow],
        labels: BTreeMap<&'static str, &'static str>,
    }
    templates.render(
        Template::PROGRESS_TABLE,
        &Variables {
            heading,
            rows,
            labels: LABELS.into(),
        },
    )
}

pub fn is_header(line: &str) -> bool {
    let cells = cells(line);
    cells.len() >= 6
        && cells[0].to_lowercase().contains("timestamp")
        && cells[1].to_lowercase().contains("plan")
}

/// Reads a line of the file. Lines around the table, and its header, give `None`.
pub fn read_row(line: &str) -> Option<Result<(ProgressRow, Timestamp)>> {
    let cells = cells(line);
    let is_rule = || line.chars().all(|c| "|-: \t".contains(c));
    if (!line.trim_start().starts_with('|') && cells.len() < 6) || is_rule() || is_header(line) {
        return None;
    }
    let unreadable = |fault: String| {
        Error::refused(
            fault,
            "write the row as `| time | plan | step | status | agent | message |`",
        )
    };
    let [time, plan_id, step, status, agent, message @ ..] = &cells[..] else {
        return Some(Err(unreadable(format!(
            "the row has {} cells",
            cells.len()
        ))));
    };
    let row = Timestamp::from_written(time)
        .ok_or_else(|| unreadable(format!("`{time}` is not a time")))
        .and_then(|time| {
            let message = if message == ["—"] {
                String::new()
            } else {
                escape::unreference(&message.join(" | "))
            };
            let [plan_id, step, agent] =
                [plan_id, step, agent].map(|cell| escape::unreference(cell));
            Ok((
                ProgressRow {
                    timestamp: time.to_rfc3339_seconds(),
                    plan_id,
                    step,
                    status: status.parse()?,
                    agent,
                    message,
                },
                time,
            ))
        });
    Some(row)
}

fn cells(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "&#124;");
    let line = line.strip_prefix('|').unwrap_or(&line);
    line.strip_suffix('|')
        .unwrap_or(line)
        .split('|')
        .map(|cell| cell.trim().to_owned())
        .collect()
}
