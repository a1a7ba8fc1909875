//! A handoff as it is read from a document, and the steps that Markdown and JSON share.

use super::dialect::Dialect;
use super::items::bare;
use super::meanings::{self, Meaning};
use super::sessions::date_in;
use crate::event::{Hash, Timestamp};
use crate::limits;
use crate::model::handoff::{Field, NewHandoff, Section, Status};
use crate::project::git::is_object_id;
use crate::text::is_blank;

/// A handoff that was read, and what the document says about itself.
#[derive(Debug, Default)]
pub struct Document {
    pub handoff: NewHandoff,
    pub time: Option<Timestamp>,
    pub session: Option<String>,
    pub actor: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The event of which the document is an unedited view.
    pub view_of: Option<Hash>,
    pub warnings: Vec<String>,
    /// The status as written, until all the next steps are known.
    pub(super) written_status: Option<String>,
}

impl Document {
    pub(super) fn keep(&mut self, heading: &str, text: String) {
        self.handoff
            .sections
            .get_or_insert_default()
            .push(Section::new(heading, text));
    }

    pub(super) fn list(&mut self, field: Field) -> &mut Vec<String> {
        self.handoff.lists.entry(field).or_default()
    }

    pub(super) fn add_notes(&mut self, text: &str) {
        let notes = self.handoff.notes.get_or_insert_default();
        notes.extend([
            if notes.is_empty() || text.is_empty() {
                ""
            } else {
                "\n\n"
            },
            text,
        ]);
    }

    /// Takes a single value, unless it is not of its kind or one was given already.
    pub(super) fn take_value(&mut self, meaning: Meaning, value: &str) -> bool {
        let is_name = limits::check_name("", value).is_ok();
        let fill = |slot: &mut Option<String>, fits: bool| {
            (fits && slot.is_none())
                .then(|| *slot = Some(value.to_owned()))
                .is_some()
        };
        match meaning {
            _ if is_blank(value) => true,
            // A task such as "3" or "3/5" is a position in a plan.
            Meaning::Task => fill(
                &mut self.handoff.task,
                !value
                    .chars()
                    .all(|c| c.is_ascii_digit() || "/. ".contains(c)),
            ),
            Meaning::Status => fill(&mut self.written_status, true),
            Meaning::Session => value == "unknown" || fill(&mut self.session, is_name),
            Meaning::Branch => fill(&mut self.branch, is_name && !value.contains([' ', ':'])),
            Meaning::Commit => fill(&mut self.commit, is_object_id(value)),
            Meaning::Date => {
                let whole = Timestamp::from_written(value);
                let time = whole.or_else(|| date_in(value));
                if time.is_none() {
                    self.warnings.push(format!(
                        "`{value}` is not a date, or could be two; write it as 2026-03-14"
                    ));
                }
                // Of "created" and "updated", the later says how fresh the text is.
                self.time = self.time.max(time);
                whole.is_some()
            }
            _ => false,
        }
    }

    /// Turns the written status into ours. Words that say more than that are kept.
    pub(super) fn settle_status(&mut self, dialect: Dialect) {
        let Some(written) = self.written_status.take() else {
            return;
        };
        let has_work_left = [Field::NextSteps, Field::InProgress].iter().any(|field| {
            self.handoff
                .lists
                .get(field)
                .is_some_and(|items| !items.is_empty())
        });
        // In the form that defines it, "done" means done. "Complete" is often said of a session only.
        let is_definite =
            dialect != Dialect::Free && bare(&written).eq_ignore_ascii_case(Status::Done.as_str());
        let (status, says_it_all) = match meanings::status_of(&written) {
            Some((Status::Done, _)) if has_work_left && !is_definite => {
                (Status::InProgress.as_str(), false)
            }
            Some((status, says_it_all)) => (status.as_str(), says_it_all),
            None => (&*written, true),
        };
        self.handoff.status = Some(status.to_owned());
        if !says_it_all {
            self.keep("Status as written", written);
        }
    }
}
