//! The report's events, each with its feature's handoff as it stood then.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use crate::event::{Event, Hash};
use crate::ledger::work::load_handoff;
use crate::model::handoff::{Field, FieldKind, Handoff};
use crate::model::{self, Concern, Direction, EventType, State, correction, feature};
use crate::store::{Selection, Snapshot};
use crate::text::{excerpt, printable};

/// How many events before the window are folded, to know what stood at its start.
const LEAD_IN: usize = 20_000;
const SHOWN_ITEMS: usize = 20;

#[derive(Default)]
pub struct History {
    pub events: Vec<Value>,
    pub handoffs: Vec<Value>,
}

fn short(text: &str, chars: usize) -> String {
    printable(&if text.chars().count() > chars {
        excerpt(text, chars)
    } else {
        text.to_owned()
    })
    .into_owned()
}

/// The lists that the report shows, in its order: what is still to do, the other prose, and files.
fn shown_fields() -> Vec<Field> {
    const FIRST: [Field; 4] = [
        Field::NextSteps,
        Field::Blockers,
        Field::OpenQuestions,
        Field::InProgress,
    ];

    let mut prose = FIRST.to_vec();
    let mut files = Vec::new();
    for &field in Field::ALL {
        if FIRST.contains(&field) {
            continue;
        }
        match field.kind() {
            FieldKind::Prose | FieldKind::Standing(_) | FieldKind::Check => prose.push(field),
            FieldKind::Path if field != Field::KeyDirs => files.push(field),
            // Folders and patterns help an agent to search, and tell a reader little.
            FieldKind::Path | FieldKind::Code => {}
        }
    }
    [prose, files].concat()
}

fn shown(handoff: &Handoff) -> Value {
    let lists = shown_fields()
        .into_iter()
        .map(|field| (field.title(), handoff.list(field).to_vec()));
    let others = [
        (
            "Answers",
            handoff
                .answers
                .iter()
                .map(|answer| answer.in_a_line())
                .collect(),
        ),
        ("Notes", vec![handoff.notes.clone()]),
    ];
    let sections = handoff
        .sections
        .iter()
        .take(SHOWN_ITEMS)
        .map(|section| (&*section.heading, vec![section.text.clone()]));
    let parts = lists
        .chain(others)
        .chain(sections)
        .filter(|(_, items)| items.iter().any(|item| !item.is_empty()))
        .map(|(title, items)| {
            let more = (items.len() > SHOWN_ITEMS)
                .then(|| format!("and {} more", items.len() - SHOWN_ITEMS));
            json!([
                short(title, 80),
                items
                    .iter()
                    .take(SHOWN_ITEMS)
                    .map(|item| short(item, 1200 / items.len().min(4)))
                    .chain(more)
                    .collect::<Vec<_>>()
            ])
        });
    json!({"hash": handoff.hash.short(), "task": short(&handoff.task, 300), "status": short(&handoff.status, 40), "actor": short(&handoff.actor, 200), "time": handoff.timestamp, "parts": parts.collect::<Vec<_>>()})
}

pub fn history(snapshot: &Snapshot, window: &[Event]) -> History {
    let (mut state, mut history, mut current) = (
        State::default(),
        History::default(),
        HashMap::<&str, Option<usize>>::new(),
    );
    let fold = |state: &mut State, event: &Event| {
        model::apply(
            state,
            event,
            correction::kept_body(&snapshot.state, event)
                .as_deref()
                .or(event.body()),
        )
    };
    let features: HashSet<_> = window.iter().map(Event::feature).collect();
    for feature in &features {
        let earlier = Selection {
            feature: Some(feature),
            before: window.first().map(Event::order),
            ..Selection::default()
        };
        let entries = snapshot.entries(&earlier, Direction::Descending, LEAD_IN / features.len());
        entries
            .iter()
            .rev()
            .filter_map(|entry| snapshot.event(entry))
            .for_each(|event| fold(&mut state, &event));
    }
    let handoff_of = |state: &State, name: &str| -> Option<Hash> {
        Some(feature::find(state, name)?.handoff?.rank.hash)
    };
    for event in window {
        fold(&mut state, event);
        let (header, name) = (event.header(), event.feature());
        let changes_handoff =
            EventType::of_event(event).is_some_and(|known| known.bears_on(Concern::Handoff));
        if changes_handoff || !current.contains_key(name) {
            let recorded =
                handoff_of(&state, name).and_then(|hash| load_handoff(snapshot, hash).ok());
            let place = recorded.as_ref().map(|_| history.handoffs.len());
            history.handoffs.extend(recorded.map(|recorded| {
                shown(&Handoff::as_it_stands(
                    &state,
                    &recorded,
                    Handoff::STANDING_SHOWN,
                ))
            }));
            current.insert(name, place);
        }
        let mentions = model::mentions_of(event);
        history.events.push(json!({
            "hash": event.hash().short(),
            "time": header.time.to_rfc3339_seconds(),
            "type": short(&header.kind, 60),
            "actor": short(mentions.roles.first().filter(|_| header.actor == super::super::UNKNOWN).unwrap_or(&header.actor), 200),
            "feature": header.feature,
            "branch": header.branch,
            "summary": short(&excerpt(&event.summary(), 300), 300),
            "paths": mentions.paths.iter().collect::<indexmap::IndexSet<_>>().into_iter().take(8).map(|path| short(path, 200)).collect::<Vec<_>>(),
            "handoff": current[name],
        }));
    }
    history
}
