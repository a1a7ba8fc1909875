//! The sections of a brief, in their order.

use std::collections::HashMap;

use super::budget::{Keep, Part};
use super::drift;
use crate::model::drift::Drift;
use crate::model::handoff::{Field, Handoff, Section};
use crate::model::items::ItemKind;

pub fn parts(handoff: &Handoff, closed: bool, checked: Option<&Drift>) -> Vec<Part> {
    let list =
        |key, title, field| Part::list(key, title, handoff.list(field).to_vec(), Keep::First);
    let with_ids = |key, title, kind, field| {
        let held = handoff.items.iter().filter(|item| item.kind == kind);
        let ids: HashMap<_, _> = held.map(|item| (item.with_reason(), &item.id)).collect();
        let named = handoff.list(field).iter().map(|text| match ids.get(text) {
            Some(id) => format!("{text} [{id}]"),
            None => text.clone(),
        });
        let keep = if kind == ItemKind::Question {
            Keep::First
        } else {
            Keep::Last
        };
        Part::list(key, title, named.collect(), keep)
            .map(|part| part.with_more(handoff.earlier_left_out.contains(&field)))
    };
    let next_steps = list("next_steps", "Next steps", Field::NextSteps)
        .filter(|_| !closed && !handoff.is_done());
    let answers = handoff
        .answers
        .iter()
        .map(|answer| format!("{} [{}]", answer.in_a_line(), answer.id));
    let (patterns, symbols) = match checked {
        Some(checked) => (
            Part::list(
                "grep_patterns",
                "Grep patterns",
                drift::found(&checked.patterns),
                Keep::First,
            ),
            drift::found(&checked.symbols),
        ),
        None => (
            list("grep_patterns", "Grep patterns", Field::GrepPatterns)
                .map(|part| part.styled("code")),
            handoff.search_hints.symbols.clone(),
        ),
    };
    let parts = [
        checked
            .and_then(|checked| {
                Part::list(
                    "drift",
                    "Since this was written",
                    drift::warnings(checked),
                    Keep::First,
                )
            })
            .map(Part::essential),
        next_steps.map(|part| part.styled("steps").essential()),
        list("blockers", "Blockers", Field::Blockers).map(Part::essential),
        with_ids(
            "constraints",
            "Constraints",
            ItemKind::Constraint,
            Field::Constraints,
        )
        .map(Part::essential),
        Part::list("answers", "Answers", answers.collect(), Keep::Last),
        with_ids(
            "open_questions",
            "Open questions",
            ItemKind::Question,
            Field::OpenQuestions,
        ),
        list("in_progress", "In progress", Field::InProgress),
        list("accomplished", "Accomplished", Field::Accomplished),
        with_ids(
            "decisions",
            "Decisions",
            ItemKind::Decision,
            Field::Decisions,
        ),
        with_ids(
            "failed_approaches",
            "Failed approaches",
            ItemKind::FailedApproach,
            Field::FailedApproaches,
        ),
        list("verification", "Verification", Field::Verification),
        list("key_files", "Key files", Field::KeyFiles),
        list("key_dirs", "Key directories", Field::KeyDirs),
        patterns,
        Part::list("symbols", "Key symbols", symbols, Keep::First),
        list("artifacts", "Artifacts", Field::Artifacts),
        (!handoff.notes.is_empty()).then(|| Part::prose("notes", "Notes", &handoff.notes)),
    ];
    let sections = handoff.sections.iter().map(|section| {
        let title = if section.heading.is_empty() {
            "Also noted"
        } else {
            &section.heading
        };
        Part::prose("section", title, &section.text)
            .first_to_go(section.heading == Section::HEADINGS)
    });
    parts.into_iter().flatten().chain(sections).collect()
}
