//! Reads a role's context from Markdown or JSON. What fits no field becomes a section.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::dialect::Dialect;
use super::items::{self, ListItem};
use super::json::items_of;
use super::markers::{self, Kind, Marker};
use super::meanings::{self, StatusReading};
use super::placeholders::{UNTITLED, recorded_heading};
use super::stamp;
use super::tidy::{check_readable, tidied};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::handoff::{Section, Status};
use crate::model::role::{NewRoleContext, RoleStatus};
use crate::text::names::{camel_case_spaced, words_joined};
use crate::text::{is_blank, json};

/// Keys of `role show --json` that are derived from the ledger.
const DERIVED: [&str; 10] = [
    "feature",
    "role",
    "scope",
    "exists",
    "items",
    "task_dir",
    "path",
    "hash",
    "timestamp",
    "actor",
];

/// The parts that every role's context has.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Status,
    Steps,
    Findings,
    Assumptions,
    Questions,
    Answers,
}

impl Part {
    /// The part that a heading names. These headings stay English whatever the language of the
    /// text.
    fn named(heading: &str) -> Option<Self> {
        let words = words_joined(heading.split('(').next()?);
        let unnumbered = words.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');

        match unnumbered {
            "status" | "current-status" => Some(Self::Status),
            "completed-steps" | "steps-completed" | "completed" | "done" => Some(Self::Steps),
            "findings" | "key-findings" => Some(Self::Findings),
            "assumptions" => Some(Self::Assumptions),
            "pending-questions" | "open-questions" | "questions" => Some(Self::Questions),
            "user-answers" | "answers" => Some(Self::Answers),
            _ => None,
        }
    }
}

/// Whether a section with this heading would be read as something other than that section.
pub fn is_role_heading(heading: &str) -> bool {
    heading == UNTITLED || Part::named(heading).is_some()
}

/// Reads Markdown or JSON. `name` is what errors call it.
pub fn read_context(name: &str, text: &str) -> Result<NewRoleContext> {
    let text = tidied(text);
    check_readable(name, &text, "a role's context")?;

    let mut context = NewRoleContext {
        sections: Some(Vec::new()),
        ..NewRoleContext::default()
    };
    if text.trim_start().starts_with('{') {
        context
            .take_json(&text)
            .map_err(|error| error.within(name))?;
    } else {
        context.take_markdown(&text);
    }
    Ok(context)
}

/// The markers that open a block: every heading, and the labels that name a part.
fn block_markers(text: &str, dialect: Dialect) -> Vec<Marker> {
    let mut markers = markers::find(text, dialect);
    let headings = || markers.iter().filter(|marker| marker.kind == Kind::Heading);

    // Where the lists have headings, a label counts only above the first section.
    let lists_have_headings = headings()
        .filter_map(|heading| Part::named(&heading.title))
        .any(|part| part != Part::Status);
    let labels_end = match headings().find(|heading| heading.level > 1) {
        Some(first_section) if lists_have_headings => first_section.span.start,
        _ => text.len(),
    };

    markers.retain(|marker| {
        marker.kind == Kind::Heading
            || (marker.span.start < labels_end && Part::named(&marker.title).is_some())
    });
    markers
}

/// An item's text, with the marks that mean something in this part.
fn item_text(item: ListItem, part: Part) -> String {
    if item.checked == Some(false) {
        return format!("[ ] {}", item.text);
    }

    match item.number {
        // An answer's number says which question it answers.
        Some(number) if part == Part::Answers => format!("{number}. {}", item.text),
        _ => item.text,
    }
}

/// The status that a text opens with, in a role's own words or in those of a handoff.
fn read_status(written: &str) -> Option<StatusReading<RoleStatus>> {
    let words = words_joined(written).replace('-', "_");
    for status in RoleStatus::ALL {
        if let Some(rest) = words.strip_prefix(status.as_str())
            && (rest.is_empty() || rest.starts_with('_'))
        {
            return Some(StatusReading {
                status,
                says_more: !rest.is_empty(),
            });
        }
    }

    let reading = meanings::read_status(written)?;
    let status = match reading.status {
        Status::Done => RoleStatus::Completed,
        Status::InProgress => RoleStatus::InProgress,
        _ => return None,
    };
    Some(StatusReading {
        status,
        says_more: reading.says_more,
    })
}

/// A JSON value as the text of an item.
fn value_text(value: &Value) -> String {
    if let Some(text) = value.as_str() {
        return text.to_owned();
    }

    match (value["question"].as_str(), value["answer"].as_str()) {
        (Some(""), Some(answer)) => answer.to_owned(),
        (Some(question), Some(answer)) => format!("{question} → {answer}"),
        _ => value.to_string(),
    }
}

impl NewRoleContext {
    fn list(&mut self, part: Part) -> &mut Vec<String> {
        match part {
            Part::Steps => &mut self.completed_steps,
            Part::Status | Part::Findings => self.findings.get_or_insert_default(),
            Part::Assumptions => self.assumptions.get_or_insert_default(),
            Part::Questions => &mut self.questions,
            Part::Answers => &mut self.answers,
        }
    }

    fn add_section(&mut self, heading: &str, text: String) {
        self.sections
            .get_or_insert_default()
            .push(Section::new(heading, text));
    }

    fn take_markdown(&mut self, text: &str) {
        let dialect = if stamp::read(text).is_some() {
            Dialect::Stamped
        } else {
            Dialect::Free
        };
        let markers = block_markers(text, dialect);

        self.take_block("", markers::text_before(text, &markers), dialect);
        for (index, (marker, body)) in markers::with_bodies(text, &markers).enumerate() {
            let is_title =
                index == 0 && marker.level == 1 && marker.title.to_lowercase().ends_with("context");
            let heading = if is_title { "" } else { &marker.title };
            self.take_block(heading, body, dialect);
        }
    }

    fn take_block(&mut self, heading: &str, body: &str, dialect: Dialect) {
        let text = items::prose(body, dialect);
        match Part::named(heading) {
            Some(Part::Status) => self.take_status(text),
            Some(part) => {
                let items = items::prose_items(body, dialect);
                let texts = items.into_iter().map(|item| item_text(item, part));
                self.list(part).extend(texts);
            }
            None if heading.is_empty() && text.is_empty() => {}
            None if dialect == Dialect::Stamped => {
                self.add_section(&recorded_heading(heading), text);
            }
            None => self.add_section(heading, text),
        }
    }

    /// Takes the status. Its words are kept too if they say more, or if it is not the first.
    fn take_status(&mut self, written: String) {
        let reading = read_status(&written);
        let says_more = match &reading {
            Some(reading) => reading.says_more,
            None => !written.is_empty(),
        };

        if says_more || self.status.is_some() {
            self.add_section("Status as written", written);
        }
        if let Some(reading) = reading {
            self.status = Some(reading.status);
        }
    }

    fn take_json(&mut self, text: &str) -> Result<()> {
        limits::check_nesting("the JSON", json::depth(text))?;
        let object: Map<_, _> = serde_json::from_str(text).map_err(|error| {
            Error::refused(
                format!("it is not valid JSON: {error}"),
                "give one object with the keys that `handoff role show --json` prints",
            )
        })?;

        for (key, value) in &object {
            if !value.is_null() && !DERIVED.contains(&key.as_str()) {
                self.take_member(key, value);
            }
        }
        Ok(())
    }

    fn take_member(&mut self, key: &str, value: &Value) {
        if key == "sections"
            && let Ok(sections) = Vec::<Section>::deserialize(value)
        {
            self.sections.get_or_insert_default().extend(sections);
            return;
        }

        match Part::named(&camel_case_spaced(key)) {
            Some(Part::Status) => self.take_status(value_text(value)),
            Some(part) => {
                let items = items_of(value);
                let texts = items.iter().map(value_text).filter(|text| !is_blank(text));
                self.list(part).extend(texts);
            }
            None => self.add_section(key, value_text(value)),
        }
    }
}
