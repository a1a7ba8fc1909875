//! The progress table's rows.

use crate::error::Result;
use crate::event::Timestamp;
use crate::ledger::{Inputs, Ledger, Receipt};
use crate::model::progress::{self, ProgressLogged, ProgressRow, ProgressSummary, StepStatus};
use crate::projection::views::ProgressTable;

/// A row to add to the progress table.
#[derive(Debug, Clone)]
#[must_use]
pub struct NewProgressRow {
    feature: String,
    body: ProgressLogged,
}

impl NewProgressRow {
    /// Says how a step of a feature stands.
    pub fn new(feature: impl Into<String>, step: impl Into<String>, status: StepStatus) -> Self {
        let body = ProgressLogged {
            step: step.into(),
            status,
            message: String::new(),
            time: None,
            imported: None,
        };
        Self {
            feature: feature.into(),
            body,
        }
    }

    /// Adds a remark.
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.body.message = message.into();
        self
    }

    /// Shows this time in place of the present.
    pub fn time(mut self, time: Timestamp) -> Self {
        self.body.time = Some(time);
        self
    }
}

impl Ledger {
    /// Records a row and appends it to the progress table.
    pub fn log_progress(&self, row: &NewProgressRow) -> Result<Receipt> {
        let draft = progress::decide(&row.feature, &row.body)?;
        self.record(&Inputs::everyday(), |_| Ok(draft.clone()))
    }

    /// The rows of one feature or of all, in the order recorded.
    pub fn progress(&self, feature: Option<&str>) -> Result<Vec<ProgressRow>> {
        let inputs = Inputs::none().and(|_| Ok(vec![ProgressTable.into()]));
        self.inspect_after_edits(&inputs, |cx| Ok(progress::list(cx.state, feature)))
    }

    /// For each feature, how many steps stand in each status.
    pub fn progress_summary(&self, feature: Option<&str>) -> Result<Vec<ProgressSummary>> {
        self.progress(feature)
            .map(|rows| progress::summarize(&rows))
    }
}
