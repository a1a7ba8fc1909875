//! The progress table: a row for each step that an agent reports. Other tools append to it too.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::{Order, Timestamp};
use crate::model::handoff::HandoffWritten;
use crate::model::progress::{self, ProgressLogged, ProgressRow};
use crate::model::{Body, Draft, Origin};
use crate::operation::Context;
use crate::project::Project;
use crate::projection::view::{
    Change, Form, FoundLine, GrowingFile, LineContent, Projection, Record, Records,
};
use crate::query::documents::is_recorded;
use crate::template::Template;
use crate::text::escape;

const LABELS: [(&str, &str); 4] = [
    ("started", "🔵 started"),
    ("done", "✅ done"),
    ("failed", "❌ failed"),
    ("skipped", "⏭️  skipped"),
];
const COLUMNS: usize = 6;
const NO_MESSAGE: &str = "—";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProgressTable;

impl Projection for ProgressTable {
    fn all(cx: &Context) -> Result<Vec<Self>> {
        if progress::rows_after(cx.state, None, 1).is_empty() {
            return Ok(Vec::new());
        }
        Ok(vec![Self])
    }

    fn affected_by(_cx: &Context, change: &Change) -> Result<Vec<Self>> {
        let handoff = change.body::<HandoffWritten>();
        if change.is_any_of(&[ProgressLogged::TYPE]) || handoff.is_some_and(|it| it.progress_row) {
            return Ok(vec![Self]);
        }
        Ok(Vec::new())
    }

    fn path(&self, project: &Project) -> String {
        project.config.views.progress_table.clone()
    }

    fn form(&self) -> Form<'_> {
        Form::Growing(self)
    }
}

#[derive(Serialize)]
struct Variables {
    /// Whether this is the start of the file.
    heading: bool,
    rows: Vec<ProgressRow>,
    labels: BTreeMap<&'static str, &'static str>,
}

impl GrowingFile for ProgressTable {
    fn templates(&self) -> &'static [Template] {
        &[Template::PROGRESS_TABLE]
    }

    fn render(&self, cx: &Context, after: Option<Order>, limit: usize) -> Result<Records> {
        let rows = progress::rows_after(cx.state, after, limit);
        let last = rows.last().map(|(order, _)| *order);

        let variables = Variables {
            heading: after.is_none(),
            rows: rows.into_iter().map(|(_, row)| row).collect(),
            labels: LABELS.into(),
        };
        Ok(Records {
            text: cx.templates.render(Template::PROGRESS_TABLE, &variables)?,
            count: variables.rows.len(),
            last,
        })
    }

    fn read_line(&self, cx: &Context, line: &FoundLine) -> Result<LineContent> {
        // What a crash leaves of a row may read like a row.
        let is_cut_short = !line.is_terminated && !line.text.trim_end().ends_with('|');
        if line.is_in_the_view && is_cut_short {
            return Ok(LineContent::Other);
        }
        let Some((row, time)) = read_row(line.text)? else {
            return Ok(LineContent::Other);
        };

        // A table may well hold the same row twice, and then the ledger does too.
        let likeness = row.key(0);
        let occurrence = line.seen.get(&likeness).copied().unwrap_or(0);
        let draft = if is_in_the_ledger(cx, &row, occurrence) {
            None
        } else {
            Some(draft_of(row, time, occurrence)?)
        };

        let likeness = Some(likeness);
        Ok(LineContent::Record(Record { draft, likeness }))
    }

    fn accounts_for(&self, cx: &Context, line: &str) -> bool {
        matches!(read_row(line), Ok(Some((row, _))) if is_in_the_ledger(cx, &row, 0))
    }
}

/// A row that was redacted counts, or an old copy of the table would bring its text back.
fn is_in_the_ledger(cx: &Context, row: &ProgressRow, occurrence: usize) -> bool {
    is_recorded(cx.snapshot, row.key(occurrence))
        || is_recorded(cx.snapshot, row.clone().blanked().key(0))
}

fn draft_of(row: ProgressRow, time: Timestamp, occurrence: usize) -> Result<Draft> {
    let origin = Origin {
        key: row.key(occurrence),
        time,
        actor: Some(row.agent),
        ..Origin::default()
    };
    let body = ProgressLogged {
        step: row.step,
        status: row.status,
        message: row.message,
        time: None,
        imported: Some(origin),
    };
    progress::decide(&row.plan_id, &body)
}

pub fn is_header(line: &str) -> bool {
    let cells = cells_of(line);
    cells.len() >= COLUMNS
        && cells[0].to_lowercase().contains("timestamp")
        && cells[1].to_lowercase().contains("plan")
}

/// A line's row and its exact time. The table's header, and the lines around it, give `None`.
fn read_row(line: &str) -> Result<Option<(ProgressRow, Timestamp)>> {
    let cells = cells_of(line);
    let is_in_a_table = line.trim_start().starts_with('|') || cells.len() >= COLUMNS;
    let is_rule = line.chars().all(|c| "|-: \t".contains(c));
    if !is_in_a_table || is_rule || is_header(line) {
        return Ok(None);
    }

    let [time, plan_id, step, status, agent, message @ ..] = &cells[..] else {
        return Err(unreadable(format!("the row has {} cells", cells.len())));
    };
    let Some(time) = Timestamp::from_written(time) else {
        return Err(unreadable(format!("`{time}` is not a time")));
    };
    // Other tools do not escape a bar in the message, so it may be spread over several cells.
    let message = message.join(" | ");
    let message = if message == NO_MESSAGE { "" } else { &message };

    let row = ProgressRow {
        timestamp: time.to_rfc3339_seconds(),
        plan_id: escape::unreference(plan_id),
        step: escape::unreference(step),
        status: status.parse()?,
        agent: escape::unreference(agent),
        message: escape::unreference(message),
    };
    Ok(Some((row, time)))
}

fn unreadable(cause: String) -> Error {
    let hint = "write the row as `| time | plan | step | status | agent | message |`";
    Error::refused(cause, hint)
}

fn cells_of(line: &str) -> Vec<String> {
    let line = line.trim().replace("\\|", "&#124;");
    let line = line.strip_prefix('|').unwrap_or(&line);
    let line = line.strip_suffix('|').unwrap_or(line);

    line.split('|').map(|cell| cell.trim().to_owned()).collect()
}
