//! The sections of a brief, in their order.

use std::collections::HashMap;

use super::budget::{Keep, Part, Priority, SECTION_KEY, Style};
use super::drift;
use crate::event::Timestamp;
use crate::model::drift::Drift;
use crate::model::feature::FeatureState;
use crate::model::handoff::{FeatureSummary, Field, Handoff, Resumed, Section};
use crate::model::items::ItemKind;
use crate::text::excerpt;

/// How much of another feature's task is shown.
const OTHER_TASK_CHARS: usize = 60;

/// The lists that are shown of a diverged handoff, each with the label of its items.
const DIVERGED_LISTS: [(&str, Field); 5] = [
    ("Next", Field::NextSteps),
    ("Blocker", Field::Blockers),
    ("Question", Field::OpenQuestions),
    ("In progress", Field::InProgress),
    ("Accomplished", Field::Accomplished),
];

/// The parts that show the handoff itself. `checked` is its check against the working tree.
pub fn of_handoff(handoff: &Handoff, state: FeatureState, checked: Option<&Drift>) -> Vec<Part> {
    let list = |field| part_for(field, handoff.list(field).to_vec());
    let mut parts = Vec::new();

    if let Some(checked) = checked {
        let warnings = drift::warnings(checked);
        parts.push(Part::list("drift", "Since this was written", warnings).essential());
    }
    if state == FeatureState::Open && !handoff.is_done() {
        parts.push(list(Field::NextSteps).styled(Style::Steps).essential());
    }
    parts.extend([
        list(Field::Blockers).essential(),
        with_ids(handoff, Field::Constraints, ItemKind::Constraint).essential(),
        answers(handoff),
        with_ids(handoff, Field::OpenQuestions, ItemKind::Question),
        list(Field::InProgress),
        list(Field::Accomplished),
        with_ids(handoff, Field::Decisions, ItemKind::Decision),
        with_ids(handoff, Field::FailedApproaches, ItemKind::FailedApproach),
        list(Field::Verification),
        list(Field::KeyFiles),
        list(Field::KeyDirs),
    ]);

    if let Some(checked) = checked {
        parts.push(part_for(
            Field::GrepPatterns,
            drift::found(&checked.patterns),
        ));
        parts.push(part_for(Field::Symbols, drift::found(&checked.symbols)));
    } else {
        parts.push(list(Field::GrepPatterns).styled(Style::Code));
        parts.push(list(Field::Symbols));
    }
    parts.push(list(Field::Artifacts));
    parts.push(Part::prose("notes", "Notes", &handoff.notes));
    parts.retain(|part| !part.is_empty());

    // A section stays even with no text, since its heading is someone's words.
    parts.extend(handoff.sections.iter().map(section));
    parts
}

fn part_for(field: Field, items: Vec<String>) -> Part {
    Part::list(field.key(), field.title(), items)
}

/// A list whose items carry the ids by which they can be answered or forgotten.
fn with_ids(handoff: &Handoff, field: Field, kind: ItemKind) -> Part {
    let ids: HashMap<_, _> = handoff
        .items
        .iter()
        .filter(|item| item.kind == kind)
        .map(|item| (item.with_reason(), &item.id))
        .collect();
    let items = handoff.list(field).iter().map(|text| match ids.get(text) {
        Some(id) => format!("{text} [{id}]"),
        None => text.clone(),
    });

    let mut part = part_for(field, items.collect());
    // The other kinds pile up over a feature's life, and the latest matter most.
    if kind != ItemKind::Question {
        part = part.keeping(Keep::Last);
    }
    if handoff.earlier_left_out.contains(&field) {
        part = part.with_earlier_left_out();
    }
    part
}

fn answers(handoff: &Handoff) -> Part {
    let answers = handoff
        .answers
        .iter()
        .map(|answer| format!("{} [{}]", answer.in_a_line(), answer.id));
    Part::list("answers", "Answers", answers.collect()).keeping(Keep::Last)
}

fn section(section: &Section) -> Part {
    let title = if section.heading.is_empty() {
        "Also noted"
    } else {
        &section.heading
    };

    let part = Part::prose(SECTION_KEY, title, &section.text);
    if section.heading == Section::HEADINGS {
        part.with_priority(Priority::FirstToGo)
    } else {
        part
    }
}

/// The parts that show what else is going on: diverged handoffs, roles, dispatches and features.
pub fn of_surroundings(resumed: &Resumed, now: Timestamp) -> Vec<Part> {
    let mut parts = Vec::new();
    for other in &resumed.diverged {
        parts.push(diverged(other, &resumed.session_flag, now));
    }

    let questions = resumed.role_questions.iter().map(|question| {
        let role = question.role.as_deref().unwrap_or_default();
        format!("{role}: {} [{}]", question.text, question.id)
    });
    parts.push(Part::list(
        "role_questions",
        "Questions from roles",
        questions.collect(),
    ));

    let dispatches = resumed.open_dispatches.iter().map(|dispatch| {
        let state = dispatch.state.as_str();
        format!(
            "{} ({state}): {} [{}]",
            dispatch.agent, dispatch.task, dispatch.id
        )
    });
    parts.push(Part::list(
        "dispatches",
        "Open dispatches",
        dispatches.collect(),
    ));

    let features = resumed
        .other_features
        .iter()
        .map(|other| feature_line(other, now));
    parts.push(Part::list(
        "other_features",
        "Other open features",
        features.collect(),
    ));

    parts.retain(|part| !part.is_empty());
    parts
}

fn diverged(other: &Handoff, session_flag: &str, now: Timestamp) -> Part {
    let mut items = vec![format!(
        "{} ({}); all of it: handoff show {}{session_flag}",
        other.task,
        other.status,
        other.hash.short(),
    )];
    for (label, field) in DIVERGED_LISTS {
        for item in other.list(field) {
            items.push(format!("{label}: {item}"));
        }
    }
    if !other.notes.is_empty() {
        items.push(format!("Notes: {}", other.notes));
    }

    let title = format!(
        "Diverged: also handed off {} by {}, unseen by this one",
        other.time.age(now),
        other.actor
    );
    Part::list("diverged", &title, items).essential()
}

fn feature_line(other: &FeatureSummary, now: Timestamp) -> String {
    let task = excerpt(other.task.as_deref().unwrap_or_default(), OTHER_TASK_CHARS);
    let age = other.updated.age(now);

    match &other.branch {
        Some(branch) => format!("{}: {task} ({age} on {branch})", other.feature),
        None => format!("{}: {task} ({age})", other.feature),
    }
}
