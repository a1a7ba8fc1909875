//! Reads a handoff from JSON: what `resume --json` prints, and both dialects of the old JSONL file.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::meanings::{Meaning, Meanings};
use super::parsed::{Document, VALUE_CHARS};
use super::wording::in_words;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::limits;
use crate::model::handoff::{Field, Section};
use crate::text::names::camel_case_spaced;
use crate::text::{excerpt, is_blank, json};

/// Keys of ours that are derived from the ledger, and so say nothing new.
const DERIVED: [&str; 21] = [
    "carried",
    "rules",
    "resume_prompt",
    "source",
    "answers",
    "items",
    "follows",
    "chosen_by",
    "feature_state",
    "age_seconds",
    "superseded_by",
    "other_features",
    "ledger_damaged",
    "continue_command",
    "drift",
    "diverged",
    "role_questions",
    "stage",
    "loose_changes",
    "open_dispatches",
    "hash",
];

/// These are ours too, but another tool's file may have keys of the same names.
const OBSERVED: [&str; 6] = [
    "recovered",
    "other_sessions",
    "checks",
    "ticket",
    "ready",
    "changed_notes",
];

pub fn read_json(text: &str, meanings: &Meanings) -> Result<Document> {
    let object = parse_object(text)?;
    let text_of = |key: &str| object.get(key)?.as_str();

    let mut document = Document {
        view_of: text_of("hash").and_then(Hash::from_hex),
        ..Document::default()
    };
    document.take_object(&object, meanings);
    if document.handoff.task.is_none()
        && let Some(summary) = text_of("summary")
        && !is_blank(summary)
    {
        document.take_summary_as_task(summary);
    }

    document.settle_status();
    Ok(document)
}

/// The text as an object of another tool, such as GSD: one with a structure of its own.
pub fn foreign_object(text: &str) -> Option<Map<String, Value>> {
    const OURS: [&str; 4] = [
        "search_hints",
        "sections",
        "continue_command",
        "resume_prompt",
    ];

    if !text.trim_start().starts_with('{') {
        return None;
    }
    let object = parse_object(text).ok()?;

    let holds_objects = |value: &Value| items_of(value).iter().any(Value::is_object);
    let has_own_structure = object.values().any(holds_objects)
        || object.contains_key("next_action")
        || object.contains_key("phase_name");
    let is_ours = OURS.iter().any(|key| object.contains_key(*key));
    (has_own_structure && !is_ours).then_some(object)
}

fn parse_object(text: &str) -> Result<Map<String, Value>> {
    const HINT: &str = "give one JSON object with the keys that `handoff resume --json` prints";

    limits::check_nesting("the JSON", json::depth(text))?;
    match serde_json::from_str(text) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err(Error::refused("it is JSON, but not an object", HINT)),
        Err(error) => Err(Error::refused(
            format!("it is not valid JSON: {error}"),
            HINT,
        )),
    }
}

impl Document {
    fn take_summary_as_task(&mut self, summary: &str) {
        let task = excerpt(summary, VALUE_CHARS);

        // The summary was kept as a section, which is needed only if it says more than the task.
        if let Some(sections) = &mut self.handoff.sections {
            sections.retain(|section| section.text != task);
        }
        self.handoff.task = Some(task);
    }

    fn take_object(&mut self, object: &Map<String, Value>, meanings: &Meanings) {
        let is_ours = object.contains_key("continue_command");

        for (key, value) in object {
            let is_observed = is_ours && OBSERVED.contains(&key.as_str());
            if value.is_null() || is_observed || DERIVED.contains(&key.as_str()) {
                continue;
            }
            if !self.try_take_member(key, value, meanings) {
                self.add_section(key, section_text(value));
            }
        }
    }

    /// Gives false if the member fits no field.
    fn try_take_member(&mut self, key: &str, value: &Value, meanings: &Meanings) -> bool {
        let is_name = |name: &str| limits::check_name("", name).is_ok();

        match (key, value) {
            ("task", Value::String(task)) => self.handoff.task = Some(task.clone()),
            ("feature" | "plan_id", Value::String(feature)) if is_name(feature) => {
                self.handoff.source_feature = Some(feature.clone());
            }
            ("actor" | "agent_id", Value::String(actor)) if is_name(actor) => {
                self.actor = Some(actor.clone());
            }
            ("sections", _) => {
                let Ok(sections) = Vec::<Section>::deserialize(value) else {
                    return false;
                };
                self.handoff
                    .sections
                    .get_or_insert_default()
                    .extend(sections);
            }
            _ => return self.try_take_by_meaning(key, value, meanings),
        }
        true
    }

    fn try_take_by_meaning(&mut self, key: &str, value: &Value, meanings: &Meanings) -> bool {
        let Some(meaning) = meaning_of(key, meanings) else {
            return false;
        };

        match (meaning, value) {
            (Meaning::Hints, Value::Object(hints)) => self.take_object(hints, meanings),
            (Meaning::List(field), _) => self
                .list(field)
                .extend(items_of(value).iter().map(in_words)),
            (Meaning::Notes, _) => {
                for note in items_of(value) {
                    self.add_notes(&in_words(note));
                }
            }
            (_, Value::String(_) | Value::Number(_)) => {
                return self.try_take_value(meaning, &in_words(value));
            }
            _ => return false,
        }
        true
    }
}

fn meaning_of(key: &str, meanings: &Meanings) -> Option<Meaning> {
    // Our own keys are known without the table, which matters when a million lines are read.
    match key {
        "session_id" => Some(Meaning::Session),
        "timestamp" => Some(Meaning::Date),
        "search_hints" => Some(Meaning::Hints),
        "file_paths" => Some(Meaning::List(Field::KeyFiles)),
        "directories" => Some(Meaning::List(Field::KeyDirs)),
        _ => Meaning::named(key)
            .or_else(|| meanings.of_exact(key))
            .or_else(|| meanings.of_exact(&camel_case_spaced(key))),
    }
}

/// An array's items, or any other value as the only item.
pub(super) fn items_of(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        item => std::slice::from_ref(item),
    }
}

/// A value as the text of a section. An array becomes a list.
fn section_text(value: &Value) -> String {
    let Value::Array(items) = value else {
        return in_words(value);
    };

    let lines: Vec<_> = items
        .iter()
        .map(|item| format!("- {}", in_words(item)))
        .collect();
    lines.join("\n")
}
