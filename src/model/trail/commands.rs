//! The shell commands of a session, and the latest result of each.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::scripts::is_a_check;
use crate::disk::USUAL_TICK;
use crate::event::Timestamp;
use crate::model::changes::Fingerprint;
use crate::model::check::{Check, in_folder};

const MOST_COMMANDS: usize = 30;
/// A hook and a transcript that tell of one end differ in its time by less than this.
const SAME_END: Duration = Duration::from_secs(2);
/// The exit codes with which shells report SIGHUP, SIGINT, SIGKILL and SIGTERM.
const SIGNALLED: [i32; 4] = [129, 130, 137, 143];

/// What is known of the latest run of one command.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CommandRecord {
    pub command: String,
    /// When it was last about to run.
    began: Option<Timestamp>,
    /// When it was first about to run since the session's changes were last looked for.
    #[serde(default)]
    first_began: Option<Timestamp>,
    /// When it last ended, which the exit code and the output tell of.
    pub ended: Option<Timestamp>,
    /// When the host last refused to run it.
    refused: Option<Timestamp>,
    pub exit_code: Option<i32>,
    /// The end of what it printed, unless it is known to have gone well.
    pub output: String,
    /// The folder that it ran in, unless that is the project's top or is not known.
    pub dir: Option<String>,
    /// For a test or a build, how the files stood when a hook saw it end, and when that was.
    pub tree: Option<(Fingerprint, Timestamp)>,
}

impl CommandRecord {
    /// `compared_up_to` is the trail's.
    pub fn begin(
        &mut self,
        dir: Option<String>,
        time: Timestamp,
        compared_up_to: Option<Timestamp>,
    ) {
        let uncompared = self.first_began.filter(|it| Some(*it) > compared_up_to);
        if Some(time) > compared_up_to {
            self.first_began = Some(uncompared.map_or(time, |first| first.min(time)));
        }

        if Some(time) >= self.began {
            self.began = Some(time);
            self.dir = dir;
        }
    }

    /// The command as one would type it at the project's top.
    pub fn command_line(&self) -> String {
        in_folder(self.dir.as_deref(), &self.command)
    }

    /// The run as a check that has yet to be compared, with the files that it ran on if those are
    /// known. `None` if the command is no check, or has no result.
    pub fn as_a_check(&self) -> Option<(Check, Option<&Fingerprint>)> {
        // A test that a signal ended, as when the terminal closed, has not failed.
        let exit_code = self.exit_code.filter(|code| !SIGNALLED.contains(code))?;
        let ended = self.ended?;
        if !is_a_check(&self.command) {
            return None;
        }

        let mut check = Check::new(self.command_line(), exit_code, self.output.clone(), ended);
        check.seen = true;

        // A fingerprint that was taken before this end is that of an earlier run.
        let tree = match &self.tree {
            Some((tree, taken)) if *taken >= ended.before(SAME_END) => Some(tree),
            _ => None,
        };
        Some((check, tree))
    }

    pub fn end(&mut self, exit_code: Option<i32>, output: String, time: Timestamp) {
        // One end may be seen twice, by a hook that lacks the exit code and in the transcript.
        let is_of_the_last_run = Some(time) >= self.began;
        let is_news = if self.is_unfinished() || self.exit_code.is_none() {
            is_of_the_last_run || Some(time) >= self.ended
        } else {
            exit_code.is_some() && Some(time) >= self.ended
        };

        if is_news {
            self.ended = self.ended.max(Some(time));
            self.exit_code = exit_code;
            self.output = output;
        }
    }

    pub fn refuse(&mut self, time: Timestamp) {
        self.refused = self.refused.max(Some(time));
    }

    /// Whether it was begun again after the last end that was seen.
    pub fn is_unfinished(&self) -> bool {
        self.began > self.ended.max(self.refused)
    }

    /// Whether its latest run is known to have been under way at a file's `time`, which can lag the clock.
    pub fn was_running_at(&self, time: Timestamp) -> bool {
        let had_begun = self.began.is_some_and(|it| it.before(USUAL_TICK) <= time);
        had_begun && Some(time) <= self.ended && !self.is_unfinished()
    }

    /// Whether any of its recent runs may have been under way then.
    pub fn may_have_run_at(&self, time: Timestamp) -> bool {
        let first = self.first_began.or(self.began);
        let had_begun = first.is_some_and(|it| it.before(USUAL_TICK) <= time);
        had_begun && (Some(time) <= self.ended || self.is_unfinished())
    }

    pub fn has_failed(&self) -> bool {
        self.exit_code.is_some_and(|code| code != 0)
    }

    /// When it was last seen to run; `None` if it never did.
    pub fn time(&self) -> Option<Timestamp> {
        if self.is_unfinished() {
            return self.began;
        }
        self.ended
    }

    /// A key by which the least important record sorts first. Failures matter most, then tests and
    /// builds, and then whatever ran last.
    pub fn importance(&self) -> (bool, bool, Option<Timestamp>) {
        (self.has_failed(), is_a_check(&self.command), self.time())
    }
}

/// The record of this command, which is added if it is new. If the least important record has to
/// make room for it, `has_dropped` is set.
pub fn record_of<'a>(
    records: &'a mut Vec<CommandRecord>,
    command: String,
    has_dropped: &mut bool,
) -> &'a mut CommandRecord {
    if let Some(known) = records.iter().position(|it| it.command == command) {
        return &mut records[known];
    }

    if records.len() >= MOST_COMMANDS {
        let least = (0..records.len()).min_by_key(|at| records[*at].importance());
        records.remove(least.unwrap_or_default());
        *has_dropped = true;
    }
    records.push_mut(CommandRecord {
        command,
        ..CommandRecord::default()
    })
}
