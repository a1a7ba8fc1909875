//! The part of a trail that no handoff tells of.

use super::commands::CommandRecord;
use super::ending::EndedBy;
use super::record::{Said, Trail};
use super::recovered::{Recovered, SeenCommand};
use super::requests::Request;
use super::sighting::Todo;
use super::telling::sort_most_telling_first;
use crate::event::Timestamp;

/// A session that only talked, and finished, is worth telling of after this many requests.
const REQUESTS_OF_A_DISCUSSION: usize = 3;
/// Up to this many paths are given by the alphabet. A brief may show only the start of a longer list.
const PATHS_AT_A_GLANCE: usize = 20;

/// What the ledger says of a session.
pub struct Place {
    /// When the last handoff that tells of its work was written.
    pub handed_off: Option<Timestamp>,
    /// Whether a session that knew of it has since handed off other work, and left its files alone.
    pub was_passed_over: bool,
    /// The feature that it wrote a handoff of.
    pub written_feature: Option<String>,
    /// The open feature that it was briefed on.
    pub briefed_feature: Option<String>,
    pub is_on_this_branch: bool,
}

impl Place {
    pub fn feature(&self) -> Option<&String> {
        self.written_feature
            .as_ref()
            .or(self.briefed_feature.as_ref())
    }
}

pub struct Stretch {
    pub trail: Trail,
    pub ended_by: EndedBy,
    pub place: Place,
}

impl Stretch {
    /// Whether the time is after the last handoff.
    fn is_new(&self, time: Timestamp) -> bool {
        Some(time) > self.place.handed_off
    }

    /// The files that it is known to have changed.
    pub fn paths(&self) -> Vec<String> {
        let changed = self.trail.changed.iter();
        let new = changed.filter(|(_, time)| self.is_new(**time));
        let mut paths: Vec<_> = new.map(|(path, _)| path.clone()).collect();

        if paths.len() > PATHS_AT_A_GLANCE {
            sort_most_telling_first(&mut paths, &self.trail.written);
        }
        paths
    }

    fn commands(&self) -> Vec<&CommandRecord> {
        let mut commands: Vec<_> = self.trail.commands.iter().collect();
        commands.retain(|record| record.time().is_some_and(|time| self.is_new(time)));
        commands.sort_by_key(|record| record.time());
        commands
    }

    fn new_requests(&self) -> impl Iterator<Item = &Request> {
        let kept = self.trail.requests.kept.iter();
        kept.filter(|request| self.is_new(request.last))
    }

    /// The requests made since the handoff. If work went on under an earlier one, that comes first.
    fn requests(&self) -> Vec<&Request> {
        let mut requests: Vec<_> = self.new_requests().collect();

        let first_new = requests.iter().min_by_key(|request| request.last);
        let has_earlier_work_gone_on = match first_new {
            Some(first) => first.only_goes_on() || self.has_changed_files_before(first.last),
            None => true,
        };
        if has_earlier_work_gone_on && let Some(earlier) = self.request_before_the_handoff() {
            requests.insert(0, earlier);
        }
        requests
    }

    /// The last request that named work before the handoff was written.
    fn request_before_the_handoff(&self) -> Option<&Request> {
        let kept = self.trail.requests.kept.iter();
        kept.filter(|request| !self.is_new(request.last) && !request.only_goes_on())
            .max_by_key(|request| request.last)
    }

    fn has_changed_files_before(&self, end: Timestamp) -> bool {
        let mut times = self.trail.changed.values().copied();
        times.any(|time| self.is_new(time) && time < end)
    }

    fn todos(&self) -> Vec<Todo> {
        let Some(handed_off) = self.place.handed_off else {
            return self.trail.todos.list();
        };

        // A list that has not changed since before the handoff, and before the first request that
        // is told of, belongs to work that is over.
        let work_began = match self.requests().first() {
            Some(request) => request.first.min(handed_off),
            None => handed_off,
        };
        if self.trail.todos.last_change() < Some(work_began) {
            return Vec::new();
        }
        self.trail.todos.list()
    }

    /// Whether a handoff tells of all that it did.
    pub fn is_handed_off(&self) -> bool {
        self.ended_by != EndedBy::Running && self.place.handed_off >= self.trail.last_work
    }

    /// Whether anything happened in it that the next agent could use.
    pub fn is_worth_telling(&self) -> bool {
        if !self.paths().is_empty() {
            return true;
        }

        let asked = self.new_requests().filter(|it| !it.only_goes_on()).count();
        let was_cut_off = self.trail.was_cut_off();
        let has_planned = self.trail.todos.last_change() > self.place.handed_off;
        let commands = self.commands();
        if self.place.handed_off.is_some() && asked == 0 && !was_cut_off {
            // It only tidied up after its handoff, as with a commit, which is news if it failed.
            return commands.iter().any(|record| record.has_failed());
        }

        !commands.is_empty()
            || has_planned
            || asked >= REQUESTS_OF_A_DISCUSSION
            || (asked > 0 && was_cut_off)
    }

    pub fn recovered(&self) -> Recovered {
        let trail = &self.trail;
        let if_new = |said: &Option<Said>| said.clone().filter(|said| self.is_new(said.time));
        let answer = if_new(&trail.answer);
        let answered = answer.as_ref().map(|answer| answer.time);
        let requests = self.requests();
        let main_request = requests.iter().find(|request| !request.only_goes_on());

        Recovered {
            host: trail.host.clone(),
            session_id: trail.session.clone(),
            ended_by: self.ended_by,
            timestamp: trail.last_active().to_rfc3339_seconds(),
            mid_turn: trail.is_in_a_turn(),
            error: trail.final_failure().map(|failure| failure.message.clone()),
            requests: requests.iter().map(|it| it.text.clone()).collect(),
            last_answer: answer.map(|answer| answer.text),
            paths: self.paths(),
            commands: self.commands().into_iter().map(seen_command).collect(),
            todos: self.todos(),
            summary: if_new(&trail.summary).map(|summary| summary.text),
            transcript: trail.transcript.as_ref().map(|it| it.display().to_string()),
            continues: Vec::new(),
            left_out: self.left_out(),
            time: trail.last_active(),
            was_watched: trail.opened.is_some(),
            is_answer_outdated: answered < trail.requests.last_time(),
            was_named: false,
            gone: Vec::new(),
            follows_a_handoff: self.place.handed_off.is_some(),
            main_request: main_request.map(|request| request.text.clone()),
        }
    }

    fn left_out(&self) -> Vec<&'static str> {
        let trail = &self.trail;
        let has_gap = trail.bookmark.has_gap;
        let mut left_out = Vec::new();

        if has_gap || trail.requests.last_dropped > self.place.handed_off {
            left_out.push("requests");
        }
        if has_gap || trail.has_dropped_commands {
            left_out.push("commands");
        }
        if trail.has_dropped_paths {
            left_out.push("paths");
        }
        left_out
    }
}

fn seen_command(record: &CommandRecord) -> SeenCommand {
    SeenCommand {
        command: record.command_line(),
        exit_code: record.exit_code,
        output: record.output.clone(),
        unfinished: record.is_unfinished(),
        time: record.ended.or(record.time()).unwrap_or_default(),
    }
}

impl Recovered {
    /// Takes in what the session that this one went on from had been asked, and had done.
    pub(crate) fn put_after(&mut self, earlier: Self) {
        self.continues.insert(0, earlier.session_id);
        self.follows_a_handoff = earlier.follows_a_handoff;
        self.main_request = earlier.main_request.or(self.main_request.take());

        prepend(earlier.requests, &mut self.requests, PartialEq::eq);
        prepend(earlier.paths, &mut self.paths, PartialEq::eq);
        prepend(earlier.left_out, &mut self.left_out, PartialEq::eq);
        prepend(earlier.commands, &mut self.commands, |one, other| {
            one.command == other.command
        });

        if self.todos.is_empty() {
            self.todos = earlier.todos;
        }
        if self.last_answer.is_none() {
            self.last_answer = earlier.last_answer;
            self.is_answer_outdated = true;
        }
        self.summary = self.summary.take().or(earlier.summary);
    }

    /// Takes in only what an earlier session was asked, since a handoff tells of what it did.
    pub(crate) fn put_after_requests_of(&mut self, earlier: &Trail) {
        let naming = earlier.requests.kept.iter().filter(|it| !it.only_goes_on());
        let requests: Vec<_> = naming.map(|request| request.text.clone()).collect();

        self.main_request = requests.first().cloned().or(self.main_request.take());
        prepend(requests, &mut self.requests, PartialEq::eq);
    }
}

/// Puts before the later items those of the earlier that they do not repeat.
fn prepend<T>(mut earlier: Vec<T>, later: &mut Vec<T>, is_same: impl Fn(&T, &T) -> bool) {
    earlier.retain(|item| !later.iter().any(|other| is_same(item, other)));
    later.splice(0..0, earlier);
}
