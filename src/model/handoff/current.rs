//! A handoff as readers get it: its own text, joined with what stands for its feature.

use std::collections::HashSet;

use serde::Serialize;

use super::{Field, Note, RecordedHandoff, Section, Status};
use crate::event::{Hash, Timestamp};
use crate::model::items::{self, Answer, Item, ItemKind};
use crate::model::{State, UNKNOWN, feature};

/// Where the next agent should look.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SearchHints {
    /// Files to read first, each with an optional reason.
    pub file_paths: Vec<String>,
    /// Folders worth exploring.
    pub directories: Vec<String>,
    /// Patterns to search for.
    pub grep_patterns: Vec<String>,
    /// Names in the code to look up.
    pub symbols: Vec<String>,
}

/// A recorded handoff.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Handoff {
    /// The whole task, in a line.
    pub task: String,
    /// `in_progress`, `blocked`, `done`, or an imported file's own word, which counts as in
    /// progress.
    pub status: String,
    /// The session that wrote it, or `unknown`.
    pub session_id: String,
    /// When it was written, in whole seconds.
    pub timestamp: String,
    /// What was finished.
    pub accomplished: Vec<String>,
    /// What is partly done.
    pub in_progress: Vec<String>,
    /// What to do next, in order.
    pub next_steps: Vec<String>,
    /// Where to look.
    pub search_hints: SearchHints,
    /// Its questions that have no answer yet.
    pub open_questions: Vec<String>,
    /// Files created or changed.
    pub artifacts: Vec<String>,
    /// Free-form context.
    pub notes: String,
    /// The feature that it belongs to.
    pub feature: String,
    /// The event that holds it.
    pub hash: Hash,
    /// The decisions that stand for the feature, oldest first.
    pub decisions: Vec<String>,
    /// The constraints that stand for the feature, oldest first.
    pub constraints: Vec<String>,
    /// The dead ends that stand for the feature, oldest first.
    pub failed_approaches: Vec<String>,
    /// What stops the work.
    pub blockers: Vec<String>,
    /// How the work was, or can be, checked.
    pub verification: Vec<String>,
    /// Parts that fit no other field, in order.
    pub sections: Vec<Section>,
    /// Answers to the feature's questions, oldest first.
    pub answers: Vec<Answer>,
    /// The open questions and standing items again, with their ids.
    pub items: Vec<Item>,
    /// Who wrote it, as they declared.
    pub actor: String,
    /// The branch that it was written on.
    pub branch: Option<String>,
    /// The commit that it was written at.
    pub commit: Option<String>,
    /// The handoffs that it supersedes.
    pub follows: Vec<Hash>,
    /// Who wrote it, with git's user and the host.
    #[serde(skip)]
    pub(crate) who: Option<String>,
    #[serde(skip)]
    pub(crate) time: Timestamp,
    /// The note that it was imported from, while all that it says still stands.
    #[serde(skip)]
    pub(crate) note: Option<Note>,
    /// The standing lists of which only the newest items were loaded.
    #[serde(skip)]
    pub(crate) earlier_left_out: Vec<Field>,
    #[serde(skip)]
    pub(crate) has_earlier_answers: bool,
    /// For a diverged handoff, what it has ended of the work that the resumed one carries.
    #[serde(skip)]
    pub(crate) ended_by_it: Vec<String>,
    /// For a diverged handoff, the work that it carries and the resumed one has ended.
    #[serde(skip)]
    pub(crate) ended_by_resumed: Vec<String>,
}

/// Borrows one of a [`Handoff`]'s lists, as `&` or as `&mut`.
macro_rules! list_of {
    ($handoff:ident, $field:ident, $($borrow:tt)+) => {
        match $field {
            Field::Accomplished => $($borrow)+ $handoff.accomplished,
            Field::InProgress => $($borrow)+ $handoff.in_progress,
            Field::NextSteps => $($borrow)+ $handoff.next_steps,
            Field::KeyFiles => $($borrow)+ $handoff.search_hints.file_paths,
            Field::KeyDirs => $($borrow)+ $handoff.search_hints.directories,
            Field::GrepPatterns => $($borrow)+ $handoff.search_hints.grep_patterns,
            Field::Symbols => $($borrow)+ $handoff.search_hints.symbols,
            Field::OpenQuestions => $($borrow)+ $handoff.open_questions,
            Field::Artifacts => $($borrow)+ $handoff.artifacts,
            Field::Decisions => $($borrow)+ $handoff.decisions,
            Field::Constraints => $($borrow)+ $handoff.constraints,
            Field::FailedApproaches => $($borrow)+ $handoff.failed_approaches,
            Field::Blockers => $($borrow)+ $handoff.blockers,
            Field::Verification => $($borrow)+ $handoff.verification,
        }
    };
}

impl Handoff {
    /// How many of each kind of standing item a view or a brief loads, which keeps their cost flat.
    pub(crate) const STANDING_SHOWN: usize = 40;

    /// One of the handoff's lists.
    pub fn list(&self, field: Field) -> &[String] {
        list_of!(self, field, &)
    }

    pub(crate) fn list_mut(&mut self, field: Field) -> &mut Vec<String> {
        list_of!(self, field, &mut)
    }

    pub(crate) fn has_a_session(&self) -> bool {
        self.session_id != UNKNOWN
    }

    pub(crate) fn is_done(&self) -> bool {
        Status::of_stored(&self.status) == Status::Done
    }

    /// The handoff by itself, as it was on the day.
    pub(crate) fn as_written(recorded: &RecordedHandoff) -> Self {
        let RecordedHandoff { event, body } = recorded;
        let mut handoff = Self {
            task: body.task.clone(),
            status: body.status.clone(),
            session_id: recorded.session().unwrap_or(UNKNOWN).to_owned(),
            timestamp: recorded.time().to_rfc3339_seconds(),
            notes: body.notes.clone(),
            feature: event.feature().to_owned(),
            hash: event.hash(),
            sections: body.sections.clone(),
            actor: recorded.actor().unwrap_or(UNKNOWN).to_owned(),
            branch: recorded.branch().map(str::to_owned),
            commit: recorded.commit().map(str::to_owned),
            follows: body.follows.clone(),
            who: recorded.who(),
            time: recorded.time(),
            ..Self::default()
        };
        for &field in Field::ALL {
            handoff.list_mut(field).clone_from(body.list(field));
        }
        handoff
    }

    /// The handoff with the newest `limit` of each kind of item that stands for its feature now.
    pub(crate) fn as_it_stands(state: &State, recorded: &RecordedHandoff, limit: usize) -> Self {
        let mut handoff = Self::as_written(recorded);
        let feature = recorded.event.feature();

        // One item more than is shown tells whether any are left out.
        let one_more = limit.saturating_add(1);
        let mut answers = items::newest(state, ItemKind::Answer, feature, None, one_more);
        if answers.len() > limit {
            answers.remove(0);
            handoff.has_earlier_answers = true;
        }
        handoff.answers = answers.into_iter().map(Answer::from).collect();

        handoff.items = items::all(state, ItemKind::Question, feature, None);
        handoff.follow_open_questions(state);

        for (field, kind) in Field::standing() {
            let mut standing = items::newest(state, kind, feature, None, one_more);
            if standing.len() > limit {
                standing.remove(0);
                handoff.earlier_left_out.push(field);
            }
            *handoff.list_mut(field) = standing.iter().map(Item::with_reason).collect();
            handoff.items.extend(standing);
        }

        // The note's own words would go on telling of an item that has been ended since.
        let is_ended = |text: &String| items::was_forgotten(state, feature, text);
        if let Some(note) = Note::of(&recorded.body)
            && !note.items.iter().any(is_ended)
        {
            handoff.note = Some(note);
        }
        handoff
    }

    /// Keeps of its questions those that are among the open ones in `items`.
    ///
    /// A later handoff, written elsewhere, replaces the feature's questions. This one then still
    /// shows what it asked, unless that has been answered.
    fn follow_open_questions(&mut self, state: &State) {
        let is_current = feature::find(state, &self.feature)
            .is_some_and(|feature| feature.heads.last() == Some(&self.hash));
        let open: HashSet<_> = self.items.iter().map(|item| &item.text).collect();
        let is_answered =
            |asked: &String| self.answers.iter().any(|answer| answer.question == *asked);

        self.open_questions
            .retain(|asked| open.contains(asked) || (!is_current && !is_answered(asked)));
        if !is_current {
            return;
        }

        // A question whose answer was taken back may be one that this handoff never had.
        let listed: HashSet<_> = self.open_questions.iter().cloned().collect();
        for question in &self.items {
            if !listed.contains(&question.text) {
                self.open_questions.push(question.text.clone());
            }
        }
    }
}
