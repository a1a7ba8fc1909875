//! How a session stands, as its trail shows.

use std::time::Duration;

use super::commands::CommandRecord;
use super::ending::{EndedBy, Failure, HostProcess};
use super::record::Trail;
use crate::event::Timestamp;

/// Where its process cannot be looked at, a session counts as running until it is silent this long.
const SILENT_FOR: Duration = Duration::from_secs(10 * 60);
/// A host may write the last rows of its transcript this long after a hook has told of an end.
const LAG: Duration = Duration::from_secs(2);

impl Trail {
    /// The last sign of life.
    pub fn last_seen(&self) -> Timestamp {
        let last = self.opened.max(self.closed).unwrap_or_default();
        last.max(self.last_active())
    }

    /// When it last did anything. Its host may have stayed open for long after.
    pub fn last_active(&self) -> Timestamp {
        let failed = self.failure.as_ref().map(|failure| failure.time);
        let times = [self.began, self.last_work, self.turn_ended, failed];
        times.into_iter().flatten().max().unwrap_or_default()
    }

    /// Whether one of its requests says what to do.
    pub fn names_its_work(&self) -> bool {
        self.requests.latest_that_names_work().is_some()
    }

    /// Whether it makes sense only after the session before it.
    pub fn goes_on_from_another(&self) -> bool {
        self.requests
            .kept
            .first()
            .is_some_and(|first| first.only_goes_on())
    }

    pub fn was_cut_off(&self) -> bool {
        self.is_in_a_turn() || self.final_failure().is_some()
    }

    /// The files that it has changed, or was about to.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.written.keys().chain(self.changed.keys())
    }

    pub fn is_empty(&self) -> bool {
        !self.names_its_work() && self.written.is_empty() && self.commands.is_empty()
    }

    /// If it has run commands since the working tree was last looked at, when their turn began.
    pub fn start_of_uncompared_commands(&self) -> Option<Timestamp> {
        let times = self.commands.iter().filter_map(CommandRecord::time);
        let first = times
            .filter(|time| Some(*time) > self.compared_up_to)
            .min()?;

        // Their turn began with the last request before the first of them.
        let requests = self.requests.kept.iter().flat_map(|it| [it.first, it.last]);
        let asked = requests.filter(|time| *time <= first).max();
        asked.max(self.compared_up_to).or(self.began)
    }

    /// Whether its transcript has been read, and gave no request though the session did work.
    pub fn has_an_unknown_transcript(&self) -> bool {
        let has_worked = !self.written.is_empty() || !self.commands.is_empty();
        has_worked && self.bookmark.offset > 0 && !self.bookmark.has_a_request
    }

    /// The failure after which nothing more was done.
    pub fn final_failure(&self) -> Option<&Failure> {
        let failure = self.failure.as_ref()?;
        (Some(failure.time) >= self.last_work).then_some(failure)
    }

    /// Whether the model was still at work on a request when it was last seen.
    pub fn is_in_a_turn(&self) -> bool {
        self.last_work > self.turn_ended
    }

    /// `is_alive` looks at the host's process, and gives `None` if it cannot.
    pub fn ended_by(
        &self,
        is_alive: impl FnOnce(&HostProcess) -> Option<bool>,
        now: Timestamp,
    ) -> EndedBy {
        if let Some(failure) = self.final_failure() {
            return failure.ended_by();
        }

        // A session that was closed has ended, unless it was opened again or did work since.
        let last_work = self.last_work.map(|time| time.before(LAG));
        if self.closed.is_some() && self.closed >= self.opened.max(last_work) {
            return EndedBy::Exit;
        }

        let is_running = match self.process.as_ref().and_then(is_alive) {
            Some(is_alive) => is_alive,
            // A trail that no hook has fed was imported by someone who wants to carry it on.
            None => self.opened.is_some() && self.last_seen() > now.before(SILENT_FOR),
        };
        if is_running {
            return EndedBy::Running;
        }
        if self.opened.is_none() && !self.is_in_a_turn() {
            return EndedBy::Exit;
        }
        EndedBy::Killed
    }
}
