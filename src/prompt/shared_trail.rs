//! A trail as an ordinary handoff, for someone who wants it shared.

use super::brief::command_in_words;
use crate::event::Hash;
use crate::model::handoff::{Field, NewHandoff, Section};
use crate::model::trail::Recovered;
use crate::text::escape;

/// The handoff adds to that of `feature`, or with none, starts a feature. Its steps are the agent's
/// own to-dos, and no others.
pub fn as_a_handoff(recovered: &Recovered, feature: Option<&str>) -> NewHandoff {
    let mut handoff = match feature {
        Some(feature) => NewHandoff::new().feature(feature).append(true),
        // A feature's name cannot be redacted, so it is not made of the user's words.
        None => {
            let name = format!("recovered-{:.8}", Hash::of(&recovered.session_id));
            NewHandoff::new().feature(name).task(recovered.task())
        }
    };

    let todos = |status: &str| -> Vec<&String> {
        let todos = recovered.todos.iter().filter(|todo| todo.status == status);
        todos.map(|todo| &todo.text).collect()
    };
    for (field, items) in [
        (Field::Accomplished, todos("completed")),
        (Field::InProgress, todos("in_progress")),
        (Field::NextSteps, todos("pending")),
        (Field::Artifacts, recovered.paths.iter().collect()),
    ] {
        // To give an empty list would empty the feature's own.
        if !items.is_empty() {
            handoff = handoff.list(field, items);
        }
    }

    let ending = recovered.ended_by.in_words(
        &format!("at {}", recovered.timestamp),
        recovered.was_watched,
    );
    let origin = format!(
        "Observed of a session of {}, which {ending}.",
        recovered.host
    );
    handoff.notes(origin).sections(sections(recovered))
}

fn sections(recovered: &Recovered) -> Vec<Section> {
    let commands: Vec<_> = recovered.commands.iter().map(command_in_words).collect();
    let mut sections = vec![
        Section::new("What the user asked", as_a_list(&recovered.requests)),
        Section::new(
            "Its last answer",
            recovered.last_answer.clone().unwrap_or_default(),
        ),
        Section::new("Commands that it ran", as_a_list(&commands)),
        Section::new(
            "Its summary at compaction",
            recovered.summary.clone().unwrap_or_default(),
        ),
    ];

    sections.retain(|section| !section.text.is_empty());
    sections
}

fn as_a_list(items: &[String]) -> String {
    let lines: Vec<_> = items
        .iter()
        .map(|item| format!("- {}", escape::item(item)))
        .collect();
    lines.join("\n")
}
