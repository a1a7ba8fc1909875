//! The report's events, each with its feature's handoff as it stood then.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use serde::Serialize;

use super::handoff::{NAME_CHARS, ShownHandoff, shortened};
use crate::event::Event;
use crate::model::handoff::Handoff;
use crate::model::{self, Concern, Direction, EventType, State, UNKNOWN, correction, feature};
use crate::query::handoff::load_handoff;
use crate::store::{Selection, Snapshot};
use crate::text::{excerpt, printable};

/// How many events before the window are folded, to know what stood at its start.
const LEAD_IN_EVENTS: usize = 20_000;
const MOST_PATHS: usize = 8;
const TYPE_CHARS: usize = 60;
const SUMMARY_CHARS: usize = 300;

#[derive(Default)]
pub struct History {
    pub events: Vec<ShownEvent>,
    /// Each reading that a handoff had during the window.
    pub handoffs: Vec<ShownHandoff>,
}

#[derive(Serialize)]
pub struct ShownEvent {
    hash: String,
    time: String,
    #[serde(rename = "type")]
    kind: String,
    actor: String,
    feature: Option<String>,
    branch: Option<String>,
    summary: String,
    paths: Vec<String>,
    /// The place in [`History::handoffs`] of its feature's handoff just after it.
    handoff: Option<usize>,
}

impl ShownEvent {
    fn new(event: &Event, handoff: Option<usize>) -> Self {
        let header = event.header();
        let mentions = model::mentions_of(event);

        // Where nobody declared an actor, the role is the best guess at who it was.
        let actor = match mentions.roles.first() {
            Some(role) if header.actor == UNKNOWN => role.clone(),
            _ => header.or_who(&header.actor),
        };
        let paths: IndexSet<_> = mentions.paths.iter().collect();
        let paths = paths.iter().take(MOST_PATHS);
        let summary = excerpt(&model::describe(event), SUMMARY_CHARS);

        Self {
            hash: event.hash().short(),
            time: header.time.to_rfc3339_seconds(),
            kind: shortened(&header.kind, TYPE_CHARS),
            actor: shortened(&actor, NAME_CHARS),
            feature: header.feature.clone(),
            branch: header.branch.clone(),
            summary: printable(&summary).into_owned(),
            paths: paths.map(|path| shortened(path, NAME_CHARS)).collect(),
            handoff,
        }
    }
}

/// Folds the window's events, oldest first, into a state of their own, and notes what each left.
pub fn history(snapshot: &Snapshot, window: &[Event]) -> History {
    let mut state = state_before(snapshot, window);
    let mut history = History::default();
    let mut handoff_places: HashMap<&str, Option<usize>> = HashMap::new();

    for event in window {
        fold(snapshot, &mut state, event);

        let feature = event.feature();
        let changes_handoff =
            EventType::of_event(event).is_some_and(|known| known.bears_on(Concern::Handoff));
        let place = match handoff_places.get(feature) {
            Some(&place) if !changes_handoff => place,
            _ => history.add_handoff(snapshot, &state, feature),
        };
        handoff_places.insert(feature, place);
        history.events.push(ShownEvent::new(event, place));
    }
    history
}

impl History {
    /// Adds the feature's handoff as it stands in `state`, if it has one, and gives its place.
    fn add_handoff(&mut self, snapshot: &Snapshot, state: &State, feature: &str) -> Option<usize> {
        let mark = feature::find(state, feature)?.handoff?;
        let recorded = load_handoff(snapshot, mark.rank.hash).ok()?;
        let mut handoff = Handoff::as_it_stands(state, &recorded, Handoff::STANDING_SHOWN);
        if recorded.body.imported.is_none() {
            handoff.actor = recorded.event.header().or_who(&handoff.actor);
        }

        let place = self.handoffs.len();
        self.handoffs.push(ShownHandoff::new(&handoff));
        Some(place)
    }
}

/// The state of the window's features at its start, as far as their recent events tell it.
fn state_before(snapshot: &Snapshot, window: &[Event]) -> State {
    let features: HashSet<_> = window.iter().map(Event::feature).collect();

    let mut state = State::default();
    for &feature in &features {
        let earlier = Selection {
            feature: Some(feature),
            before: window.first().map(Event::order),
            ..Selection::default()
        };
        let share = LEAD_IN_EVENTS / features.len();
        for entry in snapshot
            .entries(&earlier, Direction::Descending, share)
            .iter()
            .rev()
        {
            if let Some(event) = snapshot.event(entry) {
                fold(snapshot, &mut state, &event);
            }
        }
    }
    state
}

/// Applies the event to `state`. What has been redacted since is hidden in the past as well.
fn fold(snapshot: &Snapshot, state: &mut State, event: &Event) {
    let kept = correction::kept_body(&snapshot.state, event);
    model::apply(state, event, kept.as_deref().or(event.body()));
}
