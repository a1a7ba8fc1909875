//! Which tickets can start, the most urgent and then the oldest first.

use serde::Serialize;

use super::graph::{Graph, cycle_in_words};
use super::questions::stage_questions;
use super::queue::{Rank, queue};
use super::{BacklogStatus, Ticket, find};
use crate::model::trail::Recovered;
use crate::model::{Direction, State};
use crate::text::excerpt;

/// How many of the pending tickets are read at a time.
const PAGE: usize = 128;

/// A feature in the backlog, and what it waits for.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct TicketSummary {
    /// Its name.
    pub id: String,
    /// What it is, in a line.
    pub title: String,
    /// How far it has got.
    pub status: BacklogStatus,
    /// From 0, the most urgent, to 4.
    pub priority: u8,
    /// The feature that it is a part of.
    pub parent: Option<String>,
    /// The ids of the features and the questions that it waits for.
    pub waits_for: Vec<String>,
    /// What else there is to know: why it will not get ready by itself, or why it is offered again.
    pub reason: Option<String>,
    /// What was seen of the work of a holder that has died.
    pub recovered: Option<Recovered>,
    #[serde(skip)]
    pub(crate) description: String,
    /// The end of what was printed by the try that got it parked.
    #[serde(skip)]
    pub(crate) last_output: String,
    /// The command that brings back what was set aside then.
    #[serde(skip)]
    pub(crate) leftovers: Option<String>,
    #[serde(skip)]
    pub(crate) is_blocked: bool,
    #[serde(skip)]
    pub(crate) rank: Rank,
}

/// What can start, and what cannot.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Ready {
    /// The features that can start, the most urgent and then the oldest first.
    pub ready: Vec<TicketSummary>,
    /// Those that wait, in the same order.
    pub blocked: Vec<TicketSummary>,
    /// True if there may be more of either than are listed.
    pub truncated: bool,
}

/// How much of the queue to go through.
#[derive(Clone, Copy)]
pub struct Extent {
    pub most_ready: usize,
    pub most_blocked: usize,
    /// After this many tickets the search ends, whatever it has found.
    pub most_examined: usize,
}

impl Extent {
    /// The first few that are ready, however far down the queue they are.
    pub fn first_ready(count: usize) -> Self {
        Self {
            most_ready: count,
            most_blocked: 0,
            most_examined: usize::MAX,
        }
    }
}

/// Goes through the pending tickets until it has found enough that are ready.
pub fn survey(state: &State, extent: Extent) -> Ready {
    let mut graph = Graph::new(state);
    let mut found = Ready::default();
    let mut examined = 0;

    let mut page = state.scan(&queue(), Direction::Ascending, PAGE);
    while let Some(last) = page.last().and_then(|it| find(state, &it.id)) {
        for queued in &page {
            graph.preload(&queued.id, BacklogStatus::Pending, queued.links.clone());
        }

        for queued in &page {
            if found.ready.len() == extent.most_ready || examined == extent.most_examined {
                found.truncated = true;
                return found;
            }
            examined += 1;
            found.consider(state, &mut graph, &queued.id, extent);
        }
        page = state.after(&queue(), &Rank::of(&last).key(), PAGE);
    }
    found
}

/// Each pending ticket that waits for one which can never be done, and why that is so.
pub fn dead_ends(state: &State) -> Vec<(String, String)> {
    let mut graph = Graph::new(state);
    let pending = state.all(&queue());
    for queued in &pending {
        graph.preload(&queued.id, BacklogStatus::Pending, queued.links.clone());
    }

    let mut found = Vec::new();
    for queued in pending {
        let awaited = graph.unmet_prerequisites(&queued.id);
        if let Some(why) = awaited.iter().find_map(|it| graph.dead_end(it)) {
            found.push((queued.id, why));
        }
    }
    found
}

impl Ready {
    fn consider(&mut self, state: &State, graph: &mut Graph, id: &str, extent: Extent) {
        let has_room = self.blocked.len() < extent.most_blocked;
        // This spares loading each of thousands that will not be listed.
        if !has_room && !graph.unmet_prerequisites(id).is_empty() {
            self.truncated = true;
            return;
        }
        let Some(ticket) = find(state, id) else {
            return;
        };

        let mut summary = TicketSummary::of(state, graph, ticket);
        if !summary.is_blocked {
            self.ready.push(summary);
        } else if has_room {
            if let Some(cycle) = graph.cycle_from(id) {
                summary.add_reason(&cycle_in_words(&cycle));
            }
            self.blocked.push(summary);
        } else {
            self.truncated = true;
        }
    }
}

impl TicketSummary {
    pub(crate) fn of(state: &State, graph: &mut Graph, ticket: Ticket) -> Self {
        let mut summary = Self {
            rank: Rank::of(&ticket),
            id: ticket.feature.clone(),
            status: ticket.status,
            priority: ticket.links.priority(),
            parent: ticket.links.parent.clone(),
            title: ticket.title.clone(),
            description: ticket.description.clone(),
            last_output: String::new(),
            leftovers: None,
            waits_for: Vec::new(),
            reason: None,
            recovered: None,
            is_blocked: false,
        };
        if ticket.status == BacklogStatus::Pending {
            summary.find_obstacles(state, graph, &ticket);
        }
        summary
    }

    fn find_obstacles(&mut self, state: &State, graph: &mut Graph, ticket: &Ticket) {
        let id = &ticket.feature;

        for prerequisite in graph.unmet_prerequisites(id) {
            if let Some(dead_end) = graph.dead_end(&prerequisite) {
                self.add_reason(&dead_end);
            }
            self.waits_for.push(prerequisite);
        }
        self.waits_for.extend(graph.open_children(id));

        if let Some(parked) = &ticket.parked {
            self.add_reason(&parked.in_words());
            let questions = stage_questions(state, id).into_iter();
            self.waits_for.extend(questions.map(|question| question.id));
        }

        let hold = graph.hold_reason(id);
        self.is_blocked = hold.is_some() || !self.waits_for.is_empty();
        if let Some(why) = hold {
            self.add_reason(&why);
        }
    }

    pub(crate) fn add_reason(&mut self, more: &str) {
        self.reason = Some(match self.reason.take() {
            Some(earlier) => format!("{earlier}; {more}"),
            None => more.to_owned(),
        });
    }

    pub(crate) fn in_a_line(&self) -> String {
        format!(
            "{}: {} (P{})",
            self.id,
            excerpt(&self.title, 80),
            self.priority
        )
    }
}
