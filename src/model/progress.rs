//! The progress table: one row per step that an agent starts, finishes, fails or skips.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Action, Concern, Direction, Draft, Key, Mentions, Origin, REDACTED, State, claim_key};
use crate::error::{Error, Result};
use crate::event::{Event, Hash, Order, Timestamp};
use crate::limits;
use crate::text::excerpt;

/// How a step stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StepStatus {
    /// Begun.
    Started,
    /// Finished.
    Done,
    /// Tried without success.
    Failed,
    /// Left out on purpose.
    Skipped,
}

impl StepStatus {
    /// The status's name, as in JSON.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Done => "done",
            Self::Failed => "failed",
            Self::Skipped => "skipped",
        }
    }
}

impl FromStr for StepStatus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // A table written by hand may have an emoji or bold marks around the word.
        let word = text.trim_matches(|c: char| !c.is_alphanumeric());
        for status in [Self::Started, Self::Done, Self::Failed, Self::Skipped] {
            if status.as_str().eq_ignore_ascii_case(word) {
                return Ok(status);
            }
        }
        Err(Error::usage(
            format!("`{text}` is not a step's status"),
            "use started, done, failed or skipped",
        ))
    }
}

/// A row of the progress table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProgressRow {
    /// When, in whole seconds.
    pub timestamp: String,
    /// The feature.
    pub plan_id: String,
    /// The step's name.
    pub step: String,
    /// How the step stands.
    pub status: StepStatus,
    /// Who reported it.
    pub agent: String,
    /// What they said; may be empty.
    pub message: String,
}

impl ProgressRow {
    /// What is left of the row once its event is redacted.
    pub(crate) fn blanked(self) -> Self {
        Self {
            step: REDACTED.to_owned(),
            message: String::new(),
            ..self
        }
    }

    /// Identifies the `occurrence`-th row, from 0, that reads exactly like this one.
    pub(crate) fn key(&self, occurrence: usize) -> Hash {
        let Self {
            timestamp,
            plan_id,
            step,
            status,
            agent,
            message,
        } = self;
        let status = status.as_str();
        Hash::of(format!(
            "row\0{timestamp}\0{plan_id}\0{step}\0{status}\0{agent}\0{message}\0{occurrence}"
        ))
    }
}

/// How many of a feature's steps stand in each status.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProgressSummary {
    /// The feature.
    pub plan_id: String,
    /// All its steps.
    pub total: usize,
    /// Steps whose latest row says done.
    pub done: usize,
    /// Steps whose latest row says failed.
    pub failed: usize,
    /// Steps whose latest row says skipped.
    pub skipped: usize,
    /// Steps whose latest row says started.
    pub started: usize,
}

/// A row was added to the progress table.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ProgressLogged {
    /// The step's name.
    pub step: String,
    /// How the step stands.
    pub status: StepStatus,
    /// What the agent said of it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// The time that the row shows, where the agent gave one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// Present if the row was read from a table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Origin>,
}

impl ProgressLogged {
    fn row(&self, event: &Event, time: Timestamp, agent: &str) -> ProgressRow {
        ProgressRow {
            timestamp: time.to_rfc3339_seconds(),
            plan_id: event.feature().to_owned(),
            step: self.step.clone(),
            status: self.status,
            agent: agent.to_owned(),
            message: self.message.clone(),
        }
    }
}

impl Action for ProgressLogged {
    fn apply(&self, state: &mut State, event: &Event) {
        let header = event.header();
        let Some(origin) = &self.imported else {
            let row = self.row(event, self.time.unwrap_or(header.time), &header.actor);
            add_row(state, event, row);
            return;
        };

        // An imported row has claimed its key already, through its origin.
        let agent = origin.actor.as_ref().unwrap_or(&header.actor);
        put_row(state, event, self.row(event, origin.time, agent));
    }

    fn describe(&self) -> String {
        let step = excerpt(&self.step, 60);
        let logged = format!("logged step \"{step}\" as {}", self.status.as_str());
        if self.message.is_empty() {
            return logged;
        }
        format!("{logged}: {}", excerpt(&self.message, 80))
    }

    fn blank(&mut self) {
        self.step = REDACTED.to_owned();
        self.message.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}

fn rows() -> Key<(Order, ProgressRow)> {
    Key::table("row")
}

/// Adds a row of our own, and claims the key that it would get if it were read back from the table,
/// so that reading the table does not record it again.
pub(super) fn add_row(state: &mut State, event: &Event, row: ProgressRow) {
    // Rows that read alike are numbered. Remembering the count saves trying each number in turn.
    let count_key: Key<usize> = Key::table("row-twins").hash(row.key(0));
    let mut occurrence = state.get(&count_key).unwrap_or(0);
    while !claim_key(state, row.key(occurrence), event) {
        occurrence += 1;
    }
    if occurrence > 0 {
        state.put(count_key, occurrence + 1);
    }

    put_row(state, event, row);
}

fn put_row(state: &mut State, event: &Event, row: ProgressRow) {
    state.put(rows().order(event.order()), (event.order(), row));
}

pub fn decide(feature: &str, body: &ProgressLogged) -> Result<Draft> {
    limits::check_name("feature", feature)?;
    limits::check_not_blank("step", &body.step)?;
    limits::check_document_size("the row", body.step.len() + body.message.len())?;
    Ok(Draft::new(Some(feature), body))
}

/// Up to `limit` rows in the order recorded, from the start or after a known one.
pub fn rows_after(state: &State, after: Option<Order>, limit: usize) -> Vec<(Order, ProgressRow)> {
    match after {
        Some(after) => state.after(&rows(), &rows().order(after), limit),
        None => state.scan(&rows(), Direction::Ascending, limit),
    }
}

/// The rows of one feature or of all, in the order recorded.
pub fn list(state: &State, feature: Option<&str>) -> Vec<ProgressRow> {
    state
        .all(&rows())
        .into_iter()
        .map(|(_, row)| row)
        .filter(|row| feature.is_none_or(|feature| row.plan_id == feature))
        .collect()
}

/// Counts each feature's steps by the status of their latest rows.
pub fn summarize(rows: &[ProgressRow]) -> Vec<ProgressSummary> {
    let mut latest = HashMap::new();
    for row in rows {
        latest.insert((&row.plan_id, &row.step), row.status);
    }

    let mut plans = BTreeMap::new();
    for ((plan, _), status) in latest {
        let summary = plans.entry(plan).or_insert_with(|| ProgressSummary {
            plan_id: plan.clone(),
            ..ProgressSummary::default()
        });
        summary.total += 1;
        match status {
            StepStatus::Started => summary.started += 1,
            StepStatus::Done => summary.done += 1,
            StepStatus::Failed => summary.failed += 1,
            StepStatus::Skipped => summary.skipped += 1,
        }
    }
    plans.into_values().collect()
}
