//! What an unattended run reports.

use serde::Serialize;

use crate::model::ticket::RunOutcome;
use crate::query::finding::Finding;

/// What an unattended run did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct BacklogRun {
    /// True if every feature that it started is done, and was pushed where that is wanted.
    pub ok: bool,
    /// The features in the order in which it took them, and then those that it had to skip.
    pub features: Vec<FeatureRun>,
    /// Why it ended early, if it did.
    pub stopped: Option<Finding>,
}

/// What became of one feature in an unattended run.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FeatureRun {
    /// Its name.
    pub id: String,
    /// What it is, in a line.
    pub title: String,
    /// How it ended. Unless it is done or was skipped, it is parked.
    pub outcome: RunOutcome,
    /// How often its work was sent back and done again.
    pub retries: u32,
    /// The stage at which it stopped.
    pub stage: Option<String>,
    /// Why it is not done, or if it is, why it is not pushed.
    pub reason: Option<String>,
    /// The last lines that its runner or its failing check printed.
    pub output: String,
    /// What it waits for, if it was skipped.
    pub waits_for: Vec<String>,
    /// The commit that holds it.
    pub commit: Option<String>,
    /// The remote that it was pushed to.
    pub pushed_to: Option<String>,
    /// The command that brings back what was set aside.
    pub leftovers: Option<String>,
}

impl FeatureRun {
    pub(super) fn new(id: &str, title: &str, outcome: RunOutcome) -> Self {
        Self {
            id: id.to_owned(),
            title: title.to_owned(),
            outcome,
            retries: 0,
            stage: None,
            reason: None,
            output: String::new(),
            waits_for: Vec::new(),
            commit: None,
            pushed_to: None,
            leftovers: None,
        }
    }
}
