//! Reads a role's context from Markdown or JSON. What fits no field becomes a section.

use serde_json::Value;

use super::dialect::Dialect;
use super::markers::{self, Kind};
use super::placeholders::{KEPT, UNTITLED};
use super::stamp;
use super::{items, meanings};
use crate::error::{Error, Result};
use crate::limits;
use crate::model::handoff::{Field, Section, Status};
use crate::model::role::{NewRoleContext, RoleStatus};
use crate::text::escape;
use crate::text::names::words_joined;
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

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Status,
    Steps,
    Findings,
    Assumptions,
    Questions,
    Answers,
}

/// These headings stay English whatever the language of the text.
fn part(heading: &str) -> Option<Part> {
    let words = words_joined(heading.split('(').next()?);
    Some(
        match words.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-') {
            "status" | "current-status" => Part::Status,
            "completed-steps" | "steps-completed" | "completed" | "done" => Part::Steps,
            "findings" | "key-findings" => Part::Findings,
            "assumptions" => Part::Assumptions,
            "pending-questions" | "open-questions" | "questions" => Part::Questions,
            "user-answers" | "answers" => Part::Answers,
            _ => return None,
        },
    )
}

pub fn is_role_heading(heading: &str) -> bool {
    heading == UNTITLED || part(heading).is_some()
}

pub fn read_context(name: &str, text: &str) -> Result<NewRoleContext> {
    let text = &*super::tidy::tidied(text);
    if is_blank(text) {
        return Err(Error::refused(
            format!("{name} is empty"),
            "give a file that holds a role's context",
        ));
    }
    if stamp::has_conflict_markers(text) {
        return Err(Error::refused(
            format!("{name} holds merge conflict markers"),
            "resolve the conflict first",
        ));
    }
    let mut context = NewRoleContext {
        sections: Some(Vec::new()),
        ..NewRoleContext::default()
    };
    if text.trim_start().starts_with('{') {
        return context
            .take_json(text)
            .map(|()| context)
            .map_err(|error| error.within(name));
    }
    let dialect = if stamp::read(text).is_some() {
        Dialect::Stamped
    } else {
        Dialect::Free
    };
    let mut markers = markers::find(text, dialect == Dialect::Stamped);
    let has_headings = markers.iter().any(|marker| {
        marker.kind == Kind::Heading && part(&marker.title).is_some_and(|part| part != Part::Status)
    });
    let first_section = markers
        .iter()
        .find(|marker| marker.kind == Kind::Heading && marker.level > 1)
        .map_or(text.len(), |marker| marker.span.start);
    // Among headings, a label counts only above them all.
    markers.retain(|marker| {
        marker.kind == Kind::Heading
            || (part(&marker.title).is_some()
                && (!has_headings || marker.span.start < first_section))
    });
    context.take_block(
        "",
        &text[..markers.first().map_or(text.len(), |first| first.span.start)],
        dialect,
    );
    for (index, marker) in markers.iter().enumerate() {
        let body = &text[marker.span.end
            ..markers
                .get(index + 1)
                .map_or(text.len(), |next| next.span.start)];
        let is_title =
            index == 0 && marker.level == 1 && marker.title.to_lowercase().ends_with("context");
        context.take_block(if is_title { "" } else { &marker.title }, body, dialect);
    }
    Ok(context)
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

    fn keep(&mut self, heading: &str, text: String) {
        self.sections
            .get_or_insert_default()
            .push(Section::new(heading, text));
    }

    fn take_block(&mut self, heading: &str, body: &str, dialect: Dialect) {
        let text = items::prose(body, dialect);
        match part(heading) {
            Some(Part::Status) => self.take_status(text),
            Some(part) => {
                let marked = |item: items::ListItem| match (item.checked, item.number) {
                    (Some(false), _) => format!("[ ] {}", item.text),
                    (_, Some(number)) if part == Part::Answers => {
                        format!("{number}. {}", item.text)
                    }
                    _ => item.text,
                };
                self.list(part).extend(
                    items::items(body, Field::Blockers, dialect)
                        .into_iter()
                        .map(marked),
                );
            }
            None if heading.is_empty() && text.is_empty() => {}
            None if dialect == Dialect::Stamped => {
                let written = heading.strip_suffix(KEPT).map_or(heading, str::trim_end);
                self.keep(
                    &escape::unreference(if heading == UNTITLED { "" } else { written }),
                    text,
                );
            }
            None => self.keep(heading, text),
        }
    }

    fn take_status(&mut self, written: String) {
        let words = words_joined(&written).replace('-', "_");
        let ours = RoleStatus::ALL
            .into_iter()
            .find(|status| format!("{words}_").starts_with(&format!("{}_", status.as_str())));
        let (status, says_it_all) = match (ours, meanings::status_of(&written)) {
            (Some(status), _) => (Some(status), status.as_str() == words),
            (None, Some((Status::Done, says_it_all))) => (Some(RoleStatus::Completed), says_it_all),
            (None, Some((Status::InProgress, says_it_all))) => {
                (Some(RoleStatus::InProgress), says_it_all)
            }
            (None, _) => (None, written.is_empty()),
        };
        if !says_it_all || self.status.is_some() {
            self.keep("Status as written", written);
        }
        self.status = status.or(self.status);
    }

    fn take_json(&mut self, text: &str) -> Result<()> {
        limits::check_nesting("the JSON", json::depth(text))?;
        let object: serde_json::Map<_, _> = serde_json::from_str(text).map_err(|error| {
            Error::refused(
                format!("it is not valid JSON: {error}"),
                "give one object with the keys that `handoff role show --json` prints",
            )
        })?;
        let words = |value: &Value| match (
            value.as_str(),
            value["question"].as_str().zip(value["answer"].as_str()),
        ) {
            (Some(text), _) | (_, Some(("", text))) => text.to_owned(),
            (_, Some((question, answer))) => format!("{question} → {answer}"),
            _ => value.to_string(),
        };
        for (key, value) in object
            .iter()
            .filter(|(key, value)| !value.is_null() && !DERIVED.contains(&key.as_str()))
        {
            let spaced: String = key
                .chars()
                .flat_map(|c| c.is_uppercase().then_some(' ').into_iter().chain([c]))
                .collect();
            match (
                part(&spaced),
                value.as_array(),
                serde_json::from_value::<Vec<Section>>(value.clone()),
            ) {
                (Some(Part::Status), ..) => self.take_status(words(value)),
                (Some(part), items, _) => self.list(part).extend(
                    items
                        .map_or(std::slice::from_ref(value), Vec::as_slice)
                        .iter()
                        .map(words)
                        .filter(|item| !is_blank(item)),
                ),
                (None, _, Ok(sections)) if key == "sections" => {
                    self.sections.get_or_insert_default().extend(sections)
                }
                (None, ..) => self.keep(key, words(value)),
            }
        }
        Ok(())
    }
}
