//! Chooses the events that a report covers, and gathers what it says of them.

use indexmap::IndexSet;
use serde::Serialize;

use super::events::{self, History};
use super::steps::{self, Steps};
use crate::FeatureStages;
use crate::error::Result;
use crate::event::{Event, Timestamp};
use crate::model::handoff::FeatureSummary;
use crate::model::ticket::{Flow, StageSummary};
use crate::model::workflow::Workflow;
use crate::model::{Direction, State, feature, ticket};
use crate::project::Project;
use crate::query::period::Period;
use crate::store::Snapshot;

/// A report covers this many events at most, the latest.
const MOST_EVENTS: usize = 2000;
const MOST_FEATURES: usize = 60;

/// What a report is about.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// One feature, or all.
    pub feature: Option<&'a str>,
    /// From this time on, or from the start.
    pub since: Option<Timestamp>,
}

/// All that a report takes from the snapshot.
pub struct Contents {
    /// True if the scope has earlier events than those covered.
    pub(super) truncated: bool,
    pub(super) board: Vec<Card>,
    pub(super) steps: Steps,
    pub(super) history: History,
}

/// A feature on the board.
#[derive(Serialize)]
pub(super) struct Card {
    stages: Option<Vec<StageSummary>>,
    summary: FeatureSummary,
}

/// Gathers the contents. The stages of features `in_progress` have been checked against the working
/// tree, so they are shown in place of what the events alone would tell.
pub fn gather(
    snapshot: &Snapshot,
    project: &Project,
    scope: Scope,
    in_progress: &[FeatureStages],
) -> Result<Contents> {
    let period = Period::new(snapshot, scope.since, None);
    let selection = period.selection(scope.feature);
    let mut entries = snapshot.entries(&selection, Direction::Descending, MOST_EVENTS + 1);
    let truncated = entries.len() > MOST_EVENTS;
    entries.truncate(MOST_EVENTS);

    let window: Vec<_> = entries
        .iter()
        .rev()
        .filter_map(|entry| snapshot.event(entry))
        .filter(|event| period.holds(event))
        .map(|event| snapshot.shown(event))
        .collect();

    // The board starts with the features that were active last.
    let mut names: IndexSet<&str> = window.iter().rev().map(Event::feature).collect();
    names.extend(in_progress.iter().map(|started| started.feature.as_str()));

    Ok(Contents {
        truncated,
        board: board(&snapshot.state, project, &names, in_progress),
        steps: steps::steps(snapshot, project, &window)?,
        history: events::history(snapshot, &window),
    })
}

fn board(
    state: &State,
    project: &Project,
    names: &IndexSet<&str>,
    in_progress: &[FeatureStages],
) -> Vec<Card> {
    // A workflow that cannot be read costs the board its stages, and nothing else.
    let workflow = project.workflow().unwrap_or_default();
    let features = names.iter().filter_map(|name| feature::find(state, name));

    let mut cards = Vec::new();
    for feature in features.take(MOST_FEATURES) {
        let started = in_progress
            .iter()
            .find(|started| started.feature == feature.name);
        let stages = match started {
            Some(started) => Some(started.stages.clone()),
            None => recorded_stages(state, &feature.name, workflow.as_ref()),
        };
        cards.push(Card {
            stages,
            summary: feature.into(),
        });
    }
    cards
}

/// The feature's stages as its events tell them, if it has been through the workflow.
fn recorded_stages(
    state: &State,
    feature: &str,
    workflow: Option<&Workflow>,
) -> Option<Vec<StageSummary>> {
    let workflow = workflow?;
    let ticket = ticket::find(state, feature).filter(|ticket| ticket.run.is_some())?;
    Some(Flow::new(ticket, workflow.clone()).summaries())
}
