//! What is kept of one session.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::bounds::{self, masked_within, output_end};
use super::commands::{CommandRecord, record_of};
use super::ending::{Failure, HostProcess};
use super::requests::Requests;
use super::scripts::{may_change_files, may_hide_a_failure};
use super::sighting::{Seen, Sighting};
use super::telling::sort_most_telling_first;
use super::todos::Todos;
use super::wording::{only_goes_on, users_words};
use crate::event::Timestamp;
use crate::model::changes::Fingerprint;
use crate::text::script::our_commands;
use crate::text::secrets::Secrets;

const MOST_PATHS: usize = 200;
/// For how many of the latest tests and builds the files are kept.
const MOST_TREES: usize = 6;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Said {
    pub time: Timestamp,
    pub text: String,
}

/// How far a transcript has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// The end of the last whole line, or in a database the time of the last change.
    pub offset: u64,
    /// The commands whose results are still to come, each after the host's id for the call.
    pub open_calls: Vec<(String, String)>,
    /// Whether a part was passed over for its size.
    pub has_gap: bool,
    /// Whether it has given a request. One that gives none is in a format that we do not know.
    pub has_a_request: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trail {
    pub host: String,
    pub session: String,
    pub process: Option<HostProcess>,
    pub transcript: Option<PathBuf>,
    pub bookmark: Bookmark,
    /// The key of the branch that it was last seen on.
    pub branch: String,
    /// The commit that was checked out when it began.
    pub commit: Option<String>,

    pub began: Option<Timestamp>,
    /// When a host last started or resumed it.
    pub opened: Option<Timestamp>,
    /// When it was last told of the other sessions here.
    pub briefed: Option<Timestamp>,
    /// When the user or the model last did anything.
    pub last_work: Option<Timestamp>,
    pub turn_ended: Option<Timestamp>,
    pub failure: Option<Failure>,
    /// When its host last said that it was ending.
    pub closed: Option<Timestamp>,
    /// When it was last made into a handoff.
    pub handed_off: Option<Timestamp>,

    pub requests: Requests,
    pub answer: Option<Said>,
    pub summary: Option<Said>,
    pub todos: Todos,
    pub commands: Vec<CommandRecord>,
    pub has_dropped_commands: bool,
    /// When a file tool was last about to write each path. The host may have refused.
    pub written: BTreeMap<String, Timestamp>,
    /// The files that were found changed, each with the time of the change.
    pub changed: BTreeMap<String, Timestamp>,
    /// What `last_work` was when the working tree was last searched for changed files.
    pub compared_up_to: Option<Timestamp>,
    pub has_dropped_paths: bool,
}

impl Trail {
    /// Keeps what matters of the sighting, masked. A path must be from the project's top.
    pub fn take_in(&mut self, sighting: Sighting, secrets: &Secrets) {
        let Sighting { time, seen } = sighting;
        self.began = Some(self.began.map_or(time, |began| began.min(time)));
        if is_work(&seen) {
            self.last_work = self.last_work.max(Some(time));
        }

        match seen {
            Seen::Request { text, anchor } => {
                if let Some(words) = users_words(&text) {
                    let words = masked_within(words, bounds::REQUEST_BYTES, secrets);
                    self.note_request(words, anchor, time);
                }
            }
            Seen::Answer(text) => {
                let answer = masked_within(&text, bounds::ANSWER_BYTES, secrets);
                keep_the_later(&mut self.answer, answer, time);
            }
            Seen::Summary(text) => {
                let summary = masked_within(&text, bounds::SUMMARY_BYTES, secrets);
                keep_the_later(&mut self.summary, summary, time);
            }
            Seen::Write(path) => self.note_written(secrets.mask(&path).into_owned(), time),
            Seen::CommandBegan { command, dir } => {
                let compared_up_to = self.compared_up_to;
                if let Some(record) = self.command_record(&command, secrets) {
                    record.begin(dir, time, compared_up_to);
                }
            }
            Seen::CommandEnded {
                command,
                exit_code,
                output,
            } => {
                if let Some(record) = self.command_record(&command, secrets) {
                    let went_well = exit_code == Some(0) && !may_hide_a_failure(&command);
                    let output = if went_well { "" } else { &output };
                    record.end(exit_code, output_end(output, secrets), time);
                }
            }
            Seen::TreeAfter { command, tree } => self.note_tree(&command, tree, time, secrets),
            Seen::CommandRefused(command) => {
                if let Some(record) = self.command_record(&command, secrets) {
                    record.refuse(time);
                }
            }
            Seen::Todos(todos) => self.todos.replace(todos, time, secrets),
            Seen::Task { id, text, status } => self.todos.change(id, text, status, time, secrets),
            Seen::TurnEnded => self.turn_ended = self.turn_ended.max(Some(time)),
            Seen::Failure { cause, message } => {
                if self.failure.as_ref().is_none_or(|known| known.time <= time) {
                    let message = masked_within(&message, bounds::LINE_BYTES, secrets);
                    self.failure = Some(Failure::new(&cause, message, time));
                }
            }
            Seen::Work => {}
        }
    }

    /// Notes where the transcript has been read to.
    pub fn keep_bookmark(&mut self, mut bookmark: Bookmark, secrets: &Secrets) {
        bookmark
            .open_calls
            .retain(|(_, command)| is_worth_keeping(command));
        for (_, command) in &mut bookmark.open_calls {
            *command = masked_within(command, bounds::COMMAND_BYTES, secrets);
        }
        self.bookmark = bookmark;
    }

    /// A host may go on in another file, as when it resumes a session.
    pub fn follow_transcript(&mut self, path: Option<PathBuf>) {
        if self.transcript != path {
            self.transcript = path;
            self.bookmark = Bookmark::default();
        }
    }

    fn note_request(&mut self, words: String, anchor: Option<String>, time: Timestamp) {
        // A request with the anchor of an earlier one was made after a rewind. It withdraws that
        // request, and the answer that was given to it.
        if let Some(anchor) = &anchor
            && !only_goes_on(&words)
            && let Some(start) = self.requests.rewind(anchor, time)
            && let Some(answer) = &self.answer
            && (start..time).contains(&answer.time)
        {
            self.answer = None;
        }

        self.requests.add(words, anchor, time);
    }

    fn note_tree(&mut self, command: &str, tree: Fingerprint, time: Timestamp, secrets: &Secrets) {
        if let Some(record) = self.command_record(command, secrets) {
            record.tree = Some((tree, time));
        }

        // Only the latest few fingerprints are kept.
        let mut trees: Vec<_> = self.commands.iter_mut().map(|it| &mut it.tree).collect();
        trees.sort_by_key(|tree| Reverse(tree.as_ref().map(|(_, taken)| *taken)));
        for tree in trees.into_iter().skip(MOST_TREES) {
            *tree = None;
        }
    }

    fn note_written(&mut self, path: String, time: Timestamp) {
        let known = self.written.entry(path).or_insert(time);
        *known = time.max(*known);
        if self.written.len() <= MOST_PATHS {
            return;
        }

        let oldest = self.written.iter().min_by_key(|(_, time)| **time);
        if let Some(oldest) = oldest.map(|(path, _)| path.clone()) {
            self.written.remove(&oldest);
        }
        self.has_dropped_paths = true;
    }

    /// Notes files that were found changed, each with the time of its change.
    pub fn note_changed(&mut self, found: impl IntoIterator<Item = (String, Timestamp)>) {
        for (path, time) in found {
            let known = self.changed.entry(path).or_insert(time);
            *known = time.max(*known);
        }
        if self.changed.len() <= MOST_PATHS {
            return;
        }

        // Of paths that tell as much as each other, the latest stay.
        let mut paths: Vec<_> = self.changed.keys().cloned().collect();
        paths.sort_by_cached_key(|path| Reverse(self.changed[path]));
        sort_most_telling_first(&mut paths, &self.written);

        for path in &paths[MOST_PATHS..] {
            self.changed.remove(path);
        }
        self.has_dropped_paths = true;
    }

    /// The command's record; `None` if it is not worth keeping.
    fn command_record(&mut self, command: &str, secrets: &Secrets) -> Option<&mut CommandRecord> {
        if !is_worth_keeping(command) {
            return None;
        }
        let command = masked_within(command, bounds::COMMAND_BYTES, secrets);
        Some(record_of(
            &mut self.commands,
            command,
            &mut self.has_dropped_commands,
        ))
    }
}

fn is_work(seen: &Seen) -> bool {
    !matches!(
        seen,
        Seen::TurnEnded | Seen::Failure { .. } | Seen::Summary(_)
    )
}

/// Whether the command may change files. A redaction is never kept, since its own command holds the
/// very text that is to go.
fn is_worth_keeping(command: &str) -> bool {
    let redacts = our_commands(command)
        .iter()
        .any(|ours| ours.starts_with(&["redact"]));
    !redacts && may_change_files(command)
}

fn keep_the_later(known: &mut Option<Said>, text: String, time: Timestamp) {
    if !text.is_empty() && known.as_ref().is_none_or(|known| known.time <= time) {
        *known = Some(Said { time, text });
    }
}
