//! Reads a handoff from JSON: what `resume --json` prints, and both dialects of the old JSONL file.

use serde_json::{Map, Value};

use super::dialect::Dialect;
use super::meanings::{Meaning, Meanings};
use super::parsed::Document;
use crate::error::{Error, Result};
use crate::event::Hash;
use crate::limits;
use crate::model::handoff::Field;
use crate::text::{is_blank, json};

/// Keys of ours that are derived from the ledger, and so say nothing new.
const DERIVED: [&str; 19] = [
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

pub fn read_json(text: &str, meanings: &Meanings) -> Result<Document> {
    const HINT: &str = "give one JSON object with the keys that `handoff resume --json` prints";
    limits::check_nesting("the JSON", json::depth(text))?;
    let value = serde_json::from_str(text)
        .map_err(|error| Error::refused(format!("it is not valid JSON: {error}"), HINT))?;
    let Value::Object(object) = value else {
        return Err(Error::refused("it is JSON, but not an object", HINT));
    };
    let mut document = Document {
        view_of: object
            .get("hash")
            .and_then(Value::as_str)
            .and_then(Hash::from_hex),
        ..Document::default()
    };
    document.take_object(&object, meanings);
    if document.handoff.task.is_none()
        && let Some(summary) = object
            .get("summary")
            .and_then(Value::as_str)
            .filter(|summary| !is_blank(summary))
    {
        let task = crate::text::excerpt(summary, 200);
        document
            .handoff
            .sections
            .iter_mut()
            .for_each(|sections| sections.retain(|section| section.text != task));
        document.handoff.task = Some(task);
    }
    document.settle_status(Dialect::Formal);
    Ok(document)
}

impl Document {
    fn take_object(&mut self, object: &Map<String, Value>, meanings: &Meanings) {
        for (key, value) in object
            .iter()
            .filter(|(key, value)| !value.is_null() && !DERIVED.contains(&key.as_str()))
        {
            if !self.take_member(key, value, meanings) {
                let text = match value {
                    Value::Array(items) => items
                        .iter()
                        .map(|item| format!("- {}", words(item)))
                        .collect::<Vec<_>>()
                        .join("\n"),
                    value => words(value),
                };
                self.keep(key, text);
            }
        }
    }

    fn take_member(&mut self, key: &str, value: &Value, meanings: &Meanings) -> bool {
        let name = || Some(words(value)).filter(|name| limits::check_name("", name).is_ok());
        match (key, value) {
            ("task", Value::String(task)) => self.handoff.task = Some(task.clone()),
            ("feature" | "plan_id", Value::String(_)) if name().is_some() => {
                self.handoff.source_feature = name()
            }
            ("actor" | "agent_id", Value::String(_)) if name().is_some() => self.actor = name(),
            ("sections", _) => match serde_json::from_value::<Vec<_>>(value.clone()) {
                Ok(sections) => self
                    .handoff
                    .sections
                    .get_or_insert_default()
                    .extend(sections),
                Err(_) => return false,
            },
            _ => match (meaning_of(key, meanings), value) {
                (Some(Meaning::Hints), Value::Object(hints)) => self.take_object(hints, meanings),
                (Some(Meaning::List(field)), Value::Array(items)) => {
                    self.list(field).extend(items.iter().map(words))
                }
                (Some(Meaning::List(field)), value) => self.list(field).push(words(value)),
                (Some(Meaning::Notes), Value::Array(notes)) => {
                    notes.iter().for_each(|note| self.add_notes(&words(note)))
                }
                (Some(Meaning::Notes), value) => self.add_notes(&words(value)),
                (Some(meaning), Value::String(_) | Value::Number(_)) => {
                    return self.take_value(meaning, &words(value));
                }
                _ => return false,
            },
        }
        true
    }
}

/// Our own keys are known without the table, which matters when a million lines are read.
fn meaning_of(key: &str, meanings: &Meanings) -> Option<Meaning> {
    Some(match key {
        "session_id" => Meaning::Session,
        "timestamp" => Meaning::Date,
        "search_hints" => Meaning::Hints,
        "file_paths" => Meaning::List(Field::KeyFiles),
        "directories" => Meaning::List(Field::KeyDirs),
        _ => {
            let spaced = || {
                key.chars()
                    .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c]))
                    .collect::<String>()
            };
            return Meaning::named(key)
                .or_else(|| meanings.of_exact(key))
                .or_else(|| meanings.of_exact(&spaced()));
        }
    })
}

fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        value => value.to_string(),
    }
}
