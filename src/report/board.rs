//! The report's cards: one for each open feature, and for each other that its events touch.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde::Serialize;

use super::window::{Scope, Window};
use crate::event::Event;
use crate::model::dispatch::{self, DispatchSummary};
use crate::model::handoff::FeatureSummary;
use crate::model::ticket::graph::Graph;
use crate::model::ticket::ready::TicketSummary;
use crate::model::ticket::{self, Flow, RunOutcome, StageState, StageSummary, Ticket};
use crate::model::workflow::Workflow;
use crate::operation::Context;
use crate::query::overview::FeatureStages;
use crate::text::shell_flag;

#[derive(Serialize)]
pub struct Card {
    #[serde(flatten)]
    pub summary: FeatureSummary,
    ticket: Option<TicketSummary>,
    /// Whether it is in the backlog, and cannot start.
    is_waiting: bool,
    /// What became of it, if a run has parked it.
    parked: Option<RunOutcome>,
    stages: Vec<ShownStage>,
    dispatches: Vec<DispatchSummary>,
    /// The command that gives its brief.
    command: String,
    /// The place of its brief, if none of the page's events is the feature's.
    pub brief: Option<usize>,
}

#[derive(Serialize)]
struct ShownStage {
    stage: String,
    state: StageState,
    reason: Option<String>,
}

/// The cards, the one that was active last first. The stages of features `in_progress` have been
/// checked against the working tree, so they are shown in place of what the events alone would tell.
pub fn cards(
    cx: &Context,
    scope: Scope,
    window: &Window,
    in_progress: &[FeatureStages],
) -> Vec<Card> {
    let in_window: HashSet<_> = window.events.iter().map(Event::feature).collect();
    let mut features = cx.snapshot.dated_features();
    features.retain(|feature| match scope.feature {
        Some(name) => feature.name == name,
        None => feature.is_open() || in_window.contains(feature.name.as_str()),
    });
    features.sort_by_key(|feature| Reverse(feature.active));

    // A workflow that cannot be read costs the board its stages, and nothing else.
    let workflow = cx.project.workflow().unwrap_or_default();
    let mut graph = Graph::new(cx.state);
    let mut cards = Vec::new();

    for feature in features {
        let name = &feature.name;
        let ticket = ticket::find(cx.state, name);
        let stages = match in_progress.iter().find(|started| started.feature == *name) {
            Some(started) => started.stages.clone(),
            None => recorded_stages(ticket.as_ref(), workflow.as_ref()),
        };
        let out = dispatch::out(cx.state, Some(name), usize::MAX);
        let parked = ticket.as_ref().and_then(|it| it.parked.as_ref()?.outcome);
        let ticket = ticket.map(|ticket| TicketSummary::of(cx.state, &mut graph, ticket));

        cards.push(Card {
            is_waiting: ticket.as_ref().is_some_and(|ticket| ticket.is_blocked),
            parked,
            ticket,
            stages: stages.into_iter().map(ShownStage::from).collect(),
            dispatches: out.into_iter().map(|record| record.summary).collect(),
            command: format!("handoff resume {} --full", shell_flag("--feature", name)),
            brief: None,
            summary: feature.into(),
        });
    }
    cards
}

impl From<StageSummary> for ShownStage {
    fn from(summary: StageSummary) -> Self {
        Self {
            stage: summary.stage,
            state: summary.state,
            reason: summary.reason,
        }
    }
}

/// The feature's stages as its events tell them, if it has been through the workflow.
fn recorded_stages(ticket: Option<&Ticket>, workflow: Option<&Workflow>) -> Vec<StageSummary> {
    match (ticket, workflow) {
        (Some(ticket), Some(workflow)) if ticket.run.is_some() => {
            Flow::new(ticket.clone(), workflow.clone()).summaries()
        }
        _ => Vec::new(),
    }
}
