//! Reads a journal from its `context.md`. A section that does not fit its usual form is kept as text.

use super::dialect::Dialect;
use super::markers::{self, Kind};
use super::{items, meanings};
use crate::event::Timestamp;
use crate::model::handoff::{Field, Section};
use crate::model::journal::{
    Adr, CompletedStage, Contract, DecisionMade, JournalCreated, JournalStatus,
};
use crate::text::escape;

const TITLE: &str = "# Task Context:";

pub fn is_journal(text: &str) -> bool {
    text.trim_start().starts_with(TITLE) && text.contains("Session ID:")
}

/// The journal's feature, when it was made, and its body.
pub fn read_journal(text: &str) -> (String, Option<Timestamp>, JournalCreated) {
    let (title, text) = text.trim_start().split_once('\n').unwrap_or((text, ""));
    let headings: Vec<_> = markers::find(text, true)
        .into_iter()
        .filter(|marker| marker.kind == Kind::Heading && marker.level <= 2)
        .collect();
    let (mut journal, mut created, mut stray) = (JournalCreated::default(), None, Vec::new());
    for line in text[..headings
        .first()
        .map_or(text.len(), |first| first.span.start)]
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
    {
        match line
            .split_once(':')
            .map(|(label, value)| (label, value.trim()))
        {
            Some(("Session ID", id)) => journal.id = escape::unreference(id),
            Some(("Created", time)) if Timestamp::from_written(time).is_some() => {
                created = Timestamp::from_written(time)
            }
            Some(("Status", status)) if status.parse::<JournalStatus>().is_ok() => {
                journal.changes.status = status.parse().ok()
            }
            _ => stray.push(line),
        }
    }
    journal
        .sections
        .extend((!stray.is_empty()).then(|| Section::new("Also noted", stray.join("\n"))));
    for (index, heading) in headings.iter().enumerate() {
        let body = &text[heading.span.end
            ..headings
                .get(index + 1)
                .map_or(text.len(), |next| next.span.start)];
        if journal.take(&heading.title, body).is_none() {
            journal.sections.push(Section::new(
                &heading.title,
                items::prose(body, Dialect::Free),
            ));
        }
    }
    (
        escape::unreference(title.trim_start_matches(TITLE).trim()),
        created,
        journal,
    )
}

fn bullets(body: &str) -> Vec<String> {
    let items = items::items(body, Field::Blockers, Dialect::Stamped)
        .into_iter()
        .map(|item| item.text);
    items.filter(|item| !meanings::says_nothing(item)).collect()
}

/// An item's first lines, and the value of a last line that has this label.
fn with_detail<'a>(item: &'a str, label: &str) -> (&'a str, Option<String>) {
    item.rsplit_once(&format!("\n{label}:"))
        .map_or((item, None), |(first, detail)| {
            (first, Some(detail.trim().to_owned()))
        })
}

impl JournalCreated {
    /// `None` if the section is not one of ours, or something in it is not understood.
    fn take(&mut self, heading: &str, body: &str) -> Option<()> {
        let changes = &mut self.changes;
        match heading {
            "Current Request" if self.request.is_empty() => {
                self.request = items::prose(body, Dialect::Stamped)
            }
            "Context Files to Load" => changes.context_files.extend(bullets(body)),
            "Reference Files" => changes.reference_files.extend(bullets(body)),
            "User Stories" => changes.stories.extend(bullets(body)),
            "Files Created" => changes.files.extend(bullets(body)),
            "Exit Criteria" => changes.exit_criteria.extend(bullets(body)),
            "Progress" => self.take_progress(body)?,
            "Architecture"
            | "Priorities"
            | "Contracts"
            | "Architectural Decision Records"
            | "Key Decisions" => {
                bullets(body)
                    .iter()
                    .try_for_each(|item| self.take_item(heading, item))?;
            }
            _ => return None,
        }
        Some(())
    }

    fn take_item(&mut self, heading: &str, item: &str) -> Option<()> {
        if heading == "Key Decisions" {
            let (first, rationale) = with_detail(item, "Rationale");
            let dated = first
                .strip_prefix('[')
                .and_then(|rest| rest.split_once("] "))
                .and_then(|(time, text)| Some((Timestamp::from_written(time)?, text)));
            self.decisions.push(DecisionMade {
                decision: dated.map_or(first, |(_, text)| text).to_owned(),
                rationale,
                time: dated.map(|(time, _)| time),
            });
            return Some(());
        }
        let (changes, (first, path)) = (&mut self.changes, with_detail(item, "Path"));
        let (label, value) = first.split_once(": ")?;
        match (heading, label) {
            ("Contracts", _) => {
                let (name, status) = value.strip_suffix(')')?.rsplit_once(" (")?;
                changes.contracts.push(Contract {
                    kind: label.to_owned(),
                    name: name.to_owned(),
                    path,
                    status: status.to_owned(),
                });
            }
            ("Architectural Decision Records", _) => changes.adrs.push(Adr {
                id: label.to_owned(),
                title: (value != "N/A").then(|| value.to_owned()),
                path,
            }),
            _ if path.is_some() => return None,
            (_, "Bounded Context") => changes.architecture.bounded_context = Some(value.to_owned()),
            (_, "Module") => changes.architecture.module = Some(value.to_owned()),
            (_, "Vertical Slice") => changes.architecture.vertical_slice = Some(value.to_owned()),
            (_, "RICE Score") => changes.priorities.rice_score = Some(value.parse().ok()?),
            (_, "WSJF Score") => changes.priorities.wsjf_score = Some(value.parse().ok()?),
            (_, "Release Slice") => changes.priorities.release_slice = Some(value.to_owned()),
            _ => return None,
        }
        Some(())
    }

    fn take_progress(&mut self, body: &str) -> Option<()> {
        let (start, outputs) = body.split_once("Stage Outputs:").unwrap_or((body, ""));
        let (current, completed) = start.split_once("Completed Stages:").unwrap_or((start, ""));
        self.changes.current_stage = Some(escape::unreference(
            current.trim().strip_prefix("Current Stage:")?.trim(),
        ));
        self.stages
            .extend(bullets(completed).into_iter().map(|name| CompletedStage {
                name,
                outputs: Vec::new(),
            }));
        for item in bullets(outputs) {
            let (name, paths) = item
                .split_once(":\n")
                .or_else(|| Some((item.strip_suffix(':')?, "")))?;
            self.stages.push(CompletedStage {
                name: name.to_owned(),
                outputs: bullets(paths),
            });
        }
        Some(())
    }
}
